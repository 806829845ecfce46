/* Checks the results about integers: ranges, polynomials, proved inequalities and trip counts. A
 * block's results are collected when it first executes, and tested each time that it ends. */
#include "opt/analysis/check/state.h"
#include "opt/analysis/integers/conditions.h"
#include "opt/analysis/integers/prover.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/loops/counted_loop.h"

typedef enum ResultKind {
    RESULT_RANGE,      /* `value` is within `range` */
    RESULT_POLYNOMIAL, /* `value` equals `polynomial`, plus `base` if set, modulo 2^width */
    RESULT_COMPARISON, /* the comparison `value` equals `constant` */
    RESULT_PREMISE,    /* `polynomial + constant` is not negative */
} ResultKind;

typedef struct Result {
    ResultKind kind;
    const Value *value, *base;
    Range range;
    Polynomial polynomial;
    Int128 constant;
} Result;

typedef struct BlockResults {
    ScalarEvolution *scev;
    const Block *block;
    ARRAY(Result) results;
    const Loop *loop; /* the innermost around the block */
    int64_t max_back_edge_count;
    const CountedLoop *counted; /* if the block is its latch */
} BlockResults;

/* ---- Collecting ---- */

static void add_result(BlockResults *block, Result result) {
    array_push(block->scev->arena, &block->results, result);
}

static void collect_range(BlockResults *block, const Value *value) {
    if (!value_is_local(value) || !value_is_number(value)) return;
    Range range = range_intersect(range_get_at(block->scev->ranges, value, block->block),
                                  value_get_local_range(value));
    if (!range_equals(range, range_from_type(value->type)))
        add_result(block, (Result){.kind = RESULT_RANGE, .value = value, .range = range});
}

static void collect_polynomial(BlockResults *block, Value *value, const Value *base,
                               Polynomial polynomial) {
    if (polynomial_is_known(polynomial) && value != base &&
        !polynomial_get_degree(polynomial, (Factor){.value = value}))
        add_result(block, (Result){RESULT_POLYNOMIAL, value, base, .polynomial = polynomial});
}

static void collect_comparison(BlockResults *block, const Instr *test) {
    Value *left = instr_operand(test, 0), *right = instr_operand(test, 1);
    Truth by_ranges =
        ranges_compare(block->scev->ranges, test->predicate, left, right, test->block);
    for (int truth = false; truth <= true; truth++) {
        Predicate predicate = truth ? test->predicate : predicate_negate(test->predicate);
        if (by_ranges == truth_from_bool(truth) ||
            prove_comparison(block->scev, predicate, left, right, test->block))
            add_result(block, (Result){RESULT_COMPARISON, &test->value, .constant = truth});
    }
}

static void collect_instr(BlockResults *block, Instr *instr) {
    Value *value = &instr->value, *pointer = instr_get_address(instr);
    if (instr->opcode != OP_PHI)
        FOR_EACH_OPERAND (operand, instr)
            if (!as_instr(operand->value) || as_instr(operand->value)->block != instr->block)
                collect_range(block, operand->value);
    if (instr->opcode == OP_ICMP) collect_comparison(block, instr);
    for (int width = 32; pointer && width <= 64; width += 32) {
        AddressForm form = scev_get_address_at_width(block->scev, pointer, instr->block, width);
        collect_polynomial(block, pointer, form.base, form.offset);
    }
    collect_range(block, value);
    collect_polynomial(block, value, nullptr, scev_get(block->scev, value));
    collect_polynomial(block, value, nullptr, scev_get_exact(block->scev, value, instr->block));
}

static const BlockResults *get_block_results(Checker *checker) {
    const Block *block = checker->instr->block;
    uint64_t key = map_make_key(block->function->value.id, block->id);
    BlockResults *results = map_get(&checker->block_results, key);
    if (results) return results;
    ScalarEvolution *scev = function_get_scev(checker->context, block->function);
    results = NEW(&checker->arena, BlockResults);
    *results = (BlockResults){scev, block, .loop = block_get_loop(scev->forest, block)};
    map_put(&checker->arena, &checker->block_results, key, results);
    FOR_EACH_INSTR (instr, block) collect_instr(results, instr);
    PremiseList premises;
    prover_collect_premises(scev, block, &premises);
    FOR_EACH (premise, premises)
        add_result(results, (Result){RESULT_PREMISE, &block->last->value,
                                     .polynomial = premise.terms, .constant = premise.constant});
    if (!results->loop) return results;
    results->max_back_edge_count = loop_get_max_back_edge_count(scev, results->loop);
    const CountedLoop *counted = loop_get_counted_any_width(scev, results->loop);
    if (counted && counted->latch == block) results->counted = counted;
    return results;
}

