/* Loop vectorisation: each instruction executes several iterations at once.
 *
 *     while (i < n) {                  if (n - i >= 4 && a and b do not overlap) {
 *         a[i] = b[i] * 3;                 while (i + 8 <= n) { a[i..i+7] = b[i..i+7] * 3; ... }
 *         sum = sum + b[i];     =>         if (i + 4 <= n) { the same on 4 lanes }
 *         i = i + 1;                   }
 *     }                                while (i < n) the original loop
 *
 * plan.c decides legality and profitability, widen.c builds the body, and this file builds the
 * surrounding control flow. The scalar loop executes the remainder, or every iteration if a
 * run-time check fails. Each lane performs exactly the operations of its iteration, so float
 * results are bit-exact. A reduction keeps a partial result in each lane, and combines them after
 * the loop. A float sum stays a scalar, to which each vector iteration adds its lanes in order. */
#include "ir/cfg.h"
#include "opt/pass_budget.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"
#include "opt/utilities/runtime_checks.h"
#include "opt/vector/bounds.h"
#include "opt/vector/speculate.h"
#include "opt/vector/vector_loop.h"

/* A masked access may begin outside its array. Its offset, which is known modulo 2^32, is still the
 * true one if it cannot have begun this many elements away. */
enum { MAX_MASKED_TRIP_COUNT = 1 << 28 };

/* ---- In the preheader ---- */

static Value *add_unsigned_check(Builder *builder, Value *is_safe, Value *value,
                                 Predicate predicate, int32_t bound) {
    Value *check = build_compare(builder, predicate, value, constant_i32(builder->module, bound));
    return build_binary(builder, OP_AND, is_safe, check);
}

/* The number of iterations that may be vectorised: 0 if a run-time check fails. */
static Value *expand_vector_limit(const VectorPlan *plan, Value *trip_count) {
    Value *is_safe = expand_assumptions(plan->dependences);
    Builder builder = builder_in_preheader(plan->loop);
    if (plan->counted.may_overrun)
        is_safe = build_binary(&builder, OP_AND, is_safe, expand_no_overrun(&plan->counted));
    FOR_EACH (distance, plan->distances) { /* illegal from 1 byte to just under a vector */
        Value *biased =
            expand_polynomial(plan->scev, &builder, polynomial_add_number(distance, -1), &type_i32);
        is_safe = add_unsigned_check(&builder, is_safe, biased, ICMP_UGE,
                                     plan->lane_count * plan->lane_bytes - 1);
    }
    int32_t max_trip_count = plan->has_masks ? MAX_MASKED_TRIP_COUNT : INT32_MAX;
    if (loop_get_max_back_edge_count(plan->scev, plan->loop) >= max_trip_count) {
        Value *back_edge_count = build_with_integer(&builder, OP_ADD, trip_count, -1);
        is_safe = add_unsigned_check(&builder, is_safe, back_edge_count, ICMP_ULT, max_trip_count);
    }
    Value *limit = build_with_integer(&builder, OP_SUB, trip_count, plan->needs_last_iteration);
    limit = expand_bounded_limit(plan, limit);
    return build_select(&builder, is_safe, limit, constant_i32(builder.module, 0));
}

/* ---- Progress ---- */

/* A block whose phis merge the number of completed iterations, and the totals of the reductions. */
typedef struct Join {
    Block *block;
    Instr *completed;
    Map totals; /* by the id of a header phi */
} Join;

static Join join_create(const VectorPlan *plan, const char *name, Block *after) {
    Join join = {.block = vector_plan_add_block(plan, name, after)};
    join.completed = phi_create(join.block, &type_i32, "index");
    FOR_EACH (variable, plan->phis)
        if (variable->kind != PHI_INDUCTION)
            map_put(plan->scev->arena, &join.totals, (uint64_t)variable->phi->value.id,
                    phi_create(join.block, variable->start->type, variable->phi->value.name));
    return join;
}

