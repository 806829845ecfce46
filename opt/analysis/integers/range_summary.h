/* Interprocedural range analysis: the ranges of parameters, results and globals. */
#pragma once

#include "opt/analysis/integers/interval.h"
#include "opt/pass.h"

typedef struct RangeSummary RangeSummary;

/* A recomputation is charged to the budget of `client`. */
const RangeSummary *module_get_range_summary(PassContext *context, const Function *client);

/* The range of a parameter, a load or a call. If `summary` is nullptr, only the contents of small
 * constant arrays are known. */
Range range_summary_get(const RangeSummary *summary, const Value *value);
