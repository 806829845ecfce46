/* Everything here is computed in 64 bits from values of at most 32, and each product is bounded, so
 * the check itself cannot wrap. An inner loop's trip count is meaningless if that loop does not
 * execute; but then nor do its accesses, and either result is safe. */
#include "opt/utilities/runtime_checks.h"

#include <stdlib.h>

#include "opt/utilities/expander.h"

typedef struct CheckBuilder {
    ScalarEvolution *scev;
    const Loop *scope;
    const Type *offset_type;
    int64_t modulus;
    Builder builder;
    Value *condition;
} CheckBuilder;

static void require_comparison(CheckBuilder *check, Predicate predicate, Value *left,
                               Value *right) {
    Value *condition = build_compare(&check->builder, predicate, left, right);
    check->condition = as_constant(check->condition) && value_is_integer(check->condition, true)
                           ? condition
                           : build_binary(&check->builder, OP_AND, check->condition, condition);
}

static Value *expand_extended(CheckBuilder *check, Polynomial polynomial, Opcode extension) {
    Value *narrow = expand_polynomial(check->scev, &check->builder, polynomial, check->offset_type);
    return build_resize(&check->builder, extension, narrow, &type_i64);
}

/* At least the last value of the loop's counter, and below the modulus. */
static Value *expand_last_counter(CheckBuilder *check, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted(check->scev, loop);
    Builder *builder = &check->builder;
    if (polynomial_is_invariant(counted->trip_count, check->scope))
        return expand_extended(check, polynomial_add_number(counted->trip_count, -1), OP_ZEXT);
    bool is_increasing = counted->step > 0;
    Value *span = build_binary(builder, OP_SUB, is_increasing ? counted->limit : counted->start,
                               is_increasing ? counted->start : counted->limit);
    if (!(counted->predicate & OUTCOME_EQUAL)) span = build_with_integer(builder, OP_ADD, span, -1);
    span = build_with_integer(builder, OP_UDIV, span, llabs(counted->step));
    return build_resize(builder, OP_ZEXT, span, &type_i64);
}

static Value *expand_magnitude(CheckBuilder *check, Factor factor) {
    Arena *arena = check->scev->arena;
    Builder *builder = &check->builder;
    if (factor.counter && loop_encloses(check->scope, factor.counter))
        return expand_last_counter(check, factor.counter);
    Value *value =
        factor.value
            ? factor.value
            : expand_polynomial(check->scev, builder,
                                polynomial_from_counter(arena, 64, factor.counter), &type_i64);
    value = build_resize(builder, OP_SEXT, value, &type_i64);
    Value *size = build_binary(builder, OP_SMAX, value, build_negate(builder, value));
    if (!factor.value || factor.value->type == &type_i64)
        require_comparison(check, ICMP_ULT, size, constant_i64(builder->module, check->modulus));
    return size;
}

/* Each partial product is required to be below the modulus, so the next cannot overflow. */
static void require_below(CheckBuilder *check, Polynomial magnitude, Polynomial limit) {
    Builder *builder = &check->builder;
    Value *sum = constant_i64(builder->module, magnitude.constant), *all_bits = sum;
    FOR_EACH_TERM (term, magnitude) {
        Value *product = constant_i64(builder->module, term->coefficient);
        for (int i = 0; i < term->degree; i++) {
            product =
                build_binary(builder, OP_MUL, expand_magnitude(check, term->factors[i]), product);
            all_bits = build_binary(builder, OP_OR, all_bits, product);
        }
        sum = build_binary(builder, OP_ADD, sum, product);
    }
    require_comparison(check, ICMP_ULT, all_bits, constant_i64(builder->module, check->modulus));
    require_comparison(check, ICMP_SLT, sum,
                       expand_polynomial(check->scev, builder, limit, &type_i64));
}

/* The addresses from `low` up to but not including `high`. */
typedef struct AddressInterval {
    Value *low, *high;
} AddressInterval;

static Value *build_clamp(Builder *builder, Value *value, int64_t low, int64_t high) {
    return build_with_integer(builder, OP_SMIN, build_with_integer(builder, OP_SMAX, value, low),
                              high);
}

/* An offset that is congruent to the true one, and lies in a small object, is equal to it. */
static AddressInterval expand_interval(CheckBuilder *check, const MemoryAccess *access) {
    Arena *arena = check->scev->arena;
    Builder *builder = &check->builder;
    Polynomial start = access->element;
    Value *below = constant_i64(builder->module, 0), *above = constant_i64(builder->module, 1);
    for (const Loop *loop = access->loop; loop != check->scope->parent; loop = loop->parent) {
        Polynomial step = polynomial_get_coefficient(arena, start, (Factor){.counter = loop}, 1);
        if (polynomial_is_zero(step)) continue;
        start = polynomial_get_coefficient(arena, start, (Factor){.counter = loop}, 0);
        Value *last = expand_last_counter(check, loop);
        Value *displacement =
            build_binary(builder, OP_MUL, last, expand_extended(check, step, OP_SEXT));
        int64_t constant;
        bool is_constant = polynomial_is_constant(step, &constant);
        if (!is_constant || constant < 0)
            below = build_binary(builder, OP_ADD, below,
                                 build_clamp(builder, displacement, -check->modulus, 0));
        if (!is_constant || constant > 0)
            above = build_binary(builder, OP_ADD, above,
                                 is_constant && constant == 1
                                     ? displacement
                                     : build_clamp(builder, displacement, 0, check->modulus));
    }
    Value *first = expand_extended(check, start, OP_SEXT);
    Value *low = build_with_integer(builder, OP_MUL, build_binary(builder, OP_ADD, first, below),
                                    access->size);
    Value *high = build_with_integer(builder, OP_MUL, build_binary(builder, OP_ADD, first, above),
                                     access->size);
    require_comparison(check, ICMP_ULT, build_binary(builder, OP_OR, low, high),
                       constant_i64(builder->module, check->modulus / 2));
    Value *low_address = build_byte_address(builder, access->base, low);
    return (AddressInterval){low_address, build_byte_address(builder, access->base, high)};
}

Value *expand_assumptions(const Dependences *dependences) {
    CheckBuilder check = {.scev = dependences->scev,
                          .scope = dependences->scope,
                          .offset_type = dependences->offset_type,
                          .modulus = dependences->modulus,
                          .builder = builder_in_preheader(dependences->scope)};
    Builder *builder = &check.builder;
    check.condition = constant_bool(builder->module, true);
    if (!dependences_have_assumptions(dependences)) return check.condition;
    /* The last value of a counter is correct only if its variable does not wrap. */
    const CountedLoop *counted = loop_get_counted(check.scev, check.scope);
    if (counted && counted->may_overrun) check.condition = expand_no_overrun(counted);
    FOR_EACH (assumed, dependences->assumptions.limits)
        require_below(&check, assumed.magnitude, assumed.limit);
    FOR_EACH (pair, dependences->assumptions.disjoint_pairs) {
        AddressInterval first = expand_interval(&check, pair.first),
                        second = expand_interval(&check, pair.second);
        Value *before = build_compare(builder, ICMP_ULE, first.high, second.low);
        Value *after = build_compare(builder, ICMP_ULE, second.high, first.low);
        check.condition = build_binary(builder, OP_AND, check.condition,
                                       build_binary(builder, OP_OR, before, after));
    }
    return check.condition;
}
