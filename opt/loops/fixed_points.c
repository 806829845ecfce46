/* Exits a repetition loop once its state reaches a fixed point.
 *
 *     while (r < n) {                       while (r < n) {
 *         x = f(x);                             old = x;  x = f(x);
 *         s = s + g(x);             =>          s = s + g(x);
 *         r = r + 1;                            if (x == old) { s = s + g(x) * (n - r - 1); break;
 * } }                                         r = r + 1;
 *                                           }
 *
 * Nothing may depend on the counter or the sums, and the loop does no input or output. Its state is
 * then its other phis, and the objects that it does not read repeatably (carried_memory.h), which
 * must be scalar globals. An iteration that leaves every bit of the state unchanged is repeated
 * exactly by each later one, which would only add the same amounts to the sums.
 *
 * A loop with no state runs once. Its sums may then also be in memory, as in c[i] = c[i] + a[i]. */
#include "ir/cfg.h"
#include "opt/analysis/cost/loop_cost.h"
#include "opt/analysis/loops/carried_memory.h"
#include "opt/analysis/loops/must_execute.h"
#include "opt/analysis/loops/reduction.h"
#include "opt/analysis/memory/alias.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"

enum { MAX_STATE_SIZE = 8, MAX_PHIS = 32, MAX_TRAVERSALS = 2, TEST_SLOTS = 3 };

/* `*p = *p + x`, perhaps with a whole reduction between the load and the store. */
typedef struct MemorySum {
    Instr *load, *store;
} MemorySum;

typedef struct Repetition {
    ScalarEvolution *scev;
    const CountedLoop *counted;
    const Instr *excluded; /* from the scope of the reduction that is being matched */
    ValueArray state;      /* header phis and globals */
    ARRAY(Reduction) sums; /* header phis, including the counter */
    ARRAY(MemorySum) memory_sums;
} Repetition;

/* ---- Analysis ---- */

static bool is_in_scope(const void *scope, const Instr *instr) {
    const Repetition *repetition = scope;
    return instr != repetition->excluded && loop_contains(repetition->counted->loop, instr->block);
}

/* Whether the loop only adds to `initial`, giving `result`. `excluded` may use it in any way. */
static bool match_sum(Repetition *repetition, Value *initial, const Value *result,
                      const Instr *excluded, Reduction *sum) {
    repetition->excluded = excluded;
    return reduction_match(repetition->scev->arena, initial, is_in_scope, repetition, sum) &&
           sum->opcode == OP_ADD && reduction_contains(sum, result);
}

static bool classify_phis(Repetition *repetition) {
    ScalarEvolution *scev = repetition->scev;
    const CountedLoop *counted = repetition->counted;
    Value *condition = instr_operand(counted->latch->last, 0);
    if (!value_has_one_use(condition)) return false;
    FOR_EACH_PHI (phi, counted->loop->header) {
        Reduction sum;
        int64_t step;
        if (repetition->state.count == MAX_STATE_SIZE || repetition->sums.count == MAX_PHIS)
            return false;
        if (match_sum(repetition, &phi->value, phi_get_incoming(phi, counted->latch),
                      as_instr(condition), &sum))
            array_push(scev->arena, &repetition->sums, sum);
        else if (!type_is_scalar(phi->value.type) ||
                 scev_get_constant_step(scev, &phi->value, counted->loop, &step))
            return false;
        else
            array_push(scev->arena, &repetition->state, &phi->value);
    }
    return true;
}

/* The one instruction in `accesses` that may access `object`, or nullptr. */
static Instr *find_only_access(PassContext *context, InstrArray accesses, Value *object,
                               Opcode opcode) {
    Location whole = location_create_unbounded(object);
    Instr *only = nullptr;
    FOR_EACH (access, accesses) {
        if (opcode == OP_LOAD ? !instr_may_read_location(context, access, &whole)
                              : !instr_may_write_location(context, access, &whole))
            continue;
        if (only || access->opcode != opcode) return nullptr;
        only = access;
    }
    return only;
}

/* With one load and one store, in the same loop, no other write can come between the two. */
static bool add_memory_sum(Repetition *repetition, const IterationAccesses *accesses,
                           Value *object) {
    ScalarEvolution *scev = repetition->scev;
    Instr *load = find_only_access(scev->context, accesses->reads, object, OP_LOAD);
    Instr *store = find_only_access(scev->context, accesses->writes, object, OP_STORE);
    Reduction sum;
    if (!load || !store || instr_get_address(load) != instr_get_address(store) ||
        block_get_loop(scev->forest, load->block) != block_get_loop(scev->forest, store->block) ||
        type_is_vector(load->value.type) ||
        !match_sum(repetition, &load->value, instr_operand(store, 0), store, &sum))
        return false;
    FOR_EACH (value, sum.chain)
        FOR_EACH_USE (use, value)
            if (!loop_contains(repetition->counted->loop, use->user->block)) return false;
    array_push(scev->arena, &repetition->memory_sums, (MemorySum){load, store});
    return true;
}

static bool classify_memory(Repetition *repetition) {
    IterationAccesses accesses = loop_collect_accesses(repetition->scev, repetition->counted->loop);
    ValueArray carried = {};
    FOR_EACH (read, accesses.reads) {
        int known_count = carried.count;
        if (!read_find_carried_objects(&accesses, read, &carried)) return false;
        for (int i = known_count; i < carried.count; i++) {
            Value *object = carried.items[i];
            if (add_memory_sum(repetition, &accesses, object)) continue;
            if (!as_global(object) || !type_is_scalar(as_global(object)->contents)) return false;
            array_push(repetition->scev->arena, &repetition->state, object);
        }
    }
    return *accesses.budget >= 0 && repetition->state.count <= MAX_STATE_SIZE &&
           !(repetition->state.count && repetition->memory_sums.count);
}