/* Passes `completed` and the current totals along the edge from `predecessor`. */
static void join_set_incoming(const VectorPlan *plan, const Join *join, const Block *predecessor,
                              Value *completed) {
    phi_set_incoming(join->completed, predecessor, completed);
    FOR_EACH (variable, plan->phis)
        if (variable->kind != PHI_INDUCTION)
            phi_set_incoming(map_get(&join->totals, (uint64_t)variable->phi->value.id), predecessor,
                             variable->total);
}

/* Makes the phis the current totals, and returns the number of completed iterations. */
static Value *join_enter(const VectorPlan *plan, const Join *join, Builder *builder) {
    builder_enter(builder, join->block);
    FOR_EACH (variable, plan->phis) {
        Instr *phi = map_get(&join->totals, (uint64_t)variable->phi->value.id);
        if (phi) variable->total = &phi->value;
    }
    return &join->completed->value;
}

/* ---- One lane count ---- */

/* Stores the vector that ends at `limit` after the loop. Where the two overlap, it stores the same
 * values. It is computed before the loop if the loop may overwrite its operands. */
static void add_overlapping_epilogue(const Widener *loop, Value *limit, Instr *after_loop) {
    Widener last = {.plan = loop->plan,
                    .lane_count = loop->lane_count,
                    .preheader = loop->preheader,
                    .body =
                        loop->plan->has_dependence ? loop->preheader : builder_before(after_loop)};
    last.counter = build_with_integer(&last.preheader, OP_SUB, limit, last.lane_count);
    FOR_EACH (variable, last.plan->phis)
        widener_set_value(&last, &variable->phi->value,
                          build_initial_vector(&last, variable, last.counter));
    widen_body(&last);
    FOR_EACH_INSTR (instr, last.preheader.block)
        if (instr_may_write(instr)) instr_move_before(instr, after_loop);
}

/* Executes full vectors from iteration `completed` up to `limit`: in a loop if `lane_count` is the
 * widest, and otherwise at most once. With an overlapping epilogue that reaches `limit`, and goes
 * to `finished`. Returns the number of completed iterations, where the next stage starts. */
static Value *add_stage(const VectorPlan *plan, Builder *builder, int lane_count, Value *completed,
                        Value *limit, const Join *finished) {
    Block *test = builder->block, *entry = vector_plan_add_block(plan, "vector.entry", test);
    Block *body = vector_plan_add_block(plan, "vector.body", entry);
    Block *exit = vector_plan_add_block(plan, "vector.exit", body);
    Join next = join_create(plan, "vector.next", exit);
    bool is_widest = lane_count == plan->lane_count, overlaps = plan->has_overlapping_epilogue;
    Value *end = build_with_integer(builder, OP_SUB, limit, overlaps && is_widest);
    end = build_with_integer(builder, OP_AND, end, -lane_count);
    build_branch(builder, build_compare(builder, ICMP_SLT, completed, end), entry, next.block);
    join_set_incoming(plan, &next, test, completed);
    Widener widener = vector_loop_begin(plan, lane_count, *builder, entry, body, completed);
    vector_loop_end(&widener, is_widest ? end : nullptr, exit);

    const Join *successor = overlaps ? finished : &next;
    builder_enter(builder, exit);
    builder->before = build_jump(builder, successor->block);
    if (overlaps) add_overlapping_epilogue(&widener, limit, builder->before);
    FOR_EACH (variable, plan->phis)
        if (variable->kind != PHI_INDUCTION)
            variable->total = build_total(plan, builder, variable, variable->next_vector);
    join_set_incoming(plan, successor, exit, overlaps ? limit : end);
    Value *merged = join_enter(plan, &next, builder);
    return overlaps ? completed : merged;
}

/* ---- The scalar loop ---- */

static Value *build_current_value(Builder *builder, const HeaderPhi *variable, Value *completed) {
    return variable->kind == PHI_INDUCTION ? build_induction_value(builder, variable, completed)
                                           : variable->total;
}

