/* Builds the control flow of a speculatively vectorised loop. */
#pragma once

#include "opt/vector/plan.h"

void execute_speculative_plan(VectorPlan *plan);
