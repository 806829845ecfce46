/* Arithmetic on polynomials. Each operation adds terms to a buffer, which keeps them sorted and
 * combines like terms, so every result is in canonical form. */
#include "opt/analysis/integers/polynomial.h"

#include "support/map.h"

static const Polynomial UNKNOWN = {};

/* Values come before counters, and the counters of outer loops before those of inner ones. */
static uint64_t get_factor_rank(Factor factor) {
    if (factor.value) return value_get_key(factor.value);
    return map_make_key(VALUE_FUNCTION + factor.counter->depth, factor.counter->id);
}

static bool is_same_factor(Factor left, Factor right) {
    return left.value == right.value && left.counter == right.counter;
}

/* A term's factors are in ascending rank, and terms are ordered by their highest. */
static int compare_terms(const Term *left, const Term *right) {
    for (int a = left->degree - 1, b = right->degree - 1; a >= 0 && b >= 0; a--, b--) {
        if (is_same_factor(left->factors[a], right->factors[b])) continue;
        return get_factor_rank(left->factors[a]) < get_factor_rank(right->factors[b]) ? -1 : 1;
    }
    return left->degree - right->degree;
}

bool term_same_factors(const Term *left, const Term *right) {
    return left->degree == right->degree && compare_terms(left, right) == 0;
}

/* A polynomial under construction. */
typedef struct TermBuffer {
    int width, count;
    uint64_t constant;
    Term terms[MAX_TERMS];
} TermBuffer;

static void start_sum(TermBuffer *sum, int width) {
    sum->width = width;
    sum->count = 0;
    sum->constant = 0;
}

static void add_term(TermBuffer *sum, const Term *term, uint64_t coefficient) {
    if (term->degree == 0) sum->constant += coefficient;
    if (term->degree == 0 || sum->width == 0) return;
    int index = sum->count;
    while (index > 0 && compare_terms(&sum->terms[index - 1], term) >= 0) index--;
    Term *slot = &sum->terms[index];
    if (index < sum->count && term_same_factors(slot, term)) {
        coefficient += (uint64_t)slot->coefficient;
        memmove(slot, slot + 1, sizeof(Term) * (size_t)(--sum->count - index));
    }
    int64_t wrapped = sign_extend(coefficient, sum->width);
    if (wrapped == 0) return;
    if (sum->count == MAX_TERMS) {
        sum->width = 0;
        return;
    }
    memmove(slot + 1, slot, sizeof(Term) * (size_t)(sum->count++ - index));
    *slot = *term;
    slot->coefficient = wrapped;
}

static void add_scaled_terms(TermBuffer *sum, Polynomial polynomial, int64_t multiplier) {
    sum->constant += (uint64_t)polynomial.constant * (uint64_t)multiplier;
    FOR_EACH_TERM (term, polynomial)
        add_term(sum, term, (uint64_t)term->coefficient * (uint64_t)multiplier);
}

static Polynomial finish_sum(Arena *arena, const TermBuffer *sum) {
    if (sum->width == 0) return UNKNOWN;
    Polynomial polynomial = polynomial_from_number(sum->width, (int64_t)sum->constant);
    polynomial.count = sum->count;
    if (sum->count)
        polynomial.terms = arena_copy(arena, sum->terms, sizeof(Term) * (size_t)sum->count);
    return polynomial;
}

Polynomial polynomial_from_number(int width, int64_t number) {
    return (Polynomial){.width = width, .constant = sign_extend((uint64_t)number, width)};
}

static Polynomial create_from_factor(Arena *arena, int width, Factor factor) {
    Term term = {.coefficient = 1, .degree = 1, .factors = {factor}};
    return (Polynomial){.width = width, .count = 1, .terms = arena_copy(arena, &term, sizeof term)};
}

Polynomial polynomial_from_value(Arena *arena, int width, Value *value) {
    int64_t number;
    if (match_integer(value, &number)) return polynomial_from_number(width, number);
    return create_from_factor(arena, width, (Factor){.value = value});
}

