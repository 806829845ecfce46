/* Shared by the files of simplification rules. A rule returns a simpler value, or nullptr. */
#pragma once

#include "ir/builder.h"
#include "opt/analysis/match.h"

/* The instruction being simplified, with the operand names that the rules' comments use. */
typedef struct RuleContext {
    Instr *instr;
    Builder builder; /* just before it */
    const Type *type;
    Value *x, *y;     /* its first two operands */
    bool is_constant; /* y is an integer constant, */
    int64_t c;        /* this one */
} RuleContext;

typedef Value *RuleFunction(RuleContext *rule);

/* rules_integer.c */
RuleFunction simplify_add, simplify_subtract, simplify_multiply, simplify_divide,
    simplify_remainder;
RuleFunction simplify_unsigned_division, simplify_shift, simplify_bitwise, simplify_min_max;

/* rules_condition.c */
RuleFunction simplify_compare, simplify_logic, simplify_select;

/* rules_float.c */
RuleFunction simplify_float_sum, simplify_float_product, simplify_float_negation;

static inline Value *get_result_constant(const RuleContext *rule, uint64_t number) {
    return constant_integer(rule->builder.module, rule->type, (int64_t)number);
}

/* `number` is unsigned because it wraps to the width of `left`. */
static inline Value *emit_with_constant(RuleContext *rule, Opcode opcode, Value *left,
                                        uint64_t number) {
    return build_with_integer(&rule->builder, opcode, left, (int64_t)number);
}

static inline Value *emit_binary(RuleContext *rule, Opcode opcode, Value *left, Value *right) {
    return build_binary(&rule->builder, opcode, left, right);
}
