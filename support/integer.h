/* Integer and bit operations that every layer uses. */
#pragma once

#include <stdint.h>

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* The low `width` bits of `value`, read as a signed or an unsigned number. `width` is 1 to 64. */
static inline int64_t sign_extend(uint64_t value, int width) {
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

static inline uint64_t zero_extend(uint64_t value, int width) {
    return value << (64 - width) >> (64 - width);
}

static inline bool fits_signed(int64_t value, int width) {
    return sign_extend((uint64_t)value, width) == value;
}

static inline bool is_power_of_two(uint64_t value) {
    return value && !(value & (value - 1));
}

/* The positions of the highest and the lowest set bit. `value` is not zero. */
static inline int floor_log2(uint64_t value) {
    return 63 - __builtin_clzll(value);
}

static inline int count_trailing_zeros(uint64_t value) {
    return __builtin_ctzll(value);
}

/* `alignment` is a power of two. */
static inline int64_t align_up(int64_t value, int64_t alignment) {
    return (value + alignment - 1) & -alignment;
}
