/* Algebraic simplification of one instruction, for any pass to call.
 *
 * Results are in a canonical form that other passes may rely on: a constant operand comes second,
 * x - c is x + -c, and a comparison with a constant is strict (x < 5, never x <= 4). */
#pragma once

#include "ir/builder.h"

/* A simpler value equal to the instruction's, or nullptr. It may be newly built, just before the
 * instruction, of which only the operand order may change. */
Value *simplify_instr(Instr *instr);
