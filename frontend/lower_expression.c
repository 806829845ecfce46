/* Scalar expressions, conditions, lvalues and calls.
 *
 * A value keeps the IR type that it was computed in until something needs another. So a comparison
 * stays an i1, and `if (a < b)` branches on it without ever making the int 0 or 1. */
#include "frontend/constant.h"
#include "frontend/library.h"
#include "frontend/lower.h"

static Value *lower_value(Lowering *lowering, const Expression *expression);

/* ---- Conversions and operators ---- */

Value *lower_convert(Lowering *lowering, Value *value, BaseType base) {
    Builder *builder = &lowering->builder;
    if (value->type == &type_i1) value = build_cast(builder, OP_ZEXT, value, &type_i32);
    return build_cast(builder, base == BASE_FLOAT ? OP_SITOFP : OP_FPTOSI, value, lower_base(base));
}

Value *lower_scalar(Lowering *lowering, const Expression *expression, BaseType base) {
    return lower_convert(lowering, lower_value(lowering, expression), base);
}

static BaseType get_base_type(const Value *value) {
    return value->type == &type_float ? BASE_FLOAT : BASE_INT;
}

static Value *lower_binary(Lowering *lowering, TokenKind token, Value *left, Value *right) {
    BaseType base = base_find_common(get_base_type(left), get_base_type(right));
    left = lower_convert(lowering, left, base);
    right = lower_convert(lowering, right, base);
    Operation operation = constant_get_operation(token, base);
    if (operation.predicate != PREDICATE_NONE)
        return build_compare(&lowering->builder, operation.predicate, left, right);
    return build_binary(&lowering->builder, operation.opcode, left, right);
}

static Value *compare_with_zero(Lowering *lowering, TokenKind token, Value *value) {
    return lower_binary(lowering, token, value, constant_i32(lowering->module, 0));
}

Value *lower_operator(Lowering *lowering, TokenKind token, Value *left, Value *right) {
    if (right) return lower_binary(lowering, token, left, right);
    if (token == TOKEN_NOT) return compare_with_zero(lowering, TOKEN_EQUAL, left);
    if (token == TOKEN_PLUS) return left;
    return build_negate(&lowering->builder, lower_convert(lowering, left, get_base_type(left)));
}

/* ---- Conditions ---- */

static void branch_on_value(Lowering *lowering, PendingTest test) {
    Value *value = lower_value(lowering, test.condition);
    lowering_locate(lowering, test.condition->span);
    if (value->type != &type_i1) value = compare_with_zero(lowering, TOKEN_NOT_EQUAL, value);
    if (as_constant(value))
        build_jump(&lowering->builder, as_constant(value)->bits ? test.if_true : test.if_false);
    else
        build_branch(&lowering->builder, value, test.if_true, test.if_false);
}

/* Removes &&, || and ! from a test until a plain value is left. `a && b` tests `a`, and only if
 * that holds goes to a new block that tests `b`; that second test is left on the stack. */
static PendingTest lower_logical_operators(Lowering *lowering, PendingTest test) {
    for (;; test.condition = test.condition->left) {
        const Expression *condition = test.condition;
        if (expression_is(condition, TOKEN_NOT)) {
            Block *if_true = test.if_true;
            test.if_true = test.if_false;
            test.if_false = if_true;
        } else if (expression_is_logical(condition)) {
            bool is_and = condition->token == TOKEN_AND;
            Block *second = lowering_create_block(lowering, is_and ? "and.right" : "or.right");
            PendingTest right = {.condition = condition->right,
                                 .block = second,
                                 .if_true = test.if_true,
                                 .if_false = test.if_false};
            array_push(&lowering->arena, &lowering->tests, right);
            if (is_and)
                test.if_true = second;
            else
                test.if_false = second;
        } else {
            return test;
        }
    }
}

