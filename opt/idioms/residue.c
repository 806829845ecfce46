/* Arithmetic on residues: each operation finds the form and bounds of its result, or fails. */
#include "opt/idioms/residue.h"

static const Residue UNKNOWN = {};

/* No form that could matter has a larger coefficient, and this keeps products within 64 bits. */
static const int64_t MAX_COEFFICIENT = INT32_MAX;

static LinearBound bound_make_constant(int64_t number) {
    return (LinearBound){{number, number}};
}

static LinearBound bound_add(LinearBound a, int64_t scale, LinearBound b) {
    return (LinearBound){{a.at[0] + scale * b.at[0], a.at[1] + scale * b.at[1]}};
}

static LinearBound bound_add_constant(LinearBound bound, int64_t number) {
    return bound_add(bound, 1, bound_make_constant(number));
}

static bool bound_is_at_most(LinearBound a, LinearBound b) {
    return a.at[0] <= b.at[0] && a.at[1] <= b.at[1];
}

static bool is_non_negative(Residue residue) {
    return residue.is_known && bound_is_at_most(bound_make_constant(0), residue.low);
}

static Residue check_limits(Residue residue) {
    for (ResidueTerm term = 0; term < TERM_COUNT; term++)
        if (MAX(residue.form[term], -residue.form[term]) > MAX_COEFFICIENT) return UNKNOWN;
    bool fits = bound_is_at_most(bound_make_constant(INT32_MIN), residue.low) &&
                bound_is_at_most(residue.high, bound_make_constant(INT32_MAX));
    return fits ? residue : UNKNOWN;
}

Residue residue_make_constant(int64_t number) {
    return (Residue){.is_known = true,
                     .is_exact = true,
                     .form = {[TERM_ONE] = number},
                     .low = bound_make_constant(number),
                     .high = bound_make_constant(number)};
}

Residue residue_make_modulus(LinearBound modulus) {
    return (Residue){.is_known = true, .low = modulus, .high = modulus};
}

static Residue reduce_residue(Residue residue, LinearBound modulus) {
    residue.is_exact = false;
    residue.low = bound_make_constant(0);
    residue.high = bound_add_constant(modulus, -1);
    return residue;
}

Residue residue_make_reduced(ResidueTerm term, LinearBound modulus) {
    Residue residue = {.is_known = true};
    residue.form[term] = 1;
    return reduce_residue(residue, modulus);
}

Residue residue_make_count(bool has_half, bool is_odd) {
    if (!has_half) return residue_make_constant(is_odd);
    return (Residue){.is_known = true,
                     .is_exact = true,
                     .form = {[TERM_ONE] = is_odd, [TERM_HALF] = 2},
                     .low = bound_make_constant(2 + is_odd),
                     .high = bound_make_constant(INT32_MAX - !is_odd)};
}

/* Whether the form uses no term but these two. */
static bool has_only_terms(Residue residue, ResidueTerm first, ResidueTerm second) {
    for (ResidueTerm term = 0; term < TERM_COUNT; term++)
        if (term != first && term != second && residue.form[term]) return false;
    return residue.is_known;
}

static bool is_count(Residue residue) {
    return residue.is_exact && has_only_terms(residue, TERM_ONE, TERM_HALF) &&
           is_non_negative(residue);
}

bool residue_is_constant(Residue residue, int64_t *number) {
    *number = residue.form[TERM_ONE];
    return residue.is_exact && has_only_terms(residue, TERM_ONE, TERM_ONE);
}

bool residue_is_reduced(Residue residue, LinearBound modulus) {
    return is_non_negative(residue) &&
           bound_is_at_most(residue.high, bound_add_constant(modulus, -1));
}

/* Where M is a constant, adding it appears as an ordinary constant in the form. */
static Residue reduce_constant_term(Residue residue, LinearBound modulus) {
    if (modulus.at[0] == modulus.at[1]) residue.form[TERM_ONE] %= modulus.at[0];
    return residue;
}

bool residues_are_congruent(Residue a, Residue b, LinearBound modulus) {
    a = reduce_constant_term(a, modulus);
    b = reduce_constant_term(b, modulus);
    return a.is_known && b.is_known && memcmp(a.form, b.form, sizeof a.form) == 0;
}

/* The difference grows with H, so it is minimal when H is 1. */
bool residue_count_is_less(Residue a, Residue b) {
    int64_t halves = b.form[TERM_HALF] - a.form[TERM_HALF];
    return is_count(a) && halves >= 0 && halves + b.form[TERM_ONE] - a.form[TERM_ONE] > 0;
}

