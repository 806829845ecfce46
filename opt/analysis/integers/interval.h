/* Interval arithmetic: the lattice of range analysis, and its transfer functions. */
#pragma once

#include "ir/instr.h"

/* The numbers from `low` to `high`, signed (but an i1 is 0 or 1), whose lowest `zero_bits` bits are
 * clear. It is empty if low > high: the bottom of the lattice, for unreachable code. */
typedef struct Range {
    int64_t low, high;
    int zero_bits;
} Range;

/* For intermediate results, which must not overflow. Arenas align to 8 bytes. */
typedef __int128_t Int128 [[gnu::aligned(8)]];

typedef struct WideRange {
    Int128 low, high;
} WideRange;

typedef enum Truth { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE } Truth;

#define EMPTY_RANGE ((Range){.low = INT64_MAX, .high = INT64_MIN, .zero_bits = 64})

static inline Range range_from_bounds(int64_t low, int64_t high) {
    return (Range){.low = low, .high = high, .zero_bits = 0};
}

static inline Range range_from_number(int64_t number) {
    return (Range){.low = number,
                   .high = number,
                   .zero_bits = number ? count_trailing_zeros((uint64_t)number) : 64};
}

static inline Range range_from_type(const Type *type) {
    int width = type_get_width(type);
    if (width == 1) return range_from_bounds(0, 1);
    return range_from_bounds(INT64_MIN >> (64 - width), INT64_MAX >> (64 - width));
}

static inline bool range_is_empty(Range range) {
    return range.low > range.high;
}

static inline bool range_has(Range range, int64_t number) {
    return range.low <= number && number <= range.high;
}

static inline bool range_is_within(Range range, int64_t low, int64_t high) {
    return low <= range.low && range.high <= high;
}

static inline bool range_equals(Range a, Range b) {
    return a.low == b.low && a.high == b.high && a.zero_bits == b.zero_bits;
}

/* The join: the smallest range that contains both. */
static inline Range range_union(Range a, Range b) {
    return (Range){.low = MIN(a.low, b.low),
                   .high = MAX(a.high, b.high),
                   .zero_bits = MIN(a.zero_bits, b.zero_bits)};
}

static inline Range range_intersect(Range a, Range b) {
    Range both = {.low = MAX(a.low, b.low),
                  .high = MIN(a.high, b.high),
                  .zero_bits = MAX(a.zero_bits, b.zero_bits)};
    return range_is_empty(both) ? EMPTY_RANGE : both;
}

static inline Truth truth_from_bool(bool truth) {
    return truth ? TRUTH_TRUE : TRUTH_FALSE;
}

/* The result of `predicate` if only the OUTCOME_ flags in `outcomes` are possible. */
static inline Truth predicate_decide(Predicate predicate, unsigned outcomes) {
    if (!(outcomes & predicate)) return TRUTH_FALSE;
    return outcomes & ~predicate ? TRUTH_UNKNOWN : TRUTH_TRUE;
}

/* The bits that may be set in a number of the range, sign-extended to 64. */
uint64_t range_get_possible_bits(Range range);

/* The result of an integer operation, where it is defined. */
Range range_evaluate_binary(Opcode opcode, const Type *type, Range left, Range right);
Range range_evaluate_cast(Opcode opcode, const Type *to, const Type *from, Range operand);

/* Whether an add, sub, mul or shl of such operands may wrap. */
bool range_may_wrap(Opcode opcode, const Type *type, Range left, Range right);

Truth range_compare(Predicate predicate, Range left, Range right);

/* The part of `left` for which `left PREDICATE right` can hold. */
Range range_assume(Predicate predicate, Range left, Range right);
