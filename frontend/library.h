/* The runtime library, which every program may call without declaring it. */
#pragma once

#include "frontend/ast.h"

typedef struct LibraryFunction {
    const char *name;
    BaseType result;
    const char *parameters;   /* a letter each: 'i' and 'f' are scalars, 'I' and 'F' arrays */
    const char *timer_symbol; /* if not nullptr, what is really called, with the line of the call */
    bool writes_array;
    bool takes_format; /* and then any scalars */
} LibraryFunction;

/* Binds each function's name to a new FunctionNode. */
void library_declare(Program *program);

/* Whether the runtime, or code that a compiler generates, may need the symbol of this name. */
bool library_reserves(const char *name);
