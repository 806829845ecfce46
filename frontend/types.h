/* The types of SysY: a base, and for an array or a tensor a shape. */
#pragma once

#include <stdint.h>

#include "ir/data_limits.h"
#include "support/arena.h"

enum { ELEMENT_SIZE = 4 };

typedef enum BaseType {
    BASE_INVALID, /* of something whose error has been reported; it raises no further ones */
    BASE_VOID,
    BASE_INT,
    BASE_FLOAT,
    BASE_STRING,
} BaseType;

enum { UNKNOWN_EXTENT = -1 };

/* A list of dimensions, outermost first, so that a subscript is one step along it. nullptr is the
 * shape of a scalar. */
typedef struct Shape {
    int extent; /* only the first can be unknown, in a parameter and in what is computed from one */
    int stride; /* how many elements each row holds */
    const struct Shape *row;
} Shape;

typedef struct SourceType {
    BaseType base;
    bool is_tensor; /* the operators apply to it whole; false if there is no shape */
    const Shape *shape;
} SourceType;

#define INVALID_TYPE ((SourceType){.base = BASE_INVALID})

/* `row` is within the size limit. */
const Shape *shape_create(Arena *arena, int extent, const Shape *row);

bool shape_equals(const Shape *a, const Shape *b);
int shape_get_rank(const Shape *shape);

static inline bool shape_is_known(const Shape *shape) {
    return !shape || shape->extent != UNKNOWN_EXTENT;
}

/* The number of elements in a known shape. */
static inline int64_t shape_get_element_count(const Shape *shape) {
    return shape ? (int64_t)shape->extent * shape->stride : 1;
}

static inline bool shape_is_too_large(const Shape *shape) {
    return shape_get_element_count(shape) > MAX_DATA_BYTES / ELEMENT_SIZE;
}

static inline bool source_type_is_scalar(SourceType type) {
    return !type.shape && (type.base == BASE_INT || type.base == BASE_FLOAT);
}

/* What arithmetic on the two gives. */
static inline BaseType base_find_common(BaseType a, BaseType b) {
    return a == BASE_FLOAT || b == BASE_FLOAT ? BASE_FLOAT : BASE_INT;
}

/* As messages spell it: "float", "int[][3]", "tensor int[2][2]". */
const char *source_type_format(Arena *arena, SourceType type);
