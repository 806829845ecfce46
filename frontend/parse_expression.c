/* Expressions and initialisers. Binary operators are parsed by precedence climbing, and both they
 * and prefix operators by loops, so only brackets make the parser recurse without bound. */
#include "frontend/parser.h"

static const char NO_POINTERS[] = "SysY has no pointers; an array is passed by address as it is";

static Expression *start_expression(Parser *parser, ExpressionKind kind) {
    Expression *expression = NEW(&parser->program->arena, Expression);
    expression->kind = kind;
    expression->token = parser->token.kind;
    expression->span = token_get_span(&parser->token);
    return expression;
}

static void set_left_operand(Expression *expression, Expression *left) {
    expression->left = left;
    if (left->kind == EXPRESSION_OPERATOR) left->outer = expression;
}

/* items = [ item { "," item } ], between the current token and `closer` */
static void parse_items(Parser *parser, Expression *owner, Expression *parse_item(Parser *),
                        TokenKind closer) {
    int opening = parser->token.start;
    parser_advance(parser);
    Expression **tail = &owner->items;
    for (bool has_more = !parser_is_at(parser, closer); has_more; tail = &(*tail)->next) {
        *tail = parse_item(parser);
        Span comma = token_get_span(&parser->token);
        has_more = parser_accept(parser, TOKEN_COMMA);
        if (has_more && parser_is_at(parser, closer))
            parser_fail(parser, comma, "SysY allows no comma after the last item; delete it");
    }
    parser_close(parser, closer, opening);
    owner->span.end = parser->previous_end;
}

/* subscripts = { "[" expression "]" } */
Expression *parse_subscripts(Parser *parser) {
    Expression *first = nullptr, **tail = &first;
    for (int rank = 1; parser_is_at(parser, TOKEN_OPEN_BRACKET) && !parser->has_failed; rank++) {
        int opening = parser->token.start;
        if (rank > NESTING_LIMIT) {
            parser_fail(parser, token_get_span(&parser->token),
                        "an array has at most %d dimensions", NESTING_LIMIT);
            parser_abort(parser);
        }
        parser_advance(parser);
        if (parser_is_at(parser, TOKEN_CLOSE_BRACKET))
            parser_fail(parser, span_between(opening, parser->token.end),
                        "only the first brackets of a parameter may be empty");
        *tail = parse_expression(parser);
        tail = &(*tail)->next;
        parser_close(parser, TOKEN_CLOSE_BRACKET, opening);
    }
    return first;
}

/* call = name "(" items ")"
 * lvalue = name subscripts */
static Expression *parse_call_or_lvalue(Parser *parser) {
    bool is_call = parser->next.kind == TOKEN_OPEN_PARENTHESIS;
    Expression *expression =
        start_expression(parser, is_call ? EXPRESSION_CALL : EXPRESSION_LVALUE);
    expression->name = parser->token.name;
    parser_advance(parser);
    if (is_call)
        parse_items(parser, expression, parse_expression, TOKEN_CLOSE_PARENTHESIS);
    else
        expression->items = parse_subscripts(parser);
    expression->span.end = parser->previous_end;
    return expression;
}

static Expression *parse_literal(Parser *parser) {
    bool is_string = parser_is_at(parser, TOKEN_STRING);
    Expression *literal =
        start_expression(parser, is_string ? EXPRESSION_STRING : EXPRESSION_NUMBER);
    if (is_string)
        literal->string = parser->token.string;
    else
        literal->constant = parser->token.number;
    parser_advance(parser);
    return literal;
}

static Expression *parse_parenthesised(Parser *parser) {
    int opening = parser->token.start;
    parser_advance(parser);
    if (parser_is_at(parser, TOKEN_INT) || parser_is_at(parser, TOKEN_FLOAT))
        parser_fail(parser, token_get_span(&parser->token),
                    "SysY has no casts; assign the value to a variable of type '%s' to convert it",
                    token_get_spelling(parser->token.kind));
    Expression *inner = parse_expression(parser);
    parser_close(parser, TOKEN_CLOSE_PARENTHESIS, opening);
    inner->span.start = opening;
    inner->span.end = parser->previous_end;
    return inner;
}