void lower_branch(Lowering *lowering, const Expression *condition, Block *if_true,
                  Block *if_false) {
    int outer_count = lowering->tests.count;
    PendingTest whole = {.condition = condition, .if_true = if_true, .if_false = if_false};
    branch_on_value(lowering, lower_logical_operators(lowering, whole));
    while (lowering->tests.count > outer_count) {
        PendingTest test = array_pop(&lowering->tests);
        if (lowering_enter(lowering, test.block))
            branch_on_value(lowering, lower_logical_operators(lowering, test));
    }
}

/* && or || where a number is expected: branches, and an assignment of 1 or 0 on each side. */
static Value *lower_logical_value(Lowering *lowering, const Expression *expression) {
    Value *slot = lower_alloca(lowering, &type_i32, "truth");
    Block *if_false = lowering_create_block(lowering, "logic.false");
    Block *sides[] = {if_false, lowering_create_block(lowering, "logic.true")};
    Block *end = lowering_create_block(lowering, "logic.end");
    lower_branch(lowering, expression, sides[true], sides[false]);
    for (int truth = true; truth >= false; truth--) {
        if (!lowering_enter(lowering, sides[truth])) continue;
        build_store(&lowering->builder, constant_i32(lowering->module, truth), slot);
        build_jump(&lowering->builder, end);
    }
    lowering_enter(lowering, end);
    return build_load(&lowering->builder, &type_i32, slot);
}

/* ---- Lvalues ---- */

Lvalue lvalue_from_variable(const Lowering *lowering, const Variable *variable) {
    return (Lvalue){.variable = variable,
                    .base = variable->base,
                    .shape = variable->type.shape,
                    .start = lowering->addresses[variable->id]};
}

Lvalue lower_lvalue(Lowering *lowering, const Expression *expression) {
    Lvalue lvalue = lvalue_from_variable(lowering, expression->variable);
    FOR_EACH_NODE (const Expression, subscript, expression->items) {
        Value *value = lower_scalar(lowering, subscript, BASE_INT);
        array_push(&lowering->arena, &lvalue.subscripts, value);
    }
    lowering_locate(lowering, expression->span);
    return lvalue;
}

/* One instruction holds all the subscripts, so that loop passes can see each dimension. As in C,
 * the first steps over whole objects: an array's is 0, while a parameter points at a row. */
static Value *build_subscripted(Lowering *lowering, const Lvalue *lvalue, const Shape *shape,
                                ValueArray subscripts) {
    if (!subscripts.count) return lvalue->start;
    bool is_whole = shape_is_known(lvalue->shape);
    const Type *element = lower_type(lowering, lvalue->base, is_whole ? shape : shape->row);
    ArenaMark mark = arena_mark(&lowering->arena);
    ValueArray all = {};
    if (is_whole) array_push(&lowering->arena, &all, constant_i32(lowering->module, 0));
    FOR_EACH (subscript, subscripts) array_push(&lowering->arena, &all, subscript);
    Value *address = build_address(&lowering->builder, element, lvalue->start, all.items, all.count,
                                   FLAG_SUBSCRIPTS_IN_RANGE);
    arena_release(&lowering->arena, mark);
    return address;
}

Value *lvalue_build_address(Lowering *lowering, const Lvalue *lvalue) {
    return build_subscripted(lowering, lvalue, lvalue->shape, lvalue->subscripts);
}

/* The first `kept` dimensions of `shape`, followed by `rest`. */
static const Shape *replace_rows(Arena *arena, const Shape *shape, int kept, const Shape *rest) {
    if (!kept) return rest;
    return shape_create(arena, shape->extent, replace_rows(arena, shape->row, kept - 1, rest));
}

Value *lvalue_build_element_address(Lowering *lowering, const Lvalue *lvalue, const Shape *view,
                                    Value *const *subscripts) {
    Arena *arena = &lowering->arena;
    ValueArray all = {};
    FOR_EACH (subscript, lvalue->subscripts) array_push(arena, &all, subscript);
    const Shape *shape = replace_rows(arena, lvalue->shape, all.count, view);
    for (; view; view = view->row) array_push(arena, &all, *subscripts++);
    return build_subscripted(lowering, lvalue, shape, all);
}

