/* Code versioning: a run-time test, the guard, selects between a fast path and the original code.
 *
 *     r = general(x);    =>    if (guard(x)) r = special(x); else r = general(x);
 *
 * The source program did not evaluate the guard, so its branch has FLAG_SPECULATIVE. The fallback
 * is marked as a slow path, which later passes do not enlarge. */
#pragma once

#include "ir/builder.h"
#include "opt/utilities/loop_editing.h"

/* Makes `head`, which ends in a jump to the fallback, branch to a new block if `guard` is true.
 * That block jumps to `join`. Returns a builder in it; the caller completes the phis of `join`. */
Builder edge_version(Block *head, Value *guard, Block *join);

/* Executes `instr` only if `guard` is false. Its uses move to the returned phi, to which the caller
 * adds the value from the block of `*fast_path`. */
Instr *instr_version(Instr *instr, Value *guard, Builder *fast_path);

typedef enum GuardBias {
    GUARD_LIKELY,   /* the fallback is a slow path */
    GUARD_UNBIASED, /* both versions are worth optimising */
} GuardBias;

/* Runs `loop` if `guard`, which is available in the preheader, is true, and otherwise the returned
 * copy. `loop` gets a new preheader. The rules of loop_editing.h apply. */
LoopCopy loop_version(Arena *scratch, Loop *loop, Value *guard, GuardBias bias);

/* The same, but the instructions after `last_shared` in the preheader move to the fast path. If
 * `last_shared` is nullptr, all of them do. */
LoopCopy loop_version_after(Arena *scratch, Loop *loop, Value *guard, GuardBias bias,
                            Instr *last_shared);
