/* A loop terminates if some variable makes progress in every iteration and cannot do so for ever.
 * Arithmetic wraps, so an increment is not enough: `while (i <= n) i = i + 1` is infinite if n is
 * the largest int. */
#include "opt/analysis/control/termination.h"

/* phi = phi OPCODE amount, in every iteration. */
typedef struct LoopVariable {
    const Instr *phi, *update;
    const Value *amount;
} LoopVariable;

static bool match_variable(const Instr *phi, const Block *latch, LoopVariable *variable) {
    const Instr *update = as_instr(phi_get_incoming(phi, latch));
    if (!update || update->operand_count != 2 || !type_is_integer(update->value.type)) return false;
    bool is_left = instr_operand(update, 0) == &phi->value;
    *variable = (LoopVariable){phi, update, instr_operand(update, is_left)};
    return is_left || (update->opcode == OP_ADD && instr_operand(update, 1) == &phi->value);
}

/* A strictly monotonic sequence in a finite type is finite. */
static bool is_strictly_monotonic(Ranges *ranges, LoopVariable variable) {
    const Instr *update = variable.update;
    return (update->opcode == OP_ADD || update->opcode == OP_SUB) &&
           !range_has(range_get_at(ranges, variable.amount, update->block), 0) &&
           ranges_never_wraps(ranges, update);
}

/* An odd step visits every value of the type, and repeated division reaches zero. */
static bool must_reach_value(LoopVariable variable, const Value *value) {
    int64_t amount;
    if (!match_integer(variable.amount, &amount)) return false;
    if (variable.update->opcode == OP_ADD) return amount & 1;
    return variable.update->opcode == OP_SDIV && amount > 1 && value_is_integer(value, 0);
}

/* Whether the branch of `block`, which executes in every iteration, must eventually exit. */
static bool must_exit_at(const Loop *loop, const Block *block, LoopVariable variable) {
    if (!block || block->last->opcode != OP_BRANCH) return false;
    const Instr *test = as_opcode(instr_operand(block->last, 0), OP_ICMP);
    bool stays_if_true = loop_contains(loop, block_get_successor(block, 0));
    if (!test || stays_if_true == loop_contains(loop, block_get_successor(block, 1))) return false;
    if (stays_if_true == ((test->predicate & OUTCOME_EQUAL) != 0)) return false;
    for (int i = 0; i < 2; i++) {
        const Instr *tested = as_instr(instr_operand(test, i));
        const Value *limit = instr_operand(test, 1 - i);
        if ((tested == variable.phi || tested == variable.update) &&
            loop_is_invariant(loop, limit) && must_reach_value(variable, limit))
            return true;
    }
    return false;
}

/* Range analysis is the slower test, so it comes second. */
bool loop_always_terminates(Ranges *ranges, const Loop *loop) {
    const Block *latch = loop_get_latch(loop);
    LoopVariable variable;
    if (!latch) return false;
    FOR_EACH_PHI (phi, loop->header)
        if (match_variable(phi, latch, &variable) &&
            (must_exit_at(loop, loop->header, variable) || must_exit_at(loop, latch, variable) ||
             must_exit_at(loop, block_get_only_predecessor(latch), variable)))
            return true;
    FOR_EACH_PHI (phi, loop->header)
        if (match_variable(phi, latch, &variable) && is_strictly_monotonic(ranges, variable))
            return true;
    return false;
}
