/* Numbers and strings, which are spelt as in C. */
#include <math.h>
#include <stdlib.h>

#include "frontend/lexer.h"

enum { NOT_A_DIGIT = 16 };

static int get_digit_value(char character) {
    char lower = to_lower_case(character);
    if (is_decimal_digit(character)) return character - '0';
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : NOT_A_DIGIT;
}

/* Reads at most `limit` digits. The value saturates once it is too large for 32 bits. */
static int64_t read_digits(Lexer *lexer, int base, int limit) {
    int64_t value = 0;
    for (; limit > 0 && get_digit_value(lexer->text[lexer->at]) < base; limit--) {
        int digit = get_digit_value(lexer->text[lexer->at++]);
        if (value <= UINT32_MAX) value = value * base + digit;
    }
    return value;
}

/* ---- Numbers ---- */

static bool continues_number(char character) {
    return is_word_character(character) || character == '.';
}

/* Reports the whole of a malformed number, pointing at where reading stopped. */
static TokenKind reject_number(Lexer *lexer, const Token *token, const char *cause) {
    int caret = continues_number(lexer->text[lexer->at]) ? lexer->at : token->start;
    while (continues_number(lexer->text[lexer->at])) lexer->at++;
    diagnostics_error(lexer->diagnostics, (Span){token->start, lexer->at, caret}, "%s", cause);
    return TOKEN_INVALID;
}

/* strtof rounds once, straight to single precision, as the language asks. */
static TokenKind lex_float(Lexer *lexer, Token *token, bool is_hexadecimal) {
    const char *start = lexer->text + token->start;
    char *end;
    float number = strtof(start, &end);
    size_t length = (size_t)(end - start);
    lexer->at = token->start + (int)length;
    if (is_hexadecimal && !memchr(start, 'p', length) && !memchr(start, 'P', length))
        return reject_number(lexer, token, "a hexadecimal float needs an exponent, such as 'p0'");
    if (to_lower_case(*end) == 'e')
        return reject_number(lexer, token, "this exponent has no digits");
    if (to_lower_case(*end) == 'f') lexer->at++;
    if (continues_number(lexer->text[lexer->at]))
        return reject_number(lexer, token, "the only suffix that a float may have is 'f'");
    if (isinf(number))
        diagnostics_warning(lexer->diagnostics, span_between(token->start, lexer->at),
                            "this number is too large for a float, and becomes infinity");
    token->number = bits_from_float(number);
    return TOKEN_REAL;
}

TokenKind lex_number(Lexer *lexer, Token *token) {
    const char *start = lexer->text + token->start;
    bool is_hexadecimal = start[0] == '0' && to_lower_case(start[1]) == 'x';
    if (is_hexadecimal) lexer->at += 2;
    int64_t value = read_digits(lexer, is_hexadecimal ? 16 : 10, INT32_MAX);
    char next = lexer->text[lexer->at];
    if (next == '.' || to_lower_case(next) == (is_hexadecimal ? 'p' : 'e'))
        return lex_float(lexer, token, is_hexadecimal);

    if (is_hexadecimal && lexer->at == token->start + 2)
        return reject_number(lexer, token, "'0x' needs hexadecimal digits after it");
    /* Only now is it known that a leading zero means octal: 09.5 is a decimal float. */
    if (start[0] == '0' && !is_hexadecimal) {
        lexer->at = token->start;
        value = read_digits(lexer, 8, INT32_MAX);
        if (is_decimal_digit(lexer->text[lexer->at]))
            return reject_number(lexer, token,
                                 "a leading zero makes a number octal, with digits 0 to 7 only");
    }
    if (continues_number(next))
        return reject_number(lexer, token,
                             "an integer has no suffix, and a name cannot start with a digit");
    if (value > UINT32_MAX)
        return reject_number(lexer, token, "this integer does not fit in 32 bits");
    token->number = bits_wrap(TYPE_I32, (uint64_t)value);
    return TOKEN_INTEGER;
}

/* ---- Strings ---- */

/* The byte that an escape stands for, or -1. Its backslash has been read. */
static int64_t read_escape(Lexer *lexer) {
    static const char LETTERS[] = "abfnrtv\\'\"?", OPERATOR_OPCODES[] = "\a\b\f\n\r\t\v\\'\"?";
    if (lexer_is_at_line_end(lexer)) return -1;
    char letter = lexer->text[lexer->at];
    if (get_digit_value(letter) < 8) return read_digits(lexer, 8, 3);
    lexer->at++;
    if (letter == 'x' && get_digit_value(lexer->text[lexer->at]) != NOT_A_DIGIT)
        return read_digits(lexer, 16, INT32_MAX);
    const char *found = memchr(LETTERS, letter, sizeof LETTERS - 1);
    return found ? OPERATOR_OPCODES[found - LETTERS] : -1;
}

static char read_quoted_byte(Lexer *lexer) {
    int start = lexer->at++;
    if (lexer->text[start] != '\\') return lexer->text[start];
    int64_t byte = read_escape(lexer);
    if (byte < 0 || byte > UINT8_MAX)
        diagnostics_error(lexer->diagnostics, span_between(start, lexer->at), "%s",
                          byte < 0 ? "unknown escape; write '\\\\' for a backslash"
                                   : "this escape does not fit in a byte");
    return (char)byte;
}

/* Reads what stands between two quotes of one kind. Returns nullptr if the line ends first. */
static const String *read_quoted(Lexer *lexer) {
    Arena *arena = lexer->names->arena;
    char quote = lexer->text[lexer->at++];
    ARRAY(char) bytes = {};
    while (lexer->text[lexer->at] != quote) {
        if (lexer_is_at_line_end(lexer)) return nullptr;
        array_push(arena, &bytes, read_quoted_byte(lexer));
    }
    lexer->at++;
    array_push(arena, &bytes, '\0');
    return arena_copy(arena, &(String){bytes.items, bytes.count - 1}, sizeof(String));
}

TokenKind lex_string(Lexer *lexer, Token *token) {
    token->string = read_quoted(lexer);
    if (token->string) return TOKEN_STRING;
    diagnostics_error(lexer->diagnostics, span_between(token->start, lexer->at),
                      "this string is not closed on its line");
    return TOKEN_INVALID;
}

TokenKind lex_character(Lexer *lexer, Token *token) {
    const String *string = read_quoted(lexer);
    Span span = span_between(token->start, lexer->at);
    if (!string || string->length != 1) {
        diagnostics_error(lexer->diagnostics, span, "SysY has no character literals");
        return TOKEN_INVALID;
    }
    token->number = (unsigned char)string->bytes[0];
    diagnostics_error(lexer->diagnostics, span, "SysY has no character literals; write %d instead",
                      (int)token->number);
    return TOKEN_INTEGER;
}
