/* Interval arithmetic. Bounds are computed in 128 bits, where nothing wraps; a result that does not
 * fit its type could be any number of that type. */
#include "opt/analysis/integers/interval.h"

static uint64_t get_mask_up_to(int64_t high) {
    return high ? UINT64_MAX >> (63 - floor_log2((uint64_t)high)) : 0;
}

uint64_t range_get_possible_bits(Range range) {
    if (range.low == range.high) return (uint64_t)range.low;
    uint64_t bits = range.low < 0 ? UINT64_MAX : get_mask_up_to(range.high);
    return range.zero_bits >= 64 ? 0 : bits >> range.zero_bits << range.zero_bits;
}

static WideRange get_convex_hull(Int128 a, Int128 b, Int128 c, Int128 d) {
    return (WideRange){MIN(MIN(a, b), MIN(c, d)), MAX(MAX(a, b), MAX(c, d))};
}

static WideRange multiply_ranges(Range a, Int128 low, Int128 high) {
    return get_convex_hull(a.low * low, a.low * high, a.high * low, a.high * high);
}

/* A shift by the width or more is unspecified; any amount within the width is assumed. */
static Range clamp_shift_amount(const Type *type, Range amount) {
    int maximum = type_get_width(type) - 1;
    return range_is_within(amount, 0, maximum) ? amount : range_from_bounds(0, maximum);
}

static WideRange evaluate_unwrapped(Opcode opcode, const Type *type, Range a, Range b) {
    switch (opcode) {
    case OP_ADD: return (WideRange){(Int128)a.low + b.low, (Int128)a.high + b.high};
    case OP_SUB: return (WideRange){(Int128)a.low - b.high, (Int128)a.high - b.low};
    case OP_MUL: return multiply_ranges(a, b.low, b.high);
    default:
        b = clamp_shift_amount(type, b);
        return multiply_ranges(a, (Int128)1 << b.low, (Int128)1 << b.high);
    }
}

static bool fits_type(WideRange range, const Type *type) {
    Range all = range_from_type(type);
    return range.low >= all.low && range.high <= all.high;
}

static Range wrap_to_type(WideRange range, const Type *type) {
    return fits_type(range, type) ? range_from_bounds((int64_t)range.low, (int64_t)range.high)
                                  : range_from_type(type);
}

bool range_may_wrap(Opcode opcode, const Type *type, Range left, Range right) {
    return type == &type_i1 || !fits_type(evaluate_unwrapped(opcode, type, left, right), type);
}

static Int128 get_magnitude(Range range) {
    return MAX(-(Int128)range.low, (Int128)range.high);
}

static Range evaluate_quotient(const Type *type, Range a, Range b) {
    if (b.low == 0) b.low = 1;
    if (b.high == 0) b.high = -1;
    if (b.low > 0 && b.high > 0)
        return range_from_bounds(MIN(a.low / b.low, a.low / b.high),
                                 MAX(a.high / b.low, a.high / b.high));
    return wrap_to_type((WideRange){-get_magnitude(a), get_magnitude(a)}, type);
}

/* A remainder has the sign of the dividend, and a smaller absolute value than the divisor. */
static Range evaluate_remainder(Range a, Range b) {
    int64_t maximum = (int64_t)MAX(get_magnitude(b) - 1, 0);
    return range_from_bounds(MAX(MIN(a.low, 0), -maximum), MIN(MAX(a.high, 0), maximum));
}

/* The upper bound of `range` when it is read as unsigned. */
static Int128 get_unsigned_high(const Type *type, Range range) {
    return range.low < 0 ? ((Int128)1 << type_get_width(type)) - 1 : range.high;
}

static Range evaluate_unsigned(Opcode opcode, const Type *type, Range a, Range b) {
    Int128 low = MAX(a.low, 0), high = get_unsigned_high(type, a);
    switch (opcode) {
    case OP_UDIV:
        low /= MAX(get_unsigned_high(type, b), 1);
        return wrap_to_type((WideRange){low, high / MAX(b.low, 1)}, type);
    case OP_UREM:
        return wrap_to_type((WideRange){0, MIN(high, MAX(get_unsigned_high(type, b) - 1, 0))},
                            type);
    case OP_LSHR:
        b = clamp_shift_amount(type, b);
        return wrap_to_type((WideRange){low >> b.high, high >> b.low}, type);
    default: { /* OP_UMULH */
        __uint128_t maximum = (__uint128_t)high * (__uint128_t)get_unsigned_high(type, b);
        return wrap_to_type((WideRange){0, (Int128)(maximum >> type_get_width(type))}, type);
    }
    }
}

static Range evaluate_bitwise(Opcode opcode, const Type *type, Range a, Range b) {
    if (opcode == OP_AND && (a.low >= 0 || b.low >= 0))
        return range_from_bounds(
            0, (int64_t)MIN(get_unsigned_high(type, a), get_unsigned_high(type, b)));
    if (a.low < 0 || b.low < 0) return range_from_type(type);
    int64_t high = (int64_t)(range_get_possible_bits(a) | range_get_possible_bits(b));
    return range_from_bounds(opcode == OP_OR ? MAX(a.low, b.low) : 0, high);
}

