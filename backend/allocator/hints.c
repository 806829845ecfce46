/* Register hints: chooses, among the free registers, one that saves a move.
 *
 *     v1:a0 = entry                 addiw a0, a0, 1
 *     v2 = addiw v1, 1        =>    ret
 *     ret v2:a0
 *
 * An interval is hinted towards the register that it had before a split, those that its fixed
 * operands name, and that of a move-related interval. Hints never affect correctness. */
#include "backend/allocator/placement.h"
#include "backend/allocator/scan.h"

enum { MAX_USES_AHEAD = 8 };

static Register get_last_register(const Interval *interval) {
    for (int i = interval->segments.count - 1; i >= 0 && i >= interval->segments.count - 2; i--)
        if (interval->segments.items[i].physical != NO_REGISTER)
            return interval->segments.items[i].physical;
    return NO_REGISTER;
}

/* The register at a `position` that the scan has passed; NO_REGISTER if it is not live there. */
static Register get_register_at_earlier(const Interval *interval, int position) {
    return interval_covers(interval, position) ? interval_get_register_at(interval, position)
                                               : NO_REGISTER;
}

/* The register that `interval` must be in again for the innermost loop's next iteration, if any. */
static Register get_header_register(const Scan *scan, const Interval *interval) {
    const MachineLoop *loop = get_block_at(scan->allocation, scan->position)->loop;
    if (!loop || loop->header->position >= scan->position) return NO_REGISTER;
    return get_register_at_earlier(interval, loop->header->position);
}

Register get_incumbent_register(const Scan *scan, const Interval *interval) {
    if (!interval->segments.count) return NO_REGISTER;
    Register current = interval_covers(interval, scan->position - 1)
                           ? get_current_register(interval)
                           : NO_REGISTER;
    if (scan->position != scan->join.position) return current;
    Register bypassing = get_register_at_earlier(interval, scan->join.bypass_end);
    if (bypassing == NO_REGISTER) return current;
    bool is_better = current == NO_REGISTER || scan->join.is_bypass_hotter ||
                     bypassing == get_header_register(scan, interval);
    return is_better ? bypassing : current;
}

Hints find_hints(const Scan *scan, const Interval *interval) {
    const Allocation *allocation = scan->allocation;
    const BlockSpan *span = get_span(allocation, get_block_at(allocation, scan->position));
    float move_frequency = span->from == scan->position
                               ? span->flow
                               : get_block_at(allocation, scan->position)->frequency;
    Hints hints = {.count = 0};
    if (interval->segments.count) {
        Register earlier[] = {get_incumbent_register(scan, interval),
                              get_header_register(scan, interval), get_last_register(interval)};
        for (int i = 0; i < COUNT_OF(earlier); i++)
            if (earlier[i] != NO_REGISTER && (i == 0 || earlier[i] != earlier[i - 1]))
                hints.items[hints.count++] = (Hint){earlier[i], move_frequency / 4};
    }
    int first = interval->segments.count ? interval_find_use(interval, scan->position) : 0;
    int last = MIN(first + MAX_USES_AHEAD, interval->uses.count);
    for (int i = first; i < last && hints.count < MAX_HINTS - 1; i++) {
        UsePosition use = interval->uses.items[i];
        if (use.fixed != NO_REGISTER)
            hints.items[hints.count++] =
                (Hint){use.fixed, get_block_at(allocation, use.position)->frequency / 2};
    }
    if (interval->move_related) {
        Register related = get_last_register(get_interval(allocation, interval->move_related));
        if (related != NO_REGISTER) hints.items[hints.count++] = (Hint){related, 0};
    }
    return hints;
}

static Register find_first_in_order(const Scan *scan, RegisterSet registers) {
    const Register *physical = scan->allocation->function->target->allocation_order;
    while (!register_set_has(registers, *physical)) physical++;
    return *physical;
}

/* A value that must be moved into one of a loop's phis should not occupy another phi's register:
 * the moves on the back edge would form a cycle, which costs an extra move. */
static RegisterSet find_cycle_risks(const Scan *scan, const Interval *interval) {
    const Allocation *allocation = scan->allocation;
    const MachineLoop *loop = get_block_at(allocation, scan->position)->loop;
    if (!interval->move_related || !loop) return 0;
    RegisterSet risks = 0;
    int count = 0;
    FOR_EACH_MACHINE_PHI (phi, loop->header) {
        Register physical = get_last_register(get_interval(allocation, phi->operands[0].id));
        if (physical != NO_REGISTER) risks |= REGISTER_BIT(physical);
        if (++count == FIRST_VIRTUAL_REGISTER) break;
    }
    return risks;
}

RegisterSet get_join_reservations(const Scan *scan) {
    return scan->position == scan->join.position ? scan->join.reserved : 0;
}

/* Removes `avoided` from `registers`, unless that leaves none. */
static RegisterSet avoid_registers(RegisterSet registers, RegisterSet avoided) {
    return registers & ~avoided ? registers & ~avoided : registers;
}

Register choose_free_register(const Scan *scan, const Interval *interval, RegisterSet available,
                              const Hints *hints) {
    Register incumbent = get_incumbent_register(scan, interval);
    if (incumbent != NO_REGISTER)
        available &= REGISTER_BIT(incumbent);
    else
        available = avoid_registers(available, get_join_reservations(scan));
    if (!available) return NO_REGISTER;
    FOR_EACH (hint, *hints)
        if (register_set_has(available, hint.physical)) return hint.physical;
    available = avoid_registers(available, find_cycle_risks(scan, interval));
    return find_first_in_order(scan, avoid_registers(available, scan->allocation->fixed_uses));
}

/* ---- Joins ---- */

/* The scan enters a block with the registers as the block before it left them, but control may come
 * mostly by another edge. Values that have changed register since then are queued again, so that
 * they can return to the earlier one. */
void reconsider_at_join(Scan *scan, const MachineBlock *block) {
    Join join = {.position = block->position};
    float hottest = 0;
    FOR_EACH (edge, block->predecessors) {
        float frequency = machine_get_edge_frequency(edge.block, edge.index);
        if (edge.block->index >= block->index - 1 || frequency <= hottest) continue;
        hottest = frequency;
        join.bypass_end = get_span(scan->allocation, edge.block)->to - 1;
    }
    if (!join.bypass_end || join.bypass_end >= scan->last_split || machine_is_header(block)) return;
    join.is_bypass_hotter = 2 * hottest >= block->frequency;
    scan->join = join;
    scan_advance(scan, block->position);
    FOR_EACH_REGISTER (physical, scan->active) {
        Interval *occupant = scan->occupants[physical];
        Register incumbent = get_incumbent_register(scan, occupant);
        if ((incumbent == physical || incumbent == NO_REGISTER) &&
            !spill_reaches_back_edge(scan->allocation, occupant, block))
            continue;
        scan->active &= ~REGISTER_BIT(physical);
        occupant->assigned_until = block->position;
        scan_enqueue(scan, occupant, block->position);
    }
    for (const QueueEntry *entry = scan->unhandled[block->position / POSITIONS_PER_INSTR]; entry;
         entry = entry->next) {
        Register incumbent = get_incumbent_register(scan, entry->interval);
        if (incumbent != NO_REGISTER) scan->join.reserved |= REGISTER_BIT(incumbent);
    }
}
