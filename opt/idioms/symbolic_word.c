/* Each operation is the circuit that hardware would use, such as a ripple-carry adder, with
 * BDDs on its wires. */
#include "opt/idioms/symbolic_word.h"

#include "ir/fold.h"

#define FOR_EACH_POSITION(position, mask)                                                          \
    for (uint32_t rest = (mask), position;                                                         \
         rest && (position = (uint32_t)count_trailing_zeros(rest), true); rest &= rest - 1)

void word_set_bit(Word *word, int position, const Bdd *function) {
    bool varies = function->variable != NO_VARIABLE;
    uint32_t others = ~((uint32_t)1 << position);
    word->ones = (word->ones & others) | (uint32_t)(function == &BDD_TRUE) << position;
    word->varying = (word->varying & others) | (uint32_t)varies << position;
    word->functions[position] = varies ? function : nullptr;
}

Word word_make_input(BddManager *bdds, int input) {
    Word word = word_make_constant(0);
    for (int i = 0; i < SIGN_BIT; i++)
        word_set_bit(&word, i, bdd_get_variable(bdds, get_input_variable(input, i)));
    return word;
}

static uint32_t get_possible_ones(const Word *word) {
    return word->ones | word->varying;
}

static uint32_t get_possible_differences(const Word *a, const Word *b) {
    return a->varying | b->varying | (a->ones ^ b->ones);
}

Word word_select(BddManager *bdds, const Bdd *condition, const Word *if_true,
                 const Word *if_false) {
    Word word = condition == &BDD_TRUE ? *if_true : *if_false;
    if (condition->variable == NO_VARIABLE) return word;
    FOR_EACH_POSITION (i, get_possible_differences(if_true, if_false))
        if (word_get_bit(if_true, i) != word_get_bit(if_false, i))
            word_set_bit(
                &word, i,
                bdd_select(bdds, condition, word_get_bit(if_true, i), word_get_bit(if_false, i)));
    return word;
}

Word word_add(BddManager *bdds, const Word *a, const Word *b, const Bdd *carry) {
    Word sum = *a;
    for (int i = 0; i < WORD_BITS; i++) {
        if (carry == &BDD_FALSE && !(get_possible_ones(b) >> i & 1)) continue;
        const Bdd *differ = bdd_xor(bdds, word_get_bit(b, i), word_get_bit(a, i));
        word_set_bit(&sum, i, bdd_xor(bdds, carry, differ));
        carry = bdd_select(bdds, differ, carry, word_get_bit(a, i));
    }
    return sum;
}

static Word combine_bits(BddManager *bdds, Opcode opcode, const Word *a, const Word *b) {
    Word word = word_make_constant(0);
    FOR_EACH_POSITION (i, opcode == OP_AND ? get_possible_ones(a) & get_possible_ones(b)
                                           : get_possible_ones(a) | get_possible_ones(b)) {
        const Bdd *left = word_get_bit(a, i), *right = word_get_bit(b, i);
        word_set_bit(&word, i,
                     opcode == OP_AND  ? bdd_and(bdds, left, right)
                     : opcode == OP_OR ? bdd_or(bdds, left, right)
                                       : bdd_xor(bdds, left, right));
    }
    return word;
}

static Word combine_with_mask(BddManager *bdds, Opcode opcode, const Word *word, int32_t mask) {
    Word other = word_make_constant(mask);
    return combine_bits(bdds, opcode, &other, word);
}

static Word shift_left(const Word *word, int amount) {
    Word shifted = {.ones = word->ones << amount, .varying = word->varying << amount};
    memcpy(shifted.functions + amount, word->functions,
           sizeof(Bdd *) * (size_t)(WORD_BITS - amount));
    return shifted;
}

Word word_shift_right(const Word *word, int amount, const Bdd *fill_bit) {
    Word shifted = {.ones = word->ones >> amount, .varying = word->varying >> amount};
    memcpy(shifted.functions, word->functions + amount,
           sizeof(Bdd *) * (size_t)(WORD_BITS - amount));
    for (int i = WORD_BITS - amount; i < WORD_BITS; i++) word_set_bit(&shifted, i, fill_bit);
    return shifted;
}

/* Long multiplication. */
static Word multiply_words(BddManager *bdds, const Word *a, const Word *b) {
    Word zero = word_make_constant(0), product = zero;
    FOR_EACH_POSITION (i, get_possible_ones(b)) {
        Word shifted = shift_left(a, i);
        Word row = word_select(bdds, word_get_bit(b, i), &shifted, &zero);
        product = word_add(bdds, &product, &row, &BDD_FALSE);
    }
    return product;
}

