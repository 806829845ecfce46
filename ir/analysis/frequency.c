/* Branch heuristics in the manner of Ball and Larus ("Branch Prediction for Free", 1993), turned
 * into frequencies as by Wu and Larus ("Static Branch Frequency and Program Profile Analysis",
 * 1994): if an iteration of a loop returns to its header with probability p, the header runs
 * 1 / (1 - p) times for each entry. */
#include "ir/analysis/frequency.h"

static constexpr double HINT_PROBABILITY = 0.99;
static constexpr double LOOP_BRANCH_PROBABILITY = 0.97;
static constexpr double SEARCH_PROBABILITY = 0.8;
static constexpr double RANGE_PROBABILITY = 0.85;
static constexpr double STORE_SKIP_PROBABILITY = 0.7;
static constexpr double LOOP_ENTRY_PROBABILITY = 0.8;
static constexpr double WEAK_PROBABILITY = 0.65;
static constexpr double MAX_TRIP_COUNT = 64;
static constexpr double MAX_MEASURED_TRIP_COUNT = 1e12;
/* Added to each count in a profile, so that no edge is impossible. */
static constexpr double PSEUDOCOUNT = 0.01;
static constexpr double MIN_FREQUENCY = 1e-9;
static constexpr double MAX_FREQUENCY = 1e30;

/* A loop with this many levels of loops inside it gets a default trip count, which bounds the
 * number of visits to each block. */
enum { MAX_PROPAGATED_HEIGHT = 32 };

enum { MAX_SEARCH_BLOCKS = 4 };
enum { MAX_MEASURED_BLOCKS = 256 }; /* bounds the cost of a query for a trip count */

/* Each heuristic gives the chance that the branch is taken, or 0 if it does not apply. */

static double get_biased_probability(bool if_true, bool if_false, double probability) {
    return if_true == if_false ? 0 : if_true ? probability : 1 - probability;
}

static bool is_preheader(const LoopForest *forest, const Block *block) {
    const Block *next = block_get_only_successor(block);
    const Loop *loop = next ? block_get_loop(forest, next) : nullptr;
    return loop && !loop_contains(loop, block);
}

static bool enters_loop(const LoopForest *forest, const Block *from, const Block *to) {
    const Loop *loop = block_get_loop(forest, to);
    return (loop && !loop_contains(loop, from)) ||
           (block_get_only_predecessor(to) && is_preheader(forest, to));
}

/* A small loop that exits on an element, rather than on a counter, is usually short. */
static double estimate_from_loop_exit(const Loop *loop, const Block *block) {
    const Instr *compare = as_instr(instr_operand(block->last, 0));
    bool tests_element = false, tests_counter = false;
    if (compare && compare->predicate && loop->blocks.count <= MAX_SEARCH_BLOCKS) {
        FOR_EACH_OPERAND (operand, compare) {
            tests_counter |= as_opcode(operand->value, OP_ADD) != nullptr;
            tests_element |=
                as_opcode(operand->value, OP_LOAD) && !loop_is_invariant(loop, operand->value);
        }
    }
    return get_biased_probability(loop_contains(loop, block_get_successor(block, 0)),
                                  loop_contains(loop, block_get_successor(block, 1)),
                                  tests_element && !tests_counter ? SEARCH_PROBABILITY
                                                                  : LOOP_BRANCH_PROBABILITY);
}

/* A block that both paths reach is not an early return. */
static bool is_early_return(const Block *block, const Block *other) {
    return block->last->opcode == OP_RETURN && block_get_only_successor(other) != block;
}

/* Whether `arm` ends with a store, and then continues at `join`. */
static bool is_conditional_store(const Block *arm, const Block *join) {
    const Instr *store = arm->last->previous;
    return block_get_only_successor(arm) == join && store && store->opcode == OP_STORE;
}

/* Two numbers are seldom equal, a number is seldom negative, and an index is seldom out of range.
 */
static double estimate_from_comparison(const Instr *compare) {
    if (!compare || compare->predicate == PREDICATE_NONE) return 0;
    Predicate predicate = compare->predicate;
    if (predicate == ICMP_EQ || predicate == FCMP_OEQ) return 1 - WEAK_PROBABILITY;
    if (predicate == ICMP_NE || predicate == FCMP_UNE) return WEAK_PROBABILITY;
    const Value *right = instr_operand(compare, 1);
    bool is_less = predicate & OUTCOME_LESS, is_greater = predicate & OUTCOME_GREATER;
    if (predicate_is_unsigned(predicate))
        return as_constant(right) ? 0
                                  : get_biased_probability(is_less, is_greater, RANGE_PROBABILITY);
    if (!value_is_integer(right, 0) && !value_is_integer(right, -1)) return 0;
    return get_biased_probability(is_greater, is_less, RANGE_PROBABILITY);
}

