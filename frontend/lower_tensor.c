/* Tensor statements, which become ordinary loops:
 *
 *     c = a * f() + b;    =>    s = f();
 *                               i = 0; while (i < n) { c[i] = a[i] * s + b[i]; i = i + 1; }
 *
 * A statement is lowered in two steps. The first walks the expression from left to right, doing all
 * that happens only once: scalars, subscripts, calls and matrix products. What remains is a formula
 * in postfix form, here `a s * b +`. The second step emits one loop that evaluates the formula for
 * each element. Every view is contiguous, so one loop serves for any rank.
 *
 * The language reads the whole right side before it stores anything, and the loop does not. That is
 * unobservable if each operand is either the target itself or disjoint from it; see
 * may_partly_overlap. The language also reads operands from left to right, and the loop reads them
 * last; see settle. */
#include "frontend/lower.h"

/* More temporaries than this are merged into one, so that a long sum of calls needs little memory.
 */
enum { TEMPORARIES_PER_FORMULA = 8 };

typedef enum TermKind { TERM_SCALAR, TERM_VIEW, TERM_UNARY, TERM_BINARY } TermKind;

typedef struct Term Term;
struct Term {
    TermKind kind;
    TokenKind token;
    Value *scalar;
    Lvalue view;
    Term *next;
};

typedef struct Formula {
    Term *first, *last;
    BaseType base;
    const Shape *shape; /* always known; nullptr if it is only a scalar */
    int temporary_count;
    bool is_exposed;      /* a call could change one of its views */
    bool is_product;      /* its terms are just two views, to be multiplied as matrices */
    int get_inner_extent; /* of a product */
} Formula;

/* ---- Aliasing ---- */

/* What a parameter points to is older than this call: a global, or what another points to. A
 * temporary is new, and callers make sure that a function's result is too. */
static bool may_alias(const Variable *a, const Variable *b) {
    if (!a || !b || a->base != b->base) return false;
    if (a == b) return true;
    return a->storage != STORAGE_LOCAL && b->storage != STORAGE_LOCAL &&
           (a->storage == STORAGE_PARAMETER || b->storage == STORAGE_PARAMETER);
}

/* Whether a parameter, taken as having this shape, may run on past the row that was passed. */
static bool may_overrun(const Lvalue *view, const Shape *shape) {
    return !shape_is_known(view->shape) && !view->subscripts.count &&
           view->variable->min_extent < shape->extent;
}

/* Whether two views of one shape may overlap without being the same. Rows of one rank never do,
 * so it takes a parameter that spans more than one. */
static bool may_partly_overlap(const Lvalue *a, const Lvalue *b, const Shape *shape) {
    return a->variable != b->variable && may_alias(a->variable, b->variable) &&
           (may_overrun(a, shape) || may_overrun(b, shape));
}

static bool can_evaluate_into(const Formula *formula, const Lvalue *target, const Shape *shape) {
    if (formula->is_product && formula->base != target->base) return false;
    FOR_EACH_NODE (const Term, term, formula->first) {
        if (term->kind != TERM_VIEW) continue;
        if (formula->is_product ? may_alias(term->view.variable, target->variable)
                                : may_partly_overlap(&term->view, target, shape))
            return false;
    }
    return true;
}

/* Whether a callee could reach the variable without being passed it. */
static bool is_shared(const Variable *variable) {
    return variable && variable->storage != STORAGE_LOCAL;
}

/* Whether the call can build its result in the target, which the callee then must not see. */
static bool can_call_into(const Expression *call, const Lvalue *target) {
    if (call->kind != EXPRESSION_CALL || !call->type.is_tensor || call->type.base != target->base)
        return false;
    if (is_shared(target->variable) && call->callee->uses_global_arrays) return false;
    FOR_EACH_NODE (const Expression, argument, call->items)
        if (argument->kind == EXPRESSION_LVALUE && argument->type.shape &&
            may_alias(argument->variable, target->variable))
            return false;
    return true;
}

/* ---- Loops ---- */

typedef struct CountedLoop {
    Value *slot, *index;
    Block *test, *end;
} CountedLoop;

/* Starts the body of `index = 0; while (index < count)`, just as that would be lowered. */
static CountedLoop open_loop(Lowering *lowering, const char *name, int count) {
    Builder *builder = &lowering->builder;
    CountedLoop loop = {.slot = lower_alloca(lowering, &type_i32, name)};
    loop.test = lowering_create_block(lowering, "tensor.cond");
    loop.end = lowering_create_block(lowering, "tensor.end");
    Block *body = lowering_create_block(lowering, "tensor.body");
    build_store(builder, constant_i32(lowering->module, 0), loop.slot);
    build_jump(builder, loop.test);
    lowering_enter(lowering, loop.test);
    loop.index = build_load(builder, &type_i32, loop.slot);
    Value *limit = constant_i32(lowering->module, count);
    build_branch(builder, build_compare(builder, ICMP_SLT, loop.index, limit), body, loop.end);
    lowering_enter(lowering, body);
    return loop;
}

