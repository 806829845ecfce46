/* Reading calls, and turning the attributes that affect the calling convention into plain code.
 *
 * An attribute such as `signext` says that a small integer is passed in 32 bits. Saying so with
 * types and casts means that no pass or back end needs to know about attributes:
 *
 *     %r = call signext i8 @f(i8 signext %c)    =>    %1 = sext i8 %c to i32
 *                                                     %2 = call i32 @f(i32 %1)
 *                                                     %r = trunc i32 %2 to i8
 *
 * Likewise a function with an `sret` parameter returns that pointer, as x86-64 requires. */
#include "ir/text/reading.h"

/* An i32 is sign-extended in a RISC-V register, so one that is `zeroext` is passed as an i64. */
static const Type *get_abi_type(const Type *type, unsigned attributes) {
    if (type == &type_i32 && (attributes & ATTRIBUTE_ZERO_EXTENDED)) return &type_i64;
    bool is_extended = attributes & (ATTRIBUTE_SIGN_EXTENDED | ATTRIBUTE_ZERO_EXTENDED);
    return is_extended && type_is_integer(type) && type_get_width(type) < 32 ? &type_i32 : type;
}

static bool is_extended_i32(const Type *type, unsigned attributes) {
    return (attributes & (ATTRIBUTE_SIGN_EXTENDED | ATTRIBUTE_ZERO_EXTENDED)) &&
           get_abi_type(type, attributes) == &type_i32;
}

unsigned prototype_get_extensions(const Prototype *prototype) {
    const Type *written = prototype->written;
    unsigned result =
        is_extended_i32(written->element, prototype->result) ? FUNCTION_SIGNEXT_RESULT : 0;
    unsigned parameters = 0;
    FOR_EACH (attributes, prototype->parameters) {
        const Type *type = written->fields[attributes_index];
        if (is_extended_i32(type, attributes))
            parameters = FUNCTION_SIGNEXT_PARAMETERS;
        else if (get_abi_type(type, attributes) == &type_i32)
            return result;
    }
    return result | parameters;
}

/* `fastcc` differs from C's convention only in where RISC-V passes a ninth argument. */
void prototype_check_convention(Reader *reader, const Prototype *prototype,
                                const Function *callee) {
    enum { ARGUMENT_REGISTER_COUNT = 8 };
    const Lexeme *convention = &prototype->convention;
    if (convention->kind == LEXEME_END) return;
    if (lexeme_equals(convention, "fastcc") && prototype->written->count <= ARGUMENT_REGISTER_COUNT)
        return;
    if (!callee || function_has_unknown_callers(callee))
        reader_fail(reader, convention->span,
                    "'%.*s' is supported only for an internal function that is called by name",
                    (int)convention->length, convention->text);
}

static Value *build_abi_extension(Reader *reader, Value *value, unsigned attributes) {
    Opcode extension = attributes & ATTRIBUTE_SIGN_EXTENDED ? OP_SEXT : OP_ZEXT;
    return build_cast(&reader->builder, extension, value, get_abi_type(value->type, attributes));
}

static bool returns_first_parameter(const Prototype *prototype) {
    const Type *written = prototype->written;
    return written->element == &type_void && written->count > 0 &&
           written->fields[0] == &type_pointer &&
           (prototype->parameters.items[0] & ATTRIBUTE_RESULT_ADDRESS);
}

const Type *prototype_get_signature(Reader *reader, const Prototype *prototype) {
    const Type *written = prototype->written;
    const Type **parameters = NEW_ARRAY(&reader->body_arena, const Type *, written->count);
    for (int i = 0; i < written->count; i++)
        parameters[i] = get_abi_type(written->fields[i], prototype->parameters.items[i]);
    const Type *result = returns_first_parameter(prototype)
                             ? &type_pointer
                             : get_abi_type(written->element, prototype->result);
    return type_function(reader->module, result, parameters, (int)written->count,
                         written->is_variadic);
}

