/* A signed division rounds towards zero, which costs a correction for negative dividends. These
 * strategies omit it where the sign is known, or cannot affect the result.
 *
 *     i / 4, where i >= 0    =>    i >> 2
 *     x % 8 == 0             =>    (x & 7) == 0 */
#include "opt/analysis/match.h"
#include "opt/division/strategies.h"
#include "opt/utilities/constant_division.h"

static bool is_non_negative(const DivisionSite *site, const Value *value) {
    return division_get_range(site, value).low >= 0;
}

Value *simplify_remainder_test(DivisionSite *site) {
    const Instr *remainder = as_instr(site->x);
    Predicate predicate = site->instr->predicate;
    int64_t divisor, expected;
    if (!instr_is_remainder(remainder) || !predicate_is_equality(predicate) ||
        !match_integer(instr_operand(remainder, 1), &divisor) || divisor < 2 ||
        !match_integer(site->y, &expected) || expected < 0 || expected >= divisor)
        return nullptr;
    Value *dividend = instr_operand(remainder, 0);
    bool is_signed = division_is_signed(remainder), is_power = is_power_of_two((uint64_t)divisor);
    if (expected > 0) {
        /* x % 2^n equals k > 0 exactly when x has those low bits and a clear sign bit. */
        if (!is_power || !is_signed || is_non_negative(site, site->x)) return nullptr;
        int64_t mask = range_from_type(dividend->type).low | (divisor - 1);
        Value *bits = build_with_integer(&site->builder, OP_AND, dividend, mask);
        return build_compare(&site->builder, predicate, bits, site->y);
    }
    if (!is_power && !value_has_one_use(site->x)) return nullptr;
    REMARK(site->context, &site->instr->value, "tested divisibility by %lld without dividing",
           (long long)divisor);
    return build_divisibility_test(&site->builder, predicate,
                                   is_signed && !is_non_negative(site, dividend), dividend,
                                   divisor);
}

Value *drop_sign_correction(DivisionSite *site) {
    int64_t divisor;
    if (!division_is_signed(site->instr) || !match_integer(site->y, &divisor) || divisor <= 0)
        return nullptr;
    bool is_remainder = instr_is_remainder(site->instr);
    if (!is_power_of_two((uint64_t)divisor))
        return is_non_negative(site, site->x)
                   ? build_binary(&site->builder, is_remainder ? OP_UREM : OP_UDIV, site->x,
                                  site->y)
                   : nullptr;
    /* A remainder may be known to be non-negative when its dividend is not: as a subscript. */
    int shift = floor_log2((uint64_t)divisor);
    Range range = division_get_range(site, is_remainder ? &site->instr->value : site->x);
    if (range.low < 0 && (is_remainder || range.zero_bits < shift)) return nullptr;
    REMARK(site->context, &site->instr->value, "replaced a division by %lld with one %s",
           (long long)divisor, is_remainder ? "mask" : "shift");
    if (is_remainder) return build_with_integer(&site->builder, OP_AND, site->x, divisor - 1);
    return build_with_integer(&site->builder, range.low < 0 ? OP_ASHR : OP_LSHR, site->x, shift);
}
