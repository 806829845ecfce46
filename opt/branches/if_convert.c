/* If-conversion: speculates both arms of an unpredictable branch, and selects the result.
 *
 *     if (a[i] < b[i]) n = n + 1;        =>    n = a[i] < b[i] ? n + 1 : n;
 *
 * This is legal if neither arm has a side effect or can trap. An arm may also store to an element
 * that has just been accessed: on the other path it writes the old value back.
 *
 * The select-addresses pass also converts arms with other loads and stores, by redirecting those to
 * a scratch variable on the other path. The program's memory sees the same accesses as before.
 *
 *     if (a[j] < pivot) low[n] = a[j];   =>    *(a[j] < pivot ? &low[n] : &scratch) = a[j];
 *
 * That obscures the subscripts, so it runs after the loop passes. */
#include <math.h>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/analysis/cost/branch_cost.h"
#include "opt/analysis/cost/select_cost.h"
#include "opt/analysis/match.h"
#include "opt/utilities/speculation.h"
#include "support/map.h"

enum { MAX_ARM_SLOTS = 16, MAX_SCANNED = 32, MAX_REDIRECTED_PER_ARM = 3 };

/* A branch whose two paths join after at most one block each. */
typedef struct Diamond {
    Block *head;
    Block *join;     /* it may have other predecessors too */
    Block *sides[2]; /* its predecessor on the true and the false path: an arm, or the head */
    Value *condition;
    InstrArray redirected; /* the accesses of the arms that must not execute on the other path */
} Diamond;

/* The successor of `block` if that is an arm, and otherwise nullptr. */
static Block *get_arm_successor(const Block *block) {
    bool is_arm = block_get_only_predecessor(block) && !block_has_phis(block);
    return is_arm ? block_get_only_successor(block) : nullptr;
}

/* The join must not be a loop header. */
static bool match_diamond(const BlockOrder *order, Block *head, Diamond *diamond) {
    if (head->last->opcode != OP_BRANCH) return false;
    Block *yes = block_get_successor(head, 0), *no = block_get_successor(head, 1);
    Block *join = get_arm_successor(no) == yes ? yes : get_arm_successor(yes);
    if (!join || join == head || (join != no && join != get_arm_successor(no))) return false;
    *diamond = (Diamond){.head = head,
                         .join = join,
                         .sides = {join == yes ? head : yes, join == no ? head : no},
                         .condition = instr_operand(head->last, 0)};
    return !order_contains(order, join) ||
           order_get_rank(order, join) > order_get_rank(order, head);
}

/* ---- Profitability ---- */

/* The value that `store` overwrites, if the condition loads it or the store adds to it; otherwise
 * an arbitrary value. */
static const Value *get_overwritten_value(const Instr *store, const Value *condition) {
    const Value *old = match_first_operand(instr_operand(store, 0), OP_ADD);
    if (as_instr(condition))
        FOR_EACH_OPERAND (operand, as_instr(condition))
            if (match_first_operand(operand->value, OP_LOAD) == instr_get_address(store))
                old = operand->value;
    return old ? old : instr_get_address(store);
}

static int get_write_back_slots(const TargetCosts *target, const Block *arm,
                                const Value *condition) {
    int slots = 0;
    FOR_EACH_INSTR (instr, arm) {
        if (instr->opcode != OP_STORE) continue;
        int select_slots = select_get_slots(target, condition, instr_operand(instr, 0),
                                            get_overwritten_value(instr, condition));
        bool shares_mask = slots && select_slots && !target->has_select;
        slots += select_slots - shares_mask;
    }
    return slots;
}

/* Whether a branch tests `value`, or a phi at most `depth` uses away from it. */
static bool feeds_branch(const Value *value, int depth) {
    int count = 0;
    FOR_EACH_USE (use, value) {
        const Value *user = &use->user->value;
        if (++count > MAX_SCANNED) break;
        if (as_opcode(user, OP_ICMP) && user->uses && user->uses->user->opcode == OP_BRANCH)
            return true;
        if (as_opcode(user, OP_PHI) && depth > 0 && feeds_branch(user, depth - 1)) return true;
    }
    return false;
}

/* If a rare match updates a state that is tested next, the two branches are correlated. Converting
 * the first would only move the misprediction to the second. */
