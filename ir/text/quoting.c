/* Quoting and escaping of names and strings. */
#include "ir/text/quoting.h"

void string_print_byte(Buffer *out, uint8_t byte) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\')
        buffer_add_char(out, (char)byte);
    else
        buffer_format(out, "\\%02X", byte);
}

void string_print(Buffer *out, const char *text) {
    for (; *text; text++) string_print_byte(out, (uint8_t)*text);
}

bool name_needs_quotes(const char *name) {
    if (*name == '-' || (*name >= '0' && *name <= '9')) return true; /* it would be a number */
    while (is_name_character(*name)) name++;
    return *name != '\0';
}

void name_print(Buffer *out, const char *name) {
    bool is_quoted = name_needs_quotes(name);
    if (is_quoted) buffer_add_char(out, '"');
    string_print(out, name);
    if (is_quoted) buffer_add_char(out, '"');
}
