/* Online partial evaluation: unfolds the calls and loops of a function whose size is a constant. */
#pragma once

#include "opt/analysis/control/call_graph.h"

enum { NO_PARAMETER = -1, INDEX_LIMIT = 1 << 30 };

/* The i32 parameter that each of several self calls divides by a power of two, or NO_PARAMETER. */
int function_find_size_parameter(Arena *scratch, Function *function);

typedef struct Unfolding {
    Function *function; /* nullptr on failure */
    int size;
    bool *is_index; /* by parameter: it must be from 0 up to, but not including, INDEX_LIMIT */
} Unfolding;

/* A new function without loops that equals `original` if the size parameter is `size`. It fails if
 * the data decide when a loop ends, or if there would be more than `max_instrs` instructions. */
Unfolding function_unfold(PassContext *context, const CallGraph *graph, Function *original,
                          int size, int max_instrs);
