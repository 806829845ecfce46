/* The lexer for LLVM assembly, with one lexeme of lookahead, and error reporting. */
#include <stdckdint.h>
#include <stdlib.h>

#include "ir/text/quoting.h"
#include "ir/text/reading.h"

enum { MAX_QUOTATION = 40 };

[[noreturn]] void reader_fail(Reader *reader, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostics_report(reader->diagnostics, SEVERITY_ERROR, span, format, arguments);
    va_end(arguments);
    longjmp(reader->on_error, 1);
}

[[noreturn]] void reader_fail_expected(Reader *reader, const char *expected) {
    bool is_at_end = reader->next.kind == LEXEME_END;
    reader_fail(reader, reader->next.span, "expected %s%s", expected,
                is_at_end ? ", but the file ends" : "");
}

[[noreturn]] void reader_reject(Reader *reader, Lexeme lexeme) {
    reader_fail(reader, lexeme.span, "'%.*s' is not supported",
                (int)MIN(lexeme.length, MAX_QUOTATION), lexeme.text);
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static int find_end_of_line(const char *text, int at) {
    return at + (int)strcspn(text + at, "\r\n");
}

static int skip_space(const char *text, int at, int *comment_line) {
    static const char LINE_COMMENT[] = "; line ";
    for (;;) {
        while (text[at] == ' ' || (text[at] >= '\t' && text[at] <= '\r')) at++;
        if (text[at] != ';') return at;
        if (*comment_line < 0 && strncmp(text + at, LINE_COMMENT, strlen(LINE_COMMENT)) == 0) {
            long line = strtol(text + at + strlen(LINE_COMMENT), nullptr, 10);
            if (line >= 0 && line <= INT32_MAX) *comment_line = (int)line;
        }
        at = find_end_of_line(text, at);
    }
}

/* The offset of the quote that closes the one at `open`. */
static int find_closing_quote(Reader *reader, int open) {
    const char *text = reader->source->text;
    const char *close = memchr(text + open + 1, '"', (size_t)(reader->source->length - open - 1));
    if (!close) reader_fail(reader, span_between(open, open + 1), "this string is unterminated");
    return (int)(close - text);
}

static int scan_string(Reader *reader, int open, Lexeme *lexeme) {
    const char *text = reader->source->text;
    int close = find_closing_quote(reader, open);
    char *bytes = arena_allocate(&reader->arena, (size_t)(close - open));
    lexeme->text = bytes;
    for (int at = open + 1; at < close; at++) {
        char byte = text[at];
        if (byte == '\\' && text[at + 1] == '\\') {
            at++;
        } else if (byte == '\\') {
            char digits[] = {text[at + 1], text[at + 2], '\0'};
            if (strspn(digits, "0123456789abcdefABCDEF") != 2)
                reader_fail(reader, span_between(at, at + 1), "expected two hexadecimal digits");
            byte = (char)strtol(digits, nullptr, 16);
            at += 2;
        }
        bytes[lexeme->length++] = byte;
    }
    return close + 1;
}

static int scan_name(Reader *reader, int start, Lexeme *lexeme) {
    const char *text = reader->source->text;
    int at = start;
    while (is_digit(text[at])) at++;
    int digits_end = at;
    bool is_number = is_digit(text[start]) || text[start] == '-';
    while (is_name_character(text[at]) || (is_number && text[at] == '+')) at++;
    lexeme->text = text + start;
    lexeme->length = (size_t)(at - start);
    lexeme->is_numbered = at == digits_end && at > start;
    return at;
}

static int scan_string_or_name(Reader *reader, int at, Lexeme *lexeme) {
    bool is_quoted = reader->source->text[at] == '"';
    return is_quoted ? scan_string(reader, at, lexeme) : scan_name(reader, at, lexeme);
}

[[noreturn]] static void reject_character(Reader *reader, int at) {
    const char *text = reader->source->text + at;
    Span span = span_between(at, at + 1);
    if (at == 0 && (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0))
        reader_fail(reader, WHOLE_FILE, "this file is encoded as UTF-16; save it as UTF-8");
    if (strncmp(text, "\xc2\xa0", 2) == 0)
        reader_fail(reader, span, "this is a no-break space (U+00A0); replace it with a space");
    reader_fail(reader, span,
                "only printable ASCII is allowed outside strings and comments; this is byte 0x%02x",
                (uint8_t)*text);
}

/* Returns the offset at which the lexeme ends. */
static int scan_lexeme(Reader *reader, int at, Lexeme *lexeme) {
    const char *text = reader->source->text;
    char first = text[at];
    if (first == '"' || is_name_character(first)) {
        int end = scan_string_or_name(reader, at, lexeme);
        lexeme->kind = text[end] == ':'                  ? LEXEME_LABEL
                       : first == '"'                    ? LEXEME_STRING
                       : is_digit(first) || first == '-' ? LEXEME_NUMBER
                                                         : LEXEME_WORD;
        return end + (lexeme->kind == LEXEME_LABEL);
    }
    if (first == '%' || first == '@') {
        lexeme->kind = first == '%' ? LEXEME_LOCAL : LEXEME_GLOBAL;
        int end = scan_string_or_name(reader, at + 1, lexeme);
        if (!lexeme->length) reader_fail(reader, span_between(at, end), "expected a name");
        return end;
    }
    if (first == '!' || first == '#') {
        lexeme->kind = first == '!' ? LEXEME_METADATA : LEXEME_GROUP;
        return scan_name(reader, at + 1, lexeme);
    }
    if (first <= ' ' || first > '~') reject_character(reader, at);
    lexeme->kind = LEXEME_WORD;
    lexeme->text = text + at;
    lexeme->length = 1;
    return at + 1;
}

void reader_seek(Reader *reader, int offset) {
    Lexeme *next = &reader->next;
    *next = (Lexeme){.kind = LEXEME_END, .text = "", .comment_line = -1};
    int start = skip_space(reader->source->text, offset, &next->comment_line);
    int end = start < reader->source->length ? scan_lexeme(reader, start, next) : start;
    next->span = span_between(start, end);
}

Lexeme reader_take(Reader *reader) {
    Lexeme taken = reader->next;
    reader_seek(reader, taken.span.end);
    return taken;
}

Lexeme reader_take_kind(Reader *reader, LexemeKind kind, const char *expected) {
    if (reader->next.kind != kind) reader_fail_expected(reader, expected);
    return reader_take(reader);
}

Lexeme read_optional_name(Reader *reader, LexemeKind kind) {
    return reader->next.kind == kind ? reader_take(reader)
                                     : (Lexeme){.kind = LEXEME_END, .span = reader->next.span};
}

int64_t reader_take_integer(Reader *reader) {
    Lexeme number = reader_take_kind(reader, LEXEME_NUMBER, "an integer");
    bool is_negative = number.text[0] == '-';
    uint64_t magnitude = 0;
    for (size_t i = is_negative && number.length > 1; i < number.length; i++) {
        if (!is_digit(number.text[i])) reader_fail(reader, number.span, "expected an integer");
        if (ckd_mul(&magnitude, magnitude, 10) ||
            ckd_add(&magnitude, magnitude, number.text[i] - '0'))
            reader_fail(reader, number.span, "this integer does not fit in 64 bits");
    }
    return (int64_t)(is_negative ? -magnitude : magnitude);
}

void reader_expect(Reader *reader, const char *word) {
    if (!reader_accept(reader, word))
        reader_fail_expected(reader, arena_format(&reader->arena, "'%s'", word));
}

bool lexeme_is_any(const Lexeme *lexeme, const char *words) {
    if (!lexeme->length || memchr(lexeme->text, '\0', lexeme->length)) return false;
    for (const char *at = words; (at = strchr(at, lexeme->text[0])); at++)
        if ((at == words || at[-1] == ' ') && strncmp(at, lexeme->text, lexeme->length) == 0 &&
            at[lexeme->length] == ' ')
            return true;
    return false;
}

bool reader_is_at_any(const Reader *reader, const char *words) {
    return reader->next.kind == LEXEME_WORD && lexeme_is_any(&reader->next, words);
}

bool reader_list_continues(Reader *reader, int64_t count, const char *close) {
    if (reader_accept(reader, close)) return false;
    if (count > 0 && !reader_accept(reader, ","))
        reader_fail_expected(reader, arena_format(&reader->arena, "',' or '%s'", close));
    return true;
}

/* Works on bytes, because every function's body is skipped once before it is read. */
bool reader_skip_group(Reader *reader) {
    if (!reader_is_at_any(reader, "( [ { ")) return false;
    const char *text = reader->source->text;
    char open = reader->next.text[0], close = open == '(' ? ')' : open == '[' ? ']' : '}';
    const char stops[] = {open, close, '"', ';', '\0'};
    int at = reader->next.span.end;
    for (int depth = 1; depth > 0; at++) {
        at += (int)strcspn(text + at, stops);
        if (at >= reader->source->length)
            reader_fail(reader, reader->next.span, "this '%c' is never closed", open);
        if (text[at] == '"')
            at = find_closing_quote(reader, at);
        else if (text[at] == ';')
            at = find_end_of_line(text, at) - 1;
        else
            depth += (text[at] == open) - (text[at] == close);
    }
    reader_seek(reader, at);
    return true;
}

const char *reader_copy_name(Reader *reader, Lexeme name) {
    if (memchr(name.text, '\0', name.length))
        reader_fail(reader, name.span, "a name cannot contain a zero byte");
    return arena_copy_string(&reader->module->arena, name.text, name.length);
}

void reader_increase_depth(Reader *reader) {
    if (++reader->depth > TYPE_DEPTH_LIMIT)
        reader_fail(reader, reader->next.span, "this nests more than 4,096 deep");
}

int reader_get_line(Reader *reader, Span start, int previous_line) {
    if (!reader->is_printed_by_weft) return source_get_line(reader->source, start.start);
    return reader->next.comment_line >= 0 ? reader->next.comment_line : previous_line;
}
