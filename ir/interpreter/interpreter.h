/* The interpreter: runs a module directly, and stops at the first undefined behaviour. */
#pragma once

#include "ir/ir.h"

/* The exit status after a runtime error, which is what <sysexits.h> calls EX_SOFTWARE. */
enum { RUNTIME_ERROR_STATUS = 70 };

/* Runs `main` of a verified module on the process's standard streams, and returns its exit status.
 * A runtime error is reported on standard error as `FILE:LINE: runtime error: cause`, with a
 * backtrace. */
int module_interpret(Module *module);
