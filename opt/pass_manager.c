/* The pass manager: runs each pass over the functions that have changed since its last run. Each
 * edit stamps its function with a new version, so comparing versions tells whether a pass, a form
 * or a cleanup is up to date. */
#include "opt/pass_manager.h"

#include "ir/cfg.h"
#include "ir/verifier.h"
#include "opt/analysis/check/checker.h"
#include "opt/analysis/manager.h"
#include "opt/pass_budget.h"
#include "opt/utilities/loop_form.h"
#include "support/fatal.h"

/* The budget of opt/pass_budget.h, in steps. */
enum { BASE_STEP_BUDGET = 1500000, STEP_BUDGET_PER_INSTR = 16 };

/* Loop passes visit a block once for each loop that contains it. These bound the total. */
enum { BASE_VISIT_BUDGET = 4096, VISIT_BUDGET_PER_BLOCK = 32 };

/* The versions of the module at which each step was last applied to one function. */
typedef struct History {
    uint64_t cleaned, normalised, closed;
    uint64_t formed, changed; /* when it was last put in a form, and last changed before that */
    uint64_t ran[];           /* by index in PASSES */
} History;

struct PassManager {
    PassContext context;
    const PassOptions *options;
    const Pass *running;
    Arena arena, scratch;
    AnalysisManager analyses;
    uint64_t module_pass_version; /* when a module pass last changed something */
    Map histories;                /* by function id */
    NameMap nested_lists;         /* the PassArray for each list given to pass_run_nested */
    Map spent_steps;              /* an int64_t, by the address of the Pass */
    int64_t step_budget;          /* for each pass */
    PassArray disabled;
    bool checks_analyses;
    int nesting_depth; /* of pass_run_nested */
};

bool pass_has_remark_observer(const PassContext *context) {
    return context->manager->options->observer.on_remark != nullptr;
}

static int get_source_line(const Value *location) {
    if (as_global(location)) return as_global(location)->line;
    if (as_function(location)) return as_function(location)->line;
    return as_instr(location) ? as_instr(location)->line : 0;
}

void pass_emit_remark(PassContext *context, const Value *location, const char *format, ...) {
    const PassObserver *observer = &context->manager->options->observer;
    Buffer text = {};
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(&text, format, arguments);
    va_end(arguments);
    Remark remark = {context->manager->running, location, get_source_line(location),
                     buffer_text(&text)};
    observer->on_remark(observer->data, &remark);
    buffer_free(&text);
}

static int64_t *get_spent_steps(PassManager *manager) {
    uint64_t key = (uintptr_t)manager->running;
    int64_t *steps = map_get(&manager->spent_steps, key);
    if (steps) return steps;
    steps = NEW(&manager->arena, int64_t);
    map_put(&manager->arena, &manager->spent_steps, key, steps);
    return steps;
}

bool pass_check_budget(PassContext *context, const Value *location) {
    if (*get_spent_steps(context->manager) < context->manager->step_budget) return true;
    REMARK(context, location, "not analysed: this pass has exhausted its budget for the module");
    return false;
}

void pass_charge_budget(PassContext *context, int64_t step_count) {
    *get_spent_steps(context->manager) += step_count;
}

static History *get_history(PassManager *manager, const Function *function) {
    History *history = map_get(&manager->histories, (uint64_t)function->value.id);
    if (history) return history;
    history =
        arena_allocate(&manager->arena, sizeof(History) + sizeof(uint64_t) * (size_t)PASS_COUNT);
    map_put(&manager->arena, &manager->histories, (uint64_t)function->value.id, history);
    return history;
}

/* Putting a function in a form does not count as a change. Otherwise each cleanup would undo the
 * form, and the next loop pass would require it again. */
static uint64_t get_last_change(const History *history, const Function *function) {
    return history->formed == function->version ? history->changed : function->version;
}

void pass_require_form(PassContext *context, Function *function, Form form) {
    History *history = get_history(context->manager, function);
    history->changed = get_last_change(history, function);
    ArenaMark mark = arena_mark(context->scratch);
    if (form != FORM_ANY && history->normalised < function->cfg_version) {
        loops_normalise(context->scratch, function);
        history->normalised = function->cfg_version;
        if (context->manager->options->verify_each && !loops_are_normalised(function))
            internal_error("the loops of '%s' could not be normalised", function->value.name);
    }
    if (form == FORM_LCSSA && history->closed < function->version) {
        LoopArray loops = function_get_loops(function)->loops;
        FOR_EACH (loop, loops) loop_form_lcssa(context->scratch, loop);
        history->closed = function->version;
    }
    history->formed = function->version;
    arena_release(context->scratch, mark);
}

