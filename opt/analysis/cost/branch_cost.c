/* Static estimates of how predictable a branch is, by heuristics on its condition. A condition on
 * induction variables follows a pattern that the predictor learns; an ordering of data does not. */
#include "opt/analysis/cost/branch_cost.h"

#include <math.h>

#include "opt/analysis/cost/loop_cost.h"
#include "opt/analysis/match.h"

enum { MAX_VISITED_VALUES = 32, MAX_PHI_CHAIN = 8, MAX_CONDITION_DEPTH = 2 };

/* Misprediction rates, by what the condition tests. */
static constexpr double RATE_INDUCTION = 0.02;
static constexpr double RATE_EXTREMUM = 0.05;
static constexpr double RATE_RARE_EQUALITY = 0.15;
static constexpr double RATE_ADJACENT_SWAP = 0.2;
static constexpr double RATE_FLAG = 0.35;
static constexpr double RATE_DATA = 0.4;
static constexpr double MAX_RARE_UPDATE_RATE = 0.1;

/* Whether `condition` depends on anything but induction variables and invariants of `loop`. */
static bool depends_on_data(const LoopForest *forest, const Loop *loop, const Value *condition) {
    const Value *worklist[MAX_VISITED_VALUES] = {condition};
    for (int next = 0, count = 1; next < count; next++) {
        const Instr *instr = as_instr(worklist[next]);
        if (as_parameter(worklist[next]) && !loop) return true;
        if (!instr || (loop && !loop_contains(loop, instr->block))) continue;
        if (instr->opcode == OP_PHI && phi_is_basic_induction(forest, instr)) continue;
        if (instr->opcode == OP_PHI && loop && instr->block == loop->header) return true;
        if (instr_may_read(instr) || count + instr->operand_count > MAX_VISITED_VALUES) return true;
        FOR_EACH_OPERAND (operand, instr) {
            bool is_new = value_is_local(operand->value);
            for (int i = 0; i < count; i++) is_new &= worklist[i] != operand->value;
            if (is_new) worklist[count++] = operand->value;
        }
    }
    return false;
}

/* ---- Conditional updates ---- */

Instr *phi_find_header_phi(const Loop *loop, const Instr *phi) {
    for (int length = 0; phi && length < MAX_PHI_CHAIN; length++) {
        const Instr *next = nullptr;
        int use_count = 0;
        FOR_EACH_USE (use, &phi->value) {
            if (++use_count > MAX_VISITED_VALUES) break;
            if (use->user->opcode != OP_PHI || !loop_contains(loop, use->user->block)) continue;
            if (use->user->block == loop->header) return use->user;
            next = use->user;
        }
        phi = next;
    }
    return nullptr;
}

/* Whether `edge` carries `variable`, which may be nullptr, unchanged into the next iteration. */
static bool skips_update(const Loop *loop, Edge edge, const Value *variable) {
    if (!variable || !as_opcode(variable, OP_PHI)) return false;
    FOR_EACH_PHI (phi, edge.block)
        if (instr_operand(phi, edge.index) == variable && phi_find_header_phi(loop, phi))
            return true;
    return false;
}

/* The last subscript of `value` if that is a load of an array element, and otherwise nullptr. */
static const Value *get_loaded_subscript(const Value *value) {
    const Value *pointer = match_first_operand(value, OP_LOAD);
    const Instr *address = pointer ? as_opcode(pointer, OP_ADDRESS) : nullptr;
    return address ? instr_operand(address, address->operand_count - 1) : nullptr;
}

typedef enum UpdateKind {
    UPDATE_NONE,
    UPDATE_EXTREMUM,      /* if (x < best) best = x;  or  if (a[i] < a[best]) best = i; */
    UPDATE_RELAXATION,    /* if (x < a[i]) a[i] = x; as in dynamic programming */
    UPDATE_ADJACENT_SWAP, /* of a[i] and a[i + 1], which carries an extremum through memory */
} UpdateKind;

typedef struct Update {
    UpdateKind kind;
    int successor_index; /* of the arm that performs it */
} Update;

static bool compares_adjacent_elements(const Instr *test) {
    const Value *a = get_loaded_subscript(instr_operand(test, 0));
    const Value *b = get_loaded_subscript(instr_operand(test, 1));
    if (!a || !b) return false;
    const Value *step = match_other_operand(a, OP_ADD, b);
    if (!step) step = match_other_operand(b, OP_ADD, a);
    return step && (value_is_integer(step, 1) || value_is_integer(step, -1));
}

/* Whether `value` is loaded from `address`, or merges such a load with values stored since. */
static bool is_loaded_from(const Value *value, const Value *address, int depth) {
    const Instr *phi = as_opcode(value, OP_PHI);
    if (!phi || !depth || phi->operand_count != 2)
        return match_first_operand(value, OP_LOAD) == address;
    return is_loaded_from(instr_operand(phi, 0), address, depth - 1) ||
           is_loaded_from(instr_operand(phi, 1), address, depth - 1);
}

