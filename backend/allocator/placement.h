/* Spill placement: where a spill should start and end, and what it costs. split.c decides which
 * interval to spill, using these queries. */
#pragma once

#include "backend/allocator/allocation.h"

/* Frequencies are estimates, so a position is preferred only below this ratio to the other's. */
static constexpr float COLDER_RATIO = 0.75f;

/* The cheapest way for an interval to be in no register at some position. */
typedef struct SpillPlan {
    float cost;   /* in instructions executed per call of the function */
    int distance; /* in instructions, to the next use */
    /* At most one of the following is set, if it is cheaper than a reload for the next use. */
    int arm_end; /* reload at the end of the branch arm that needs the spill; or NO_POSITION */
    const MachineLoop *split_around_uses_in; /* reload at this loop's earlier uses too */
} SpillPlan;

SpillPlan spill_compute_plan(const Allocation *allocation, const Interval *interval, int position);

/* The best start for a spill that is required at `position`. */
int spill_find_start(const Allocation *allocation, const Interval *interval, int position);

/* Where, after the instruction at `position`, to queue `interval` again; or NO_POSITION. */
int spill_find_reload(const Allocation *allocation, const Interval *interval, int spilled_from,
                      int position);

/* The header of the outermost loop that contains `position` and starts after `after`; if there is
 * none, the start of the instruction at `position`. */
int hoist_split_position(const Allocation *allocation, int after, int position);

/* The fraction, by frequency, of the forward edges into `block` on which `interval` is spilled. */
float spill_get_fraction_on_entry(const Allocation *allocation, const Interval *interval,
                                  const MachineBlock *block);

/* Whether `interval` is spilled on some edge into `block`, and must be spilled again for its loop's
 * header before any use. Reloading it on that edge would be wasted. */
bool spill_reaches_back_edge(const Allocation *allocation, const Interval *interval,
                             const MachineBlock *block);

/* The start of the first block after `position`, and not after `limit`, with a predecessor that
 * ends before `from`; or NO_POSITION. */
int spill_find_arm_end(const Allocation *allocation, int from, int position, int limit);
