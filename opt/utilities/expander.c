/* Expands a polynomial term by term. A loop's counter has no instruction of its evolution, so it is
 * first rewritten in terms of a variable that the loop already has, if there is one. */
#include "opt/utilities/expander.h"

#include <stdlib.h>

#include "opt/analysis/integers/interval.h"
#include "support/fatal.h"

enum { MAX_VARIABLES_TRIED = 12 };

Builder builder_in_preheader(const Loop *loop) {
    return builder_before(loop_get_preheader(loop)->last);
}

Instr *loop_add_variable(const Loop *loop, Value *start, Value *step, const char *name) {
    Block *latch = loop_get_latch(loop);
    Instr *phi = phi_create(loop->header, start->type, name);
    /* The increment goes before the latch's test, so that the test can use it. */
    Instr *test = latch->last->operand_count ? as_instr(instr_operand(latch->last, 0)) : nullptr;
    bool test_is_last = test && test->opcode == OP_ICMP && test->next == latch->last;
    Builder builder = builder_before(test_is_last ? test : latch->last);
    Value *next = start->type == &type_pointer ? build_byte_address(&builder, &phi->value, step)
                                               : build_binary(&builder, OP_ADD, &phi->value, step);
    phi_set_incoming(phi, loop_get_preheader(loop), start);
    phi_set_incoming(phi, latch, value_set_name(next, name));
    return phi;
}

/* With variable = start + step * counter, the counter is (variable - start) / step. */
static Polynomial rewrite_with_variable(ScalarEvolution *scev, Polynomial polynomial,
                                        const Loop *loop, Instr *variable) {
    Arena *arena = scev->arena;
    Polynomial evolution = scev_get(scev, &variable->value);
    if (evolution.width < polynomial.width)
        evolution = scev_get_exact(scev, &variable->value, loop->header);
    Affine affine;
    int64_t step;
    if (!polynomial_as_affine(arena, evolution, loop, &affine) ||
        !polynomial_is_constant(affine.step, &step) || step == 0)
        return (Polynomial){};

    Factor counter = {.counter = loop};
    Polynomial displacement = polynomial_subtract(
        arena, polynomial_from_value(arena, polynomial.width, &variable->value), affine.start);
    if (step == 1 || step == -1)
        return polynomial_substitute(arena, polynomial, counter,
                                     polynomial_scale(arena, displacement, step));
    if (polynomial_get_degree(polynomial, counter) > 1) return (Polynomial){};
    Polynomial rate =
        polynomial_divide(arena, polynomial_get_coefficient(arena, polynomial, counter, 1), step);
    return polynomial_add(arena, polynomial_get_coefficient(arena, polynomial, counter, 0),
                          polynomial_multiply(arena, rate, displacement));
}

static int estimate_cost(Polynomial polynomial) {
    int cost = 0;
    FOR_EACH_TERM (term, polynomial) cost += 2 * term->degree + (llabs(term->coefficient | 1) != 1);
    return 2 * cost + (polynomial.constant != 0);
}

static Polynomial rewrite_counter(ScalarEvolution *scev, Polynomial polynomial, const Loop *loop) {
    Polynomial best = {};
    int tried = 0;
    FOR_EACH_PHI (phi, loop->header) {
        if (!type_is_integer(phi->value.type)) continue;
        if (tried++ == MAX_VARIABLES_TRIED) break;
        Polynomial candidate = rewrite_with_variable(scev, polynomial, loop, phi);
        if (!polynomial_is_known(candidate)) continue;
        if (!polynomial_is_known(best) || estimate_cost(candidate) < estimate_cost(best))
            best = candidate;
    }
    return polynomial_is_known(best) ? best : polynomial;
}

/* The innermost loop, less deep than `depth`, whose counter is in the polynomial. */
static const Loop *find_innermost_counter(Polynomial polynomial, int depth) {
    const Loop *found = nullptr;
    FOR_EACH_TERM (term, polynomial) {
        for (int i = 0; i < term->degree; i++) {
            const Loop *loop = term->factors[i].counter;
            if (loop && loop->depth < depth && (!found || loop->depth > found->depth)) found = loop;
        }
    }
    return found;
}

