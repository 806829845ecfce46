/* Reuse analysis of an innermost loop, in the terms of Wolf and Lam, "A Data Locality Optimizing
 * Algorithm", 1991: the stride of each access along each loop, and group reuse between accesses. */
#include "opt/nests/kernel.h"

#include <stdlib.h>

#include "opt/analysis/cost/branch_cost.h"

enum {
    MAX_TRIP_COUNT = 4096,             /* assumed for a loop with no known bound */
    UNKNOWN_STRIDE = (1 << 30) + 1028, /* too large for an offset, and not a power of two */
};

typedef struct KernelBuilder {
    Kernel *kernel;
    ScalarEvolution *scev;
    const Loop *loop;
    Lockstep *const *lanes;
    const Dependences *dependences;
    Map live_in; /* by value id */
} KernelBuilder;

/* Addresses and subscripts are strength-reduced to pointers, which cost.c counts separately. */
static bool is_loop_overhead(const KernelBuilder *builder, Instr *instr) {
    Affine affine;
    if (instr->block == loop_get_latch(builder->loop) && instr->block->last->operand_count &&
        (instr == instr->block->last || &instr->value == instr_operand(instr->block->last, 0)))
        return true;
    return instr->opcode == OP_ADDRESS || instr->opcode == OP_JUMP ||
           scev_get_affine(builder->scev, &instr->value, builder->loop, &affine);
}

static bool varies_along(const KernelBuilder *builder, const Value *value, int axis) {
    if (axis == INNER_AXIS) return !loop_is_invariant(builder->loop, value);
    return builder->lanes[axis] && lockstep_is_varying(builder->lanes[axis], value);
}

static Operation *add_operation(KernelBuilder *builder, const Value *value) {
    Operation *operation = NEW(builder->scev->arena, Operation);
    operation->is_floating = type_is_floating(value->type);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        operation->varies[axis] = varies_along(builder, value, axis);
    array_push(builder->scev->arena, &builder->kernel->operations, operation);
    return operation;
}

static void add_live_in_operands(KernelBuilder *builder, const Instr *instr) {
    FOR_EACH_OPERAND (operand, instr) {
        Value *value = operand->value;
        if (!value_is_local(value) || value->type == &type_pointer ||
            !loop_is_invariant(builder->loop, value) ||
            map_get(&builder->live_in, (uint64_t)value->id))
            continue;
        map_put(builder->scev->arena, &builder->live_in, (uint64_t)value->id, value);
        add_operation(builder, value);
    }
}

static void compute_strides(const KernelBuilder *builder, Operation *operation) {
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        const Loop *loop = builder->kernel->axes[axis].loop;
        if (!loop) continue;
        int64_t step;
        if (access_get_constant_step(builder->scev->arena, operation->access, loop, &step))
            operation->strides[axis] = step * operation->access->size;
        else if (varies_along(builder, instr_get_address(operation->instr), axis))
            operation->strides[axis] = UNKNOWN_STRIDE;
        operation->varies[axis] = operation->strides[axis] != 0 || axis == INNER_AXIS;
    }
}

/* Whether `load` reads the element that `other` accessed one iteration of `axis` earlier. */
static bool reuses_element(const KernelBuilder *builder, const Operation *load,
                           const Operation *other, int axis) {
    const Loop *loop = builder->kernel->axes[axis].loop;
    if (!loop || !load->strides[axis] || load->access->writes || !other->access ||
        load->access->base != other->access->base)
        return false;
    Arena *arena = builder->scev->arena;
    Polynomial element = load->access->element;
    Polynomial step = polynomial_get_coefficient(arena, element, (Factor){.counter = loop}, 1);
    return polynomial_equal(polynomial_add(arena, element, step), other->access->element);
}

static bool share_cache_line(const Kernel *kernel, const MemoryAccess *a, const MemoryAccess *b) {
    if (instr_get_address(a->instr) == instr_get_address(b->instr)) return true;
    return a->base == b->base && polynomial_same_terms(a->element, b->element) &&
           llabs(a->element.constant - b->element.constant) * a->size <
               kernel->target->cache_line_bytes;
}

