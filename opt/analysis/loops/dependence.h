/* The dependence test: can two memory accesses in a loop access the same location, and if so, how
 * many iterations apart? This is the optimiser's one comparison of subscripts.
 *
 *     while (i < n) { while (j < n) { a[i][j] = a[i - 1][j + 2]; ...
 *
 * What the store writes, the load reads 1 iteration of i later and 2 iterations of j earlier: the
 * distance vector from the store to the load is (1, -2). A distance is a range of differences
 * between loop counters (see polynomial.h), so it can also express a direction, or no information.
 *
 * Every query is about one execution of one loop, the scope; the counters of enclosing loops are
 * fixed. What cannot be proved may be assumed instead: opt/utilities/runtime_checks.h then builds
 * the check that must pass at run time. */
#pragma once

#include "opt/analysis/integers/prover.h"

enum { MAX_DIMENSIONS = 6, MAX_LEVELS = 8, MAX_ACCESSES = 96 };

typedef struct Dimension {
    Value *index;
    int64_t stride;
    Polynomial subscript; /* of `index`; unknown unless it is affine */
} Dimension;

/* A load, store, memset, memcpy, or call that accesses memory. */
typedef struct MemoryAccess {
    Instr *instr;
    const Block *block; /* whose path conditions proofs may use */
    const Loop *loop;   /* the innermost around `block` */
    bool writes;
    /* It is half of `p = p OPCODE x` on integers, and neither value has another use; otherwise
     * OPCODE_COUNT. Subtraction counts as OP_ADD. */
    Opcode reduction;

    Value *base; /* nullptr, and the rest unset, unless it is scalar and the base is invariant */
    int64_t size;
    Polynomial element;  /* the offset from `base`, in units of `size`; may be unknown */
    int dimension_count; /* 0 unless the address has FLAG_SUBSCRIPTS_IN_RANGE */
    Dimension dimensions[MAX_DIMENSIONS];
} MemoryAccess;

typedef struct AccessPair {
    const MemoryAccess *first, *second;
} AccessPair;

/* `magnitude` < `limit`, if each value in it is taken as its absolute value and each counter as its
 * last value. */
typedef struct MagnitudeLimit {
    Polynomial magnitude, limit;
} MagnitudeLimit;

typedef struct Assumptions {
    /* That a subscript such as i * n + j does not wrap, or that its j stays below n. */
    ARRAY(MagnitudeLimit) limits;
    ARRAY(AccessPair) disjoint_pairs; /* that the two address intervals do not overlap */
} Assumptions;

typedef struct Dependences {
    ScalarEvolution *scev;
    const Loop *scope;
    /* Subscripts are computed in this type, and so modulo `modulus`. Equations between them are
     * solved in 64 bits, so it has at most 32. */
    const Type *offset_type;
    int64_t modulus;
    ARRAY(MemoryAccess *) accesses; /* in reverse postorder */
    bool may_assume;
    Assumptions assumptions;
} Dependences;

/* With all the accesses of `scope`. nullptr if it does input or output, may not return from a call,
 * or has more than MAX_ACCESSES. */
Dependences *dependences_create(ScalarEvolution *scev, const Loop *scope, bool may_assume);

/* With no accesses, for a client that tests a few pairs from access_create. */
Dependences dependences_init(ScalarEvolution *scev, const Loop *scope, bool may_assume);

/* Describes `instr` as if it were in `block`, where its address must be available. */
MemoryAccess access_create(const Dependences *dependences, const Instr *instr, const Block *block);

/* nullptr if `instr` accesses no memory. */
const MemoryAccess *dependences_get_access(const Dependences *dependences, const Instr *instr);

/* Whether `access` advances by a constant number of elements, perhaps 0, per iteration of `loop`.
 */
bool access_get_constant_step(Arena *arena, const MemoryAccess *access, const Loop *loop,
                              int64_t *step);

/* `access`, which is in `from`, as it would be if that loop were fused with `to`. */
MemoryAccess access_move_to_loop(Arena *arena, const MemoryAccess *access, const Loop *from,
                                 const Loop *to);

typedef struct Dependence {
    bool exists;         /* they may access the same location, and one of them writes */
    bool is_reorderable; /* both belong to reductions with one operator, so the updates commute */
    int depth;           /* the number of common loops, from the scope inwards; at least 1 */
    /* For each of those: its counter when `second` executes, minus its counter when `first` does.
     * Either may be the earlier. Loops deeper than MAX_LEVELS are omitted, from `depth` too. */
    Range distances[MAX_LEVELS];
} Dependence;

/* An access may be paired with itself. If `may_assume`, this may add to the assumed `limits`. */
Dependence dependence_compute(Dependences *dependences, const MemoryAccess *first,
                              const MemoryAccess *second);

/* Whether it may connect two different iterations of the scope. */
static inline bool dependence_is_carried(const Dependence *dependence) {
    return dependence->exists && (dependence->distances[0].low || dependence->distances[0].high);
}

/* For a pair whose dependence prevents a transformation: assumes that they never overlap, and
 * returns true, if that can be checked at run time and is not evidently false. */
bool dependences_assume_disjoint(Dependences *dependences, const MemoryAccess *first,
                                 const MemoryAccess *second);

static inline bool dependences_have_assumptions(const Dependences *dependences) {
    return dependences->assumptions.limits.count || dependences->assumptions.disjoint_pairs.count;
}
