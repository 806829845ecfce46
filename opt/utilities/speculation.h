/* Speculation: executing code on a path that would have skipped it. This module decides legality;
 * opt/analysis/cost/branch_cost.h decides profitability. */
#pragma once

#include "opt/analysis/integers/ranges.h"

/* Whether `instr` could execute at the end of `block`, which dominates it, without a side effect or
 * a trap, if its operands were available there. */
bool instr_can_speculate(PassContext *context, const Instr *instr, const Block *block);

/* Whether all of `arm` but its terminator can execute at the end of `block`. If `allows_stores`, it
 * may contain stores that can write the old value back on the other path. */
bool block_can_speculate(PassContext *context, const Block *arm, const Block *block,
                         bool allows_stores);

/* Moves all of `arm` but its terminator to the end of `block`. */
void block_speculate(Block *arm, Block *block);
