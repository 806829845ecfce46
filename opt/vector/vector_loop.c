/* What the two kinds of vector loop share: the values in the preheader, the phis of the header, and
 * the back edge. */
#include "opt/vector/vector_loop.h"

#include <stdlib.h>

#include "ir/cfg.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/match.h"
#include "opt/utilities/expander.h"

enum { NEARBY_BYTES = 1 << 20 };

/* ---- In the preheader ---- */

/* Accesses at a constant distance share one base pointer. */
static Value *build_first_address(const VectorPlan *plan, const VectorAccess *access) {
    FOR_EACH (other, plan->accesses) {
        int64_t distance = access->address.offset.constant - other->address.offset.constant;
        if (!other->first_address || other->address.base != access->address.base ||
            llabs(distance) > NEARBY_BYTES)
            continue;
        if (!polynomial_same_terms(other->address.offset, access->address.offset)) continue;
        Builder builder = builder_in_preheader(plan->loop);
        return build_byte_address(&builder, other->first_address,
                                  constant_i64(builder.module, distance));
    }
    return expand_first_address(plan->scev, plan->loop, access->address);
}

static void record_analysis_results(VectorPlan *plan) {
    Arena *arena = plan->scev->arena;
    FOR_EACH (block, plan->loop->blocks) {
        if (!loop_always_executes(plan->loop, block))
            map_put(arena, &plan->conditional_blocks, (uint64_t)block->id, block);
        FOR_EACH_INSTR (instr, block) {
            if (!instr_is_division(instr) || !as_constant(instr_operand(instr, 1))) continue;
            Range range = range_get_at(plan->scev->ranges, instr_operand(instr, 0), block);
            map_put(arena, &plan->dividend_ranges, (uint64_t)instr->value.id,
                    arena_copy(arena, &range, sizeof range));
        }
    }
}

void vector_plan_expand_steps(VectorPlan *plan) {
    Builder builder = builder_in_preheader(plan->loop);
    FOR_EACH (variable, plan->phis) {
        variable->total = variable->start =
            phi_get_incoming(variable->phi, plan->counted.preheader);
        if (variable->kind == PHI_LAST_ASSIGNED)
            variable->start =
                expand_polynomial(plan->scev, &builder, variable->affine.start, &type_i32);
        if (variable->kind == PHI_INDUCTION || variable->kind == PHI_LAST_ASSIGNED)
            variable->step =
                expand_polynomial(plan->scev, &builder, variable->affine.step, &type_i32);
    }
}

void vector_plan_expand_addresses(VectorPlan *plan) {
    Builder builder = builder_in_preheader(plan->loop);
    FOR_EACH (access, plan->accesses) {
        if (access->pattern < ACCESS_UNIFORM)
            access->first_address = build_first_address(plan, access);
        if (!access_has_uniform_offset(access)) continue;
        access->first_offset =
            expand_polynomial(plan->scev, &builder, access->offset.start, &type_i32);
        access->index_stride =
            expand_polynomial(plan->scev, &builder, access->offset.step, &type_i32);
    }
    record_analysis_results(plan);
}

Block *vector_plan_split_set_up(const VectorPlan *plan, const Instr *previous) {
    Instr *first = previous ? previous->next : block_get_first_non_phi(plan->counted.preheader);
    Block *set_up = block_split_before(first, "vector.set.up");
    loop_add_block(plan->loop->parent, set_up);
    return set_up;
}

/* ---- The loop ---- */

Block *vector_plan_add_block(const VectorPlan *plan, const char *name, Block *after) {
    Block *block = block_create(after->function, name, after);
    loop_add_block(plan->loop->parent, block);
    return block;
}

/* The constant 0, 1, 2, ... */
static Value *get_lane_numbers(const Widener *widener, const Type *type) {
    Bits *numbers = NEW_ARRAY(widener->plan->scev->arena, Bits, widener->lane_count);
    for (int lane = 0; lane < widener->lane_count; lane++) numbers[lane] = lane;
    return constant_vector(widener->body.module, type, numbers);
}

Value *build_initial_vector(Widener *widener, const HeaderPhi *variable, Value *completed) {
    Builder *preheader = &widener->preheader;
    const Type *type =
        type_vector(preheader->module, variable->phi->value.type, widener->lane_count);
    if (variable->kind == PHI_RARELY_UPDATED)
        return build_splat(preheader, variable->total, widener->lane_count);
    if (variable->kind != PHI_INDUCTION)
        return reduction_get_identity(preheader->module, variable->opcode, type);
    Value *offsets = build_binary(preheader, OP_MUL, widener_get_value(widener, variable->step),
                                  get_lane_numbers(widener, type));
    Value *scalar = build_induction_value(preheader, variable, completed);
    return build_binary(preheader, OP_ADD, build_splat(preheader, scalar, widener->lane_count),
                        offsets);
}

