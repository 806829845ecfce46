/* Reading types.
 *
 * Older LLVM writes `i32*` where newer LLVM writes `ptr`, and what precedes the star need not
 * be a type that Weft could use, or even a finished one: `%node = type { i32, %node* }`. So a type
 * that cannot be created is at first just nullptr, and an error only if no star follows. */
#include "ir/text/reading.h"
#include "ir/verifier.h"

typedef ARRAY(const Type *) TypeArray;

/* The result of reading a named type. */
typedef struct NamedType {
    const Type *type;
    const char *cause; /* of its being nullptr */
} NamedType;

static const Type *try_read_type(Reader *reader);

static const Type *try_read_primitive(Reader *reader) {
    static const struct {
        const char *name;
        const Type *type;
    } PRIMITIVES[] = {
        {"i32", &type_i32}, {"ptr", &type_pointer}, {"i64", &type_i64},
        {"i1", &type_i1},   {"float", &type_float}, {"void", &type_void},
        {"i8", &type_i8},   {"i16", &type_i16},     {"double", &type_double},
    };
    Lexeme word = reader->next;
    if (word.kind != LEXEME_WORD || word.length < 2) reader_fail_expected(reader, "a type");
    reader_take(reader);
    for (int i = 0; i < COUNT_OF(PRIMITIVES); i++)
        if (word.text[0] == PRIMITIVES[i].name[0] && lexeme_equals(&word, PRIMITIVES[i].name))
            return PRIMITIVES[i].type;
    reader->types.cause = arena_format(&reader->arena, "the type '%.*s' is not supported",
                                       (int)word.length, word.text);
    return nullptr;
}

static const Type *try_read_named_type(Reader *reader) {
    Lexeme name = reader_take(reader);
    const int *offset = name_map_get(&reader->type_offsets, name.text, name.length);
    if (!offset) reader_fail(reader, name.span, "no type has this name");
    if (reader_is_at(reader, "*")) return nullptr;
    NamedType *named = name_map_get(&reader->named_types, name.text, name.length);
    if (!named) {
        named = NEW(&reader->arena, NamedType);
        named->cause = "the type contains itself";
        name_map_put(&reader->arena, &reader->named_types, name.text, name.length, named);
        Lexeme resume = reader->next;
        reader_seek(reader, *offset);
        reader_expect(reader, "type");
        named->type = try_read_type(reader);
        named->cause = reader->types.cause;
        reader->next = resume;
    }
    if (!named->type) reader->types.cause = named->cause;
    return named->type;
}

static const Type *try_read_elements(Reader *reader, TypeKind kind) {
    Type description = {.kind = kind, .count = reader_take_integer(reader)};
    reader_expect(reader, "x");
    description.element = try_read_type(reader);
    reader_expect(reader, kind == TYPE_ARRAY ? "]" : ">");
    return description.element ? type_make_checked(&reader->types, description) : nullptr;
}

/* The fields of a struct or the parameters of a function, which `description` lacks. */
static const Type *try_read_fields(Reader *reader, Type description) {
    bool is_function = description.kind == TYPE_FUNCTION;
    const char *cause = is_function && !description.element ? reader->types.cause : nullptr;
    bool is_complete = !is_function || description.element;
    TypeArray fields = {};
    while (reader_list_continues(reader, fields.count, is_function ? ")" : "}")) {
        if (is_function && reader_accept(reader, "...")) {
            description.is_variadic = true;
            reader_expect(reader, ")");
            break;
        }
        const Type *field = try_read_type(reader);
        if (!field && is_complete) cause = reader->types.cause;
        is_complete &= field != nullptr;
        array_push(&reader->body_arena, &fields, field);
    }
    if (description.is_packed) reader_expect(reader, ">");
    description.fields = fields.items;
    description.count = fields.count;
    reader->types.cause = cause;
    return is_complete ? type_make_checked(&reader->types, description) : nullptr;
}

static const Type *try_read_base_type(Reader *reader) {
    if (reader->next.kind == LEXEME_LOCAL) return try_read_named_type(reader);
    if (reader_accept(reader, "[")) return try_read_elements(reader, TYPE_ARRAY);
    bool is_angled = reader_accept(reader, "<");
    if (reader_accept(reader, "{"))
        return try_read_fields(reader, (Type){.kind = TYPE_STRUCT, .is_packed = is_angled});
    return is_angled ? try_read_elements(reader, TYPE_VECTOR) : try_read_primitive(reader);
}

static const Type *try_read_type(Reader *reader) {
    reader_increase_depth(reader);
    const Type *type = try_read_base_type(reader);
    for (;;) {
        if (reader_accept(reader, "*"))
            type = &type_pointer;
        else if (reader_accept(reader, "("))
            type = try_read_fields(reader, (Type){.kind = TYPE_FUNCTION, .element = type});
        else
            break;
    }
    if (reader_is_at(reader, "addrspace")) reader_reject(reader, reader->next);
    reader->depth--;
    return type;
}

const Type *read_type(Reader *reader) {
    Span start = reader->next.span;
    const Type *type = try_read_type(reader);
    if (!type) reader_fail(reader, start, "%s", reader->types.cause);
    return type;
}

static const Type *read_type_for(Reader *reader, bool is_allowed(const Type *),
                                 const char *purpose) {
    Span start = reader->next.span;
    const Type *type = read_type(reader);
    if (!is_allowed(type))
        reader_fail(reader, start, "%s of type %s is not supported", purpose,
                    reader_format_type(reader, type));
    return type;
}

const Type *read_value_type(Reader *reader) {
    return read_type_for(reader, type_is_first_class, "a value");
}

const Type *read_memory_type(Reader *reader) {
    return read_type_for(reader, type_is_storable, "memory");
}

const Type *reader_make_type(Reader *reader, Span span, Type description) {
    const Type *type = type_make_checked(&reader->types, description);
    if (!type) reader_fail(reader, span, "%s", reader->types.cause);
    return type;
}

const char *reader_format_type(Reader *reader, const Type *type) {
    Buffer text = {};
    type_print(&text, type);
    const char *copy = arena_copy_string(&reader->arena, text.bytes, text.length);
    buffer_free(&text);
    return copy;
}