/* An arm that overwrites a compared element relaxes it, unless it also stores the old value. */
static UpdateKind classify_stores(const Block *arm, const Instr *test) {
    if (!block_get_only_predecessor(arm)) return UPDATE_NONE;
    FOR_EACH_OPERAND (operand, test) {
        bool is_overwritten = false, is_moved = false;
        int count = 0;
        FOR_EACH_INSTR (instr, arm) {
            if (++count > MAX_VISITED_VALUES) break;
            if (instr->opcode != OP_STORE) continue;
            is_overwritten |=
                is_loaded_from(operand->value, instr_get_address(instr), MAX_CONDITION_DEPTH);
            is_moved |= instr_operand(instr, 0) == operand->value;
        }
        if (!is_overwritten) continue;
        if (!is_moved) return UPDATE_RELAXATION;
        return compares_adjacent_elements(test) ? UPDATE_ADJACENT_SWAP : UPDATE_NONE;
    }
    return UPDATE_NONE;
}

static UpdateKind classify_arm(const Loop *loop, const Block *block, int index, const Instr *test) {
    Edge other = block->successors.items[1 - index];
    for (int i = 0; i < 2 && loop; i++) {
        const Value *best = instr_operand(test, i);
        if (skips_update(loop, other, best) ||
            skips_update(loop, other, get_loaded_subscript(best)))
            return UPDATE_EXTREMUM;
    }
    return classify_stores(block_get_successor(block, index), test);
}

/* The update that `block` guards with `condition`, or with an operand of it if it is && or ||. */
static Update find_update(const Loop *loop, const Block *block, const Value *condition, int depth) {
    const Instr *test = as_instr(condition);
    Update update = {};
    if (!test) return update;
    if (test->opcode == OP_AND || test->opcode == OP_OR) {
        for (int i = 0; i < 2 && depth > 0 && !update.kind; i++)
            update = find_update(loop, block, instr_operand(test, i), depth - 1);
    } else if (test->predicate != PREDICATE_NONE && !predicate_is_equality(test->predicate) &&
               !as_constant(instr_operand(test, 1))) {
        for (int i = 0; i < 2 && !update.kind; i++)
            update = (Update){classify_arm(loop, block, i, test), i};
    }
    return update;
}

static Update branch_find_update(const LoopForest *forest, const Instr *branch) {
    return find_update(block_get_loop(forest, branch->block), branch->block,
                       instr_operand(branch, 0), MAX_CONDITION_DEPTH);
}

/* The smallest array dimension that an induction variable of `loop` subscripts; 0 if none does. */
static int64_t get_subscripted_extent(const Loop *loop) {
    int64_t extent = 0;
    FOR_EACH_PHI (phi, loop->header) {
        if (!phi_is_basic_induction(loop->forest, phi)) continue;
        int use_count = 0;
        FOR_EACH_USE (use, &phi->value) {
            if (++use_count > MAX_VISITED_VALUES) break;
            if (use->user->opcode != OP_ADDRESS) continue;
            for (Subscript subscript = {}; address_next_subscript(use->user, &subscript);)
                if (subscript.index == &phi->value && subscript.extent > 0)
                    extent = extent ? MIN(extent, subscript.extent) : subscript.extent;
        }
    }
    return extent;
}

/* The minimum of n numbers in random order changes about ln n + 1 times (Knuth, "The Art of
 * Computer Programming", section 1.2.10). A loop is assumed to traverse half of its array. */
static double get_extremum_rate(const Loop *loop) {
    int64_t trip_count = get_subscripted_extent(loop) / 2;
    if (!trip_count) return RATE_EXTREMUM;
    return MIN(RATE_DATA, (0.7 * floor_log2((uint64_t)trip_count) + 1) / (double)trip_count);
}

/* ---- Misprediction rates ---- */

/* if (i < reach), where the induction variable seldom crosses the loop-carried bound. */
static bool tests_carried_bound(const Loop *loop, const Instr *test) {
    const Instr *a = as_opcode(instr_operand(test, 0), OP_PHI);
    const Instr *b = as_opcode(instr_operand(test, 1), OP_PHI);
    return loop && a && b && a->block == loop->header && b->block == loop->header &&
           (phi_is_basic_induction(loop->forest, a) || phi_is_basic_induction(loop->forest, b));
}

/* i = i + 1; if (i == n) i = 0;  This branch is periodic, like the exit of a counted loop. */
static bool tests_cyclic_counter(const Loop *loop, const Block *block, const Instr *test) {
    Value *sum = instr_operand(test, 0), *counter;
    int64_t step;
    if (!loop || !loop_is_invariant(loop, instr_operand(test, 1)) ||
        !match_with_integer(sum, OP_ADD, &counter, &step) || (step != 1 && step != -1))
        return false;
    FOR_EACH (edge, block->successors)
        FOR_EACH_PHI (phi, edge.block)
            if (instr_operand(phi, edge.index) == sum && as_instr(counter) &&
                phi_find_header_phi(loop, phi) == as_instr(counter))
                return true;
    return false;
}

