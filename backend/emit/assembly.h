/* Writing assembly for the GNU assembler: code, data and debugging information. */
#pragma once

#include "backend/mir/print.h"

/* ---- assembly.c ---- */

void assembly_print_function(Buffer *out, const MachineFunction *function);

/* The directives that go before a definition, and its label. `type` is "function" or "object". */
void assembly_print_symbol_start(Buffer *out, const MachineSymbol *symbol, const char *type);

/* Goes before any code. */
void assembly_print_aliases(Buffer *out, const MachineModule *module);

/* Any bytes, as a quoted string. */
void assembly_print_string(Buffer *out, const char *text);

/* ---- data.c ---- */

/* Call it after the last function, when the pool of constants is complete. */
void data_print(Buffer *out, const MachineModule *module);

/* ---- debug_info.c ---- */

/* Before the first function, and directly after the last. */
void debug_print_start(Buffer *out, const MachineModule *module);
void debug_print_end(Buffer *out, const MachineModule *module);

void debug_print_frame_change(Buffer *out, const MachineFunction *function, FrameState from,
                              FrameState to);
