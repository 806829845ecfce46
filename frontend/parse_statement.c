/* Statements and blocks. Each rule links what it parses into the current block. */
#include "frontend/parser.h"

static void parse_statement(Parser *parser);

Statement *parser_add_statement(Parser *parser, StatementKind kind) {
    Statement *statement = NEW(&parser->program->arena, Statement);
    statement->kind = kind;
    statement->span = token_get_span(&parser->token);
    *parser->tail = statement;
    parser->tail = &statement->next;
    return statement;
}

/* block = "{" { declaration | statement } "}"
 * The block is not linked anywhere. */
Statement *parse_block(Parser *parser) {
    Statement *block = NEW(&parser->program->arena, Statement), **outer_tail = parser->tail;
    block->kind = STATEMENT_BLOCK;
    parser->tail = &block->body;
    int opening = parser->token.start;
    parser_descend(parser);
    parser_advance(parser);
    while (!parser_is_at(parser, TOKEN_CLOSE_BRACE) && !parser_is_at(parser, TOKEN_END)) {
        if (parser_is_at_declaration(parser))
            parse_declaration(parser, STORAGE_LOCAL);
        else
            parse_statement(parser);
    }
    block->span = span_between(opening, parser->token.end);
    parser_close(parser, TOKEN_CLOSE_BRACE, opening);
    parser->depth--;
    parser->tail = outer_tail;
    return block;
}

/* The statement that an `if`, `else` or `while` controls. */
static Statement *parse_body(Parser *parser) {
    if (parser_is_at(parser, TOKEN_OPEN_BRACE)) return parse_block(parser);
    Statement *body = nullptr, **outer_tail = parser->tail;
    parser->tail = &body;
    parser_descend(parser);
    if (parser_is_at_declaration(parser)) {
        parser_fail(parser, token_get_span(&parser->token),
                    "a declaration here needs braces around it");
        parser_advance(parser);
        parser_recover(parser);
    } else {
        parse_statement(parser);
    }
    if (!body) parser_add_statement(parser, STATEMENT_BLOCK);
    parser->depth--;
    parser->tail = outer_tail;
    return body;
}

/* condition = keyword "(" expression ")"
 * After an error in it, the body is still worth parsing. */
static Expression *parse_condition(Parser *parser) {
    parser_advance(parser);
    int opening = parser->token.start;
    if (!parser_accept(parser, TOKEN_OPEN_PARENTHESIS))
        parser_fail_expecting(parser, "'(' before the condition");
    Expression *condition = parse_expression(parser);
    parser_close(parser, TOKEN_CLOSE_PARENTHESIS, opening);
    if (parser->has_failed) {
        condition->kind = EXPRESSION_INVALID;
        parser->has_failed = parser_is_at(parser, TOKEN_END);
    }
    return condition;
}

static Statement *parse_controlled(Parser *parser, StatementKind kind) {
    Statement *statement = parser_add_statement(parser, kind);
    statement->value = parse_condition(parser);
    statement->body = parse_body(parser);
    return statement;
}

/* if = "if" condition statement [ "else" statement ]
 * An `else if` iterates instead of recursing. */
static void parse_if(Parser *parser) {
    Statement *first = parse_controlled(parser, STATEMENT_IF), *last = first;
    while (!last->otherwise && parser_accept(parser, TOKEN_ELSE)) {
        parser->tail = &last->otherwise;
        if (parser_is_at(parser, TOKEN_IF))
            last = parse_controlled(parser, STATEMENT_IF);
        else
            last->otherwise = parse_body(parser);
    }
    parser->tail = &first->next;
}

/* jump = "break" ";" | "continue" ";" | "return" [ expression ] ";" */
static void parse_jump(Parser *parser, StatementKind kind, const char *what) {
    Statement *statement = parser_add_statement(parser, kind);
    parser_advance(parser);
    bool has_value =
        !parser_is_at(parser, TOKEN_SEMICOLON) && !parser_is_at(parser, TOKEN_CLOSE_BRACE);
    if (kind == STATEMENT_RETURN && has_value) statement->value = parse_expression(parser);
    parser_end_statement(parser, what);
}

/* simple = [ lvalue "=" ] expression ";" */
static void parse_simple_statement(Parser *parser) {
    Statement *statement = parser_add_statement(parser, STATEMENT_EVALUATE);
    if (parser_is_at_unknown_word(parser))
        parser_reject_word(parser, parser->token.name, statement->span);
    statement->value = parse_expression(parser);
    if (parser_is_at(parser, TOKEN_OPEN_BRACE) && statement->value->kind == EXPRESSION_CALL &&
        !statement->value->name->is_declared) { /* `whiel (x) {` has been read as a call */
        parser_reject_word(parser, statement->value->name, statement->span);
        statement->value->kind = EXPRESSION_INVALID;
    }
    Span assign = token_get_span(&parser->token);
    if (parser_accept(parser, TOKEN_ASSIGN)) {
        statement->kind = STATEMENT_ASSIGN;
        statement->span = assign;
        statement->target = statement->value;
        if (parser_is_at(parser, TOKEN_OPEN_BRACE))
            parser_fail(parser, token_get_span(&parser->token),
                        "a list in braces can only initialise a variable where it is declared");
        statement->value = parse_expression(parser);
    }
    parser_end_statement(parser, "this statement");
}

static void parse_statement(Parser *parser) {
    switch (parser->token.kind) {
    case TOKEN_OPEN_BRACE:
        *parser->tail = parse_block(parser);
        parser->tail = &(*parser->tail)->next;
        break;
    case TOKEN_IF: parse_if(parser); break;
    case TOKEN_WHILE: parse_controlled(parser, STATEMENT_WHILE); break;
    case TOKEN_BREAK: parse_jump(parser, STATEMENT_BREAK, "'break'"); break;
    case TOKEN_CONTINUE: parse_jump(parser, STATEMENT_CONTINUE, "'continue'"); break;
    case TOKEN_RETURN: parse_jump(parser, STATEMENT_RETURN, "the return statement"); break;
    case TOKEN_SEMICOLON: parser_advance(parser); break;
    case TOKEN_ELSE:
        parser_fail(parser, token_get_span(&parser->token), "this 'else' does not follow an 'if'");
        parser_advance(parser);
        parser->has_failed = false;
        break;
    default: parse_simple_statement(parser);
    }
}
