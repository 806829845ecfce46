/* Making, comparing and spelling shapes. Unlike IR types they are not interned. */
#include "frontend/types.h"

#include "support/buffer.h"

const Shape *shape_create(Arena *arena, int extent, const Shape *row) {
    return arena_copy(arena, &(Shape){extent, (int)shape_get_element_count(row), row},
                      sizeof(Shape));
}

bool shape_equals(const Shape *a, const Shape *b) {
    for (; a && b && a->extent == b->extent; a = a->row) b = b->row;
    return !a && !b;
}

int shape_get_rank(const Shape *shape) {
    int rank = 0;
    for (; shape; shape = shape->row) rank++;
    return rank;
}

const char *source_type_format(Arena *arena, SourceType type) {
    static const char *const BASES[] = {"invalid", "void", "int", "float", "string"};
    Buffer text = {};
    buffer_format(&text, "%s%s", type.is_tensor ? "tensor " : "", BASES[type.base]);
    for (const Shape *shape = type.shape; shape; shape = shape->row) {
        buffer_add_char(&text, '[');
        if (shape_is_known(shape)) buffer_add_integer(&text, shape->extent);
        buffer_add_char(&text, ']');
    }
    const char *copy = arena_copy_string(arena, text.bytes, text.length);
    buffer_free(&text);
    return copy;
}
