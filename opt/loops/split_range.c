/* Index-set splitting: removes a test whose result changes once, in an iteration that is computable
 * before the loop, by splitting the loop at that point.
 *
 *     for i in [0, n): if (i < m) f; else g;    =>    for i in [0, m): f;  for i in [m, n): g;
 *
 * Tests for the borders of an array change near the two ends of the loop. They are all removed from
 * a middle loop; the first and last few iterations run in copies that keep them. Split points are
 * computed without overflow and clamped to the loop's range, so they are exact for any bounds. An
 * operand that may wrap could change the result again, so the middle loop stops before it does.
 *
 * A dependence that exists in only one iteration is removed in the same way:
 *
 *     for j < n: a[j] += a[k];    =>    t = a[k]; for j <= k: a[j] += t;
 *                                       t = a[k]; for j < n:  a[j] += t;
 *
 * A store with unit stride overwrites a[k] at most once. If that is in the last iteration of the
 * first part, and the load precedes the store, the load is invariant in each part. */
#include <stdlib.h>

#include "opt/analysis/cost/trip_count.h"
#include "opt/analysis/loops/dependence.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"

enum {
    MAX_INSTRS = 100,
    MAX_INSTRS_WITH_BORDERS = 400,
    MAX_SPLIT_POINTS = 24,
    MAX_BORDER_WIDTH = 8, /* in iterations */
    MAX_ROUNDS = 4,
};

typedef enum Position { NEAR_START, NEAR_END, ANYWHERE } Position;

/* `test` compares an operand with step `direction` against `limit`. It is `early` in the first
 * `direction * (limit - first) + offset` iterations, and then `late`. */
typedef struct SplitPoint {
    Instr *test;
    Value *limit;
    Polynomial first,
        exact_first; /* the operand in iteration 0; the latter unknown if it may wrap */
    int direction, offset;
    bool early, late, may_wrap;
    Position position;
} SplitPoint;

typedef ARRAY(SplitPoint) SplitPointArray;

/* ---- Finding split points ---- */

static Polynomial get_iteration(Arena *arena, const SplitPoint *point, Polynomial limit,
                                Polynomial first) {
    Polynomial gap =
        polynomial_scale(arena, polynomial_subtract(arena, limit, first), point->direction);
    return polynomial_add_number(gap, point->offset);
}

static Position find_position(ScalarEvolution *scev, const CountedLoop *counted,
                              const SplitPoint *point) {
    Polynomial limit = scev_get_at(scev, point->limit, counted->preheader);
    Polynomial before = get_iteration(scev->arena, point, limit, point->first);
    int64_t width;
    if (polynomial_is_constant(before, &width) && width <= MAX_BORDER_WIDTH) return NEAR_START;
    Polynomial after = polynomial_subtract(scev->arena, counted->trip_count, before);
    return polynomial_is_constant(after, &width) && width <= MAX_BORDER_WIDTH ? NEAR_END : ANYWHERE;
}

/* The value in iteration 0, if it never wraps; otherwise unknown. A proof at the definition of
 * `value` holds from iteration 0 only if that block runs in every iteration. */
static Polynomial get_exact_first(ScalarEvolution *scev, const Loop *loop, Value *value) {
    const Block *block = as_instr(value)->block;
    Polynomial exact = scev_get_exact(scev, value, block);
    Affine affine;
    bool never_wraps =
        polynomial_as_affine(scev->arena, exact, loop, &affine) &&
        (loop_always_executes(loop, block) || prove_fits(scev, exact, &type_i32, loop->header));
    return never_wraps ? affine.start : (Polynomial){};
}

