/* The ITE algorithm, with a unique table that makes nodes canonical and a computed table that
 * memoises it (Brace, Rudell and Bryant, "Efficient Implementation of a BDD Package", 1990). */
#include "opt/idioms/bdd.h"

#include "support/integer.h"

const Bdd BDD_FALSE = {.id = 0, .variable = NO_VARIABLE};
const Bdd BDD_TRUE = {.id = 1, .variable = NO_VARIABLE};

static uint64_t make_key(int first, const Bdd *second, const Bdd *third) {
    return (uint64_t)first << 42 | (uint64_t)second->id << 21 | (uint64_t)third->id;
}

static const Bdd *intern_node(BddManager *bdds, int variable, const Bdd *if_true,
                              const Bdd *if_false) {
    if (if_true == if_false) return if_true;
    uint64_t key = make_key(variable, if_true, if_false);
    Bdd *node = map_get(&bdds->unique_table, key);
    if (node) return node;
    node = NEW(bdds->arena, Bdd);
    *node = (Bdd){bdds->unique_table.count + 2, variable, if_false, if_true};
    map_put(bdds->arena, &bdds->unique_table, key, node);
    return node;
}

const Bdd *bdd_get_variable(BddManager *bdds, int variable) {
    return intern_node(bdds, variable, &BDD_TRUE, &BDD_FALSE);
}

/* Expands on the lowest variable, so the recursion depth is at most the number of variables. */
const Bdd *bdd_select(BddManager *bdds, const Bdd *condition, const Bdd *if_true,
                      const Bdd *if_false) {
    if (condition == &BDD_TRUE || if_true == if_false) return if_true;
    if (condition == &BDD_FALSE) return if_false;
    if (if_true == &BDD_TRUE && if_false == &BDD_FALSE) return condition;

    uint64_t key = make_key(condition->id, if_true, if_false);
    const Bdd *result = map_get(&bdds->computed_table, key);
    if (result) return result;
    if (--bdds->budget < 0) return &BDD_FALSE;

    int variable = MIN(condition->variable, MIN(if_true->variable, if_false->variable));
    const Bdd *cofactors[2];
    for (int value = 0; value < 2; value++)
        cofactors[value] = bdd_select(bdds, bdd_get_cofactor(condition, variable, value),
                                      bdd_get_cofactor(if_true, variable, value),
                                      bdd_get_cofactor(if_false, variable, value));
    result = intern_node(bdds, variable, cofactors[true], cofactors[false]);
    map_put(bdds->arena, &bdds->computed_table, key, (void *)result);
    return result;
}
