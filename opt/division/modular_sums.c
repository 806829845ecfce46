/* The remainder of a sum of residues nearly always takes one subtraction, or none.
 *
 *     s = (s + x) % m      =>      t = s + x;  s = t < m ? t : t - m;
 *                                  if (t is not in [0, 2m)) s = t % m;
 *
 *     i = (i + 1) % n      =>      i = i + 1;  if (i is not in [0, n)) i = i % n;
 *
 * The guard makes this exact for every t. That it seldom fails is a heuristic, based on how the
 * terms of the sum are defined. */
#include "opt/analysis/control/slow_paths.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/alias.h"
#include "opt/division/strategies.h"

enum { MAX_TERMS_VISITED = 16, SMALL_FRACTION = 16, LARGE_MODULUS = 1 << 28 };

/* The terms of a dividend, by kind. Small terms are not counted. */
typedef struct SumTerms {
    int residue_count; /* terms that are themselves remainders by this modulus */
    int unknown_count;
    bool may_decrease, adds_modulus, has_subtraction, is_loop_carried;
} SumTerms;

/* The interval that the dividend is predicted to lie in. */
typedef enum Prediction {
    PREDICT_NOTHING,
    PREDICT_REDUCED,        /* [0, m) */
    PREDICT_SIGNED_REDUCED, /* (-m, m) */
    PREDICT_BELOW_DOUBLE,   /* [0, 2m) */
} Prediction;

static Value *match_modulus(const Value *value) {
    const Instr *instr = as_instr(value);
    return instr && instr_is_remainder(instr) ? instr_operand(instr, 1) : nullptr;
}

/* The modulus of the remainders that the function stores in the object that `load` reads. The cache
 * maps each object to its modulus, and the function to itself once it has been scanned. */
static Value *get_stored_modulus(const DivisionSite *site, const Instr *load) {
    Arena *scratch = site->context->scratch;
    Function *function = load->block->function;
    if (!site->cache->count) {
        map_put(scratch, site->cache, value_get_key(&function->value), function);
        FOR_EACH_BLOCK (block, function)
            FOR_EACH_INSTR (store, block)
                if (store->opcode == OP_STORE && match_modulus(instr_operand(store, 0)))
                    map_put(scratch, site->cache,
                            value_get_key(pointer_get_object(instr_get_address(store))),
                            match_modulus(instr_operand(store, 0)));
    }
    return map_get(site->cache, value_get_key(pointer_get_object(instr_get_address(load))));
}

/* Looks through a few phis and selects for a remainder by the site's modulus. */
static bool is_residue(const DivisionSite *site, Value *term, SumTerms *terms) {
    Value *worklist[MAX_TERMS_VISITED] = {term};
    bool is_found = false;
    for (int next = 0, count = 1; next < count; next++) {
        const Instr *source = as_instr(worklist[next]);
        if (!source) continue;
        terms->is_loop_carried |= source == site->instr;
        is_found |= site->y == (source->opcode == OP_LOAD ? get_stored_modulus(site, source)
                                                          : match_modulus(&source->value));
        if (source->opcode != OP_PHI && source->opcode != OP_SELECT) continue;
        for (int i = 0; i < source->operand_count && count < MAX_TERMS_VISITED; i++)
            worklist[count++] = instr_operand(source, i);
    }
    return is_found;
}

/* A term is small if its magnitude is at most `small_limit`. */
static SumTerms classify_terms(const DivisionSite *site, int64_t small_limit) {
    SumTerms terms = {};
    Value *worklist[MAX_TERMS_VISITED] = {site->x};
    for (int next = 0, count = 1; next < count; next++) {
        Value *term = worklist[next];
        if (count + 2 <= MAX_TERMS_VISITED &&
            (match_binary(term, OP_ADD, &worklist[count], &worklist[count + 1]) ||
             match_binary(term, OP_SUB, &worklist[count], &worklist[count + 1]))) {
            terms.has_subtraction |= as_opcode(term, OP_SUB) != nullptr;
            count += 2;
        } else if (term == site->y) {
            terms.adds_modulus = true;
        } else if (is_residue(site, term, &terms)) {
            terms.residue_count++;
        } else if (range_is_within(division_get_range(site, term), -small_limit, small_limit)) {
            terms.may_decrease |= division_get_range(site, term).low < 0;
        } else {
            terms.unknown_count++;
        }
    }
    return terms;
}