/* `i++` reads as `i + +`, so it fails only where the missing operand should be. */
static void reject_missing_operand(Parser *parser) {
    int end = parser->previous_end;
    const char *text = parser->lexer.text;
    char sign = end >= 2 && text[end - 1] == text[end - 2] ? text[end - 1] : '\0';
    bool is_ampersand = parser_is_at(parser, TOKEN_FOREIGN) && text[parser->token.start] == '&';
    if (sign == '+' || sign == '-')
        parser_fail(parser, span_between(end - 2, end), "SysY has no '%c%c'; write 'i = i %c 1'",
                    sign, sign, sign);
    else if (parser_is_at(parser, TOKEN_TIMES) || is_ampersand)
        parser_fail(parser, token_get_span(&parser->token), NO_POINTERS);
    else
        parser_fail_expecting(parser, "an expression");
}

/* primary = number | string | call | lvalue | "(" expression ")" */
static Expression *parse_primary(Parser *parser) {
    switch (parser->has_failed ? TOKEN_INVALID : parser->token.kind) {
    case TOKEN_INTEGER:
    case TOKEN_REAL:
    case TOKEN_STRING: return parse_literal(parser);
    case TOKEN_OPEN_PARENTHESIS: return parse_parenthesised(parser);
    case TOKEN_NAME:
        if (!parser_rejects_c_token(parser)) return parse_call_or_lvalue(parser);
        break;
    default: reject_missing_operand(parser);
    }
    return start_expression(parser, EXPRESSION_INVALID);
}

/* unary = { "+" | "-" | "!" } primary */
static Expression *parse_unary(Parser *parser) {
    Expression *innermost = nullptr;
    while (parser_is_at(parser, TOKEN_PLUS) || parser_is_at(parser, TOKEN_MINUS) ||
           parser_is_at(parser, TOKEN_NOT)) {
        Expression *prefix = start_expression(parser, EXPRESSION_OPERATOR);
        prefix->outer = innermost;
        innermost = prefix;
        parser_advance(parser);
    }
    Expression *operand = parse_primary(parser);
    if (parser_is_at(parser, TOKEN_OPEN_BRACKET))
        parser_fail(parser, token_get_span(&parser->token),
                    "only a name can have subscripts; assign this value to a variable first");
    FOR_EACH_STEP (prefix, innermost, nullptr) {
        set_left_operand(prefix, operand);
        prefix->span.end = operand->span.end;
        operand = prefix;
    }
    return operand;
}

/* How tightly a binary operator binds; 0 for any other token. */
static int get_precedence(TokenKind kind) {
    static const char PRECEDENCES[TOKEN_KIND_COUNT] = {
        [TOKEN_OR] = 1,         [TOKEN_AND] = 2,           [TOKEN_EQUAL] = 3,
        [TOKEN_NOT_EQUAL] = 3,  [TOKEN_LESS] = 4,          [TOKEN_GREATER] = 4,
        [TOKEN_LESS_EQUAL] = 4, [TOKEN_GREATER_EQUAL] = 4, [TOKEN_PLUS] = 5,
        [TOKEN_MINUS] = 5,      [TOKEN_TIMES] = 6,         [TOKEN_DIVIDE] = 6,
        [TOKEN_REMAINDER] = 6,  [TOKEN_PRODUCT] = 6,
    };
    return PRECEDENCES[kind];
}

/* binary = unary { operator unary }, taking only operators that bind tighter than `floor` */
static Expression *parse_binary(Parser *parser, int floor) {
    Expression *left = parse_unary(parser);
    while (get_precedence(parser->token.kind) > floor && !parser->has_failed) {
        Expression *binary = start_expression(parser, EXPRESSION_OPERATOR);
        parser_advance(parser);
        set_left_operand(binary, left);
        binary->right = parse_binary(parser, get_precedence(binary->token));
        binary->span.start = left->span.start;
        binary->span.end = binary->right->span.end;
        left = binary;
    }
    return left;
}

/* An expression with a syntax error is dropped whole, so that the checker skips it. */
Expression *parse_expression(Parser *parser) {
    parser_descend(parser);
    Expression *expression = parse_binary(parser, 0);
    parser->depth--;
    if (parser_is_at(parser, TOKEN_FOREIGN) || parser_is_at(parser, TOKEN_INVALID))
        parser_fail_expecting(parser, "an operator");
    if (parser->has_failed) expression->kind = EXPRESSION_INVALID;
    return expression;
}

/* initialiser = expression | "{" items "}" */
Expression *parse_initialiser(Parser *parser) {
    if (!parser_is_at(parser, TOKEN_OPEN_BRACE)) return parse_expression(parser);
    Expression *list = start_expression(parser, EXPRESSION_LIST);
    parser_descend(parser);
    parse_items(parser, list, parse_initialiser, TOKEN_CLOSE_BRACE);
    parser->depth--;
    if (parser->has_failed) list->kind = EXPRESSION_INVALID;
    return list;
}
