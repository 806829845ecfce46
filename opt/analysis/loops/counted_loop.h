/* Trip counts. A counted loop is one that has been rotated into this form:
 *
 *     (start PREDICATE limit is known to hold)
 *     header:  variable = phi [start, preheader], [next, latch]
 *              ...
 *     latch:   next = variable + step
 *              if (next PREDICATE limit) goto header; else goto exit
 *
 * The induction variable is an integer of any width, the step a constant, and the limit invariant.
 * The trip count is the number of executions of the header, so it is at least 1. */
#pragma once

#include "opt/analysis/integers/scalar_evolution.h"

typedef struct CountedLoop {
    const Loop *loop;
    Block *preheader, *latch;
    Block *exit;       /* the latch's successor when the test fails */
    bool has_one_exit; /* if not, the loop may exit before it reaches its trip count */
    Instr *variable;
    Value *start, *next, *limit;
    int64_t step;
    /* Signed, and in the direction of the step. ICMP_NE only if the variable might wrap before it
     * reaches the limit, as in `while (n) n = n - 1`; the step is then 1 or -1. */
    Predicate predicate;
    bool never_wraps;   /* not even in the last `next` */
    bool ends_at_limit; /* the last `next` equals the limit */
    /* With `i <= n` or `i = i + 2`, a limit near the end of the type's range lets the variable wrap
     * and continue. The trip counts below are then the number of iterations until it wraps. */
    bool may_overrun;
    Polynomial trip_count; /* unsigned, as wide as the variable; unknown if it needs a division */
    int64_t constant_trip_count; /* or 0 */
} CountedLoop;

/* nullptr if `loop` is not counted. The result describes the loop as it was at this call. */
const CountedLoop *loop_get_counted_any_width(ScalarEvolution *scev, const Loop *loop);

/* The same, but only if the variable is an i32: for passes that emit 32-bit trip counts. */
const CountedLoop *loop_get_counted(ScalarEvolution *scev, const Loop *loop);

/* An upper bound on the loop's counter, from its test and from the arrays that it subscripts;
 * INT64_MAX if there is none. */
int64_t loop_get_max_back_edge_count(ScalarEvolution *scev, const Loop *loop);

/* Whether `block` executes in every iteration that takes the back edge. */
bool loop_always_executes(const Loop *loop, const Block *block);

/* The exit test of a latch: the back edge is taken if `tested PREDICATE limit`. */
typedef struct LatchTest {
    Predicate predicate;
    Value *tested, *limit; /* the limit is invariant */
    Block *exit;
} LatchTest;

[[nodiscard]] bool loop_get_latch_test(const Loop *loop, LatchTest *test);

/* The header phi that equals `next - step`, and receives `next` from the latch; or nullptr. */
Instr *loop_find_variable_before(ScalarEvolution *scev, const Loop *loop, Value *next,
                                 int64_t step);