static double estimate_taken_probability(const LoopForest *forest, const Block *block) {
    const Instr *branch = block->last;
    const Block *if_true = block_get_successor(block, 0), *if_false = block_get_successor(block, 1);
    const Loop *loop = block_get_loop(forest, block);
    double estimates[] = {
        get_biased_probability(branch->flags & FLAG_LIKELY, branch->flags & FLAG_UNLIKELY,
                               HINT_PROBABILITY),
        get_biased_probability(if_false->last->opcode == OP_UNREACHABLE,
                               if_true->last->opcode == OP_UNREACHABLE, HINT_PROBABILITY),
        loop ? estimate_from_loop_exit(loop, block) : 0,
        get_biased_probability(enters_loop(forest, block, if_true),
                               enters_loop(forest, block, if_false), LOOP_ENTRY_PROBABILITY),
        get_biased_probability(is_early_return(if_false, if_true),
                               is_early_return(if_true, if_false), WEAK_PROBABILITY),
        estimate_from_comparison(as_instr(instr_operand(branch, 0))),
        get_biased_probability(is_conditional_store(if_false, if_true),
                               is_conditional_store(if_true, if_false), STORE_SKIP_PROBABILITY),
    };
    for (int i = 0; i < COUNT_OF(estimates); i++)
        if (estimates[i] > 0) return estimates[i];
    return 0.5;
}

double edge_get_probability(const LoopForest *forest, const Block *block, int index) {
    /* A hint beside a profile was set by a pass, which has changed what the branch does. */
    if (block->profile && !(block->last->flags & WEIGHT_FLAGS))
        return ((double)block->profile->counts[index] + PSEUDOCOUNT) /
               ((double)block->profile->total + PSEUDOCOUNT * block->successors.count);
    if (block->last->opcode != OP_BRANCH) return 1.0 / block->successors.count;
    double taken = estimate_taken_probability(forest, block);
    return index == 0 ? taken : 1 - taken;
}

double loop_get_measured_trip_count(const Loop *loop) {
    if (loop->blocks.count > MAX_MEASURED_BLOCKS) return 0;
    double iteration_count = 0, exit_count = 0;
    FOR_EACH (block, loop->blocks) {
        if (!block->profile || block->last->flags & WEIGHT_FLAGS) continue;
        FOR_EACH (edge, block->successors) {
            if (loop_contains(loop, edge.block)) continue;
            exit_count += (double)block->profile->counts[edge_index];
            if (block_get_loop(loop->forest, block) == loop)
                iteration_count = MAX(iteration_count, (double)block->profile->total);
        }
    }
    return iteration_count > 0 ? MAX(iteration_count / MAX(exit_count, 1), 1) : 0;
}

static bool has_profile(const Function *function) {
    FOR_EACH_BLOCK (block, function)
        if (block->profile) return true;
    return false;
}

/* Propagates a frequency of 1 from the first of `blocks`, and returns the total on its back edges.
 * An inner loop multiplies its entry frequency by its trip count, which is already known. */
static double propagate_frequencies(const LoopForest *forest, BlockArray blocks,
                                    const double *trip_count, double *frequencies) {
    const BlockOrder *order = forest->dominators->order;
    double cyclic_probability = 0;
    FOR_EACH (block, blocks) frequencies[block->id] = block == blocks.items[0];
    FOR_EACH (block, blocks) {
        double frequency = frequencies[block->id];
        if (trip_count[block->id] > 0) frequency *= trip_count[block->id];
        frequency = frequencies[block->id] = MIN(MAX(frequency, MIN_FREQUENCY), MAX_FREQUENCY);
        for (int i = 0; i < block->successors.count; i++) {
            const Block *successor = block_get_successor(block, i);
            double flow = frequency * edge_get_probability(forest, block, i);
            if (successor == blocks.items[0]) cyclic_probability += flow;
            if (order_get_rank(order, successor) > order_get_rank(order, block))
                frequencies[successor->id] += flow;
        }
    }
    return cyclic_probability;
}

double *estimate_block_frequencies(Arena *arena, Function *function) {
    const LoopForest *forest = function_get_loops(function);
    double *frequencies = NEW_ARRAY(arena, double, function->block_count);
    double *trip_count = NEW_ARRAY(arena, double, function->block_count); /* by the header's id */
    int *heights = NEW_ARRAY(arena, int, forest->loops.count);            /* by loop id */
    double max_trip_count = has_profile(function) ? MAX_MEASURED_TRIP_COUNT : MAX_TRIP_COUNT;
    FOR_EACH (loop, forest->loops) {
        int height = heights[loop->id];
        if (loop->parent) heights[loop->parent->id] = MAX(heights[loop->parent->id], height + 1);
        double cyclic_probability =
            height < MAX_PROPAGATED_HEIGHT
                ? propagate_frequencies(forest, loop->blocks, trip_count, frequencies)
                : LOOP_BRANCH_PROBABILITY;
        trip_count[loop->header->id] = 1 / MAX(1 - cyclic_probability, 1 / max_trip_count);
    }
    propagate_frequencies(forest, forest->dominators->order->blocks, trip_count, frequencies);
    return frequencies;
}
