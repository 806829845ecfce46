/* Reading loads and stores.
 *
 * Every access in Weft's IR is aligned to the size of one lane, and passes and back ends rely on
 * that. An under-aligned access is therefore split into aligned pieces as it is read:
 *
 *     %v = load i32, ptr %p, align 2    =>    %v = zext(load i16 %p) | zext(load i16 %p + 2) << 16
 */
#include "ir/text/reading.h"

typedef struct SplitAccess {
    Builder *builder;
    Value *address;
    const Type *piece_type;
    unsigned flags; /* InstrFlags */
} SplitAccess;

static const Type *get_integer_type(int64_t size) {
    static const Type *const INTEGERS[] = {&type_i8, &type_i16, &type_i32, &type_i64};
    return INTEGERS[floor_log2((uint64_t)size)];
}

static Value *build_piece_address(const SplitAccess *access, int64_t offset) {
    return build_byte_address(access->builder, access->address,
                              constant_i64(access->builder->module, offset));
}

static Value *build_lane_load(const SplitAccess *access, const Type *type, int64_t start) {
    Builder *builder = access->builder;
    const Type *integer_type = get_integer_type(type->size);
    Value *bits = nullptr;
    for (int64_t offset = 0; offset < type->size; offset += access->piece_type->size) {
        Value *piece =
            build_load(builder, access->piece_type, build_piece_address(access, start + offset));
        piece = build_cast(builder, OP_ZEXT, piece, integer_type);
        piece = build_with_integer(builder, OP_SHL, piece, 8 * offset);
        bits = bits ? build_binary(builder, OP_OR, bits, piece) : piece;
    }
    return build_cast(builder, type == &type_pointer ? OP_INTTOPTR : OP_BITCAST, bits, type);
}

static Instr *build_lane_store(const SplitAccess *access, Value *lane, int64_t start) {
    Builder *builder = access->builder;
    const Type *type = lane->type;
    Value *bits = build_cast(builder, type == &type_pointer ? OP_PTRTOINT : OP_BITCAST, lane,
                             get_integer_type(type->size));
    Instr *store = nullptr;
    for (int64_t offset = 0; offset < type->size; offset += access->piece_type->size) {
        Value *piece = build_with_integer(builder, OP_LSHR, bits, 8 * offset);
        piece = build_cast(builder, OP_TRUNC, piece, access->piece_type);
        store = build_store(builder, piece, build_piece_address(access, start + offset));
    }
    return store;
}

/* Reads the suffixes, and returns whether the access must be split; if so, sets its piece type. An
 * object that is accessed by name has an alignment of its own, which may be greater. */
static bool read_access_alignment(Reader *reader, const Type *type, SplitAccess *access) {
    Suffixes suffixes = read_suffixes(reader);
    int alignment = suffixes.alignment;
    access->flags = suffixes.flags;
    if (!alignment || access->address->type != &type_pointer) return false;
    const Instr *alloca = as_opcode(access->address, OP_ALLOCA);
    if (alloca) alignment = MAX(alignment, alloca_get_alignment(alloca));
    if (as_global(access->address))
        alignment = MAX(alignment, as_global(access->address)->alignment);
    if (alignment >= type_get_lane(type)->size) return false;
    access->piece_type = get_integer_type(alignment);
    return true;
}

Value *read_load(Reader *reader) {
    Builder *builder = &reader->builder;
    const Type *type = read_value_type(reader);
    reader_expect(reader, ",");
    SplitAccess access = {.builder = builder, .address = read_typed_value(reader)};
    if (!read_access_alignment(reader, type, &access)) {
        Value *load = build_load(builder, type, access.address);
        as_instr(load)->flags = access.flags & FLAG_PREFETCH;
        return load;
    }
    if (!type_is_vector(type)) return build_lane_load(&access, type, 0);
    Value *vector = constant_undef(reader->module, type);
    for (int i = 0; i < type->count; i++)
        vector = build_insert(builder, vector,
                              build_lane_load(&access, type->element, i * type->element->size), i);
    return vector;
}

Instr *read_store(Reader *reader) {
    Builder *builder = &reader->builder;
    Value *value = read_typed_value(reader);
    const Type *type = value->type;
    reader_expect(reader, ",");
    SplitAccess access = {.builder = builder, .address = read_typed_value(reader)};
    if (!read_access_alignment(reader, type, &access))
        return build_store(builder, value, access.address);
    if (!type_is_vector(type)) return build_lane_store(&access, value, 0);
    Instr *store = nullptr;
    for (int i = 0; i < type->count; i++)
        store =
            build_lane_store(&access, build_extract(builder, value, i), i * type->element->size);
    return store;
}

/* An inactive lane accesses a scratch slot instead, so no branch is needed. */
Value *try_split_masked_access(Reader *reader, const Type *type, Value *const *arguments,
                               Value *stored) {
    Builder *builder = &reader->builder;
    Module *module = reader->module;
    Value *base = arguments[0], *mask = arguments[2];
    int64_t alignment;
    if (!type_is_vector(type) || base->type != &type_pointer ||
        mask->type != type_with_lane(module, type, &type_i1) ||
        !match_integer(arguments[1], &alignment) || alignment < 1 ||
        alignment >= type->element->size)
        return nullptr;
    Value *scratch = build_alloca(builder, type->element, "masked.scratch");
    Value *zero = constant_zero(module, type), *result = zero;
    SplitAccess access = {.builder = builder, .piece_type = get_integer_type(alignment)};
    for (int i = 0; i < type->count; i++) {
        Value *is_active = build_extract(builder, mask, i);
        Value *lane =
            build_byte_address(builder, base, constant_i64(module, i * type->element->size));
        access.address = build_select(builder, is_active, lane, scratch);
        if (stored)
            result = &build_lane_store(&access, build_extract(builder, stored, i), 0)->value;
        else
            result = build_insert(builder, result, build_lane_load(&access, type->element, 0), i);
    }
    return stored ? result : build_select(builder, mask, result, zero);
}