static bool match_split_point(ScalarEvolution *scev, const CountedLoop *counted, Instr *test,
                              SplitPoint *point) {
    const Loop *loop = counted->loop;
    bool is_swapped = !loop_is_invariant(loop, instr_operand(test, 1));
    Value *operand = instr_operand(test, is_swapped), *limit = instr_operand(test, !is_swapped);
    Affine affine;
    int64_t step;
    if (operand->type != &type_i32 || predicate_is_unsigned(test->predicate) ||
        !loop_is_invariant(loop, limit) || !scev_get_affine(scev, operand, loop, &affine) ||
        !polynomial_is_constant(affine.step, &step) || llabs(step) != 1)
        return false;
    /* Normalised so that the operand increases: less, then equal, then greater. */
    Predicate predicate =
        is_swapped != (step < 0) ? predicate_swap(test->predicate) : test->predicate;
    *point = (SplitPoint){.test = test,
                          .limit = limit,
                          .first = affine.start,
                          .exact_first = get_exact_first(scev, loop, operand),
                          .direction = (int)step,
                          .early = predicate & OUTCOME_LESS,
                          .late = predicate & OUTCOME_GREATER};
    point->offset = !(predicate & OUTCOME_EQUAL) == !point->early;
    point->may_wrap = !polynomial_is_known(point->exact_first);
    point->position = find_position(scev, counted, point);
    if (!predicate_is_equality(predicate)) return true;
    /* An equality changes twice. Near an end, only the change nearer the middle matters. */
    point->offset = point->position == NEAR_START;
    return point->position != ANYWHERE;
}

static SplitPointArray find_split_points(ScalarEvolution *scev, const CountedLoop *counted) {
    SplitPointArray points = {};
    FOR_EACH (block, counted->loop->blocks)
        FOR_EACH_INSTR (instr, block) {
            SplitPoint point;
            bool is_exit_test = instr_operand(counted->latch->last, 0) == &instr->value;
            if (instr->opcode == OP_ICMP && instr->value.uses && !is_exit_test &&
                points.count < MAX_SPLIT_POINTS && match_split_point(scev, counted, instr, &point))
                array_push(scev->arena, &points, point);
        }
    return points;
}

/* An i64 holds any iteration number. An i32, where it fits, is cheaper and easier to analyse. */
static const Type *choose_type(ScalarEvolution *scev, const CountedLoop *counted,
                               SplitPointArray points) {
    const Block *preheader = counted->preheader;
    SplitPoint end = {.direction = counted->step > 0 ? 1 : -1,
                      .offset = (counted->predicate & OUTCOME_EQUAL) != 0};
    Polynomial span =
        get_iteration(scev->arena, &end, scev_get_exact(scev, counted->limit, preheader),
                      scev_get_exact(scev, counted->start, preheader));
    if (!counted->never_wraps || !prove_fits(scev, span, &type_i32, preheader)) return &type_i64;
    FOR_EACH (point, points) {
        Polynomial limit = scev_get_exact(scev, point.limit, preheader);
        Polynomial iteration = get_iteration(scev->arena, &point, limit, point.exact_first);
        if (!prove_fits(scev, iteration, &type_i32, preheader)) return &type_i64;
    }
    return &type_i32;
}

/* ---- Splitting at tests ---- */

static Value *expand_iteration(ScalarEvolution *scev, Builder *builder, SplitPoint point,
                               const Type *type) {
    Value *first = expand_polynomial(scev, builder, point.first, &type_i32);
    first = build_cast(builder, OP_SEXT, first, type);
    Value *limit = build_cast(builder, OP_SEXT, point.limit, type);
    Value *gap = point.direction > 0 ? build_binary(builder, OP_SUB, limit, first)
                                     : build_binary(builder, OP_SUB, first, limit);
    return build_with_integer(builder, OP_ADD, gap, point.offset);
}

/* Replaces the test in `copy`, or in the original loop if that is nullptr. */
static void fold_test(const SplitPoint *point, const LoopCopy *copy, bool result) {
    Value *test = copy ? cloner_get_value(&copy->cloner, &point->test->value) : &point->test->value;
    value_replace_uses(test, constant_bool(instr_get_module(point->test), result));
}

