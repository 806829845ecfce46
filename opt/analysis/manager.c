/* The caches and budgets that the analyses share. Each analysis compares its own stamps. */
#include "opt/analysis/manager.h"

#include "support/fatal.h"

/* In one pass, each function may be analysed again this many times. The shared budget allows small
 * functions more. */
enum { RECOMPUTATIONS_PER_FUNCTION = 16, SHARED_BUDGET = 200000 };

void *analysis_get_module_result(PassContext *context, ModuleAnalysis *compute) {
    AnalysisManager *manager = context->analyses;
    FOR_EACH (cached, manager->module_analyses)
        if (cached.compute == compute) return cached.result;
    FOR_EACH_FUNCTION (function, context->module) analysis_require_complete(function);
    void *result = compute(context, &manager->module_arena);
    array_push(&manager->module_arena, &manager->module_analyses,
               (CachedModuleAnalysis){compute, result});
    return result;
}

FunctionAnalyses *analysis_get_function_results(PassContext *context, const Function *function) {
    AnalysisManager *manager = context->analyses;
    uint64_t id = (uint64_t)function->value.id;
    FunctionAnalyses *results = map_get(&manager->function_analyses, id);
    if (results) return results;
    results = NEW(&manager->function_arena, FunctionAnalyses);
    results->budget = (int64_t)RECOMPUTATIONS_PER_FUNCTION * function->instr_count;
    map_put(&manager->function_arena, &manager->function_analyses, id, results);
    return results;
}

bool analysis_charge_budget(PassContext *context, const Function *function, int64_t cost) {
    int64_t *budget = &analysis_get_function_results(context, function)->budget;
    if (*budget >= cost)
        *budget -= cost;
    else if (context->analyses->shared_work + cost <= SHARED_BUDGET)
        context->analyses->shared_work += cost;
    else
        return false;
    return true;
}

void analysis_require_complete(const Function *function) {
    FOR_EACH_BLOCK (block, function)
        if (!block_is_terminated(block))
            internal_error("an analysis was requested while block '%s' of '%s' has no terminator",
                           block->name ? block->name : "", function->value.name);
}

void analysis_report_stale_handle(const Function *function, const char *analysis) {
    internal_error("%s of '%s' was queried after an edit to its control-flow graph", analysis,
                   function->value.name);
}

void analysis_end_pass(PassContext *context, bool is_module_changed) {
    AnalysisManager *manager = context->analyses;
    manager->shared_work = 0;
    if (is_module_changed) {
        manager->range_summary = nullptr;
        arena_reset(&manager->summary_arena);
    }
    if (!is_module_changed && manager->memory_version == context->module->memory_version) return;
    manager->memory_version = context->module->memory_version;
    manager->module_analyses = (typeof(manager->module_analyses)){};
    arena_reset(&manager->module_arena);
}

AnalysisScope analysis_enter_scope(AnalysisManager *manager) {
    AnalysisScope scope = {arena_mark(&manager->function_arena), manager->function_analyses};
    manager->function_analyses = (Map){};
    return scope;
}

void analysis_leave_scope(AnalysisManager *manager, AnalysisScope scope) {
    manager->function_analyses = scope.function_analyses;
    arena_release(&manager->function_arena, scope.mark);
}

void analysis_manager_free(AnalysisManager *manager) {
    arena_free(&manager->module_arena);
    arena_free(&manager->summary_arena);
    arena_free(&manager->function_arena);
}
