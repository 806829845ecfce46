/* Widening with predication. The body becomes one block: a branch becomes a mask of the active
 * lanes for each successor, a phi becomes selects on those masks, and a conditional access becomes
 * a masked one. An instruction that may trap gets a safe operand in its inactive lanes. */
#include "opt/vector/widen.h"

#include "ir/cloner.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/match.h"
#include "opt/utilities/constant_division.h"

static Arena *get_arena(const Widener *widener) {
    return widener->plan->scev->arena;
}

static const Type *get_vector_type(const Widener *widener, const Type *lane) {
    return type_vector(widener->body.module, lane, widener->lane_count);
}

void widener_set_value(Widener *widener, const Value *scalar, Value *vector) {
    map_put(get_arena(widener), &widener->vectors, value_get_key(scalar),
            value_set_name(vector, scalar->name));
}

Value *widener_get_value(Widener *widener, Value *scalar) {
    if (!map_get(&widener->vectors, value_get_key(scalar)))
        widener_set_value(widener, scalar,
                          build_splat(&widener->preheader, scalar, widener->lane_count));
    return map_get(&widener->vectors, value_get_key(scalar));
}

/* A conditional assignment records its iteration, instead of the value that it assigns. If that
 * value is invariant, any iteration will do. */
static Value *widen_operand(Widener *widener, const Instr *instr, int index) {
    Value *operand = instr_operand(instr, index);
    FOR_EACH (variable, widener->plan->phis) {
        if (variable->kind != PHI_LAST_ASSIGNED || operand->type == &type_i1 ||
            !reduction_contains(&variable->chain, &instr->value) ||
            reduction_contains(&variable->chain, operand))
            continue;
        return polynomial_is_zero(variable->affine.step)
                   ? constant_zero(widener->body.module, widener->iterations->value.type)
                   : &widener->iterations->value;
    }
    return widener_get_value(widener, operand);
}

Value *build_induction_value(Builder *builder, const HeaderPhi *variable, Value *iterations) {
    return build_binary(builder, OP_ADD, variable->start,
                        build_binary(builder, OP_MUL, iterations, variable->step));
}

/* ---- Control flow. A mask of nullptr has every lane active. ---- */

static Value *get_block_mask(const Widener *widener, const Block *block) {
    return map_get(&widener->masks, (uint64_t)block->id);
}

static Value *build_edge_mask(Widener *widener, Edge from) {
    Value *block_mask = get_block_mask(widener, from.block);
    if (from.block->last->opcode != OP_BRANCH) return block_mask;
    Value *taken = widener_get_value(widener, instr_operand(from.block->last, 0));
    if (from.index == 1) taken = build_not(&widener->body, taken);
    return block_mask ? build_binary(&widener->body, OP_AND, block_mask, taken) : taken;
}

static void build_block_mask(Widener *widener, const Block *block) {
    if (!map_get(&widener->plan->conditional_blocks, (uint64_t)block->id)) return;
    Value *mask = nullptr;
    FOR_EACH (edge, block->predecessors) {
        if (vector_plan_is_slow_block(widener->plan, edge.block)) continue;
        Value *edge_mask = build_edge_mask(widener, edge);
        if (!edge_mask) return;
        mask = mask ? build_binary(&widener->body, OP_OR, mask, edge_mask) : edge_mask;
    }
    map_put(get_arena(widener), &widener->masks, (uint64_t)block->id, mask);
}

/* A lane that comes from a slow block has had an event, so its value does not matter. */
static Value *widen_phi(Widener *widener, const Instr *phi) {
    Value *result = nullptr;
    for (int i = 0; i < phi->operand_count; i++) {
        Edge edge = phi->block->predecessors.items[i];
        if (vector_plan_is_slow_block(widener->plan, edge.block)) continue;
        Value *incoming = widen_operand(widener, phi, i);
        Value *edge_mask = result ? build_edge_mask(widener, edge) : nullptr;
        result = edge_mask ? build_select(&widener->body, edge_mask, incoming, result) : incoming;
    }
    return result;
}

static Value *build_choice_mask(Widener *widener, const Choice *choice) {
    const Instr *instr = choice->instr;
    if (instr_is_terminator(instr))
        return build_edge_mask(widener, (Edge){instr->block, choice->index});
    if (instr->opcode == OP_SELECT) {
        Value *condition = widener_get_value(widener, instr_operand(instr, 0));
        return choice->index ? build_not(&widener->body, condition) : condition;
    }
    Value *chosen = widener_get_value(widener, instr_operand(instr, choice->index));
    Value *other = widener_get_value(widener, instr_operand(instr, !choice->index));
    return build_compare(&widener->body, instr->opcode == OP_SMIN ? ICMP_SLT : ICMP_SGT, chosen,
                         other);
}

