/* The meaning of every arithmetic instruction, comparison and cast, on one lane.
 *
 * This is the only code that computes with a program's values: the front end's constants, the
 * optimiser's folding and the interpreter all use it, so they cannot disagree. It is inline so
 * that a caller that knows the operation gets just the few machine instructions that it needs. */
#pragma once

#include <math.h>

#include "ir/instr.h"

#define EVALUATOR [[gnu::always_inline]] static inline

typedef struct Operation {
    Opcode opcode;
    Predicate predicate;
    TypeKind result, operand;
} Operation;

static inline Operation instr_get_operation(const Instr *instr) {
    return (Operation){instr->opcode, instr->predicate, type_get_lane(instr->value.type)->kind,
                       type_get_lane(instr_operand(instr, 0)->type)->kind};
}

/* Whether `evaluate` knows the opcode. */
static inline bool opcode_is_evaluable(Opcode opcode) {
    return opcode <= OP_BITCAST;
}

EVALUATOR uint64_t bits_to_unsigned(TypeKind kind, Bits bits) {
    return zero_extend((uint64_t)bits, type_kind_get_width(kind));
}

/* Differs from `bits` only for an i1, whose one bit is its sign. */
EVALUATOR int64_t bits_to_signed(TypeKind kind, Bits bits) {
    return kind == TYPE_I1 ? -bits : bits;
}

/* The scalar of any kind whose bits are the low ones of `pattern`. */
EVALUATOR Bits bits_from_pattern(TypeKind kind, uint64_t pattern) {
    return kind == TYPE_FLOAT ? (Bits)(uint32_t)pattern : bits_wrap(kind, pattern);
}

/* Every float is exactly a double. */
EVALUATOR double bits_to_real(TypeKind kind, Bits bits) {
    return kind == TYPE_FLOAT ? (double)bits_to_float(bits) : bits_to_double(bits);
}

EVALUATOR Bits bits_round(TypeKind kind, double number) {
    return kind == TYPE_FLOAT ? bits_from_float((float)number) : bits_from_double(number);
}

EVALUATOR bool division_is_defined(Opcode opcode, TypeKind kind, int64_t dividend,
                                   int64_t divisor) {
    int64_t minimum = INT64_MIN >> (64 - type_kind_get_width(kind));
    bool is_signed = opcode == OP_SDIV || opcode == OP_SREM;
    return divisor != 0 && !(is_signed && dividend == minimum && divisor == -1);
}

EVALUATOR uint64_t evaluate_integer(Opcode opcode, TypeKind kind, Bits left, Bits right) {
    int width = type_kind_get_width(kind);
    uint64_t a = bits_to_unsigned(kind, left), b = bits_to_unsigned(kind, right);
    int64_t signed_a = bits_to_signed(kind, left), signed_b = bits_to_signed(kind, right);
    int shift = (int)(b & (uint64_t)(width - 1));
    switch (opcode) {
    case OP_ADD: return a + b;
    case OP_SUB: return a - b;
    case OP_MUL: return a * b;
    case OP_SDIV: return (uint64_t)(signed_a / signed_b);
    case OP_SREM: return (uint64_t)(signed_a % signed_b);
    case OP_UDIV: return a / b;
    case OP_UREM: return a % b;
    case OP_SHL: return a << shift;
    case OP_LSHR: return a >> shift;
    case OP_ASHR: return (uint64_t)(signed_a >> shift);
    case OP_AND: return a & b;
    case OP_OR: return a | b;
    case OP_XOR: return a ^ b;
    case OP_SMIN: return (uint64_t)MIN(signed_a, signed_b);
    case OP_SMAX: return (uint64_t)MAX(signed_a, signed_b);
    default: return (uint64_t)((__uint128_t)a * b >> width); /* OP_UMULH */
    }
}

/* A double has more than twice a float's precision, so computing a float operation in double and
 * rounding again gives the correctly rounded float (Figueroa, "When is double rounding
 * innocuous?", 1995). */
