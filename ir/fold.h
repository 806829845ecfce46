/* Constant folding: the evaluator, applied to IR constants. */
#pragma once

#include "ir/evaluate.h"

/* `evaluate` as an ordinary function, for a caller that does not know the operation in advance. */
bool fold_bits(Operation operation, Bits left, Bits right, Bits *result);

/* The constant of `type` that an arithmetic instruction, comparison or cast gives. nullptr if an
 * operand is not constant, or the operation is undefined on it. `right` may be nullptr. */
Value *fold_operation(Module *module, Opcode opcode, Predicate predicate, const Type *type,
                      const Value *left, const Value *right);

/* The same for any instruction and its own operands. */
Value *fold_instr(const Instr *instr);
