/* Prints the results of the memory analyses for a SysY program.
 *
 *     print_memory PASSES FILE.sy
 *
 * The passes run first. The queries are about the function called `tested`. */
#include <stdio.h>

#include "opt/analysis/loops/carried_memory.h"
#include "opt/analysis/loops/dependence.h"
#include "opt/analysis/memory/effects.h"
#include "opt/analysis/memory/memory_ssa.h"
#include "tests/opt/pass_runner.h"

static InstrArray list_accesses(PassContext *context, Function *function) {
    InstrArray accesses = {};
    if (strcmp(function->value.name, "tested") != 0) return accesses;
    FOR_EACH (block, function_get_order(function)->blocks)
        FOR_EACH_INSTR (instr, block)
            if (instr_get_address(instr)) array_push(context->scratch, &accesses, instr);
    return accesses;
}

static void print_effects(PassContext *context, Function *function) {
    const FunctionEffects *summary = function_get_effects(module_get_effects(context), function);
    printf("effects %s:", function->value.name);
    FOR_EACH_GLOBAL (global, context->module) {
        if (global_set_has(summary->reads, global)) printf(" reads-%s", global->value.name);
        if (global_set_has(summary->writes, global)) printf(" writes-%s", global->value.name);
    }
    printf("%s%s%s\n", summary->any_parameter & POINTER_WRITTEN ? " writes-parameter" : "",
           summary->does_io ? " io" : "", summary->may_not_return ? " may-not-return" : "");
}

/* Compares each access with the first. */
static void print_aliases(PassContext *context, Function *function) {
    static const char *const NAMES[] = {"no", "may", "must"};
    InstrArray accesses = list_accesses(context, function);
    for (int i = 1; i < accesses.count; i++) {
        Location first = access_get_location(accesses.items[0]);
        Location other = access_get_location(accesses.items[i]);
        printf("alias %s\n", NAMES[locations_overlap(context, &first, &other)]);
    }
}

static void print_definitions(MemorySsa *memory, Instr *load, const char *prefix) {
    Availability available;
    printf("%s", prefix);
    if (!memory_find_value(memory, memory_get_location(memory, load), load->value.type, load,
                           &available))
        printf(" unknown");
    else
        FOR_EACH (definition, available.definitions)
            printf(" %d",
                   as_constant(definition.value) ? (int)as_constant(definition.value)->bits : -1);
    printf("\n");
}

/* Queries the last access, a load, before and after its last subscript is set to zero. */
static void print_memory_ssa(PassContext *context, Function *function) {
    InstrArray accesses = list_accesses(context, function);
    Instr *load = accesses.count ? accesses.items[accesses.count - 1] : nullptr;
    if (!load || load->opcode != OP_LOAD) return;
    MemorySsa memory = memory_ssa_create(context, function);
    print_definitions(&memory, load, "definitions");
    Instr *address = as_opcode(instr_get_address(load), OP_ADDRESS);
    if (!address) return;
    instr_set_operand(address, address->operand_count - 1, constant_i32(context->module, 0));
    print_definitions(&memory, load, "edited");
}

/* Relates the function's first store and first load, in the outermost loop around the store. */
static void print_loop_results(PassContext *context, Function *function) {
    InstrArray accesses = list_accesses(context, function);
    const Instr *store = nullptr, *load = nullptr;
    FOR_EACH (access, accesses) {
        if (!store && access->opcode == OP_STORE) store = access;
        if (!load && access->opcode == OP_LOAD) load = access;
    }
    if (!store || !load) return;
    ScalarEvolution *scev = function_get_scev(context, function);
    const Loop *loop = block_get_loop(scev->forest, store->block);
    while (loop && loop->parent) loop = loop->parent;
    Dependences *dependences = loop ? dependences_create(scev, loop, true) : nullptr;
    if (!dependences || !loop_contains(loop, load->block)) return;
    Dependence dependence =
        dependence_compute(dependences, dependences_get_access(dependences, store),
                           dependences_get_access(dependences, load));
    printf("dependence%s", dependence.exists ? "" : " none");
    for (int i = 0; dependence.exists && i < dependence.depth; i++)
        printf(" [%lld, %lld]", (long long)dependence.distances[i].low,
               (long long)dependence.distances[i].high);
    printf("%s\n", dependences_have_assumptions(dependences) ? " assumed" : "");
    if (store->line < load->line)
        printf("covered %d\n", write_covers_read(scev, loop, store, load,
                                                 pointer_get_object(instr_get_address(load))));
}

int main(int argument_count, char **arguments) {
    static const Pass PRINTERS[] = {
        {.name = "effects", .run_on_function = print_effects},
        {.name = "aliases", .run_on_function = print_aliases},
        {.name = "loop-results", .run_on_function = print_loop_results, .form = FORM_LOOPS},
        {.name = "memory-ssa", .run_on_function = print_memory_ssa},
    };
    if (argument_count != 3) return 2;
    return run_passes_on_file(arguments[2], get_default_costs("riscv64"), arguments[1], PRINTERS,
                              COUNT_OF(PRINTERS));
}
