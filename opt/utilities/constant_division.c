/* Dividing by d is multiplying by 2^s / d, rounded up, and dropping s bits.
 *
 * Rounding makes the multiplier m too large by e / d, where e = m * d - 2^s, so x * m / 2^s is too
 * large by x * e / (d * 2^s). That cannot reach the next integer while x * e < 2^s. A negative
 * x comes out one too low, since shifting rounds down. After Granlund and Montgomery, "Division by
 * Invariant Integers using Multiplication", 1994. */
#include "opt/utilities/constant_division.h"

#include "support/fatal.h"

typedef __uint128_t Wide;

typedef struct Reciprocal {
    Wide multiplier;
    int shift;
} Reciprocal;

typedef struct Division {
    Builder *builder;
    const TargetCosts *target;
    Value *x;
    uint64_t divisor; /* at least 2 */
    int width;
    uint64_t magnitude; /* an upper bound on |x| */
    bool may_be_negative;
} Division;

static Value *build_op(const Division *division, Opcode opcode, Value *left, Wide number) {
    return build_with_integer(division->builder, opcode, left, (int64_t)number);
}

/* All ones if x is negative, and otherwise zero. */
static Value *build_sign_mask(const Division *division) {
    return build_op(division, OP_ASHR, division->x, division->width - 1);
}

/* The minimum shift, from `shift` up, that is exact for every x. */
static Reciprocal find_reciprocal(const Division *division, int shift) {
    for (;; shift++) {
        Wide power = (Wide)1 << shift, multiplier = power / division->divisor + 1;
        if ((multiplier * division->divisor - power) * division->magnitude < power)
            return (Reciprocal){multiplier, shift};
    }
}

/* Adding d - 1 to a negative x makes a shift, which rounds down, round towards zero. */
static Value *build_biased_dividend(const Division *division) {
    if (!division->may_be_negative) return division->x;
    int bits = floor_log2(division->divisor);
    if (bits > 1 && division->target->has_select && !type_is_vector(division->x->type)) {
        Value *zero = constant_zero(division->builder->module, division->x->type);
        Value *biased = build_op(division, OP_ADD, division->x, division->divisor - 1);
        return build_select(division->builder,
                            build_compare(division->builder, ICMP_SLT, division->x, zero), biased,
                            division->x);
    }
    Value *bias = build_op(division, OP_LSHR, bits == 1 ? division->x : build_sign_mask(division),
                           division->width - bits);
    return build_binary(division->builder, OP_ADD, division->x, bias);
}

/* A scalar of up to 32 bits has room for the whole product in 64. */
static Value *build_quotient_by_widening(const Division *division) {
    const Type *type = division->x->type;
    Reciprocal small = find_reciprocal(division, 0), reciprocal = find_reciprocal(division, 32);
    bool has_top_bit = division->magnitude >> (division->width - 1);
    if (!division->may_be_negative &&
        small.multiplier * division->magnitude >> division->width == 0 &&
        small.shift < division->width)
        return build_op(division, OP_LSHR,
                        build_op(division, OP_MUL, division->x, small.multiplier), small.shift);

    /* Either extension suits a non-negative number. x86-64, the target with scaled indices,
     * zero-extends at no cost, and RISC-V sign-extends. */
    bool fills_with_zeros =
        !division->may_be_negative && (has_top_bit || division->target->has_scaled_index);
    Opcode extension = fills_with_zeros ? OP_ZEXT : OP_SEXT;
    Value *wide = build_cast(division->builder, extension, division->x, &type_i64);
    if (fills_with_zeros && has_top_bit)
        wide = build_op(division, OP_UMULH, wide, UINT64_MAX / division->divisor + 1);
    else
        wide = build_op(division, fills_with_zeros ? OP_LSHR : OP_ASHR,
                        build_op(division, OP_MUL, wide, reciprocal.multiplier), reciprocal.shift);
    Value *quotient = build_cast(division->builder, OP_TRUNC, wide, type);
    return division->may_be_negative
               ? build_binary(division->builder, OP_SUB, quotient, build_sign_mask(division))
               : quotient;
}

