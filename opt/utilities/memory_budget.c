/* Charges write-backs to the module's budget of resident memory. */
#include "opt/utilities/memory_budget.h"

#include "opt/analysis/memory/alias.h"
#include "opt/analysis/memory/effects.h"

enum { PAGE_BYTES = 4096, MAX_GLOBALS_VISITED = 1024 };

static bool reserve_global(PassContext *context, Global *global) {
    if (!global->has_write_backs)
        global->has_write_backs =
            global->is_constant || memory_budget_reserve(context, global->contents->size);
    return global->has_write_backs;
}

bool memory_budget_reserve_write_back(PassContext *context, const Instr *store) {
    if (!function_allows_write_back(store->block->function)) return false;
    Location location = access_get_location(store);
    int64_t size = object_get_size(location.object);
    bool is_fixed = location.root == location.object && !location.term_count;
    if (size != UNKNOWN_SIZE && (is_fixed || size <= PAGE_BYTES)) return true;
    if (as_global(location.object)) return reserve_global(context, as_global(location.object));
    if (size != UNKNOWN_SIZE) return memory_budget_reserve(context, size);

    GlobalSet targets = pointer_get_globals(module_get_effects(context), location.object);
    int count = 0;
    FOR_EACH_GLOBAL (global, context->module)
        if (++count > MAX_GLOBALS_VISITED ||
            (global_set_has(targets, global) && !reserve_global(context, global)))
            return false;
    return true;
}
