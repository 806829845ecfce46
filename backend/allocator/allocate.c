/* Register allocation by linear scan. docs/backend.md works through an example.
 *
 * Read the allocator in three parts, each of which refines the one before:
 *
 *     1. plain linear scan    linearise.c  intervals.c  scan.c  resolve.c  parallel_move.c
 *     2. splitting            uses.c  free_until.c  split.c  slots.c
 *     3. spill placement      placement.c  regions.c
 *
 * coalesce.c and hints.c only avoid moves, demote.c only bounds the compile time, and checker.c and
 * explain.c change nothing. */
#include "backend/allocator/allocation.h"
#include "backend/allocator/allocator.h"
#include "backend/mir/observe.h"
#include "backend/passes/passes.h"
#include "support/fatal.h"

static void choose_register_file(Allocation *allocation) {
    const Target *target = allocation->function->target;
    bool is_minimal = allocation->function->module->options->minimum_registers;
    for (int i = 0; i < target->allocation_count; i++) {
        Register physical = target->allocation_order[i];
        if (!is_minimal || register_set_has(target->minimum_registers, physical))
            allocation->allocatable[register_get_class(physical)] |= REGISTER_BIT(physical);
    }
}

Checker *allocate_unchecked(MachineFunction *function) {
    const BackendOptions *options = function->module->options;
    Allocation allocation = {.function = function, .arena = function->scratch};
    choose_register_file(&allocation);
    while (bitset_next(machine_get_liveness(function)->over_budget, 0) >= 0)
        demote_over_budget_values(function);
    allocation.liveness = *machine_get_liveness(function);

    /* Step 1: linearise. */
    regions_sort_blocks(&allocation);
    number_instructions(&allocation);
    regions_compute_spans(&allocation);

    /* Step 2: build the intervals. That may commute operands, so the checker's copy comes after. */
    intervals_build_ranges(&allocation);
    Checker *checker = options->verify_allocation ? checker_create(function) : nullptr;
    observe_machine_ir(function);
    coalesce_intervals(&allocation);
    intervals_add_uses(&allocation);

    /* Step 3: scan. */
    scan_intervals(&allocation);
    assign_spill_slots(&allocation);

    /* Step 4: resolve. */
    resolve_allocation(&allocation);
    if (options->optimise) remove_redundant_copies(function, allocation.has_spills);
    observe_allocated(function);
    if (is_observed(function)) explain_intervals(&allocation);
    return checker;
}

void allocate_registers(MachineFunction *function) {
    Checker *checker = allocate_unchecked(function);
    const char *error = checker ? checker_find_error(checker) : nullptr;
    if (error) internal_error("invalid register allocation: %s", error);
}
