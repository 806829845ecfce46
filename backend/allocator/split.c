/* Interval splitting: what the scan does when no register is free for a whole interval (Wimmer and
 * Mössenböck, "Optimized interval splitting in a linear scan register allocator", 2005).
 *
 *     plain linear scan:   x  |------------- stack -------------|
 *     with splitting:      x  |-- a0 --|-- stack --|---- a2 ----|
 *
 * Plain linear scan spills one whole interval, the one that ends last. Here an interval is spilled
 * only until a later use, where it re-enters the unhandled queue and may get any register.
 *
 * Each register has a cost: that of spilling its occupant, of moving into it, of splitting this
 * interval where the register is next needed, and of saving it in the prologue. The cheapest is
 * assigned, unless spilling this interval is cheaper still. Costs are in instructions executed per
 * call of the function, and placement.c estimates them. */
#include "backend/allocator/placement.h"
#include "backend/allocator/scan.h"
#include "support/fatal.h"

/* A save and a restore, discounted because later intervals can then use the register at no cost. */
static constexpr float SAVE_COST = 1.5f;
static constexpr float MIN_SPILLED_FRACTION = 0.6f;

/* ---- Costs ---- */

static bool needs_register_now(const Scan *scan, const Interval *interval) {
    int start = get_instr_start(scan->position);
    for (int i = interval_find_use(interval, start); i < interval->uses.count; i++) {
        UsePosition use = interval->uses.items[i];
        if (use.position >= start + POSITIONS_PER_INSTR) break;
        if (use.needs_register) return true;
    }
    return false;
}

/* Spilling a value whose next use is near gains little, because its reload evicts another. So the
 * cost is multiplied by 4 at distance 0, and by a factor that tends to 1 as the distance grows. */
static float get_weighted_spill_cost(const Scan *scan, const Interval *interval) {
    SpillPlan plan = spill_compute_plan(scan->allocation, interval, scan->position);
    return plan.cost * (1 + 12 / ((float)plan.distance + 4));
}

/* The cost of continuing in a different register. In a loop the value has to move back as well. */
static float get_move_cost(const Scan *scan, const Interval *interval) {
    if (get_incumbent_register(scan, interval) == NO_REGISTER) return 0;
    const MachineBlock *block = get_block_at(scan->allocation, scan->position);
    if (block->position == scan->position && machine_is_header(block))
        return get_span(scan->allocation, block)->flow;
    bool moves_back = block->loop && interval_covers(interval, block->loop->header->position);
    return moves_back ? 2 * block->frequency : block->frequency;
}

typedef struct Candidate {
    Register physical;
    float cost;
} Candidate;

static Candidate find_cheapest_register(const Scan *scan, const Interval *interval,
                                        RegisterSet candidates, const FreeUntil *free_until,
                                        const Hints *hints) {
    const Target *target = scan->allocation->function->target;
    const MachineBlock *block = get_block_at(scan->allocation, scan->position);
    Candidate best = {NO_REGISTER, 0};
    Register incumbent = get_incumbent_register(scan, interval);
    int cached_limit = -1; /* most registers end at the same call */
    float split_cost = 0, move_cost = get_move_cost(scan, interval);
    for (int i = 0; i < target->allocation_count; i++) {
        Register physical = target->allocation_order[i];
        if (!register_set_has(candidates, physical)) continue;
        float cost = physical == incumbent ? 0 : move_cost;
        if (register_set_has(free_until->limited, physical)) {
            int limit = free_until->positions[physical];
            if (get_instr_start(limit) <= scan->position) continue;
            if (limit != cached_limit)
                split_cost = spill_compute_plan(scan->allocation, interval, limit).cost;
            cached_limit = limit;
            cost += split_cost;
        }
        if (physical != incumbent && register_set_has(get_join_reservations(scan), physical))
            cost += get_span(scan->allocation, block)->flow / 2;
        if (register_set_has(scan->allocation->unused_callee_saved, physical))
            cost += SAVE_COST * scan->frame_frequency;
        FOR_EACH (hint, *hints)
            if (hint.physical == physical) cost -= hint.saving;
        if (best.physical != NO_REGISTER && cost >= best.cost) continue;
        if (register_set_has(scan->active, physical)) {
            if (needs_register_now(scan, scan->occupants[physical])) continue;
            cost += get_weighted_spill_cost(scan, scan->occupants[physical]);
        }
        if (best.physical == NO_REGISTER || cost < best.cost) best = (Candidate){physical, cost};
    }
    return best;
}

/* Whether the value would be loaded into the register only to lose it again before any use. */
static bool is_useless_reload(const Scan *scan, const Interval *interval, Register physical,
                              const FreeUntil *free_until) {
    bool is_loaded = interval->segments.count ? get_current_register(interval) == NO_REGISTER
                                              : interval->is_constant;
    return is_loaded && register_set_has(free_until->limited, physical) &&
           interval_find_use(interval, scan->position) ==
               interval_find_use(interval, get_instr_start(free_until->positions[physical]));
}

/* ---- Splitting and spilling ---- */

static void add_spilled_segment(Scan *scan, Interval *interval, Segment segment) {
    while (interval->segments.count && array_last(&interval->segments).from >= segment.from)
        interval->segments.count--;
    scan_add_segment(scan, interval, segment);
}

