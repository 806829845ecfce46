/* Reading what LLVM attaches to symbols, parameters and instructions: linkage, calling conventions,
 * attributes, flags and metadata. read_function_attributes.c reads the attributes of functions.
 *
 * Much of it only guarantees something, such as that an addition does not overflow. Ignoring a
 * guarantee is always safe, so those are skipped. A requirement is either kept or rejected. */
#include "ir/text/reading.h"

enum { MIN_HINT_RATIO = 100 }; /* between branch weights that amount to a hint */

/* Each word in these lists has a space after it. */
static const char INSTR_FLAGS[] = "nsw nuw nusw exact inbounds inrange nneg disjoint samesign fast "
                                  "nnan ninf nsz arcp contract afn reassoc ";
static const char PARAMETER_HINTS[] =
    "noundef nonnull noalias nofree readonly readnone writeonly writable returned immarg noext "
    "dereferenceable dereferenceable_or_null dead_on_unwind dead_on_return range nofpclass "
    "allocptr allocalign initializes ";
/* Rejected by name where a type or a value could appear, and would get a misleading message. */
static const char UNSUPPORTED[] =
    "appending available_externally thread_local dllimport dllexport alias ifunc addrspace "
    "externally_initialized byval byref inalloca preallocated inreg nest swiftself swifterror "
    "swiftasync alignstack elementtype cc ";
/* LLVM allows any other attachment to be dropped. */
static const char UNSUPPORTED_METADATA[] =
    "absolute_symbol associated exclude implicit.ref kcfi_type func_sanitize pcsections ";

static void reject_unsupported(Reader *reader) {
    if (reader_is_at_any(reader, UNSUPPORTED)) reader_reject(reader, reader->next);
}

bool reader_skip_one_of(Reader *reader, const char *words) {
    if (!reader_is_at_any(reader, words)) return false;
    bool takes_arguments =
        !reader_is_at_any(reader, INSTR_FLAGS) || reader_is_at(reader, "inrange");
    reader_take(reader);
    if (takes_arguments && reader_is_at(reader, "(")) reader_skip_group(reader);
    return true;
}

static Visibility read_visibility(Reader *reader) {
    if (reader_accept(reader, "hidden")) return VISIBILITY_HIDDEN;
    if (reader_accept(reader, "protected")) return VISIBILITY_PROTECTED;
    reader_accept(reader, "default");
    return VISIBILITY_DEFAULT;
}

SymbolPrefix read_symbol_prefix(Reader *reader) {
    static const char *const WORDS[] = {
        [LINKAGE_EXTERNAL] = "external ",  [LINKAGE_INTERNAL] = "internal ",
        [LINKAGE_PRIVATE] = "private ",    [LINKAGE_LINKONCE] = "linkonce linkonce_odr ",
        [LINKAGE_WEAK] = "weak weak_odr ", [LINKAGE_EXTERN_WEAK] = "extern_weak ",
        [LINKAGE_COMMON] = "common ",
    };
    int linkage = 0;
    while (linkage < COUNT_OF(WORDS) && !reader_skip_one_of(reader, WORDS[linkage])) linkage++;
    SymbolPrefix prefix = {.has_linkage = linkage < COUNT_OF(WORDS)};
    if (prefix.has_linkage) prefix.linkage = (Linkage)linkage;
    reader_skip_one_of(reader, "dso_local dso_preemptable ");
    Visibility visibility = read_visibility(reader);
    if (!linkage_is_local(prefix.linkage)) prefix.visibility = visibility;
    reader_skip_one_of(reader, "unnamed_addr local_unnamed_addr ");
    reject_unsupported(reader);
    return prefix;
}

Lexeme read_calling_convention(Reader *reader) {
    reader_accept(reader, "ccc");
    Lexeme word = reader->next;
    if (reader_skip_one_of(reader, "fastcc coldcc ")) return word;
    if (word.kind == LEXEME_WORD && word.length > 2 &&
        memcmp(word.text + word.length - 2, "cc", 2) == 0)
        reader_reject(reader, word);
    return (Lexeme){.kind = LEXEME_END};
}

void reader_skip_flags(Reader *reader) {
    while (reader_skip_one_of(reader, INSTR_FLAGS)) continue;
    if (reader_is_at(reader, "volatile") || reader_is_at(reader, "atomic"))
        reader_reject(reader, reader->next);
}

int read_alignment(Reader *reader) {
    Span span = reader->next.span;
    int64_t alignment = reader_take_integer(reader);
    if (alignment < 1 || alignment > MAX_ALIGNMENT || !is_power_of_two((uint64_t)alignment))
        reader_fail(reader, span, "an alignment must be a power of two, up to %d", MAX_ALIGNMENT);
    return (int)alignment;
}

/* Reads what follows `captures`, and returns whether that is `(none)`. */
static bool read_captures_none(Reader *reader) {
    Lexeme open = reader->next;
    if (reader_accept(reader, "(") && reader_accept(reader, "none") && reader_accept(reader, ")"))
        return true;
    reader->next = open;
    reader_skip_group(reader);
    return false;
}

