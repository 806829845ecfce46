/* An abstract domain for the numbers in one step of a double-and-add multiplication modulo M.
 *
 * The step starts with a sum S and a factor F, both in [0, M), and a count that is 2H, 2H + 1, 0
 * or 1, where H is at least 1. A number is described by a linear form in these, to which it is
 * congruent modulo M, and by bounds. The bounds show that nothing overflows, and a number that is
 * in [0, M) as well as congruent to the expected form equals the expected number. */
#pragma once

#include "ir/ir.h"

typedef enum ResidueTerm {
    TERM_ONE,
    TERM_HALF,
    TERM_SUM,
    TERM_FACTOR,
    TERM_FACTOR_TIMES_HALF,
    TERM_COUNT
} ResidueTerm;

/* A linear function of M, given by its values at the minimum and the maximum of M. One such
 * function is below another everywhere if it is at both ends. A Range could not express `x < M`. */
typedef struct LinearBound {
    int64_t at[2];
} LinearBound;

typedef struct Residue {
    bool is_known;
    bool is_exact; /* equal to the form, not merely congruent */
    int64_t form[TERM_COUNT];
    LinearBound low, high;
} Residue;

Residue residue_make_constant(int64_t number);
Residue residue_make_modulus(LinearBound modulus);
Residue residue_make_reduced(ResidueTerm term, LinearBound modulus); /* S or F */
Residue residue_make_count(bool has_half, bool is_odd);

bool residue_is_constant(Residue residue, int64_t *number);
bool residue_is_reduced(Residue residue, LinearBound modulus);
bool residues_are_congruent(Residue a, Residue b, LinearBound modulus);

/* Whether the count `a` is provably non-negative, and less than the count `b`. */
bool residue_count_is_less(Residue a, Residue b);

/* (sum + factor * count) mod M; unknown unless `sum` and `factor` are reduced. */
Residue residue_multiply_add(Residue sum, Residue factor, Residue count, LinearBound modulus);

/* An arithmetic instruction on i32; unknown if it might wrap. */
Residue residue_evaluate(Opcode opcode, Residue a, Residue b, LinearBound modulus);

/* The set of outcomes that comparing `a` with `b` could have. */
unsigned residue_compare(Residue a, Residue b);

/* `a`, given that comparing it with `b` had one of these outcomes. */
Residue residue_assume(Residue a, unsigned outcomes, Residue b);
