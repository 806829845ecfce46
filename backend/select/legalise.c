#include "backend/select/legalise.h"

#include <math.h>

#include "ir/cfg.h"

static bool is_narrow(const Type *type) {
    return type->kind >= TYPE_I1 && type->kind <= TYPE_I16;
}

static void extend_operand(Instr *instr, int index, Opcode extension, const Type *type) {
    Builder builder = builder_before(instr);
    Value *operand = instr_operand(instr, index);
    instr_set_operand(instr, index, build_resize(&builder, extension, operand, type));
}

/* ---- Integers ---- */

/* Computes in a wider type, and keeps the low bits; or for umulh, the next ones up. */
static void widen_arithmetic(Instr *instr, const Type *wide) {
    Opcode opcode = instr->opcode;
    bool is_unsigned =
        opcode == OP_UDIV || opcode == OP_UREM || opcode == OP_LSHR || opcode == OP_UMULH;
    for (int i = 0; i < 2; i++) extend_operand(instr, i, is_unsigned ? OP_ZEXT : OP_SEXT, wide);
    Builder builder = builder_before(instr);
    Value *result = build_binary(&builder, opcode == OP_UMULH ? OP_MUL : opcode,
                                 instr_operand(instr, 0), instr_operand(instr, 1));
    if (opcode == OP_UMULH)
        result = build_with_integer(&builder, OP_LSHR, result, type_get_width(instr->value.type));
    instr_replace(instr, build_cast(&builder, OP_TRUNC, result, instr->value.type));
}

static void legalise_arithmetic(Instr *instr) {
    Opcode opcode = instr->opcode;
    if (opcode == OP_AND || opcode == OP_OR || opcode == OP_XOR) return;
    if (is_narrow(instr->value.type))
        widen_arithmetic(instr, &type_i32);
    else if (opcode == OP_UMULH && instr->value.type == &type_i32)
        widen_arithmetic(instr, &type_i64);
}

/* ---- Conversions ---- */

/* A number of 2^63 or more is halved, converted and doubled. The bit that halving drops is kept as
 * the lowest one, where it still breaks a tie in rounding. */
static Value *build_u64_to_float(Builder *builder, Value *number, const Type *type) {
    Value *half = build_with_integer(builder, OP_LSHR, number, 1);
    half = build_binary(builder, OP_OR, half, build_with_integer(builder, OP_AND, number, 1));
    half = build_cast(builder, OP_SITOFP, half, type);
    Value *large = build_binary(builder, OP_FADD, half, half);
    Value *small = build_cast(builder, OP_SITOFP, number, type);
    Value *is_large = build_compare(builder, ICMP_SLT, number, constant_i64(builder->module, 0));
    return build_select(builder, is_large, large, small);
}

/* From 2^63 up, subtracting 2^64 is exact and gives the signed number with the same bits. */
static Value *build_float_to_u64(Builder *builder, Value *number) {
    Value *limit = constant_floating(builder->module, number->type, 0x1p63);
    Value *modulus = constant_floating(builder->module, number->type, 0x1p64);
    Value *wrapped = build_binary(builder, OP_FSUB, number, modulus);
    Value *is_small = build_compare(builder, FCMP_OLT, number, limit);
    return build_cast(builder, OP_FPTOSI, build_select(builder, is_small, number, wrapped),
                      &type_i64);
}

static void legalise_to_float(Instr *instr) {
    Value *number = instr_operand(instr, 0);
    if (instr->opcode == OP_SITOFP) {
        if (is_narrow(number->type)) extend_operand(instr, 0, OP_SEXT, &type_i32);
    } else if (number->type != &type_i64) {
        extend_operand(instr, 0, OP_ZEXT, &type_i64);
        instr_set_opcode(instr, OP_SITOFP, PREDICATE_NONE);
    } else {
        Builder builder = builder_before(instr);
        instr_replace(instr, build_u64_to_float(&builder, number, instr->value.type));
    }
}

static void legalise_from_float(Instr *instr) {
    const Type *type = instr->value.type;
    if (instr->opcode == OP_FPTOSI && !is_narrow(type)) return;
    Builder builder = builder_before(instr);
    Value *number = instr_operand(instr, 0);
    Value *wide = type == &type_i64 ? build_float_to_u64(&builder, number)
                                    : build_cast(&builder, OP_FPTOSI, number, &type_i64);
    instr_replace(instr, build_resize(&builder, OP_SEXT, wide, type));
}

/* ---- Float remainders ---- */

