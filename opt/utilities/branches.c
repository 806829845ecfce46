/* Folds constant branches and redirects edges, updating the phis of their targets. */
#include "opt/utilities/branches.h"

#include "ir/cfg.h"
#include "opt/analysis/match.h"

enum { MAX_SUCCESSORS_SEARCHED = 256 };

int branch_get_successor_for(const Instr *terminator, const Value *constant) {
    if (terminator->opcode == OP_BRANCH) return value_is_integer(constant, true) ? 0 : 1;
    for (int i = 1; i < terminator->operand_count; i++)
        if (instr_operand(terminator, i) == constant) return i;
    return 0;
}

static bool has_one_target(const Block *block) {
    FOR_EACH_SUCCESSOR (successor, block)
        if (successor != block_get_successor(block, 0)) return false;
    return true;
}

void branch_fold(PassContext *context, Block *block) {
    Instr *terminator = block->last;
    if (terminator->opcode != OP_BRANCH && terminator->opcode != OP_SWITCH) return;
    Value *condition = instr_operand(terminator, 0);
    if (as_constant(condition) || has_one_target(block)) {
        REMARK(context, &terminator->value, "removed a test that can go only one way");
        block_keep_successor(block, branch_get_successor_for(terminator, condition));
    } else if (terminator->opcode == OP_BRANCH && match_not(condition)) {
        instr_set_operand(terminator, 0, match_not(condition));
        block_swap_successors(block);
    }
    if (as_instr(condition)) instr_erase_if_dead(context->scratch, as_instr(condition));
}

bool phis_have_equal_operands(const Block *block, int a, int b) {
    FOR_EACH_PHI (phi, block)
        if (instr_operand(phi, a) != instr_operand(phi, b)) return false;
    return true;
}

static Value *get_phi_operand(const Instr *phi, const Block *from, int index, Edge model) {
    Value *value = instr_operand(phi, model.block->successors.items[model.index].index);
    const Instr *merged = as_opcode(value, OP_PHI);
    Edge moved = from->successors.items[index];
    bool is_bypassed = merged && merged->block == model.block && moved.block == model.block;
    return is_bypassed ? instr_operand(merged, moved.index) : value;
}

bool edge_redirect_has_conflict(const Block *from, int index, Edge model) {
    const Block *target = block_get_successor(model.block, model.index);
    if (!block_has_phis(target)) return false;
    if (from->successors.count > MAX_SUCCESSORS_SEARCHED) return true;
    int existing = block_get_successor_index(from, target);
    if (existing < 0) return false;
    FOR_EACH_PHI (phi, target)
        if (instr_operand(phi, from->successors.items[existing].index) !=
            get_phi_operand(phi, from, index, model))
            return true;
    return false;
}

void edge_redirect_like(Arena *scratch, Block *from, int index, Edge model) {
    Block *target = block_get_successor(model.block, model.index);
    ValueArray values = {};
    FOR_EACH_PHI (phi, target)
        array_push(scratch, &values, get_phi_operand(phi, from, index, model));
    block_set_successor(from, index, target);
    int next = 0;
    FOR_EACH_PHI (phi, target)
        instr_set_operand(phi, from->successors.items[index].index, values.items[next++]);
}
