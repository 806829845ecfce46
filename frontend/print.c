/* A line for each token or node, starting with its position. A node's children are indented:
 *
 *     3:5     return
 *     3:14      operator + : int
 *     3:12        variable x : int
 *     3:16        number : int = 1
 *
 * An expression shows its type after a colon, and its value if it is constant. */
#include "frontend/print.h"

/* Deeper nodes show their depth as a number, or a long chain would take quadratic space. */
enum { MAX_INDENT = 40, POSITION_WIDTH = 8 };

static void add_spaces(Buffer *out, int count) {
    for (int i = 0; i < count; i++) buffer_add_char(out, ' ');
}

static void add_position(Buffer *out, Source *source, int offset) {
    size_t before = out->length;
    buffer_add_integer(out, source_get_line(source, offset));
    buffer_add_char(out, ':');
    buffer_add_integer(out, source_get_column(source, offset));
    add_spaces(out, MAX(1, POSITION_WIDTH - (int)(out->length - before)));
}

/* ---- Tokens ---- */

static const char *get_token_class(TokenKind kind) {
    if (kind >= TOKEN_NAME && kind <= TOKEN_STRING) return token_get_spelling(kind);
    return token_is_keyword(kind) ? "keyword" : "symbol";
}

void print_tokens(Buffer *out, Source *source, Diagnostics *diagnostics) {
    Arena arena = {};
    Names names = {.arena = &arena};
    Lexer lexer = lexer_create(source, &names, diagnostics);
    Token token;
    for (lexer_next(&lexer, &token); token.kind != TOKEN_END; lexer_next(&lexer, &token)) {
        add_position(out, source, token.start);
        buffer_add(out, get_token_class(token.kind));
        add_spaces(out, (int)(sizeof "keyword " - strlen(get_token_class(token.kind))));
        buffer_add_bytes(out, source->text + token.start, (size_t)(token.end - token.start));
        buffer_add_char(out, '\n');
    }
    arena_free(&arena);
}

/* ---- The tree ---- */

typedef struct Printer {
    Buffer *out;
    Source *source;
    Arena arena;
} Printer;

/* `detail` may be nullptr. */
static void start_node(Printer *printer, int offset, int depth, const char *kind,
                       const char *detail) {
    add_position(printer->out, printer->source, offset);
    add_spaces(printer->out, 2 * MIN(depth, MAX_INDENT));
    if (depth > MAX_INDENT) buffer_format(printer->out, "(%d) ", depth);
    buffer_add(printer->out, kind);
    if (!detail) return;
    buffer_add_char(printer->out, ' ');
    buffer_add(printer->out, detail);
}

static void add_type(Printer *printer, SourceType type) {
    buffer_add(printer->out, " : ");
    buffer_add(printer->out, source_type_format(&printer->arena, type));
    arena_reset(&printer->arena);
}

static void print_node(Printer *printer, const Expression *expression, int depth) {
    static const char *const KINDS[] = {
        [EXPRESSION_NUMBER] = "number",     [EXPRESSION_STRING] = "string",
        [EXPRESSION_LVALUE] = "variable",   [EXPRESSION_CALL] = "call",
        [EXPRESSION_OPERATOR] = "operator", [EXPRESSION_LIST] = "list"};
    Buffer *out = printer->out;
    ExpressionKind kind = expression->kind;
    const char *detail =
        kind == EXPRESSION_OPERATOR ? token_get_spelling(expression->token) : nullptr;
    if (kind == EXPRESSION_LVALUE || kind == EXPRESSION_CALL) detail = expression->name->text;
    Span span = expression->span;
    start_node(printer, span.caret, depth, KINDS[kind], detail);
    if (kind == EXPRESSION_STRING) {
        buffer_add_char(out, ' ');
        buffer_add_bytes(out, printer->source->text + span.start, (size_t)(span.end - span.start));
    } else if (kind != EXPRESSION_LIST) {
        add_type(printer, expression->type);
    }
    if (expression->is_constant && expression->type.base == BASE_FLOAT) {
        buffer_format(out, " = %.9g", (double)bits_to_float(expression->constant));
    } else if (expression->is_constant) {
        buffer_add(out, " = ");
        buffer_add_integer(out, expression->constant);
    }
    buffer_add_char(out, '\n');
}

