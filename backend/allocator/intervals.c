/* Linear scan, step 2: builds each virtual register's live interval, the ranges of positions at
 * which it holds a value that may still be read.
 *
 * One backward traversal builds all the ranges (Wimmer and Franz, "Linear scan register allocation
 * on SSA form", 2010). A register that is live out of a block, or used in it, is assumed to be live
 * from the block's start; its definition, if it is in the block, shortens that range. */
#include "backend/allocator/allocation.h"

/* ---- Ranges, which are written from the back of their arrays towards the front ---- */

static void create_intervals(Allocation *allocation) {
    const MachineFunction *function = allocation->function;
    int count = function->registers.count, range_count = count;
    for (Register id = 0; id < count; id++) range_count += allocation->liveness.live_in_count[id];
    LiveRange *storage = NEW_ARRAY(allocation->arena, LiveRange, range_count);
    allocation->intervals = NEW_ARRAY(allocation->arena, Interval, count);
    for (Register id = FIRST_VIRTUAL_REGISTER; id < count; id++) {
        Interval *interval = &allocation->intervals[id];
        storage += allocation->liveness.live_in_count[id] + 1;
        interval->ranges.items = storage;
        interval->leader = id;
        interval->class = machine_get_register(function, id)->class;
        interval->size = machine_get_register(function, id)->size;
        interval->is_constant = bitset_has(allocation->liveness.constants, id);
    }
}

static void add_range(Interval *interval, int from, int to) {
    LiveRange *first = interval->ranges.items;
    if (interval->ranges.count && first->from <= to) {
        *first = (LiveRange){MIN(from, first->from), MAX(to, first->to)};
        return;
    }
    *--interval->ranges.items = (LiveRange){from, to};
    interval->ranges.capacity = ++interval->ranges.count;
}

/* Whether `interval` is used later in the block that starts at `from`, or is live out of it. */
static bool is_live(const Interval *interval, int from) {
    return interval->ranges.count && interval->ranges.items[0].from == from;
}

int get_definition_position(const MachineInstr *instr, const MachineOperand *operand) {
    if (operand->fixed != NO_REGISTER) return instr->position + AT_AFTER;
    bool is_late = operand->role == ROLE_DEFINE && instr->opcode != MACHINE_PHI;
    return instr->position + (is_late ? AT_WRITE : AT_READ);
}

int get_use_position(const MachineInstr *instr, const MachineOperand *operand) {
    return instr->position - (operand_reads_tied(instr, operand) || operand->fixed != NO_REGISTER);
}

static void add_definition(Allocation *allocation, const MachineInstr *instr,
                           const MachineOperand *operand, int block_start) {
    Interval *interval = &allocation->intervals[operand->id];
    int position = get_definition_position(instr, operand);
    if (is_live(interval, block_start)) {
        interval->ranges.items[0].from = position;
    } else if (operand->fixed == NO_REGISTER && !interval->is_constant) {
        /* Nothing reads it, but the instruction still writes it somewhere. */
        add_range(interval, position, instr->position + AT_AFTER);
    }
}

/* Whether the value is a phi's, or is derived from a phi's through tied operands. */
static bool is_tied_to_phi(const MachineFunction *function, Register id) {
    for (int steps = 0; steps < 8; steps++) {
        const MachineInstr *definition = machine_get_register(function, id)->definition;
        if (definition->opcode == MACHINE_PHI) return true;
        if (definition->operands[0].role != ROLE_TIED) return false;
        if (!operand_is_virtual(&definition->operands[1])) return false;
        id = definition->operands[1].id;
    }
    return false;
}

/* A tied instruction overwrites operand 1, which should be a value that dies here. If both die,
 * overwriting the one that came from a phi keeps a loop's accumulator in one register. */
static void commute_if_profitable(const Allocation *allocation, MachineInstr *instr,
                                  int block_start) {
    MachineOperand *left = &instr->operands[1], *right = &instr->operands[2];
    if (!operand_is_virtual(left) || !operand_is_virtual(right)) return;
    const Interval *first = &allocation->intervals[left->id];
    const Interval *second = &allocation->intervals[right->id];
    /* Commuting would change which uses of a constant count, and liveness is already computed. */
    if (first->is_constant || second->is_constant || is_live(second, block_start)) return;
    if (!is_live(first, block_start) && (is_tied_to_phi(allocation->function, left->id) ||
                                         !is_tied_to_phi(allocation->function, right->id)))
        return;
    Register swapped = left->id;
    left->id = right->id;
    right->id = swapped;
}

static void add_live_out(Allocation *allocation, const MachineBlock *block) {
    const BlockSpan *span = get_span(allocation, block);
    FOR_EACH (edge, block->successors) {
        FOR_EACH (id, allocation->liveness.live_in[edge.block->id])
            add_range(&allocation->intervals[id], span->from, span->to);
        FOR_EACH_MACHINE_PHI (phi, edge.block) {
            const MachineOperand *operand = &phi->operands[1 + edge.index];
            if (liveness_counts_use(&allocation->liveness, phi, operand))
                add_range(&allocation->intervals[operand->id], span->from, span->to);
        }
    }
}

static void add_block_ranges(Allocation *allocation, const MachineBlock *block) {
    int start = get_span(allocation, block)->from;
    add_live_out(allocation, block);
    FOR_EACH_MACHINE_INSTR_BACKWARD (instr, block) {
        if (instr->opcode == MACHINE_PHI) {
            add_definition(allocation, instr, &instr->operands[0], start);
            continue;
        }
        if ((instr->effects & EFFECT_COMMUTATIVE) && instr->operands[0].role == ROLE_TIED)
            commute_if_profitable(allocation, instr, start);
        FOR_EACH_MACHINE_OPERAND (operand, instr) {
            if (!operand_is_virtual(operand)) continue;
            if (operand_is_written(operand))
                add_definition(allocation, instr, operand, start);
            else if (liveness_counts_use(&allocation->liveness, instr, operand))
                add_range(&allocation->intervals[operand->id], start,
                          get_use_position(instr, operand) + 1);
        }
    }
}

void intervals_build_ranges(Allocation *allocation) {
    const MachineBlockArray *blocks = &allocation->function->blocks;
    create_intervals(allocation);
    for (int index = blocks->count - 1; index >= 0; index--)
        add_block_ranges(allocation, blocks->items[index]);
}

/* ---- Queries ---- */

int interval_find_range(const Interval *interval, int position) {
    int index;
    ARRAY_FIND_FIRST(index, interval->ranges, interval->ranges.items[index].to > position);
    return index;
}

bool interval_covers(const Interval *interval, int position) {
    int index = interval_find_range(interval, position);
    return index < interval->ranges.count && interval->ranges.items[index].from <= position;
}

Register interval_get_register_at(const Interval *interval, int position) {
    if (interval->segments.count && array_last(&interval->segments).from <= position)
        return array_last(&interval->segments).physical; /* the common case during the scan */
    int index;
    ARRAY_FIND_FIRST(index, interval->segments, interval->segments.items[index].from > position);
    return index ? interval->segments.items[index - 1].physical : NO_REGISTER;
}
