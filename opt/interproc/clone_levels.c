/* Procedure cloning (Cooper, Hall and Kennedy, "Procedure Cloning", 1992) by depth: the first
 * levels of a search get a copy each, in which the depth is a constant.
 *
 *     void place(int row) {                       void place.2() {
 *         ... while (i < row) test(i);    =>          ... test(0); test(1);
 *         ... place(row + 1);                         ... place.3();
 *     }                                           }
 *
 * Each copy is called only with the depth that it assumes, and the last calls the original. The
 * code grows, so this is done only if the depth bounds a loop. That loop can then be unrolled
 * fully, where its exit would be mispredicted as the depth changes. */
#include "opt/interproc/clone_levels.h"

#include "ir/analysis/loops.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/effects.h"
#include "opt/utilities/inliner.h"

enum { MAX_SIZE = 80, MAX_DEPTH = 12, MAX_FUNCTIONS = 4 };

bool parameter_bounds_loop(const Value *parameter, bool includes_callees) {
    const LoopForest *forest = function_get_loops(as_parameter(parameter)->function);
    FOR_EACH_USE (use, parameter) {
        const Instr *test = use->user;
        const Function *callee = includes_callees ? call_get_known_callee(test) : nullptr;
        if (callee && use_get_index(use) < callee->parameter_count &&
            parameter_bounds_loop(function_parameter(callee, use_get_index(use)), false))
            return true;
        const Loop *loop = block_get_loop(forest, test->block);
        if (test->opcode != OP_ICMP || !loop || loop->header != test->block || loop->children.count)
            continue;
        const Instr *counter = as_opcode(instr_operand(test, 1 - use_get_index(use)), OP_PHI);
        for (int i = 0; counter && counter->block == loop->header && i < counter->operand_count;
             i++)
            if (as_constant(instr_operand(counter, i))) return true;
    }
    return false;
}

/* The parameter that `outer` sets to a small constant and `inner` increments, or nullptr. */
static Value *find_depth(Function *function, const Instr *outer, const Instr *inner,
                         int64_t *depth) {
    for (int i = 0; i < function->parameter_count; i++) {
        Value *parameter = function_parameter(function, i), *base;
        int64_t step;
        if (match_integer(instr_operand(outer, i), depth) && *depth >= 0 && *depth < MAX_DEPTH &&
            match_with_integer(instr_operand(inner, i), OP_ADD, &base, &step) &&
            base == parameter && step == 1 && parameter_bounds_loop(parameter, false))
            return parameter;
    }
    return nullptr;
}

/* nullptr unless `caller` has exactly one call of `callee`. */
static Instr *find_only_call(Arena *scratch, const Function *caller, const Function *callee) {
    InstrArray all = function_get_call_sites(scratch, callee), calls = {};
    FOR_EACH (call, all)
        if (call->block->function == caller) array_push(scratch, &calls, call);
    return calls.count == 1 ? calls.items[0] : nullptr;
}

/* Returns whether it made any copy. */
static bool clone_function(PassContext *context, Function *function) {
    Arena *scratch = context->scratch;
    InstrArray calls = function_get_call_sites(scratch, function);
    const Instr *inner = find_only_call(scratch, function, function);
    if (calls.count != 2 || !inner || function_get_size(function) > MAX_SIZE) return false;
    Instr *call = calls.items[calls.items[0] == inner];
    int64_t depth;
    const Value *parameter = find_depth(function, call, inner, &depth);
    if (!parameter) return false;
    REMARK(context, &function->value, "copied '%s' once for each depth", function->value.name);
    module_get_effects(context); /* while the call graph is whole, for the nested passes */
    for (; call && depth < MAX_DEPTH; depth++) {
        Function *copy = function_clone(scratch, function, arena_format(scratch, "%d", (int)depth));
        value_replace_uses(function_parameter(copy, parameter->id),
                           constant_integer(context->module, parameter->type, depth));
        instr_set_operand(call, call_get_argument_count(call), &copy->value);
        pass_run_nested(context, "cleanup", copy);
        call = find_only_call(scratch, copy, function);
    }
    if (function_callers_are_known(function) && value_has_one_use(&function->value))
        function_erase(function);
    return true;
}

void clone_recursion_levels(PassContext *context) {
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    int count = 0;
    FOR_EACH (node, nodes)
        if (node->is_recursive && count < MAX_FUNCTIONS && function_body_is_known(node->function) &&
            !node->function->signature->is_variadic)
            count += clone_function(context, node->function);
}
