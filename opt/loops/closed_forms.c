/* Final value replacement: a loop without lasting side effects skips to its last iteration.
 *
 *     while (i < n) { s = s + i; i = i + 1; }    =>    s = s + n * (n - 1) / 2
 *     while (n) { r = f(n); n = n - 1; }         =>    r = f(1)
 *
 * If a loop must terminate, and writes only what its next iteration overwrites before reading, all
 * of its loop-carried state is in the header's phis. When each has a closed form (recurrence.h),
 * they can start with their values for the last iteration, and the body need run only once. A
 * closed form that holds only for some inputs is guarded, and the loop is kept for the others.
 *
 * `matrix-powers` does the same where the variables form a linear system (linear_system.h). That
 * takes logarithmic time, so the loop is also kept for small trip counts.
 *
 *     while (n) { t = (a + b) % m; a = b; b = t; n = n - 1; }    =>    (a, b) = A^n * (a, b) % m */
#include "opt/analysis/loops/carried_memory.h"
#include "opt/analysis/loops/must_execute.h"
#include "opt/analysis/memory/effects.h"
#include "opt/analysis/memory/sections.h"
#include "opt/loops/linear_system.h"
#include "opt/loops/recurrence.h"
#include "opt/utilities/loop_driver.h"
#include "opt/utilities/versioning.h"

enum { MAX_VARIABLES = 16, MAX_WRITES = 32, MAX_ROUNDS = 3 };
enum { MIN_ITERATIONS_PER_ELEMENT = 64 }; /* of the matrix of a linear system */

typedef ARRAY(Recurrence) RecurrenceArray;

static int get_min_trip_count(const LinearSystem *system) {
    return MIN_ITERATIONS_PER_ELEMENT * system->size * system->size;
}

/* `system` is nullptr if `recurrences` covers every variable. */
static void skip_to_last_iteration(ScalarEvolution *scev, Loop *loop, const CountedLoop *counted,
                                   RecurrenceArray recurrences, LinearSystem *system) {
    Value *trip_count = expand_trip_count(scev, counted, &type_i64);
    Builder builder = builder_in_preheader(loop);
    Value *guard =
        counted->may_overrun ? expand_no_overrun(counted) : constant_bool(builder.module, true);
    if (system) {
        Value *is_long = build_compare(&builder, ICMP_SGE, trip_count,
                                       constant_i64(builder.module, get_min_trip_count(system)));
        guard = build_binary(&builder, OP_AND, is_long, linear_system_expand(scev, system));
    }
    FOR_EACH (recurrence, recurrences)
        guard = build_binary(&builder, OP_AND, guard,
                             recurrence_expand_guard(scev, &recurrence, trip_count));
    Instr *last_shared = builder.before->previous;
    Value *skipped = build_with_integer(&builder, OP_ADD, trip_count, -1);
    Value *before_last[MAX_VARIABLES], *after_last[MAX_VARIABLES];
    FOR_EACH (recurrence, recurrences) {
        after_last[recurrence_index] =
            recurrence_expand_value(scev, &recurrence, trip_count, false);
        before_last[recurrence_index] = recurrence_expand_value(scev, &recurrence, skipped, true);
    }
    if (!value_is_integer(guard, true))
        loop_version_after(scev->arena, loop, guard, system ? GUARD_UNBIASED : GUARD_LIKELY,
                           last_shared);
    /* A live-out is often a variable's next value, whose closed form saves the last iteration. */
    FOR_EACH (recurrence, recurrences) {
        Value *next = phi_get_incoming(recurrence.phi, counted->latch);
        FOR_EACH_PHI (phi, counted->exit)
            if (phi_get_incoming(phi, counted->latch) == next)
                phi_set_incoming(phi, counted->latch, after_last[recurrence_index]);
        phi_set_incoming(recurrence.phi, loop_get_preheader(loop), before_last[recurrence_index]);
    }
    if (system) linear_system_advance(system, skipped);
    loop_remove_back_edge(loop);
}

/* Whether no iteration reads what an earlier one wrote, and each overwrites all of that. */
static bool has_only_dead_effects(ScalarEvolution *scev, const Loop *loop) {
    if (loop_has_outside_effects(scev->context, loop)) return false;
    IterationAccesses accesses = loop_collect_accesses(scev, loop);
    if (accesses.writes.count > MAX_WRITES || *accesses.budget < 0) return false;
    const Effects *effects = module_get_effects(scev->context);
    FOR_EACH (write, accesses.writes)
        if (write->opcode == OP_CALL ? effects_write_memory(call_get_effects(effects, write))
                                     : !section_is_rewritten(scev, loop, write))
            return false;
    FOR_EACH (read, accesses.reads)
        if (!read_is_independent(&accesses, read)) return false;
    return true;
}

static bool replace_loop(ScalarEvolution *scev, Loop *loop) {
    PassContext *context = scev->context;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (!counted || !counted->has_one_exit) return false;
    RecurrenceArray recurrences = {};
    FOR_EACH_PHI (phi, loop->header) {
        Recurrence recurrence;
        if (recurrences.count == MAX_VARIABLES || !recurrence_match(scev, loop, phi, &recurrence))
            return false;
        array_push(scev->arena, &recurrences, recurrence);
    }
    if (!loop_is_read_only(context, loop) && !has_only_dead_effects(scev, loop)) return false;
    if (!loop_body_must_terminate(scev, loop)) {
        REMARK(context, loop_get_location(loop), "no closed form: the loop may not terminate");
        return false;
    }
    REMARK(context, loop_get_location(loop), "loop skips to its last iteration, by closed forms");
    skip_to_last_iteration(scev, loop, counted, recurrences, nullptr);
    return true;
}

void use_closed_forms(PassContext *context, Function *function) {
    transform_loops(context, function, MAX_ROUNDS, replace_loop);
}

/* Every variable but the induction variables belongs to the system. */
static bool replace_linear_loop(ScalarEvolution *scev, Loop *loop) {
    LoopSize size = loop_get_size(loop);
    if (size.access_count || size.call_count) return false;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (!counted || !counted->has_one_exit || counted->may_overrun) return false;
    RecurrenceArray recurrences = {};
    LinearSystem system = {.loop = loop};
    FOR_EACH_PHI (phi, loop->header) {
        Recurrence recurrence;
        if (phi->value.type != &type_i32 || recurrences.count == MAX_VARIABLES) return false;
        if (scev_get_affine(scev, &phi->value, loop, &(Affine){}) &&
            recurrence_match(scev, loop, phi, &recurrence))
            array_push(scev->arena, &recurrences, recurrence);
        else if (system.size < MAX_SYSTEM_SIZE)
            system.variables[system.size++] = phi;
        else
            return false;
    }
    if (!system.size || !linear_system_match(scev, &system) ||
        loop_get_max_back_edge_count(scev, loop) < get_min_trip_count(&system) ||
        !loop_is_read_only(scev->context, loop) || !loop_must_terminate(scev, loop))
        return false;
    REMARK(scev->context, loop_get_location(loop), "loop replaced by powers of a matrix");
    skip_to_last_iteration(scev, loop, counted, recurrences, &system);
    return true;
}

void use_matrix_powers(PassContext *context, Function *function) {
    transform_innermost_loops(context, function, 1, replace_linear_loop);
}
