/* The builder: creates instructions at an insertion point.
 *
 *     Builder builder = builder_at_end(block);
 *     Value *sum = build_binary(&builder, OP_ADD, left, right);
 *     build_return(&builder, sum);
 *
 * A function that returns a Value may return an existing one instead of creating an instruction:
 * it folds constants, and omits identity operations, such as adding zero. */
#pragma once

#include "ir/ir.h"

typedef struct Builder {
    Module *module;
    Block *block;
    Instr *before; /* nullptr to add at the end of the block */
    int line;      /* given to each new instruction */
} Builder;

Builder builder_at_end(Block *block);
Builder builder_at_start(Block *block); /* after its phis */
Builder builder_before(Instr *instr);   /* takes its line too; for a phi, use builder_at_start */
Builder builder_after(Instr *instr);    /* after all the phis, if it is one */

/* Moves the insertion point to the end of another block, keeping the line. */
void builder_enter(Builder *builder, Block *block);

/* Any instruction, exactly as given. */
Instr *build_instr(Builder *builder, Opcode opcode, const Type *type, Value *const *operands,
                   int operand_count);

/* Names an instruction that has no name yet, and returns `value`. The name is not copied. */
Value *value_set_name(Value *value, const char *name);

/* ---- Computations ---- */

Value *build_binary(Builder *builder, Opcode opcode, Value *left, Value *right);
Value *build_with_integer(Builder *builder, Opcode opcode, Value *left, int64_t right);
Value *build_negate(Builder *builder, Value *value); /* an integer or a float */
Value *build_not(Builder *builder, Value *value);    /* every bit */
Value *build_compare(Builder *builder, Predicate predicate, Value *left, Value *right);
Value *build_select(Builder *builder, Value *condition, Value *if_true, Value *if_false);
Value *build_cast(Builder *builder, Opcode opcode, Value *value, const Type *type);

/* Truncates an integer, or widens it by `extension` (OP_SEXT or OP_ZEXT), or returns it as is. */
Value *build_resize(Builder *builder, Opcode extension, Value *value, const Type *type);

Value *build_extract(Builder *builder, Value *vector, int lane);
Value *build_insert(Builder *builder, Value *vector, Value *scalar, int lane);

/* Lane i of the result is lane lanes[i] of `left` followed by `right`. */
Value *build_shuffle(Builder *builder, Value *left, Value *right, const Bits *lanes, int count);
Value *build_splat(Builder *builder, Value *scalar, int lane_count);

/* ---- Memory and calls ---- */

/* Inserts at the start of the entry block, regardless of the insertion point. */
Value *build_alloca(Builder *builder, const Type *contents, const char *name);

/* `base` is taken as an array of `element`; `flags` is FLAG_SUBSCRIPTS_IN_RANGE or 0. */
Value *build_address(Builder *builder, const Type *element, Value *base, Value *const *subscripts,
                     int count, unsigned flags);
Value *build_byte_address(Builder *builder, Value *base, Value *offset);

/* An access needs only the alignment of one lane. */
Value *build_load(Builder *builder, const Type *type, Value *address);
Instr *build_store(Builder *builder, Value *value, Value *address);
Instr *build_memset(Builder *builder, Value *target, Value *byte, Value *size);
Instr *build_memcpy(Builder *builder, Value *target, Value *source, Value *size);

Instr *build_call(Builder *builder, Function *callee, Value *const *arguments, int count);
Instr *build_indirect_call(Builder *builder, const Type *signature, Value *target,
                           Value *const *arguments, int count);

/* ---- Terminators, which also add their block's edges ---- */

Instr *build_jump(Builder *builder, Block *target);
Instr *build_branch(Builder *builder, Value *condition, Block *if_true, Block *if_false);
Instr *build_switch(Builder *builder, Value *value, Block *default_target);
void switch_add_case(Instr *instr, Value *constant, Block *target);
Instr *build_return(Builder *builder, Value *value); /* nullptr from a void function */
Instr *build_unreachable(Builder *builder);
