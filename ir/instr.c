/* Instructions: their position in a block, their operands, and queries. Operands are allocated
 * directly after the instruction, and are reallocated if more are added. */
#include "ir/ir.h"
#include "support/fatal.h"

/* Positions have gaps, so that most insertions find a free one and renumber nothing. */
enum { POSITION_GAP = 1 << 24 };

Block *use_get_block(const Use *use) {
    Block *block = use->user->block;
    return use->user->opcode == OP_PHI ? block_get_predecessor(block, use_get_index(use)) : block;
}

Instr *instr_create(Function *function, Opcode opcode, const Type *type, int operand_count) {
    size_t size = sizeof(Instr) + sizeof(Use) * (size_t)operand_count;
    Instr *instr = arena_allocate(&function->module->arena, size);
    instr->value = (Value){.kind = VALUE_INSTR, .id = function->value_count++, .type = type};
    instr->opcode = opcode;
    instr->operands = (Use *)(instr + 1);
    instr->operand_count = instr->operand_capacity = operand_count;
    FOR_EACH_OPERAND (operand, instr) operand->user = instr;
    return instr;
}

static void unlink_instr(Instr *instr) {
    Block *block = instr->block;
    *(instr->previous ? &instr->previous->next : &block->first) = instr->next;
    *(instr->next ? &instr->next->previous : &block->last) = instr->previous;
    instr->block = nullptr;
    block->function->instr_count--;
    function_note_rewrite(block->function);
}

/* A new or changed store may change what any load yields. */
static void record_memory_access(const Instr *instr) {
    if (!opcode_has(instr->opcode, TRAIT_READS | TRAIT_WRITES)) return;
    Function *function = instr->block->function;
    function->module->memory_version = function->version;
    if (!instr_may_write(instr) || instr->opcode == OP_CALL) return;
    function_note_redefinition(function);
    function->module->store_version = function->version;
}

void instr_note_redefinition(const Instr *instr) {
    Function *function = instr->block->function;
    if (instr->value.id < function->analyses.value_count)
        function_note_redefinition(function);
    else
        function_note_change(function);
    record_memory_access(instr);
}

static void assign_position(Instr *instr) {
    int64_t low = instr->previous ? instr->previous->position : 0;
    int64_t high = instr->next ? instr->next->position : low + 2 * POSITION_GAP;
    instr->position = low + (high - low) / 2;
    if (instr->position == low) instr->block->needs_positions = true;
}

void instr_insert(Instr *instr, Block *block, Instr *before) {
    if (instr == before) return;
    bool is_new = !instr->block;
    if (!is_new) unlink_instr(instr);
    instr->block = block;
    instr->next = before;
    instr->previous = before ? before->previous : block->last;
    *(instr->previous ? &instr->previous->next : &block->first) = instr;
    *(before ? &before->previous : &block->last) = instr;
    assign_position(instr);
    block->function->instr_count++;
    function_note_change(block->function);
    if (is_new) record_memory_access(instr);
}

void instr_move_before(Instr *instr, Instr *before) {
    instr_insert(instr, before->block, before);
}

void instr_erase(Instr *instr) {
    ASSERT(!instr_is_erased(instr));
    Block *block = instr->block;
    FOR_EACH_OPERAND (operand, instr) use_set(operand, nullptr);
    FOR_EACH_USE (use, &instr->value)
        use_set(use, constant_undef(instr_get_module(instr), instr->value.type));
    if (instr_is_terminator(instr))
        while (block->successors.count) block_remove_successor(block, block->successors.count - 1);
    unlink_instr(instr);
}

void instr_replace(Instr *instr, Value *replacement) {
    ASSERT(replacement != &instr->value);
    value_replace_uses(&instr->value, replacement);
    instr_erase(instr);
}

void instr_erase_if_dead(Arena *scratch, Instr *instr) {
    if (instr_is_erased(instr) || !instr_is_dead(instr)) return;
    ARRAY(Instr *) candidates = {};
    array_push(scratch, &candidates, instr);
    while (candidates.count) {
        Instr *candidate = array_pop(&candidates);
        if (instr_is_erased(candidate) || !instr_is_dead(candidate)) continue;
        FOR_EACH_OPERAND (operand, candidate)
            if (as_instr(operand->value))
                array_push(scratch, &candidates, as_instr(operand->value));
        instr_erase(candidate);
    }
}

void instr_set_operand(Instr *instr, int index, Value *value) {
    use_set(&instr->operands[index], value);
}

/* Use lists point into the operand array, so each operand is relinked at its new address. */
static void grow_operands(Instr *instr) {
    instr->operand_capacity = instr->operand_capacity * 2 + 2;
    Use *grown = NEW_ARRAY(&instr_get_module(instr)->arena, Use, instr->operand_capacity);
    for (int i = 0; i < instr->operand_count; i++) {
        grown[i].user = instr;
        use_set(&grown[i], instr_operand(instr, i));
        instr_set_operand(instr, i, nullptr);
    }
    instr->operands = grown;
}

void instr_add_operand(Instr *instr, Value *value) {
    if (instr->operand_count == instr->operand_capacity) grow_operands(instr);
    instr->operands[instr->operand_count].user = instr;
    instr_set_operand(instr, instr->operand_count++, value);
}

