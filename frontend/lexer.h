/* The lexer: splits source text into tokens, one at a time, on demand. */
#pragma once

#include "ir/value.h"
#include "support/diagnostics.h"
#include "support/map.h"

/* clang-format off */
#define TOKEN_KINDS(X) /* X(kind, its spelling or a description) */                                \
    X(END, "the end of the file")                                                                  \
    X(INVALID, "invalid text") /* which has been reported */                                       \
    X(FOREIGN, "a C operator") /* that SysY lacks; the parser says what to write instead */        \
    X(NAME, "name") X(INTEGER, "integer") X(REAL, "float") X(STRING, "string")                     \
    X(CONST, "const") X(TENSOR, "tensor") X(INT, "int") X(FLOAT, "float") X(VOID, "void")          \
    X(IF, "if") X(WHILE, "while") X(BREAK, "break") X(CONTINUE, "continue") X(RETURN, "return")    \
    X(ELSE, "else")                                                                                \
    X(OPEN_PARENTHESIS, "(") X(CLOSE_PARENTHESIS, ")") X(OPEN_BRACKET, "[") X(CLOSE_BRACKET, "]")  \
    X(OPEN_BRACE, "{") X(CLOSE_BRACE, "}") X(COMMA, ",") X(SEMICOLON, ";") X(ASSIGN, "=")          \
    X(PLUS, "+") X(MINUS, "-") X(TIMES, "*") X(DIVIDE, "/") X(REMAINDER, "%") X(PRODUCT, "@")      \
    X(LESS, "<") X(GREATER, ">") X(LESS_EQUAL, "<=") X(GREATER_EQUAL, ">=")                        \
    X(EQUAL, "==") X(NOT_EQUAL, "!=") X(NOT, "!") X(AND, "&&") X(OR, "||")

typedef enum TokenKind {
#define X(kind, spelling) TOKEN_##kind,
    TOKEN_KINDS(X)
#undef X
    TOKEN_KIND_COUNT
} TokenKind;
/* clang-format on */

const char *token_get_spelling(TokenKind kind);

static inline bool token_is_keyword(TokenKind kind) {
    return kind >= TOKEN_CONST && kind <= TOKEN_ELSE;
}

static inline bool token_is_arithmetic(TokenKind kind) {
    return kind >= TOKEN_PLUS && kind <= TOKEN_PRODUCT;
}

/* There is one Name for each distinct word, and it holds what the word means at the point that the
 * checker has reached. So the lexer's is the only hash lookup that a word ever costs. */
typedef struct Name {
    const char *text;
    int length;
    TokenKind kind : 8;       /* TOKEN_NAME, or a keyword's */
    bool is_declared : 1;     /* the parser has seen some declaration of it */
    bool may_be_declared : 1; /* an error may have hidden its declaration, so uses raise no more */
    struct Variable *variable;
    struct FunctionNode *function_node;
} Name;

typedef struct Names {
    Arena *arena;
    Map table;
} Names;

Name *names_intern(Names *names, const char *text, int length);

/* The bytes that a string literal stands for. A zero follows them. */
typedef struct String {
    const char *bytes;
    int length;
} String;

typedef struct Token {
    TokenKind kind;
    int start, end;
    union {
        Name *name;
        Bits number;
        const String *string;
    };
} Token;

static inline Span token_get_span(const Token *token) {
    return span_between(token->start, token->end);
}

typedef struct Lexer {
    Names *names;
    Diagnostics *diagnostics;
    const char *text;
    int at, length;
    bool is_aborted; /* nothing after this point can be understood */
} Lexer;

Lexer lexer_create(const Source *source, Names *names, Diagnostics *diagnostics);

/* Reads the next token. After the last, it gives TOKEN_END for ever. */
void lexer_next(Lexer *lexer, Token *token);

/* Skips the rest of the source. */
void lexer_abort(Lexer *lexer);

/* ---- Shared with lex_literal.c ---- */

static inline bool is_decimal_digit(char character) {
    return character >= '0' && character <= '9';
}

/* The lower case of an ASCII letter. It turns no other character into a letter. */
static inline char to_lower_case(char character) {
    return (char)(character | 0x20);
}

static inline bool is_word_character(char character) {
    char lower = to_lower_case(character);
    return (lower >= 'a' && lower <= 'z') || is_decimal_digit(character) || character == '_';
}

static inline bool lexer_is_at_line_end(const Lexer *lexer) {
    char character = lexer->text[lexer->at];
    return character == '\n' || character == '\r' || lexer->at == lexer->length;
}

/* Each reads a literal that begins at the token's start, and returns the token's kind. */
TokenKind lex_number(Lexer *lexer, Token *token);
TokenKind lex_string(Lexer *lexer, Token *token);
TokenKind lex_character(Lexer *lexer, Token *token);
