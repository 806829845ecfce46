/* A loop whose iterations run on several threads (a DOALL loop). parallel_loop.c tests legality,
 * work.c tests profitability, and outline.c transforms it. */
#pragma once

#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/loops/dependence.h"
#include "opt/parallel/pool.h"

/* An affine phi of the header, other than the counted loop's own variable. */
typedef struct DerivedInduction {
    Instr *phi;
    Polynomial step;
    Value *step_value; /* built by parallel_loop_prepare */
} DerivedInduction;

/* A live-out value: the result of a reduction, or a value of the last iteration. */
typedef struct LiveOut {
    Value *value;
    Instr *reduction_phi; /* or nullptr */
    Opcode opcode;        /* of the reduction */
} LiveOut;

typedef struct ParallelLoop {
    ScalarEvolution *scev;
    const Loop *loop;
    CountedLoop counted;
    Dependences *dependences;
    ARRAY(DerivedInduction) inductions;
    ARRAY(LiveOut) live_outs;      /* live-out i is returned in slot i of the pool */
    Value *trip_count, *condition; /* built by parallel_loop_prepare */
} ParallelLoop;

/* Returns nullptr if the iterations of `loop`, which is in FORM_LCSSA, may run concurrently, and
 * otherwise the failure reason. Changes no IR. */
const char *parallel_loop_analyse(ScalarEvolution *scev, const Loop *loop, ParallelLoop *parallel);

/* The index of `value` in `live_outs`, or -1. */
int parallel_loop_find_live_out(const ParallelLoop *parallel, const Value *value);

/* Builds everything that needs the function's analyses, before any of its loops is outlined. */
void parallel_loop_prepare(ParallelLoop *parallel);

void parallel_loop_outline(const ParallelLoop *parallel, const Pool *pool);

/* Whether an upper bound on the work of `loop` reaches the threshold of -fparallel. */
bool work_may_be_enough(ScalarEvolution *scev, const Loop *loop);

/* An i1, built in the preheader: whether the run-time estimate does. Needs `trip_count`. */
Value *expand_work_is_enough(const ParallelLoop *parallel);
