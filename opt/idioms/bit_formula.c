/* Reads each bit of a word as a truth table over shifted inputs. Bits with the same table and shift
 * form one masked term. Otherwise the word may be a population count, or a function of the input's
 * trailing zeros. Each candidate is compared with the word's BDDs, so a match is a proof. */
#include "opt/idioms/bit_formula.h"

#include "opt/division/strategies.h"

enum { TABLE_ROWS = 1 << MAX_INPUTS };

/* ---- Matching ---- */

/* The lowest input position on which `bit` depends. */
static int get_position(const Bdd *bit) {
    return bit->variable / MAX_INPUTS;
}

/* The cofactor of `bit` in which the inputs' bits at its lowest position are those of `row`. */
static const Bdd *restrict_to_row(const Bdd *bit, int row) {
    for (int input = 0, position = get_position(bit); input < MAX_INPUTS; input++)
        bit = bdd_get_cofactor(bit, get_input_variable(input, position), row >> input & 1);
    return bit;
}

/* False if `bit` depends on more than one position of the inputs, or needs too many terms. */
static bool add_bit_to_term(BitFormula *formula, const Bdd *bit, int index) {
    int source = get_position(bit);
    BitTerm key = {.shift =
                       index - (formula->kind == FORMULA_REVERSED ? SIGN_BIT - source : source)};
    for (int row = 0; row < TABLE_ROWS; row++) {
        const Bdd *result = restrict_to_row(bit, row);
        if (result->variable != NO_VARIABLE) return false;
        key.table |= (unsigned)(result == &BDD_TRUE) << row;
    }
    BitTerm *term = formula->terms, *end = term + formula->term_count;
    while (term < end && (term->table != key.table || term->shift != key.shift)) term++;
    if (term == end) {
        if (formula->term_count == MAX_BIT_TERMS) return false;
        formula->terms[formula->term_count++] = key;
    }
    term->mask |= (uint32_t)1 << index;
    return true;
}

static bool match_terms(const Word *word, FormulaKind kind, BitFormula *formula) {
    *formula = (BitFormula){.kind = kind, .constant = word->ones};
    for (int i = 0; i < WORD_BITS; i++)
        if (word->varying >> i & 1 && !add_bit_to_term(formula, word_get_bit(word, i), i))
            return false;
    return true;
}

/* The function that `table` gives of the first `input_count` inputs at `position`. */
static const Bdd *evaluate_table(BddManager *bdds, unsigned table, int input_count, int position) {
    if (input_count == 0) return bdd_get_constant(table & 1);
    int input = input_count - 1;
    const Bdd *condition = bdd_get_variable(bdds, get_input_variable(input, position));
    const Bdd *if_true = evaluate_table(bdds, table >> (1 << input), input, position);
    return bdd_select(bdds, condition, if_true, evaluate_table(bdds, table, input, position));
}

/* The lowest bit of a count is the parity of the counted term, which identifies the candidate: a
 * row is counted if its cofactor differs from that of row 0. */
static bool match_popcount(BddManager *bdds, const Word *word, BitFormula *formula) {
    const Bdd *lowest = word_get_bit(word, 0), *parity = &BDD_FALSE;
    if (lowest->variable == NO_VARIABLE) return false;
    BitTerm term = {};
    for (int row = 0; row < TABLE_ROWS; row++)
        term.table |= (unsigned)(restrict_to_row(lowest, row) != restrict_to_row(lowest, 0)) << row;
    for (const Bdd *rest = lowest; rest->variable != NO_VARIABLE; rest = restrict_to_row(rest, 0))
        term.mask |= (uint32_t)1 << get_position(rest);
    for (int i = SIGN_BIT; i >= 0; i--)
        if (term.mask >> i & 1)
            parity = bdd_xor(bdds, parity, evaluate_table(bdds, term.table, MAX_INPUTS, i));
    if (parity != lowest) return false;
    *formula = (BitFormula){.kind = FORMULA_PARITY, .terms = {term}, .term_count = 1};
    if ((word->ones | word->varying) == 1) return true;

    Word zero = {}, count = {};
    for (int i = SIGN_BIT; i >= 0; i--)
        if (term.mask >> i & 1)
            count = word_add(bdds, &count, &zero, evaluate_table(bdds, term.table, MAX_INPUTS, i));
    formula->kind = FORMULA_POPCOUNT;
    return memcmp(word, &count, sizeof count) == 0;
}

/* Low bits are at the top of a BDD, so each number z of trailing zeros selects one cofactor. */
static bool match_scan(BddManager *bdds, const Word *word, FormulaKind kind, BitFormula *formula) {
    *formula = (BitFormula){.kind = kind};
    Word input = word_make_input(bdds, 0), rest = *word; /* given that the bits below z are clear */
    for (int i = 0; i < WORD_BITS; i++)                  /* the result for z = 0 is the constant */
        if (bdd_get_cofactor(word_get_bit(word, i), get_input_variable(0, 0), true) == &BDD_TRUE)
            formula->constant |= (uint32_t)1 << i;
    for (int z = 0; z < SIGN_BIT; z++) {
        Word expected = {.ones = kind == FORMULA_LOWEST_BIT ? formula->constant << z
                                                            : formula->constant + (uint32_t)z};
        if (kind == FORMULA_ODD_PART) expected = word_shift_right(&input, z, &BDD_FALSE);
        for (int i = 0, variable = get_input_variable(0, z); i < WORD_BITS; i++) {
            const Bdd *bit = word_get_bit(&rest, i);
            if (bdd_get_cofactor(bit, variable, true) !=
                bdd_get_cofactor(word_get_bit(&expected, i), variable, true))
                return false;
            word_set_bit(&rest, i, bdd_get_cofactor(bit, variable, false));
        }
    }
    return true;
}

