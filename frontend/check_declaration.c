/* Variables: their shapes, and their initialisers.
 *
 * Braces are resolved here, once. An array's initialiser becomes a sorted list of the elements that
 * it sets, so its cost follows the text and not the size of the array:
 *
 *     int a[3][2] = {1, 2, {3}, 4};    =>    0: 1,  1: 2,  2: 3,  4: 4
 *
 * Whatever the list leaves out is zero. */
#include "frontend/checker.h"
#include "frontend/constant.h"

/* ---- Shapes ---- */

static bool check_extent(Checker *checker, Expression *extent) {
    static const char ROLE[] = "an array's extent";
    check_expression(checker, extent);
    if (!checker_require_int(checker, extent, ROLE)) return false;
    if (!checker_require_constant(checker, extent, ROLE)) return false;
    if (extent->constant < 0)
        checker_error(checker, extent->span, "%s cannot be negative, but this is %d", ROLE,
                      (int)extent->constant);
    return extent->constant >= 0;
}

/* Sets the shape of the dimensions from `extent` inwards, and returns whether they are valid. */
static bool check_extents(Checker *checker, const Variable *variable, Expression *extent,
                          const Shape **shape) {
    if (!extent) return true;
    bool is_valid = check_extent(checker, extent);
    if (!check_extents(checker, variable, extent->next, shape) || !is_valid) return false;
    *shape = shape_create(checker->arena, (int)extent->constant, *shape);
    if (!shape_is_too_large(*shape)) return true;
    checker_error(checker, variable_get_span(variable), "'%s' is larger than the limit of 2 GB",
                  variable->name->text);
    return false;
}

static SourceType get_declared_type(Checker *checker, const Variable *variable) {
    SourceType type = {.base = variable->base, .is_tensor = variable->is_tensor};
    if (variable->has_syntax_error ||
        !check_extents(checker, variable, variable->extents, &type.shape))
        return INVALID_TYPE;
    if (variable->is_array_parameter)
        type.shape = shape_create(checker->arena, UNKNOWN_EXTENT, type.shape);
    if (type.shape || !type.is_tensor) return type;
    checker_error(checker, variable_get_span(variable),
                  "the tensor '%s' needs at least one dimension", variable->name->text);
    return INVALID_TYPE;
}

static void count_storage(Checker *checker, const Variable *variable, bool is_global) {
    int64_t *total = is_global ? &checker->program->global_bytes : &checker->local_bytes;
    bool was_within_limit = *total <= MAX_DATA_BYTES;
    *total += shape_get_element_count(variable->type.shape) * ELEMENT_SIZE;
    if (was_within_limit && *total > MAX_DATA_BYTES)
        checker_error(checker, variable_get_span(variable), "with '%s', %s pass the limit of 2 GB",
                      variable->name->text, is_global ? "the globals" : "this function's locals");
}

/* ---- Initialisers ---- */

/* Checks one scalar of the initialiser, and returns whether it is usable. */
static bool check_scalar(Checker *checker, const Variable *variable, Expression *value) {
    check_expression(checker, value);
    if (!checker_require_scalar(checker, value, "an initialiser")) return false;
    return variable->storage != STORAGE_GLOBAL ||
           checker_require_constant(checker, value, "a global's initialiser");
}

/* The largest row within `shape` that begins at `position`; nullptr, a scalar, if none does. */
static const Shape *find_row_starting_at(const Shape *shape, int position) {
    const Shape *row = shape ? shape->row : nullptr;
    while (row && position % shape_get_element_count(row) != 0) row = row->row;
    return row;
}

/* Fills the part of the variable that has this shape and begins at element `start`. */
static bool check_list(Checker *checker, Variable *variable, const Expression *list,
                       const Shape *shape, int start) {
    bool is_valid = true;
    int position = 0;
    FOR_EACH_NODE (Expression, item, list->items) {
        if (position >= shape_get_element_count(shape)) {
            SourceType type = {
                .base = variable->base, .is_tensor = variable->is_tensor && shape, .shape = shape};
            checker_error(checker, item->span, "too many values for '%s'",
                          checker_format_type(checker, type));
            return false;
        }
        if (item->kind == EXPRESSION_LIST) {
            const Shape *row = find_row_starting_at(shape, position);
            is_valid &= check_list(checker, variable, item, row, start + position);
            position += (int)shape_get_element_count(row);
        } else {
            is_valid &= check_scalar(checker, variable, item);
            array_push(checker->arena, &variable->elements, (Element){start + position++, item});
        }
    }
    return is_valid;
}

/* Returns whether it is valid. */
static bool check_initialiser(Checker *checker, Variable *variable) {
    Expression *initialiser = variable->initialiser;
    const Shape *shape = variable->type.shape;
    if (initialiser->kind == EXPRESSION_LIST)
        return check_list(checker, variable, initialiser, shape, 0);
    if (!shape) return check_scalar(checker, variable, initialiser);
    if (variable->is_tensor && variable->storage == STORAGE_LOCAL) {
        check_expression(checker, initialiser);
        return check_tensor_store(checker, variable->type, initialiser, initialiser->span);
    }
    checker_error(checker, initialiser->span, "%s is initialised by a list in braces",
                  variable->is_tensor ? "a global tensor" : "an array");
    return false;
}

static bool has_constant_initialiser(const Variable *variable) {
    if (variable->initialiser->kind != EXPRESSION_LIST)
        return !variable->type.shape && variable->initialiser->is_constant;
    FOR_EACH (element, variable->elements)
        if (!element.value->is_constant) return false;
    return true;
}

/* The name is in scope in its own initialiser, but not in its own extents. */
void check_variable(Checker *checker, Variable *variable) {
    variable->type = get_declared_type(checker, variable);
    variable->is_constant = false;
    variable->elements.count = 0;
    variable->min_extent = INT32_MAX;
    checker_declare_variable(checker, variable);
    if (variable->type.base == BASE_INVALID || variable->storage == STORAGE_PARAMETER) return;
    count_storage(checker, variable, variable->storage == STORAGE_GLOBAL);

    bool is_valid = !variable->is_const;
    if (variable->initialiser) {
        variable->is_initialising = true;
        is_valid = check_initialiser(checker, variable);
        variable->is_initialising = false;
    } else if (variable->is_const) {
        checker_error(checker, variable_get_span(variable),
                      "the constant '%s' needs an initialiser", variable->name->text);
    }
    if (!variable->is_const) return;
    if (is_valid)
        variable->is_constant = has_constant_initialiser(variable);
    else if (!checker->is_inferring_shape)
        variable->type = INVALID_TYPE;
    /* A constant local array is lowered to a global. */
    if (variable->is_constant && variable->storage == STORAGE_LOCAL && variable->type.shape &&
        !checker->is_inferring_shape)
        count_storage(checker, variable, true);
}
