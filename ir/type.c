/* Interning, laying out and printing types. The primitive ones are shared by all modules. */
#include "ir/type.h"

#include "ir/ir.h"
#include "ir/module_tables.h"

#define PRIMITIVE(type_kind, bytes)                                                                \
    {.kind = (type_kind), .alignment = MAX(bytes, 1), .size = (bytes), .id = (type_kind)}

const Type type_void = PRIMITIVE(TYPE_VOID, 0);
const Type type_i1 = PRIMITIVE(TYPE_I1, 1);
const Type type_i8 = PRIMITIVE(TYPE_I8, 1);
const Type type_i16 = PRIMITIVE(TYPE_I16, 2);
const Type type_i32 = PRIMITIVE(TYPE_I32, 4);
const Type type_i64 = PRIMITIVE(TYPE_I64, 8);
const Type type_float = PRIMITIVE(TYPE_FLOAT, 4);
const Type type_double = PRIMITIVE(TYPE_DOUBLE, 8);
const Type type_pointer = PRIMITIVE(TYPE_POINTER, 8);

static uint64_t hash_type(const Type *type) {
    uint64_t hash = hash_combine(type->kind, (uint64_t)type->count);
    if (type->element) hash = hash_combine(hash, (uint64_t)type->element->id);
    for (int i = 0; i < type_get_field_count(type); i++)
        hash = hash_combine(hash, (uint64_t)type->fields[i]->id);
    return hash;
}

static bool are_equal_types(const void *value, const void *key) {
    const Type *a = value, *b = key;
    if (a->kind != b->kind || a->count != b->count || a->element != b->element) return false;
    for (int i = 0; i < type_get_field_count(a); i++)
        if (a->fields[i] != b->fields[i]) return false;
    return a->is_packed == b->is_packed && a->is_variadic == b->is_variadic;
}

static void lay_out_struct(Arena *arena, Type *type) {
    int64_t *offsets = NEW_ARRAY(arena, int64_t, type->count);
    for (int i = 0; i < type->count; i++) {
        int alignment = type->is_packed ? 1 : type->fields[i]->alignment;
        offsets[i] = align_up(type->size, alignment);
        type->size = offsets[i] + type->fields[i]->size;
        type->alignment = MAX(type->alignment, alignment);
    }
    type->size = align_up(type->size, type->alignment);
    type->offsets = offsets;
}

static const Type *intern_type(Module *module, Type description) {
    Arena *arena = &module->arena;
    uint64_t hash = hash_type(&description);
    Type *type = map_find(&module->tables->types, hash, are_equal_types, &description);
    if (type) return type;
    type = arena_copy(arena, &description, sizeof description);
    type->fields =
        arena_copy(arena, description.fields, sizeof(Type *) * (size_t)type_get_field_count(type));
    type->id = TYPE_VECTOR + module->tables->types.count;
    if (type->kind == TYPE_STRUCT) lay_out_struct(arena, type);
    map_add(arena, &module->tables->types, hash, type);
    return type;
}

const Type *type_array(Module *module, const Type *element, int64_t count) {
    return intern_type(module, (Type){.kind = TYPE_ARRAY,
                                      .alignment = element->alignment,
                                      .size = element->size * count,
                                      .count = count,
                                      .element = element});
}

const Type *type_vector(Module *module, const Type *element, int lanes) {
    int size = (int)element->size * lanes;
    return intern_type(module, (Type){.kind = TYPE_VECTOR,
                                      .alignment = size & -size,
                                      .size = size,
                                      .count = lanes,
                                      .element = element});
}

const Type *type_struct(Module *module, const Type *const *fields, int count, bool is_packed) {
    return intern_type(module, (Type){.kind = TYPE_STRUCT,
                                      .alignment = 1,
                                      .count = count,
                                      .fields = fields,
                                      .is_packed = is_packed});
}

const Type *type_function(Module *module, const Type *result, const Type *const *parameters,
                          int count, bool is_variadic) {
    return intern_type(module, (Type){.kind = TYPE_FUNCTION,
                                      .alignment = 1,
                                      .count = count,
                                      .element = result,
                                      .fields = parameters,
                                      .is_variadic = is_variadic});
}

const Type *type_from_description(Module *module, const Type *type) {
    switch (type->kind) {
    case TYPE_VECTOR: return type_vector(module, type->element, (int)type->count);
    case TYPE_ARRAY: return type_array(module, type->element, type->count);
    case TYPE_STRUCT: return type_struct(module, type->fields, (int)type->count, type->is_packed);
    default:
        return type_function(module, type->element, type->fields, (int)type->count,
                             type->is_variadic);
    }
}

const Type *type_with_lane(Module *module, const Type *shape, const Type *lane) {
    return type_is_vector(shape) ? type_vector(module, lane, (int)shape->count) : lane;
}

static void print_fields(Buffer *out, const Type *type, const char *open, const char *close) {
    buffer_add(out, open);
    for (int i = 0; i < type->count; i++) {
        if (i > 0) buffer_add(out, ", ");
        type_print(out, type->fields[i]);
    }
    if (type->is_variadic) buffer_add(out, type->count ? ", ..." : "...");
    buffer_add(out, close);
}

static void print_elements(Buffer *out, const Type *type, char open, char close) {
    buffer_add_char(out, open);
    buffer_add_integer(out, type->count);
    buffer_add(out, " x ");
    type_print(out, type->element);
    buffer_add_char(out, close);
}

void type_print(Buffer *out, const Type *type) {
    static const char *const NAMES[] = {"void", "i1",    "i8",     "i16", "i32",
                                        "i64",  "float", "double", "ptr"};
    switch (type->kind) {
    case TYPE_VECTOR: print_elements(out, type, '<', '>'); break;
    case TYPE_ARRAY: print_elements(out, type, '[', ']'); break;
    case TYPE_STRUCT:
        print_fields(out, type, type->is_packed ? "<{ " : "{ ", type->is_packed ? " }>" : " }");
        break;
    case TYPE_FUNCTION:
        type_print(out, type->element);
        print_fields(out, type, " (", ")");
        break;
    default: buffer_add(out, NAMES[type->kind]);
    }
}
