/* Changing the parameters of a function whose calls are all known. */
#pragma once

#include "ir/ir.h"

/* Replaces `old` by a function that has its parameters at `kept_indices`, and then one for each of
 * the scalar `globals`, which every call loads. Returns the new function. */
Function *function_change_signature(Arena *scratch, Function *old, IntArray kept_indices,
                                    ValueArray globals);
