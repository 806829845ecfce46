/* Abstract interpretation over the interval lattice (Cousot and Cousot, "Abstract Interpretation",
 * 1977), on demand.
 *
 * A query collects the value's backward slice: the unsolved values that it depends on. They start
 * empty and are evaluated in reverse postorder. A loop is swept again until the range of each phi
 * contains what its back edges supply. Widening moves an unstable bound to the next threshold, so
 * that this terminates, and one narrowing sweep then recovers precision. */
#include "opt/analysis/integers/ranges.h"

#include <stdlib.h>

#include "opt/analysis/integers/constraints.h"
#include "opt/analysis/manager.h"

enum { THRESHOLD_SWEEPS = 7, MAX_SWEEPS = 10, MAX_THRESHOLDS = 6, MAX_NEW_BLOCKS = 8 };
enum { QUERY_DEPTH = 2, LOCAL_DEPTH = 3 };

typedef struct SolvedValue {
    Range range;
    const Block *block; /* its block when it was solved; nullptr if it is unsolved */
} SolvedValue;

typedef struct SliceMember {
    const Instr *instr;
    int rank; /* of its block in reverse postorder */
    bool is_visited;
} SliceMember;

struct Ranges {
    PassContext *context;
    Function *function;
    Arena *arena;
    const RangeSummary *summary; /* may be nullptr */
    bool is_managed;             /* it came from function_get_ranges */
    uint64_t cfg_generation;
    uint64_t definition_version; /* of the function, when the fields below were computed */
    const DominatorTree *tree;
    ConstraintTable *constraints; /* nullptr if the budget is exhausted */
    SolvedValue *solved;          /* by value id */
    int solved_count;

    ARRAY(SliceMember) slice;
    bool is_collecting_slice;
    int64_t thresholds[MAX_THRESHOLDS]; /* for widening the slice's phis */
    int threshold_count;
};

static Ranges *allocate_ranges(PassContext *context, Arena *arena, Function *function) {
    Ranges *ranges = NEW(arena, Ranges);
    *ranges = (Ranges){.context = context,
                       .function = function,
                       .arena = arena,
                       .cfg_generation = function_get_analyses(function)->generation};
    return ranges;
}

Ranges *ranges_create(PassContext *context, Function *function, const RangeSummary *summary) {
    Ranges *ranges = allocate_ranges(context, context->scratch, function);
    ranges->summary = summary;
    return ranges;
}

Ranges *function_get_ranges(PassContext *context, Function *function) {
    FunctionAnalyses *results = analysis_get_function_results(context, function);
    if (results->ranges && function_has_cfg_generation(function, results->ranges->cfg_generation))
        return results->ranges;
    results->ranges = allocate_ranges(context, &context->analyses->function_arena, function);
    results->ranges->is_managed = true;
    return results->ranges;
}

/* ---- One value at one program point ---- */

static void solve_slice(Ranges *ranges, const Instr *instr);
static Range evaluate_value(Ranges *ranges, const Value *value, ProgramPoint point, int depth);

static int get_rank(const Ranges *ranges, const Block *block) {
    return order_get_rank(ranges->tree->order, block);
}

static void add_to_slice(Ranges *ranges, const Instr *instr) {
    ranges->solved[instr->value.id] = (SolvedValue){EMPTY_RANGE, instr->block};
    array_push(ranges->arena, &ranges->slice,
               (SliceMember){.instr = instr, .rank = get_rank(ranges, instr->block)});
}

static Range get_solved_range(Ranges *ranges, const Value *value, ProgramPoint point) {
    if (as_constant(value)) return range_from_number(as_constant(value)->bits);
    if (!ranges || !value_is_local(value) || value->id >= ranges->solved_count)
        return range_from_type(value->type);
    const SolvedValue *solved = &ranges->solved[value->id];
    const Instr *instr = as_instr(value);
    if (!solved->block && !instr_is_erased(instr) &&
        order_contains(ranges->tree->order, instr->block)) {
        if (ranges->is_collecting_slice)
            add_to_slice(ranges, instr);
        else if (!ranges->slice.count)
            solve_slice(ranges, instr);
    }
    /* The solution used the constraints of its block, so it holds only where that dominates. */
    bool is_valid = solved->block == point.block ||
                    (solved->block && block_dominates(ranges->tree, solved->block, point.block));
    return is_valid ? solved->range : range_from_type(value->type);
}

