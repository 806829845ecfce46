/* Two accesses overlap only if their subscripts are equal in every dimension. Each such equation
 * either has no solution, or narrows the ranges of the distances. The ZIV, SIV, GCD and Banerjee
 * tests of Goff, Kennedy and Tseng, "Practical Dependence Testing", 1991, are done together by
 * interval arithmetic. Flattened subscripts are split as in Maslov, "Delinearization", 1992.
 *
 * Subscripts wrap, so an equation is only a congruence. It is used as an equation between integers
 * only once its two sides are known, or assumed, to differ by less than the modulus. */
#include "opt/analysis/loops/dependence.h"

#include <stdlib.h>

#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/memory/alias.h"

enum { NARROWING_ITERATIONS = 2, MAX_SPLITS = 2, MAX_ASSUMED_PAIRS = 6, MIN_ROW_LENGTH = 16 };

/* The state of the test of one pair of accesses. */
typedef struct PairTest {
    Dependences *dependences;
    ScalarEvolution *scev;
    Arena *arena;
    const MemoryAccess *first, *second;
    const Loop *loops[MAX_LEVELS];
    bool is_too_deep;
    Dependence result;
} PairTest;

/* A subscript of the first access, and the one of the second that must equal it. Width 64. */
typedef struct Equation {
    Polynomial first, second;
} Equation;

static Polynomial get_step(const PairTest *test, Polynomial polynomial, const Loop *loop) {
    return polynomial_get_coefficient(test->arena, polynomial, (Factor){.counter = loop}, 1);
}

/* The counter in `term` that varies during `scope`, or nullptr. */
static const Loop *get_varying_counter(const Loop *scope, const Term *term) {
    for (int i = 0; i < term->degree; i++)
        if (term->factors[i].counter && loop_encloses(scope, term->factors[i].counter))
            return term->factors[i].counter;
    return nullptr;
}

static Polynomial term_to_polynomial(const Term *term) {
    return (Polynomial){.width = 64, .count = 1, .terms = term};
}

/* ---- Wrap-around ---- */

/* Raises each coefficient of `magnitude` to at least the absolute value of the one in `polynomial`.
 * With `only_varying`, the terms that are invariant in the scope are ignored. */
static Polynomial extend_magnitude(const PairTest *test, Polynomial magnitude,
                                   Polynomial polynomial, bool only_varying) {
    FOR_EACH_TERM (term, polynomial) {
        if (only_varying && !get_varying_counter(test->dependences->scope, term)) continue;
        Term missing = *term;
        missing.coefficient = llabs(term->coefficient);
        FOR_EACH_TERM (known, magnitude)
            if (term_same_factors(known, term)) missing.coefficient -= known->coefficient;
        if (missing.coefficient <= 0) continue;
        const Term *copy = arena_copy(test->arena, &missing, sizeof missing);
        magnitude = polynomial_add(test->arena, magnitude, term_to_polynomial(copy));
    }
    if (!only_varying) magnitude.constant = MAX(magnitude.constant, llabs(polynomial.constant));
    return magnitude;
}

/* A bound on the difference of the sides. A counter c adds a * c' - b * c, where c' is its other
 * value, which is at most the largest of |a|, |b| and |a - b| times its last value. */
static Polynomial get_magnitude(const PairTest *test, Equation equation) {
    Polynomial difference = polynomial_subtract(test->arena, equation.second, equation.first);
    if (!polynomial_is_known(difference)) return difference;
    Polynomial magnitude = extend_magnitude(test, polynomial_from_number(64, 0), difference, false);
    magnitude = extend_magnitude(test, magnitude, equation.first, true);
    return extend_magnitude(test, magnitude, equation.second, true);
}

static bool is_below_modulus(const Dependences *dependences, Polynomial magnitude) {
    int64_t sum = magnitude.constant, modulus = dependences->modulus;
    FOR_EACH_TERM (term, magnitude) {
        Range range = polynomial_get_range(dependences->scev, term_to_polynomial(term));
        if (range.low <= -modulus || range.high >= modulus) return false;
        sum += MAX(-range.low, range.high);
    }
    return polynomial_is_known(magnitude) && sum < modulus;
}

