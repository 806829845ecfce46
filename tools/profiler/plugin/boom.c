/* The contest's RISC-V core: a two-wide out-of-order BOOM with 16 KiB first-level caches, no second
 * level and no prefetcher. docs/performance.md says how it is calibrated.
 *
 * Each instruction is dispatched, issued and retired at the earliest cycle that its operands and
 * the core's resources allow. Cycles are attributed where dispatch stalls, to the instruction that
 * causes the stall (Yasin, "A Top-Down Method for Performance Analysis and Counters Architecture",
 * 2014). */
#include "model.h"

enum { DISPATCH_WIDTH = 2, REORDER_ENTRIES = 64, MISPREDICTION_CYCLES = 12 };
enum { SET_COUNT = 64, WAY_COUNT = 4, MISS_CYCLES = 72, MISSES_IN_FLIGHT = 2 };
enum { ISSUE_WINDOW_CYCLES = 4096, STORE_QUEUE_SIZE = 256 };

typedef enum Port { PORT_INTEGER, PORT_MULTIPLY, PORT_FLOAT, PORT_MEMORY, PORT_COUNT } Port;

static const int PORT_WIDTHS[PORT_COUNT] = {2, 1, 1, 1};
static const struct {
    Port port;
    int latency;
} UNITS[] = {
    [RISCV_ALU] = {PORT_INTEGER, 1},          [RISCV_MULTIPLIER] = {PORT_MULTIPLY, 3},
    [RISCV_DIVIDER] = {PORT_MULTIPLY, 24},    [RISCV_FPU] = {PORT_FLOAT, 4},
    [RISCV_FLOAT_DIVIDER] = {PORT_FLOAT, 16}, [RISCV_LOAD] = {PORT_MEMORY, 4},
    [RISCV_STORE] = {PORT_MEMORY, 1},
};

typedef struct IssueSlot {
    uint64_t cycle;
    uint8_t issued[PORT_COUNT];
} IssueSlot;

typedef struct PendingStore {
    uint64_t address, ready_cycle;
} PendingStore;

/* Until `cycle`, the core may be waiting for `instr`. */
typedef struct Stall {
    Instr *instr;
    Cause cause;
    uint64_t cycle;
} Stall;

/* Times are in cycles. */
static struct {
    CacheLine instr_cache[SET_COUNT][WAY_COUNT], data_cache[SET_COUNT][WAY_COUNT];
    uint64_t miss_done[MISSES_IN_FLIGHT], set_busy[SET_COUNT], miss_count;
    IssueSlot slots[ISSUE_WINDOW_CYCLES];
    PendingStore stores[STORE_QUEUE_SIZE];
    uint64_t register_ready[64], divider_free[2];
    Stall retirement, entry_free[REORDER_ENTRIES];
    Stall long_operation; /* the miss or division that ends last */
    uint64_t dispatch, instr_count;
    int dispatched_count; /* in the cycle `dispatch` */
} core;

static void stall_dispatch(Stall stall) {
    if (stall.cycle <= core.dispatch) return;
    stall.instr->cycles[stall.cause] += stall.cycle - core.dispatch;
    core.dispatch = stall.cycle;
    core.dispatched_count = 0;
}

static uint64_t reserve_port(Port port, uint64_t cycle) {
    for (;; cycle++) {
        IssueSlot *slot = &core.slots[cycle % ISSUE_WINDOW_CYCLES];
        if (slot->cycle != cycle) *slot = (IssueSlot){.cycle = cycle};
        if (slot->issued[port] == PORT_WIDTHS[port]) continue;
        slot->issued[port]++;
        return cycle;
    }
}

/* Two misses overlap, unless they are to the same set. Returns when the line is present. */
static uint64_t access_data_cache(Instr *instr, uint64_t cycle) {
    uint64_t tag = instr->data_address >> LINE_BITS;
    CacheLine *set = core.data_cache[tag % SET_COUNT];
    if (!cache_access_set(set, WAY_COUNT, tag)) {
        uint64_t *buffer = &core.miss_done[core.miss_count++ % MISSES_IN_FLIGHT];
        uint64_t *busy = &core.set_busy[tag % SET_COUNT];
        set->ready_cycle = *busy = *buffer =
            max_cycle(max_cycle(cycle, *buffer), *busy) + MISS_CYCLES;
        instr->miss_count++;
    }
    return max_cycle(cycle, set->ready_cycle);
}

