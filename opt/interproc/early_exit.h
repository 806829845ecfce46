/* The early exits of a function: the few branches at its entry, and the short paths from them to a
 * return. They are a recursion's base cases, which are most of its calls. */
#pragma once

#include "ir/ir.h"

/* The entry first, ready for inline_blocks; empty if the function has no such exit. Control leaves
 * these blocks only from a test, and no test has a side effect. */
BlockArray function_find_early_exits(Arena *scratch, Function *function);

/* For a function whose callers have all taken those exits themselves: removes the tests that are
 * now always false. */
void function_remove_early_exits(Arena *scratch, Function *function);