/* Uses only the constraints that involve no other value, so it does not recurse. */
static Range get_bounded_range(Ranges *ranges, const Value *value, ProgramPoint point) {
    Range range = get_solved_range(ranges, value, point);
    ConstraintList constraints;
    constraints_find(ranges->constraints, value, point, &constraints);
    FOR_EACH (constraint, constraints)
        if (!constraint.other) range = range_intersect(range, constraint.range);
    return range;
}

/* Outermost first, since x != 0 helps only once x >= 0 is known. */
static Range apply_constraints(Ranges *ranges, Range range, const ConstraintList *constraints,
                               ProgramPoint point) {
    for (int i = constraints->count - 1; i >= 0; i--) {
        const Constraint *constraint = &constraints->items[i];
        range = constraint->other
                    ? range_assume(constraint->predicate, range,
                                   get_bounded_range(ranges, constraint->other, point))
                    : range_intersect(range, constraint->range);
    }
    return range;
}

static Range refine_range(Ranges *ranges, const Value *value, Range range, ProgramPoint point) {
    ConstraintList constraints;
    constraints_find(ranges->constraints, value, point, &constraints);
    return constraints.count ? apply_constraints(ranges, range, &constraints, point) : range;
}

static Range evaluate_assuming(Ranges *ranges, const Value *value, const ConditionList *conditions,
                               ProgramPoint point, int depth) {
    ConstraintList constraints;
    constraints_derive(conditions, value, &constraints);
    return apply_constraints(ranges, evaluate_value(ranges, value, point, depth), &constraints,
                             point);
}

/* The condition may constrain the arm, or its operands: `x < 0 ? x + m : x`. */
static Range evaluate_select_arm(Ranges *ranges, const Instr *select, int index, ProgramPoint point,
                                 int depth) {
    const Value *value = instr_operand(select, index);
    ConditionList conditions;
    conditions_collect(instr_operand(select, 0), index == 1, &conditions);
    Range range = evaluate_assuming(ranges, value, &conditions, point, depth);
    const Instr *arm = as_instr(value);
    if (!arm || (arm->opcode != OP_ADD && arm->opcode != OP_SUB)) return range;
    Range left = evaluate_assuming(ranges, instr_operand(arm, 0), &conditions, point, 0);
    Range right = evaluate_assuming(ranges, instr_operand(arm, 1), &conditions, point, 0);
    return range_intersect(range, range_evaluate_binary(arm->opcode, value->type, left, right));
}

/* The transfer function of an instruction other than a phi. */
static Range evaluate_instr(Ranges *ranges, const Instr *instr, ProgramPoint point, int depth) {
    const Type *type = instr->value.type;
    Opcode opcode = instr->opcode;
    if (opcode == OP_SELECT && ranges) {
        Range if_true = evaluate_select_arm(ranges, instr, 1, point, depth);
        return range_union(if_true, evaluate_select_arm(ranges, instr, 2, point, depth));
    }
    bool is_cast = opcode == OP_TRUNC || opcode == OP_ZEXT || opcode == OP_SEXT;
    if (!is_cast && !opcode_has(opcode, TRAIT_ARITHMETIC)) return range_from_type(type);
    Range left = evaluate_value(ranges, instr_operand(instr, 0), point, depth);
    if (is_cast) return range_evaluate_cast(opcode, type, instr_operand(instr, 0)->type, left);
    return range_evaluate_binary(opcode, type, left,
                                 evaluate_value(ranges, instr_operand(instr, 1), point, depth));
}

/* Re-evaluates `depth` levels of operands, as `point` may constrain them more than their own blocks
 * did. The result may be empty. If `ranges` is nullptr, only the arithmetic is used. */
