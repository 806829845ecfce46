/* The two spellings of a floored remainder, which is never negative.
 *
 *     (x % m + m) % m                      =>      (x + k * m) % m, unsigned
 *     r = x % m; if (r < 0) r = r + m;
 *
 * Both give the one number in [0, m) that is congruent to x. So does the right-hand side, where k
 * is large enough to make every x non-negative. It is computed in 64 bits if the sum needs them. */
#include "ir/analysis/loops.h"
#include "opt/analysis/match.h"
#include "opt/division/strategies.h"

/* r, in r + m where r is x % m */
static Value *match_biased_remainder(const Value *value, int64_t *modulus) {
    Value *remainder, *dividend;
    int64_t divisor;
    bool matches = value->type == &type_i32 && value_has_one_use(value) &&
                   match_with_integer(value, OP_ADD, &remainder, modulus) &&
                   match_with_integer(remainder, OP_SREM, &dividend, &divisor);
    return matches && divisor == *modulus && divisor > 1 ? remainder : nullptr;
}

/* r, in (r + m) % m. The sum may wrap if m is above 2^30. */
static Value *match_double_reduction(const DivisionSite *site, int64_t *modulus) {
    Value *remainder = match_biased_remainder(site->x, modulus);
    bool matches = remainder && instr_is_remainder(site->instr) && *modulus <= 1 << 30 &&
                   value_is_integer(site->y, *modulus) && value_has_one_use(remainder);
    return matches ? remainder : nullptr;
}

/* r, in r < 0 ? r + m : r, if r has no other use */
static Value *match_sign_correction(const Instr *select, int64_t *modulus) {
    const Instr *test = as_opcode(instr_operand(select, 0), OP_ICMP);
    if (!test) return nullptr;
    bool is_below = test->predicate == ICMP_SLT && value_is_integer(instr_operand(test, 1), 0);
    bool is_above = test->predicate == ICMP_SGT && value_is_integer(instr_operand(test, 1), -1);
    Value *remainder = match_biased_remainder(instr_operand(select, is_below ? 1 : 2), modulus);
    bool matches = (is_below || is_above) && remainder == instr_operand(test, 0) &&
                   remainder == instr_operand(select, is_below ? 2 : 1) &&
                   !remainder->uses->next->next->next;
    return matches ? remainder : nullptr;
}

Value *fold_floor_remainder(DivisionSite *site) {
    int64_t modulus;
    Value *remainder = site->instr->opcode == OP_SELECT
                           ? match_sign_correction(site->instr, &modulus)
                           : match_double_reduction(site, &modulus);
    if (!remainder) return nullptr;
    Value *x = instr_operand(as_instr(remainder), 0);
    Range range = division_get_range(site, x);
    int64_t bias = (MAX(-range.low, 0) + modulus - 1) / modulus * modulus;
    bool is_power = is_power_of_two((uint64_t)modulus), is_wide = range.high + bias > INT32_MAX;
    /* Outside a loop, nothing would hoist the 64-bit constants. */
    const Block *block = site->instr->block;
    if (is_wide && !is_power && !block_get_loop(function_get_loops(block->function), block))
        return nullptr;
    REMARK(site->context, &site->instr->value, "computed a floored remainder in one step");
    Builder *builder = &site->builder;
    if (is_power) return build_with_integer(builder, OP_AND, x, modulus - 1);
    if (is_wide) x = build_cast(builder, OP_SEXT, x, &type_i64);
    Value *biased = build_with_integer(builder, OP_ADD, x, bias);
    return build_cast(builder, OP_TRUNC, build_with_integer(builder, OP_UREM, biased, modulus),
                      &type_i32);
}
