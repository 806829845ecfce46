/* Scalar expansion: finds the varying values that are live between segments. Each is recomputed if
 * that is cheap; otherwise it is kept in its final destination if that is dead meanwhile, or in a
 * temporary array. */
#include "opt/analysis/control/call_graph.h"
#include "opt/nests/distribute.h"
#include "opt/nests/strip_mine.h"

enum { MAX_RECOMPUTED_INSTRS = 10, MAX_ARRAYS = 8 };

/* Each instruction decrements `budget`. If `point` is not nullptr, the uniform operands must
 * dominate it, and nothing may be loaded. */
static bool can_recompute(const Lockstep *lockstep, const Value *value, const Instr *point,
                          int *budget) {
    if (!lockstep_is_varying(lockstep, value))
        return !point || value_dominates(lockstep->loop->forest->dominators, value, point);
    const Instr *instr = as_instr(value);
    if (lockstep_is_carried(lockstep, value)) return false;
    if (instr->opcode == OP_PHI) return instr->block == lockstep->loop->header;
    bool can_reload =
        instr->opcode == OP_LOAD && !point && !map_get(&lockstep->clobbered, (uint64_t)value->id);
    if (--*budget < 0 || !(can_reload || (instr_is_pure(instr) && !instr_may_trap(instr) &&
                                          !opcode_has(instr->opcode, TRAIT_FLOATING))))
        return false;
    FOR_EACH_OPERAND (operand, instr)
        if (!can_recompute(lockstep, operand->value, point, budget)) return false;
    return true;
}

static int get_segment_index(const Lockstep *lockstep, const Block *block) {
    return lockstep_get_segment(lockstep, block)->index;
}

/* ---- Arrays ---- */

static LaneArray *create_array(const Lockstep *lockstep, Instr *member) {
    LaneArray *array = NEW(lockstep->arena, LaneArray);
    array->type = member->value.type;
    array->writes = NEW_ARRAY(lockstep->arena, Value *, lockstep->segments.count);
    array_push(lockstep->arena, &array->members, member);
    return array;
}

static void add_array(Expansion *expansion, LaneArray *array) {
    Arena *arena = expansion->lockstep->arena;
    array_push(arena, &expansion->arrays, array);
    FOR_EACH (member, array->members)
        map_put(arena, &expansion->array_by_value, (uint64_t)member->value.id, array);
}

static void add_if_lane_phi(const Lockstep *lockstep, LaneArray *array, const Value *value) {
    if (!lockstep_is_lane_phi(lockstep, value)) return;
    FOR_EACH (member, array->members)
        if (&member->value == value) return;
    array_push(lockstep->arena, &array->members, as_instr(value));
}

/* The array's contents on entry to `segment`, given its contents after each earlier segment. */
static Value *get_entry_contents(const Lockstep *lockstep, const LaneArray *array,
                                 const Segment *segment, Value *const *after) {
    const Block *first = segment->blocks.items[0];
    FOR_EACH (phi, array->members)
        if (phi->block == first) return &phi->value;
    if (first == segment->loop->header) return nullptr;
    Value *contents = after[get_segment_index(lockstep, block_get_predecessor(first, 0))];
    FOR_EACH_PREDECESSOR (predecessor, first)
        if (after[get_segment_index(lockstep, predecessor)] != contents) return nullptr;
    return contents;
}

/* Makes each segment store the incoming value of the phis after it. Returns whether the array then
 * holds each member at all of its uses. LCSSA guarantees that for a single phi. */
static bool plan_writes(const Lockstep *lockstep, LaneArray *array) {
    Value **before = NEW_ARRAY(lockstep->arena, Value *, lockstep->segments.count);
    Value **after = NEW_ARRAY(lockstep->arena, Value *, lockstep->segments.count);
    bool is_valid = true;
    FOR_EACH (segment, lockstep->segments) {
        const Block *last = array_last(&segment->blocks);
        Value *incoming = nullptr;
        FOR_EACH (phi, array->members) {
            if (block_get_successor_index(last, phi->block) < 0) continue;
            is_valid &= !incoming || incoming == phi_get_incoming(phi, last);
            incoming = phi_get_incoming(phi, last);
        }
        before[segment_index] = get_entry_contents(lockstep, array, segment, after);
        after[segment_index] = incoming ? incoming : before[segment_index];
        if (incoming != before[segment_index]) array->writes[segment_index] = incoming;
    }
    FOR_EACH (phi, array->members)
        FOR_EACH_USE (use, &phi->value)
            is_valid &= before[get_segment_index(lockstep, use_get_block(use))] == &phi->value;
    return is_valid;
}

/* Coalesces the phis of one variable into one array if possible, which avoids copies. */
static void expand_phi(Expansion *expansion, Instr *phi) {
    const Lockstep *lockstep = expansion->lockstep;
    LaneArray *web = create_array(lockstep, phi);
    FOR_EACH (member, web->members) {
        FOR_EACH_USE (use, &member->value) add_if_lane_phi(lockstep, web, &use->user->value);
        FOR_EACH_OPERAND (operand, member) {
            add_if_lane_phi(lockstep, web, operand->value);
            if (!lockstep_is_varying(lockstep, operand->value)) continue;
            FOR_EACH_USE (use, operand->value) add_if_lane_phi(lockstep, web, &use->user->value);
        }
    }
    if (plan_writes(lockstep, web)) {
        add_array(expansion, web);
        return;
    }
    FOR_EACH (member, web->members) {
        LaneArray *array = create_array(lockstep, member);
        plan_writes(lockstep, array);
        add_array(expansion, array);
    }
}

