/* Fourier-Motzkin elimination, searched depth first within a small budget.
 *
 * Every premise and every goal has the form `polynomial >= 0`. Each step eliminates the goal's last
 * term: it subtracts a multiple of a premise that has the same term, or substitutes the term's
 * minimum. With the premise n - j - 1 >= 0, the goal MAX - j - 1 >= 0 (that j + 1 does not wrap)
 * becomes MAX - n >= 0, which follows from the type of n. */
#include "opt/analysis/integers/prover.h"

#include <stdlib.h>

#include "opt/analysis/integers/conditions.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/match.h"

enum { MAX_GUARDS = 24, MAX_STEPS = 60, MAX_PREMISES_IN_PROOF = 5 };

/* An elimination step on numbers within these limits cannot overflow. */
static constexpr int64_t MAX_COEFFICIENT = 1 << 20;
static constexpr Int128 MAX_CONSTANT = (Int128)1 << 100;

/* Exceeds any sum of finite bounds. */
static constexpr Int128 UNBOUNDED = (Int128)1 << 110;

/* ---- The range of a polynomial ---- */

static int64_t saturate(Int128 number) {
    return number < INT64_MIN ? INT64_MIN : number > INT64_MAX ? INT64_MAX : (int64_t)number;
}

/* INT64_MIN and INT64_MAX are infinite, and stay so. */
static int64_t multiply_bounds(int64_t a, int64_t b) {
    bool is_infinite = a == INT64_MIN || a == INT64_MAX || b == INT64_MIN || b == INT64_MAX;
    if (is_infinite && a != 0 && b != 0) return (a < 0) == (b < 0) ? INT64_MAX : INT64_MIN;
    return saturate((Int128)a * b);
}

static Range get_factor_range(ScalarEvolution *scev, Factor factor) {
    if (factor.value) return value_get_local_range(factor.value);
    return range_from_bounds(0, loop_get_max_back_edge_count(scev, factor.counter));
}

static WideRange get_term_range(ScalarEvolution *scev, const Term *term) {
    Range product = get_factor_range(scev, term->factors[0]);
    for (int i = 1; i < term->degree; i++) {
        Range a = product, b = get_factor_range(scev, term->factors[i]);
        int64_t w = multiply_bounds(a.low, b.low), x = multiply_bounds(a.low, b.high);
        int64_t y = multiply_bounds(a.high, b.low), z = multiply_bounds(a.high, b.high);
        product = range_from_bounds(MIN(MIN(w, x), MIN(y, z)), MAX(MAX(w, x), MAX(y, z)));
    }
    Int128 scale = term->coefficient;
    if (!fits_signed(term->coefficient, 34)) return (WideRange){-UNBOUNDED, UNBOUNDED};
    /* The limits of i64 are true bounds of a single value, but not of a counter or a product. */
    bool is_value = term->degree == 1 && term->factors[0].value;
    Int128 infinity = scale > 0 ? UNBOUNDED : -UNBOUNDED;
    Int128 first = is_value || product.low != INT64_MIN ? scale * product.low : -infinity;
    Int128 last = is_value || product.high != INT64_MAX ? scale * product.high : infinity;
    return scale > 0 ? (WideRange){first, last} : (WideRange){last, first};
}

static WideRange get_sum_range(ScalarEvolution *scev, Polynomial terms, Int128 constant) {
    WideRange sum = {constant, constant};
    FOR_EACH_TERM (term, terms) {
        WideRange range = get_term_range(scev, term);
        sum = (WideRange){sum.low + range.low, sum.high + range.high};
    }
    return sum;
}

Range polynomial_get_range(ScalarEvolution *scev, Polynomial exact) {
    if (!polynomial_is_known(exact)) return range_from_type(&type_i64);
    WideRange range = get_sum_range(scev, exact, exact.constant);
    return range_from_bounds(saturate(range.low), saturate(range.high));
}

/* ---- Inequalities ---- */

static bool has_small_coefficients(Polynomial polynomial) {
    FOR_EACH_TERM (term, polynomial)
        if (term->coefficient > MAX_COEFFICIENT || term->coefficient < -MAX_COEFFICIENT)
            return false;
    return polynomial.width == 64;
}

/* low + gap <= high. Its terms are unknown if a coefficient is too large. */
static Inequality create_inequality(Arena *arena, Polynomial low, Int128 gap, Polynomial high) {
    if (!has_small_coefficients(low) || !has_small_coefficients(high)) return (Inequality){};
    Polynomial terms = polynomial_subtract(arena, high, low);
    terms.constant = 0;
    return (Inequality){terms, (Int128)high.constant - low.constant - gap};
}

