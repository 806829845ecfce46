/* Drives the passes that restructure one loop at a time. */
#pragma once

#include "opt/utilities/loop_editing.h"

/* Returns whether it changed the loop. */
typedef bool LoopTransform(ScalarEvolution *scev, Loop *loop);

/* Calls `transform` on each loop that is not cold, inner loops first. The ancestors of a changed
 * loop are deferred: the function is cleaned up and its loops are visited again, in at most
 * `max_traversals` traversals. The function must be in FORM_LCSSA. */
void transform_loops(PassContext *context, Function *function, int max_traversals,
                     LoopTransform *transform);

/* The same, for a transformation that trades size for speed. It visits only innermost loops
 * that do not call out of the module, in functions that are not already very large. */
void transform_innermost_loops(PassContext *context, Function *function, int max_traversals,
                               LoopTransform *transform);

/* Whether the loop is entered at most once in the whole run of the program. */
bool loop_is_entered_once(PassContext *context, const Loop *loop);

/* Whether it is known to run so few iterations in total that its speed cannot matter. */
bool loop_is_negligible(ScalarEvolution *scev, const Loop *loop);

/* Replaces the uses of `value` within `copy`, or within `loop` if `copy` is nullptr. */
void loop_replace_uses(const Loop *loop, const LoopCopy *copy, Value *value, Value *replacement);
