/* The list of blocks, and their edges. Edges change only through `attach_edge`, `detach_edge` and
 * `transfer_edge`, which keep an edge's two ends and the target's phis consistent. */
#include "ir/ir.h"
#include "support/fatal.h"

Instr *block_get_first_non_phi(const Block *block) {
    Instr *instr = block->first;
    while (instr && instr->opcode == OP_PHI) instr = instr->next;
    return instr;
}

int block_get_successor_index(const Block *block, const Block *successor) {
    for (int i = 0; i < block->successors.count; i++)
        if (block_get_successor(block, i) == successor) return i;
    return -1;
}

static void link_block(Block *block, Block *after) {
    Function *function = block->function;
    block->previous = after;
    block->next = after ? after->next : nullptr;
    *(after ? &after->next : &function->entry) = block;
    *(block->next ? &block->next->previous : &function->last_block) = block;
}

static void unlink_block(Block *block) {
    Function *function = block->function;
    *(block->previous ? &block->previous->next : &function->entry) = block->next;
    *(block->next ? &block->next->previous : &function->last_block) = block->previous;
}

Block *block_create(Function *function, const char *name, Block *after) {
    REQUIRE_NON_NULL(function);
    Block *block = NEW(&function->module->arena, Block);
    *block = (Block){.id = function->block_count++, .name = name, .function = function};
    link_block(block, after ? after : function->last_block);
    function_note_cfg_change(function);
    return block;
}

void block_move_after(Block *block, Block *after) {
    if (block == after) return;
    unlink_block(block);
    link_block(block, after);
}

void block_erase(Block *block) {
    while (block->last) instr_erase(block->last);
    unlink_block(block);
    function_note_cfg_change(block->function);
    block->function = nullptr;
}

/* Fills in successor `index` of `block` and the matching predecessor of `target`. */
static void attach_edge(Block *block, int index, Block *target) {
    Module *module = block->function->module;
    block->function->added_edge_count++;
    block->successors.items[index] = (Edge){target, target->predecessors.count};
    array_push(&module->arena, &target->predecessors, (Edge){block, index});
    FOR_EACH_PHI (phi, target) instr_add_operand(phi, constant_undef(module, phi->value.type));
    function_note_cfg_change(block->function);
}

/* Removes the target end of successor edge `index`. The last predecessor there fills the gap, as
 * the last operand does in each phi. */
static void detach_edge(Block *block, int index) {
    Edge edge = block->successors.items[index];
    Edge last = array_pop(&edge.block->predecessors);
    edge.block->predecessors.items[edge.index] = last;
    last.block->successors.items[last.index].index = edge.index;
    FOR_EACH_PHI (phi, edge.block) instr_remove_operand(phi, edge.index);
    function_note_cfg_change(block->function);
}

/* Makes successor `index` of `block` the source of an edge that already enters `edge.block`. */
static void transfer_edge(Block *block, int index, Edge edge) {
    block->successors.items[index] = edge;
    edge.block->predecessors.items[edge.index] = (Edge){block, index};
    function_note_cfg_change(block->function);
}

static int add_successor_slot(Block *block) {
    block->profile = nullptr;
    array_push(&block->function->module->arena, &block->successors, (Edge){});
    return block->successors.count - 1;
}

void block_add_successor(Block *block, Block *successor) {
    attach_edge(block, add_successor_slot(block), successor);
}

void block_set_successor(Block *block, int index, Block *successor) {
    if (block_get_successor(block, index) == successor) return;
    detach_edge(block, index);
    attach_edge(block, index, successor);
}

void block_remove_successor(Block *block, int index) {
    block->profile = nullptr;
    detach_edge(block, index);
    Edge last = array_pop(&block->successors);
    if (index < block->successors.count) transfer_edge(block, index, last);
}

void block_swap_successors(Block *block) {
    ASSERT(block->successors.count == 2);
    Edge if_true = block->successors.items[0], if_false = block->successors.items[1];
    transfer_edge(block, 0, if_false);
    transfer_edge(block, 1, if_true);
    if (block->last->flags & WEIGHT_FLAGS) block->last->flags ^= WEIGHT_FLAGS;
    if (block->last->flags & SLOW_PATH_FLAGS) block->last->flags ^= SLOW_PATH_FLAGS;
    const BranchProfile *profile = block->profile;
    if (profile)
        block_set_profile(block, (int64_t[]){profile->counts[1], profile->counts[0]},
                          profile->mispredictions);
}

void block_set_profile(Block *block, const int64_t *counts, int64_t mispredictions) {
    int64_t total = 0;
    for (int i = 0; i < block->successors.count; i++) total = profile_add_counts(total, counts[i]);
    block->profile = nullptr;
    if (!total) return;
    size_t size = sizeof *counts * (size_t)block->successors.count;
    BranchProfile *profile =
        arena_allocate(&block->function->module->arena, sizeof *profile + size);
    profile->total = total;
    profile->mispredictions = MIN(mispredictions, total);
    memcpy(profile->counts, counts, size);
    block->profile = profile;
    function_note_change(block->function);
}

void block_move_successors(Block *from, Block *to) {
    int successor_count = from->successors.count;
    FOR_EACH (edge, from->successors) transfer_edge(to, add_successor_slot(to), edge);
    from->successors.count = 0;
    to->profile = to->successors.count == successor_count ? from->profile : nullptr;
    from->profile = nullptr;
}

Block *block_split_edge(Block *block, int index, const char *name) {
    Edge edge = block->successors.items[index];
    Block *after = edge.block->predecessors.count == 1 ? edge.block->previous : block;
    Block *middle = block_create(block->function, name, after);
    Instr *jump = instr_create(block->function, OP_JUMP, &type_void, 0);
    jump->line = block->last->line;
    instr_insert(jump, middle, nullptr);
    transfer_edge(middle, add_successor_slot(middle), edge);
    attach_edge(block, index, middle);
    block->function->added_edge_count--;
    return middle;
}
