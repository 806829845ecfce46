/* Global variable optimisation: makes a global a constant, or a local.
 *
 *     int size = 50;  (never written)             =>    const int size = 50;
 *     int total;  int main() { ... total ... }    =>    int main() { int total = 0; ... }
 *
 * Both need every use of the global to be known: it is internal, and its address does not escape.
 * The second also needs the one function that uses it to run at most once, so that no value has to
 * outlive the call. */
#include "ir/builder.h"
#include "opt/analysis/memory/effects.h"

static void make_constant(PassContext *context, Global *global) {
    REMARK(context, &global->value, "'%s' is never written, so it is a constant",
           global->value.name);
    global->is_constant = true;
    module_note_change(context->module);
}

/* The only function that uses a scalar global, if it only loads and stores it whole. */
static Function *get_only_accessor(const Global *global) {
    if (!type_is_scalar(global->contents) || value_is_unused(&global->value)) return nullptr;
    Function *function = global->value.uses->user->block->function;
    FOR_EACH_USE (use, &global->value) {
        const Instr *user = use->user;
        if (user->block->function != function ||
            instr_get_accessed_type(user) != global->contents ||
            instr_get_address(user) != &global->value)
            return nullptr;
    }
    return function;
}

/* Returns the function that has gained a local, or nullptr. */
static Function *make_local(PassContext *context, Global *global) {
    Function *function = get_only_accessor(global);
    Value *initial =
        function ? global_get_initial_value(context->module, global, 0, global->contents) : nullptr;
    if (!initial) return nullptr;
    if (!function_runs_at_most_once(context, function)) {
        REMARK(context, &global->value, "'%s' stays global: '%s' may be called again",
               global->value.name, function->value.name);
        return nullptr;
    }
    REMARK(context, &global->value, "'%s' became a local of '%s', which runs only once",
           global->value.name, function->value.name);
    Builder builder = builder_at_start(function->entry);
    Value *local = build_alloca(&builder, global->contents, global->value.name);
    value_replace_uses(&global->value, local);
    builder = builder_after(as_instr(local));
    build_store(&builder, initial, local);
    global_erase(context->module, global);
    return function;
}

void simplify_globals(PassContext *context) {
    Module *module = context->module;
    if (!module->first_global) return;
    const Effects *effects = module_get_effects(context);
    bool *has_new_locals = NEW_ARRAY(context->scratch, bool, module->symbol_count);
    FOR_EACH_GLOBAL (global, module) {
        unsigned use = global_get_use(effects, global);
        if (global->is_constant || (use & POINTER_ESCAPES)) continue;
        if (!(use & POINTER_WRITTEN)) {
            make_constant(context, global);
            continue;
        }
        const Function *function = make_local(context, global);
        if (function) has_new_locals[function->value.id] = true;
    }
    FOR_EACH_FUNCTION (function, module)
        if (has_new_locals[function->value.id]) pass_run_nested(context, "mem2reg", function);
}
