/* Code that passes should not enlarge, because it is marked as cold. */
#pragma once

#include "ir/analysis/loops.h"

/* Whether `block` is at the start of the fallback behind a run-time test. */
bool block_is_on_slow_path(const Block *block);

/* Whether `loop` is such a fallback, or a remainder loop. */
bool loop_is_cold(const Loop *loop);

/* Whether `loop`, or a loop around it, is cold. */
bool loop_is_within_cold_loop(const Loop *loop);
