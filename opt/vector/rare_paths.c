/* An event is anything that an iteration does besides advancing induction variables and reductions:
 * it exits the loop, enters a block with a store or a call, or changes another header phi. An event
 * is described by the choices that lead to it, which may be branches or selects.
 *
 * The list of events must be complete. Their rarity is only an estimate, which affects speed. */
#include "opt/vector/rare_paths.h"

#include "ir/analysis/frequency.h"
#include "opt/analysis/cost/branch_cost.h"
#include "opt/analysis/match.h"
#include "opt/utilities/loop_editing.h"

enum { MAX_BLOCKS = 16, MAX_VISITED_VALUES = 64, MAX_DEPTH = 5 };
enum { MAX_EVENTS = 6 }; /* more, as in a state machine, are not rare together */

/* Of a rare edge, if there is a profile. */
static constexpr double MAX_PROBABILITY = 0.05;

typedef struct EventFinder {
    VectorPlan *plan;
    Map stored_addresses; /* by value_get_key */
    Map rare_outcomes[2]; /* by outcome, then by the id of a comparison: at most one is rare */
    int visited_count;
} EventFinder;

/* ---- Rarity ---- */

/* Whether `value` is computed from a variable or an array element that an event overwrites. */
static bool depends_on_event(const EventFinder *finder, const Value *value, int depth) {
    const HeaderPhi *variable = vector_plan_get_phi(finder->plan, value);
    if (variable) return variable->kind == PHI_RARELY_UPDATED;
    if (depth == MAX_DEPTH || loop_is_invariant(finder->plan->loop, value)) return false;
    const Value *address = match_first_operand(value, OP_LOAD);
    if (address && map_get(&finder->stored_addresses, value_get_key(address))) return true;
    FOR_EACH_OPERAND (operand, as_instr(value))
        if (depends_on_event(finder, operand->value, depth + 1)) return true;
    return false;
}

/* A running extremum of n numbers in random order changes about ln(n) times. A comparison of two
 * values that are both overwritten is a sorting step, and one with a small constant tests a flag.
 */
static bool is_rare_comparison(const EventFinder *finder, const Instr *test, bool outcome) {
    const Value *left = instr_operand(test, 0), *right = instr_operand(test, 1);
    if (!(test->predicate & OUTCOME_LESS) != !(test->predicate & OUTCOME_GREATER))
        return depends_on_event(finder, left, 0) != depends_on_event(finder, right, 0);
    bool tests_flag = value_is_integer(right, 0) || value_is_integer(right, 1);
    return outcome == (test->predicate == ICMP_EQ) && test_is_rare_equality(test) &&
           (!tests_flag || depends_on_event(finder, left, MAX_DEPTH));
}

static bool is_rare_outcome(EventFinder *finder, Value *condition, bool outcome, int depth) {
    if (depth == MAX_DEPTH || loop_is_invariant(finder->plan->loop, condition)) return false;
    Instr *test = as_instr(condition);
    if (match_not(condition))
        return is_rare_outcome(finder, match_not(condition), !outcome, depth + 1);
    if (test->opcode == OP_AND || test->opcode == OP_OR) {
        bool left = is_rare_outcome(finder, instr_operand(test, 0), outcome, depth + 1);
        bool right = is_rare_outcome(finder, instr_operand(test, 1), outcome, depth + 1);
        return outcome == (test->opcode == OP_AND) ? left || right : left && right;
    }
    uint64_t id = (uint64_t)condition->id;
    if (test->predicate == PREDICATE_NONE || map_get(&finder->rare_outcomes[!outcome], id) ||
        !is_rare_comparison(finder, test, outcome))
        return false;
    map_put(finder->plan->scev->arena, &finder->rare_outcomes[outcome], id, test);
    return true;
}

static bool is_rare_choice(EventFinder *finder, const Instr *instr, int index) {
    if (instr->opcode == OP_SMIN || instr->opcode == OP_SMAX) return true;
    if (instr->opcode == OP_BRANCH && instr->block->profile) {
        if (edge_get_probability(finder->plan->loop->forest, instr->block, index) < MAX_PROBABILITY)
            return true;
    } else if (instr->opcode != OP_JUMP &&
               is_rare_outcome(finder, instr_operand(instr, 0), index == 0, 0)) {
        return true;
    }
    if (loop_always_executes(finder->plan->loop, instr->block)) return false;
    FOR_EACH (edge, instr->block->predecessors)
        if (!vector_plan_is_slow_block(finder->plan, edge.block) &&
            !is_rare_choice(finder, edge.block->last, edge.index))
            return false;
    return true;
}

/* ---- Events ---- */

