/* Use lists, and the module's table of constants. */
#include "ir/ir.h"
#include "ir/module_tables.h"

static bool has_use_list(const Value *value) {
    return value && value->kind != VALUE_CONSTANT && value->kind != VALUE_UNDEF;
}

static void relink_use(Use *use, Value *value) {
    if (use->link) {
        *use->link = use->next;
        if (use->next) use->next->link = use->link;
    }
    *use = (Use){.value = value, .user = use->user};
    if (has_use_list(value)) {
        use->next = value->uses;
        use->link = &value->uses;
        if (use->next) use->next->link = &use->next;
        value->uses = use;
    }
}

/* Only erasing an instruction or an edge clears an operand, and that stamps the function itself. */
void use_set(Use *use, Value *value) {
    if (use->value == value) return;
    relink_use(use, value);
    if (value && use->user->block) instr_note_redefinition(use->user);
}

void value_replace_uses(Value *value, Value *replacement) {
    if (value == replacement) return;
    FOR_EACH_USE (use, value) {
        relink_use(use, replacement);
        if (use->user->block) function_note_rewrite(use->user->block->function);
    }
}

static size_t get_lanes_size(const Constant *constant) {
    return constant->lanes ? sizeof(Bits) * (size_t)constant->value.type->count : 0;
}

static bool are_equal_constants(const void *value, const void *key) {
    const Constant *a = value, *b = key;
    if (a->value.kind != b->value.kind || a->value.type != b->value.type) return false;
    return a->lanes ? memcmp(a->lanes, b->lanes, get_lanes_size(a)) == 0 : a->bits == b->bits;
}

static Value *intern_constant(Module *module, Constant description) {
    Arena *arena = &module->arena;
    uint64_t contents = description.lanes
                            ? hash_bytes(description.lanes, get_lanes_size(&description))
                            : (uint64_t)description.bits;
    uint64_t hash = contents ^ (uint64_t)description.value.type->id << 40;
    Constant *constant =
        map_find(&module->tables->constants, hash, are_equal_constants, &description);
    if (constant) return &constant->value;
    constant = arena_copy(arena, &description, sizeof description);
    constant->value.id = module->tables->constants.count;
    if (description.lanes)
        constant->lanes = arena_copy(arena, description.lanes, get_lanes_size(&description));
    map_add(arena, &module->tables->constants, hash, constant);
    return &constant->value;
}

Value *constant_vector(Module *module, const Type *type, const Bits *lanes) {
    return intern_constant(module,
                           (Constant){{.kind = VALUE_CONSTANT, .type = type}, .lanes = lanes});
}

Value *constant_bits(Module *module, const Type *type, Bits bits) {
    if (!type_is_vector(type))
        return intern_constant(module,
                               (Constant){{.kind = VALUE_CONSTANT, .type = type}, .bits = bits});
    Bits *lanes = NEW_ARRAY(&module->arena, Bits, type->count);
    for (int i = 0; i < type->count; i++) lanes[i] = bits;
    return constant_vector(module, type, lanes);
}

Value *constant_undef(Module *module, const Type *type) {
    return intern_constant(module, (Constant){.value = {.kind = VALUE_UNDEF, .type = type}});
}

Value *constant_integer(Module *module, const Type *type, int64_t number) {
    return constant_bits(module, type, bits_wrap(type_get_lane(type)->kind, (uint64_t)number));
}

Value *constant_floating(Module *module, const Type *type, double number) {
    bool is_single = type_get_lane(type)->kind == TYPE_FLOAT;
    Bits bits = is_single ? bits_from_float((float)number) : bits_from_double(number);
    return constant_bits(module, type, bits);
}

Value *constant_zero(Module *module, const Type *type) {
    return constant_bits(module, type, 0);
}

Value *constant_i32(Module *module, int32_t number) {
    return constant_bits(module, &type_i32, number);
}

Value *constant_i64(Module *module, int64_t number) {
    return constant_bits(module, &type_i64, number);
}

Value *constant_bool(Module *module, bool value) {
    return constant_bits(module, &type_i1, value);
}
