/* The two bounds are the resource-constrained and recurrence-constrained minimum initiation
 * intervals of Rau, "Iterative Modulo Scheduling", 1994. */
#include "opt/analysis/cost/loop_cost.h"

#include <stdlib.h>

#include "opt/analysis/match.h"

enum { TEMPORARY_REGISTERS = 3 };

void usage_add_instr(ResourceUsage *usage, InstrCost cost, double copy_count) {
    usage->slots += copy_count * cost.slots;
    usage->unit_uses[cost.unit] += copy_count;
    usage->divider_cycles += copy_count * cost.divider_cycles;
}

ResourceUsage loop_get_usage(const TargetCosts *target, const Loop *loop) {
    ResourceUsage usage = {};
    FOR_EACH (block, loop->blocks)
        if (block_get_loop(loop->forest, block) == loop)
            FOR_EACH_INSTR (instr, block)
                if (instr->opcode != OP_ADDRESS)
                    usage_add_instr(&usage, instr_get_cost(target, loop, instr), 1);
    return usage;
}

double usage_get_throughput_cycles(const TargetCosts *target, const ResourceUsage *usage) {
    const int port_counts[UNIT_COUNT] = {[UNIT_MEMORY] = target->memory_ports,
                                         [UNIT_MULTIPLIER] = target->multiply_ports,
                                         [UNIT_FLOAT] = target->float_ports};
    double cycles = MAX(usage->slots / target->issue_width, usage->divider_cycles);
    for (int unit = UNIT_MEMORY; unit < UNIT_COUNT; unit++)
        cycles = MAX(cycles, usage->unit_uses[unit] / port_counts[unit]);
    return cycles;
}

/* Without a prefetcher, two misses overlap. With one, a miss takes about four times as long as a
 * hit, and a wider core overlaps more of them. */
double usage_get_cycles(const TargetCosts *target, const ResourceUsage *usage, int lane_count) {
    double miss_cycles = target->has_prefetcher ? 4.0 * target->load_cycles / target->issue_width
                                                : target->miss_cycles / 2.0;
    return usage_get_throughput_cycles(target, usage) / lane_count +
           usage->cache_misses * miss_cycles;
}

bool usage_fits_registers(const TargetCosts *target, const ResourceUsage *usage) {
    double integers = usage->live_values[0], floats = usage->live_values[1];
    if (integers > 0) integers += TEMPORARY_REGISTERS;
    return integers + usage->address_registers <= target->integer_registers &&
           floats + TEMPORARY_REGISTERS <= target->float_registers;
}

double stride_get_miss_rate(const TargetCosts *target, int64_t stride) {
    return (double)MIN(llabs(stride), target->cache_line_bytes) / target->cache_line_bytes;
}

int stride_count_serial_misses(const TargetCosts *target, int64_t stride, int row_count) {
    int64_t way_bytes = target->level1_bytes / target->level1_ways;
    if (target->has_prefetcher || llabs(stride) < target->cache_line_bytes) return 0;
    for (int distance = 1; distance < row_count; distance++) {
        int64_t offset = llabs(stride) % way_bytes * distance % way_bytes;
        if (2 * MIN(offset, way_bytes - offset) < target->cache_line_bytes)
            return row_count - distance;
    }
    return 0;
}

bool phi_is_basic_induction(const LoopForest *forest, const Instr *phi) {
    const Loop *loop = block_get_loop(forest, phi->block);
    if (!loop || loop->header != phi->block || !loop_get_latch(loop)) return false;
    const Value *next = phi_get_incoming(phi, loop_get_latch(loop));
    if (match_first_operand(next, OP_ADDRESS) == &phi->value)
        return loop_is_invariant(loop, instr_operand(as_instr(next), 1));
    const Value *step = match_other_operand(next, OP_ADD, &phi->value);
    return step && loop_is_invariant(loop, step);
}

/* The blocks are in reverse postorder, so one traversal finds the longest path. */
int loop_get_critical_path(Arena *scratch, const TargetCosts *target, const Loop *loop,
                           const Map *forwarded) {
    ASSERT(loop_get_latch(loop));
    Map ready_cycles = {}; /* of the instructions that depend on the previous iteration */
    int longest = 0;
    FOR_EACH (block, loop->blocks) {
        FOR_EACH_INSTR (instr, block) {
            bool is_header_phi = instr->opcode == OP_PHI && block == loop->header;
            bool is_forwarded = map_get(forwarded, (uint64_t)instr->value.id);
            bool is_source = is_header_phi ? !phi_is_basic_induction(loop->forest, instr)
                                           : is_forwarded && instr->opcode == OP_LOAD;
            int cycle = is_source ? 0 : -1;
            FOR_EACH_OPERAND (operand, instr) {
                const int *ready = map_get(&ready_cycles, value_get_key(operand->value));
                if (ready && !is_header_phi) cycle = MAX(cycle, *ready);
            }
            if (cycle < 0) continue;
            cycle += instr_get_cost(target, loop, instr).latency;
            if (is_forwarded && instr->opcode == OP_STORE) longest = MAX(longest, cycle);
            map_put(scratch, &ready_cycles, value_get_key(&instr->value),
                    arena_copy(scratch, &cycle, sizeof cycle));
        }
    }
    FOR_EACH_PHI (phi, loop->header) {
        const Value *next = phi_get_incoming(phi, loop_get_latch(loop));
        const int *ready = map_get(&ready_cycles, value_get_key(next));
        if (ready) longest = MAX(longest, *ready);
    }
    return longest;
}