static const Choice *add_choice(const EventFinder *finder, const Choice *outer, Instr *instr,
                                int index) {
    Choice choice = {.instr = instr, .index = index, .outer = outer};
    return arena_copy(finder->plan->scev->arena, &choice, sizeof choice);
}

/* Returns whether the event is rare. */
static bool add_event(EventFinder *finder, const Choice *event) {
    array_push(finder->plan->scev->arena, &finder->plan->events, event);
    for (const Choice *choice = event; choice; choice = choice->outer)
        if (is_rare_choice(finder, choice->instr, choice->index)) return true;
    return false;
}

/* Adds an event for each way in which `value` may differ from the header phi `old`. */
static bool add_updates(EventFinder *finder, const Value *old, Value *value, const Choice *path) {
    const Loop *loop = finder->plan->loop;
    if (value == old) return true;
    if (++finder->visited_count > MAX_VISITED_VALUES) return false;
    if (loop_is_invariant(loop, value)) return add_event(finder, path);
    Instr *instr = as_instr(value);
    if (match_other_operand(value, OP_SMIN, old) || match_other_operand(value, OP_SMAX, old))
        return add_event(finder, add_choice(finder, path, instr, instr_operand(instr, 0) == old));
    if (instr->opcode == OP_SELECT)
        return add_updates(finder, old, instr_operand(instr, 1),
                           add_choice(finder, path, instr, 0)) &&
               add_updates(finder, old, instr_operand(instr, 2),
                           add_choice(finder, path, instr, 1));
    if (instr->opcode != OP_PHI || instr->block == loop->header) return add_event(finder, path);
    FOR_EACH (edge, instr->block->predecessors)
        if (!vector_plan_is_slow_block(finder->plan, edge.block) &&
            !add_updates(finder, old, phi_get_incoming(instr, edge.block),
                         add_choice(finder, path, edge.block->last, edge.index)))
            return false;
    return true;
}

static void find_slow_blocks(EventFinder *finder) {
    VectorPlan *plan = finder->plan;
    FOR_EACH (block, plan->loop->blocks) {
        bool is_slow = true;
        FOR_EACH_PREDECESSOR (predecessor, block)
            is_slow &= vector_plan_is_slow_block(plan, predecessor);
        FOR_EACH_INSTR (instr, block) {
            is_slow |= instr_may_write(instr) || instr->opcode == OP_SWITCH;
            if (instr->opcode == OP_STORE)
                map_put(plan->scev->arena, &finder->stored_addresses,
                        value_get_key(instr_get_address(instr)), instr);
        }
        if (is_slow) map_put(plan->scev->arena, &plan->slow_blocks, (uint64_t)block->id, block);
    }
}

/* A scan that only orders its elements, as in a partition, seldom passes more than a few. */
static bool exits_on_equality(const VectorPlan *plan) {
    EdgeArray exits = loop_get_exit_edges(plan->scev->arena, plan->loop);
    FOR_EACH (exit, exits) {
        const Instr *branch = exit.block->last;
        const Instr *test = as_opcode(instr_operand(branch, 0), OP_ICMP);
        if (test && predicate_is_equality(test->predicate) &&
            (test->predicate == ICMP_EQ) == (exit.index == 0))
            return true;
    }
    return loop_ends_at_mismatch(plan->loop);
}

bool vector_plan_find_events(VectorPlan *plan) {
    const Loop *loop = plan->loop;
    if (loop->blocks.count > MAX_BLOCKS || (!plan->counted.limit && !exits_on_equality(plan)))
        return false;
    EventFinder finder = {.plan = plan};
    find_slow_blocks(&finder);
    if (vector_plan_is_slow_block(plan, plan->counted.latch)) return false;
    FOR_EACH (block, loop->blocks) {
        if (vector_plan_is_counted_latch(plan, block) || vector_plan_is_slow_block(plan, block))
            continue;
        for (int index = 0; index < block->successors.count; index++) {
            const Block *successor = block_get_successor(block, index);
            const Choice *edge = add_choice(&finder, nullptr, block->last, index);
            if (!loop_contains(loop, successor)) /* at most once, so it is rare */
                array_push(plan->scev->arena, &plan->events, edge);
            else if (vector_plan_is_slow_block(plan, successor) && !add_event(&finder, edge))
                return false;
        }
    }
    FOR_EACH (variable, plan->phis)
        if (variable->kind == PHI_RARELY_UPDATED &&
            !add_updates(&finder, &variable->phi->value,
                         phi_get_incoming(variable->phi, plan->counted.latch), nullptr))
            return false;
    return plan->events.count > 0 && plan->events.count <= MAX_EVENTS;
}