/* A load waits for an earlier store to its address. */
static uint64_t order_after_store(const Instr *instr, uint64_t cycle) {
    PendingStore *store = &core.stores[instr->data_address / 4 % STORE_QUEUE_SIZE];
    if (instr->operation.is_store) *store = (PendingStore){instr->data_address, cycle + 1};
    bool is_forwarded = instr->operation.is_load && store->address == instr->data_address;
    return is_forwarded ? max_cycle(cycle, store->ready_cycle) : cycle;
}

/* Returns the cycle in which its result is ready. */
static uint64_t simulate_instr(Instr *instr) {
    const Operation *operation = &instr->operation;
    Stall *entry_free = &core.entry_free[core.instr_count++ % REORDER_ENTRIES];
    if (core.dispatched_count == DISPATCH_WIDTH)
        stall_dispatch((Stall){instr, CAUSE_THROUGHPUT, core.dispatch + 1});
    stall_dispatch(*entry_free);
    core.dispatched_count++;

    uint64_t operands_ready = 0;
    for (int i = 0; i < 3; i++)
        operands_ready = max_cycle(operands_ready, core.register_ready[operation->sources[i]]);
    uint64_t cycle = max_cycle(core.dispatch + 1, operands_ready);
    int latency = UNITS[operation->unit].latency;
    Cause cause = operands_ready > core.dispatch + 1 ? CAUSE_LATENCY : CAUSE_THROUGHPUT;
    if (operation->unit == RISCV_DIVIDER || operation->unit == RISCV_FLOAT_DIVIDER) {
        uint64_t *divider_free = &core.divider_free[operation->unit == RISCV_FLOAT_DIVIDER];
        cycle = max_cycle(cycle, *divider_free);
        *divider_free = cycle + latency;
        cause = CAUSE_DIVIDER;
    }
    cycle = reserve_port(UNITS[operation->unit].port, cycle);
    if (operation->is_load || operation->is_store) {
        uint64_t issue = order_after_store(instr, cycle);
        cycle = access_data_cache(instr, issue);
        if (cycle > issue) cause = CAUSE_DATA_MISS;
    }

    uint64_t done = cycle + latency;
    if (operation->results[0]) core.register_ready[operation->results[0]] = done;
    if (done > core.retirement.cycle) core.retirement = (Stall){instr, cause, done};
    if ((cause == CAUSE_DATA_MISS || cause == CAUSE_DIVIDER) && done > core.long_operation.cycle)
        core.long_operation = (Stall){instr, cause, done};
    *entry_free = core.retirement;
    return done;
}

static void simulate_block(Block *block, uint64_t next_address) {
    Instr *first = block->instrs, *last = &block->instrs[block->instr_count - 1];
    for (uint64_t tag = first->address >> LINE_BITS; tag <= (block->end_address - 1) >> LINE_BITS;
         tag++)
        if (!cache_access_set(core.instr_cache[tag % SET_COUNT], WAY_COUNT, tag))
            stall_dispatch((Stall){first, CAUSE_INSTR_MISS, core.dispatch + MISS_CYCLES});
    uint64_t done = 0;
    for (Instr *instr = first; instr <= last; instr++) done = simulate_instr(instr);
    if (predictor_mispredicts(block, next_address)) {
        /* A branch that waits for a miss or a division is not charged for that wait. */
        if (core.long_operation.cycle < done) stall_dispatch(core.long_operation);
        /* The last two cycles of the penalty are the next instruction's dispatch and issue. */
        stall_dispatch((Stall){last, CAUSE_MISPREDICTION, done + MISPREDICTION_CYCLES - 2});
    } else if (next_address != block->end_address) {
        core.dispatched_count = DISPATCH_WIDTH;
    }
}

const Model BOOM_MODEL = {"boom", riscv_decode, simulate_block};
