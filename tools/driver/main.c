/* The weft command. `compile` is the whole pipeline:
 *
 *     source -> front end -> alloca IR -> passes -> back end -> assembly -> assembler and linker */
#define _POSIX_C_SOURCE 200809L
#include <stdlib.h>

#include "backend/backend.h"
#include "frontend/frontend.h"
#include "ir/binary/binary.h"
#include "ir/data_limits.h"
#include "ir/interpreter/observer.h"
#include "ir/text/printer.h"
#include "ir/verifier.h"
#include "support/fatal.h"
#include "tools/driver/files.h"
#include "tools/driver/input.h"
#include "tools/driver/page.h"
#include "tools/driver/profile.h"
#include "tools/driver/report.h"
#include "tools/driver/status.h"
#include "tools/driver/toolchain.h"
#include "tools/view/graphviz.h"

/* Everything that one run of the command holds. */
typedef struct Compilation {
    Arena arena;
    Options options;
    BackendOptions backend;
    Report report;
    Input input;
    Module *module;
    Buffer output;
    Buffer program_input; /* standard input, if the program is to run more than once */
} Compilation;

static const MachineModel *require_model(const Target *target, const char *core) {
    const MachineModel *model = target_find_model(target, core);
    if (model) return model;
    Buffer names = {};
    for (int i = 0; target_get_model_name(target, i); i++)
        buffer_format(&names, "%s%s", i ? ", " : "", target_get_model_name(target, i));
    fail(STATUS_USAGE, "unknown core '%s' for %s; -mtune accepts %s", core, target_get_name(target),
         buffer_text(&names));
}

static BackendOptions get_backend_options(const Options *options) {
    BackendOptions backend = {
        .target = target_find(options->target),
        .optimise = options->optimise,
        .debug_info = options->debug_info,
        .verify_allocation = options->verify_each,
        .minimum_registers = options->minimum_registers,
        .emit_machine_ir = options->output_kind == OUTPUT_MACHINE_IR,
    };
    if (!backend.target)
        fail(STATUS_USAGE, "unknown target '%s': the targets are riscv64 and x86_64",
             options->target);
    const char *march = options->architecture;
    if (march && !target_parse_march(backend.target, march, &backend.extensions))
        fail(STATUS_USAGE, "unknown architecture '%s' for %s, which has %s", march, options->target,
             target_get_march_help(backend.target));
    if (options->core) backend.model = require_model(backend.target, options->core);
    return backend;
}

/* --target selects it, or else the module's target triple does. `module` may be nullptr. */
static void select_target(Compilation *compilation, const Module *module) {
    Options *options = &compilation->options;
    const char *triple = module ? module->target_triple : nullptr;
    if (!options->target)
        options->target = triple ? target_get_name(target_find_by_triple(triple)) : "riscv64";
    compilation->backend = get_backend_options(options);
}

static void optimise(Compilation *compilation, Recorder *recorder) {
    const Options *options = &compilation->options;
    Buffer errors = {};
    if (options->verify_each && !module_verify(compilation->module, &errors))
        internal_error("invalid IR before any pass\n%s", buffer_text(&errors));
    TargetCosts costs = backend_get_costs(&compilation->backend);
    PassOptions pass_options = {.target = &costs,
                                .min_parallel_work = options->min_parallel_work,
                                .verify_each = options->verify_each,
                                .disabled = options->disabled_passes,
                                .observer =
                                    report_observer(&compilation->report, compilation->module)};
    if (options->check_analyses) {
        file_read("-", &compilation->program_input);
        pass_options.check_input = &compilation->program_input;
    }
    if (recorder) pass_options.observer = recorder_pass_observer(recorder, pass_options.observer);
    passes_run(compilation->module, options->passes, &pass_options);
}

static void write_page(Compilation *compilation, Recorder *recorder) {
    Buffer assembly = {};
    compilation->backend.observer = recorder_backend_observer(recorder);
    backend_compile(compilation->module, &compilation->backend, &assembly);
    buffer_free(&assembly);
    Source *source = &compilation->input.source;
    bool has_source = strcmp(source->path, compilation->module->source_path) == 0;
    page_write(&compilation->arena, recorder, has_source ? source : nullptr, &compilation->output);
}

static int interpret(Compilation *compilation) {
    InterpreterOptions streams = {
        .input = stdin, .output = stdout, .errors = stderr, .allows_files = true};
    if (compilation->options.check_analyses)
        streams.input = require_memory(
            fmemopen(compilation->program_input.bytes, compilation->program_input.length, "r"));
    return interpreter_run_module(compilation->module, &streams).status;
}

