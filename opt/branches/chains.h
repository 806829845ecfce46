/* Chains of branches with a common exit, as && and || produce. */
#pragma once

#include "ir/ir.h"

/* A branch in a chain: it goes to the common exit, or continues at successor `next_index`. */
typedef struct Link {
    Block *block;
    int next_index;
} Link;

/* Finds the next branch, if `link` is its only predecessor and both pass the same values to the
 * same exit. */
bool find_next_link(Link link, Link *next);

/* The flags that must be zero for `link` to continue, or nullptr if it tests anything else. */
Value *match_clear_flags(Link link);
