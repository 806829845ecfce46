/* Three kinds of variable have a closed form: a sum of a polynomial in the counter, a value that is
 * shifted in every iteration, and a sum that is reduced by a modulus. */
#include "opt/loops/recurrence.h"

#include "opt/analysis/integers/conditions.h"
#include "opt/analysis/match.h"

enum { MAX_DEGREE = 3, MAX_DIVISIONS = 4 };

static Value *get_start(const Recurrence *recurrence) {
    return phi_get_incoming(recurrence->phi, loop_get_preheader(recurrence->loop));
}

/* What `sum` adds to the variable. */
static Polynomial get_addend(ScalarEvolution *scev, const Recurrence *recurrence, Value *sum) {
    Polynomial next = scev_get_at(scev, sum, loop_get_latch(recurrence->loop));
    return polynomial_subtract(scev->arena, next, scev_get(scev, &recurrence->phi->value));
}

/* ---- Sums, exact modulo 2^32 ----
 *
 * By Newton's forward differences, P(0) + ... + P(n - 1) is the sum over j of C(n, j + 1) times the
 * j-th difference of P at 0. */

static bool match_sum(ScalarEvolution *scev, Recurrence *recurrence, Value *next) {
    recurrence->kind = RECURRENCE_SUM;
    Affine affine;
    bool is_affine = scev_get_affine(scev, &recurrence->phi->value, recurrence->loop, &affine);
    recurrence->addend = is_affine ? affine.step : get_addend(scev, recurrence, next);
    return polynomial_follows_counter(recurrence->addend, recurrence->loop) &&
           polynomial_get_degree(recurrence->addend, (Factor){.counter = recurrence->loop}) <=
               MAX_DEGREE;
}

/* Dividing by k! is a shift for its factors of two, done in 64 bits so that 32 bits remain exact,
 * and a multiplication by the modular inverse of its odd factor. */
static Value *build_binomial(Builder *builder, Value *n, int k) {
    static const int SHIFT_AMOUNTS[] = {0, 0, 1, 1, 3};
    static const uint32_t INVERSE_OF_THREE = 0xaaaaaaab;
    Value *product = n;
    for (int i = 1; i < k; i++)
        product =
            build_binary(builder, OP_MUL, product, build_with_integer(builder, OP_ADD, n, -i));
    product =
        build_cast(builder, OP_TRUNC,
                   build_with_integer(builder, OP_LSHR, product, SHIFT_AMOUNTS[k]), &type_i32);
    return build_with_integer(builder, OP_MUL, product, k >= 3 ? INVERSE_OF_THREE : 1);
}

static Value *expand_sum(ScalarEvolution *scev, Builder *builder, const Recurrence *recurrence,
                         Value *trip_count) {
    Arena *arena = scev->arena;
    Factor counter = {.counter = recurrence->loop};
    int degree = polynomial_get_degree(recurrence->addend, counter);
    Value *differences[MAX_DEGREE + 1];
    for (int i = 0; i <= degree; i++) {
        Polynomial sample = polynomial_substitute(arena, recurrence->addend, counter,
                                                  polynomial_from_number(32, i));
        differences[i] = expand_polynomial(scev, builder, sample, &type_i32);
    }
    Value *sum = get_start(recurrence);
    for (int j = 0; j <= degree; j++) {
        sum = build_binary(builder, OP_ADD, sum,
                           build_binary(builder, OP_MUL, build_binomial(builder, trip_count, j + 1),
                                        differences[0]));
        for (int i = 0; i < degree - j; i++)
            differences[i] = build_binary(builder, OP_SUB, differences[i + 1], differences[i]);
    }
    return sum;
}

/* ---- Shifts: n of them by k are one by n * k, and beyond 32 nothing more changes ---- */

