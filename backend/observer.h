/* Lets a tool observe the back end's stages, without depending on its data structures.
 *
 * For each function there are three stages, each followed by its lines: "machine-ir", as the
 * allocator gets it; "allocation", with physical registers, moves, spills and reloads; and
 * "assembly". The segments of the live intervals come after the second. A callback's arguments are
 * valid only during that call, except those that belong to the IR. */
#pragma once

#include "backend/backend.h"

/* A part of a live interval that has one location. Positions are those of the lines of the
 * "machine-ir" stage; each line has four, starting at its own. */
typedef struct IntervalSegment {
    const char *name;     /* of the virtual register, as those lines spell it */
    const Value *origin;  /* or nullptr */
    const char *location; /* a register's name; nullptr if it is on the stack or rematerialised */
    const int *ranges;    /* pairs of positions, each a half-open live range */
    int range_count;      /* of pairs */
    const int *uses;      /* the positions where it is read or written */
    int use_count;
    const char *reason; /* sentences that explain the location, or nullptr */
} IntervalSegment;

struct BackendObserver {
    void *data;
    void (*on_stage)(void *data, const Function *function, const char *name, const char *purpose);
    /* `source_line` may be 0, `position` is -1 after the first stage, and `defines` is the IR
     * value that the line computes, or nullptr. */
    void (*on_line)(void *data, const char *text, int source_line, int position,
                    const Value *defines);
    /* The segments of one value are reported consecutively, in order. */
    void (*on_segment)(void *data, const IntervalSegment *segment);
};
