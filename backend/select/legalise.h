/* Legalisation: rewrites the IR operations that a target may lack in terms of those that every
 * target has. Doing so in IR is simpler than in machine code, and is shared by all targets.
 *
 * It preserves the function's semantics, and afterwards
 *
 *   - every block is reachable;
 *   - arithmetic is on i32, i64, float and double, but for and, or and xor; there is no frem;
 *   - conversions between integers and floats are signed, and of an i32 or i64;
 *   - no comparison has a constant predicate, and an i1 is compared only for equality;
 *   - every switch is a jump table: an i64 that is known to be in range picks the successor;
 *   - every vector instruction is one that the target selects. */
#pragma once

#include "ir/builder.h"

/* What differs between targets. */
typedef struct Legality {
    bool allows_misalignment; /* a load or store is fast at any address */
    int max_access_size;      /* in bytes, for filling and copying memory */
    /* Whether it selects this instruction on vectors. nullptr if it has none. */
    bool (*is_legal_vector_instr)(const Instr *instr);
} Legality;

/* Properties of a function that legalisation records. */
typedef struct FunctionTraits {
    bool has_allocas;
    bool has_wide_vectors; /* of eight lanes */
} FunctionTraits;

FunctionTraits legalise_function(Arena *scratch, Function *function, const Legality *legality,
                                 bool optimise);

/* Afterwards no alloca needs more than STACK_ALIGNMENT, and each starts within a 32-bit offset. */
void legalise_allocas(Arena *scratch, Function *function);

/* The alignment of the slot that holds an alloca. Larger ones get more than they require, so that
 * they can be filled by wide stores. */
static inline int alloca_get_slot_alignment(const Instr *alloca) {
    int64_t size = alloca->detail->size;
    return MAX(alloca_get_alignment(alloca), size >= 16 ? 16 : size >= 8 ? 8 : 1);
}

static inline bool instr_has_vectors(const Instr *instr) {
    return type_is_vector(instr->value.type) ||
           (instr->operand_count && type_is_vector(instr_operand(instr, 0)->type));
}

/* ---- Its larger parts, each in a file of its own ---- */

void scalarise_function(Arena *scratch, Function *function);
void lower_switch(Arena *scratch, Instr *instr);

/* Turns a short memset or memcpy into loads and stores; any other is left to the C library. */
void expand_block_operation(Instr *instr, const Legality *legality);
