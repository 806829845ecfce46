/* Arithmetic and casts on RISC-V. */
#include "backend/riscv64/rules.h"

Operand riscv_use_source(Selector *selector, Value *value) {
    bool is_zero = as_constant(value) && !as_constant(value)->bits;
    if (is_zero && type_get_register_class(value->type) == CLASS_INTEGER)
        return operand_register(RV_ZERO);
    return selector_use(selector, value);
}

/* For an instruction that reads only the low 32 bits of an i32. */
static Operand use_low_word(Selector *selector, Value *value) {
    const Instr *trunc =
        value->type == &type_i32 ? match_foldable(selector, value, OP_TRUNC) : nullptr;
    return riscv_use_source(selector, trunc ? instr_operand(trunc, 0) : value);
}

Operand riscv_emit(Selector *selector, int opcode, Operand left, Operand right) {
    return COMPUTE(selector, opcode, &type_i64, left, right);
}

Operand riscv_emit_with_constant(Selector *selector, int opcode, int immediate_opcode, Operand left,
                                 int64_t right) {
    if (fits_signed(right, RV_IMMEDIATE_BITS))
        return riscv_emit(selector, immediate_opcode, left, operand_immediate(right));
    return riscv_emit(selector, opcode, left, selector_use_integer(selector, right));
}

static Operand emit_shift(Selector *selector, int opcode, Operand source, int amount) {
    return riscv_emit(selector, opcode, source, operand_immediate(amount));
}

/* ---- Multiplying by a constant ---- */

static bool has_shift_and_add(const Selector *selector, uint64_t scale) {
    return selector->costs.has_shift_and_add && (scale == 2 || scale == 4 || scale == 8);
}

/* A multiply takes three cycles but only one issue slot, so it is replaced by at most two other
 * instructions. */
static Operand emit_multiply(Selector *selector, bool is_wide, Operand source, int64_t factor) {
    uint64_t bits = is_wide ? (uint64_t)factor : (uint32_t)factor;
    if (is_power_of_two(bits))
        return emit_shift(selector, RV_SLLIW + is_wide, source, floor_log2(bits));
    if (factor == -1)
        return riscv_emit(selector, RV_SUBW + is_wide, operand_register(RV_ZERO), source);
    if (is_wide && has_shift_and_add(selector, bits - 1))
        return riscv_emit(selector, RV_SH1ADD + floor_log2(bits - 1) - 1, source, source);
    if (bits && (is_power_of_two(bits - 1) || is_power_of_two(bits + 1))) {
        bool adds = is_power_of_two(bits - 1);
        Operand shifted =
            emit_shift(selector, RV_SLLI, source, floor_log2(adds ? bits - 1 : bits + 1));
        return riscv_emit(selector, (adds ? RV_ADDW : RV_SUBW) + is_wide, shifted, source);
    }
    return riscv_emit(selector, RV_MULW + is_wide, source, selector_use_integer(selector, factor));
}

Operand riscv_add_scaled(Selector *selector, Operand base, Operand index, int64_t scale) {
    if (has_shift_and_add(selector, (uint64_t)scale))
        return riscv_emit(selector, RV_SH1ADD + floor_log2((uint64_t)scale) - 1, index, base);
    if (scale != 1) index = emit_multiply(selector, true, index, scale);
    return riscv_emit(selector, RV_ADD, base, index);
}

/* ---- Binary operations ---- */

typedef struct BinaryRule {
    int opcode, immediate_opcode; /* the second is 0 if there is none */
    bool has_two_widths;
} BinaryRule;

