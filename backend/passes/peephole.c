/* Removes redundant moves, spills and reloads after allocation, by local value numbering.
 *
 *     slot0 = spill a0                  slot0 = spill a0
 *     a1 = reload slot0         =>      a1 = copy a0
 *     slot0 = spill a1
 *
 * The allocator decides about one interval at a time, and does not know that a register or a slot
 * still holds the value. Here every value gets a number as it is computed, and copies propagate the
 * number. Numbers stay valid in a block only if its single predecessor is the block before it. Only
 * a copy without effects writes to a spill slot, so other stores change nothing.
 *
 * Then, if anything was spilled, whatever only writes a register that nothing reads is removed. */
#include "backend/passes/passes.h"
#include "support/bitset.h"

typedef struct Content {
    int number; /* stale if it is below `first_number` */
    int size;   /* the bytes of that value that are here */
} Content;

typedef struct Tracker {
    Content *contents; /* the registers, and then the slots */
    int first_number, next_number;
} Tracker;

enum { FULL_SIZE = 64 };

static Content *get_content(const Tracker *tracker, const MachineOperand *operand) {
    return &tracker->contents[operand->id +
                              (operand->kind == OPERAND_SLOT ? FIRST_VIRTUAL_REGISTER : 0)];
}

static bool holds_value(const Content *content, Content value) {
    return content->number == value.number && content->size >= value.size;
}

static void visit_copy(Tracker *tracker, MachineBlock *block, MachineInstr *copy) {
    MachineOperand *from = &copy->operands[1];
    Content *source = get_content(tracker, from),
            *target = get_content(tracker, &copy->operands[0]);
    int size = (int)copy->operands[2].value;
    if (source->number < tracker->first_number || source->size < size)
        *source = (Content){tracker->next_number++, FULL_SIZE};
    Content value = {source->number, size};
    if (holds_value(target, value)) {
        machine_remove(block, copy);
        return;
    }
    if (from->kind == OPERAND_SLOT) {
        RegisterClass class = register_get_class(copy->operands[0].id);
        for (Register physical = 0; physical < FIRST_VIRTUAL_REGISTER; physical++)
            if (register_get_class(physical) == class &&
                holds_value(&tracker->contents[physical], value))
                *from = operand_register(physical);
    }
    *target = value;
}

static void remove_repeated_copies(MachineFunction *function) {
    Tracker tracker = {.next_number = 1};
    tracker.contents =
        NEW_ARRAY(function->scratch, Content, FIRST_VIRTUAL_REGISTER + function->slots.count);
    FOR_EACH_MACHINE_BLOCK (block, function) {
        if (block->predecessors.count != 1 ||
            machine_get_predecessor(block, 0)->index != block->index - 1)
            tracker.first_number = tracker.next_number;
        FOR_EACH_MACHINE_INSTR (instr, block) {
            if (machine_is_transfer(instr) && !instr->effects) {
                visit_copy(&tracker, block, instr);
                continue;
            }
            if (tracker.first_number == tracker.next_number) continue; /* nothing is known */
            FOR_EACH_REGISTER (physical, machine_get_written_registers(instr))
                tracker.contents[physical].number = 0;
        }
    }
}

/* ---- Dead copies ---- */

typedef struct BlockFlow {
    RegisterSet live_in, written;
} BlockFlow;

static RegisterSet get_live_out(const MachineBlock *block, const BlockFlow *flows) {
    RegisterSet live = 0;
    FOR_EACH (edge, block->successors) live |= flows[edge.block->id].live_in;
    return live;
}

static void summarise_block(const MachineBlock *block, BlockFlow *flow) {
    FOR_EACH_MACHINE_INSTR (instr, block) {
        flow->live_in |= machine_get_read_registers(instr) & ~flow->written;
        flow->written |= machine_get_written_registers(instr);
    }
}

static void sweep_block(MachineBlock *block, RegisterSet live) {
    FOR_EACH_MACHINE_INSTR_BACKWARD (instr, block) {
        RegisterSet written = machine_get_written_registers(instr);
        if (!instr->effects && written && !(written & live))
            machine_remove(block, instr);
        else
            live = (live & ~written) | machine_get_read_registers(instr);
    }
}

static void remove_dead_copies(MachineFunction *function) {
    Arena *arena = function->scratch;
    BlockFlow *flows = NEW_ARRAY(arena, BlockFlow, function->block_count);
    BitSet is_queued = bitset_create(arena, function->block_count);
    MachineBlockArray worklist = {};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        summarise_block(block, &flows[block->id]);
        bitset_add(is_queued, block->id);
        array_push(arena, &worklist, block);
    }
    while (worklist.count) {
        MachineBlock *block = array_pop(&worklist);
        bitset_remove(is_queued, block->id);
        BlockFlow *flow = &flows[block->id];
        RegisterSet added = get_live_out(block, flows) & ~flow->written & ~flow->live_in;
        if (!added) continue;
        flow->live_in |= added;
        FOR_EACH (edge, block->predecessors)
            if (bitset_add(is_queued, edge.block->id)) array_push(arena, &worklist, edge.block);
    }
    FOR_EACH_MACHINE_BLOCK (block, function) sweep_block(block, get_live_out(block, flows));
}

void remove_redundant_copies(MachineFunction *function, bool has_spills) {
    remove_repeated_copies(function);
    if (has_spills) remove_dead_copies(function);
}