/* Inner loops first, since their variables' starts may bring in the counters of outer ones. */
Polynomial polynomial_rewrite_counters(ScalarEvolution *scev, Polynomial polynomial) {
    const Loop *loop;
    for (int depth = INT32_MAX; (loop = find_innermost_counter(polynomial, depth));
         depth = loop->depth)
        polynomial = rewrite_counter(scev, polynomial, loop);
    return polynomial;
}

static Value *expand_factor(Builder *builder, Factor factor, const Type *type) {
    if (factor.value) return build_resize(builder, OP_SEXT, factor.value, type);
    return &loop_add_variable(factor.counter, constant_zero(builder->module, type),
                              constant_integer(builder->module, type, 1), "counter")
                ->value;
}

static int get_factor_depth(const LoopForest *forest, Factor factor) {
    if (factor.counter) return factor.counter->depth;
    return as_instr(factor.value) ? block_get_loop_depth(forest, as_instr(factor.value)->block) : 0;
}

/* The loop depth of the term's deepest factor. */
static int get_term_depth(const LoopForest *forest, const Term *term) {
    int depth = 0;
    for (int i = 0; i < term->degree; i++)
        depth = MAX(depth, get_factor_depth(forest, term->factors[i]));
    return depth;
}

static Value *expand_term(const LoopForest *forest, Builder *builder, const Term *term,
                          int64_t coefficient, const Type *type) {
    Value *product = constant_integer(builder->module, type, coefficient);
    int deepest = get_term_depth(forest, term);
    for (int is_deepest = 0; is_deepest <= 1; is_deepest++)
        for (int i = 0; i < term->degree; i++)
            if ((get_factor_depth(forest, term->factors[i]) == deepest) == is_deepest)
                product = build_binary(builder, OP_MUL,
                                       expand_factor(builder, term->factors[i], type), product);
    return product;
}

/* Shallow terms first, and of those the positive ones, which avoids a negation. */
static int get_term_rank(const LoopForest *forest, const Term *term) {
    return 2 * get_term_depth(forest, term) + (term->coefficient < 0);
}

Value *expand_polynomial(ScalarEvolution *scev, Builder *builder, Polynomial polynomial,
                         const Type *type) {
    ASSERT(polynomial.width >= type_get_width(type));
    const LoopForest *forest = scev->forest;
    polynomial = polynomial_resize(scev->arena, polynomial, type_get_width(type));
    polynomial = polynomial_rewrite_counters(scev, polynomial);
    const Term *order[MAX_TERMS] = {};
    for (int i = 0; i < polynomial.count; i++) {
        int index = i, rank = get_term_rank(forest, &polynomial.terms[i]);
        for (; index > 0 && get_term_rank(forest, order[index - 1]) > rank; index--)
            order[index] = order[index - 1];
        order[index] = &polynomial.terms[i];
    }

    bool is_constant_first = polynomial.count && order[0]->coefficient == -1;
    Value *sum =
        constant_integer(builder->module, type, is_constant_first ? polynomial.constant : 0);
    for (int i = 0; i < polynomial.count; i++) {
        int64_t coefficient = order[i]->coefficient;
        bool subtracts =
            coefficient < 0 && coefficient != INT64_MIN && (i > 0 || is_constant_first);
        Value *term =
            expand_term(forest, builder, order[i], subtracts ? -coefficient : coefficient, type);
        sum = build_binary(builder, subtracts ? OP_SUB : OP_ADD, sum, term);
    }
    return build_with_integer(builder, OP_ADD, sum, is_constant_first ? 0 : polynomial.constant);
}

static bool is_free_scale(const Term *term) {
    return term->degree == 1 && term->coefficient > 0 && term->coefficient <= 8 &&
           is_power_of_two((uint64_t)term->coefficient);
}

/* Adds the terms of one loop depth. Their sum may serve several arrays, but a
 * target that scales an index for free should add that term separately. */
static Value *add_terms(ScalarEvolution *scev, Builder *builder, Value *base, Polynomial offset,
                        int depth) {
    Term terms[MAX_TERMS];
    Polynomial sum = {.width = 64, .terms = terms}, scaled = {.width = 64};
    FOR_EACH_TERM (term, offset) {
        if (get_term_depth(scev->forest, term) != depth) continue;
        if (!scaled.count && is_free_scale(term) && scev->context->target->has_shift_and_add)
            scaled = (Polynomial){.width = 64, .count = 1, .terms = term};
        else
            terms[sum.count++] = *term;
    }
    if (sum.count)
        base = build_byte_address(builder, base, expand_polynomial(scev, builder, sum, &type_i64));
    if (scaled.count)
        base =
            build_byte_address(builder, base, expand_polynomial(scev, builder, scaled, &type_i64));
    return base;
}

