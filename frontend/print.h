/* What the lexer and the parser made of a program, as text for people to read. */
#pragma once

#include "frontend/ast.h"

void print_tokens(Buffer *out, Source *source, Diagnostics *diagnostics);

/* The program has no errors. */
void print_program(Buffer *out, const Program *program, Source *source);
