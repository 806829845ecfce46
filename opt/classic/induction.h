/* The part of induction variable simplification that other loop passes may apply. */
#pragma once

#include "opt/analysis/integers/scalar_evolution.h"

/* Rewrites the exit test of a loop that steps by 1 or -1, so that it is a counted loop. A loop that
 * was counted may need this again, once a test that a proof relied on has been folded. */
void loop_make_counted(ScalarEvolution *scev, const Loop *loop);
