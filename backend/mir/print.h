/* Prints machine IR, and the operands and labels that are spelled the same in assembly. */
#pragma once

#include "backend/mir/target.h"

/* Machine IR at any stage, in the syntax of --emit=mir. */
void machine_print_function(Buffer *out, const MachineFunction *function);
void machine_print_label(Buffer *out, const MachineBlock *block);
void machine_print_instr(Buffer *out, const MachineFunction *function, const MachineBlock *block,
                         const MachineInstr *instr); /* without a newline */
void machine_print_register(Buffer *out, const MachineFunction *function, Register id);

/* Prints an operand as a template's plain %N does. A target's print_operand can build on it. */
void machine_print_operand(Buffer *out, const MachineFunction *function,
                           const MachineOperand *operand);

/* Prints an assembler label that is unique to `prefix`, `function` and `id`. */
void machine_print_local_label(Buffer *out, const MachineFunction *function, const char *prefix,
                               int id);