Polynomial polynomial_from_counter(Arena *arena, int width, const Loop *loop) {
    return create_from_factor(arena, width, (Factor){.counter = loop});
}

Polynomial polynomial_add_number(Polynomial polynomial, int64_t number) {
    if (!polynomial_is_known(polynomial)) return UNKNOWN;
    polynomial.constant =
        sign_extend((uint64_t)polynomial.constant + (uint64_t)number, polynomial.width);
    return polynomial;
}

Polynomial polynomial_add_scaled(Arena *arena, Polynomial left, Polynomial right,
                                 int64_t multiplier) {
    if (right.count == 0 && left.width <= right.width)
        return polynomial_add_number(left,
                                     (int64_t)((uint64_t)right.constant * (uint64_t)multiplier));
    if (left.count == 0 && multiplier == 1 && right.width <= left.width)
        return polynomial_add_number(right, left.constant);
    if (multiplier == -1 && polynomial_same_terms(left, right))
        return polynomial_add_number(polynomial_from_number(left.width, left.constant),
                                     (int64_t)-(uint64_t)right.constant);
    TermBuffer sum;
    start_sum(&sum, MIN(left.width, right.width));
    add_scaled_terms(&sum, left, 1);
    add_scaled_terms(&sum, right, multiplier);
    return finish_sum(arena, &sum);
}

Polynomial polynomial_add(Arena *arena, Polynomial left, Polynomial right) {
    return polynomial_add_scaled(arena, left, right, 1);
}

Polynomial polynomial_subtract(Arena *arena, Polynomial left, Polynomial right) {
    return polynomial_add_scaled(arena, left, right, -1);
}

Polynomial polynomial_scale(Arena *arena, Polynomial polynomial, int64_t multiplier) {
    return polynomial_add_scaled(arena, polynomial_from_number(64, 0), polynomial, multiplier);
}

Polynomial polynomial_resize(Arena *arena, Polynomial polynomial, int width) {
    if (!polynomial_is_known(polynomial)) return UNKNOWN;
    if (width < polynomial.width)
        return polynomial_add(arena, polynomial_from_number(width, 0), polynomial);
    polynomial.width = width;
    return polynomial;
}

static void insert_factor(Term *term, Factor factor) {
    int index = term->degree++;
    for (; index > 0 && get_factor_rank(term->factors[index - 1]) > get_factor_rank(factor);
         index--)
        term->factors[index] = term->factors[index - 1];
    term->factors[index] = factor;
}

static void add_product(TermBuffer *sum, const Term *term, Polynomial polynomial) {
    add_term(sum, term, (uint64_t)term->coefficient * (uint64_t)polynomial.constant);
    FOR_EACH_TERM (other, polynomial) {
        if (term->degree + other->degree > MAX_FACTORS) {
            sum->width = 0;
            return;
        }
        Term product = *term;
        for (int i = 0; i < other->degree; i++) insert_factor(&product, other->factors[i]);
        add_term(sum, &product, (uint64_t)term->coefficient * (uint64_t)other->coefficient);
    }
}

Polynomial polynomial_multiply(Arena *arena, Polynomial left, Polynomial right) {
    if (left.count == 0)
        return polynomial_add_scaled(arena, (Polynomial){.width = left.width}, right,
                                     left.constant);
    TermBuffer sum;
    start_sum(&sum, MIN(left.width, right.width));
    add_scaled_terms(&sum, right, left.constant);
    FOR_EACH_TERM (term, left) add_product(&sum, term, right);
    return finish_sum(arena, &sum);
}

Polynomial polynomial_divide(Arena *arena, Polynomial polynomial, int64_t divisor) {
    if (divisor == 1 || divisor == -1) return polynomial_scale(arena, polynomial, divisor);
    if (polynomial.constant % divisor) return UNKNOWN;
    TermBuffer sum;
    start_sum(&sum, polynomial.width);
    sum.constant = (uint64_t)(polynomial.constant / divisor);
    FOR_EACH_TERM (term, polynomial) {
        if (term->coefficient % divisor) return UNKNOWN;
        add_term(&sum, term, (uint64_t)(term->coefficient / divisor));
    }
    return finish_sum(arena, &sum);
}

