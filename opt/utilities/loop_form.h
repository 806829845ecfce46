/* Puts loops into the forms that passes ask for; opt/pass.h describes them. */
#pragma once

#include "ir/analysis/loops.h"

/* Loop-simplify form: gives every loop a preheader, one latch and dedicated exits. */
void loops_normalise(Arena *scratch, Function *function);
bool loops_are_normalised(Function *function);

/* Loop-closed SSA (LCSSA): every live-out value of the normalised `loop` goes through an exit phi.
 */
void loop_form_lcssa(Arena *scratch, const Loop *loop);
