/* Strip-mining: partitions a loop's iterations into strips, without changing their order.
 *
 *     for i < n: body    =>    for s < n by 64: for i from s, at most 64 times: body */
#pragma once

#include "opt/analysis/loops/counted_loop.h"

static inline bool loop_can_strip_mine(ScalarEvolution *scev, const CountedLoop *counted) {
    return counted->has_one_exit && !counted->may_overrun &&
           loop_get_max_back_edge_count(scev, counted->loop) < INT32_MAX;
}

/* Puts a new loop, which is not in the forest, around this one; its header is this one's new
 * preheader. Returns a new phi that counts a strip's iterations from 0, and controls the exit.
 * `trip_count` is an i32 that is available in the preheader. */
Instr *loop_strip_mine(const CountedLoop *counted, Value *trip_count, int width);