static Value *build_with_float(Builder *builder, Opcode opcode, Value *left, double right) {
    return build_binary(builder, opcode, left,
                        constant_floating(builder->module, left->type, right));
}

static Value *build_negate_if_negative(Builder *builder, Value *value, Value *sign) {
    Value *is_negative =
        build_compare(builder, FCMP_OLT, sign, constant_zero(builder->module, sign->type));
    return build_select(builder, is_negative, build_negate(builder, value), value);
}

/* Long division, since fmod is in libm and programs link with libc alone. Each iteration doubles
 * `step` if that still fits in `remainder`; or else subtracts it, if it fits, and halves it. What
 * is subtracted is at least half of `remainder`, so the difference is exact (Sterbenz's lemma). */
static Value *build_long_division(Builder *builder, Block *after, Value *dividend, Value *divisor) {
    Block *before = builder->block, *loop = block_create(before->function, "frem", before);
    block_set_successor(before, 0, loop);
    Instr *remainder = phi_create(loop, dividend->type, "remainder");
    Instr *step = phi_create(loop, dividend->type, "step");
    builder_enter(builder, loop);
    Value *twice = build_with_float(builder, OP_FMUL, &step->value, 2);
    Value *half = build_with_float(builder, OP_FMUL, &step->value, 0.5);
    Value *grows = build_compare(builder, FCMP_OLE, twice, &remainder->value);
    Value *fits = build_compare(builder, FCMP_OLE, &step->value, &remainder->value);
    Value *less = build_binary(builder, OP_FSUB, &remainder->value, &step->value);
    Value *subtracts = build_binary(builder, OP_XOR, fits, grows);
    Value *next_remainder = build_select(builder, subtracts, less, &remainder->value);
    Value *next_step = build_select(builder, grows, twice, half);
    build_branch(builder, build_compare(builder, FCMP_OGE, next_remainder, divisor), loop, after);
    phi_set_incoming(remainder, before, dividend);
    phi_set_incoming(step, before, divisor);
    phi_set_incoming(remainder, loop, next_remainder);
    phi_set_incoming(step, loop, next_step);
    return next_remainder;
}

static void expand_float_remainder(Instr *instr) {
    Value *left = instr_operand(instr, 0), *right = instr_operand(instr, 1);
    Block *before = instr->block, *after = block_split_before(instr, "frem.end");
    Builder builder = builder_before(before->last);
    Value *dividend = build_negate_if_negative(&builder, left, left);
    Value *divisor = build_negate_if_negative(&builder, right, right);
    /* An infinite dividend, or a divisor that is zero or NaN, gives NaN, which also ends the loop.
     */
    Value *infinity = constant_floating(builder.module, left->type, INFINITY);
    Value *is_finite = build_compare(&builder, FCMP_OLT, dividend, infinity);
    Value *zero = constant_zero(builder.module, left->type);
    Value *is_defined =
        build_binary(&builder, OP_AND, is_finite, build_compare(&builder, FCMP_OGT, divisor, zero));
    dividend = build_select(&builder, is_defined, dividend,
                            constant_floating(builder.module, left->type, NAN));
    Value *remainder = build_long_division(&builder, after, dividend, divisor);
    builder = builder_before(instr);
    instr_replace(instr, build_negate_if_negative(&builder, remainder, left));
}

/* ---- Tail calls ---- */

/* A call followed by a jump to a block that only returns its result gets a return of its own. */
static void expose_tail_call(Block *block) {
    Instr *jump = block->last, *call = jump->previous;
    if (jump->opcode != OP_JUMP || !call || call->opcode != OP_CALL) return;
    const Block *exit = block_get_successor(block, 0);
    const Instr *ret = exit->last, *phi = ret->previous;
    if (ret->opcode != OP_RETURN || (phi && (phi->opcode != OP_PHI || phi->previous))) return;
    if (ret->operand_count && (!phi || instr_operand(ret, 0) != &phi->value ||
                               phi_get_incoming(phi, block) != &call->value))
        return;
    instr_erase(jump);
    Builder builder = builder_at_end(block);
    builder.line = ret->line;
    build_return(&builder, ret->operand_count ? &call->value : nullptr);
}

/* ---- Branches ---- */

/* if (a == b & c)  =>  if (unsigned(a ^ b) < c), which materialises one condition instead of two.
 */
