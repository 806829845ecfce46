/* Recursion specialisation: gives a divide-and-conquer recursion a larger base case, without calls
 * or loops (Rugina and Rinard, "Recursion Unrolling for Divide and Conquer Programs", 2000).
 *
 *     int sum(int low, int n) {                   int sum.4(int low) {
 *         if (n == 1) return a[low];      =>          return a[low] + ... + a[low + 3];
 *         return sum(low, n / 2) +                }
 *                sum(low + n / 2, n / 2);         at each call:
 *     }                                           n == 4 && low is small ? sum.4(low) : sum(low, n)
 *
 * Most calls of such a recursion are in its last levels, where they do little work. Unfolded, those
 * levels have constant subscripts, so later passes keep the elements in registers. The new code is
 * the original, partially evaluated under the conditions that guard it. */
#include "ir/builder.h"
#include "opt/analysis/memory/effects.h"
#include "opt/interproc/dispatch.h"
#include "opt/interproc/unfold.h"
#include "opt/utilities/inliner.h"

enum { MAX_SIZE = 16, MIN_OUTER_SIZE = 4, MAX_ATTEMPTS = 8, MAX_DISPATCHES = 16 };
enum { MAX_UNFOLDED_INSTRS = 1000 };

typedef ARRAY(Unfolding) UnfoldingArray;

/* Makes `call` go to the unfolded function when its conditions hold. */
static void add_dispatch(Arena *scratch, Instr *call, int size_index, Unfolding unfolding) {
    Builder builder = builder_before(call);
    Value *size = constant_i32(builder.module, unfolding.size);
    Value *limit = constant_i32(builder.module, INDEX_LIMIT);
    ValueArray conditions = {};
    array_push(scratch, &conditions,
               build_compare(&builder, ICMP_EQ, instr_operand(call, size_index), size));
    for (int i = 0; i < call_get_argument_count(call); i++)
        if (unfolding.is_index[i])
            array_push(scratch, &conditions,
                       build_compare(&builder, ICMP_ULT, instr_operand(call, i), limit));
    call_add_dispatch(scratch, call, conditions, unfolding.function);
}

/* The largest power of two that fits; then 3 and 2, one of which halving reaches from any size. */
static UnfoldingArray unfold_sizes(PassContext *context, const CallGraph *graph,
                                   Function *function) {
    UnfoldingArray unfoldings = {};
    for (int size = MAX_SIZE; size >= 2; size = unfoldings.count ? MIN(size - 1, 3) : size / 2) {
        Unfolding unfolding = function_unfold(context, graph, function, size, MAX_UNFOLDED_INSTRS);
        if (unfolding.function) array_push(context->scratch, &unfoldings, unfolding);
    }
    return unfoldings;
}

static void specialise_function(PassContext *context, const CallGraph *graph, Function *function) {
    int size_index = function_find_size_parameter(context->scratch, function);
    InstrArray calls = function_get_call_sites(context->scratch, function);
    UnfoldingArray unfoldings = unfold_sizes(context, graph, function);
    if (!unfoldings.count)
        REMARK(context, &function->value,
               "did not specialise '%s': it is too large, or its data decide when a loop ends",
               function->value.name);
    FOR_EACH (unfolding, unfoldings) {
        REMARK(context, &function->value, "specialised '%s' for size %d", function->value.name,
               unfolding.size);
        /* While each conditional store still follows the load of its element. */
        pass_run_nested(context, "dce simplify-cfg if-convert", unfolding.function);
        FOR_EACH (call, calls)
            if (call->block->function == function ||
                (calls.count <= MAX_DISPATCHES && unfolding.size >= MIN_OUTER_SIZE))
                add_dispatch(context->scratch, call, size_index, unfolding);
    }
}

/* Callers go first, so that what they unfold has no dispatch yet. */
void specialise_recursion(PassContext *context) {
    const CallGraph *graph = module_get_call_graph(context);
    FunctionArray chosen = {};
    FOR_EACH (node, graph->bottom_up) {
        Function *function = node->function;
        if (node->is_recursive && chosen.count < MAX_ATTEMPTS && function_body_is_known(function) &&
            !function->signature->is_variadic && !function_get_frame_bytes(function) &&
            function_find_size_parameter(context->scratch, function) != NO_PARAMETER &&
            !function_get_effects(module_get_effects(context), function)->does_io)
            array_push(context->scratch, &chosen, function);
    }
    while (chosen.count) specialise_function(context, graph, array_pop(&chosen));
}
