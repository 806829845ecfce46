/* Division by a loop-invariant value, as a multiplication by its reciprocal.
 *
 *     while (...)       =>    m = 2^s / d + 1;
 *         q = n / d;          while (...) { p = n * m; q = (p >> s) + (p < 0); }
 *
 * With s = 31 + ceil(log2 |d|) this is exact for every i32 n, and the product fits in 64 bits
 * (Granlund and Montgomery, "Division by Invariant Integers using Multiplication", 1994, theorem
 * 5.1). The preheader runs even if the program does not divide, so there a zero d is replaced by 1.
 */
#include "opt/analysis/cost/trip_count.h"
#include "opt/analysis/loops/must_execute.h"
#include "opt/division/strategies.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"

enum { MIN_TRIP_COUNT = 4, DOUBLE_FRACTION_BITS = 52, DOUBLE_BIAS = 1023 };

typedef struct Reciprocal {
    Value *multiplier; /* has the divisor's sign */
    Value *shift;
} Reciprocal;

/* Not every target can count leading zeros, but each can convert to a double. */
Value *build_floor_log2(Builder *builder, Value *number) {
    Value *bits = build_cast(builder, OP_BITCAST,
                             build_cast(builder, OP_SITOFP, number, &type_double), &type_i64);
    Value *exponent = build_with_integer(builder, OP_LSHR, bits, DOUBLE_FRACTION_BITS);
    return build_with_integer(builder, OP_SUB,
                              build_resize(builder, OP_ZEXT, exponent, number->type), DOUBLE_BIAS);
}

static Reciprocal build_reciprocal(Builder *builder, Value *divisor) {
    Value *wide = build_cast(builder, OP_SEXT, divisor, &type_i64);
    Value *is_zero = build_compare(builder, ICMP_EQ, wide, constant_i64(builder->module, 0));
    wide = build_binary(builder, OP_OR, wide, build_cast(builder, OP_ZEXT, is_zero, &type_i64));
    Value *sign =
        build_with_integer(builder, OP_OR, build_with_integer(builder, OP_ASHR, wide, 63), 1);
    Value *magnitude = build_binary(builder, OP_MUL, wide, sign);
    Value *doubled = build_binary(builder, OP_ADD, magnitude, magnitude);
    Value *ceil_log2 = build_floor_log2(builder, build_with_integer(builder, OP_ADD, doubled, -1));
    Value *shift = build_with_integer(builder, OP_ADD, ceil_log2, 31);
    Value *power = build_binary(builder, OP_SHL, constant_i64(builder->module, 1), shift);
    Value *multiplier =
        build_binary(builder, OP_ADD, build_binary(builder, OP_SDIV, power, wide), sign);
    return (Reciprocal){value_set_name(multiplier, "reciprocal"), shift};
}

static Value *multiply_by_reciprocal(DivisionSite *site, Reciprocal reciprocal, bool is_signed) {
    Builder *builder = &site->builder;
    Value *wide = build_cast(builder, OP_SEXT, site->x, &type_i64);
    Value *product = build_binary(builder, OP_MUL, wide, reciprocal.multiplier);
    Value *quotient = build_cast(
        builder, OP_TRUNC, build_binary(builder, OP_ASHR, product, reciprocal.shift), &type_i32);
    if (is_signed) {
        Value *is_negative = build_with_integer(builder, OP_LSHR, product, 63);
        quotient = build_binary(builder, OP_ADD, quotient,
                                build_cast(builder, OP_TRUNC, is_negative, &type_i32));
    }
    if (!instr_is_remainder(site->instr)) return quotient;
    return build_binary(builder, OP_SUB, site->x, build_binary(builder, OP_MUL, quotient, site->y));
}

/* The outermost loop in which the divisor is invariant, if the division is likely to run often
 * enough there to amortise the reciprocal. In `while (n % d == 0)` it is not. */
static const Loop *find_profitable_loop(const DivisionSite *site) {
    const Block *block = site->instr->block;
    const Loop *innermost = block_get_loop(function_get_loops(block->function), block);
    const Loop *outermost = nullptr;
    for (const Loop *loop = innermost; loop; loop = loop->parent) {
        if (!loop_is_invariant(loop, site->y) || !loop_get_preheader(loop) ||
            loop_may_call_timer(site->context, loop))
            break;
        outermost = loop;
    }
    if (!outermost || block_is_on_slow_path(block)) return nullptr;
    ScalarEvolution *scev = function_get_scev(site->context, block->function);
    if (loop_is_negligible(scev, innermost)) return nullptr;
    LatchTest test;
    Affine affine;
    if (outermost != innermost ||
        (loop_get_latch_test(innermost, &test) &&
         scev_get_affine(scev, test.tested, innermost, &affine) &&
         loop_estimate_back_edge_count(scev, innermost) >= MIN_TRIP_COUNT &&
         !loop_is_cold(innermost)))
        return outermost;
    REMARK(site->context, &site->instr->value,
           "division kept: its loop may be too short to amortise a reciprocal");
    return nullptr;
}

Value *divide_by_reciprocal(DivisionSite *site) {
    if (site->y->type != &type_i32 || !value_is_local(site->y)) return nullptr;
    const Loop *loop = find_profitable_loop(site);
    if (!loop) return nullptr;
    bool may_be_negative =
        division_get_range(site, site->x).low < 0 || division_get_range(site, site->y).low < 0;
    if (may_be_negative && !division_is_signed(site->instr)) return nullptr;

    uint64_t key = map_make_key(loop->id, site->y->id);
    Reciprocal *reciprocal = map_get(site->cache, key);
    if (!reciprocal) {
        Builder builder = builder_in_preheader(loop);
        reciprocal = NEW(site->context->scratch, Reciprocal);
        *reciprocal = build_reciprocal(&builder, site->y);
        map_put(site->context->scratch, site->cache, key, reciprocal);
    }
    REMARK(site->context, &site->instr->value,
           "replaced a division by a loop invariant with a multiplication");
    return multiply_by_reciprocal(site, *reciprocal, may_be_negative);
}
