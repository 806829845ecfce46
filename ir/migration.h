/* Attributes that both readers add to a module, because its file could not state them. */
#pragma once

#include "ir/ir.h"

/* Sets FUNCTION_TIMER on each declaration of the runtime's timer functions. Neither Clang's IR nor
 * format 1 has the attribute. */
void module_mark_runtime_timers(Module *module);

/* Sets FUNCTION_PARALLEL_BODY on the outlined loop bodies, which format 1 identifies by name. */
void module_migrate_from_format_1(Module *module);
