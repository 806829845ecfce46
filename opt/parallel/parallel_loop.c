/* Tests whether a loop's iterations are independent.
 *
 * An iteration can depend on another through memory or through a phi of the header. The dependence
 * test must rule out the first. Each phi must be an induction variable, which any thread can
 * compute from the iteration number, or an integer reduction. Floating-point addition is not
 * associative, so a loop that carries a float stays serial, and every result stays exact. */
#include "opt/parallel/parallel_loop.h"

#include "opt/analysis/loops/reduction.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/runtime_checks.h"

int parallel_loop_find_live_out(const ParallelLoop *parallel, const Value *value) {
    FOR_EACH (live_out, parallel->live_outs)
        if (live_out.value == value) return live_out_index;
    return -1;
}

static bool add_header_phi(ParallelLoop *parallel, Instr *phi) {
    Arena *arena = parallel->scev->arena;
    Affine affine;
    if (scev_get_affine(parallel->scev, &phi->value, parallel->loop, &affine)) {
        array_push(arena, &parallel->inductions, (DerivedInduction){phi, affine.step, nullptr});
        return true;
    }
    Opcode opcode = reduction_get_opcode(arena, parallel->loop, phi);
    Value *result = phi_get_incoming(phi, parallel->counted.latch);
    array_push(arena, &parallel->live_outs, (LiveOut){result, phi, opcode});
    return opcode != OPCODE_COUNT;
}

/* A thread has only a partial result of a reduction, so no value that may depend on one can be
 * live out. */
static bool add_last_iteration_values(ParallelLoop *parallel) {
    ScalarEvolution *scev = parallel->scev;
    bool has_reductions = parallel->live_outs.count > 0;
    FOR_EACH_PHI (phi, parallel->counted.exit) {
        Value *value = phi_get_incoming(phi, parallel->counted.latch);
        if (loop_is_invariant(parallel->loop, value) ||
            parallel_loop_find_live_out(parallel, value) >= 0)
            continue;
        if (!type_is_scalar(value->type) || parallel->live_outs.count >= POOL_SLOT_COUNT ||
            (has_reductions && !scev_get_affine(scev, value, parallel->loop, &(Affine){})))
            return false;
        array_push(scev->arena, &parallel->live_outs, (LiveOut){.value = value});
    }
    return parallel->live_outs.count <= POOL_SLOT_COUNT;
}

static bool has_carried_dependence(Dependences *dependences) {
    FOR_EACH (first, dependences->accesses)
        for (int i = first_index; i < dependences->accesses.count; i++) {
            const MemoryAccess *second = dependences->accesses.items[i];
            Dependence dependence = dependence_compute(dependences, first, second);
            if (dependence_is_carried(&dependence) &&
                (first == second || !dependences_assume_disjoint(dependences, first, second)))
                return true;
        }
    return false;
}

const char *parallel_loop_analyse(ScalarEvolution *scev, const Loop *loop, ParallelLoop *parallel) {
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (!counted || !counted->has_one_exit) return "its trip count is not computable";
    *parallel = (ParallelLoop){.scev = scev, .loop = loop, .counted = *counted};
    FOR_EACH_PHI (phi, loop->header)
        if (phi != counted->variable && !add_header_phi(parallel, phi))
            return "a loop-carried scalar is not an integer reduction";
    if (!add_last_iteration_values(parallel)) return "its live-out values cannot be returned";
    parallel->dependences = dependences_create(scev, loop, true);
    if (!parallel->dependences)
        return "it has I/O, a call that may not return, or too many accesses";
    return has_carried_dependence(parallel->dependences) ? "it may carry a memory dependence"
                                                         : nullptr;
}

void parallel_loop_prepare(ParallelLoop *parallel) {
    Builder builder = builder_in_preheader(parallel->loop);
    FOR_EACH (induction, parallel->inductions)
        parallel->inductions.items[induction_index].step_value =
            expand_polynomial(parallel->scev, &builder, induction.step, induction.phi->value.type);
    parallel->trip_count = expand_trip_count(parallel->scev, &parallel->counted, &type_i32);

    Value *is_profitable = expand_work_is_enough(parallel);
    Value *is_legal = expand_assumptions(parallel->dependences);
    if (parallel->counted.may_overrun)
        is_legal = build_binary(&builder, OP_AND, is_legal, expand_no_overrun(&parallel->counted));
    parallel->condition = build_binary(&builder, OP_AND, is_profitable, is_legal);
}
