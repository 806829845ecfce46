/* The graph of packs that SLP vectorisation builds before any IR is changed. */
#pragma once

#include "opt/analysis/memory/alias.h"

enum { MAX_PACKS = 256 };

/* Scalar values that become the lanes of one vector. */
typedef struct Pack {
    ValueArray lanes;
    /* Of the lanes, if they are isomorphic instructions of one block; the vector instruction goes
     * after it. nullptr for a gather, whose lanes stay scalars and are inserted one by one. */
    Instr *last;
    ARRAY(struct Pack *) operands; /* not including an address */
    const Block *user_block;       /* of a gather: where it is built */
    Value *address;                /* of loads or stores: the lowest */
    Bits *permutation; /* of loads: the element that each lane reads; nullptr if it is in order */
    Value *vector;     /* set when it is emitted */
} Pack;

typedef struct PackGraph {
    PassContext *context;
    int lane_bytes;
    ARRAY(Pack *) packs; /* those of the stores are first */
    Location stored;     /* by the first lane of the latest tree */
} PackGraph;

/* Whether `other` is a whole number of elements from `origin`, and less than `limit` of them in
 * either direction. If so, sets `distance` to that number. */
[[nodiscard]] bool location_get_distance(const Location *origin, const Location *other, int limit,
                                         int *distance);

/* Adds a pack of `stores`, which write consecutive elements in ascending order. Returns false, and
 * adds nothing, if they cannot all move to the last one. */
[[nodiscard]] bool pack_graph_add_stores(PackGraph *graph, ValueArray stores);

/* Adds the tree of the operands of `stores`. Its legality may depend on every pack of stores. */
void pack_graph_add_tree(PackGraph *graph, Pack *stores);

bool pack_is_splat(const Pack *pack);
