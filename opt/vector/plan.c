/* The legality and profitability of vectorising a loop.
 *
 * accesses.c checks memory. Apart from that, only induction variables, integer reductions,
 * conditional assignments and float sums may be loop-carried. Reassociating a float sum would
 * change its rounding, so only its terms are computed as vectors.
 *
 * A loop that fails these tests may still be vectorised speculatively: see speculate.c. */
#include "opt/vector/plan.h"

#include <stdlib.h>

#include "opt/analysis/cost/branch_cost.h"
#include "opt/analysis/cost/trip_count.h"
#include "opt/utilities/loop_driver.h"
#include "opt/vector/accesses.h"
#include "opt/vector/rare_paths.h"

enum { MAX_BODY = 400, MIN_SPECULATIVE_TRIP_COUNT = 48 };

/* ---- Loop-carried values ---- */

const HeaderPhi *vector_plan_get_phi(const VectorPlan *plan, const Value *value) {
    FOR_EACH (variable, plan->phis)
        if (&variable->phi->value == value) return variable;
    return nullptr;
}

/* Sets the kind of a phi that is not an induction variable. Returns false if it has none. */
static bool classify_recurrence(const VectorPlan *plan, HeaderPhi *variable) {
    Arena *arena = plan->scev->arena;
    Instr *phi = variable->phi;
    variable->kind = PHI_REDUCTION;
    variable->opcode = reduction_get_opcode(arena, plan->loop, phi);
    if (variable->opcode != OPCODE_COUNT) return true;
    variable->kind = PHI_RARELY_UPDATED;
    if (plan->is_speculative) return true;
    variable->kind = PHI_ORDERED_SUM;
    variable->opcode = reduction_get_ordered_opcode(arena, plan->loop, phi);
    if (variable->opcode != OPCODE_COUNT) return true;
    variable->kind = PHI_LAST_ASSIGNED;
    variable->opcode = OP_SMAX;
    if (phi->value.type != &type_i32) return false;
    Value *assigned = reduction_match_assignment(arena, plan->loop, phi, &variable->chain);
    return assigned && scev_get_affine(plan->scev, assigned, plan->loop, &variable->affine);
}

static const char *classify_phis(VectorPlan *plan) {
    FOR_EACH_PHI (phi, plan->loop->header) {
        HeaderPhi *variable = NEW(plan->scev->arena, HeaderPhi);
        *variable = (HeaderPhi){.phi = phi, .kind = PHI_INDUCTION};
        array_push(plan->scev->arena, &plan->phis, variable);
        if (phi->value.type == &type_i32 &&
            scev_get_affine(plan->scev, &phi->value, plan->loop, &variable->affine))
            continue;
        if (!type_is_lane(phi->value.type, plan->lane_bytes))
            return "a loop-carried value does not have the width of a lane";
        if (!classify_recurrence(plan, variable))
            return "a loop-carried value is neither an induction variable nor a reduction";
    }
    return nullptr;
}

static bool is_known_without_last_iteration(const VectorPlan *plan, const Value *result) {
    FOR_EACH (variable, plan->phis)
        if (phi_get_incoming(variable->phi, plan->counted.latch) == result) return true;
    return loop_is_invariant(plan->loop, result);
}

/* ---- Values that are needed as vectors ---- */

bool instr_is_address_arithmetic(const Instr *instr) {
    Opcode opcode = instr->opcode;
    return opcode == OP_ADDRESS || opcode == OP_ADD || opcode == OP_SUB || opcode == OP_MUL ||
           opcode == OP_SHL || opcode == OP_SEXT;
}

static void mark_value(const VectorPlan *plan, Map *set, Value *value) {
    if (!loop_is_invariant(plan->loop, value))
        map_put(plan->scev->arena, set, (uint64_t)value->id, value);
}

/* Users are visited before their operands. `by_lane` is what scalarised addresses need. */
static void mark_operands(VectorPlan *plan, Map *by_lane, Instr *instr) {
    if (map_get(by_lane, (uint64_t)instr->value.id) && !vector_plan_get_phi(plan, &instr->value)) {
        if (instr_is_address_arithmetic(instr))
            FOR_EACH_OPERAND (operand, instr) mark_value(plan, by_lane, operand->value);
        else
            mark_value(plan, &plan->widened, &instr->value);
    }
    if (instr->opcode == OP_STORE ||
        (instr->opcode == OP_BRANCH && !vector_plan_is_counted_latch(plan, instr->block)))
        mark_value(plan, &plan->widened, &instr->value);
    if (!vector_plan_widens(plan, instr) || vector_plan_get_phi(plan, &instr->value)) return;
    const VectorAccess *access = vector_plan_get_access(plan, instr);
    FOR_EACH_OPERAND (operand, instr) {
        if (vector_plan_is_slow_block(plan, use_get_block(operand))) continue;
        if (!access || operand->value != instr_get_address(instr))
            mark_value(plan, &plan->widened, operand->value);
        else if (access->pattern >= ACCESS_UNIFORM && !access_has_uniform_offset(access))
            mark_value(plan, by_lane, operand->value);
    }
}