static void close_loop(Lowering *lowering, CountedLoop loop) {
    Builder *builder = &lowering->builder;
    build_store(builder, build_with_integer(builder, OP_ADD, loop.index, 1), loop.slot);
    build_jump(builder, loop.test);
    lowering_enter(lowering, loop.end);
}

static Value *load_element(Lowering *lowering, const Lvalue *view, const Shape *shape,
                           Value *const *subscripts) {
    return build_load(&lowering->builder, lower_base(view->base),
                      lvalue_build_element_address(lowering, view, shape, subscripts));
}

static Value *evaluate_terms(Lowering *lowering, const Term *first, const Shape *flat,
                             Value *index) {
    ValueArray stack = {};
    FOR_EACH_NODE (const Term, term, first) {
        Value *value = term->scalar;
        if (term->kind == TERM_VIEW) {
            value = load_element(lowering, &term->view, flat, &index);
        } else if (term->kind != TERM_SCALAR) {
            Value *right = term->kind == TERM_BINARY ? array_pop(&stack) : nullptr;
            value = lower_operator(lowering, term->token, array_pop(&stack), right);
        }
        array_push(&lowering->arena, &stack, value);
    }
    return array_last(&stack);
}

static void emit_elementwise(Lowering *lowering, const Formula *formula, const Lvalue *target,
                             const Shape *shape) {
    const Shape *flat =
        shape_create(&lowering->arena, (int)shape_get_element_count(shape), nullptr);
    CountedLoop loop = open_loop(lowering, "element", flat->extent);
    Value *value = evaluate_terms(lowering, formula->first, flat, loop.index);
    value = lower_convert(lowering, value, target->base);
    build_store(&lowering->builder, value,
                lvalue_build_element_address(lowering, target, flat, &loop.index));
    close_loop(lowering, loop);
}

/* c[i][j] = c[i][j] + a[i][k] * b[k][j], from zero. Each element still sums with k ascending when
 * j is the innermost loop, and then every access in that loop walks along a row. */
static void emit_product(Lowering *lowering, const Formula *product, const Lvalue *target) {
    Arena *arena = &lowering->arena;
    const Shape *shape = product->shape;
    const Shape *left_row = shape_create(arena, product->get_inner_extent, nullptr);
    const Shape *left_shape = shape_create(arena, shape->extent, left_row);
    const Shape *right_shape = shape_create(arena, product->get_inner_extent, shape->row);
    lower_zero_fill(lowering, lvalue_build_address(lowering, target),
                    shape_get_element_count(shape));

    CountedLoop i = open_loop(lowering, "row", shape->extent);
    CountedLoop k = open_loop(lowering, "inner", product->get_inner_extent);
    CountedLoop j = open_loop(lowering, "column", shape->row->extent);
    Value *left =
        load_element(lowering, &product->first->view, left_shape, (Value *[]){i.index, k.index});
    Value *right =
        load_element(lowering, &product->last->view, right_shape, (Value *[]){k.index, j.index});
    Value *addend = lower_operator(lowering, TOKEN_TIMES, left, right);
    Value *address =
        lvalue_build_element_address(lowering, target, shape, (Value *[]){i.index, j.index});
    Value *sum = build_load(&lowering->builder, addend->type, address);
    build_store(&lowering->builder, lower_operator(lowering, TOKEN_PLUS, sum, addend), address);
    close_loop(lowering, j);
    close_loop(lowering, k);
    close_loop(lowering, i);
}

/* Emits the loops, which consumes the formula. */
static void evaluate_into(Lowering *lowering, const Formula *formula, const Lvalue *target,
                          const Shape *shape) {
    if (formula->is_product)
        emit_product(lowering, formula, target);
    else
        emit_elementwise(lowering, formula, target, shape);
    FOR_EACH_NODE (const Term, term, formula->first) temporary_release(lowering, &term->view);
}

/* ---- Formulas ---- */

static Formula formula_from_term(Lowering *lowering, Term term) {
    Term *only = arena_copy(&lowering->arena, &term, sizeof term);
    return (Formula){.first = only, .last = only};
}

static Formula formula_from_view(Lowering *lowering, Lvalue view, const Shape *shape) {
    Formula formula = formula_from_term(lowering, (Term){TERM_VIEW, .view = view});
    const Variable *variable = view.variable;
    formula.base = view.base;
    formula.shape = shape;
    formula.temporary_count = view.is_temporary;
    formula.is_exposed =
        variable && !variable->is_const && (is_shared(variable) || variable->is_passed);
    return formula;
}

static void formula_append(Formula *formula, Formula more) {
    formula->last->next = more.first;
    formula->last = more.last;
    formula->temporary_count += more.temporary_count;
    formula->is_exposed |= more.is_exposed;
    if (!formula->shape) formula->shape = more.shape;
}

/* Computes the formula now, and returns one that just reads the result. */
static Formula materialise(Lowering *lowering, Formula formula) {
    Lvalue temporary = temporary_create(lowering, formula.base, formula.shape);
    evaluate_into(lowering, &formula, &temporary, formula.shape);
    return formula_from_view(lowering, temporary, formula.shape);
}

static Formula as_view(Lowering *lowering, Formula formula) {
    return formula.first == formula.last ? formula : materialise(lowering, formula);
}

