/* Speculative vectorisation, of a loop in which most iterations have no effect: a search, a running
 * minimum with its index, or a rare store (after Baghsorkhi, Vasudevan and Wu, "FlexVec:
 * Auto-Vectorization for Irregular Loops", 2016).
 *
 *     while (i < n) {                  a copy of the loop, for at most 16 iterations
 *         if (a[i] < a[best])          while (i < n) {
 *             best = i;          =>        while (i + 8 < n && no a[i..i+7] < a[best]) i += 8;
 *         i = i + 1;                       the original loop, for at most `run` iterations
 *     }                                }
 *
 * The vector loop only skips iterations. It assumes that memory and the other variables keep their
 * values, which is true up to the first lane that has an event (see rare_paths.c), and it stops at
 * the vector that holds that lane. Every effect is the scalar loop's, in the original order. So
 * ties, NaNs and signed zeros give the original results, and no dependence test is needed. Lanes
 * after an event are speculative, so bounds.c keeps their loads inside their arrays.
 *
 * A short loop ends in the copy, before any set-up code. `run` doubles whenever nothing is skipped,
 * which bounds the overhead if events are frequent after all. */
#include "opt/vector/speculate.h"

#include "ir/cfg.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_editing.h"
#include "opt/vector/bounds.h"
#include "opt/vector/vector_loop.h"

enum { FIRST_RUN_LENGTH = 16, MAX_RUN_LENGTH = 256, MAX_VECTOR_ITERATION = 1 << 30 };

static Value *build_unsigned_minimum(Builder *builder, Value *left, Value *right) {
    return build_select(builder, build_compare(builder, ICMP_ULT, left, right), left, right);
}

/* Whether some lane of `mask` is true. */
static Value *build_any_lane(const Widener *widener, Builder *builder, Value *mask) {
    if (widener->lane_count != type_get_width(&type_i8))
        return build_horizontal_reduction(widener->plan->scev->arena, builder, OP_OR, mask);
    return build_compare(builder, ICMP_NE, build_cast(builder, OP_BITCAST, mask, &type_i8),
                         constant_zero(builder->module, &type_i8));
}

/* Fills `test` and adds the vector loop, which starts at iteration `from`, and whose vectors start
 * before iteration `limit`. Returns the first iteration that is not skipped, a phi of `exit`. */
static Value *add_vector_loop(const VectorPlan *plan, Block *test, Value *from, Value *limit,
                              Block *exit) {
    Block *entry = vector_plan_add_block(plan, "vector.entry", test);
    Block *body = vector_plan_add_block(plan, "vector.body", entry);
    Block *latch = vector_plan_add_block(plan, "vector.latch", body);
    Builder builder = builder_at_end(test);
    builder.line = plan->counted.latch->last->line;
    build_branch(&builder, build_compare(&builder, ICMP_ULT, from, limit), entry, exit);
    Widener widener = vector_loop_begin(plan, plan->lane_count, builder, entry, body, from);
    Value *has_event = build_any_lane(&widener, &widener.body, widen_events(&widener));
    build_branch(&widener.body, has_event, exit, latch)->flags |= FLAG_UNLIKELY;
    builder_enter(&widener.body, latch);
    Value *next = vector_loop_end(&widener, limit, exit);

    Instr *resumed = phi_create(exit, &type_i32, "index");
    phi_set_incoming(resumed, test, from);
    phi_set_incoming(resumed, body, widener.counter);
    phi_set_incoming(resumed, latch, next);
    builder = builder_before(exit->last);
    FOR_EACH (variable, plan->phis) { /* a vector that has an event is not accumulated */
        if (variable->kind != PHI_REDUCTION) continue;
        Instr *partial = phi_create(exit, variable->next_vector->type, nullptr);
        phi_set_incoming(partial, test, phi_get_incoming(variable->vector_phi, entry));
        phi_set_incoming(partial, body, &variable->vector_phi->value);
        phi_set_incoming(partial, latch, variable->next_vector);
        variable->total = build_total(plan, &builder, variable, &partial->value);
    }
    return &resumed->value;
}

/* The iteration after a run of `length` that starts at `from`, and includes at most `last`,
 * if that is not nullptr. */
static Value *build_run_end(Builder *builder, Value *from, Value *length, Value *last) {
    if (!last) return build_binary(builder, OP_ADD, from, length);
    Value *remaining = build_binary(builder, OP_SUB, last, from);
    Value *back_edge_count =
        build_unsigned_minimum(builder, remaining, build_with_integer(builder, OP_ADD, length, -1));
    Value *end = build_binary(builder, OP_ADD, from, back_edge_count);
    return build_with_integer(builder, OP_ADD, end, 1);
}

/* Makes a scalar loop stop before iteration `end`, and go to `successor` if iterations remain.
 * `builder` is in its preheader. Returns the new predecessor of `successor`. */
static Block *limit_run(const VectorPlan *plan, Builder builder, Block *latch, Value *next,
                        Value *end, Block *successor) {
    const CountedLoop *counted = &plan->counted;
    Value *distance = build_with_integer(&builder, OP_MUL, end, counted->step);
    Value *stop = build_binary(&builder, OP_ADD, counted->start, distance);
    builder = builder_before(latch->last);
    if (!counted->limit) {
        block_add_branch(latch, build_compare(&builder, ICMP_EQ, next, stop), successor);
        loop_mark_remainder(latch, block_get_successor(latch, 1));
        return latch;
    }
    int exit_index = block_get_successor_index(latch, counted->exit);
    instr_set_operand(latch->last, 0,
                      build_compare(&builder, exit_index ? ICMP_NE : ICMP_EQ, next, stop));
    loop_mark_remainder(latch, block_get_successor(latch, !exit_index));
    Block *after_run = block_split_edge(latch, exit_index, "scalar.end");
    loop_add_block(plan->loop->parent, after_run);
    builder = builder_before(after_run->last);
    block_add_branch(after_run, build_compare(&builder, counted->predicate, stop, counted->limit),
                     successor);
    return after_run;
}

