/* Partial loop unrolling, which amortises the increment and the exit test over several iterations.
 *
 *     while (i < n)       =>    while (i < n rounded down) { body(i); body(i + 1); i += 2; }
 *         body(i++);            while (i < n) body(i++);
 *
 * A remainder loop is split off, so that the trip count of the main loop is a multiple of the
 * unroll factor. The exit tests between its copies of the body are then redundant.
 *
 * Unrolling also lets `gvn` and `pre` keep an element in a register until a later iteration loads
 * it again, as in a[i] + a[i + 3] (predictive commoning; O'Brien, "Predictive Commoning: A Method
 * of Optimizing Loops Containing References to Consecutive Array Elements", 1990). That needs no
 * move if the factor is at least the distance, so the factor is chosen by the size without such
 * loads. */
#include <stdlib.h>

#include "opt/analysis/cost/loop_cost.h"
#include "opt/analysis/cost/trip_count.h"
#include "opt/classic/induction.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"

enum { MAX_UNROLLED_SLOTS = 64, MAX_FACTOR = 8, MAX_RUNTIME_FACTOR = 4, MAX_BRANCHES = 6 };
enum { WIDE_ISSUE = 4, MAX_COMPARED_ACCESSES = 32 };

/* The loads of elements that a recent iteration has accessed. */
typedef struct Reuse {
    int load_count;
    int max_distance; /* in iterations */
} Reuse;

static Reuse find_reuse(ScalarEvolution *scev, const Loop *loop) {
    struct {
        const Instr *instr;
        AddressForm address;
    } accesses[MAX_COMPARED_ACCESSES];
    int count = 0;
    FOR_EACH_INSTR (instr, loop->header)
        if (instr_get_address(instr) && count < MAX_COMPARED_ACCESSES) {
            accesses[count].instr = instr;
            accesses[count++].address =
                scev_get_address(scev, instr_get_address(instr), loop->header);
        }
    Reuse reuse = {};
    for (int i = 0; i < count; i++) {
        AddressForm later = accesses[i].address;
        int64_t step = 0, max_distance = 0;
        for (int j = 0; j < count && accesses[i].instr->opcode == OP_LOAD; j++) {
            AddressForm earlier = accesses[j].address;
            int64_t bytes = earlier.offset.constant - later.offset.constant;
            if (!bytes || earlier.base != later.base ||
                !polynomial_same_terms(earlier.offset, later.offset) ||
                !address_get_constant_step(scev, later, loop, &step) || !step || bytes % step)
                continue;
            if (bytes / step <= MAX_FACTOR) max_distance = MAX(max_distance, bytes / step);
        }
        reuse.load_count += max_distance > 0;
        reuse.max_distance = MAX(reuse.max_distance, (int)max_distance);
    }
    return reuse;
}

/* A remainder loop would then only add a second misprediction. */
static bool has_irregular_bounds(const CountedLoop *counted) {
    return loop_has_loaded_limit(counted->loop, counted->limit) &&
           !loop_is_invariant(counted->loop->parent, counted->start);
}

/* The largest number of bytes by which an access advances in an iteration; INT64_MAX if one's
 * stride is not constant. */
static int64_t get_max_stride(ScalarEvolution *scev, const Loop *loop) {
    int64_t max_stride = 0;
    FOR_EACH (block, loop->blocks) {
        FOR_EACH_INSTR (instr, block) {
            if (!instr_get_address(instr)) continue;
            Affine affine;
            int64_t stride;
            Polynomial offset = scev_get_address(scev, instr_get_address(instr), block).offset;
            if (!polynomial_as_affine(scev->arena, offset, loop, &affine)) continue;
            if (!polynomial_is_constant(affine.step, &stride)) return INT64_MAX;
            max_stride = MAX(max_stride, llabs(stride));
        }
    }
    return max_stride;
}

/* A wide out-of-order core overlaps successive executions of an inner loop, such as the dot
 * products of a nest, which hides a recurrence of one addition. */
static bool is_latency_bound(ScalarEvolution *scev, const Loop *loop, const ResourceUsage *usage) {
    const TargetCosts *target = scev->context->target;
    int critical_path = loop_get_critical_path(scev->arena, target, loop, &(Map){});
    double cycles = MAX(critical_path, usage->divider_cycles);
    bool is_overlapped = target->issue_width >= WIDE_ISSUE && loop->parent &&
                         loop->blocks.count == 1 && cycles <= target->float_cycles;
    return !is_overlapped && cycles * target->issue_width > usage_get_instr_count(usage);
}

