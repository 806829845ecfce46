/* Accumulators: the inputs of a recursion that it only carries along to its outputs.
 *
 *     int f(int n, int depth) { calls = calls + 1; ... f(n / 2, depth + 1) ... return depth; }
 *
 * No branch or address depends on `depth` or on `calls`. So one call shows what a call with any
 * other values of them would do, and memoisation can leave them out of its key. */
#pragma once

#include "ir/ir.h"

/* Whether the result is scale * parameter + sum, and nothing else depends on parameter `index`.
 * The scale and the sum depend on the other inputs alone. */
bool parameter_is_accumulator(Arena *scratch, Function *function, int index);

/* Makes `copy`, a clone of `original`, store that scale to the global `scale` when it returns. Each
 * of its calls of `original` must be redirected to code that does the same. */
void build_accumulator_scale(Arena *scratch, Function *copy, const Function *original, int index,
                             Global *scale);

/* How a recursion uses a scalar global that it writes. */
typedef enum GlobalRole {
    GLOBAL_COUNTER, /* it adds an amount that does not depend on the value */
    GLOBAL_OUTPUT,  /* every path writes it, and none reads it first */
    GLOBAL_INPUT_OUTPUT,
} GlobalRole;

/* `function` must access `global` only by whole loads and stores, and by calling itself. */
GlobalRole global_get_role(Arena *scratch, Function *function, Global *global);
