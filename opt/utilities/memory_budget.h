/* The resident memory that passes may add to a program, all together.
 *
 * A page becomes resident when it is first written, and a program may write very little of a large
 * array. A pass that adds or moves data may double the pages that hold the written part. It must
 * reserve from this budget the maximum that it can add beyond that, on any input. */
#pragma once

#include "ir/data_limits.h"
#include "opt/pass.h"

static inline bool memory_budget_has_room(const PassContext *context, int64_t bytes) {
    return bytes <= MAX_ADDED_RESIDENT_BYTES - context->module->added_resident_bytes;
}

/* Returns false, and reserves nothing, if fewer than `bytes` remain. */
[[nodiscard]] static inline bool memory_budget_reserve(PassContext *context, int64_t bytes) {
    if (!memory_budget_has_room(context, bytes)) return false;
    context->module->added_resident_bytes += bytes;
    return true;
}

/* Whether the conditional `store` may become one that always executes, and writes back the old
 * value on the other path. That makes resident the pages that the program only reads, so this
 * reserves the size of each object that `store` may write: once for a global. */
[[nodiscard]] bool memory_budget_reserve_write_back(PassContext *context, const Instr *store);
