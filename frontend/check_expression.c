/* The types of literals, lvalues and operators, and the requirements that statements put on them.
 */
#include "frontend/checker.h"
#include "frontend/constant.h"

/* ---- Requirements ---- */

bool checker_require_scalar(Checker *checker, const Expression *expression, const char *role) {
    SourceType type = expression->type;
    if (source_type_is_scalar(type)) return true;
    if (type.base == BASE_VOID) {
        checker_error(checker, expression->span, "'%s' returns nothing, so it cannot be %s",
                      expression->name->text, role);
        checker_note_function_node(checker, expression->callee);
    } else if (type.base == BASE_STRING) {
        checker_error(checker, expression->span, "a string can only be the first argument of putf");
    } else if (type.base != BASE_INVALID) {
        checker_error(checker, expression->span, "%s must be a number, but this has type '%s'",
                      role, checker_format_type(checker, type));
    }
    return false;
}

bool checker_require_int(Checker *checker, const Expression *expression, const char *role) {
    if (!checker_require_scalar(checker, expression, role)) return false;
    if (expression->type.base == BASE_FLOAT)
        checker_error(checker, expression->span, "%s must be an int, but this is a float", role);
    return expression->type.base == BASE_INT;
}

static const char *describe_non_constant(const Expression *non_constant) {
    if (non_constant->kind == EXPRESSION_CALL) return "a call is never constant";
    if (non_constant->kind == EXPRESSION_OPERATOR)
        return non_constant->right->constant ? "this division overflows" : "this divides by zero";
    const Variable *variable = non_constant->variable;
    if (variable->is_constant) return "this element is outside the array";
    return variable->is_const ? "this variable's value is not known until the program runs"
                              : "this variable is not 'const'";
}

bool checker_require_constant(Checker *checker, const Expression *expression, const char *role) {
    if (expression->is_constant) return true;
    const Expression *non_constant = constant_find_blocker(expression);
    if (!expression_is_valid(non_constant)) return false;
    checker_error(checker, non_constant->span, "%s must be constant, but %s", role,
                  describe_non_constant(non_constant));
    if (non_constant->kind == EXPRESSION_LVALUE)
        checker_note_variable(checker, non_constant->variable);
    return false;
}

/* ---- Lvalues ---- */

static void reject_extra_subscript(Checker *checker, const Expression *lvalue,
                                   const Expression *subscript) {
    const Variable *variable = lvalue->variable;
    const char *type = checker_format_type(checker, variable->type);
    Span span = {
        .start = lvalue->span.start, .end = lvalue->span.end, .caret = subscript->span.start};
    if (variable->type.shape)
        checker_error(checker, span, "too many subscripts for '%s', which has type '%s'",
                      lvalue->name->text, type);
    else
        checker_error(checker, span, "'%s' has type '%s', so it cannot have a subscript",
                      lvalue->name->text, type);
    checker_note_variable(checker, variable);
}

static void check_lvalue(Checker *checker, Expression *lvalue) {
    Variable *variable = lvalue->variable = checker_find_variable(checker, lvalue);
    SourceType type = variable ? variable->type : INVALID_TYPE;
    bool has_valid_subscripts = true;
    FOR_EACH_NODE (Expression, subscript, lvalue->items) {
        check_expression(checker, subscript);
        has_valid_subscripts &= checker_require_int(checker, subscript, "a subscript");
        lvalue->may_write_arrays |= subscript->may_write_arrays;
        if (type.shape) {
            type.shape = type.shape->row;
        } else if (type.base != BASE_INVALID) {
            reject_extra_subscript(checker, lvalue, subscript);
            type.base = BASE_INVALID;
        }
    }
    if (type.base == BASE_INVALID || (!has_valid_subscripts && !checker->is_inferring_shape))
        return;
    type.is_tensor &= type.shape != nullptr;
    lvalue->type = type;

    variable->is_self_referencing |= variable->is_initialising;
    if (checker->function_node && variable->storage == STORAGE_GLOBAL && variable->type.shape)
        checker->function_node->uses_global_arrays = true;
    if (!type.shape && has_valid_subscripts) constant_fold_lvalue(lvalue);
}

/* ---- Operators ---- */

static bool check_operand(Checker *checker, const Expression *expression,
                          const Expression *operand) {
    if (operand->type.shape && !operand->type.is_tensor) {
        checker_error(checker, operand->span,
                      "'%s' does not apply to a whole array of type '%s'; add subscripts, or "
                      "declare it as a tensor",
                      token_get_spelling(expression->token),
                      checker_format_type(checker, operand->type));
        return false;
    }
    if (!operand->type.is_tensor && !checker_require_scalar(checker, operand, "an operand"))
        return false;
    if (expression->token != TOKEN_REMAINDER || operand->type.base == BASE_INT) return true;
    checker_error(checker, expression->span, "'%%' takes ints, but its %s operand has type '%s'",
                  operand == expression->left ? "left" : "right",
                  checker_format_type(checker, operand->type));
    return false;
}

static SourceType compute_operator_type(Checker *checker, const Expression *expression) {
    const Expression *left = expression->left;
    const Expression *right = expression->right ? expression->right : left;
    if (!check_operand(checker, expression, left) || !check_operand(checker, expression, right))
        return INVALID_TYPE;
    if (left->type.is_tensor || right->type.is_tensor || expression->token == TOKEN_PRODUCT)
        return check_tensor_operator(checker, expression);
    bool is_arithmetic = token_is_arithmetic(expression->token);
    return (SourceType){.base = is_arithmetic ? base_find_common(left->type.base, right->type.base)
                                              : BASE_INT};
}

static void reset_checked_fields(Expression *expression) {
    expression->type = INVALID_TYPE;
    expression->is_constant = expression->may_write_arrays = false;
}

static void check_chain(Checker *checker, Expression *last) {
    Expression *first = chain_get_first(last);
    check_expression(checker, first->left);
    FOR_EACH_STEP (step, first, last) {
        reset_checked_fields(step);
        if (step->right) check_expression(checker, step->right);
        step->type = compute_operator_type(checker, step);
        step->may_write_arrays =
            step->left->may_write_arrays || (step->right && step->right->may_write_arrays);
        if (source_type_is_scalar(step->type)) constant_fold_operator(step);
    }
}

/* The body of a tensor function is checked twice, so this starts afresh each time. */
void check_expression(Checker *checker, Expression *expression) {
    reset_checked_fields(expression);
    switch (expression->kind) {
    case EXPRESSION_NUMBER:
        expression->type.base = expression->token == TOKEN_REAL ? BASE_FLOAT : BASE_INT;
        expression->is_constant = true;
        break;
    case EXPRESSION_STRING: expression->type.base = BASE_STRING; break;
    case EXPRESSION_LVALUE: check_lvalue(checker, expression); break;
    case EXPRESSION_CALL: check_call(checker, expression); break;
    case EXPRESSION_OPERATOR: check_chain(checker, expression); break;
    default: break;
    }
}
