/* Copying, splitting, unrolling and removing loops. Each edit requires FORM_LCSSA.
 *
 * The original loop stays in the loop forest and in that form, so a pass may go on to transform it.
 * A copy is not in the forest: its blocks belong to the parent loop, and it shares the original's
 * exits. These edits invalidate every analysis, so a pass makes its queries, and expands its
 * polynomials, beforehand. */
#pragma once

#include "ir/cloner.h"
#include "opt/analysis/control/slow_paths.h"
#include "opt/analysis/loops/counted_loop.h"

typedef struct LoopCopy {
    Cloner cloner; /* maps the original's values and blocks to the copy's */
    Block *preheader, *header, *latch;
} LoopCopy;

/* The copy's preheader has no predecessor yet. Its phis have the original's initial values. */
LoopCopy loop_copy(Arena *scratch, const Loop *loop);

/* Makes the preheader branch to `otherwise` unless `condition` is true, and gives `loop` a new
 * preheader. Returns the branch. */
Instr *loop_add_guard(Loop *loop, Value *condition, Block *otherwise);

/* Index-set splitting: the original runs the first `trip_count` iterations, and a copy the rest.
 * `trip_count` is an unsigned i32 from the preheader, from 0 up to the loop's trip count. A loop
 * with no iterations is skipped. Unless the induction variable `never_wraps`, the original may run
 * none of its iterations and leave all to the copy; it never runs only some. Requires
 * loop_can_split.
 *
 * `counted` is updated to describe the original. Its variable then ends exactly on its limit, so
 * the step may be multiplied by any divisor of `trip_count`. For a main loop and a remainder loop:
 *
 *     Value *all = expand_trip_count(evolution, &counted, &type_i32);
 *     LoopCopy rest = loop_split(scratch, &counted, build_with_integer(&builder, OP_AND, all, -4));
 *     loop_mark_remainder(rest.latch, rest.header);
 *
 * The live-out values of the original go through phis in its new exit, `counted->exit`. */
LoopCopy loop_split(Arena *scratch, CountedLoop *counted, Value *trip_count);

/* The step must be a power of two if the variable may step past its limit. */
bool loop_can_split(const CountedLoop *counted);

/* Unrolls `loop`, whose latch must be an exiting block, by `factor`. If `drops_tests`, the caller
 * knows that it exits only after a multiple of `factor` iterations. */
void loop_unroll(Arena *scratch, Loop *loop, int factor, bool drops_tests);

/* Removes the back edge of a loop whose latch is an exiting block, so that the body runs once. */
void loop_remove_back_edge(const Loop *loop);

/* Erases a loop with one exit block, whose phis no longer use anything from inside. */
void loop_erase(const Loop *loop, Block *exit);

/* ---- Profitability ---- */

/* Marks a loop that runs so few iterations that no pass should enlarge it. */
void loop_mark_remainder(Block *latch, const Block *header);

/* Whether `loop` continues only while two varying numbers are equal, as when strings are compared.
 * Most numbers differ (Ball and Larus, "Branch Prediction for Free", 1993), so such a loop seldom
 * amortises any set-up code. */
bool loop_ends_at_mismatch(const Loop *loop);

/* Whether each iteration of the parent of `loop` computes `limit` from a load, as for the rows of a
 * sparse matrix. Such a loop tends to have short and irregular trip counts. */
bool loop_has_loaded_limit(const Loop *loop, const Value *limit);

typedef struct LoopSize {
    int instr_count; /* not counting phis and jumps */
    int call_count, access_count, branch_count;
    bool has_external_call; /* input, output or a timer */
} LoopSize;

LoopSize loop_get_size(const Loop *loop);

/* The location of a remark about `loop`. */
static inline const Value *loop_get_location(const Loop *loop) {
    const Block *latch = loop_get_latch(loop);
    return &(latch ? latch : loop->header)->last->value;
}
