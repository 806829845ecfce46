/* The analysis manager owns every analysis of the optimiser. No pass creates or invalidates one:
 * each edit stamps its function (see ir/module.h), and each query compares stamps first.
 *
 *     Edit                              Invalidates
 *     add an instruction                nothing, unless it accesses memory
 *     replace, move or erase one        scalar evolution, trip counts and proved inequalities
 *     change one in place               those, and value ranges
 *     add or change a store             those, and the ranges of the contents of globals
 *     add or change any memory access   from the next pass on, effect summaries and the call graph
 *     change the control-flow graph     every handle to an analysis of the function
 *
 * An invalidated result is recomputed by the next query. An invalidated handle is different: the
 * pass may be in the middle of its edit, so a query through it is an internal error. The pass
 * requests a new handle when the function is complete again.
 *
 * The dominator tree (ir/analysis/dominators.h) rejects stale queries in the same way.
 *
 * An effect summary describes what a call does, which no correct edit changes, so it lasts to the
 * end of the current pass. */
#pragma once

#include "opt/pass.h"
#include "support/map.h"

typedef void *ModuleAnalysis(PassContext *context, Arena *arena);

typedef struct CachedModuleAnalysis {
    ModuleAnalysis *compute;
    void *result;
} CachedModuleAnalysis;

/* The analyses of one function, and the work that recomputing them may still take. */
typedef struct FunctionAnalyses {
    struct Ranges *ranges;
    struct ScalarEvolution *scev;
    bool has_computed_ranges;
    int64_t budget;
} FunctionAnalyses;

typedef struct AnalysisManager {
    Arena module_arena;
    ARRAY(CachedModuleAnalysis) module_analyses;
    uint64_t memory_version; /* of the module, when those were last discarded */

    Arena summary_arena;
    struct RangeSummary *range_summary; /* nullptr until it is requested */

    Arena function_arena;
    Map function_analyses; /* by function id */
    int64_t shared_work;   /* spent in the current pass, beyond the functions' own budgets */
} AnalysisManager;

/* ---- For analyses ---- */

/* The cached result of `compute`, which runs first if there is none. */
void *analysis_get_module_result(PassContext *context, ModuleAnalysis *compute);

FunctionAnalyses *analysis_get_function_results(PassContext *context, const Function *function);

/* Charges `cost`, in instructions visited, for a recomputation on behalf of `function`. Returns
 * false if the budget is exhausted; the caller must then use a conservative result. This
 * keeps a pass linear when it alternates between edits and queries. */
bool analysis_charge_budget(PassContext *context, const Function *function, int64_t cost);

/* An internal error unless every block of `function` has its terminator. */
void analysis_require_complete(const Function *function);

[[noreturn]] void analysis_report_stale_handle(const Function *function, const char *analysis);

/* Begins every query through a handle that was requested in CFG generation `generation`. */
static inline void analysis_begin_query(Function *function, uint64_t generation,
                                        const char *analysis) {
    if (!function_has_cfg_generation(function, generation))
        analysis_report_stale_handle(function, analysis);
    function->analyses.value_count = function->value_count;
}

/* ---- For the pass manager ---- */

/* Discards the module's analyses if a memory access has been edited, or if `is_module_changed`. */
void analysis_end_pass(PassContext *context, bool is_module_changed);

/* Function analyses that are requested within a scope are freed at its end. Scopes nest. */
typedef struct AnalysisScope {
    ArenaMark mark;
    Map function_analyses;
} AnalysisScope;

AnalysisScope analysis_enter_scope(AnalysisManager *manager);
void analysis_leave_scope(AnalysisManager *manager, AnalysisScope scope);

void analysis_manager_free(AnalysisManager *manager);
