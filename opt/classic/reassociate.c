/* Reassociation: rebuilds a sum with like terms collected, and ordered by rank.
 *
 *     a + t + t - a + t             =>    t * 3
 *     sum + x[i] + n + x[j] + 1     =>    ((n + 1) + x[i] + x[j]) + sum
 *
 * The rank of a term is the depth of the innermost loop in which it varies. Low ranks come first,
 * so that their sum can be hoisted. An accumulator comes last, so that the loop-carried dependence
 * is one addition long. Integers wrap, so they form a ring and every order gives the same bits. A
 * sum is rebuilt only if its estimated cost falls, since the source order is the one that other
 * expressions share. After Briggs and Cooper, "Effective Partial Redundancy Elimination", 1994. */
#include <stdlib.h>

#include "ir/analysis/loops.h"
#include "ir/builder.h"
#include "opt/analysis/control/timers.h"
#include "opt/analysis/match.h"
#include "opt/pass.h"

/* The cost model assumes a trip count of 2^TRIP_COUNT_LOG2. ACCUMULATOR_RANK sorts last. */
enum { MAX_INNER_USES = 64, TRIP_COUNT_LOG2 = 3, MAX_COSTED_RANK = 8, ACCUMULATOR_RANK = 1000 };

typedef struct Term {
    Value *value;
    uint64_t coefficient;
    int inner_use_count;
    int distance; /* from the root */
    int rank;     /* as defined above */
    bool is_negative;
} Term;

typedef struct ValueInfo {
    const Loop *varying_loop;
    int segment;       /* how many timer calls come before it */
    const Instr *root; /* of the last sum that it was a term of, */
    int term;          /* and which term */
    bool is_visited;   /* as a node of a sum */
} ValueInfo;

typedef struct Sum {
    PassContext *context;
    const LoopForest *forest;
    ValueInfo *info; /* by value id */
    Instr *root, *earliest;
    ARRAY(Term) terms;
    IntArray worklist;
    uint64_t constant;
    int64_t cost;
    bool is_dry_run; /* building only accumulates `cost` */
} Sum;

/* ---- Ranks and costs ---- */

static const Loop *get_varying_loop(const Sum *sum, const Value *value, const Block *block) {
    const Loop *loop = as_instr(value) ? sum->info[value->id].varying_loop : nullptr;
    while (loop && !loop_contains(loop, block)) loop = loop->parent;
    return loop;
}

static int get_rank(const Sum *sum, const Value *value, const Block *block) {
    const Loop *loop = get_varying_loop(sum, value, block);
    return loop ? loop->depth : 0;
}

static void compute_ranks(Sum *sum, Function *function) {
    sum->forest = function_get_loops(function);
    sum->info = NEW_ARRAY(sum->context->scratch, ValueInfo, function->value_count);
    int segment = 0;
    FOR_EACH (block, sum->forest->dominators->order->blocks) {
        FOR_EACH_INSTR (instr, block) {
            ValueInfo *info = &sum->info[instr->value.id];
            info->segment = segment += instr_may_call_timer(sum->context, instr);
            if (!instr_is_pure(instr)) {
                info->varying_loop = block_get_loop(sum->forest, block);
                continue;
            }
            FOR_EACH_OPERAND (operand, instr)
                if (get_rank(sum, operand->value, block) > get_rank(sum, &instr->value, block))
                    info->varying_loop = get_varying_loop(sum, operand->value, block);
        }
    }
}

static void add_cost(Sum *sum, int rank, uint64_t factor) {
    int64_t steps = is_power_of_two(factor) ? 1 : 2;
    sum->cost += steps << TRIP_COUNT_LOG2 * MIN(rank, MAX_COSTED_RANK);
}

/* ---- Linearising a sum ---- */

static bool is_linear(const Value *value) {
    Value *operand;
    int64_t factor;
    return type_is_integer(value->type) && value->type != &type_i1 &&
           (as_opcode(value, OP_ADD) || as_opcode(value, OP_SUB) ||
            match_scaled(value, &operand, &factor));
}

/* Whether `value` is linear, and has only the `inner_use_count` uses found inside this sum. */
static bool is_inner_node(const Sum *sum, const Value *value, int inner_use_count) {
    if (!is_linear(value) || as_instr(value)->block != sum->root->block ||
        inner_use_count > MAX_INNER_USES ||
        sum->info[value->id].segment != sum->info[sum->root->value.id].segment)
        return false;
    FOR_EACH_USE (use, value)
        if (--inner_use_count < 0) return false;
    return true;
}

static Term *find_term(const Sum *sum, const Value *value) {
    const ValueInfo *info = value_is_local(value) ? &sum->info[value->id] : nullptr;
    return info && info->root == sum->root ? &sum->terms.items[info->term] : nullptr;
}

