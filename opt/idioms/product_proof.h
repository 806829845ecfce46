/* Proves that a loop or a recursive function computes (sum + factor * count) mod modulus, given
 * that count >= 0, that sum and factor are in [0, modulus), and that modulus is in [1,
 * MAX_MODULUS]. */
#pragma once

#include "ir/analysis/loops.h"

enum { MAX_MODULUS = 1 << 30 }; /* so that two residues add without overflow */

typedef struct ProductRoles {
    Value *sum, *factor, *count; /* header phis; or parameters, and then `sum` is nullptr */
    Value *modulus; /* a constant, an invariant, a parameter, or the global that holds it */
} ProductRoles;

typedef struct ProductHypothesis {
    const Loop *loop;   /* its result is the only phi of its only exit */
    Function *function; /* if `loop` is nullptr; it has no loops and calls only itself */
    ProductRoles roles;
} ProductHypothesis;

/* The code must write no memory. */
[[nodiscard]] bool prove_product(Arena *scratch, const ProductHypothesis *hypothesis);
