/* What every rule of the parser uses: the stream of tokens, error reports, and recovery. */
#include "frontend/parser.h"

#include "frontend/hints.h"

void parser_advance(Parser *parser) {
    parser->previous_end = parser->token.end;
    parser->token = parser->next;
    lexer_next(&parser->lexer, &parser->next);
}

bool parser_accept(Parser *parser, TokenKind kind) {
    if (!parser_is_at(parser, kind) || parser->has_failed) return false;
    parser_advance(parser);
    return true;
}

bool parser_is_on_new_line(Parser *parser) {
    return source_get_line(parser->source, parser->previous_end) <
           source_get_line(parser->source, parser->token.start);
}

void parser_abort(Parser *parser) {
    lexer_abort(&parser->lexer);
    parser_advance(parser);
    parser_advance(parser);
}

void parser_descend(Parser *parser) {
    if (++parser->depth <= NESTING_LIMIT) return;
    parser_fail(parser, token_get_span(&parser->token), "this is nested more than %d levels deep",
                NESTING_LIMIT);
    parser_abort(parser);
}

/* ---- Reporting ---- */

static TokenKind get_opening_bracket(TokenKind closer) {
    return closer - 1; /* as TOKEN_KINDS lists them */
}

bool parser_fail(Parser *parser, Span span, const char *format, ...) {
    bool is_explained = parser->has_failed || parser_is_at(parser, TOKEN_INVALID) ||
                        (parser_is_at(parser, TOKEN_END) && parser->lexer.is_aborted);
    parser->has_failed = true;
    if (is_explained) return false;
    va_list arguments;
    va_start(arguments, format);
    diagnostics_report(parser->lexer.diagnostics, SEVERITY_ERROR, span, format, arguments);
    va_end(arguments);
    return true;
}

bool parser_rejects_c_token(Parser *parser) {
    const Token *token = &parser->token;
    bool is_unknown_word = token->kind == TOKEN_NAME && !token->name->is_declared;
    if (token->kind != TOKEN_FOREIGN && !is_unknown_word) return false;
    const char *hint = hint_get_for_c(parser->lexer.text + token->start, token->end - token->start);
    if (hint) parser_fail(parser, token_get_span(token), "%s", hint);
    return hint != nullptr;
}

/* Something missing from the end of a line is reported there, not where the next line starts. */
bool parser_fail_expecting(Parser *parser, const char *what) {
    if (parser->previous_end > 0 && !parser_is_at(parser, TOKEN_FOREIGN) &&
        (parser_is_on_new_line(parser) || parser_is_at(parser, TOKEN_END)))
        return parser_fail(parser, span_between(parser->previous_end, parser->previous_end),
                           "expected %s", what);
    if (parser_rejects_c_token(parser)) return false;
    return parser_fail(parser, token_get_span(&parser->token), "expected %s", what);
}

bool parser_is_at_unknown_word(const Parser *parser) {
    TokenKind next = parser->next.kind;
    bool is_word = next == TOKEN_NAME || next == TOKEN_INTEGER || next == TOKEN_OPEN_BRACE ||
                   next == TOKEN_INT || next == TOKEN_FLOAT;
    return is_word && parser_is_at(parser, TOKEN_NAME) && !parser->token.name->is_declared;
}

void parser_reject_word(Parser *parser, const Name *word, Span span) {
    if (parser_rejects_c_token(parser)) return;
    Suggestion suggestion = {.written = word->text};
    for (TokenKind kind = TOKEN_CONST; token_is_keyword(kind); kind++)
        if (kind != word->kind) suggestion_consider(&suggestion, token_get_spelling(kind));
    if (suggestion.best)
        parser_fail(parser, span, "unknown word '%s'; did you mean '%s'?", word->text,
                    suggestion.best);
    else
        parser_fail(parser, span, "expected a type or a keyword, but '%s' is neither", word->text);
}

