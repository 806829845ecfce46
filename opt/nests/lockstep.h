/* Lockstep execution: running several iterations of an outer loop, called lanes, through its inner
 * loops together, as a SIMT machine does. One legality test serves interchange, tiling and jamming.
 *
 * The loop's body is partitioned into segments, which are single-entry single-exit regions. The
 * inner loops that connect them, and the tests that guard those, are the shared control flow:
 *
 *     while (j < n) {
 *         sum = 0;                                        segment 0
 *         while (k < n) sum = sum + a[k] * b[k][j];       segment 1, in a shared loop
 *         c[j] = sum;                                     segment 2
 *     }
 *
 * If every lane takes the same path through the shared control flow, all lanes can run a segment
 * before any starts the next. Unroll-and-jam copies each segment for each lane; interchange puts a
 * loop over the lanes around each. A value is uniform if it is equal in all lanes, as k and a[k]
 * are, and otherwise varying. */
#pragma once

#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/loops/dependence.h"

/* A loop-carried scalar, such as a sum, on entry to a segment and on exit from it. Each lane's `in`
 * is the previous lane's `out`. */
typedef struct CarriedScalar {
    Value *in, *out;
} CarriedScalar;

typedef struct Segment {
    int index;         /* in reverse postorder */
    BlockArray blocks; /* without the phis of the first and the terminator of the last */
    Loop *loop;        /* the innermost shared loop around it, or the outer loop */
    ARRAY(CarriedScalar) carried;
} Segment;

/* A phi of the header with an invariant step. */
typedef struct Induction {
    Instr *phi;
    Value *start, *next, *step;
} Induction;

/* The one shared branch on which lanes may diverge; see guard.c. */
typedef struct Guard {
    Block *test;     /* nullptr if there is none */
    int entry_index; /* of the successor that enters `blocks`; the other skips them */
    BlockArray blocks;
} Guard;

/* A deferred change of operand. */
typedef struct Rewrite {
    Use *use;
    Value *value;
} Rewrite;

typedef ARRAY(Rewrite) RewriteArray;

typedef struct Lockstep {
    ScalarEvolution *scev;
    Arena *arena;
    Loop *loop;
    CountedLoop counted;
    const Loop *shared_loop; /* the only shared loop; if nullptr, every inner loop is shared */
    Dependences *dependences;
    ARRAY(Segment *) segments;
    ARRAY(Induction) inductions;
    Guard guard;
    Map segment_by_block;       /* by block id */
    Map unconditional;          /* by block id: it runs exactly once whenever its segment does */
    Map varying, carried;       /* by value id; a loop-carried value is also varying */
    Map clobbered;              /* by value id: accesses that a write in the loop may alias */
    bool has_inner_dependence;  /* an innermost loop may carry a dependence */
    const char *failure_reason; /* if not nullptr, the lanes cannot run in lockstep */
} Lockstep;

/* Analyses everything but the dependences, and so is cheap. Requires FORM_LCSSA. */
Lockstep *lockstep_create(ScalarEvolution *scev, Loop *loop, const Loop *shared_loop);

/* Whether any `width` consecutive iterations may run in lockstep, under the assumptions that this
 * adds to `dependences`. Clobbered loads become varying. */
[[nodiscard]] bool lockstep_is_legal(Lockstep *lockstep, int64_t width);

/* Whether the accesses are independent, if necessary under a new assumption. */
bool lockstep_assume_independent(Lockstep *lockstep, const MemoryAccess *first,
                                 const MemoryAccess *second);

/* Marks `instr` as varying, and transitively its users. */
void lockstep_mark_varying(Lockstep *lockstep, Instr *instr);

/* Sets the failure reason, and returns false. */
static inline bool lockstep_reject(Lockstep *lockstep, const char *reason) {
    lockstep->failure_reason = reason;
    return false;
}

static inline bool lockstep_is_varying(const Lockstep *lockstep, const Value *value) {
    return as_instr(value) && map_get(&lockstep->varying, (uint64_t)value->id);
}

static inline bool lockstep_is_carried(const Lockstep *lockstep, const Value *value) {
    return as_instr(value) && map_get(&lockstep->carried, (uint64_t)value->id);
}

/* nullptr for a block outside the loop. */
static inline Segment *lockstep_get_segment(const Lockstep *lockstep, const Block *block) {
    return map_get(&lockstep->segment_by_block, (uint64_t)block->id);
}

/* The segment that computes `value`; nullptr for a shared phi, or a value from outside the loop. */
Segment *lockstep_get_owner(const Lockstep *lockstep, const Value *value);

/* Whether `value` is a varying shared phi that is neither in the header nor loop-carried. */
bool lockstep_is_lane_phi(const Lockstep *lockstep, const Value *value);

/* Moves the shared phis and terminator into new blocks, which belong to no segment. */
void segment_detach(Segment *segment);

/* These classify a phi of the header, or the branch that ends a segment. Each returns whether it is
 * of that kind, and if so records it. */
bool lockstep_add_induction(Lockstep *lockstep, Instr *phi);
bool lockstep_add_carried_scalar(Lockstep *lockstep, Instr *phi);
bool lockstep_add_guard(Lockstep *lockstep, const Segment *segment);

/* Adds the guard's slow path as a new last segment. The caller must make the guard's branch enter
 * its blocks only if every lane does. */
void lockstep_add_slow_path(Lockstep *lockstep);
