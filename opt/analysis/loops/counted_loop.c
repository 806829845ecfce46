/* Integers wrap, so a trip count needs a proof that the induction variable does not. Two arguments
 * cover most loops: `i < n` implies that `i + 1` fits, and a subscript that is accessed in every
 * iteration is within its array, which bounds the number of iterations. */
#include "opt/analysis/loops/counted_loop.h"

#include <stdlib.h>

#include "opt/analysis/integers/prover.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/match.h"
#include "support/fatal.h"

enum { STEP_BITS = 22, MAX_SUBSCRIPTS_ANALYSED = 12 };

typedef struct LoopCounts {
    const CountedLoop *counted;
    int64_t max_back_edge_count;
    bool includes_test_bound; /* which is expensive, so it is computed on demand */
} LoopCounts;

bool loop_always_executes(const Loop *loop, const Block *block) {
    const Block *latch = loop_get_latch(loop);
    return latch && block_dominates(loop->forest->dominators, block, latch);
}

bool loop_get_latch_test(const Loop *loop, LatchTest *test) {
    const Block *latch = loop_get_latch(loop);
    if (!latch || latch->last->opcode != OP_BRANCH) return false;
    const Instr *compare = as_opcode(instr_operand(latch->last, 0), OP_ICMP);
    bool continues_if_true = block_get_successor(latch, 0) == loop->header;
    test->exit = block_get_successor(latch, continues_if_true);
    if (!compare || loop_contains(loop, test->exit)) return false;
    bool is_swapped = !loop_is_invariant(loop, instr_operand(compare, 1));
    test->tested = instr_operand(compare, is_swapped);
    test->limit = instr_operand(compare, !is_swapped);
    test->predicate = is_swapped ? predicate_swap(compare->predicate) : compare->predicate;
    if (!continues_if_true) test->predicate = predicate_negate(test->predicate);
    return loop_is_invariant(loop, test->limit);
}

/* ---- Bounds from subscripts ---- */

typedef struct SubscriptBounds {
    const Type *type;    /* of the subscripts to analyse */
    Polynomial variable; /* unknown if the loop is not counted */
    int64_t max_back_edge_count;
    bool bounds_variable; /* some subscript is the variable plus a small constant */
    int subscript_count;
} SubscriptBounds;

/* `index` is in [0, bound) in every iteration. */
static void analyse_subscript(ScalarEvolution *scev, const Loop *loop, Value *index, int64_t bound,
                              SubscriptBounds *bounds) {
    int64_t step, distance;
    if (!subscript_bound_is_small(bound) || index->type != bounds->type) return;
    bounds->subscript_count++;
    if (!scev_get_constant_step(scev, index, loop, &step) || !fits_signed(step, 32)) return;
    bounds->max_back_edge_count = MIN(bounds->max_back_edge_count, (bound - 1) / llabs(step) + 1);
    Polynomial gap = polynomial_subtract(scev->arena, scev_get(scev, index), bounds->variable);
    if (gap.width >= 32 && polynomial_is_constant(gap, &distance))
        bounds->bounds_variable |= fits_signed(distance, STEP_BITS);
}

static SubscriptBounds analyse_subscripts(ScalarEvolution *scev, const Loop *loop,
                                          const CountedLoop *counted) {
    SubscriptBounds bounds = {.type = counted ? counted->next->type : &type_i32,
                              .max_back_edge_count = INT64_MAX};
    if (counted) bounds.variable = scev_get(scev, &counted->variable->value);
    FOR_EACH (block, loop->blocks) {
        if (block_get_loop(loop->forest, block) != loop || !loop_always_executes(loop, block))
            continue;
        FOR_EACH_INSTR (instr, block) {
            if (instr->opcode != OP_LOAD && instr->opcode != OP_STORE) continue;
            const Instr *address = as_opcode(instr_get_address(instr), OP_ADDRESS);
            for (Subscript subscript = {}; address && address_next_subscript(address, &subscript);)
                if (!loop_is_invariant(loop, subscript.index))
                    analyse_subscript(scev, loop, subscript.index,
                                      subscript_get_bound(address, &subscript), &bounds);
            if (bounds.subscript_count >= MAX_SUBSCRIPTS_ANALYSED) return bounds;
        }
    }
    return bounds;
}

/* ---- The exit test ---- */

Instr *loop_find_variable_before(ScalarEvolution *scev, const Loop *loop, Value *next,
                                 int64_t step) {
    FOR_EACH_PHI (phi, loop->header) {
        if (phi_get_incoming(phi, loop_get_latch(loop)) != next) continue;
        Polynomial incremented = polynomial_add_number(scev_get(scev, &phi->value), step);
        if (polynomial_equal(incremented, scev_get(scev, next))) return phi;
    }
    return nullptr;
}

