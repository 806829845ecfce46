/* The operations of an innermost loop, and how each varies along each loop of its nest. kernel.c
 * builds this summary, and cost.c evaluates schedules on it. */
#pragma once

#include "opt/analysis/cost/loop_cost.h"
#include "opt/nests/cost.h"

enum { INNER_AXIS = MAX_OUTER_LOOPS, AXIS_COUNT };

/* An instruction of the loop, or a live-in value. */
typedef struct Operation {
    const Instr *instr; /* nullptr for a live-in value */
    InstrCost cost;
    bool is_floating;
    bool is_carried;         /* a phi of the header */
    bool varies[AXIS_COUNT]; /* for an access, its address does */

    const MemoryAccess *access;
    int64_t strides[AXIS_COUNT];      /* in bytes; an unknown stride counts as a large one */
    bool has_group_reuse[AXIS_COUNT]; /* another access has what this loads in the next iteration */
    bool shares_line;                 /* with an earlier access */
} Operation;

typedef struct Axis {
    const Loop *loop; /* nullptr if it cannot run in lockstep */
    int64_t trip_count;
    bool is_trip_count_constant;
    int lane_count; /* estimated vectorisation factor if it were innermost; at least 1 */
} Axis;

struct Kernel {
    const TargetCosts *target;
    Axis axes[AXIS_COUNT];
    ARRAY(Operation *) operations;
    int element_bytes;      /* of the widest access, and at least those of an int */
    int critical_path;      /* in cycles, through registers or memory */
    int64_t max_trip_count; /* of the innermost loop */
};
