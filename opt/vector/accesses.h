/* The memory accesses of a vector plan. A function that returns a string returns nullptr on
 * success, and otherwise the reason why the loop cannot be vectorised. */
#pragma once

#include "opt/vector/plan.h"

/* Fills plan->accesses. The header phis must have been classified. */
const char *vector_plan_classify_accesses(VectorPlan *plan);

/* Each decides which accesses are masked or bounded: in an ordinary plan, or a speculative one. */
const char *vector_plan_protect_inactive_lanes(VectorPlan *plan);
const char *vector_plan_protect_speculative_lanes(VectorPlan *plan);

/* May lower the lane count, or add run-time checks. */
const char *vector_plan_check_dependences(VectorPlan *plan);

/* Whether one of those checks would probably fail. */
bool vector_plan_has_failing_alias_check(const VectorPlan *plan);