/* The highest bit that differs decides. A set sign bit, unlike any other, makes a number less. */
static const Bdd *compare_words(BddManager *bdds, Predicate predicate, const Word *a,
                                const Word *b) {
    const Bdd *holds = &BDD_FALSE, *equal_so_far = &BDD_TRUE;
    for (uint32_t rest = get_possible_differences(a, b); rest;
         rest ^= (uint32_t)1 << floor_log2(rest)) {
        int i = floor_log2(rest);
        Predicate bit_predicate = i == SIGN_BIT && !predicate_is_unsigned(predicate)
                                      ? predicate_swap(predicate)
                                      : predicate;
        const Bdd *differ = bdd_xor(bdds, word_get_bit(b, i), word_get_bit(a, i));
        const Bdd *outcome =
            bdd_select(bdds, word_get_bit(a, i), bdd_get_constant(bit_predicate & OUTCOME_GREATER),
                       bdd_get_constant(bit_predicate & OUTCOME_LESS));
        const Bdd *decides = bdd_and(bdds, differ, equal_so_far);
        holds = bdd_or(bdds, holds, bdd_and(bdds, outcome, decides));
        equal_so_far = bdd_select(bdds, differ, &BDD_FALSE, equal_so_far);
    }
    return predicate & OUTCOME_EQUAL ? bdd_or(bdds, holds, equal_so_far) : holds;
}

static bool evaluate_shift(Opcode opcode, const Word *a, const Word *b, Word *result) {
    int32_t amount;
    if (!word_is_constant(b, &amount) || amount < 0 || amount >= WORD_BITS) return false;
    *result = opcode == OP_SHL
                  ? shift_left(a, amount)
                  : word_shift_right(a, amount,
                                     opcode == OP_ASHR ? word_get_bit(a, SIGN_BIT) : &BDD_FALSE);
    return true;
}

/* The divisor may be INT_MIN, which a doubling counter reaches; the quotient is then 0. */
static bool evaluate_division(BddManager *bdds, Opcode opcode, const Word *a, const Word *b,
                              Word *result) {
    int32_t divisor;
    if (word_get_bit(a, SIGN_BIT) != &BDD_FALSE) return false;
    if (!word_is_constant(b, &divisor) || !is_power_of_two((uint32_t)divisor)) return false;
    if (opcode == OP_SDIV || opcode == OP_UDIV)
        *result = word_shift_right(a, count_trailing_zeros((uint32_t)divisor), &BDD_FALSE);
    else
        *result = combine_with_mask(bdds, OP_AND, a, (int32_t)((uint32_t)divisor - 1));
    return true;
}

bool word_evaluate(BddManager *bdds, const Instr *instr, const Word *a, const Word *b,
                   Word *result) {
    Opcode opcode = instr->opcode;
    int32_t left, right;
    if (word_is_constant(b, &right) && word_is_constant(a, &left)) {
        Bits bits = 0;
        bool is_defined = fold_bits(instr_get_operation(instr), left, right, &bits);
        *result = word_make_constant((int32_t)bits);
        return is_defined;
    }
    bool is_bitwise = opcode == OP_AND || opcode == OP_OR || opcode == OP_XOR;
    if (instr_operand(instr, 0)->type == &type_i1 && !is_bitwise && opcode != OP_ZEXT) return false;
    switch (opcode) {
    case OP_ADD: *result = word_add(bdds, a, b, &BDD_FALSE); return true;
    case OP_SUB:
        *result = combine_with_mask(bdds, OP_XOR, b, -1);
        *result = word_add(bdds, a, result, &BDD_TRUE);
        return true;
    case OP_MUL: *result = multiply_words(bdds, a, b); return true;
    case OP_AND:
    case OP_OR:
    case OP_XOR: *result = combine_bits(bdds, opcode, a, b); return true;
    case OP_ZEXT: *result = *a; return true;
    case OP_TRUNC: *result = combine_with_mask(bdds, OP_AND, a, 1); return true;
    case OP_ICMP:
        *result = word_make_constant(0);
        word_set_bit(result, 0, compare_words(bdds, instr->predicate, a, b));
        return true;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return evaluate_shift(opcode, a, b, result);
    case OP_SDIV:
    case OP_UDIV:
    case OP_SREM:
    case OP_UREM: return evaluate_division(bdds, opcode, a, b, result);
    default: return false;
    }
}
