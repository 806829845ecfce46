/* Unroll-and-jam: runs a few iterations of an outer loop through the inner loops together.
 *
 *     for i:                               for i by 2:
 *         for k: s += a[i][k] * b[k];  =>      for k: t = b[k]; s0 += a[i][k] * t;
 *                                                               s1 += a[i + 1][k] * t;
 *
 * Uniform values are loaded once, and the lanes' sums, each still in its own order, are independent
 * dependence chains (Callahan, Cocke and Kennedy, "Estimating Interlock and Improving Balance for
 * Pipelined Architectures", 1988). A remainder loop runs the remaining iterations, or all of them
 * if the run-time test of the assumptions fails. lockstep.h says when this is legal.
 *
 * The factors of two loops are chosen together, but only one is jammed; the other is left for
 * the pass's next run, when the first lanes' common loads and stores have been merged. */
#include <stdlib.h>

#include "ir/cloner.h"
#include "opt/nests/cost.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_editing.h"
#include "opt/utilities/runtime_checks.h"

enum { MIN_INNER_TRIP_COUNT = 8, MAX_JAMMED_INSTRS = 600, MAX_GUARDED_LANES = 4 };

static const int FACTORS[] = {1, 2, 3, 4, 6, 8};
/* Limits on the estimated cycles, relative to the original nest and to a smaller factor. */
static constexpr double MAX_JAMMED_RATIO = 0.8;
static constexpr double MAX_LARGER_FACTOR_RATIO = 0.975;

/* ---- Copying the segments ---- */

typedef struct Jammer {
    Lockstep *lockstep;
    int factor;
    Cloner *lanes; /* lane 0 is the original code */
    InstrArray lane_phis;
    RewriteArray rewrites; /* deferred until every segment has been copied */
} Jammer;

static void copy_phis(Jammer *jammer, const Segment *segment) {
    Lockstep *lockstep = jammer->lockstep;
    Block *head = segment->blocks.items[0];
    FOR_EACH_PHI (phi, head) {
        if (!lockstep_is_lane_phi(lockstep, &phi->value)) continue;
        array_push(lockstep->arena, &jammer->lane_phis, phi);
        for (int lane = 1; lane < jammer->factor; lane++)
            cloner_substitute(&jammer->lanes[lane], &phi->value,
                              &phi_create(head, phi->value.type, phi->value.name)->value);
    }
}

static void offset_inductions(Jammer *jammer) {
    const Lockstep *lockstep = jammer->lockstep;
    Builder builder = builder_before(lockstep->loop->header->last);
    FOR_EACH (induction, lockstep->inductions)
        for (int lane = 1; lane < jammer->factor; lane++) {
            Value *variable = &induction.phi->value;
            Value *offset = build_with_integer(&builder, OP_MUL, induction.step, lane);
            cloner_substitute(
                &jammer->lanes[lane], variable,
                value_set_name(build_binary(&builder, OP_ADD, variable, offset), variable->name));
        }
}

/* Uniform instructions are not copied. */
static void copy_segment(Jammer *jammer, const Segment *segment) {
    Block *first = segment->blocks.items[0], *last = array_last(&segment->blocks);
    for (int lane = 1; lane < jammer->factor; lane++) {
        Cloner *cloner = &jammer->lanes[lane], *previous = &jammer->lanes[lane - 1];
        FOR_EACH (block, segment->blocks)
            FOR_EACH_INSTR (instr, block)
                if (instr != block->last && !lockstep_is_varying(jammer->lockstep, &instr->value))
                    cloner_substitute(cloner, &instr->value, &instr->value);
        FOR_EACH (scalar, segment->carried)
            cloner_substitute(cloner, scalar.in, cloner_get_value(previous, scalar.out));
        clone_blocks(cloner, segment->blocks, cloner_get_block(previous, last));
        FOR_EACH (block, segment->blocks)
            loop_add_block(segment->loop, cloner_get_block(cloner, block));
    }
    for (int lane = 1; lane < jammer->factor; lane++)
        block_set_successor(cloner_get_block(&jammer->lanes[lane - 1], last), 0,
                            cloner_get_block(&jammer->lanes[lane], first));
}

