/* Comparisons, branches and selects on x86-64.
 *
 * A comparison is part of the instruction that reads its flags until after allocation, so nothing
 * can come between them; finish.c separates them.
 *
 *     branch l, cmpl, n, i    =>    cmpl n, i;  jl .L1 */
#include "backend/x86_64/rules.h"

static const Condition CONDITIONS[PREDICATE_LIMIT] = {
    [ICMP_EQ] = CC_E,   [ICMP_NE] = CC_NE,  [ICMP_SLT] = CC_L,  [ICMP_SLE] = CC_LE,
    [ICMP_SGT] = CC_G,  [ICMP_SGE] = CC_GE, [ICMP_ULT] = CC_B,  [ICMP_ULE] = CC_BE,
    [ICMP_UGT] = CC_A,  [ICMP_UGE] = CC_AE, [FCMP_OGT] = CC_A,  [FCMP_OGE] = CC_AE,
    [FCMP_ULT] = CC_B,  [FCMP_ULE] = CC_BE, [FCMP_ONE] = CC_NE, [FCMP_UEQ] = CC_E,
    [FCMP_ORD] = CC_NP, [FCMP_UNO] = CC_P,
};

/* The immediates of vcmpss and vcmpps. */
static const int MASK_PREDICATES[PREDICATE_LIMIT] = {
    [FCMP_OEQ] = 0,    [FCMP_OLT] = 1,  [FCMP_OLE] = 2,  [FCMP_UNO] = 3,
    [FCMP_UNE] = 4,    [FCMP_UGE] = 5,  [FCMP_UGT] = 6,  [FCMP_ORD] = 7,
    [FCMP_UEQ] = 8,    [FCMP_ULT] = 9,  [FCMP_ULE] = 10, [FCMP_ONE] = 12,
    [FCMP_FALSE] = 11, [FCMP_OGE] = 13, [FCMP_OGT] = 14, [FCMP_TRUE] = 15,
};

/* The last operands of an instruction that reads flags. */
typedef struct Test {
    Operand condition, opcode, first;
    Source second;
} Test;

static Test test_make(Condition condition, int opcode, Operand first, Source second) {
    return (Test){operand_immediate(condition), operand_immediate(opcode), first, second};
}

Operand x86_select_float_mask(Selector *selector, Comparison comparison) {
    const Type *type = comparison.left->type;
    if (match_load(selector, comparison.left)) comparison = comparison_swap(comparison);
    Operand operands[] = {operand_immediate(MASK_PREDICATES[comparison.predicate]),
                          selector_use(selector, comparison.left)};
    int opcode = (type_is_vector(type) ? X86_VFCMP : X86_FCMP) + type_is_wide(type);
    return x86_compute(selector, opcode, type, operands, 2,
                       x86_use_source(selector, comparison.right));
}

/* After vucomiss, "unordered" looks like "less" and "equal" at once. Most predicates have a
 * condition that allows for that, in one operand order or the other; == and != use a mask. */
static Test select_float_test(Selector *selector, Comparison comparison) {
    if (!CONDITIONS[comparison.predicate]) comparison = comparison_swap(comparison);
    Condition condition = CONDITIONS[comparison.predicate];
    if (!condition) {
        Operand mask = x86_select_float_mask(selector, comparison);
        mask = COMPUTE(selector, X86_MOVD_OUT, &type_i32, mask);
        return test_make(CC_NE, X86_CMP, operand_immediate(0), source_from_operand(mask));
    }
    Operand left = selector_use(selector, comparison.left);
    return test_make(condition, X86_UCOMIS + type_is_wide(comparison.left->type), left,
                     x86_use_source(selector, comparison.right));
}

static Test select_test(Selector *selector, Comparison comparison) {
    if (comparison.predicate & COMPARES_FLOATS) return select_float_test(selector, comparison);
    if (match_load(selector, comparison.right)) comparison = comparison_swap(comparison);
    Condition condition = CONDITIONS[comparison.predicate];
    int opcode = X86_CMP;
    bool tests_zero =
        value_is_integer(comparison.right, 0) && predicate_is_equality(comparison.predicate);
    const Instr *cast = match_foldable(selector, comparison.left, OP_BITCAST);
    if (tests_zero && cast && cast->value.type == &type_i8 &&
        type_is_vector(instr_operand(cast, 0)->type)) { /* whether any lane of a mask is true */
        Operand mask = selector_use(selector, instr_operand(cast, 0));
        Operand signs = COMPUTE(selector, X86_VSIGNS_WIDE, &type_i32, mask);
        return test_make(condition, opcode, operand_immediate(0), source_from_operand(signs));
    }
    const Instr *masked = match_foldable(selector, comparison.left, OP_AND);
    if (masked && tests_zero) {
        opcode = X86_TEST;
        match_operands(masked, &comparison.left, &comparison.right);
    }
    Operand right = x86_use_operand(selector, comparison.right);
    return test_make(condition, opcode + type_is_wide(comparison.left->type), right,
                     x86_use_source(selector, comparison.left));
}

