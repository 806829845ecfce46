/* The underlying objects of a pointer. Addresses, phis and selects only propagate a pointer; what
 * remains when they are stripped is an origin: a global, an alloca, a parameter, or a pointer of
 * unknown origin such as a loaded one. A pointer never leaves the object of its origin. */
#pragma once

#include "ir/ir.h"

enum { MAX_ORIGINS = 8 };

typedef struct Origins {
    const Value *items[MAX_ORIGINS];
    int count;
    bool is_incomplete; /* the search reached a limit, so the pointer may point into any object */
} Origins;

/* Takes bounded time. Null and undef point into nothing, and are left out. */
Origins pointer_get_origins(const Value *pointer);

/* Appends `value` unless it is present. Returns false if `count` would exceed `capacity`. */
bool values_add_unique(const Value **items, int *count, int capacity, const Value *value);

/* Whether the user's result may be this operand's pointer, or one into the same object. */
static inline bool use_propagates_pointer(const Use *use) {
    Opcode opcode = use->user->opcode;
    return use->value->type == &type_pointer &&
           (opcode == OP_ADDRESS || opcode == OP_PHI || opcode == OP_SELECT);
}

/* Whether it is computed from other pointers, and so is no origin. */
static inline bool pointer_is_derived(const Value *pointer) {
    return as_opcode(pointer, OP_ADDRESS) || as_opcode(pointer, OP_PHI) ||
           as_opcode(pointer, OP_SELECT);
}
