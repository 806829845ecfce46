/* Constraints on integers that hold at a program point because of the path to it: branch
 * conditions, and the bounds of accessed subscripts. They give range analysis what the sigma nodes
 * of e-SSA would, without changing the IR. */
#pragma once

#include "ir/analysis/dominators.h"
#include "opt/analysis/integers/conditions.h"
#include "opt/analysis/integers/interval.h"

enum { INSIDE_BLOCK = -1, MAX_CONSTRAINTS = 10 };

/* Anywhere in a block, or on one of its outgoing edges. */
typedef struct ProgramPoint {
    const Block *block;
    int edge; /* the index of a successor, or INSIDE_BLOCK */
} ProgramPoint;

/* `value PREDICATE other` holds; or, if `other` is nullptr, `value` is within `range`. */
typedef struct Constraint {
    const Value *value, *other;
    Predicate predicate;
    Range range;
} Constraint;

typedef struct ConstraintList {
    int count;
    Constraint items[MAX_CONSTRAINTS];
} ConstraintList;

typedef struct ConstraintTable ConstraintTable;

ConstraintTable *constraints_create_table(Arena *arena, Function *function);

/* Sets `list` to the constraints on `value` at `point`, innermost first. */
void constraints_find(const ConstraintTable *table, const Value *value, ProgramPoint point,
                      ConstraintList *list);

/* Sets `list` to what `conditions` imply for `value`, or for any value if that is nullptr. */
void constraints_derive(const ConditionList *conditions, const Value *value, ConstraintList *list);