/* ---- Calls ---- */

static Value *lower_string(Lowering *lowering, const String *string) {
    Module *module = lowering->module;
    const Type *contents = type_array(module, &type_i8, string->length + 1);
    Global *global = global_create(module, "format.text", contents, LINKAGE_PRIVATE);
    global->is_constant = true;
    global->line = lowering->builder.line;
    for (int i = 0; i < string->length; i++)
        global_add_datum(module, global,
                         (Datum){.offset = i, .type = &type_i8, .bits = (int8_t)string->bytes[i]});
    return &global->value;
}

/* As for any variadic function in C, a float is passed as a double. */
static Value *lower_format_argument(Lowering *lowering, const Expression *argument) {
    if (argument->kind == EXPRESSION_STRING) return lower_string(lowering, argument->string);
    Value *value = lower_scalar(lowering, argument, argument->type.base);
    if (argument->type.base == BASE_INT) return value;
    return build_cast(&lowering->builder, OP_FPEXT, value, &type_double);
}

Value *lower_call(Lowering *lowering, const Expression *call, Value *result) {
    const FunctionNode *callee = call->callee;
    Arena *arena = &lowering->arena;
    ValueArray values = {};
    ARRAY(Lvalue) temporaries = {};
    FOR_EACH_NODE (const Expression, argument, call->items) {
        Value *value;
        if (values.count >= callee->parameters.count) {
            value = lower_format_argument(lowering, argument);
        } else if (argument->type.shape) {
            Lvalue lvalue = lower_tensor(lowering, argument);
            if (lvalue.is_temporary) array_push(arena, &temporaries, lvalue);
            value = lvalue_build_address(lowering, &lvalue);
        } else {
            const Variable *parameter = callee->parameters.items[values.count];
            value = lower_scalar(lowering, argument, parameter->type.base);
        }
        array_push(arena, &values, value);
    }
    lowering_locate(lowering, call->span);
    if (result) array_push(arena, &values, result);
    if (callee->library && callee->library->timer_symbol)
        array_push(arena, &values, constant_i32(lowering->module, lowering->builder.line));
    Instr *instr =
        build_call(&lowering->builder, lower_callee(lowering, callee), values.items, values.count);
    FOR_EACH (temporary, temporaries) temporary_release(lowering, &temporary);
    return &instr->value;
}

/* ---- Values ---- */

/* Whether it is an operator that simply computes from its operands' values. */
static bool is_plain_operator(const Expression *expression) {
    return expression->kind == EXPRESSION_OPERATOR && !expression->is_constant &&
           !expression_is_logical(expression);
}

static Value *lower_chain(Lowering *lowering, const Expression *last) {
    const Expression *first = last;
    while (is_plain_operator(first->left)) first = first->left;
    Value *value = lower_value(lowering, first->left);
    FOR_EACH_STEP (step, first, last) {
        Value *right = step->right ? lower_value(lowering, step->right) : nullptr;
        lowering_locate(lowering, step->span);
        value = lower_operator(lowering, step->token, value, right);
    }
    return value;
}

static Value *lower_load(Lowering *lowering, const Expression *expression) {
    Lvalue lvalue = lower_lvalue(lowering, expression);
    return build_load(&lowering->builder, lower_base(lvalue.base),
                      lvalue_build_address(lowering, &lvalue));
}

static Value *lower_value(Lowering *lowering, const Expression *expression) {
    if (expression->is_constant)
        return constant_bits(lowering->module, lower_base(expression->type.base),
                             expression->constant);
    if (expression->kind == EXPRESSION_LVALUE) return lower_load(lowering, expression);
    if (expression->kind == EXPRESSION_CALL) return lower_call(lowering, expression, nullptr);
    if (expression_is_logical(expression)) return lower_logical_value(lowering, expression);
    return lower_chain(lowering, expression);
}
