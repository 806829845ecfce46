/* Branch probabilities and block frequencies: from a block's profile if it has one, and otherwise
 * static estimates. They guide layout, spilling and inlining, and never affect correctness. */
#pragma once

#include "ir/analysis/loops.h"

/* The probability, between 0 and 1, that `block` leaves by successor edge `index`. */
double edge_get_probability(const LoopForest *forest, const Block *block, int index);

/* The mean number of iterations for each entry, by the profile of its exits; 0 if that is unknown.
 */
double loop_get_measured_trip_count(const Loop *loop);

/* By block id, how many times it runs for each call of the function; 0 if it is unreachable. */
double *estimate_block_frequencies(Arena *arena, Function *function);
