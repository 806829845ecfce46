/* Builds the stack frame. From the stack pointer upwards it holds
 *
 *     outgoing arguments | saved registers | slots, smallest first | return address | incoming
 *
 * so that what is used most is within range of a short offset. Its size is a constant, and no frame
 * pointer is needed.
 *
 * The frame is shrink-wrapped: it is created only on entry to a block that needs it, or that such a
 * block can reach (Chow, "Minimizing register usage penalty at procedure calls", 1988). Control
 * never goes from a framed block back to a frameless one, so any path runs at most one prologue,
 * and an early return runs none.
 *
 * A recursive function may have a transient part (see transient.h) below all that, with the same
 * layout. It is popped before each recursive call and pushed again afterwards, so each level of the
 * recursion holds only its arrays and what is live across the call. */
#include <stdlib.h>

#include "backend/passes/passes.h"
#include "backend/passes/transient.h"

enum { MAX_PROLOGUES = 4 };

typedef struct FrameUsage {
    MachineBlockArray framed;
    bool *is_slot_used;
} FrameUsage;

static void mark_framed(const MachineFunction *function, FrameUsage *usage, MachineBlock *block) {
    if (block->has_frame) return;
    block->has_frame = true;
    array_push(function->scratch, &usage->framed, block);
}

static void analyse_block(MachineFunction *function, FrameUsage *usage, MachineBlock *block) {
    FOR_EACH_MACHINE_INSTR (instr, block) {
        /* After a tail call, what it clobbers is no longer this function's concern. */
        RegisterSet saved =
            instr->effects & EFFECT_RETURNS ? 0 : machine_get_written_registers(instr);
        saved &= function->target->callee_saved;
        function->saved |= saved;
        if (saved || machine_is_returning_call(instr)) mark_framed(function, usage, block);
        FOR_EACH_MACHINE_OPERAND (operand, instr) {
            if (operand->kind != OPERAND_SLOT || operand->id == SLOT_INCOMING) continue;
            usage->is_slot_used[operand->id] = true;
            mark_framed(function, usage, block);
        }
    }
}

static int count_prologues(const FrameUsage *usage) {
    int count = 0;
    FOR_EACH (block, usage->framed)
        FOR_EACH (edge, block->predecessors) count += !edge.block->has_frame;
    return count;
}

static bool has_stack_probes(const MachineFunction *function) {
    return function->source->attributes & FUNCTION_PROBE_STACK;
}

static void propagate_frame(const MachineFunction *function, FrameUsage *usage) {
    FOR_EACH (block, usage->framed)
        FOR_EACH (edge, block->successors) mark_framed(function, usage, edge.block);
    /* A stack probe needs a scratch register, and one is guaranteed to be free only on entry. */
    bool shrink_wraps = function->module->options->optimise && !has_stack_probes(function) &&
                        count_prologues(usage) <= MAX_PROLOGUES;
    if (usage->framed.count && !shrink_wraps)
        FOR_EACH_MACHINE_BLOCK (block, function) mark_framed(function, usage, block);
}

/* ---- Slot layout ---- */

static int64_t assign_slot_offset(FrameSlot *slot, int64_t offset) {
    slot->offset = align_up(offset, MAX(1, MIN(slot->alignment, STACK_ALIGNMENT)));
    return slot->offset + slot->size;
}

static int compare_sizes(const void *left, const void *right) {
    const FrameSlot *a = *(FrameSlot *const *)left, *b = *(FrameSlot *const *)right;
    return a->size != b->size ? (a->size < b->size ? -1 : 1) : (int)(a - b);
}

/* Lays out `part` from offset `start`, with each used slot whose membership of `transient_slots` is
 * `is_transient`. Returns the offset of its end. */
static int64_t lay_out_part(MachineFunction *function, const FrameUsage *usage, FramePart *part,
                            int64_t start, BitSet transient_slots, bool is_transient) {
    enum { MAX_UNSORTED_SIZE = 32 }; /* these are many, and not worth sorting */
    FrameSlot *slots = function->slots.items;
    part->saved_offset = align_up(start + slots[SLOT_OUTGOING].size, REGISTER_SAVE_SIZE);
    int64_t end =
        part->saved_offset + (int64_t)REGISTER_SAVE_SIZE * __builtin_popcountll(part->saved);
    ARRAY(FrameSlot *) sorted = {};
    /* Backwards, to put the spill slots nearest. */
    for (int id = function->slots.count - 1; id > SLOT_OUTGOING; id--) {
        if (!usage->is_slot_used[id] || bitset_has(transient_slots, id) != is_transient) continue;
        if (slots[id].size <= MAX_UNSORTED_SIZE && !slots[id].holds_i32)
            end = assign_slot_offset(&slots[id], end);
        else
            array_push(function->scratch, &sorted, &slots[id]);
    }
    if (sorted.count)
        qsort(sorted.items, (size_t)sorted.count, sizeof *sorted.items, compare_sizes);
    FOR_EACH (slot, sorted) end = assign_slot_offset(slot, end);
    return end;
}

