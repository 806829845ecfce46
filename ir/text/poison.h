/* Where the text form needs `freeze`.
 *
 * Weft's IR has no poison: an overlong shift gives some ordinary value, and so does `undef`. Passes
 * rely on that when they turn a select into `and`, or hoist a branch out of a loop. To LLVM the
 * same code would spread poison, or branch on undef. So each instruction that can produce either
 * is followed by a `freeze`, whose result its users name, and the reader removes that again:
 *
 *     %x = lshr i32 %a, %n
 *     %x.frozen = freeze i32 %x */
#pragma once

#include "ir/ir.h"

bool instr_needs_freeze(const Instr *instr);