Residue residue_multiply_add(Residue sum, Residue factor, Residue count, LinearBound modulus) {
    factor = reduce_constant_term(factor, modulus);
    if (!residue_is_reduced(sum, modulus) || !residue_is_reduced(factor, modulus)) return UNKNOWN;
    if (!is_count(count) || !has_only_terms(factor, TERM_FACTOR, TERM_FACTOR)) return UNKNOWN;
    sum.form[TERM_FACTOR] += factor.form[TERM_FACTOR] * count.form[TERM_ONE];
    sum.form[TERM_FACTOR_TIMES_HALF] += factor.form[TERM_FACTOR] * count.form[TERM_HALF];
    return check_limits(reduce_residue(sum, modulus));
}

/* a + scale * b */
static Residue add_multiple(Residue a, int64_t scale, Residue b) {
    a.is_exact &= b.is_exact;
    for (ResidueTerm term = 0; term < TERM_COUNT; term++) a.form[term] += scale * b.form[term];
    a.low = bound_add(a.low, scale, scale >= 0 ? b.low : b.high);
    a.high = bound_add(a.high, scale, scale >= 0 ? b.high : b.low);
    return check_limits(a);
}

/* A count with an even coefficient of H has a known parity, and can be halved. */
static bool has_known_parity(Residue residue) {
    return is_count(residue) && residue.form[TERM_HALF] % 2 == 0;
}

static Residue halve_count(Residue count) {
    if (!has_known_parity(count)) return UNKNOWN;
    count.form[TERM_HALF] /= 2;
    count.form[TERM_ONE] >>= 1;
    count.low = bound_make_constant(MIN(count.low.at[0], count.low.at[1]) / 2);
    count.high = bound_make_constant(MAX(count.high.at[0], count.high.at[1]) / 2);
    return count;
}

static Residue get_parity(Residue count) {
    return has_known_parity(count) ? residue_make_constant(count.form[TERM_ONE] & 1) : UNKNOWN;
}

static Residue evaluate_with_constant(Opcode opcode, Residue a, int64_t number) {
    switch (opcode) {
    case OP_MUL: return add_multiple(residue_make_constant(0), number, a);
    case OP_SHL:
        return number >= 0 && number < 31 ? evaluate_with_constant(OP_MUL, a, 1 << number)
                                          : UNKNOWN;
    case OP_SDIV:
    case OP_UDIV: return number == 2 ? halve_count(a) : UNKNOWN;
    case OP_LSHR:
    case OP_ASHR: return number == 1 ? halve_count(a) : UNKNOWN;
    case OP_SREM:
    case OP_UREM: return number == 2 ? get_parity(a) : UNKNOWN;
    case OP_AND: /* a count's sign bit is clear, so a mask may hold that too */
        return (number & INT32_MAX) == 1 ? get_parity(a) : UNKNOWN;
    default: return UNKNOWN;
    }
}

Residue residue_evaluate(Opcode opcode, Residue a, Residue b, LinearBound modulus) {
    int64_t number;
    if (!a.is_known || !b.is_known) return UNKNOWN;
    if (opcode == OP_ADD || opcode == OP_SUB) return add_multiple(a, opcode == OP_ADD ? 1 : -1, b);
    bool is_by_modulus = bound_is_at_most(modulus, b.low) && bound_is_at_most(b.high, modulus);
    if ((opcode == OP_SREM || opcode == OP_UREM) && is_by_modulus)
        return is_non_negative(a) ? reduce_residue(a, modulus) : UNKNOWN;
    if (residue_is_constant(b, &number)) return evaluate_with_constant(opcode, a, number);
    if (opcode == OP_MUL && residue_is_constant(a, &number))
        return evaluate_with_constant(opcode, b, number);
    return UNKNOWN;
}

unsigned residue_compare(Residue a, Residue b) {
    bool is_disjoint = bound_is_at_most(bound_add_constant(a.high, 1), b.low) ||
                       bound_is_at_most(bound_add_constant(b.high, 1), a.low);
    return (bound_is_at_most(b.high, a.low) ? 0 : OUTCOME_LESS) |
           (is_disjoint ? 0 : OUTCOME_EQUAL) |
           (bound_is_at_most(a.high, b.low) ? 0 : OUTCOME_GREATER);
}

Residue residue_assume(Residue a, unsigned outcomes, Residue b) {
    int gap = outcomes & OUTCOME_EQUAL ? 0 : 1;
    LinearBound high = bound_add_constant(b.high, -gap), low = bound_add_constant(b.low, gap);
    if (!(outcomes & OUTCOME_GREATER) && bound_is_at_most(high, a.high)) a.high = high;
    if (!(outcomes & OUTCOME_LESS) && bound_is_at_most(a.low, low)) a.low = low;
    return a;
}
