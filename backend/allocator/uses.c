/* Splitting: records each interval's use positions, and the registers that instructions reserve.
 *
 * Plain linear scan needs only to know where a value is live. To split an interval, the allocator
 * must also know where the value has to be in a register: it can be on the stack between any two
 * such positions. Reservations play the role of the fixed intervals of Wimmer and Mössenböck. */
#include "backend/allocator/allocation.h"

static void allocate_use_arrays(Allocation *allocation) {
    int count = allocation->function->registers.count, total = 0;
    for (Register id = FIRST_VIRTUAL_REGISTER; id < count; id++) {
        get_interval(allocation, id)->uses.capacity += allocation->liveness.reference_count[id];
        total += allocation->liveness.reference_count[id];
    }
    UsePosition *storage = NEW_ARRAY(allocation->arena, UsePosition, total);
    for (Register id = FIRST_VIRTUAL_REGISTER; id < count; id++) {
        allocation->intervals[id].uses.items = storage;
        storage += allocation->intervals[id].uses.capacity;
    }
}

/* Instructions come in order, but one instruction's operands do not. */
static void add_use(Interval *interval, UsePosition use) {
    UsePosition *uses = interval->uses.items;
    int index = interval->uses.count++;
    for (; index > 0 && uses[index - 1].position > use.position; index--)
        uses[index] = uses[index - 1];
    uses[index] = use;
}

static void add_operand_use(Allocation *allocation, const MachineBlock *block,
                            const MachineInstr *instr, const MachineOperand *operand) {
    Interval *interval = get_interval(allocation, operand->id);
    bool is_unconstrained = operand->fixed == NO_REGISTER;
    if (operand_is_written(operand)) {
        /* A constant with no register at its definition is not materialised there. */
        if (interval->is_constant) return;
        interval->store_cost += block->frequency;
        add_use(interval, (UsePosition){get_definition_position(instr, operand), operand->fixed,
                                        is_unconstrained, true});
    } else if (liveness_counts_use(&allocation->liveness, instr, operand)) {
        bool accepts_slot = operand->role == ROLE_USE_OR_SLOT && !interval->is_constant;
        bool needs_register =
            is_unconstrained && !accepts_slot && !operand_reads_tied(instr, operand);
        add_use(interval, (UsePosition){get_use_position(instr, operand), operand->fixed,
                                        needs_register, false});
    }
}

static void add_reservation(Allocation *allocation, int position, RegisterSet registers) {
    if (!registers) return;
    array_push(allocation->arena, &allocation->reservations, (Reservation){registers, position, 0});
}

static void link_reservations(Allocation *allocation) {
    Reservation *reservations = allocation->reservations.items;
    int count = allocation->reservations.count;
    for (int i = count - 1; i >= 0; i--) {
        int next = i + 1;
        while (next < count && !(reservations[next].registers & ~reservations[i].registers))
            next = reservations[next].next_with_new_register;
        reservations[i].next_with_new_register = next;
    }
}

void intervals_add_uses(Allocation *allocation) {
    allocate_use_arrays(allocation);
    FOR_EACH_MACHINE_BLOCK (block, allocation->function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            if (instr->opcode == MACHINE_PHI) {
                get_interval(allocation, instr->operands[0].id)->store_cost +=
                    get_span(allocation, block)->flow;
                continue;
            }
            RegisterSet read = 0, written = instr->clobbers;
            FOR_EACH_MACHINE_OPERAND (operand, instr) {
                if (operand->fixed != NO_REGISTER)
                    *(operand_is_written(operand) ? &written : &read) |=
                        REGISTER_BIT(operand->fixed);
                if (operand_is_virtual(operand)) add_operand_use(allocation, block, instr, operand);
            }
            allocation->fixed_uses |= read;
            add_reservation(allocation, instr->position + AT_READ, read | instr->clobbers);
            add_reservation(allocation, instr->position + AT_WRITE, written);
        }
    }
    link_reservations(allocation);
}

int interval_find_use(const Interval *interval, int position) {
    int index;
    ARRAY_FIND_FIRST(index, interval->uses, interval->uses.items[index].position >= position);
    return index;
}
