/* Dead argument elimination: removes unused parameters from a signature.
 *
 *     int walk(int a[], int n, int unused)      =>      int walk(int a[], int n)
 *
 * Every call must be known, since all change with the function. Forwarding a parameter at the same
 * index of a recursive call is not a use. The call graph is visited bottom-up: removing an argument
 * may leave a parameter of the caller dead. */
#include "opt/analysis/control/call_graph.h"
#include "opt/interproc/signature.h"

static bool is_parameter_live(const Function *function, int index) {
    FOR_EACH_USE (use, function_parameter(function, index))
        if (call_get_callee(use->user) != function || use_get_index(use) != index) return true;
    return false;
}

void erase_dead_parameters(PassContext *context) {
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    FOR_EACH (node, nodes) {
        Function *function = node->function;
        if (function->signature->is_variadic || !function_callers_are_known(function)) continue;
        IntArray live_indices = {};
        for (int i = 0; i < function->parameter_count; i++)
            if (is_parameter_live(function, i)) array_push(context->scratch, &live_indices, i);
        if (live_indices.count == function->parameter_count) continue;
        REMARK(context, &function->value, "'%s' does not use %d of its parameters",
               function->value.name, function->parameter_count - live_indices.count);
        function_change_signature(context->scratch, function, live_indices, (ValueArray){});
    }
}