static Range evaluate_value(Ranges *ranges, const Value *value, ProgramPoint point, int depth) {
    Range range = get_solved_range(ranges, value, point);
    if (!value_is_local(value)) return range;
    const Instr *instr = as_instr(value);
    if (instr && depth > 0 && !instr_is_erased(instr))
        range = range_intersect(range, evaluate_instr(ranges, instr, point, depth - 1));
    return ranges ? refine_range(ranges, value, range, point) : range;
}

/* A block that is newer than the dominator tree is represented by the edge that leads to it. */
static ProgramPoint find_known_point(const Ranges *ranges, const Block *block, int index) {
    for (int i = 0; i < MAX_NEW_BLOCKS && !order_contains(ranges->tree->order, block); i++) {
        const Block *predecessor = block_get_only_predecessor(block);
        if (!predecessor || !block_is_terminated(predecessor)) break;
        index = block->predecessors.items[0].index;
        block = predecessor;
    }
    return (ProgramPoint){block, index};
}

/* ---- The fixed point ---- */

/* What a sweep does with a loop's phis. */
typedef enum SweepKind {
    SWEEP_WIDEN,          /* an unstable bound moves to the next threshold */
    SWEEP_WIDEN_UNSTABLE, /* an unstable phi gets the full range of its type */
    SWEEP_WIDEN_ALL,      /* every phi does */
    SWEEP_NARROW,         /* each phi is intersected with the join of its operands */
} SweepKind;

typedef struct SweepResult {
    bool has_grown, can_narrow;
} SweepResult;

static ProgramPoint get_incoming_point(const Ranges *ranges, const Instr *phi, int index) {
    Edge edge = phi->block->predecessors.items[index];
    return find_known_point(ranges, edge.block, edge.index);
}

/* The thresholds are zero and, unless `incoming` is an increment, each modulus minus one. */
static Range widen_range(Ranges *ranges, const Value *incoming, Range current, Range supplied) {
    Range all = range_from_type(incoming->type), widened = range_union(current, supplied);
    if (range_is_empty(current)) return widened;
    int64_t low = widened.low >= 0 ? 0 : all.low, high = all.high;
    const Instr *sum = as_opcode(incoming, OP_ADD);
    bool is_increment = sum && as_constant(instr_operand(sum, 1));
    for (int i = 0; i < ranges->threshold_count && !is_increment; i++) {
        int64_t threshold = ranges->thresholds[i];
        if (threshold >= widened.high) high = MIN(high, threshold);
        if (-threshold <= widened.low) low = MAX(low, -threshold);
    }
    if (widened.low < current.low) widened.low = low;
    if (widened.high > current.high) widened.high = high;
    return widened;
}

static Range solve_phi(Ranges *ranges, SliceMember member, SweepKind kind, SweepResult *result) {
    const Instr *phi = member.instr;
    Range previous = ranges->solved[phi->value.id].range, widened = previous, join = EMPTY_RANGE;
    bool has_back_edge = false;
    for (int i = 0; i < phi->operand_count; i++) {
        ProgramPoint point = get_incoming_point(ranges, phi, i);
        const Value *incoming = instr_operand(phi, i);
        bool is_back_edge = get_rank(ranges, point.block) >= member.rank;
        Range range = evaluate_value(ranges, incoming, point, is_back_edge);
        join = range_union(join, range);
        has_back_edge |= is_back_edge;
        if (is_back_edge && !member.is_visited) continue;
        if (is_back_edge && !range_is_within(range, widened.low, widened.high)) {
            Range extrapolated = widen_range(ranges, incoming, widened, range);
            widened = range_union(widened, refine_range(ranges, incoming, extrapolated, point));
        }
        widened = range_union(widened, range);
    }
    if (!has_back_edge) return join;
    if (kind == SWEEP_NARROW) return range_intersect(previous, join);
    bool has_grown = !member.is_visited || !range_equals(widened, previous);
    if (kind == SWEEP_WIDEN_ALL || (has_grown && kind == SWEEP_WIDEN_UNSTABLE))
        widened = range_from_type(phi->value.type);
    result->has_grown |= has_grown;
    result->can_narrow |= !range_equals(widened, join);
    return widened;
}

