/* The shapes of tensor expressions.
 *
 * A parameter's first extent is unknown, and so is that of anything computed from it alone. Shapes
 * are found bottom-up, and where an unknown extent meets a known one, the known one is taken. So it
 * is enough that the extent is known at the top of the statement: lowering propagates it back down.
 */
#include "frontend/checker.h"

static bool extents_match(int a, int b) {
    return a == b || a == UNKNOWN_EXTENT || b == UNKNOWN_EXTENT;
}

/* The better known of two shapes, or nullptr if they cannot be the same. */
static const Shape *unify_shapes(const Shape *a, const Shape *b) {
    if (!extents_match(a->extent, b->extent) || !shape_equals(a->row, b->row)) return nullptr;
    return shape_is_known(a) ? a : b;
}

static SourceType reject_operands(Checker *checker, const Expression *expression,
                                  const char *rule) {
    checker_error(checker, expression->span, "'%s' %s, but its operands have types '%s' and '%s'",
                  token_get_spelling(expression->token), rule,
                  checker_format_type(checker, expression->left->type),
                  checker_format_type(checker, expression->right->type));
    return INVALID_TYPE;
}

static SourceType check_product(Checker *checker, const Expression *product) {
    SourceType left = product->left->type, right = product->right->type;
    if (shape_get_rank(left.shape) != 2 || shape_get_rank(right.shape) != 2)
        return reject_operands(checker, product, "multiplies tensors of two dimensions");
    if (!extents_match(left.shape->row->extent, right.shape->extent))
        return reject_operands(checker, product, "multiplies M x N by N x P");
    const Shape *shape = shape_create(checker->arena, left.shape->extent, right.shape->row);
    const Shape *fixed_right = shape_create(checker->arena, left.shape->row->extent, shape->row);
    if (shape_is_too_large(shape) || shape_is_too_large(fixed_right))
        return reject_operands(checker, product, "is limited to matrices of 2 GB");
    return (SourceType){
        .base = base_find_common(left.base, right.base), .is_tensor = true, .shape = shape};
}

SourceType check_tensor_operator(Checker *checker, const Expression *expression) {
    if (expression->token == TOKEN_PRODUCT) return check_product(checker, expression);
    SourceType left = expression->left->type;
    SourceType right = expression->right ? expression->right->type : left;
    if (!token_is_arithmetic(expression->token)) {
        checker_error(checker, expression->span,
                      "'%s' does not apply to a tensor, and this operand has type '%s'",
                      token_get_spelling(expression->token),
                      checker_format_type(checker, left.is_tensor ? left : right));
        return INVALID_TYPE;
    }
    const Shape *shape = left.shape ? left.shape : right.shape;
    if (left.shape && right.shape) shape = unify_shapes(left.shape, right.shape);
    if (!shape) return reject_operands(checker, expression, "needs equal shapes");
    return (SourceType){
        .base = base_find_common(left.base, right.base), .is_tensor = true, .shape = shape};
}

static void reject_unknown_extent(Checker *checker, Span span, SourceType type) {
    checker_error(checker, span,
                  "nothing in this statement fixes the first extent of '%s'; combine the parameter "
                  "with a tensor of known shape, or loop over its rows",
                  checker_format_type(checker, type));
}

bool checker_require_known_shape(Checker *checker, const Expression *expression) {
    if (shape_is_known(expression->type.shape)) return true;
    reject_unknown_extent(checker, expression->span, expression->type);
    return false;
}

bool check_tensor_store(Checker *checker, SourceType target, const Expression *value, Span span) {
    const Shape *shape = target.shape;
    if (value->type.shape) {
        shape = value->type.is_tensor ? unify_shapes(target.shape, value->type.shape) : nullptr;
    } else if (!checker_require_scalar(checker, value, "the value of a tensor")) {
        return false;
    }
    if (!shape)
        checker_error(checker, span, "cannot store '%s' in '%s': %s",
                      checker_format_type(checker, value->type),
                      checker_format_type(checker, target),
                      value->type.is_tensor ? "their shapes differ" : "an array is not a tensor");
    else if (!shape_is_known(shape))
        reject_unknown_extent(checker, span, target);
    return shape && shape_is_known(shape);
}

/* The value if it is a whole local that could live where the function's result does. */
static const Variable *as_returned_local(const FunctionNode *function_node,
                                         const Expression *value) {
    if (value->kind != EXPRESSION_LVALUE || value->items) return nullptr;
    const Variable *variable = value->variable;
    bool is_plain_local = variable->storage == STORAGE_LOCAL && !variable->is_const;
    return is_plain_local && variable->base == function_node->result.base ? variable : nullptr;
}

void check_tensor_return(Checker *checker, const Expression *value) {
    FunctionNode *function_node = checker->function_node;
    if (!expression_is_valid(value)) return;
    if (!value->type.is_tensor) {
        checker_error(checker, value->span, "'%s' must return a tensor, but this has type '%s'",
                      function_node->name->text, checker_format_type(checker, value->type));
        return;
    }
    if (!checker_require_known_shape(checker, value)) return;
    const Variable *local = as_returned_local(function_node, value);
    if (local != function_node->returned_local) function_node->returned_local = nullptr;
    if (!function_node->result.shape) {
        function_node->result.shape = value->type.shape;
        function_node->returned_local = local;
        checker->shape_defining_return = value->span;
    } else if (!shape_equals(function_node->result.shape, value->type.shape)) {
        checker_error(checker, value->span,
                      "every return must have one shape, but this is '%s' and '%s' returns '%s'",
                      checker_format_type(checker, value->type), function_node->name->text,
                      checker_format_type(checker, function_node->result));
        checker_note(checker, checker->shape_defining_return, "the shape comes from this return");
    }
}
