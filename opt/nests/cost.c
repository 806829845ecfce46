/* The balance of memory and arithmetic under unroll-and-jam follows Carr and Kennedy, "Improving
 * the Ratio of Memory Operations to Floating-Point Operations in Loops", 1994. The count of cache
 * lines follows McKinley, Carr and Tseng, "Improving Data Locality with Loop Transformations",
 * 1996. */
#include "opt/nests/cost.h"

#include <math.h>
#include <stdlib.h>

#include "opt/analysis/memory/alias.h"
#include "opt/nests/kernel.h"

enum {
    LOOP_REGISTERS = 2, /* for the limit of the loop, and for the loop around it */
    MAX_JAMMED_SLOTS = 120,
    UNROLLED_SLOTS = 32, /* a smaller loop will be unrolled to about this size */
    PREHEADER_CYCLES = 6,
};

/* The cycles of one iteration of a loop along `axis`, ignoring its critical path. */
static double get_iteration_cycles(const Kernel *kernel, const ResourceUsage *usage, int axis) {
    const Axis *along = &kernel->axes[axis];
    double entry_cycles = PREHEADER_CYCLES + (along->lane_count - 1) / 2.0;
    return usage_get_cycles(kernel->target, usage, along->lane_count) +
           entry_cycles / (double)along->trip_count;
}

/* ---- Interchange ---- */

double kernel_get_interchanged_cycles(const Kernel *kernel, int axis) {
    ResourceUsage usage = {};
    int along = axis == NO_AXIS ? INNER_AXIS : axis;
    FOR_EACH (operation, kernel->operations) {
        if (!operation->varies[along]) continue;
        usage_add_instr(&usage, operation->cost, 1);
        if (operation->access && !operation->shares_line)
            usage.cache_misses += stride_get_miss_rate(kernel->target, operation->strides[along]);
        if (axis == NO_AXIS) continue;
        /* After scalar expansion, a register has to be loaded, and stored too if it changes. */
        usage_add_instr(&usage, (InstrCost){.slots = 1, .unit = UNIT_MEMORY},
                        !operation->instr + 2 * operation->is_carried);
        if (!operation->instr)
            usage.cache_misses += stride_get_miss_rate(kernel->target, kernel->element_bytes);
    }
    return get_iteration_cycles(kernel, &usage, along);
}

/* ---- Unroll-and-jam ---- */

static bool is_reused_along(const Operation *operation, int axis) {
    return !operation->varies[axis] || operation->has_group_reuse[axis];
}

/* The pointers and cache lines that the jammed accesses need. */
typedef struct Streams {
    double pointer_count;
    double conflicting_lines; /* that map to one set of the first-level cache */
} Streams;

static void add_streams(const TargetCosts *target, ResourceUsage *usage, Streams *streams,
                        const Operation *access, Jamming jamming) {
    double line_count = 1, serial_count = 0, pointer_count = 1;
    bool is_in_one_set = false;
    for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++) {
        int factor = jamming.factors[axis];
        int64_t stride = access->strides[axis];
        if (stride == 0) continue;
        is_in_one_set |= stride % (target->level1_bytes / target->level1_ways) == 0;
        if (access->has_group_reuse[axis]) continue;
        line_count *= 1 + (factor - 1) * stride_get_miss_rate(target, stride);
        if (!access->access->writes)
            serial_count += stride_count_serial_misses(target, stride, factor);
        if (!fits_signed(stride * (factor - 1), target->offset_bits)) pointer_count *= factor;
    }
    streams->pointer_count += pointer_count;
    usage->cache_misses +=
        (line_count + serial_count) * stride_get_miss_rate(target, access->strides[INNER_AXIS]);
    if (is_in_one_set) streams->conflicting_lines += line_count;
}

int kernel_get_first_axis(const Kernel *kernel, Jamming jamming) {
    int first = NO_AXIS;
    for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++) {
        if (jamming.factors[axis] == 1) continue;
        if (first == NO_AXIS) first = axis;
        FOR_EACH (operation, kernel->operations)
            if (operation->access && operation->access->writes && !operation->varies[axis])
                return axis;
    }
    return first;
}

static int get_last_axis(const Kernel *kernel, Jamming jamming) {
    int first = kernel_get_first_axis(kernel, jamming);
    for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++)
        if (axis != first && jamming.factors[axis] > 1) return axis;
    return first;
}

/* The copies are ordered by the axis that is jammed last, so a load that is reused along that axis
 * is live throughout the body. */
