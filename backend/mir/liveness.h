/* Which virtual registers are live on entry to each block. */
#pragma once

#include "backend/mir/machine.h"
#include "support/bitset.h"

typedef struct Liveness {
    IntArray *live_in;             /* by block id. A block's own phis are not in its list. */
    MachineBlock **defining_block; /* by register: the block that defines it */
    int *reference_count;          /* by register: how many operands name it */
    int *live_in_count;            /* by register: how many blocks it is live into */
    BitSet constants;
    /* The analysis has a budget, which only very large functions exceed. It is incomplete for these
     * registers, which are missing from some of the lists. */
    BitSet over_budget;
} Liveness;

/* For a function in SSA form. The result is kept in function->liveness, which a pass must clear if
 * it does more than reorder blocks, or instructions within a block. */
const Liveness *machine_get_liveness(MachineFunction *function);

/* Whether a use is of the value that a tied instruction starts from. */
static inline bool operand_reads_tied(const MachineInstr *instr, const MachineOperand *operand) {
    return instr->operands[0].role == ROLE_TIED && instr->operands[1].kind == OPERAND_REGISTER &&
           instr->operands[1].id == operand->id && operand->fixed == NO_REGISTER;
}

/* Whether a use is copied to the register that the instruction requires, not read in place. */
static inline bool operand_is_copied(const MachineInstr *instr, const MachineOperand *operand) {
    return instr->opcode == MACHINE_PHI || operand->fixed != NO_REGISTER ||
           operand_reads_tied(instr, operand);
}

/* Whether a use keeps its register live. Rematerialising a constant costs no more than copying it,
 * so an operand that would be copied does not. */
static inline bool liveness_counts_use(const Liveness *liveness, const MachineInstr *instr,
                                       const MachineOperand *operand) {
    return operand_is_virtual(operand) && !operand_is_written(operand) &&
           !(operand_is_copied(instr, operand) && bitset_has(liveness->constants, operand->id));
}