static void split_in_two(ScalarEvolution *scev, CountedLoop *counted, SplitPoint point,
                         const Type *type) {
    Value *trip_count = expand_trip_count(scev, counted, type);
    Builder builder = builder_in_preheader(counted->loop);
    Value *count =
        build_with_integer(&builder, OP_SMAX, expand_iteration(scev, &builder, point, type), 0);
    count = build_binary(&builder, OP_SMIN, count, trip_count);
    LoopCopy rest =
        loop_split(scev->arena, counted, build_cast(&builder, OP_TRUNC, count, &type_i32));
    fold_test(&point, &rest, point.late);
    fold_test(&point, nullptr, point.early);
}

/* A comparison of an increasing operand with 0 or -1, as in `x >= 0`, is assumed to be a lower
 * border. */
static bool is_lower_border(const SplitPoint *point) {
    if (point->position != ANYWHERE) return point->position == NEAR_START;
    bool is_zero = value_is_integer(point->limit, 0) || value_is_integer(point->limit, -1);
    return is_zero == (point->direction > 0);
}

/* Makes up to three loops. In the middle one, iterations `low` to `high`, every test is constant.
 */
static void split_borders(ScalarEvolution *scev, CountedLoop *counted, SplitPointArray points,
                          const Type *type) {
    Value *trip_count = expand_trip_count(scev, counted, type);
    Builder builder = builder_in_preheader(counted->loop);
    Value *zero = constant_zero(builder.module, type), *low = zero, *high = trip_count;
    FOR_EACH (point, points) {
        Value *iteration = expand_iteration(scev, &builder, point, type);
        if (is_lower_border(&point)) {
            low = build_binary(&builder, OP_SMAX, low, iteration);
            if (!point.may_wrap) continue;
            point.limit = constant_i32(builder.module, point.direction > 0 ? INT32_MAX : INT32_MIN);
            point.offset = 1;
            iteration = expand_iteration(scev, &builder, point, type);
        }
        high = build_binary(&builder, OP_SMIN, high, iteration);
    }
    /* If the variable may wrap, loop_split may leave every iteration to the last part. */
    bool has_last_part = high != trip_count || !counted->never_wraps;
    if (has_last_part) high = build_binary(&builder, OP_SMAX, high, zero);
    Value *first_count =
        low == zero
            ? nullptr
            : build_cast(&builder, OP_TRUNC, build_binary(&builder, OP_SMIN, low, high), &type_i32);
    if (has_last_part) {
        LoopCopy last =
            loop_split(scev->arena, counted, build_cast(&builder, OP_TRUNC, high, &type_i32));
        loop_mark_remainder(last.latch, last.header);
    }
    LoopCopy middle;
    if (first_count) {
        middle = loop_split(scev->arena, counted, first_count);
        loop_mark_remainder(counted->latch, counted->loop->header);
    }
    FOR_EACH (point, points)
        fold_test(&point, first_count ? &middle : nullptr,
                  is_lower_border(&point) ? point.late : point.early);
}

static bool split_at_tests(ScalarEvolution *scev, CountedLoop counted, int instr_count) {
    const Loop *loop = counted.loop;
    SplitPointArray points = find_split_points(scev, &counted);
    if (!points.count || loop_estimate_back_edge_count(scev, loop) < MAX_BORDER_WIDTH ||
        loop_is_negligible(scev, loop))
        return false;
    if (!loop_can_split(&counted)) {
        REMARK(scev->context, loop_get_location(loop),
               "loop not split: its induction variable may wrap");
        return false;
    }
    SplitPoint first = points.items[0];
    bool has_two_parts =
        counted.never_wraps && first.position == ANYWHERE && !first.may_wrap &&
        (points.count == 1 || (as_constant(first.limit) && first.first.count == 0));
    if (has_two_parts && instr_count > MAX_INSTRS) return false;
    const Type *type = choose_type(scev, &counted, points);
    /* The body may share the latch's comparison, as in `if (i + 1 < n)`, which must not be folded.
     */
    Instr *branch = counted.latch->last;
    Cloner cloner = cloner_create(scev->arena, scev->function);
    Builder builder = builder_before(branch);
    instr_set_operand(branch, 0,
                      clone_instr(&cloner, &builder, as_instr(instr_operand(branch, 0))));
    if (has_two_parts) {
        REMARK(scev->context, &first.test->value,
               "loop split where the result of this test changes");
        split_in_two(scev, &counted, first, type);
    } else {
        REMARK(scev->context, loop_get_location(loop), "loop split to remove %d border tests",
               points.count);
        split_borders(scev, &counted, points, type);
    }
    return true;
}

