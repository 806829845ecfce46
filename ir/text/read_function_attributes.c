/* Reading the attributes of a function or a call.
 *
 * An attribute is honoured, or listed here as safe to ignore. Any other is rejected, so one that a
 * later LLVM adds cannot be dropped silently. docs/ir.md gives the reason for each list. */
#include "ir/text/reading.h"

/* Each word in these lists has a space after it. */
static const char GUARANTEES[] =
    "noreturn willreturn mustprogress norecurse nosync nofree speculatable readonly "
    "readnone writeonly argmemonly inaccessiblememonly inaccessiblemem_or_argmemonly allockind "
    "allocsize nocreateundeforpoison nodivergencesource vscale_range unnamed_addr "
    "local_unnamed_addr ";
static const char OPTIMISER_DIRECTIVES[] =
    "noinline alwaysinline inlinehint optnone optsize minsize optdebug optforfuzzing cold hot "
    "builtin nobuiltin nomerge noduplicate convergent nonlazybind ";
/* Each turns off something that Weft never does. */
static const char OPT_OUTS[] = "noredzone nocf_check noprofile skipprofile nosanitize_bounds "
                               "nosanitize_coverage disable_sanitizer_instrumentation ";
static const char IGNORED_KEYS[] =
    "alloc-family alloc-variant-zeroed modular-format frame-pointer no-frame-pointer-elim "
    "no-frame-pointer-elim-non-leaf target-cpu tune-cpu min-legal-vector-width prefer-vector-width "
    "stack-protector-buffer-size warn-stack-size no-trapping-math less-precise-fpmad "
    "no-infs-fp-math no-nans-fp-math no-signed-zeros-fp-math unsafe-fp-math approx-func-fp-math "
    "reciprocal-estimates no-inline-line-tables profile-sample-accurate use-sample-profile ";

/* Prefixes of the target features that forbid a register or an instruction that Weft uses, or that
 * request hardened code. A comma ends one that must match whole. */
static const char *const RESTRICTING_FEATURES[] = {
    "+soft-float", "+reserve-", "+retpoline", "+lvi-", "+seses", "+harden-", "+e,",  "-m,",
    "-f,",         "-d,",       "-c,",        "-sse",  "-avx,",  "-avx2,",   "-bmi", "-cmov,",
};

/* As in memory(argmem: read, inaccessiblemem: readwrite). An unlabelled access is the default. */
static MemoryAttribute read_memory_effects(Reader *reader) {
    MemoryAttribute attribute = MEMORY_READS_ARGUMENTS;
    reader_expect(reader, "(");
    for (int count = 0; reader_list_continues(reader, count, ")"); count++) {
        Lexeme location = reader->next;
        if (location.kind == LEXEME_LABEL) reader_take(reader);
        Lexeme access = reader_take_kind(reader, LEXEME_WORD, "a kind of access");
        if (lexeme_equals(&access, "none") || lexeme_equals(&location, "inaccessiblemem")) continue;
        if (!lexeme_equals(&location, "argmem"))
            attribute = MEMORY_ANY;
        else if (attribute && !lexeme_equals(&access, "read"))
            attribute = MEMORY_ACCESSES_ARGUMENTS;
    }
    return attribute;
}

/* ---- "key"="value" ---- */

static void check_target_features(Reader *reader, Lexeme features) {
    const char *list = arena_format(&reader->body_arena, "%s,", features.text);
    for (const char *feature = list; *feature; feature = strchr(feature, ',') + 1)
        for (int i = 0; i < COUNT_OF(RESTRICTING_FEATURES); i++)
            if (strncmp(feature, RESTRICTING_FEATURES[i], strlen(RESTRICTING_FEATURES[i])) == 0)
                reader_fail(reader, features.span, "the target feature '%.*s' is not supported",
                            (int)strcspn(feature, ","), feature);
}

static bool is_ignored_setting(const Lexeme *key, const Lexeme *value) {
    if (lexeme_is_any(key, "denormal-fp-math denormal-fp-math-f32 "))
        return lexeme_is_any(value, "ieee ieee,ieee ");
    return lexeme_is_any(key, IGNORED_KEYS) || lexeme_equals(value, "false") ||
           strncmp(key->text, "no-builtin", strlen("no-builtin")) == 0;
}

static void read_string_attribute(Reader *reader, FunctionAttributes *attributes) {
    Lexeme key = reader_take(reader), value = {.text = ""};
    if (reader_accept(reader, "=")) value = reader_take_kind(reader, LEXEME_STRING, "a string");
    unsigned flag = FIND_FLAG(FUNCTION_ATTRIBUTE_SPELLINGS, &key);
    if (flag)
        attributes->flags |= flag;
    else if (lexeme_equals(&key, "probe-stack") && lexeme_equals(&value, "inline-asm"))
        attributes->flags |= FUNCTION_PROBE_STACK;
    else if (lexeme_equals(&key, "target-features"))
        check_target_features(reader, value);
    else if (!is_ignored_setting(&key, &value))
        reader_reject(reader, key);
}

/* ---- Lists of attributes ---- */

/* Returns false, having read nothing, if no supported attribute is next. */
static bool try_read_attribute(Reader *reader, FunctionAttributes *attributes) {
    if (reader->next.kind == LEXEME_STRING) {
        read_string_attribute(reader, attributes);
    } else if (reader_accept(reader, "nocallback")) {
        attributes->never_calls_back = true;
    } else if (reader_accept(reader, "nounwind")) {
        attributes->never_unwinds = true;
    } else if (reader_accept(reader, "memory")) {
        attributes->memory = read_memory_effects(reader);
    } else if (reader_accept(reader, "align")) {
        reader_accept(reader, "=");
        attributes->alignment = read_alignment(reader);
    } else if (reader_skip_one_of(reader, "uwtable ")) {
        attributes->flags |= FUNCTION_UNWIND_TABLE;
    } else {
        return reader_skip_one_of(reader, GUARANTEES) ||
               reader_skip_one_of(reader, OPTIMISER_DIRECTIVES) ||
               reader_skip_one_of(reader, OPT_OUTS);
    }
    return true;
}

static void read_attribute(Reader *reader, FunctionAttributes *attributes) {
    if (try_read_attribute(reader, attributes)) return;
    if (reader->next.kind != LEXEME_WORD) reader_fail_expected(reader, "an attribute");
    reader_reject(reader, reader->next);
}

/* As in LLVM, a group that is never defined is empty. */
static void read_attribute_group(Reader *reader, FunctionAttributes *attributes) {
    Lexeme name = reader_take(reader), resume = reader->next;
    const int *offset = name_map_get(&reader->group_offsets, name.text, name.length);
    if (!offset) return;
    reader_seek(reader, *offset);
    reader_expect(reader, "{");
    while (!reader_accept(reader, "}")) read_attribute(reader, attributes);
    reader->next = resume;
}

FunctionAttributes read_function_attributes(Reader *reader, int end) {
    FunctionAttributes attributes = {.alignment = 1};
    while (reader->next.span.start < end && !reader_is_at(reader, "{")) {
        if (reader->next.kind == LEXEME_GROUP)
            read_attribute_group(reader, &attributes);
        else if (reader->next.kind == LEXEME_METADATA)
            read_attachment(reader);
        else if (!reader_skip_comdat(reader))
            read_attribute(reader, &attributes);
    }
    return attributes;
}

void reader_check_trailing_attributes(Reader *reader) {
    FunctionAttributes ignored = {};
    do
        while (reader->next.kind == LEXEME_GROUP && reader->next.is_numbered)
            read_attribute_group(reader, &ignored);
    while (try_read_attribute(reader, &ignored));
}