/* ---- Testing ---- */

/* Modulo 2^128, whatever its width. */
static Int128 evaluate_polynomial(const Checker *checker, Polynomial polynomial) {
    __uint128_t sum = (__uint128_t)polynomial.constant;
    FOR_EACH_TERM (term, polynomial) {
        __uint128_t product = (__uint128_t)term->coefficient;
        for (int i = 0; i < term->degree; i++) {
            Factor factor = term->factors[i];
            int64_t number = factor.value
                                 ? checker_get_value(checker, factor.value)
                                 : checker_get_loop_state(checker, factor.counter)->counter;
            product *= (__uint128_t)number;
        }
        sum += product;
    }
    return (Int128)sum;
}

static void test_result(const Checker *checker, const Result *result) {
    const Value *value = result->value;
    long long actual = result->kind == RESULT_PREMISE ? 0 : checker_get_value(checker, value);
    Int128 expected = evaluate_polynomial(checker, result->polynomial) + result->constant;
    Range range = result->range;
    switch (result->kind) {
    case RESULT_RANGE:
        if (range_has(range, actual) && range_from_number(actual).zero_bits >= range.zero_bits)
            return;
        checker_fail(checker, value,
                     "the range is [%lld, %lld] with %d zero bits, but the value is %lld",
                     (long long)range.low, (long long)range.high, range.zero_bits, actual);
    case RESULT_POLYNOMIAL:
        if (result->base) expected += checker_get_value(checker, result->base);
        if (!zero_extend((uint64_t)(expected - actual), result->polynomial.width)) return;
        checker_fail(checker, value, "scalar evolution gives %lld, but the value is %lld",
                     (long long)sign_extend((uint64_t)expected, result->polynomial.width), actual);
    case RESULT_COMPARISON:
        if (actual == expected) return;
        checker_fail(checker, value, "the comparison is proved %s, but it is not",
                     expected ? "true" : "false");
    case RESULT_PREMISE:
        if (expected >= 0) return;
        checker_fail(checker, value,
                     "the prover assumes that a polynomial is not negative, but it is %lld",
                     (long long)expected);
    }
}

static void test_trip_count(const Checker *checker, const CountedLoop *counted) {
    const Instr *branch = counted->latch->last;
    unsigned long long actual =
        (uint64_t)checker_get_loop_state(checker, counted->loop)->counter + 1;
    bool is_true = checker_get_value(checker, instr_operand(branch, 0));
    bool exits = block_get_successor(counted->latch, !is_true) == counted->exit;
    Bits next = checker_get_value(checker, counted->next);
    if (counted->never_wraps &&
        (Int128)checker_get_value(checker, &counted->variable->value) + counted->step != next)
        checker_fail(checker, counted->next, "the variable is proved not to wrap, but it does");
    if (counted->may_overrun) return;
    int width = counted->trip_count.width;
    unsigned long long expected =
        !width ? 0
               : zero_extend((uint64_t)evaluate_polynomial(checker, counted->trip_count), width);
    if (width && exits != (actual == expected))
        checker_fail(checker, &branch->value,
                     "the trip count is %llu, but the loop %s after %llu iterations", expected,
                     exits ? "exits" : "continues", actual);
    if (exits && counted->ends_at_limit && next != checker_get_value(checker, counted->limit))
        checker_fail(checker, counted->next, "the variable is proved to end at its limit");
}

void check_block_values(Checker *checker) {
    const BlockResults *block = get_block_results(checker);
    FOR_EACH (result, block->results) test_result(checker, &result);
}

void check_trip_counts(Checker *checker) {
    const BlockResults *block = get_block_results(checker);
    if (!block->loop) return;
    long long back_edge_count = checker_get_loop_state(checker, block->loop)->counter;
    if (back_edge_count > block->max_back_edge_count)
        checker_fail(checker, &checker->instr->value,
                     "the back-edge count is at most %lld, but it has reached %lld",
                     (long long)block->max_back_edge_count, back_edge_count);
    if (block->counted) test_trip_count(checker, block->counted);
}
