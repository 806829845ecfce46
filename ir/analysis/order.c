/* Reverse postorder, by a depth-first traversal with an explicit stack. */
#include "ir/analysis/order.h"

#include "support/fatal.h"

typedef struct Visit {
    Block *block;
    int remaining; /* successors not yet visited */
} Visit;

/* Successors are visited last first, so that reversed they read as the source does: `then` before
 * `else`, and a loop's body before its exit. */
static void compute_postorder(const Function *function, BlockOrder *order, Visit *stack) {
    int depth = 0;
    stack[depth++] = (Visit){function->entry, function->entry->successors.count};
    order->rank[function->entry->id] = 0;
    while (depth) {
        Visit *visit = &stack[depth - 1];
        if (visit->remaining == 0) {
            order->blocks.items[order->blocks.count++] = visit->block;
            depth--;
            continue;
        }
        Block *successor = block_get_successor(visit->block, --visit->remaining);
        if (order->rank[successor->id] >= 0) continue;
        order->rank[successor->id] = 0;
        stack[depth++] = (Visit){successor, successor->successors.count};
    }
}

static void reverse_and_rank(BlockOrder *order) {
    Block **blocks = order->blocks.items;
    for (int low = 0, high = order->blocks.count - 1; low <= high; low++, high--) {
        Block *swapped = blocks[low];
        blocks[low] = blocks[high];
        blocks[high] = swapped;
        order->rank[blocks[low]->id] = low;
        order->rank[blocks[high]->id] = high;
    }
}

const BlockOrder *function_get_order(Function *function) {
    AnalysisCache *cache = function_get_analyses(function);
    if (cache->order) return cache->order;
    if (function_is_declaration(function))
        argument_error(__func__, "'function' is @%s, which has no body", function->value.name);
    Arena *arena = &cache->arena;
    int count = function->block_count;
    BlockOrder *order = NEW(arena, BlockOrder);
    order->blocks = (BlockArray){.items = NEW_ARRAY(arena, Block *, count), .capacity = count};
    order->rank = memset(NEW_ARRAY(arena, int, count), -1, sizeof(int) * (size_t)count);
    order->rank_count = count;

    ArenaMark mark = arena_mark(arena);
    compute_postorder(function, order, NEW_ARRAY(arena, Visit, count));
    arena_release(arena, mark);
    reverse_and_rank(order);
    return cache->order = order;
}
