/* Alias analysis: which bytes an instruction accesses, and whether two locations can overlap.
 *
 * Two locations are compared at one program point, so a value that occurs in both is the same
 * number in each. To compare across the iterations of a loop in which both vary, make one of them
 * unbounded, or use the dependence test. Nothing is cached, so edits invalidate no result. */
#pragma once

#include "opt/analysis/integers/ranges.h"

/* A location of unknown size is unbounded: it may be anywhere in its object. */
enum { UNKNOWN_SIZE = -1, MAX_LOCATION_TERMS = 4 };

typedef struct LocationTerm {
    Value *index; /* signed */
    int64_t stride;
} LocationTerm;

/* The `size` bytes at root + offset + the sum of index * stride. */
typedef struct Location {
    Value *object;  /* see pointer_get_object */
    Value *root;    /* the object, or the phi or other pointer where the arithmetic starts */
    Value *address; /* nullptr if no instruction computes it */
    int64_t offset, size;
    int width;        /* the sum is correct modulo 2^width */
    int object_width; /* the object is smaller than 2^object_width bytes */
    int term_count;
    LocationTerm terms[MAX_LOCATION_TERMS]; /* in order of value_get_key */
} Location;

/* No alias, may alias, must alias. */
typedef enum Overlap { OVERLAP_NONE, OVERLAP_MAYBE, OVERLAP_EXACT } Overlap;

/* The underlying object, found through addresses and through phis and selects that stay in one
 * object: a global, an alloca or a parameter, or else the value at which the search stopped. */
Value *pointer_get_object(Value *pointer);

/* A global or an alloca. Two of these never overlap; any other object may alias one. */
static inline bool object_is_named(const Value *object) {
    return as_global(object) || as_opcode(object, OP_ALLOCA);
}

static inline bool object_is_constant(const Value *object) {
    return as_global(object) && as_global(object)->is_constant;
}

/* Whether it is known not to be in read-only memory, where even a write-back would trap. */
static inline bool object_is_writable(const Value *object) {
    return object_is_named(object) && !object_is_constant(object);
}

/* The size of a global or an alloca; otherwise UNKNOWN_SIZE. */
int64_t object_get_size(const Value *object);

/* `a` and `b` are results of pointer_get_object in one function. */
bool objects_may_overlap(PassContext *context, const Value *a, const Value *b);

Location location_create_unbounded(Value *pointer);

/* What a load or store accesses, masked or not; what a memset or memcpy writes. */
Location access_get_location(const Instr *access);

/* Phi translation: rewrites `location` in terms of the values that predecessor `index` passes to
 * `block`. Returns false if it depends on any other instruction in `block`. */
[[nodiscard]] bool location_translate(Location *location, const Block *block, int index);

/* Whether the root or an index is computed in `block`. */
bool location_depends_on(const Location *location, const Block *block);

/* Equal for locations that overlap exactly. */
uint64_t location_get_hash(const Location *location);

Overlap locations_overlap(PassContext *context, const Location *a, const Location *b);

/* Whether every byte of `inner` is known to be in `outer`; if so, sets its `offset` there. */
bool location_contains(const Location *outer, const Location *inner, int64_t *offset);

/* Mod/ref queries, for any instruction including a call. */
bool instr_may_read_location(PassContext *context, const Instr *instr, const Location *location);
bool instr_may_write_location(PassContext *context, const Instr *instr, const Location *location);

/* Whether `size` bytes at `address` lie inside a global or an alloca, so that a speculative load
 * cannot trap. The address is evaluated as if at the end of `block`. If `ranges` is nullptr, the
 * subscripts must be constant. */
bool address_is_dereferenceable(Ranges *ranges, Value *address, int64_t size, const Block *block);