/* ---- Premises ---- */

typedef ARRAY(Inequality) InequalityArray;

/* A conditional edge that is the only edge into its target. */
typedef struct Guard {
    Edge edge;
    struct Guard *outer;      /* the next guard that dominates it */
    uint64_t rewrite_version; /* of the function, when `premises` was derived */
    InequalityArray premises;
} Guard;

/* The nearest guard that dominates `block`. Loop exits are omitted: they seldom help a proof. */
static Guard *get_guard(ScalarEvolution *scev, const Block *block) {
    scev_begin_query(scev);
    if (scev->guards) return scev->guards[block->id];
    const DominatorTree *tree = scev->forest->dominators;
    scev->guards = NEW_ARRAY(scev->arena, Guard *, scev->function->block_count);
    FOR_EACH (target, tree->order->blocks) {
        const Block *dominator = block_get_dominator(tree, target);
        if (!dominator) continue;
        Guard *guard = scev->guards[dominator->id];
        const Loop *loop = block_get_loop(scev->forest, dominator);
        if (block_get_only_predecessor(target) && dominator->successors.count > 1 &&
            (!loop || loop_contains(loop, target))) {
            Guard inner = {.edge = target->predecessors.items[0], .outer = guard};
            guard = arena_copy(scev->arena, &inner, sizeof inner);
        }
        scev->guards[target->id] = guard;
    }
    return scev->guards[block->id];
}

static void add_premise(Arena *arena, InequalityArray *premises, Polynomial low, int64_t gap,
                        Polynomial high) {
    Inequality premise = create_inequality(arena, low, gap, high);
    if (premise.terms.count && has_small_coefficients(premise.terms))
        array_push(arena, premises, premise);
}

static bool is_compound(Polynomial polynomial) {
    return polynomial.count > 1 || (polynomial.count == 1 && polynomial.terms[0].coefficient != 1);
}

/* The sides of a strict `condition` differ by at least `gap`. That each side is within its type is
 * a premise too, as the ranges of its factors may not imply it. */
static void derive_premises(ScalarEvolution *scev, Condition condition, int64_t gap,
                            const Block *block, InequalityArray *premises) {
    Arena *arena = scev->arena;
    Predicate predicate = condition.predicate;
    if (predicate == ICMP_NE) return;
    bool is_greater = predicate & OUTCOME_GREATER, is_unsigned = predicate_is_unsigned(predicate);
    Polynomial low = scev_get_exact(scev, is_greater ? condition.right : condition.left, block);
    Polynomial high = scev_get_exact(scev, is_greater ? condition.left : condition.right, block);
    if (is_unsigned && !prove_not_negative(scev, high, block)) return;

    Range all = range_from_type(condition.left->type);
    add_premise(arena, premises, low, predicate & OUTCOME_EQUAL ? 0 : gap, high);
    if (predicate == ICMP_EQ) add_premise(arena, premises, high, 0, low);
    if (is_unsigned || is_compound(low))
        add_premise(arena, premises, polynomial_from_number(64, is_unsigned ? 0 : all.low), 0, low);
    if (is_compound(high))
        add_premise(arena, premises, high, 0, polynomial_from_number(64, all.high));
}

/* A recursive query during the derivation sees the premises that have been derived so far. */
static InequalityArray get_guard_premises(ScalarEvolution *scev, Guard *guard) {
    if (guard->rewrite_version == scev->rewrite_version) return guard->premises;
    guard->rewrite_version = scev->rewrite_version;
    guard->premises = (InequalityArray){};
    ConditionList conditions;
    conditions_collect_on_edge(guard->edge.block, guard->edge.index, &conditions);
    FOR_EACH (condition, conditions)
        derive_premises(scev, condition, 1, guard->edge.block, &guard->premises);
    return guard->premises;
}

/* A counted loop's test holds for its induction variable in every iteration, even the first. */
static InequalityArray get_loop_premises(ScalarEvolution *scev, const Loop *loop) {
    InequalityArray premises = {};
    const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
    if (!counted || !counted->never_wraps) return premises;
    Condition test = {counted->predicate, &counted->variable->value, counted->limit};
    int64_t gap = counted->ends_at_limit ? llabs(counted->step) : 1;
    derive_premises(scev, test, gap, loop->header, &premises);
    return premises;
}

static void append_premises(PremiseList *list, InequalityArray premises) {
    for (int i = 0; i < premises.count && list->count < MAX_PREMISES; i++)
        list->items[list->count++] = premises.items[i];
}

