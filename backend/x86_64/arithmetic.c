/* Scalar arithmetic and casts on x86-64. */
#include "backend/x86_64/rules.h"

static Operand emit_with_immediate(Selector *selector, int opcode, const Type *type, Operand left,
                                   int64_t right) {
    return COMPUTE(selector, opcode + type_is_wide(type), type, left, operand_immediate(right));
}

static Operand emit_lea(Selector *selector, const Type *type, Operand base, Operand index,
                        int64_t scale) {
    return x86_emit_unary(selector, X86_LEA + type_is_wide(type), type,
                          source_from_address(base, index, scale));
}

/* An immediate, or else as x86_use_source. */
static Source use_any_source(Selector *selector, Value *value) {
    return x86_is_immediate(value) ? source_from_operand(x86_use_operand(selector, value))
                                   : x86_use_source(selector, value);
}

/* ---- Multiplying by a constant ---- */

static bool is_lea_factor(int64_t factor) {
    return factor == 2 || factor == 3 || factor == 5 || factor == 9;
}

/* imul takes three cycles, so it is replaced by up to two instructions of one cycle each. */
Operand x86_multiply(Selector *selector, const Type *type, Operand source, int64_t factor) {
    int wide = type_is_wide(type);
    if (is_lea_factor(factor)) return emit_lea(selector, type, source, source, factor - 1);
    if (factor > 0 && is_power_of_two((uint64_t)factor))
        return emit_with_immediate(selector, X86_SHL, type, source, floor_log2((uint64_t)factor));
    if (factor == -1) return COMPUTE(selector, X86_NEG + wide, type, source);
    for (int64_t first = 3; first <= 9 && factor > 0; first = 2 * first - 1) {
        int64_t cofactor = factor / first;
        if (factor % first == 0 && (is_lea_factor(cofactor) || is_power_of_two((uint64_t)cofactor)))
            return x86_multiply(selector, type, x86_multiply(selector, type, source, first),
                                cofactor);
    }
    uint64_t bits = (uint64_t)factor;
    if (factor > 1 && (is_power_of_two(bits - 1) || is_power_of_two(bits + 1))) {
        bool adds = is_power_of_two(bits - 1);
        Operand shifted = emit_with_immediate(selector, X86_SHL, type, source,
                                              floor_log2(adds ? bits - 1 : bits + 1));
        return COMPUTE(selector, (adds ? X86_SUM : X86_SUB) + wide, type, shifted, source);
    }
    if (fits_signed(factor, 32))
        return COMPUTE(selector, X86_IMUL_BY + wide, type, operand_immediate(factor), source);
    return COMPUTE(selector, X86_IMUL + wide, type, source, selector_use_integer(selector, factor));
}

/* ---- Sums ---- */

static bool match_index(const Selector *selector, const Value *value, Value **index,
                        int64_t *scale) {
    return (match_foldable(selector, value, OP_SHL) || match_foldable(selector, value, OP_MUL)) &&
           match_scaled(value, index, scale) && (*scale == 2 || *scale == 4 || *scale == 8);
}

/* left + right + offset, where either may be scaled. */
static Operand select_lea(Selector *selector, Value *left, Value *right, int64_t offset) {
    Value *index;
    int64_t scale;
    if (match_index(selector, left, &index, &scale)) {
        left = right;
    } else if (!match_index(selector, right, &index, &scale)) {
        index = right;
        scale = 1;
    }
    Operand base = selector_use(selector, left);
    base.value = offset;
    return emit_lea(selector, left->type, base, selector_use(selector, index), scale);
}

/* a * 10 + b is two leas: b + (a * 5) * 2. Returns OPERAND_NONE for any other `product`. */
static Operand select_multiply_add(Selector *selector, Value *product, Value *addend) {
    Value *source;
    int64_t factor;
    if (!match_foldable(selector, product, OP_MUL) || !match_scaled(product, &source, &factor) ||
        factor <= 0)
        return operand_none();
    int64_t scale = factor & -factor;
    if (scale < 2 || scale > 8 || !is_lea_factor(factor / scale)) return operand_none();
    Operand index =
        x86_multiply(selector, source->type, selector_use(selector, source), factor / scale);
    return emit_lea(selector, source->type, selector_use(selector, addend), index, scale);
}

