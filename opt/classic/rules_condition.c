/* Identities of comparisons, booleans and selects. Nothing here moves a term from one side of
 * an ordering to the other, since x + 1 < 5 is not x < 4 when x + 1 wraps. */
#include "ir/fold.h"
#include "opt/analysis/integers/interval.h"
#include "opt/classic/rules.h"

enum { ALL_OUTCOMES = OUTCOME_LESS | OUTCOME_EQUAL | OUTCOME_GREATER };

static Value *emit_compare(RuleContext *rule, Predicate predicate, Value *left, Value *right) {
    return build_compare(&rule->builder, predicate, left, right);
}

static Value *emit_compare_constant(RuleContext *rule, Predicate predicate, Value *left,
                                    uint64_t number) {
    Value *right = constant_integer(rule->builder.module, left->type, (int64_t)number);
    return emit_compare(rule, predicate, left, right);
}

static Value *emit_not(RuleContext *rule, Value *condition) {
    return build_not(&rule->builder, condition);
}

/* ---- Comparisons ---- */

/* If `value` is one of two constants according to a boolean, returns that boolean. */
static Value *match_constant_select(Value *value, int64_t *if_true, int64_t *if_false) {
    const Instr *instr = as_instr(value);
    *if_true = 1, *if_false = 0;
    if (value->type == &type_i1) return value;
    if (!instr || !instr->operand_count || instr_operand(instr, 0)->type != &type_i1)
        return nullptr;
    if (instr->opcode == OP_SEXT) *if_true = -1;
    bool matches = instr->opcode == OP_ZEXT || instr->opcode == OP_SEXT ||
                   (instr->opcode == OP_SELECT && match_integer(instr_operand(instr, 1), if_true) &&
                    match_integer(instr_operand(instr, 2), if_false));
    return matches ? instr_operand(instr, 0) : nullptr;
}

/* (t ? j : k) < c => t, !t, true or false */
static Value *compare_constant_select(RuleContext *rule) {
    int64_t j, k;
    Value *condition = match_constant_select(rule->x, &j, &k);
    if (!condition) return nullptr;
    bool if_true = evaluate_comparison(rule->instr->predicate, rule->x->type->kind, j, rule->c);
    bool if_false = evaluate_comparison(rule->instr->predicate, rule->x->type->kind, k, rule->c);
    if (if_true == if_false) return get_result_constant(rule, if_true);
    return if_true ? condition : emit_not(rule, condition);
}

static Value *simplify_equality(RuleContext *rule) {
    Predicate predicate = rule->instr->predicate;
    Value *x = rule->x, *a, *b;
    /* a + y == y => a == 0 */
    a = match_other_operand(x, OP_ADD, rule->y);
    if (a) return emit_compare_constant(rule, predicate, a, 0);
    if (!rule->is_constant) return nullptr;
    /* a - b == 0, a ^ b == 0 => a == b */
    if (rule->c == 0 && (match_binary(x, OP_SUB, &a, &b) || match_binary(x, OP_XOR, &a, &b)))
        return value_has_one_use(x) ? emit_compare(rule, predicate, a, b) : nullptr;
    /* a + k == c => a == c - k. A sum that is needed anyway, such as a loop's next i, is kept. */
    int64_t k;
    if (value_has_one_use(x) && match_with_integer(x, OP_ADD, &a, &k))
        return emit_compare_constant(rule, predicate, a, (uint64_t)rule->c - (uint64_t)k);
    /* a & c == c => a & c != 0, for a single bit */
    if (match_with_integer(x, OP_AND, &a, &k) && k == rule->c && is_power_of_two((uint64_t)k))
        return emit_compare_constant(rule, predicate_negate(predicate), x, 0);
    return nullptr;
}

static Value *simplify_ordering(RuleContext *rule) {
    Predicate predicate = rule->instr->predicate;
    bool is_less = predicate & OUTCOME_LESS, is_strict = !(predicate & OUTCOME_EQUAL);
    Range all = range_from_type(rule->x->type);
    int64_t min_value = predicate_is_unsigned(predicate) ? 0 : all.low;
    int64_t max_value = predicate_is_unsigned(predicate) ? -1 : all.high;
    /* x < MIN => false;  x <= MAX => true;  and the mirror images */
    if (rule->c == (is_less == is_strict ? min_value : max_value))
        return get_result_constant(rule, !is_strict);
    /* x <= c => x < c + 1;  x >= c => x > c - 1 */
    if (!is_strict)
        return emit_compare_constant(rule, predicate & ~OUTCOME_EQUAL, rule->x,
                                     (uint64_t)rule->c + (is_less ? 1 : UINT64_MAX));
    /* Unsigned, x < 1 => x == 0;  x > 0 => x != 0 */
    if (predicate_is_unsigned(predicate) && rule->c == is_less)
        return emit_compare_constant(rule, is_less ? ICMP_EQ : ICMP_NE, rule->x, 0);
    return nullptr;
}

Value *simplify_compare(RuleContext *rule) {
    Predicate predicate = rule->instr->predicate;
    Value *a = match_first_operand(rule->x, OP_SEXT), *b = match_first_operand(rule->y, OP_SEXT);
    /* x <= x => true;  x < x => false */
    if (rule->x == rule->y) return get_result_constant(rule, (predicate & OUTCOME_EQUAL) != 0);
    Value *simpler = rule->is_constant ? compare_constant_select(rule) : nullptr;
    if (simpler) return simpler;
    /* sext a < sext b => a < b;  sext a < c => a < c */
    if (a && b && a->type == b->type) return emit_compare(rule, predicate, a, b);
    if (a && rule->is_constant && fits_signed(rule->c, type_get_width(a->type)))
        return emit_compare_constant(rule, predicate, a, (uint64_t)rule->c);
    if (predicate_is_equality(predicate)) return simplify_equality(rule);
    return rule->is_constant ? simplify_ordering(rule) : nullptr;
}

