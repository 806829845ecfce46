/* The condition under which a recursion is copied once for each depth. */
#pragma once

#include "ir/ir.h"

/* Whether an innermost loop counts from a constant to `parameter`: in its function or, if
 * `includes_callees`, in one that receives it directly. */
bool parameter_bounds_loop(const Value *parameter, bool includes_callees);
