/* Must-execute analysis: what is guaranteed to happen once a loop has been entered. */
#pragma once

#include "opt/analysis/integers/scalar_evolution.h"

/* Whether the loop, with all the loops and calls inside it, terminates. */
bool loop_must_terminate(ScalarEvolution *scev, const Loop *loop);

/* The same, for one iteration. */
bool loop_body_must_terminate(ScalarEvolution *scev, const Loop *loop);

/* Whether it may do input or output, or call a timer. */
bool loop_does_io(PassContext *context, const Loop *loop);

/* Whether it writes no memory and does no input or output. */
bool loop_is_read_only(PassContext *context, const Loop *loop);

/* Whether anything in it does input or output, or may not return. */
bool loop_has_outside_effects(PassContext *context, const Loop *loop);

/* Whether a timer may start or stop in it. If so, no work may be moved out of it. */
bool loop_may_call_timer(PassContext *context, const Loop *loop);

/* The instructions that are guaranteed to execute in the first iteration: nothing before them can
 * exit, take the back edge or diverge. They may be hoisted even if they might trap. */
typedef struct MustExecuteRegion {
    Map blocks;        /* by id */
    const Instr *last; /* a call that may not return, which ends the region within its block */
} MustExecuteRegion;

MustExecuteRegion loop_find_must_execute_region(ScalarEvolution *scev, const Loop *loop);
bool must_execute_region_contains(const MustExecuteRegion *region, const Instr *instr);
