/* A budget for each pass whose single attempts are bounded but expensive, such as proofs. It covers
 * every run of the pass on the whole module, and is a constant plus a multiple of the module's
 * size. A step is about one hash table insertion. */
#pragma once

#include "opt/pass.h"

/* Whether the running pass may start another attempt. If not, emits a remark about `location`. */
bool pass_check_budget(PassContext *context, const Value *location);

void pass_charge_budget(PassContext *context, int64_t step_count);

/* Whether `function` has loops, and visiting the blocks of each takes time linear in its size. That
 * fails only for nests more than 32 deep. Passes that require a Form run only where this holds. */
bool pass_can_visit_loops(Function *function);