static const BinaryRule BINARY_RULES[] = {
    [OP_ADD] = {RV_ADDW, RV_ADDIW, true},  [OP_SUB] = {RV_SUBW, 0, true},
    [OP_MUL] = {RV_MULW, 0, true},         [OP_UMULH] = {RV_MULHU, 0, false},
    [OP_SDIV] = {RV_DIVW, 0, true},        [OP_UDIV] = {RV_DIVUW, 0, true},
    [OP_SREM] = {RV_REMW, 0, true},        [OP_UREM] = {RV_REMUW, 0, true},
    [OP_SHL] = {RV_SLLW, RV_SLLIW, true},  [OP_LSHR] = {RV_SRLW, RV_SRLIW, true},
    [OP_ASHR] = {RV_SRAW, RV_SRAIW, true}, [OP_AND] = {RV_AND, RV_ANDI, false},
    [OP_OR] = {RV_OR, RV_ORI, false},      [OP_XOR] = {RV_XOR, RV_XORI, false},
    [OP_FADD] = {RV_FADD_S, 0, true},      [OP_FSUB] = {RV_FSUB_S, 0, true},
    [OP_FMUL] = {RV_FMUL_S, 0, true},      [OP_FDIV] = {RV_FDIV_S, 0, true},
};

int riscv_get_binary_opcode(Opcode opcode, const Type *type) {
    const BinaryRule *rule = &BINARY_RULES[opcode];
    return rule->opcode + (rule->has_two_widths && type_is_wide(type));
}

static Operand use_binary_source(Selector *selector, Opcode opcode, Value *value) {
    return BINARY_RULES[opcode].has_two_widths ? use_low_word(selector, value)
                                               : riscv_use_source(selector, value);
}

/* Two shifts that are one, or need one fewer, because a register has 32 more bits than an i32:
 * they are copies of its sign, and the way to clear them is to shift them out. */
static Operand fuse_shifts(Selector *selector, Opcode opcode, const Value *left, int amount) {
    const Instr *sign = as_opcode(left, OP_ASHR),
                *extension = match_foldable(selector, left, OP_ZEXT);
    if (opcode == OP_LSHR && amount > 0 && left->type == &type_i32 && sign &&
        value_is_integer(instr_operand(sign, 1), 31))
        return emit_shift(selector, RV_SRLI, riscv_use_source(selector, instr_operand(sign, 0)),
                          32 + amount);
    Value *word = extension ? instr_operand(extension, 0) : nullptr;
    if (opcode != OP_SHL || amount > 32 || !word || word->type != &type_i32 ||
        is_known_non_negative(word) || match_load(selector, word))
        return operand_none();
    Operand high = emit_shift(selector, RV_SLLI, use_low_word(selector, word), 32);
    return emit_shift(selector, RV_SRLI, high, 32 - amount);
}

static Operand select_binary_with_constant(Selector *selector, Opcode opcode, Value *left,
                                           int64_t right) {
    const Type *type = left->type;
    if (opcode == OP_SUB) {
        opcode = OP_ADD;
        right = bits_wrap(type->kind, -(uint64_t)right);
    }
    if (opcode == OP_SHL || opcode == OP_LSHR || opcode == OP_ASHR) {
        right &= type_get_width(type) - 1;
        Operand fused = fuse_shifts(selector, opcode, left, (int)right);
        if (fused.kind != OPERAND_NONE) return fused;
    }
    /* A mask without the sign bit clears the upper half, whatever was there. */
    Operand source = opcode == OP_AND && right >= 0 ? use_low_word(selector, left)
                                                    : use_binary_source(selector, opcode, left);
    if (opcode == OP_MUL) return emit_multiply(selector, type_is_wide(type), source, right);
    const BinaryRule *rule = &BINARY_RULES[opcode];
    int wide = rule->has_two_widths && type_is_wide(type);
    if (!rule->immediate_opcode)
        return riscv_emit(selector, rule->opcode + wide, source,
                          selector_use_integer(selector, right));
    return riscv_emit_with_constant(selector, rule->opcode + wide, rule->immediate_opcode + wide,
                                    source, right);
}

/* What Zba and Zbb do in one instruction: left + right * 2, 4 or 8, and left & ~right. */
static bool fuse_right_operand(Selector *selector, Opcode opcode, Value *left, Value *right,
                               Operand *result) {
    const Instr *inverse = match_foldable(selector, right, OP_XOR);
    Value *inner;
    int64_t scale;
    if (opcode == OP_ADD && right->type == &type_i64 && match_scaled(right, &inner, &scale) &&
        has_shift_and_add(selector, (uint64_t)scale)) {
        Operand base = riscv_use_source(selector, left);
        *result = riscv_add_scaled(selector, base, riscv_use_source(selector, inner), scale);
        return true;
    }
    if (opcode == OP_AND && (selector->options->extensions & RV_ZBB) && inverse &&
        value_is_integer(instr_operand(inverse, 1), -1)) {
        Operand kept = riscv_use_source(selector, left);
        *result = riscv_emit(selector, RV_ANDN, kept,
                             riscv_use_source(selector, instr_operand(inverse, 0)));
        return true;
    }
    return false;
}

