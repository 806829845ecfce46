/* Instruction selection for x86-64: what its files share.
 *
 * The upper half of an i32's register holds anything, so trunc costs nothing. Nor does zext,
 * wherever the value comes from a 32-bit instruction, which clears that half. An i1 is 0 or 1 in
 * all 64 bits. */
#pragma once

#include "backend/select/selector.h"
#include "backend/x86_64/opcodes.h"

void x86_select_function(MachineFunction *function);
void x86_finish_function(MachineFunction *function);
void x86_request_huge_pages(MachineFunction *function);

/* ---- operands.c ---- */

/* An instruction's last source: one operand, or the three of a memory address. */
typedef struct Source {
    Operand parts[3];
    int count;
    unsigned effects;
} Source;

static inline Source source_from_operand(Operand operand) {
    return (Source){{operand}, 1, 0};
}

/* base + index * scale, for lea. Either register may be absent. */
Source source_from_address(Operand base, Operand index, int64_t scale);

/* Memory to be read, or written by an opcode that stores. */
Source x86_use_memory(Selector *selector, Address address);

/* A read-only copy of the bytes. */
Source x86_use_pooled(Selector *selector, const void *bytes, int size);

/* A register, or the memory that the value is loaded from. */
Source x86_use_source(Selector *selector, Value *value);

/* A register, or an immediate. */
Operand x86_use_operand(Selector *selector, Value *value);
bool x86_is_immediate(const Value *value);

/* As match_operands, but a load that can be folded goes on the right too. */
void x86_match_operands(const Selector *selector, const Instr *instr, Value **left, Value **right);

/* Emits an instruction with `count` operands and then a source. */
MachineInstr *x86_emit(Selector *selector, int opcode, const Operand *operands, int count,
                       Source source);

/* These put a new register of `type` first, and return it. */
Operand x86_compute(Selector *selector, int opcode, const Type *type, const Operand *operands,
                    int count, Source source);
Operand x86_emit_unary(Selector *selector, int opcode, const Type *type, Source source);
Operand x86_emit_binary(Selector *selector, int opcode, const Type *type, Operand left,
                        Source right);

/* An i32 extended to 64 bits. The first also takes an i64, and returns it unchanged. */
Operand x86_sign_extend(Selector *selector, Value *value);
Operand x86_zero_extend(Selector *selector, Value *value);

/* ---- arithmetic.c ---- */

Operand x86_multiply(Selector *selector, const Type *type, Operand source, int64_t factor);
Operand x86_select_arithmetic(Selector *selector, Instr *instr);
Operand x86_select_cast(Selector *selector, Opcode opcode, Operand source, const Type *from,
                        const Type *to);

/* Selects `*p = *p + x` and similar updates as one instruction; false if `store` does not match. */
bool x86_select_memory_update(Selector *selector, const Instr *store);

/* ---- conditions.c ---- */

Operand x86_select_compare(Selector *selector, Comparison comparison);
Operand x86_select_conditional(Selector *selector, Comparison comparison, Value *if_true,
                               Value *if_false);
void x86_select_branch(Selector *selector, Comparison comparison);

/* Compares floats to give all ones or all zeros, in each lane if they are vectors. */
Operand x86_select_float_mask(Selector *selector, Comparison comparison);

/* A select of floats that is a minimum or maximum; no operand if it is not. */
Operand x86_select_float_extremum(Selector *selector, Comparison comparison, Value *if_true,
                                  Value *if_false);

/* ---- vectors.c and shuffles.c ---- */

bool x86_is_legal_vector_instr(const Instr *instr);
Operand x86_select_vector_constant(Selector *selector, const Constant *constant);

/* Any instruction on vectors but a plain load or store. */
Operand x86_select_vector_instr(Selector *selector, Instr *instr);

Operand x86_select_splat(Selector *selector, const Type *type, Value *scalar);
Operand x86_select_extract(Selector *selector, const Instr *instr);
Operand x86_select_insert(Selector *selector, const Instr *instr);
Operand x86_select_shuffle(Selector *selector, const Instr *instr);
