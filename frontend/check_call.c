/* Calls: arguments against parameters, and what a call implies about the arrays that it can reach.
 */
#include "frontend/checker.h"

/* The runtime's functions take an array of any rank. */
static bool array_matches(const FunctionNode *callee, SourceType parameter, SourceType argument) {
    return argument.shape && argument.base == parameter.base &&
           (callee->library || shape_equals(argument.shape->row, parameter.shape->row));
}

/* Tensor statements use these facts to do without temporaries. */
static void record_passing(Variable *parameter, const Expression *argument) {
    if (argument->kind == EXPRESSION_LVALUE) {
        argument->variable->is_passed = true;
        if (argument->variable == parameter && !argument->items) return;
    }
    parameter->min_extent = MIN(parameter->min_extent, argument->type.shape->extent);
}

static void check_argument(Checker *checker, const Expression *call, int index,
                           const Expression *argument) {
    const FunctionNode *callee = call->callee;
    Variable *parameter = callee->parameters.items[index];
    if (parameter->type.base == BASE_INVALID || !expression_is_valid(argument)) return;
    if (!argument->type.shape && !checker_require_scalar(checker, argument, "an argument")) return;
    if (!parameter->type.shape && !argument->type.shape) return;
    if (parameter->type.shape && array_matches(callee, parameter->type, argument->type)) {
        if (argument->kind != EXPRESSION_LVALUE) checker_require_known_shape(checker, argument);
        record_passing(parameter, argument);
        return;
    }
    checker_error(checker, argument->span, "argument %d of '%s' must have type '%s', not '%s'",
                  index + 1, call->name->text, checker_format_type(checker, parameter->type),
                  checker_format_type(checker, argument->type));
    if (!callee->library) checker_note_variable(checker, parameter);
}

static void check_arguments(Checker *checker, const Expression *call) {
    int expected_count = call->callee->parameters.count,
        actual_count = expression_list_get_length(call->items);
    if (actual_count != expected_count) {
        checker_error(checker, call->span, "'%s' takes %d argument%s, but is given %d",
                      call->name->text, expected_count, expected_count == 1 ? "" : "s",
                      actual_count);
        checker_note_function_node(checker, call->callee);
        return;
    }
    int index = 0;
    FOR_EACH_NODE (const Expression, argument, call->items)
        check_argument(checker, call, index++, argument);
}

static void check_formatted_arguments(Checker *checker, const Expression *call) {
    const Expression *format = call->items;
    if (!format || (format->kind != EXPRESSION_STRING && expression_is_valid(format))) {
        checker_error(checker, format ? format->span : call->span,
                      "the first argument of '%s' must be a string", call->name->text);
        return;
    }
    FOR_EACH_NODE (const Expression, argument, format->next)
        checker_require_scalar(checker, argument, "an argument after the format");
}

/* A callee is complete before any other function calls it, so its summary can simply be copied up.
 * Only a function's calls of itself have to assume the worst. */
static void record_effects(FunctionNode *caller, Expression *call) {
    const FunctionNode *callee = call->callee;
    call->may_write_arrays |= callee->writes_arrays || callee == caller;
    if (!caller) return;
    caller->is_recursive |= callee == caller;
    caller->writes_arrays |= callee->writes_arrays;
    caller->uses_global_arrays |= callee->uses_global_arrays;
}

void check_call(Checker *checker, Expression *call) {
    const FunctionNode *callee = call->callee = checker_find_function_node(checker, call);
    FOR_EACH_NODE (Expression, argument, call->items) {
        check_expression(checker, argument);
        call->may_write_arrays |= argument->may_write_arrays;
    }
    if (!callee || callee->has_syntax_error) return;
    if (callee->library && callee->library->takes_format)
        check_formatted_arguments(checker, call);
    else
        check_arguments(checker, call);
    record_effects(checker->function_node, call);
    if (!callee->result.is_tensor || callee->result.shape) call->type = callee->result;
}
