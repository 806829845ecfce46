/* Instructions. ir/opcode.h says what each one's operands are, and ir/builder.h is the usual way
 * to create them. */
#pragma once

#include "ir/opcode.h"
#include "ir/value.h"

typedef enum InstrFlag {
    /* On an address: if memory is accessed through it, the first subscript is not negative,
     * each later one lies within its dimension, and the object is smaller than 2 GiB. SysY
     * guarantees this and LLVM does not, so it is explicit. */
    FLAG_SUBSCRIPTS_IN_RANGE = 1 << 0,
    /* On a branch: the condition is nearly always true, or false. It affects only speed. */
    FLAG_LIKELY = 1 << 1,
    FLAG_UNLIKELY = 1 << 2,
    /* On a latch's branch: its loop runs few iterations, and no pass should enlarge it. */
    FLAG_REMAINDER_LOOP = 1 << 3,
    /* On a branch: that successor is the fallback behind a run-time test. */
    FLAG_SLOW_PATH_IF_TRUE = 1 << 4,
    FLAG_SLOW_PATH_IF_FALSE = 1 << 5,
    /* On a branch: the program might not have executed this test, whose operands may therefore be
     * uninitialised. Either successor is then correct. */
    FLAG_SPECULATIVE = 1 << 6,
    /* On a load: it is worth executing even if its result is unused. It affects only speed. */
    FLAG_PREFETCH = 1 << 7,
} InstrFlag;

enum {
    /* A branch has at most one flag of each of these pairs. */
    WEIGHT_FLAGS = FLAG_LIKELY | FLAG_UNLIKELY,
    SLOW_PATH_FLAGS = FLAG_SLOW_PATH_IF_TRUE | FLAG_SLOW_PATH_IF_FALSE,
    BRANCH_FLAGS = WEIGHT_FLAGS | SLOW_PATH_FLAGS | FLAG_REMAINDER_LOOP | FLAG_SPECULATIVE,
    INSTR_FLAG_LIMIT = FLAG_PREFETCH << 1,
};

/* The largest alignment of an alloca, a global or a function. */
enum { MAX_ALIGNMENT_LOG2 = 16, MAX_ALIGNMENT = 1 << MAX_ALIGNMENT_LOG2 };

struct Instr {
    Value value; /* its result; of type void if there is none */
    Opcode opcode;
    Predicate predicate; /* of a comparison */
    unsigned flags : 11;
    unsigned alignment_log2 : 5; /* see alloca_get_alignment */
    int line;                    /* in the source, or 0 */
    int operand_count, operand_capacity;
    Use *operands;
    /* What an alloca holds; the element type of an address; a call's signature. */
    const Type *detail;
    Block *block; /* nullptr before it is inserted and after it is erased */
    Instr *previous, *next;
    int64_t position; /* for instr_comes_before */
};

static inline Instr *as_instr(const Value *value) {
    return value->kind == VALUE_INSTR ? (Instr *)value : nullptr;
}

/* The instruction that computes `value`, if it has this opcode. */
static inline Instr *as_opcode(const Value *value, Opcode opcode) {
    Instr *instr = as_instr(value);
    return instr && instr->opcode == opcode ? instr : nullptr;
}

static inline Value *instr_operand(const Instr *instr, int index) {
    return instr->operands[index].value;
}

#define FOR_EACH_OPERAND(operand, instr)                                                           \
    for (Use *operand = (instr)->operands; operand < (instr)->operands + (instr)->operand_count;   \
         operand++)

/* Which operand of its user this is. */
static inline int use_get_index(const Use *use) {
    return (int)(use - use->user->operands);
}

/* Where the use occurs: the user's block, or for a phi the predecessor that it comes from. */
Block *use_get_block(const Use *use);

/* ---- Creation and modification ---- */

/* A new instruction for `function`, in no block yet, whose operands are still to be set. */
Instr *instr_create(Function *function, Opcode opcode, const Type *type, int operand_count);

/* Puts it before `before`, or at the end of `block` if that is nullptr, removing it from any
 * previous block. A terminator's edges do not move with it: see ir/cfg.h. */
void instr_insert(Instr *instr, Block *block, Instr *before);
void instr_move_before(Instr *instr, Instr *before);

