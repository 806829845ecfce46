/* Comparisons, branches and selects on RISC-V.
 *
 * RV64GC has no conditional move. The optimiser makes a select where a branch would be hard to
 * predict, so it must not become one again: it is computed with a mask of all ones or all zeros.
 *
 *     c ? a : b        =>    b ^ ((a ^ b) & -c)
 *     c ? x + y : x    =>    x + (y & -c)               and other shorter patterns */
#include "backend/riscv64/rules.h"

static const Operand ZERO = {OPERAND_REGISTER, ROLE_USE, NO_REGISTER, RV_ZERO, 0};

/* ---- Comparisons ---- */

/* A register that holds 0 or 1: the comparison's result, or its opposite if that is cheaper. */
typedef struct Flag {
    Operand operand;
    bool is_inverted;
} Flag;

static Flag compare_floats(Selector *selector, Comparison comparison) {
    bool is_inverted = comparison.predicate & OUTCOME_UNORDERED;
    if (is_inverted) comparison = comparison_negate(comparison);
    if (!(comparison.predicate & OUTCOME_LESS)) comparison = comparison_swap(comparison);
    int wide = type_is_wide(comparison.left->type);
    Operand left = selector_use(selector, comparison.left);
    Operand right = selector_use(selector, comparison.right), result;
    if (comparison.predicate == FCMP_ONE) {
        result = riscv_emit(selector, RV_FLT_S + wide, left, right);
        result =
            riscv_emit(selector, RV_OR, result, riscv_emit(selector, RV_FLT_S + wide, right, left));
    } else if (comparison.predicate == FCMP_ORD) {
        result = riscv_emit(selector, RV_FEQ_S + wide, left, left);
        result = riscv_emit(selector, RV_AND, result,
                            riscv_emit(selector, RV_FEQ_S + wide, right, right));
    } else {
        int opcode = comparison.predicate == FCMP_OEQ   ? RV_FEQ_S
                     : comparison.predicate == FCMP_OLT ? RV_FLT_S
                                                        : RV_FLE_S;
        result = riscv_emit(selector, opcode + wide, left, right);
    }
    return (Flag){result, is_inverted};
}

/* Looks through at most `depth` ands. */
static bool is_zero_or_one(const Value *value, int depth) {
    const Instr *mask = depth ? as_opcode(value, OP_AND) : nullptr;
    if (!mask) return value->type == &type_i1 || value_is_integer(value, 1);
    return is_zero_or_one(instr_operand(mask, 0), depth - 1) ||
           is_zero_or_one(instr_operand(mask, 1), depth - 1);
}

static Flag compare_for_equality(Selector *selector, Comparison comparison) {
    bool is_equal = comparison.predicate == ICMP_EQ;
    Operand difference = selector_use(selector, comparison.left);
    const Constant *constant = as_constant(comparison.right);
    if (!constant)
        difference =
            riscv_emit(selector, RV_XOR, difference, selector_use(selector, comparison.right));
    else if (constant->bits)
        difference =
            riscv_emit_with_constant(selector, RV_XOR, RV_XORI, difference, constant->bits);
    else if (is_zero_or_one(comparison.left, 2))
        return (Flag){difference, is_equal};
    return (Flag){COMPUTE(selector, is_equal ? RV_SEQZ : RV_SNEZ, &type_i1, difference), false};
}

/* Turns x <= 5 into x < 6, and x >= 5 into x > 4, unless the constant would wrap. */
static Comparison make_strict(Selector *selector, Comparison comparison) {
    int64_t number;
    if (!(comparison.predicate & OUTCOME_EQUAL) || !match_integer(comparison.right, &number))
        return comparison;
    int step = comparison.predicate & OUTCOME_LESS ? 1 : -1;
    bool wraps = predicate_is_unsigned(comparison.predicate)
                     ? number == (step > 0 ? -1 : 0)
                     : number == (step > 0 ? INT64_MAX : INT64_MIN);
    if (wraps) return comparison;
    return (Comparison){comparison.predicate & ~OUTCOME_EQUAL, comparison.left,
                        constant_i64(selector->module, (int64_t)((uint64_t)number + step))};
}

static Flag compare_to_flag(Selector *selector, Comparison comparison) {
    if (comparison.predicate & COMPARES_FLOATS) return compare_floats(selector, comparison);
    if (predicate_is_equality(comparison.predicate))
        return compare_for_equality(selector, comparison);
    comparison = make_strict(selector, comparison);
    bool is_inverted = comparison.predicate & OUTCOME_EQUAL;
    if (is_inverted) comparison = comparison_negate(comparison);
    if (comparison.predicate & OUTCOME_GREATER) comparison = comparison_swap(comparison);
    bool is_unsigned = predicate_is_unsigned(comparison.predicate);
    int opcode = is_unsigned ? RV_SLTU : RV_SLT;
    Operand left = riscv_use_source(selector, comparison.left);
    int64_t number;
    Operand less =
        match_integer(comparison.right, &number)
            ? riscv_emit_with_constant(selector, opcode, is_unsigned ? RV_SLTIU : RV_SLTI, left,
                                       number)
            : riscv_emit(selector, opcode, left, riscv_use_source(selector, comparison.right));
    return (Flag){less, is_inverted};
}

