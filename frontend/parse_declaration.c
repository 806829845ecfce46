/* Declarations of variables and functions, and the program that they make up. */
#include "frontend/library.h"
#include "frontend/parser.h"

/* What comes before the names in a declaration. */
typedef struct Specifier {
    Span span;
    BaseType base;
    bool is_const, is_tensor;
} Specifier;

bool parser_is_at_declaration(const Parser *parser) {
    return parser->token.kind >= TOKEN_CONST && parser->token.kind <= TOKEN_VOID;
}

/* specifier = [ "const" ] ( [ "tensor" ] ( "int" | "float" ) | "void" ) */
static Specifier parse_specifier(Parser *parser) {
    Specifier specifier = {.span = token_get_span(&parser->token)};
    specifier.is_const = parser_accept(parser, TOKEN_CONST);
    specifier.is_tensor = parser_accept(parser, TOKEN_TENSOR);
    if (parser_accept(parser, TOKEN_INT))
        specifier.base = BASE_INT;
    else if (parser_accept(parser, TOKEN_FLOAT))
        specifier.base = BASE_FLOAT;
    else if (parser_accept(parser, TOKEN_VOID))
        specifier.base = BASE_VOID;
    else if (!parser_rejects_c_token(parser))
        parser_fail_expecting(parser, "a type, 'int' or 'float'");
    return specifier;
}

/* Returns nullptr after an error. */
static Name *parse_new_name(Parser *parser) {
    Token token = parser->token;
    if (parser_accept(parser, TOKEN_NAME)) {
        token.name->is_declared = true;
        return token.name;
    }
    if (token.kind == TOKEN_TIMES)
        parser_fail(parser, token_get_span(&token),
                    "SysY has no pointers; use an array, which as a parameter is 'int a[]'");
    else if (token_is_keyword(token.kind) && !parser_is_on_new_line(parser))
        parser_fail(parser, token_get_span(&token), "expected a name, but '%s' is a keyword",
                    token_get_spelling(token.kind));
    else
        parser_fail_expecting(parser, "a name");
    return nullptr;
}

/* Returns nullptr after an error. */
static Variable *parse_variable_name(Parser *parser, Specifier specifier, Storage storage) {
    int position = parser->token.start;
    if (specifier.base == BASE_VOID)
        parser_fail(parser, specifier.span, "only a function can be 'void'");
    Name *name = parse_new_name(parser);
    if (!name) return nullptr;
    Variable *variable = NEW(&parser->program->arena, Variable);
    variable->name = name;
    variable->position = position;
    variable->id = parser->program->variable_count++;
    variable->base = specifier.base;
    variable->storage = storage;
    variable->is_const = specifier.is_const;
    variable->is_tensor = specifier.is_tensor;
    return variable;
}

/* definition = name subscripts [ "=" initialiser ] */
static void parse_definition(Parser *parser, Specifier specifier, Storage storage) {
    Variable *variable = parse_variable_name(parser, specifier, storage);
    if (!variable) return;
    Statement *statement = parser_add_statement(parser, STATEMENT_VARIABLE);
    statement->span = variable_get_span(variable);
    statement->variable = variable;
    variable->extents = parse_subscripts(parser);
    if (parser_accept(parser, TOKEN_ASSIGN)) variable->initialiser = parse_initialiser(parser);
    bool has_valid_terminator = parser_is_at(parser, TOKEN_COMMA) ||
                                parser_is_at(parser, TOKEN_SEMICOLON) ||
                                parser_is_on_new_line(parser);
    variable->has_syntax_error = parser->has_failed || !has_valid_terminator;
}

/* ---- Functions ---- */

/* parameter = specifier name [ "[" "]" subscripts ] */
static void parse_parameter(Parser *parser, FunctionNode *function_node) {
    Specifier specifier = parse_specifier(parser);
    if (specifier.is_const)
        parser_fail(parser, specifier.span, "a parameter cannot be 'const' in SysY; delete it");
    if (specifier.base == BASE_VOID && parser_is_at(parser, TOKEN_CLOSE_PARENTHESIS))
        parser_fail(parser, specifier.span, "write '()' for a function without parameters");
    Variable *parameter = parse_variable_name(parser, specifier, STORAGE_PARAMETER);
    if (!parameter) return;
    array_push(&parser->program->arena, &function_node->parameters, parameter);
    if (!parser_accept(parser, TOKEN_OPEN_BRACKET)) return;
    if (!parser_accept(parser, TOKEN_CLOSE_BRACKET))
        parser_fail(parser, token_get_span(&parser->token),
                    "a parameter's first extent is left out; write '%s[]'", parameter->name->text);
    parameter->is_array_parameter = true;
    parameter->extents = parse_subscripts(parser);
    parameter->has_syntax_error = parser->has_failed;
}

/* Whether the parentheses at the current token are followed by ';'. Looking ahead on a copy lets a
 * prototype be named as such even when, as in `int f(int);`, its parameters would not parse. */
