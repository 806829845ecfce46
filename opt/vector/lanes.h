/* What the loop vectoriser and the SLP vectoriser can put in the lanes of a vector. */
#pragma once

#include "ir/ir.h"

enum { MIN_LANES = 4 };

/* A core has more scalar units than vector units, so the gain in slots must be clear. */
static constexpr double MIN_VECTOR_SPEED_UP = 1.5;

static inline bool type_is_lane(const Type *type, int lane_bytes) {
    return type && (type_is_integer(type) || type_is_floating(type)) && type->size == lane_bytes;
}

/* Whether `instr` is a phi or a computation that has a vector form with lanes of `lane_bytes`. */
bool instr_has_vector_form(const Instr *instr, int lane_bytes);
