/* Loop distribution with scalar expansion, from which interchange and tiling are built. Each
 * segment gets its own loop over the lanes, so a varying value that is live from one segment to
 * another needs an array with an element for every lane:
 *
 *     for j: s = 0; for k: s += ...; c[j] = f(s);
 *     =>    for j: t[j] = 0;    for k: for j: t[j] += ...;    for j: c[j] = f(t[j]);
 *
 * expansion.c plans those arrays, and distribute.c edits the loop. */
#pragma once

#include "opt/nests/lockstep.h"

/* A longer loop is strip-mined, so that its temporary arrays stay in the cache. */
enum { MAX_LANE_COUNT = 1280, STRIP_LANE_COUNT = 1024 };

typedef struct LaneArray {
    const Type *type;
    InstrArray members; /* the values that it holds, which are never live together */
    Value **writes;     /* by segment: what each lane stores in it at the end, or nullptr */
    /* A store of the nest whose location is dead until it runs, as c[j] is above, and so can hold
     * the array. If nullptr, the array is a temporary. */
    Instr *destination;
    Value *memory; /* the destination's address, or the temporary; set by loop_distribute */
} LaneArray;

typedef struct Expansion {
    Lockstep *lockstep;
    ARRAY(LaneArray *) arrays;
    Map array_by_value; /* by value id */
    int temporary_count;
    int64_t max_back_edge_count; /* of the loop, if there are temporaries */
} Expansion;

/* nullptr, with the lockstep's failure reason set, if the loop cannot be distributed. */
[[nodiscard]] Expansion *expansion_plan(Lockstep *lockstep);

static inline LaneArray *expansion_get_array(const Expansion *expansion, const Value *value) {
    return as_instr(value) ? map_get(&expansion->array_by_value, (uint64_t)value->id) : nullptr;
}

/* Replaces the lockstep's loop by a copy of it around each segment, which interchanges it with the
 * shared loops. If there are assumptions, the original nest is kept as a slow path. */
void loop_distribute(Expansion *expansion);
