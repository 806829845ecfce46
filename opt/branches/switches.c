/* Switch formation and switch conversion, for chains of equality tests of one value.
 *
 *     if (op == 1) A; else if (op == 2) B; else if (op == 5) C; ...    =>    switch (op)
 *
 *     switch (n) { 1: y = x * 2;  2: y = x * 4;  3: y = x * 8;  default: ... }
 *         =>     if (unsigned(n - 1) < 3) y = x << n; else ...
 *
 * The blocks of a chain after the first contain only their tests, so no side effect is skipped.
 * Only a long chain becomes a switch: a few branches predict better than one indirect jump.
 *
 * Conversion requires every case to jump to one join or to return, and each result to be a constant
 * or one operation on a common operand and a constant. Constants in an arithmetic progression, or
 * whose exponents are, are computed; any others are loaded from a table. */
#include "ir/analysis/order.h"
#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/analysis/match.h"
#include "opt/pass.h"
#include "support/map.h"

enum { MIN_SWITCH_CASES = 14, MIN_TABLE_CASES = 3, MAX_RESULTS = 4, MAX_ENTRIES_PER_CASE = 4 };

/* Each edge is a block and the index of one of its successors. */
typedef struct Case {
    Value *constant;
    Edge edge;
} Case;

/* A switch, or a chain of branches that compare `value` with distinct constants. */
typedef struct Dispatch {
    Block *head;
    Value *value;
    ARRAY(Case) cases;
    Edge default_edge;
} Dispatch;

/* One result for all the entries of a table: `operand OPCODE constant`, or only the constant. */
typedef struct Column {
    const Type *type;
    Value *operand; /* nullptr if the results are constants */
    Opcode opcode;
    Bits *constants;
} Column;

typedef struct Table {
    Block *join; /* nullptr if the cases return */
    int64_t low;
    int count;
    Edge *edges; /* by entry; the default edge for a missing case */
    ARRAY(Column) columns;
} Table;

static Block *get_edge_target(Edge edge) {
    return block_get_successor(edge.block, edge.index);
}

/* ---- Switch formation ---- */

/* Returns the value that the branch of `block` compares with a constant, or nullptr. */
static Value *match_case(Block *block, Case *found) {
    if (block->last->opcode != OP_BRANCH) return nullptr;
    const Instr *test = as_opcode(instr_operand(block->last, 0), OP_ICMP);
    int64_t number;
    if (!test || !predicate_is_equality(test->predicate) ||
        !match_integer(instr_operand(test, 1), &number))
        return nullptr;
    *found = (Case){instr_operand(test, 1), {block, test->predicate == ICMP_NE}};
    return instr_operand(test, 0);
}

static bool contains_only_test(const Block *block) {
    const Instr *first = block->first;
    if (block->last->opcode != OP_BRANCH) return false;
    return first == block->last ||
           (first->next == block->last && value_has_one_use(&first->value) &&
            instr_operand(block->last, 0) == &first->value);
}

/* The chain ends before a duplicate constant. */
static Dispatch read_chain(Arena *scratch, Block *head) {
    Case found;
    Dispatch chain = {.head = head, .value = match_case(head, &found)};
    Map constants = {};
    while (chain.value && !map_get(&constants, value_get_key(found.constant))) {
        array_push(scratch, &chain.cases, found);
        chain.default_edge = (Edge){found.edge.block, 1 - found.edge.index};
        Block *next = get_edge_target(chain.default_edge);
        if (!block_get_only_predecessor(next) || !contains_only_test(next)) break;
        map_put(scratch, &constants, value_get_key(found.constant), next);
        if (match_case(next, &found) != chain.value) break;
    }
    return chain;
}

static Dispatch read_switch(Arena *scratch, Block *head) {
    Dispatch dispatch = {head, instr_operand(head->last, 0), .default_edge = {head, 0}};
    for (int i = 1; i < head->last->operand_count; i++)
        array_push(scratch, &dispatch.cases, (Case){instr_operand(head->last, i), {head, i}});
    return dispatch;
}

