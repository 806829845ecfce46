/* Demotes to stack slots the values whose liveness exceeds the analysis's budget.
 *
 *     v1 = ...                      v1 = ...;  slot0 = spill v1
 *     (thousands of blocks)   =>    (thousands of blocks)
 *     use v1                        v2 = reload slot0;  use v2
 *
 * Ten thousand values live across ten thousand blocks would cost the allocator their product, and
 * nearly all would end up spilled anyway. After this, each lives only within a block. A definition
 * dominates its uses, so the slot always holds the value that a use would have seen. */
#include "backend/allocator/allocation.h"

typedef struct Demoter {
    MachineFunction *function;
    const Liveness *liveness;
    int *slots; /* by register; 0 until it has one */
} Demoter;

static bool is_demoted(const Demoter *demoter, const MachineOperand *operand) {
    return operand_is_virtual(operand) && bitset_has(demoter->liveness->over_budget, operand->id);
}

static MachineOperand get_slot(const Demoter *demoter, Register id) {
    int size = machine_get_register(demoter->function, id)->size;
    if (!demoter->slots[id])
        demoter->slots[id] = machine_slot_create(demoter->function, size, size);
    return operand_slot(demoter->slots[id], 0);
}

static void store_result(const Demoter *demoter, MachineBuilder builder, Register id) {
    if (bitset_has(demoter->liveness->constants, id)) return;
    int size = machine_get_register(demoter->function, id)->size;
    machine_emit_transfer(&builder, get_slot(demoter, id), operand_register(id), size)->effects =
        EFFECT_STORES;
}

static Register emit_reload(const Demoter *demoter, MachineBuilder builder, Register id) {
    VirtualRegister old = *machine_get_register(demoter->function, id);
    Register reloaded = machine_register_create(demoter->function, old.class, old.size, old.origin);
    if (bitset_has(demoter->liveness->constants, id)) {
        MachineInstr *clone = machine_emit_clone(&builder, old.definition);
        clone->operands[0].id = reloaded;
        machine_get_register(demoter->function, reloaded)->definition = clone;
    } else {
        machine_emit_transfer(&builder, operand_register(reloaded), get_slot(demoter, id), old.size)
            ->effects = EFFECT_LOADS;
    }
    return reloaded;
}

static void demote_operands(const Demoter *demoter, MachineBlock *block, MachineInstr *instr,
                            MachineInstr *after_phis) {
    bool is_phi = instr->opcode == MACHINE_PHI;
    for (int i = 0; i < instr->operand_count; i++) {
        MachineOperand *operand = &instr->operands[i];
        if (!is_demoted(demoter, operand)) continue;
        if (operand_is_written(operand)) {
            store_result(
                demoter,
                machine_builder_before(demoter->function, block, is_phi ? after_phis : instr->next),
                operand->id);
            continue;
        }
        MachineBlock *user = is_phi ? machine_get_predecessor(block, i - 1) : block;
        if (user == demoter->liveness->defining_block[operand->id]) continue;
        operand->id = emit_reload(
            demoter, machine_builder_before(demoter->function, user, is_phi ? user->last : instr),
            operand->id);
    }
}

void demote_over_budget_values(MachineFunction *function) {
    Demoter demoter = {function, machine_get_liveness(function),
                       NEW_ARRAY(function->scratch, int, function->registers.count)};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        MachineInstr *after_phis = block->first;
        while (after_phis->opcode == MACHINE_PHI) after_phis = after_phis->next;
        FOR_EACH_MACHINE_INSTR (instr, block)
            if (!machine_is_transfer(instr)) demote_operands(&demoter, block, instr, after_phis);
    }
    function->liveness = nullptr;
}
