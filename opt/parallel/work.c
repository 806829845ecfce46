/* Estimates the instructions that a loop executes, to keep small loops serial.
 *
 * A compile-time upper bound rejects most small loops without a run-time check. The run-time
 * estimate is computed in floats, which cannot overflow. */
#include "opt/analysis/cost/loop_cost.h"
#include "opt/parallel/parallel_loop.h"
#include "opt/utilities/expander.h"

enum { MAX_ESTIMATE = 1 << 20 };

/* The instructions of one iteration, without those of inner loops. */
static int get_body_work(const ScalarEvolution *scev, const Loop *loop) {
    ResourceUsage usage = loop_get_usage(scev->context->target, loop);
    return 1 + (int)MIN(usage_get_instr_count(&usage), MAX_ESTIMATE);
}

/* The recursions here are shallow: no loop with more than MAX_LEVELS levels is considered. */
static double get_max_work(ScalarEvolution *scev, const Loop *loop) {
    double work = get_body_work(scev, loop);
    FOR_EACH (inner, loop->children) work += get_max_work(scev, inner);
    return work * ((double)loop_get_max_back_edge_count(scev, loop) + 1);
}

bool work_may_be_enough(ScalarEvolution *scev, const Loop *loop) {
    return get_max_work(scev, loop) >= scev->context->min_parallel_work;
}

/* The mean trip count of `loop`. If it depends on the counter of an enclosing loop, as in a
 * triangular nest, that counter is taken at its midpoint. */
static Value *expand_mean_trip_count(const ParallelLoop *parallel, Builder *builder,
                                     const Loop *loop) {
    if (loop == parallel->loop) return parallel->trip_count;
    ScalarEvolution *scev = parallel->scev;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    Polynomial trip_count = counted ? counted->trip_count : (Polynomial){};
    for (const Loop *outer = loop->parent; outer != parallel->loop->parent; outer = outer->parent) {
        Factor counter = {.counter = outer};
        if (!polynomial_is_known(trip_count) || !polynomial_get_degree(trip_count, counter))
            continue;
        Value *half = build_with_integer(builder, OP_LSHR,
                                         expand_mean_trip_count(parallel, builder, outer), 1);
        trip_count = polynomial_substitute(scev->arena, trip_count, counter,
                                           polynomial_from_value(scev->arena, 32, half));
    }
    if (polynomial_is_invariant(trip_count, parallel->loop))
        return build_with_integer(builder, OP_SMAX,
                                  expand_polynomial(scev, builder, trip_count, &type_i32), 0);
    /* A counted loop that an array bounds is assumed to traverse half of it. */
    int64_t max_count = loop_get_max_back_edge_count(scev, loop);
    bool is_bounded = max_count < DEFAULT_TRIP_COUNT || (counted && max_count < MAX_ESTIMATE);
    return constant_i32(builder->module,
                        is_bounded ? (int32_t)(max_count / 2 + 1) : DEFAULT_TRIP_COUNT);
}

static Value *expand_work(const ParallelLoop *parallel, Builder *builder, const Loop *loop) {
    Value *work =
        constant_floating(builder->module, &type_float, get_body_work(parallel->scev, loop));
    FOR_EACH (inner, loop->children)
        work = build_binary(builder, OP_FADD, work, expand_work(parallel, builder, inner));
    Value *trip_count = expand_mean_trip_count(parallel, builder, loop);
    return build_binary(builder, OP_FMUL, work,
                        build_cast(builder, OP_SITOFP, trip_count, &type_float));
}

/* The comparisons are signed, which also keeps a count of 2^31 or more from the pool. */
Value *expand_work_is_enough(const ParallelLoop *parallel) {
    const Loop *loop = parallel->loop;
    Builder builder = builder_in_preheader(loop);
    int min_work = parallel->scev->context->min_parallel_work;
    int min_trip_count =
        1 + (loop->children.count ? 0 : min_work / get_body_work(parallel->scev, loop));
    Value *has_iterations = build_compare(&builder, ICMP_SGT, parallel->trip_count,
                                          constant_i32(builder.module, min_trip_count));
    if (!loop->children.count) return has_iterations;
    Value *has_work = build_compare(&builder, FCMP_OGE, expand_work(parallel, &builder, loop),
                                    constant_floating(builder.module, &type_float, min_work));
    return build_binary(&builder, OP_AND, has_iterations, has_work);
}
