/* The driver of the nest passes. */
#pragma once

#include "opt/nests/lockstep.h"

enum { MAX_OUTER_LOOPS = 3 };

typedef struct Nest {
    ScalarEvolution *scev;
    Loop *inner; /* an innermost loop */
    /* The loops around it, innermost first, up to one that contains a deeper nest. */
    Loop *outer[MAX_OUTER_LOOPS];
    int outer_count;
} Nest;

/* Returns the outermost loop that it changed, or nullptr. */
typedef const Loop *NestVisitor(const Nest *nest, void *data);

/* Visits each nest that is not cold and does no I/O, with those of its loops that no earlier visit
 * has changed. Returns whether any visit changed a loop. */
bool visit_nests(PassContext *context, Function *function, NestVisitor *visit, void *data);

/* Sets `lanes`, for each outer loop, to its Lockstep; or to nullptr, after a remark "loop not
 * VERB". Returns whether there is any, and the nest has enough iterations to be worth transforming.
 */
bool nest_find_lanes(const Nest *nest, const char *verb, int min_inner_trip_count,
                     Lockstep **lanes);

/* Never more than the loop's maximum trip count. */
int64_t loop_estimate_trip_count(ScalarEvolution *scev, const Loop *loop);

/* Removes the redundancy among the copies in a restructured nest. */
static inline void nests_clean_up(PassContext *context, Function *function) {
    pass_run_nested(context, "simplify-cfg gvn dse dce", function);
}