Operand riscv_select_arithmetic(Selector *selector, Instr *instr) {
    const Type *type = instr->value.type;
    Opcode opcode = instr->opcode;
    if (opcode == OP_FNEG)
        return COMPUTE(selector, RV_FNEG_S + type_is_wide(type), type,
                       selector_use(selector, instr_operand(instr, 0)));
    Value *left, *right;
    int64_t number;
    Operand result;
    match_operands(instr, &left, &right);
    if (match_integer(right, &number))
        return select_binary_with_constant(selector, opcode, left, number);
    if (selector->options->extensions &&
        (fuse_right_operand(selector, opcode, left, right, &result) ||
         fuse_right_operand(selector, opcode, right, left, &result)))
        return result;
    Operand first = use_binary_source(selector, opcode, left);
    return COMPUTE(selector, riscv_get_binary_opcode(opcode, type), type, first,
                   use_binary_source(selector, opcode, right));
}

/* ---- Casts ---- */

bool riscv_fits_word(const Value *value) {
    const Instr *instr = as_instr(value);
    if (!instr || instr->opcode == OP_SEXT) return instr != nullptr;
    int64_t right;
    if (instr->operand_count != 2 || !match_integer(instr_operand(instr, 1), &right)) return false;
    switch (instr->opcode) {
    case OP_ASHR: return right >= 32 && right < 64;
    case OP_LSHR: return right > 32 && right < 64;
    case OP_AND:
    case OP_UMULH:
    case OP_SREM:
    case OP_UREM: return right >= 0 && right <= INT32_MAX;
    default: return false;
    }
}

static Operand emit_truncation(Selector *selector, Operand source, int width) {
    if (width == 1) return riscv_emit(selector, RV_ANDI, source, operand_immediate(1));
    if (width == 32) return COMPUTE(selector, RV_SEXT_W, &type_i64, source);
    return emit_shift(selector, RV_SRAI, emit_shift(selector, RV_SLLI, source, 64 - width),
                      64 - width);
}

static Operand emit_zero_extension(Selector *selector, Operand source, int width) {
    if (width == 1) return source;
    if (width == 8) return riscv_emit(selector, RV_ANDI, source, operand_immediate(UINT8_MAX));
    if (width == 32 && (selector->options->extensions & RV_ZBA))
        return COMPUTE(selector, RV_ZEXT_W, &type_i64, source);
    return emit_shift(selector, RV_SRLI, emit_shift(selector, RV_SLLI, source, 64 - width),
                      64 - width);
}

Operand riscv_select_cast(Selector *selector, Opcode opcode, Operand source, const Type *from,
                          const Type *to) {
    int from_wide = type_is_wide(from), to_wide = type_is_wide(to);
    switch (opcode) {
    case OP_TRUNC: return emit_truncation(selector, source, type_get_width(to));
    case OP_ZEXT: return emit_zero_extension(selector, source, type_get_width(from));
    case OP_SEXT:
        if (from != &type_i1) return source;
        return riscv_emit(selector, RV_SUB, operand_register(RV_ZERO), source);
    case OP_SITOFP: return COMPUTE(selector, RV_FCVT_S_W + 2 * from_wide + to_wide, to, source);
    case OP_FPTOSI: return COMPUTE(selector, RV_FCVT_W_S + 2 * from_wide + to_wide, to, source);
    case OP_BITCAST:
        return COMPUTE(selector, (type_is_floating(to) ? RV_FMV_W_X : RV_FMV_X_W) + to_wide, to,
                       source);
    default: return COMPUTE(selector, RV_FCVT_S_D + to_wide, to, source);
    }
}