/* ---- Splitting at a store ---- */

/* The only iteration, modulo 2^32, that may overwrite the location of `load`; or unknown. */
static Polynomial find_clobbering_iteration(Dependences *dependences, const MemoryAccess *load) {
    Arena *arena = dependences->scev->arena;
    Polynomial found = {};
    FOR_EACH (store, dependences->accesses) {
        int64_t step;
        if (!dependence_compute(dependences, load, store).exists) continue;
        if (store->base != load->base || store->size != load->size ||
            !access_get_constant_step(arena, store, dependences->scope, &step) || llabs(step) != 1)
            return (Polynomial){};
        Factor counter = {.counter = dependences->scope};
        Polynomial iteration =
            get_iteration(arena, &(SplitPoint){.direction = (int)step}, load->element,
                          polynomial_get_coefficient(arena, store->element, counter, 0));
        if (!polynomial_is_known(iteration) ||
            (polynomial_is_known(found) && !polynomial_equal(found, iteration)))
            return (Polynomial){};
        found = iteration;
    }
    return found;
}

static bool split_at_store(ScalarEvolution *scev, CountedLoop counted) {
    const Loop *loop = counted.loop;
    Instr *load = loop->header->first;
    while (load && (load->opcode != OP_LOAD || !loop_has_invariant_operands(loop, load)))
        load = instr_may_write(load) ? nullptr : load->next;
    if (!load || !loop->parent || !counted.has_one_exit || !counted.never_wraps ||
        loop_is_within_cold_loop(loop) ||
        loop_get_max_back_edge_count(scev, loop) < 2 * MAX_BORDER_WIDTH)
        return false;
    Dependences *dependences = dependences_create(scev, loop, false);
    if (!dependences) return false;
    Polynomial iteration =
        find_clobbering_iteration(dependences, dependences_get_access(dependences, load));
    if (!polynomial_is_known(iteration)) return false;

    REMARK(scev->context, &load->value, "loop split at the iteration that overwrites this load");
    Value *trip_count = expand_trip_count(scev, &counted, &type_i32);
    Builder builder = builder_in_preheader(loop);
    Value *last = expand_polynomial(scev, &builder, iteration, &type_i32);
    Value *is_reached = build_compare(&builder, ICMP_ULT, last, trip_count);
    Value *count = build_select(&builder, is_reached, build_with_integer(&builder, OP_ADD, last, 1),
                                trip_count);
    LoopCopy rest = loop_split(scev->arena, &counted, count);
    instr_move_before(as_instr(cloner_get_value(&rest.cloner, &load->value)), rest.preheader->last);
    instr_move_before(load, counted.preheader->last);
    return true;
}

static bool split_loop(ScalarEvolution *scev, Loop *loop) {
    LoopSize size = loop_get_size(loop);
    if (size.instr_count > MAX_INSTRS_WITH_BORDERS || size.call_count) return false;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    return counted && (split_at_tests(scev, *counted, size.instr_count) ||
                       (size.instr_count <= MAX_INSTRS && split_at_store(scev, *counted)));
}

void split_ranges(PassContext *context, Function *function) {
    transform_innermost_loops(context, function, MAX_ROUNDS, split_loop);
}