Instr *reader_build_return(Reader *reader, Value *value) {
    const Prototype *prototype = &reader->body.definition->prototype;
    if (value)
        value = build_abi_extension(reader, value, prototype->result);
    else if (returns_first_parameter(prototype))
        value = function_parameter(reader->body.function, 0);
    return build_return(&reader->builder, value);
}

/* Completes `prototype`, given the type that precedes the callee: a result or a signature. */
static ValueArray read_arguments(Reader *reader, const Type *type, Prototype *prototype) {
    Arena *arena = &reader->body_arena;
    Span start = reader->next.span;
    ValueArray arguments = {};
    ARRAY(const Type *) types = {};
    reader_expect(reader, "(");
    while (reader_list_continues(reader, arguments.count, ")")) {
        const Type *argument_type = read_value_type(reader);
        unsigned attributes = read_attributes(reader);
        Value *argument = read_value(reader, argument_type);
        array_push(arena, &types, argument_type);
        array_push(arena, &prototype->parameters, attributes);
        array_push(arena, &arguments, argument);
    }
    reader_check_trailing_attributes(reader);
    if (reader_is_at(reader, "["))
        reader_fail(reader, reader->next.span, "an operand bundle is not supported");
    Type implied = {
        .kind = TYPE_FUNCTION, .element = type, .fields = types.items, .count = types.count};
    prototype->written =
        type->kind == TYPE_FUNCTION ? type : reader_make_type(reader, start, implied);
    if (arguments.count < prototype->written->count)
        reader_fail(reader, start, "there are too few arguments");
    return arguments;
}

/* A direct call need not repeat the attributes of its callee. */
static void inherit_attributes(Reader *reader, const Value *callee, Prototype *prototype) {
    if (!as_function(callee)) return;
    const Definition *definition = map_get(&reader->definitions, (uint64_t)callee->id);
    if (definition->prototype.written != prototype->written) return;
    prototype->result |= definition->prototype.result;
    FOR_EACH (attributes, definition->prototype.parameters)
        prototype->parameters.items[attributes_index] |= attributes;
}

/* ---- Intrinsics ---- */

/* Whether the name is llvm.FAMILY, perhaps with types after it. */
static bool is_intrinsic(Lexeme name, const char *family) {
    size_t start = strlen("llvm."), end = start + strlen(family);
    return name.length >= end && memcmp(name.text + start, family, end - start) == 0 &&
           (name.length == end || name.text[end] == '.');
}

/* Inactive lanes load as zero in Weft, and as the last argument in LLVM. */
static Value *build_masked_load(Reader *reader, const Type *type, Value **arguments) {
    Value *mask = arguments[2], *passthrough = arguments[3];
    Value *operands[] = {arguments[0], mask};
    Value *loaded = try_split_masked_access(reader, type, arguments, nullptr);
    if (!loaded) loaded = &build_instr(&reader->builder, OP_MASKED_LOAD, type, operands, 2)->value;
    if (passthrough->kind == VALUE_UNDEF ||
        passthrough == constant_zero(reader->module, passthrough->type))
        return loaded;
    Value *select_operands[] = {mask, loaded, passthrough};
    return &build_instr(&reader->builder, OP_SELECT, type, select_operands, 3)->value;
}

/* nullptr if the arguments are not of a form that Weft has. */
static Value *build_intrinsic(Reader *reader, Opcode opcode, const Type *type, ValueArray list) {
    Value **arguments = list.items;
    int arity = OPCODE_INFO[opcode].arity;
    /* LLVM has additional arguments, which Weft's opcodes fix; see print_intrinsic. */
    int extra_count = opcode == OP_MASKED_LOAD ? 2 : opcode == OP_SMIN || opcode == OP_SMAX ? 0 : 1;
    if (list.count != arity + extra_count) return nullptr;
    if (opcode == OP_MASKED_STORE) {
        Value *store =
            try_split_masked_access(reader, arguments[0]->type, arguments + 1, arguments[0]);
        if (store) return store;
    }
    if (opcode == OP_MASKED_LOAD) return build_masked_load(reader, type, arguments);
    if (opcode == OP_MASKED_STORE) arguments[2] = arguments[3];
    if (opcode == OP_UMULH && !value_is_integer(arguments[2], type_get_width(type))) return nullptr;
    if (opcode == OP_MEMSET || opcode == OP_MEMCPY) {
        bool is_volatile = !value_is_integer(arguments[3], false);
        if (is_volatile || !type_is_integer(arguments[2]->type)) return nullptr;
        arguments[2] = build_resize(&reader->builder, OP_ZEXT, arguments[2], &type_i64);
    }
    return &build_instr(&reader->builder, opcode, type, arguments, arity)->value;
}