/* Whether the trip count of `loop` can be computed before the scope starts. */
static bool has_invariant_trip_count(const Dependences *dependences, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted(dependences->scev, loop);
    if (!counted) return false;
    if (loop == dependences->scope) return true; /* expand_assumptions checks for overrun */
    if (counted->may_overrun) return false;
    return polynomial_is_invariant(counted->trip_count, dependences->scope) ||
           (loop_is_invariant(dependences->scope, counted->start) &&
            loop_is_invariant(dependences->scope, counted->limit));
}

static bool is_checkable(const Dependences *dependences, Polynomial polynomial) {
    FOR_EACH_TERM (term, polynomial) {
        const Loop *loop = get_varying_counter(dependences->scope, term);
        if (loop && !has_invariant_trip_count(dependences, loop)) return false;
    }
    return polynomial_is_known(polynomial);
}

/* Assumes that `magnitude` is below `limit`. Assumptions with one limit share a run-time check. */
static bool assume_below(const PairTest *test, Polynomial magnitude, Polynomial limit) {
    Dependences *dependences = test->dependences;
    Assumptions *assumptions = &dependences->assumptions;
    if (!dependences->may_assume || !is_checkable(dependences, magnitude)) return false;
    for (int i = 0; i < assumptions->limits.count; i++) {
        MagnitudeLimit *known = &assumptions->limits.items[i];
        if (!polynomial_equal(known->limit, limit)) continue;
        magnitude = extend_magnitude(test, known->magnitude, magnitude, false);
        if (polynomial_is_known(magnitude)) known->magnitude = magnitude;
        return polynomial_is_known(magnitude);
    }
    array_push(test->arena, &assumptions->limits, (MagnitudeLimit){magnitude, limit});
    return true;
}

/* Whether the equation holds between integers: by ranges, or else by assumption. */
static bool exclude_wrap_around(PairTest *test, Equation equation) {
    Polynomial magnitude = get_magnitude(test, equation);
    return is_below_modulus(test->dependences, magnitude) ||
           assume_below(test, magnitude, polynomial_from_number(64, test->dependences->modulus));
}

/* ---- Equations with constant steps ---- */

static int64_t compute_gcd(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return llabs(a);
}

static __int128 divide_down(__int128 number, int64_t divisor) {
    return number / divisor - (number % divisor < 0);
}

/* Solves rest + sum of step * distance = 0 for the distance at `level`, in interval arithmetic. */
static void narrow_distance(Dependence *result, const int64_t *steps, int level, Range rest) {
    WideRange others = {rest.low, rest.high};
    for (int i = 0; i < result->depth; i++) {
        if (i == level) continue;
        __int128 one = (__int128)steps[i] * result->distances[i].low;
        __int128 other = (__int128)steps[i] * result->distances[i].high;
        others = (WideRange){others.low + MIN(one, other), others.high + MAX(one, other)};
    }
    WideRange required = steps[level] < 0 ? others : (WideRange){-others.high, -others.low};
    Range *distance = &result->distances[level];
    __int128 low = MAX(-divide_down(-required.low, llabs(steps[level])), distance->low);
    __int128 high = MIN(divide_down(required.high, llabs(steps[level])), distance->high);
    if (low > high)
        result->exists = false;
    else
        *distance = range_from_bounds((int64_t)low, (int64_t)high);
}

/* With each of the second's counters written as the first's plus a distance, the equation is
 * (second - first) + sum of step * distance = 0. */
static void solve_for_distances(PairTest *test, Equation equation, Polynomial difference) {
    Dependence *result = &test->result;
    int64_t steps[MAX_LEVELS], divisor = 0;
    bool has_steps = false;
    for (int i = 0; i < result->depth; i++) {
        Polynomial step = get_step(test, equation.second, test->loops[i]);
        if (!polynomial_is_constant(step, &steps[i])) return;
        divisor = compute_gcd(divisor, steps[i]);
        has_steps |= steps[i] != 0;
    }
    FOR_EACH_TERM (term, difference) divisor = compute_gcd(divisor, term->coefficient);
    if (divisor && difference.constant % divisor) result->exists = false;

    Range rest = polynomial_get_range(test->scev, difference);
    if (!has_steps && (rest.low > 0 || rest.high < 0)) result->exists = false;
    if (rest.low == INT64_MIN || rest.high == INT64_MAX) return;
    for (int iteration = 0; iteration < NARROWING_ITERATIONS; iteration++)
        for (int i = 0; i < result->depth && result->exists; i++)
            if (steps[i]) narrow_distance(result, steps, i, rest);
}

