/* Division and remainder by a constant, without dividing. */
#pragma once

#include "ir/builder.h"
#include "ir/target_costs.h"
#include "opt/analysis/integers/interval.h"

/* Builds `dividend OPCODE divisor`, for sdiv, udiv, srem or urem, on a scalar or a vector of
 * integers wider than i1. Every lane of the dividend is within `range`; a narrower range takes
 * less code. Vectors and i64 use umulh. nullptr, with nothing built, if the divisor is 0, -1 or
 * the minimum integer, or has its top bit set in an unsigned operation. */
Value *build_division_by_constant(Builder *builder, const TargetCosts *target, Opcode opcode,
                                  Value *dividend, int64_t divisor, Range range);

/* Computes a signed remainder without its quotient: lower latency, but a 64-bit constant. */
bool can_build_direct_remainder(const Type *type, int64_t divisor, Range range);
Value *build_direct_remainder(Builder *builder, Value *dividend, int64_t divisor, Range range);

/* A cheaper test for x % divisor == 0, where the divisor is at least 2; or its opposite. */
Value *build_divisibility_test(Builder *builder, Predicate predicate, bool is_signed,
                               Value *dividend, int64_t divisor);