static bool is_at_prototype(const Parser *parser) {
    Diagnostics silent = {};
    Lexer ahead = parser->lexer;
    ahead.diagnostics = &silent;
    Token token = parser->next;
    while (token.kind != TOKEN_END && token.kind != TOKEN_SEMICOLON &&
           token.kind != TOKEN_OPEN_BRACE)
        lexer_next(&ahead, &token);
    return token.kind == TOKEN_SEMICOLON;
}

/* parameters = "(" [ parameter { "," parameter } ] ")" */
static void parse_parameters(Parser *parser, FunctionNode *function_node) {
    int opening = parser->token.start;
    parser_advance(parser);
    for (bool has_more = !parser_is_at(parser, TOKEN_CLOSE_PARENTHESIS); has_more;) {
        parse_parameter(parser, function_node);
        has_more = parser_accept(parser, TOKEN_COMMA);
    }
    parser_close(parser, TOKEN_CLOSE_PARENTHESIS, opening);
    function_node->has_syntax_error = parser->has_failed;
}

/* function = specifier name parameters block */
static void parse_function(Parser *parser, Specifier specifier, Storage storage) {
    FunctionNode *function_node = NEW(&parser->program->arena, FunctionNode);
    function_node->position = parser->token.start;
    function_node->name = parse_new_name(parser);
    function_node->result = (SourceType){.base = specifier.base, .is_tensor = specifier.is_tensor};
    if (is_at_prototype(parser)) {
        parser_fail(parser, function_node_get_span(function_node),
                    "SysY has no prototypes; define '%s' above its first call",
                    function_node->name->text);
        function_node->name->may_be_declared = true;
        parser_recover(parser);
        return;
    }
    if (storage == STORAGE_LOCAL) {
        parser_fail(parser, function_node_get_span(function_node),
                    "a function cannot be defined inside another; is a '}' missing above?");
        parser_abort(parser);
        return;
    }
    parse_parameters(parser, function_node);
    if (specifier.is_const) parser_fail(parser, specifier.span, "a function cannot be 'const'");
    if (!parser_is_at(parser, TOKEN_OPEN_BRACE)) {
        parser_fail_expecting(parser, "'{' to start the function's body");
        parser_abort(parser);
        return;
    }
    parser->has_failed = false;
    function_node->id = parser->program->function_count++;
    parser_add_statement(parser, STATEMENT_FUNCTION)->function_node = function_node;
    function_node->body = parse_block(parser);
}

/* declaration = specifier definition { "," definition } ";" | function */
void parse_declaration(Parser *parser, Storage storage) {
    Specifier specifier = parse_specifier(parser);
    if (!parser->has_failed && parser_is_at(parser, TOKEN_NAME) &&
        parser->next.kind == TOKEN_OPEN_PARENTHESIS) {
        parse_function(parser, specifier, storage);
        return;
    }
    do {
        parse_definition(parser, specifier, storage);
    } while (parser_accept(parser, TOKEN_COMMA));
    parser_end_statement(parser, "this declaration");
}

/* ---- The program ---- */

static void reject_top_level(Parser *parser) {
    const Token *token = &parser->token;
    if (token->kind == TOKEN_NAME && !token->name->is_declared)
        parser_reject_word(parser, token->name, token_get_span(token));
    else if (token->kind == TOKEN_CLOSE_BRACE)
        parser_fail(parser, token_get_span(token), "this '}' closes nothing");
    else if (token->kind == TOKEN_SEMICOLON)
        parser_fail(parser, token_get_span(token), "this ';' ends nothing; delete it");
    else
        parser_fail(parser, token_get_span(token),
                    "expected a declaration; a statement can only stand inside a function");
}

/* Skips to the next declaration, with one error for all that stands before it. */
static void skip_top_level(Parser *parser) {
    reject_top_level(parser);
    do {
        if (parser_is_at(parser, TOKEN_CLOSE_BRACE) || token_is_keyword(parser->token.kind))
            parser_advance(parser);
        if (!parser_is_at_declaration(parser)) parser_recover(parser);
    } while (!parser_is_at_declaration(parser) && !parser_is_at_unknown_word(parser) &&
             !parser_is_at(parser, TOKEN_END));
    parser->has_failed = false;
}

/* program = { declaration } */
void parse_program(Program *program, Source *source, Diagnostics *diagnostics) {
    program->names.arena = &program->arena;
    library_declare(program);
    Parser parser = {.program = program, .source = source, .tail = &program->first};
    parser.lexer = lexer_create(source, &program->names, diagnostics);
    parser_advance(&parser); /* twice, to fill both `token` and `next` */
    parser_advance(&parser);
    while (!parser_is_at(&parser, TOKEN_END)) {
        if (parser_is_at_declaration(&parser))
            parse_declaration(&parser, STORAGE_GLOBAL);
        else
            skip_top_level(&parser);
    }
    program->is_truncated = parser.lexer.is_aborted;
}
