/* Statements, functions and the program as a whole. */
#include "frontend/checker.h"

#include "frontend/hints.h"

static void check_statement(Checker *checker, const Statement *statement);

/* ---- Statements ---- */

static bool check_target(Checker *checker, const Expression *target) {
    if (!expression_is_valid(target)) return false;
    if (target->kind != EXPRESSION_LVALUE) {
        checker_error(checker, target->span, "only a variable or an element can be assigned to");
        return false;
    }
    const Variable *variable = target->variable;
    if (variable->is_const) {
        checker_error(checker, target->span, "cannot assign to '%s', which is 'const'",
                      variable->name->text);
    } else if (target->type.shape && !target->type.is_tensor) {
        checker_error(checker, target->span,
                      "cannot assign to a whole array of type '%s'; add subscripts, or declare it "
                      "as a tensor",
                      checker_format_type(checker, target->type));
    } else {
        return true;
    }
    checker_note_variable(checker, variable);
    return false;
}

static void check_assignment(Checker *checker, const Statement *statement) {
    Expression *target = statement->target, *value = statement->value;
    check_expression(checker, target);
    check_expression(checker, value);
    if (!check_target(checker, target)) return;
    if (target->variable->type.shape && target->variable->storage != STORAGE_LOCAL)
        checker->function_node->writes_arrays = true;

    Span both = {
        .start = target->span.start, .end = value->span.end, .caret = statement->span.caret};
    if (target->type.is_tensor)
        check_tensor_store(checker, target->type, value, both);
    else if (value->type.shape)
        checker_error(checker, both, "cannot store '%s' in '%s'",
                      checker_format_type(checker, value->type),
                      checker_format_type(checker, target->type));
    else
        checker_require_scalar(checker, value, "assigned");
}

static void check_evaluation(Checker *checker, Expression *value) {
    check_expression(checker, value);
    if (value->type.base == BASE_STRING) checker_require_scalar(checker, value, "a statement");
    if (value->kind == EXPRESSION_OPERATOR) checker_require_known_shape(checker, value);
}

static void check_condition(Checker *checker, Expression *condition) {
    check_expression(checker, condition);
    checker_require_scalar(checker, condition, "a condition");
}

static void check_return(Checker *checker, const Statement *statement) {
    const FunctionNode *function_node = checker->function_node;
    Expression *value = statement->value;
    bool is_void = function_node->result.base == BASE_VOID;
    if (value) check_expression(checker, value);
    if (value && value->kind == EXPRESSION_INVALID) return;
    if (is_void == (value != nullptr)) {
        checker_error(checker, value ? value->span : statement->span,
                      is_void ? "'%s' is 'void', so it cannot return a value"
                              : "'%s' is not 'void', so it must return a value",
                      function_node->name->text);
        checker_note_function_node(checker, function_node);
    } else if (function_node->result.is_tensor) {
        check_tensor_return(checker, value);
    } else if (value) {
        checker_require_scalar(checker, value, "the returned value");
    }
}

static void check_statements(Checker *checker, const Statement *first) {
    FOR_EACH_NODE (const Statement, statement, first) {
        if (diagnostics_exceed_error_limit(checker->diagnostics) && !checker->is_inferring_shape)
            return;
        check_statement(checker, statement);
    }
}

static void check_block(Checker *checker, const Statement *block) {
    int outer_start = checker_open_scope(checker);
    check_statements(checker, block->body);
    checker_close_scope(checker, outer_start);
}

static void check_if(Checker *checker, const Statement *statement) {
    FOR_EACH_ARM (arm, statement) {
        check_condition(checker, arm->value);
        check_statement(checker, arm->body);
    }
    check_statements(checker, statement_get_final_else(statement));
}

static void check_while(Checker *checker, const Statement *statement) {
    check_condition(checker, statement->value);
    checker->loop_depth++;
    check_statement(checker, statement->body);
    checker->loop_depth--;
}

/* ---- Functions ---- */

