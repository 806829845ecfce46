/* The state and functions that the text reader shares. Nothing outside ir/text needs it. */
#pragma once

#include <setjmp.h>

#include "ir/builder.h"
#include "ir/text/reader.h"
#include "ir/text/spellings.h"
#include "ir/type_checker.h"
#include "support/map.h"

typedef enum LexemeKind {
    LEXEME_END,
    LEXEME_WORD, /* a keyword, or a mark of punctuation */
    LEXEME_NUMBER,
    LEXEME_STRING,
    LEXEME_LABEL,    /* name: */
    LEXEME_LOCAL,    /* %name */
    LEXEME_GLOBAL,   /* @name */
    LEXEME_METADATA, /* !name, or ! alone */
    LEXEME_GROUP,    /* #name, of attributes */
} LexemeKind;

typedef struct Lexeme {
    LexemeKind kind;
    Span span;
    const char *text; /* without its sigil, quotes and escapes; no zero byte ends it */
    size_t length;
    bool is_numbered; /* as %7 is, and %"7" is not */
    int comment_line; /* from a `; line N` comment just before it, or -1 */
} Lexeme;

/* The attributes of a parameter or result that matter. */
typedef enum Attribute {
    ATTRIBUTE_SIGN_EXTENDED = 1 << 0,
    ATTRIBUTE_ZERO_EXTENDED = 1 << 1,
    ATTRIBUTE_RESULT_ADDRESS = 1 << 2, /* sret */
    ATTRIBUTE_NOT_CAPTURED = 1 << 3,
} Attribute;

/* A word of Attribute flags holds the value of `align` above them, or 0 if there is none. */
enum { ATTRIBUTE_ALIGNMENT_SHIFT = 8 };

/* A signature as the text has it, before its attributes are turned into types and casts. */
typedef struct Prototype {
    Lexeme convention; /* of kind LEXEME_END for C's */
    const Type *written;
    unsigned result;
    ARRAY(unsigned) parameters;
} Prototype;

/* A global or function: its header is read first, and the remainder once all symbols are known. */
typedef struct Definition {
    Value *symbol;
    Span name;
    int start, end; /* offsets of its unread text */
    Prototype prototype;
    bool may_unwind;               /* an exception may pass through its calls */
    ARRAY(Lexeme) parameter_names; /* LEXEME_END where there is none */
} Definition;

typedef struct Local Local;
typedef struct PendingPhi PendingPhi;

/* The function being read. */
typedef struct Body {
    const Definition *definition;
    Function *function;
    NameMap named;
    Map numbered;
    uint64_t next_number; /* of a value or block that the text does not name */
    ARRAY(Local *) locals;
    ARRAY(PendingPhi *) phis;
    ARRAY(Span) spans; /* by value id: the opcode that each instruction came from */
} Body;

typedef struct Reader {
    Source *source;
    Diagnostics *diagnostics;
    jmp_buf on_error;
    Arena arena;      /* lasts for the whole file */
    Arena body_arena; /* lasts for one function */
    Lexeme next;
    int depth; /* of nested types and constants */
    bool is_printed_by_weft;
    long version; /* of the format; 0 unless Weft printed the file */
    Module *module;
    TypeChecker types;
    /* From a name to the offset of its definition; and, for a type, to the type once read. */
    NameMap type_offsets, metadata_offsets, group_offsets, named_types;
    Map definitions; /* by symbol id */
    NameMap opcodes;
    const Value *symbol; /* the global or function being read */
    Body body;
    Builder builder;
} Reader;

/* ---- read_lexemes.c ---- */

/* Each reports an error and jumps to `on_error`. */
[[noreturn, gnu::format(printf, 3, 4)]] void reader_fail(Reader *reader, Span span,
                                                         const char *format, ...);
[[noreturn]] void reader_fail_expected(Reader *reader, const char *expected);
[[noreturn]] void reader_reject(Reader *reader, Lexeme lexeme); /* as not supported */

Lexeme reader_take(Reader *reader);
Lexeme reader_take_kind(Reader *reader, LexemeKind kind, const char *expected);
Lexeme read_optional_name(Reader *reader, LexemeKind kind); /* of kind LEXEME_END if absent */
int64_t reader_take_integer(Reader *reader);
void reader_seek(Reader *reader, int offset);

static inline bool lexeme_equals(const Lexeme *lexeme, const char *text) {
    return lexeme->length == strlen(text) && memcmp(lexeme->text, text, lexeme->length) == 0;
}

static inline bool lexeme_names_intrinsic(const Lexeme *name) {
    return name->kind == LEXEME_GLOBAL && name->length >= 5 && memcmp(name->text, "llvm.", 5) == 0;
}

static inline bool reader_is_at(const Reader *reader, const char *word) {
    return reader->next.kind == LEXEME_WORD && lexeme_equals(&reader->next, word);
}

static inline bool reader_accept(Reader *reader, const char *word) {
    if (!reader_is_at(reader, word)) return false;
    reader_take(reader);
    return true;
}

void reader_expect(Reader *reader, const char *word);

/* Whether a lexeme, or the next keyword, is in a list of words in which a space follows each. */
bool lexeme_is_any(const Lexeme *lexeme, const char *words);
bool reader_is_at_any(const Reader *reader, const char *words);

