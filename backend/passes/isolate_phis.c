/* Copies the result of a loop's phi if it is still used after the phi's next value is defined. This
 * is the situation of the lost-copy problem of SSA destruction.
 *
 *     loop:  x = phi start, y                 loop:  x = phi start, y
 *                                                    old = copy x
 *            y = fmul x, k             =>            y = fmul x, k
 *            d = fsub x, y                           d = fsub old, y
 *
 * Either way there is one move. But now `x` and `y` can share a register, so the move is neither on
 * the loop-carried dependence chain, nor in a block of its own on the back edge.
 *
 * The copy is in the header, which dominates every use of the phi, so any later use may read it. */
#include "backend/mir/liveness.h"
#include "backend/passes/passes.h"

enum { MAX_COPY_SIZE = 8 }; /* in bytes, of a MACHINE_COPY that is not the allocator's */

typedef struct Renamer {
    MachineFunction *function;
    const Liveness *liveness;
    Register *replaces; /* by register: the phi whose next value it is, or 0 */
    Register *copies;   /* by a phi's register: its copy, or 0 */
} Renamer;

static bool reads_register(MachineInstr *instr, Register id) {
    FOR_EACH_MACHINE_OPERAND (operand, instr)
        if (operand_is_virtual(operand) && operand->id == id) return true;
    return false;
}

static bool is_live_after(const Renamer *renamer, const MachineBlock *block, MachineInstr *instr,
                          Register id) {
    while ((instr = instr->next))
        if (reads_register(instr, id)) return true;
    FOR_EACH (edge, block->successors) {
        FOR_EACH (live, renamer->liveness->live_in[edge.block->id])
            if (live == id) return true;
        if (edge.block == block->loop->header) continue;
        FOR_EACH_MACHINE_PHI (phi, edge.block)
            if (phi->operands[1 + edge.index].id == id) return true;
    }
    return false;
}

static void copy_phi_result(Renamer *renamer, MachineBlock *block, MachineInstr *next,
                            Register phi) {
    MachineFunction *function = renamer->function;
    VirtualRegister old = *machine_get_register(function, phi);
    MachineBlock *header = block->loop->header;
    MachineBuilder builder =
        machine_builder_before(function, header, block == header ? next : header->last);
    renamer->copies[phi] = machine_register_create(function, old.class, old.size, old.origin);
    MACHINE_EMIT(&builder, MACHINE_COPY, operand_register(renamer->copies[phi]),
                 operand_register(phi));
    function->liveness = nullptr;
}

static void rename_use(const Renamer *renamer, MachineOperand *operand) {
    if (operand_is_virtual(operand) && renamer->copies[operand->id])
        operand->id = renamer->copies[operand->id];
}

static void visit_block(Renamer *renamer, MachineBlock *block) {
    FOR_EACH_MACHINE_INSTR (instr, block) {
        if (instr->opcode == MACHINE_PHI) continue;
        if (!renamer->function->liveness)
            FOR_EACH_MACHINE_OPERAND (operand, instr) rename_use(renamer, operand);
        if (!instr->operand_count || !operand_is_virtual(instr->operands) ||
            !operand_is_written(instr->operands))
            continue;
        Register phi = renamer->replaces[instr->operands[0].id];
        if (phi && is_live_after(renamer, block, instr, phi))
            copy_phi_result(renamer, block, instr, phi);
    }
    if (renamer->function->liveness) return;
    FOR_EACH (edge, block->successors)
        FOR_EACH_MACHINE_PHI (phi, edge.block) rename_use(renamer, &phi->operands[1 + edge.index]);
}

static void find_next_values(Renamer *renamer, const MachineBlock *header) {
    if (header->predecessors.count != 2) return;
    int back_edge = machine_loop_contains(header->loop, machine_get_predecessor(header, 1));
    FOR_EACH_MACHINE_PHI (phi, header) {
        const MachineOperand *next = &phi->operands[1 + back_edge];
        if (!bitset_has(renamer->liveness->constants, next->id) &&
            renamer->liveness->defining_block[next->id]->loop == header->loop &&
            machine_get_register(renamer->function, phi->operands[0].id)->size <= MAX_COPY_SIZE)
            renamer->replaces[next->id] = phi->operands[0].id;
    }
}

void isolate_phis(MachineFunction *function) {
    if (!function->loop_count) return;
    Renamer renamer = {.function = function, .liveness = machine_get_liveness(function)};
    renamer.replaces = NEW_ARRAY(function->scratch, Register, function->registers.count);
    renamer.copies = NEW_ARRAY(function->scratch, Register, function->registers.count);
    FOR_EACH_MACHINE_BLOCK (block, function) {
        if (machine_is_header(block)) find_next_values(&renamer, block);
        visit_block(&renamer, block);
    }
}
