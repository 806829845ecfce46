/* The slow paths of the output buffer. It is on the heap, where it can grow in place. */
#include "support/buffer.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/fatal.h"

void buffer_grow(Buffer *buffer, size_t extra) {
    if (buffer->capacity - buffer->length > extra) return;
    buffer->capacity = buffer->capacity * 2 + extra + 256;
    buffer->bytes = reallocate(buffer->bytes, buffer->capacity);
}

void buffer_add_integer(Buffer *buffer, int64_t number) {
    char digits[sizeof "-9223372036854775808"];
    char *end = digits + sizeof digits, *first = end;
    uint64_t magnitude = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--first = (char)('0' + magnitude % 10);
        magnitude /= 10;
    } while (magnitude);
    if (number < 0) *--first = '-';
    buffer_add_bytes(buffer, first, (size_t)(end - first));
}

void buffer_format_list(Buffer *buffer, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    size_t length = (size_t)vsnprintf(nullptr, 0, format, copy);
    va_end(copy);
    buffer_grow(buffer, length);
    vsnprintf(buffer->bytes + buffer->length, length + 1, format, arguments);
    buffer->length += length;
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_text(Buffer *buffer) {
    buffer_grow(buffer, 0);
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes;
}

void buffer_free(Buffer *buffer) {
    free(buffer->bytes);
    *buffer = (Buffer){};
}