static void fuse_equality_into_branch(Instr *branch) {
    Instr *logic = as_instr(instr_operand(branch, 0));
    if (!logic || (logic->opcode != OP_AND && logic->opcode != OP_OR)) return;
    bool is_or = logic->opcode == OP_OR; /* De Morgan's laws make it a negated `and` */
    for (int i = 0; i < 2 && value_has_one_use(&logic->value); i++) {
        Instr *test = as_opcode(instr_operand(logic, i), OP_ICMP);
        Instr *other = as_opcode(instr_operand(logic, 1 - i), OP_ICMP);
        if (!test || !other || test->predicate != (is_or ? ICMP_NE : ICMP_EQ) ||
            !value_has_one_use(&test->value) || !value_has_one_use(&other->value) ||
            instr_operand(test, 0)->type != &type_i32)
            continue;
        Builder builder = builder_before(branch);
        Value *difference = instr_operand(test, 0);
        if (!value_is_integer(instr_operand(test, 1), 0))
            difference = build_binary(&builder, OP_XOR, difference, instr_operand(test, 1));
        if (is_or) other->predicate = predicate_negate(other->predicate);
        Value *bound = build_cast(&builder, OP_ZEXT, &other->value, &type_i32);
        instr_set_operand(branch, 0,
                          build_compare(&builder, is_or ? ICMP_UGE : ICMP_ULT, difference, bound));
        instr_erase(logic);
        instr_erase(test);
        return;
    }
}

/* ---- The traversal ---- */

static void legalise_comparison(Instr *instr) {
    Predicate predicate = instr->predicate;
    if (predicate == FCMP_FALSE || predicate == FCMP_TRUE)
        instr_replace(instr, constant_integer(instr_get_module(instr), instr->value.type,
                                              predicate == FCMP_TRUE));
    else if (instr_operand(instr, 0)->type == &type_i1 && !predicate_is_equality(predicate))
        /* True is 1 in a register, but -1 where it has a sign. */
        for (int i = 0; i < 2; i++) extend_operand(instr, i, OP_SEXT, &type_i32);
}

static void legalise_instr(Instr *instr, const Legality *legality) {
    switch (instr->opcode) {
    case OP_ICMP:
    case OP_FCMP: legalise_comparison(instr); break;
    case OP_SITOFP:
    case OP_UITOFP: legalise_to_float(instr); break;
    case OP_FPTOSI:
    case OP_FPTOUI: legalise_from_float(instr); break;
    case OP_MEMSET:
    case OP_MEMCPY: expand_block_operation(instr, legality); break;
    default:
        if (opcode_has(instr->opcode, TRAIT_ARITHMETIC)) legalise_arithmetic(instr);
    }
}

/* Lists the instructions whose rewriting adds blocks, and so is deferred until after the traversal.
 * Returns false at a vector instruction that the target lacks. */
static bool legalise_instrs(Arena *scratch, Function *function, const Legality *legality,
                            FunctionTraits *traits, InstrArray *branching) {
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            if (instr->opcode == OP_ALLOCA) {
                traits->has_allocas = true;
            } else if (instr_has_vectors(instr)) {
                if (!legality->is_legal_vector_instr || !legality->is_legal_vector_instr(instr))
                    return false;
                traits->has_wide_vectors |= type_get_lane_count(instr->value.type) == 8 ||
                                            type_get_lane_count(instr_operand(instr, 0)->type) == 8;
            } else if (instr->opcode == OP_SWITCH || instr->opcode == OP_FREM) {
                array_push(scratch, branching, instr);
            } else {
                legalise_instr(instr, legality);
            }
        }
    }
    return true;
}

FunctionTraits legalise_function(Arena *scratch, Function *function, const Legality *legality,
                                 bool optimise) {
    FunctionTraits traits = {};
    InstrArray branching = {};
    function_remove_unreachable_blocks(function);
    if (!legalise_instrs(scratch, function, legality, &traits, &branching)) {
        scalarise_function(scratch, function);
        return legalise_function(scratch, function, legality, optimise);
    }
    if (optimise && !traits.has_allocas)
        FOR_EACH_BLOCK (block, function) expose_tail_call(block);
    if (optimise)
        FOR_EACH_BLOCK (block, function)
            if (block->last->opcode == OP_BRANCH) fuse_equality_into_branch(block->last);
    while (branching.count) { /* last first, so that splitting a block moves little */
        Instr *instr = array_pop(&branching);
        if (instr->opcode == OP_SWITCH)
            lower_switch(scratch, instr);
        else
            expand_float_remainder(instr);
    }
    function_remove_unreachable_blocks(function);
    return traits;
}