Operand x86_select_compare(Selector *selector, Comparison comparison) {
    Test test = select_test(selector, comparison);
    Operand operands[] = {test.condition, test.opcode, test.first};
    return x86_compute(selector, X86_SET, &type_i1, operands, COUNT_OF(operands), test.second);
}

void x86_select_branch(Selector *selector, Comparison comparison) {
    Test test = select_test(selector, comparison);
    Operand operands[] = {test.condition, test.opcode, test.first};
    x86_emit(selector, X86_BRANCH, operands, COUNT_OF(operands), test.second);
}

/* ---- Selects ---- */

/* vminss is exactly a < b ? a : b, NaNs and signed zeros included, and vmaxss likewise. */
Operand x86_select_float_extremum(Selector *selector, Comparison comparison, Value *if_true,
                                  Value *if_false) {
    bool is_negated = comparison.predicate & OUTCOME_UNORDERED;
    if (is_negated) comparison = comparison_negate(comparison);
    Value *first = is_negated ? if_false : if_true, *second = is_negated ? if_true : if_false;
    if (comparison.left != first) comparison = comparison_swap(comparison);
    bool is_minimum = comparison.predicate == FCMP_OLT;
    if (comparison.left != first || comparison.right != second ||
        (!is_minimum && comparison.predicate != FCMP_OGT))
        return operand_none();
    const Type *type = first->type;
    int opcode = (type_is_vector(type) ? X86_VFMIN : X86_FMIN) + (is_minimum ? 0 : NEXT_FORM);
    Operand left = selector_use(selector, first);
    return COMPUTE(selector, opcode + type_is_wide(type), type, left,
                   selector_use(selector, second));
}

static Operand select_float(Selector *selector, Comparison comparison, Value *if_true,
                            Value *if_false) {
    const Type *type = if_true->type;
    Operand extremum = x86_select_float_extremum(selector, comparison, if_true, if_false), mask;
    if (extremum.kind != OPERAND_NONE) return extremum;
    if (comparison.left->type == type) {
        mask = x86_select_float_mask(selector, comparison);
    } else {
        mask = COMPUTE(selector, X86_NEG_WIDE, &type_i64, x86_select_compare(selector, comparison));
        mask = COMPUTE(selector, X86_MOVD_IN + type_is_wide(type), type, mask);
    }
    Operand otherwise = selector_use(selector, if_false);
    return COMPUTE(selector, X86_FBLEND + type_is_wide(type), type, mask, otherwise,
                   selector_use(selector, if_true));
}

/* How likely it is that the value's register can become the result without a copy. */
static int get_reuse_score(const Selector *selector, const Value *value) {
    const Instr *phi = as_opcode(value, OP_PHI);
    if (phi && phi_has_operand(phi, &selector->current->value)) return 3;
    return value_is_local(value) && value_has_one_use(value) ? 2 : phi != nullptr;
}

/* `base` has no use but `value` and the select, so the condition does not depend on it. */
static bool is_increment_of(const Selector *selector, const Value *value, const Value *base) {
    const Instr *sum = value->type->size >= 4 ? match_foldable(selector, value, OP_ADD) : nullptr;
    return sum && instr_operand(sum, 0) == base && value_is_integer(instr_operand(sum, 1), 1) &&
           value_is_local(base) && !base->uses->next->next;
}

/* c ? x + 1 : x  is  x + c, which takes one cycle from x instead of two. */
static Operand select_increment(Selector *selector, Comparison comparison, Value *base) {
    Operand flag = x86_select_compare(selector, comparison);
    return COMPUTE(selector, X86_SUM + type_is_wide(base->type), base->type,
                   selector_use(selector, base), flag);
}

Operand x86_select_conditional(Selector *selector, Comparison comparison, Value *if_true,
                               Value *if_false) {
    if (type_is_floating(if_true->type))
        return select_float(selector, comparison, if_true, if_false);
    if (is_increment_of(selector, if_true, if_false))
        return select_increment(selector, comparison, if_false);
    if (is_increment_of(selector, if_false, if_true))
        return select_increment(selector, comparison_negate(comparison), if_true);
    bool is_reversed = get_reuse_score(selector, if_true) > get_reuse_score(selector, if_false);
    Operand kept = selector_use(selector, is_reversed ? if_true : if_false);
    Operand moved = selector_use(selector, is_reversed ? if_false : if_true);
    Test test = select_test(selector, is_reversed ? comparison_negate(comparison) : comparison);
    Operand operands[] = {kept, moved, test.condition, test.opcode, test.first};
    return x86_compute(selector, X86_CMOV, if_true->type, operands, COUNT_OF(operands),
                       test.second);
}
