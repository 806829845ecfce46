/* Correlated value propagation: folds the operations whose results follow from value ranges or
 * from proved inequalities.
 *
 *     if (i >= 0 && i < n) { if (i + 1 <= n) x = i % n; }    =>    if (i >= 0 && i < n) x = i;
 *
 * Each replacement equals the original for all operands that can occur in its block. */
#include "ir/analysis/order.h"

#include "opt/analysis/integers/conditions.h"
#include "opt/analysis/integers/prover.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/match.h"

static Range get_range(PassContext *context, const Instr *instr, const Value *value) {
    return range_get_at(function_get_ranges(context, instr->block->function), value, instr->block);
}

/* Against a constant, the prover seldom finds more than range analysis does. */
static Truth compare_operands(PassContext *context, const Instr *instr, Predicate predicate) {
    Function *function = instr->block->function;
    Value *left = instr_operand(instr, 0), *right = instr_operand(instr, 1);
    Truth truth = ranges_compare(function_get_ranges(context, function), predicate, left, right,
                                 instr->block);
    if (truth != TRUTH_UNKNOWN || as_constant(left) || as_constant(right)) return truth;
    return prover_decide(function_get_scev(context, function), predicate, left, right,
                         instr->block);
}

static bool is_latch_test(const Instr *test) {
    const Instr *user = test->value.uses->user;
    if (!value_has_one_use(&test->value) || user->opcode != OP_BRANCH) return false;
    const BlockOrder *order = function_get_order(user->block->function);
    FOR_EACH_SUCCESSOR (successor, user->block)
        if (order_get_rank(order, successor) <= order_get_rank(order, user->block)) return true;
    return false;
}

/* A latch's test is rarely constant, and a failed proof is expensive. */
static Value *fold_comparison(PassContext *context, Instr *test) {
    if (is_latch_test(test) && !as_constant(instr_operand(test, 1))) return nullptr;
    Truth truth = compare_operands(context, test, test->predicate);
    if (truth == TRUTH_UNKNOWN) return nullptr;
    REMARK(context, &test->value, "this comparison is always %s here",
           truth == TRUTH_TRUE ? "true" : "false");
    return constant_bool(context->module, truth == TRUTH_TRUE);
}

static bool is_min_max(const Value *value) {
    return as_opcode(value, OP_SMIN) || as_opcode(value, OP_SMAX);
}

/* In a sorting network, each proof would try every combination of earlier operands, and fail. */
static Value *fold_min_max(PassContext *context, Instr *instr) {
    if (is_min_max(instr_operand(instr, 0)) && is_min_max(instr_operand(instr, 1))) return nullptr;
    bool is_max = instr->opcode == OP_SMAX;
    Truth is_ordered = compare_operands(context, instr, ICMP_SLE);
    if (is_ordered == TRUTH_TRUE) return instr_operand(instr, is_max);
    if (is_ordered == TRUTH_FALSE || compare_operands(context, instr, ICMP_SGE) == TRUTH_TRUE)
        return instr_operand(instr, !is_max);
    return nullptr;
}

/* x / y => 0, and x % y => x, if |x| < y */
static Value *fold_division(PassContext *context, Instr *division) {
    Opcode opcode = division->opcode;
    bool is_signed = opcode == OP_SDIV || opcode == OP_SREM;
    Value *dividend = instr_operand(division, 0);
    Range x = get_range(context, division, dividend);
    Range y = get_range(context, division, instr_operand(division, 1));
    bool is_less = x.low >= 0 ? compare_operands(context, division, ICMP_SLT) == TRUTH_TRUE
                              : is_signed && y.low > 0 && range_is_within(x, 1 - y.low, y.low - 1);
    if (!is_less) return nullptr;
    REMARK(context, &division->value, "the dividend is always less than the divisor");
    bool is_quotient = opcode == OP_SDIV || opcode == OP_UDIV;
    return is_quotient ? constant_zero(context->module, dividend->type) : dividend;
}

/* x & mask => x or 0, if the mask has all the bits that x can have, or none */
static Value *fold_mask(PassContext *context, Instr *instr) {
    Value *operand;
    int64_t mask;
    if (!match_with_integer(&instr->value, OP_AND, &operand, &mask)) return nullptr;
    uint64_t bits = range_get_possible_bits(get_range(context, instr, operand));
    if (!(bits & (uint64_t)mask)) return constant_zero(context->module, operand->type);
    return bits & ~(uint64_t)mask ? nullptr : operand;
}

static Value *fold_instr(PassContext *context, Instr *instr) {
    if (instr->operand_count != 2 || !value_is_number(instr_operand(instr, 0)) ||
        value_is_unused(&instr->value))
        return nullptr;
    switch (instr->opcode) {
    case OP_ICMP: return fold_comparison(context, instr);
    case OP_SMIN:
    case OP_SMAX: return fold_min_max(context, instr);
    case OP_AND: return fold_mask(context, instr);
    default: return instr_is_division(instr) ? fold_division(context, instr) : nullptr;
    }
}

/* Users are visited before their operands, so every query is about the original values. */
void propagate_ranges(PassContext *context, Function *function) {
    BlockArray blocks = function_get_order(function)->blocks;
    InstrArray replaced = {};
    for (int i = blocks.count - 1; i >= 0; i--) {
        FOR_EACH_INSTR_BACKWARD (instr, blocks.items[i]) {
            Value *replacement = fold_instr(context, instr);
            if (!replacement) continue;
            value_replace_uses(&instr->value, replacement);
            array_push(context->scratch, &replaced, instr);
        }
    }
    FOR_EACH (instr, replaced) instr_erase_if_dead(context->scratch, instr);
}
