/* Finds the instructions whose result LLVM may take as poison or undef. Weft prints no flag such
 * as `nsw` or `inbounds`, so there are few. */
#include "ir/text/poison.h"

static bool is_constant_below(const Value *value, int limit) {
    const Constant *constant = as_constant(value);
    for (int i = 0; constant && i < type_get_lane_count(value->type); i++)
        if ((uint64_t)(constant->lanes ? constant->lanes[i] : constant->bits) >= (uint64_t)limit)
            return false;
    return constant != nullptr;
}

static bool may_overshift(const Instr *shift) {
    const Value *amount = instr_operand(shift, 1);
    const Instr *mask = as_opcode(amount, OP_AND);
    return !is_constant_below(mask ? instr_operand(mask, 1) : amount, type_get_width(amount->type));
}

static bool has_undef_operand(const Instr *instr) {
    FOR_EACH_OPERAND (operand, instr)
        if (operand->value->kind == VALUE_UNDEF) return true;
    return false;
}

static bool is_speculative_condition(const Instr *instr) {
    if (instr->value.type != &type_i1) return false;
    FOR_EACH_USE (use, &instr->value)
        if (use->user->flags & FLAG_SPECULATIVE) return true;
    return false;
}

bool instr_needs_freeze(const Instr *instr) {
    if (value_is_unused(&instr->value)) return false;
    if (is_speculative_condition(instr)) return true;
    switch (instr->opcode) {
    case OP_FPTOSI:
    case OP_FPTOUI: return true;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return may_overshift(instr) || has_undef_operand(instr);
    case OP_INSERT: /* these build a vector from undef, whose lanes they replace */
    case OP_SHUFFLE: return false;
    default: return has_undef_operand(instr);
    }
}