static void record_threshold(Ranges *ranges, const Instr *instr) {
    int64_t modulus;
    if (instr->opcode != OP_SREM && instr->opcode != OP_UREM) return;
    if (!match_integer(instr_operand(instr, 1), &modulus) || modulus < 3) return;
    for (int i = 0; i < ranges->threshold_count; i++)
        if (ranges->thresholds[i] == modulus - 1) return;
    if (ranges->threshold_count < MAX_THRESHOLDS)
        ranges->thresholds[ranges->threshold_count++] = modulus - 1;
}

static Range solve_member(Ranges *ranges, SliceMember member, SweepKind kind, SweepResult *result) {
    const Instr *instr = member.instr;
    if (instr->opcode == OP_PHI) return solve_phi(ranges, member, kind, result);
    if (!instr_may_read(instr))
        return evaluate_instr(ranges, instr, (ProgramPoint){instr->block, INSIDE_BLOCK}, 0);
    return member.is_visited ? ranges->solved[instr->value.id].range
                             : range_summary_get(ranges->summary, &instr->value);
}

static SweepResult sweep_region(Ranges *ranges, int first, int last, SweepKind kind) {
    SweepResult result = {};
    for (int i = first; i <= last; i++) {
        SliceMember *member = &ranges->slice.items[i];
        ranges->solved[member->instr->value.id].range =
            solve_member(ranges, *member, kind, &result);
        member->is_visited = true;
    }
    return result;
}

/* The last member of the shortest region from `first` that no later back edge enters. */
static int find_region_end(Ranges *ranges, int first) {
    for (int last = first, max_rank = -1;; last++) {
        const Instr *instr = ranges->slice.items[last].instr;
        for (int i = 0; instr->opcode == OP_PHI && i < instr->operand_count; i++)
            max_rank = MAX(max_rank, get_rank(ranges, get_incoming_point(ranges, instr, i).block));
        if (last + 1 == ranges->slice.count || ranges->slice.items[last + 1].rank > max_rank)
            return last;
    }
}

static void solve_region(Ranges *ranges, int first, int last) {
    SweepResult result = {.has_grown = true};
    for (int i = 0; result.has_grown && i < MAX_SWEEPS; i++)
        result = sweep_region(ranges, first, last,
                              i < THRESHOLD_SWEEPS ? SWEEP_WIDEN : SWEEP_WIDEN_UNSTABLE);
    if (result.has_grown) result = sweep_region(ranges, first, last, SWEEP_WIDEN_ALL);
    if (result.can_narrow) sweep_region(ranges, first, last, SWEEP_NARROW);
}

static int compare_members(const void *left, const void *right) {
    const SliceMember *a = left, *b = right;
    if (a->rank != b->rank) return a->rank - b->rank;
    return instr_comes_before(b->instr, a->instr) - instr_comes_before(a->instr, b->instr);
}

/* Each member is first evaluated only to add the values that it reads to the slice. */
static void solve_slice(Ranges *ranges, const Instr *instr) {
    ranges->threshold_count = 0;
    ranges->is_collecting_slice = true;
    add_to_slice(ranges, instr);
    FOR_EACH (member, ranges->slice) {
        record_threshold(ranges, member.instr);
        if (!instr_may_read(member.instr))
            solve_member(ranges, member, SWEEP_WIDEN, &(SweepResult){});
    }
    ranges->is_collecting_slice = false;
    qsort(ranges->slice.items, (size_t)ranges->slice.count, sizeof(SliceMember), compare_members);
    for (int first = 0, last; first < ranges->slice.count; first = last + 1) {
        last = find_region_end(ranges, first);
        solve_region(ranges, first, last);
    }
    ranges->slice.count = 0;
}

/* ---- Queries ---- */

/* The first computation in a pass is free. */
static bool charge_computation(Ranges *ranges) {
    FunctionAnalyses *results = analysis_get_function_results(ranges->context, ranges->function);
    bool is_first = !results->has_computed_ranges;
    results->has_computed_ranges = true;
    return is_first ||
           analysis_charge_budget(ranges->context, ranges->function, ranges->function->instr_count);
}

