/* Small edits to terminators that several passes share. */
#pragma once

#include "opt/pass.h"

/* The index of the successor that a branch or switch takes when its operand is `constant`. */
int branch_get_successor_for(const Instr *terminator, const Value *constant);

/* Replaces a branch or switch that has one possible successor with a jump, and removes a `not`
 * from a branch's condition. */
void branch_fold(PassContext *context, Block *block);

/* Whether the phis of `block` take the same values from its predecessors `a` and `b`. */
bool phis_have_equal_operands(const Block *block, int a, int b);

/* Redirects successor `index` of `from` to the target of `model`, a block and a successor index,
 * with the phi operands of that edge. If the redirected edge led to the model's block, that block's
 * phis are translated through it. */
void edge_redirect_like(Arena *scratch, Block *from, int index, Edge model);

/* Whether edge_redirect_like would leave two edges between two blocks with different phi operands.
 */
bool edge_redirect_has_conflict(const Block *from, int index, Edge model);
