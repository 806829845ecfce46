/* AVX2: moving values between lanes, and between vectors and scalars.
 *
 * Any shuffle is a permutation of each of its sources, and a blend of the two results. The common
 * ones need less: a splat, one half of a vector, or a permutation within each half.
 *
 * The low lanes of a register can be read as a narrower vector or as a float, and a narrow vector
 * as the low half of a wide one whose other half is never read. */
#include "backend/x86_64/rules.h"

enum { HALF = 4, ANY_LANE = -1 };

static int get_constant_lane(const Instr *instr, int operand) {
    int count = (int)instr_operand(instr, 0)->type->count;
    return (int)(as_constant(instr_operand(instr, operand))->bits & (count - 1));
}

static const Type *get_half_type(const Selector *selector) {
    return type_vector(selector->module, &type_i32, HALF);
}

Operand x86_select_splat(Selector *selector, const Type *type, Value *scalar) {
    Source source = x86_use_source(selector, scalar);
    if (!source.effects && type_is_integer(scalar->type)) {
        Operand bits = source.parts[0];
        if (scalar->type == &type_i1) bits = COMPUTE(selector, X86_NEG, &type_i32, bits);
        source = source_from_operand(COMPUTE(selector, X86_MOVD_IN, &type_float, bits));
    }
    return x86_emit_unary(selector, X86_VSPLAT + type_is_wide(type), type, source);
}

Operand x86_select_extract(Selector *selector, const Instr *instr) {
    const Type *type = instr->value.type;
    int lane = get_constant_lane(instr, 1);
    Operand source = selector_use(selector, instr_operand(instr, 0));
    if (lane >= HALF)
        source = COMPUTE(selector, X86_VHIGH_HALF_WIDE, get_half_type(selector), source);
    if (lane % HALF)
        source =
            COMPUTE(selector, X86_VSHUFFLE, &type_float, operand_immediate(lane % HALF), source);
    if (type == &type_float) return COMPUTE(selector, X86_VMOVE, type, source);
    source = COMPUTE(selector, X86_MOVD_OUT, type, source);
    return type == &type_i1 ? x86_select_cast(selector, OP_TRUNC, source, &type_i32, type) : source;
}

Operand x86_select_insert(Selector *selector, const Instr *instr) {
    const Type *type = instr->value.type;
    Value *others = instr_operand(instr, 0);
    Operand splat = x86_select_splat(selector, type, instr_operand(instr, 1));
    if (others->kind == VALUE_UNDEF) return splat;
    return COMPUTE(selector, X86_VBLEND_BY + type_is_wide(type), type,
                   operand_immediate(1 << get_constant_lane(instr, 2)),
                   selector_use(selector, others), splat);
}

/* Whether every lane that matters is taken from `start` + `step` * its own index. */
static bool is_progression(const int *lanes, int count, int start, int step) {
    for (int i = 0; i < count; i++)
        if (lanes[i] != ANY_LANE && lanes[i] != start + step * i) return false;
    return true;
}

/* The immediate of a vpshufd, which permutes both halves alike; or -1 if there is none. */
static int match_in_half_shuffle(const int *lanes, int count) {
    int control = 0;
    for (int i = 0; i < count; i++)
        if (lanes[i] != ANY_LANE) control |= lanes[i] % HALF << 2 * (i % HALF);
    for (int i = 0; i < count; i++) {
        int source_lane = i / HALF * HALF + (control >> 2 * (i % HALF) & 3);
        if (lanes[i] != ANY_LANE && lanes[i] != source_lane) return -1;
    }
    return control;
}

/* Lane i of the result is lanes[i] of `value`. `indices` says the same, but names a lane even for
 * ANY_LANE, so that two permutations can share one constant. */
static Operand emit_permutation(Selector *selector, const Type *type, Value *value,
                                const int *lanes, const Bits *indices) {
    int count = (int)type->count, wide = type_is_wide(type);
    const Instr *insert = as_opcode(value, OP_INSERT);
    if (insert && is_progression(lanes, count, get_constant_lane(insert, 2), 0))
        return x86_select_splat(selector, type, instr_operand(insert, 1));
    Operand source = selector_use(selector, value);
    if (is_progression(lanes, count, 0, 1))
        return type->count == value->type->count ? source
                                                 : COMPUTE(selector, X86_VMOVE, type, source);
    if (is_progression(lanes, count, 0, 0))
        return COMPUTE(selector, X86_VSPLAT + wide, type, source);
    if (is_progression(lanes, count, HALF, 1))
        return COMPUTE(selector, X86_VHIGH_HALF_WIDE, type, source);
    int control = match_in_half_shuffle(lanes, count);
    if (control >= 0)
        return COMPUTE(selector, X86_VSHUFFLE + wide, type, operand_immediate(control), source);
    Value *order = constant_vector(selector->module,
                                   type_vector(selector->module, &type_i32, 2 * HALF), indices);
    return COMPUTE(selector, X86_VPERMUTE_WIDE, type, selector_use(selector, order), source);
}

Operand x86_select_shuffle(Selector *selector, const Instr *instr) {
    const Type *type = instr->value.type;
    const Bits *mask = as_constant(instr_operand(instr, 2))->lanes;
    int source_count = (int)instr_operand(instr, 0)->type->count;
    int lanes[2][2 * HALF] = {}; /* from each source */
    int taken[2] = {};           /* a bit for each lane that the source supplies */
    Bits indices[2 * HALF] = {};
    for (int i = 0; i < type->count; i++) {
        int side = mask[i] >= source_count;
        indices[i] = mask[i] & (source_count - 1);
        lanes[0][i] = lanes[1][i] = ANY_LANE;
        if (instr_operand(instr, side)->kind == VALUE_UNDEF) continue;
        lanes[side][i] = (int)indices[i];
        taken[side] |= 1 << i;
    }
    int first = !taken[0];
    Operand left =
        emit_permutation(selector, type, instr_operand(instr, first), lanes[first], indices);
    if (!taken[0] || !taken[1]) return left;
    return COMPUTE(selector, X86_VBLEND_BY + type_is_wide(type), type, operand_immediate(taken[1]),
                   left,
                   emit_permutation(selector, type, instr_operand(instr, 1), lanes[1], indices));
}
