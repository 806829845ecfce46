/* Polynomials over IR values and loop counters, in one canonical form.
 *
 * A loop's counter is the number of back edges taken since the loop was entered: its canonical
 * induction variable. In `i = 1; while (...) { j = 0; while (...) { a[i * n + j] ...` the subscript
 * is
 *
 *     n + n * counter(outer) + counter(inner)
 *
 * A polynomial of width w denotes a number modulo 2^w, so it is exact under wrap-around. A value
 * in it is read as signed, and may be of any integer type. Two polynomials that the ring laws make
 * equal have the same terms in the same order.
 *
 * Polynomials are immutable and passed by value. One that would grow too large is unknown, and,
 * like a NaN, makes unknown whatever is computed from it. */
#pragma once

#include "ir/analysis/loops.h"

enum { MAX_FACTORS = 4, MAX_TERMS = 20 };

/* Exactly one of the two is set. */
typedef struct Factor {
    Value *value;
    const Loop *counter;
} Factor;

typedef struct Term {
    int64_t coefficient; /* never zero */
    int degree;          /* at least 1 */
    Factor factors[MAX_FACTORS];
} Term;

typedef struct Polynomial {
    int width; /* 0 if it is unknown, as a zero-initialised polynomial is */
    int count;
    int64_t constant;
    const Term *terms; /* those with the counters of inner loops come last */
} Polynomial;

#define FOR_EACH_TERM(term, polynomial)                                                            \
    for (const Term *term = (polynomial).terms;                                                    \
         term && term < (polynomial).terms + (polynomial).count; term++)

/* ---- Construction. A result has the minimum width of its operands. ---- */

Polynomial polynomial_from_number(int width, int64_t number);
Polynomial polynomial_from_value(Arena *arena, int width,
                                 Value *value); /* a constant, or a factor */
Polynomial polynomial_from_counter(Arena *arena, int width, const Loop *loop);

Polynomial polynomial_add(Arena *arena, Polynomial left, Polynomial right);
Polynomial polynomial_subtract(Arena *arena, Polynomial left, Polynomial right);
Polynomial polynomial_multiply(Arena *arena, Polynomial left, Polynomial right);
Polynomial polynomial_scale(Arena *arena, Polynomial polynomial, int64_t multiplier);
Polynomial polynomial_add_number(Polynomial polynomial, int64_t number);

/* left + right * multiplier */
Polynomial polynomial_add_scaled(Arena *arena, Polynomial left, Polynomial right,
                                 int64_t multiplier);

/* The same terms at another width. Narrowing is exact; the caller must justify widening. */
Polynomial polynomial_resize(Arena *arena, Polynomial polynomial, int width);

/* Unknown unless `divisor` divides every coefficient, and the constant. */
Polynomial polynomial_divide(Arena *arena, Polynomial polynomial, int64_t divisor);

/* Replaces each occurrence of `factor` with `replacement`. */
Polynomial polynomial_substitute(Arena *arena, Polynomial polynomial, Factor factor,
                                 Polynomial replacement);

/* The coefficient of factor^power. */
Polynomial polynomial_get_coefficient(Arena *arena, Polynomial polynomial, Factor factor,
                                      int power);

/* ---- Queries ---- */

static inline bool polynomial_is_known(Polynomial polynomial) {
    return polynomial.width != 0;
}

/* If so, sets `number`. */
static inline bool polynomial_is_constant(Polynomial polynomial, int64_t *number) {
    if (!polynomial_is_known(polynomial) || polynomial.count) return false;
    *number = polynomial.constant;
    return true;
}

static inline bool polynomial_is_zero(Polynomial polynomial) {
    return polynomial_is_known(polynomial) && !polynomial.count && !polynomial.constant;
}

/* Whether both are known, and differ at most in their constants. */
bool polynomial_same_terms(Polynomial left, Polynomial right);

static inline bool polynomial_equal(Polynomial left, Polynomial right) {
    return left.constant == right.constant && polynomial_same_terms(left, right);
}

/* Whether two terms differ at most in their coefficients. */
bool term_same_factors(const Term *left, const Term *right);

/* The highest power of `factor` in it. */
int polynomial_get_degree(Polynomial polynomial, Factor factor);

/* Whether it is known, and nothing in it changes while `loop` runs. */
bool polynomial_is_invariant(Polynomial polynomial, const Loop *loop);

/* Whether it is known, and nothing in it changes but the loop's own counter. */
bool polynomial_follows_counter(Polynomial polynomial, const Loop *loop);

/* `start + step * counter(loop)`, where neither part changes while the loop runs. */
typedef struct Affine {
    Polynomial start, step;
} Affine;

/* Whether it has that form; the step may be zero. */
bool polynomial_as_affine(Arena *arena, Polynomial polynomial, const Loop *loop, Affine *affine);
