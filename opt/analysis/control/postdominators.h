/* Post-dominators and control dependence. A post-dominates B if every path from B out of the
 * function passes through A: dominance, with the edges reversed. */
#pragma once

#include "ir/ir.h"

/* All by block id. */
typedef struct PostDominators {
    int *rank; /* every block but an exit has a successor of lower rank */
    /* The blocks on which this one is control dependent: it post-dominates one of their successors,
     * but does not strictly post-dominate them. */
    BlockArray *controlling_blocks;
} PostDominators;

/* nullptr if some block cannot reach an exit, or if the result is far larger than the function. */
PostDominators *post_dominators_compute(Arena *arena, const Function *function);
