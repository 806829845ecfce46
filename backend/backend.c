/* The back end's pipeline. One function at a time goes from IR to assembly and is then freed, so
 * memory depends on the largest function, not on the module. */
#include "backend/allocator/allocator.h"
#include "backend/emit/assembly.h"
#include "backend/passes/passes.h"
#include "support/fatal.h"

typedef struct Stage {
    const char *name;
    void (*run)(MachineFunction *function);
    bool is_optimisation;
} Stage;

static void select_instructions(MachineFunction *function) {
    function->target->select(function);
}

static void finish_for_target(MachineFunction *function) {
    function->target->finish(function);
}

static const Stage STAGES[] = {
    {"select", select_instructions, false},  {"duplicate-returns", duplicate_returns, true},
    {"hoist", hoist_and_cse, true},          {"clean-up", remove_copies_and_dead_code, false},
    {"schedule", schedule_blocks, true},     {"isolate-phis", isolate_phis, true},
    {"allocate", allocate_registers, false}, {"frame", frame_build, false},
    {"layout", layout_blocks, false},        {"finish", finish_for_target, false},
    {"relax", relax_branches, false},
};

static void compile_function(MachineFunction *function, Buffer *out) {
    const BackendOptions *options = function->module->options;
    for (const Stage *stage = STAGES; stage < STAGES + COUNT_OF(STAGES); stage++) {
        if (stage->is_optimisation && !options->optimise) continue;
        if (stage->run == allocate_registers && options->emit_machine_ir) {
            machine_print_function(out, function);
            return;
        }
        stage->run(function);
        arena_reset(function->scratch);
    }
    if (options->optimise) record_clobbers(function);
    assembly_print_function(out, function);
}

static void compile_functions(MachineModule *module, Buffer *out) {
    Arena arena = {}, scratch = {};
    int count;
    Function **order = order_functions_bottom_up(module->arena, module->source, &count);
    for (int i = 0; i < count; i++) {
        compile_function(machine_function_create(module, order[i], &arena, &scratch), out);
        arena_reset(&arena);
    }
    arena_free(&arena);
    arena_free(&scratch);
}

void backend_compile(Module *source, const BackendOptions *options, Buffer *out) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(options);
    REQUIRE_NON_NULL(options->target);
    REQUIRE_NON_NULL(out);
    Arena arena = {};
    MachineModule *module = machine_module_create(&arena, source, options);
    if (options->emit_machine_ir) {
        compile_functions(module, out);
    } else {
        buffer_format(out, "%s\t.text\n", options->target->preamble);
        assembly_print_aliases(out, module);
        if (options->debug_info) debug_print_start(out, module);
        compile_functions(module, out);
        if (options->debug_info) debug_print_end(out, module);
        data_print(out, module);
    }
    arena_free(&arena);
}
