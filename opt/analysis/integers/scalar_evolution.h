/* Scalar evolution (SCEV): integers and addresses as polynomials in the counters of loops.
 *
 *     i = phi [s, preheader], [i + 2, latch]          s + 2 * counter(loop)
 *     x = i * n + a[i]                                s * n + 2 * n * counter(loop) + (the load)
 *
 * A value that cannot be analysed is an opaque factor, so every integer has a polynomial. prover.h
 * and counted_loop.h build on this analysis. All three work on demand, and are most precise on
 * loops in FORM_LOOPS. opt/analysis/manager.h says how edits affect their results. */
#pragma once

#include "opt/analysis/integers/polynomial.h"
#include "opt/pass.h"
#include "support/map.h"

enum { SCEV_MAX_DEPTH = 40 };

typedef struct ScalarEvolution {
    PassContext *context;
    Arena *arena; /* lasts as long as the pass runs on this function */
    Function *function;
    uint64_t cfg_generation;
    LoopForest *forest;
    struct Ranges *ranges; /* which a pass may query too */
    struct Guard **guards; /* the prover's, by block id; nullptr until it needs them */

    uint64_t rewrite_version;           /* of the function, when these caches were last cleared */
    Map polynomials, exact_polynomials; /* by value id */
    Map loop_counts;                    /* by loop id */
    InstrArray provisional;             /* analysed while some header phi was still opaque */
    int pending_phi_count;
    int depth; /* of recursion, which is bounded */
} ScalarEvolution;

/* Valid until the control-flow graph of `function` is edited. */
ScalarEvolution *function_get_scev(PassContext *context, Function *function);

/* For a pass that restructures one loop after another: the loop of `header` in the current forest.
 * nullptr if there is none, or if the budget for analysing the function is exhausted. */
Loop *scev_find_loop(PassContext *context, const Block *header);

/* For the analyses built on this one. Clears the caches if an edit has invalidated them. */
void scev_begin_query(ScalarEvolution *scev);

/* An integer at its definition, modulo the width of its type. Unknown for a value of any other
 * type, and for an i1. */
Polynomial scev_get(ScalarEvolution *scev, Value *value);

/* The same in `block`, where a value from a loop that has exited is opaque. */
Polynomial scev_get_at(ScalarEvolution *scev, Value *value, const Block *block);

/* A polynomial of width 64 that, evaluated without wrap-around, is the signed value in `block`.
 * Arithmetic that is not proved free of wrap-around is opaque. */
Polynomial scev_get_exact(ScalarEvolution *scev, Value *value, const Block *block);

/* Whether `value` is `start + step * counter(loop)` within the loop. */
bool scev_get_affine(ScalarEvolution *scev, Value *value, const Loop *loop, Affine *affine);

/* Whether it is affine, with a constant step other than 0. */
bool scev_get_constant_step(ScalarEvolution *scev, Value *value, const Loop *loop, int64_t *step);

/* ---- Addresses ---- */

/* An address is `offset` bytes beyond `base`, modulo 2^width. So two with the same base and
 * different offsets are different. If `is_in_small_object`, the true offset of an accessed address
 * is in [0, 2^31); then the difference of two offsets, read as signed, is the true one. */
typedef struct AddressForm {
    Value *base; /* is not itself an address instruction, unless the offset would be unknown */
    Polynomial offset;
    bool is_in_small_object;
} AddressForm;

/* `width` is 32 or 64. A subscript narrower than that is opaque unless it is proved not to wrap. */
AddressForm scev_get_address_at_width(ScalarEvolution *scev, Value *pointer, const Block *block,
                                      int width);

/* At width 32, which suits objects of under 2 GiB with i32 subscripts. */
AddressForm scev_get_address(ScalarEvolution *scev, Value *pointer, const Block *block);

/* Whether the address advances by a constant number of bytes, perhaps 0, in each iteration. */
bool address_get_constant_step(ScalarEvolution *scev, AddressForm address, const Loop *loop,
                               int64_t *step);

/* If memory is accessed through `address`, its subscript is at least 0 and less than the result.
 * Returns 0 if there is no such guarantee. */
int64_t subscript_get_bound(const Instr *address, const Subscript *subscript);

/* A subscript with a small bound, minus a constant of at most this magnitude, fits in an i32. So
 * the constant can be extracted before the subscript is widened. */
enum { MAX_SUBSCRIPT_CONSTANT = 1 << 29 };

static inline bool subscript_bound_is_small(int64_t bound) {
    return bound > 0 && bound <= 1 << 30;
}