static Operand select_add(Selector *selector, Value *left, Value *right) {
    const Type *type = left->type;
    const Instr *inner = match_foldable(selector, left, OP_ADD);
    Value *index;
    int64_t scale;
    if (x86_is_immediate(right)) {
        int64_t offset = as_constant(right)->bits;
        if (inner && !match_load(selector, instr_operand(inner, 0)) &&
            !match_load(selector, instr_operand(inner, 1)))
            return select_lea(selector, instr_operand(inner, 0), instr_operand(inner, 1), offset);
        if (match_index(selector, left, &index, &scale))
            return emit_lea(selector, type, operand_make(OPERAND_NONE, 0, offset),
                            selector_use(selector, index), scale);
    } else if (match_index(selector, left, &index, &scale) ||
               match_index(selector, right, &index, &scale)) {
        return select_lea(selector, left, right, 0);
    } else {
        Operand sum = select_multiply_add(selector, left, right);
        if (sum.kind == OPERAND_NONE) sum = select_multiply_add(selector, right, left);
        if (sum.kind != OPERAND_NONE) return sum;
    }
    Operand first = selector_use(selector, left);
    Source second = use_any_source(selector, right);
    return x86_emit_binary(selector, (second.effects ? X86_ADD : X86_SUM) + type_is_wide(type),
                           type, first, second);
}

/* ---- Other operations ---- */

static const int BINARY_OPCODES[] = {
    [OP_ADD] = X86_ADD,   [OP_SUB] = X86_SUB,   [OP_MUL] = X86_IMUL,  [OP_SDIV] = X86_IDIV,
    [OP_UDIV] = X86_DIV,  [OP_SREM] = X86_IDIV, [OP_UREM] = X86_DIV,  [OP_SHL] = X86_SHL,
    [OP_LSHR] = X86_SHR,  [OP_ASHR] = X86_SAR,  [OP_AND] = X86_AND,   [OP_OR] = X86_OR,
    [OP_XOR] = X86_XOR,   [OP_UMULH] = X86_MUL, [OP_FADD] = X86_FADD, [OP_FSUB] = X86_FSUB,
    [OP_FMUL] = X86_FMUL, [OP_FDIV] = X86_FDIV,
};

/* These take their left operand in rax, and leave a result in each of rax and rdx. */
static Operand select_double_width(Selector *selector, int opcode, Value *left, Value *right,
                                   Register kept) {
    Operand operands[2];
    operands[1] = operand_fixed_use(selector_use(selector, left).id, RAX);
    Source source = x86_use_source(selector, right);
    operands[0] = operand_fixed_definition(selector_create_temporary(selector, left->type), kept);
    x86_emit(selector, opcode, operands, 2, source)->clobbers =
        REGISTER_BIT(RAX) | REGISTER_BIT(RDX);
    return operand_register(operands[0].id);
}

static Operand select_shift(Selector *selector, int opcode, Value *left, Value *right) {
    const Type *type = left->type;
    int64_t amount;
    if (match_integer(right, &amount))
        return COMPUTE(selector, opcode, type, selector_use(selector, left),
                       operand_immediate(amount & (type_get_width(type) - 1)));
    Operand count = selector_use(selector, right);
    return x86_emit_binary(selector, opcode + NEXT_FORM, type, count,
                           x86_use_source(selector, left));
}

static Operand select_float_negation(Selector *selector, Value *value) {
    const Type *type = value->type;
    uint64_t sign[2] = {(uint64_t)1 << (type_get_width(type) - 1)};
    Operand source = selector_use(selector, value);
    return x86_emit_binary(selector, X86_FXOR + type_is_wide(type), type, source,
                           x86_use_pooled(selector, sign, sizeof sign));
}

/* The x in `value` = ~x, or nullptr. */
static Value *match_inverse(const Selector *selector, const Value *value) {
    const Instr *inverse = match_foldable(selector, value, OP_XOR);
    int64_t ones = value->type == &type_i1 ? 1 : -1;
    bool inverts = inverse && value_is_integer(instr_operand(inverse, 1), ones);
    return inverts ? instr_operand(inverse, 0) : nullptr;
}

