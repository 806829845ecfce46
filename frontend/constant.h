/* Constant expressions. The checker folds each expression as it meets it, operands first, so
 * "is this constant?" is afterwards only a flag to read. All arithmetic is the IR evaluator's, so a
 * constant cannot differ from what the same expression would give at run time. */
#pragma once

#include "frontend/ast.h"
#include "ir/evaluate.h"

/* The IR operation that a binary operator other than && and || means on operands of one type. */
Operation constant_get_operation(TokenKind token, BaseType operands);

/* Whether converting the constant is defined: it is not for a float that no int can hold. */
bool constant_fits(const Expression *constant, BaseType base);

/* The constant, converted; zero if that is not defined. */
Bits constant_convert(const Expression *constant, BaseType base);

bool constant_is_true(const Expression *constant);

/* These set `is_constant` and `constant` on a scalar whose parts have been checked. */
void constant_fold_operator(Expression *expression);
void constant_fold_lvalue(Expression *lvalue);

/* Whether a subscript is a constant that lies outside its dimension. */
bool constant_is_out_of_range(const Expression *subscript, const Shape *dimension);

/* The smallest part of an expression that keeps it from being constant. */
const Expression *constant_find_blocker(const Expression *expression);
