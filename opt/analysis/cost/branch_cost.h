/* The cost model, part 2: branch mispredictions, and speculation as a way to avoid them. */
#pragma once

#include "opt/analysis/cost/instr_cost.h"

/* Whether `test` is an equality that seldom holds: any but one on a parity or a few bits. */
bool test_is_rare_equality(const Instr *test);

/* Whether `test`, which may be nullptr, compares array elements with zero: `!visited[i]`. */
bool test_is_flag(const Instr *test);

typedef struct BranchPrediction {
    double misprediction_rate;
    /* The index of the successor that updates a running minimum or maximum, if that is expected to
     * be rare; otherwise -1. */
    int rare_successor;
    bool guards_relaxation; /* if (x < a[i]) a[i] = x; */
} BranchPrediction;

BranchPrediction branch_predict(const LoopForest *forest, const Instr *branch);

/* The phi in the header of `loop` that `phi` reaches through other phis alone, or nullptr. */
Instr *phi_find_header_phi(const Loop *loop, const Instr *phi);

/* The expected cycles that `branch` loses to mispredictions in each execution. Negative for a
 * relaxation, where an unconditional store would make later loads wait for the comparison. */
double branch_get_penalty(const TargetCosts *target, const LoopForest *forest, const Instr *branch);

/* The slots of `block` without its terminator; INFINITY if it has a call or exceeds `limit`. */
double block_get_slots(const TargetCosts *target, const Block *block, int limit);

/* Whether it is faster to execute unconditionally the `speculated_slots` that `branch` guards, and
 * `added_slots` more, if that avoids `avoided_fraction` of the penalty of `branch`. */
bool speculation_is_profitable(const TargetCosts *target, const LoopForest *forest,
                               const Instr *branch, double speculated_slots, double added_slots,
                               double avoided_fraction);
