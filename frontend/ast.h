/* The abstract syntax tree. The parser builds it, the checker fills in the fields marked "checked",
 * and later phases only read it.
 *
 * Walking it recursively is safe, because the parser limits nesting, with two exceptions that have
 * no limit and are walked by loops: chains of `else if`, and chains of operators. In
 * `-a * b + c - d` each operator is the left operand of the next, so the tree is as deep as the
 * expression is long. Each such operator links back to the one that uses it:
 *
 *     Expression *first = chain_get_first(expression);
 *     visit(first->left);
 *     FOR_EACH_STEP (step, first, expression) {
 *         if (step->right) visit(step->right);
 *         apply(step);
 *     }
 *
 * That visits the operands from left to right, and applies each operator after its own. */
#pragma once

#include "frontend/lexer.h"
#include "frontend/types.h"

typedef struct Expression Expression;
typedef struct Statement Statement;
typedef struct Variable Variable;
typedef struct FunctionNode FunctionNode;

/* Visits a list of expressions or statements. */
#define FOR_EACH_NODE(Node, node, first) for (Node *node = (first); node; node = node->next)

/* ---- Expressions ---- */

typedef enum ExpressionKind {
    EXPRESSION_INVALID, /* where there was a syntax error */
    EXPRESSION_NUMBER,
    EXPRESSION_STRING,
    EXPRESSION_LVALUE,   /* a name and its subscripts */
    EXPRESSION_CALL,     /* a name and its arguments */
    EXPRESSION_OPERATOR, /* unary if it has no right operand */
    EXPRESSION_LIST,     /* an initialiser in braces */
} ExpressionKind;

struct Expression {
    ExpressionKind kind : 8;
    TokenKind token : 8;   /* which operator it is */
    bool is_constant;      /* checked */
    bool may_write_arrays; /* checked: evaluating it may change an array that already exists */
    Span span;             /* whose caret is on the operator or the name */
    SourceType type;       /* checked */
    Bits constant;         /* checked */
    Expression *next;      /* in a list of subscripts, arguments or elements */
    union {
        struct {
            Expression *left, *right;
            Expression *outer; /* the operator whose left operand this one is */
        };
        struct {
            Expression *items; /* subscripts, arguments or elements */
            Name *name;
            union {
                Variable *variable;   /* checked */
                FunctionNode *callee; /* checked */
            };
        };
        const String *string;
    };
};

static inline bool expression_is(const Expression *expression, TokenKind token) {
    return expression->kind == EXPRESSION_OPERATOR && expression->token == token;
}

static inline bool expression_is_logical(const Expression *expression) {
    return expression_is(expression, TOKEN_AND) || expression_is(expression, TOKEN_OR);
}

static inline int expression_list_get_length(const Expression *first) {
    int length = 0;
    FOR_EACH_NODE (const Expression, item, first) length++;
    return length;
}

/* The innermost operator of the chain that ends in the operator `last`. */
static inline Expression *chain_get_first(const Expression *last) {
    while (last->left->kind == EXPRESSION_OPERATOR) last = last->left;
    return (Expression *)last;
}

#define FOR_EACH_STEP(step, first, last)                                                           \
    for (Expression *step = (Expression *)(first); step;                                           \
         step = step == (last) ? nullptr : step->outer)

/* ---- Declarations ---- */

typedef enum Storage { STORAGE_GLOBAL, STORAGE_LOCAL, STORAGE_PARAMETER } Storage;

/* One scalar of an array's initialiser, at its position in row-major order. */
typedef struct Element {
    int index;
    const Expression *value;
} Element;

struct Variable {
    Name *name;
    int position; /* of the name */
    int id;       /* dense within the program */
    BaseType base : 8;
    Storage storage : 8;
    bool is_const : 1, is_tensor : 1;
    bool is_array_parameter : 1;  /* so it has a first dimension that `extents` leaves out */
    bool has_syntax_error : 1;    /* its declaration has a syntax error */
    bool is_constant : 1;         /* checked: it is const, and all that it holds is known */
    bool is_passed : 1;           /* checked: some call is given its address */
    bool is_initialising : 1;     /* the checker is inside its initialiser */
    bool is_self_referencing : 1; /* checked: its initialiser refers to it */
    int min_extent;               /* checked: no argument for this parameter has fewer rows */
    Expression *extents, *initialiser;
    SourceType type;         /* checked */
    ARRAY(Element) elements; /* checked: an initialiser in braces, by ascending index */
};

static inline Span name_get_span(const Name *name, int position) {
    return span_between(position, position + name->length);
}

static inline Span variable_get_span(const Variable *variable) {
    return name_get_span(variable->name, variable->position);
}

typedef ARRAY(Variable *) VariableArray;

/* A function of the program or of the runtime library. (A Function is its IR.) */
struct FunctionNode {
    Name *name;
    int position;
    int id;            /* dense within the program */
    SourceType result; /* a tensor's shape is checked */
    VariableArray parameters;
    Statement *body;
    const Variable *returned_local;        /* checked: the tensor that every `return` names */
    const struct LibraryFunction *library; /* nullptr unless the runtime defines it */
    bool has_syntax_error;                 /* its parameters have a syntax error */
    bool is_recursive;                     /* checked */
    bool writes_arrays;                    /* checked: it may change an array not its own */
    bool uses_global_arrays;               /* checked: itself, or through what it calls */
};

static inline Span function_node_get_span(const FunctionNode *function_node) {
    return name_get_span(function_node->name, function_node->position);
}

/* ---- Statements ---- */

typedef enum StatementKind {
    STATEMENT_FUNCTION,
    STATEMENT_VARIABLE, /* `int a, b;` is two of these */
    STATEMENT_ASSIGN,
    STATEMENT_EVALUATE,
    STATEMENT_BLOCK, /* also the empty statement */
    STATEMENT_IF,
    STATEMENT_WHILE,
    STATEMENT_BREAK,
    STATEMENT_CONTINUE,
    STATEMENT_RETURN,
} StatementKind;

struct Statement {
    StatementKind kind;
    Span span; /* its first token; but the whole of a block, and the '=' of an assignment */
    Statement *next;
    Expression *value; /* assigned, evaluated, tested or returned; nullptr if there is none */
    union {
        FunctionNode *function_node;
        Variable *variable;
        Expression *target;
        Statement *body; /* of a block, the first of its statements */
    };
    Statement *otherwise;
};

static inline Span block_get_closing_span(const Statement *block) {
    return span_between(block->span.end - 1, block->span.end);
}

/* Visits an `if` and each `else if` after it. */
#define FOR_EACH_ARM(arm, statement)                                                               \
    for (const Statement *arm = (statement); arm && arm->kind == STATEMENT_IF; arm = arm->otherwise)

/* The statement after the last `else` of such a chain, or nullptr. */
static inline const Statement *statement_get_final_else(const Statement *statement) {
    while (statement && statement->kind == STATEMENT_IF) statement = statement->otherwise;
    return statement;
}

typedef struct Program {
    Arena arena; /* holds the whole tree */
    Names names;
    Statement *first; /* functions and global variables */
    ARRAY(FunctionNode *)
    function_nodes; /* the library's, then the program's as they are checked */
    int variable_count, function_count;
    int64_t global_bytes; /* checked: of all variables in static storage */
    bool is_truncated;    /* the parser aborted before the end */
} Program;