/* ---- Symbolic equations, which use the prover ---- */

/* A lower bound of `polynomial` that is invariant in the scope; unknown if none is found. */
static Polynomial get_lower_bound(const PairTest *test, Polynomial polynomial, const Block *block) {
    Polynomial bound = polynomial;
    FOR_EACH_TERM (term, polynomial) {
        if (!get_varying_counter(test->dependences->scope, term)) continue;
        if (term->degree > 1 || term->coefficient < 0)
            return prove_not_negative(test->scev, polynomial, block) ? polynomial_from_number(64, 0)
                                                                     : (Polynomial){};
        bound = polynomial_subtract(test->arena, bound, term_to_polynomial(term));
    }
    return bound;
}

/* Whether one side is always less than the other plus `gap`, whatever iteration each is in. */
static bool is_always_below(const PairTest *test, Equation equation, bool first_is_lower,
                            Polynomial gap) {
    const MemoryAccess *lower = first_is_lower ? test->first : test->second;
    const MemoryAccess *upper = first_is_lower ? test->second : test->first;
    Polynomial bound =
        get_lower_bound(test, first_is_lower ? equation.second : equation.first, upper->block);
    return prove_exact_comparison(test->scev, ICMP_SLT,
                                  first_is_lower ? equation.first : equation.second,
                                  polynomial_add(test->arena, bound, gap), lower->block);
}

static void solve_equation(PairTest *test, Equation equation, int split_count);

/* If the sides are row * length + column, and the columns differ by less than `length`, then the
 * rows must be equal, and the columns too. `length` is `value`, perhaps plus a constant. */
static bool split_rows(PairTest *test, Equation equation, Value *value, Polynomial length,
                       int split_count) {
    Arena *arena = test->arena;
    Factor factor = {.value = value};
    Equation rows = {polynomial_get_coefficient(arena, equation.first, factor, 1),
                     polynomial_get_coefficient(arena, equation.second, factor, 1)};
    Equation columns = {
        polynomial_subtract(arena, equation.first, polynomial_multiply(arena, rows.first, length)),
        polynomial_subtract(arena, equation.second,
                            polynomial_multiply(arena, rows.second, length))};
    if (!is_always_below(test, columns, true, length) ||
        !is_always_below(test, columns, false, length))
        return false;
    solve_equation(test, rows, split_count + 1);
    solve_equation(test, columns, split_count + 1);
    return true;
}

/* Tries as the row length each value in the varying terms of `terms`, or in the invariant ones. */
static bool delinearise(PairTest *test, Equation equation, Polynomial terms, bool in_varying_terms,
                        int split_count) {
    FOR_EACH_TERM (term, terms) {
        const Loop *loop = get_varying_counter(test->dependences->scope, term);
        if (in_varying_terms != (loop != nullptr)) continue;
        for (int i = 0; i < term->degree; i++) {
            Value *value = term->factors[i].value;
            if (!value) continue;
            Polynomial length = polynomial_from_value(test->arena, 64, value);
            Polynomial step = loop ? get_step(test, terms, loop) : length;
            if (polynomial_same_terms(step, length)) length = step;
            if (split_rows(test, equation, value, length, split_count)) return true;
        }
    }
    return false;
}

static void solve_equation(PairTest *test, Equation equation, int split_count) {
    Polynomial difference = polynomial_subtract(test->arena, equation.second, equation.first);
    if (!test->result.exists || !polynomial_is_known(difference)) return;
    solve_for_distances(test, equation, difference);
    if (!test->result.exists) return;
    Polynomial zero = polynomial_from_number(64, 0);
    if (difference.count && (is_always_below(test, equation, true, zero) ||
                             is_always_below(test, equation, false, zero)))
        test->result.exists = false;
    else if (split_count < MAX_SPLITS &&
             !delinearise(test, equation, equation.first, true, split_count))
        delinearise(test, equation, difference, false, split_count);
}

