/* Quoting and escaping of names and strings, as in LLVM assembly. */
#pragma once

#include "support/buffer.h"

/* Whether an unquoted name may contain `c`. */
static inline bool is_name_character(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' ||
           c == '_' || c == '$' || c == '-';
}

bool name_needs_quotes(const char *name);

/* Writes `name`, in quotes if it needs them. */
void name_print(Buffer *out, const char *name);

/* These write the contents of a quoted string. A quote, a backslash or an unprintable byte is
 * escaped as \XX. */
void string_print_byte(Buffer *out, uint8_t byte);
void string_print(Buffer *out, const char *text);
