/* Turns what the dependence test has assumed into a run-time check. */
#pragma once

#include "opt/analysis/loops/dependence.h"

/* An i1, built in the scope's preheader, that is true only if every assumption holds. It is the
 * constant true if there are none. */
Value *expand_assumptions(const Dependences *dependences);

/* The suffix of a remark about the transformation. */
static inline const char *get_assumptions_remark(const Dependences *dependences) {
    return dependences_have_assumptions(dependences) ? ", behind a run-time test" : "";
}
