/* Bit-blasted arithmetic: ints whose bits are Boolean functions of some unknown inputs: a circuit
 * that evaluates every input at once. An i1 is a word that is 0 or 1. */
#pragma once

#include "ir/ir.h"
#include "opt/idioms/bdd.h"

enum { WORD_BITS = 32, SIGN_BIT = WORD_BITS - 1, MAX_INPUTS = 3 };

/* Most bits of most words are constant, so those are kept as an ordinary number. */
typedef struct Word {
    uint32_t ones, varying;
    const Bdd *functions[WORD_BITS]; /* of the varying bits; nullptr for the others */
} Word;

static inline const Bdd *word_get_bit(const Word *word, int position) {
    return word->varying >> position & 1 ? word->functions[position]
                                         : bdd_get_constant(word->ones >> position & 1);
}

void word_set_bit(Word *word, int position, const Bdd *function);

/* The inputs' bits are interleaved, which keeps the BDDs of sums and comparisons small. */
static inline int get_input_variable(int input, int position) {
    return position * MAX_INPUTS + input;
}

/* An arbitrary non-negative int. */
Word word_make_input(BddManager *bdds, int input);

static inline Word word_make_constant(int32_t number) {
    return (Word){.ones = (uint32_t)number};
}

/* Whether it is the same on every input; if so, that is `number`. */
static inline bool word_is_constant(const Word *word, int32_t *number) {
    *number = (int32_t)word->ones;
    return !word->varying;
}

Word word_select(BddManager *bdds, const Bdd *condition, const Word *if_true, const Word *if_false);
Word word_shift_right(const Word *word, int amount, const Bdd *fill_bit);
Word word_add(BddManager *bdds, const Word *a, const Word *b, const Bdd *carry);

/* Computes an arithmetic instruction, comparison or cast on i32 and i1. False if it cannot: a
 * division must be of a non-negative number by a constant power of two, and a shift by
 * a constant. */
[[nodiscard]] bool word_evaluate(BddManager *bdds, const Instr *instr, const Word *a, const Word *b,
                                 Word *result);
