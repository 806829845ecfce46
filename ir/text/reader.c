/* Reading a whole file of IR text.
 *
 * At the top level anything may be used before it is defined, so the file is read in three phases.
 * The first only finds where each item starts. The second reads the headers of globals and
 * functions, and makes their symbols. The third reads initialisers and bodies. Named types,
 * attribute groups and metadata are read only when something needs them. */
#include <stdlib.h>

#include "ir/linker.h"
#include "ir/migration.h"
#include "ir/text/printer.h"
#include "ir/text/reading.h"
#include "ir/verifier.h"
#include "support/fatal.h"

typedef ARRAY(Definition *) DefinitionArray;

/* ---- The first phase ---- */

static bool is_at_item(Reader *reader) {
    if (reader_is_at_any(reader,
                         "define declare attributes source_filename target module uselistorder "))
        return true;
    Lexeme first = reader->next;
    bool may_be_defined = first.kind == LEXEME_LOCAL || first.kind == LEXEME_GLOBAL ||
                          first.kind == LEXEME_METADATA ||
                          (first.kind == LEXEME_WORD && first.text[0] == '$');
    if (!may_be_defined) return first.kind == LEXEME_END;
    reader_take(reader);
    bool is_defined = reader_is_at(reader, "=");
    reader->next = first;
    return is_defined;
}

static void record_item_offset(Reader *reader, NameMap *offsets, Lexeme name) {
    reader_expect(reader, "=");
    int offset = reader->next.span.start;
    name_map_put(&reader->arena, offsets, name.text, name.length,
                 arena_copy(&reader->arena, &offset, sizeof offset));
}

/* Returns whether the item is a global or a function. */
static bool scan_item(Reader *reader) {
    if (!is_at_item(reader)) reader_fail_expected(reader, "a global, a function or a type");
    Lexeme first = reader_take(reader);
    if (first.kind == LEXEME_GLOBAL) return true;
    if (first.kind != LEXEME_WORD) {
        record_item_offset(
            reader, first.kind == LEXEME_LOCAL ? &reader->type_offsets : &reader->metadata_offsets,
            first);
    } else if (lexeme_equals(&first, "attributes")) {
        record_item_offset(reader, &reader->group_offsets,
                           reader_take_kind(reader, LEXEME_GROUP, "'#'"));
    } else if (lexeme_equals(&first, "source_filename")) {
        const char *path = reader_copy_name(reader, read_setting(reader));
        if (reader->is_printed_by_weft) reader->module->source_path = path;
    } else if (lexeme_equals(&first, "target")) {
        read_target_directive(reader);
    } else if (first.text[0] == '$') {
        read_comdat_definition(reader);
    } else if (lexeme_equals(&first, "module")) {
        reader_fail(reader, first.span, "'module asm' is not supported");
    } else {
        return lexeme_equals(&first, "define") || lexeme_equals(&first, "declare");
    }
    return false;
}

/* Moves to the next item. Returns false if this one is an intrinsic's, which needs no symbol. */
static bool skip_item(Reader *reader) {
    bool is_intrinsic = false;
    while (!is_at_item(reader)) {
        is_intrinsic |= lexeme_names_intrinsic(&reader->next);
        if (!reader_skip_group(reader)) reader_take(reader);
    }
    return !is_intrinsic;
}

static DefinitionArray scan_items(Reader *reader) {
    DefinitionArray definitions = {};
    for (reader_seek(reader, 0); reader->next.kind != LEXEME_END;) {
        Definition definition = {.start = reader->next.span.start};
        bool is_declaration = reader_is_at(reader, "declare");
        bool is_symbol = scan_item(reader);
        if (!skip_item(reader) && is_declaration) continue;
        definition.end = reader->next.span.start;
        if (is_symbol)
            array_push(&reader->arena, &definitions,
                       arena_copy(&reader->arena, &definition, sizeof definition));
    }
    return definitions;
}

/* ---- The second phase ---- */

static const char *read_new_name(Reader *reader, Definition *definition) {
    Lexeme name = reader_take_kind(reader, LEXEME_GLOBAL, "a name that starts with '@'");
    if (lexeme_names_intrinsic(&name)) reader_reject(reader, name);
    definition->name = name.span;
    const char *text = reader_copy_name(reader, name);
    if (module_find_symbol(reader->module, text))
        reader_fail(reader, name.span, "this name is already defined");
    return text;
}

