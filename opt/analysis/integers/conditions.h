/* Decomposes branch conditions into comparisons. Range analysis and the prover both obtain the
 * comparisons that hold on a control-flow edge from here. */
#pragma once

#include "ir/ir.h"

enum { MAX_CONJUNCTS = 8 };

/* The integer comparison `left PREDICATE right`. Its operands are wider than i1. */
typedef struct Condition {
    Predicate predicate;
    Value *left, *right;
} Condition;

typedef struct ConditionList {
    int count;
    Condition items[MAX_CONJUNCTS];
} ConditionList;

/* Whether `value` is a scalar integer wider than i1, as the integer analyses require. */
static inline bool value_is_number(const Value *value) {
    return type_is_integer(value->type) && value->type != &type_i1;
}

/* Sets `list` to comparisons that hold if the i1 `test` equals `truth`. */
void conditions_collect(const Value *test, bool truth, ConditionList *list);

/* Sets `list` to comparisons that hold when `block` takes its successor edge `index`. */
void conditions_collect_on_edge(const Block *block, int index, ConditionList *list);
