/* One walk over the checked tree, in the order of execution, that knows whether control can reach
 * the point that it is at. It is meant to be quiet about correct programs: undefined behaviour is
 * reported only where it can run, and a read only where no assignment can have come before it. */
#include "frontend/warnings.h"

#include "frontend/constant.h"
#include "frontend/library.h"

/* What has happened so far to one local variable. */
typedef struct Usage {
    const Expression *early_read; /* its first read, if that came before any assignment */
    int loop_depth;               /* at its declaration */
    bool is_referenced, is_assigned;
    bool
        is_read_in_later_iterations; /* the early read may be skipped on a loop's first iteration */
} Usage;

typedef struct Walker {
    Diagnostics *diagnostics;
    const FunctionNode *function_node;
    Usage *usages; /* by variable id */
    bool is_reachable;
    bool has_break; /* a reachable one, in the innermost loop */
    int loop_depth;
    int guard_depth; /* the loop depth at the innermost condition that controls this point */
} Walker;

#define warn(walker, ...) diagnostics_warning((walker)->diagnostics, __VA_ARGS__)

static void walk_expression(Walker *walker, const Expression *expression);
static void walk_statements(Walker *walker, const Statement *first);

/* Whether a condition can have this truth value. */
static bool can_have_truth_value(const Expression *condition, bool truth) {
    return !condition->is_constant || constant_is_true(condition) == truth;
}

/* ---- Expressions ---- */

static void walk_converted(Walker *walker, const Expression *value, BaseType base) {
    walk_expression(walker, value);
    if (walker->is_reachable && value->is_constant && !constant_fits(value, base))
        warn(walker, value->span, "converting %g to an int is undefined, as no int can hold it",
             (double)bits_to_float(value->constant));
}

static void walk_subscripts(Walker *walker, const Expression *lvalue) {
    const Variable *variable = lvalue->variable;
    const Shape *dimension = variable->type.shape;
    FOR_EACH_NODE (const Expression, subscript, lvalue->items) {
        walk_expression(walker, subscript);
        if (walker->is_reachable && constant_is_out_of_range(subscript, dimension)) {
            warn(walker, subscript->span, "subscript %d is outside a dimension of extent %d",
                 (int)subscript->constant, dimension->extent);
            diagnostics_note(walker->diagnostics, variable_get_span(variable),
                             "'%s' is declared here", variable->name->text);
        } else if (walker->is_reachable && subscript->is_constant && subscript->constant < 0) {
            warn(walker, subscript->span, "subscript %d is negative", (int)subscript->constant);
        }
        dimension = dimension->row;
    }
    walker->usages[variable->id].is_referenced = true;
}

static void walk_read(Walker *walker, const Expression *lvalue) {
    walk_subscripts(walker, lvalue);
    Usage *usage = &walker->usages[lvalue->variable->id];
    if (usage->is_assigned || usage->early_read || !walker->is_reachable) return;
    usage->early_read = lvalue;
    usage->is_read_in_later_iterations = walker->guard_depth > usage->loop_depth;
}

/* The letter of the next conversion in a format, or zero. */
static char find_next_conversion(const char **format) {
    for (const char *at = strchr(*format, '%'); at; at = strchr(at + 1, '%')) {
        at += 1 + strspn(at + 1, "-+ #0123456789.l");
        if (*at == '%') continue;
        *format = at;
        return *at;
    }
    return '\0';
}

static void walk_formatted(Walker *walker, const Expression *format) {
    const char *rest = format->string->bytes;
    FOR_EACH_NODE (const Expression, argument, format->next) {
        walk_expression(walker, argument);
        char letter = find_next_conversion(&rest);
        bool is_float = argument->type.base == BASE_FLOAT;
        if (!letter)
            warn(walker, argument->span, "the format has no conversion for this argument");
        else if (strchr(is_float ? "diuoxXc" : "aAeEfFgG", letter))
            warn(walker, argument->span, "'%%%c' cannot print %s", letter,
                 is_float ? "a float" : "an int");
    }
    if (find_next_conversion(&rest))
        warn(walker, format->span, "this format has more conversions than there are arguments");
}