EVALUATOR double evaluate_floating(Opcode opcode, double a, double b) {
    switch (opcode) {
    case OP_FADD: return a + b;
    case OP_FSUB: return a - b;
    case OP_FMUL: return a * b;
    case OP_FDIV: return a / b;
    default: return fmod(a, b); /* OP_FREM */
    }
}

#define OUTCOME_OF(a, b)                                                                           \
    ((a) < (b)    ? OUTCOME_LESS                                                                   \
     : (a) == (b) ? OUTCOME_EQUAL                                                                  \
     : (a) > (b)  ? OUTCOME_GREATER                                                                \
                  : OUTCOME_UNORDERED)

EVALUATOR bool evaluate_comparison(Predicate predicate, TypeKind kind, Bits left, Bits right) {
    if (predicate & COMPARES_FLOATS)
        return predicate & OUTCOME_OF(bits_to_real(kind, left), bits_to_real(kind, right));
    if (predicate & COMPARES_UNSIGNED)
        return predicate & OUTCOME_OF(bits_to_unsigned(kind, left), bits_to_unsigned(kind, right));
    return predicate & OUTCOME_OF(bits_to_signed(kind, left), bits_to_signed(kind, right));
}

EVALUATOR bool evaluate_truncation(bool is_signed, TypeKind kind, double number, Bits *result) {
    double half = (double)((uint64_t)1 << (type_kind_get_width(kind) - 1));
    double minimum = is_signed ? -half : 0, limit = is_signed ? half : 2 * half;
    /* For an i64, minimum - 1 rounds to minimum, so that number needs a separate test. */
    if (!((number > minimum - 1 || number == minimum) && number < limit)) return false;
    *result = bits_wrap(kind, is_signed ? (uint64_t)(int64_t)number : (uint64_t)number);
    return true;
}

/* An integer converts directly to a float, because a double in between could round twice. */
#define CONVERT_INTEGER(kind, integer)                                                             \
    ((kind) == TYPE_FLOAT ? bits_from_float((float)(integer)) : bits_from_double((double)(integer)))

EVALUATOR Bits evaluate_cast(Opcode opcode, TypeKind to, TypeKind from, Bits bits) {
    switch (opcode) {
    case OP_SEXT: return bits_to_signed(from, bits);
    case OP_FPTRUNC:
    case OP_FPEXT: return bits_round(to, bits_to_real(from, bits));
    case OP_SITOFP: return CONVERT_INTEGER(to, bits_to_signed(from, bits));
    case OP_UITOFP: return CONVERT_INTEGER(to, bits_to_unsigned(from, bits));
    default: /* the rest keep the bits that fit, and fill with zeros */
        if (to == TYPE_FLOAT) return (Bits)bits_to_unsigned(from, bits);
        return bits_wrap(to, bits_to_unsigned(from, bits));
    }
}

/* Sets `result` and returns true, unless the operation is undefined on these operands. An
 * operation with one operand ignores `right`. */
EVALUATOR bool evaluate(Operation operation, Bits left, Bits right, Bits *result) {
    Opcode opcode = operation.opcode;
    TypeKind kind = operation.operand;
    if (opcode >= OP_SDIV && opcode <= OP_UREM &&
        !division_is_defined(opcode, kind, bits_to_signed(kind, left), bits_to_signed(kind, right)))
        return false;
    if (opcode == OP_FPTOSI || opcode == OP_FPTOUI)
        return evaluate_truncation(opcode == OP_FPTOSI, operation.result, bits_to_real(kind, left),
                                   result);

    if (opcode <= OP_UMULH)
        *result = bits_wrap(kind, evaluate_integer(opcode, kind, left, right));
    else if (opcode == OP_FNEG)
        *result = left ^ (Bits)((uint64_t)1 << (type_kind_get_width(kind) - 1));
    else if (opcode <= OP_FREM)
        *result = bits_round(
            kind, evaluate_floating(opcode, bits_to_real(kind, left), bits_to_real(kind, right)));
    else if (opcode <= OP_FCMP)
        *result = evaluate_comparison(operation.predicate, kind, left, right);
    else
        *result = evaluate_cast(opcode, operation.result, kind, left);
    return true;
}
