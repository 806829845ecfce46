/* Merges two branches that have a common successor, as those of && and || do.
 *
 *     if (c >= 48 && c <= 57)      =>    if (unsigned(c - 48) < 10)
 *     if (i >= 0 && i < n)         =>    if (unsigned(i) < max(n, 0))
 *     if (a[i] > x && y == 2)      =>    if ((a[i] > x) & (y == 2))
 *     if (!used[i] && !taken[j])   =>    if ((used[i] | taken[j]) == 0)
 *     if (w != INF && x < best)    =>    if (x < best && w != INF)
 *
 * The first two are equivalent tests, since a value below the range wraps to one above it. The
 * others speculate the second test, so it must have no side effect and its loads must be proved
 * safe. They are profitable only if the first test is unpredictable. */
#include <math.h>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/analysis/cost/branch_cost.h"
#include "opt/analysis/cost/select_cost.h"
#include "opt/analysis/match.h"
#include "opt/branches/chains.h"
#include "opt/utilities/speculation.h"

enum {
    MAX_LINK_DISTANCE = 4,
    MAX_SPECULATED_SLOTS = 24,
    MAX_UNBIASED_SLOTS = 3,
    MAX_SKIPPED_INSTRS = 8,
    MAX_JOIN_PHIS = 32
};
enum { MERGE_SLOTS = 3 }; /* to materialise two conditions and combine them */
enum { MIN_INFINITY = 1 << 19 };

/* The condition for continuing: `value PREDICATE bound`. */
typedef struct Bound {
    Value *value, *bound;
    Predicate predicate;
} Bound;

typedef struct Merger {
    PassContext *context;
    const LoopForest *forest;
} Merger;

static void set_condition(Arena *scratch, Link link, Value *continues) {
    Instr *old = as_instr(instr_operand(link.block->last, 0));
    instr_set_operand(link.block->last, 0, continues);
    if (link.next_index == 1) block_swap_successors(link.block);
    if (old) instr_erase_if_dead(scratch, old);
}

static void remove_link(Arena *scratch, Link link) {
    Instr *old = as_instr(instr_operand(link.block->last, 0));
    block_keep_successor(link.block, link.next_index);
    if (old) instr_erase_if_dead(scratch, old);
}

/* Gives `first` the profile of both branches together. One that is seldom taken, or seldom not
 * taken, is seldom mispredicted. */
static void merge_profiles(Link first, Link second) {
    const BranchProfile *a = first.block->profile, *b = second.block->profile;
    if (!a || !b) return;
    double scale = (double)a->counts[first.next_index] / (double)b->total;
    int64_t counts[2], passed = (int64_t)(scale * (double)b->counts[second.next_index]);
    counts[first.next_index] = passed = MIN(passed, a->total);
    counts[1 - first.next_index] = a->total - passed;
    int64_t mispredictions = a->mispredictions + (int64_t)(scale * (double)b->mispredictions);
    int64_t minority = MIN(counts[0], counts[1]);
    block_set_profile(first.block, counts, MIN(mispredictions, minority));
}

/* ---- Range tests ---- */

/* If `value` is not nullptr, it must be an operand, and becomes bound->value. */
static bool match_bound(Link link, Value *value, Bound *bound) {
    const Instr *test = as_opcode(instr_operand(link.block->last, 0), OP_ICMP);
    if (!test || predicate_is_unsigned(test->predicate) || predicate_is_equality(test->predicate))
        return false;
    *bound = (Bound){instr_operand(test, 0), instr_operand(test, 1),
                     link.next_index == 0 ? test->predicate : predicate_negate(test->predicate)};
    if (value && bound->bound == value)
        *bound = (Bound){value, bound->value, predicate_swap(bound->predicate)};
    return type_is_integer(bound->value->type) && bound->value->type != &type_i1 &&
           (!value || bound->value == value);
}

/* max(limit, 0), if that is `limit` or can be hoisted out of the loop; otherwise nullptr. */
static Value *build_nonnegative_limit(const Merger *merger, Value *limit, Block *block) {
    if (range_get_at(function_get_ranges(merger->context, block->function), limit, block).low >= 0)
        return limit;
    const Loop *loop = block_get_loop(merger->forest, block);
    if (!loop || !loop_is_invariant(loop, limit)) return nullptr;
    while (loop->parent && loop_is_invariant(loop->parent, limit)) loop = loop->parent;
    if (!loop_get_preheader(loop)) return nullptr;
    Builder builder = builder_before(loop_get_preheader(loop)->last);
    return build_with_integer(&builder, OP_SMAX, limit, 0);
}