/* Two edges of one switch cannot pass different values to a phi. */
static Block *split_edge_into_phis(Edge edge) {
    Block *target = get_edge_target(edge);
    return block_has_phis(target) ? block_split_edge(edge.block, edge.index, "case") : target;
}

/* The count of `edge` in its block's profile, or 0. */
static int64_t get_edge_count(Edge edge) {
    return edge.block->profile ? edge.block->profile->counts[edge.index] : 0;
}

static void convert_to_switch(PassContext *context, const Dispatch *chain) {
    REMARK(context, &chain->head->last->value, "formed a switch of %d cases", chain->cases.count);
    BlockArray targets = {};
    int64_t *counts = NEW_ARRAY(context->scratch, int64_t, chain->cases.count + 1);
    int64_t mispredictions = 0;
    counts[0] = get_edge_count(chain->default_edge);
    FOR_EACH (item, chain->cases) {
        const BranchProfile *profile = item.edge.block->profile;
        counts[1 + item_index] = get_edge_count(item.edge);
        if (profile) mispredictions = profile_add_counts(mispredictions, profile->mispredictions);
        Block *target = split_edge_into_phis(item.edge);
        array_push(context->scratch, &targets, target);
    }
    Block *default_target = split_edge_into_phis(chain->default_edge);
    Builder builder = builder_at_end(chain->head);
    instr_erase(chain->head->last);
    Instr *terminator = build_switch(&builder, chain->value, default_target);
    FOR_EACH (item, chain->cases) {
        switch_add_case(terminator, item.constant, targets.items[item_index]);
        if (item_index > 0) block_erase(item.edge.block);
    }
    block_set_profile(chain->head, counts, mispredictions);
}

/* ---- Switch conversion: reading the cases ---- */

static bool find_entries(Arena *scratch, Table *table, const Dispatch *dispatch) {
    if (dispatch->cases.count < MIN_TABLE_CASES || type_get_width(dispatch->value->type) < 32)
        return false;
    int64_t low = INT64_MAX, high = INT64_MIN;
    FOR_EACH (item, dispatch->cases) {
        low = MIN(low, as_constant(item.constant)->bits);
        high = MAX(high, as_constant(item.constant)->bits);
    }
    uint64_t span = (uint64_t)high - (uint64_t)low;
    if (span >= (uint64_t)dispatch->cases.count * MAX_ENTRIES_PER_CASE) return false;
    *table = (Table){.low = low, .count = (int)span + 1};
    table->edges = NEW_ARRAY(scratch, Edge, table->count);
    for (int i = 0; i < table->count; i++) table->edges[i] = dispatch->default_edge;
    FOR_EACH (item, dispatch->cases)
        table->edges[as_constant(item.constant)->bits - low] = item.edge;
    return true;
}

/* Whether `block` belongs to one case, computes a few values, and then jumps or returns. */
static bool is_arm(const Block *block) {
    int count = 0;
    if (block->successors.count > 1 || block->last->opcode == OP_UNREACHABLE) return false;
    FOR_EACH_INSTR (instr, block)
        if (instr != block->last && (!instr_is_pure(instr) || ++count > MAX_RESULTS)) return false;
    return block_get_only_predecessor(block);
}

/* What `entry` passes to `phi`, or returns if `phi` is nullptr; nullptr if it does neither. */
static Value *get_result(const Table *table, int entry, const Instr *phi) {
    Edge edge = table->edges[entry];
    const Block *target = get_edge_target(edge);
    if (target == table->join)
        return instr_operand(phi, edge.block->successors.items[edge.index].index);
    if (!is_arm(target) || block_get_only_successor(target) != table->join) return nullptr;
    if (phi) return phi_get_incoming(phi, target);
    return target->last->operand_count ? instr_operand(target->last, 0) : nullptr;
}

