/* The order in which most passes visit blocks. */
#pragma once

#include "ir/ir.h"

/* The reachable blocks in reverse postorder: each comes before its successors, except along edges
 * that close a cycle. So a definition is visited before all of its uses other than phis. */
typedef struct BlockOrder {
    BlockArray blocks;
    int *rank;      /* by block id: its index in `blocks`, or -1 if it is unreachable */
    int rank_count; /* blocks created later have no rank */
} BlockOrder;

/* Cached until an edge changes; an old result stays readable until the end of the pass. */
const BlockOrder *function_get_order(Function *function);

static inline int order_get_rank(const BlockOrder *order, const Block *block) {
    return block->id < order->rank_count ? order->rank[block->id] : -1;
}

static inline bool order_contains(const BlockOrder *order, const Block *block) {
    return order_get_rank(order, block) >= 0;
}
