/* A select on a recurrence bounds the iteration by the recurrence's latency. The branch costs that
 * latency only when it is mispredicted. Every search is bounded, since each branch makes a query.
 */
#include "opt/analysis/cost/select_cost.h"

#include "opt/analysis/control/automaton.h"
#include "opt/analysis/cost/branch_cost.h"
#include "opt/analysis/match.h"

enum { MAX_VISITED = 64, LATCH_SLOTS = 2, MIN_DISPATCH_CASES = 4 };

typedef struct PathSearch {
    const TargetCosts *target;
    const Loop *loop;
    const Value *source;
    int budget;
} PathSearch;

/* The latency from search->source to `value` within one iteration; -1 if it is independent. */
static int get_path_latency(PathSearch *search, const Value *value) {
    if (value == search->source) return 0;
    const Instr *instr = as_instr(value);
    if (loop_is_invariant(search->loop, value) || --search->budget < 0 ||
        (instr->opcode == OP_PHI && instr->block == search->loop->header))
        return -1;
    int latency = -1;
    for (int i = 0; i < instr->operand_count && search->budget > 0; i++) {
        int operand_latency = get_path_latency(search, instr_operand(instr, i));
        latency = MAX(latency, operand_latency);
    }
    return latency < 0 ? -1 : latency + instr_get_cost(search->target, search->loop, instr).latency;
}

/* The cycles needed to issue the dominators of `block` in `loop`, and the latch. */
static double get_issue_cycles(const TargetCosts *target, const Loop *loop, const Block *block) {
    int slots = LATCH_SLOTS, count = 0;
    for (; block && loop_contains(loop, block) && ++count < MAX_VISITED;
         block = block_get_dominator(loop->forest->dominators, block)) {
        FOR_EACH_INSTR (instr, block) {
            if (++count > MAX_VISITED) break;
            slots += instr_get_cost(target, loop, instr).slots;
        }
    }
    return (double)slots / target->issue_width;
}

double select_get_stall_cycles(const TargetCosts *target, const LoopForest *forest,
                               const Instr *branch, const Instr *phi, const Value *a,
                               const Value *b) {
    const Loop *loop = block_get_loop(forest, branch->block);
    const Instr *carried = loop && a != b ? phi_find_header_phi(loop, phi) : nullptr;
    if (!carried) return 0;
    const Value *condition = instr_operand(branch, 0);
    PathSearch search = {target, loop, &carried->value, MAX_VISITED};
    int resolution = get_path_latency(&search, condition);
    if (resolution < 0) return 0;
    /* Without a select instruction, the mask takes most of the slots in sequence. */
    int slots = select_get_slots(target, condition, a, b);
    double recurrence = resolution + (target->has_select ? MIN(slots, 1) : MAX(slots - 1, 1));
    double with_branch = get_issue_cycles(target, loop, branch->block) +
                         branch_predict(forest, branch).misprediction_rate * resolution;
    return MAX(recurrence - with_branch, 0);
}

/* Whether `value` is the operand of a switch, or of a chain of tests against constants. */
static bool is_dispatched(const Value *value) {
    int case_count = 0, use_count = 0;
    FOR_EACH_USE (use, value) {
        const Instr *user = use->user;
        if (++use_count > MAX_VISITED) break;
        if (user->opcode == OP_SWITCH) return true;
        case_count += user->opcode == OP_ICMP && predicate_is_equality(user->predicate) &&
                      as_constant(instr_operand(user, 1));
    }
    return case_count >= MIN_DISPATCH_CASES;
}

static bool is_next_state(const Loop *loop, const Instr *phi) {
    Instr *carried = phi_find_header_phi(loop, phi);
    Automaton automaton;
    return carried && loop_match_automaton(loop, carried, &automaton);
}

/* A breadth-first search of the values that depend on `phi`, as far as the first load. */
bool phi_feeds_dispatch(const Loop *loop, const Instr *phi) {
    if (is_next_state(loop, phi)) return true;
    const Instr *worklist[MAX_VISITED] = {phi};
    int use_budget = 4 * MAX_VISITED;
    for (int next = 0, count = 1; next < count; next++) {
        bool is_load = worklist[next]->opcode == OP_LOAD;
        if (is_load && is_dispatched(&worklist[next]->value)) return true;
        FOR_EACH_USE (use, &worklist[next]->value) {
            const Instr *user = use->user;
            if (--use_budget < 0) break;
            if (!loop_contains(loop, user->block) || user->value.type == &type_i1) continue;
            if (is_load) { /* loop rotation moves the load to the previous iteration */
                if (user->opcode == OP_PHI && is_dispatched(&user->value)) return true;
                continue;
            }
            bool is_new = count < MAX_VISITED;
            for (int i = 0; i < count; i++) is_new &= worklist[i] != user;
            if (is_new) worklist[count++] = user;
        }
    }
    return false;
}
