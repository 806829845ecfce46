/* A vector loop executes each instruction for several iterations before the next instruction. That
 * reverses a lexically backward dependence whose distance is less than the lane count, so the
 * dependence test must exclude those. */
#include "opt/vector/accesses.h"

#include <stdlib.h>

#include "opt/analysis/memory/alias.h"
#include "opt/utilities/loop_editing.h"
#include "opt/utilities/memory_budget.h"
#include "opt/utilities/speculation.h"
#include "opt/vector/bounds.h"

enum { MAX_EPILOGUE_STORES = 8, MAX_DISTANCE_CHECKS = 8 };

/* ---- Patterns ---- */

static bool is_conditional(const VectorPlan *plan, const Instr *instr) {
    return !loop_always_executes(plan->loop, instr->block);
}

/* Matches `a[best]`, where `best` is rarely updated, and sets the index and offset of `access`. */
static bool match_uniform_index(const VectorPlan *plan, VectorAccess *access) {
    Arena *arena = plan->scev->arena;
    Polynomial offset = access->address.offset;
    if (!access->address.is_in_small_object || !loop_is_invariant(plan->loop, access->address.base))
        return false;
    FOR_EACH (variable, plan->phis) {
        Factor index = {.value = &variable->phi->value};
        if (variable->kind != PHI_RARELY_UPDATED || index.value->type != &type_i32 ||
            polynomial_get_degree(offset, index) != 1)
            continue;
        Affine affine = {polynomial_get_coefficient(arena, offset, index, 0),
                         polynomial_get_coefficient(arena, offset, index, 1)};
        if (!polynomial_is_invariant(affine.start, plan->loop) ||
            !polynomial_is_invariant(affine.step, plan->loop))
            return false;
        access->index = variable;
        access->offset = affine;
        return true;
    }
    return false;
}

static AccessPattern classify_pattern(const VectorPlan *plan, VectorAccess *access) {
    int64_t step;
    Affine affine;
    bool is_affine =
        polynomial_as_affine(plan->scev->arena, access->address.offset, plan->loop, &affine);
    if (is_affine && access->address.is_in_small_object &&
        address_get_constant_step(plan->scev, access->address, plan->loop, &step) &&
        (step == 0 || llabs(step) == plan->lane_bytes)) {
        access->offset = affine;
        return step > 0 ? ACCESS_FORWARD : step < 0 ? ACCESS_REVERSE : ACCESS_UNIFORM;
    }
    if (loop_is_invariant(plan->loop, instr_get_address(access->instr)) ||
        match_uniform_index(plan, access))
        return ACCESS_UNIFORM;
    return is_affine && loop_is_invariant(plan->loop, access->address.base) ? ACCESS_STRIDED
                                                                            : ACCESS_INDEXED;
}

const char *vector_plan_classify_accesses(VectorPlan *plan) {
    ScalarEvolution *scev = plan->scev;
    FOR_EACH (block, plan->loop->blocks) {
        if (vector_plan_is_slow_block(plan, block)) continue;
        FOR_EACH_INSTR (instr, block) {
            if (!instr_may_read(instr) && !instr_may_write(instr)) continue;
            if (instr->opcode != OP_LOAD && instr->opcode != OP_STORE) return "it has a call";
            if (!type_is_lane(instr_get_accessed_type(instr), plan->lane_bytes))
                return "an access does not have the width of a lane";
            VectorAccess *access = NEW(scev->arena, VectorAccess);
            *access = (VectorAccess){
                .instr = instr, .address = scev_get_address(scev, instr_get_address(instr), block)};
            access->pattern = classify_pattern(plan, access);
            if (access->pattern == ACCESS_UNIFORM && instr->opcode == OP_STORE)
                return "a store has an invariant address";
            array_push(scev->arena, &plan->accesses, access);
            map_put(scev->arena, &plan->access_by_id, (uint64_t)instr->value.id, access);
        }
    }
    return nullptr;
}

/* ---- Lanes that the program does not execute ---- */

/* A conditional access needs no mask if the iteration accesses that address anyway. A store can
 * then write the old value back, provided that the memory is writable. */
static bool is_safe_in_every_lane(const VectorPlan *plan, const VectorAccess *access) {
    const Instr *instr = access->instr;
    if (instr->opcode == OP_LOAD &&
        instr_can_speculate(plan->scev->context, instr, plan->loop->header))
        return access->pattern <= ACCESS_REVERSE ||
               loop_is_invariant(plan->loop, instr_get_address(instr));
    FOR_EACH (other, plan->accesses) {
        if (is_conditional(plan, other->instr) || other->address.base != access->address.base)
            continue;
        if (access->pattern > ACCESS_REVERSE ||
            !polynomial_equal(other->address.offset, access->address.offset))
            continue;
        if (instr->opcode == OP_LOAD || other->instr->opcode == OP_STORE) return true;
        if (object_is_writable(pointer_get_object(instr_get_address(instr))) &&
            memory_budget_reserve_write_back(plan->scev->context, instr))
            return true;
    }
    return false;
}

/* A masked store is several times slower than a load, a select and a store. A negative term
 * suggests that the first element is outside the array, where the run-time check would fail. */
static bool prefers_write_back(const VectorPlan *plan, const VectorAccess *access) {
    if (access->instr->opcode != OP_STORE || access->pattern != ACCESS_FORWARD ||
        !object_is_writable(access->address.base) || access->offset.start.constant < 0)
        return false;
    FOR_EACH_TERM (term, access->offset.start)
        if (term->coefficient < 0) return false;
    return memory_budget_reserve_write_back(plan->scev->context, access->instr);
}

