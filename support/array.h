/* Growable arrays of any element type, kept in an arena. A zeroed array is empty.
 *
 *     ARRAY(int) squares = {};
 *     array_push(arena, &squares, 49);
 *     FOR_EACH (square, squares) total += square;
 *
 * Growing moves the items, so a push invalidates pointers to them. */
#pragma once

#include "support/arena.h"

#define ARRAY(Type)                                                                                \
    struct {                                                                                       \
        Type *items;                                                                               \
        int count, capacity;                                                                       \
    }

typedef ARRAY(int) IntArray;

/* The item must not be an expression that itself changes the array. */
#define array_push(arena, array, ...)                                                              \
    ((void)((array)->count == (array)->capacity &&                                                 \
            ((array)->items =                                                                      \
                 array_grow(arena, (array)->items, &(array)->capacity, sizeof *(array)->items))),  \
     (array)->items[(array)->count] = (__VA_ARGS__), (void)(array)->count++)

#define array_pop(array) ((array)->items[--(array)->count])
#define array_last(array) ((array)->items[(array)->count - 1])

/* Visits a copy of each item in order, including any that the body pushes. The body can read
 * the index of an item called `square` as `square_index`.
 *
 * The inner loop only declares the item; the flag carries a `break` from it to the outer one. */
#define FOR_EACH(item, array)                                                                      \
    for (int item##_index = 0, item##_go = 1; item##_go && item##_index < (array).count;           \
         item##_go = !item##_go, item##_index++)                                                   \
        for (typeof(*(array).items) item = (array).items[item##_index]; item##_go; item##_go = 0)

/* The length of a plain C array. */
#define COUNT_OF(items) ((int)(sizeof(items) / sizeof *(items)))

/* Returns a copy of `items` with twice the capacity. Only array_push needs it. */
void *array_grow(Arena *arena, const void *items, int *capacity, size_t item_size);