Operand riscv_select_compare(Selector *selector, Comparison comparison) {
    Flag flag = compare_to_flag(selector, comparison);
    if (!flag.is_inverted) return flag.operand;
    return riscv_emit(selector, RV_XORI, flag.operand, operand_immediate(1));
}

/* ---- Branches ---- */

/* Turns x < 1 into x <= 0, x > -1 into x >= 0 and so on, since zero has a register of its own. */
static Comparison prefer_zero(Selector *selector, Comparison comparison) {
    Predicate predicate = comparison.predicate;
    bool is_above = predicate == ICMP_SLT || predicate == ICMP_SGE;
    bool is_below = predicate == ICMP_SGT || predicate == ICMP_SLE;
    if ((is_above || is_below) && value_is_integer(comparison.right, is_above ? 1 : -1))
        return (Comparison){predicate ^ OUTCOME_EQUAL, comparison.left,
                            constant_i64(selector->module, 0)};
    return comparison;
}

void riscv_select_branch(Selector *selector, Comparison comparison) {
    if (comparison.predicate & COMPARES_FLOATS) {
        Flag flag = compare_floats(selector, comparison);
        EMIT(selector, flag.is_inverted ? RV_BEQ : RV_BNE, flag.operand, ZERO);
        return;
    }
    comparison = prefer_zero(selector, comparison);
    int outcomes = comparison.predicate & ~COMPARES_UNSIGNED;
    if (outcomes == ICMP_SGT || outcomes == ICMP_SLE) comparison = comparison_swap(comparison);
    static const int BRANCHES[] = {
        [ICMP_EQ] = RV_BEQ,  [ICMP_NE] = RV_BNE,   [ICMP_SLT] = RV_BLT,
        [ICMP_SGE] = RV_BGE, [ICMP_ULT] = RV_BLTU, [ICMP_UGE] = RV_BGEU,
    };
    Operand left = riscv_use_source(selector, comparison.left);
    EMIT(selector, BRANCHES[comparison.predicate], left,
         riscv_use_source(selector, comparison.right));
}

/* ---- Selects ---- */

typedef struct Select {
    Comparison comparison;
    Value *if_true, *if_false;
} Select;

static Select swap_arms(Select select) {
    return (Select){comparison_negate(select.comparison), select.if_false, select.if_true};
}

static bool tests_sign(Comparison comparison) {
    return (comparison.predicate == ICMP_SLT && value_is_integer(comparison.right, 0)) ||
           (comparison.predicate == ICMP_SLE && value_is_integer(comparison.right, -1));
}

/* All ones if the comparison is true, and otherwise zero. */
static Operand compare_to_mask(Selector *selector, Comparison comparison) {
    if (tests_sign(comparison))
        return riscv_emit(selector, RV_SRAI, riscv_use_source(selector, comparison.left),
                          operand_immediate(63));
    Flag flag = compare_to_flag(selector, comparison);
    return flag.is_inverted ? riscv_emit(selector, RV_ADDI, flag.operand, operand_immediate(-1))
                            : riscv_emit(selector, RV_SUB, ZERO, flag.operand);
}

/* comparison ? value : 0 */
static Operand emit_value_or_zero(Selector *selector, Comparison comparison, Value *value) {
    int64_t number;
    if (value->type == &type_i1) {
        Operand flag = riscv_select_compare(selector, comparison);
        return riscv_emit(selector, RV_AND, flag, riscv_use_source(selector, value));
    }
    if (!match_integer(value, &number)) {
        Operand mask = compare_to_mask(selector, comparison);
        return riscv_emit(selector, RV_AND, mask, riscv_use_source(selector, value));
    }
    if (number == 1) return riscv_select_compare(selector, comparison);
    if (is_power_of_two((uint64_t)number) && !tests_sign(comparison))
        return riscv_emit(selector, RV_SLLI, riscv_select_compare(selector, comparison),
                          operand_immediate(floor_log2((uint64_t)number)));
    Operand mask = compare_to_mask(selector, comparison);
    return number == -1 ? mask : riscv_emit_with_constant(selector, RV_AND, RV_ANDI, mask, number);
}

/* A pattern returns OPERAND_NONE if `select` does not match it. */
typedef Operand SelectPattern(Selector *selector, Select select);