Operand x86_select_arithmetic(Selector *selector, Instr *instr) {
    if (instr->opcode == OP_FNEG) return select_float_negation(selector, instr_operand(instr, 0));
    const Type *type = instr->value.type;
    int wide = type_is_wide(type), opcode = BINARY_OPCODES[instr->opcode] + wide;
    Value *left, *right;
    int64_t number;
    x86_match_operands(selector, instr, &left, &right);
    switch (instr->opcode) {
    case OP_ADD: return select_add(selector, left, right);
    case OP_SUB:
        if (value_is_integer(left, 0))
            return COMPUTE(selector, X86_NEG + wide, type, selector_use(selector, right));
        if (!match_integer(right, &number)) break;
        return select_add(selector, left,
                          constant_integer(selector->module, type, (int64_t)-(uint64_t)number));
    case OP_MUL:
        if (!match_integer(right, &number)) break;
        return x86_multiply(selector, type, selector_use(selector, left), number);
    case OP_AND:
        if (match_inverse(selector, left) || match_inverse(selector, right)) {
            bool is_left = match_inverse(selector, left) != nullptr;
            Operand cleared =
                selector_use(selector, match_inverse(selector, is_left ? left : right));
            return x86_emit_binary(selector, X86_ANDN + wide, type, cleared,
                                   x86_use_source(selector, is_left ? right : left));
        }
        break;
    case OP_SDIV:
    case OP_UDIV: return select_double_width(selector, opcode, left, right, RAX);
    case OP_SREM:
    case OP_UREM:
    case OP_UMULH: return select_double_width(selector, opcode, left, right, RDX);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return select_shift(selector, opcode, left, right);
    default: break;
    }
    Operand first = selector_use(selector, left);
    return x86_emit_binary(selector, opcode, type, first, use_any_source(selector, right));
}

bool x86_select_memory_update(Selector *selector, const Instr *store) {
    const Instr *update = as_instr(instr_operand(store, 0));
    if (!update || !match_foldable(selector, &update->value, update->opcode)) return false;
    Opcode opcode = update->opcode;
    const Type *type = update->value.type;
    bool has_form = opcode == OP_ADD || opcode == OP_SUB || (opcode >= OP_AND && opcode <= OP_XOR);
    if (!has_form || (type != &type_i32 && type != &type_i64)) return false;
    for (int side = 0; side < (opcode == OP_SUB ? 1 : 2); side++) {
        const Instr *load = match_load(selector, instr_operand(update, side));
        if (!load || instr_get_address(load) != instr_get_address(store)) continue;
        Operand change = x86_use_operand(selector, instr_operand(update, !side));
        x86_emit(selector, BINARY_OPCODES[opcode] + NEXT_FORM + type_is_wide(type), &change, 1,
                 x86_use_memory(selector, match_address(selector, store)));
        return true;
    }
    return false;
}

Operand x86_select_cast(Selector *selector, Opcode opcode, Operand source, const Type *from,
                        const Type *to) {
    int from_wide = type_is_wide(from), to_wide = type_is_wide(to);
    switch (opcode) {
    case OP_TRUNC:
        if (to == &type_i1) return emit_with_immediate(selector, X86_AND, to, source, 1);
        return to == &type_i32 ? source
                               : COMPUTE(selector, X86_MOVSX + (to == &type_i16), to, source);
    case OP_ZEXT:
        if (from == &type_i1) return source;
        return COMPUTE(selector, from == &type_i32 ? X86_MOV : X86_MOVZX + (from == &type_i16), to,
                       source);
    case OP_SEXT:
        if (from == &type_i1) return COMPUTE(selector, X86_NEG + to_wide, to, source);
        return to_wide ? COMPUTE(selector, X86_MOVSLQ, to, source) : source;
    case OP_SITOFP:
        return COMPUTE(selector, (to_wide ? X86_TO_DOUBLE : X86_TO_FLOAT) + from_wide, to, source);
    case OP_FPTOSI:
        return COMPUTE(selector, (from_wide ? X86_FROM_DOUBLE : X86_FROM_FLOAT) + to_wide, to,
                       source);
    case OP_BITCAST:
        return COMPUTE(selector, (type_is_floating(to) ? X86_MOVD_IN : X86_MOVD_OUT) + to_wide, to,
                       source);
    default: return COMPUTE(selector, X86_FRESIZE + to_wide, to, source);
    }
}