static void walk_call(Walker *walker, const Expression *call) {
    const FunctionNode *callee = call->callee;
    if (callee->library && callee->library->takes_format) {
        walk_formatted(walker, call->items);
        return;
    }
    int index = 0;
    FOR_EACH_NODE (const Expression, argument, call->items) {
        SourceType parameter = callee->parameters.items[index++]->type;
        if (parameter.shape && argument->kind == EXPRESSION_LVALUE) {
            walker->usages[argument->variable->id].is_assigned = true;
            if (argument->variable->is_const && callee->library && callee->writes_arrays)
                warn(walker, argument->span, "'%s' writes to '%s', which is 'const'",
                     callee->name->text, argument->name->text);
        }
        walk_converted(walker, argument, parameter.base);
    }
}

/* Whether it is `++x` or `--x`. */
static bool is_doubled_sign(const Expression *expression) {
    if (expression->kind != EXPRESSION_OPERATOR || expression->token == TOKEN_NOT) return false;
    const Expression *inner = expression->left;
    return !expression->right && expression_is(inner, expression->token) && !inner->right &&
           inner->span.caret == expression->span.caret + 1 &&
           inner->left->kind == EXPRESSION_LVALUE;
}

static void inspect_operator(Walker *walker, const Expression *step) {
    const char *sign = token_get_spelling(step->token);
    if (is_doubled_sign(step))
        warn(walker, step->span,
             "'%s%s' is just two signs in SysY, with no effect; write 'i = i %s 1'", sign, sign,
             sign);
    bool is_division = step->token == TOKEN_DIVIDE || step->token == TOKEN_REMAINDER;
    if (!is_division || step->type.base != BASE_INT || !walker->is_reachable) return;
    if (!can_have_truth_value(step->right, true))
        warn(walker, step->span, "division by zero is undefined");
    else if (step->left->is_constant && step->right->is_constant && !step->is_constant)
        warn(walker, step->span, "dividing the minimum int by -1 is undefined");
}

static void walk_right_operand(Walker *walker, const Expression *step) {
    bool was_reachable = walker->is_reachable;
    int outer_guard = walker->guard_depth;
    if (expression_is_logical(step)) {
        walker->is_reachable &= can_have_truth_value(step->left, step->token == TOKEN_AND);
        walker->guard_depth = walker->loop_depth;
    }
    walk_expression(walker, step->right);
    walker->is_reachable = was_reachable;
    walker->guard_depth = outer_guard;
}

static void walk_expression(Walker *walker, const Expression *expression) {
    if (expression->kind == EXPRESSION_LVALUE) walk_read(walker, expression);
    if (expression->kind == EXPRESSION_CALL) walk_call(walker, expression);
    if (expression->kind != EXPRESSION_OPERATOR) return;
    const Expression *first = chain_get_first(expression);
    walk_expression(walker, first->left);
    FOR_EACH_STEP (step, first, expression) {
        if (step->right) walk_right_operand(walker, step);
        inspect_operator(walker, step);
    }
}

static bool has_call(const Expression *expression) {
    for (; expression->kind == EXPRESSION_OPERATOR; expression = expression->left)
        if (expression->right && has_call(expression->right)) return true;
    if (expression->kind == EXPRESSION_LVALUE)
        FOR_EACH_NODE (const Expression, subscript, expression->items)
            if (has_call(subscript)) return true;
    return expression->kind == EXPRESSION_CALL;
}

/* ---- Variables ---- */

static void walk_variable(Walker *walker, const Variable *variable) {
    Usage *usage = &walker->usages[variable->id];
    const Expression *initialiser = variable->initialiser;
    usage->loop_depth = walker->loop_depth;
    /* A later element of a list may read an earlier one. */
    usage->is_assigned = initialiser && initialiser->kind == EXPRESSION_LIST;
    if (initialiser && initialiser->kind != EXPRESSION_LIST)
        walk_converted(walker, initialiser, variable->base);
    FOR_EACH (element, variable->elements) {
        walk_converted(walker, element.value, variable->base);
        if (variable->base == BASE_INT && element.value->type.base == BASE_FLOAT)
            warn(walker, element.value->span, "this float is truncated to fit an array of int");
    }
    usage->is_assigned = initialiser != nullptr;
}

