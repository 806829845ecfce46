/* Identities of integer arithmetic. All hold modulo 2^width, so overflow does not affect them;
 * those about division hold wherever the original is defined. In the comments, c and k are
 * constants. */
#include <stdckdint.h>

#include "ir/fold.h"
#include "opt/classic/rules.h"

static Value *emit_negation(RuleContext *rule, Value *value) {
    return build_negate(&rule->builder, value);
}

/* (a OP k) OP c => a OP (k OP c), for an associative operation */
static Value *merge_constants(RuleContext *rule) {
    Opcode opcode = rule->instr->opcode;
    Value *a, *k;
    if (!rule->is_constant || !match_binary(rule->x, opcode, &a, &k) || !as_constant(k))
        return nullptr;
    return emit_binary(rule, opcode, a, emit_binary(rule, opcode, k, rule->y));
}

Value *simplify_add(RuleContext *rule) {
    Value *x = rule->x, *y = rule->y, *a, *b;
    if (match_binary(x, OP_SUB, &a, &b)) {
        /* (a - y) + y => a */
        if (b == y) return a;
        /* (k - b) + c => (k + c) - b */
        if (rule->is_constant && as_constant(a))
            return emit_binary(rule, OP_SUB, emit_binary(rule, OP_ADD, a, y), b);
        /* -b + y => y - b */
        if (value_is_integer(a, 0)) return emit_binary(rule, OP_SUB, y, b);
    }
    /* x + (a - x) => a */
    if (match_binary(y, OP_SUB, &a, &b) && b == x) return a;
    /* x + -a => x - a */
    a = match_negation(y);
    if (a) return emit_binary(rule, OP_SUB, x, a);
    return merge_constants(rule);
}

/* x - x / d * d => x % d, unless the quotient is needed anyway */
static Value *recover_remainder(RuleContext *rule) {
    const Instr *product = as_opcode(rule->y, OP_MUL);
    for (int side = 0; product && value_has_one_use(rule->y) && side < 2; side++) {
        Value *quotient = instr_operand(product, side), *a, *divisor;
        if (value_has_one_use(quotient) && match_binary(quotient, OP_SDIV, &a, &divisor) &&
            a == rule->x && divisor == instr_operand(product, 1 - side))
            return emit_binary(rule, OP_SREM, a, divisor);
    }
    return nullptr;
}

Value *simplify_subtract(RuleContext *rule) {
    Value *x = rule->x, *y = rule->y, *a, *b;
    /* x - x => 0 */
    if (x == y) return get_result_constant(rule, 0);
    /* x - c => x + -c */
    if (rule->is_constant) return emit_with_constant(rule, OP_ADD, x, -(uint64_t)rule->c);
    /* (a + y) - y => a */
    a = match_other_operand(x, OP_ADD, y);
    if (a) return a;
    /* x - (x + a) => -a */
    a = match_other_operand(y, OP_ADD, x);
    if (a) return emit_negation(rule, a);
    /* (y - b) - y => -b */
    if (match_binary(x, OP_SUB, &a, &b) && a == y) return emit_negation(rule, b);
    if (match_binary(y, OP_SUB, &a, &b)) {
        /* x - (x - b) => b */
        if (a == x) return b;
        /* x - -b => x + b */
        if (value_is_integer(a, 0)) return emit_binary(rule, OP_ADD, x, b);
        /* -(a - b) => b - a */
        if (value_is_integer(x, 0)) return emit_binary(rule, OP_SUB, b, a);
    }
    /* c - (a + k) => (c - k) - a */
    if (as_constant(x) && match_binary(y, OP_ADD, &a, &b) && as_constant(b))
        return emit_binary(rule, OP_SUB, emit_binary(rule, OP_SUB, x, b), a);
    return recover_remainder(rule);
}

/* (a + k) * c => a * c + k * c, if a * c is computed anyway, as in an unrolled loop */
static Value *reuse_product(RuleContext *rule) {
    enum { MAX_USES_SEARCHED = 16 };
    Value *a;
    int64_t k;
    if (!match_with_integer(rule->x, OP_ADD, &a, &k) || !value_is_local(a)) return nullptr;
    int use_count = 0;
    FOR_EACH_USE (use, a) {
        if (++use_count > MAX_USES_SEARCHED) break;
        if (use->user->block == rule->instr->block &&
            match_other_operand(&use->user->value, OP_MUL, a) == rule->y)
            return emit_with_constant(rule, OP_ADD, emit_binary(rule, OP_MUL, a, rule->y),
                                      (uint64_t)k * (uint64_t)rule->c);
    }
    return nullptr;
}

