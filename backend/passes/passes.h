/* The shared passes over machine IR, in the order in which backend.c runs them. */
#pragma once

#include "backend/mir/target.h"

/* ---- In SSA form ---- */

/* Duplicates each short returning block into its predecessors. */
void duplicate_returns(MachineFunction *function);

/* Sorts the blocks so that definitions precede uses and each loop is contiguous. */
void order_blocks(MachineFunction *function);

/* Eliminates common subexpressions, and hoists invariant ones out of loops. Also orders the
 * blocks. */
void hoist_and_cse(MachineFunction *function);

/* Removes copies between virtual registers, and dead code. The allocator relies on it. */
void remove_copies_and_dead_code(MachineFunction *function);

/* The register that `id` is a copy of, through any number of copies; or `id` itself. */
Register find_copy_source(const MachineFunction *function, Register id);

/* Reorders the instructions of a block to hide latency, or to need fewer registers. */
void schedule_blocks(MachineFunction *function);

/* Copies a loop variable that outlives its next value, so that those two can share a register. */
void isolate_phis(MachineFunction *function);

/* ---- On physical registers ---- */

/* Removes copies to a location that already holds the value, and reloads that nothing reads. */
void remove_redundant_copies(MachineFunction *function, bool has_spills);

/* Lays out the slots, adds prologues and epilogues, and turns each MACHINE_COPY into the target's
 * own instructions. */
void frame_build(MachineFunction *function);

/* Chooses the final order. Afterwards successor 1 of every branch is the next block. */
void layout_blocks(MachineFunction *function);

/* Rewrites the branches that cannot reach their targets. */
void relax_branches(MachineFunction *function);

/* Records what the finished function clobbers, for its callers. */
void record_clobbers(const MachineFunction *function);

/* The functions that the module defines, each after those it calls, as far as recursion allows. */
Function **order_functions_bottom_up(Arena *arena, Module *module, int *count);
