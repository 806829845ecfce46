/* Copy propagation and mark-and-sweep dead code elimination, so that instruction selection need not
 * avoid either copies or dead code.
 *
 *     v2 = copy v1
 *     v3 = li 7              =>       ret v1
 *     ret v2
 *
 * In SSA form a copy and its source are equal wherever both can be named. An instruction is kept if
 * it has an observable effect, or defines what a kept one uses, so dead cycles of phis are removed
 * too. */
#include "backend/passes/passes.h"

enum { UNMARKED = 0, LIVE = -1 }; /* kept in each instruction's position */

/* A phi with one predecessor is a copy too. */
static bool is_plain_copy(const MachineFunction *function, const MachineInstr *instr) {
    if (instr->opcode != MACHINE_COPY && instr->opcode != MACHINE_PHI) return false;
    return instr->operand_count == 2 && operand_is_virtual(&instr->operands[1]) &&
           machine_get_register(function, instr->operands[1].id)->size >=
               machine_get_register(function, instr->operands[0].id)->size;
}

Register find_copy_source(const MachineFunction *function, Register id) {
    Register source = id;
    while (is_plain_copy(function, machine_get_register(function, source)->definition))
        source = machine_get_register(function, source)->definition->operands[1].id;
    while (id != source) { /* path compression */
        VirtualRegister *copy = machine_get_register(function, id);
        VirtualRegister *original = machine_get_register(function, source);
        if (!original->origin) original->origin = copy->origin;
        id = copy->definition->operands[1].id;
        copy->definition->operands[1].id = source;
    }
    return source;
}

static void mark_live(Arena *arena, MachineInstrArray *worklist, MachineInstr *instr) {
    if (instr->position == LIVE) return;
    instr->position = LIVE;
    array_push(arena, worklist, instr);
}

static void mark_operands_live(const MachineFunction *function, MachineInstrArray *worklist) {
    while (worklist->count) {
        MachineInstr *instr = array_pop(worklist);
        FOR_EACH_MACHINE_OPERAND (operand, instr) {
            if (!operand_is_virtual(operand) || operand_is_written(operand)) continue;
            operand->id = find_copy_source(function, operand->id);
            mark_live(function->scratch, worklist,
                      machine_get_register(function, operand->id)->definition);
        }
    }
}

void remove_copies_and_dead_code(MachineFunction *function) {
    MachineInstrArray worklist = {};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            if (!(instr->effects & EFFECTS_OBSERVABLE)) continue;
            mark_live(function->scratch, &worklist, instr);
            mark_operands_live(function, &worklist);
        }
    }
    FOR_EACH_MACHINE_BLOCK (block, function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            if (instr->position != LIVE) machine_remove(block, instr);
            instr->position = UNMARKED;
        }
    }
}