static void add_instr(KernelBuilder *builder, Instr *instr) {
    Kernel *kernel = builder->kernel;
    Operation *operation = add_operation(builder, &instr->value);
    operation->instr = instr;
    operation->is_carried = instr->opcode == OP_PHI && instr->block == builder->loop->header;
    operation->cost = instr_get_cost(kernel->target, builder->loop, instr);
    if (instr->opcode == OP_BRANCH) {
        double penalty = branch_get_penalty(kernel->target, builder->loop->forest, instr);
        operation->cost.slots = 1 + (int)MAX(penalty / 2, 0); /* half will be if-converted */
    }
    if (!operation->is_carried) add_live_in_operands(builder, instr);
    if (!instr_get_address(instr)) return;
    operation->access = dependences_get_access(builder->dependences, instr);
    kernel->element_bytes = MAX(kernel->element_bytes, (int)operation->access->size);
    compute_strides(builder, operation);
    FOR_EACH (earlier, kernel->operations) {
        if (earlier == operation || !earlier->access) continue;
        operation->shares_line |= share_cache_line(kernel, operation->access, earlier->access);
        for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++) {
            operation->has_group_reuse[axis] |= reuses_element(builder, operation, earlier, axis);
            earlier->has_group_reuse[axis] |= reuses_element(builder, earlier, operation, axis);
        }
    }
}

/* The store whose value `load` reads in the next iteration of `axis`, or nullptr. */
static const Instr *find_forwarding_store(const KernelBuilder *builder, const Operation *load,
                                          int axis) {
    if (!load->access) return nullptr;
    FOR_EACH (store, builder->kernel->operations)
        if (store->access && store->access->writes && reuses_element(builder, load, store, axis))
            return store->instr;
    return nullptr;
}

static int compute_critical_path(const KernelBuilder *builder) {
    Arena *arena = builder->scev->arena;
    Map forwarded = {};
    FOR_EACH (load, builder->kernel->operations) {
        const Instr *store = find_forwarding_store(builder, load, INNER_AXIS);
        if (!store) continue;
        map_put(arena, &forwarded, (uint64_t)load->instr->value.id, load);
        map_put(arena, &forwarded, (uint64_t)store->value.id, load);
    }
    return loop_get_critical_path(arena, builder->kernel->target, builder->loop, &forwarded);
}

static bool is_vectorisable_along(const KernelBuilder *builder, int axis) {
    FOR_EACH (operation, builder->kernel->operations) {
        if (operation->is_carried && operation->is_floating &&
            (axis == INNER_AXIS ||
             lockstep_is_carried(builder->lanes[axis], &operation->instr->value)))
            return false;
        if (operation->instr && operation->instr->opcode == OP_CALL) return false;
        if (!operation->access) continue;
        int64_t stride = llabs(operation->strides[axis]);
        if ((stride != operation->access->size && (stride || operation->access->writes)) ||
            find_forwarding_store(builder, operation, axis))
            return false;
    }
    return true;
}

static Axis create_axis(ScalarEvolution *scev, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted(scev, loop);
    return (Axis){.loop = loop,
                  .lane_count = 1,
                  .trip_count = loop_estimate_trip_count(scev, loop),
                  .is_trip_count_constant = counted && counted->constant_trip_count};
}

Kernel *kernel_create(const Nest *nest, Lockstep *const *lanes) {
    ScalarEvolution *scev = nest->scev;
    int64_t back_edge_count = loop_get_max_back_edge_count(scev, nest->inner);
    Kernel *kernel = NEW(scev->arena, Kernel);
    *kernel = (Kernel){.target = scev->context->target,
                       .axes[INNER_AXIS] = create_axis(scev, nest->inner),
                       .element_bytes = (int)type_i32.size,
                       .max_trip_count = MIN(back_edge_count, MAX_TRIP_COUNT - 1) + 1};
    KernelBuilder builder = {.kernel = kernel, .scev = scev, .loop = nest->inner, .lanes = lanes};
    for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++) {
        if (!lanes[axis]) continue;
        kernel->axes[axis] = create_axis(scev, lanes[axis]->loop);
        builder.dependences = lanes[axis]->dependences;
    }
    ASSERT(builder.dependences);
    FOR_EACH (block, nest->inner->blocks)
        FOR_EACH_INSTR (instr, block)
            if (!is_loop_overhead(&builder, instr)) add_instr(&builder, instr);
    kernel->critical_path = compute_critical_path(&builder);
    int lane_count = kernel->target->vector_bytes / kernel->element_bytes;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (lane_count && kernel->axes[axis].loop && is_vectorisable_along(&builder, axis))
            kernel->axes[axis].lane_count = lane_count;
    return kernel;
}
