/* Lowering: from the checked tree to IR, in the simplest way that is right.
 *
 *     int y = x + 1;    =>    %y = alloca i32
 *                             %1 = load i32, ptr %x
 *                             %2 = add i32 %1, 1
 *                             store i32 %2, ptr %y
 *
 * Every local lives in memory, so nothing here needs to know about SSA; mem2reg builds that later.
 * Code that cannot be reached is left out, so every block is reachable from the entry. */
#pragma once

#include "frontend/ast.h"
#include "ir/builder.h"

/* The program has no errors. */
Module *lower_program(const Program *program, Source *source);

/* ---- The rest is shared by lowering's own files ---- */

/* Part of an object, with its subscripts evaluated but its address not yet formed. */
typedef struct Lvalue {
    const Variable *variable; /* nullptr in a temporary or a function's result */
    BaseType base;
    const Shape *shape; /* of the whole object */
    Value *start;       /* its address */
    ValueArray subscripts;
    bool is_temporary; /* to be freed with temporary_release */
} Lvalue;

/* A conditional jump that is still to be lowered; see lower_branch. */
typedef struct PendingTest {
    const Expression *condition;
    Block *block, *if_true, *if_false;
} PendingTest;

typedef struct Lowering {
    Arena arena;
    Source *source;
    Module *module;
    Value **addresses;    /* by variable id */
    Function **functions; /* by function id; a library function's is made when first called */
    ARRAY(PendingTest) tests;
    int64_t data_size; /* of the program's globals, and the static temporaries so far */

    /* Of the function being lowered. */
    const FunctionNode *function_node;
    Function *function;
    Builder builder; /* whose block is nullptr where control cannot reach */
    Instr *last_alloca;
    Block *break_target, *continue_target;
    Map free_temporaries; /* an array of addresses for each type */
    /* The allocas of large arrays: those of the open scopes, and those free to be reused. */
    InstrArray scoped_arrays, free_arrays;
} Lowering;

static inline const Type *lower_base(BaseType base) {
    return base == BASE_FLOAT ? &type_float : base == BASE_INT ? &type_i32 : &type_void;
}

/* Instructions from now on belong to the line that this span's caret is on. */
static inline void lowering_locate(Lowering *lowering, Span span) {
    lowering->builder.line = source_get_line(lowering->source, span.caret);
}

/* Where a tensor function builds its result. Nothing else that the function can reach is there. */
static inline Value *lowering_get_result_address(const Lowering *lowering) {
    return function_parameter(lowering->function, lowering->function_node->parameters.count);
}

/* ---- Declarations: lower.c ---- */

/* The type of an object of a known shape. */
const Type *lower_type(Lowering *lowering, BaseType base, const Shape *shape);

Value *lower_alloca(Lowering *lowering, const Type *contents, const char *name);
void lower_zero_fill(Lowering *lowering, Value *address, int64_t element_count);
void lower_local(Lowering *lowering, const Variable *variable);

/* Frees the storage of the arrays declared since scoped_arrays.count was `outer_count`. */
void lowering_close_scope(Lowering *lowering, int outer_count);

Function *lower_callee(Lowering *lowering, const FunctionNode *function_node);

/* ---- Statements: lower_statement.c ---- */

Block *lowering_create_block(Lowering *lowering, const char *name);

/* Continues in a block that has all its forward edges. If it has none, it is erased, control cannot
 * reach this point, and the result is false. */
bool lowering_enter(Lowering *lowering, Block *block);

void lower_body(Lowering *lowering, const Statement *body);

/* ---- Expressions: lower_expression.c ---- */

/* The value of a scalar expression, converted to `base`. */
Value *lower_scalar(Lowering *lowering, const Expression *expression, BaseType base);

Value *lower_convert(Lowering *lowering, Value *value, BaseType base);

/* Applies an operator other than && and || to scalars. `right` is nullptr if it is unary. */
Value *lower_operator(Lowering *lowering, TokenKind token, Value *left, Value *right);

/* Ends the current block by going to one of two blocks. */
void lower_branch(Lowering *lowering, const Expression *condition, Block *if_true, Block *if_false);

Lvalue lvalue_from_variable(const Lowering *lowering, const Variable *variable);
Lvalue lower_lvalue(Lowering *lowering, const Expression *expression);
Value *lvalue_build_address(Lowering *lowering, const Lvalue *lvalue);

/* The address of one element, with the lvalue viewed as having the shape `view`. There is
 * a subscript for each dimension of that. */
Value *lvalue_build_element_address(Lowering *lowering, const Lvalue *lvalue, const Shape *view,
                                    Value *const *subscripts);

/* `result` is where a tensor function is to build its result, and otherwise nullptr. */
Value *lower_call(Lowering *lowering, const Expression *call, Value *result);

/* ---- Tensors: lower_tensor.c and lower_temporary.c ---- */

/* Evaluates a tensor expression of known shape: a view is left where it is, and anything else is
 * computed into a temporary. */
Lvalue lower_tensor(Lowering *lowering, const Expression *value);

void lower_tensor_assignment(Lowering *lowering, const Expression *target, const Expression *value);

/* Evaluates `value` into a whole object. */
void lower_tensor_into(Lowering *lowering, Lvalue target, const Expression *value);

Lvalue temporary_create(Lowering *lowering, BaseType base, const Shape *shape);

/* Does nothing to an lvalue that is not a temporary. */
void temporary_release(Lowering *lowering, const Lvalue *lvalue);
