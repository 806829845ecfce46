/* A loop-carried scalar can be passed from lane to lane in two cases.
 *
 * If only one segment reads and writes it, the lanes run that segment in their original order, so
 * the scalar takes the same values. Any recurrence is then legal, including a floating-point sum.
 *
 * If it is live through the inner loops, its updates are reordered. It must then be an integer
 * reduction, and only its final value may be used after the loop. */
#include "opt/analysis/loops/reduction.h"
#include "opt/nests/lockstep.h"

static void mark_carried(Lockstep *lockstep, Value *value) {
    map_put(lockstep->arena, &lockstep->carried, (uint64_t)value->id, value);
}

static bool add_local_recurrence(Lockstep *lockstep, Instr *phi, Value *next) {
    Segment *segment = lockstep_get_owner(lockstep, next);
    if (!segment || lockstep_is_carried(lockstep, next)) return false;
    FOR_EACH_USE (use, &phi->value)
        if (lockstep_get_owner(lockstep, &use->user->value) != segment) return false;
    FOR_EACH_USE (use, next)
        if (use->user != phi && lockstep_get_segment(lockstep, use->user->block) &&
            lockstep_get_owner(lockstep, &use->user->value) != segment)
            return false;
    mark_carried(lockstep, &phi->value);
    mark_carried(lockstep, next);
    array_push(lockstep->arena, &segment->carried, (CarriedScalar){&phi->value, next});
    return true;
}

/* Sets `*slot` if it is empty. Returns whether it then holds `value`. */
static bool set_unique(Value **slot, Value *value) {
    if (!*slot) *slot = value;
    return *slot == value;
}

/* Each segment that updates the reduction must have one partial result live in and one live out. */
static bool add_reduction(Lockstep *lockstep, Instr *phi, const Value *next) {
    Reduction reduction;
    if (!reduction_match_phi(lockstep->arena, lockstep->loop, phi, &reduction)) return false;
    CarriedScalar *scalars = NEW_ARRAY(lockstep->arena, CarriedScalar, lockstep->segments.count);
    FOR_EACH (value, reduction.chain) {
        mark_carried(lockstep, value);
        const Segment *from = lockstep_get_owner(lockstep, value);
        FOR_EACH_USE (use, value) {
            if (value != next && !loop_contains(lockstep->loop, use->user->block)) return false;
            const Segment *to = lockstep_get_owner(lockstep, &use->user->value);
            if (from == to) continue;
            if (from && !set_unique(&scalars[from->index].out, value)) return false;
            if (to && !set_unique(&scalars[to->index].in, value)) return false;
        }
    }
    FOR_EACH (segment, lockstep->segments) {
        CarriedScalar scalar = scalars[segment->index];
        if (!scalar.in != !scalar.out) return false;
        if (scalar.in) array_push(lockstep->arena, &segment->carried, scalar);
    }
    return true;
}

bool lockstep_add_carried_scalar(Lockstep *lockstep, Instr *phi) {
    Value *next = phi_get_incoming(phi, lockstep->counted.latch);
    return add_local_recurrence(lockstep, phi, next) || add_reduction(lockstep, phi, next);
}
