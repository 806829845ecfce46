/* Values, their uses, and constants. */
#pragma once

#include "ir/type.h"
#include "support/array.h"
#include "support/integer.h"

typedef struct Function Function;
typedef struct Block Block;
typedef struct Instr Instr;
typedef struct Use Use;

typedef enum ValueKind {
    VALUE_INSTR,
    VALUE_PARAMETER,
    VALUE_CONSTANT,
    VALUE_UNDEF, /* an arbitrary value of its type */
    VALUE_GLOBAL,
    VALUE_FUNCTION,
} ValueKind;

/* The first member of Instr, Parameter, Constant, Global and Function. */
typedef struct Value {
    ValueKind kind;
    /* Dense within one of three id spaces: the instructions and parameters of a function, the
     * constants of a module, and the globals and functions of a module. */
    int id;
    const Type *type;
    const char *name; /* of a local value, only a hint: it may be nullptr, and need not be unique */
    Use *uses;        /* constants and undef keep none */
} Value;

/* One operand of one instruction, and a link in the list of that value's uses. */
struct Use {
    Value *value;
    Instr *user;
    Use *next;
    Use **link; /* the pointer to this use in the list */
};

/* The body may change or erase the current use, but no other use of the value. */
#define FOR_EACH_USE(use, of)                                                                      \
    for (Use *use = (of)->uses, *use##_next; use && (use##_next = use->next, true);                \
         use = use##_next)

void use_set(Use *use, Value *value);

/* `replacement` must give every user the same result: value ranges outlive this edit. An edit that
 * changes what a user computes goes through use_set. */
void value_replace_uses(Value *value, Value *replacement);

static inline bool value_is_unused(const Value *value) {
    return !value->uses;
}

static inline bool value_has_one_use(const Value *value) {
    return value->uses && !value->uses->next;
}

/* Whether it is an instruction or a parameter, and so has an id within its function. */
static inline bool value_is_local(const Value *value) {
    return value->kind <= VALUE_PARAMETER;
}

/* A number that no other value usable in the same function has: a key for maps and sorting. */
static inline uint64_t value_get_key(const Value *value) {
    return (uint64_t)value->kind << 32 | (uint32_t)value->id;
}

/* Any scalar in 64 bits. Integers are sign-extended, except that an i1 is 0 or 1; a float or a
 * double is its IEEE bit pattern, zero-extended; a pointer is an address. */
typedef int64_t Bits;

static inline Bits bits_wrap(TypeKind integer, uint64_t value) {
    return integer == TYPE_I1 ? (Bits)(value & 1)
                              : sign_extend(value, type_kind_get_width(integer));
}

static inline Bits bits_from_float(float number) {
    uint32_t pattern;
    memcpy(&pattern, &number, sizeof pattern);
    return pattern;
}

static inline Bits bits_from_double(double number) {
    Bits pattern;
    memcpy(&pattern, &number, sizeof pattern);
    return pattern;
}

static inline float bits_to_float(Bits bits) {
    uint32_t pattern = (uint32_t)bits;
    float number;
    memcpy(&number, &pattern, sizeof number);
    return number;
}

static inline double bits_to_double(Bits bits) {
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* Constants are interned: two are equal, bit for bit, exactly when their pointers are. */
typedef struct Constant {
    Value value;
    Bits bits;         /* of a scalar; the only constant pointer is null */
    const Bits *lanes; /* of a vector */
} Constant;

/* Given a vector type, each of these puts the scalar in every lane. */
Value *constant_bits(Module *module, const Type *type, Bits bits);
Value *constant_integer(Module *module, const Type *type, int64_t number); /* wraps to fit */
Value *constant_floating(Module *module, const Type *type, double number); /* rounds to fit */
Value *constant_zero(Module *module, const Type *type);
Value *constant_undef(Module *module, const Type *type);

Value *constant_i32(Module *module, int32_t number);
Value *constant_i64(Module *module, int64_t number);
Value *constant_bool(Module *module, bool value);
Value *constant_vector(Module *module, const Type *type, const Bits *lanes);

/* Each as_ function returns nullptr for a value of another kind. */
static inline Constant *as_constant(const Value *value) {
    return value->kind == VALUE_CONSTANT ? (Constant *)value : nullptr;
}

/* Whether it is a scalar integer constant; if so, sets `number`. */
static inline bool match_integer(const Value *value, int64_t *number) {
    if (value->kind != VALUE_CONSTANT || !type_is_integer(value->type)) return false;
    *number = ((const Constant *)value)->bits;
    return true;
}

static inline bool value_is_integer(const Value *value, int64_t number) {
    int64_t actual;
    return match_integer(value, &actual) && actual == number;
}
