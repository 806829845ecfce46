/* Versions a loop over the neighbours of a grid cell, for cells that are far from every border.
 *
 *     while (d < 4) {                             if (x >= 1 && x < n - 1)
 *         nx = x + dx[d];                  =>         while (d < 4) visit(x + dx[d]);
 *         if (nx >= 0 && nx < n) visit(nx);       else
 *     }                                               the original loop
 *
 * A coordinate is an invariant plus an offset whose range is small. If the guard places both ends
 * of that range within the bounds, no sum wraps and every bounds check passes. This is loop
 * predication, as in the elimination of array bounds checks.
 *
 * If the cell's coordinate is itself a loop counter, split-ranges removes the checks instead. */
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/match.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"
#include "opt/utilities/versioning.h"

enum { MIN_TRIP_COUNT = 3, MAX_TRIP_COUNT = 32, MAX_INSTRS = 100, MAX_OFFSET = 8, MAX_USES = 16 };
enum { MIN_CELLS_PER_BORDER_CELL = 8 }; /* in one dimension */

/* A branch that passes if a coordinate is at least `bound`, or for an upper bound, less than it.
 * `adjustment` is added to the bound. */
typedef struct Check {
    Instr *branch;
    bool pass_value;
    Value *bound;
    int adjustment;
} Check;

typedef struct Coordinate {
    Value *base;
    Range offsets;
    Check lower, upper;
} Coordinate;

typedef ARRAY(Coordinate) CoordinateArray;

/* A comparison with a constant up to 1 is a lower bound, and any other an upper bound. */
static void add_check(const Loop *loop, Coordinate *coordinate, const Use *use) {
    const Instr *test = use->user;
    if (test->opcode != OP_ICMP || predicate_is_equality(test->predicate) ||
        predicate_is_unsigned(test->predicate) || !value_has_one_use(&test->value))
        return;
    Instr *branch = test->value.uses->user;
    Value *bound = instr_operand(test, 1 - use_get_index(use));
    if (branch->opcode != OP_BRANCH || !loop_contains(loop, branch->block) ||
        !loop_is_invariant(loop, bound))
        return;
    Predicate predicate = use_get_index(use) ? predicate_swap(test->predicate) : test->predicate;
    bool is_less = predicate & OUTCOME_LESS;
    int adjustment = predicate == ICMP_SLE || predicate == ICMP_SGT;
    int64_t number;
    if (!match_integer(bound, &number) || number > 1)
        coordinate->upper = (Check){branch, is_less, bound, adjustment};
    else if (number + adjustment >= 0)
        coordinate->lower = (Check){branch, !is_less, bound, adjustment};
}

/* The extent of the dimension that `use` subscripts, or INT32_MAX. */
static int64_t get_extent(const Use *use) {
    if (use->user->opcode != OP_ADDRESS) return INT32_MAX;
    for (Subscript subscript = {}; address_next_subscript(use->user, &subscript);)
        if (subscript.operand == use_get_index(use) && subscript.extent > 0)
            return subscript.extent;
    return INT32_MAX;
}

static bool match_coordinate(PassContext *context, const Loop *loop, const Instr *sum,
                             Coordinate *coordinate) {
    if (sum->opcode != OP_ADD || sum->value.type != &type_i32) return false;
    int base_index = !loop_is_invariant(loop, instr_operand(sum, 0));
    *coordinate = (Coordinate){.base = instr_operand(sum, base_index)};
    if (!loop_is_invariant(loop, coordinate->base) || as_constant(coordinate->base)) return false;
    int use_count = 0;
    int64_t extent = INT32_MAX;
    FOR_EACH_USE (use, &sum->value) {
        if (++use_count > MAX_USES) break;
        add_check(loop, coordinate, use);
        extent = MIN(extent, get_extent(use));
    }
    if (!coordinate->lower.branch || !coordinate->upper.branch) return false;
    Ranges *ranges = function_get_ranges(context, sum->block->function);
    Range offsets = range_get_at(ranges, instr_operand(sum, 1 - base_index), sum->block);
    coordinate->offsets = offsets;
    if (!range_is_within(offsets, -MAX_OFFSET, MAX_OFFSET) || offsets.low >= offsets.high)
        return false;
    return MIN(extent, range_get_at(ranges, coordinate->upper.bound, sum->block).high) >=
           MIN_CELLS_PER_BORDER_CELL * (offsets.high - offsets.low);
}

/* unsigned(base + offsets.low - lower) < max(upper - lower - span, 0), without overflow. */
static Value *build_guard(Builder *builder, const Coordinate *coordinate) {
    Range offsets = coordinate->offsets;
    int64_t lower = as_constant(coordinate->lower.bound)->bits + coordinate->lower.adjustment;
    int64_t margin = lower + (offsets.high - offsets.low) - coordinate->upper.adjustment;
    Value *index = build_with_integer(builder, OP_ADD, coordinate->base, offsets.low - lower);
    Value *clamped = build_with_integer(builder, OP_SMAX, coordinate->upper.bound, margin);
    Value *count = build_with_integer(builder, OP_ADD, clamped, -margin);
    return build_compare(builder, ICMP_ULT, index, count);
}

static void remove_check(Module *module, Check check) {
    instr_set_operand(check.branch, 0, constant_bool(module, check.pass_value));
}

static bool is_neighbour_loop(ScalarEvolution *scev, const Loop *loop) {
    LatchTest test;
    if (!loop || loop->blocks.count < 4 || loop->blocks.count > MAX_INSTRS ||
        !loop_get_latch_test(loop, &test) || !as_constant(test.limit))
        return false;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    return counted && counted->constant_trip_count >= MIN_TRIP_COUNT &&
           counted->constant_trip_count <= MAX_TRIP_COUNT &&
           loop_get_size(loop).instr_count <= MAX_INSTRS;
}

/* Whether `value` changes by a constant step in the innermost loop, from `loop` out, that varies
 * it. */
static bool is_loop_counter(ScalarEvolution *scev, const Loop *loop, Value *value) {
    while (loop && loop_is_invariant(loop, value)) loop = loop->parent;
    int64_t step;
    return loop && scev_get_constant_step(scev, value, loop, &step);
}

/* In a nest over row and column offsets, the outer loop is versioned for both. */
static bool version_loop(ScalarEvolution *scev, Loop *loop) {
    if (!is_neighbour_loop(scev, loop)) return false;
    PassContext *context = scev->context;
    CoordinateArray coordinates = {};
    FOR_EACH (block, loop->blocks) {
        FOR_EACH_INSTR (instr, block) {
            Coordinate coordinate;
            if (!match_coordinate(context, loop, instr, &coordinate)) continue;
            if (is_loop_counter(scev, loop->parent, coordinate.base)) return false;
            array_push(scev->arena, &coordinates, coordinate);
        }
    }
    if (coordinates.count < 2) return false;
    REMARK(context, loop_get_location(loop), "loop versioned for the interior of a grid");
    Builder builder = builder_in_preheader(loop);
    Value *guard = constant_bool(context->module, true);
    FOR_EACH (coordinate, coordinates)
        guard = build_binary(&builder, OP_AND, guard, build_guard(&builder, &coordinate));
    loop_version(scev->arena, loop, guard, GUARD_UNBIASED);
    FOR_EACH (coordinate, coordinates) {
        remove_check(context->module, coordinate.lower);
        remove_check(context->module, coordinate.upper);
    }
    return true;
}

void version_for_interior(PassContext *context, Function *function) {
    transform_loops(context, function, 1, version_loop);
}
