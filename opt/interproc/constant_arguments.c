/* Interprocedural constant propagation: replaces a parameter to which every call passes the same
 * constant or global.
 *
 *     int sum(int a[], int n) { ... a[i] ... n ... }      =>      ... table[i] ... 100 ...
 *     sum(table, 100); sum(table, 100);
 *
 * Every call must be known. A recursive call that forwards the parameter unchanged adds no value.
 * The call graph is visited top-down, so one run propagates a constant along a whole chain. */
#include "opt/analysis/control/call_graph.h"

/* The meet of argument `index` over all calls, or nullptr if that is not a constant. */
static Value *find_constant_argument(const Function *function, int index) {
    Value *constant = nullptr;
    FOR_EACH_USE (use, &function->value) {
        Value *argument = instr_operand(use->user, index);
        if (argument == function_parameter(function, index) || argument->kind == VALUE_UNDEF)
            continue;
        if (value_is_local(argument) || (constant && constant != argument)) return nullptr;
        constant = argument;
    }
    return constant;
}

static void propagate_arguments(PassContext *context, Function *function) {
    if (!function_callers_are_known(function)) return;
    for (int i = 0; i < function->parameter_count; i++) {
        Value *parameter = function_parameter(function, i);
        Value *constant =
            value_is_unused(parameter) ? nullptr : find_constant_argument(function, i);
        if (!constant) continue;
        REMARK(context, &function->value, "every call of '%s' passes the same argument %d",
               function->value.name, i + 1);
        value_replace_uses(parameter, constant);
    }
}

void propagate_call_constants(PassContext *context) {
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    for (int i = nodes.count - 1; i >= 0; i--)
        propagate_arguments(context, nodes.items[i]->function);
}