/* Since the loop's header the value has had one register. It now keeps that only from the first to
 * the last use in each block, so that nothing is reloaded on the back edge. */
static void split_around_uses(Scan *scan, Interval *interval, const MachineLoop *loop,
                              Segment spilled) {
    const Allocation *allocation = scan->allocation;
    Segment loaded = array_last(&interval->segments);
    spilled.from = allocation->loop_spans[loop->id].from;
    add_spilled_segment(scan, interval, spilled);
    int first = interval_find_use(interval, spilled.from);
    int end = interval_find_use(interval, get_instr_start(scan->position));
    const MachineBlock *loaded_in = nullptr;
    for (int i = first; i < end; i++) {
        UsePosition use = interval->uses.items[i];
        if (!use.needs_register) continue;
        loaded.from = get_instr_start(use.position);
        if (get_block_at(allocation, use.position) == loaded_in)
            interval->segments.count--; /* the spill after the previous use */
        loaded_in = get_block_at(allocation, use.position);
        scan_add_segment(scan, interval, loaded);
        spilled.from = loaded.from + POSITIONS_PER_INSTR;
        scan_add_segment(scan, interval, spilled);
    }
}

static void spill_interval(Scan *scan, Interval *interval, SegmentReason reason, Register other) {
    const Allocation *allocation = scan->allocation;
    SpillPlan plan = spill_compute_plan(allocation, interval, scan->position);
    Segment segment = {spill_find_start(allocation, interval, scan->position), NO_REGISTER, reason,
                       other, 0};
    if (plan.split_around_uses_in)
        split_around_uses(scan, interval, plan.split_around_uses_in, segment);
    else
        add_spilled_segment(scan, interval, segment);
    interval->is_spilled = scan->allocation->has_spills = true;
    scan_enqueue(scan, interval,
                 plan.arm_end != NO_POSITION
                     ? plan.arm_end
                     : spill_find_reload(allocation, interval, segment.from, scan->position));
}

int find_assignment_end(const Scan *scan, const Interval *interval, Register physical,
                        const FreeUntil *free_until) {
    const Allocation *allocation = scan->allocation;
    int end = free_until->end;
    /* If the value must leave the register, it should do so before entering a loop. */
    if (register_set_has(free_until->limited, physical))
        end = hoist_split_position(allocation, scan->position, free_until->positions[physical]);
    /* To keep a reloaded value in its register past a join, every other path would reload too. */
    bool is_reload = interval->segments.count && get_current_register(interval) == NO_REGISTER;
    if (!is_reload) return end;
    return MIN(end, spill_find_arm_end(allocation, scan->position, scan->position, end));
}

/* Gives `physical` to `interval`, first spilling any interval that is active in it. */
static void evict_and_assign(Scan *scan, Interval *interval, Register physical,
                             const FreeUntil *free_until) {
    Segment segment = {.physical = physical, .reason = REASON_FREE};
    if (register_set_has(scan->active, physical)) {
        segment.reason = REASON_EVICTS;
        segment.other = scan->occupants[physical]->leader;
        spill_interval(scan, scan->occupants[physical], REASON_EVICTED, interval->leader);
    }
    scan_assign_register(scan, interval, segment, free_until);
}

void allocate_blocked_register(Scan *scan, Interval *interval, const FreeUntil *free_until,
                               const Hints *hints) {
    const Allocation *allocation = scan->allocation;
    RegisterSet all = allocation->allocatable[interval->class];
    Candidate best = find_cheapest_register(scan, interval, scan_get_candidates(scan, interval),
                                            free_until, hints);
    if (needs_register_now(scan, interval)) {
        if (best.physical == NO_REGISTER)
            best = find_cheapest_register(scan, interval, all, free_until, hints);
        if (best.physical == NO_REGISTER)
            internal_error("the instruction at position %d of %s needs more registers than exist",
                           scan->position, allocation->function->symbol->name);
    } else if (best.physical == NO_REGISTER ||
               best.cost >= get_weighted_spill_cost(scan, interval) ||
               is_useless_reload(scan, interval, best.physical, free_until)) {
        bool has_free_caller_saved =
            all & ~allocation->function->target->callee_saved & ~scan->active;
        spill_interval(scan, interval, has_free_caller_saved ? REASON_CLOBBERED : REASON_PRESSURE,
                       0);
        return;
    }
    evict_and_assign(scan, interval, best.physical, free_until);
}

/* Reloading on the edges would be no cheaper than at the next use, except before a loop. */
bool keep_spilled_at_join(Scan *scan, Interval *interval) {
    if (!interval->is_spilled) return false;
    const MachineBlock *block = get_block_at(scan->allocation, scan->position);
    if (block->position != scan->position || machine_is_header(block)) return false;
    bool is_mostly_spilled =
        get_current_register(interval) != NO_REGISTER &&
        spill_get_fraction_on_entry(scan->allocation, interval, block) > MIN_SPILLED_FRACTION;
    if (!is_mostly_spilled && !spill_reaches_back_edge(scan->allocation, interval, block))
        return false;
    spill_interval(scan, interval, REASON_SPILLED_ON_ENTRY, 0);
    return true;
}
