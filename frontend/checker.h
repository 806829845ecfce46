/* The checker: finds what each name means, gives each expression a type, folds constants, and
 * reports whatever the grammar allows but the language does not.
 *
 * An invalid expression gets the type BASE_INVALID, which every rule accepts without a diagnostic,
 * so one error gives one message. If there is no error, no such type is left in the tree. */
#pragma once

#include "frontend/library.h"

void check_program(Program *program, Diagnostics *diagnostics);

/* ---- The rest is shared by the checker's own files ---- */

/* A variable in scope, and what its name meant before. */
typedef struct ScopeEntry {
    Variable *variable, *hidden;
} ScopeEntry;

typedef struct Checker {
    Program *program;
    Arena *arena;
    Diagnostics *diagnostics;
    ARRAY(ScopeEntry) visible;   /* outermost first */
    int scope_start;             /* where the innermost scope's entries begin */
    FunctionNode *function_node; /* being checked; nullptr between functions */
    Span shape_defining_return;  /* the value that gave a tensor function its shape */
    bool is_inferring_shape;     /* this is the silent first pass over a tensor function */
    int loop_depth;
    int64_t local_bytes;
} Checker;

#define checker_error(checker, ...) diagnostics_error((checker)->diagnostics, __VA_ARGS__)
#define checker_note(checker, ...) diagnostics_note((checker)->diagnostics, __VA_ARGS__)

static inline const char *checker_format_type(Checker *checker, SourceType type) {
    return source_type_format(checker->arena, type);
}

static inline bool expression_is_valid(const Expression *expression) {
    return expression->type.base != BASE_INVALID;
}

/* ---- Names: check_scope.c ---- */

/* Returns what checker_close_scope needs. */
int checker_open_scope(Checker *checker);
void checker_close_scope(Checker *checker, int outer_start);

void checker_declare_variable(Checker *checker, Variable *variable);
void checker_declare_function_node(Checker *checker, FunctionNode *function_node);

/* What the name in an lvalue or a call means; nullptr, with an error, if nothing. */
Variable *checker_find_variable(Checker *checker, const Expression *lvalue);
FunctionNode *checker_find_function_node(Checker *checker, const Expression *call);

void checker_note_variable(Checker *checker, const Variable *variable);
void checker_note_function_node(Checker *checker, const FunctionNode *function_node);

/* ---- Declarations: check_declaration.c ---- */

void check_variable(Checker *checker, Variable *variable);

/* ---- Expressions: check_expression.c and check_call.c ---- */

void check_expression(Checker *checker, Expression *expression);
void check_call(Checker *checker, Expression *call);

/* Each takes a checked expression and returns whether it is as required. `role` is what it is
 * being used as, such as "a condition". */
bool checker_require_scalar(Checker *checker, const Expression *expression, const char *role);
bool checker_require_int(Checker *checker, const Expression *expression, const char *role);
bool checker_require_constant(Checker *checker, const Expression *expression, const char *role);

/* ---- Tensors: check_tensor.c ---- */

/* The type of an operator that has a tensor among its checked operands. */
SourceType check_tensor_operator(Checker *checker, const Expression *expression);

/* Whether a checked value can be stored in a tensor of type `target`. `span` shows the two. */
bool check_tensor_store(Checker *checker, SourceType target, const Expression *value, Span span);

/* For a checked value that has no target to fix its first extent. */
bool checker_require_known_shape(Checker *checker, const Expression *expression);

void check_tensor_return(Checker *checker, const Expression *value);
