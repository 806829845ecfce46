/* Set membership: replaces many comparisons of one character with one table lookup.
 *
 *     if (c == 32 || c == 10 || (c >= 97 && c <= 122))    =>    if (unsigned(c) < 256 && set[c])
 *
 * A region of blocks qualifies if it has one entry and two exits, computes nothing but its tests,
 * and compares one integer with constants from 0 to 255. Its exit is then a function of that
 * integer, which is evaluated at compile time. It is constant below 0 and above 255, and the two
 * constants must agree. One branch is mispredicted less often than the several that it replaces.
 *
 * A lookup implies no value range and does not vectorise, so this runs late. */
#include <string.h>

#include "ir/analysis/order.h"
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/evaluate.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/match.h"
#include "opt/utilities/branches.h"
#include "support/map.h"

enum { TABLE_SIZE = 256, MIN_COMPARISONS = 3, MAX_BLOCKS = 32, MAX_BLOCK_INSTRS = 32 };

typedef struct Region {
    Value *value;
    Block *blocks[MAX_BLOCKS]; /* the entry is first */
    int block_count, comparison_count;
    Edge exits[2]; /* each a block and the index of its successor */
    bool needs_range_check;
} Region;

/* ---- Conditions ---- */

/* Matches `value + offset PREDICATE bound`, if it is constant on each side of the table. */
static bool match_comparison(const Instr *test, Value **value, int64_t *offset, int64_t *bound) {
    *value = instr_operand(test, 0);
    *offset = 0;
    if (predicate_is_unsigned(test->predicate)) match_with_integer(*value, OP_ADD, value, offset);
    return (*value)->type == &type_i32 && match_integer(instr_operand(test, 1), bound) &&
           *offset <= 0 && *bound >= 0 && *bound - *offset < TABLE_SIZE;
}

/* Whether `condition` is a formula of comparisons of region->value, which the first one sets. */
static bool add_condition(Region *region, const Value *condition, int *budget) {
    const Instr *instr = as_instr(condition);
    if (!instr || --*budget < 0) return as_constant(condition);
    if (instr->opcode == OP_AND || instr->opcode == OP_OR || instr->opcode == OP_XOR)
        return add_condition(region, instr_operand(instr, 0), budget) &&
               add_condition(region, instr_operand(instr, 1), budget);
    Value *value;
    int64_t offset, bound;
    if (instr->opcode != OP_ICMP || !match_comparison(instr, &value, &offset, &bound)) return false;
    if (!region->value) region->value = value;
    region->comparison_count++;
    return value == region->value;
}

/* `condition` has been accepted by add_condition. */
static bool evaluate_condition(const Value *condition, int number) {
    const Instr *instr = as_instr(condition);
    if (!instr) return value_is_integer(condition, true);
    Value *value;
    int64_t offset, bound;
    if (instr->opcode == OP_ICMP)
        return match_comparison(instr, &value, &offset, &bound) &&
               evaluate_comparison(instr->predicate, TYPE_I32, number + offset, bound);
    bool left = evaluate_condition(instr_operand(instr, 0), number);
    bool right = evaluate_condition(instr_operand(instr, 1), number);
    return instr->opcode == OP_AND  ? left && right
           : instr->opcode == OP_OR ? left || right
                                    : left != right;
}

/* ---- Regions ---- */

static bool region_contains(const Region *region, const Block *block) {
    for (int i = 0; i < region->block_count; i++)
        if (region->blocks[i] == block) return true;
    return false;
}

/* An edge back to the entry is an exit too. */
static bool is_exit(const Region *region, Edge edge) {
    const Block *target = block_get_successor(edge.block, edge.index);
    return target == region->blocks[0] || !region_contains(region, target);
}

static bool are_equivalent_exits(Edge a, Edge b) {
    Edge first = a.block->successors.items[a.index], second = b.block->successors.items[b.index];
    return first.block == second.block &&
           phis_have_equal_operands(first.block, first.index, second.index);
}

/* Whether `block` is entered only from `region`, and nothing else uses what it computes. */
static bool can_erase_block(const Region *region, const Block *block) {
    FOR_EACH_PREDECESSOR (predecessor, block)
        if (!region_contains(region, predecessor)) return false;
    int count = 0;
    for (const Instr *instr = block->first; instr != block->last; instr = instr->next) {
        if (instr->opcode == OP_PHI || !instr_is_pure(instr) || ++count > MAX_BLOCK_INSTRS)
            return false;
        FOR_EACH_USE (use, &instr->value)
            if (use->user->block != block) return false;
    }
    return true;
}

static bool add_block(Region *region, Block *block) {
    int budget = MAX_BLOCK_INSTRS, comparison_count = region->comparison_count;
    if (block->last->opcode != OP_BRANCH || region->block_count == MAX_BLOCKS ||
        !add_condition(region, instr_operand(block->last, 0), &budget) || !region->value ||
        (region->block_count && !can_erase_block(region, block))) {
        region->comparison_count = comparison_count;
        return false;
    }
    region->blocks[region->block_count++] = block;
    return true;
}

/* Adds one successor of the region's blocks, in breadth-first order. */
static bool grow_region(Region *region) {
    for (int i = 0; i < region->block_count; i++)
        FOR_EACH_SUCCESSOR (successor, region->blocks[i])
            if (!region_contains(region, successor) && add_block(region, successor)) return true;
    return false;
}

