/* Reads the branch flags that mark slow paths and remainder loops. */
#include "opt/analysis/control/slow_paths.h"

/* Rotation and loop normalisation put a few blocks between a test and its fallback. */
enum { MAX_BLOCKS_FROM_TEST = 4 };

static bool is_slow_path_edge(Edge edge) {
    return edge.block->last->flags &
           (edge.index == 0 ? FLAG_SLOW_PATH_IF_TRUE : FLAG_SLOW_PATH_IF_FALSE);
}

bool block_is_on_slow_path(const Block *block) {
    for (int steps = 0; steps < MAX_BLOCKS_FROM_TEST && block_get_only_predecessor(block);
         steps++) {
        if (is_slow_path_edge(block->predecessors.items[0])) return true;
        block = block_get_only_predecessor(block);
    }
    return false;
}

bool loop_is_cold(const Loop *loop) {
    FOR_EACH (edge, loop->header->predecessors) {
        if (loop_contains(loop, edge.block)
                ? edge.block->last->flags & FLAG_REMAINDER_LOOP
                : is_slow_path_edge(edge) || block_is_on_slow_path(edge.block))
            return true;
    }
    return false;
}

bool loop_is_within_cold_loop(const Loop *loop) {
    while (loop && !loop_is_cold(loop)) loop = loop->parent;
    return loop;
}
