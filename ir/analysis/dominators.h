/* The dominator tree and dominance frontiers.
 *
 * A dominates B if every path from the entry to B passes through A; a block dominates itself. The
 * tree covers only the blocks that were reachable when it was computed: any other dominates
 * nothing, and nothing dominates it. */
#pragma once

#include "ir/analysis/order.h"
#include "support/fatal.h"

typedef struct DominatorNode {
    Block *parent; /* the immediate dominator */
    int depth;
    int first, size; /* the subtree is this range of `preorder` */
} DominatorNode;

typedef struct DominatorTree {
    const Function *function;
    uint64_t added_edge_count; /* of the function, when the tree was computed */
    const BlockOrder *order;
    DominatorNode *nodes; /* by block id */
    /* Parents before children, and siblings in reverse postorder. To walk the tree with a scope,
     * iterate over this and close each open block that does not dominate the next. */
    BlockArray preorder;
} DominatorTree;

/* Cached until an edge changes. Removing or splitting an edge preserves dominance, so the old tree
 * stays usable. After any other new edge, a dominance query is an internal error. */
const DominatorTree *function_get_dominators(Function *function);

/* nullptr for the entry. */
static inline Block *block_get_dominator(const DominatorTree *tree, const Block *block) {
    return order_contains(tree->order, block) ? tree->nodes[block->id].parent : nullptr;
}

static inline bool block_dominates(const DominatorTree *tree, const Block *a, const Block *b) {
    ASSERT(tree->added_edge_count == tree->function->added_edge_count);
    if (!order_contains(tree->order, a) || !order_contains(tree->order, b)) return false;
    const DominatorNode *above = &tree->nodes[a->id], *below = &tree->nodes[b->id];
    return above->first <= below->first && below->first < above->first + above->size;
}

/* Whether `value` has always been computed just before `instr` runs. */
bool value_dominates(const DominatorTree *tree, const Value *value, const Instr *instr);

/* The deepest block that dominates both. */
Block *find_common_dominator(const DominatorTree *tree, Block *a, const Block *b);

/* By block id, the blocks where its dominance ends: those with a predecessor that it dominates,
 * but which it does not strictly dominate. There, a value from the block meets other values. */
BlockArray *compute_dominance_frontiers(Arena *arena, const DominatorTree *tree);