/* The vectors must start before this iteration. The last iteration is left to the scalar loop,
 * which therefore computes every live-out value. */
static Value *expand_vector_limit(const VectorPlan *plan, Value *last) {
    Builder builder = builder_in_preheader(plan->loop);
    Value *limit = constant_i32(builder.module, MAX_VECTOR_ITERATION);
    if (last) limit = build_unsigned_minimum(&builder, last, limit);
    limit = expand_bounded_limit(plan, limit);
    limit = build_with_integer(&builder, OP_SUB, limit, plan->lane_count - 1);
    return build_with_integer(&builder, OP_SMAX, limit, 0);
}

/* Aligns the first forward load, if its row is aligned and it starts at a constant subscript. */
static int get_first_run_length(const VectorPlan *plan) {
    FOR_EACH (access, plan->accesses)
        if (access->pattern == ACCESS_FORWARD)
            return MAX(FIRST_RUN_LENGTH, plan->lane_count) -
                   (int)(access->offset.start.constant / plan->lane_bytes & (plan->lane_count - 1));
    return FIRST_RUN_LENGTH;
}

/* Iterations are numbered modulo 2^32. */
void execute_speculative_plan(VectorPlan *plan) {
    CountedLoop *counted = &plan->counted;
    Value *last = counted->limit ? expand_trip_count(plan->scev, counted, &type_i32) : nullptr;
    Builder builder = builder_in_preheader(plan->loop);
    Module *module = builder.module;
    if (last) last = build_with_integer(&builder, OP_ADD, last, -1);
    Value *first_length = constant_i32(module, get_first_run_length(plan));
    Value *first_end = build_run_end(&builder, constant_i32(module, 0), first_length, last);
    const Instr *before_set_up = counted->preheader->last->previous;
    Value *limit = expand_vector_limit(plan, last);
    vector_plan_expand_steps(plan);
    vector_plan_expand_addresses(plan);

    if (!counted->limit) { /* the test that limits a run needs a latch of its own */
        int index = block_get_successor_index(counted->latch, plan->loop->header);
        counted->latch = block_split_edge(counted->latch, index, "scalar.latch");
        loop_add_block(block_get_loop(plan->loop->forest, plan->loop->header), counted->latch);
    }
    LoopCopy first_run = loop_copy(plan->scev->arena, plan->loop);
    Block *set_up = vector_plan_split_set_up(plan, before_set_up);
    block_set_successor(counted->preheader, 0, first_run.preheader);
    limit_run(plan, builder_before(first_run.preheader->last), first_run.latch,
              cloner_get_value(&first_run.cloner, counted->next), first_end, set_up);

    Block *test = vector_plan_add_block(plan, "vector.test", set_up);
    Block *exit = vector_plan_add_block(plan, "vector.exit", test);
    block_set_successor(set_up, 0, test);
    builder_enter(&builder, exit);
    builder.before = build_jump(&builder, plan->loop->header);
    Instr *from = phi_create(test, &type_i32, "index");
    Instr *length = phi_create(test, &type_i32, "run");
    phi_set_incoming(from, set_up, first_end);
    phi_set_incoming(length, set_up, constant_i32(module, plan->lane_count));
    Cloner carried = cloner_create(plan->scev->arena, test->function);
    FOR_EACH (variable, plan->phis) {
        if (variable->kind == PHI_INDUCTION) continue;
        Value *next = phi_get_incoming(variable->phi, counted->latch);
        Instr *phi = phi_create(test, next->type, variable->phi->value.name);
        phi_set_incoming(phi, set_up, cloner_get_value(&first_run.cloner, next));
        cloner_substitute(&carried, &variable->phi->value, variable->total = &phi->value);
    }
    Value *resumed = add_vector_loop(plan, test, &from->value, limit, exit);

    Value *doubled = build_with_integer(&builder, OP_SHL, &length->value, 1);
    doubled = build_with_integer(&builder, OP_SMIN, doubled, MAX_RUN_LENGTH);
    Value *skipped_none = build_compare(&builder, ICMP_EQ, resumed, &from->value);
    Value *next_length =
        build_select(&builder, skipped_none, doubled, constant_i32(module, plan->lane_count));
    Value *end = build_run_end(&builder, resumed, next_length, last);
    Block *after_run = limit_run(plan, builder, counted->latch, counted->next, end, test);
    phi_set_incoming(from, after_run, end);
    phi_set_incoming(length, after_run, next_length);
    FOR_EACH (variable, plan->phis) {
        Value *current = variable->total;
        if (variable->kind == PHI_INDUCTION)
            current = build_induction_value(&builder, variable, resumed);
        else
            phi_set_incoming(as_instr(cloner_get_value(&carried, &variable->phi->value)), after_run,
                             phi_get_incoming(variable->phi, counted->latch));
        phi_set_incoming(variable->phi, exit, current);
    }
}