static bool is_profitable(const TargetCosts *target, const LoopForest *forest,
                          const Diamond *diamond, bool redirects, int address_slots) {
    double arm_slots = 0, select_slots = address_slots;
    for (int side = 0; side < 2; side++) {
        const Block *arm = diamond->sides[side];
        if (arm == diamond->head) continue;
        arm_slots += block_get_slots(target, arm, MAX_ARM_SLOTS);
        if (!redirects) select_slots += get_write_back_slots(target, arm, diamond->condition);
    }
    const Instr *test = as_instr(diamond->condition);
    bool is_rare = test && test_is_rare_equality(test);
    const Instr *branch = diamond->head->last;
    const Loop *loop = block_get_loop(forest, diamond->head);
    double stall_cycles = 0;
    int phi_count = 0;
    FOR_EACH_PHI (phi, diamond->join) {
        const Value *a = phi_get_incoming(phi, diamond->sides[0]);
        const Value *b = phi_get_incoming(phi, diamond->sides[1]);
        if (++phi_count > MAX_SCANNED || isinf(arm_slots)) return false;
        if (a == b) continue;
        if ((is_rare && feeds_branch(&phi->value, 1)) || (loop && phi_feeds_dispatch(loop, phi)))
            return false;
        select_slots += select_get_slots(target, diamond->condition, a, b);
        double cycles = select_get_stall_cycles(target, forest, branch, phi, a, b);
        stall_cycles = MAX(stall_cycles, cycles);
    }
    double stall_slots = stall_cycles * target->issue_width - arm_slots / 2;
    return speculation_is_profitable(target, forest, branch, arm_slots,
                                     MAX(select_slots, stall_slots), 1);
}

/* ---- Transformation ---- */

/* Old values are loaded before the first store, where they are most likely to be redundant. */
static void add_write_backs(Block *arm, Value *condition, int side) {
    FOR_EACH_INSTR (store, arm) {
        if (store->opcode != OP_STORE) continue;
        Builder builder = builder_before(store), at_start = builder_at_start(arm);
        Value *values[2];
        values[side] = instr_operand(store, 0);
        values[1 - side] = build_load(&at_start, values[side]->type, instr_get_address(store));
        instr_set_operand(store, 0, build_select(&builder, condition, values[0], values[1]));
    }
}

/* Moves the arms into the head, which then jumps to the join and passes selects to its phis. */
static void flatten_diamond(Arena *scratch, const Diamond *diamond) {
    Block *head = diamond->head;
    for (int side = 0; side < 2; side++) {
        if (diamond->sides[side] == head) continue;
        if (!diamond->redirected.count)
            add_write_backs(diamond->sides[side], diamond->condition, side);
        block_speculate(diamond->sides[side], head);
    }
    Builder builder = builder_before(head->last);
    ValueArray selects = {};
    FOR_EACH_PHI (phi, diamond->join) {
        Value *select = build_select(&builder, instr_operand(head->last, 0),
                                     phi_get_incoming(phi, diamond->sides[0]),
                                     phi_get_incoming(phi, diamond->sides[1]));
        array_push(scratch, &selects, value_set_name(select, phi->value.name));
    }
    block_keep_successor(head, 0);
    block_set_successor(head, 0, diamond->join);
    int index = 0;
    FOR_EACH_PHI (phi, diamond->join) phi_set_incoming(phi, head, selects.items[index++]);
    for (int side = 0; side < 2; side++)
        if (diamond->sides[side] != head) block_erase(diamond->sides[side]);
}

/* ---- The if-convert pass ---- */

static bool is_legal(PassContext *context, const Diamond *diamond) {
    for (int side = 0; side < 2; side++)
        if (diamond->sides[side] != diamond->head &&
            !block_can_speculate(context, diamond->sides[side], diamond->head, true))
            return false;
    return true;
}

/* Only such a join can become part of an arm of an outer diamond. Leaving the others to
 * simplify-cfg avoids quadratic time on a long sequence of diamonds. */
static bool may_extend_arm(const Block *join) {
    int count = 0;
    FOR_EACH_INSTR (instr, join)
        if (++count > MAX_SCANNED) return false;
    return block_get_only_predecessor(join) && join->successors.count <= 1;
}

