/* Termination analysis of loops. */
#pragma once

#include "ir/analysis/loops.h"
#include "opt/analysis/integers/ranges.h"

/* Whether the back-edge count of `loop` is finite. Inner loops and calls are not considered. */
bool loop_always_terminates(Ranges *ranges, const Loop *loop);
