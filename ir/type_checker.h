/* Creating types from untrusted descriptions, such as a file's. */
#pragma once

#include "ir/ir.h"
#include "support/map.h"

/* Types are printed and laid out by recursion, and shared parts can expand exponentially. */
enum { TYPE_DEPTH_LIMIT = 4096, TYPE_PARTS_LIMIT = 1 << 22, TYPE_SIZE_LIMIT_LOG2 = 38 };

typedef struct TypeChecker {
    Module *module;
    Arena *scratch;
    Map metrics;       /* by type id */
    const char *cause; /* of the last failure */
} TypeChecker;

/* The vector, array, struct or function type with the kind, count, element, fields and flags of
 * `description`, whose parts are primitive or came from this checker. nullptr if it is invalid. */
const Type *type_make_checked(TypeChecker *checker, Type description);