static Value *build_range_test(const Merger *merger, Block *block, Bound lower, Bound upper) {
    if (!as_constant(lower.bound) ||
        !value_dominates(merger->forest->dominators, upper.bound, block->last))
        return nullptr;
    Range all = range_from_type(lower.value->type);
    Range range =
        range_assume(lower.predicate, all, range_from_number(as_constant(lower.bound)->bits));
    Builder builder = builder_before(block->last);
    if (as_constant(upper.bound)) {
        range =
            range_assume(upper.predicate, range, range_from_number(as_constant(upper.bound)->bits));
        if (range_is_empty(range)) return nullptr;
        Value *offset = build_with_integer(&builder, OP_SUB, lower.value, range.low);
        int64_t span = (int64_t)((uint64_t)range.high - (uint64_t)range.low);
        return build_compare(&builder, ICMP_ULE, offset,
                             constant_integer(builder.module, offset->type, span));
    }
    if (range.low != 0 || upper.predicate != ICMP_SLT) return nullptr;
    Value *limit = build_nonnegative_limit(merger, upper.bound, block);
    return limit ? build_compare(&builder, ICMP_ULT, lower.value, limit) : nullptr;
}

static bool merge_bounds(const Merger *merger, Link first, Link second) {
    Bound a, b;
    if (!match_bound(first, nullptr, &a)) return false;
    if (!match_bound(second, a.value, &b) &&
        !(match_bound(first, a.bound, &a) && match_bound(second, a.value, &b)))
        return false;
    bool a_is_upper = a.predicate & OUTCOME_LESS, b_is_upper = b.predicate & OUTCOME_LESS;
    if (a_is_upper == b_is_upper) return false;
    Value *test = build_range_test(merger, first.block, a_is_upper ? b : a, a_is_upper ? a : b);
    if (!test) return false;
    REMARK(merger->context, &first.block->last->value, "merged two bounds into one range test");
    merge_profiles(first, second);
    set_condition(merger->context->scratch, first, test);
    remove_link(merger->context->scratch, second);
    return true;
}

static bool has_no_side_effects(const Block *block) {
    int count = 0;
    FOR_EACH_INSTR (instr, block)
        if (instr_may_write(instr) || ++count > MAX_SKIPPED_INSTRS) return false;
    return true;
}

/* The other bound may be a few links later. An earlier exit skips no side effect. */
static bool merge_range_tests(const Merger *merger, Link first) {
    Link link = first;
    for (int distance = 0; distance < MAX_LINK_DISTANCE; distance++) {
        if (!find_next_link(link, &link) || !has_no_side_effects(link.block)) return false;
        if (merge_bounds(merger, first, link)) return true;
    }
    return false;
}

/* ---- Arbitrary conditions ---- */

static Value *build_continue_condition(Builder *builder, Link link) {
    Value *condition = instr_operand(link.block->last, 0);
    return link.next_index == 0 ? condition : build_not(builder, condition);
}

/* A test of a sign or a range in such a chain is a bounds check, and nearly always passes. */
static bool is_bounds_check(Link link) {
    const Instr *test = as_opcode(instr_operand(link.block->last, 0), OP_ICMP);
    if (!test) return false;
    Predicate predicate = test->predicate;
    return predicate_is_unsigned(predicate) ||
           (predicate == ICMP_SLT && value_is_integer(instr_operand(test, 1), 0)) ||
           (predicate == ICMP_SGT && value_is_integer(instr_operand(test, 1), -1));
}

/* Whether `link` compares with a constant so large that it is likely to represent infinity. An
 * infinite candidate does not improve a minimum, so the update stays rare without this test. */
static bool tests_infinity(Link link) {
    const Instr *test = as_opcode(instr_operand(link.block->last, 0), OP_ICMP);
    int64_t number;
    return test && match_integer(instr_operand(test, 1), &number) && number >= MIN_INFINITY;
}

static void exchange_conditions(Arena *scratch, Link first, Link second) {
    Builder builder = builder_before(first.block->last);
    Value *first_passes = build_continue_condition(&builder, first);
    Value *second_passes = build_continue_condition(&builder, second);
    instr_set_operand(second.block->last, 0, first_passes);
    if (second.next_index == 1) block_swap_successors(second.block);
    set_condition(scratch, first, second_passes);
    first.block->last->flags = FLAG_UNLIKELY | FLAG_SPECULATIVE;
    second.block->last->flags &= FLAG_SPECULATIVE;
    first.block->profile = second.block->profile = nullptr;
}