/* The static C library cannot address data beyond the limit. Only IR files can exceed it, and their
 * object files still link dynamically, so this applies only if Weft links the program. */
static bool check_data_size(const Module *module) {
    int64_t size = 0;
    FOR_EACH_GLOBAL (global, module) {
        if (!global->is_declaration) size += global->contents->size;
        if (size <= MAX_DATA_BYTES) continue;
        if (global->line)
            fprintf(stderr, "%s:%d: ", module->source_path, global->line);
        else
            fputs("weft: ", stderr);
        fprintf(stderr,
                "error: with '%s', the globals pass the limit of 2 GB for a static executable; "
                "compile with -c and link dynamically\n",
                global->value.name);
        return false;
    }
    return true;
}

static int get_exit_status(bool succeeded) {
    return succeeded ? STATUS_SUCCESS : STATUS_ERROR;
}

/* Leaves its result in job->output, and returns the exit status. */
static int compile(Compilation *compilation) {
    OutputKind output_kind = compilation->options.output_kind;
    Source *source = &compilation->input.source;
    Diagnostics *diagnostics = &compilation->input.diagnostics;
    if (output_kind == OUTPUT_TOKENS)
        return get_exit_status(frontend_print_tokens(source, diagnostics, &compilation->output));
    if (output_kind == OUTPUT_AST)
        return get_exit_status(frontend_print_ast(source, diagnostics, &compilation->output));
    if (output_kind == OUTPUT_CHECK &&
        input_get_form(compilation->options.inputs.items[0]) == INPUT_SYSY)
        return get_exit_status(frontend_check(source, diagnostics));

    compilation->module = input_to_module(&compilation->input, &compilation->options);
    if (compilation->module && !compilation->backend.target)
        select_target(compilation, compilation->module);
    if (!compilation->module || output_kind == OUTPUT_CHECK)
        return get_exit_status(compilation->module);
    if (!profile_prepare_module(compilation->module, &compilation->options, diagnostics))
        return STATUS_ERROR;
    report_stage(&compilation->report, "front-end");

    Recorder *recorder = output_kind == OUTPUT_HTML
                             ? recorder_start(&compilation->arena, compilation->module)
                             : nullptr;
    optimise(compilation, recorder);
    bool is_linked = output_kind == OUTPUT_RUN || output_kind == OUTPUT_EXECUTABLE;
    if (is_linked && !check_data_size(compilation->module)) return STATUS_ERROR;

    switch (output_kind) {
    case OUTPUT_INTERPRET: return interpret(compilation);
    case OUTPUT_IR: module_print(&compilation->output, compilation->module); break;
    case OUTPUT_IR_BINARY: module_write_binary(&compilation->output, compilation->module); break;
    case OUTPUT_CFG: graphviz_print_cfg(&compilation->output, compilation->module); break;
    case OUTPUT_DOMINATOR_TREE:
        graphviz_print_dominators(&compilation->output, compilation->module);
        break;
    case OUTPUT_HTML: write_page(compilation, recorder); break;
    default: backend_compile(compilation->module, &compilation->backend, &compilation->output);
    }
    report_stage(&compilation->report, "back-end");
    return STATUS_SUCCESS;
}

static void write_output(Compilation *compilation) {
    const Options *options = &compilation->options;
    if (options->output_kind == OUTPUT_RUN)
        toolchain_run(&compilation->arena, options, &compilation->output);
    else if (options->output_kind == OUTPUT_OBJECT || options->output_kind == OUTPUT_EXECUTABLE)
        toolchain_build(&compilation->arena, options, &compilation->output);
    else if (options->output)
        file_write(options->output, &compilation->output, FILE_DATA);
}

int main(int count, char **arguments) {
    static Compilation compilation; /* never freed: ending the process does that faster */
    compilation.options = options_parse(&compilation.arena, count, arguments);
    if (compilation.options.target ||
        input_get_form(compilation.options.inputs.items[0]) == INPUT_SYSY)
        select_target(&compilation, nullptr);
    compilation.report = report_start(&compilation.arena, &compilation.options);
    files_protect_inputs(&compilation.options);
    input_open(&compilation.input, &compilation.options);

    int status = compile(&compilation);
    report_times(&compilation.report);
    if (status == STATUS_SUCCESS) write_output(&compilation);
    return status;
}
