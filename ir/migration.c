/* Derives function attributes from the names that stood for them. */
#include "ir/migration.h"

void module_mark_runtime_timers(Module *module) {
    static const char *const NAMES[] = {"_sysy_starttime", "_sysy_stoptime"};
    for (int i = 0; i < COUNT_OF(NAMES); i++) {
        const Value *symbol = module_find_symbol(module, NAMES[i]);
        Function *function = symbol ? as_function(symbol) : nullptr;
        if (function && function_is_declaration(function)) function->attributes |= FUNCTION_TIMER;
    }
}

static bool has_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* The thread runtime of format 1 gets no FUNCTION_THREAD_POOL, because its functions have other
 * signatures than the passes now call. It still runs, as ordinary code. */
void module_migrate_from_format_1(Module *module) {
    FOR_EACH_FUNCTION (function, module)
        if (has_prefix(function->value.name, "weft.share.") ||
            has_prefix(function->value.name, "weft.launched."))
            function->attributes |= FUNCTION_PARALLEL_BODY;
}
