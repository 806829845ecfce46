/* A constraint holds in a subtree of the dominator tree, which is an interval of its preorder: its
 * scope. Each value's constraints are sorted by the start of their scopes and linked to the
 * enclosing one, so a binary search finds those that apply however often the value is tested. */
#include "opt/analysis/integers/constraints.h"

#include "opt/analysis/match.h"

enum { MAX_ENCLOSING_SCOPES = 32 };

/* Block n of the preorder starts at position 2n and ends at position 2n + 1. */
typedef struct ScopedConstraint {
    Constraint constraint;
    int start, end; /* positions */
    int outer;      /* the index of the enclosing constraint, or -1 */
} ScopedConstraint;

typedef ARRAY(ScopedConstraint) ScopedConstraintArray;
typedef ARRAY(Constraint) ConstraintArray;

struct ConstraintTable {
    Arena *arena;
    const DominatorTree *tree;
    ScopedConstraintArray *by_value; /* indexed by value id */
    ConstraintArray **by_condition;  /* a cache, indexed by 2 * value id + successor index */
    int value_count;
};

/* ---- Deriving constraints ---- */

static void add_constraint(ConstraintList *list, const Value *filter, Constraint constraint) {
    if (list->count < MAX_CONSTRAINTS && value_is_local(constraint.value) &&
        (!filter || filter == constraint.value))
        list->items[list->count++] = constraint;
}

/* A range of x + c is also a range of x, if subtracting c does not wrap. */
static void add_range(ConstraintList *list, const Value *filter, const Value *value, Range range) {
    Value *operand;
    int64_t addend;
    if (range_is_empty(range)) return;
    add_constraint(list, filter, (Constraint){.value = value, .range = range});
    if (!match_with_integer(value, OP_ADD, &operand, &addend) || (filter && filter != operand) ||
        range_may_wrap(OP_SUB, value->type, range, range_from_number(addend)))
        return;
    range = range_from_bounds(range.low - addend, range.high - addend);
    add_constraint(list, filter, (Constraint){.value = operand, .range = range});
}

/* If x % 8 or x & 7 is zero, so are the low three bits of x. */
static void add_zero_bits(ConstraintList *list, const Value *filter, const Value *zero) {
    Value *operand;
    int64_t number;
    if (match_with_integer(zero, OP_AND, &operand, &number))
        number = ~number;
    else if (!match_with_integer(zero, OP_SREM, &operand, &number))
        return;
    Range range = range_from_type(zero->type);
    range.zero_bits = range_from_number(number).zero_bits;
    add_constraint(list, filter, (Constraint){.value = operand, .range = range});
}

void constraints_derive(const ConditionList *conditions, const Value *value, ConstraintList *list) {
    list->count = 0;
    FOR_EACH (condition, *conditions) {
        const Value *left = condition.left, *right = condition.right;
        Predicate predicate = condition.predicate;
        int64_t number;
        if (match_integer(right, &number) && predicate != ICMP_NE) {
            if (predicate == ICMP_EQ && number == 0) add_zero_bits(list, value, left);
            add_range(
                list, value, left,
                range_assume(predicate, range_from_type(left->type), range_from_number(number)));
        } else {
            add_constraint(list, value, (Constraint){left, right, predicate, {}});
            add_constraint(list, value, (Constraint){right, left, predicate_swap(predicate), {}});
        }
    }
}

static void derive_from_edge(const Block *block, int index, const Value *value,
                             ConstraintList *list) {
    ConditionList conditions;
    conditions_collect_on_edge(block, index, &conditions);
    constraints_derive(&conditions, value, list);
}

/* The flag also guarantees an object of under 2 GiB, which bounds the first subscript. */
static void derive_from_access(const Value *pointer, ConstraintList *list) {
    const Instr *address = as_opcode(pointer, OP_ADDRESS);
    list->count = 0;
    if (!address || !(address->flags & FLAG_SUBSCRIPTS_IN_RANGE)) return;
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        if (!value_is_local(subscript.index) || subscript.stride == 0) continue;
        int64_t high = subscript.extent > 0 ? subscript.extent - 1 : INT32_MAX / subscript.stride;
        Range range =
            range_intersect(range_from_bounds(0, high), range_from_type(subscript.index->type));
        add_range(list, nullptr, subscript.index, range);
    }
}

/* ---- The table ---- */

