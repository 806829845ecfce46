/* The state of the linear scan. Each `interval` parameter is live at the scan's position, except
 * that of scan_enqueue. */
#pragma once

#include "backend/allocator/allocation.h"

/* These bound the work per interval. Beyond them, the interval is split and queued again. */
enum { MAX_INACTIVE = 96, MAX_RANGES_AHEAD = 128 };
enum { MAX_HINTS = 6 };

typedef struct QueueEntry {
    Interval *interval;
    int position; /* the entry is stale if this differs from interval->queue_position */
    struct QueueEntry *next;
} QueueEntry;

/* The latest block with an incoming edge that bypasses the block before it; see hints.c. */
typedef struct Join {
    int position;
    int bypass_end;        /* the last position before the hottest such edge */
    bool is_bypass_hotter; /* than all the other incoming edges together */
    RegisterSet reserved;  /* for the values that occupy them on that edge */
} Join;

typedef struct Scan {
    Allocation *allocation;
    int position;
    /* Unhandled: a bucket queue by instruction number, each bucket sorted by position. */
    QueueEntry **unhandled;
    QueueEntry *free_entries;
    /* Active: live at `position`, and in a register. Both arrays are indexed by that register. */
    RegisterSet active;
    Interval *occupants[FIRST_VIRTUAL_REGISTER];
    int active_until[FIRST_VIRTUAL_REGISTER];
    /* Inactive: assigned a register, but in a lifetime hole at `position`. */
    Interval *inactive[MAX_INACTIVE];
    int inactive_count;

    Join join;
    int last_split;        /* the latest position at which a value changed its location */
    int next_reservation;  /* the index of the first at or after `position` */
    int frameless_end;     /* no callee-saved register is assigned before this position */
    float frame_frequency; /* the estimated frequency of the prologue */
} Scan;

/* Where each register is next needed by something else while an interval is live. */
typedef struct FreeUntil {
    int end;             /* the analysis stops at this position */
    RegisterSet limited; /* the registers that are needed before `end` */
    int positions[FIRST_VIRTUAL_REGISTER];
} FreeUntil;

typedef struct Hint {
    Register physical;
    float saving; /* in instructions executed */
} Hint;

typedef struct Hints {
    Hint items[MAX_HINTS];
    int count;
} Hints;

/* The register of the last segment so far, or NO_REGISTER. */
static inline Register get_current_register(const Interval *interval) {
    return interval->segments.count ? array_last(&interval->segments).physical : NO_REGISTER;
}

/* The registers that `interval` should be allocated from at the scan's position. */
static inline RegisterSet scan_get_candidates(const Scan *scan, const Interval *interval) {
    RegisterSet all = scan->allocation->allocatable[interval->class];
    if (scan->position >= scan->frameless_end) return all;
    return all & ~scan->allocation->function->target->callee_saved;
}

/* ---- Plain linear scan (scan.c) ---- */

void scan_enqueue(Scan *scan, Interval *interval, int position);

/* Moves the scan forward, and updates the active and inactive sets. */
void scan_advance(Scan *scan, int position);

void scan_add_segment(Scan *scan, Interval *interval, Segment segment);

/* Starts `segment` at the scan's position. No other interval may be using its register. */
void scan_assign_register(Scan *scan, Interval *interval, Segment segment,
                          const FreeUntil *free_until);

/* ---- Splitting (free_until.c and split.c) ---- */

void find_free_until(const Scan *scan, const Interval *interval, FreeUntil *free_until);

/* The position at which `interval` must release `physical`: its end, or a split position. */
int find_assignment_end(const Scan *scan, const Interval *interval, Register physical,
                        const FreeUntil *free_until);

/* Spills `interval`, or gives it a register that has a cost, evicting any occupant. */
void allocate_blocked_register(Scan *scan, Interval *interval, const FreeUntil *free_until,
                               const Hints *hints);

/* Spills `interval` and returns true if a block starts here that it mostly enters spilled. */
bool keep_spilled_at_join(Scan *scan, Interval *interval);

/* ---- Avoiding moves (hints.c) ---- */

/* The register in which `interval` can continue without a move, or NO_REGISTER. */
Register get_incumbent_register(const Scan *scan, const Interval *interval);

/* The registers in which `interval` would save a move, the most likely first. */
Hints find_hints(const Scan *scan, const Interval *interval);

/* The best of `available`; NO_REGISTER if it is empty, or lacks the incumbent register. */
Register choose_free_register(const Scan *scan, const Interval *interval, RegisterSet available,
                              const Hints *hints);

/* Queues the active intervals that have another register on the hottest edge into `block`. */
void reconsider_at_join(Scan *scan, const MachineBlock *block);
RegisterSet get_join_reservations(const Scan *scan);
