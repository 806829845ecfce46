/* The printer's spelling of constants and of globals' initial contents. */
#pragma once

#include "ir/ir.h"

/* None of these writes a type before the value. */
void symbol_print(Buffer *out, const Value *symbol);
void constant_print(Buffer *out, const Constant *constant);

/* Writes a type and then a constant of that type. */
void global_print_initialiser(Buffer *out, const Global *global);
