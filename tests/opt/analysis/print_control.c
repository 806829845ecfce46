/* Prints the results of the analyses in opt/analysis/control, one per line.
 *
 *     print_control FILE.sy */
#include <stdio.h>

#include "opt/analysis/control/call_graph.h"
#include "opt/analysis/control/postdominators.h"
#include "opt/analysis/control/slow_paths.h"
#include "opt/analysis/control/timers.h"
#include "tests/opt/pass_runner.h"

static void print_call_graph(PassContext *context) {
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    FOR_EACH (node, nodes)
        printf("node %s:%s%s%s\n", node->function->value.name,
               node->is_recursive ? " recursive" : "",
               node->has_unknown_callers ? " unknown-callers" : "",
               function_runs_at_most_once(context, node->function) ? " once" : "");
}

static void print_control_dependences(PassContext *context, Function *function) {
    const PostDominators *post_dominators = post_dominators_compute(context->scratch, function);
    if (!post_dominators) {
        printf("no-post-dominators %s\n", function->value.name);
        return;
    }
    FOR_EACH_BLOCK (block, function)
        FOR_EACH (controller, post_dominators->controlling_blocks[block->id])
            printf("dependence %s on %s\n", block->name, controller->name);
}

/* Relates each multiplication to the first one, which must dominate the others. */
static void print_timer_regions(PassContext *context, Function *function) {
    const TimerRegions *regions = timer_regions_compute(context, function);
    const Instr *first = nullptr;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block) {
            if (instr->opcode != OP_MUL) continue;
            if (!first) first = instr;
            if (timer_may_separate(regions, first, instr)) printf("separated %d\n", instr->line);
        }
}

/* SysY cannot mark a slow path, so this marks the true edge of the entry block's branch. */
static void print_cold_loops(PassContext *, Function *function) {
    if (function->entry->last->opcode != OP_BRANCH) return;
    function->entry->last->flags |= FLAG_SLOW_PATH_IF_TRUE;
    LoopArray loops = function_get_loops(function)->loops;
    FOR_EACH (loop, loops)
        printf("loop %d:%s%s\n", loop->header->last->line, loop_is_cold(loop) ? " cold" : "",
               loop_is_within_cold_loop(loop) ? " within-cold" : "");
}

int main(int argument_count, char **arguments) {
    static const Pass PRINTERS[] = {
        {.name = "call-graph", .run_on_module = print_call_graph},
        {.name = "control-dependences", .run_on_function = print_control_dependences},
        {.name = "timer-regions", .run_on_function = print_timer_regions},
        {.name = "cold-loops", .run_on_function = print_cold_loops},
    };
    if (argument_count != 2) return 2;
    return run_passes_on_file(arguments[1], get_default_costs("riscv64"), "mem2reg", PRINTERS,
                              COUNT_OF(PRINTERS));
}