/* Its trip count is a fraction of the scalar loop's, so a second remainder loop costs more than the
 * exit tests that unrolling would remove. */
static bool is_inner_vector_loop(const CountedLoop *counted) {
    if (counted->constant_trip_count || !counted->has_one_exit || !counted->loop->parent)
        return false;
    FOR_EACH_INSTR (instr, counted->latch)
        if (instr->operand_count && type_is_vector(instr_operand(instr, 0)->type)) return true;
    return false;
}

static const char *get_failure_reason(ScalarEvolution *scev, const CountedLoop *counted,
                                      const ResourceUsage *usage) {
    const Loop *loop = counted->loop;
    LoopSize size = loop_get_size(loop);
    if (size.call_count || size.branch_count > MAX_BRANCHES ||
        2 * usage->slots > MAX_UNROLLED_SLOTS)
        return "its body is too large";
    if (is_latency_bound(scev, loop, usage) && find_reuse(scev, loop).max_distance < 2)
        return "it is latency-bound";
    if (loop_ends_at_mismatch(loop)) return "it is likely to exit in its first iteration";
    if (is_inner_vector_loop(counted)) return "its vectors already amortise the exit test";
    if (has_irregular_bounds(counted)) return "its bounds are loaded from memory";
    return loop_is_negligible(scev, loop) ? "its execution count is negligible" : nullptr;
}

static int choose_factor(ScalarEvolution *scev, const CountedLoop *counted, int body_slots) {
    int64_t trip_count = counted->constant_trip_count;
    int factor = trip_count || !counted->loop->parent ? MAX_FACTOR : MAX_RUNTIME_FACTOR;
    if (factor * body_slots > MAX_UNROLLED_SLOTS) {
        Reuse reuse = find_reuse(scev, counted->loop);
        while (factor * (body_slots - reuse.load_count * (factor < 2 * reuse.max_distance)) >
               MAX_UNROLLED_SLOTS)
            factor /= 2;
    }
    if (trip_count && trip_count <= 2 * factor && trip_count * body_slots <= MAX_UNROLLED_SLOTS)
        return (int)trip_count;
    while (factor > 1 && loop_estimate_back_edge_count(scev, counted->loop) < 2 * factor - 1)
        factor /= 2;
    /* A factor that divides the trip count needs no remainder loop. */
    for (int near = factor + factor / 4; trip_count && near > factor / 2 && near > 1; near--)
        if (trip_count % near == 0) return near;
    return factor;
}

static bool unroll_loop(ScalarEvolution *scev, Loop *loop) {
    PassContext *context = scev->context;
    loop_make_counted(scev, loop);
    const CountedLoop *found = loop_get_counted(scev, loop);
    if (!found || !loop_can_split(found)) return false;
    CountedLoop counted = *found;
    ResourceUsage usage = loop_get_usage(context->target, loop);
    const char *reason = get_failure_reason(scev, &counted, &usage);
    /* The copies of an access share a pointer only if their offsets fit an instruction. */
    int64_t stride = reason ? 0 : get_max_stride(scev, loop);
    int64_t offset_range = (int64_t)1 << context->target->offset_bits;
    if (stride >= offset_range / 2) reason = "an access has a large stride";
    if (reason) {
        REMARK(context, loop_get_location(loop), "loop not unrolled: %s", reason);
        return false;
    }
    if (counted.may_overrun) counted.constant_trip_count = 0;
    int factor = choose_factor(scev, &counted, (int)usage.slots);
    if (stride > offset_range / MAX_RUNTIME_FACTOR) factor = MIN(factor, 2);
    if (factor == 1) return false;
    REMARK(context, loop_get_location(loop), "loop unrolled by %d", factor);
    if (!counted.constant_trip_count || counted.constant_trip_count % factor) {
        Value *trip_count = expand_trip_count(scev, &counted, &type_i32);
        Builder builder = builder_in_preheader(loop);
        LoopCopy remainder = loop_split(scev->arena, &counted,
                                        build_with_integer(&builder, OP_AND, trip_count, -factor));
        loop_mark_remainder(remainder.latch, remainder.header);
    }
    loop_unroll(scev->arena, loop, factor, true);
    if (counted.constant_trip_count == factor) loop_remove_back_edge(loop);
    return true;
}

void unroll_loops(PassContext *context, Function *function) {
    transform_innermost_loops(context, function, 1, unroll_loop);
}