void prover_collect_premises(ScalarEvolution *scev, const Block *block, PremiseList *premises) {
    premises->count = 0;
    const Loop *loop = block_get_loop(scev->forest, block);
    for (int i = 0; loop && i < MAX_GUARDS; loop = loop->parent, i++)
        append_premises(premises, get_loop_premises(scev, loop));
    Guard *guard = get_guard(scev, block);
    for (int i = 0; guard && i < MAX_GUARDS; guard = guard->outer, i++)
        append_premises(premises, get_guard_premises(scev, guard));
}

/* ---- The search ---- */

typedef struct Proof {
    ScalarEvolution *scev;
    const Block *block;
    int step_count;
    PremiseList *premises; /* collected at the first step that needs them */
} Proof;

/* `used` has a bit for each premise that has been subtracted from `goal`. */
static bool prove_goal(Proof *proof, Inequality goal, uint64_t used);

/* Cancels `term` against each unused premise that has it with the same sign. */
static bool eliminate_by_premise(Proof *proof, Inequality goal, const Term *term, uint64_t used) {
    Arena *arena = proof->scev->arena;
    if (__builtin_popcountll(used) == MAX_PREMISES_IN_PROOF) return false;
    for (int i = 0; i < proof->premises->count; i++) {
        if (used >> i & 1) continue;
        const Inequality *premise = &proof->premises->items[i];
        FOR_EACH_TERM (other, premise->terms) {
            if ((other->coefficient < 0) != (term->coefficient < 0)) continue;
            if (!term_same_factors(other, term)) continue;
            int64_t goal_scale = llabs(other->coefficient), scale = -llabs(term->coefficient);
            Polynomial scaled = polynomial_scale(arena, goal.terms, goal_scale);
            Inequality rest = {polynomial_add_scaled(arena, scaled, premise->terms, scale),
                               goal.constant * goal_scale + premise->constant * scale};
            if (prove_goal(proof, rest, used | (uint64_t)1 << i)) return true;
        }
    }
    return false;
}

/* Substitutes `operand + offset` for the only factor of the last term. */
static bool substitute_operand(Proof *proof, Inequality goal, Value *operand, int64_t offset,
                               uint64_t used) {
    Polynomial exact = scev_get_exact(proof->scev, operand, proof->block);
    if (!has_small_coefficients(exact)) return false;
    int64_t coefficient = goal.terms.terms[--goal.terms.count].coefficient;
    goal.constant += ((Int128)exact.constant + offset) * coefficient;
    exact.constant = 0;
    goal.terms = polynomial_add_scaled(proof->scev->arena, goal.terms, exact, coefficient);
    return prove_goal(proof, goal, used);
}

/* Uses the definition of a factor: a minimum equals one operand and is at most the other, and
 * x & mask is in [x - ~mask, x] if the mask is negative. */
static bool eliminate_by_definition(Proof *proof, Inequality goal, const Term *term,
                                    uint64_t used) {
    const Instr *instr =
        term->degree == 1 && term->factors[0].value ? as_instr(term->factors[0].value) : nullptr;
    if (!instr || instr_is_erased(instr)) return false;
    bool needs_lower_bound = term->coefficient > 0;
    Value *operand;
    int64_t mask;
    if (match_with_integer(&instr->value, OP_AND, &operand, &mask) && mask < 0)
        return substitute_operand(proof, goal, operand, needs_lower_bound ? -~mask : 0, used);
    if (instr->opcode != OP_SMIN && instr->opcode != OP_SMAX) return false;
    bool needs_both = needs_lower_bound == (instr->opcode == OP_SMIN);
    bool holds_for_left = substitute_operand(proof, goal, instr_operand(instr, 0), 0, used);
    if (holds_for_left != needs_both) return holds_for_left;
    return substitute_operand(proof, goal, instr_operand(instr, 1), 0, used);
}

static bool prove_goal(Proof *proof, Inequality goal, uint64_t used) {
    if (goal.constant < -MAX_CONSTANT || goal.constant > MAX_CONSTANT ||
        !has_small_coefficients(goal.terms) || proof->step_count++ > MAX_STEPS)
        return false;
    WideRange range = get_sum_range(proof->scev, goal.terms, goal.constant);
    if (range.low >= 0 || range.high < 0) return range.low >= 0;
    if (proof->step_count == 1) prover_collect_premises(proof->scev, proof->block, proof->premises);
    const Term *term = &goal.terms.terms[goal.terms.count - 1];
    if (eliminate_by_premise(proof, goal, term, used) ||
        eliminate_by_definition(proof, goal, term, used))
        return true;
    goal.constant += get_term_range(proof->scev, term).low;
    goal.terms.count--;
    return prove_goal(proof, goal, used);
}