static bool is_live_throughout(const Operation *operation, int last_axis) {
    return !operation->instr || operation->is_carried ||
           (last_axis != NO_AXIS && operation->access && !operation->access->writes &&
            is_reused_along(operation, last_axis));
}

static ResourceUsage get_jammed_usage(const Kernel *kernel, Jamming jamming) {
    ResourceUsage usage = {};
    Streams streams = {};
    int last_axis = get_last_axis(kernel, jamming);
    bool is_vector = kernel_is_vectorisable(kernel);
    FOR_EACH (operation, kernel->operations) {
        double copy_count = 1;
        for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++)
            if (!is_reused_along(operation, axis)) copy_count *= jamming.factors[axis];
        usage_add_instr(&usage, operation->cost, copy_count);
        if (operation->access && !operation->shares_line)
            add_streams(kernel->target, &usage, &streams, operation, jamming);
        if (is_live_throughout(operation, last_axis))
            usage.live_values[is_vector || operation->is_floating] += copy_count;
    }
    /* Power-of-two strides cause conflict misses, once for each vector. */
    if (streams.conflicting_lines > kernel->target->level1_ways)
        usage.cache_misses = MAX(usage.cache_misses,
                                 streams.conflicting_lines / kernel->axes[INNER_AXIS].lane_count);
    usage.slots += (streams.pointer_count + 1) * MIN(usage.slots / UNROLLED_SLOTS, 1);
    usage.address_registers = streams.pointer_count + LOOP_REGISTERS;
    return usage;
}

/* The fraction of the iterations of `axis` that its remainder loop executes. */
static double get_remainder_fraction(const Axis *axis, int factor) {
    double remainder =
        axis->is_trip_count_constant ? (double)(axis->trip_count % factor) : (factor - 1) / 2.0;
    return factor > axis->trip_count ? 1 : remainder / (double)axis->trip_count;
}

static double get_cycles_per_copy(const Kernel *kernel, const ResourceUsage *usage,
                                  int copy_count) {
    double cycles = get_iteration_cycles(kernel, usage, INNER_AXIS);
    return MAX(cycles, kernel->critical_path) / copy_count;
}

bool kernel_is_vectorisable(const Kernel *kernel) {
    return kernel->axes[INNER_AXIS].lane_count > 1;
}

bool kernel_benefits_from_jam(const Kernel *kernel, int axis) {
    int line_bytes = kernel->target->cache_line_bytes;
    FOR_EACH (operation, kernel->operations)
        if ((operation->cost.slots && is_reused_along(operation, axis)) ||
            (llabs(operation->strides[axis]) < line_bytes &&
             llabs(operation->strides[INNER_AXIS]) >= line_bytes))
            return true;
    ResourceUsage usage = get_jammed_usage(kernel, UNJAMMED);
    return kernel->critical_path > 1 &&
           kernel->critical_path > usage_get_throughput_cycles(kernel->target, &usage);
}

double kernel_get_jammed_cycles(const Kernel *kernel, Jamming jamming) {
    ResourceUsage usage = get_jammed_usage(kernel, jamming);
    int copy_count = 1;
    for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++) copy_count *= jamming.factors[axis];
    if (copy_count > 1 &&
        (usage.slots > MAX_JAMMED_SLOTS || !usage_fits_registers(kernel->target, &usage)))
        return INFINITY;
    double main_cycles = get_cycles_per_copy(kernel, &usage, copy_count), cycles = main_cycles;
    for (int axis = 0; axis < MAX_OUTER_LOOPS; axis++) {
        int factor = jamming.factors[axis];
        if (factor == 1) continue;
        Jamming remainder = jamming;
        remainder.factors[axis] = 1;
        usage = get_jammed_usage(kernel, remainder);
        cycles += get_remainder_fraction(&kernel->axes[axis], factor) *
                  (get_cycles_per_copy(kernel, &usage, copy_count / factor) - main_cycles);
    }
    return cycles;
}

/* ---- Tiling ---- */

int64_t kernel_get_reused_bytes(const Kernel *kernel) {
    int64_t bytes = 0;
    FOR_EACH (operation, kernel->operations) {
        if (operation->shares_line || !operation->strides[0] || operation->strides[1]) continue;
        int64_t size = object_get_size(pointer_get_object(instr_get_address(operation->instr)));
        if (size == UNKNOWN_SIZE || size > target_get_cache_bytes(kernel->target))
            bytes += MIN(llabs(operation->strides[INNER_AXIS]), kernel->target->cache_line_bytes);
    }
    return bytes * kernel->max_trip_count;
}