/* Whether another item follows in a list that ends with `close`, after `count` items. */
bool reader_list_continues(Reader *reader, int64_t count, const char *close);

/* Skips a bracket and all that it encloses, if one is next. */
bool reader_skip_group(Reader *reader);

/* A copy that lasts as long as the module. */
const char *reader_copy_name(Reader *reader, Lexeme name);

/* Guards a recursion; the caller decrements `depth` afterwards. */
void reader_increase_depth(Reader *reader);

/* The source line of something that was written at `start` and has just been read. */
int reader_get_line(Reader *reader, Span start, int previous_line);

/* ---- read_types.c ---- */

const Type *read_type(Reader *reader);
const Type *read_value_type(Reader *reader);
const Type *read_memory_type(Reader *reader);
const Type *reader_make_type(Reader *reader, Span span, Type description);
const char *reader_format_type(Reader *reader, const Type *type);

/* ---- read_attributes.c ---- */

/* What may follow an instruction or a global, each after a comma. */
typedef struct Suffixes {
    int alignment;
    unsigned flags;
    ARRAY(int64_t) profile; /* a count for each successor, and then the mispredictions */
} Suffixes;

/* What precedes the type of a global or function. */
typedef struct SymbolPrefix {
    bool has_linkage; /* whether the text states it */
    Linkage linkage;
    Visibility visibility;
} SymbolPrefix;

SymbolPrefix read_symbol_prefix(Reader *reader);
Lexeme read_calling_convention(Reader *reader); /* of kind LEXEME_END for C's */
unsigned read_attributes(Reader *reader);       /* Attribute flags */
int read_alignment(Reader *reader);
unsigned read_attachment(Reader *reader); /* returns the InstrFlags that it encodes */
void reader_skip_flags(Reader *reader);
Suffixes read_suffixes(Reader *reader);

/* Skips a word of the list, and its arguments, if one is next. */
bool reader_skip_one_of(Reader *reader, const char *words);

/* The flag that `name` spells in a table of ir/text/spellings.h; or 0. */
unsigned find_flag(const FlagSpelling *spellings, int count, const Lexeme *name);
#define FIND_FLAG(table, name) find_flag(table, COUNT_OF(table), name)

/* Takes a comma that another operand follows, and not one that a suffix follows. */
bool reader_accept_operand_comma(Reader *reader);

/* ---- read_function_attributes.c ---- */

typedef struct FunctionAttributes {
    unsigned flags; /* FunctionAttribute flags */
    int alignment;
    bool never_calls_back, never_unwinds;
    MemoryAttribute memory;
} FunctionAttributes;

/* Reads up to the function's body, or to the offset `end`. */
FunctionAttributes read_function_attributes(Reader *reader, int end);

/* Skips the attributes after a call or a global, and rejects those that are not supported. */
void reader_check_trailing_attributes(Reader *reader);

/* ---- read_directives.c ---- */

Lexeme read_setting(Reader *reader); /* = "string" */
void read_target_directive(Reader *reader);
void read_comdat_definition(Reader *reader);
bool reader_skip_comdat(Reader *reader); /* a symbol's reference to one, if that is next */
void reader_check_named_metadata(Reader *reader);

/* Moves into the node of that name, as in `!7 = !{`. Returns false if there is none. */
bool reader_enter_node(Reader *reader, const char *name, size_t length);

/* ---- read_accesses.c ---- */

/* These also read the instruction's suffixes. */
Value *read_load(Reader *reader);
Instr *read_store(Reader *reader);

/* Builds a masked load, or a masked store of `stored`, in pieces if it is under-aligned; otherwise
 * returns nullptr. `arguments` holds the address, the alignment and the mask. */
Value *try_split_masked_access(Reader *reader, const Type *type, Value *const *arguments,
                               Value *stored);

/* ---- read_constants.c ---- */

/* A constant expression becomes instructions, at the insertion point. */
Value *read_value(Reader *reader, const Type *type);
Value *read_typed_value(Reader *reader);
void read_initialiser(Reader *reader, Global *global, const Type *type, int64_t offset);

/* ---- read_instr.c ---- */

void reader_index_opcodes(Reader *reader);
Value *read_constant_expression(Reader *reader);

/* Returns its result, which is of type void if there is none. */
Value *read_instr(Reader *reader);

/* ---- read_calls.c ---- */

const Type *prototype_get_signature(Reader *reader, const Prototype *prototype);
Value *read_call(Reader *reader);

/* FUNCTION_SIGNEXT_RESULT and FUNCTION_SIGNEXT_PARAMETERS, where they hold. */
unsigned prototype_get_extensions(const Prototype *prototype);

/* Rejects a calling convention that differs from C's, unless `callee` (nullptr if it is not known)
 * is a function whose every call is in this module. */
void prototype_check_convention(Reader *reader, const Prototype *prototype, const Function *callee);

/* Returns from the function being read, as its prototype requires. */
Instr *reader_build_return(Reader *reader, Value *value);

/* ---- read_body.c ---- */

void read_body(Reader *reader, const Definition *definition);
Value *read_local(Reader *reader, const Type *type);
Block *read_block_name(Reader *reader);
Instr *read_phi(Reader *reader);

/* ---- hoist_allocas.c ---- */

/* Moves every alloca to the entry block. Returns nullptr, or one for which that would be wrong. */
Instr *function_hoist_allocas(Arena *scratch, Function *function);
