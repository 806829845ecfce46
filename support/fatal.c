/* Fatal errors. Nothing here allocates, because memory may be exhausted. */
#include "support/fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void internal_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("weft: internal error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void argument_error(const char *function_name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "weft: invalid argument to %s: ", function_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    abort();
}

void *require_memory(void *memory) {
    if (memory) return memory;
    fputs("weft: error: out of memory\n", stderr);
    exit(1);
}

void *reallocate(void *memory, size_t size) {
    return require_memory(realloc(memory, size));
}