static Range evaluate_bounds(Opcode opcode, const Type *type, Range a, Range b) {
    switch (opcode) {
    case OP_SDIV: return evaluate_quotient(type, a, b);
    case OP_SREM: return evaluate_remainder(a, b);
    case OP_UDIV:
    case OP_UREM:
    case OP_LSHR:
    case OP_UMULH: return evaluate_unsigned(opcode, type, a, b);
    case OP_ASHR:
        b = clamp_shift_amount(type, b);
        return range_from_bounds(MIN(a.low >> b.low, a.low >> b.high),
                                 MAX(a.high >> b.low, a.high >> b.high));
    case OP_AND:
    case OP_OR:
    case OP_XOR: return evaluate_bitwise(opcode, type, a, b);
    case OP_SMIN: return range_from_bounds(MIN(a.low, b.low), MIN(a.high, b.high));
    case OP_SMAX: return range_from_bounds(MAX(a.low, b.low), MAX(a.high, b.high));
    default: return wrap_to_type(evaluate_unwrapped(opcode, type, a, b), type);
    }
}

/* Wrapping changes only high bits, so it preserves trailing zeros. */
static int evaluate_zero_bits(Opcode opcode, const Type *type, Range a, Range b) {
    switch (opcode) {
    case OP_MUL: return MIN(a.zero_bits + b.zero_bits, 64);
    case OP_SHL: return MIN(a.zero_bits + (int)clamp_shift_amount(type, b).low, 64);
    case OP_AND: return MAX(a.zero_bits, b.zero_bits);
    case OP_LSHR:
    case OP_ASHR: return MAX(a.zero_bits - (int)clamp_shift_amount(type, b).high, 0);
    case OP_SDIV:
    case OP_UDIV:
    case OP_UMULH: return 0;
    default: return MIN(a.zero_bits, b.zero_bits);
    }
}

Range range_evaluate_binary(Opcode opcode, const Type *type, Range left, Range right) {
    if (range_is_empty(left) || range_is_empty(right)) return EMPTY_RANGE;
    if (type == &type_i1 && (opcode < OP_AND || opcode > OP_XOR)) return range_from_type(type);
    Range result = evaluate_bounds(opcode, type, left, right);
    result.zero_bits = evaluate_zero_bits(opcode, type, left, right);
    return result;
}

Range range_evaluate_cast(Opcode opcode, const Type *to, const Type *from, Range operand) {
    if (range_is_empty(operand)) return EMPTY_RANGE;
    if (opcode == OP_SEXT && from == &type_i1)
        return range_from_bounds(-operand.high, -operand.low);
    WideRange bounds = {operand.low, operand.high};
    if (opcode == OP_ZEXT)
        bounds = (WideRange){MAX(operand.low, 0), get_unsigned_high(from, operand)};
    Range result = wrap_to_type(bounds, to);
    result.zero_bits = operand.zero_bits;
    return result;
}

/* The signed and unsigned orders agree between numbers of one sign. */
static bool have_same_sign(Range a, Range b) {
    return (a.low >= 0 && b.low >= 0) || (a.high < 0 && b.high < 0);
}

static bool is_not_multiple(Range number, Range multiples) {
    return number.low == number.high &&
           range_from_number(number.low).zero_bits < multiples.zero_bits;
}

Truth range_compare(Predicate predicate, Range left, Range right) {
    if (range_is_empty(left) || range_is_empty(right)) return TRUTH_UNKNOWN;
    if (predicate_is_unsigned(predicate) && !have_same_sign(left, right)) return TRUTH_UNKNOWN;
    unsigned possible = 0;
    if (left.low < right.high) possible |= OUTCOME_LESS;
    if (left.high > right.low) possible |= OUTCOME_GREATER;
    if (left.low <= right.high && right.low <= left.high && !is_not_multiple(right, left))
        possible |= OUTCOME_EQUAL;
    return predicate_decide(predicate, possible);
}

Range range_assume(Predicate predicate, Range left, Range right) {
    if (range_is_empty(left) || range_is_empty(right)) return EMPTY_RANGE;
    if (predicate == ICMP_EQ) return range_intersect(left, right);
    if (predicate_is_unsigned(predicate)) {
        if (right.low >= 0 && (predicate & OUTCOME_LESS)) left.low = MAX(left.low, 0);
        if (!have_same_sign(left, right)) return left;
    }
    Int128 low = left.low, high = left.high;
    int gap = predicate & OUTCOME_EQUAL ? 0 : 1;
    if (predicate == ICMP_NE && right.low == right.high) {
        low += left.low == right.low;
        high -= left.high == right.low;
    }
    if (!(predicate & OUTCOME_GREATER)) high = MIN(high, (Int128)right.high - gap);
    if (!(predicate & OUTCOME_LESS)) low = MAX(low, (Int128)right.low + gap);
    return low > high
               ? EMPTY_RANGE
               : (Range){.low = (int64_t)low, .high = (int64_t)high, .zero_bits = left.zero_bits};
}
