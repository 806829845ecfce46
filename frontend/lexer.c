/* Words, punctuation and comments. The text ends in a zero byte, so looking one character ahead
 * never needs a bounds check. */
#include "frontend/lexer.h"

#include "frontend/hints.h"

const char *token_get_spelling(TokenKind kind) {
#define X(kind, spelling) spelling,
    static const char *const SPELLINGS[] = {TOKEN_KINDS(X)};
#undef X
    return SPELLINGS[kind];
}

static bool is_same_word(const void *value, const void *key) {
    const Name *a = value, *b = key;
    return a->length == b->length && memcmp(a->text, b->text, (size_t)a->length) == 0;
}

Name *names_intern(Names *names, const char *text, int length) {
    Name key = {.text = text, .length = length, .kind = TOKEN_NAME};
    uint64_t hash = hash_bytes(text, (size_t)length);
    Name *name = map_find(&names->table, hash, is_same_word, &key);
    if (name) return name;
    name = arena_copy(names->arena, &key, sizeof key);
    name->text = arena_copy_string(names->arena, text, (size_t)length);
    map_add(names->arena, &names->table, hash, name);
    return name;
}

void lexer_abort(Lexer *lexer) {
    lexer->at = lexer->length;
    lexer->is_aborted = true;
}

/* It starts with a byte-order mark, or else every other byte of its ASCII is zero. */
static bool is_utf16(const Source *source) {
    const char *text = source->text;
    if (source->length < 4) return false;
    if (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0) return true;
    return (text[0] && !text[1] && text[2] && !text[3]) ||
           (!text[0] && text[1] && !text[2] && text[3]);
}

Lexer lexer_create(const Source *source, Names *names, Diagnostics *diagnostics) {
    Lexer lexer = {
        .names = names, .diagnostics = diagnostics, .text = source->text, .length = source->length};
    for (TokenKind kind = TOKEN_CONST; token_is_keyword(kind); kind++) {
        const char *spelling = token_get_spelling(kind);
        names_intern(names, spelling, (int)strlen(spelling))->kind = kind;
    }
    if (is_utf16(source)) {
        diagnostics_error(diagnostics, span_between(0, 2),
                          "this file is encoded as UTF-16; save it as UTF-8");
        lexer_abort(&lexer);
    }
    return lexer;
}

/* ---- Between tokens ---- */

static void skip_line(Lexer *lexer) {
    while (!lexer_is_at_line_end(lexer)) lexer->at++;
}

static void skip_block_comment(Lexer *lexer) {
    const char *text = lexer->text;
    for (int at = lexer->at + 2; at < lexer->length; at++) {
        if (text[at] == '*' && text[at + 1] == '/') {
            lexer->at = at + 2;
            return;
        }
    }
    diagnostics_error(lexer->diagnostics, span_between(lexer->at, lexer->at + 2),
                      "this comment is never closed with '*/'");
    lexer_abort(lexer);
}

static int get_word_length(const char *text) {
    int length = 0;
    while (is_word_character(text[length])) length++;
    return length;
}

static bool starts_with_word(const char *text, const char *word) {
    size_t length = strlen(word);
    return strncmp(text, word, length) == 0 && !is_word_character(text[length]);
}

static void skip_directive(Lexer *lexer) {
    int start = lexer->at++;
    lexer->at += (int)strspn(lexer->text + lexer->at, " \t");
    const char *word = lexer->text + lexer->at;
    lexer->at += get_word_length(word);
    diagnostics_error(lexer->diagnostics, span_between(start, lexer->at), "%s",
                      hint_get_for_directive(word, get_word_length(word)));
    if (starts_with_word(word, "define")) {
        const char *macro = lexer->text + lexer->at + strspn(lexer->text + lexer->at, " \t");
        names_intern(lexer->names, macro, get_word_length(macro))->may_be_declared = true;
    }
    skip_line(lexer);
}

/* Reports a run of the blanks that come with text pasted from a web page, if one is next. */
static bool skip_unicode_spaces(Lexer *lexer) {
    int start = lexer->at;
    Homoglyph found = hint_find_homoglyph(lexer->text + start);
    if (found.intended != ' ') return false;
    while (hint_find_homoglyph(lexer->text + lexer->at).code_point == found.code_point)
        lexer->at += found.length;
    diagnostics_error(lexer->diagnostics, span_between(start, lexer->at),
                      "this is a %s (U+%04X); type an ordinary space instead", found.description,
                      found.code_point);
    return true;
}

static void skip_blanks_and_comments(Lexer *lexer) {
    for (;;) {
        const char *next = lexer->text + lexer->at;
        if (*next == ' ' || (*next >= '\t' && *next <= '\r'))
            lexer->at++;
        else if (next[0] == '/' && next[1] == '/')
            skip_line(lexer);
        else if (next[0] == '/' && next[1] == '*')
            skip_block_comment(lexer);
        else if (*next == '#')
            skip_directive(lexer);
        else if (!(*next & 0x80) || !skip_unicode_spaces(lexer))
            return;
    }
}

/* ---- Tokens ---- */

/* `tensor` is an extension to the language, so it is a keyword only where no name could stand. */
static bool precedes_element_type(const Lexer *lexer) {
    Diagnostics silent = {};
    Lexer ahead = *lexer;
    ahead.diagnostics = &silent;
    skip_blanks_and_comments(&ahead);
    const char *next = ahead.text + ahead.at;
    return starts_with_word(next, "int") || starts_with_word(next, "float");
}

