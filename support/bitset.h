/* Sets of small integers, one bit each. The size is fixed when the set is created. */
#pragma once

#include <stdint.h>

#include "support/arena.h"
#include "support/integer.h"

typedef struct BitSet {
    uint64_t *words;
    int word_count;
} BitSet;

/* An empty set that can hold 0 to `size` - 1. */
static inline BitSet bitset_create(Arena *arena, int size) {
    int word_count = (size + 63) / 64;
    return (BitSet){NEW_ARRAY(arena, uint64_t, word_count), word_count};
}

/* A number beyond the set's size is not in it. */
static inline bool bitset_has(BitSet set, int member) {
    return member / 64 < set.word_count && (set.words[member / 64] >> member % 64 & 1);
}

/* Returns whether `member` is new, which is what a worklist needs to know. */
static inline bool bitset_add(BitSet set, int member) {
    bool is_new = !bitset_has(set, member);
    set.words[member / 64] |= (uint64_t)1 << member % 64;
    return is_new;
}

static inline void bitset_remove(BitSet set, int member) {
    set.words[member / 64] &= ~((uint64_t)1 << member % 64);
}

/* The smallest member that is at least `from`, or -1. */
static inline int bitset_next(BitSet set, int from) {
    for (; from / 64 < set.word_count; from = (from | 63) + 1) {
        uint64_t remaining_bits = set.words[from / 64] >> from % 64;
        if (remaining_bits) return from + count_trailing_zeros(remaining_bits);
    }
    return -1;
}