const char *vector_plan_protect_inactive_lanes(VectorPlan *plan) {
    FOR_EACH (access, plan->accesses) {
        if (!is_conditional(plan, access->instr) || is_safe_in_every_lane(plan, access)) continue;
        access->is_bounded = access->pattern == ACCESS_UNIFORM ? access_can_be_bounded(plan, access)
                                                               : prefers_write_back(plan, access);
        access->needs_mask = !access->is_bounded;
        plan->has_masks |= access->needs_mask;
        if (access->needs_mask && access->pattern > ACCESS_REVERSE)
            return "a conditional access does not have unit stride";
    }
    return nullptr;
}

/* A mask cannot protect these loads, since it is itself computed from speculated values. */
const char *vector_plan_protect_speculative_lanes(VectorPlan *plan) {
    bool may_exit = !plan->counted.has_one_exit || loop_get_size(plan->loop).call_count;
    FOR_EACH (access, plan->accesses) {
        if (!vector_plan_widens(plan, access->instr)) continue;
        access->is_bounded = may_exit || is_conditional(plan, access->instr);
        if (access->is_bounded ? !access_can_be_bounded(plan, access)
                               : access->pattern == ACCESS_INDEXED)
            return "a speculated load might be outside its array";
    }
    return nullptr;
}

/* ---- Dependences ---- */

/* In `a[i] = a[i - k]` the two address ranges nearly always overlap, but only a small k is illegal.
 * A distance of whole rows is left to the run-time alias check. */
static bool assume_long_distance(VectorPlan *plan, const VectorAccess *first,
                                 const VectorAccess *second) {
    if (first->address.base != second->address.base || first->pattern != second->pattern ||
        first->pattern > ACCESS_REVERSE)
        return false;
    Arena *arena = plan->scev->arena;
    Polynomial distance = polynomial_subtract(arena, second->address.offset, first->address.offset);
    bool counts_elements = false;
    FOR_EACH_TERM (term, distance)
        counts_elements |= term->degree == 1 && llabs(term->coefficient) == plan->lane_bytes;
    if (!counts_elements || plan->distances.count == MAX_DISTANCE_CHECKS) return false;
    array_push(arena, &plan->distances,
               polynomial_scale(arena, distance, first->pattern == ACCESS_FORWARD ? 1 : -1));
    plan->has_overlapping_epilogue = false;
    return true;
}

/* `first` comes before `second` in the body. Returns whether some lane count is legal. */
static bool check_pair(VectorPlan *plan, const MemoryAccess *first, const MemoryAccess *second) {
    Dependence dependence = dependence_compute(plan->dependences, first, second);
    if (!dependence.exists) return true;
    Range distance = dependence.distances[0];
    int64_t max_lane_count = distance.low >= 0 ? plan->lane_count : -distance.high;
    if (max_lane_count < MIN_LANES)
        return assume_long_distance(plan, vector_plan_get_access(plan, first->instr),
                                    vector_plan_get_access(plan, second->instr)) ||
               dependences_assume_disjoint(plan->dependences, first, second);
    plan->has_dependence = true;
    while (plan->lane_count > max_lane_count) plan->lane_count /= 2;
    bool reads_result = first->writes && (!second->writes || is_conditional(plan, second->instr));
    if (reads_result || dependence_is_carried(&dependence)) plan->has_overlapping_epilogue = false;
    return true;
}

/* Besides independence, it requires no reductions, and few enough results to keep in registers. */
static bool allows_overlapping_epilogue(const VectorPlan *plan) {
    int stores = 0;
    FOR_EACH (variable, plan->phis)
        if (variable->kind != PHI_INDUCTION) return false;
    FOR_EACH (access, plan->accesses) {
        if (access->instr->opcode != OP_STORE) continue;
        if (access->pattern >= ACCESS_STRIDED || access->is_bounded) return false;
        stores++;
    }
    int64_t trip_count = plan->counted.constant_trip_count;
    return stores <= MAX_EPILOGUE_STORES && (!trip_count || trip_count % plan->lane_count);
}

const char *vector_plan_check_dependences(VectorPlan *plan) {
    plan->dependences = dependences_create(plan->scev, plan->loop, true);
    if (!plan->dependences) return "its memory effects are unknown";
    plan->has_overlapping_epilogue = allows_overlapping_epilogue(plan);
    MemoryAccess *const *accesses = plan->dependences->accesses.items;
    for (int later = 1; later < plan->dependences->accesses.count; later++)
        for (int earlier = 0; earlier < later; earlier++)
            if (!check_pair(plan, accesses[earlier], accesses[later]))
                return arena_format(
                    plan->scev->arena,
                    "the access on line %d may have a short loop-carried dependence on line %d",
                    accesses[earlier]->instr->line, accesses[later]->instr->line);
    return nullptr;
}

/* As in `if (d[u] + w[j] < d[j]) d[j] = ...`, where u is probably among the values of j. */
bool vector_plan_has_failing_alias_check(const VectorPlan *plan) {
    FOR_EACH (pair, plan->dependences->assumptions.disjoint_pairs)
        if (pair.first->base == pair.second->base &&
            (vector_plan_get_access(plan, pair.first->instr)->pattern == ACCESS_UNIFORM ||
             vector_plan_get_access(plan, pair.second->instr)->pattern == ACCESS_UNIFORM))
            return true;
    return false;
}
