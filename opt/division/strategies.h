/* The strategies of the table in strategies.c. Each is described where it is defined. */
#pragma once

#include "opt/utilities/division_strategy.h"

DivisionStrategy simplify_remainder_test, drop_sign_correction; /* known_sign.c */
DivisionStrategy divide_by_shift;                               /* exponents.c */
DivisionStrategy divide_by_reciprocal;                          /* reciprocal.c */
DivisionStrategy fold_floor_remainder;                          /* floor_remainders.c */
DivisionStrategy speculate_modular_sum, wrap_modular_increment; /* modular_sums.c */

/* The index of the highest set bit of `number`, which is positive and below 2^53. */
Value *build_floor_log2(Builder *builder, Value *number);