/* At the end of a local's scope, all is known about it. */
static void check_local_usage(Walker *walker, const Variable *variable) {
    const Usage *usage = &walker->usages[variable->id];
    const char *name = variable->name->text;
    if (!usage->is_referenced)
        warn(walker, variable_get_span(variable), "'%s' is never used", name);
    if (!usage->early_read || (usage->is_read_in_later_iterations && usage->is_assigned)) return;
    warn(walker, usage->early_read->span, "'%s' is read before it is assigned", name);
    diagnostics_note(walker->diagnostics, variable_get_span(variable), "'%s' is declared here",
                     name);
}

/* ---- Statements ---- */

static void walk_evaluation(Walker *walker, const Expression *value) {
    walk_expression(walker, value);
    if (has_call(value) || is_doubled_sign(value)) return;
    warn(walker, value->span, "this statement has no effect%s",
         expression_is(value, TOKEN_EQUAL) ? "; write '=' to assign" : "");
}

static void walk_block(Walker *walker, const Statement *block) {
    walk_statements(walker, block->body);
    FOR_EACH_NODE (const Statement, statement, block->body)
        if (statement->kind == STATEMENT_VARIABLE) check_local_usage(walker, statement->variable);
}

static void walk_if(Walker *walker, const Statement *statement) {
    int outer_guard = walker->guard_depth;
    bool reaches_end = false;
    FOR_EACH_ARM (arm, statement) {
        walk_expression(walker, arm->value);
        bool reaches_test = walker->is_reachable;
        walker->guard_depth = walker->loop_depth;
        walker->is_reachable = reaches_test && can_have_truth_value(arm->value, true);
        walk_statements(walker, arm->body);
        reaches_end |= walker->is_reachable;
        walker->is_reachable = reaches_test && can_have_truth_value(arm->value, false);
    }
    walk_statements(walker, statement_get_final_else(statement));
    walker->is_reachable |= reaches_end;
    walker->guard_depth = outer_guard;
}

static void walk_while(Walker *walker, const Statement *statement) {
    Walker outer = *walker;
    walker->guard_depth = walker->loop_depth++;
    walker->has_break = false;
    walk_expression(walker, statement->value);
    walker->is_reachable &= can_have_truth_value(statement->value, true);
    walk_statements(walker, statement->body);
    outer.is_reachable =
        walker->has_break || (outer.is_reachable && can_have_truth_value(statement->value, false));
    *walker = outer;
}

static void walk_function_node(Walker *walker, const FunctionNode *function_node) {
    walker->function_node = function_node;
    walk_block(walker, function_node->body);
    if (walker->is_reachable && function_node->result.base != BASE_VOID)
        warn(walker, block_get_closing_span(function_node->body),
             "'%s' can end without a 'return', and then gives zero", function_node->name->text);
    walker->is_reachable = true;
}

static void walk_statement(Walker *walker, const Statement *statement) {
    const Expression *value = statement->value;
    switch (statement->kind) {
    case STATEMENT_FUNCTION: walk_function_node(walker, statement->function_node); break;
    case STATEMENT_VARIABLE: walk_variable(walker, statement->variable); break;
    case STATEMENT_EVALUATE: walk_evaluation(walker, value); break;
    case STATEMENT_BLOCK: walk_block(walker, statement); break;
    case STATEMENT_IF: walk_if(walker, statement); break;
    case STATEMENT_WHILE: walk_while(walker, statement); break;
    case STATEMENT_ASSIGN:
        walk_converted(walker, value, statement->target->type.base);
        walk_subscripts(walker, statement->target);
        walker->usages[statement->target->variable->id].is_assigned = true;
        break;
    default: /* break, continue or return */
        if (value) walk_converted(walker, value, walker->function_node->result.base);
        walker->has_break |= walker->is_reachable && statement->kind == STATEMENT_BREAK;
        walker->is_reachable = false;
    }
}

static void walk_statements(Walker *walker, const Statement *first) {
    FOR_EACH_NODE (const Statement, statement, first) walk_statement(walker, statement);
}

void warn_about_program(const Program *program, Diagnostics *diagnostics) {
    Arena arena = {};
    Walker walker = {.diagnostics = diagnostics,
                     .usages = NEW_ARRAY(&arena, Usage, program->variable_count),
                     .is_reachable = true};
    walk_statements(&walker, program->first);
    arena_free(&arena);
}