/* A vector or a 64-bit number has no wider type, so the product's high half is computed alone. */
static Value *build_quotient_by_high_half(const Division *division) {
    Builder *builder = division->builder;
    Reciprocal reciprocal = find_reciprocal(division, division->width);
    int shift = reciprocal.shift - division->width;
    Value *high = build_op(division, OP_UMULH, division->x, reciprocal.multiplier);
    if (division->may_be_negative) {
        /* Read as unsigned, a negative x is 2^width too large, so the high half is m too large. */
        Value *sign = build_sign_mask(division);
        high = build_binary(builder, OP_SUB, high,
                            build_op(division, OP_AND, sign, reciprocal.multiplier));
        return build_binary(builder, OP_SUB, build_op(division, OP_ASHR, high, shift), sign);
    }
    if (reciprocal.multiplier >> division->width == 0)
        return build_op(division, OP_LSHR, high, shift);
    /* The multiplier has one bit too many, which stands for adding x: halve so as not to wrap. */
    Value *half = build_op(division, OP_LSHR, build_binary(builder, OP_SUB, division->x, high), 1);
    return build_op(division, OP_LSHR, build_binary(builder, OP_ADD, half, high), shift - 1);
}

static Value *build_quotient(const Division *division) {
    if (is_power_of_two(division->divisor))
        return build_op(division, division->may_be_negative ? OP_ASHR : OP_LSHR,
                        build_biased_dividend(division), floor_log2(division->divisor));
    bool can_widen = !type_is_vector(division->x->type) && division->width <= 32;
    return can_widen ? build_quotient_by_widening(division) : build_quotient_by_high_half(division);
}

static Value *build_remainder(const Division *division) {
    if (is_power_of_two(division->divisor) && !division->may_be_negative)
        return build_op(division, OP_AND, division->x, division->divisor - 1);
    if (!division->may_be_negative && division->magnitude / 2 < division->divisor &&
        division->magnitude >> (division->width - 1) == 0) {
        /* Subtract d, and add it back if that was too much. */
        Value *difference = build_op(division, OP_ADD, division->x, -division->divisor);
        if (division->target->has_select && !type_is_vector(difference->type)) {
            Builder *builder = division->builder;
            Value *divisor =
                constant_integer(builder->module, difference->type, (int64_t)division->divisor);
            return build_select(builder, build_compare(builder, ICMP_ULT, division->x, divisor),
                                division->x, difference);
        }
        Value *excess =
            build_op(division, OP_AND, build_op(division, OP_ASHR, difference, division->width - 1),
                     division->divisor);
        return build_binary(division->builder, OP_ADD, difference, excess);
    }
    if (division->divisor == 2) {
        /* The low bit, negated if x is negative. */
        Value *sign = build_sign_mask(division);
        Value *flipped = build_binary(division->builder, OP_XOR,
                                      build_op(division, OP_AND, division->x, 1), sign);
        return build_binary(division->builder, OP_SUB, flipped, sign);
    }
    Value *multiple =
        is_power_of_two(division->divisor)
            ? build_op(division, OP_AND, build_biased_dividend(division), -division->divisor)
            : build_op(division, OP_MUL, build_quotient(division), division->divisor);
    return build_binary(division->builder, OP_SUB, division->x, multiple);
}

Value *build_division_by_constant(Builder *builder, const TargetCosts *target, Opcode opcode,
                                  Value *dividend, int64_t divisor, Range range) {
    const Type *type = dividend->type;
    bool is_signed = opcode == OP_SDIV || opcode == OP_SREM;
    bool is_quotient = opcode == OP_SDIV || opcode == OP_UDIV;
    if (divisor == 1) return is_quotient ? dividend : constant_zero(builder->module, type);
    if (divisor <= 0 && (!is_signed || divisor >= -1 || divisor == range_from_type(type).low))
        return nullptr;

    Division division = {.builder = builder,
                         .target = target,
                         .x = dividend,
                         .divisor = (uint64_t)MAX(divisor, -divisor),
                         .width = type_get_width(type),
                         .magnitude = (uint64_t)MAX(range.high, 0),
                         .may_be_negative = is_signed && range.low < 0};
    if (range.low < 0)
        division.magnitude = is_signed ? MAX(division.magnitude, -(uint64_t)range.low)
                                       : zero_extend(UINT64_MAX, division.width);
    if (!is_quotient) return build_remainder(&division);
    bool is_exact =
        is_power_of_two(division.divisor) && range.zero_bits >= floor_log2(division.divisor);
    Value *quotient = is_exact && is_signed
                          ? build_op(&division, OP_ASHR, dividend, floor_log2(division.divisor))
                          : build_quotient(&division);
    return divisor < 0 ? build_negate(builder, quotient) : quotient;
}