/* The minimum depth of a term that exceeds `depth`; or -1. */
static int find_next_depth(const LoopForest *forest, Polynomial offset, int depth) {
    int next = -1;
    FOR_EACH_TERM (term, offset) {
        int term_depth = get_term_depth(forest, term);
        if (term_depth > depth && (next < 0 || term_depth < next)) next = term_depth;
    }
    return next;
}

/* A constant beyond the immediate range is added to the base, rounded for adjacent accesses to
 * share. */
Value *build_offset_address(ScalarEvolution *scev, Builder *builder, Value *base,
                            Polynomial offset) {
    int64_t immediate = offset.constant;
    if (offset.count)
        immediate = sign_extend((uint64_t)immediate, scev->context->target->offset_bits);
    int64_t base_offset = (int64_t)((uint64_t)offset.constant - (uint64_t)immediate);
    base = build_byte_address(builder, base, constant_i64(builder->module, base_offset));
    for (int depth = -1; (depth = find_next_depth(scev->forest, offset, depth)) >= 0;)
        base = add_terms(scev, builder, base, offset, depth);
    return build_byte_address(builder, base, constant_i64(builder->module, immediate));
}

Value *expand_trip_count(ScalarEvolution *scev, const CountedLoop *counted, const Type *type) {
    Builder builder = builder_in_preheader(counted->loop);
    const Type *variable_type = counted->next->type;
    if (counted->constant_trip_count)
        return constant_integer(builder.module, type, counted->constant_trip_count);
    if (counted->trip_count.width >= type_get_width(type))
        return expand_polynomial(scev, &builder, counted->trip_count, type);
    if (type_get_width(type) < type_get_width(variable_type))
        return build_cast(&builder, OP_TRUNC, expand_trip_count(scev, counted, variable_type),
                          type);
    Value *low = counted->step > 0 ? counted->start : counted->limit;
    Value *high = counted->step > 0 ? counted->limit : counted->start;
    /* The test held on entry, so the difference is not negative if it is read as unsigned. */
    if (counted->predicate != ICMP_NE) {
        low = build_resize(&builder, OP_SEXT, low, type);
        high = build_resize(&builder, OP_SEXT, high, type);
    }
    Value *span = build_resize(&builder, OP_ZEXT, build_binary(&builder, OP_SUB, high, low), type);
    int64_t stride = llabs(counted->step);
    if (!counted->ends_at_limit && !(counted->predicate & OUTCOME_EQUAL))
        span = build_with_integer(&builder, OP_ADD, span, -1);
    Value *count = is_power_of_two((uint64_t)stride)
                       ? build_with_integer(&builder, OP_LSHR, span, floor_log2((uint64_t)stride))
                       : build_with_integer(&builder, OP_UDIV, span, stride);
    count = build_with_integer(&builder, OP_ADD, count, !counted->ends_at_limit);
    return value_set_name(count, "trip_count");
}

Value *expand_no_overrun(const CountedLoop *counted) {
    Builder builder = builder_in_preheader(counted->loop);
    Range all = range_from_type(counted->limit->type);
    int64_t bound = (counted->step > 0 ? all.high : all.low) - counted->step;
    return build_compare(&builder, counted->step > 0 ? ICMP_SLE : ICMP_SGE, counted->limit,
                         constant_integer(builder.module, counted->limit->type, bound));
}

Value *expand_first_address(ScalarEvolution *scev, const Loop *loop, AddressForm address) {
    Builder builder = builder_in_preheader(loop);
    Polynomial first =
        polynomial_get_coefficient(scev->arena, address.offset, (Factor){.counter = loop}, 0);
    Value *offset =
        expand_polynomial(scev, &builder, first, first.width == 64 ? &type_i64 : &type_i32);
    return build_byte_address(&builder, address.base,
                              build_cast(&builder, OP_SEXT, offset, &type_i64));
}
