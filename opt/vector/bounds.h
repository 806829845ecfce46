/* Keeps an access inside its array in the lanes where the program might not execute it. */
#pragma once

#include "ir/builder.h"
#include "opt/vector/plan.h"

/* Whether `access` has unit stride or is uniform, and the size of its array can be found. */
bool access_can_be_bounded(const VectorPlan *plan, const VectorAccess *access);

/* Builds, in the preheader, the signed minimum of `limit` and the number of initial iterations in
 * which every bounded access is inside its array. Sets the `offset_limit` of each. */
Value *expand_bounded_limit(const VectorPlan *plan, Value *limit);