/* From `index` outwards, the first constraint whose scope has not ended at `position`; or -1. */
static int find_open_scope(const ScopedConstraintArray *scopes, int index, int position) {
    for (int i = 0; index >= 0 && i < MAX_ENCLOSING_SCOPES; i++) {
        if (scopes->items[index].end > position) return index;
        index = scopes->items[index].outer;
    }
    return -1;
}

static bool is_implied_by(const Constraint *inner, const Constraint *outer) {
    return !inner->other && !outer->other && inner->range.zero_bits <= outer->range.zero_bits &&
           range_is_within(outer->range, inner->range.low, inner->range.high);
}

static void record_constraints(ConstraintTable *table, const ConstraintList *list, int start,
                               int end) {
    FOR_EACH (constraint, *list) {
        ScopedConstraintArray *scopes = &table->by_value[constraint.value->id];
        int outer = find_open_scope(scopes, scopes->count - 1, start);
        if (outer < 0 || !is_implied_by(&constraint, &scopes->items[outer].constraint))
            array_push(table->arena, scopes, (ScopedConstraint){constraint, start, end, outer});
    }
}

static void record_block(ConstraintTable *table, const Block *block) {
    const DominatorNode *node = &table->tree->nodes[block->id];
    int start = 2 * node->first, end = 2 * (node->first + node->size);
    ConstraintList list;
    if (block_get_only_predecessor(block)) {
        Edge edge = block->predecessors.items[0];
        derive_from_edge(edge.block, edge.index, nullptr, &list);
        record_constraints(table, &list, start, end);
    }
    const Value *previous_pointer = nullptr;
    FOR_EACH_INSTR (instr, block) {
        /* A call may not return, so a later access does not constrain the code before it. */
        if (instr->opcode == OP_CALL) start = 2 * node->first + 1;
        if (instr->opcode != OP_LOAD && instr->opcode != OP_STORE) continue;
        if (instr_get_address(instr) == previous_pointer) continue;
        previous_pointer = instr_get_address(instr);
        derive_from_access(previous_pointer, &list);
        record_constraints(table, &list, start, end);
    }
}

ConstraintTable *constraints_create_table(Arena *arena, Function *function) {
    ConstraintTable *table = NEW(arena, ConstraintTable);
    table->arena = arena;
    table->tree = function_get_dominators(function);
    table->value_count = function->value_count;
    table->by_value = NEW_ARRAY(arena, ScopedConstraintArray, table->value_count);
    table->by_condition = NEW_ARRAY(arena, ConstraintArray *, 2 * table->value_count);
    FOR_EACH (block, table->tree->preorder) record_block(table, block);
    return table;
}

/* The last constraint whose scope starts at or before `position`; or -1. */
static int find_last_started(const ScopedConstraintArray *scopes, int position) {
    int low = 0, high = scopes->count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (scopes->items[middle].start <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low - 1;
}

/* Each sweep of a loop queries its back edge again, so a branch's constraints are cached. */
static void find_on_edge(const ConstraintTable *table, const Value *value, ProgramPoint point,
                         ConstraintList *list) {
    const Value *test = instr_operand(point.block->last, 0);
    if (point.block->last->opcode != OP_BRANCH || !as_instr(test) ||
        test->id >= table->value_count) {
        derive_from_edge(point.block, point.edge, value, list);
        return;
    }
    ConstraintArray **cached = &table->by_condition[2 * test->id + point.edge];
    if (!*cached) {
        derive_from_edge(point.block, point.edge, nullptr, list);
        *cached = NEW(table->arena, ConstraintArray);
        FOR_EACH (constraint, *list) array_push(table->arena, *cached, constraint);
        list->count = 0;
    }
    for (int i = 0; i < (*cached)->count; i++)
        if ((*cached)->items[i].value == value) list->items[list->count++] = (*cached)->items[i];
}

void constraints_find(const ConstraintTable *table, const Value *value, ProgramPoint point,
                      ConstraintList *list) {
    list->count = 0;
    if (!value_is_local(value)) return;
    bool is_edge = point.edge != INSIDE_BLOCK;
    if (is_edge && point.block->successors.count > 1) find_on_edge(table, value, point, list);
    if (value->id >= table->value_count || !table->by_value[value->id].count) return;
    if (!order_contains(table->tree->order, point.block)) return;

    const ScopedConstraintArray *scopes = &table->by_value[value->id];
    int position = 2 * table->tree->nodes[point.block->id].first + is_edge;
    int index = find_open_scope(scopes, find_last_started(scopes, position), position);
    for (; index >= 0 && list->count < MAX_CONSTRAINTS; index = scopes->items[index].outer)
        list->items[list->count++] = scopes->items[index].constraint;
}