/* A loop-carried scalar continues from the last lane, as do the loop and the code after it. */
static bool needs_last_lane(const Lockstep *lockstep, const Segment *segment, const Use *use) {
    const Instr *user = use->user;
    if (lockstep_is_carried(lockstep, use->value))
        return lockstep_get_owner(lockstep, &user->value) != segment;
    return !lockstep_get_segment(lockstep, user->block) || user == lockstep->counted.latch->last ||
           (user->opcode == OP_PHI && user->block == lockstep->loop->header);
}

/* By segment, the uses of its values for which needs_last_lane holds. */
static RewriteArray *find_final_uses(const Lockstep *lockstep) {
    RewriteArray *uses = NEW_ARRAY(lockstep->arena, RewriteArray, lockstep->segments.count);
    FOR_EACH (segment, lockstep->segments)
        FOR_EACH (block, segment->blocks)
            FOR_EACH_INSTR (instr, block) {
                if (lockstep_is_carried(lockstep, &instr->value) &&
                    !lockstep_get_owner(lockstep, &instr->value))
                    continue;
                FOR_EACH_USE (use, &instr->value)
                    if (needs_last_lane(lockstep, segment, use))
                        array_push(lockstep->arena, &uses[segment->index],
                                   (Rewrite){use, use->value});
            }
    return uses;
}

static void fill_phis(const Jammer *jammer) {
    FOR_EACH (phi, jammer->lane_phis)
        for (int lane = 1; lane < jammer->factor; lane++) {
            const Cloner *cloner = &jammer->lanes[lane];
            Instr *copy = as_instr(cloner_get_value(cloner, &phi->value));
            for (int i = 0; i < phi->operand_count; i++)
                instr_set_operand(copy, i, cloner_get_value(cloner, instr_operand(phi, i)));
        }
}

static void combine_guard_conditions(const Jammer *jammer, Instr *branch) {
    Builder builder = builder_before(branch);
    Opcode combine = jammer->lockstep->guard.entry_index == 0 ? OP_AND : OP_OR;
    Value *first = instr_operand(branch, 0), *all = first;
    for (int lane = 1; lane < jammer->factor; lane++)
        all = build_binary(&builder, combine, all, cloner_get_value(&jammer->lanes[lane], first));
    instr_set_operand(branch, 0, all);
}

/* The trip count must be a multiple of the factor. */
static void jam_lanes(Lockstep *lockstep, int factor) {
    Arena *arena = lockstep->arena;
    Jammer jammer = {
        .lockstep = lockstep, .factor = factor, .lanes = NEW_ARRAY(arena, Cloner, factor)};
    for (int lane = 0; lane < factor; lane++)
        jammer.lanes[lane] = cloner_create(arena, lockstep->scev->function);
    Instr *guard = lockstep->guard.test ? lockstep->guard.test->last : nullptr;
    if (guard) lockstep_add_slow_path(lockstep);
    RewriteArray *final_uses = find_final_uses(lockstep);
    FOR_EACH (segment, lockstep->segments) {
        copy_phis(&jammer, segment);
        segment_detach(segment);
        if (segment->index == 0) offset_inductions(&jammer);
        copy_segment(&jammer, segment);
        FOR_EACH (rewrite, final_uses[segment->index]) {
            rewrite.value = cloner_get_value(&jammer.lanes[factor - 1], rewrite.value);
            array_push(arena, &jammer.rewrites, rewrite);
        }
    }
    fill_phis(&jammer);
    if (guard) combine_guard_conditions(&jammer, guard);
    FOR_EACH (rewrite, jammer.rewrites) use_set(rewrite.use, rewrite.value);
}

/* Rounds the trip count down to a multiple of `factor`, or to 0 if an assumption fails. */
static void split_off_remainder(Lockstep *lockstep, int factor) {
    CountedLoop *counted = &lockstep->counted;
    if (counted->constant_trip_count && counted->constant_trip_count % factor == 0 &&
        !dependences_have_assumptions(lockstep->dependences))
        return;
    Value *is_safe = expand_assumptions(lockstep->dependences);
    Value *trip_count = expand_trip_count(lockstep->scev, counted, &type_i32);
    Builder builder = builder_in_preheader(lockstep->loop);
    trip_count = is_power_of_two((uint64_t)factor)
                     ? build_with_integer(&builder, OP_AND, trip_count, -factor)
                     : build_binary(&builder, OP_SUB, trip_count,
                                    build_with_integer(&builder, OP_UREM, trip_count, factor));
    trip_count = build_select(&builder, is_safe, trip_count, constant_i32(builder.module, 0));
    LoopCopy rest = loop_split(lockstep->arena, counted, trip_count);
    loop_mark_remainder(rest.latch, rest.header);
    lockstep_mark_varying(lockstep, as_instr(instr_operand(counted->latch->last, 0)));
}