/* Restores the preconditions of every pass: all blocks are reachable, and ids are dense. */
static void clean_up_function(PassManager *manager, Function *function) {
    History *history = get_history(manager, function);
    if (function_is_declaration(function) || history->cleaned >= function->version) return;
    function_trim_analyses(function);
    if (history->cleaned < function->cfg_version) function_remove_unreachable_blocks(function);
    if (function->value_count > 2 * (function->parameter_count + function->instr_count))
        function_renumber(function);
    history->cleaned = function->version;
}

static int get_pass_index(const Pass *pass) {
    uintptr_t offset = (uintptr_t)pass - (uintptr_t)PASSES;
    return offset < sizeof(Pass) * (size_t)PASS_COUNT ? (int)(pass - PASSES) : -1;
}

bool pass_can_visit_loops(Function *function) {
    const LoopForest *forest = function_get_loops(function);
    int64_t visit_count = 0, block_count = forest->dominators->order->blocks.count;
    FOR_EACH (loop, forest->loops) visit_count += loop->blocks.count;
    return visit_count > 0 &&
           visit_count <= BASE_VISIT_BUDGET + VISIT_BUDGET_PER_BLOCK * block_count;
}

static bool needs_run(PassManager *manager, const Pass *pass, Function *function) {
    if (function_is_declaration(function)) return false;
    int index = get_pass_index(pass);
    const History *history = get_history(manager, function);
    uint64_t last_change = MAX(get_last_change(history, function), manager->module_pass_version);
    if (index >= 0 && history->ran[index] >= last_change) return false;
    return pass->form == FORM_ANY || pass_can_visit_loops(function);
}

/* `function` is nullptr for the whole module. A nested pass may see a half-edited module. */
static void run_checker(PassManager *manager, const Function *function, unsigned kinds) {
    if (!manager->checks_analyses || manager->nesting_depth) return;
    check_analyses(&manager->context, manager->options->check_input, manager->running->name,
                   function, kinds);
}

static void run_function_pass(PassManager *manager, const Pass *pass, Function *function) {
    if (!needs_run(manager, pass, function)) return;
    pass_require_form(&manager->context, function, pass->form);
    /* Recorded before the run, so that a pass can be applied to its own output, as `jam` is. */
    int index = get_pass_index(pass);
    if (index >= 0) get_history(manager, function)->ran[index] = function->module->version;
    ArenaMark mark = arena_mark(&manager->scratch);
    AnalysisScope scope = analysis_enter_scope(&manager->analyses);
    uint64_t version = function->version;
    pass->run_on_function(&manager->context, function);
    /* Within the scope, so that whatever the pass has left in the caches is what is checked. */
    if (function->version != version) run_checker(manager, function, CHECK_FUNCTION_ANALYSES);
    analysis_leave_scope(&manager->analyses, scope);
    arena_release(&manager->scratch, mark);
    clean_up_function(manager, function);
}

static bool is_disabled(const PassManager *manager, const Pass *pass) {
    FOR_EACH (disabled, manager->disabled)
        if (disabled == pass) return true;
    return false;
}

static PassArray require_passes(PassManager *manager, const char *names) {
    PassArray passes = {};
    const char *unknown = passes_named(&manager->arena, names, &passes);
    if (unknown) internal_error("there is no pass '%s'", unknown);
    return passes;
}

static void verify_after_pass(const Pass *pass, Module *module, Function *function) {
    Buffer errors = {};
    if (function ? function_verify(function, &errors) : module_verify(module, &errors)) return;
    internal_error("invalid IR after pass '%s'\n%s", pass->name, buffer_text(&errors));
}

void pass_run_nested(PassContext *context, const char *names, Function *function) {
    PassManager *manager = context->manager;
    PassArray *passes = name_map_get(&manager->nested_lists, names, strlen(names));
    if (!passes) {
        passes = NEW(&manager->arena, PassArray);
        *passes = require_passes(manager, names);
        name_map_put(&manager->arena, &manager->nested_lists, names, strlen(names), passes);
    }
    const Pass *outer = manager->running;
    manager->nesting_depth++;
    clean_up_function(manager, function);
    if (manager->options->verify_each) verify_after_pass(outer, context->module, function);
    FOR_EACH (pass, *passes) {
        if (is_disabled(manager, pass)) continue;
        uint64_t version = function->version;
        manager->running = pass;
        run_function_pass(manager, pass, function);
        if (manager->options->verify_each && function->version != version)
            verify_after_pass(pass, context->module, function);
    }
    manager->running = outer;
    manager->nesting_depth--;
}