/* ---- Booleans ---- */

/* a < b | a == b => a <= b: the sets of outcomes combine as the booleans do */
static Value *merge_comparisons(RuleContext *rule) {
    const Instr *first = as_opcode(rule->x, OP_ICMP), *second = as_opcode(rule->y, OP_ICMP);
    if (!first || !second) return nullptr;
    Value *a = instr_operand(first, 0), *b = instr_operand(first, 1);
    if (instr_operand(second, 0) != a || instr_operand(second, 1) != b) return nullptr;
    Predicate p = first->predicate, q = second->predicate;
    if (predicate_is_unsigned(p) || predicate_is_unsigned(q)) return nullptr;
    Opcode opcode = rule->instr->opcode;
    unsigned outcomes = opcode == OP_AND ? p & q : opcode == OP_OR ? p | q : p ^ q;
    if (outcomes == 0 || outcomes == ALL_OUTCOMES) return get_result_constant(rule, outcomes != 0);
    return emit_compare(rule, (Predicate)outcomes, a, b);
}

Value *simplify_logic(RuleContext *rule) {
    const Instr *test = as_instr(rule->x);
    Opcode opcode = rule->instr->opcode;
    /* !(a < b) => a >= b */
    if (match_not(&rule->instr->value) && test && test->predicate != PREDICATE_NONE)
        return emit_compare(rule, predicate_negate(test->predicate), instr_operand(test, 0),
                            instr_operand(test, 1));
    /* x & !x => false;  x | !x, x ^ !x => true */
    if (match_not(rule->x) == rule->y || match_not(rule->y) == rule->x)
        return get_result_constant(rule, opcode != OP_AND);
    Value *merged = merge_comparisons(rule);
    return merged ? merged : simplify_bitwise(rule);
}

/* ---- Selects ---- */

/* Whether a test against `bound` splits the integers where one against `arm` would: x < 5 may
 * choose between x and 4 as well as between x and 5. */
static bool is_same_boundary(Predicate predicate, const Value *bound, const Value *arm) {
    int64_t j, k;
    if (bound == arm) return true;
    if (!match_integer(bound, &j) || !match_integer(arm, &k)) return false;
    return (predicate == ICMP_SLT && j > k && j - 1 == k) ||
           (predicate == ICMP_SGT && j < k && j + 1 == k);
}

static Value *simplify_compare_select(RuleContext *rule, Value *if_true, Value *if_false) {
    const Instr *test = as_opcode(rule->x, OP_ICMP);
    if (!test || !type_is_integer(rule->type) || predicate_is_unsigned(test->predicate))
        return nullptr;
    Value *a = instr_operand(test, 0), *b = instr_operand(test, 1);
    if (a != if_true && a != if_false) return nullptr;
    Value *other = a == if_true ? if_false : if_true;
    Predicate selects_a = a == if_true ? test->predicate : predicate_negate(test->predicate);
    /* a == b ? a : b => b */
    if (predicate_is_equality(selects_a))
        return other != b ? nullptr : selects_a == ICMP_EQ ? b : a;
    /* a < b ? a : b => min(a, b);  a < 0 ? -a : a => max(a, -a) */
    bool is_absolute = match_negation(other) == a &&
                       is_same_boundary(test->predicate, b, get_result_constant(rule, 0));
    if (!is_absolute && !is_same_boundary(test->predicate, b, other)) return nullptr;
    return emit_binary(rule, selects_a & OUTCOME_LESS ? OP_SMIN : OP_SMAX, a, other);
}

static Value *simplify_boolean_select(RuleContext *rule, Value *if_true, Value *if_false) {
    /* t ? true : b => t | b;  t ? a : false => t & a;  and their inverses */
    if (value_is_integer(if_true, true)) return emit_binary(rule, OP_OR, rule->x, if_false);
    if (value_is_integer(if_false, false)) return emit_binary(rule, OP_AND, rule->x, if_true);
    if (as_constant(if_true)) return emit_binary(rule, OP_AND, emit_not(rule, rule->x), if_false);
    if (as_constant(if_false)) return emit_binary(rule, OP_OR, emit_not(rule, rule->x), if_true);
    return nullptr;
}

Value *simplify_select(RuleContext *rule) {
    Value *t = rule->x, *a = rule->y, *b = instr_operand(rule->instr, 2);
    Builder *builder = &rule->builder;
    if (value_is_integer(t, true) || a == b || b->kind == VALUE_UNDEF) return a;
    if (value_is_integer(t, false) || a->kind == VALUE_UNDEF) return b;
    /* !t ? a : b => t ? b : a */
    if (match_not(t)) return build_select(builder, match_not(t), b, a);
    if (rule->type == &type_i1) return simplify_boolean_select(rule, a, b);
    /* t ? 1 : 0 => zext t;  t ? 0 : 1 => zext !t */
    if (value_is_integer(a, 1) && value_is_integer(b, 0))
        return build_cast(builder, OP_ZEXT, t, rule->type);
    if (value_is_integer(a, 0) && value_is_integer(b, 1))
        return build_cast(builder, OP_ZEXT, emit_not(rule, t), rule->type);
    return simplify_compare_select(rule, a, b);
}