/* a < b ? a : b, and the other minima and maxima. */
static Operand select_extremum(Selector *selector, Select select) {
    Comparison comparison = select.comparison;
    Predicate predicate = comparison.predicate;
    if (select.if_true != comparison.left || select.if_false != comparison.right ||
        predicate_is_equality(predicate))
        return operand_none();
    bool is_maximum = predicate & OUTCOME_GREATER, is_unsigned = predicate_is_unsigned(predicate);
    bool has_instruction = selector->costs.has_min_max;
    if (!has_instruction && (is_unsigned || comparison.left->type != &type_i32 ||
                             value_is_integer(comparison.right, 0)))
        return operand_none();
    Operand left = riscv_use_source(selector, comparison.left);
    Operand right = riscv_use_source(selector, comparison.right);
    if (has_instruction)
        return riscv_emit(selector, RV_MIN + 2 * is_unsigned + is_maximum, left, right);
    /* The difference of two words cannot overflow 64 bits, so its sign is the mask. */
    Operand difference = riscv_emit(selector, RV_SUB, left, right);
    Operand mask = riscv_emit(selector, RV_SRAI, difference, operand_immediate(63));
    Operand negative_part = riscv_emit(selector, RV_AND, difference, mask);
    return is_maximum ? riscv_emit(selector, RV_SUB, left, negative_part)
                      : riscv_emit(selector, RV_ADD, right, negative_part);
}

/* c ? x : 0 */
static Operand select_value_or_zero(Selector *selector, Select select) {
    if (!value_is_integer(select.if_false, 0)) return operand_none();
    return emit_value_or_zero(selector, select.comparison, select.if_true);
}

/* c ? 7 : 3  is  3 + (c ? 4 : 0) */
static Operand select_constants(Selector *selector, Select select) {
    int64_t high, low;
    if (!match_integer(select.if_true, &high) || !match_integer(select.if_false, &low) ||
        high < low)
        return operand_none();
    Value *difference = constant_i64(selector->module, (int64_t)((uint64_t)high - (uint64_t)low));
    return riscv_emit_with_constant(selector, RV_ADD, RV_ADDI,
                                    emit_value_or_zero(selector, select.comparison, difference),
                                    low);
}

/* c ? -x : x  is  (x ^ mask) - mask */
static Operand select_negation(Selector *selector, Select select) {
    const Instr *negation = match_foldable(selector, select.if_true, OP_SUB);
    if (!negation || !value_is_integer(instr_operand(negation, 0), 0) ||
        instr_operand(negation, 1) != select.if_false)
        return operand_none();
    Operand mask = compare_to_mask(selector, select.comparison);
    Operand flipped =
        riscv_emit(selector, RV_XOR, mask, riscv_use_source(selector, select.if_false));
    return riscv_emit(selector, RV_SUBW + type_is_wide(select.if_true->type), flipped, mask);
}

/* c ? x + y : x, for any operation that leaves x unchanged when y is zero. */
static Operand select_update(Selector *selector, Select select) {
    const Instr *update = as_instr(select.if_true);
    if (!update) return operand_none();
    Opcode opcode = update->opcode;
    bool commutes = opcode == OP_ADD || opcode == OP_OR || opcode == OP_XOR;
    if (!commutes && opcode != OP_SUB && opcode != OP_SHL && opcode != OP_ASHR)
        return operand_none();
    int kept = commutes && instr_operand(update, 1) == select.if_false;
    if (instr_operand(update, kept) != select.if_false) return operand_none();
    Operand change = emit_value_or_zero(selector, select.comparison, instr_operand(update, !kept));
    return riscv_emit(selector, riscv_get_binary_opcode(opcode, update->value.type),
                      riscv_use_source(selector, select.if_false), change);
}

static Operand select_with_mask(Selector *selector, Select select) {
    if (tests_sign(comparison_negate(select.comparison))) select = swap_arms(select);
    Operand mask = compare_to_mask(selector, select.comparison);
    Operand otherwise = riscv_use_source(selector, select.if_false);
    Operand change =
        riscv_emit(selector, RV_XOR, otherwise, riscv_use_source(selector, select.if_true));
    return riscv_emit(selector, RV_XOR, otherwise, riscv_emit(selector, RV_AND, change, mask));
}

/* A mask would cost three moves between the register files, so floats take a short branch. */
static Operand select_float(Selector *selector, Select select) {
    Flag flag = compare_to_flag(selector, select.comparison);
    if (flag.is_inverted) select = swap_arms(select);
    const Type *type = select.if_true->type;
    Operand if_true = selector_use(selector, select.if_true);
    return COMPUTE(selector, RV_FSELECT_S + type_is_wide(type), type, if_true,
                   selector_use(selector, select.if_false), flag.operand);
}

Operand riscv_select_conditional(Selector *selector, Comparison comparison, Value *if_true,
                                 Value *if_false) {
    static SelectPattern *const PATTERNS[] = {select_extremum, select_value_or_zero,
                                              select_constants, select_negation, select_update};
    Select select = {comparison, if_true, if_false};
    if (type_is_floating(if_true->type)) return select_float(selector, select);
    for (int i = 0; i < COUNT_OF(PATTERNS); i++) {
        Operand result = PATTERNS[i](selector, select);
        if (result.kind == OPERAND_NONE) result = PATTERNS[i](selector, swap_arms(select));
        if (result.kind != OPERAND_NONE) return result;
    }
    return select_with_mask(selector, select);
}
