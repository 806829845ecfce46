/* Warnings: valid SysY that is undefined when it runs, or is unlikely to be what was meant. */
#pragma once

#include "frontend/ast.h"

/* The program has no errors. */
void warn_about_program(const Program *program, Diagnostics *diagnostics);