static Value *build_next_vector(Widener *widener, const HeaderPhi *variable) {
    Value *next = phi_get_incoming(variable->phi, widener->plan->counted.latch);
    if (variable->kind == PHI_ORDERED_SUM) {
        Value *sum = &variable->vector_phi->value, *terms = widener_get_value(widener, next);
        for (int lane = 0; lane < widener->lane_count; lane++)
            sum = build_binary(&widener->body, variable->opcode, sum,
                               build_extract(&widener->body, terms, lane));
        return sum;
    }
    if (variable->kind != PHI_INDUCTION) return widener_get_value(widener, next);
    Value *stride =
        build_with_integer(&widener->preheader, OP_MUL, variable->step, widener->lane_count);
    Value *current = widener_get_value(widener, &variable->phi->value);
    return build_binary(&widener->body, OP_ADD, current, widener_get_value(widener, stride));
}

Value *build_horizontal_reduction(Arena *scratch, Builder *builder, Opcode opcode, Value *vector) {
    int lane_count = type_get_lane_count(vector->type);
    Bits *indices = NEW_ARRAY(scratch, Bits, lane_count);
    for (int half = lane_count / 2; half > 0; half /= 2) {
        for (int lane = 0; lane < lane_count; lane++) indices[lane] = lane ^ half;
        vector = build_binary(builder, opcode, vector,
                              build_shuffle(builder, vector, vector, indices, lane_count));
    }
    return build_extract(builder, vector, 0);
}

Value *build_total(const VectorPlan *plan, Builder *builder, const HeaderPhi *variable,
                   Value *vector) {
    if (variable->kind == PHI_ORDERED_SUM) return vector;
    Value *partial =
        build_horizontal_reduction(plan->scev->arena, builder, variable->opcode, vector);
    if (variable->kind == PHI_REDUCTION)
        return build_binary(builder, variable->opcode, variable->total, partial);
    Value *is_assigned =
        build_compare(builder, ICMP_SGE, partial, constant_i32(builder->module, 0));
    return build_select(builder, is_assigned, build_induction_value(builder, variable, partial),
                        variable->total);
}

Widener vector_loop_begin(const VectorPlan *plan, int lane_count, Builder builder, Block *entry,
                          Block *body, Value *from) {
    builder_enter(&builder, entry);
    Widener widener = {.plan = plan,
                       .lane_count = lane_count,
                       .preheader = builder_before(build_jump(&builder, body)),
                       .body = builder};
    builder_enter(&widener.body, body);
    Instr *counter = phi_create(body, &type_i32, "index");
    phi_set_incoming(counter, entry, from);
    widener.counter = &counter->value;
    FOR_EACH (variable, plan->phis) {
        Value *vector = build_initial_vector(&widener, variable, from);
        if (variable->kind != PHI_RARELY_UPDATED) {
            Value *first = variable->kind == PHI_ORDERED_SUM ? variable->total : vector;
            variable->vector_phi = phi_create(body, first->type, nullptr);
            phi_set_incoming(variable->vector_phi, entry, first);
            if (variable->kind != PHI_ORDERED_SUM) vector = &variable->vector_phi->value;
        }
        widener_set_value(&widener, &variable->phi->value, vector);
        if (variable->kind != PHI_LAST_ASSIGNED || widener.iterations) continue;
        widener.iterations = phi_create(body, vector->type, nullptr);
        Value *first = build_splat(&widener.preheader, from, lane_count);
        phi_set_incoming(widener.iterations, entry,
                         build_binary(&widener.preheader, OP_ADD, first,
                                      get_lane_numbers(&widener, vector->type)));
    }
    widen_body(&widener);
    return widener;
}

Value *vector_loop_end(Widener *widener, Value *limit, Block *exit) {
    Builder *body = &widener->body;
    Instr *counter = as_instr(widener->counter);
    FOR_EACH (variable, widener->plan->phis)
        if (variable->vector_phi) variable->next_vector = build_next_vector(widener, variable);
    Value *next = build_with_integer(body, OP_ADD, &counter->value, widener->lane_count);
    Instr *iterations = widener->iterations;
    Value *next_iterations =
        iterations ? build_with_integer(body, OP_ADD, &iterations->value, widener->lane_count)
                   : nullptr;
    Value *continues =
        limit ? build_compare(body, ICMP_SLT, next, limit) : constant_bool(body->module, false);
    build_branch(body, continues, counter->block, exit);
    phi_set_incoming(counter, body->block, next);
    if (iterations) phi_set_incoming(iterations, body->block, next_iterations);
    FOR_EACH (variable, widener->plan->phis)
        if (variable->vector_phi)
            phi_set_incoming(variable->vector_phi, body->block, variable->next_vector);
    return next;
}