void instr_remove_operand(Instr *instr, int index) {
    int last = --instr->operand_count;
    instr_set_operand(instr, index, instr_operand(instr, last));
    instr_set_operand(instr, last, nullptr);
}

void instr_set_opcode(Instr *instr, Opcode opcode, Predicate predicate) {
    instr->opcode = opcode;
    instr->predicate = predicate;
    instr_note_redefinition(instr);
}

void instr_swap_operands(Instr *instr) {
    Value *left = instr_operand(instr, 0);
    instr_set_operand(instr, 0, instr_operand(instr, 1));
    instr_set_operand(instr, 1, left);
    instr->predicate = predicate_swap(instr->predicate);
}

bool instr_may_trap(const Instr *instr) {
    if (!opcode_has(instr->opcode, TRAIT_MAY_TRAP)) return false;
    if (!opcode_has(instr->opcode, TRAIT_ARITHMETIC)) return true;
    int64_t divisor;
    return !match_integer(instr_operand(instr, 1), &divisor) || divisor == 0 || divisor == -1;
}

bool instr_comes_before(const Instr *first, const Instr *second) {
    ASSERT(first->block == second->block);
    Block *block = first->block;
    if (block->needs_positions) {
        int64_t position = 0;
        FOR_EACH_INSTR (instr, block) instr->position = position += POSITION_GAP;
        block->needs_positions = false;
    }
    return first->position < second->position;
}

Value *instr_get_address(const Instr *instr) {
    switch (instr->opcode) {
    case OP_LOAD:
    case OP_MASKED_LOAD: return instr_operand(instr, 0);
    case OP_STORE:
    case OP_MASKED_STORE: return instr_operand(instr, 1);
    default: return nullptr;
    }
}

const Type *instr_get_accessed_type(const Instr *instr) {
    if (!instr_get_address(instr)) return nullptr;
    return instr_may_write(instr) ? instr_operand(instr, 0)->type : instr->value.type;
}

void alloca_raise_alignment(Instr *alloca, int alignment) {
    if (alignment <= alloca_get_alignment(alloca)) return;
    ASSERT(is_power_of_two((uint64_t)alignment) && alignment <= MAX_ALIGNMENT);
    alloca->alignment_log2 = (unsigned)floor_log2((uint64_t)alignment);
    function_note_change(alloca->block->function);
}

Function *call_get_callee(const Instr *instr) {
    Function *callee = instr->opcode == OP_CALL ? as_function(call_get_target(instr)) : nullptr;
    return callee && callee->signature == instr->detail ? callee : nullptr;
}

bool address_next_subscript(const Instr *address, Subscript *subscript) {
    int operand = subscript->operand + 1;
    if (operand >= address->operand_count) return false;
    const Type *outer = subscript->type;
    *subscript =
        (Subscript){.operand = operand, .index = instr_operand(address, operand), .extent = -1};
    if (outer && outer->kind == TYPE_STRUCT) {
        Bits field = as_constant(subscript->index)->bits;
        subscript->type = outer->fields[field];
        subscript->offset = outer->offsets[field];
        return true;
    }
    subscript->type = outer ? outer->element : address->detail;
    subscript->stride = subscript->type->size;
    if (outer) subscript->extent = outer->count;
    return true;
}

bool address_get_constant_offset(const Instr *address, int64_t *offset) {
    uint64_t total = 0; /* unsigned, because an address that is never used may wrap */
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        int64_t index;
        if (!match_integer(subscript.index, &index)) return false;
        total += (uint64_t)index * (uint64_t)subscript.stride + (uint64_t)subscript.offset;
    }
    *offset = (int64_t)total;
    return true;
}

Instr *phi_create(Block *block, const Type *type, const char *name) {
    Instr *phi = instr_create(block->function, OP_PHI, type, block->predecessors.count);
    Value *undef = constant_undef(block->function->module, type);
    FOR_EACH_OPERAND (operand, phi) use_set(operand, undef);
    phi->value.name = name;
    phi->line = block->first ? block->first->line : 0;
    instr_insert(phi, block, block->first);
    return phi;
}

static const char *get_block_name(const Block *block) {
    return block->name ? block->name : "(unnamed)";
}

Value *phi_get_incoming(const Instr *phi, const Block *predecessor) {
    FOR_EACH (edge, predecessor->successors)
        if (edge.block == phi->block) return instr_operand(phi, edge.index);
    internal_error("block '%s' is not a predecessor of phi block '%s'", get_block_name(predecessor),
                   get_block_name(phi->block));
}

void phi_set_incoming(Instr *phi, const Block *predecessor, Value *value) {
    FOR_EACH (edge, predecessor->successors)
        if (edge.block == phi->block) instr_set_operand(phi, edge.index, value);
}

Value *phi_get_only_value(const Instr *phi) {
    Value *only_value = nullptr;
    FOR_EACH_OPERAND (operand, phi) {
        if (operand->value == &phi->value || operand->value == only_value) continue;
        if (only_value) return nullptr;
        only_value = operand->value;
    }
    return only_value;
}
