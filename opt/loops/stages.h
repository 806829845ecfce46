/* A loop's body as a linear sequence of stages, for a pass that moves whole regions of it.
 *
 * The body is partitioned at the blocks that dominate the latch and are in no inner loop. A stage
 * is one instruction of such a block, or a single-entry region: the terminator of one such block,
 * the blocks from there to the next, and the phis of that. A region holds whole inner loops and
 * whole if-statements. */
#pragma once

#include "opt/analysis/integers/scalar_evolution.h"

/* A bit set of the objects that the loop accesses. Objects that may alias share bits. */
typedef uint64_t ObjectSet;

typedef struct Stage {
    InstrArray instrs; /* in order; for a region the first is the terminator that enters it */
    Block *join;       /* where a region ends; nullptr for a single instruction */
    bool exits_loop, has_loop;
    ObjectSet reads, writes;
    bool is_invariant; /* set by hoist_regions.c */
} Stage;

typedef struct Stages {
    ARRAY(Stage *) list;
    Map by_value;       /* the stage of each instruction, by its id */
    ValueArray objects; /* by bit */
} Stages;

/* The latch's terminator and the header's phis are in no stage. */
Stages loop_find_stages(PassContext *context, const Loop *loop);

static inline Stage *stages_find_value(const Stages *stages, const Value *value) {
    return as_instr(value) ? map_get(&stages->by_value, (uint64_t)value->id) : nullptr;
}

/* The objects that one instruction of the loop may write if `is_write`, and otherwise may read. */
ObjectSet stages_get_objects(PassContext *context, const Stages *stages, const Instr *instr,
                             bool is_write);

/* Moves `stage` to the end of `preheader`, and returns the loop's new preheader. */
Block *stage_hoist(const Stage *stage, Block *preheader);
