/* AVX2: vectors of four or eight lanes of i32, float or i1.
 *
 * A lane of a mask (a vector of i1) is 32 bits that are all ones or all zeros, which is what
 * comparisons give and blends take. */
#include "backend/x86_64/rules.h"

enum { ODD_LANES = 0xaa, COPY_ODD_LANES = 0xf5 }; /* immediates of vpblendd and vpshufd */

static bool is_mask(const Type *type) {
    return type_get_lane(type) == &type_i1;
}

static bool is_legal_type(const Type *type) {
    return !type_is_vector(type) || ((type->count == 4 || type->count == 8) &&
                                     (type_get_width(type) == 32 || is_mask(type)));
}

bool x86_is_legal_vector_instr(const Instr *instr) {
    const Type *type = instr->value.type;
    if (!is_legal_type(type)) return false;
    FOR_EACH_OPERAND (operand, instr)
        if (!is_legal_type(operand->value->type)) return false;
    const Type *source = instr_operand(instr, 0)->type;
    switch (instr->opcode) {
    case OP_UDIV:
    case OP_UREM:
    case OP_FREM:
    case OP_UITOFP:
    case OP_FPTOUI: return false;
    case OP_ICMP: return !is_mask(source);
    case OP_BITCAST:
        return type == &type_i8 || type_get_lane_count(source) == type_get_lane_count(type);
    case OP_SITOFP:
    case OP_FPTOSI: return !is_mask(source) && !is_mask(type);
    case OP_AND:
    case OP_OR:
    case OP_XOR: return true;
    default: return !is_mask(type) || !opcode_has(instr->opcode, TRAIT_ARITHMETIC);
    }
}

/* ---- Constants ---- */

/* Whether it is a constant with the same bits in every lane. */
static bool match_uniform(const Value *value, Bits *bits) {
    const Constant *constant = as_constant(value);
    if (!constant) return false;
    *bits = constant->lanes[0];
    for (int lane = 1; lane < value->type->count; lane++)
        if (constant->lanes[lane] != *bits) return false;
    return true;
}

static bool is_uniform_value(const Value *value, Bits bits) {
    Bits found;
    return match_uniform(value, &found) && found == bits;
}

Operand x86_select_vector_constant(Selector *selector, const Constant *constant) {
    const Type *type = constant->value.type;
    int wide = type_is_wide(type), count = (int)type->count;
    int32_t lanes[8] = {};
    for (int i = 0; i < count; i++)
        lanes[i] = (int32_t)(is_mask(type) ? -constant->lanes[i] : constant->lanes[i]);
    if (!is_uniform_value(&constant->value, constant->lanes[0]))
        return x86_emit_unary(selector, X86_VLOAD + wide, type,
                              x86_use_pooled(selector, lanes, 4 * count));
    if (lanes[0] == 0 || lanes[0] == -1)
        return selector_compute(selector, lanes[0] ? X86_VONES + wide : X86_FZERO, type, nullptr,
                                0);
    return x86_emit_unary(selector, X86_VSPLAT + wide, type, x86_use_pooled(selector, lanes, 4));
}

/* ---- Arithmetic ---- */

static Operand emit_lanes(Selector *selector, int opcode, const Type *type, Operand left,
                          Operand right) {
    return COMPUTE(selector, opcode + type_is_wide(type), type, left, right);
}

static Operand select_lanes(Selector *selector, int opcode, Value *left, Value *right) {
    Operand first = selector_use(selector, left);
    return x86_emit_binary(selector, opcode + type_is_wide(left->type), left->type, first,
                           x86_use_source(selector, right));
}

static Operand emit_odd_lanes(Selector *selector, const Type *type, Operand source) {
    return emit_lanes(selector, X86_VSHUFFLE, type, operand_immediate(COPY_ODD_LANES), source);
}

static bool is_splat(const Value *value) {
    const Instr *shuffle = as_opcode(value, OP_SHUFFLE);
    Bits bits;
    return match_uniform(shuffle ? instr_operand(shuffle, 2) : value, &bits);
}

