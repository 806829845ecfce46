/* Pattern matching on expressions. Each match_ function sets its outputs only on success. */
#pragma once

#include "ir/ir.h"

/* An integer constant, or a vector with the same one in every lane. */
static inline bool match_uniform(const Value *value, int64_t *number) {
    const Constant *constant = as_constant(value);
    if (!constant || !type_is_integer(type_get_lane(value->type))) return false;
    for (int i = 1; i < type_get_lane_count(value->type); i++)
        if (constant->lanes[i] != constant->lanes[0]) return false;
    *number = constant->lanes ? constant->lanes[0] : constant->bits;
    return true;
}

/* left OPCODE right */
static inline bool match_binary(const Value *value, Opcode opcode, Value **left, Value **right) {
    const Instr *instr = as_opcode(value, opcode);
    if (!instr) return false;
    *left = instr_operand(instr, 0);
    *right = instr_operand(instr, 1);
    return true;
}

/* operand OPCODE number */
static inline bool match_with_integer(const Value *value, Opcode opcode, Value **operand,
                                      int64_t *number) {
    const Instr *instr = as_opcode(value, opcode);
    if (!instr || !match_integer(instr_operand(instr, 1), number)) return false;
    *operand = instr_operand(instr, 0);
    return true;
}

/* operand * factor, written as a product or a shift */
static inline bool match_scaled(const Value *value, Value **operand, int64_t *factor) {
    if (match_with_integer(value, OP_MUL, operand, factor)) return true;
    const Instr *shift = as_opcode(value, OP_SHL);
    int64_t amount;
    if (!shift || !match_integer(instr_operand(shift, 1), &amount)) return false;
    if (amount < 0 || amount >= type_get_width(value->type)) return false;
    *operand = instr_operand(shift, 0);
    *factor = bits_wrap(value->type->kind, (uint64_t)1 << amount);
    return true;
}

/* Each of the next four returns the operand that it names, or nullptr. */

/* x, in OPCODE x */
static inline Value *match_first_operand(const Value *value, Opcode opcode) {
    const Instr *instr = as_opcode(value, opcode);
    return instr ? instr_operand(instr, 0) : nullptr;
}

/* x, in x OPCODE known, or in known OPCODE x */
static inline Value *match_other_operand(const Value *value, Opcode opcode, const Value *known) {
    Value *left, *right;
    if (!match_binary(value, opcode, &left, &right)) return nullptr;
    return left == known ? right : right == known ? left : nullptr;
}

/* x, in 0 - x */
static inline Value *match_negation(const Value *value) {
    Value *left, *right;
    return match_binary(value, OP_SUB, &left, &right) && value_is_integer(left, 0) ? right
                                                                                   : nullptr;
}

/* x, in the i1 that is not x */
static inline Value *match_not(const Value *value) {
    Value *left, *right;
    bool is_xor = value->type == &type_i1 && match_binary(value, OP_XOR, &left, &right);
    return is_xor && value_is_integer(right, true) ? left : nullptr;
}

/* Phi translation: `value` as of entry to `block` from predecessor `index`. nullptr if `block`
 * itself computes it. */
static inline Value *value_translate_through_phis(Value *value, const Block *block, int index) {
    const Instr *instr = as_instr(value);
    if (!instr || instr->block != block) return value;
    return instr->opcode == OP_PHI ? instr_operand(instr, index) : nullptr;
}

/* The edge that control has taken if `phi` yields operand `index`: that incoming edge, or the edge
 * before it if it comes from a block with one predecessor and one successor. */
static inline Edge phi_get_deciding_edge(const Instr *phi, int index) {
    Edge edge = phi->block->predecessors.items[index];
    bool is_arm = block_get_only_successor(edge.block) && block_get_only_predecessor(edge.block);
    return is_arm ? edge.block->predecessors.items[0] : edge;
}

/* A quotient or a remainder of integers, signed or not. */
static inline bool instr_is_division(const Instr *instr) {
    return instr->opcode >= OP_SDIV && instr->opcode <= OP_UREM;
}

/* Whether it calls a function defined elsewhere. */
static inline bool instr_is_external_call(const Instr *instr) {
    if (instr->opcode != OP_CALL) return false;
    const Function *callee = call_get_callee(instr);
    return !callee || function_is_declaration(callee);
}
