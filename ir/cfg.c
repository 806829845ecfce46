/* Splitting, joining and redirecting blocks, in terms of the edge operations of ir/block.h. */
#include "ir/cfg.h"

#include "ir/analysis/order.h"
#include "ir/builder.h"
#include "support/fatal.h"

static void move_tail(Instr *first, Block *to) {
    block_move_successors(first->block, to);
    FOR_EACH_LINKED (Instr, instr, first) instr_insert(instr, to, nullptr);
}

Block *block_split_before(Instr *first, const char *name) {
    ASSERT(first->opcode != OP_PHI);
    Block *block = first->block, *tail = block_create(block->function, name, block);
    move_tail(first, tail);
    Builder builder = builder_at_end(block);
    builder.line = first->line;
    build_jump(&builder, tail);
    return tail;
}

static Value *get_edge_value(const Instr *phi, Edge edge) {
    return instr_operand(phi, edge.block->successors.items[edge.index].index);
}

/* The value that `phi` will take from `middle`, which is about to receive `edges` in order. */
static Value *merge_incoming(const Instr *phi, EdgeArray edges, Block *middle, Value **values) {
    bool are_different = false;
    for (int i = 0; i < edges.count; i++) {
        values[i] = get_edge_value(phi, edges.items[i]);
        are_different |= values[i] != values[0];
    }
    return are_different ? &phi_create(middle, phi->value.type, phi->value.name)->value : values[0];
}

Block *block_split_predecessors(Arena *scratch, EdgeArray edges, const char *name) {
    ASSERT(edges.count > 0);
    Edge first = edges.items[0];
    if (edges.count == 1) return block_split_edge(first.block, first.index, name);
    Block *target = block_get_successor(first.block, first.index);
    Block *middle = block_create(target->function, name, target->previous);
    Builder builder = builder_at_end(middle);
    builder.line = target->first->line;
    build_jump(&builder, target);

    /* Redirecting an edge discards its phi operands, so they are saved first. */
    ARRAY(Value **) saved = {};
    FOR_EACH_PHI (phi, target) {
        Value **values = NEW_ARRAY(scratch, Value *, edges.count);
        Value *merged = merge_incoming(phi, edges, middle, values);
        phi_set_incoming(phi, middle, merged);
        if (merged != values[0]) array_push(scratch, &saved, values);
    }
    FOR_EACH (edge, edges) block_set_successor(edge.block, edge.index, middle);
    FOR_EACH_PHI (phi, middle) { /* the newest phi is first */
        Value **values = array_pop(&saved);
        for (int i = 0; i < edges.count; i++) instr_set_operand(phi, i, values[i]);
    }
    return middle;
}

void block_merge_successor(Block *block) {
    Block *successor = block_get_only_successor(block);
    ASSERT(successor && block_get_only_predecessor(successor) == block);
    FOR_EACH_PHI (phi, successor) instr_replace(phi, instr_operand(phi, 0));
    instr_erase(block->last);
    move_tail(successor->first, block);
    block_erase(successor);
}

void block_keep_successor(Block *block, int kept) {
    ASSERT(kept >= 0 && kept < block->successors.count);
    while (block->successors.count > kept + 1)
        block_remove_successor(block, block->successors.count - 1);
    /* The kept edge is now last, so removing the one before it always moves it down by one. */
    while (block->successors.count > 1) block_remove_successor(block, block->successors.count - 2);
    Instr *terminator = block->last;
    while (terminator->operand_count)
        instr_remove_operand(terminator, terminator->operand_count - 1);
    instr_set_opcode(terminator, OP_JUMP, PREDICATE_NONE);
    terminator->flags = 0;
}

Instr *block_add_branch(Block *block, Value *condition, Block *if_true) {
    ASSERT(block->last->opcode == OP_JUMP);
    Instr *terminator = block->last;
    instr_set_opcode(terminator, OP_BRANCH, PREDICATE_NONE);
    instr_add_operand(terminator, condition);
    block_add_successor(block, if_true);
    block_swap_successors(block);
    return terminator;
}

void phis_copy_incoming(Block *block, const Block *original, const Block *predecessor) {
    FOR_EACH_PHI (phi, block) phi_set_incoming(phi, predecessor, phi_get_incoming(phi, original));
}

bool function_remove_unreachable_blocks(Function *function) {
    const BlockOrder *order = function_get_order(function);
    if (order->blocks.count == function->block_count) return false;
    uint64_t version = function->version;
    FOR_EACH_BLOCK (block, function)
        if (!order_contains(order, block)) block_erase(block);
    return function->version != version;
}