/* The printer records the original type of a sparse global in an empty first field. */
static const Type *get_original_type(const Type *type) {
    const Type *first_field = type->is_packed && type->count > 0 ? type->fields[0] : type;
    bool is_marked =
        first_field != type && first_field->kind == TYPE_ARRAY && first_field->count == 0;
    return is_marked && first_field->element->size == type->size ? first_field->element : type;
}

static void read_global_header(Reader *reader, Definition *definition) {
    const char *name = read_new_name(reader, definition);
    reader_expect(reader, "=");
    SymbolPrefix prefix = read_symbol_prefix(reader);
    Linkage linkage = prefix.linkage;
    bool is_constant = reader_accept(reader, "constant");
    if (!is_constant) reader_expect(reader, "global");
    definition->start = reader->next.span.start;
    Global *global =
        global_create(reader->module, name, get_original_type(read_memory_type(reader)), linkage);
    global->visibility = prefix.visibility;
    global->is_constant = is_constant;
    global->is_declaration =
        prefix.has_linkage && (linkage == LINKAGE_EXTERNAL || linkage == LINKAGE_EXTERN_WEAK);
    definition->symbol = &global->value;
}

/* Returns whether no pointer among them is captured. */
static bool read_parameters(Reader *reader, Definition *definition, const Type *result) {
    Arena *arena = &reader->arena;
    ARRAY(const Type *) types = {};
    Type signature = {.kind = TYPE_FUNCTION, .element = result};
    bool captures_none = true;
    reader_expect(reader, "(");
    while (!signature.is_variadic && reader_list_continues(reader, types.count, ")")) {
        signature.is_variadic = reader_accept(reader, "...");
        if (signature.is_variadic) continue;
        const Type *type = read_value_type(reader);
        unsigned attributes = read_attributes(reader);
        Lexeme name = read_optional_name(reader, LEXEME_LOCAL);
        captures_none &= type != &type_pointer || (attributes & ATTRIBUTE_NOT_CAPTURED);
        array_push(arena, &types, type);
        array_push(arena, &definition->prototype.parameters, attributes);
        array_push(arena, &definition->parameter_names, name);
    }
    if (signature.is_variadic) reader_expect(reader, ")");
    signature.fields = types.items;
    signature.count = types.count;
    definition->prototype.written = reader_make_type(reader, definition->name, signature);
    return captures_none;
}

static void read_function_header(Reader *reader, Definition *definition) {
    bool has_body = reader_is_at(reader, "define");
    reader_take(reader);
    while (reader->next.kind == LEXEME_METADATA) read_attachment(reader);
    SymbolPrefix prefix = read_symbol_prefix(reader);
    Linkage linkage = prefix.linkage;
    definition->prototype.convention = read_calling_convention(reader);
    definition->prototype.result = read_attributes(reader);
    const Type *result = read_type(reader);
    const char *name = read_new_name(reader, definition);
    bool captures_none = read_parameters(reader, definition, result);
    const Type *signature = prototype_get_signature(reader, &definition->prototype);
    Function *function = function_create(reader->module, name, signature, linkage);
    reader->symbol = definition->symbol = &function->value;
    FunctionAttributes attributes = read_function_attributes(reader, definition->end);
    definition->may_unwind = !attributes.never_unwinds && !reader->is_printed_by_weft;
    function->visibility = prefix.visibility;
    function->alignment = attributes.alignment;
    function->attributes = attributes.flags | prototype_get_extensions(&definition->prototype);
    /* Weft extends every argument, so this matters only to a definition. */
    if (!has_body) function->attributes &= ~(unsigned)FUNCTION_SIGNEXT_PARAMETERS;
    definition->start = reader->next.span.start;
    if (has_body != reader_is_at(reader, "{"))
        reader_fail(reader, definition->name, "'define' takes a body, and 'declare' takes none");
    if (has_body) return;
    if (linkage != LINKAGE_EXTERNAL && linkage != LINKAGE_EXTERN_WEAK)
        reader_fail(reader, definition->name,
                    "a declaration's linkage must be external or extern_weak");
    if (captures_none && attributes.never_calls_back)
        function->memory_attribute = attributes.memory;
    function->line = reader_get_line(reader, definition->name, 0);
}