static bool is_in_arm(const Table *table, int entry, const Value *value) {
    const Block *arm = get_edge_target(table->edges[entry]);
    return arm != table->join && as_instr(value) && as_instr(value)->block == arm;
}

/* Takes the operation of `column` from the first entry that computes its result. */
static void choose_operation(const Table *table, const Instr *phi, Column *column) {
    for (int entry = 0; entry < table->count; entry++) {
        Value *result = get_result(table, entry, phi);
        if (!result || as_constant(result)) continue;
        bool is_computed = is_in_arm(table, entry, result);
        Opcode opcode = is_computed ? as_instr(result)->opcode : OP_ADD;
        if (opcode != OP_ADD && opcode != OP_MUL && opcode != OP_SDIV && opcode != OP_SREM &&
            (opcode < OP_SHL || opcode > OP_XOR))
            return;
        column->operand = is_computed ? instr_operand(as_instr(result), 0) : result;
        column->opcode = opcode;
        if (is_computed) return;
    }
}

/* Finds the constant of `entry`. If `result` is the common operand, that is the identity. */
static bool read_entry(const Table *table, Column *column, int entry, const Value *result) {
    Bits *constant = &column->constants[entry];
    Opcode opcode = column->opcode;
    if (!column->operand) {
        *constant = as_constant(result) ? as_constant(result)->bits : 0;
        return as_constant(result);
    }
    if (is_in_arm(table, entry, column->operand)) return false;
    *constant = opcode == OP_AND ? -1 : opcode == OP_MUL || opcode == OP_SDIV;
    if (result == column->operand) return opcode != OP_SREM;
    Value *operand;
    if (!match_with_integer(result, opcode, &operand, constant) || operand != column->operand)
        return false;
    /* Any other divisor would need a hardware division, which is slower than a jump. */
    return (opcode != OP_SDIV && opcode != OP_SREM) ||
           (*constant > 0 && is_power_of_two((uint64_t)*constant));
}

static bool add_column(Arena *scratch, Table *table, const Instr *phi, const Type *type) {
    if (!type_is_scalar(type)) return false;
    Column column = {.type = type, .constants = NEW_ARRAY(scratch, Bits, table->count)};
    choose_operation(table, phi, &column);
    for (int entry = 0; entry < table->count; entry++) {
        const Value *result = get_result(table, entry, phi);
        if (!result || !read_entry(table, &column, entry, result)) return false;
    }
    array_push(scratch, &table->columns, column);
    return true;
}

static bool read_table(Arena *scratch, Table *table, const Dispatch *dispatch) {
    if (!find_entries(scratch, table, dispatch)) return false;
    Block *first = get_edge_target(table->edges[0]);
    table->join = is_arm(first) ? block_get_only_successor(first) : first;
    if (!table->join)
        return add_column(scratch, table, nullptr, function_get_result_type(first->function));
    FOR_EACH_PHI (phi, table->join)
        if (!add_column(scratch, table, phi, phi->value.type)) return false;
    return table->columns.count > 0;
}

/* ---- Switch conversion: building the lookup ---- */

/* numbers[index], if `numbers` is an arithmetic progression; otherwise nullptr. */
static Value *build_progression(Builder *builder, const Type *type, const Bits *numbers, int count,
                                Value *index) {
    uint64_t step = (uint64_t)numbers[1] - (uint64_t)numbers[0];
    for (int i = 2; i < count; i++)
        if ((uint64_t)numbers[i] - (uint64_t)numbers[i - 1] != step) return nullptr;
    if (step == 0) return constant_bits(builder->module, type, numbers[0]);
    if (!type_is_integer(type)) return nullptr;
    Value *resized = build_resize(builder, OP_SEXT, index, type);
    Value *scaled = build_with_integer(builder, OP_MUL, resized, (int64_t)step);
    return build_with_integer(builder, OP_ADD, scaled, numbers[0]);
}