/* Since LLVM 22, the alignment of a masked access is an attribute of its pointer, and defaults to
 * 1. This inserts it after the pointer, where earlier versions pass it as an argument. */
static void insert_alignment_argument(Reader *reader, const Prototype *prototype, int pointer_index,
                                      ValueArray *arguments) {
    unsigned alignment = prototype->parameters.items[pointer_index] >> ATTRIBUTE_ALIGNMENT_SHIFT;
    array_push(&reader->body_arena, arguments, nullptr);
    for (int i = arguments->count - 1; i > pointer_index + 1; i--)
        arguments->items[i] = arguments->items[i - 1];
    arguments->items[pointer_index + 1] = constant_i32(reader->module, (int)MAX(alignment, 1));
}

/* LLVM leaves it open whether the product is rounded. Weft never fuses. */
static Value *build_multiply_add(Reader *reader, const Type *type, Value **arguments) {
    arguments[1] = &build_instr(&reader->builder, OP_FMUL, type, arguments, 2)->value;
    return &build_instr(&reader->builder, OP_FADD, type, arguments + 1, 2)->value;
}

static Value *read_intrinsic_call(Reader *reader, const Type *type) {
    Lexeme name = reader_take(reader);
    if (is_intrinsic(name, "dbg") || is_intrinsic(name, "lifetime")) {
        reader_skip_group(reader);
        reader_check_trailing_attributes(reader);
        return constant_undef(reader->module, &type_void);
    }
    Prototype prototype = {};
    ValueArray arguments = read_arguments(reader, type, &prototype);
    Value *result = nullptr;
    type = prototype.written->element;
    if (is_intrinsic(name, "masked.load") && arguments.count == 3)
        insert_alignment_argument(reader, &prototype, 0, &arguments);
    if (is_intrinsic(name, "masked.store") && arguments.count == 3)
        insert_alignment_argument(reader, &prototype, 1, &arguments);
    if (is_intrinsic(name, "fmuladd") && arguments.count == 3)
        result = build_multiply_add(reader, type, arguments.items);
    for (Opcode opcode = 0; opcode < OPCODE_COUNT; opcode++)
        if (opcode_has(opcode, TRAIT_INTRINSIC) && is_intrinsic(name, OPCODE_INFO[opcode].name))
            result = build_intrinsic(reader, opcode, type, arguments);
    if (!result) reader_reject(reader, name);
    return result;
}

Value *read_call(Reader *reader) {
    Prototype prototype = {.convention = read_calling_convention(reader)};
    prototype.result = read_attributes(reader);
    const Type *type = read_type(reader);
    if (lexeme_names_intrinsic(&reader->next)) return read_intrinsic_call(reader, type);
    Value *callee = read_value(reader, &type_pointer);
    ValueArray arguments = read_arguments(reader, type, &prototype);
    if (!as_function(callee)) prototype_check_convention(reader, &prototype, nullptr);
    inherit_attributes(reader, callee, &prototype);
    if (reader->body.definition->may_unwind)
        reader->body.function->attributes |= FUNCTION_UNWIND_TABLE;
    for (int i = 0; i < arguments.count; i++)
        arguments.items[i] =
            build_abi_extension(reader, arguments.items[i], prototype.parameters.items[i]);
    Instr *call = build_indirect_call(&reader->builder, prototype_get_signature(reader, &prototype),
                                      callee, arguments.items, arguments.count);
    const Type *result = prototype.written->element;
    if (result == &type_void) return constant_undef(reader->module, &type_void);
    return build_cast(&reader->builder, OP_TRUNC, &call->value, result);
}