static void find_widened(VectorPlan *plan) {
    Map by_lane = {};
    FOR_EACH (variable, plan->phis)
        if (variable->kind != PHI_INDUCTION && variable->kind != PHI_RARELY_UPDATED)
            mark_value(plan, &plan->widened, phi_get_incoming(variable->phi, plan->counted.latch));
    FOR_EACH (event, plan->events)
        for (const Choice *choice = event; choice; choice = choice->outer)
            if (!instr_is_terminator(choice->instr))
                mark_value(plan, &plan->widened,
                           instr_operand(choice->instr,
                                         choice->instr->opcode == OP_SELECT ? 0 : choice->index));
    for (int i = plan->loop->blocks.count - 1; i >= 0; i--)
        if (!vector_plan_is_slow_block(plan, plan->loop->blocks.items[i]))
            FOR_EACH_INSTR_BACKWARD (instr, plan->loop->blocks.items[i])
                mark_operands(plan, &by_lane, instr);
}

static bool has_vector_form(const VectorPlan *plan, const Instr *instr) {
    if (vector_plan_get_access(plan, instr) || instr->opcode == OP_BRANCH) return true;
    if (plan->is_speculative && instr_may_trap(instr)) return false;
    return instr_has_vector_form(instr, plan->lane_bytes);
}

/* ---- Profitability ---- */

static constexpr int ORDERED_LANE_SLOTS = 3;

static const char *check_vector_forms(const VectorPlan *plan) {
    FOR_EACH (block, plan->loop->blocks) {
        if (vector_plan_is_slow_block(plan, block)) continue;
        if (block->last->opcode == OP_SWITCH) return "it has a switch";
        FOR_EACH_INSTR (instr, block)
            if (vector_plan_widens(plan, instr) && !has_vector_form(plan, instr))
                return arena_format(plan->scev->arena, "the %s on line %d has no vector form",
                                    OPCODE_INFO[instr->opcode].name, instr->line);
    }
    return nullptr;
}

/* In each iteration. Without a profile, a conditional block is assumed to run half of the time. */
static double get_execution_probability(const Loop *loop, const Block *block) {
    if (loop_always_executes(loop, block)) return 1;
    const Block *guard = block_get_only_predecessor(block);
    if (!guard || !guard->profile) return 0.5;
    return edge_get_probability(loop->forest, guard, block->predecessors.items[0].index);
}

static bool is_profitable(const VectorPlan *plan, int lane_count) {
    const TargetCosts *target = plan->scev->context->target;
    double scalar = 0, vector = 0;
    FOR_EACH (block, plan->loop->blocks) {
        double probability = get_execution_probability(plan->loop, block);
        FOR_EACH_INSTR (instr, block) {
            if (!vector_plan_widens(plan, instr)) continue;
            scalar += probability * MAX(instr_get_slots(target, instr), 1);
            if (instr->opcode == OP_BRANCH)
                scalar += branch_get_penalty(target, plan->loop->forest, instr);
            const VectorAccess *access = vector_plan_get_access(plan, instr);
            vector += access
                          ? access_get_vector_slots(access->pattern, lane_count,
                                                    access->needs_mask && instr->opcode == OP_STORE)
                          : instr_get_vector_slots(target, instr);
        }
    }
    /* Each lane of an ordered sum is extracted and added. The additions have the same latency in
     * both forms, but fewer instructions let the core overlap the loop with what follows it. */
    FOR_EACH (variable, plan->phis)
        if (variable->kind == PHI_ORDERED_SUM) vector += ORDERED_LANE_SLOTS * lane_count;
    return MIN_VECTOR_SPEED_UP * vector < scalar * lane_count;
}

static const char *check_profitability(VectorPlan *plan) {
    if (!is_profitable(plan, plan->lane_count)) return "the vector loop would not be faster";
    plan->min_lane_count = plan->lane_count;
    while (plan->min_lane_count > MIN_LANES && is_profitable(plan, plan->min_lane_count / 2))
        plan->min_lane_count /= 2;
    return nullptr;
}

