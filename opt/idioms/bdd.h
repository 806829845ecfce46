/* Boolean functions as reduced ordered binary decision diagrams (BDDs; Bryant, "Graph-Based
 * Algorithms for Boolean Function Manipulation", 1986).
 *
 * A BDD tests variables in ascending order, and equal BDDs are shared. The form is canonical, so
 * two functions agree on every input exactly when their pointers are equal. */
#pragma once

#include "support/map.h"

typedef struct Bdd {
    int id;
    int variable; /* NO_VARIABLE in the two constants */
    const struct Bdd *if_false, *if_true;
} Bdd;

enum { NO_VARIABLE = 1 << 10 };

extern const Bdd BDD_FALSE, BDD_TRUE;

typedef struct BddManager {
    Arena *arena;
    Map unique_table, computed_table;
    int budget; /* starts below 2^20; once it is negative, results are meaningless */
} BddManager;

const Bdd *bdd_get_variable(BddManager *bdds, int variable);

/* If-then-else, from which every other operation is derived. */
const Bdd *bdd_select(BddManager *bdds, const Bdd *condition, const Bdd *if_true,
                      const Bdd *if_false);

static inline const Bdd *bdd_get_constant(bool value) {
    return value ? &BDD_TRUE : &BDD_FALSE;
}

static inline const Bdd *bdd_not(BddManager *bdds, const Bdd *a) {
    return bdd_select(bdds, a, &BDD_FALSE, &BDD_TRUE);
}

static inline const Bdd *bdd_and(BddManager *bdds, const Bdd *a, const Bdd *b) {
    return bdd_select(bdds, a, b, &BDD_FALSE);
}

static inline const Bdd *bdd_or(BddManager *bdds, const Bdd *a, const Bdd *b) {
    return bdd_select(bdds, a, &BDD_TRUE, b);
}

static inline const Bdd *bdd_xor(BddManager *bdds, const Bdd *a, const Bdd *b) {
    return a == &BDD_FALSE ? b : bdd_select(bdds, b, bdd_not(bdds, a), a);
}

/* `bdd` with `variable` fixed to `value`. It must test no lower variable. */
static inline const Bdd *bdd_get_cofactor(const Bdd *bdd, int variable, bool value) {
    if (bdd->variable != variable) return bdd;
    return value ? bdd->if_true : bdd->if_false;
}
