/* Linear recurrences: each variable's next value is an affine function of all of them. */
#pragma once

#include "opt/utilities/expander.h"

enum { MAX_SYSTEM_SIZE = 4 };

/* x = A * x + b, as the rows of A, each followed by its element of b in column `size`. */
typedef struct AffineMap {
    Value *elements[MAX_SYSTEM_SIZE][MAX_SYSTEM_SIZE + 1];
} AffineMap;

typedef struct LinearSystem {
    const Loop *loop;
    int size;
    Instr *variables[MAX_SYSTEM_SIZE]; /* header phis */
    Polynomial coefficients[MAX_SYSTEM_SIZE][MAX_SYSTEM_SIZE + 1];
    Value *modulus; /* nullptr for 2^32 */
    AffineMap map;  /* the coefficients, after linear_system_expand */
} LinearSystem;

/* Whether the `variables` of `system` and invariants determine the variables' next values. If so,
 * sets `coefficients` and `modulus`. */
[[nodiscard]] bool linear_system_match(ScalarEvolution *scev, LinearSystem *system);

/* Builds `map` in the preheader. Returns an i1: whether the loop computes exactly that map. */
Value *linear_system_expand(ScalarEvolution *scev, LinearSystem *system);

/* Makes the variables start with their values after `iteration_count` iterations, an i64. This
 * inserts a loop over its bits, and gives the system's loop a new preheader. */
void linear_system_advance(const LinearSystem *system, Value *iteration_count);
