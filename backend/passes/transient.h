/* The transient part of a frame: what a recursive function does not need during its recursive
 * calls. frame.c releases that part around each of them. */
#pragma once

#include "backend/mir/target.h"
#include "support/bitset.h"

typedef struct Transients {
    RegisterSet registers; /* a subset of function->saved */
    BitSet slots;          /* spill slots, by id */
} Transients;

/* Whether `instr` is a call that returns, and whose callee may call `function`. */
bool call_is_recursive(const MachineFunction *function, const MachineInstr *instr);
bool has_recursive_call(const MachineFunction *function);

/* The saved registers and spill slots that are live across no recursive call. Both sets are empty
 * if `function` makes no such call. Requires allocated registers, and function->saved. */
Transients transients_find(const MachineFunction *function);

/* Records for later calls of call_is_recursive whether `function` may call its own callers. */
void transients_record_calls(const MachineFunction *function);
