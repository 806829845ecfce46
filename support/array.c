/* Growing an array. The old items stay in the arena. The capacity doubles each time, so they total
 * less than the final capacity. */
#include "support/array.h"

#include <string.h>

void *array_grow(Arena *arena, const void *items, int *capacity, size_t item_size) {
    size_t old_size = (size_t)*capacity * item_size;
    *capacity = *capacity ? *capacity * 2 : 2;
    void *grown = arena_allocate(arena, (size_t)*capacity * item_size);
    return old_size ? memcpy(grown, items, old_size) : grown;
}
