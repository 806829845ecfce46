/* Spill placement: orders the blocks for the scan, and computes the frequencies that placement.c
 * compares.
 *
 * The scan favours what it visits first. The blocks arrive with each loop contiguous, and are
 * partitioned into three regions. Paths to an early return go first, and get no callee-saved
 * register, so that they need no frame. Calls on a loop's cold paths go last, so that the registers
 * they clobber are spilled and reloaded on those paths only. */
#include "backend/allocator/placement.h"

enum { MAX_FRAMELESS_SIZE = 80 };                /* in instructions */
static constexpr float MAX_COLD_FRACTION = 0.4f; /* of a loop's iterations */

typedef enum Region { REGION_FRAMELESS, REGION_MAIN, REGION_COLD, REGION_COUNT } Region;

typedef struct BlockSummary {
    int size;
    bool has_call, uses_slots;
} BlockSummary;

static BlockSummary summarise_block(const MachineBlock *block) {
    BlockSummary summary = {};
    FOR_EACH_MACHINE_INSTR (instr, block) {
        summary.size++;
        summary.has_call |= machine_is_returning_call(instr);
        FOR_EACH_MACHINE_OPERAND (operand, instr)
            summary.uses_slots |= operand->kind == OPERAND_SLOT && operand->id != SLOT_INCOMING;
    }
    return summary;
}

/* A later predecessor has no region yet, and counts as REGION_MAIN. */
static bool has_only_frameless_predecessors(const MachineBlock *block, const Region *regions) {
    FOR_EACH (edge, block->predecessors)
        if (edge.block->index >= block->index || regions[edge.block->index] != REGION_FRAMELESS)
            return false;
    return true;
}

static Region *choose_regions(const Allocation *allocation) {
    const MachineFunction *function = allocation->function;
    Region *regions = NEW_ARRAY(allocation->arena, Region, function->blocks.count);
    int frameless_size = 0;
    bool has_call = false, returns_early = false;
    FOR_EACH_MACHINE_BLOCK (block, function) {
        BlockSummary summary = summarise_block(block);
        Region region = REGION_MAIN;
        has_call |= summary.has_call;
        if (summary.has_call) {
            if (block->loop &&
                block->frequency < MAX_COLD_FRACTION * block->loop->header->frequency)
                region = REGION_COLD;
        } else if (!summary.uses_slots && has_only_frameless_predecessors(block, regions) &&
                   frameless_size + summary.size <= MAX_FRAMELESS_SIZE) {
            region = REGION_FRAMELESS;
            frameless_size += summary.size;
            returns_early |= (block->last->effects & EFFECT_RETURNS) != 0;
        }
        regions[block->index] = region;
    }
    for (int i = 0; i < function->blocks.count; i++)
        if (regions[i] == REGION_FRAMELESS && !(has_call && returns_early))
            regions[i] = REGION_MAIN;
    return regions;
}

void regions_sort_blocks(Allocation *allocation) {
    MachineFunction *function = allocation->function;
    allocation->first_cold_block = function->blocks.count;
    if (!function->module->options->optimise) return;
    const Region *regions = choose_regions(allocation);
    MachineBlockArray order = {};
    int starts[REGION_COUNT];
    for (Region region = 0; region < REGION_COUNT; region++) {
        starts[region] = order.count;
        FOR_EACH_MACHINE_BLOCK (block, function)
            if (regions[block->index] == region) array_push(function->arena, &order, block);
    }
    machine_set_order(function, order);
    allocation->frameless_block_count = starts[REGION_MAIN];
    allocation->first_cold_block = starts[REGION_COLD];
}

static void compute_loop_spans(Allocation *allocation, int first_cold) {
    const MachineFunction *function = allocation->function;
    allocation->loop_spans = NEW_ARRAY(allocation->arena, LiveRange, function->loop_count);
    for (int index = first_cold - 1; index >= 0; index--) {
        const MachineLoop *loop = function->blocks.items[index]->loop;
        for (; loop && !allocation->loop_spans[loop->id].to; loop = loop->parent)
            allocation->loop_spans[loop->id] =
                (LiveRange){get_span(allocation, loop->header)->from, allocation->spans[index].to};
    }
}

/* A value that changes location at a block boundary is moved on every edge that crosses it. */
static void compute_flow(Allocation *allocation, int first_cold) {
    const MachineFunction *function = allocation->function;
    double crossing = 0;
    FOR_EACH_MACHINE_BLOCK (block, function) {
        double entering = 0, ending = 0;
        FOR_EACH (edge, block->predecessors) {
            if (edge.block->index >= block->index) continue;
            entering += machine_get_edge_frequency(edge.block, edge.index);
        }
        if (block->index < first_cold) ending = entering;
        BlockSpan *span = &allocation->spans[block->index];
        span->flow = block->index < first_cold ? (float)MAX(crossing, entering) : block->frequency;
        crossing -= ending;
        for (int i = 0; i < block->successors.count; i++) {
            int to = machine_get_successor(block, i)->index;
            if (to > block->index && to < first_cold)
                crossing += machine_get_edge_frequency(block, i);
        }
        span->colder = block->index - 1;
        while (span->colder >= 0 &&
               allocation->spans[span->colder].flow >= COLDER_RATIO * span->flow)
            span->colder = allocation->spans[span->colder].colder;
    }
}

void regions_compute_spans(Allocation *allocation) {
    bool has_contiguous_loops = allocation->function->module->options->optimise;
    compute_loop_spans(allocation, has_contiguous_loops ? allocation->first_cold_block : 0);
    compute_flow(allocation, allocation->first_cold_block);
}
