/* Applies the cost model (opt/analysis/cost/loop_cost.h) to a nest: the cycles of one iteration of
 * the innermost loop under each schedule of the loops around it. They only rank the schedules. */
#pragma once

#include "opt/nests/lockstep.h"
#include "opt/nests/nest.h"

typedef struct Kernel Kernel;

enum { NO_AXIS = -1 };

/* `lanes` has an entry for each outer loop of `nest`, which is called an axis: a Lockstep without a
 * failure reason, or nullptr. At least one is not nullptr. */
Kernel *kernel_create(const Nest *nest, Lockstep *const *lanes);

/* The unroll-and-jam factor of each axis. */
typedef struct Jamming {
    int factors[MAX_OUTER_LOOPS];
} Jamming;

static const Jamming UNJAMMED = {{1, 1, 1}};

/* An estimate for the innermost loop; the vectoriser decides. */
bool kernel_is_vectorisable(const Kernel *kernel);

/* Whether iterations of `axis` would share instructions or cache lines, or overlap latencies. */
bool kernel_benefits_from_jam(const Kernel *kernel, int axis);

/* The axis to jam first, or NO_AXIS. If possible its iterations all update the same element, so
 * that those updates become adjacent and merge. */
int kernel_get_first_axis(const Kernel *kernel, Jamming jamming);

/* INFINITY if the values would not fit in registers, or the body would be too large. */
double kernel_get_jammed_cycles(const Kernel *kernel, Jamming jamming);

/* With `axis` innermost, or in the current order if it is NO_AXIS. The critical path is ignored,
 * since unroll-and-jam hides it in any order. */
double kernel_get_interchanged_cycles(const Kernel *kernel, int axis);

/* The bytes that each iteration of axis 0 loads and axis 1 reuses, at the maximum trip count of the
 * innermost loop. Arrays that fit in the cache are excluded. */
int64_t kernel_get_reused_bytes(const Kernel *kernel);