/* This alignment is a guarantee, so a smaller one may replace it. */
static unsigned read_pointer_alignment(Reader *reader) {
    uint64_t alignment = (uint64_t)reader_take_integer(reader);
    return (unsigned)MIN(alignment, MAX_ALIGNMENT);
}

unsigned read_attributes(Reader *reader) {
    unsigned attributes = 0;
    while (reader->next.kind == LEXEME_WORD) {
        if (reader_accept(reader, "signext"))
            attributes |= ATTRIBUTE_SIGN_EXTENDED;
        else if (reader_accept(reader, "zeroext"))
            attributes |= ATTRIBUTE_ZERO_EXTENDED;
        else if (reader_accept(reader, "nocapture"))
            attributes |= ATTRIBUTE_NOT_CAPTURED;
        else if (reader_accept(reader, "captures"))
            attributes |= read_captures_none(reader) ? ATTRIBUTE_NOT_CAPTURED : 0;
        else if (reader_skip_one_of(reader, "sret "))
            attributes |= ATTRIBUTE_RESULT_ADDRESS;
        else if (reader_accept(reader, "align"))
            attributes |= read_pointer_alignment(reader) << ATTRIBUTE_ALIGNMENT_SHIFT;
        else if (!reader_skip_one_of(reader, PARAMETER_HINTS))
            break;
    }
    reject_unsupported(reader);
    return attributes;
}

/* ---- Suffixes ---- */

/* The hint in !{!"branch_weights", i32 2000, i32 1}, if that is what `node` names. */
static unsigned read_branch_hint(Reader *reader, Lexeme node) {
    const int *offset = name_map_get(&reader->metadata_offsets, node.text, node.length);
    if (!offset) return 0;
    Lexeme resume = reader->next;
    uint32_t weights[2] = {};
    int count = 0;
    reader_seek(reader, *offset);
    while (count < 2 && reader->next.kind != LEXEME_END && !reader_is_at_any(reader, "} = "))
        if (reader_accept(reader, "i32"))
            weights[count++] = (uint32_t)reader_take_integer(reader);
        else
            reader_take(reader);
    reader->next = resume;
    if (weights[0] / MIN_HINT_RATIO > weights[1]) return FLAG_LIKELY;
    return weights[1] / MIN_HINT_RATIO > weights[0] ? FLAG_UNLIKELY : 0;
}

unsigned read_attachment(Reader *reader) {
    Lexeme kind = reader_take(reader);
    if (lexeme_is_any(&kind, UNSUPPORTED_METADATA)) reader_reject(reader, kind);
    Lexeme node = reader_take_kind(reader, LEXEME_METADATA, "a metadata node");
    if (!node.is_numbered) reader_skip_group(reader);
    return lexeme_equals(&kind, "prof") ? read_branch_hint(reader, node)
                                        : FIND_FLAG(INSTR_FLAG_SPELLINGS, &kind);
}

unsigned find_flag(const FlagSpelling *spellings, int count, const Lexeme *name) {
    for (int i = 0; i < count; i++)
        if (lexeme_equals(name, spellings[i].text)) return spellings[i].flag;
    return 0;
}

/* LLVM's tools print the node out of line, as !7. */
static void read_profile(Reader *reader, Suffixes *suffixes) {
    reader_take(reader);
    Lexeme node = reader_take_kind(reader, LEXEME_METADATA, "a metadata node");
    Lexeme resume = reader->next;
    if (!node.is_numbered)
        reader_expect(reader, "{");
    else if (!reader_enter_node(reader, node.text, node.length))
        reader_fail(reader, node.span, "this metadata node is not defined");
    for (int i = 0; reader_list_continues(reader, i, "}"); i++) {
        reader_expect(reader, "i64");
        Span span = reader->next.span;
        int64_t count = reader_take_integer(reader);
        if (count < 0 || count > MAX_PROFILE_COUNT)
            reader_fail(reader, span, "a count in a profile must be from 0 to 2^60");
        array_push(&reader->arena, &suffixes->profile, count);
    }
    if (node.is_numbered) reader->next = resume;
}

Suffixes read_suffixes(Reader *reader) {
    Suffixes suffixes = {};
    while (reader_accept(reader, ",")) {
        if (reader_accept(reader, "align"))
            suffixes.alignment = read_alignment(reader);
        else if (reader->next.kind == LEXEME_METADATA &&
                 lexeme_equals(&reader->next, METADATA_PROFILE))
            read_profile(reader, &suffixes);
        else if (reader->next.kind == LEXEME_METADATA)
            suffixes.flags |= read_attachment(reader);
        else if (reader->next.kind != LEXEME_WORD)
            reader_fail_expected(reader, "'align' or metadata");
        else if (!reader_skip_comdat(reader))
            reader_reject(reader, reader->next);
    }
    return suffixes;
}

bool reader_accept_operand_comma(Reader *reader) {
    Lexeme comma = reader->next;
    if (!reader_accept(reader, ",")) return false;
    if (reader->next.kind != LEXEME_METADATA && !reader_is_at(reader, "align")) return true;
    reader->next = comma;
    return false;
}