/* Restarts the analysis if an edit has invalidated it. Returns false if the budget is exhausted. */
static bool begin_query(Ranges *ranges) {
    Function *function = ranges->function;
    analysis_begin_query(function, ranges->cfg_generation, "a value range");
    if (ranges->definition_version == function->definition_version) return ranges->constraints;
    ranges->definition_version = function->definition_version;
    ranges->constraints = nullptr;
    if (ranges->is_managed) {
        if (!charge_computation(ranges)) return false;
        analysis_require_complete(function);
        ranges->summary = module_get_range_summary(ranges->context, function);
    }
    ranges->tree = function_get_dominators(function);
    ranges->constraints = constraints_create_table(ranges->arena, function);
    ranges->solved = NEW_ARRAY(ranges->arena, SolvedValue, function->value_count);
    ranges->solved_count = function->value_count;
    for (int i = 0; i < function->parameter_count; i++)
        ranges->solved[i] = (SolvedValue){
            range_summary_get(ranges->summary, function_parameter(function, i)), function->entry};
    return true;
}

Range range_get_on_edge(Ranges *ranges, const Value *value, const Block *block, int index) {
    if (as_constant(value)) return range_from_number(as_constant(value)->bits);
    if (!begin_query(ranges)) return range_from_type(value->type);
    Range range =
        evaluate_value(ranges, value, find_known_point(ranges, block, index), QUERY_DEPTH);
    return range_is_empty(range) ? range_from_type(value->type) : range;
}

Range range_get_at(Ranges *ranges, const Value *value, const Block *block) {
    return range_get_on_edge(ranges, value, block, INSIDE_BLOCK);
}

Range range_get_optimistic(Ranges *ranges, const Value *value, const Block *block) {
    if (!as_constant(value)) begin_query(ranges);
    return evaluate_value(ranges, value, (ProgramPoint){block, INSIDE_BLOCK}, 1);
}

/* The prover decomposes sums and products itself, so only the other operations are evaluated. */
Range value_get_local_range(const Value *value) {
    const Instr *instr = as_instr(value);
    if (instr ? instr->opcode <= OP_MUL || instr->opcode == OP_PHI : !as_constant(value))
        return range_from_type(value->type);
    Range range = evaluate_value(nullptr, value, (ProgramPoint){}, LOCAL_DEPTH);
    return range_is_empty(range) ? range_from_type(value->type) : range;
}

Truth ranges_compare_on_edge(Ranges *ranges, Predicate predicate, const Value *left,
                             const Value *right, const Block *block, int index) {
    if (!value_is_number(left)) return TRUTH_UNKNOWN;
    Range left_range = range_get_on_edge(ranges, left, block, index);
    Truth truth =
        range_compare(predicate, left_range, range_get_on_edge(ranges, right, block, index));
    if (truth != TRUTH_UNKNOWN || !begin_query(ranges)) return truth;

    unsigned outcomes = left == right ? ICMP_EQ : ICMP_EQ | ICMP_NE;
    ConstraintList constraints;
    constraints_find(ranges->constraints, left, find_known_point(ranges, block, index),
                     &constraints);
    FOR_EACH (constraint, constraints) {
        Predicate known = constraint.predicate;
        bool is_same_order = predicate_is_unsigned(known) == predicate_is_unsigned(predicate);
        if (constraint.other == right && (is_same_order || predicate_is_equality(known)))
            outcomes &= known;
    }
    return predicate_decide(predicate, outcomes);
}

Truth ranges_compare(Ranges *ranges, Predicate predicate, const Value *left, const Value *right,
                     const Block *block) {
    return ranges_compare_on_edge(ranges, predicate, left, right, block, INSIDE_BLOCK);
}

bool ranges_never_wraps(Ranges *ranges, const Instr *instr) {
    if (!type_is_integer(instr->value.type)) return false;
    Range left = range_get_at(ranges, instr_operand(instr, 0), instr->block);
    return !range_may_wrap(instr->opcode, instr->value.type, left,
                           range_get_at(ranges, instr_operand(instr, 1), instr->block));
}
