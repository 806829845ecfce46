/* A forward data-flow analysis on a flat lattice. A region is identified by where it begins: at a
 * timer call, or at a block where different regions meet. If one instruction dominates another in
 * the same region, no path from the first to the second passes a timer call. */
#include "opt/analysis/control/timers.h"

#include "opt/analysis/memory/effects.h"

/* After this many sweeps, every join begins a region of its own. */
enum { MAX_SWEEPS = 8 };

typedef struct BlockRegions {
    const void *on_entry; /* nullptr until some path has reached the block */
    InstrArray timer_calls;
} BlockRegions;

struct TimerRegions {
    BlockRegions *blocks; /* by block id */
    int block_count;
};

bool instr_may_call_timer(PassContext *context, const Instr *instr) {
    return instr->opcode == OP_CALL &&
           call_get_effects(module_get_effects(context), instr)->may_call_timer;
}

static const void *get_exit_region(const BlockRegions *block) {
    return block->timer_calls.count ? array_last(&block->timer_calls) : block->on_entry;
}

static const void *meet_predecessors(const TimerRegions *regions, const Block *block) {
    const void *meet = nullptr;
    FOR_EACH_PREDECESSOR (predecessor, block) {
        const void *region = get_exit_region(&regions->blocks[predecessor->id]);
        if (region && meet && region != meet) return block;
        if (region) meet = region;
    }
    return meet ? meet : block;
}

/* Returns whether any block's region changed. */
static bool sweep_blocks(TimerRegions *regions, BlockArray blocks, bool splits_at_joins) {
    bool has_changed = false;
    FOR_EACH (block, blocks) {
        const void **region = &regions->blocks[block->id].on_entry;
        if (*region == block) continue;
        const void *meet = splits_at_joins && block->predecessors.count > 1
                               ? block
                               : meet_predecessors(regions, block);
        has_changed |= meet != *region;
        *region = meet;
    }
    return has_changed;
}

const TimerRegions *timer_regions_compute(PassContext *context, Function *function) {
    if (!function_get_effects(module_get_effects(context), function)->may_call_timer)
        return nullptr;
    TimerRegions *regions = NEW(context->scratch, TimerRegions);
    regions->block_count = function->block_count;
    regions->blocks = NEW_ARRAY(context->scratch, BlockRegions, function->block_count);
    BlockArray blocks = function_get_order(function)->blocks;
    FOR_EACH (block, blocks)
        FOR_EACH_INSTR (instr, block)
            if (instr_may_call_timer(context, instr))
                array_push(context->scratch, &regions->blocks[block->id].timer_calls, instr);
    for (int sweep = 0; sweep_blocks(regions, blocks, sweep >= MAX_SWEEPS); sweep++) {
    }
    return regions;
}

static const void *get_region(const TimerRegions *regions, const Instr *instr) {
    if (instr->block->id >= regions->block_count) return instr->block;
    const BlockRegions *block = &regions->blocks[instr->block->id];
    int low = 0, high = block->timer_calls.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (instr_comes_before(block->timer_calls.items[middle], instr))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? block->timer_calls.items[low - 1] : block->on_entry;
}

bool timer_may_separate(const TimerRegions *regions, const Instr *earlier, const Instr *later) {
    return regions && get_region(regions, earlier) != get_region(regions, later);
}
