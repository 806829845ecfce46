/* Division by a variable that is a power of two, as a shift.
 *
 *     x / (1 << n)    =>    (x + (x >> 31 & (1 << n) - 1)) >> n
 *
 * Powers of two come from constants, doubling, halving, phis and selects. A second
 * computation of the same shape gives the exponent: it adds where the first doubles. Doubling too
 * often gives the minimum integer or zero, and halving too often gives zero. From those, neither
 * step leads back to a positive number, so the exponent is correct whenever the divisor is
 * positive. */
#include "opt/analysis/match.h"
#include "opt/division/strategies.h"

enum { MAX_SOURCES = 24 };

static bool is_positive_power(int64_t number) {
    return number > 0 && is_power_of_two((uint64_t)number);
}

/* operand * 2^step, where `step` may be negative */
[[nodiscard]] static bool match_step(const Value *value, Value **operand, int64_t *step) {
    int64_t number;
    Value *right;
    *step = 1;
    if (match_binary(value, OP_ADD, operand, &right)) return *operand == right;
    bool is_product = match_scaled(value, operand, &number);
    if (!is_product && !match_with_integer(value, OP_SDIV, operand, &number)) return false;
    if (!is_positive_power(number)) return false;
    *step = is_product ? floor_log2((uint64_t)number) : -floor_log2((uint64_t)number);
    return true;
}

typedef struct VisitedSet {
    const Value *items[MAX_SOURCES];
    int count;
} VisitedSet;

/* Whether `value` is a power of two whenever it is positive. A cycle holds by induction. */
static bool has_known_exponent(VisitedSet *visited, const Value *value) {
    FOR_EACH (source, *visited)
        if (source == value) return true;
    if (visited->count == MAX_SOURCES) return false;
    visited->items[visited->count++] = value;
    Value *operand, *amount;
    int64_t number;
    if (match_integer(value, &number)) return is_positive_power(number);
    if (match_step(value, &operand, &number) || match_binary(value, OP_SHL, &operand, &amount))
        return has_known_exponent(visited, operand);
    if (!as_opcode(value, OP_PHI) && !as_opcode(value, OP_SELECT)) return false;
    FOR_EACH_OPERAND (use, as_instr(value))
        if (use->value->type == value->type && !has_known_exponent(visited, use->value))
            return false;
    return true;
}

/* The recursion visits only the values that has_known_exponent did. Results are cached. */
static Value *build_exponent(DivisionSite *site, Value *value) {
    int64_t number;
    if (match_integer(value, &number))
        return constant_integer(site->context->module, value->type, floor_log2((uint64_t)number));
    Value *exponent = map_get(site->cache, value_get_key(value)), *operand, *amount;
    if (exponent) return exponent;
    Instr *instr = as_instr(value);
    if (instr->opcode == OP_PHI) {
        Instr *phi = phi_create(instr->block, value->type, "exponent");
        map_put(site->context->scratch, site->cache, value_get_key(value), &phi->value);
        for (int i = 0; i < phi->operand_count; i++)
            instr_set_operand(phi, i, build_exponent(site, instr_operand(instr, i)));
        return &phi->value;
    }

    Builder builder = builder_before(instr);
    if (match_step(value, &operand, &number)) {
        exponent = build_with_integer(&builder, OP_ADD, build_exponent(site, operand), number);
    } else if (match_binary(value, OP_SHL, &operand, &amount)) {
        exponent = build_binary(&builder, OP_ADD, amount, build_exponent(site, operand));
    } else {
        Value *if_true = build_exponent(site, instr_operand(instr, 1));
        Value *if_false = build_exponent(site, instr_operand(instr, 2));
        exponent = build_select(&builder, instr_operand(instr, 0), if_true, if_false);
    }
    map_put(site->context->scratch, site->cache, value_get_key(value), exponent);
    return exponent;
}

Value *divide_by_shift(DivisionSite *site) {
    if (!has_known_exponent(&(VisitedSet){}, site->y) || division_get_range(site, site->y).low < 0)
        return nullptr;
    REMARK(site->context, &site->instr->value,
           "replaced a division by a variable power of two with a shift");
    Builder *builder = &site->builder;
    bool is_signed = division_is_signed(site->instr) && division_get_range(site, site->x).low < 0;
    Value *mask = build_with_integer(builder, OP_ADD, site->y, -1);
    Value *bias = constant_zero(builder->module, site->x->type);
    if (is_signed) {
        Value *sign = build_with_integer(builder, OP_ASHR, site->x, type_get_width(bias->type) - 1);
        bias = build_binary(builder, OP_AND, sign, mask);
    }
    Value *biased = build_binary(builder, OP_ADD, site->x, bias);
    if (instr_is_remainder(site->instr))
        return build_binary(builder, OP_SUB, build_binary(builder, OP_AND, biased, mask), bias);
    Value *exponent = build_exponent(site, site->y);
    return build_binary(builder, is_signed ? OP_ASHR : OP_LSHR, biased, exponent);
}
