/* The writer keeps no state: the last byte written tells whether a comma is due. */
#include "tools/view/json.h"

static void add_separator(Buffer *out) {
    if (out->length && !strchr("[{:>", out->bytes[out->length - 1])) buffer_add_char(out, ',');
}

void json_open(Buffer *out, char bracket) {
    add_separator(out);
    buffer_add_char(out, bracket);
}

void json_key(Buffer *out, const char *key) {
    json_string(out, key);
    buffer_add_char(out, ':');
}

void json_integer(Buffer *out, int64_t number) {
    add_separator(out);
    buffer_add_integer(out, number);
}

/* With no `<` in it, the text can neither end the element nor open a comment. */
void json_bytes(Buffer *out, const char *bytes, size_t size) {
    json_open(out, '"');
    for (size_t i = 0; i < size; i++) {
        unsigned char byte = (unsigned char)bytes[i];
        if (byte < ' ' || byte == '"' || byte == '\\' || byte == '<')
            buffer_format(out, "\\u%04x", byte);
        else
            buffer_add_char(out, (char)byte);
    }
    buffer_add_char(out, '"');
}

void json_string(Buffer *out, const char *text) {
    if (text) {
        json_bytes(out, text, strlen(text));
    } else {
        add_separator(out);
        buffer_add(out, "null");
    }
}

void json_integers(Buffer *out, const int *numbers, int count) {
    json_open(out, '[');
    for (int i = 0; i < count; i++) json_integer(out, numbers[i]);
    buffer_add_char(out, ']');
}

void json_array(Buffer *out, const Buffer *items) {
    json_open(out, '[');
    buffer_add_bytes(out, items->bytes, items->length);
    buffer_add_char(out, ']');
}
