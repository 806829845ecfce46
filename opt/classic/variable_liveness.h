/* The liveness query with which mem2reg prunes phis: can the value that a variable has at the start
 * of a join block be loaded before the next store? One variable is analysed at a time. */
#pragma once

#include "ir/analysis/dominators.h"

typedef struct VariableLiveness VariableLiveness;

VariableLiveness *liveness_create(Arena *arena, const DominatorTree *tree, BlockArray *frontiers);

/* Analyses the next variable. `stores` has one for each block that assigns it, and is not empty.
 * `exposed_loads` are its upward-exposed loads: those that no store precedes in their block. */
void liveness_compute(VariableLiveness *liveness, InstrArray stores, InstrArray exposed_loads);

/* A load that makes that variable live into `join`, or nullptr if it is dead there. `join` is in
 * the iterated dominance frontier of the stores. */
const Instr *liveness_get_load(const VariableLiveness *liveness, const Block *join);
