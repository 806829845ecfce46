/* Builds one vector loop around the widened body. */
#pragma once

#include "opt/vector/widen.h"

/* These expand the invariants that the widener needs, before any edit of the control flow. */
void vector_plan_expand_steps(VectorPlan *plan);
void vector_plan_expand_addresses(VectorPlan *plan);

/* Moves the preheader's instructions after `previous`, or all if that is nullptr, to a new block,
 * so that a short loop can bypass them. */
Block *vector_plan_split_set_up(const VectorPlan *plan, const Instr *previous);

/* A new block, in the loop that encloses the plan's. */
Block *vector_plan_add_block(const VectorPlan *plan, const char *name, Block *after);

/* The vector for a header phi, where lane k is iteration `completed` + k. */
Value *build_initial_vector(Widener *widener, const HeaderPhi *variable, Value *completed);

/* Combines the two halves of `vector` until one lane is left. */
Value *build_horizontal_reduction(Arena *scratch, Builder *builder, Opcode opcode, Value *vector);

/* The scalar value of a reduction, sum or assignment, given its `vector` after a vector loop. */
Value *build_total(const VectorPlan *plan, Builder *builder, const HeaderPhi *variable,
                   Value *vector);

/* Fills the empty blocks `entry` and `body`, for a loop that starts at iteration `from`. The
 * result inserts at the end of `body`, which has no terminator yet. */
Widener vector_loop_begin(const VectorPlan *plan, int lane_count, Builder builder, Block *entry,
                          Block *body, Value *from);

/* Adds the back edge, which is taken if the next vector starts before iteration `limit`, and never
 * if `limit` is nullptr. Returns the iteration at which the next vector starts. */
Value *vector_loop_end(Widener *widener, Value *limit, Block *exit);
