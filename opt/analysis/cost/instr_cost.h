/* The cost model, part 1: the throughput and latency of each instruction. branch_cost.h adds
 * mispredictions, and loop_cost.h the critical path, cache misses and registers.
 *
 * Throughput is counted in issue slots, of which a cycle has TargetCosts.issue_width. A wrong
 * estimate can make a program slower, but never incorrect. */
#pragma once

#include "ir/analysis/loops.h"
#include "ir/target_costs.h"

/* Assumed for a loop of which nothing is known. */
static constexpr int DEFAULT_TRIP_COUNT = 16;

typedef enum FunctionalUnit {
    UNIT_ALU,
    UNIT_MEMORY,
    UNIT_MULTIPLIER,
    UNIT_FLOAT,
    UNIT_COUNT
} FunctionalUnit;

typedef struct InstrCost {
    int slots;
    int latency; /* in cycles */
    FunctionalUnit unit;
    int divider_cycles; /* for which it blocks the divider, which is not pipelined */
} InstrCost;

/* If `loop` is not nullptr, a divisor that is invariant in it counts as a reciprocal. */
InstrCost instr_get_cost(const TargetCosts *target, const Loop *loop, const Instr *instr);

/* The slots that `instr` displaces when it is added to a path. */
int instr_get_slots(const TargetCosts *target, const Instr *instr);

/* The slots of `condition ? a : b`, excluding the comparison. */
int select_get_slots(const TargetCosts *target, const Value *condition, const Value *a,
                     const Value *b);

/* The addresses of the lanes of a vector load or store. */
typedef enum AccessPattern {
    ACCESS_FORWARD, /* consecutive elements */
    ACCESS_REVERSE, /* consecutive elements, in descending order */
    ACCESS_UNIFORM, /* one element for all lanes; loads only */
    ACCESS_STRIDED, /* any other invariant stride: one scalar access for each lane */
    ACCESS_INDEXED, /* a gather or scatter: likewise */
} AccessPattern;

int access_get_vector_slots(AccessPattern pattern, int lane_count, bool is_masked_store);

/* The slots of the vector form of `instr`, which does not access memory. */
int instr_get_vector_slots(const TargetCosts *target, const Instr *instr);