/* ---- Choosing ---- */

static bool allows_factor(const Lockstep *lockstep, int factor) {
    if (factor == 1) return true;
    if (!lockstep || lockstep->failure_reason ||
        (lockstep->guard.test && factor > MAX_GUARDED_LANES))
        return false;
    return loop_get_size(lockstep->loop).instr_count * factor <= MAX_JAMMED_INSTRS;
}

/* Considers the two innermost outer loops that can be jammed. */
static Jamming choose_jamming(const Kernel *kernel, Lockstep *const *lanes) {
    Jamming best = UNJAMMED, choice = best;
    int first_axis = 0;
    while (first_axis < MAX_OUTER_LOOPS - 2 && !allows_factor(lanes[first_axis], 2)) first_axis++;
    double min_cycles = kernel_get_jammed_cycles(kernel, best) * MAX_JAMMED_RATIO;
    for (int i = 0; i < COUNT_OF(FACTORS) && allows_factor(lanes[first_axis + 1], FACTORS[i]); i++)
        for (int j = 0; j < COUNT_OF(FACTORS) && allows_factor(lanes[first_axis], FACTORS[j]);
             j++) {
            /* A nest with a guard's slow path cannot be jammed again. */
            if (i && j && (lanes[first_axis]->guard.test || lanes[first_axis + 1]->guard.test))
                continue;
            choice.factors[first_axis + 1] = FACTORS[i];
            choice.factors[first_axis] = FACTORS[j];
            double cycles = kernel_get_jammed_cycles(kernel, choice);
            if (cycles >= min_cycles) continue;
            min_cycles = cycles * MAX_LARGER_FACTOR_RATIO;
            best = choice;
        }
    return best;
}

static bool can_jam_all(PassContext *context, const Kernel *kernel, Lockstep *const *lanes,
                        Jamming jamming) {
    for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++) {
        if (jamming.factors[axis] == 1) continue;
        if (lockstep_is_legal(lanes[axis], jamming.factors[axis]) &&
            lanes[axis]->has_inner_dependence && kernel_is_vectorisable(kernel))
            lockstep_reject(lanes[axis], "the inner loop could no longer be vectorised");
        if (!lanes[axis]->failure_reason) continue;
        REMARK(context, loop_get_location(lanes[axis]->loop), "loop not jammed: %s",
               lanes[axis]->failure_reason);
        return false;
    }
    return true;
}

static const Loop *jam_nest(const Nest *nest, void *data) {
    PassContext *context = data;
    Lockstep *lanes[MAX_OUTER_LOOPS] = {};
    if (loop_get_size(nest->inner).call_count ||
        !nest_find_lanes(nest, "jammed", MIN_INNER_TRIP_COUNT, lanes))
        return nullptr;
    const Kernel *kernel = kernel_create(nest, lanes);
    /* A loop with a larger step has already been jammed, perhaps in the source. */
    for (int axis = 0; axis < nest->outer_count; axis++)
        if (lanes[axis] &&
            (llabs(lanes[axis]->counted.step) != 1 || !kernel_benefits_from_jam(kernel, axis)))
            lanes[axis] = nullptr;
    Jamming jamming = choose_jamming(kernel, lanes);
    while (!can_jam_all(context, kernel, lanes, jamming)) jamming = choose_jamming(kernel, lanes);
    int axis = kernel_get_first_axis(kernel, jamming);
    if (axis == NO_AXIS) return nullptr;

    REMARK(context, loop_get_location(nest->outer[axis]),
           "%d iterations jammed into the inner loop%s", jamming.factors[axis],
           get_assumptions_remark(lanes[axis]->dependences));
    split_off_remainder(lanes[axis], jamming.factors[axis]);
    jam_lanes(lanes[axis], jamming.factors[axis]);
    return nest->outer[axis];
}

void unroll_and_jam(PassContext *context, Function *function) {
    if (visit_nests(context, function, jam_nest, context)) nests_clean_up(context, function);
}
