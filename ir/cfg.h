/* Edits to the control-flow graph. Each leaves terminators, edges and phis consistent. */
#pragma once

#include "ir/ir.h"

/* Moves `first` and all after it to a new block, which is returned; the old block jumps there. */
Block *block_split_before(Instr *first, const char *name);

/* Redirects `edges` (each a predecessor and the index of its successor), which all enter one block,
 * through a new block, which is returned. Phis are added there where the edges' values differ. */
Block *block_split_predecessors(Arena *scratch, EdgeArray edges, const char *name);

/* Appends the block's only successor to it, and erases that; it has no other predecessor. */
void block_merge_successor(Block *block);

/* Turns a branch or switch into a jump to its successor `kept`. */
void block_keep_successor(Block *block, int kept);

/* Turns a jump into a branch that goes to `if_true` or else to the jump's target. */
Instr *block_add_branch(Block *block, Value *condition, Block *if_true);

/* Gives the phis of `block` the same values from `predecessor` as they take from `original`. */
void phis_copy_incoming(Block *block, const Block *original, const Block *predecessor);

/* Returns whether it removed any. */
bool function_remove_unreachable_blocks(Function *function);
