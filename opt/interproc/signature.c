/* A signature is immutable, so the body moves to a new function, which takes the old one's name. */
#include "opt/interproc/signature.h"

#include "ir/builder.h"
#include "opt/utilities/inliner.h"

static void redirect_call(Arena *scratch, Instr *call, Function *callee, IntArray kept_indices,
                          ValueArray globals) {
    Builder builder = builder_before(call);
    ValueArray arguments = {};
    FOR_EACH (index, kept_indices) array_push(scratch, &arguments, instr_operand(call, index));
    FOR_EACH (global, globals)
        array_push(scratch, &arguments, build_load(&builder, as_global(global)->contents, global));
    Instr *replacement = build_call(&builder, callee, arguments.items, arguments.count);
    instr_replace(call, value_set_name(&replacement->value, call->value.name));
}

Function *function_change_signature(Arena *scratch, Function *old, IntArray kept_indices,
                                    ValueArray globals) {
    ARRAY(const Type *) types = {};
    FOR_EACH (index, kept_indices) array_push(scratch, &types, old->signature->fields[index]);
    FOR_EACH (global, globals) array_push(scratch, &types, as_global(global)->contents);
    const Type *signature =
        type_function(old->module, function_get_result_type(old), types.items, types.count, false);
    Function *function = function_create_like(scratch, old, "new", signature);
    FOR_EACH_USE (use, &old->value)
        redirect_call(scratch, use->user, function, kept_indices, globals);
    function_move_body(old, function);
    FOR_EACH (index, kept_indices) {
        function_parameter(function, index_index)->name = function_parameter(old, index)->name;
        value_replace_uses(function_parameter(old, index),
                           function_parameter(function, index_index));
    }
    function_erase(old);
    symbol_rename(function->module, &function->value, old->value.name);
    return function;
}
