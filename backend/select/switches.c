/* Switches become a binary search whose leaves are jump tables or a few tests for equality.
 *
 *     switch x: 1, 2, 3, 5, 900    =>    if (x < 900) { if (x - 1 <u 5) goto table[x - 1]; }
 *                                        else if (x == 900) ...
 *
 * A range of sorted cases that is dense enough gets a table. Any other is partitioned at its widest
 * gap near the middle, which tends to keep dense runs whole and keeps the depth logarithmic. */
#include <stdlib.h>

#include "backend/select/legalise.h"
#include "support/map.h"

enum { MIN_TABLE_CASES = 4, MAX_ENTRIES_PER_CASE = 8 };

typedef struct Case {
    int64_t number;
    Block *target;
    int64_t count; /* in the profile; 0 without one */
} Case;

typedef struct Lowering {
    Arena *scratch;
    Builder builder;
    Value *value;
    Block *default_block;
    int64_t default_count;
} Lowering;

static int compare_cases(const void *left, const void *right) {
    int64_t a = ((const Case *)left)->number, b = ((const Case *)right)->number;
    return (a > b) - (a < b);
}

static uint64_t get_case_distance(const Case *low, const Case *high) {
    return (uint64_t)high->number - (uint64_t)low->number;
}

static Block *add_block(const Lowering *lowering, const char *name) {
    Block *block = lowering->builder.block;
    return block_create(block->function, name, block);
}

static Value *build_test(Lowering *lowering, Predicate predicate, Value *value, int64_t number) {
    Value *constant = constant_integer(lowering->builder.module, value->type, number);
    return build_compare(&lowering->builder, predicate, value, constant);
}

static int64_t sum_counts(const Case *cases, int count) {
    int64_t sum = 0;
    for (int i = 0; i < count; i++) sum = profile_add_counts(sum, cases[i].count);
    return sum;
}

/* The back end uses only the counts of a profile, and not its mispredictions. */
static void build_counted_branch(Lowering *lowering, Value *condition, Block *if_true,
                                 Block *if_false, int64_t true_count, int64_t false_count) {
    build_branch(&lowering->builder, condition, if_true, if_false);
    block_set_profile(lowering->builder.block, (int64_t[]){true_count, false_count}, 0);
}

static void lower_to_tests(Lowering *lowering, const Case *cases, int count) {
    if (!count) build_jump(&lowering->builder, lowering->default_block);
    for (int i = 0; i < count; i++) {
        Block *next = i + 1 < count ? add_block(lowering, "switch.next") : lowering->default_block;
        Value *matches = build_test(lowering, ICMP_EQ, lowering->value, cases[i].number);
        int64_t later_count = sum_counts(cases + i + 1, count - i - 1);
        build_counted_branch(lowering, matches, cases[i].target, next, cases[i].count,
                             profile_add_counts(later_count, lowering->default_count));
        builder_enter(&lowering->builder, next);
    }
}

static void lower_to_table(Lowering *lowering, const Case *cases, int count) {
    Builder *builder = &lowering->builder;
    int64_t last = (int64_t)get_case_distance(cases, cases + count - 1);
    Value *index = build_with_integer(builder, OP_SUB, lowering->value, cases->number);
    Block *table = add_block(lowering, "switch.table");
    Value *is_in_range = build_test(lowering, ICMP_ULE, index, last);
    build_branch(builder, is_in_range, table, lowering->default_block)->flags |= FLAG_LIKELY;
    builder_enter(builder, table);
    Instr *jump =
        build_switch(builder, build_resize(builder, OP_SEXT, index, &type_i64), cases->target);
    const Case *next = cases + 1;
    int64_t *counts = NEW_ARRAY(lowering->scratch, int64_t, last + 1);
    for (int i = 0; i < count; i++) counts[get_case_distance(cases, cases + i)] = cases[i].count;
    for (int64_t entry = 1; entry <= last; entry++) {
        bool is_case = get_case_distance(cases, next) == (uint64_t)entry;
        switch_add_case(jump, constant_i64(builder->module, entry),
                        is_case ? next++->target : lowering->default_block);
    }
    block_set_profile(table, counts, 0);
}

static int find_pivot(const Case *cases, int count) {
    int pivot = count / 2;
    for (int i = MAX(count / 8, 1); i < count - count / 8; i++)
        if (get_case_distance(&cases[i - 1], &cases[i]) >
            get_case_distance(&cases[pivot - 1], &cases[pivot]))
            pivot = i;
    return pivot;
}

static void lower_cases(Lowering *lowering, const Case *cases, int count) {
    if (count < MIN_TABLE_CASES) {
        lower_to_tests(lowering, cases, count);
    } else if (get_case_distance(cases, cases + count - 1) <
               (uint64_t)count * MAX_ENTRIES_PER_CASE) {
        lower_to_table(lowering, cases, count);
    } else {
        int pivot = find_pivot(cases, count);
        Block *high = add_block(lowering, "switch.high"), *low = add_block(lowering, "switch.low");
        Value *is_low = build_test(lowering, ICMP_SLT, lowering->value, cases[pivot].number);
        build_counted_branch(lowering, is_low, low, high, sum_counts(cases, pivot),
                             sum_counts(cases + pivot, count - pivot));
        builder_enter(&lowering->builder, low);
        lower_cases(lowering, cases, pivot);
        builder_enter(&lowering->builder, high);
        lower_cases(lowering, cases + pivot, count - pivot);
    }
}

/* The branch target for successor `index`: a block without phis, which can take any new edges. */
static Block *get_landing_block(Arena *scratch, Map *landings, Block *block, int index) {
    Block *target = block_get_successor(block, index);
    if (!block_has_phis(target)) return target;
    Block *landing = map_get(landings, (uint64_t)target->id);
    if (!landing) {
        landing = block_split_edge(block, index, "switch.edge");
        map_put(scratch, landings, (uint64_t)target->id, landing);
    }
    return landing;
}

void lower_switch(Arena *scratch, Instr *instr) {
    Block *block = instr->block;
    Map landings = {};
    const BranchProfile *profile = block->profile;
    Lowering lowering = {scratch, builder_before(instr), instr_operand(instr, 0),
                         get_landing_block(scratch, &landings, block, 0),
                         profile ? profile->counts[0] : 0};
    if (lowering.value->type->size < 4)
        lowering.value =
            build_cast(&lowering.builder, lowering.value->type == &type_i1 ? OP_ZEXT : OP_SEXT,
                       lowering.value, &type_i32);
    int count = instr->operand_count - 1;
    Case *cases = NEW_ARRAY(scratch, Case, count + 1);
    for (int i = 0; i < count; i++)
        cases[i] = (Case){as_constant(instr_operand(instr, 1 + i))->bits,
                          get_landing_block(scratch, &landings, block, 1 + i),
                          profile ? profile->counts[1 + i] : 0};
    qsort(cases, (size_t)count, sizeof *cases, compare_cases);
    instr_erase(instr);
    builder_enter(&lowering.builder, block);
    lower_cases(&lowering, cases, count);
}
