/* Checks the effect summaries: what each call in progress may read, write and call, and which
 * objects a function's pointer parameters may point into. */
#include "opt/analysis/check/state.h"
#include "opt/analysis/memory/effects.h"

/* An event is tested against the summaries of this many of the innermost calls. */
enum { MAX_ACTIVATIONS = 4 };

static bool allows_access(const Checker *checker, const Activation *activation, Bits pointer,
                          PointerUse use) {
    const Function *function = activation_get_function(activation);
    const FunctionEffects *summary =
        function_get_effects(module_get_effects(checker->context), function);
    const Value *origin = interpreter_get_origin(checker->interpreter, pointer);
    if (!origin || activation_owns_pointer(checker->interpreter, activation, pointer)) return true;
    GlobalSet globals = use == POINTER_READ ? summary->reads : summary->writes;
    const Global *global = as_global(origin);
    if (global ? global->is_constant || global_set_has(globals, global)
               : global_set_has_unknown(globals))
        return true;
    for (int i = 0; i < function->parameter_count; i++) {
        const Value *parameter = function_parameter(function, i);
        unsigned uses = summary->parameters ? summary->parameters[i] : summary->any_parameter;
        if (parameter->type == &type_pointer && uses & (use | POINTER_ESCAPES) &&
            interpreter_pointers_share_object(
                pointer, activation_get_value(checker->interpreter, activation, parameter)))
            return true;
    }
    return false;
}

static void test_access(const Checker *checker, const Value *address, PointerUse use) {
    Bits pointer = checker_get_value(checker, address);
    const Activation *activation = checker->activation;
    for (int i = 0; activation && i < MAX_ACTIVATIONS; i++) {
        if (!allows_access(checker, activation, pointer, use))
            checker_fail(checker, &checker->instr->value,
                         "the effect summary of '%s' does not allow this %s",
                         activation_get_function(activation)->value.name,
                         use == POINTER_READ ? "read" : "write");
        activation = activation_get_caller(activation);
    }
}

static void test_external_call(const Checker *checker, const Function *callee) {
    const Activation *activation = checker->activation;
    for (int i = 0; activation && i < MAX_ACTIVATIONS; i++) {
        const Function *caller = activation_get_function(activation);
        const FunctionEffects *summary =
            function_get_effects(module_get_effects(checker->context), caller);
        if (!summary->does_io || (callee->attributes & FUNCTION_TIMER && !summary->may_call_timer))
            checker_fail(checker, &checker->instr->value,
                         "the effect summary of '%s' does not allow this call", caller->value.name);
        activation = activation_get_caller(activation);
    }
}

static void test_parameters(const Checker *checker, const Function *function) {
    const Effects *effects = module_get_effects(checker->context);
    for (int i = 0; i < function->parameter_count; i++) {
        const Value *parameter = function_parameter(function, i);
        if (parameter->type != &type_pointer || value_is_unused(parameter)) continue;
        Bits pointer = checker_get_value(checker, parameter);
        const Value *origin = interpreter_get_origin(checker->interpreter, pointer);
        if (!origin) continue;
        if (as_global(origin) &&
            !global_set_has(pointer_get_globals(effects, parameter), as_global(origin)))
            checker_fail(checker, parameter, "the parameter cannot point into '%s', but it does",
                         origin->name);
        for (int j = 0; j < i; j++) {
            const Value *other = function_parameter(function, j);
            if (other->type == &type_pointer &&
                interpreter_pointers_share_object(pointer, checker_get_value(checker, other)) &&
                !pointers_may_share_object(effects, parameter, other))
                checker_fail(checker, parameter,
                             "the parameter does not alias parameter %d, but they share an object",
                             j);
        }
    }
}

void check_effect_summaries(Checker *checker) {
    const Instr *instr = checker->instr;
    const Function *function = instr->block->function, *callee = call_get_callee(instr);
    if (instr == function->entry->first) test_parameters(checker, function);
    if (callee && function_is_declaration(callee)) test_external_call(checker, callee);
    if (instr->opcode == OP_LOAD || instr->opcode == OP_STORE)
        test_access(checker, instr_get_address(instr),
                    instr->opcode == OP_LOAD ? POINTER_READ : POINTER_WRITTEN);
    bool is_block_operation = instr->opcode == OP_MEMSET || instr->opcode == OP_MEMCPY;
    if (!is_block_operation || !checker_get_value(checker, instr_operand(instr, 2))) return;
    test_access(checker, instr_operand(instr, 0), POINTER_WRITTEN);
    if (instr->opcode == OP_MEMCPY) test_access(checker, instr_operand(instr, 1), POINTER_READ);
}