/* Range analysis can justify a guard that the `ranges` pass has removed. It is slower than the
 * prover, so it is queried last. */
static bool holds_on_entry(ScalarEvolution *scev, const CountedLoop *counted, Predicate predicate) {
    /* `induction` clamps an inclusive limit by the start, where the entry test is not known. */
    if ((predicate == ICMP_SLE || predicate == ICMP_SGE) &&
        match_other_operand(counted->limit, predicate == ICMP_SLE ? OP_SMAX : OP_SMIN,
                            counted->start))
        return true;
    return prove_comparison(scev, predicate, counted->start, counted->limit, counted->preheader) ||
           ranges_compare(scev->ranges, predicate, counted->start, counted->limit,
                          counted->preheader) == TRUTH_TRUE;
}

/* Whether `power` is a power of two that divides `polynomial`. Masked factors are recognised
 * because passes that split an iteration range round it down with a mask. */
static bool is_multiple(Polynomial polynomial, int64_t power) {
    if (!polynomial_is_known(polynomial) || !is_power_of_two((uint64_t)power)) return false;
    FOR_EACH_TERM (term, polynomial) {
        Value *factor = term->factors[0].value;
        int64_t mask = 1;
        if (factor && match_with_integer(factor, OP_AND, &factor, &mask)) mask &= -(uint64_t)mask;
        if ((uint64_t)term->coefficient * (uint64_t)mask % (uint64_t)power) return false;
    }
    return polynomial.constant % power == 0;
}

/* The distance from the start to the limit, in the direction of the step. */
static Polynomial get_span(ScalarEvolution *scev, const CountedLoop *counted) {
    Polynomial start = scev_get_at(scev, counted->start, counted->preheader);
    Polynomial limit = scev_get_at(scev, counted->limit, counted->preheader);
    return counted->step > 0 ? polynomial_subtract(scev->arena, limit, start)
                             : polynomial_subtract(scev->arena, start, limit);
}

/* Normalises the predicate, and checks that the start satisfies it. */
static bool check_test(ScalarEvolution *scev, CountedLoop *counted, Polynomial span) {
    Predicate strict = counted->step > 0 ? ICMP_SLT : ICMP_SGT;
    bool is_divisible = is_multiple(span, llabs(counted->step));
    counted->ends_at_limit = is_divisible && !(counted->predicate & OUTCOME_EQUAL);
    if (counted->predicate != ICMP_NE)
        return (counted->predicate & ~OUTCOME_EQUAL) == strict &&
               holds_on_entry(scev, counted, counted->predicate);
    if (!is_divisible || !holds_on_entry(scev, counted, ICMP_NE)) return false;
    if (prove_comparison(scev, (Predicate)(strict | OUTCOME_EQUAL), counted->start, counted->limit,
                         counted->preheader))
        counted->predicate = strict;
    return counted->predicate == strict || llabs(counted->step) == 1;
}

static void compute_trip_count(CountedLoop *counted, Polynomial span) {
    Polynomial last = polynomial_add_number(span, counted->predicate & OUTCOME_EQUAL ? 0 : -1);
    int64_t distance;
    if (llabs(counted->step) == 1) counted->trip_count = polynomial_add_number(last, 1);
    if (!polynomial_is_constant(last, &distance)) return;
    uint64_t count = zero_extend((uint64_t)distance, span.width) / (uint64_t)llabs(counted->step);
    if (count < INT64_MAX) counted->constant_trip_count = (int64_t)count + 1;
    counted->trip_count = polynomial_from_number(span.width, (int64_t)(count + 1));
}

static CountedLoop *recognise_counted_loop(ScalarEvolution *scev, const Loop *loop) {
    LatchTest test;
    CountedLoop counted = {
        .loop = loop, .preheader = loop_get_preheader(loop), .latch = loop_get_latch(loop)};
    if (!counted.preheader || !loop_get_latch_test(loop, &test) ||
        !scev_get_constant_step(scev, test.tested, loop, &counted.step) ||
        !fits_signed(counted.step, STEP_BITS))
        return nullptr;
    counted.variable = loop_find_variable_before(scev, loop, test.tested, counted.step);
    if (!counted.variable) return nullptr;
    counted.start = phi_get_incoming(counted.variable, counted.preheader);
    counted.exit = test.exit;
    counted.next = test.tested;
    counted.limit = test.limit;
    counted.predicate = test.predicate;
    Polynomial span = get_span(scev, &counted);
    if (!check_test(scev, &counted, span)) return nullptr;
    counted.has_one_exit = loop_get_exit_edges(scev->arena, loop).count == 1;
    compute_trip_count(&counted, span);
    return arena_copy(scev->arena, &counted, sizeof counted);
}

