/* Folding SysY's operators and const variables, by naming the IR operation that each means. */
#include "frontend/constant.h"

#include "ir/fold.h"

Operation constant_get_operation(TokenKind token, BaseType operands) {
    static const struct {
        Opcode on_ints, on_floats;
        Predicate int_test, float_test;
    } OPERATOR_OPCODES[TOKEN_KIND_COUNT] = {
        [TOKEN_PLUS] = {OP_ADD, OP_FADD, PREDICATE_NONE, PREDICATE_NONE},
        [TOKEN_MINUS] = {OP_SUB, OP_FSUB, PREDICATE_NONE, PREDICATE_NONE},
        [TOKEN_TIMES] = {OP_MUL, OP_FMUL, PREDICATE_NONE, PREDICATE_NONE},
        [TOKEN_DIVIDE] = {OP_SDIV, OP_FDIV, PREDICATE_NONE, PREDICATE_NONE},
        [TOKEN_REMAINDER] = {OP_SREM, OP_FREM, PREDICATE_NONE, PREDICATE_NONE},
        [TOKEN_LESS] = {OP_ICMP, OP_FCMP, ICMP_SLT, FCMP_OLT},
        [TOKEN_GREATER] = {OP_ICMP, OP_FCMP, ICMP_SGT, FCMP_OGT},
        [TOKEN_LESS_EQUAL] = {OP_ICMP, OP_FCMP, ICMP_SLE, FCMP_OLE},
        [TOKEN_GREATER_EQUAL] = {OP_ICMP, OP_FCMP, ICMP_SGE, FCMP_OGE},
        [TOKEN_EQUAL] = {OP_ICMP, OP_FCMP, ICMP_EQ, FCMP_OEQ},
        [TOKEN_NOT_EQUAL] = {OP_ICMP, OP_FCMP, ICMP_NE, FCMP_UNE}, /* true of a NaN */
    };
    bool is_float = operands == BASE_FLOAT;
    TypeKind kind = is_float ? TYPE_FLOAT : TYPE_I32;
    Predicate predicate =
        is_float ? OPERATOR_OPCODES[token].float_test : OPERATOR_OPCODES[token].int_test;
    return (Operation){.opcode = is_float ? OPERATOR_OPCODES[token].on_floats
                                          : OPERATOR_OPCODES[token].on_ints,
                       .predicate = predicate,
                       .result = predicate == PREDICATE_NONE ? kind : TYPE_I1,
                       .operand = kind};
}

static bool convert(const Expression *constant, BaseType base, Bits *result) {
    static const Operation TO_FLOAT = {
        .opcode = OP_SITOFP, .result = TYPE_FLOAT, .operand = TYPE_I32};
    static const Operation TO_INT = {
        .opcode = OP_FPTOSI, .result = TYPE_I32, .operand = TYPE_FLOAT};
    *result = constant->constant;
    return constant->type.base == base ||
           fold_bits(base == BASE_FLOAT ? TO_FLOAT : TO_INT, constant->constant, 0, result);
}

bool constant_fits(const Expression *constant, BaseType base) {
    Bits result;
    return convert(constant, base, &result);
}

Bits constant_convert(const Expression *constant, BaseType base) {
    Bits result;
    return convert(constant, base, &result) ? result : 0;
}

bool constant_is_true(const Expression *constant) {
    Bits truth;
    fold_bits(constant_get_operation(TOKEN_NOT_EQUAL, constant->type.base), constant->constant, 0,
              &truth);
    return truth;
}

/* ---- Operators ---- */

static Bits fold_unary(TokenKind token, const Expression *operand) {
    static const Operation NEGATE_FLOAT = {
        .opcode = OP_FNEG, .result = TYPE_FLOAT, .operand = TYPE_FLOAT};
    Bits result = operand->constant;
    if (token == TOKEN_NOT)
        result = !constant_is_true(operand);
    else if (token == TOKEN_MINUS && operand->type.base == BASE_FLOAT)
        fold_bits(NEGATE_FLOAT, operand->constant, 0, &result);
    else if (token == TOKEN_MINUS)
        fold_bits(constant_get_operation(TOKEN_MINUS, BASE_INT), 0, operand->constant, &result);
    return result;
}

static bool fold_operator(const Expression *expression, Bits *result) {
    const Expression *left = expression->left, *right = expression->right;
    if (!left->is_constant) return false;
    if (!right) {
        *result = fold_unary(expression->token, left);
        return true;
    }
    if (expression_is_logical(expression)) {
        bool short_circuits = constant_is_true(left) == (expression->token == TOKEN_OR);
        const Expression *deciding_operand = short_circuits ? left : right;
        *result = deciding_operand->is_constant && constant_is_true(deciding_operand);
        return deciding_operand->is_constant;
    }
    BaseType base = base_find_common(left->type.base, right->type.base);
    return right->is_constant &&
           fold_bits(constant_get_operation(expression->token, base), constant_convert(left, base),
                     constant_convert(right, base), result);
}

void constant_fold_operator(Expression *expression) {
    expression->is_constant = fold_operator(expression, &expression->constant);
}

/* ---- Const variables ---- */

bool constant_is_out_of_range(const Expression *subscript, const Shape *dimension) {
    return subscript->is_constant && shape_is_known(dimension) &&
           (subscript->constant < 0 || subscript->constant >= dimension->extent);
}

/* What initialises one element; nullptr if that is left as zero. */
static const Expression *find_element(const Variable *variable, int index) {
    const Element *elements = variable->elements.items;
    for (int low = 0, high = variable->elements.count; low < high;) {
        int middle = (low + high) / 2;
        if (elements[middle].index == index) return elements[middle].value;
        if (elements[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return nullptr;
}

void constant_fold_lvalue(Expression *lvalue) {
    const Variable *variable = lvalue->variable;
    if (!variable->is_constant) return;
    const Shape *shape = variable->type.shape;
    int index = 0;
    FOR_EACH_NODE (const Expression, subscript, lvalue->items) {
        if (!subscript->is_constant || constant_is_out_of_range(subscript, shape)) return;
        index += (int)subscript->constant * shape->stride;
        shape = shape->row;
    }
    const Expression *value = variable->initialiser;
    if (value->kind == EXPRESSION_LIST) value = find_element(variable, index);
    lvalue->constant = value ? constant_convert(value, variable->base) : 0;
    lvalue->is_constant = true;
}

/* ---- Explaining ---- */

static const Expression *find_non_constant_part(const Expression *expression) {
    if (expression->kind == EXPRESSION_OPERATOR) {
        if (!expression->left->is_constant) return expression->left;
        return expression->right && !expression->right->is_constant ? expression->right : nullptr;
    }
    if (expression->kind == EXPRESSION_LVALUE && expression->variable->is_constant)
        FOR_EACH_NODE (const Expression, subscript, expression->items)
            if (!subscript->is_constant) return subscript;
    return nullptr;
}

const Expression *constant_find_blocker(const Expression *expression) {
    while (find_non_constant_part(expression)) expression = find_non_constant_part(expression);
    return expression;
}
