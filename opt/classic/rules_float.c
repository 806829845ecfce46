/* The few identities that hold exactly in IEEE arithmetic, for NaN, infinities and both zeros.
 * x + 0.0 is not among them (it turns -0.0 into 0.0), nor x * 0.0, nor x - x. */
#include "ir/evaluate.h"
#include "opt/classic/rules.h"

static bool match_real(const Value *value, double *number) {
    if (!as_constant(value)) return false;
    *number = bits_to_real(value->type->kind, as_constant(value)->bits);
    return true;
}

Value *simplify_float_sum(RuleContext *rule) {
    bool is_add = rule->instr->opcode == OP_FADD;
    double c;
    Value *a;
    /* x + -0.0, x - 0.0 => x */
    if (match_real(rule->y, &c) && c == 0 && (signbit(c) != 0) == is_add) return rule->x;
    /* x + -a => x - a;  x - -a => x + a */
    a = match_first_operand(rule->y, OP_FNEG);
    if (a) return emit_binary(rule, is_add ? OP_FSUB : OP_FADD, rule->x, a);
    /* -a + y => y - a */
    a = match_first_operand(rule->x, OP_FNEG);
    if (is_add && a) return emit_binary(rule, OP_FSUB, rule->y, a);
    return nullptr;
}

/* A power of two whose reciprocal is a normal float as well. */
static bool has_exact_reciprocal(double number) {
    bool has_no_fraction = (uint64_t)bits_from_double(number) << 12 == 0;
    return has_no_fraction && fabs(number) >= 0x1p-126 && fabs(number) <= 0x1p126;
}

Value *simplify_float_product(RuleContext *rule) {
    Opcode opcode = rule->instr->opcode;
    Value *a = match_first_operand(rule->x, OP_FNEG), *b = match_first_operand(rule->y, OP_FNEG);
    /* -a * -b => a * b, and likewise for / */
    if (a && b) return emit_binary(rule, opcode, a, b);
    double c;
    if (!match_real(rule->y, &c)) return nullptr;
    /* -a * c => a * -c */
    if (a) return emit_binary(rule, opcode, a, build_negate(&rule->builder, rule->y));
    /* x * 1.0 => x;  x * -1.0 => -x */
    if (c == 1) return rule->x;
    if (c == -1) return build_negate(&rule->builder, rule->x);
    /* x * 2.0 => x + x */
    if (opcode == OP_FMUL && c == 2) return emit_binary(rule, OP_FADD, rule->x, rule->x);
    /* x / 2^n => x * 2^-n: both round the same real number */
    if (opcode == OP_FDIV && has_exact_reciprocal(c))
        return emit_binary(rule, OP_FMUL, rule->x,
                           constant_floating(rule->builder.module, rule->type, 1 / c));
    return nullptr;
}

/* -(-a) => a */
Value *simplify_float_negation(RuleContext *rule) {
    return match_first_operand(rule->x, OP_FNEG);
}