Value *simplify_multiply(RuleContext *rule) {
    Value *a = match_negation(rule->x), *b = match_negation(rule->y);
    /* -a * -b => a * b */
    if (a && b) return emit_binary(rule, OP_MUL, a, b);
    if (!rule->is_constant) return nullptr;
    /* x * 0 => 0 */
    if (rule->c == 0) return rule->y;
    /* x * -1 => -x */
    if (rule->c == -1) return emit_negation(rule, rule->x);
    /* -a * c => a * -c */
    if (a) return emit_with_constant(rule, OP_MUL, a, -(uint64_t)rule->c);
    /* (a * k) * c => a * (k * c) */
    int64_t k;
    if (match_scaled(rule->x, &a, &k))
        return emit_with_constant(rule, OP_MUL, a, (uint64_t)k * (uint64_t)rule->c);
    return reuse_product(rule);
}

Value *simplify_divide(RuleContext *rule) {
    /* 0 / y => 0 */
    if (value_is_integer(rule->x, 0)) return rule->x;
    /* x / x => 1 */
    if (rule->x == rule->y) return get_result_constant(rule, 1);
    if (!rule->is_constant) return nullptr;
    /* x / -1 => -x */
    if (rule->c == -1) return emit_negation(rule, rule->x);
    /* (a / k) / c => a / (k * c), or 0 if k * c exceeds every a */
    Value *a;
    int64_t k, product;
    if (rule->c <= 0 || !match_with_integer(rule->x, OP_SDIV, &a, &k) || k <= 0) return nullptr;
    if (ckd_mul(&product, k, rule->c)) return nullptr;
    int width = type_get_width(rule->type);
    if (fits_signed(product, width)) return emit_with_constant(rule, OP_SDIV, a, (uint64_t)product);
    return fits_signed(-product, width) ? nullptr : get_result_constant(rule, 0);
}

Value *simplify_remainder(RuleContext *rule) {
    Value *a, *b;
    /* 0 % y, x % x => 0 */
    if (value_is_integer(rule->x, 0) || rule->x == rule->y) return get_result_constant(rule, 0);
    /* (a % y) % y => a % y */
    if (match_binary(rule->x, OP_SREM, &a, &b) && b == rule->y) return rule->x;
    if (!rule->is_constant) return nullptr;
    int64_t c = rule->c, k;
    /* x % 1, x % -1 => 0 */
    if (c == 1 || c == -1) return get_result_constant(rule, 0);
    /* x % -c => x % c */
    if (c < 0 && bits_wrap(rule->type->kind, -(uint64_t)c) > 0)
        return emit_with_constant(rule, OP_SREM, rule->x, -(uint64_t)c);
    if (c <= 0 || !match_with_integer(rule->x, OP_SREM, &a, &k) || k <= 0) return nullptr;
    /* (a % k) % c => a % k, if k <= c */
    if (k <= c) return rule->x;
    /* (a % k) % c => a % c, if c divides k */
    return k % c == 0 ? emit_binary(rule, OP_SREM, a, rule->y) : nullptr;
}

Value *simplify_unsigned_division(RuleContext *rule) {
    uint64_t divisor = zero_extend((uint64_t)rule->c, type_get_width(rule->type));
    if (!rule->is_constant || !is_power_of_two(divisor)) return nullptr;
    /* x / 2^n => x >> n */
    if (rule->instr->opcode == OP_UDIV)
        return emit_with_constant(rule, OP_LSHR, rule->x, (uint64_t)floor_log2(divisor));
    /* x % 2^n => x & (2^n - 1) */
    return emit_with_constant(rule, OP_AND, rule->x, divisor - 1);
}

Value *simplify_shift(RuleContext *rule) {
    Opcode opcode = rule->instr->opcode;
    int width = type_get_width(rule->type);
    /* 0 << y, 0 >> y => 0 */
    if (value_is_integer(rule->x, 0)) return rule->x;
    Value *a;
    int64_t c = rule->c, k;
    if (!rule->is_constant || c < 0 || c >= width) return nullptr;
    if (!match_with_integer(rule->x, opcode, &a, &k) || k < 0 || k >= width) return nullptr;
    /* (a << k) << c => a << (k + c), and likewise to the right, until all bits are shifted out */
    if (k + c < width) return emit_with_constant(rule, opcode, a, (uint64_t)(k + c));
    return opcode == OP_ASHR ? emit_with_constant(rule, opcode, a, (uint64_t)width - 1)
                             : get_result_constant(rule, 0);
}