/* The test must be cheap beside an iteration. An innermost loop also loses unrolling, and only a
 * float recurrence is likely to converge. */
static bool is_profitable(const Repetition *repetition) {
    const Loop *loop = repetition->counted->loop;
    if (!repetition->state.count || loop->children.count || loop_get_size(loop).call_count)
        return true;
    FOR_EACH (value, repetition->state)
        if (!type_is_floating(value->type)) return false;
    const TargetCosts *target = repetition->scev->context->target;
    return loop_get_critical_path(repetition->scev->arena, target, loop, &(Map){}) >=
           target->float_divide_cycles + TEST_SLOTS * repetition->state.count;
}

/* ---- The transformation ---- */

/* `count` times the change from `before` to `after`. */
static Value *build_scaled_change(Builder *builder, Value *before, Value *after, Value *count) {
    Value *change = build_binary(builder, OP_SUB, after, before);
    return build_binary(builder, OP_MUL, change,
                        build_resize(builder, OP_ZEXT, count, after->type));
}

static Value *build_bits(Builder *builder, Value *value) {
    if (!type_is_floating(value->type)) return value;
    return build_cast(builder, OP_BITCAST, value, value->type->size == 4 ? &type_i32 : &type_i64);
}

static Value *build_state_test(const Repetition *repetition, Builder *builder) {
    const CountedLoop *counted = repetition->counted;
    Builder start = builder_at_start(counted->loop->header);
    Value *is_unchanged = constant_bool(builder->module, true);
    FOR_EACH (value, repetition->state) {
        const Global *global = as_global(value);
        Value *before = global ? build_load(&start, global->contents, value) : value;
        Value *after = global ? build_load(builder, global->contents, value)
                              : phi_get_incoming(as_instr(value), counted->latch);
        Value *old_bits = build_bits(builder, before), *new_bits = build_bits(builder, after);
        is_unchanged = build_binary(builder, OP_AND, is_unchanged,
                                    build_compare(builder, ICMP_EQ, old_bits, new_bits));
    }
    return is_unchanged;
}

/* The value that `live_out` would have after `remaining_count` more iterations. */
static Value *build_final_value(const Repetition *repetition, Builder *builder, Value *live_out,
                                Value *remaining_count) {
    Value *result = live_out;
    FOR_EACH (sum, repetition->sums) {
        if (!reduction_contains(&sum, live_out)) continue;
        Value *phi = sum.chain.items[0];
        Value *next = phi_get_incoming(as_instr(phi), repetition->counted->latch);
        result = build_binary(builder, OP_ADD, result,
                              build_scaled_change(builder, phi, next, remaining_count));
    }
    return result;
}

static void add_fixed_point_exit(const Repetition *repetition) {
    const CountedLoop *counted = repetition->counted;
    Value *trip_count = expand_trip_count(repetition->scev, counted, &type_i64);
    Builder builder = builder_in_preheader(counted->loop);
    Value *skipped_count = build_with_integer(&builder, OP_ADD, trip_count, -1);
    FOR_EACH (sum, repetition->memory_sums) {
        builder = builder_before(sum.store);
        Value *stored = instr_operand(sum.store, 0);
        Value *rest = build_scaled_change(&builder, &sum.load->value, stored, skipped_count);
        instr_set_operand(sum.store, 0, build_binary(&builder, OP_ADD, stored, rest));
    }
    Instr *remaining = loop_add_variable(
        counted->loop, skipped_count, constant_integer(builder.module, &type_i64, -1), "remaining");

    builder = builder_before(counted->latch->last);
    Value *is_unchanged = build_state_test(repetition, &builder);
    ValueArray final_values = {};
    FOR_EACH_PHI (phi, counted->exit)
        array_push(repetition->scev->arena, &final_values,
                   build_final_value(repetition, &builder, phi_get_incoming(phi, counted->latch),
                                     &remaining->value));
    Block *test = counted->latch;
    block_split_before(test->last, "latch");
    block_add_branch(test, is_unchanged, counted->exit)->flags |= FLAG_SPECULATIVE;
    int index = 0;
    FOR_EACH_PHI (phi, counted->exit) phi_set_incoming(phi, test, final_values.items[index++]);
}

static bool exit_at_fixed_point(ScalarEvolution *scev, Loop *loop) {
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (!counted || !counted->has_one_exit || counted->may_overrun) return false;
    Repetition repetition = {.scev = scev, .counted = counted};
    if (!classify_phis(&repetition) || loop_does_io(scev->context, loop) ||
        !classify_memory(&repetition) || !is_profitable(&repetition))
        return false;
    if (repetition.state.count)
        REMARK(scev->context, loop_get_location(loop),
               "loop exits once an iteration leaves its state unchanged");
    else
        REMARK(scev->context, loop_get_location(loop),
               "loop runs once: every iteration does the same work");
    add_fixed_point_exit(&repetition);
    return true;
}

void exit_at_fixed_points(PassContext *context, Function *function) {
    transform_loops(context, function, MAX_TRAVERSALS, exit_at_fixed_point);
}