static void expand_instr(Expansion *expansion, Instr *instr) {
    const Lockstep *lockstep = expansion->lockstep;
    const Value *value = &instr->value;
    if (!lockstep_is_varying(lockstep, value) || lockstep_is_carried(lockstep, value) ||
        expansion_get_array(expansion, value))
        return;
    if (lockstep_is_lane_phi(lockstep, value)) expand_phi(expansion, instr);
    const Segment *owner = lockstep_get_owner(lockstep, value);
    bool is_live_out = false;
    FOR_EACH_USE (use, value)
        is_live_out |= lockstep_get_segment(lockstep, use_get_block(use)) != owner;
    if (!owner || !is_live_out ||
        can_recompute(lockstep, value, nullptr, &(int){MAX_RECOMPUTED_INSTRS}))
        return;
    LaneArray *array = create_array(lockstep, instr);
    array->writes[owner->index] = &instr->value;
    add_array(expansion, array);
}

/* ---- Destinations ---- */

/* Whether every path from `from` passes `target` within the same iteration of the latter's loop. */
static bool always_reaches(const Lockstep *lockstep, const Segment *from, const Segment *target) {
    bool *is_reached = NEW_ARRAY(lockstep->arena, bool, lockstep->segments.count);
    is_reached[from->index] = true;
    FOR_EACH (segment, lockstep->segments) {
        if (!is_reached[segment->index] || segment == target) continue;
        const Block *last = array_last(&segment->blocks);
        if (!loop_encloses(target->loop, segment->loop) || last == loop_get_latch(target->loop))
            return false;
        FOR_EACH_SUCCESSOR (successor, last)
            is_reached[get_segment_index(lockstep, successor)] = true;
    }
    return true;
}

/* The location must be private to each lane, and not read after segment `first_write`. */
static bool is_location_dead(Lockstep *lockstep, const MemoryAccess *store, int first_write) {
    Dependence output = dependence_compute(lockstep->dependences, store, store);
    if (dependence_is_carried(&output)) return false;
    FOR_EACH (other, lockstep->dependences->accesses) {
        bool is_early_read = other->instr->opcode == OP_LOAD && other->loop == store->loop &&
                             instr_get_address(other->instr) == instr_get_address(store->instr) &&
                             get_segment_index(lockstep, other->instr->block) <= first_write;
        if (other != store && !is_early_read &&
            !lockstep_assume_independent(lockstep, store, other))
            return false;
    }
    return true;
}

/* Whether `array` can be kept in the location that `store` overwrites later. */
static bool can_be_destination(const Expansion *expansion, const LaneArray *array,
                               const MemoryAccess *store) {
    Lockstep *lockstep = expansion->lockstep;
    const Instr *instr = store->instr;
    if (instr->opcode != OP_STORE || instr_get_accessed_type(instr) != array->type ||
        !map_get(&lockstep->unconditional, (uint64_t)instr->block->id))
        return false;
    FOR_EACH (other, expansion->arrays)
        if (other->destination == instr) return false;
    const Segment *target = lockstep_get_segment(lockstep, instr->block);
    int first_write = -1;
    FOR_EACH (segment, lockstep->segments) {
        if (!array->writes[segment->index]) continue;
        if (segment->index >= target->index || !always_reaches(lockstep, segment, target) ||
            !can_recompute(lockstep, instr_get_address(instr), array_last(&segment->blocks)->last,
                           &(int){MAX_RECOMPUTED_INSTRS}))
            return false;
        if (first_write < 0) first_write = segment->index;
    }
    FOR_EACH (member, array->members)
        FOR_EACH_USE (use, &member->value)
            if (get_segment_index(lockstep, use_get_block(use)) > target->index) return false;
    return first_write >= 0 && is_location_dead(lockstep, store, first_write);
}

/* ---- The plan ---- */

/* Returns the failure reason, or nullptr. */
static const char *plan_arrays(Expansion *expansion) {
    Lockstep *lockstep = expansion->lockstep;
    ScalarEvolution *scev = lockstep->scev;
    if (lockstep->guard.test) return "only some of its iterations run the inner loop";
    FOR_EACH_PHI (phi, lockstep->counted.exit) {
        const Value *result = phi_get_incoming(phi, lockstep->counted.latch);
        if (lockstep_is_varying(lockstep, result) && !lockstep_is_carried(lockstep, result))
            return "a value of its last iteration is live out";
    }
    FOR_EACH (block, lockstep->loop->blocks)
        FOR_EACH_INSTR (instr, block) expand_instr(expansion, instr);
    if (expansion->arrays.count > MAX_ARRAYS) return "too many scalars would be expanded";
    FOR_EACH (array, expansion->arrays) {
        if (array->type == &type_i1 || array->type == &type_pointer || type_is_vector(array->type))
            return "a condition or an address would be expanded";
        FOR_EACH (store, lockstep->dependences->accesses)
            if (!array->destination && can_be_destination(expansion, array, store))
                array->destination = store->instr;
        expansion->temporary_count += !array->destination;
    }
    if (!expansion->temporary_count) return nullptr;
    const CallNode *node =
        call_graph_get_node(module_get_call_graph(scev->context), scev->function);
    if (!node || node->is_recursive)
        return "every frame of a recursion would need a temporary array";
    expansion->max_back_edge_count = loop_get_max_back_edge_count(scev, lockstep->loop);
    return expansion->max_back_edge_count < MAX_LANE_COUNT ||
                   loop_can_strip_mine(scev, &lockstep->counted)
               ? nullptr
               : "its trip count may be too large to strip-mine";
}

Expansion *expansion_plan(Lockstep *lockstep) {
    if (!lockstep_is_legal(lockstep, INT64_MAX)) return nullptr;
    Expansion *expansion = NEW(lockstep->arena, Expansion);
    expansion->lockstep = lockstep;
    lockstep->failure_reason = plan_arrays(expansion);
    return lockstep->failure_reason ? nullptr : expansion;
}
