/* Statements, which become blocks and jumps:
 *
 *     while (c) s;    =>    while.cond:  br c, while.body, while.end
 *                           while.body:  s; br while.cond
 *                           while.end:
 *
 * Inside `s`, `continue` jumps to while.cond and `break` to while.end. */
#include "frontend/lower.h"

static void lower_statements(Lowering *lowering, const Statement *first);

Block *lowering_create_block(Lowering *lowering, const char *name) {
    return block_create(lowering->function, name, nullptr);
}

/* Blocks are made before they are filled, so each moves to the end when it is filled. That lays
 * the function out in the order of the source. */
bool lowering_enter(Lowering *lowering, Block *block) {
    bool is_reachable = block->predecessors.count > 0;
    if (!is_reachable)
        block_erase(block);
    else if (block != lowering->function->last_block)
        block_move_after(block, lowering->function->last_block);
    builder_enter(&lowering->builder, is_reachable ? block : nullptr);
    return is_reachable;
}

static void jump_to(Lowering *lowering, Block *target) {
    if (lowering->builder.block) build_jump(&lowering->builder, target);
    lowering->builder.block = nullptr;
}

static void lower_if(Lowering *lowering, const Statement *statement) {
    Block *end = lowering_create_block(lowering, "if.end");
    FOR_EACH_ARM (arm, statement) {
        if (!lowering->builder.block) break;
        Block *then = lowering_create_block(lowering, "if.then");
        Block *otherwise = arm->otherwise ? lowering_create_block(lowering, "if.else") : end;
        lower_branch(lowering, arm->value, then, otherwise);
        lowering_enter(lowering, then);
        lower_statements(lowering, arm->body);
        jump_to(lowering, end);
        if (arm->otherwise) lowering_enter(lowering, otherwise);
    }
    lower_statements(lowering, statement_get_final_else(statement));
    jump_to(lowering, end);
    lowering_enter(lowering, end);
}

static void lower_while(Lowering *lowering, const Statement *statement) {
    Block *outer_break = lowering->break_target, *outer_continue = lowering->continue_target;
    Block *test = lowering->continue_target = lowering_create_block(lowering, "while.cond");
    Block *body = lowering_create_block(lowering, "while.body");
    Block *end = lowering->break_target = lowering_create_block(lowering, "while.end");
    jump_to(lowering, test);
    lowering_enter(lowering, test);
    lower_branch(lowering, statement->value, body, end);
    lowering_enter(lowering, body);
    lower_statements(lowering, statement->body);
    lowering_locate(lowering, statement->span);
    jump_to(lowering, test);
    lowering_enter(lowering, end);
    lowering->break_target = outer_break;
    lowering->continue_target = outer_continue;
}

static void lower_assignment(Lowering *lowering, const Statement *statement) {
    const Expression *target = statement->target;
    if (target->type.is_tensor) {
        lower_tensor_assignment(lowering, target, statement->value);
        return;
    }
    Value *value = lower_scalar(lowering, statement->value, target->type.base);
    Lvalue lvalue = lower_lvalue(lowering, target);
    if (!target->items && as_instr(lvalue.start)) value_set_name(value, lvalue.start->name);
    build_store(&lowering->builder, value, lvalue_build_address(lowering, &lvalue));
}

static void lower_evaluation(Lowering *lowering, const Expression *value) {
    if (value->type.shape) {
        Lvalue lvalue = lower_tensor(lowering, value);
        temporary_release(lowering, &lvalue);
    } else if (value->kind == EXPRESSION_CALL) {
        lower_call(lowering, value, nullptr);
    } else {
        lower_scalar(lowering, value, value->type.base);
    }
}

/* A local that every `return` names has been built in the result's storage from the start. */
static void lower_tensor_result(Lowering *lowering, const Expression *value) {
    SourceType type = lowering->function_node->result;
    Lvalue result = {
        .base = type.base, .shape = type.shape, .start = lowering_get_result_address(lowering)};
    if (!value)
        lower_zero_fill(lowering, result.start, shape_get_element_count(type.shape));
    else if (!lowering->function_node->returned_local)
        lower_tensor_into(lowering, result, value);
}

/* Without a value, which is how a function's end is lowered too, the result is zero. */
static void lower_return(Lowering *lowering, const Expression *value, Span span) {
    SourceType type = lowering->function_node->result;
    Value *result = nullptr;
    if (type.is_tensor) {
        lower_tensor_result(lowering, value);
    } else if (value) {
        result = lower_scalar(lowering, value, type.base);
    } else if (type.base != BASE_VOID) {
        result = constant_zero(lowering->module, lower_base(type.base));
    }
    lowering_locate(lowering, span);
    build_return(&lowering->builder, result);
    lowering->builder.block = nullptr;
}

static void lower_statement(Lowering *lowering, const Statement *statement) {
    lowering_locate(lowering, statement->span);
    switch (statement->kind) {
    case STATEMENT_VARIABLE: lower_local(lowering, statement->variable); break;
    case STATEMENT_ASSIGN: lower_assignment(lowering, statement); break;
    case STATEMENT_EVALUATE: lower_evaluation(lowering, statement->value); break;
    case STATEMENT_IF: lower_if(lowering, statement); break;
    case STATEMENT_WHILE: lower_while(lowering, statement); break;
    case STATEMENT_BREAK: jump_to(lowering, lowering->break_target); break;
    case STATEMENT_CONTINUE: jump_to(lowering, lowering->continue_target); break;
    case STATEMENT_RETURN: lower_return(lowering, statement->value, statement->span); break;
    default: lower_statements(lowering, statement->body);
    }
}

/* With no labels in the language, nothing after an unreachable statement can be reached either. */
static void lower_statements(Lowering *lowering, const Statement *first) {
    int outer_count = lowering->scoped_arrays.count;
    FOR_EACH_NODE (const Statement, statement, first) {
        if (!lowering->builder.block) break;
        lower_statement(lowering, statement);
    }
    lowering_close_scope(lowering, outer_count);
}

void lower_body(Lowering *lowering, const Statement *body) {
    lower_statements(lowering, body);
    lowering_locate(lowering, block_get_closing_span(body));
    if (lowering->builder.block) lower_return(lowering, nullptr, block_get_closing_span(body));
}
