/* Runs each outlined body (see outline.c) on all the threads, by fork and join.
 *
 *     body(a, n);    =>    saved_a = a; saved_n = n; fork(job); body(a, n); join();
 *                          job():  body(saved_a, saved_n);
 *
 * The pool assigns each iteration to exactly one caller, so the result is that of a single call.
 * This pass runs last, because it passes addresses to code that no analysis can follow. */
#include "opt/analysis/control/call_graph.h"
#include "opt/parallel/pool.h"

static void launch_call(PassContext *context, const Pool *pool, Instr *call) {
    Module *module = context->module;
    Function *job = function_create(
        module, "weft.job", type_function(module, &type_void, nullptr, 0, false), LINKAGE_INTERNAL);
    job->attributes = FUNCTION_THREAD_POOL | (call_get_callee(call)->attributes & FRAME_ATTRIBUTES);
    Builder caller = builder_before(call);
    Builder worker = builder_at_end(block_create(job, "entry", nullptr));
    int count = call_get_argument_count(call);
    Value **arguments = NEW_ARRAY(context->scratch, Value *, count);
    for (int i = 0; i < count; i++) {
        Value *argument = instr_operand(call, i);
        Global *saved = global_create(module, "weft.argument", argument->type, LINKAGE_PRIVATE);
        build_store(&caller, argument, &saved->value);
        arguments[i] = build_load(&worker, argument->type, &saved->value);
    }
    build_call(&worker, call_get_callee(call), arguments, count);
    build_return(&worker, nullptr);

    Value *saved_errno = &build_call(&caller, pool->fork, (Value *[]){&job->value}, 1)->value;
    caller = builder_after(call);
    build_call(&caller, pool->join, &saved_errno, 1);
}

void launch_threads(PassContext *context) {
    if (!context->min_parallel_work) return;
    Pool pool = pool_find(context->module);
    /* In IR that is compiled a second time, `fork` is already in use. */
    if (!pool.fork || !pool.join || !value_is_unused(&pool.fork->value)) return;
    FOR_EACH_FUNCTION (function, context->module) {
        if (!(function->attributes & FUNCTION_PARALLEL_BODY)) continue;
        InstrArray calls = function_get_call_sites(context->scratch, function);
        FOR_EACH (call, calls) launch_call(context, &pool, call);
    }
    pool_set_semaphore_effects(context->module, MEMORY_ANY);
}
