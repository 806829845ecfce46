/* Scopes. A name points straight at the variable that it now means. Declaring one saves the old
 * meaning on a stack, and leaving a scope puts the old meanings back. Functions have a pointer of
 * their own, which is why a local variable does not hide a function from a call. */
#include "frontend/checker.h"
#include "frontend/hints.h"

int checker_open_scope(Checker *checker) {
    int outer_start = checker->scope_start;
    checker->scope_start = checker->visible.count;
    return outer_start;
}

void checker_close_scope(Checker *checker, int outer_start) {
    while (checker->visible.count > checker->scope_start) {
        ScopeEntry entry = array_pop(&checker->visible);
        entry.variable->name->variable = entry.hidden;
    }
    checker->scope_start = outer_start;
}

void checker_note_variable(Checker *checker, const Variable *variable) {
    checker_note(checker, variable_get_span(variable), "'%s' is declared here",
                 variable->name->text);
}

void checker_note_function_node(Checker *checker, const FunctionNode *function_node) {
    if (!function_node->library)
        checker_note(checker, function_node_get_span(function_node), "'%s' is defined here",
                     function_node->name->text);
}

/* ---- Declaring ---- */

/* Ids follow the source, so any visible variable from the scope's first onwards is in it. */
static bool is_in_innermost_scope(const Checker *checker, const Variable *variable) {
    return checker->scope_start < checker->visible.count &&
           variable->id >= checker->visible.items[checker->scope_start].variable->id;
}

/* A program may reuse the name of a library function, and its own meaning wins from there on. */
static void reject_second_declaration(Checker *checker, const Name *name, Span span) {
    Span earlier;
    if (name->variable && is_in_innermost_scope(checker, name->variable))
        earlier = variable_get_span(name->variable);
    else if (!checker->function_node && name->function_node && !name->function_node->library)
        earlier = function_node_get_span(name->function_node);
    else
        return;
    checker_error(checker, span, "'%s' is already declared in this scope", name->text);
    checker_note(checker, earlier, "the earlier declaration is here");
}

void checker_declare_variable(Checker *checker, Variable *variable) {
    Name *name = variable->name;
    reject_second_declaration(checker, name, variable_get_span(variable));
    array_push(checker->arena, &checker->visible, (ScopeEntry){variable, name->variable});
    name->variable = variable;
}

void checker_declare_function_node(Checker *checker, FunctionNode *function_node) {
    reject_second_declaration(checker, function_node->name, function_node_get_span(function_node));
    function_node->name->function_node = function_node;
    array_push(checker->arena, &checker->program->function_nodes, function_node);
}

/* ---- Finding ---- */

/* An undeclared name is reported only once. Returns whether this is that time. */
static bool is_first_error(Checker *checker, Name *name) {
    if (name->may_be_declared || checker->is_inferring_shape) return false;
    name->may_be_declared = true;
    return !diagnostics_exceed_error_limit(checker->diagnostics);
}

/* The function or global of that name that the checker has yet to reach, or nullptr. */
static const Statement *find_later_declaration(const Checker *checker, const Expression *use) {
    StatementKind kind = use->kind == EXPRESSION_CALL ? STATEMENT_FUNCTION : STATEMENT_VARIABLE;
    FOR_EACH_NODE (const Statement, statement, checker->program->first) {
        if (statement->kind != kind) continue;
        Name *name =
            kind == STATEMENT_FUNCTION ? statement->function_node->name : statement->variable->name;
        if (name == use->name) return statement;
    }
    return nullptr;
}

static void reject_unknown_variable(Checker *checker, const Expression *lvalue, Span span) {
    const char *text = lvalue->name->text;
    const Statement *later = find_later_declaration(checker, lvalue);
    if (later) {
        checker_error(checker, span, "'%s' is used before its declaration", text);
        checker_note_variable(checker, later->variable);
        return;
    }
    Suggestion suggestion = {.written = text};
    const Variable *intended = nullptr;
    for (int i = checker->visible.count - 1; i >= 0; i--) {
        const Variable *candidate = checker->visible.items[i].variable;
        if (suggestion_consider(&suggestion, candidate->name->text)) intended = candidate;
    }
    if (intended) {
        checker_error(checker, span, "'%s' is not declared; did you mean '%s'?", text,
                      suggestion.best);
        checker_note_variable(checker, intended);
    } else {
        checker_error(checker, span, "'%s' is not declared in this scope", text);
    }
}

Variable *checker_find_variable(Checker *checker, const Expression *lvalue) {
    Name *name = lvalue->name;
    if (name->variable || !is_first_error(checker, name)) return name->variable;
    Span span = name_get_span(name, lvalue->span.caret);
    if (name->function_node)
        checker_error(checker, span, "'%s' is a function; call it with '%s(...)'", name->text,
                      name->text);
    else
        reject_unknown_variable(checker, lvalue, span);
    return nullptr;
}

static void reject_unknown_function_node(Checker *checker, const Expression *call, Span span) {
    const char *text = call->name->text;
    const Statement *later = find_later_declaration(checker, call);
    if (later) {
        checker_error(checker, span,
                      "'%s' is called before its definition; move it above its first call", text);
        checker_note_function_node(checker, later->function_node);
        return;
    }
    Suggestion suggestion = {.written = text};
    const FunctionNode *intended = nullptr;
    FOR_EACH (candidate, checker->program->function_nodes)
        if (suggestion_consider(&suggestion, candidate->name->text)) intended = candidate;
    if (intended) {
        checker_error(checker, span, "there is no function '%s'; did you mean '%s'?", text,
                      suggestion.best);
        checker_note_function_node(checker, intended);
    } else {
        checker_error(checker, span, "there is no function '%s'", text);
    }
}

FunctionNode *checker_find_function_node(Checker *checker, const Expression *call) {
    Name *name = call->name;
    if (name->function_node || !is_first_error(checker, name)) return name->function_node;
    Span span = name_get_span(name, call->span.caret);
    if (name->variable) {
        checker_error(checker, span, "'%s' is a variable, not a function", name->text);
        checker_note_variable(checker, name->variable);
    } else {
        reject_unknown_function_node(checker, call, span);
    }
    return nullptr;
}