static bool are_mergeable_flags(Link first, Link second) {
    const Value *a = match_clear_flags(first), *b = match_clear_flags(second);
    return a && b && a->type == b->type;
}

static void combine_conditions(Arena *scratch, Link first, Link second) {
    Builder builder = builder_before(first.block->last);
    Value *both;
    if (are_mergeable_flags(first, second)) {
        Value *any =
            build_binary(&builder, OP_OR, match_clear_flags(first), match_clear_flags(second));
        both =
            build_compare(&builder, ICMP_EQ, any, constant_integer(builder.module, any->type, 0));
    } else {
        Value *first_passes = build_continue_condition(&builder, first);
        both = build_binary(&builder, OP_AND, first_passes,
                            build_continue_condition(&builder, second));
    }
    merge_profiles(first, second);
    set_condition(scratch, first, both);
    remove_link(scratch, second);
}

/* Whether the branch of `link` chooses a value that is dispatched on, and so will not become a
 * select. */
static bool decides_dispatch(const Merger *merger, Link link) {
    const Loop *loop = block_get_loop(merger->forest, link.block);
    const Block *join = block_get_successor(link.block, 0);
    if (block_get_only_successor(join) && !block_has_phis(join))
        join = block_get_successor(join, 0);
    if (!loop || join == loop->header) return false;
    int phi_count = 0;
    FOR_EACH_PHI (phi, join)
        if (++phi_count <= MAX_JOIN_PHIS && phi_feeds_dispatch(loop, phi)) return true;
    return false;
}

/* `c == 32 || c == 10`. One branch on both is mispredicted as often as the two together. */
static bool are_alternatives(Link first, Link second) {
    const Instr *a = as_opcode(instr_operand(first.block->last, 0), OP_ICMP);
    const Instr *b = as_opcode(instr_operand(second.block->last, 0), OP_ICMP);
    return a && b && test_is_rare_equality(a) && test_is_rare_equality(b) &&
           instr_operand(a, 0) == instr_operand(b, 0);
}

/* The merged branch is mispredicted about half as often as the two together. If it is rarely
 * taken, or tests that several flags are all clear, the first one's mispredictions disappear. */
static bool is_profitable(const Merger *merger, Link first, Link second, bool is_rare,
                          double slots) {
    bool merges_flags = are_mergeable_flags(first, second);
    if (slots > MAX_UNBIASED_SLOTS && !is_rare && !merges_flags) return false;
    if (are_alternatives(first, second) && decides_dispatch(merger, second)) return false;
    bool is_free = merges_flags || (is_rare && tests_infinity(first));
    return speculation_is_profitable(merger->context->target, merger->forest, first.block->last,
                                     slots, is_free ? 0 : MERGE_SLOTS,
                                     is_rare || merges_flags ? 1 : 0.5);
}

static bool merge_adjacent(const Merger *merger, Link first) {
    PassContext *context = merger->context;
    Link second;
    if (!find_next_link(first, &second) || is_bounds_check(first) || is_bounds_check(second))
        return false;
    double slots = block_get_slots(context->target, second.block, MAX_SPECULATED_SLOTS);
    if (isinf(slots)) return false;
    bool is_rare =
        branch_predict(merger->forest, second.block->last).rare_successor == second.next_index;
    if (!is_profitable(merger, first, second, is_rare, slots) ||
        !block_can_speculate(context, second.block, first.block, false))
        return false;

    block_speculate(second.block, first.block);
    if (is_rare && tests_infinity(first)) {
        REMARK(context, &first.block->last->value, "moved the rarely true condition first");
        exchange_conditions(context->scratch, first, second);
    } else {
        REMARK(context, &first.block->last->value, "merged two unpredictable branches");
        combine_conditions(context->scratch, first, second);
    }
    return true;
}

/* ---- The pass ---- */

typedef bool Merge(const Merger *merger, Link first);

static void merge_in_block(const Merger *merger, Block *block, Merge *merge) {
    if (block->last->opcode == OP_BRANCH && !merge(merger, (Link){block, 0}))
        merge(merger, (Link){block, 1});
}

/* A chain is merged from its end, so that each branch absorbs all those after it. */
void merge_conditions(PassContext *context, Function *function) {
    if (!function->entry->next) return;
    Merger merger = {.context = context, .forest = function_get_loops(function)};
    BlockArray blocks = merger.forest->dominators->order->blocks;
    FOR_EACH (block, blocks) merge_in_block(&merger, block, merge_range_tests);
    for (int i = blocks.count - 1; i >= 0; i--)
        merge_in_block(&merger, blocks.items[i], merge_adjacent);
}