static void add_term(Sum *sum, Value *value, uint64_t coefficient, int distance) {
    Arena *scratch = sum->context->scratch;
    if (!value_is_local(value)) { /* undef is taken as zero */
        if (as_constant(value)) sum->constant += coefficient * (uint64_t)as_constant(value)->bits;
        return;
    }
    if (!find_term(sum, value)) {
        sum->info[value->id].root = sum->root;
        sum->info[value->id].term = sum->terms.count;
        array_push(scratch, &sum->terms,
                   (Term){.value = value, .rank = get_rank(sum, value, sum->root->block)});
    }
    Term *term = find_term(sum, value);
    term->coefficient += coefficient;
    term->distance = MAX(term->distance, distance);
    if (distance > 0 && is_inner_node(sum, value, ++term->inner_use_count))
        array_push(scratch, &sum->worklist, sum->info[value->id].term);
}

/* Replaces the term at `index` by its operands, which are at `distance` from the root. */
static void expand_term(Sum *sum, int index, int distance) {
    Term term = sum->terms.items[index];
    sum->terms.items[index].coefficient = 0;
    const Instr *instr = as_instr(term.value);
    Value *operand;
    int64_t factor;
    if (match_scaled(term.value, &operand, &factor)) {
        add_term(sum, operand, term.coefficient * (uint64_t)factor, distance);
        return;
    }
    add_term(sum, instr_operand(instr, 0), term.coefficient, distance);
    add_term(sum, instr_operand(instr, 1),
             instr->opcode == OP_SUB ? -term.coefficient : term.coefficient, distance);
}

/* Returns how many instructions the sum is made of. */
static int linearise_sum(Sum *sum, Instr *root) {
    sum->root = sum->earliest = root;
    sum->terms.count = sum->worklist.count = 0;
    sum->constant = 0;
    sum->cost = 0;
    add_term(sum, &root->value, 1, 0);
    array_push(sum->context->scratch, &sum->worklist, 0);
    FOR_EACH (index, sum->worklist) {
        Term term = sum->terms.items[index];
        Instr *instr = as_instr(term.value);
        Value *operand;
        int64_t factor = 1;
        match_scaled(term.value, &operand, &factor);
        add_cost(sum, term.rank, (uint64_t)factor);
        sum->info[instr->value.id].is_visited = true;
        if (instr_comes_before(instr, sum->earliest)) sum->earliest = instr;
        expand_term(sum, index, term.distance + 1);
    }
    return sum->worklist.count;
}

/* ---- Ordering its terms ---- */

/* Whether the sum becomes this phi's next value, perhaps by way of a remainder or a join. */
static bool is_accumulator(const Sum *sum, const Value *value) {
    const Loop *loop = block_get_loop(sum->forest, sum->root->block);
    const Instr *phi = as_opcode(value, OP_PHI);
    if (!loop || !phi || phi->block != loop->header || !loop_get_latch(loop)) return false;
    const Value *next = phi_get_incoming(phi, loop_get_latch(loop));
    const Instr *between = as_instr(next);
    if (next == &sum->root->value) return true;
    if (!between || between->operand_count != 2 || is_linear(next)) return false;
    return match_other_operand(next, between->opcode, &sum->root->value);
}

static int compare_terms(const void *left, const void *right) {
    const Term *a = left, *b = right;
    if (a->rank != b->rank) return a->rank - b->rank;
    if (a->coefficient != b->coefficient) return a->coefficient > b->coefficient ? -1 : 1;
    return a->value->id - b->value->id;
}

/* Drops zero terms, makes coefficients positive, and sorts. Returns whether that shortens the
 * dependence chain of an accumulator. */
static bool order_terms(Sum *sum) {
    int count = 0;
    bool shortens_chain = false;
    for (int i = 0; i < sum->terms.count; i++) {
        Term term = sum->terms.items[i];
        Bits coefficient = bits_wrap(sum->root->value.type->kind, term.coefficient);
        if (coefficient == 0) continue;
        term.is_negative = coefficient < 0;
        term.coefficient = term.is_negative ? -(uint64_t)coefficient : (uint64_t)coefficient;
        if (is_accumulator(sum, term.value)) {
            term.rank = ACCUMULATOR_RANK;
            shortens_chain = term.distance > 1 && term.coefficient == 1;
        }
        sum->terms.items[count++] = term;
    }
    sum->terms.count = count;
    qsort(sum->terms.items, (size_t)count, sizeof(Term), compare_terms);
    return shortens_chain;
}

/* ---- Rebuilding it ---- */