static int64_t get_test_bound(ScalarEvolution *scev, const CountedLoop *counted) {
    if (counted->constant_trip_count) return counted->constant_trip_count - 1;
    Range all = range_from_type(counted->next->type);
    Int128 span = (Int128)all.high - all.low;
    if (counted->predicate != ICMP_NE) {
        Polynomial start = scev_get_exact(scev, counted->start, counted->preheader);
        Polynomial limit = scev_get_exact(scev, counted->limit, counted->preheader);
        Polynomial low = counted->step > 0 ? start : limit;
        Polynomial high = counted->step > 0 ? limit : start;
        int64_t maximum = MIN(polynomial_get_range(scev, high).high, all.high);
        span = (Int128)maximum - MAX(polynomial_get_range(scev, low).low, all.low);
        int64_t bound =
            polynomial_get_range(scev, polynomial_subtract(scev->arena, high, low)).high;
        if (bound != INT64_MAX && fits_signed(low.constant, 63) && fits_signed(high.constant, 63))
            span = MIN(span, bound);
    }
    Int128 count = MAX(span - !(counted->predicate & OUTCOME_EQUAL), 0) / llabs(counted->step);
    return (int64_t)MIN(count, INT64_MAX);
}

/* ---- Wrap-around ---- */

/* Subscripts bound the iterations that execute. They say something about the limit only if the
 * loop reaches it: if there is no other exit, and no call, which might not return. */
static bool subscripts_prevent_wrap(ScalarEvolution *scev, const CountedLoop *counted,
                                    SubscriptBounds bounds) {
    if (bounds.max_back_edge_count == INT64_MAX || !counted->has_one_exit) return false;
    FOR_EACH (block, counted->loop->blocks)
        FOR_EACH_INSTR (instr, block)
            if (instr->opcode == OP_CALL) return false;
    int64_t distance = counted->step * (bounds.max_back_edge_count + 1);
    return bounds.bounds_variable ||
           prove_offset_fits(scev, counted->start, distance, counted->preheader);
}

static bool prove_no_wrap(ScalarEvolution *scev, const CountedLoop *counted,
                          SubscriptBounds bounds) {
    int64_t step = counted->step;
    if (counted->predicate == ICMP_NE) return subscripts_prevent_wrap(scev, counted, bounds);
    int64_t excess = counted->predicate & OUTCOME_EQUAL ? step : step - (step > 0 ? 1 : -1);
    return counted->ends_at_limit || subscripts_prevent_wrap(scev, counted, bounds) ||
           prove_offset_fits(scev, counted->limit, excess, counted->preheader);
}

/* ---- Queries ---- */

/* A recursive query about a loop that is being analysed gets the conservative result. */
static LoopCounts *get_loop_counts(ScalarEvolution *scev, const Loop *loop) {
    scev_begin_query(scev);
    ASSERT(loop->forest == scev->forest);
    LoopCounts *counts = map_get(&scev->loop_counts, (uint64_t)loop->id);
    if (counts) return counts;
    counts = NEW(scev->arena, LoopCounts);
    counts->max_back_edge_count = INT64_MAX;
    map_put(scev->arena, &scev->loop_counts, (uint64_t)loop->id, counts);
    if (scev->depth == SCEV_MAX_DEPTH) return counts;

    scev->depth++;
    CountedLoop *counted = recognise_counted_loop(scev, loop);
    SubscriptBounds bounds = analyse_subscripts(scev, loop, counted);
    if (counted) {
        counted->never_wraps = prove_no_wrap(scev, counted, bounds);
        counted->may_overrun = !counted->never_wraps && counted->predicate != ICMP_NE;
        if (counted->never_wraps && counted->predicate == ICMP_NE)
            counted->predicate = counted->step > 0 ? ICMP_SLT : ICMP_SGT;
    }
    scev->depth--;
    *counts = (LoopCounts){.counted = counted, .max_back_edge_count = bounds.max_back_edge_count};
    return counts;
}

const CountedLoop *loop_get_counted_any_width(ScalarEvolution *scev, const Loop *loop) {
    return get_loop_counts(scev, loop)->counted;
}

const CountedLoop *loop_get_counted(ScalarEvolution *scev, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
    return counted && counted->next->type == &type_i32 ? counted : nullptr;
}

int64_t loop_get_max_back_edge_count(ScalarEvolution *scev, const Loop *loop) {
    LoopCounts *counts = get_loop_counts(scev, loop);
    if (counts->counted && !counts->counted->may_overrun && !counts->includes_test_bound &&
        scev->depth < SCEV_MAX_DEPTH) {
        counts->includes_test_bound = true;
        scev->depth++;
        int64_t bound = get_test_bound(scev, counts->counted);
        scev->depth--;
        counts->max_back_edge_count = MIN(counts->max_back_edge_count, bound);
    }
    return counts->max_back_edge_count;
}