/* The opcode gives the whole products of the even lanes, so the odd ones need a second. */
static Operand select_high_product(Selector *selector, int opcode, Value *left, Value *right) {
    const Type *type = left->type;
    Operand a = selector_use(selector, left), b = selector_use(selector, right);
    Operand even = emit_odd_lanes(selector, type, emit_lanes(selector, opcode, type, a, b));
    if (!is_splat(left)) a = emit_odd_lanes(selector, type, a);
    if (!is_splat(right)) b = emit_odd_lanes(selector, type, b);
    Operand odd = emit_lanes(selector, opcode, type, a, b);
    return COMPUTE(selector, X86_VBLEND_BY + type_is_wide(type), type, operand_immediate(ODD_LANES),
                   even, odd);
}

/* Whether it is umulh(x, m) - (x >> 31 & m) for a uniform m: the high half of a signed x times an
 * unsigned m, as in a division by a constant. */
static bool is_signed_high_product(const Instr *difference, Bits *multiplier) {
    const Instr *high = as_opcode(instr_operand(difference, 0), OP_UMULH);
    const Instr *excess = as_opcode(instr_operand(difference, 1), OP_AND);
    const Instr *sign = high && excess ? as_opcode(instr_operand(excess, 0), OP_ASHR) : nullptr;
    return sign && instr_operand(sign, 0) == instr_operand(high, 0) &&
           is_uniform_value(instr_operand(sign, 1), 31) &&
           instr_operand(excess, 1) == instr_operand(high, 1) &&
           match_uniform(instr_operand(high, 1), multiplier);
}

/* vpmuldq reads a multiplier with its top bit set as 2^32 too small, which adding x corrects. */
static Operand select_signed_high_product(Selector *selector, const Instr *high, Bits multiplier) {
    Value *x = instr_operand(high, 0);
    Operand product = select_high_product(selector, X86_VSMUL_EVEN, x, instr_operand(high, 1));
    if (multiplier >= 0) return product;
    return emit_lanes(selector, X86_VADD, x->type, product, selector_use(selector, x));
}

/* A quotient of two i32s that is not whole is further from a whole number than a double's rounding
 * can move it, so dividing as doubles and truncating is exact. */
static Operand divide_four_lanes(Selector *selector, Operand dividend, Operand divisor) {
    const Type *doubles = type_vector(selector->module, &type_float, 8); /* as many bytes */
    dividend = COMPUTE(selector, X86_VTO_DOUBLE_WIDE, doubles, dividend);
    divisor = COMPUTE(selector, X86_VTO_DOUBLE_WIDE, doubles, divisor);
    return COMPUTE(selector, X86_VFROM_DOUBLE_WIDE, type_vector(selector->module, &type_i32, 4),
                   emit_lanes(selector, X86_VDIV_DOUBLES, doubles, dividend, divisor));
}

static Operand select_division(Selector *selector, Opcode opcode, Value *left, Value *right) {
    const Type *type = left->type, *half = type_vector(selector->module, &type_i32, 4);
    Operand a = selector_use(selector, left), b = selector_use(selector, right);
    Operand quotient = divide_four_lanes(selector, a, b);
    if (type_is_wide(type)) {
        Operand high_a = COMPUTE(selector, X86_VHIGH_HALF_WIDE, half, a);
        Operand high_b = is_splat(right) ? b : COMPUTE(selector, X86_VHIGH_HALF_WIDE, half, b);
        quotient = emit_lanes(selector, X86_VJOIN, type, quotient,
                              divide_four_lanes(selector, high_a, high_b));
    }
    if (opcode == OP_SDIV) return quotient;
    return emit_lanes(selector, X86_VSUB, type, a,
                      emit_lanes(selector, X86_VMUL, type, quotient, b));
}

