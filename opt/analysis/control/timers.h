/* Timer barriers. A call that starts or stops a timer, directly or through other functions, is a
 * barrier: no pass moves work across it, or reuses a computation across it. */
#pragma once

#include "ir/analysis/order.h"
#include "opt/pass.h"

bool instr_may_call_timer(PassContext *context, const Instr *instr);

/* Divides a function into regions that no timer call crosses. */
typedef struct TimerRegions TimerRegions;

/* nullptr if `function` calls no timer. Removing edges and splitting them keeps the result
 * conservative. */
const TimerRegions *timer_regions_compute(PassContext *context, Function *function);

/* Whether a timer call may run after `earlier`, which dominates `later`, and before `later`.
 * `regions` may be nullptr. */
bool timer_may_separate(const TimerRegions *regions, const Instr *earlier, const Instr *later);
