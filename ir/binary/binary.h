/* The binary form of the IR: compact, fast to read, and equivalent to the text form.
 * docs/ir.md describes the format. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

/* The module must be valid. */
void module_write_binary(Buffer *out, const Module *module);

/* A verified module that does not refer to `source`; or nullptr, after reporting one error. */
Module *module_read_binary(Source *source, Diagnostics *diagnostics);