static bool match_shift(Recurrence *recurrence, Value *next) {
    const Instr *instr = as_instr(next);
    Value *operand;
    int64_t number;
    if (!instr || instr->operand_count != 2 ||
        !match_with_integer(next, instr->opcode, &operand, &number) ||
        operand != &recurrence->phi->value || number <= 0)
        return false;
    recurrence->kind = RECURRENCE_SHIFT;
    recurrence->shift = instr->opcode == OP_MUL ? OP_SHL : instr->opcode;
    bool is_scaling = instr->opcode == OP_MUL || instr->opcode == OP_SDIV;
    recurrence->amount = is_scaling ? floor_log2((uint64_t)number) : (int)number;
    if (is_scaling) return is_power_of_two((uint64_t)number);
    return instr->opcode >= OP_SHL && instr->opcode <= OP_ASHR && number < 32;
}

static Value *expand_shift(Builder *builder, const Recurrence *recurrence, Value *trip_count) {
    Value *amount = build_with_integer(builder, OP_MUL, trip_count, recurrence->amount);
    amount = build_with_integer(builder, OP_SMIN, amount, 32);
    Value *wide = build_cast(builder, recurrence->shift == OP_LSHR ? OP_ZEXT : OP_SEXT,
                             get_start(recurrence), &type_i64);
    if (recurrence->shift == OP_SDIV) { /* which rounds towards zero */
        Value *power = build_binary(builder, OP_SHL, constant_i64(builder->module, 1), amount);
        Value *sign = build_with_integer(builder, OP_ASHR, wide, 63);
        Value *bias =
            build_binary(builder, OP_AND, sign, build_with_integer(builder, OP_ADD, power, -1));
        wide = build_binary(builder, OP_ADD, wide, bias);
    }
    wide = build_binary(builder, recurrence->shift == OP_SDIV ? OP_ASHR : recurrence->shift, wide,
                        amount);
    return build_cast(builder, OP_TRUNC, wide, &type_i32);
}

/* ---- Modular sums ----
 *
 * If nothing is negative and no addition wraps, every remainder is the mathematical one, and so may
 * be taken once, at the end. The addend is affine, so its first and last values bound it. */

/* Makes the quotients in `addend` affine: (a + b * counter) / d is, if d divides b, until the
 * dividend wraps. Returns an unknown polynomial if some other value in it varies. */
static Polynomial resolve_quotients(ScalarEvolution *scev, Recurrence *recurrence,
                                    Polynomial addend, int depth) {
    Arena *arena = scev->arena;
    const Loop *loop = recurrence->loop;
    Polynomial resolved = addend;
    FOR_EACH_TERM (term, addend) {
        Factor factor = term->factors[0];
        if (!factor.value || loop_is_invariant(loop, factor.value)) continue;
        Value *operand;
        int64_t divisor, start, step;
        if (depth == MAX_DIVISIONS ||
            !match_with_integer(factor.value, OP_SDIV, &operand, &divisor) || divisor <= 0)
            return (Polynomial){};
        Polynomial dividend = scev_get_at(scev, operand, loop_get_latch(loop));
        dividend = resolve_quotients(scev, recurrence, dividend, depth + 1);
        Affine affine;
        if (!polynomial_as_affine(arena, dividend, loop, &affine) ||
            !polynomial_is_constant(affine.start, &start) ||
            !polynomial_is_constant(affine.step, &step) || start < 0 || step <= 0 || step % divisor)
            return (Polynomial){};
        recurrence->max_trip_count =
            MIN(recurrence->max_trip_count, (INT32_MAX - start) / step + 1);
        Polynomial quotient =
            polynomial_add_scaled(arena, polynomial_from_number(32, start / divisor),
                                  polynomial_from_counter(arena, 32, loop), step / divisor);
        resolved = polynomial_substitute(arena, resolved, factor, quotient);
    }
    return resolved;
}

static bool match_modular_sum(ScalarEvolution *scev, Recurrence *recurrence, Value *next) {
    Value *sum;
    Affine affine;
    if (!match_binary(next, OP_SREM, &sum, &recurrence->modulus) ||
        !loop_is_invariant(recurrence->loop, recurrence->modulus))
        return false;
    recurrence->kind = RECURRENCE_MODULAR_SUM;
    recurrence->addend = resolve_quotients(scev, recurrence, get_addend(scev, recurrence, sum), 0);
    return polynomial_as_affine(scev->arena, recurrence->addend, recurrence->loop, &affine);
}

