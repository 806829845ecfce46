/* Integer reductions: variables such as a sum or a maximum, which are only ever combined with other
 * values by one associative and commutative operation. Those laws hold under wraparound, so the
 * updates may be reordered or partitioned, and the partial results combined.
 *
 * Updates may be conditional, or in inner loops. `s - x` counts as OP_ADD, and
 * `if (x > s) s = x` as OP_SMAX. */
#pragma once

#include "ir/analysis/loops.h"
#include "support/map.h"

typedef struct Reduction {
    Opcode opcode;
    ValueArray chain; /* the initial value, then every instruction that depends on it */
    Map chain_set;    /* by value_get_key */
} Reduction;

/* Whether `instr` is part of the code that is being analysed. */
typedef bool ReductionScope(const void *scope, const Instr *instr);

/* Whether the instructions in `scope` use `initial` only as the accumulator of a reduction. */
[[nodiscard]] bool reduction_match(Arena *arena, Value *initial, ReductionScope *contains,
                                   const void *scope, Reduction *reduction);

/* Whether a phi of the loop's header is a reduction. The loop has one latch. */
[[nodiscard]] bool reduction_match_phi(Arena *arena, const Loop *loop, Instr *phi,
                                       Reduction *reduction);

/* The opcode that reduction_match_phi finds, or OPCODE_COUNT. */
Opcode reduction_get_opcode(Arena *arena, const Loop *loop, Instr *phi);

/* OP_FADD or OP_FSUB, if the header phi is a float sum that each iteration updates at most once;
 * otherwise OPCODE_COUNT. Its terms do not depend on it, but its updates must stay in order. */
Opcode reduction_get_ordered_opcode(Arena *arena, const Loop *loop, Instr *phi);

/* If all that the loop does with a header phi, which is not an i1, is `if (...) phi = x` for one
 * value x, returns x and sets the chain of `reduction`. Otherwise returns nullptr. */
[[nodiscard]] Value *reduction_match_assignment(Arena *arena, const Loop *loop, Instr *phi,
                                                Reduction *reduction);

/* If `store` ends `*p = *p OPCODE x`, with no write in between and no other use of either value,
 * sets `opcode` and returns the load. Otherwise returns nullptr. */
[[nodiscard]] const Instr *reduction_match_store(const Instr *store, Opcode *opcode);

static inline bool reduction_contains(const Reduction *reduction, const Value *value) {
    return map_get(&reduction->chain_set, value_get_key(value)) != nullptr;
}

/* The identity element of `opcode`, which starts a partial result. `type` may be a vector. */
Value *reduction_get_identity(Module *module, Opcode opcode, const Type *type);