/* ---- Queries ---- */

/* low + gap <= high */
static bool prove_order(ScalarEvolution *scev, Polynomial low, Int128 gap, Polynomial high,
                        const Block *block) {
    PremiseList premises;
    Proof proof = {.scev = scev, .block = block, .premises = &premises};
    return prove_goal(&proof, create_inequality(scev->arena, low, gap, high), 0);
}

static bool prove_predicate(ScalarEvolution *scev, Predicate predicate, Polynomial left,
                            Polynomial right, const Block *block) {
    if (predicate == ICMP_EQ)
        return prove_order(scev, left, 0, right, block) && prove_order(scev, right, 0, left, block);
    if (predicate == ICMP_NE)
        return prove_order(scev, left, 1, right, block) || prove_order(scev, right, 1, left, block);
    Polynomial low = predicate & OUTCOME_LESS ? left : right;
    Polynomial high = predicate & OUTCOME_LESS ? right : left;
    if (predicate_is_unsigned(predicate) && !prove_not_negative(scev, low, block)) return false;
    return prove_order(scev, low, !(predicate & OUTCOME_EQUAL), high, block);
}

/* A caller's own arithmetic may have wrapped a constant that is near the limits of i64. */
static bool has_small_constant(Polynomial polynomial) {
    return fits_signed(polynomial.constant, 42);
}

bool prove_exact_comparison(ScalarEvolution *scev, Predicate predicate, Polynomial left,
                            Polynomial right, const Block *block) {
    return has_small_constant(left) && has_small_constant(right) &&
           prove_predicate(scev, predicate, left, right, block);
}

bool prove_not_negative(ScalarEvolution *scev, Polynomial exact, const Block *block) {
    return prove_exact_comparison(scev, ICMP_SGE, exact, polynomial_from_number(64, 0), block);
}

bool prove_fits(ScalarEvolution *scev, Polynomial exact, const Type *type, const Block *block) {
    Range all = range_from_type(type);
    return has_small_constant(exact) &&
           prove_order(scev, exact, 0, polynomial_from_number(64, all.high), block) &&
           prove_order(scev, polynomial_from_number(64, all.low), 0, exact, block);
}

bool prove_offset_fits(ScalarEvolution *scev, Value *value, int64_t offset, const Block *block) {
    Range all = range_from_type(value->type);
    Polynomial exact = scev_get_exact(scev, value, block);
    if (offset >= 0)
        return prove_order(scev, exact, offset, polynomial_from_number(64, all.high), block);
    return prove_order(scev, polynomial_from_number(64, all.low), -(Int128)offset, exact, block);
}

/* Whether a guard of `block` tests the same operands. This finds `!=`, which has no premise. */
static bool is_tested(ScalarEvolution *scev, Condition goal, const Block *block) {
    const Guard *guard = get_guard(scev, block);
    for (int i = 0; guard && i < MAX_GUARDS; guard = guard->outer, i++) {
        ConditionList conditions;
        conditions_collect_on_edge(guard->edge.block, guard->edge.index, &conditions);
        FOR_EACH (known, conditions) {
            if (known.left != goal.left)
                known = (Condition){predicate_swap(known.predicate), known.right, known.left};
            if (known.left != goal.left || known.right != goal.right) continue;
            if (known.predicate == goal.predicate ||
                (goal.predicate == ICMP_NE && !(known.predicate & OUTCOME_EQUAL)))
                return true;
        }
    }
    return false;
}

bool prove_comparison(ScalarEvolution *scev, Predicate predicate, Value *left, Value *right,
                      const Block *block) {
    if (is_tested(scev, (Condition){predicate, left, right}, block)) return true;
    Polynomial exact_left = scev_get_exact(scev, left, block);
    return prove_predicate(scev, predicate, exact_left, scev_get_exact(scev, right, block), block);
}

Truth prover_decide(ScalarEvolution *scev, Predicate predicate, Value *left, Value *right,
                    const Block *block) {
    if (prove_comparison(scev, predicate, left, right, block)) return TRUTH_TRUE;
    bool is_false = prove_comparison(scev, predicate_negate(predicate), left, right, block);
    return is_false ? TRUTH_FALSE : TRUTH_UNKNOWN;
}