static void reject_unclosed(Parser *parser, TokenKind closer, int opening) {
    const char what[] = {'\'', *token_get_spelling(closer), '\'', '\0'};
    if (parser_is_at(parser, TOKEN_ASSIGN) && closer == TOKEN_CLOSE_PARENTHESIS)
        parser_fail(parser, token_get_span(&parser->token),
                    "an assignment is a statement, not a value; write '==' to compare");
    else if (parser_fail_expecting(parser, what))
        diagnostics_note(parser->lexer.diagnostics, span_between(opening, opening + 1),
                         "to match this '%s'", token_get_spelling(get_opening_bracket(closer)));
}

/* ---- Recovering ---- */

/* The skipped text may have declared the name, so a later use is not reported as undeclared. */
static void skip_token(Parser *parser) {
    if (parser_is_at(parser, TOKEN_NAME)) parser->token.name->may_be_declared = true;
    parser_advance(parser);
}

static bool is_at_new_statement(Parser *parser) {
    TokenKind kind = parser->token.kind;
    return token_is_keyword(kind) && kind != TOKEN_ELSE && parser_is_on_new_line(parser);
}

/* Skips to just after the `closer` of a bracket that is open, or to what cannot be inside it. */
static void skip_bracketed(Parser *parser, TokenKind closer) {
    bool is_list = closer == TOKEN_CLOSE_BRACE;
    for (int open = 1; open > 0; skip_token(parser)) {
        TokenKind kind = parser->token.kind;
        bool is_brace = kind == TOKEN_OPEN_BRACE || kind == TOKEN_CLOSE_BRACE;
        if (kind == TOKEN_END || kind == TOKEN_SEMICOLON || (is_brace && !is_list)) return;
        open += (kind == get_opening_bracket(closer)) - (kind == closer);
    }
}

void parser_close(Parser *parser, TokenKind closer, int opening) {
    if (parser_accept(parser, closer)) return;
    reject_unclosed(parser, closer, opening);
    skip_bracketed(parser, closer);
}

/* Whether the '}' that is the current token ends its statement, as a block's does. */
static bool brace_ends_statement(const Parser *parser) {
    TokenKind next = parser->next.kind;
    return next != TOKEN_SEMICOLON && next != TOKEN_COMMA && next != TOKEN_ELSE;
}

void parser_recover(Parser *parser) {
    int braces = 0, parentheses = 0; /* opened while skipping; a `for` holds ';' in the latter */
    for (bool is_done = false; !is_done && !parser_is_at(parser, TOKEN_END); skip_token(parser)) {
        if (!braces && (parser_is_at(parser, TOKEN_CLOSE_BRACE) || is_at_new_statement(parser)))
            break;
        switch (parser->token.kind) {
        case TOKEN_OPEN_PARENTHESIS: parentheses++; break;
        case TOKEN_CLOSE_PARENTHESIS: parentheses--; break;
        case TOKEN_OPEN_BRACE: braces++; break;
        case TOKEN_CLOSE_BRACE: is_done = --braces == 0 && brace_ends_statement(parser); break;
        case TOKEN_SEMICOLON: is_done = !braces && parentheses <= 0; break;
        default: break;
        }
    }
    parser->has_failed = parser_is_at(parser, TOKEN_END);
}

void parser_end_statement(Parser *parser, const char *what) {
    if (parser_accept(parser, TOKEN_SEMICOLON)) return;
    bool is_missing_token = !parser->has_failed && !parser_is_at(parser, TOKEN_FOREIGN) &&
                            parser_is_on_new_line(parser);
    if (parser_is_at(parser, TOKEN_ASSIGN))
        parser_fail(parser, token_get_span(&parser->token),
                    "an assignment is a statement, not a value; assign to one variable at a time");
    else if (is_missing_token || !parser_rejects_c_token(parser))
        parser_fail(parser, span_between(parser->previous_end, parser->previous_end),
                    "expected ';' after %s", what);
    if (is_missing_token)
        parser->has_failed = parser_is_at(parser, TOKEN_END);
    else
        parser_recover(parser);
}
