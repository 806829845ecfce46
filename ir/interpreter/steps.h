/* The interpreter's bytecode. On its first call a function is decoded into an array of steps, which
 * operate on numbered slots of 64 bits. */
#pragma once

#include "ir/ir.h"

/* clang-format off */

/* The common operations get a step each, for which the evaluator shrinks to an instruction or two.
 * X(step, opcode, predicate, result, operand) */
#define INTEGER_STEPS(X, T)                                                                        \
    X(ADD_##T,  OP_ADD,  PREDICATE_NONE, T, T)   X(SUB_##T,  OP_SUB,  PREDICATE_NONE, T, T)        \
    X(MUL_##T,  OP_MUL,  PREDICATE_NONE, T, T)   X(AND_##T,  OP_AND,  PREDICATE_NONE, T, T)        \
    X(SDIV_##T, OP_SDIV, PREDICATE_NONE, T, T)   X(SREM_##T, OP_SREM, PREDICATE_NONE, T, T)        \
    X(OR_##T,   OP_OR,   PREDICATE_NONE, T, T)   X(XOR_##T,  OP_XOR,  PREDICATE_NONE, T, T)        \
    X(SHL_##T,  OP_SHL,  PREDICATE_NONE, T, T)   X(LSHR_##T, OP_LSHR, PREDICATE_NONE, T, T)        \
    X(ASHR_##T, OP_ASHR, PREDICATE_NONE, T, T)

#define SPECIALISED_STEPS(X)                                                                       \
    INTEGER_STEPS(X, I32) INTEGER_STEPS(X, I64)                                                    \
    X(FADD,      OP_FADD,   PREDICATE_NONE, FLOAT, FLOAT)                                          \
    X(FSUB,      OP_FSUB,   PREDICATE_NONE, FLOAT, FLOAT)                                          \
    X(FMUL,      OP_FMUL,   PREDICATE_NONE, FLOAT, FLOAT)                                          \
    X(FDIV,      OP_FDIV,   PREDICATE_NONE, FLOAT, FLOAT)                                          \
    X(EQ,        OP_ICMP,   ICMP_EQ,        I1,    I32)                                            \
    X(NE,        OP_ICMP,   ICMP_NE,        I1,    I32)                                            \
    X(SLT,       OP_ICMP,   ICMP_SLT,       I1,    I32)                                            \
    X(SGT,       OP_ICMP,   ICMP_SGT,       I1,    I32)                                            \
    X(ZEXT_I1,   OP_ZEXT,   PREDICATE_NONE, I32,   I1)                                             \
    X(SEXT_I32,  OP_SEXT,   PREDICATE_NONE, I64,   I32)                                            \
    X(TRUNC_I64, OP_TRUNC,  PREDICATE_NONE, I32,   I64)                                            \
    X(SITOFP,    OP_SITOFP, PREDICATE_NONE, FLOAT, I32)                                            \
    X(FPTOSI,    OP_FPTOSI, PREDICATE_NONE, I32,   FLOAT)

/* The types of loads and stores, and the comparisons that a jump can make. */
#define ACCESS_STEPS(X) X(I1) X(I8) X(I16) X(I32) X(I64) X(FLOAT) X(DOUBLE) X(POINTER)
#define JUMP_STEPS(X) X(EQ) X(NE) X(SLT) X(SLE) X(SGT) X(SGE)

/* In the comments, r, a and b are what the slots hold, and n is the step's `number`. */
typedef enum StepKind {
#define X(step, opcode, predicate, result, operand) STEP_##step,
    SPECIALISED_STEPS(X)
#undef X
#define X(type) STEP_LOAD_##type, STEP_STORE_##type,
    ACCESS_STEPS(X)     /* r = the memory at a + n; the memory at a + n = b */
#undef X
#define X(predicate) STEP_JUMP_IF_##predicate,
    JUMP_STEPS(X)       /* compares a with b, and then may jump by n steps */
#undef X
    STEP_JUMP,
    STEP_EVALUATE,      /* any other operation: the step's origin says which */
    STEP_MOVE,          /* r = a */
    STEP_SELECT,        /* r = slot n holds true ? a : b */
    STEP_INDEX,         /* r = a + b * n */
    STEP_CHECK,         /* an error unless subscript a is within a dimension of n */
    STEP_REPACK,        /* a bitcast, between the slots from a on and those from r on */
    STEP_ALLOCATE,
    STEP_MEMSET,        /* these two take their size from slot r */
    STEP_MEMCPY,
    STEP_CALL,          /* calls a, passing the b slots that are listed in `arguments` */
    STEP_RETURN,        /* the n slots from a on */
    STEP_UNREACHABLE,
    STEP_OBSERVE,       /* calls the observer */
} StepKind;

/* clang-format on */

typedef struct Step {
    StepKind kind;
    int result, a, b; /* slots */
    union {
        int64_t number;
        const int *arguments;
    };
    const Instr *origin;
} Step;

/* Parameters take the slots from 0 up, and a vector takes one for each lane. Constants have the
 * slots below 0, which every call initialises, so a step need not test the kind of an operand. */
typedef struct DecodedFunction {
    const Function *function;
    const int *value_slots; /* by value id; only if the function is observed */
    const Step *steps;
    const Bits *constants;
    int constant_count, slot_count;
} DecodedFunction;
