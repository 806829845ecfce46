/* An output buffer. Everything that Weft writes is built in one first, so a compile that fails
 * has written nothing. A zeroed Buffer is empty. */
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <string.h>

typedef struct Buffer {
    char *bytes;
    size_t length, capacity;
} Buffer;

/* Reserves capacity for `extra` more bytes and a null terminator. */
void buffer_grow(Buffer *buffer, size_t extra);

static inline void buffer_add_bytes(Buffer *buffer, const void *bytes, size_t size) {
    if (buffer->capacity - buffer->length <= size) buffer_grow(buffer, size);
    if (size) memcpy(buffer->bytes + buffer->length, bytes, size);
    buffer->length += size;
}

static inline void buffer_add_char(Buffer *buffer, char character) {
    buffer_add_bytes(buffer, &character, 1);
}

static inline void buffer_add(Buffer *buffer, const char *text) {
    buffer_add_bytes(buffer, text, strlen(text));
}

/* In decimal, and several times faster than buffer_format. */
void buffer_add_integer(Buffer *buffer, int64_t number);

[[gnu::format(printf, 2, 3)]] void buffer_format(Buffer *buffer, const char *format, ...);
[[gnu::format(printf, 2, 0)]] void buffer_format_list(Buffer *buffer, const char *format,
                                                      va_list arguments);

/* The contents as a string, valid until the buffer next changes. */
const char *buffer_text(Buffer *buffer);

void buffer_free(Buffer *buffer);