/* A product has loops of its own, so it cannot be a term in another formula. */
static Formula as_operand(Lowering *lowering, Formula formula) {
    bool must_compute = formula.is_product || formula.temporary_count > TEMPORARIES_PER_FORMULA;
    return must_compute ? materialise(lowering, formula) : formula;
}

/* Reads the formula's views now if evaluating `later` could change them: `g + change_g()`. */
static Formula evaluate_before(Lowering *lowering, Formula formula, const Expression *later) {
    return formula.is_exposed && later->may_write_arrays ? materialise(lowering, formula) : formula;
}

static Formula build_formula(Lowering *lowering, const Expression *expression, int extent);

static Formula build_product_formula(Lowering *lowering, Formula left, const Expression *step) {
    Formula product = evaluate_before(lowering, as_view(lowering, left), step->right);
    product.get_inner_extent = left.shape->row->extent;
    Formula right = build_formula(lowering, step->right, product.get_inner_extent);
    formula_append(&product, as_view(lowering, right));
    product.shape = shape_create(&lowering->arena, left.shape->extent, step->type.shape->row);
    product.is_product = true;
    return product;
}

static Formula build_elementwise_formula(Lowering *lowering, Formula left, const Expression *step,
                                         int extent) {
    Formula formula = as_operand(lowering, left);
    if (step->right) {
        formula = evaluate_before(lowering, formula, step->right);
        formula_append(&formula,
                       as_operand(lowering, build_formula(lowering, step->right, extent)));
    }
    Term term = {step->right ? TERM_BINARY : TERM_UNARY, .token = step->token};
    formula_append(&formula, formula_from_term(lowering, term));
    return formula;
}

static bool is_tensor_operator(const Expression *expression) {
    return expression->kind == EXPRESSION_OPERATOR && expression->type.is_tensor;
}

static Formula build_chain_formula(Lowering *lowering, const Expression *last, int extent) {
    const Expression *first = last;
    while (is_tensor_operator(first->left)) first = first->left;
    Formula formula = build_formula(lowering, first->left, extent);
    FOR_EACH_STEP (step, first, last) {
        formula = step->token == TOKEN_PRODUCT
                      ? build_product_formula(lowering, formula, step)
                      : build_elementwise_formula(lowering, formula, step, extent);
        formula.base = step->type.base;
        lowering_locate(lowering, step->span);
    }
    return formula;
}

/* `extent` is the expression's first extent, which its own type may not know. */
static Formula build_formula(Lowering *lowering, const Expression *expression, int extent) {
    SourceType type = expression->type;
    if (!type.is_tensor) {
        Value *scalar = lower_scalar(lowering, expression, type.base);
        return formula_from_term(lowering, (Term){TERM_SCALAR, .scalar = scalar});
    }
    if (expression->kind == EXPRESSION_OPERATOR)
        return build_chain_formula(lowering, expression, extent);
    const Shape *shape = shape_create(&lowering->arena, extent, type.shape->row);
    return formula_from_view(lowering, lower_tensor(lowering, expression), shape);
}

/* ---- Statements ---- */

Lvalue lower_tensor(Lowering *lowering, const Expression *value) {
    if (value->kind == EXPRESSION_LVALUE) return lower_lvalue(lowering, value);
    if (value->kind == EXPRESSION_OPERATOR) {
        Formula formula = build_formula(lowering, value, value->type.shape->extent);
        return materialise(lowering, formula).first->view;
    }
    Lvalue result = temporary_create(lowering, value->type.base, value->type.shape);
    lower_call(lowering, value, result.start);
    return result;
}

static void store(Lowering *lowering, Formula formula, const Lvalue *target, const Shape *shape) {
    if (!can_evaluate_into(&formula, target, shape)) formula = materialise(lowering, formula);
    evaluate_into(lowering, &formula, target, shape);
}

void lower_tensor_into(Lowering *lowering, Lvalue target, const Expression *value) {
    if (can_call_into(value, &target))
        lower_call(lowering, value, target.start);
    else
        store(lowering, build_formula(lowering, value, target.shape->extent), &target,
              target.shape);
}

static bool has_constant_subscripts(const Expression *lvalue) {
    FOR_EACH_NODE (const Expression, subscript, lvalue->items)
        if (!subscript->is_constant) return false;
    return true;
}

/* The value comes before the target's subscripts, unless they are constant and the order is
 * unobservable. */
void lower_tensor_assignment(Lowering *lowering, const Expression *target,
                             const Expression *value) {
    Lvalue lvalue = lvalue_from_variable(lowering, target->variable);
    if (can_call_into(value, &lvalue) && has_constant_subscripts(target)) {
        lvalue = lower_lvalue(lowering, target);
        lower_call(lowering, value, lvalue_build_address(lowering, &lvalue));
        return;
    }
    const Shape *shape =
        shape_is_known(target->type.shape) ? target->type.shape : value->type.shape;
    Formula formula =
        evaluate_before(lowering, build_formula(lowering, value, shape->extent), target);
    lvalue = lower_lvalue(lowering, target);
    store(lowering, formula, &lvalue, shape);
}