static Term remove_factor(const Term *term, Factor factor) {
    Term rest = {.coefficient = term->coefficient};
    for (int i = 0; i < term->degree; i++)
        if (!is_same_factor(term->factors[i], factor))
            rest.factors[rest.degree++] = term->factors[i];
    return rest;
}

int polynomial_get_degree(Polynomial polynomial, Factor factor) {
    int highest = 0;
    FOR_EACH_TERM (term, polynomial) {
        int power = 0;
        for (int i = 0; i < term->degree; i++) power += is_same_factor(term->factors[i], factor);
        highest = MAX(highest, power);
    }
    return highest;
}

Polynomial polynomial_get_coefficient(Arena *arena, Polynomial polynomial, Factor factor,
                                      int power) {
    TermBuffer sum;
    start_sum(&sum, polynomial.width);
    if (power == 0) sum.constant = (uint64_t)polynomial.constant;
    FOR_EACH_TERM (term, polynomial) {
        Term rest = remove_factor(term, factor);
        if (term->degree - rest.degree == power) add_term(&sum, &rest, (uint64_t)rest.coefficient);
    }
    return finish_sum(arena, &sum);
}

/* By Horner's rule. */
Polynomial polynomial_substitute(Arena *arena, Polynomial polynomial, Factor factor,
                                 Polynomial replacement) {
    int power = polynomial_get_degree(polynomial, factor);
    if (power == 0) return polynomial;
    Polynomial result = polynomial_get_coefficient(arena, polynomial, factor, power);
    while (power-- > 0)
        result = polynomial_add(arena, polynomial_multiply(arena, result, replacement),
                                polynomial_get_coefficient(arena, polynomial, factor, power));
    return result;
}

bool polynomial_same_terms(Polynomial left, Polynomial right) {
    if (!polynomial_is_known(left) || left.width != right.width || left.count != right.count)
        return false;
    for (int i = 0; i < left.count; i++) {
        const Term *a = &left.terms[i], *b = &right.terms[i];
        if (a->coefficient != b->coefficient || !term_same_factors(a, b)) return false;
    }
    return true;
}

static bool factor_is_invariant(Factor factor, const Loop *loop) {
    return factor.value ? loop_is_invariant(loop, factor.value)
                        : !loop_encloses(loop, factor.counter);
}

bool polynomial_is_invariant(Polynomial polynomial, const Loop *loop) {
    FOR_EACH_TERM (term, polynomial)
        for (int i = 0; i < term->degree; i++)
            if (!factor_is_invariant(term->factors[i], loop)) return false;
    return polynomial_is_known(polynomial);
}

bool polynomial_follows_counter(Polynomial polynomial, const Loop *loop) {
    FOR_EACH_TERM (term, polynomial)
        for (int i = 0; i < term->degree; i++)
            if (term->factors[i].counter != loop && !factor_is_invariant(term->factors[i], loop))
                return false;
    return polynomial_is_known(polynomial);
}

bool polynomial_as_affine(Arena *arena, Polynomial polynomial, const Loop *loop, Affine *affine) {
    if (!polynomial_follows_counter(polynomial, loop)) return false;
    /* Nearly always the counter is alone in the last term, or absent, so nothing is allocated. */
    *affine = (Affine){polynomial, polynomial_from_number(polynomial.width, 0)};
    const Term *last = polynomial.count ? &polynomial.terms[polynomial.count - 1] : nullptr;
    if (last && last->degree == 1 && last->factors[0].counter == loop) {
        affine->start.count--;
        affine->step.constant = last->coefficient;
    }
    if (polynomial_is_invariant(affine->start, loop)) return true;

    Factor counter = {.counter = loop};
    if (polynomial_get_degree(polynomial, counter) > 1) return false;
    affine->start = polynomial_get_coefficient(arena, polynomial, counter, 0);
    affine->step = polynomial_get_coefficient(arena, polynomial, counter, 1);
    return true;
}
