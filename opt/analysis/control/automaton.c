/* Every search is bounded, since if-conversion makes a query for each branch. */
#include "opt/analysis/control/automaton.h"

#include "opt/analysis/match.h"

/* With two states, if-conversion can often remove every branch instead. */
enum { MIN_STATES = 3, MAX_TRANSITIONS = 128, MAX_DEPTH = 32 };

int automaton_find_state(const Automaton *automaton, const Value *value) {
    for (int i = 0; i < automaton->state_count; i++)
        if (automaton->states[i] == value) return i;
    return -1;
}

static void add_state(Automaton *automaton, Value *value) {
    if (as_constant(value) && automaton->state_count < MAX_AUTOMATON_STATES &&
        automaton_find_state(automaton, value) < 0)
        automaton->states[automaton->state_count++] = value;
}

static bool branches_on(const Block *block, const Value *state) {
    if (block_is_erased(block) || block->successors.count < 2) return false;
    const Value *condition = instr_operand(block->last, 0);
    return condition == state || match_first_operand(condition, OP_ICMP) == state;
}

/* Whether `block`, or a dominator of it in `loop`, branches on `state`. The dominator tree may be
 * outdated, which affects only profitability. */
static bool is_dispatched(const Loop *loop, const Block *block, const Value *state) {
    for (int depth = 0; depth < MAX_DEPTH && block && loop_contains(loop, block); depth++) {
        if (branches_on(block, state)) return true;
        block = block_get_dominator(loop->forest->dominators, block);
    }
    return false;
}

/* Most of the transitions must be to a constant, or leave the state unchanged. */
bool loop_match_automaton(const Loop *loop, Instr *state, Automaton *automaton) {
    if (state->operand_count != 2 || state->value.type != &type_i32) return false;
    int latch_index = loop_contains(loop, block_get_predecessor(loop->header, 1));
    Instr *next_state = as_opcode(instr_operand(state, latch_index), OP_PHI);
    if (!next_state || next_state->operand_count > MAX_TRANSITIONS ||
        next_state->block == loop->header ||
        block_get_loop(loop->forest, next_state->block) != loop)
        return false;
    *automaton = (Automaton){.loop = loop, .state = state, .next_state = next_state};
    add_state(automaton, instr_operand(state, 1 - latch_index));
    int known_count = 0;
    FOR_EACH_OPERAND (operand, next_state) {
        add_state(automaton, operand->value);
        known_count +=
            operand->value == &state->value || automaton_find_state(automaton, operand->value) >= 0;
    }
    return automaton->state_count >= MIN_STATES && 2 * known_count > next_state->operand_count &&
           is_dispatched(loop, next_state->block, &state->value);
}