/* In postorder, so that an inner diamond is flat before the outer one is considered. */
void convert_ifs(PassContext *context, Function *function) {
    if (!function->entry->next) return;
    const LoopForest *forest = function_get_loops(function);
    const BlockOrder *order = forest->dominators->order;
    for (int i = order->blocks.count - 1; i >= 0; i--) {
        Block *head = order->blocks.items[i];
        Diamond diamond;
        if (block_is_erased(head) || !match_diamond(order, head, &diamond)) continue;
        if (!is_profitable(context->target, forest, &diamond, false, 0)) {
            REMARK(context, &head->last->value,
                   "branch not if-converted: speculation would cost more than its mispredictions");
        } else if (is_legal(context, &diamond)) {
            REMARK(context, &head->last->value, "if-converted this branch");
            flatten_diamond(context->scratch, &diamond);
            if (may_extend_arm(diamond.join)) block_merge_successor(head);
        }
    }
}

/* ---- The select-addresses pass ---- */

/* A redirected access is wasted, so the branch must be likely to be unbiased: it orders an array
 * element and a variable. A comparison with a constant often tests for a rare special case, and
 * one of two scalars for the end of an array. */
static bool is_unbiased(const Instr *test) {
    return test && test->predicate != PREDICATE_NONE && !predicate_is_equality(test->predicate) &&
           !predicate_is_unsigned(test->predicate) && !as_constant(instr_operand(test, 1)) &&
           (as_opcode(instr_operand(test, 0), OP_LOAD) ||
            as_opcode(instr_operand(test, 1), OP_LOAD));
}

/* Fills diamond->redirected, and returns the number of distinct addresses in it; 0 if an arm has
 * anything else that cannot be speculated. */
static int find_redirected(PassContext *context, Diamond *diamond) {
    int address_count = 0;
    Map arbitrary = {}; /* on the other path, whatever their ranges: what redirected loads feed */
    for (int side = 0; side < 2; side++) {
        const Block *arm = diamond->sides[side];
        int count = 0;
        FOR_EACH_INSTR (instr, arm) {
            if (arm == diamond->head || instr == arm->last) break;
            bool is_arbitrary = false, is_load = instr->opcode == OP_LOAD;
            FOR_EACH_OPERAND (operand, instr)
                is_arbitrary |= map_get(&arbitrary, value_get_key(operand->value)) != nullptr;
            bool is_safe =
                !(is_load && is_arbitrary) && instr_can_speculate(context, instr, diamond->head);
            if (is_arbitrary || !is_safe)
                map_put(context->scratch, &arbitrary, value_get_key(&instr->value), instr);
            if (is_safe) continue;
            if ((!is_load && instr->opcode != OP_STORE) ||
                !type_is_scalar(instr_get_accessed_type(instr)) || ++count > MAX_REDIRECTED_PER_ARM)
                return 0;
            bool is_new = true;
            FOR_EACH (other, diamond->redirected)
                is_new &=
                    other->block != arm || instr_get_address(other) != instr_get_address(instr);
            address_count += is_new;
            array_push(context->scratch, &diamond->redirected, instr);
        }
    }
    return address_count;
}

static void redirect_accesses(const Diamond *diamond, Value **scratch) {
    FOR_EACH (access, diamond->redirected) {
        Builder builder = builder_before(access);
        if (!*scratch) *scratch = build_alloca(&builder, &type_i64, "scratch");
        Value *addresses[] = {*scratch, *scratch};
        addresses[access->block == diamond->sides[1]] = instr_get_address(access);
        instr_set_operand(access, access->operand_count - 1,
                          build_select(&builder, diamond->condition, addresses[0], addresses[1]));
    }
}

/* Without a select instruction, selecting an address costs as much as the branch. */
void select_addresses(PassContext *context, Function *function) {
    if (!function->entry->next || !context->target->has_select) return;
    const LoopForest *forest = function_get_loops(function);
    const BlockOrder *order = forest->dominators->order;
    ARRAY(Diamond) diamonds = {};
    FOR_EACH (head, order->blocks) {
        Diamond diamond;
        if (!block_get_loop(forest, head) || !match_diamond(order, head, &diamond) ||
            !is_unbiased(as_instr(diamond.condition)) ||
            !is_profitable(context->target, forest, &diamond, true, 0))
            continue;
        int address_count = find_redirected(context, &diamond);
        if (address_count && is_profitable(context->target, forest, &diamond, true, address_count))
            array_push(context->scratch, &diamonds, diamond);
    }
    Value *scratch = nullptr;
    FOR_EACH (diamond, diamonds) {
        REMARK(context, &diamond.head->last->value, "if-converted by selecting an address");
        redirect_accesses(&diamond, &scratch);
        flatten_diamond(context->scratch, &diamond);
    }
}