static void print_expression(Printer *printer, const Expression *expression, int depth) {
    const Expression *leaf = expression;
    for (; leaf->kind == EXPRESSION_OPERATOR; leaf = leaf->left) print_node(printer, leaf, depth++);
    print_node(printer, leaf, depth);
    if (leaf->kind != EXPRESSION_STRING)
        FOR_EACH_NODE (const Expression, item, leaf->items)
            print_expression(printer, item, depth + 1);
    if (leaf == expression) return;
    FOR_EACH_STEP (step, chain_get_first(expression), expression) {
        if (step->right) print_expression(printer, step->right, depth);
        depth--;
    }
}

static void print_variable(Printer *printer, const Variable *variable, int depth) {
    static const char *const STORAGES[] = {"global", "local", "parameter"};
    start_node(printer, variable->position, depth, STORAGES[variable->storage],
               variable->name->text);
    add_type(printer, variable->type);
    buffer_add(printer->out, variable->is_const ? ", const\n" : "\n");
    if (variable->initialiser) print_expression(printer, variable->initialiser, depth + 1);
}

static void print_statements(Printer *printer, const Statement *first, int depth);

static void print_function_node(Printer *printer, const FunctionNode *function_node) {
    start_node(printer, function_node->position, 0, "function", function_node->name->text);
    add_type(printer, function_node->result);
    buffer_add_char(printer->out, '\n');
    FOR_EACH (parameter, function_node->parameters) print_variable(printer, parameter, 1);
    print_statements(printer, function_node->body, 1);
}

static void print_heading(Printer *printer, const Statement *statement, int depth,
                          const char *heading) {
    start_node(printer, statement->span.start, depth, heading, nullptr);
    buffer_add_char(printer->out, '\n');
}

static void print_if(Printer *printer, const Statement *statement, int depth) {
    FOR_EACH_ARM (arm, statement) {
        print_heading(printer, arm, depth, arm == statement ? "if" : "else if");
        print_expression(printer, arm->value, depth + 1);
        print_statements(printer, arm->body, depth + 1);
    }
    const Statement *otherwise = statement_get_final_else(statement);
    if (otherwise) print_heading(printer, otherwise, depth, "else");
    print_statements(printer, otherwise, depth + 1);
}

static void print_plain_statement(Printer *printer, const Statement *statement, int depth) {
    static const char *const HEADINGS[] = {
        [STATEMENT_ASSIGN] = "assign", [STATEMENT_EVALUATE] = "evaluate",
        [STATEMENT_BLOCK] = "block",   [STATEMENT_WHILE] = "while",
        [STATEMENT_BREAK] = "break",   [STATEMENT_CONTINUE] = "continue",
        [STATEMENT_RETURN] = "return"};
    StatementKind kind = statement->kind;
    print_heading(printer, statement, depth, HEADINGS[kind]);
    if (kind == STATEMENT_ASSIGN) print_expression(printer, statement->target, depth + 1);
    if (statement->value) print_expression(printer, statement->value, depth + 1);
    if (kind == STATEMENT_BLOCK || kind == STATEMENT_WHILE)
        print_statements(printer, statement->body, depth + 1);
}

static void print_statements(Printer *printer, const Statement *first, int depth) {
    FOR_EACH_NODE (const Statement, statement, first) {
        switch (statement->kind) {
        case STATEMENT_FUNCTION: print_function_node(printer, statement->function_node); break;
        case STATEMENT_VARIABLE: print_variable(printer, statement->variable, depth); break;
        case STATEMENT_IF: print_if(printer, statement, depth); break;
        default: print_plain_statement(printer, statement, depth);
        }
    }
}

void print_program(Buffer *out, const Program *program, Source *source) {
    Printer printer = {.out = out, .source = source};
    print_statements(&printer, program->first, 0);
    arena_free(&printer.arena);
}