bool can_build_direct_remainder(const Type *type, int64_t divisor, Range range) {
    return (type == &type_i32 || (type == &type_i64 && range_is_within(range, 0, 1LL << 33))) &&
           divisor > 2 && divisor <= INT32_MAX && !is_power_of_two((uint64_t)divisor);
}

/* The low 64 bits of x * 2^64 / d are the fraction of x / d, and that times d is the remainder.
 * After Lemire, Kaser and Kurz, "Faster Remainder by Direct Computation", 2019. */
Value *build_direct_remainder(Builder *builder, Value *dividend, int64_t divisor, Range range) {
    ASSERT(can_build_direct_remainder(dividend->type, divisor, range));
    Value *wide = build_cast(builder, OP_SEXT, dividend, &type_i64);
    Value *fraction =
        build_with_integer(builder, OP_MUL, wide, (int64_t)(UINT64_MAX / (uint64_t)divisor + 1));
    Value *remainder =
        build_cast(builder, OP_TRUNC, build_with_integer(builder, OP_UMULH, fraction, divisor),
                   dividend->type);
    if (range.low >= 0) return remainder;
    Value *sign = build_with_integer(builder, OP_ASHR, dividend, 31);
    return build_binary(builder, OP_SUB, remainder,
                        build_with_integer(builder, OP_AND, sign, divisor - 1));
}

/* The inverse modulo 2^64. Each step of Newton's method doubles the number of correct bits. */
static uint64_t compute_modular_inverse(uint64_t odd) {
    uint64_t inverse = odd;
    while (odd * inverse != 1) inverse *= 2 - odd * inverse;
    return inverse;
}

/* Multiplying by the inverse of an odd d permutes the numbers, taking each multiple to its
 * quotient. So the multiples, and nothing else, map to the smallest numbers. */
Value *build_divisibility_test(Builder *builder, Predicate predicate, bool is_signed,
                               Value *dividend, int64_t divisor) {
    ASSERT(divisor >= 2);
    const Type *type = dividend->type;
    Value *zero = constant_zero(builder->module, type);
    int zero_count = count_trailing_zeros((uint64_t)divisor), width = type_get_width(type);
    if (divisor >> zero_count == 1)
        return build_compare(builder, predicate,
                             build_with_integer(builder, OP_AND, dividend, divisor - 1), zero);

    uint64_t odd = (uint64_t)divisor >> zero_count;
    uint64_t max_quotient = zero_extend(UINT64_MAX, width - is_signed) / (uint64_t)divisor;
    Value *image =
        build_with_integer(builder, OP_MUL, dividend, (int64_t)compute_modular_inverse(odd));
    if (is_signed)
        image = build_with_integer(builder, OP_ADD, image, (int64_t)(max_quotient << zero_count));
    /* Rotating moves any low bit, which a multiple of an even d lacks, to the top. */
    if (zero_count) {
        Value *low = build_with_integer(builder, OP_LSHR, image, zero_count);
        Value *high = build_with_integer(builder, OP_SHL, image, width - zero_count);
        image = build_binary(builder, OP_OR, low, high);
    }
    Value *limit = constant_integer(builder->module, type, (int64_t)(max_quotient << is_signed));
    return build_compare(builder, predicate == ICMP_EQ ? ICMP_ULE : ICMP_UGT, image, limit);
}
