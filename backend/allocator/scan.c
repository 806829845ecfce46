/* Linear scan, step 3: visits the intervals in order of their start positions, and gives each a
 * register (Poletto and Sarkar, "Linear scan register allocation", 1999).
 *
 *     for each interval, by increasing start:                 scan_intervals
 *         free the registers of intervals that have ended     scan_advance
 *         if a register is free, assign it                    allocate_interval
 *         else spill this interval, or evict another          allocate_blocked_register
 *
 * This file can be read without those that it calls. Take choose_free_register to return any free
 * register, and allocate_blocked_register to spill the interval that ends last.
 *
 * The scan extends the paper in two ways (Wimmer and Franz, "Linear scan register allocation on SSA
 * form", 2010). In a lifetime hole an interval is inactive, and others may use its register. And an
 * interval may get a register for only part of its life; the rest is queued again at a later
 * position, so the scan never backtracks. */
#include "backend/allocator/scan.h"

#include "support/fatal.h"

/* ---- The unhandled intervals ---- */

void scan_enqueue(Scan *scan, Interval *interval, int position) {
    interval->queue_position = position;
    if (position >= array_last(&interval->ranges).to) return;
    QueueEntry *entry =
        scan->free_entries ? scan->free_entries : NEW(scan->allocation->arena, QueueEntry);
    scan->free_entries = entry->next;
    QueueEntry **link = &scan->unhandled[position / POSITIONS_PER_INSTR];
    while (*link && (*link)->position < position) link = &(*link)->next;
    *entry = (QueueEntry){interval, position, *link};
    *link = entry;
}

static QueueEntry dequeue_entry(Scan *scan, QueueEntry **queue) {
    QueueEntry *head = *queue, entry = *head;
    *queue = entry.next;
    head->next = scan->free_entries;
    scan->free_entries = head;
    return entry;
}

/* ---- Expiring old intervals ---- */

/* The first position, from the scan's on, at which `interval` is live; or NO_POSITION. */
static int find_next_live(const Scan *scan, Interval *interval) {
    while (interval->cursor < interval->ranges.count &&
           interval->ranges.items[interval->cursor].to <= scan->position)
        interval->cursor++;
    if (interval->cursor == interval->ranges.count) return NO_POSITION;
    return MAX(interval->ranges.items[interval->cursor].from, scan->position);
}

static void activate_interval(Scan *scan, Interval *interval) {
    Register physical = get_current_register(interval);
    scan->occupants[physical] = interval;
    scan->active_until[physical] =
        MIN(interval->ranges.items[interval->cursor].to, interval->assigned_until);
    scan->active |= REGISTER_BIT(physical);
}

/* `interval` is in a lifetime hole. If the inactive set is full, it loses its register. */
static void deactivate_interval(Scan *scan, Interval *interval) {
    if (scan->inactive_count < MAX_INACTIVE) {
        scan->inactive[scan->inactive_count++] = interval;
    } else {
        interval->assigned_until = scan->position;
        scan_enqueue(scan, interval, find_next_live(scan, interval));
    }
}

/* Removes the inactive intervals that have ended, and activates those that are live again. */
static void update_inactive_set(Scan *scan) {
    for (int i = scan->inactive_count - 1; i >= 0; i--) {
        Interval *interval = scan->inactive[i];
        int live = find_next_live(scan, interval);
        if (live > scan->position && live < interval->assigned_until) continue;
        scan->inactive[i] = scan->inactive[--scan->inactive_count];
        if (live < interval->assigned_until) activate_interval(scan, interval);
    }
}

void scan_advance(Scan *scan, int position) {
    if (position == scan->position) return;
    scan->position = position;
    Interval *in_hole[FIRST_VIRTUAL_REGISTER];
    int in_hole_count = 0;
    FOR_EACH_REGISTER (physical, scan->active) {
        if (position < scan->active_until[physical]) continue;
        Interval *occupant = scan->occupants[physical];
        int live = find_next_live(scan, occupant);
        scan->active &= ~REGISTER_BIT(physical);
        if (live >= occupant->assigned_until) continue; /* expired */
        if (live == position)
            activate_interval(scan, occupant);
        else
            in_hole[in_hole_count++] = occupant;
    }
    update_inactive_set(scan);
    for (int i = 0; i < in_hole_count; i++) deactivate_interval(scan, in_hole[i]);
    const Allocation *allocation = scan->allocation;
    while (scan->next_reservation < allocation->reservations.count &&
           allocation->reservations.items[scan->next_reservation].position < position)
        scan->next_reservation++;
}