/* The comparison that holds when operand `index` of `phi` is chosen, if that is exactly when one
 * branch takes one edge. The other operand must then come from the other edge. */
static bool match_phi_condition(const Instr *phi, int index, Condition *condition) {
    Edge edges[] = {phi_get_deciding_edge(phi, 0), phi_get_deciding_edge(phi, 1)};
    const Instr *branch = edges[0].block->last;
    if (edges[0].block != edges[1].block || branch->opcode != OP_BRANCH ||
        !as_opcode(instr_operand(branch, 0), OP_ICMP))
        return false;
    ConditionList conditions;
    conditions_collect_on_edge(branch->block, edges[index].index, &conditions);
    *condition = conditions.items[0];
    return conditions.count == 1;
}

/* x = x + a; if (x >= m) x = x - m;    or, if a is 1:    if (x == m) x = 0; */
static bool match_wrapping_sum(ScalarEvolution *scev, Recurrence *recurrence, Value *next) {
    const Loop *loop = recurrence->loop;
    const Instr *join = as_opcode(next, OP_PHI);
    for (int i = 0; join && join->operand_count == 2 && i < 2; i++) {
        Value *sum = instr_operand(join, i), *wrapped = instr_operand(join, !i);
        Condition kept;
        int64_t number;
        if (!match_phi_condition(join, i, &kept)) return false;
        if (kept.right == sum) kept = (Condition){predicate_swap(kept.predicate), sum, kept.left};
        if (kept.left != sum || !loop_is_invariant(loop, kept.right)) continue;
        if (kept.predicate == ICMP_SLE && match_integer(kept.right, &number) && number < INT32_MAX)
            kept = (Condition){ICMP_SLT, sum,
                               constant_i32(scev->context->module, (int32_t)number + 1)};

        Polynomial addend = get_addend(scev, recurrence, sum);
        bool is_increment = polynomial_is_constant(addend, &number) && number == 1;
        Polynomial restored = polynomial_add(scev->arena, scev_get_at(scev, wrapped, join->block),
                                             scev_get_at(scev, kept.right, join->block));
        bool wraps = polynomial_equal(restored, scev_get_at(scev, sum, join->block)) ||
                     (is_increment && value_is_integer(wrapped, 0));
        if (!wraps || !polynomial_is_invariant(addend, loop) ||
            (kept.predicate != ICMP_SLT && (kept.predicate != ICMP_NE || !is_increment)))
            continue;
        recurrence->kind = RECURRENCE_MODULAR_SUM;
        recurrence->addend = addend;
        recurrence->modulus = kept.right;
        recurrence->is_reduced_once = true;
        return true;
    }
    return false;
}

static Value *build_widened(Builder *builder, Value *value) {
    return build_cast(builder, OP_SEXT, value, &type_i64);
}

typedef struct Endpoints {
    Value *first, *last;
} Endpoints;

static Endpoints build_endpoints(ScalarEvolution *scev, Builder *builder,
                                 const Recurrence *recurrence, Value *trip_count) {
    Affine affine;
    polynomial_as_affine(scev->arena, recurrence->addend, recurrence->loop, &affine);
    Value *first =
        build_widened(builder, expand_polynomial(scev, builder, affine.start, &type_i32));
    Value *step = build_widened(builder, expand_polynomial(scev, builder, affine.step, &type_i32));
    if (value_is_integer(step, 0)) return (Endpoints){first, first};
    Value *distance =
        build_binary(builder, OP_MUL, build_with_integer(builder, OP_ADD, trip_count, -1), step);
    return (Endpoints){first, build_binary(builder, OP_ADD, first, distance)};
}

static Value *add_bound_test(Builder *builder, Value *guard, Value *value, int64_t max_value) {
    Value *test = build_compare(builder, ICMP_ULE, value, constant_i64(builder->module, max_value));
    return build_binary(builder, OP_AND, guard, test);
}

