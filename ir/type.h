/* The types of IR values and of memory, laid out as on both 64-bit targets.
 *
 * Types are interned: two are the same exactly when their pointers are. */
#pragma once

#include <stdint.h>

#include "support/buffer.h"

typedef struct Module Module;
typedef struct Type Type;

typedef enum TypeKind {
    TYPE_VOID,
    TYPE_I1,
    TYPE_I8,
    TYPE_I16,
    TYPE_I32,
    TYPE_I64,
    TYPE_FLOAT,
    TYPE_DOUBLE,
    TYPE_POINTER,
    TYPE_VECTOR,
    TYPE_ARRAY, /* arrays and structs only describe memory: no value has such a type */
    TYPE_STRUCT,
    TYPE_FUNCTION,
} TypeKind;

struct Type {
    TypeKind kind;
    int alignment;
    int64_t size;              /* in bytes, padding included */
    int64_t count;             /* of elements, lanes, fields or parameters */
    const Type *element;       /* of an array or vector; the result of a function */
    const Type *const *fields; /* of a struct; the parameters of a function */
    const int64_t *offsets;    /* of a struct's fields */
    bool is_packed;            /* a struct without padding */
    bool is_variadic;          /* a function that takes further arguments */
    int id;                    /* distinct within a module; identifies the type in hash keys */
};

extern const Type type_void, type_i1, type_i8, type_i16, type_i32, type_i64;
extern const Type type_float, type_double, type_pointer;

/* The caller ensures that the size fits in 63 bits. */
const Type *type_array(Module *module, const Type *element, int64_t count);
const Type *type_vector(Module *module, const Type *element, int lanes);
const Type *type_struct(Module *module, const Type *const *fields, int count, bool is_packed);
const Type *type_function(Module *module, const Type *result, const Type *const *parameters,
                          int count, bool is_variadic);

/* Whichever of those four has the kind, count, element, fields and flags of `type`. */
const Type *type_from_description(Module *module, const Type *type);

static inline bool type_is_integer(const Type *type) {
    return type->kind >= TYPE_I1 && type->kind <= TYPE_I64;
}

static inline bool type_is_floating(const Type *type) {
    return type->kind == TYPE_FLOAT || type->kind == TYPE_DOUBLE;
}

static inline bool type_is_vector(const Type *type) {
    return type->kind == TYPE_VECTOR;
}

static inline bool type_is_scalar(const Type *type) {
    return type->kind >= TYPE_I1 && type->kind <= TYPE_POINTER;
}

/* The type of one lane of a vector. Any other type is its own only lane. */
static inline const Type *type_get_lane(const Type *type) {
    return type_is_vector(type) ? type->element : type;
}

static inline int type_get_lane_count(const Type *type) {
    return type_is_vector(type) ? (int)type->count : 1;
}

/* The length of `fields`: a struct's fields or a function's parameters. Other types have none. */
static inline int type_get_field_count(const Type *type) {
    return type->kind == TYPE_STRUCT || type->kind == TYPE_FUNCTION ? (int)type->count : 0;
}

/* `lane`, or a vector of it if `shape` is a vector. */
const Type *type_with_lane(Module *module, const Type *shape, const Type *lane);

/* The width in bits of a scalar kind. */
static inline int type_kind_get_width(TypeKind kind) {
    switch (kind) {
    case TYPE_I1: return 1;
    case TYPE_I8: return 8;
    case TYPE_I16: return 16;
    case TYPE_I32:
    case TYPE_FLOAT: return 32;
    default: return 64;
    }
}

/* The width in bits of a scalar, or of one lane of a vector. */
static inline int type_get_width(const Type *type) {
    return type_kind_get_width(type_get_lane(type)->kind);
}

/* Writes the type as LLVM assembly spells it. */
void type_print(Buffer *out, const Type *type);
