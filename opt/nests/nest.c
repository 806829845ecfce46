/* Selects the nests that are hot enough, and small enough, to restructure. */
#include "opt/nests/nest.h"

#include "opt/analysis/cost/trip_count.h"
#include "opt/utilities/loop_editing.h"

enum {
    DEFAULT_TRIP_COUNT = 100,
    MIN_ITERATIONS = 256, /* of the innermost loop, in one run of the whole nest */
    MAX_BLOCKS = 64,
    MAX_INSTRS = 400,
    MAX_FUNCTION_INSTRS = 6000, /* the passes multiply code */
};

int64_t loop_estimate_trip_count(ScalarEvolution *scev, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (counted && counted->constant_trip_count) return counted->constant_trip_count;
    return MAX(MIN(loop_estimate_back_edge_count(scev, loop), DEFAULT_TRIP_COUNT), 1);
}

static bool is_candidate(const Loop *loop, const Loop *inner) {
    if (loop->blocks.count > MAX_BLOCKS) return false;
    for (int id = loop->first_inner_id; id < loop->id; id++) {
        const Loop *other = loop->forest->loops.items[id];
        if (other->depth > inner->depth && !loop_is_within_cold_loop(other)) return false;
    }
    LoopSize size = loop_get_size(loop);
    return !size.has_external_call && size.access_count && size.instr_count <= MAX_INSTRS;
}

bool nest_find_lanes(const Nest *nest, const char *verb, int min_inner_trip_count,
                     Lockstep **lanes) {
    bool has_lanes = false;
    for (int axis = 0; axis < nest->outer_count; axis++) {
        Lockstep *lockstep = lockstep_create(nest->scev, nest->outer[axis], nullptr);
        lanes[axis] = lockstep->failure_reason ? nullptr : lockstep;
        has_lanes |= !lockstep->failure_reason;
        if (lockstep->failure_reason)
            REMARK(nest->scev->context, loop_get_location(lockstep->loop), "loop not %s: %s", verb,
                   lockstep->failure_reason);
    }
    if (!has_lanes || loop_estimate_trip_count(nest->scev, nest->inner) < min_inner_trip_count)
        return false;
    int64_t iterations = 1;
    for (const Loop *loop = nest->inner; loop && iterations < MIN_ITERATIONS; loop = loop->parent)
        iterations *= loop_estimate_trip_count(nest->scev, loop);
    return iterations >= MIN_ITERATIONS;
}

/* Changes are tracked by loop id in the forest from before the pass. Ids are a postorder, so a loop
 * is unaffected if all of its inner loops come after the last changed loop. */
bool visit_nests(PassContext *context, Function *function, NestVisitor *visit, void *data) {
    const LoopForest *forest = function_get_loops(function);
    int last_changed = -1;
    FOR_EACH (original, forest->loops) {
        if (function->instr_count > MAX_FUNCTION_INSTRS) break;
        if (original->children.count || !original->parent ||
            last_changed >= original->parent->first_inner_id)
            continue;
        Nest nest = {.inner = scev_find_loop(context, original->header)};
        if (!nest.inner || loop_is_within_cold_loop(nest.inner)) continue;
        for (Loop *loop = nest.inner->parent; loop && nest.outer_count < MAX_OUTER_LOOPS;
             loop = loop->parent) {
            const Loop *before = block_get_loop(forest, loop->header);
            if (!before || last_changed >= before->first_inner_id ||
                !is_candidate(loop, nest.inner))
                break;
            nest.outer[nest.outer_count++] = loop;
        }
        if (!nest.outer_count) continue;
        nest.scev = function_get_scev(context, function);
        const Loop *changed = visit(&nest, data);
        if (changed) last_changed = block_get_loop(forest, changed->header)->id;
    }
    return last_changed >= 0;
}
