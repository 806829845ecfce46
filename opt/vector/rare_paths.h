/* Finds the conditions under which an iteration has an effect, for speculative vectorisation. */
#pragma once

#include "opt/vector/plan.h"

/* Fills plan->slow_blocks and plan->events. Returns false unless every event is estimated to be
 * rare. The header phis must have been classified. */
[[nodiscard]] bool vector_plan_find_events(VectorPlan *plan);
