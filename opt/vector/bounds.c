/* The size of a global or an alloca is a constant. Any other base pointer is compared at run time
 * with the globals that it may point to; if it equals none, no iteration is vectorised. So safety
 * does not depend on the points-to analysis, nor on the loop's exit tests. */
#include "opt/vector/bounds.h"

#include "opt/analysis/memory/alias.h"
#include "opt/analysis/memory/effects.h"
#include "opt/utilities/expander.h"

enum { MAX_CANDIDATES = 4 };

/* The objects whose start `base` may be. Empty if there are too many. */
static ValueArray find_candidates(ScalarEvolution *scev, Value *base) {
    ValueArray candidates = {};
    if (object_is_named(base)) {
        array_push(scev->arena, &candidates, base);
        return candidates;
    }
    GlobalSet globals = pointer_get_globals(module_get_effects(scev->context), base);
    int count = 0;
    FOR_EACH_GLOBAL (global, scev->context->module) {
        if (global_set_has(globals, global)) array_push(scev->arena, &candidates, &global->value);
        if (++count > GLOBAL_SET_BITS || candidates.count > MAX_CANDIDATES) return (ValueArray){};
    }
    return candidates;
}

bool access_can_be_bounded(const VectorPlan *plan, const VectorAccess *access) {
    return access->pattern <= ACCESS_UNIFORM && polynomial_is_known(access->offset.start) &&
           find_candidates(plan->scev, access->address.base).count;
}

/* A lane is inside the array if its offset is less than the result, as an unsigned number. */
static Value *build_offset_limit(const VectorPlan *plan, Builder *builder, Value *base) {
    Value *limit = constant_i32(builder->module, 0);
    ValueArray candidates = find_candidates(plan->scev, base);
    FOR_EACH (object, candidates) {
        int64_t size = MIN(object_get_size(object), INT32_MAX);
        Value *own = constant_i32(builder->module, (int32_t)MAX(size - plan->lane_bytes + 1, 0));
        if (object == base) return own;
        limit = build_select(builder, build_compare(builder, ICMP_EQ, base, object), own, limit);
    }
    return limit;
}

Value *expand_bounded_limit(const VectorPlan *plan, Value *limit) {
    Builder builder = builder_in_preheader(plan->loop);
    Value *zero = constant_i32(builder.module, 0);
    FOR_EACH (access, plan->accesses) {
        if (!access->is_bounded) continue;
        access->offset_limit = build_offset_limit(plan, &builder, access->address.base);
        Value *first = zero; /* the widener clamps a uniform offset to this */
        if (access->pattern != ACCESS_UNIFORM) {
            first = expand_polynomial(plan->scev, &builder, access->offset.start, &type_i32);
            Value *span = first;
            if (access->pattern == ACCESS_FORWARD) {
                Value *last = build_with_integer(&builder, OP_ADD, access->offset_limit, -1);
                span = build_binary(&builder, OP_SUB, last, first);
            }
            Value *step_count =
                build_with_integer(&builder, OP_LSHR, span, floor_log2((uint64_t)plan->lane_bytes));
            limit = build_binary(&builder, OP_SMIN, limit,
                                 build_with_integer(&builder, OP_ADD, step_count, 1));
        }
        Value *is_inside = build_compare(&builder, ICMP_ULT, first, access->offset_limit);
        limit = build_select(&builder, is_inside, limit, zero);
    }
    return limit;
}
