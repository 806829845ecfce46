/* Automatic parallelisation: finds the outermost DOALL loops, and outlines each into a function.
 *
 * This is the first of two steps. The program stays serial and calls that function directly, so
 * alias analysis and the effect summaries lose no precision, and later passes optimise both copies
 * of the loop equally well. launch.c then adds the threads.
 *
 * The pool runs one loop at a time. So callers are visited first, and every function that a
 * parallel loop calls stays serial, as does one that another module, and so another thread, may
 * call. */
#include "opt/analysis/control/call_graph.h"
#include "opt/parallel/parallel_loop.h"
#include "opt/pass_budget.h"
#include "opt/utilities/loop_editing.h"
#include "opt/utilities/runtime_checks.h"

/* Bounds the analysis of one loop, and with it the cost of visiting a deep nest level by level. */
static constexpr int MAX_BLOCKS = 400;

typedef struct Paralleliser {
    PassContext *context;
    bool *has_local_arrays, *runs_on_threads; /* by symbol id; both are transitive over calls */
    Pool pool;                                /* zeroed until a loop needs it */
} Paralleliser;

static FunctionArray collect_callees(Arena *arena, const Loop *loop) {
    FunctionArray callees = {};
    FOR_EACH (block, loop->blocks)
        FOR_EACH_INSTR (instr, block)
            if (call_get_known_callee(instr))
                array_push(arena, &callees, call_get_known_callee(instr));
    return callees;
}

static bool is_too_large(const Loop *loop) {
    if (loop->blocks.count > MAX_BLOCKS) return true;
    FOR_EACH (block, loop->blocks)
        if (block_get_loop_depth(loop->forest, block) - loop->depth >= MAX_LEVELS) return true;
    return false;
}

/* Returns the reason why `loop` stays serial, or nullptr. */
static const char *plan_loop(Paralleliser *paralleliser, ScalarEvolution *scev, const Loop *loop,
                             ParallelLoop *parallel) {
    if (is_too_large(loop)) return "it is too large to analyse";
    if (!work_may_be_enough(scev, loop)) return "it does too little work";
    const char *failure_reason = parallel_loop_analyse(scev, loop, parallel);
    if (failure_reason) return failure_reason;
    /* Such a loop is usually short and entered often, so the test would dominate its cost. */
    if (loop->parent && !loop->children.count &&
        dependences_have_assumptions(parallel->dependences))
        return "it is an innermost loop that would need a run-time test";
    /* Such an array might overflow a worker's stack, or later move to static storage. */
    FunctionArray callees = collect_callees(scev->arena, loop);
    FOR_EACH (callee, callees)
        if (paralleliser->has_local_arrays[callee->value.id])
            return "it calls a function with a local array";
    if (!paralleliser->pool.state && !pool_add(scev->context->module, &paralleliser->pool))
        return "the module defines a symbol that the thread pool needs";
    FOR_EACH (callee, callees) paralleliser->runs_on_threads[callee->value.id] = true;
    return nullptr;
}

static void parallelise_function(Paralleliser *paralleliser, Function *function) {
    PassContext *context = paralleliser->context;
    if (!pass_can_visit_loops(function) || function_get_loops(function)->is_irreducible) return;
    pass_require_form(context, function, FORM_LCSSA);
    ScalarEvolution *scev = function_get_scev(context, function);
    ARRAY(ParallelLoop) plans = {};
    LoopArray worklist = {};
    FOR_EACH (root, scev->forest->roots) array_push(context->scratch, &worklist, root);
    FOR_EACH (loop, worklist) {
        if (loop_is_cold(loop)) continue;
        ParallelLoop parallel;
        const char *failure_reason = plan_loop(paralleliser, scev, loop, &parallel);
        if (failure_reason) {
            REMARK(context, loop_get_location(loop), "loop not parallelised: %s", failure_reason);
            FOR_EACH (inner, loop->children) array_push(context->scratch, &worklist, inner);
        } else {
            REMARK(context, loop_get_location(loop), "loop parallelised%s",
                   get_assumptions_remark(parallel.dependences));
            array_push(context->scratch, &plans, parallel);
        }
    }
    for (int i = 0; i < plans.count; i++) parallel_loop_prepare(&plans.items[i]);
    FOR_EACH (plan, plans) parallel_loop_outline(&plan, &paralleliser->pool);
}

void parallelise_loops(PassContext *context) {
    if (!context->min_parallel_work) return;
    const CallGraph *graph = module_get_call_graph(context);
    bool *has_local_arrays = NEW_ARRAY(context->scratch, bool, context->module->symbol_count);
    bool *runs_on_threads = NEW_ARRAY(context->scratch, bool, context->module->symbol_count);
    FOR_EACH (node, graph->bottom_up) {
        bool *has_array = &has_local_arrays[node->function->value.id];
        FOR_EACH_BLOCK (block, node->function)
            FOR_EACH_INSTR (instr, block) *has_array |= instr->opcode == OP_ALLOCA;
        FOR_EACH (callee, node->callees) *has_array |= has_local_arrays[callee->function->value.id];
    }
    Paralleliser paralleliser = {context, has_local_arrays, runs_on_threads, {}};
    for (int i = graph->bottom_up.count - 1; i >= 0; i--) {
        const CallNode *node = graph->bottom_up.items[i];
        if (runs_on_threads[node->function->value.id]) {
            FOR_EACH (callee, node->callees) runs_on_threads[callee->function->value.id] = true;
        } else if (!node->has_unknown_callers) {
            parallelise_function(&paralleliser, node->function);
        }
    }
}
