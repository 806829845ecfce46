/* Restores SSA form for one variable that a transformation has given several definitions.
 *
 *     SsaUpdater updater = ssa_updater_create(scratch, value->type, value->name);
 *     ssa_define(&updater, block, value);
 *     ssa_define(&updater, copy_of_block, copy_of_value);
 *     ssa_rewrite_uses(&updater, value);
 *
 * Give every definition before the first query. The updater needs no dominator tree, so it works
 * while the graph is being edited, and it visits only blocks between a use and its definitions. */
#pragma once

#include "ir/ir.h"
#include "support/map.h"

typedef struct SsaUpdater {
    Arena *arena;
    const Type *type;
    const char *name;
    Map at_end, at_start; /* the variable's value, by block id */
    Map phi_replacements; /* by the id of a phi created here: itself, or what has replaced it */
    InstrArray new_phis;  /* created for the current query */
} SsaUpdater;

SsaUpdater ssa_updater_create(Arena *scratch, const Type *type, const char *name);

/* Defines the value of the variable at the end of `block`. */
void ssa_define(SsaUpdater *updater, const Block *block, Value *value);

/* Its value as `block` begins, adding phis as needed; undef on a path that never defines it. */
Value *ssa_get_value_at_start(SsaUpdater *updater, Block *block);

/* Makes the use read the variable. In a block with a definition, the use is taken to come after it
 * unless the definition is an instruction that comes later in that block. */
void ssa_rewrite_use(SsaUpdater *updater, Use *use);

/* Rewrites all the uses that `value` has now. */
void ssa_rewrite_uses(SsaUpdater *updater, Value *value);