Value *widen_events(Widener *widener) {
    const Type *type = get_vector_type(widener, &type_i1);
    Value *any = constant_zero(widener->body.module, type);
    FOR_EACH (event, widener->plan->events) {
        Value *all = constant_integer(widener->body.module, type, true);
        for (const Choice *choice = event; choice; choice = choice->outer) {
            Value *mask = build_choice_mask(widener, choice);
            if (mask) all = build_binary(&widener->body, OP_AND, mask, all);
        }
        any = build_binary(&widener->body, OP_OR, all, any);
    }
    return any;
}

/* ---- Memory ---- */

/* The scalar value in `lane` of a subexpression of an address. */
static Value *build_lane_value(Widener *widener, Cloner *lane_values, Value *value, int lane) {
    Builder *body = &widener->body;
    if (loop_is_invariant(widener->plan->loop, value) ||
        cloner_get_value(lane_values, value) != value)
        return cloner_get_value(lane_values, value);
    const HeaderPhi *variable = vector_plan_get_phi(widener->plan, value);
    const Instr *instr = as_instr(value);
    if (!variable && instr_is_address_arithmetic(instr)) {
        FOR_EACH_OPERAND (operand, instr)
            build_lane_value(widener, lane_values, operand->value, lane);
        return clone_instr(lane_values, body, instr);
    }
    Value *scalar =
        variable && variable->kind == PHI_INDUCTION
            ? build_induction_value(body, variable,
                                    build_with_integer(body, OP_ADD, widener->counter, lane))
            : build_extract(body, widener_get_value(widener, value), lane);
    cloner_substitute(lane_values, value, scalar);
    return scalar;
}

static Value *build_lane_address(Widener *widener, const Instr *access, int lane) {
    Cloner lane_values = cloner_create(get_arena(widener), widener->body.block->function);
    return build_lane_value(widener, &lane_values, instr_get_address(access), lane);
}

/* An offset outside the array is that of a load which the program does not execute. */
static Value *build_uniform_address(Widener *widener, const VectorAccess *access) {
    if (!access_has_uniform_offset(access)) return build_lane_address(widener, access->instr, 0);
    Builder *preheader = &widener->preheader;
    Value *offset = access->first_offset;
    if (access->index)
        offset = build_binary(
            preheader, OP_ADD, offset,
            build_binary(preheader, OP_MUL, access->index->total, access->index_stride));
    if (access->is_bounded)
        offset = build_select(preheader,
                              build_compare(preheader, ICMP_ULT, offset, access->offset_limit),
                              offset, constant_i32(preheader->module, 0));
    return build_byte_address(preheader, access->address.base,
                              build_cast(preheader, OP_SEXT, offset, &type_i64));
}

/* The lowest address of the consecutive elements that the lanes access. */
static Value *build_vector_address(Widener *widener, const VectorAccess *access) {
    Builder *body = &widener->body;
    bool is_forward = access->pattern == ACCESS_FORWARD;
    int offset = is_forward ? 0 : (1 - widener->lane_count) * widener->plan->lane_bytes;
    Value *base = build_byte_address(&widener->preheader, access->first_address,
                                     constant_i64(body->module, offset));
    Value *counter = build_cast(body, OP_SEXT, widener->counter, &type_i64);
    Value *index = build_with_integer(body, OP_MUL, counter, is_forward ? 1 : -1);
    return build_address(body, instr_get_accessed_type(access->instr), base, &index, 1, 0);
}

/* Converts between lane order and memory order. */
static Value *reorder_lanes(Widener *widener, const VectorAccess *access, Value *vector) {
    if (access->pattern == ACCESS_FORWARD) return vector;
    Bits *indices = NEW_ARRAY(get_arena(widener), Bits, widener->lane_count);
    for (int lane = 0; lane < widener->lane_count; lane++)
        indices[lane] = widener->lane_count - 1 - lane;
    return build_shuffle(&widener->body, vector, vector, indices, widener->lane_count);
}

static Value *scalarise_load(Widener *widener, const Instr *load, const Type *type) {
    Value *vector = constant_undef(widener->body.module, type);
    for (int lane = 0; lane < widener->lane_count; lane++) {
        Value *scalar =
            build_load(&widener->body, type->element, build_lane_address(widener, load, lane));
        vector = build_insert(&widener->body, vector, scalar, lane);
    }
    return vector;
}

