/* Proves inequalities between integers from the conditions that dominate a block and the loops
 * around it. Where range analysis finds that j is in [0, 2^31), the prover finds that j < n.
 *
 * A polynomial here is exact (see scev_get_exact), or a sum of exact ones: it is evaluated without
 * wrap-around. A false result means only that no proof was found. */
#pragma once

#include "opt/analysis/integers/interval.h"
#include "opt/analysis/integers/scalar_evolution.h"

/* From the range of each factor alone: fast, and valid at any program point. INT64_MIN and
 * INT64_MAX mean that there is no bound. */
Range polynomial_get_range(ScalarEvolution *scev, Polynomial exact);

bool prove_not_negative(ScalarEvolution *scev, Polynomial exact, const Block *block);

/* Whether `exact` is within the signed range of the integer type `type`. */
bool prove_fits(ScalarEvolution *scev, Polynomial exact, const Type *type, const Block *block);

/* Whether `value + offset` is within the signed range of the type of `value`. */
bool prove_offset_fits(ScalarEvolution *scev, Value *value, int64_t offset, const Block *block);

/* Whether `left PREDICATE right` holds in `block`, for any integer predicate. */
bool prove_exact_comparison(ScalarEvolution *scev, Predicate predicate, Polynomial left,
                            Polynomial right, const Block *block);
bool prove_comparison(ScalarEvolution *scev, Predicate predicate, Value *left, Value *right,
                      const Block *block);

/* Tries to prove the comparison, and then its negation. */
Truth prover_decide(ScalarEvolution *scev, Predicate predicate, Value *left, Value *right,
                    const Block *block);

/* terms + constant >= 0. The constant has 128 bits, so that the limits of i64 can be expressed. */
typedef struct Inequality {
    Polynomial terms; /* its own constant is 0 */
    Int128 constant;
} Inequality;

enum { MAX_PREMISES = 64 }; /* one bit each in a uint64_t */

typedef struct PremiseList {
    int count;
    Inequality items[MAX_PREMISES];
} PremiseList;

/* Sets `premises` to the inequalities that a proof in `block` assumes. */
void prover_collect_premises(ScalarEvolution *scev, const Block *block, PremiseList *premises);
