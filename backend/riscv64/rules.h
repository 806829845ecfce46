/* Instruction selection for RISC-V: what its files share.
 *
 * An i32 is always sign-extended to 64 bits in its register, as the calling convention demands and
 * the instructions that end in `w` maintain. So sext costs nothing, and any integers can be
 * compared at full width, signed or unsigned. */
#pragma once

#include "backend/riscv64/opcodes.h"
#include "backend/select/selector.h"

void riscv_select_function(MachineFunction *function);

/* ---- arithmetic.c ---- */

/* As selector_use, but zero is the zero register: valid as an operand, but not as a result. */
Operand riscv_use_source(Selector *selector, Value *value);

/* One instruction with an integer result. */
Operand riscv_emit(Selector *selector, int opcode, Operand left, Operand right);

/* `left` and any constant: by `immediate_opcode` if it fits, and otherwise by `opcode`. */
Operand riscv_emit_with_constant(Selector *selector, int opcode, int immediate_opcode, Operand left,
                                 int64_t right);

/* The instruction for an IR opcode on two registers. */
int riscv_get_binary_opcode(Opcode opcode, const Type *type);

/* base + index * scale, at 64 bits. */
Operand riscv_add_scaled(Selector *selector, Operand base, Operand index, int64_t scale);

Operand riscv_select_arithmetic(Selector *selector, Instr *instr);
Operand riscv_select_cast(Selector *selector, Opcode opcode, Operand source, const Type *from,
                          const Type *to);

/* Whether an i64 is known to be the sign extension of its own low half. */
bool riscv_fits_word(const Value *value);

/* ---- conditions.c ---- */

Operand riscv_select_compare(Selector *selector, Comparison comparison);
Operand riscv_select_conditional(Selector *selector, Comparison comparison, Value *if_true,
                                 Value *if_false);
void riscv_select_branch(Selector *selector, Comparison comparison);
