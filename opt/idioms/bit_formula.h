/* Synthesises a few instructions that compute a symbolic word from its inputs. */
#pragma once

#include "ir/builder.h"
#include "opt/idioms/symbolic_word.h"

enum { MAX_BIT_TERMS = 4 };

/* One Boolean function applied bitwise to the inputs, then shifted left and masked. */
typedef struct BitTerm {
    unsigned table; /* bit k is its result when input i's bit is bit i of k */
    int shift;
    uint32_t mask;
} BitTerm;

typedef enum FormulaKind {
    FORMULA_BITWISE,  /* the OR of the terms and `constant` */
    FORMULA_REVERSED, /* the same, with each term's 32 bits reversed before its shift */
    FORMULA_POPCOUNT, /* the number of set bits in the one term */
    FORMULA_PARITY,   /* that number modulo 2 */
    /* The rest hold only for one positive input x, which has z trailing zeros. */
    FORMULA_TRAILING_ZEROS, /* constant + z */
    FORMULA_LOWEST_BIT,     /* constant << z */
    FORMULA_ODD_PART,       /* x >> z */
} FormulaKind;

typedef struct BitFormula {
    FormulaKind kind;
    BitTerm terms[MAX_BIT_TERMS];
    int term_count;
    uint32_t constant;
} BitFormula;

/* Finds a formula that equals `word` on every input, if there is one. */
[[nodiscard]] bool bit_formula_find(BddManager *bdds, const Word *word, int input_count,
                                    BitFormula *formula);

Value *bit_formula_build(Builder *builder, const BitFormula *formula, Value *const *inputs);