static Value *widen_load(Widener *widener, const VectorAccess *access) {
    Builder *body = &widener->body;
    const Instr *load = access->instr;
    const Type *type = get_vector_type(widener, load->value.type);
    if (access->pattern >= ACCESS_STRIDED) return scalarise_load(widener, load, type);
    if (access->pattern == ACCESS_UNIFORM) {
        /* A speculative loop writes nothing, so it can load before its first iteration. */
        Builder *builder = widener->plan->is_speculative && access_has_uniform_offset(access)
                               ? &widener->preheader
                               : body;
        Value *scalar = build_load(builder, type->element, build_uniform_address(widener, access));
        return build_splat(builder, scalar, widener->lane_count);
    }
    Value *address = build_vector_address(widener, access);
    if (!access->needs_mask) return reorder_lanes(widener, access, build_load(body, type, address));
    Value *operands[] = {address,
                         reorder_lanes(widener, access, get_block_mask(widener, load->block))};
    return reorder_lanes(widener, access,
                         &build_instr(body, OP_MASKED_LOAD, type, operands, 2)->value);
}

static void widen_store(Widener *widener, const VectorAccess *access) {
    Builder *body = &widener->body;
    const Instr *store = access->instr;
    Value *vector = widener_get_value(widener, instr_operand(store, 0));
    if (access->pattern >= ACCESS_STRIDED) {
        for (int lane = 0; lane < widener->lane_count; lane++) {
            Value *address = build_lane_address(widener, store, lane);
            build_store(body, build_extract(body, vector, lane), address);
        }
        return;
    }
    Value *address = build_vector_address(widener, access);
    Value *mask = get_block_mask(widener, store->block);
    vector = reorder_lanes(widener, access, vector);
    if (mask) mask = reorder_lanes(widener, access, mask);
    if (access->needs_mask) {
        build_instr(body, OP_MASKED_STORE, &type_void, (Value *[]){vector, address, mask}, 3);
        return;
    }
    if (mask) vector = build_select(body, mask, vector, build_load(body, vector->type, address));
    build_store(body, vector, address);
}

/* ---- Arithmetic ---- */

/* Lowered here, where the range of the dividend is known. nullptr if that is not possible. */
static Value *widen_constant_division(Widener *widener, const Instr *instr) {
    int64_t divisor;
    if (!instr_is_division(instr) || !match_integer(instr_operand(instr, 1), &divisor))
        return nullptr;
    Value *dividend = instr_operand(instr, 0);
    const Range *range = map_get(&widener->plan->dividend_ranges, (uint64_t)instr->value.id);
    return build_division_by_constant(&widener->body, widener->plan->scev->context->target,
                                      instr->opcode, widener_get_value(widener, dividend), divisor,
                                      *range);
}

static Value *widen_operation(Widener *widener, const Instr *instr) {
    Builder *body = &widener->body;
    FOR_EACH_OPERAND (operand, instr) { /* the update of an ordered sum becomes its term */
        const HeaderPhi *variable = vector_plan_get_phi(widener->plan, operand->value);
        if (variable && variable->kind == PHI_ORDERED_SUM && instr->opcode == variable->opcode)
            return widener_get_value(widener, instr_operand(instr, !use_get_index(operand)));
    }
    Value *quotient = widen_constant_division(widener, instr), *operands[3];
    if (quotient) return quotient;
    for (int i = 0; i < instr->operand_count; i++) operands[i] = widen_operand(widener, instr, i);
    Value *mask = get_block_mask(widener, instr->block);
    if (mask && instr_may_trap(instr)) {
        Value **operand = &operands[instr->operand_count - 1]; /* a divisor or a float */
        Value *safe = constant_bits(body->module, (*operand)->type, instr->operand_count == 2);
        *operand = build_select(body, mask, *operand, safe);
    }
    Instr *wide = build_instr(body, instr->opcode, get_vector_type(widener, instr->value.type),
                              operands, instr->operand_count);
    wide->predicate = instr->predicate;
    return &wide->value;
}

static void widen_instr(Widener *widener, const Instr *instr) {
    const VectorAccess *access = vector_plan_get_access(widener->plan, instr);
    widener->body.line = instr->line;
    if (instr->opcode == OP_STORE)
        widen_store(widener, access);
    else if (instr->opcode == OP_LOAD)
        widener_set_value(widener, &instr->value, widen_load(widener, access));
    else if (instr->opcode == OP_PHI)
        widener_set_value(widener, &instr->value, widen_phi(widener, instr));
    else if (instr->opcode != OP_BRANCH)
        widener_set_value(widener, &instr->value, widen_operation(widener, instr));
}

void widen_body(Widener *widener) {
    const VectorPlan *plan = widener->plan;
    FOR_EACH (block, plan->loop->blocks) {
        if (vector_plan_is_slow_block(plan, block)) continue;
        build_block_mask(widener, block);
        FOR_EACH_INSTR (instr, block)
            if (vector_plan_widens(plan, instr) && !vector_plan_get_phi(plan, &instr->value))
                widen_instr(widener, instr);
    }
}
