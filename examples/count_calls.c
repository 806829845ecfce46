/* A pass of your own: makes a SysY program count the calls of each of its functions, and print the
 * counts when main returns. The instrumented program is then optimised and interpreted.
 *
 *     cc -I. examples/count_calls.c build/libweft.a -lm -o count_calls
 *     ./count_calls examples/primes.sy */
#include "backend/backend.h"
#include "frontend/frontend.h"
#include "ir/builder.h"
#include "ir/interpreter/interpreter.h"
#include "opt/pass_manager.h"

static Value *create_string(Module *module, const char *text) {
    int64_t length = (int64_t)strlen(text);
    Global *string =
        global_create(module, "text", type_array(module, &type_i8, length + 1), LINKAGE_PRIVATE);
    for (int i = 0; i < length; i++)
        global_add_datum(module, string,
                         (Datum){.offset = i, .type = &type_i8, .bits = (int8_t)text[i]});
    return &string->value;
}

static Function *declare_putf(Module *module) {
    Value *known = module_find_symbol(module, "putf");
    const Type *signature =
        type_function(module, &type_void, (const Type *[]){&type_pointer}, 1, true);
    return known ? as_function(known)
                 : function_create(module, "putf", signature, LINKAGE_EXTERNAL);
}

/* Returns the counter, which the function now increments on entry. */
static Value *add_counter(Function *function) {
    Value *counter = &global_create(function->module, "calls", &type_i32, LINKAGE_INTERNAL)->value;
    Builder builder = builder_at_start(function->entry);
    Value *calls = build_load(&builder, &type_i32, counter);
    build_store(&builder, build_with_integer(&builder, OP_ADD, calls, 1), counter);
    return counter;
}

static void report_before_returns(Function *start, Value *format, Value *counter) {
    FOR_EACH_BLOCK (block, start) {
        if (block->last->opcode != OP_RETURN) continue;
        Builder builder = builder_before(block->last);
        Value *arguments[] = {format, build_load(&builder, &type_i32, counter)};
        build_call(&builder, declare_putf(start->module), arguments, 2);
    }
}

static void count_calls(PassContext *context) {
    Module *module = context->module;
    Function *start = as_function(module_find_symbol(module, "main"));
    FOR_EACH_FUNCTION (function, module) {
        if (function_is_declaration(function)) continue;
        const char *text = arena_format(context->scratch, "%s: %%d calls\n", function->value.name);
        Value *counter = add_counter(function);
        report_before_returns(start, create_string(module, text), counter);
    }
}

static const Pass COUNT_CALLS = {.name = "count-calls",
                                 .purpose = "counts the calls of each function",
                                 .run_on_module = count_calls};

static int instrument_and_run(Module *module) {
    PassArray passes = {0};
    array_push(&module->arena, &passes, &COUNT_CALLS);
    passes_named(&module->arena, FULL_PIPELINE, &passes);
    TargetCosts costs = target_costs(target_find("riscv64"), 0);
    passes_run(module, passes, &(PassOptions){.target = &costs, .verify_each = true});
    return module_interpret(module);
}

int main(int count, char **arguments) {
    if (count != 2) {
        fputs("usage: count_calls FILE.sy\n", stderr);
        return 2;
    }
    Source source;
    Diagnostics diagnostics = diagnostics_create(stderr);
    const char *cause = source_read(&source, arguments[1]);
    if (cause)
        diagnostics_error(&diagnostics, NO_FILE, "cannot read '%s': %s", arguments[1], cause);
    diagnostics.source = &source;
    Module *module = cause ? NULL : frontend_compile(&source, &diagnostics);
    int status = module ? instrument_and_run(module) : 1;
    if (module) module_free(module);
    source_free(&source);
    return status;
}
