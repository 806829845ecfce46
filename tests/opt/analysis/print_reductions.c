/* Prints what the reduction recogniser finds in each function of a SysY file.
 *
 *     print_reductions FILE.sy */
#include <stdio.h>

#include "opt/analysis/loops/reduction.h"
#include "tests/opt/pass_runner.h"

static void print_reductions(PassContext *context, Function *function) {
    LoopArray roots = function_get_loops(function)->roots;
    FOR_EACH (loop, roots)
        FOR_EACH_PHI (phi, loop->header) {
            Opcode opcode = reduction_get_opcode(context->scratch, loop, phi);
            if (opcode != OPCODE_COUNT)
                printf("%s %s\n", phi->value.name, OPCODE_INFO[opcode].name);
        }
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block) {
            Opcode opcode;
            if (instr->opcode == OP_STORE && reduction_match_store(instr, &opcode))
                printf("memory %s\n", OPCODE_INFO[opcode].name);
        }
}

int main(int argument_count, char **arguments) {
    static const Pass PRINTER = {
        .name = "print", .run_on_function = print_reductions, .form = FORM_LCSSA};
    if (argument_count != 2) return 2;
    return run_passes_on_file(arguments[1], get_default_costs("riscv64"),
                              "mem2reg cleanup rotate cleanup", &PRINTER, 1);
}
