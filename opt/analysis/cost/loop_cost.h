/* The cost model, part 3: the cycles of a loop iteration. They are bounded by the busiest resource,
 * plus the stalls for cache misses, and by the loop-carried critical path. */
#pragma once

#include "opt/analysis/cost/instr_cost.h"
#include "support/map.h"

/* What one iteration requires of the core. A pass may fill one in for a loop that it has yet to
 * build, to compare transformations. */
typedef struct ResourceUsage {
    double slots, unit_uses[UNIT_COUNT], divider_cycles;
    double cache_misses;
    double live_values[2];    /* throughout the iteration: in integer and in float registers */
    double address_registers; /* for pointers and loop control */
} ResourceUsage;

void usage_add_instr(ResourceUsage *usage, InstrCost cost, double copy_count);

/* Of the blocks of `loop` outside its inner loops, without cache misses and registers. Addresses
 * are excluded, since strength reduction removes most of them. */
ResourceUsage loop_get_usage(const TargetCosts *target, const Loop *loop);

/* The machine instructions, assuming one more for the address of each access. */
static inline double usage_get_instr_count(const ResourceUsage *usage) {
    return usage->slots + usage->unit_uses[UNIT_MEMORY];
}

/* The cycles of the busiest resource. */
double usage_get_throughput_cycles(const TargetCosts *target, const ResourceUsage *usage);

/* The cycles including cache misses, for each of `lane_count` iterations that execute as one
 * vector. */
double usage_get_cycles(const TargetCosts *target, const ResourceUsage *usage, int lane_count);

bool usage_fits_registers(const TargetCosts *target, const ResourceUsage *usage);

/* The capacity of the outermost cache that a loop nest is tiled for. */
static inline int target_get_cache_bytes(const TargetCosts *target) {
    return MAX(target->level1_bytes, target->level2_bytes);
}

/* The cache misses in each iteration of an access that advances by `stride` bytes. */
double stride_get_miss_rate(const TargetCosts *target, int64_t stride);

/* Of `row_count` simultaneous misses at intervals of `stride` bytes, how many wait for an earlier
 * one in the same set of the cache, and so take twice as long. 0 if a prefetcher hides that. */
int stride_count_serial_misses(const TargetCosts *target, int64_t stride, int row_count);

/* Whether `phi` is in a loop header, and its back edge adds an invariant to it. */
bool phi_is_basic_induction(const LoopForest *forest, const Instr *phi);

/* The latency of the longest dependence chain from a value that the previous iteration produced,
 * other than an induction variable, to one that the next consumes. `forwarded` holds the ids of the
 * loads and stores that carry such values through memory. `loop` has one latch. */
int loop_get_critical_path(Arena *scratch, const TargetCosts *target, const Loop *loop,
                           const Map *forwarded);