/* Each test is unsigned, and so also fails for a negative number. */
Value *recurrence_expand_guard(ScalarEvolution *scev, const Recurrence *recurrence,
                               Value *trip_count) {
    Builder builder = builder_in_preheader(recurrence->loop);
    Value *guard = constant_bool(builder.module, true);
    if (recurrence->kind != RECURRENCE_MODULAR_SUM) return guard;
    Endpoints ends = build_endpoints(scev, &builder, recurrence, trip_count);
    Value *start = build_widened(&builder, get_start(recurrence));
    Value *largest =
        build_with_integer(&builder, OP_ADD, build_widened(&builder, recurrence->modulus), -1);
    Value *inputs[] = {start, largest, ends.first, ends.last};
    for (int i = 0; i < COUNT_OF(inputs); i++)
        guard = add_bound_test(&builder, guard, inputs[i], INT32_MAX);
    Value *sums[][2] = {{start, ends.first}, {largest, ends.first}, {largest, ends.last}};
    for (int i = 0; i < COUNT_OF(sums); i++)
        guard = add_bound_test(&builder, guard,
                               build_binary(&builder, OP_ADD, sums[i][0], sums[i][1]), INT32_MAX);
    Value *residues[] = {start, ends.first};
    for (int i = 0; recurrence->is_reduced_once && i < COUNT_OF(residues); i++)
        guard = build_binary(&builder, OP_AND, guard,
                             build_compare(&builder, ICMP_ULE, residues[i], largest));
    if (recurrence->max_trip_count == INT64_MAX) return guard;
    return add_bound_test(&builder, guard, trip_count, recurrence->max_trip_count);
}

static Value *expand_modular_sum(ScalarEvolution *scev, Builder *builder,
                                 const Recurrence *recurrence, Value *trip_count) {
    Endpoints ends = build_endpoints(scev, builder, recurrence, trip_count);
    Value *total = build_binary(builder, OP_MUL, trip_count, ends.first);
    if (ends.last != ends.first) {
        total = build_binary(builder, OP_MUL, trip_count,
                             build_binary(builder, OP_ADD, ends.first, ends.last));
        total = build_with_integer(builder, OP_LSHR, total, 1);
    }
    total = build_binary(builder, OP_ADD, total, build_widened(builder, get_start(recurrence)));
    Value *remainder =
        build_binary(builder, OP_UREM, total, build_widened(builder, recurrence->modulus));
    return build_cast(builder, OP_TRUNC, remainder, &type_i32);
}

/* ---- Dispatch ---- */

bool recurrence_match(ScalarEvolution *scev, const Loop *loop, Instr *phi, Recurrence *recurrence) {
    *recurrence = (Recurrence){.loop = loop, .phi = phi, .max_trip_count = INT64_MAX};
    Value *next = phi_get_incoming(phi, loop_get_latch(loop));
    return phi->value.type == &type_i32 &&
           (match_sum(scev, recurrence, next) || match_shift(recurrence, next) ||
            match_modular_sum(scev, recurrence, next) ||
            match_wrapping_sum(scev, recurrence, next));
}

Value *recurrence_expand_value(ScalarEvolution *scev, const Recurrence *recurrence,
                               Value *trip_count, bool may_be_zero) {
    Builder builder = builder_in_preheader(recurrence->loop);
    if (recurrence->kind == RECURRENCE_SUM)
        return expand_sum(scev, &builder, recurrence, trip_count);
    if (recurrence->kind == RECURRENCE_SHIFT) return expand_shift(&builder, recurrence, trip_count);
    Value *reduced = expand_modular_sum(scev, &builder, recurrence, trip_count);
    if (!may_be_zero) return reduced;
    Value *is_zero = build_compare(&builder, ICMP_EQ, trip_count, constant_i64(builder.module, 0));
    return build_select(&builder, is_zero, get_start(recurrence), reduced);
}