/* log2(constants[index]), if the exponents are an arithmetic progression; otherwise nullptr. */
static Value *build_exponent(Arena *scratch, Builder *builder, const Column *column, int count,
                             Value *index) {
    if (!type_is_integer(column->type)) return nullptr;
    Bits *exponents = NEW_ARRAY(scratch, Bits, count);
    for (int i = 0; i < count; i++) {
        if (column->constants[i] <= 0 || !is_power_of_two((uint64_t)column->constants[i]))
            return nullptr;
        exponents[i] = floor_log2((uint64_t)column->constants[i]);
    }
    return build_progression(builder, column->type, exponents, count, index);
}

static Value *build_table_load(Builder *builder, const Column *column, int count, Value *index) {
    Module *module = builder->module;
    const Type *type = column->type;
    Global *table =
        global_create(module, "switch.table", type_array(module, type, count), LINKAGE_PRIVATE);
    table->is_constant = true;
    for (int i = 0; i < count; i++)
        global_add_datum(
            module, table,
            (Datum){.offset = i * type->size, .type = type, .bits = column->constants[i]});
    return build_load(builder, type, build_address(builder, type, &table->value, &index, 1, 0));
}

static Value *build_column(Arena *scratch, Builder *builder, const Column *column, int count,
                           Value *index) {
    Value *operand = column->operand;
    if (operand && !type_is_integer(column->type)) return operand;
    Value *constant = build_progression(builder, column->type, column->constants, count, index);
    Value *exponent = constant ? nullptr : build_exponent(scratch, builder, column, count, index);
    if (exponent && operand && column->opcode == OP_MUL)
        return build_binary(builder, OP_SHL, operand, exponent);
    if (exponent)
        constant = build_binary(builder, OP_SHL, constant_integer(builder->module, column->type, 1),
                                exponent);
    if (!constant) constant = build_table_load(builder, column, count, index);
    return operand ? build_binary(builder, column->opcode, operand, constant) : constant;
}

/* The blocks of the cases become unreachable. */
static void convert_to_table(PassContext *context, const Dispatch *dispatch, const Table *table) {
    Block *head = dispatch->head;
    REMARK(context, &head->last->value, "converted %d cases to a table lookup or a formula",
           dispatch->cases.count);
    Builder builder = builder_before(head->last);
    Value *index = build_with_integer(&builder, OP_SUB, dispatch->value, table->low);
    Value *is_in_range = build_compare(&builder, ICMP_ULT, index,
                                       constant_integer(builder.module, index->type, table->count));
    Block *lookup = block_create(head->function, "lookup", head);
    builder_enter(&builder, lookup);
    if (table->join) builder.before = build_jump(&builder, table->join);
    Instr *phi = table->join ? table->join->first : nullptr;
    FOR_EACH (column, table->columns) {
        Value *result = build_column(context->scratch, &builder, &column, table->count, index);
        if (phi) {
            phi_set_incoming(phi, lookup, result);
            phi = phi->next;
        } else {
            build_return(&builder, result);
        }
    }
    FOR_EACH (item, dispatch->cases) { /* only the path to the default remains */
        Block *block = item.edge.block;
        if (block->successors.count > 1)
            block_keep_successor(block, block->last->opcode == OP_SWITCH ? 0 : 1 - item.edge.index);
    }
    block_add_branch(head, is_in_range, lookup);
}

void form_switches(PassContext *context, Function *function) {
    BlockArray blocks = function_get_order(function)->blocks;
    FOR_EACH (block, blocks) {
        if (block_is_erased(block)) continue;
        bool is_switch = block->last->opcode == OP_SWITCH;
        Dispatch dispatch =
            is_switch ? read_switch(context->scratch, block) : read_chain(context->scratch, block);
        Table table;
        if (read_table(context->scratch, &table, &dispatch))
            convert_to_table(context, &dispatch, &table);
        else if (!is_switch && dispatch.cases.count >= MIN_SWITCH_CASES)
            convert_to_switch(context, &dispatch);
    }
}
