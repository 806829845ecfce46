/* Tail duplication of returns: gives each predecessor of a short returning block its own copy.
 *
 *     early:  jump done                         early:  ret v1
 *     late:   v2 = call f; jump done     =>     late:   v2 = call f; ret v2
 *     done:   v3 = phi v1, v2; ret v3
 *
 * That saves a jump, and lets shrink-wrapping omit the frame on the early path. The block has no
 * successors, so nothing outside it uses what it defines. */
#include "backend/passes/passes.h"

enum { MAX_PREDECESSORS = 8, MAX_INSTRUCTIONS = 8 };

static bool should_duplicate(const MachineBlock *block) {
    if (!(block->last->effects & EFFECT_RETURNS) || block->predecessors.count > MAX_PREDECESSORS)
        return false;
    int count = 0;
    FOR_EACH_MACHINE_INSTR (instr, block)
        if (++count > MAX_INSTRUCTIONS || machine_is_returning_call(instr)) return false;
    return true;
}

/* `renamed` gives, for each register that the block defines, its replacement in the copy. */
static void rename_operands(MachineFunction *function, MachineInstr *instr, Register *renamed) {
    FOR_EACH_MACHINE_OPERAND (operand, instr) {
        if (!operand_is_virtual(operand)) continue;
        if (operand_is_written(operand)) {
            VirtualRegister old = *machine_get_register(function, operand->id);
            renamed[operand->id] =
                machine_register_create(function, old.class, old.size, old.origin);
            machine_get_register(function, renamed[operand->id])->definition = instr;
        }
        if (renamed[operand->id]) operand->id = renamed[operand->id];
    }
}

static void copy_into_last_predecessor(MachineFunction *function, MachineBlock *block,
                                       Register *renamed) {
    int last = block->predecessors.count - 1;
    MachineEdge edge = block->predecessors.items[last];
    MachineBlock *predecessor = machine_builder_on_edge(function, edge.block, edge.index).block;
    machine_remove(predecessor, predecessor->last);
    MachineBuilder builder = machine_builder_before(function, predecessor, nullptr);
    FOR_EACH_MACHINE_INSTR (instr, block) {
        if (instr->opcode == MACHINE_PHI)
            renamed[instr->operands[0].id] = instr->operands[1 + last].id;
        else
            rename_operands(function, machine_emit_clone(&builder, instr), renamed);
    }
    machine_remove_successors(predecessor);
}

void duplicate_returns(MachineFunction *function) {
    /* All are chosen first, so that no block is copied after it has received a copy. */
    MachineBlockArray candidates = {};
    FOR_EACH_MACHINE_BLOCK (block, function)
        if (block->predecessors.count > 1 && should_duplicate(block))
            array_push(function->scratch, &candidates, block);
    if (!candidates.count) return;
    Register *renamed = NEW_ARRAY(function->scratch, Register, function->registers.count);
    FOR_EACH (block, candidates) {
        while (block->predecessors.count > 1) copy_into_last_predecessor(function, block, renamed);
        MachineEdge edge = block->predecessors.items[0];
        block->frequency = machine_get_edge_frequency(edge.block, edge.index);
    }
}
