/* Searches a loop for instructions that may diverge, or that have observable effects. */
#include "opt/analysis/loops/must_execute.h"

#include "opt/analysis/control/termination.h"
#include "opt/analysis/control/timers.h"
#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/memory/effects.h"

typedef bool InstrTest(PassContext *context, const Instr *instr);

static const Instr *find_in_block(PassContext *context, const Block *block, InstrTest *test) {
    FOR_EACH_INSTR (instr, block)
        if (instr_may_write(instr) && test(context, instr)) return instr;
    return nullptr;
}

static bool loop_has_instr(PassContext *context, const Loop *loop, InstrTest *test) {
    FOR_EACH (block, loop->blocks)
        if (find_in_block(context, block, test)) return true;
    return false;
}

static bool may_not_return(PassContext *context, const Instr *instr) {
    return instr->opcode == OP_CALL &&
           call_get_effects(module_get_effects(context), instr)->may_not_return;
}

static bool has_side_effect(PassContext *context, const Instr *instr) {
    return instr->opcode != OP_CALL ||
           !effects_are_read_only(call_get_effects(module_get_effects(context), instr));
}

static bool does_io(PassContext *context, const Instr *instr) {
    return instr->opcode == OP_CALL &&
           call_get_effects(module_get_effects(context), instr)->does_io;
}

static bool has_outside_effect(PassContext *context, const Instr *instr) {
    return may_not_return(context, instr) || does_io(context, instr);
}

bool loop_does_io(PassContext *context, const Loop *loop) {
    return loop_has_instr(context, loop, does_io);
}

bool loop_may_call_timer(PassContext *context, const Loop *loop) {
    return loop_has_instr(context, loop, instr_may_call_timer);
}

bool loop_is_read_only(PassContext *context, const Loop *loop) {
    return !loop_has_instr(context, loop, has_side_effect);
}

bool loop_has_outside_effects(PassContext *context, const Loop *loop) {
    return loop_has_instr(context, loop, has_outside_effect);
}

static bool has_finite_trip_count(ScalarEvolution *scev, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
    return (counted && !counted->may_overrun) ||
           loop_get_max_back_edge_count(scev, loop) != INT64_MAX ||
           loop_always_terminates(scev->ranges, loop);
}

bool loop_body_must_terminate(ScalarEvolution *scev, const Loop *loop) {
    if (loop->forest->is_irreducible || loop_has_instr(scev->context, loop, may_not_return))
        return false;
    for (int id = loop->first_inner_id; id < loop->id; id++)
        if (!has_finite_trip_count(scev, loop->forest->loops.items[id])) return false;
    return true;
}

bool loop_must_terminate(ScalarEvolution *scev, const Loop *loop) {
    return loop_body_must_terminate(scev, loop) && has_finite_trip_count(scev, loop);
}

/* Reverse postorder visits each block after all that can execute before it. A block must execute
 * if it dominates the latch, and none of those can exit or diverge. */
MustExecuteRegion loop_find_must_execute_region(ScalarEvolution *scev, const Loop *loop) {
    MustExecuteRegion region = {};
    FOR_EACH (block, loop->blocks) {
        const Loop *inner = block_get_loop(loop->forest, block);
        if (inner == loop && loop_always_executes(loop, block))
            map_put(scev->arena, &region.blocks, (uint64_t)block->id, block);
        region.last = find_in_block(scev->context, block, may_not_return);
        if (region.last || loop->forest->is_irreducible) return region;
        if (inner != loop && inner->header == block && !has_finite_trip_count(scev, inner))
            return region;
        FOR_EACH_SUCCESSOR (successor, block)
            if (!loop_contains(loop, successor)) return region;
    }
    return region;
}

bool must_execute_region_contains(const MustExecuteRegion *region, const Instr *instr) {
    if (!map_get(&region->blocks, (uint64_t)instr->block->id)) return false;
    return !region->last || region->last->block != instr->block ||
           !instr_comes_before(region->last, instr);
}
