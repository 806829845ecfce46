/* The ancestors of a restructured loop can be analysed only after a cleanup, so a pass may traverse
 * the loop forest several times. */
#include "opt/utilities/loop_driver.h"

#include "opt/analysis/control/call_graph.h"

enum { MAX_FUNCTION_SIZE = 6000, NEGLIGIBLE_TRIP_COUNT = 256 };

static bool is_candidate(const Loop *loop, bool innermost_only) {
    const Block *preheader = loop_get_preheader(loop);
    if (!preheader || !loop_get_latch(loop) || loop_is_cold(loop)) return false;
    return !innermost_only || (!loop->children.count && !loop_get_size(loop).has_external_call);
}

static bool traverse_loops(PassContext *context, Function *function, bool innermost_only,
                           LoopTransform *transform) {
    int last_changed = -1;
    LoopArray original_loops = function_get_loops(function)->loops;
    FOR_EACH (original, original_loops) {
        if (innermost_only && function->instr_count > MAX_FUNCTION_SIZE) break;
        if (last_changed >= original->first_inner_id ||
            (innermost_only && original->children.count))
            continue;
        Loop *loop = scev_find_loop(context, original->header);
        if (loop && is_candidate(loop, innermost_only) &&
            transform(function_get_scev(context, function), loop))
            last_changed = original->id;
    }
    return last_changed >= 0;
}

static void repeat_traversal(PassContext *context, Function *function, int max_traversals,
                             bool innermost_only, LoopTransform *transform) {
    while (traverse_loops(context, function, innermost_only, transform) && --max_traversals > 0) {
        pass_run_nested(context, "loop-cleanup", function);
        pass_require_form(context, function, FORM_LCSSA);
    }
}

void transform_loops(PassContext *context, Function *function, int max_traversals,
                     LoopTransform *transform) {
    repeat_traversal(context, function, max_traversals, false, transform);
}

void transform_innermost_loops(PassContext *context, Function *function, int max_traversals,
                               LoopTransform *transform) {
    repeat_traversal(context, function, max_traversals, true, transform);
}

bool loop_is_entered_once(PassContext *context, const Loop *loop) {
    return !loop->parent && function_runs_at_most_once(context, loop->header->function);
}

bool loop_is_negligible(ScalarEvolution *scev, const Loop *loop) {
    int64_t trip_count = 1;
    for (;; loop = loop->parent) {
        int64_t back_edge_count = loop_get_max_back_edge_count(scev, loop);
        trip_count *= MIN(back_edge_count, NEGLIGIBLE_TRIP_COUNT) + 1;
        if (trip_count > NEGLIGIBLE_TRIP_COUNT) return false;
        if (!loop->parent) return loop_is_entered_once(scev->context, loop);
    }
}

void loop_replace_uses(const Loop *loop, const LoopCopy *copy, Value *value, Value *replacement) {
    if (copy) value = cloner_get_value(&copy->cloner, value);
    FOR_EACH (block, loop->blocks)
        FOR_EACH_INSTR (instr, copy ? cloner_get_block(&copy->cloner, block) : block)
            FOR_EACH_OPERAND (operand, instr)
                if (operand->value == value) use_set(operand, replacement);
}