static Operand select_arithmetic(Selector *selector, const Instr *instr) {
    static const int LANE_OPCODES[] = {
        [OP_ADD] = X86_VADD,   [OP_SUB] = X86_VSUB,   [OP_MUL] = X86_VMUL,   [OP_SHL] = X86_VSHL,
        [OP_LSHR] = X86_VSHR,  [OP_ASHR] = X86_VSAR,  [OP_AND] = X86_VAND,   [OP_OR] = X86_VOR,
        [OP_XOR] = X86_VXOR,   [OP_SMIN] = X86_VMIN,  [OP_SMAX] = X86_VMAX,  [OP_FADD] = X86_VFADD,
        [OP_FSUB] = X86_VFSUB, [OP_FMUL] = X86_VFMUL, [OP_FDIV] = X86_VFDIV,
    };
    Opcode opcode = instr->opcode;
    Value *left, *right;
    x86_match_operands(selector, instr, &left, &right);
    Bits bits;
    if (opcode == OP_SUB && is_signed_high_product(instr, &bits))
        return select_signed_high_product(selector, as_instr(left), bits);
    if (opcode == OP_UMULH) return select_high_product(selector, X86_VMUL_EVEN, left, right);
    if (opcode == OP_SDIV || opcode == OP_SREM)
        return select_division(selector, opcode, left, right);
    if (match_uniform(right, &bits)) {
        if (opcode == OP_MUL && is_power_of_two((uint32_t)bits)) {
            opcode = OP_SHL;
            bits = floor_log2((uint32_t)bits);
        }
        if (opcode == OP_SHL || opcode == OP_LSHR || opcode == OP_ASHR)
            return emit_lanes(selector, LANE_OPCODES[opcode] + NEXT_FORM, left->type,
                              selector_use(selector, left), operand_immediate(bits & 31));
    }
    return select_lanes(selector, LANE_OPCODES[opcode], left, right);
}

/* ---- Masks ---- */

/* A comparison's result, or its opposite if that is cheaper. */
typedef struct Mask {
    Operand operand;
    bool is_inverted;
} Mask;

/* There are only == and signed >. For unsigned, a <= b is min(a, b) == a. */
static Mask compare_lanes(Selector *selector, Comparison comparison) {
    Predicate predicate = comparison.predicate;
    if (predicate & COMPARES_FLOATS)
        return (Mask){x86_select_float_mask(selector, comparison), false};
    if (predicate_is_equality(predicate))
        return (Mask){select_lanes(selector, X86_VEQUAL, comparison.left, comparison.right),
                      predicate == ICMP_NE};
    bool is_unsigned = predicate_is_unsigned(predicate);
    bool is_inverted = !(predicate & OUTCOME_EQUAL) == is_unsigned;
    if (is_inverted) comparison = comparison_negate(comparison);
    if (comparison.predicate == ICMP_SLT || comparison.predicate == ICMP_UGE)
        comparison = comparison_swap(comparison);
    Operand mask = select_lanes(selector, is_unsigned ? X86_VUMIN : X86_VGREATER, comparison.left,
                                comparison.right);
    if (is_unsigned)
        mask = emit_lanes(selector, X86_VEQUAL, comparison.left->type, mask,
                          selector_use(selector, comparison.left));
    return (Mask){mask, is_inverted};
}

static Operand select_comparison(Selector *selector, const Instr *compare) {
    const Type *type = compare->value.type;
    Mask mask = compare_lanes(selector, comparison_from_instr(compare));
    if (!mask.is_inverted) return mask.operand;
    return emit_lanes(selector, X86_VXOR, type, mask.operand,
                      selector_use(selector, constant_integer(selector->module, type, 1)));
}

/* For a user that accepts an inverted mask at no cost. */
static Mask select_mask(Selector *selector, Value *condition, const Type *type) {
    if (!type_is_vector(condition->type))
        return (Mask){x86_select_splat(selector, type, condition), false};
    const Instr *compare = match_foldable(selector, condition, OP_ICMP);
    const Instr *inverse = match_foldable(selector, condition, OP_XOR);
    if (compare) return compare_lanes(selector, comparison_from_instr(compare));
    if (inverse && is_uniform_value(instr_operand(inverse, 1), 1))
        return (Mask){selector_use(selector, instr_operand(inverse, 0)), true};
    return (Mask){selector_use(selector, condition), false};
}

static Operand emit_masked_value(Selector *selector, Mask mask, Value *value) {
    int opcode = (mask.is_inverted ? X86_VANDN : X86_VAND) + type_is_wide(value->type);
    return x86_emit_binary(selector, opcode, value->type, mask.operand,
                           x86_use_source(selector, value));
}

/* vpandn inverts one operand at no cost. */
static Operand select_conjunction(Selector *selector, const Instr *instr) {
    const Type *type = instr->value.type;
    Mask left = select_mask(selector, instr_operand(instr, 0), type);
    if (left.is_inverted) return emit_masked_value(selector, left, instr_operand(instr, 1));
    Mask right = select_mask(selector, instr_operand(instr, 1), type);
    return emit_lanes(selector, right.is_inverted ? X86_VANDN : X86_VAND, type, right.operand,
                      left.operand);
}

