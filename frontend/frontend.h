/* The front end: from SysY source to IR. This is the only header that other layers need.
 *
 *     source -> lexer -> parser -> checker -> warnings -> lowering -> alloca IR
 *
 * Each function reports what is wrong with the program to `diagnostics`, and fails if that
 * includes an error. None of them keeps a pointer into the source. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

/* Writes the tokens, one a line. */
bool frontend_print_tokens(Source *source, Diagnostics *diagnostics, Buffer *out);

/* Writes the checked syntax tree, with its types and constant values. */
bool frontend_print_ast(Source *source, Diagnostics *diagnostics, Buffer *out);

/* Only looks for errors and warnings. */
bool frontend_check(Source *source, Diagnostics *diagnostics);

/* Returns a new module in which every local variable is an alloca, or nullptr. */
Module *frontend_compile(Source *source, Diagnostics *diagnostics);
