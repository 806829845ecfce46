/* The register allocator's data structures. allocate.c shows its steps in order.
 *
 * The blocks are put in a linear order and their instructions numbered. A block's label and its
 * phis share one number, and every other instruction has its own, with three positions:
 *
 *        moves     READ                       WRITE         moves     AFTER
 *     ----|---------|--------------------------|--------------|---------|---->
 *                uses, early and tied      definitions              fixed
 *                definitions                                        definitions
 *
 * The moves on either side satisfy fixed and tied operands, so their values may be in any location,
 * and a fixed register is reserved for one position only. */
#pragma once

#include <limits.h>

#include "backend/allocator/checker.h"
#include "backend/mir/liveness.h"
#include "backend/mir/target.h"

enum { AT_READ, AT_WRITE, AT_AFTER, POSITIONS_PER_INSTR = 4, NO_POSITION = INT_MAX };

/* The first position of the same instruction: the only kind at which an interval is split. */
static inline int get_instr_start(int position) {
    return position - position % POSITIONS_PER_INSTR;
}

/* Binary search: sets `index` to that of the first item for which `is_reached`, an expression in
 * `index`, holds; or to the number of items. It must hold for all the later items too. */
#define ARRAY_FIND_FIRST(index, array, is_reached)                                                 \
    do {                                                                                           \
        int low = 0, high = (array).count;                                                         \
        while (low < high) {                                                                       \
            index = (low + high) / 2;                                                              \
            if (is_reached)                                                                        \
                high = index;                                                                      \
            else                                                                                   \
                low = index + 1;                                                                   \
        }                                                                                          \
        index = low;                                                                               \
    } while (0)

typedef struct LiveRange {
    int from, to; /* half-open: `to` is excluded */
} LiveRange;

/* A use or a definition. */
typedef struct UsePosition {
    int position;
    Register fixed : 8;
    bool needs_register, is_definition;
} UsePosition;

/* Why a segment has its location. */
typedef enum SegmentReason : uint8_t {
    REASON_FREE,             /* the register was free */
    REASON_EVICTS,           /* `other` was evicted from the register */
    REASON_EVICTED,          /* spilled, because `other` took its register */
    REASON_CLOBBERED,        /* spilled, because an instruction clobbers the free registers */
    REASON_PRESSURE,         /* spilled, because every occupant costs more to spill */
    REASON_SPILLED_ON_ENTRY, /* spilled, as it already is on most edges into the block */
} SegmentReason;

/* The location of a value from `from` until the next segment. Each split adds one. */
typedef struct Segment {
    int from;
    Register physical : 8; /* or NO_REGISTER if it is spilled */
    SegmentReason reason;
    Register other;
    int decision_position;
} Segment;

/* The live interval of one virtual register, or of several that were coalesced. */
typedef struct Interval {
    /* Sorted. Adjacent ranges stay separate if they belong to different virtual registers. */
    ARRAY(LiveRange) ranges;
    ARRAY(UsePosition) uses;
    ARRAY(Segment) segments;
    Register leader;       /* of the coalesced interval, as in union-find */
    Register move_related; /* a register that it could not be coalesced with, or 0 */
    RegisterClass class;
    uint8_t size;
    bool is_constant;
    bool is_spilled;  /* anywhere */
    float store_cost; /* the frequency of its definitions */
    int slot;
    /* The state of the scan. */
    int cursor;         /* the first range that ends after the scan's position */
    int assigned_until; /* where the last segment releases its register */
    int queue_position; /* its position in the unhandled queue */
} Interval;

/* Registers that operands fix or instructions clobber at one position. */
typedef struct Reservation {
    RegisterSet registers;
    int position;
    int next_with_new_register; /* index of the next with a register that this one lacks */
} Reservation;

typedef struct BlockSpan {
    int from, to;
    float flow; /* the total frequency of the forward edges that cross `from` */
    int colder; /* the nearest earlier block with a lower flow, by COLDER_RATIO, or -1 */
} BlockSpan;

typedef struct Allocation {
    MachineFunction *function;
    Arena *arena;
    RegisterSet allocatable[CLASS_COUNT];
    int frameless_block_count; /* the first blocks, which need no stack frame */
    int first_cold_block;      /* the index at which the cold region starts */
    int end;                   /* of all positions */
    int *block_indexes;        /* by instruction number */
    BlockSpan *spans;          /* by block index */
    LiveRange *loop_spans;     /* by loop id, excluding cold blocks */
    Liveness liveness;
    Interval *intervals;             /* by register */
    RegisterSet unused_callee_saved; /* using one adds a save and a restore */
    bool has_spills;
    ARRAY(Reservation) reservations;
    RegisterSet fixed_uses; /* every register that is fixed by some use */
} Allocation;

static inline Interval *get_interval(const Allocation *allocation, Register id) {
    return &allocation->intervals[allocation->intervals[id].leader];
}

static inline MachineBlock *get_block_at(const Allocation *allocation, int position) {
    int index = allocation->block_indexes[position / POSITIONS_PER_INSTR];
    return allocation->function->blocks.items[index];
}

static inline const BlockSpan *get_span(const Allocation *allocation, const MachineBlock *block) {
    return &allocation->spans[block->index];
}

/* ---- Part 1: plain linear scan ---- */

void number_instructions(Allocation *allocation);
void intervals_build_ranges(Allocation *allocation);
void scan_intervals(Allocation *allocation);

/* Rewrites the operands, and inserts every move, spill and reload. */
void resolve_allocation(Allocation *allocation);

/* The position at which `operand` is written, and the one whose location it reads. */
int get_definition_position(const MachineInstr *instr, const MachineOperand *operand);
int get_use_position(const MachineInstr *instr, const MachineOperand *operand);

/* The index of the first range that ends after `position`, or the number of ranges. */
int interval_find_range(const Interval *interval, int position);

bool interval_covers(const Interval *interval, int position);

/* NO_REGISTER if `interval` is spilled at `position`, which it must cover. */
Register interval_get_register_at(const Interval *interval, int position);

/* ---- Part 2: splitting (see also scan.h) ---- */

void intervals_add_uses(Allocation *allocation); /* and the reservations */
void assign_spill_slots(Allocation *allocation);

/* The index of the first use position at or after `position`, or the number of use positions. */
int interval_find_use(const Interval *interval, int position);

/* ---- Part 3: spill placement (see also placement.h) ---- */

void regions_sort_blocks(Allocation *allocation);
void regions_compute_spans(Allocation *allocation); /* requires numbered instructions */

/* ---- Independent of the three parts ---- */

void coalesce_intervals(Allocation *allocation);

/* Keeps each register of Liveness.over_budget in memory between blocks. */
void demote_over_budget_values(MachineFunction *function);

/* Reports every segment to the observer. */
void explain_intervals(const Allocation *allocation);

/* Allocates without running the checker. If the options request one, returns it ready to run. */
Checker *allocate_unchecked(MachineFunction *function);
