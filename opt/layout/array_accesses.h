/* Global arrays whose layout is unobservable, and which a pass may therefore change.
 *
 * That holds if every use of the array is a load or store of one element, with each subscript
 * flagged as within its dimension. A row passed to a function does not qualify, since it may be
 * indexed past its end. */
#pragma once

#include "ir/analysis/loops.h"
#include "opt/pass.h"

enum { MAX_DIMENSIONS = 4 };

typedef struct Shape {
    int rank;
    int64_t extents[MAX_DIMENSIONS];
    const Type *element;
} Shape;

/* One load or store; or a memset, which starts at the element. */
typedef struct ArrayAccess {
    Instr *instr;
    Value *subscripts[MAX_DIMENSIONS];
} ArrayAccess;

typedef ARRAY(ArrayAccess) ArrayAccessList;

/* The rank is 0 unless it is a zeroed array of scalars that no other module can name. */
Shape global_get_shape(const Global *global);

const Type *shape_get_type(Module *module, Shape shape);

/* Lists all accesses, or returns false if the layout is observable. A memset depends on the order
 * of the elements, so only the second function, for a pass that keeps the order, allows one. */
bool global_find_accesses(PassContext *context, Global *global, ArrayAccessList *accesses);
bool global_find_accesses_and_fills(Arena *scratch, Global *global, ArrayAccessList *accesses);

/* Makes `access` use its subscripts on `global`, whose contents already have their new type. */
void access_redirect(Arena *scratch, ArrayAccess access, Global *global);

/* Gives the global a new shape, and redirects each of its accesses. */
void global_reshape(PassContext *context, Global *global, Shape shape, ArrayAccessList accesses);

/* An estimate of the execution count, comparable across the whole program. */
double access_estimate_frequency(PassContext *context, ArrayAccess access);

/* Whether subscript `dimension` is an induction variable of the innermost loop around `access`. */
bool access_is_strided(ArrayAccess access, int dimension);