static bool has_transients(Transients transients) {
    return transients.registers || bitset_next(transients.slots, 0) >= 0;
}

/* Returns the size of the persistent part. */
static int64_t lay_out_parts(MachineFunction *function, const FrameUsage *usage,
                             Transients transients) {
    FramePart *transient = &function->transient, *persistent = &function->persistent;
    *transient = (FramePart){.saved = transients.registers};
    *persistent = (FramePart){.saved = function->saved & ~transients.registers};
    if (has_transients(transients))
        transient->size = align_up(
            lay_out_part(function, usage, transient, 0, transients.slots, true), STACK_ALIGNMENT);
    int64_t end =
        lay_out_part(function, usage, persistent, transient->size, transients.slots, false);
    int pushed = function->target->return_address_size;
    persistent->size = align_up(end + pushed, STACK_ALIGNMENT) - pushed - transient->size;
    return persistent->size;
}

static void lay_out_frame(MachineFunction *function, const FrameUsage *usage) {
    if (!usage->framed.count) return;
    int64_t whole_size = lay_out_parts(function, usage, (Transients){});
    if (!function->module->options->optimise) return;
    Transients transients = transients_find(function);
    if (has_transients(transients) && lay_out_parts(function, usage, transients) == whole_size)
        lay_out_parts(function, usage, (Transients){});
}

/* ---- Prologues and epilogues ---- */

static MachineOperand make_stack_operand(const MachineFunction *function, int64_t offset) {
    return operand_make(OPERAND_STACK, function->target->stack_pointer, offset);
}

static void mark_state(const MachineBuilder *builder, FrameState state) {
    if (machine_has_unwind_table(builder->function))
        MACHINE_EMIT(builder, MACHINE_FRAME_MARK, operand_immediate(state));
}

static void transfer_saved(const MachineBuilder *builder, const FramePart *part, bool is_saving) {
    const MachineFunction *function = builder->function;
    int64_t offset = part->saved_offset;
    FOR_EACH_REGISTER (physical, part->saved) {
        MachineOperand slot = make_stack_operand(function, offset),
                       saved = operand_register(physical);
        function->target->emit_transfer(builder, is_saving ? slot : saved, is_saving ? saved : slot,
                                        REGISTER_SAVE_SIZE);
        offset += REGISTER_SAVE_SIZE;
    }
}

static void emit_prologue(MachineBuilder builder) {
    const MachineFunction *function = builder.function;
    /* A debugger takes the first line's code for the prologue. */
    if (builder.block == function->blocks.items[0]) builder.line = function->source->line;
    int64_t size = machine_get_frame_size(function);
    if (has_stack_probes(function) && size >= PROBE_INTERVAL) {
        function->target->emit_stack_probes(&builder, size / PROBE_INTERVAL);
        size %= PROBE_INTERVAL;
    }
    if (size) function->target->emit_stack_adjust(&builder, -size);
    mark_state(&builder, FRAME_RESERVED);
    transfer_saved(&builder, &function->transient, true);
    transfer_saved(&builder, &function->persistent, true);
    mark_state(&builder, FRAME_COMPLETE);
}

static void emit_epilogue(MachineBuilder builder) {
    const MachineFunction *function = builder.function;
    transfer_saved(&builder, &function->transient, false);
    transfer_saved(&builder, &function->persistent, false);
    mark_state(&builder, FRAME_RESERVED);
    int64_t size = machine_get_frame_size(function);
    if (size) function->target->emit_stack_adjust(&builder, size);
    mark_state(&builder, FRAME_ABSENT);
}