static void run_module_pass(PassManager *manager, const Pass *pass) {
    Module *module = manager->context.module;
    uint64_t version = module->version;
    AnalysisScope scope = analysis_enter_scope(&manager->analyses);
    pass->run_on_module(&manager->context);
    analysis_leave_scope(&manager->analyses, scope);
    arena_reset(&manager->scratch);
    if (module->version == version) return;
    FOR_EACH_FUNCTION (function, module) clean_up_function(manager, function);
    module_note_change(module);
    manager->module_pass_version = module->version;
}

static void finish_pass(PassManager *manager, const Pass *pass, uint64_t version_before) {
    Module *module = manager->context.module;
    const PassObserver *observer = &manager->options->observer;
    bool changed = module->version != version_before;
    if (observer->after_pass) observer->after_pass(observer->data, pass, module, changed);
    if (changed && manager->options->verify_each) verify_after_pass(pass, module, nullptr);
}

/* Observers see this as a separate step, so that its edits are attributed to no pass. */
static void prepare_form(PassManager *manager, const Pass *pass) {
    static const Pass STEP = {
        .name = "loop-form",
        .purpose = "gives loops the preheaders, latches and exit phis that the next pass needs"};
    uint64_t version = manager->context.module->version;
    FOR_EACH_FUNCTION (function, manager->context.module)
        if (needs_run(manager, pass, function))
            pass_require_form(&manager->context, function, pass->form);
    finish_pass(manager, &STEP, version);
}

static void run_pass(PassManager *manager, const Pass *pass) {
    Module *module = manager->context.module;
    if (pass->form != FORM_ANY) prepare_form(manager, pass);
    uint64_t version = module->version;
    manager->running = pass;
    if (pass->run_on_module)
        run_module_pass(manager, pass);
    else
        FOR_EACH_FUNCTION (function, module) run_function_pass(manager, pass, function);
    finish_pass(manager, pass, version);
    bool is_module_changed = pass->run_on_module && module->version != version;
    analysis_end_pass(&manager->context, is_module_changed);
    if (!is_module_changed && module->memory_version <= version) return;
    AnalysisScope scope = analysis_enter_scope(&manager->analyses);
    run_checker(manager, nullptr,
                CHECK_EFFECT_SUMMARIES | (is_module_changed ? CHECK_FUNCTION_ANALYSES : 0));
    analysis_leave_scope(&manager->analyses, scope);
}

void passes_run(Module *module, PassArray passes, const PassOptions *options) {
    REQUIRE_NON_NULL(module);
    REQUIRE_NON_NULL(options);
    REQUIRE_NON_NULL(options->target);
    FOR_EACH (pass, passes)
        if (!pass || !pass->name || !pass->run_on_function == !pass->run_on_module)
            argument_error(__func__, "'passes.items[%d]' needs a name and exactly one run function",
                           pass_index);
    if (!passes.count) return;
    PassManager manager = {.options = options};
    manager.context =
        (PassContext){module,   &manager.scratch, options->target, options->min_parallel_work,
                      &manager, &manager.analyses};
    const char *unknown = options->disabled
                              ? passes_named(&manager.arena, options->disabled, &manager.disabled)
                              : nullptr;
    if (unknown)
        argument_error(__func__, "'options->disabled' names an unknown pass '%s'", unknown);
    FOR_EACH_FUNCTION (function, module) clean_up_function(&manager, function);
    manager.step_budget = BASE_STEP_BUDGET;
    FOR_EACH_FUNCTION (function, module)
        manager.step_budget += (int64_t)STEP_BUDGET_PER_INSTR * function->instr_count;
    manager.checks_analyses =
        options->check_input && check_program_is_defined(module, options->check_input);
    FOR_EACH (pass, passes)
        if (!is_disabled(&manager, pass)) run_pass(&manager, pass);
    arena_free(&manager.arena);
    arena_free(&manager.scratch);
    analysis_manager_free(&manager.analyses);
}
