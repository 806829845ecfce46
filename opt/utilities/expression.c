/* Hashes and compares instructions by operation and operands, in either order if they commute. */
#include "opt/utilities/expression.h"

#include "support/map.h"

static bool may_swap_operands(const Instr *instr) {
    return opcode_has(instr->opcode, TRAIT_COMMUTATIVE) || instr->predicate != PREDICATE_NONE;
}

uint64_t expression_get_hash(const Instr *instr) {
    uint64_t hash = hash_combine(0, map_make_key(instr->opcode, instr->value.type->id));
    if (may_swap_operands(instr)) {
        uint64_t a = value_get_key(instr_operand(instr, 0)),
                 b = value_get_key(instr_operand(instr, 1));
        hash = hash_combine(hash, a <= b ? instr->predicate : predicate_swap(instr->predicate));
        return hash_combine(hash_combine(hash, MIN(a, b)), MAX(a, b));
    }
    if (instr->opcode == OP_PHI) hash = hash_combine(hash, (uint64_t)instr->block->id);
    if (instr->detail) hash = hash_combine(hash, (uint64_t)instr->detail->id);
    FOR_EACH_OPERAND (operand, instr) hash = hash_combine(hash, value_get_key(operand->value));
    return hash;
}

bool expression_has_same_operation(const Instr *a, const Instr *b) {
    return a->opcode == b->opcode && a->value.type == b->value.type && a->detail == b->detail &&
           a->operand_count == b->operand_count;
}

bool expression_equals(const Instr *a, const Instr *b) {
    if (!expression_has_same_operation(a, b) || (a->opcode == OP_PHI && a->block != b->block))
        return false;
    if (may_swap_operands(a) && a->predicate == predicate_swap(b->predicate) &&
        instr_operand(a, 0) == instr_operand(b, 1) && instr_operand(a, 1) == instr_operand(b, 0))
        return true;
    for (int i = 0; i < a->operand_count; i++)
        if (instr_operand(a, i) != instr_operand(b, i)) return false;
    return a->predicate == b->predicate;
}

void expression_merge_flags(Instr *kept, const Instr *other) {
    kept->flags &= other->flags;
}
