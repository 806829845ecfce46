/* print_costs TARGET FILE: prints the results of the cost model, for test_costs.py. */
#include <stdio.h>

#include "opt/analysis/cost/branch_cost.h"
#include "opt/analysis/cost/loop_cost.h"
#include "tests/opt/pass_runner.h"

static void print_costs(PassContext *context, Function *function) {
    const TargetCosts *target = context->target;
    const LoopForest *forest = function_get_loops(function);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            InstrCost cost = instr_get_cost(target, block_get_loop(forest, block), instr);
            printf("%s %d %d\n", OPCODE_INFO[instr->opcode].name, cost.slots, cost.latency);
            if (instr->opcode == OP_BRANCH)
                printf("penalty-%d %.2f\n", instr->line, branch_get_penalty(target, forest, instr));
        }
    }
    FOR_EACH (loop, forest->loops) {
        ResourceUsage usage = loop_get_usage(target, loop);
        printf("throughput %g\n", usage_get_throughput_cycles(target, &usage));
        printf("critical-path %d\n",
               loop_get_critical_path(context->scratch, target, loop, &(Map){}));
    }
}

/* For a loop that streams through ints and keeps 14 floats live. */
static void print_memory_costs(const TargetCosts *target) {
    ResourceUsage usage = {.cache_misses = stride_get_miss_rate(target, -4), .live_values[1] = 14};
    printf("miss-cycles %g\n", usage_get_cycles(target, &usage, 1));
    printf("serial-misses %d %d %d %d\n", stride_count_serial_misses(target, 1368, 3),
           stride_count_serial_misses(target, 1368, 4), stride_count_serial_misses(target, 1368, 6),
           stride_count_serial_misses(target, 1200, 6));
    printf("fits-registers %d\n", usage_fits_registers(target, &usage));
}

int main(int argument_count, char **arguments) {
    static const Pass PRINTER = {.name = "print-costs", .run_on_function = print_costs};
    if (argument_count != 3) return 2;
    TargetCosts costs = get_default_costs(arguments[1]);
    int status = run_passes_on_file(arguments[2], costs, "mem2reg cleanup", &PRINTER, 1);
    print_memory_costs(&costs);
    return status;
}