/* The size of the first access of `loop`, or else that of an int. */
static int choose_lane_bytes(const Loop *loop) {
    FOR_EACH (block, loop->blocks)
        FOR_EACH_INSTR (instr, block)
            if (instr->opcode == OP_LOAD || instr->opcode == OP_STORE)
                return (int)instr_get_accessed_type(instr)->size;
    return (int)type_i32.size;
}

static const char *plan_all_iterations(VectorPlan *plan) {
    const CountedLoop *counted = &plan->counted;
    if (!counted->limit) return "its trip count is not computable";
    if (!counted->has_one_exit) return "it has an early exit";
    const char *reason = classify_phis(plan);
    if (reason) return reason;
    FOR_EACH_PHI (phi, counted->exit)
        plan->needs_last_iteration |=
            !is_known_without_last_iteration(plan, phi_get_incoming(phi, counted->latch));
    reason = vector_plan_classify_accesses(plan);
    if (!reason) reason = vector_plan_protect_inactive_lanes(plan);
    if (reason) return reason;
    find_widened(plan);
    reason = check_vector_forms(plan);
    if (!reason) reason = check_profitability(plan);
    if (reason) return reason;
    int lane_count = plan->lane_count;
    reason = vector_plan_check_dependences(plan);
    return reason || plan->lane_count == lane_count ? reason : check_profitability(plan);
}

static void ignore_trip_count(VectorPlan *plan) {
    plan->counted = (CountedLoop){.loop = plan->loop,
                                  .preheader = loop_get_preheader(plan->loop),
                                  .latch = loop_get_latch(plan->loop)};
}

/* Whether the loop may be long, and most of its iterations have no effect. */
static bool is_speculation_candidate(VectorPlan *plan) {
    CountedLoop *counted = &plan->counted;
    plan->is_speculative = true;
    /* Such a loop is usually too short to amortise the computation of its trip count. */
    if (loop_ends_at_mismatch(plan->loop)) ignore_trip_count(plan);
    if (loop_estimate_back_edge_count(plan->scev, plan->loop) < MIN_SPECULATIVE_TRIP_COUNT ||
        classify_phis(plan))
        return false;
    FOR_EACH (variable, plan->phis) {
        if (counted->variable || variable->kind != PHI_INDUCTION ||
            !polynomial_is_constant(variable->affine.step, &counted->step) ||
            llabs(counted->step) != 1)
            continue;
        counted->variable = variable->phi;
        counted->start = phi_get_incoming(variable->phi, counted->preheader);
        counted->next = phi_get_incoming(variable->phi, counted->latch);
    }
    return llabs(counted->step) == 1 && vector_plan_find_events(plan);
}

static const char *plan_speculation(VectorPlan *plan) {
    const char *reason = vector_plan_classify_accesses(plan);
    if (reason) return reason;
    find_widened(plan);
    reason = vector_plan_protect_speculative_lanes(plan);
    if (!reason) reason = check_vector_forms(plan);
    return reason ? reason : check_profitability(plan);
}

const char *vector_plan_create(VectorPlan *plan, ScalarEvolution *scev, const Loop *loop) {
    const TargetCosts *target = scev->context->target;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    *plan = (VectorPlan){.scev = scev, .loop = loop, .lane_bytes = choose_lane_bytes(loop)};
    if (counted)
        plan->counted = *counted;
    else
        ignore_trip_count(plan);
    if (!is_power_of_two((uint64_t)plan->lane_bytes) ||
        !(plan->lane_bytes & target->vector_lane_sizes))
        return "the target has no lanes of the width of its accesses";
    plan->lane_count = target->vector_bytes / plan->lane_bytes;
    if (loop->forest->is_irreducible) return "its function has irreducible control flow";
    while (plan->lane_count - 1 > loop_estimate_back_edge_count(scev, loop)) plan->lane_count /= 2;
    if (plan->lane_count < MIN_LANES || loop_is_negligible(scev, loop))
        return "its execution count is negligible";
    if (loop_get_size(loop).instr_count > MAX_BODY) return "its body is too large";

    VectorPlan speculative = *plan;
    const char *reason = plan_all_iterations(plan);
    if ((!reason && !vector_plan_has_failing_alias_check(plan)) ||
        !is_speculation_candidate(&speculative))
        return reason;
    const char *speculation_reason = plan_speculation(&speculative);
    if (speculation_reason) return reason ? speculation_reason : nullptr;
    *plan = speculative;
    return nullptr;
}