bool test_is_rare_equality(const Instr *test) {
    if (!predicate_is_equality(test->predicate)) return false;
    FOR_EACH_OPERAND (operand, test) {
        Value *source;
        int64_t number;
        if (match_with_integer(operand->value, OP_AND, &source, &number) &&
            __builtin_popcount((uint32_t)number) <= 2)
            return false;
        if ((match_with_integer(operand->value, OP_SREM, &source, &number) ||
             match_with_integer(operand->value, OP_UREM, &source, &number)) &&
            number <= 4)
            return false;
    }
    return true;
}

bool test_is_flag(const Instr *test) {
    if (!test || test->opcode != OP_ICMP || !predicate_is_equality(test->predicate)) return false;
    const Value *flag = instr_operand(test, 0);
    return value_is_integer(instr_operand(test, 1), 0) &&
           (get_loaded_subscript(flag) || as_opcode(flag, OP_OR));
}

static double estimate_misprediction_rate(const LoopForest *forest, const Instr *branch,
                                          Update update) {
    const Loop *loop = block_get_loop(forest, branch->block);
    const BranchProfile *profile = branch->block->profile;
    if (profile) return (double)profile->mispredictions / (double)profile->total;
    if (branch->flags & WEIGHT_FLAGS || !depends_on_data(forest, loop, instr_operand(branch, 0)))
        return RATE_INDUCTION;
    if (update.kind == UPDATE_EXTREMUM) return get_extremum_rate(loop);
    if (update.kind) return update.kind == UPDATE_RELAXATION ? RATE_EXTREMUM : RATE_ADJACENT_SWAP;
    const Instr *test = as_instr(instr_operand(branch, 0));
    if (!test || test->predicate == PREDICATE_NONE) return RATE_DATA;
    if (tests_cyclic_counter(loop, branch->block, test)) return RATE_INDUCTION;
    if (test_is_flag(test) && !as_opcode(instr_operand(test, 0), OP_OR)) return RATE_FLAG;
    if (predicate_is_equality(test->predicate))
        return test_is_rare_equality(test) ? RATE_RARE_EQUALITY : RATE_DATA;
    return tests_carried_bound(loop, test) ? RATE_EXTREMUM : RATE_DATA;
}

BranchPrediction branch_predict(const LoopForest *forest, const Instr *branch) {
    ASSERT(branch->opcode == OP_BRANCH);
    Update update = branch_find_update(forest, branch);
    double rate = estimate_misprediction_rate(forest, branch, update);
    bool is_rare = update.kind && rate <= MAX_RARE_UPDATE_RATE;
    return (BranchPrediction){.misprediction_rate = rate,
                              .rare_successor = is_rare ? update.successor_index : -1,
                              .guards_relaxation = update.kind == UPDATE_RELAXATION};
}

/* ---- Profitability ---- */

double branch_get_penalty(const TargetCosts *target, const LoopForest *forest,
                          const Instr *branch) {
    BranchPrediction prediction = branch_predict(forest, branch);
    /* A misprediction is detected only once the operands are loaded. The static rates include that.
     */
    int cycles = target->mispredict_cycles + (branch->block->profile ? target->load_cycles : 0);
    return prediction.misprediction_rate * cycles -
           (prediction.guards_relaxation ? target->load_cycles : 0);
}

double block_get_slots(const TargetCosts *target, const Block *block, int limit) {
    int slots = 0, count = 0;
    for (const Instr *instr = block->first; instr != block->last; instr = instr->next) {
        if (instr->opcode == OP_CALL || ++count > 2 * limit + 2) return INFINITY;
        slots += instr_get_slots(target, instr);
        if (slots > limit) return INFINITY;
    }
    return slots;
}

/* How often the branch of `block` skips the code that it guards. Without a profile, or if both of
 * its successors are guarded, that is half of the time. */
static double get_skip_probability(const Block *block) {
    bool guards_true = block_get_only_predecessor(block_get_successor(block, 0));
    bool guards_false = block_get_only_predecessor(block_get_successor(block, 1));
    if (!block->profile || guards_true == guards_false) return 0.5;
    return (double)block->profile->counts[guards_true] / (double)block->profile->total;
}

/* A taken branch wastes about one slot. */
bool speculation_is_profitable(const TargetCosts *target, const LoopForest *forest,
                               const Instr *branch, double speculated_slots, double added_slots,
                               double avoided_fraction) {
    if (isinf(speculated_slots)) return false;
    double penalty_slots = branch_get_penalty(target, forest, branch) * target->issue_width;
    double wasted_slots = speculated_slots * get_skip_probability(branch->block);
    return wasted_slots + added_slots <= 1 + avoided_fraction * penalty_slots;
}