static TokenKind lex_word(Lexer *lexer, Token *token) {
    int length = get_word_length(lexer->text + lexer->at);
    token->name = names_intern(lexer->names, lexer->text + lexer->at, length);
    lexer->at += length;
    TokenKind kind = token->name->kind;
    return kind == TOKEN_TENSOR && !precedes_element_type(lexer) ? TOKEN_NAME : kind;
}

static bool consume_character(Lexer *lexer, char character) {
    bool is_next = lexer->text[lexer->at] == character;
    lexer->at += is_next;
    return is_next;
}

/* The operator alone, or C's compound assignment. */
static TokenKind lex_operator_or_compound(Lexer *lexer, TokenKind kind) {
    return consume_character(lexer, '=') ? TOKEN_FOREIGN : kind;
}

static TokenKind lex_relational(Lexer *lexer, char first, TokenKind strict, TokenKind or_equal) {
    if (consume_character(lexer, first)) return lex_operator_or_compound(lexer, TOKEN_FOREIGN);
    return consume_character(lexer, '=') ? or_equal : strict;
}

/* The token that starts with `first`, which has been read; TOKEN_INVALID if none does. */
static TokenKind lex_punctuation(Lexer *lexer, char first) {
    switch (first) {
    case '(': return TOKEN_OPEN_PARENTHESIS;
    case ')': return TOKEN_CLOSE_PARENTHESIS;
    case '[': return TOKEN_OPEN_BRACKET;
    case ']': return TOKEN_CLOSE_BRACKET;
    case '{': return TOKEN_OPEN_BRACE;
    case '}': return TOKEN_CLOSE_BRACE;
    case ',': return TOKEN_COMMA;
    case ';': return TOKEN_SEMICOLON;
    case '+': return lex_operator_or_compound(lexer, TOKEN_PLUS);
    case '-':
        return consume_character(lexer, '>') ? TOKEN_FOREIGN
                                             : lex_operator_or_compound(lexer, TOKEN_MINUS);
    case '*': return lex_operator_or_compound(lexer, TOKEN_TIMES);
    case '/': return lex_operator_or_compound(lexer, TOKEN_DIVIDE);
    case '%': return lex_operator_or_compound(lexer, TOKEN_REMAINDER);
    case '@': return lex_operator_or_compound(lexer, TOKEN_PRODUCT);
    case '=': return consume_character(lexer, '=') ? TOKEN_EQUAL : TOKEN_ASSIGN;
    case '!': return consume_character(lexer, '=') ? TOKEN_NOT_EQUAL : TOKEN_NOT;
    case '<': return lex_relational(lexer, '<', TOKEN_LESS, TOKEN_LESS_EQUAL);
    case '>': return lex_relational(lexer, '>', TOKEN_GREATER, TOKEN_GREATER_EQUAL);
    case '&':
        return consume_character(lexer, '&') ? TOKEN_AND
                                             : lex_operator_or_compound(lexer, TOKEN_FOREIGN);
    case '|':
        return consume_character(lexer, '|') ? TOKEN_OR
                                             : lex_operator_or_compound(lexer, TOKEN_FOREIGN);
    case '^':
    case '~':
    case '?':
    case ':':
    case '.': return TOKEN_FOREIGN;
    default: return TOKEN_INVALID;
    }
}

/* Continues as if the intended character had been typed, so that one typo is one error. */
static TokenKind lex_homoglyph(Lexer *lexer, Homoglyph found) {
    int start = lexer->at;
    lexer->at += found.length;
    diagnostics_error(lexer->diagnostics, span_between(start, lexer->at),
                      "this is a %s (U+%04X); type '%c' instead", found.description,
                      found.code_point, found.intended);
    return lex_punctuation(lexer, found.intended);
}

static TokenKind lex_invalid_character(Lexer *lexer) {
    Homoglyph homoglyph = hint_find_homoglyph(lexer->text + lexer->at);
    if (homoglyph.length) return lex_homoglyph(lexer, homoglyph);

    int start = lexer->at++;
    unsigned char first = (unsigned char)lexer->text[start];
    while (first >= 0x80 && (lexer->text[lexer->at] & 0x80)) lexer->at++;
    Span span = span_between(start, lexer->at);
    Diagnostics *diagnostics = lexer->diagnostics;
    if (first >= 0x80)
        diagnostics_error(diagnostics, span, "only comments and strings may hold non-ASCII text");
    else if (first == '\\')
        diagnostics_error(diagnostics, span, "stray '\\'; SysY does not join lines with it");
    else if (first > ' ' && first < 0x7f)
        diagnostics_error(diagnostics, span, "stray '%c' in the program", first);
    else
        diagnostics_error(diagnostics, span, "stray control character 0x%02X in the program",
                          first);
    return TOKEN_INVALID;
}

static TokenKind lex_token(Lexer *lexer, Token *token) {
    const char *next = lexer->text + lexer->at;
    if (lexer->at == lexer->length) return TOKEN_END;
    if (is_decimal_digit(*next) || (*next == '.' && is_decimal_digit(next[1])))
        return lex_number(lexer, token);
    if (is_word_character(*next)) return lex_word(lexer, token);
    if (*next == '"') return lex_string(lexer, token);
    if (*next == '\'') return lex_character(lexer, token);

    lexer->at++;
    TokenKind kind = lex_punctuation(lexer, *next);
    if (kind != TOKEN_INVALID) return kind;
    lexer->at--;
    return lex_invalid_character(lexer);
}

void lexer_next(Lexer *lexer, Token *token) {
    if (diagnostics_exceed_error_limit(lexer->diagnostics)) lexer_abort(lexer);
    skip_blanks_and_comments(lexer);
    token->start = lexer->at;
    token->kind = lex_token(lexer, token);
    token->end = lexer->at;
}