static Operand select_blend(Selector *selector, const Instr *instr) {
    const Type *type = instr->value.type;
    Value *condition = instr_operand(instr, 0);
    Value *if_true = instr_operand(instr, 1), *if_false = instr_operand(instr, 2);
    if (as_opcode(condition, OP_FCMP)) {
        Comparison comparison = comparison_from_instr(as_instr(condition));
        Operand extremum = x86_select_float_extremum(selector, comparison, if_true, if_false);
        if (extremum.kind != OPERAND_NONE) return extremum;
    }
    Mask mask = select_mask(selector, condition, type);
    if (is_uniform_value(if_false, 0)) return emit_masked_value(selector, mask, if_true);
    if (is_uniform_value(if_true, 0))
        return emit_masked_value(selector, (Mask){mask.operand, !mask.is_inverted}, if_false);
    Operand operands[] = {mask.operand,
                          selector_use(selector, mask.is_inverted ? if_true : if_false)};
    return x86_compute(selector, X86_VBLEND + type_is_wide(type), type, operands, 2,
                       x86_use_source(selector, mask.is_inverted ? if_false : if_true));
}

/* ---- Casts and masked accesses ---- */

static Operand select_cast(Selector *selector, const Instr *cast) {
    const Type *type = cast->value.type;
    Value *source = instr_operand(cast, 0);
    if (cast->opcode == OP_SITOFP || cast->opcode == OP_FPTOSI) {
        int opcode = cast->opcode == OP_SITOFP ? X86_VTO_FLOAT : X86_VFROM_FLOAT;
        return x86_emit_unary(selector, opcode + type_is_wide(type), type,
                              x86_use_source(selector, source));
    }
    Operand lanes = selector_use(selector, source), top = operand_immediate(31);
    if (type == &type_i8) /* a bit for each lane of a mask */
        return COMPUTE(selector, X86_MOVSX, type, COMPUTE(selector, X86_VSIGNS_WIDE, type, lanes));
    if (cast->opcode == OP_ZEXT) return emit_lanes(selector, X86_VSHR_BY, type, lanes, top);
    if (cast->opcode != OP_TRUNC) return lanes;
    lanes = emit_lanes(selector, X86_VSHL_BY, type, lanes, top);
    return emit_lanes(selector, X86_VSAR_BY, type, lanes, top);
}

static Operand select_masked_access(Selector *selector, const Instr *instr) {
    const Type *type = instr_get_accessed_type(instr);
    Operand mask = selector_use(selector, instr_operand(instr, instr->operand_count - 1));
    Source memory = x86_use_memory(selector, match_address(selector, instr));
    if (instr->opcode == OP_MASKED_LOAD)
        return x86_emit_binary(selector, X86_VLOAD_MASKED + type_is_wide(type), type, mask, memory);
    Operand operands[] = {selector_use(selector, instr_operand(instr, 0)), mask};
    x86_emit(selector, X86_VSTORE_MASKED + type_is_wide(type), operands, 2, memory);
    return operand_none();
}

Operand x86_select_vector_instr(Selector *selector, Instr *instr) {
    switch (instr->opcode) {
    case OP_FNEG:
        return select_lanes(selector, X86_VXOR, instr_operand(instr, 0),
                            constant_floating(selector->module, instr->value.type, -0.0));
    case OP_ICMP:
    case OP_FCMP: return select_comparison(selector, instr);
    case OP_SELECT: return select_blend(selector, instr);
    case OP_EXTRACT: return x86_select_extract(selector, instr);
    case OP_INSERT: return x86_select_insert(selector, instr);
    case OP_SHUFFLE: return x86_select_shuffle(selector, instr);
    case OP_MASKED_LOAD:
    case OP_MASKED_STORE: return select_masked_access(selector, instr);
    default:
        if (instr->opcode == OP_AND && is_mask(instr->value.type))
            return select_conjunction(selector, instr);
        if (opcode_has(instr->opcode, TRAIT_CAST)) return select_cast(selector, instr);
        return select_arithmetic(selector, instr);
    }
}