/* The parameters share a scope with the body's own declarations, as in C. */
static void check_body(Checker *checker, FunctionNode *function_node) {
    int outer_start = checker_open_scope(checker);
    checker->function_node = function_node;
    checker->local_bytes = 0;
    FOR_EACH (parameter, function_node->parameters) check_variable(checker, parameter);
    check_statements(checker, function_node->body->body);
    checker->function_node = nullptr;
    checker_close_scope(checker, outer_start);
}

/* A tensor function may call itself above the `return` that gives its shape. So the body is first
 * checked without diagnostics, just to find that shape, while such calls count as invalid. */
static void infer_result_shape(Checker *checker, FunctionNode *function_node) {
    Diagnostics silent = {}, *diagnostics = checker->diagnostics;
    checker->diagnostics = &silent;
    checker->is_inferring_shape = true;
    check_body(checker, function_node);
    checker->is_inferring_shape = false;
    checker->diagnostics = diagnostics;
}

static void check_function_node(Checker *checker, FunctionNode *function_node) {
    checker_declare_function_node(checker, function_node);
    if (function_node->result.is_tensor) infer_result_shape(checker, function_node);
    bool has_no_shape = function_node->result.is_tensor && !function_node->result.shape;
    check_body(checker, function_node);
    if (has_no_shape && !checker->diagnostics->error_count)
        checker_error(checker, function_node_get_span(function_node),
                      "'%s' has no shape, as it never returns a tensor but its own result",
                      function_node->name->text);
}

static void check_statement(Checker *checker, const Statement *statement) {
    switch (statement->kind) {
    case STATEMENT_FUNCTION: check_function_node(checker, statement->function_node); break;
    case STATEMENT_VARIABLE: check_variable(checker, statement->variable); break;
    case STATEMENT_ASSIGN: check_assignment(checker, statement); break;
    case STATEMENT_EVALUATE: check_evaluation(checker, statement->value); break;
    case STATEMENT_BLOCK: check_block(checker, statement); break;
    case STATEMENT_IF: check_if(checker, statement); break;
    case STATEMENT_WHILE: check_while(checker, statement); break;
    case STATEMENT_RETURN: check_return(checker, statement); break;
    case STATEMENT_BREAK:
    case STATEMENT_CONTINUE:
        if (!checker->loop_depth)
            checker_error(checker, statement->span, "'%s' is not inside a loop",
                          statement->kind == STATEMENT_BREAK ? "break" : "continue");
    }
}

/* ---- The program ---- */

static void reject_missing_main(Checker *checker) {
    checker_error(checker, WHOLE_FILE, "the program %s 'int main()'",
                  checker->program->first ? "does not define" : "is empty; it must define");
    Suggestion suggestion = {.written = "main"};
    const FunctionNode *intended = nullptr;
    FOR_EACH (function_node, checker->program->function_nodes)
        if (suggestion_consider(&suggestion, function_node->name->text)) intended = function_node;
    if (intended)
        checker_note(checker, function_node_get_span(intended), "did you mean this to be 'main'?");
}

static void check_main(Checker *checker) {
    const Name *name = names_intern(&checker->program->names, "main", (int)strlen("main"));
    const FunctionNode *function_node = name->function_node;
    if (!function_node) {
        if (!name->may_be_declared && !diagnostics_exceed_error_limit(checker->diagnostics))
            reject_missing_main(checker);
    } else if (function_node->result.base != BASE_INT || function_node->result.is_tensor) {
        checker_error(checker, function_node_get_span(function_node), "'main' must return 'int'");
    } else if (function_node->parameters.count && !function_node->has_syntax_error) {
        checker_error(checker, function_node_get_span(function_node), "'main' takes no parameters");
    }
}

void check_program(Program *program, Diagnostics *diagnostics) {
    Checker checker = {.program = program, .arena = &program->arena, .diagnostics = diagnostics};
    check_statements(&checker, program->first);
    if (!program->is_truncated) check_main(&checker);
}