/* The only loop in which `subscript` has a large or unknown step, provided that it has a small step
 * in a loop of unknown trip count. In i * pitch + j, that is the loop of i. */
static const Loop *find_row_loop(const PairTest *test, Polynomial subscript) {
    const Loop *rows = nullptr;
    bool has_columns = false;
    FOR_EACH_TERM (term, subscript) {
        const Loop *loop = get_varying_counter(test->dependences->scope, term);
        if (!loop) continue;
        if (term->degree == 1 && llabs(term->coefficient) < MIN_ROW_LENGTH) {
            const CountedLoop *counted = loop_get_counted(test->scev, loop);
            has_columns |= counted && !counted->constant_trip_count;
        } else if (rows && rows != loop) {
            return nullptr;
        } else {
            rows = loop;
        }
    }
    return has_columns ? rows : nullptr;
}

/* Columns are likely to stay within their row. If that is not proved, it can be assumed. */
static void assume_columns_in_range(PairTest *test, Equation equation) {
    Arena *arena = test->arena;
    const Loop *loop = find_row_loop(test, equation.first);
    if (!loop) return;
    Polynomial length = get_step(test, equation.first, loop);
    if (length.constant < 0 || (length.count && length.terms[0].coefficient < 0) ||
        length.count > 1 || (length.count && length.terms[0].degree > 1) ||
        !polynomial_equal(equation.first, equation.second))
        return;
    Polynomial row = polynomial_from_counter(arena, 64, loop);
    Polynomial column =
        polynomial_get_coefficient(arena, equation.first, (Factor){.counter = loop}, 0);
    Equation columns = {column, column};
    if (!assume_below(test, get_magnitude(test, columns), length)) return;
    solve_equation(test, (Equation){row, row}, MAX_SPLITS);
    solve_equation(test, columns, MAX_SPLITS);
}

/* Nothing is assumed for an equation that does not narrow the result. */
static void require_equal(PairTest *test, Polynomial first, Polynomial second) {
    if (!test->result.exists || !polynomial_is_known(first) || !polynomial_is_known(second)) return;
    Equation equation = {polynomial_resize(test->arena, first, 64),
                         polynomial_resize(test->arena, second, 64)};
    Dependence before = test->result;
    solve_equation(test, equation, 0);
    if (dependence_is_carried(&test->result)) assume_columns_in_range(test, equation);
    bool has_narrowed = !test->result.exists;
    for (int i = 0; i < before.depth; i++)
        has_narrowed |= !range_equals(before.distances[i], test->result.distances[i]);
    if (has_narrowed && !exclude_wrap_around(test, equation)) test->result = before;
}

/* ---- The test ---- */

static bool have_same_shape(const MemoryAccess *first, const MemoryAccess *second) {
    if (first->dimension_count != second->dimension_count) return false;
    for (int i = 0; i < first->dimension_count; i++)
        if (first->dimensions[i].stride != second->dimensions[i].stride) return false;
    return first->dimension_count > 0;
}

/* An invariant index has one value in all iterations, so it can be compared with the other
 * directly, affine or not. That finds guards such as `if (hash(x) != i)`. */
static void test_dimension(PairTest *test, Dimension first, Dimension second) {
    const Loop *scope = test->dependences->scope;
    if (first.index != second.index && first.index->type == second.index->type &&
        loop_contains(scope, test->second->block) && loop_is_invariant(scope, second.index) &&
        prove_comparison(test->scev, ICMP_NE, first.index, second.index, test->first->block))
        test->result.exists = false;
    else
        require_equal(test, first.subscript, second.subscript);
}

static bool may_access_object_of(PassContext *context, const MemoryAccess *access,
                                 const MemoryAccess *simple) {
    Location object = location_create_unbounded(instr_get_address(simple->instr));
    return instr_may_write_location(context, access->instr, &object) ||
           (simple->writes && instr_may_read_location(context, access->instr, &object));
}