bool bit_formula_find(BddManager *bdds, const Word *word, int input_count, BitFormula *formula) {
    bool is_found = match_terms(word, FORMULA_BITWISE, formula) ||
                    match_terms(word, FORMULA_REVERSED, formula) ||
                    match_popcount(bdds, word, formula);
    for (FormulaKind kind = FORMULA_TRAILING_ZEROS; kind <= FORMULA_ODD_PART; kind++)
        is_found = is_found || (input_count == 1 && match_scan(bdds, word, kind, formula));
    return is_found && bdds->budget >= 0;
}

/* ---- Building ---- */

/* Shannon expansion on the last input, with the special cases that give AND, OR and XOR. */
static Value *build_table(Builder *builder, unsigned table, Value *const *inputs, int count) {
    if (count == 0) return constant_i32(builder->module, table & 1 ? -1 : 0);
    int half = 1 << --count;
    unsigned all = (1u << half) - 1, if_clear = table & all, if_set = table >> half & all;
    Value *base = build_table(builder, if_clear, inputs, count), *input = inputs[count];
    if (if_set == if_clear) return base;
    if (if_set == all) return build_binary(builder, OP_OR, base, input);
    Value *difference = build_table(builder, if_set ^ if_clear, inputs, count);
    return build_binary(builder, OP_XOR, base, build_binary(builder, OP_AND, difference, input));
}

/* Exchanging the halves of every group of 2, 4, 8, 16 and 32 bits reverses a word, and adding them
 * counts its bits (Warren, "Hacker's Delight", chapters 7 and 5). */
static Value *combine_halves(Builder *builder, Value *value, int level_count, bool is_reversal) {
    static const int32_t MASKS[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0x0000ffff};
    for (int level = 0; level < level_count; level++) {
        Value *lower = build_with_integer(builder, OP_AND, value, MASKS[level]);
        if (is_reversal) lower = build_with_integer(builder, OP_SHL, lower, 1 << level);
        Value *shifted = build_with_integer(builder, OP_LSHR, value, 1 << level);
        Value *upper = build_with_integer(builder, OP_AND, shifted, MASKS[level]);
        value = build_binary(builder, is_reversal ? OP_OR : OP_ADD, lower, upper);
    }
    return value;
}

static Value *build_popcount(Builder *builder, Value *value) {
    Value *byte_counts = combine_halves(builder, value, 3, false);
    Value *prefix_sums = build_with_integer(builder, OP_MUL, byte_counts, 0x01010101);
    return build_with_integer(builder, OP_LSHR, prefix_sums, 24);
}

/* The mask is omitted if it clears only bits that are zero anyway. No input is negative. */
static Value *build_term(Builder *builder, FormulaKind kind, BitTerm term, Value *const *inputs) {
    Value *bits = build_table(builder, term.table, inputs, MAX_INPUTS);
    if (kind == FORMULA_REVERSED) bits = combine_halves(builder, bits, 5, true);
    bits = build_with_integer(builder, term.shift >= 0 ? OP_SHL : OP_LSHR, bits,
                              MAX(term.shift, -term.shift));
    uint32_t possible = term.table & 1 ? UINT32_MAX : kind == FORMULA_REVERSED ? ~1u : INT32_MAX;
    possible = term.shift >= 0 ? possible << term.shift : possible >> -term.shift;
    return possible & ~term.mask ? build_with_integer(builder, OP_AND, bits, term.mask) : bits;
}

static Value *build_scan(Builder *builder, const BitFormula *formula, Value *input) {
    Value *lowest_bit = build_binary(builder, OP_AND, input, build_negate(builder, input));
    if (formula->kind == FORMULA_LOWEST_BIT)
        return build_with_integer(builder, OP_MUL, lowest_bit, formula->constant);
    Value *zero_count = build_floor_log2(builder, lowest_bit);
    if (formula->kind == FORMULA_ODD_PART) return build_binary(builder, OP_LSHR, input, zero_count);
    return build_with_integer(builder, OP_ADD, zero_count, formula->constant);
}

Value *bit_formula_build(Builder *builder, const BitFormula *formula, Value *const *inputs) {
    if (formula->kind >= FORMULA_TRAILING_ZEROS) return build_scan(builder, formula, inputs[0]);
    Value *result = constant_i32(builder->module, (int32_t)formula->constant);
    for (int i = 0; i < formula->term_count; i++)
        result = build_binary(builder, OP_OR, result,
                              build_term(builder, formula->kind, formula->terms[i], inputs));
    if (formula->kind >= FORMULA_POPCOUNT) result = build_popcount(builder, result);
    return formula->kind == FORMULA_PARITY ? build_with_integer(builder, OP_AND, result, 1)
                                           : result;
}
