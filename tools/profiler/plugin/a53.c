/* The contest's ARM core: a two-wide in-order Cortex-A53 with 32 KiB first-level caches, a 1 MiB
 * second level and a stride prefetcher. Its figures are typical ones, and are not calibrated.
 *
 * Time is counted in issue slots, two to a cycle. A stall is charged to the waiting instruction. */
#include <stdlib.h>

#include "model.h"

enum { MISPREDICTION_CYCLES = 8, L2_CYCLES = 13, MEMORY_CYCLES = 130, BUS_CYCLES_PER_LINE = 24 };
enum { L1_SETS = 128, L1_WAYS = 4, L2_SETS = 1024, L2_WAYS = 16, MISSES_IN_FLIGHT = 3 };
enum { STREAM_COUNT = 4, MAX_STREAM_STRIDE = 4, PREFETCH_DISTANCE = 4 };

typedef struct Stream {
    uint64_t last_tag;
    int64_t stride;
} Stream;

static struct {
    CacheLine instr_cache[L1_SETS][L1_WAYS], data_cache[L1_SETS][L1_WAYS], l2[L2_SETS][L2_WAYS];
    Stream streams[STREAM_COUNT];
    uint64_t stream_count, miss_count;
    uint64_t miss_done[MISSES_IN_FLIGHT], bus_free;  /* cycles */
    uint64_t register_ready[ARM_FLAGS_REGISTER + 1]; /* cycles */
    Cause register_causes[ARM_FLAGS_REGISTER + 1];   /* of waiting for each */
    uint64_t slot, unit_free[ARM_UNIT_COUNT];        /* issue slots */
} core;

static void stall_until_slot(Instr *instr, Cause cause, uint64_t slot) {
    if (slot <= core.slot) return;
    instr->cycles[cause] += slot / 2 - core.slot / 2;
    core.slot = slot;
}

/* Returns the cycle in which the line arrives. */
static uint64_t refill_line(uint64_t tag, uint64_t cycle) {
    if (cache_access_set(core.l2[tag % L2_SETS], L2_WAYS, tag)) return cycle + L2_CYCLES;
    uint64_t start = max_cycle(core.bus_free, cycle);
    core.bus_free = start + BUS_CYCLES_PER_LINE;
    return start + MEMORY_CYCLES;
}

static void train_prefetcher(uint64_t tag, uint64_t cycle) {
    for (Stream *stream = core.streams; stream < core.streams + STREAM_COUNT; stream++) {
        int64_t stride = (int64_t)(tag - stream->last_tag);
        if (stride == 0) return;
        if (llabs(stride) > MAX_STREAM_STRIDE) continue;
        for (int ahead = 1; stride == stream->stride && ahead <= PREFETCH_DISTANCE; ahead++) {
            uint64_t next = tag + stride * ahead;
            CacheLine *set = core.data_cache[next % L1_SETS];
            if (!cache_access_set(set, L1_WAYS, next))
                *set = (CacheLine){next, refill_line(next, cycle), true};
        }
        *stream = (Stream){tag, stride};
        return;
    }
    core.streams[core.stream_count++ % STREAM_COUNT] = (Stream){tag, 0};
}

/* Returns the cycle in which the line is present. */
static uint64_t access_data_cache(Instr *instr, uint64_t cycle) {
    uint64_t tag = instr->data_address >> LINE_BITS;
    CacheLine *set = core.data_cache[tag % L1_SETS];
    bool is_hit = cache_access_set(set, L1_WAYS, tag), is_first_use = !is_hit || set->is_prefetched;
    if (!is_hit) {
        uint64_t *buffer = &core.miss_done[core.miss_count++ % MISSES_IN_FLIGHT];
        stall_until_slot(instr, CAUSE_DATA_MISS, 2 * *buffer);
        set->ready_cycle = *buffer = refill_line(tag, max_cycle(cycle, *buffer));
        instr->miss_count++;
    }
    set->is_prefetched = false;
    uint64_t arrival = max_cycle(cycle, set->ready_cycle);
    if (is_first_use) train_prefetcher(tag, cycle);
    return arrival;
}

static void simulate_instr(Instr *instr) {
    const Operation *operation = &instr->operation;
    for (int i = 0; i < operation->source_count; i++) {
        int source = operation->sources[i];
        uint64_t ready = core.register_ready[source];
        /* A branch reads the flags in the cycle that sets them. */
        bool is_forwarded = operation->unit == ARM_BRANCH && source == ARM_FLAGS_REGISTER && ready;
        stall_until_slot(instr, core.register_causes[source], 2 * (ready - is_forwarded));
    }
    bool is_division = operation->unit == ARM_DIVIDER || operation->unit == ARM_FLOAT_DIVIDER;
    stall_until_slot(instr, is_division ? CAUSE_DIVIDER : CAUSE_THROUGHPUT,
                     core.unit_free[operation->unit]);
    uint64_t cycle = core.slot / 2;
    core.unit_free[operation->unit] =
        (operation->occupancy > 1 ? 2 * cycle : core.slot) + operation->occupancy;
    stall_until_slot(instr, CAUSE_THROUGHPUT, core.slot + 1);

    if (operation->updated_base) core.register_ready[operation->updated_base - 1] = cycle + 1;
    Cause cause = is_division ? CAUSE_DIVIDER : CAUSE_LATENCY;
    if (instr->data_address) {
        uint64_t arrival = access_data_cache(instr, cycle);
        if (operation->is_load && arrival > cycle) cause = CAUSE_DATA_MISS;
        if (operation->is_load) cycle = arrival;
    }
    for (int i = 0; i < operation->result_count; i++) {
        core.register_ready[operation->results[i]] = cycle + operation->latency;
        core.register_causes[operation->results[i]] = cause;
    }
}

static void simulate_block(Block *block, uint64_t next_address) {
    Instr *first = block->instrs, *last = &block->instrs[block->instr_count - 1];
    for (uint64_t tag = first->address >> LINE_BITS; tag <= (block->end_address - 1) >> LINE_BITS;
         tag++)
        if (!cache_access_set(core.instr_cache[tag % L1_SETS], L1_WAYS, tag))
            stall_until_slot(first, CAUSE_INSTR_MISS, 2 * refill_line(tag, core.slot / 2));
    for (Instr *instr = first; instr <= last; instr++) simulate_instr(instr);
    if (predictor_mispredicts(block, next_address))
        stall_until_slot(last, CAUSE_MISPREDICTION, core.slot + 2 * MISPREDICTION_CYCLES);
    else if (next_address != block->end_address)
        stall_until_slot(last, CAUSE_THROUGHPUT, core.slot + core.slot % 2);
}

const Model A53_MODEL = {"a53", aarch64_decode, simulate_block};