/* Each operation is inserted as early as its operands allow, to keep live ranges short. */
static Value *build_operation(Sum *sum, Opcode opcode, Value *left, Value *right, int rank) {
    uint64_t factor = opcode == OP_MUL ? (uint64_t)as_constant(right)->bits : 1;
    add_cost(sum, MIN(rank, block_get_loop_depth(sum->forest, sum->root->block)), factor);
    if (sum->is_dry_run) return &sum->root->value;
    Builder builder = builder_before(sum->earliest);
    Instr *operands[] = {as_instr(left), as_instr(right)};
    for (int i = 0; i < 2; i++)
        if (operands[i] && operands[i]->block == builder.block &&
            !instr_comes_before(operands[i], builder.before))
            builder = builder_after(operands[i]);
    builder.line = sum->root->line;
    return build_binary(&builder, opcode, left, right);
}

/* Partial sums are terms too. One without a value is zero. */
static Term combine_terms(Sum *sum, Term a, Term b) {
    if (!a.value || !b.value) return a.value ? a : b;
    if (as_constant(a.value) && !b.is_negative) return combine_terms(sum, b, a);
    Term result = {.rank = MAX(a.rank, b.rank), .is_negative = a.is_negative && b.is_negative};
    if (a.is_negative == b.is_negative)
        result.value = build_operation(sum, OP_ADD, a.value, b.value, result.rank);
    else if (b.is_negative)
        result.value = build_operation(sum, OP_SUB, a.value, b.value, result.rank);
    else
        result.value = build_operation(sum, OP_SUB, b.value, a.value, result.rank);
    return result;
}

static Value *get_constant(const Sum *sum, uint64_t number) {
    return constant_integer(sum->context->module, sum->root->value.type, (int64_t)number);
}

static Term build_scaled_term(Sum *sum, Term term) {
    if (term.coefficient == 1) return term;
    Value *factor = get_constant(sum, term.is_negative ? -term.coefficient : term.coefficient);
    return (Term){.value = build_operation(sum, OP_MUL, term.value, factor, term.rank),
                  .rank = term.rank};
}

/* The constant is hoisted with the invariant terms, except in a subscript, where it can become the
 * offset of the access. */
static int get_constant_rank(const Sum *sum) {
    int depth = block_get_loop_depth(sum->forest, sum->root->block);
    const Use *use = sum->root->value.uses;
    bool is_subscript = use && use->user->opcode == OP_ADDRESS;
    return sum->terms.count && !is_subscript ? MIN(sum->terms.items[0].rank, depth) : depth;
}

static Value *build_sum(Sum *sum) {
    Term total = {}, constant = {.value = get_constant(sum, sum->constant)};
    Value *zero = get_constant(sum, 0);
    if (constant.value == zero) constant.value = nullptr;
    int constant_rank = get_constant_rank(sum);
    FOR_EACH (term, sum->terms) {
        if (term.rank > constant_rank) {
            total = combine_terms(sum, total, constant);
            constant.value = nullptr;
        }
        total = combine_terms(sum, total, build_scaled_term(sum, term));
    }
    total = combine_terms(sum, total, constant);
    if (total.is_negative) return build_operation(sum, OP_SUB, zero, total.value, total.rank);
    return total.value ? total.value : zero;
}

static void reassociate_sum(Sum *sum, Instr *root, InstrArray *replaced) {
    int node_count = linearise_sum(sum, root);
    if (node_count < 2) return;
    int64_t old_cost = sum->cost;
    bool shortens_chain = order_terms(sum);
    sum->cost = 0;
    sum->is_dry_run = true;
    build_sum(sum);
    if (sum->cost > old_cost || (sum->cost == old_cost && !shortens_chain)) return;

    REMARK(sum->context, &root->value, "reassociated %d operations as a sum of %d terms",
           node_count, sum->terms.count + (sum->constant != 0));
    sum->is_dry_run = false;
    value_replace_uses(&root->value, value_set_name(build_sum(sum), root->value.name));
    array_push(sum->context->scratch, replaced, root);
}

static bool has_linear_operand(const Instr *instr) {
    return is_linear(instr_operand(instr, 0)) || is_linear(instr_operand(instr, 1));
}

/* Users are visited before their operands, so each sum is reached at its root. */
void reassociate_sums(PassContext *context, Function *function) {
    Sum sum = {.context = context};
    InstrArray roots = {}, replaced = {};
    BlockArray blocks = function_get_order(function)->blocks;
    FOR_EACH (block, blocks)
        FOR_EACH_INSTR (instr, block)
            if (is_linear(&instr->value) && has_linear_operand(instr))
                array_push(context->scratch, &roots, instr);
    if (roots.count) compute_ranks(&sum, function);
    while (roots.count) {
        Instr *root = array_pop(&roots);
        if (!sum.info[root->value.id].is_visited) reassociate_sum(&sum, root, &replaced);
    }
    FOR_EACH (root, replaced) instr_erase_if_dead(context->scratch, root);
}
