/* The names under which a function's values and blocks are printed.
 *
 * In memory a name is only a hint. In text it must be unique, among values and blocks together, so
 * a second `sum` becomes `sum.1`, and whatever has no name gets the next number. */
#pragma once

#include "ir/ir.h"

/* Each name is spelled as it appears after its `%`, in quotes if it needs them. */
typedef struct LocalNames {
    const Function *function;
    const char **values; /* by id; nullptr for an instruction without a result */
    const char **blocks; /* by id */
    /* By id, the name that uses of the value print: its own, or that of its `freeze`. */
    const char **operands;
    /* By block id, the indices of its predecessors in the order that they are printed in. Editing
     * reorders predecessors, and the text should not show that history. */
    IntArray *incoming;
} LocalNames;

LocalNames function_assign_names(Arena *arena, const Function *function);

/* Likewise, with a second name for each value that needs a `freeze`: see ir/text/poison.h. */
LocalNames function_assign_names_with_freezes(Arena *arena, const Function *function);