/* ---- The third phase ---- */

static void expect_end(Reader *reader, const Definition *definition) {
    if (reader->next.span.start != definition->end)
        reader_fail_expected(reader, "the next global or function");
}

static void read_global_contents(Reader *reader, const Definition *definition) {
    Global *global = as_global(definition->symbol);
    reader->symbol = definition->symbol;
    const Type *written = read_memory_type(reader);
    if (!global->is_declaration) read_initialiser(reader, global, written, 0);
    int alignment = read_suffixes(reader).alignment;
    reader_check_trailing_attributes(reader);
    if (alignment) global->alignment = alignment;
    const char *cause = global_find_error(reader->module, global);
    if (cause) reader_fail(reader, definition->name, "%s", cause);
    global->line = reader_get_line(reader, definition->name, 0);
}

static void read_globals(Reader *reader, DefinitionArray definitions) {
    const Type *signature = type_function(reader->module, &type_void, nullptr, 0, false);
    Function *scratch_function =
        function_create(reader->module, "constant expressions", signature, LINKAGE_PRIVATE);
    reader->builder = builder_at_end(block_create(scratch_function, nullptr, nullptr));
    FOR_EACH (definition, definitions) {
        if (!as_global(definition->symbol)) continue;
        reader_seek(reader, definition->start);
        read_global_contents(reader, definition);
        expect_end(reader, definition);
    }
    function_erase(scratch_function);
}

static void read_version(Reader *reader) {
    const char *text = reader->source->text;
    int length = (int)strlen(TEXT_SIGNATURE);
    reader->is_printed_by_weft = strncmp(text, TEXT_SIGNATURE, (size_t)length) == 0;
    if (!reader->is_printed_by_weft) return;
    reader->version = strtol(text + length, nullptr, 10);
    if (reader->version > TEXT_VERSION)
        reader_fail(reader, span_between(0, length),
                    "this file is in format %ld, from a newer Weft; this one reads up to format %d",
                    reader->version, TEXT_VERSION);
}

static void resolve_literal_names(Reader *reader) {
    const Value *symbol = module_resolve_literal_names(reader->module);
    if (!symbol) return;
    const Definition *definition = map_get(&reader->definitions, (uint64_t)symbol->id);
    reader_fail(reader, definition->name,
                "without its '\\01', this name is empty, reserved or already defined");
}

static void read_module(Reader *reader) {
    read_version(reader);
    reader_index_opcodes(reader);
    DefinitionArray definitions = scan_items(reader);
    reader_check_named_metadata(reader);
    FOR_EACH (definition, definitions) {
        reader_seek(reader, definition->start);
        if (reader->next.kind == LEXEME_GLOBAL)
            read_global_header(reader, definition);
        else
            read_function_header(reader, definition);
        map_put(&reader->arena, &reader->definitions, (uint64_t)definition->symbol->id, definition);
    }
    read_globals(reader, definitions);
    FOR_EACH (definition, definitions) {
        if (!as_function(definition->symbol) || definition->start == definition->end) continue;
        arena_reset(&reader->body_arena);
        reader_seek(reader, definition->start);
        read_body(reader, definition);
        expect_end(reader, definition);
    }
    FOR_EACH (definition, definitions)
        prototype_check_convention(reader, &definition->prototype, as_function(definition->symbol));
    resolve_literal_names(reader);
    module_mark_runtime_timers(reader->module);
    if (reader->version == 1) module_migrate_from_format_1(reader->module);
}

static bool try_read_module(Reader *reader) {
    if (setjmp(reader->on_error)) return false;
    read_module(reader);
    return true;
}

Module *module_read_text(Source *source, Diagnostics *diagnostics) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(diagnostics);
    Module *module = module_create(source->path);
    Reader reader = {.source = source, .diagnostics = diagnostics, .module = module};
    reader.types = (TypeChecker){.module = module, .scratch = &reader.arena};
    diagnostics->source = source;
    bool is_read = try_read_module(&reader);
    arena_free(&reader.arena);
    arena_free(&reader.body_arena);
    if (is_read) return module;
    module_free(module);
    return nullptr;
}
