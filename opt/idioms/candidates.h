/* Selects the code that is worth the cost of an idiom's proof. */
#pragma once

#include "ir/analysis/loops.h"
#include "opt/pass.h"

enum { MAX_IDIOM_SIZE = 96 }; /* in instructions */

/* Charges the fixed cost of examining `location` to the pass's budget. False if it is exhausted. */
bool idiom_begin_attempt(PassContext *context, const Value *location);

/* Calls `recognise` on each loop that is small and innermost, writes no memory, divides by powers
 * of two, and has one exit block. The loop is in LCSSA form. */
typedef void LoopRecogniser(PassContext *context, const Loop *loop, Block *exit);
void idiom_visit_loops(PassContext *context, Function *function, LoopRecogniser *recognise);
