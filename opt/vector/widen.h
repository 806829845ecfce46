/* Builds the body of a vector loop. */
#pragma once

#include "ir/builder.h"
#include "opt/vector/plan.h"

typedef struct Widener {
    const VectorPlan *plan;
    int lane_count;
    Builder preheader; /* before the vector loop, for invariants */
    Builder body;
    Value *counter;    /* an i32: the scalar iteration of lane 0 */
    Instr *iterations; /* of all lanes; nullptr unless some phi is PHI_LAST_ASSIGNED */
    Map vectors;       /* by value_get_key; the caller supplies those of the header's phis */
    Map masks;         /* by block id, for a block that only some lanes execute */
} Widener;

void widener_set_value(Widener *widener, const Value *scalar, Value *vector);

/* The vector for an invariant, or for a value that has been widened. */
Value *widener_get_value(Widener *widener, Value *scalar);

/* The value of an induction variable after `iterations`. */
Value *build_induction_value(Builder *builder, const HeaderPhi *variable, Value *iterations);

void widen_body(Widener *widener);

/* After widen_body, for a speculative plan: the mask of the lanes that have an event. */
Value *widen_events(Widener *widener);
