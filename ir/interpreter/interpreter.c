/* Starting and stopping a program, and reporting its runtime errors. */
#include "ir/interpreter/interpreter.h"

#include <stdio.h>
#include <stdlib.h>

#include "ir/interpreter/state.h"
#include "support/fatal.h"

/* A longer backtrace shows only this many calls at each end. */
enum { BACKTRACE_END = 5 };

[[noreturn]] void interpreter_exit(Interpreter *interpreter, int status) {
    interpreter->result.status = status & 0xff;
    longjmp(interpreter->on_exit, 1);
}

static void print_call(const Interpreter *interpreter, const Instr *instr) {
    fprintf(interpreter->options.errors, "    in %s", instr->block->function->value.name);
    if (instr->line)
        fprintf(interpreter->options.errors, " at %s:%d", interpreter->module->source_path,
                instr->line);
    fputc('\n', interpreter->options.errors);
}

static void print_backtrace(const Interpreter *interpreter) {
    const Step *step = interpreter->step;
    const Activation *innermost = interpreter->activation;
    for (const Activation *activation = innermost; activation;
         step = activation->call, activation = activation->caller) {
        int inner_count = innermost->depth - activation->depth;
        if (inner_count < BACKTRACE_END || activation->depth < BACKTRACE_END)
            print_call(interpreter, step->origin);
        else if (inner_count == BACKTRACE_END)
            fprintf(interpreter->options.errors, "    ... %d more\n",
                    activation->depth + 1 - BACKTRACE_END);
    }
}

[[noreturn]] void interpreter_report_error(Interpreter *interpreter, const char *format, ...) {
    interpreter->result.has_runtime_error = true;
    fflush(interpreter->options.output);
    fputs(interpreter->module->source_path, interpreter->options.errors);
    if (interpreter->step && interpreter->step->origin->line)
        fprintf(interpreter->options.errors, ":%d", interpreter->step->origin->line);
    fputs(": runtime error: ", interpreter->options.errors);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(interpreter->options.errors, format, arguments);
    va_end(arguments);
    fputc('\n', interpreter->options.errors);
    if (interpreter->step) print_backtrace(interpreter);
    interpreter_exit(interpreter, RUNTIME_ERROR_STATUS);
}

static void run_main(Interpreter *interpreter) {
    if (setjmp(interpreter->on_exit)) return;
    const Value *main_function = module_find_symbol(interpreter->module, "main");
    if (!main_function || !as_function(main_function) ||
        function_is_declaration(as_function(main_function)))
        interpreter_report_error(interpreter, "there is no function 'main' to run");
    /* The system supplies these pages only as they are touched. */
    interpreter->stack = interpreter->stack_top = calloc(1, STACK_BYTES);
    if (!interpreter->stack)
        interpreter_report_error(interpreter, "there is no memory for the stack");
    objects_create_symbols(interpreter);
    interpreter_exit(interpreter, (int)function_execute(interpreter, as_function(main_function)));
}

/* A handler may call exit, or register another. */
static void run_exit_handlers(Interpreter *interpreter) {
    setjmp(interpreter->on_exit);
    while (interpreter->exit_handlers.count && !interpreter->result.has_runtime_error) {
        interpreter->activation = nullptr;
        interpreter->step = nullptr;
        function_execute(interpreter, array_pop(&interpreter->exit_handlers));
    }
}

InterpreterResult interpreter_run_module(Module *module, const InterpreterOptions *options) {
    Interpreter interpreter = {.module = module, .options = *options};
    run_main(&interpreter);
    run_exit_handlers(&interpreter);
    library_close_files(&interpreter);
    fflush(options->output);
    library_report_timers(&interpreter);
    objects_free(&interpreter);
    free(interpreter.stack);
    arena_free(&interpreter.arena);
    return interpreter.result;
}

int module_interpret(Module *module) {
    REQUIRE_NON_NULL(module);
    InterpreterOptions options = {
        .input = stdin, .output = stdout, .errors = stderr, .allows_files = true};
    return interpreter_run_module(module, &options).status;
}
