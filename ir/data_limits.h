/* Limits on a program's data, which the front end, the optimiser and the back end all respect. */
#pragma once

#include "ir/module.h"

/* Code reaches globals by 32-bit offsets. Globals of this total size link, with a margin for
 * their padding, the code and the C library. SysY has the same limit for one function's locals. */
enum { MAX_DATA_BYTES = 2000000000 };

/* An optimised program has at most twice the resident memory of the unoptimised one, plus 16 MB.
 * This is the part of that constant which may be spent on data. */
enum { MAX_ADDED_RESIDENT_BYTES = 15000000 };

/* The total size of the globals that `module` defines; above MAX_DATA_BYTES it is a lower bound. */
static inline int64_t module_get_data_size(const Module *module) {
    int64_t size = 0;
    FOR_EACH_GLOBAL (global, module)
        if (!global->is_declaration) size += MIN(global->contents->size, INT32_MAX);
    return size;
}
