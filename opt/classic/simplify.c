/* Algebraic (peephole) simplification: replaces an instruction by a cheaper or canonical one.
 *
 *     (x + 3) - 5    =>    x + -2            !(a < b)    =>    a >= b
 *
 * Constants fold through the evaluator; otherwise the opcode picks a group of rules from the table
 * at the end. Each rule is an identity for all operands, and tests/opt/classic/rules.txt checks it
 * on edge values. */
#include "opt/classic/simplify.h"

#include "ir/fold.h"
#include "opt/classic/rules.h"

enum { MAX_ADDRESS_CHAIN = 4 };

static Value *simplify_resize(RuleContext *rule) {
    const Instr *inner = as_instr(rule->x);
    Opcode opcode = rule->instr->opcode;
    if (!inner || inner->opcode < OP_TRUNC || inner->opcode > OP_SEXT) return nullptr;
    Value *a = instr_operand(inner, 0);
    /* trunc (trunc a) => trunc a. Extending it again would not restore the high bits. */
    if (inner->opcode == OP_TRUNC)
        return opcode == OP_TRUNC ? build_cast(&rule->builder, OP_TRUNC, a, rule->type) : nullptr;
    /* trunc (ext a), sext (ext a), zext (zext a) => one step from a */
    if (opcode == OP_ZEXT && inner->opcode == OP_SEXT) return nullptr;
    return build_resize(&rule->builder, inner->opcode, a, rule->type);
}

/* fptrunc (fpext a), bitcast (bitcast a) => a */
static Value *simplify_round_trip(RuleContext *rule) {
    Value *a =
        match_first_operand(rule->x, rule->instr->opcode == OP_FPTRUNC ? OP_FPEXT : OP_BITCAST);
    return a && a->type == rule->type ? a : nullptr;
}

/* &p[0][0] => p */
static Value *simplify_address(RuleContext *rule) {
    for (int i = 1; i < rule->instr->operand_count; i++)
        if (!value_is_integer(instr_operand(rule->instr, i), 0)) return nullptr;
    return rule->x;
}

/* A load from a constant offset in a constant global is that part of its initialiser. */
static Value *simplify_load(RuleContext *rule) {
    const Value *pointer = rule->x;
    uint64_t total = 0;
    int64_t offset;
    for (int steps = 0; steps < MAX_ADDRESS_CHAIN && as_opcode(pointer, OP_ADDRESS); steps++) {
        if (!address_get_constant_offset(as_instr(pointer), &offset)) return nullptr;
        total += (uint64_t)offset;
        pointer = instr_operand(as_instr(pointer), 0);
    }
    const Global *global = as_global(pointer);
    if (!global || !global->is_constant) return nullptr;
    return global_get_initial_value(rule->builder.module, global, (int64_t)total, rule->type);
}

/* phi [a, a, itself] => a. Undef may be taken as `a` only if `a` is available on its edge too. */
static Value *simplify_phi(RuleContext *rule) {
    Value *unique = nullptr, *undef = nullptr;
    FOR_EACH_OPERAND (operand, rule->instr) {
        Value *value = operand->value;
        if (value->kind == VALUE_UNDEF) undef = value;
        if (value == undef || value == unique || value == &rule->instr->value) continue;
        if (unique) return nullptr;
        unique = value;
    }
    if (!unique) return undef;
    return undef && as_instr(unique) ? nullptr : unique;
}

/* On vectors: a & a, a | a, (a ^ b) ^ b => a;  !(a < b) => a >= b */
static Value *simplify_vector_logic(RuleContext *rule) {
    if (rule->instr->opcode != OP_XOR) return rule->x == rule->y ? rule->x : nullptr;
    const Instr *test = as_instr(rule->x);
    int64_t number;
    if (test && test->predicate && value_has_one_use(rule->x) && match_uniform(rule->y, &number) &&
        number)
        return build_compare(&rule->builder, predicate_negate(test->predicate),
                             instr_operand(test, 0), instr_operand(test, 1));
    return match_other_operand(rule->x, OP_XOR, rule->y);
}