/* One residue plus a small term is seldom out of range at all; two need one subtraction. */
static Prediction predict_dividend(const DivisionSite *site) {
    int64_t modulus = 0;
    bool is_constant = match_integer(site->y, &modulus);
    if (is_constant && (modulus < 4 * SMALL_FRACTION || is_power_of_two((uint64_t)modulus)))
        return PREDICT_NOTHING;
    SumTerms terms = classify_terms(site, is_constant ? modulus / SMALL_FRACTION : 2);
    int large_count = terms.residue_count + terms.unknown_count;
    /* An unknown term is likely to be below a large modulus. */
    if (!terms.residue_count || terms.has_subtraction != terms.adds_modulus || large_count > 2 ||
        (terms.unknown_count && modulus < LARGE_MODULUS))
        return PREDICT_NOTHING;
    if (large_count == 1 && !terms.adds_modulus)
        return terms.may_decrease && is_constant ? PREDICT_SIGNED_REDUCED : PREDICT_REDUCED;
    if (!is_constant) return PREDICT_BELOW_DOUBLE;
    /* For a proved range, divide_by_constant subtracts without a guard. */
    Range range = division_get_range(site, site->x);
    return range.low >= 0 && (range.high < 2 * modulus || !terms.is_loop_carried)
               ? PREDICT_NOTHING
               : PREDICT_BELOW_DOUBLE;
}

static Value *build_conditional_subtraction(DivisionSite *site) {
    Builder *builder = &site->builder;
    Value *difference = build_binary(builder, OP_SUB, site->x, site->y);
    if (site->context->target->has_select)
        return build_select(builder, build_compare(builder, ICMP_SLT, site->x, site->y), site->x,
                            difference);
    Value *sign = build_with_integer(builder, OP_ASHR, difference, 31);
    return build_binary(builder, OP_ADD, difference, build_binary(builder, OP_AND, sign, site->y));
}

/* `result` is correct if x is non-negative and `result` is in [0, m). Up to m = 2^30 the second
 * implies the first, since x - m cannot wrap that far; above it the first implies the second. A
 * signed remainder is also the identity on (-m, 0). */
static Value *build_guard(DivisionSite *site, Prediction prediction, Value *result) {
    Builder *builder = &site->builder;
    Value *x = site->x, *zero = constant_i32(builder->module, 0);
    int64_t modulus = 0;
    bool is_constant = match_integer(site->y, &modulus);
    if (prediction == PREDICT_SIGNED_REDUCED && division_is_signed(site->instr))
        return build_compare(builder, ICMP_ULT, build_with_integer(builder, OP_ADD, x, modulus - 1),
                             constant_integer(builder->module, &type_i32, 2 * modulus - 1));
    if (result != x && modulus > 1 << 30) return build_compare(builder, ICMP_SGE, x, zero);
    Value *is_reduced = build_compare(builder, ICMP_ULT, result, site->y);
    if (is_constant || (result == x && division_get_range(site, site->y).low >= 0))
        return is_reduced;
    Value *signs = build_binary(builder, OP_OR, x, site->y);
    return build_binary(builder, OP_AND, is_reduced, build_compare(builder, ICMP_SGE, signs, zero));
}

Value *speculate_modular_sum(DivisionSite *site) {
    if (!instr_is_remainder(site->instr) || site->x->type != &type_i32 ||
        (!as_opcode(site->x, OP_ADD) && !as_opcode(site->x, OP_SUB)))
        return nullptr;
    Prediction prediction = predict_dividend(site);
    if (prediction == PREDICT_NOTHING) return nullptr;
    bool needs_subtraction = prediction == PREDICT_BELOW_DOUBLE;
    REMARK(site->context, &site->instr->value, "added a fast path for a sum below %s",
           needs_subtraction ? "twice the modulus" : "the modulus");
    Value *result = needs_subtraction ? build_conditional_subtraction(site) : site->x;
    site->guard = build_guard(site, prediction, result);
    return result;
}

/* (i + 1) % n is 0 or i + 1, for i in [0, n). A ring may be short, so this wraps without a branch.
 */
Value *wrap_modular_increment(DivisionSite *site) {
    Value *index;
    int64_t step;
    if (site->instr->opcode != OP_SREM || !match_with_integer(site->x, OP_ADD, &index, &step) ||
        step != 1 || !is_residue(site, index, &(SumTerms){}) ||
        block_is_on_slow_path(site->instr->block))
        return nullptr;
    REMARK(site->context, &site->instr->value, "added a fast path for an increment that wraps");
    Builder *builder = &site->builder;
    Value *bound = division_get_range(site, site->y).low < 0
                       ? build_with_integer(builder, OP_SMAX, site->y, 0)
                       : site->y;
    site->guard = build_compare(builder, ICMP_ULT, index, bound);
    return build_select(builder, build_compare(builder, ICMP_SLT, site->x, site->y), site->x,
                        constant_zero(builder->module, site->x->type));
}
