/* Splitting: computes how long each register is free for an interval, which is the freeUntilPos
 * array of Wimmer and Mössenböck. A register is free until an instruction fixes or clobbers it, or
 * until an inactive interval that has it becomes live again. Neither matters within a lifetime hole
 * of this interval. */
#include "backend/allocator/scan.h"

static void add_limit(FreeUntil *free_until, Register physical, int position) {
    if (register_set_has(free_until->limited, physical) &&
        free_until->positions[physical] <= position)
        return;
    free_until->limited |= REGISTER_BIT(physical);
    free_until->positions[physical] = position;
}

static void limit_by_reservations(const Scan *scan, const Interval *interval,
                                  FreeUntil *free_until) {
    const Allocation *allocation = scan->allocation;
    const Reservation *reservations = allocation->reservations.items;
    int index = scan->next_reservation, count = allocation->reservations.count;
    for (int i = interval->cursor; i < interval->ranges.count && index < count; i++) {
        LiveRange range = interval->ranges.items[i];
        if (range.from >= free_until->end) return;
        if (reservations[index].position < range.from)
            ARRAY_FIND_FIRST(index, allocation->reservations,
                             reservations[index].position >= range.from);
        for (; index < count && reservations[index].position < MIN(range.to, free_until->end);
             index = reservations[index].next_with_new_register) {
            RegisterSet added =
                reservations[index].registers & allocation->allocatable[interval->class];
            FOR_EACH_REGISTER (physical, added & ~free_until->limited)
                add_limit(free_until, physical, reservations[index].position);
        }
    }
}

/* The first position before `end` at which both are live, or NO_POSITION. */
static int find_first_overlap(const Interval *interval, const Interval *other, int end) {
    int i = interval->cursor, j = other->cursor;
    while (i < interval->ranges.count && j < other->ranges.count) {
        LiveRange a = interval->ranges.items[i], b = other->ranges.items[j];
        int from = MAX(a.from, b.from);
        if (from >= end) break;
        if (from < MIN(a.to, b.to)) return from;
        if (a.to <= b.to)
            i++;
        else
            j = interval_find_range(other, a.from);
    }
    return NO_POSITION;
}

void find_free_until(const Scan *scan, const Interval *interval, FreeUntil *free_until) {
    int horizon = interval->cursor + MAX_RANGES_AHEAD;
    free_until->end = horizon < interval->ranges.count
                          ? get_instr_start(interval->ranges.items[horizon].from)
                          : array_last(&interval->ranges).to;
    if (scan->position < scan->frameless_end)
        free_until->end = MIN(free_until->end, scan->frameless_end);
    free_until->limited = 0;
    limit_by_reservations(scan, interval, free_until);
    for (int i = 0; i < scan->inactive_count; i++) {
        const Interval *other = scan->inactive[i];
        if (other->class != interval->class) continue;
        int overlap =
            find_first_overlap(interval, other, MIN(free_until->end, other->assigned_until));
        if (overlap != NO_POSITION) add_limit(free_until, get_current_register(other), overlap);
    }
}
