/* Reading what applies to a whole module: its target, data layout, module flags and comdats.
 *
 * Weft has one data layout (ir/type.h) and one code model, so apart from the triple these are only
 * checked: a module that requires anything else is rejected. */
#include <stdlib.h>

#include "ir/text/reading.h"

/* ---- The data layout ---- */

/* Whether the specification is `expected`, perhaps with further fields. */
static bool has_fields(const char *specification, const char *expected) {
    size_t length = strlen(expected);
    return strncmp(specification, expected, length) == 0 &&
           (specification[length] == '\0' || specification[length] == ':');
}

/* As in "i32:32": a size and an ABI alignment in bits, then a preferred one, which is optional. */
static bool is_supported_alignment(const char *specification) {
    char *end;
    long size = strtol(specification + 1, &end, 10);
    long alignment = *end == ':' ? strtol(end + 1, nullptr, 10) : -1;
    if (specification[0] == 'a') return alignment == 0 || alignment == 8;
    bool is_weft_type = specification[0] == 'v' || (size <= 64 && is_power_of_two((uint64_t)size));
    return !is_weft_type || alignment == MAX(size, 8);
}

/* As in "p:64:64:64:64": size, ABI alignment, preferred alignment and index width. */
static bool is_supported_pointer(const char *specification) {
    char *end;
    if (strtol(specification + 1, &end, 10) != 0) return true; /* another address space */
    for (; *end == ':'; end += strlen(":64"))
        if (!has_fields(end + 1, "64")) return false;
    return *end == '\0';
}

static bool is_supported_specification(const char *specification) {
    switch (specification[0]) {
    case 'e': /* little-endian */
    case 'n': /* native integer widths, and non-integral address spaces */ return true;
    case 'a':
    case 'f':
    case 'i':
    case 'v': return is_supported_alignment(specification);
    case 'p': return is_supported_pointer(specification);
    case 'm': return has_fields(specification, "m:e"); /* ELF's name mangling */
    case 'S': return has_fields(specification, "S128") || has_fields(specification, "S0");
    case 'A':
    case 'G':
    case 'P': return has_fields(specification + 1, "0"); /* address spaces */
    default: return false;
    }
}

/* What a layout leaves out has LLVM's default, which differs from Weft's only for i64. */
static void check_data_layout(Reader *reader, Lexeme layout) {
    bool aligns_i64 = false;
    for (size_t start = 0, length; start < layout.length; start += length + 1) {
        length = strcspn(layout.text + start, "-");
        const char *specification = arena_copy_string(&reader->arena, layout.text + start, length);
        if (!is_supported_specification(specification))
            reader_fail(reader, layout.span,
                        "'%s' in the data layout is not supported: Weft's is little-endian ELF, "
                        "with 64-bit pointers, natural alignments and a 16-byte stack alignment",
                        specification);
        aligns_i64 |= has_fields(specification, "i64");
    }
    if (layout.length && !aligns_i64)
        reader_fail(reader, layout.span,
                    "a data layout without 'i64:64' aligns i64 to 4 bytes, which is not supported");
}

Lexeme read_setting(Reader *reader) {
    reader_expect(reader, "=");
    return reader_take_kind(reader, LEXEME_STRING, "a string");
}

void read_target_directive(Reader *reader) {
    if (reader_accept(reader, "datalayout")) {
        check_data_layout(reader, read_setting(reader));
        return;
    }
    if (!reader_accept(reader, "triple")) reader_fail_expected(reader, "'triple' or 'datalayout'");
    Lexeme triple = read_setting(reader);
    reader->module->target_triple = triple.length ? reader_copy_name(reader, triple) : nullptr;
    reader->module->target_triple_offset = triple.span.start;
}

/* ---- Comdats ---- */

void read_comdat_definition(Reader *reader) {
    reader_expect(reader, "=");
    reader_expect(reader, "comdat");
    if (!reader_accept(reader, "any")) reader_reject(reader, reader->next);
}

/* The linker keeps one of several weak definitions without a comdat, too. */
bool reader_skip_comdat(Reader *reader) {
    if (symbol_get_linkage(reader->symbol) == LINKAGE_EXTERNAL && reader_is_at(reader, "comdat"))
        reader_fail(reader, reader->next.span, "'comdat' is not supported with external linkage");
    return reader_skip_one_of(reader, "comdat ");
}

/* ---- Named metadata ---- */

bool reader_enter_node(Reader *reader, const char *name, size_t length) {
    const int *offset = name_map_get(&reader->metadata_offsets, name, length);
    if (!offset) return false;
    reader_seek(reader, *offset);
    reader_accept(reader, "distinct");
    reader_take_kind(reader, LEXEME_METADATA, "'!'");
    reader_expect(reader, "{");
    return true;
}

/* The flags that change the generated code, unless they are zero. LLVM ignores unknown flags. */
static const char CODE_GENERATION_FLAGS[] =
    "cf-protection-branch cf-protection-return hw-shadow-stack kcfi override-stack-alignment "
    "function_return_thunk_extern indirect_branch_cs_prefix SemanticInterposition ";

/* As in !{i32 1, !"wchar_size", i32 4}: a rule for merging, a name and a value. */
static void check_module_flag(Reader *reader) {
    enum { LARGE_CODE_MODEL = 4, KERNEL_CODE_MODEL = 2 };
    reader_expect(reader, "i32");
    reader_take_integer(reader);
    reader_expect(reader, ",");
    reader_take_kind(reader, LEXEME_METADATA, "'!'");
    Lexeme name = reader_take_kind(reader, LEXEME_STRING, "the name of a module flag");
    reader_expect(reader, ",");
    reader_take(reader); /* the type of a number, or the '!' before a string */
    Lexeme value = reader->next;
    int64_t number = value.kind == LEXEME_NUMBER ? reader_take_integer(reader) : 0;
    if ((lexeme_is_any(&name, CODE_GENERATION_FLAGS) && number != 0) ||
        (lexeme_equals(&name, "target-abi") && !lexeme_equals(&value, "lp64d")) ||
        (lexeme_equals(&name, "Code Model") &&
         (number == LARGE_CODE_MODEL || number == KERNEL_CODE_MODEL)))
        reader_fail(reader, name.span, "the module flag '%s' with value %.*s is not supported",
                    name.text, (int)value.length, value.text);
}

void reader_check_named_metadata(Reader *reader) {
    static const char *const LINKER_INPUTS[] = {"llvm.linker.options", "llvm.dependent-libraries"};
    for (int i = 0; i < COUNT_OF(LINKER_INPUTS); i++)
        if (reader_enter_node(reader, LINKER_INPUTS[i], strlen(LINKER_INPUTS[i])) &&
            !reader_is_at(reader, "}"))
            reader_fail(reader, reader->next.span, "'%s' is not supported", LINKER_INPUTS[i]);

    if (!reader_enter_node(reader, "llvm.module.flags", strlen("llvm.module.flags"))) return;
    for (int count = 0; reader_list_continues(reader, count, "}"); count++) {
        Lexeme node = reader_take_kind(reader, LEXEME_METADATA, "a metadata node");
        Lexeme resume = reader->next;
        if (reader_enter_node(reader, node.text, node.length)) check_module_flag(reader);
        reader->next = resume;
    }
}
