/* IR patterns that every target matches. Nothing here emits an instruction. */
#include "backend/select/selector.h"

/* How far a pattern may reach, which keeps selection linear. */
enum { MAX_LOAD_DISTANCE = 24, MAX_CONDITION_STEPS = 4, MAX_PHI_OPERANDS = 6 };

bool is_in_current_loop(const Selector *selector, const Instr *instr) {
    const LoopForest *loops = selector->loops;
    const Loop *current = loops ? block_get_loop(loops, selector->current->block) : nullptr;
    return !current || loop_contains(current, instr->block);
}

Instr *match_foldable(const Selector *selector, const Value *value, Opcode opcode) {
    Instr *instr = as_opcode(value, opcode);
    return instr && value_has_one_use(value) && is_in_current_loop(selector, instr) ? instr
                                                                                    : nullptr;
}

Instr *match_load(const Selector *selector, const Value *value) {
    Instr *load = as_opcode(value, OP_LOAD);
    if (!load || !value_has_one_use(value) || load->block != selector->current->block)
        return nullptr;
    const Instr *user = value->uses->user;
    bool is_repeated = user != selector->current && !value_has_one_use(&user->value);
    if (is_repeated || selector->value_locations[value->id]) return nullptr;
    const Instr *between = load->next;
    for (int distance = 0; between != selector->current; between = between->next)
        if (instr_may_write(between) || ++distance > MAX_LOAD_DISTANCE) return nullptr;
    return load;
}

void match_operands(const Instr *instr, Value **left, Value **right) {
    int swap = opcode_has(instr->opcode, TRAIT_COMMUTATIVE) && as_constant(instr_operand(instr, 0));
    *left = instr_operand(instr, swap);
    *right = instr_operand(instr, !swap);
}

bool match_scaled(const Value *value, Value **factor, int64_t *scale) {
    const Instr *instr = as_instr(value);
    if (!instr || (instr->opcode != OP_MUL && instr->opcode != OP_SHL)) return false;
    Value *amount;
    match_operands(instr, factor, &amount);
    if (!match_integer(amount, scale)) return false;
    if (instr->opcode == OP_MUL) return true;
    if (*scale < 0 || *scale >= 31) return false;
    *scale = (int64_t)1 << *scale;
    return true;
}

bool phi_has_operand(const Instr *phi, const Value *value) {
    for (int i = 0; i < MIN(phi->operand_count, MAX_PHI_OPERANDS); i++)
        if (instr_operand(phi, i) == value) return true;
    return false;
}

/* ---- Comparisons ---- */

Comparison comparison_swap(Comparison comparison) {
    return (Comparison){predicate_swap(comparison.predicate), comparison.right, comparison.left};
}

Comparison comparison_negate(Comparison comparison) {
    return (Comparison){predicate_negate(comparison.predicate), comparison.left, comparison.right};
}

Comparison comparison_from_instr(const Instr *compare) {
    Comparison found = {compare->predicate, instr_operand(compare, 0), instr_operand(compare, 1)};
    return as_constant(found.left) && !as_constant(found.right) ? comparison_swap(found) : found;
}

/* Rewrites `flag != 0` in terms of the operands of `flag`'s definition. False if it cannot. */
static bool look_through_flag(const Selector *selector, const Value *flag, Comparison *equivalent) {
    const Instr *instr = as_instr(flag);
    if (!instr) return false;
    /* Testing a number against zero costs as much as testing the hoisted flag. */
    bool tests_zero = instr->opcode == OP_ICMP && value_is_integer(instr_operand(instr, 1), 0);
    if (!tests_zero && !is_in_current_loop(selector, instr)) return false;
    Value *zero = constant_bool(selector->module, false);
    if (instr->opcode == OP_ICMP || instr->opcode == OP_FCMP)
        *equivalent = comparison_from_instr(instr);
    else if (instr->opcode == OP_ZEXT && instr_operand(instr, 0)->type == &type_i1)
        *equivalent = (Comparison){ICMP_NE, instr_operand(instr, 0), zero};
    else if (instr->opcode == OP_XOR && flag->type == &type_i1 &&
             value_is_integer(instr_operand(instr, 1), 1))
        *equivalent = (Comparison){ICMP_EQ, instr_operand(instr, 0), zero};
    else
        return false;
    return true;
}

Comparison match_condition(const Selector *selector, Value *condition) {
    Comparison found = {ICMP_NE, condition, constant_bool(selector->module, false)}, equivalent;
    for (int step = 0; step < MAX_CONDITION_STEPS; step++) {
        if (!predicate_is_equality(found.predicate) || !value_is_integer(found.right, 0) ||
            !look_through_flag(selector, found.left, &equivalent))
            break;
        found = found.predicate == ICMP_NE ? equivalent : comparison_negate(equivalent);
    }
    return found;
}

bool is_known_non_negative(const Value *value) {
    const Instr *instr = as_instr(value);
    if (!instr || instr->opcode == OP_ZEXT) return instr != nullptr;
    int64_t right;
    if (instr->operand_count != 2 || !match_integer(instr_operand(instr, 1), &right)) return false;
    switch (instr->opcode) {
    case OP_AND:
    case OP_SMAX: return right >= 0;
    case OP_UREM: return right > 0;
    case OP_LSHR: return right > 0 && right < type_get_width(value->type);
    default: return false;
    }
}
