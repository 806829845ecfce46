/* Builds the value that a Memory SSA query has found. */
#pragma once

#include "ir/ssa_updater.h"
#include "opt/analysis/memory/memory_ssa.h"

/* Adds phis, called `name`, where the reaching definitions differ. */
static inline Value *build_available_value(Arena *scratch, const Availability *available,
                                           const char *name) {
    if (available->value) return available->value;
    SsaUpdater updater =
        ssa_updater_create(scratch, available->definitions.items[0].value->type, name);
    FOR_EACH (definition, available->definitions)
        ssa_define(&updater, definition.block, definition.value);
    return ssa_get_value_at_start(&updater, available->block);
}