static RuleFunction *const RULES[OPCODE_COUNT] = {
    [OP_ADD] = simplify_add,
    [OP_SUB] = simplify_subtract,
    [OP_MUL] = simplify_multiply,
    [OP_SDIV] = simplify_divide,
    [OP_SREM] = simplify_remainder,
    [OP_UDIV] = simplify_unsigned_division,
    [OP_UREM] = simplify_unsigned_division,
    [OP_SHL] = simplify_shift,
    [OP_LSHR] = simplify_shift,
    [OP_ASHR] = simplify_shift,
    [OP_AND] = simplify_bitwise,
    [OP_OR] = simplify_bitwise,
    [OP_XOR] = simplify_bitwise,
    [OP_SMIN] = simplify_min_max,
    [OP_SMAX] = simplify_min_max,
    [OP_FNEG] = simplify_float_negation,
    [OP_FADD] = simplify_float_sum,
    [OP_FSUB] = simplify_float_sum,
    [OP_FMUL] = simplify_float_product,
    [OP_FDIV] = simplify_float_product,
    [OP_ICMP] = simplify_compare,
    [OP_TRUNC] = simplify_resize,
    [OP_ZEXT] = simplify_resize,
    [OP_SEXT] = simplify_resize,
    [OP_FPTRUNC] = simplify_round_trip,
    [OP_BITCAST] = simplify_round_trip,
    [OP_SELECT] = simplify_select,
    [OP_ADDRESS] = simplify_address,
    [OP_PHI] = simplify_phi,
    [OP_LOAD] = simplify_load,
};

/* Most rules are written for scalars, and treat an i1 as a boolean rather than a number. */
static RuleFunction *get_rules(const Instr *instr) {
    Opcode opcode = instr->opcode;
    bool is_bitwise = opcode >= OP_AND && opcode <= OP_XOR;
    if (type_is_vector(instr->value.type) && opcode != OP_PHI)
        return is_bitwise ? simplify_vector_logic : nullptr;
    if (instr->value.type != &type_i1 || !opcode_has(opcode, TRAIT_ARITHMETIC))
        return RULES[opcode];
    return is_bitwise ? simplify_logic : nullptr;
}

static void move_constant_right(Instr *instr) {
    bool may_swap = opcode_has(instr->opcode, TRAIT_COMMUTATIVE) || instr->predicate;
    if (may_swap && as_constant(instr_operand(instr, 0)) && !as_constant(instr_operand(instr, 1)))
        instr_swap_operands(instr);
}

/* x + 0, x << 0, x * 1, x / 1, x & -1 and the like => x */
static bool is_identity(const Instr *instr, const Value *right) {
    Opcode opcode = instr->opcode;
    int64_t number;
    if (opcode > OP_XOR || opcode == OP_SREM || opcode == OP_UREM) return false;
    if (!match_uniform(right, &number)) return false;
    if (opcode == OP_AND) return number == bits_wrap(type_get_lane(right->type)->kind, UINT64_MAX);
    return number == (opcode == OP_MUL || opcode == OP_SDIV || opcode == OP_UDIV);
}

Value *simplify_instr(Instr *instr) {
    if (!instr->operand_count) return nullptr;
    move_constant_right(instr);
    Value *x = instr_operand(instr, 0), *y = instr_operand(instr, instr->operand_count > 1);
    Value *folded = as_constant(x) ? fold_instr(instr) : nullptr;
    if (folded) return folded;
    if (is_identity(instr, y)) return x;
    RuleFunction *apply_rules = get_rules(instr);
    if (!apply_rules) return nullptr;
    RuleContext rule = {.instr = instr,
                        .builder = builder_before(instr),
                        .type = instr->value.type,
                        .x = x,
                        .y = y};
    rule.is_constant = match_integer(y, &rule.c);
    return apply_rules(&rule);
}
