/* Scalarisation: a function with a vector instruction that the target lacks has all of its vectors
 * split into scalars, so that any IR can be compiled for any target. The vectoriser never needs
 * this.
 *
 *     %s = add <2 x i32> %a, %b    =>    %s.0 = add i32 %a.0, %b.0
 *                                        %s.1 = add i32 %a.1, %b.1
 *
 * A disabled lane of a masked access uses a dummy local instead, which needs no branch. */
#include "backend/select/legalise.h"
#include "ir/analysis/order.h"

typedef struct Scalariser {
    Builder builder;
    Value ***lanes; /* by the id of a vector */
    Value *dummy_slot;
} Scalariser;

/* A scalar is its own value in every lane. */
static Value *get_lane(const Scalariser *scalariser, Value *value, int lane) {
    if (!type_is_vector(value->type)) return value;
    Module *module = scalariser->builder.module;
    const Type *type = value->type->element;
    if (value->kind == VALUE_UNDEF) return constant_undef(module, type);
    return as_constant(value) ? constant_bits(module, type, as_constant(value)->lanes[lane])
                              : scalariser->lanes[value->id][lane];
}

static Value *get_operand_lane(const Scalariser *scalariser, const Instr *instr, int index,
                               int lane) {
    return get_lane(scalariser, instr_operand(instr, index), lane);
}

static Value *build_lane_access(Scalariser *scalariser, const Instr *instr, int lane) {
    Builder *builder = &scalariser->builder;
    const Type *type = instr_get_accessed_type(instr)->element;
    Value *offset = constant_i64(builder->module, lane * type->size);
    Value *address = build_byte_address(builder, instr_get_address(instr), offset),
          *is_enabled = nullptr;
    if (instr->opcode == OP_MASKED_LOAD || instr->opcode == OP_MASKED_STORE) {
        if (!scalariser->dummy_slot)
            scalariser->dummy_slot = build_alloca(builder, &type_i64, "dummy");
        is_enabled = get_operand_lane(scalariser, instr, instr->operand_count - 1, lane);
        address = build_select(builder, is_enabled, address, scalariser->dummy_slot);
    }
    if (instr_may_write(instr))
        return &build_store(builder, get_operand_lane(scalariser, instr, 0, lane), address)->value;
    Value *loaded = build_load(builder, type, address);
    return is_enabled
               ? build_select(builder, is_enabled, loaded, constant_zero(builder->module, type))
               : loaded;
}

static const Type *get_integer_type(int width) {
    static const Type *const INTEGERS[] = {&type_i8, &type_i16, &type_i32, &type_i64};
    return width == 1 ? &type_i1 : INTEGERS[floor_log2((uint64_t)width / 8)];
}

static Value *build_bitcast(Builder *builder, Value *value, const Type *type) {
    return value->type == type ? value : build_cast(builder, OP_BITCAST, value, type);
}

/* A lane of a bitcast is part of one of its operand's lanes, or is made of several. */
static Value *build_bitcast_lane(Scalariser *scalariser, const Instr *cast, int lane) {
    Builder *builder = &scalariser->builder;
    int from = type_get_width(instr_operand(cast, 0)->type), to = type_get_width(cast->value.type);
    Value *bits = constant_zero(builder->module, get_integer_type(to));
    for (int filled = 0; filled < to; filled += from) {
        int position = lane * to + filled;
        Value *part = get_operand_lane(scalariser, cast, 0, position / from);
        part = build_bitcast(builder, part, get_integer_type(from));
        part = build_with_integer(builder, OP_LSHR, part, position % from);
        part = build_resize(builder, OP_ZEXT, part, bits->type);
        bits =
            build_binary(builder, OP_OR, build_with_integer(builder, OP_SHL, part, filled), bits);
    }
    return build_bitcast(builder, bits, type_get_lane(cast->value.type));
}

static Value *compute_lane(Scalariser *scalariser, const Instr *instr, int lane) {
    if (instr_get_address(instr)) return build_lane_access(scalariser, instr, lane);
    if (instr->opcode == OP_BITCAST) return build_bitcast_lane(scalariser, instr, lane);
    if (instr->opcode == OP_PHI)
        return &phi_create(instr->block, instr->value.type->element, nullptr)->value;
    Value *last = instr_operand(instr, instr->operand_count - 1);
    if (instr->opcode == OP_EXTRACT)
        return get_operand_lane(scalariser, instr, 0, (int)as_constant(last)->bits);
    if (instr->opcode == OP_INSERT)
        return get_operand_lane(scalariser, instr, value_is_integer(last, lane), lane);
    if (instr->opcode == OP_SHUFFLE) {
        int count = (int)instr_operand(instr, 0)->type->count;
        int source_lane = (int)as_constant(last)->lanes[lane];
        return get_operand_lane(scalariser, instr, source_lane >= count, source_lane % count);
    }
    Value *operands[3];
    for (int i = 0; i < instr->operand_count; i++)
        operands[i] = get_operand_lane(scalariser, instr, i, lane);
    Instr *scalar = build_instr(&scalariser->builder, instr->opcode, instr->value.type->element,
                                operands, instr->operand_count);
    instr_set_opcode(scalar, instr->opcode, instr->predicate);
    return &scalar->value;
}

static void split_instr(Arena *scratch, Scalariser *scalariser, Instr *instr) {
    const Type *type =
        instr_get_address(instr) ? instr_get_accessed_type(instr) : instr->value.type;
    Value **lanes = NEW_ARRAY(scratch, Value *, type_get_lane_count(type));
    scalariser->builder = builder_before(instr);
    for (int lane = 0; lane < type_get_lane_count(type); lane++)
        lanes[lane] = compute_lane(scalariser, instr, lane);
    scalariser->lanes[instr->value.id] = lanes;
}

static void fill_phis(const Scalariser *scalariser, const Instr *phi) {
    for (int lane = 0; lane < phi->value.type->count; lane++)
        for (int i = 0; i < phi->operand_count; i++)
            instr_set_operand(as_instr(scalariser->lanes[phi->value.id][lane]), i,
                              get_operand_lane(scalariser, phi, i, lane));
}

void scalarise_function(Arena *scratch, Function *function) {
    Scalariser scalariser = {.lanes = NEW_ARRAY(scratch, Value **, function->value_count)};
    InstrArray split = {};
    FOR_EACH (block, function_get_order(function)->blocks) {
        FOR_EACH_INSTR (instr, block) {
            if (!instr_has_vectors(instr)) continue;
            split_instr(scratch, &scalariser, instr);
            if (type_is_scalar(instr->value.type))
                instr_replace(instr, scalariser.lanes[instr->value.id][0]);
            else
                array_push(scratch, &split, instr);
        }
    }
    FOR_EACH (instr, split)
        if (instr->opcode == OP_PHI) fill_phis(&scalariser, instr);
    FOR_EACH (instr, split) instr_erase(instr);
}