/* Its remaining uses, if any, become undef. Erasing a terminator removes its block's edges. */
void instr_erase(Instr *instr);

/* Gives all of its uses to `replacement`, and erases it. */
void instr_replace(Instr *instr, Value *replacement);

/* Erases it if it is dead, and then the operands that this leaves dead, and so on. */
void instr_erase_if_dead(Arena *scratch, Instr *instr);

void instr_set_operand(Instr *instr, int index, Value *value);
void instr_add_operand(Instr *instr,
                       Value *value); /* moves the operands: invalidates Use pointers */
void instr_remove_operand(Instr *instr, int index); /* the last operand takes its index */
void instr_set_opcode(Instr *instr, Opcode opcode, Predicate predicate);

/* Exchanges two operands, and swaps a comparison's predicate. */
void instr_swap_operands(Instr *instr);

/* ---- Queries ---- */

static inline bool instr_is_erased(const Instr *instr) {
    return !instr->block;
}

static inline bool instr_is_terminator(const Instr *instr) {
    return opcode_has(instr->opcode, TRAIT_TERMINATOR);
}

/* A pure instruction may still trap. Calls are never pure here; see effect summaries. */
static inline bool instr_is_pure(const Instr *instr) {
    return opcode_has(instr->opcode, TRAIT_PURE);
}

static inline bool instr_may_read(const Instr *instr) {
    return opcode_has(instr->opcode, TRAIT_READS);
}

static inline bool instr_may_write(const Instr *instr) {
    return opcode_has(instr->opcode, TRAIT_WRITES);
}

/* Whether executing it speculatively could be undefined behaviour. */
bool instr_may_trap(const Instr *instr);

/* Unused, and without effect. An instruction that may trap can still be dead. */
static inline bool instr_is_dead(const Instr *instr) {
    return !instr->value.uses && !(instr->flags & FLAG_PREFETCH) &&
           !opcode_has(instr->opcode, TRAIT_WRITES | TRAIT_TERMINATOR);
}

/* For two instructions of one block; constant time, amortised. */
bool instr_comes_before(const Instr *first, const Instr *second);

/* The address and the type that a load or store, masked or not, accesses; otherwise nullptr. */
Value *instr_get_address(const Instr *instr);
const Type *instr_get_accessed_type(const Instr *instr);

static inline int call_get_argument_count(const Instr *call) {
    return call->operand_count - 1;
}

static inline Value *call_get_target(const Instr *call) {
    return instr_operand(call, call->operand_count - 1);
}

/* The function that it calls by name and with that function's own signature; otherwise nullptr. */
Function *call_get_callee(const Instr *instr);

/* ---- Allocas ---- */

/* The alignment that the program requires: that of the contents, unless more has been set. Whatever
 * replaces the alloca's memory must be at least as aligned. */
static inline int alloca_get_alignment(const Instr *alloca) {
    return MAX(1 << alloca->alignment_log2, alloca->detail->alignment);
}

/* `alignment` is a power of two. Nothing changes if the alloca already has that much. */
void alloca_raise_alignment(Instr *alloca, int alignment);

/* ---- Addresses ---- */

/* One subscript of an address. Together they add up `index * stride + offset` to the base.
 *
 *     for (Subscript subscript = {}; address_next_subscript(address, &subscript);) ... */
typedef struct Subscript {
    int operand;
    Value *index;
    int64_t stride;   /* 0 when it selects a struct's field */
    int64_t offset;   /* of that field */
    int64_t extent;   /* of the dimension; -1 for the first subscript and for a field */
    const Type *type; /* of what it selects */
} Subscript;

bool address_next_subscript(const Instr *address, Subscript *subscript);

/* Whether every subscript is constant; if so, sets how many bytes they add. */
bool address_get_constant_offset(const Instr *address, int64_t *offset);

/* ---- Phis: operand i comes from the block's predecessor i ---- */

/* A new phi at the start of the block, with every operand undef. */
Instr *phi_create(Block *block, const Type *type, const char *name);

Value *phi_get_incoming(const Instr *phi, const Block *predecessor);
void phi_set_incoming(Instr *phi, const Block *predecessor, Value *value);

/* The one value, other than itself, that it merges; nullptr if there are several or none. */
Value *phi_get_only_value(const Instr *phi);