static void pop_transients_around(MachineFunction *function, MachineBlock *block,
                                  MachineInstr *call) {
    MachineBuilder builder = machine_builder_before(function, block, call);
    transfer_saved(&builder, &function->transient, false);
    function->target->emit_stack_adjust(&builder, function->transient.size);
    mark_state(&builder, FRAME_TRANSIENTS_POPPED);
    builder.before = call->next;
    function->target->emit_stack_adjust(&builder, -function->transient.size);
    mark_state(&builder, FRAME_TRANSIENTS_RESERVED);
    transfer_saved(&builder, &function->transient, true);
    mark_state(&builder, FRAME_COMPLETE);
}

/* `outgoing_offset` is where the next call in `block` expects its arguments. */
static int64_t get_slot_offset(const MachineFunction *function, const MachineBlock *block, int slot,
                               int64_t outgoing_offset) {
    if (slot == SLOT_OUTGOING) return outgoing_offset;
    if (slot != SLOT_INCOMING) return function->slots.items[slot].offset;
    return (block->has_frame ? machine_get_frame_size(function) : 0) +
           function->target->return_address_size;
}

/* The bytes that a MACHINE_COPY moves. Its slot operand, if any, must not be lowered yet. */
static int get_copy_size(const MachineFunction *function, MachineInstr *copy) {
    FOR_EACH_MACHINE_OPERAND (operand, copy)
        if (operand->kind == OPERAND_SLOT && function->slots.items[operand->id].holds_i32) return 4;
    return machine_is_transfer(copy) ? (int)copy->operands[2].value : 8;
}

static bool is_identity_copy(const MachineInstr *copy) {
    const MachineOperand *to = &copy->operands[0], *from = &copy->operands[1];
    return to->kind == OPERAND_REGISTER && from->kind == OPERAND_REGISTER && to->id == from->id;
}

static void lower_block(MachineFunction *function, MachineBlock *block) {
    int64_t outgoing_offset = 0;
    FOR_EACH_MACHINE_INSTR_BACKWARD (instr, block) {
        if (function->transient.size && machine_is_returning_call(instr)) {
            bool is_recursive = call_is_recursive(function, instr);
            if (is_recursive) pop_transients_around(function, block, instr);
            outgoing_offset = is_recursive ? function->transient.size : 0;
        }
        int size = instr->opcode == MACHINE_COPY ? get_copy_size(function, instr) : 0;
        FOR_EACH_MACHINE_OPERAND (operand, instr)
            if (operand->kind == OPERAND_SLOT)
                *operand = make_stack_operand(
                    function, get_slot_offset(function, block, operand->id, outgoing_offset) +
                                  operand->value);
        if (instr->opcode == MACHINE_COPY && !is_identity_copy(instr)) {
            MachineBuilder builder = machine_builder_before(function, block, instr);
            function->target->emit_transfer(&builder, instr->operands[0], instr->operands[1], size);
        }
        if (instr->opcode == MACHINE_COPY || instr->opcode == MACHINE_ENTRY)
            machine_remove(block, instr);
    }
    if (block->has_frame && (block->last->effects & EFFECT_RETURNS))
        emit_epilogue(machine_builder_before(function, block, block->last));
}

static bool is_entered_framed(const MachineBlock *block) {
    FOR_EACH (edge, block->predecessors)
        if (edge.block->has_frame) return true;
    return false;
}

static void add_prologues(MachineFunction *function, const FrameUsage *usage) {
    MachineBlockArray prologue_blocks = {};
    FOR_EACH (block, usage->framed) {
        if (!is_entered_framed(block)) {
            array_push(function->scratch, &prologue_blocks, block);
            continue;
        }
        FOR_EACH (edge, block->predecessors) {
            if (edge.block->has_frame) continue;
            MachineBuilder builder = machine_builder_on_edge(function, edge.block, edge.index);
            emit_prologue(builder);
            builder.block->has_frame = false;
        }
    }
    FOR_EACH (block, prologue_blocks) {
        emit_prologue(machine_builder_before(function, block, block->first));
        block->has_frame = false;
    }
}

void frame_build(MachineFunction *function) {
    FrameUsage usage = {.is_slot_used = NEW_ARRAY(function->scratch, bool, function->slots.count)};
    FOR_EACH_MACHINE_BLOCK (block, function) analyse_block(function, &usage, block);
    propagate_frame(function, &usage);
    lay_out_frame(function, &usage);
    FOR_EACH_MACHINE_BLOCK (block, function) lower_block(function, block);
    add_prologues(function, &usage);
    transients_record_calls(function);
}