/* Sets region->exits, and returns whether there are exactly two. */
static bool find_exits(Region *region) {
    int exit_count = 0;
    for (int i = 0; i < 2 * region->block_count; i++) {
        Edge edge = {region->blocks[i / 2], i % 2};
        bool is_new = is_exit(region, edge);
        for (int k = 0; k < exit_count; k++)
            is_new &= !are_equivalent_exits(region->exits[k], edge);
        if (!is_new) continue;
        if (exit_count == 2) return false;
        region->exits[exit_count++] = edge;
    }
    return exit_count == 2;
}

/* The index of the exit that the region takes if its value is `number`. */
static int evaluate_region(const Region *region, int number) {
    for (Block *block = region->blocks[0];;) {
        Edge edge = {block, !evaluate_condition(instr_operand(block->last, 0), number)};
        if (is_exit(region, edge)) return !are_equivalent_exits(region->exits[0], edge);
        block = block_get_successor(block, edge.index);
    }
}

/* Finds the largest region with the entry `head`. */
static bool find_region(Block *head, Region *largest) {
    Region region = {};
    bool is_found = false;
    for (bool has_grown = add_block(&region, head); has_grown; has_grown = grow_region(&region)) {
        if (region.comparison_count < MIN_COMPARISONS || !find_exits(&region) ||
            evaluate_region(&region, -1) != evaluate_region(&region, TABLE_SIZE))
            continue;
        *largest = region;
        is_found = true;
    }
    return is_found;
}

/* ---- The pass ---- */

typedef struct Set {
    bool is_member[TABLE_SIZE];
    Global *table;
} Set;

/* The table of the numbers for which `region` does not take its exit `outside`. `sets` holds the
 * function's earlier tables by hash, since inlining and unrolling repeat a test. */
static Global *get_table(PassContext *context, Map *sets, const Region *region, int outside) {
    Set *set = NEW(context->scratch, Set);
    uint64_t hash = 1;
    for (int i = 0; i < TABLE_SIZE; i++) {
        set->is_member[i] = evaluate_region(region, i) != outside;
        hash = hash_combine(hash, set->is_member[i]);
    }
    const Set *earlier = map_get(sets, hash);
    if (earlier && !memcmp(earlier->is_member, set->is_member, sizeof set->is_member))
        return earlier->table;
    Module *module = context->module;
    const Type *type = type_array(module, &type_i8, TABLE_SIZE);
    set->table = global_create(module, "set", type, LINKAGE_PRIVATE);
    set->table->is_constant = true;
    for (int i = 0; i < TABLE_SIZE; i++)
        if (set->is_member[i])
            global_add_datum(module, set->table, (Datum){.offset = i, .type = &type_i8, .bits = 1});
    map_put(context->scratch, sets, hash, set);
    return set->table;
}

static void convert_to_lookup(PassContext *context, Map *sets, const Region *region) {
    Block *head = region->blocks[0];
    Module *module = context->module;
    REMARK(context, &head->last->value, "replaced %d comparisons with a lookup in a set",
           region->comparison_count);
    int outside = evaluate_region(region, -1);
    Global *table = get_table(context, sets, region, outside);
    Block *targets[2];
    for (int i = 0; i < 2; i++)
        targets[i] = block_split_edge(region->exits[i].block, region->exits[i].index, "set.exit");
    Builder builder = builder_before(head->last);
    instr_erase(head->last);
    builder_enter(&builder, head);
    if (region->needs_range_check) {
        Block *lookup = block_create(head->function, "set.lookup", head);
        Value *is_in_range =
            build_compare(&builder, ICMP_ULT, region->value, constant_i32(module, TABLE_SIZE));
        build_branch(&builder, is_in_range, lookup, targets[outside])->flags |= FLAG_LIKELY;
        builder_enter(&builder, lookup);
    }
    Value *address = build_address(&builder, &type_i8, &table->value, &region->value, 1, 0);
    Value *entry = build_load(&builder, &type_i8, address);
    Value *is_member =
        build_compare(&builder, ICMP_NE, entry, constant_integer(module, &type_i8, 0));
    build_branch(&builder, is_member, targets[1 - outside], targets[outside]);
    for (int i = 1; i < region->block_count; i++) block_erase(region->blocks[i]);
}

/* All regions are found first, since an edit invalidates the ranges. */
void convert_set_tests(PassContext *context, Function *function) {
    if (!function->entry->next) return;
    bool *is_taken = NEW_ARRAY(context->scratch, bool, function->block_count);
    ARRAY(Region) regions = {};
    FOR_EACH (block, function_get_order(function)->blocks) {
        Region region;
        if (is_taken[block->id] || block->last->flags || !find_region(block, &region)) continue;
        for (int i = 0; i < region.block_count; i++) is_taken[region.blocks[i]->id] = true;
        Range range = range_get_at(function_get_ranges(context, function), region.value, block);
        region.needs_range_check = !range_is_within(range, 0, TABLE_SIZE - 1);
        array_push(context->scratch, &regions, region);
    }
    Map sets = {};
    FOR_EACH (region, regions) convert_to_lookup(context, &sets, &region);
}