/* x OP (x OP a) and x OP (x DUAL a), by the idempotent and absorption laws */
static Value *simplify_absorption(RuleContext *rule, Opcode dual) {
    Opcode opcode = rule->instr->opcode;
    Value *x = rule->x, *y = rule->y;
    if (x == y || match_other_operand(x, opcode, y) || match_other_operand(y, dual, x)) return x;
    if (match_other_operand(y, opcode, x) || match_other_operand(x, dual, y)) return y;
    return merge_constants(rule);
}

/* (a * b) & 1 => (a & 1) & b, where only a comes from another block, so its mask may be hoisted */
static Value *simplify_product_parity(RuleContext *rule) {
    const Instr *product = as_opcode(rule->x, OP_MUL);
    if (!product || !value_is_integer(rule->y, 1) || !value_has_one_use(rule->x)) return nullptr;
    for (int side = 0; side < 2; side++) {
        Value *a = instr_operand(product, side), *b = instr_operand(product, !side);
        if (as_instr(b) && as_instr(b)->block == product->block &&
            (!as_instr(a) || as_instr(a)->block != product->block))
            return emit_binary(rule, OP_AND, emit_binary(rule, OP_AND, a, rule->y), b);
    }
    return nullptr;
}

Value *simplify_bitwise(RuleContext *rule) {
    Opcode opcode = rule->instr->opcode;
    Value *a;
    if (opcode == OP_XOR) {
        /* x ^ x => 0 */
        if (rule->x == rule->y) return get_result_constant(rule, 0);
        /* (a ^ y) ^ y, x ^ (x ^ a) => a */
        a = match_other_operand(rule->x, OP_XOR, rule->y);
        if (!a) a = match_other_operand(rule->y, OP_XOR, rule->x);
        return a ? a : merge_constants(rule);
    }
    /* x & 0 => 0;  x | -1 => -1 */
    if (rule->is_constant &&
        rule->c == bits_wrap(rule->type->kind, opcode == OP_AND ? 0 : UINT64_MAX))
        return rule->y;
    a = opcode == OP_AND ? simplify_product_parity(rule) : nullptr;
    return a ? a : simplify_absorption(rule, opcode == OP_AND ? OP_OR : OP_AND);
}

/* Whether `value` is computed, by sums and extrema, from a phi that receives an extremum: as a
 * cell of a dynamic-programming table is from its neighbour. */
static bool depends_on_carried_extremum(const Value *value, Opcode extremum) {
    enum { MAX_VISITED_VALUES = 32 };
    const Instr *worklist[MAX_VISITED_VALUES] = {as_instr(value)};
    for (int next = 0, count = worklist[0] != nullptr; next < count; next++) {
        const Instr *instr = worklist[next];
        if (instr->opcode == OP_PHI && instr->operand_count == 2 &&
            (as_opcode(instr_operand(instr, 0), extremum) ||
             as_opcode(instr_operand(instr, 1), extremum)))
            return true;
        for (int i = 0; (instr->opcode == OP_ADD || instr->opcode == extremum) && i < 2; i++) {
            const Instr *operand = as_instr(instr_operand(instr, i));
            if (operand && operand->opcode != OP_LOAD && count < MAX_VISITED_VALUES)
                worklist[count++] = operand;
        }
    }
    return false;
}

/* min(min(a, b), c) => min(min(b, c), a), if only a is loop-carried, to shorten the critical path
 */
static Value *reassociate_extrema(RuleContext *rule) {
    Opcode opcode = rule->instr->opcode;
    for (int side = 0; side < 2; side++) {
        Value *inner = side ? rule->y : rule->x, *c = side ? rule->x : rule->y, *a, *b;
        if (!match_binary(inner, opcode, &a, &b) || !value_has_one_use(inner) ||
            as_instr(inner)->block != rule->instr->block)
            continue;
        bool is_a_carried = depends_on_carried_extremum(a, opcode);
        if (is_a_carried == depends_on_carried_extremum(b, opcode) ||
            depends_on_carried_extremum(c, opcode))
            continue;
        return emit_binary(rule, opcode, emit_binary(rule, opcode, is_a_carried ? b : a, c),
                           is_a_carried ? a : b);
    }
    return nullptr;
}

Value *simplify_min_max(RuleContext *rule) {
    bool is_minimum = rule->instr->opcode == OP_SMIN;
    int64_t max_value = INT64_MAX >> (64 - type_get_width(rule->type));
    /* min(x, MAX) => x;  min(x, MIN) => MIN;  and the reverse for max */
    if (rule->is_constant && rule->c == max_value) return is_minimum ? rule->x : rule->y;
    if (rule->is_constant && rule->c == -max_value - 1) return is_minimum ? rule->y : rule->x;
    Value *absorbed = simplify_absorption(rule, is_minimum ? OP_SMAX : OP_SMIN);
    return absorbed ? absorbed : reassociate_extrema(rule);
}
