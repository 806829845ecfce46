/* Two passes that reduce the number of calls in a recursion.
 *
 * `inline-recursion` inlines a small function into itself, so one call does several levels of the
 * work. `peel-calls` is partial inlining: it copies only the base case to each call site.
 *
 *     void visit(int node) {
 *         if (node == 0) return;          =>        if (left[node] != 0) visit(left[node]);
 *         ... visit(left[node]); ...
 *
 * In a tree recursion about half of all calls are base cases. The copied tests have no side effect,
 * so if they lead to no return, the call can still be made. Once every caller has the tests, they
 * are removed from the function. */
#include "opt/interproc/early_exit.h"
#include "opt/utilities/inliner.h"

enum { MAX_INLINED_SIZE = 48, MAX_TOTAL_SIZE = 150, MAX_LEVELS = 2 };
enum { MAX_PEELED_CALLS = 16, MAX_FUNCTIONS = 64 };

/* Both passes grow the code, so they transform at most MAX_FUNCTIONS functions. */
static FunctionArray find_recursions(PassContext *context) {
    FunctionArray functions = {};
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    FOR_EACH (node, nodes)
        if (node->is_recursive && function_body_is_known(node->function) &&
            !node->function->signature->is_variadic && functions.count < MAX_FUNCTIONS)
            array_push(context->scratch, &functions, node->function);
    return functions;
}

/* ---- Inlining a function into itself ---- */

static void inline_into_itself(PassContext *context, Function *function) {
    int size = function_get_size(function);
    if (size > MAX_INLINED_SIZE || function_get_frame_bytes(function) > 0) {
        REMARK(context, &function->value, "did not inline '%s' into itself: %s",
               function->value.name,
               size > MAX_INLINED_SIZE ? "it is too large" : "it has local arrays");
        return;
    }
    Function *body = nullptr;
    for (int level = 0, total = size; level < MAX_LEVELS; level++) {
        InstrArray calls = function_get_self_calls(context->scratch, function);
        total += calls.count * size;
        if (!calls.count || total > MAX_TOTAL_SIZE) break;
        if (!body) body = function_clone(context->scratch, function, "body");
        FOR_EACH (call, calls) inline_call(context->scratch, call, body);
    }
    if (!body) return;
    REMARK(context, &function->value, "inlined '%s' into itself", function->value.name);
    function_erase(body);
}

void inline_recursion(PassContext *context) {
    FunctionArray functions = find_recursions(context);
    FOR_EACH (function, functions) inline_into_itself(context, function);
}

/* ---- Peeling the base case ---- */

static void peel_base_case(PassContext *context, Function *function) {
    Arena *scratch = context->scratch;
    InstrArray calls = function_get_call_sites(scratch, function);
    if (calls.count > MAX_PEELED_CALLS) return;
    if (!function_find_early_exits(scratch, function).count) {
        REMARK(context, &function->value, "'%s' has no early exit to inline", function->value.name);
        return;
    }
    REMARK(context, &function->value, "inlined the base case of '%s' into its callers",
           function->value.name);
    Function *body = function_clone(scratch, function, "body");
    BlockArray exits = function_find_early_exits(scratch, body);
    if (function_callers_are_known(function)) function_remove_early_exits(scratch, function);
    FOR_EACH (call, calls) inline_blocks(scratch, call, exits);
    function_erase(body);
}

void peel_base_cases(PassContext *context) {
    FunctionArray functions = find_recursions(context);
    FOR_EACH (function, functions) peel_base_case(context, function);
}
