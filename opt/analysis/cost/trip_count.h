/* The cost model's trip counts: what a profile measured, within the bound that is proved. */
#pragma once

#include "ir/analysis/frequency.h"
#include "opt/analysis/loops/counted_loop.h"

/* The back-edge count of the execution of `loop` that a typical iteration belongs to. A profile has
 * only the mean trip count m, and long executions hold most of the iterations: if trip counts are
 * geometrically distributed, the typical one is 2m - 1.
 *
 * It decides only profitability: the loop may run up to loop_get_max_back_edge_count. */
static inline int64_t loop_estimate_back_edge_count(ScalarEvolution *scev, const Loop *loop) {
    int64_t max_count = loop_get_max_back_edge_count(scev, loop);
    double mean = loop_get_measured_trip_count(loop), typical = 2 * mean - 2;
    return mean > 0 && typical + 1 < (double)max_count ? (int64_t)(typical + 0.5) : max_count;
}
