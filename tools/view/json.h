/* Writes JSON that is safe inside an HTML script element. Commas are put in as needed. */
#pragma once

#include "support/buffer.h"

void json_open(Buffer *out, char bracket);
void json_key(Buffer *out, const char *key);
void json_integer(Buffer *out, int64_t number);
void json_bytes(Buffer *out, const char *bytes, size_t size);
void json_string(Buffer *out, const char *text); /* null for nullptr */
void json_integers(Buffer *out, const int *numbers, int count);

/* An array of the items that have been written to another buffer. */
void json_array(Buffer *out, const Buffer *items);
