/* The cost model, part 4: the latency that a select adds to a loop. A predicted branch lets the
 * next iteration start at once, whereas a select makes it wait for the condition. */
#pragma once

#include "opt/analysis/cost/instr_cost.h"

/* The cycles that each iteration loses if `phi`, at the join of `branch`, becomes a select of `a`
 * and `b`. It is 0 unless that select lies on the loop-carried critical path. */
double select_get_stall_cycles(const TargetCosts *target, const LoopForest *forest,
                               const Instr *branch, const Instr *phi, const Value *a,
                               const Value *b);

/* Whether `phi` is the state of an automaton, or addresses a load that `loop` dispatches on, as an
 * interpreter's program counter does. A select would move its misprediction to the dispatch, and
 * delay the recovery. */
bool phi_feeds_dispatch(const Loop *loop, const Instr *phi);
