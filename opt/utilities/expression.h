/* Structural equality of instructions, for value numbering and code motion. */
#pragma once

#include "ir/ir.h"

/* Equal for instructions that are the same expression. */
uint64_t expression_get_hash(const Instr *instr);

/* The same opcode and types, whatever the operands and predicate. */
bool expression_has_same_operation(const Instr *a, const Instr *b);

/* The same operation on the same operands, in either order if it is commutative. The caller must
 * check that both see the same memory. */
bool expression_equals(const Instr *a, const Instr *b);

/* Prepares `kept` to replace `other`: it keeps only the flags that both have. */
void expression_merge_flags(Instr *kept, const Instr *other);