/* ---- Assigning a register ---- */

void scan_add_segment(Scan *scan, Interval *interval, Segment segment) {
    segment.decision_position = scan->position;
    if (interval->segments.count && get_current_register(interval) == segment.physical) return;
    if (interval->segments.count) scan->last_split = scan->position;
    if (!interval->segments.capacity) { /* most intervals are never split */
        interval->segments.items = NEW(scan->allocation->arena, Segment);
        interval->segments.capacity = 1;
    }
    array_push(scan->allocation->arena, &interval->segments, segment);
}

void scan_assign_register(Scan *scan, Interval *interval, Segment segment,
                          const FreeUntil *free_until) {
    ASSERT(segment.physical != NO_REGISTER);
    interval->assigned_until = find_assignment_end(scan, interval, segment.physical, free_until);
    segment.from = scan->position;
    scan_add_segment(scan, interval, segment);
    scan->allocation->unused_callee_saved &= ~REGISTER_BIT(segment.physical);
    activate_interval(scan, interval);
    scan_enqueue(scan, interval, interval->assigned_until); /* the remainder, if there is one */
}

static void allocate_interval(Scan *scan, Interval *interval) {
    if (keep_spilled_at_join(scan, interval)) return;
    FreeUntil free_until;
    find_free_until(scan, interval, &free_until);
    /* These are free for the whole interval, and add no save to the prologue. */
    RegisterSet available = scan_get_candidates(scan, interval) & ~scan->active &
                            ~free_until.limited & ~scan->allocation->unused_callee_saved;
    Hints hints = find_hints(scan, interval);
    Register physical = choose_free_register(scan, interval, available, &hints);
    if (physical != NO_REGISTER)
        scan_assign_register(scan, interval, (Segment){.physical = physical}, &free_until);
    else
        allocate_blocked_register(scan, interval, &free_until, &hints);
}

/* ---- The main loop ---- */

static void start_scan(Scan *scan, Allocation *allocation) {
    const MachineFunction *function = allocation->function;
    *scan =
        (Scan){.allocation = allocation, .position = -1, .join.position = -1, .frame_frequency = 1};
    scan->unhandled =
        NEW_ARRAY(allocation->arena, QueueEntry *, allocation->end / POSITIONS_PER_INSTR);
    allocation->unused_callee_saved = function->target->callee_saved;
    FOR_EACH (reservation, allocation->reservations)
        allocation->unused_callee_saved &= ~reservation.registers;
    for (int index = 0; index < allocation->frameless_block_count; index++) {
        const MachineBlock *block = function->blocks.items[index];
        if (block->last->effects & EFFECT_RETURNS) scan->frame_frequency -= block->frequency;
        scan->frameless_end = allocation->spans[index].to;
    }
    scan->frame_frequency = MAX(scan->frame_frequency, 0);
    for (Register id = function->registers.count - 1; id >= FIRST_VIRTUAL_REGISTER; id--) {
        Interval *interval = &allocation->intervals[id];
        if (interval->ranges.count) scan_enqueue(scan, interval, interval->ranges.items[0].from);
    }
}

static void drain_queue(Scan *scan, QueueEntry **queue) {
    while (*queue) {
        QueueEntry entry = dequeue_entry(scan, queue);
        if (entry.interval->queue_position != entry.position) continue; /* stale */
        entry.interval->queue_position = NO_POSITION;
        scan_advance(scan, entry.position);
        int live = find_next_live(scan, entry.interval);
        if (live == scan->position)
            allocate_interval(scan, entry.interval);
        else
            scan_enqueue(scan, entry.interval, live);
    }
}

void scan_intervals(Allocation *allocation) {
    Scan scan;
    start_scan(&scan, allocation);
    FOR_EACH_MACHINE_BLOCK (block, allocation->function) {
        reconsider_at_join(&scan, block);
        for (int position = block->position; position < get_span(allocation, block)->to;
             position += POSITIONS_PER_INSTR)
            drain_queue(&scan, &scan.unhandled[position / POSITIONS_PER_INSTR]);
    }
}
