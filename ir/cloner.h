/* Copying code, as inlining, unrolling, peeling, versioning and specialisation all do.
 *
 * A cloner maps each original to its copy, and gives each copy the copies of its
 * operands. Its cost is that of what it copies, however large the function. */
#pragma once

#include "ir/builder.h"
#include "support/map.h"

typedef struct Cloner {
    Arena *arena;
    Function *function; /* where the copies go; the originals are all in one function too */
    Map values, blocks;
} Cloner;

Cloner cloner_create(Arena *scratch, Function *function);

/* Makes copies use `replacement` for `original`. */
void cloner_substitute(Cloner *cloner, const Value *original, Value *replacement);

/* The copy or substitute; the original itself if there is none. */
Value *cloner_get_value(const Cloner *cloner, Value *original);
Block *cloner_get_block(const Cloner *cloner, Block *original);

/* Copies one instruction, which is no phi or terminator, to the insertion point. If its operands
 * have become constants it may fold instead. The original is mapped to the result. */
Value *clone_instr(Cloner *cloner, Builder *builder, const Instr *original);

/* Copies a region of blocks, placing them after `after`.
 *
 * Edges within the region join the copies. An edge that leaves it is duplicated, and carries the
 * copied values to the phis outside. Edges that enter it are not: the caller adds entry edges, sets
 * their phi operands, and repairs SSA form for other outside uses of the region's values. An
 * instruction that already has a substitute is not copied, and nothing folds. */
void clone_blocks(Cloner *cloner, BlockArray region, Block *after);