/* Goes to `remainder` if iterations remain, and otherwise leaves the loop. */
static void add_final_test(const VectorPlan *plan, Builder *builder, Value *completed,
                           Value *back_edge_count, Block *remainder) {
    if (plan->needs_last_iteration) {
        build_jump(builder, remainder);
        return;
    }
    Cloner final_values = cloner_create(plan->scev->arena, remainder->function);
    FOR_EACH (variable, plan->phis)
        cloner_substitute(&final_values, phi_get_incoming(variable->phi, plan->counted.latch),
                          build_current_value(builder, variable, completed));
    build_branch(builder, build_compare(builder, ICMP_ULE, completed, back_edge_count), remainder,
                 plan->counted.exit);
    FOR_EACH_PHI (phi, plan->counted.exit)
        phi_set_incoming(
            phi, builder->block,
            cloner_get_value(&final_values, phi_get_incoming(phi, plan->counted.latch)));
}

/* A trip count of 2^32 wraps to 0, so the back-edge count is compared. */
static void execute_plan(VectorPlan *plan) {
    Block *guard = plan->counted.preheader;
    Value *trip_count = expand_trip_count(plan->scev, &plan->counted, &type_i32);
    vector_plan_expand_steps(plan);
    Builder builder = builder_in_preheader(plan->loop);
    Value *back_edge_count = build_with_integer(&builder, OP_ADD, trip_count, -1);
    Value *is_long = build_compare(
        &builder, ICMP_UGE, back_edge_count,
        constant_i32(builder.module, plan->min_lane_count - !plan->needs_last_iteration));
    const Instr *before_set_up = guard->last->previous;
    Value *limit = expand_vector_limit(plan, trip_count);
    vector_plan_expand_addresses(plan);

    Block *set_up = vector_plan_split_set_up(plan, before_set_up);
    Join finished = join_create(plan, "vector.end", set_up);
    Join remainder = join_create(plan, "preheader", finished.block);
    Value *completed = constant_i32(builder.module, 0);
    block_set_successor(guard, 0, remainder.block);
    block_add_branch(guard, is_long, set_up);
    join_set_incoming(plan, &remainder, guard, completed);
    instr_erase(set_up->last);
    builder_enter(&builder, set_up);
    for (int lane_count = plan->lane_count; lane_count >= plan->min_lane_count; lane_count /= 2)
        completed = add_stage(plan, &builder, lane_count, completed, limit, &finished);
    build_jump(&builder, finished.block);
    join_set_incoming(plan, &finished, builder.block, completed);

    completed = join_enter(plan, &finished, &builder);
    add_final_test(plan, &builder, completed, back_edge_count, remainder.block);
    join_set_incoming(plan, &remainder, finished.block, completed);
    completed = join_enter(plan, &remainder, &builder);
    builder.before = build_jump(&builder, plan->loop->header);
    FOR_EACH (variable, plan->phis)
        phi_set_incoming(variable->phi, remainder.block,
                         build_current_value(&builder, variable, completed));
    if (!vector_plan_has_alias_checks(plan))
        loop_mark_remainder(plan->counted.latch, plan->loop->header);
}

static bool vectorise_loop(ScalarEvolution *scev, Loop *loop) {
    VectorPlan plan;
    const char *reason = vector_plan_create(&plan, scev, loop);
    if (reason) {
        REMARK(scev->context, loop_get_location(loop), "loop not vectorised: %s", reason);
        return false;
    }
    REMARK(scev->context, loop_get_location(loop), "loop vectorised with %d lanes%s",
           plan.lane_count,
           plan.is_speculative                   ? ", to skip the iterations that have no effect"
           : vector_plan_has_alias_checks(&plan) ? " and a run-time alias check"
                                                 : "");
    if (plan.is_speculative)
        execute_speculative_plan(&plan);
    else
        execute_plan(&plan);
    return true;
}

void vectorise_loops(PassContext *context, Function *function) {
    if (!context->target->vector_bytes || !pass_can_visit_loops(function)) return;
    pass_require_form(context, function, FORM_LCSSA);
    transform_innermost_loops(context, function, 1, vectorise_loop);
}
