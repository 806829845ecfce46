/* Loop interchange: makes innermost the loop with unit stride, or one that can be vectorised.
 *
 *     for j:                                   for j: c[i][j] = 0;
 *         sum = 0;                             for k:
 *         for k: sum += a[i][k] * b[k][j];  =>     for j: c[i][j] += a[i][k] * b[k][j];
 *         c[i][j] = sum;
 *
 * The nest need not be perfect: the loop is distributed over what surrounds the inner loops, and
 * scalars are expanded to arrays. Each element's sum keeps its order, so floats stay exact. See
 * Allen and Kennedy, "Automatic Loop Interchange", 1984. lockstep.h says when this is legal; here
 * all of the loop's iterations are lanes. */
#include "opt/analysis/match.h"
#include "opt/nests/cost.h"
#include "opt/nests/distribute.h"
#include "opt/utilities/loop_editing.h"
#include "opt/utilities/runtime_checks.h"

/* A shorter loop will be unrolled fully, which makes the loop around it innermost. */
static constexpr int MIN_INNER_TRIP_COUNT = 6;
/* A limit on the estimated cycles, relative to the original order. */
static constexpr double MAX_INTERCHANGED_RATIO = 0.75;

static int find_cheapest_axis(const Kernel *kernel, Lockstep *const *lanes) {
    double min_cycles = kernel_get_interchanged_cycles(kernel, NO_AXIS) * MAX_INTERCHANGED_RATIO;
    int best = NO_AXIS;
    for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++) {
        if (!lanes[axis] || lanes[axis]->failure_reason) continue;
        double cycles = kernel_get_interchanged_cycles(kernel, axis);
        if (cycles >= min_cycles) continue;
        min_cycles = cycles;
        best = axis;
    }
    return best;
}

static bool try_interchange(PassContext *context, Lockstep *lockstep) {
    Expansion *expansion = expansion_plan(lockstep);
    if (!expansion) {
        REMARK(context, loop_get_location(lockstep->loop), "loop not interchanged: %s",
               lockstep->failure_reason);
        return false;
    }
    REMARK(context, loop_get_location(lockstep->loop), "loop made innermost%s%s",
           expansion->arrays.count ? ", with scalars expanded" : "",
           get_assumptions_remark(lockstep->dependences));
    loop_distribute(expansion);
    return true;
}

/* Whether only the last subscript of the address varies, and is a phi plus an invariant. */
static bool is_row_access(const Loop *loop, const Value *pointer) {
    const Instr *address = as_opcode(pointer, OP_ADDRESS);
    if (!address) return loop_is_invariant(loop, pointer);
    int last = address->operand_count - 1;
    for (int i = 0; i < last; i++)
        if (!loop_is_invariant(loop, instr_operand(address, i))) return false;
    Value *index = instr_operand(address, last), *left, *right;
    if (match_binary(index, OP_ADD, &left, &right))
        index = loop_is_invariant(loop, left)    ? right
                : loop_is_invariant(loop, right) ? left
                                                 : index;
    return loop_is_invariant(loop, index) || as_opcode(index, OP_PHI);
}

/* A cheap filter before the cost model: without vectors, only a non-unit stride can be improved. */
static bool may_be_profitable(const Nest *nest) {
    FOR_EACH (block, nest->inner->blocks)
        FOR_EACH_INSTR (instr, block)
            if (instr_get_address(instr) && !is_row_access(nest->inner, instr_get_address(instr)))
                return true;
    return nest->scev->context->target->vector_bytes != 0;
}

static const Loop *interchange_nest(const Nest *nest, void *data) {
    PassContext *context = data;
    Lockstep *lanes[MAX_OUTER_LOOPS] = {};
    if (!may_be_profitable(nest) ||
        !nest_find_lanes(nest, "interchanged", MIN_INNER_TRIP_COUNT, lanes))
        return nullptr;
    const Kernel *kernel = kernel_create(nest, lanes);
    for (int axis; (axis = find_cheapest_axis(kernel, lanes)) != NO_AXIS;)
        if (try_interchange(context, lanes[axis])) return nest->outer[axis];
    return nullptr;
}

void interchange_loops(PassContext *context, Function *function) {
    if (visit_nests(context, function, interchange_nest, context))
        nests_clean_up(context, function);
}
