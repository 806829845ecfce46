/* The parser: recursive descent, with a function for each rule of the grammar in docs/language.md.
 *
 * At a syntax error it sets `has_failed` and continues to return nodes, so no rule needs an error
 * path. While that is set nothing more is reported. The enclosing statement then skips to a token
 * where parsing can resume (panic-mode recovery), and clears it. So one error gives one message. */
#pragma once

#include "frontend/ast.h"

/* How deep statements, brackets and array dimensions may nest. Every later phase recurses over
 * these, so this is what keeps the whole compiler within its stack. */
enum { NESTING_LIMIT = 2000 };

/* Fills in a zeroed program, as far as it can be understood. */
void parse_program(Program *program, Source *source, Diagnostics *diagnostics);

/* ---- The rest is shared by the parser's own files ---- */

typedef struct Parser {
    Program *program;
    Source *source;
    Lexer lexer;
    Token token, next; /* the first two that have not been consumed */
    int previous_end;  /* of the last that has */
    int depth;
    bool has_failed;
    Statement **tail; /* where the next statement of the current block is linked */
} Parser;

static inline bool parser_is_at(const Parser *parser, TokenKind kind) {
    return parser->token.kind == kind;
}

void parser_advance(Parser *parser);

/* Consumes the token if it is of this kind, and no error is being recovered from. */
bool parser_accept(Parser *parser, TokenKind kind);

/* Whether a line ends between the last token and the current one. */
bool parser_is_on_new_line(Parser *parser);

/* Reports a syntax error unless it follows from an earlier one, and returns whether it did. */
[[gnu::format(printf, 3, 4)]] bool parser_fail(Parser *parser, Span span, const char *format, ...);

/* Fails with "expected WHAT", or with a hint if the current token is borrowed from C. */
bool parser_fail_expecting(Parser *parser, const char *what);

/* Fails with a hint if the current token is borrowed from C, and returns whether it is. */
bool parser_rejects_c_token(Parser *parser);

/* Consumes the bracket that closes the one at `opening`, skipping to it after a failure. */
void parser_close(Parser *parser, TokenKind closer, int opening);

/* Consumes the ';' after `what`, and recovers from any failure in it. */
void parser_end_statement(Parser *parser, const char *what);

/* Skips the rest of a statement that has failed. */
void parser_recover(Parser *parser);

/* Goes one level deeper; the caller decrements `depth` afterwards. Past the limit, the rest of the
 * source is dropped, which ends the recursion. */
void parser_descend(Parser *parser);

/* Drops the rest of the source. */
void parser_abort(Parser *parser);

Expression *parse_expression(Parser *parser);
Expression *parse_initialiser(Parser *parser);
Expression *parse_subscripts(Parser *parser);

/* Makes a statement at the current token, and links it into the current block. */
Statement *parser_add_statement(Parser *parser, StatementKind kind);

Statement *parse_block(Parser *parser);

bool parser_is_at_declaration(const Parser *parser);
void parse_declaration(Parser *parser, Storage storage);

/* Two words in a row are a declaration with an unknown type, or a misspelt `return`. */
bool parser_is_at_unknown_word(const Parser *parser);

/* Fails with the best diagnostic for a word that stands where a type or a keyword should. */
void parser_reject_word(Parser *parser, const Name *word, Span span);