static bool may_share_object(PassContext *context, const MemoryAccess *first,
                             const MemoryAccess *second) {
    Value *one = instr_get_address(first->instr), *other = instr_get_address(second->instr);
    if (one && other)
        return objects_may_overlap(context, pointer_get_object(one), pointer_get_object(other));
    if (one) return may_access_object_of(context, second, first);
    return !other || may_access_object_of(context, first, second);
}

/* Bounds each distance by its loop's maximum back-edge count. */
static void find_common_loops(PairTest *test) {
    const Loop *scope = test->dependences->scope, *loop = test->first->loop;
    while (!loop_encloses(loop, test->second->loop)) loop = loop->parent;
    test->is_too_deep = loop->depth - scope->depth >= MAX_LEVELS;
    test->result.depth = MIN(loop->depth - scope->depth + 1, MAX_LEVELS);
    for (; loop != scope->parent; loop = loop->parent) {
        int level = loop->depth - scope->depth;
        if (level >= MAX_LEVELS) continue;
        int64_t max_count = loop_get_max_back_edge_count(test->scev, loop);
        test->loops[level] = loop;
        test->result.distances[level] = range_from_bounds(-max_count, max_count);
    }
}

Dependence dependence_compute(Dependences *dependences, const MemoryAccess *first,
                              const MemoryAccess *second) {
    ScalarEvolution *scev = dependences->scev;
    if (!(first->writes || second->writes) || !may_share_object(scev->context, first, second))
        return (Dependence){.depth = 1};
    PairTest test = {.dependences = dependences,
                     .scev = scev,
                     .arena = scev->arena,
                     .first = first,
                     .second = second,
                     .result.exists = true};
    find_common_loops(&test);
    test.result.is_reorderable = first->reduction != OPCODE_COUNT &&
                                 first->reduction == second->reduction &&
                                 first->size == second->size && first->base && second->base;
    if (!first->base || first->base != second->base || first->size != second->size ||
        test.is_too_deep)
        return test.result;

    if (!have_same_shape(first, second))
        require_equal(&test, first->element, second->element);
    else
        for (int i = 0; i < first->dimension_count && test.result.exists; i++)
            test_dimension(&test, first->dimensions[i], second->dimensions[i]);
    return test.result;
}

static bool has_checkable_interval(const Dependences *dependences, const MemoryAccess *access) {
    const Instr *instr = access->instr;
    return access->base && is_checkable(dependences, access->element) &&
           scev_get_address(dependences->scev, instr_get_address(instr), instr->block)
               .is_in_small_object;
}

static bool have_same_addresses(const MemoryAccess *a, const MemoryAccess *b) {
    return a->base == b->base && a->size == b->size && polynomial_equal(a->element, b->element);
}

/* Whether their first addresses differ by a constant. A run-time check then adds no information. */
static bool start_at_constant_distance(const Dependences *dependences, const MemoryAccess *first,
                                       const MemoryAccess *second) {
    Polynomial difference =
        polynomial_subtract(dependences->scev->arena, first->element, second->element);
    FOR_EACH_TERM (term, difference)
        if (!get_varying_counter(dependences->scope, term)) return false;
    return first->base == second->base;
}

bool dependences_assume_disjoint(Dependences *dependences, const MemoryAccess *first,
                                 const MemoryAccess *second) {
    Assumptions *assumptions = &dependences->assumptions;
    if (!dependences->may_assume || !has_checkable_interval(dependences, first) ||
        !has_checkable_interval(dependences, second) ||
        start_at_constant_distance(dependences, first, second))
        return false;
    FOR_EACH (pair, assumptions->disjoint_pairs)
        if ((have_same_addresses(pair.first, first) && have_same_addresses(pair.second, second)) ||
            (have_same_addresses(pair.first, second) && have_same_addresses(pair.second, first)))
            return true;
    if (assumptions->disjoint_pairs.count == MAX_ASSUMED_PAIRS) return false;
    array_push(dependences->scev->arena, &assumptions->disjoint_pairs, (AccessPair){first, second});
    return true;
}
