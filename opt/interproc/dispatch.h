/* Choosing at run time between a function and a specialised copy of it. */
#pragma once

#include "ir/ir.h"

/* Makes `call` go to `special`, which has the same signature, if all of `conditions` hold. Those
 * after the first are taken to be likely. */
void call_add_dispatch(Arena *scratch, Instr *call, ValueArray conditions, Function *special);
