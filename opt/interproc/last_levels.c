/* Base case unrolling for a recursion that counts its depth towards a limit, as a search does.
 *
 *     void search(int k) {                        void search(int k) {
 *         if (k == n) { leaf; return; }   =>          ...
 *         ... search(k + 1); ...                      if (n - (k + 1) == 4) search.last4(k + 1);
 *     }                                               else search(k + 1);
 *
 * `search.last4` calls `search.last3`, and so on down to the leaf. Each knows the outcome of the
 * test, and none is recursive, so they are inlined into one another. Most of the calls of a search
 * are in these levels, which then need no frames, and can keep globals in registers.
 *
 * The limit must not change during the recursion. */
#include "ir/cloner.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/effects.h"
#include "opt/interproc/clone_levels.h"
#include "opt/interproc/dispatch.h"
#include "opt/utilities/inliner.h"

enum { MAX_FUNCTIONS = 8, MAX_SELF_CALLS = 2, MAX_SIZE = 80, LEVEL_COUNT = 4 };
/* A deeper search must prune so much that few of its calls reach the last levels. */
enum { MAX_CONSTANT_LIMIT = 32 };

typedef struct DepthTest {
    Instr *compare;
    Value *depth, *limit;
    Predicate predicate; /* depth PREDICATE limit */
    int64_t step;        /* 1 or -1 */
} DepthTest;

static bool is_invariant(const Effects *effects, const Value *value, InstrArray calls) {
    Value *operand;
    int64_t addend;
    if (match_with_integer(value, OP_ADD, &operand, &addend)) value = operand;
    const Value *address = match_first_operand(value, OP_LOAD);
    FOR_EACH (call, calls)
        if (as_parameter(value) ? instr_operand(call, value->id) != value
            : address           ? !as_global(address) || call_may_write(effects, call, address)
                                : !as_constant(value))
            return false;
    return true;
}

/* The constant that each of `calls` adds to `parameter`, or 0. */
static int64_t find_step(const Value *parameter, InstrArray calls) {
    int64_t common = 0, step;
    FOR_EACH (call, calls) {
        Value *base;
        if (!match_with_integer(instr_operand(call, parameter->id), OP_ADD, &base, &step) ||
            base != parameter || (common && step != common))
            return 0;
        common = step;
    }
    return common;
}

static bool find_depth_test(const Effects *effects, Function *function, InstrArray calls,
                            DepthTest *test) {
    FOR_EACH_BLOCK (block, function) {
        Instr *compare = block->last->opcode == OP_BRANCH
                             ? as_opcode(instr_operand(block->last, 0), OP_ICMP)
                             : nullptr;
        if (!compare || predicate_is_unsigned(compare->predicate)) continue;
        for (int side = 0; side < 2; side++) {
            Value *depth = instr_operand(compare, side), *limit = instr_operand(compare, 1 - side);
            if (!as_parameter(depth) || depth->type != &type_i32) continue;
            *test = (DepthTest){compare, depth, limit,
                                side ? predicate_swap(compare->predicate) : compare->predicate,
                                find_step(depth, calls)};
            if ((test->step == 1 || test->step == -1) && is_invariant(effects, limit, calls))
                return true;
        }
    }
    return false;
}

/* The outcome of the test when the depth is `distance` steps before the limit. */
static Value *build_outcome(const DepthTest *test, int distance) {
    Builder builder = builder_before(test->compare);
    return build_compare(&builder, test->predicate,
                         constant_integer(builder.module, &type_i32, -distance * test->step),
                         constant_i32(builder.module, 0));
}

/* A copy of `function` for calls `distance` steps before the limit. Its own go to `next`. */
static Function *create_level(PassContext *context, Function *function, const DepthTest *test,
                              int distance, Function *next, const char *suffix) {
    Arena *scratch = context->scratch;
    Function *copy = function_create_like(scratch, function, suffix, function->signature);
    Cloner cloner = cloner_create(scratch, copy);
    for (int i = 0; i < copy->parameter_count; i++)
        cloner_substitute(&cloner, function_parameter(function, i), function_parameter(copy, i));
    cloner_substitute(&cloner, &test->compare->value, build_outcome(test, distance));
    int64_t limit;
    if (match_integer(test->limit, &limit))
        cloner_substitute(
            &cloner, test->depth,
            constant_integer(context->module, &type_i32, limit - distance * test->step));
    BlockArray blocks = {};
    FOR_EACH_BLOCK (block, function) array_push(scratch, &blocks, block);
    clone_blocks(&cloner, blocks, nullptr);
    InstrArray calls = function_get_call_sites(scratch, function);
    FOR_EACH (call, calls)
        if (next && call->block->function == copy)
            instr_set_operand(call, call_get_argument_count(call), &next->value);
    pass_run_nested(context, "cleanup", copy);
    return copy;
}

static Value *rebuild_limit(Cloner *cloner, Builder *builder, Value *limit) {
    if (as_opcode(limit, OP_ADD)) rebuild_limit(cloner, builder, instr_operand(as_instr(limit), 0));
    return as_instr(limit) ? clone_instr(cloner, builder, as_instr(limit)) : limit;
}

/* An ordered test has the assumed outcomes only if the depth does not wrap on its way. */
static void add_dispatch(Arena *scratch, Instr *call, const DepthTest *test, int distance,
                         Function *level) {
    Builder builder = builder_before(call);
    Cloner cloner = cloner_create(scratch, call->block->function);
    Value *limit = rebuild_limit(&cloner, &builder, test->limit);
    Value *depth = instr_operand(call, test->depth->id);
    Value *start = build_with_integer(&builder, OP_ADD, limit, -distance * test->step);
    ValueArray conditions = {};
    array_push(scratch, &conditions, build_compare(&builder, ICMP_EQ, depth, start));
    if (!predicate_is_equality(test->predicate)) {
        Value *end = build_with_integer(&builder, OP_ADD, limit, test->step);
        array_push(scratch, &conditions,
                   build_compare(&builder, test->step > 0 ? ICMP_SLT : ICMP_SGT, depth, end));
    }
    call_add_dispatch(scratch, call, conditions, level);
}

static bool calls_function(const Function *caller, const Function *callee) {
    FOR_EACH_USE (use, &callee->value)
        if (use->user->block->function == caller) return true;
    return false;
}

static void unroll_levels(PassContext *context, Function *function) {
    Arena *scratch = context->scratch;
    InstrArray calls = function_get_self_calls(scratch, function);
    DepthTest test;
    const Effects *effects = module_get_effects(context);
    if (calls.count > MAX_SELF_CALLS || function_get_size(function) > MAX_SIZE ||
        function_has_loop_nest(function) || function_get_effects(effects, function)->does_io)
        return;
    if (!find_depth_test(effects, function, calls, &test)) {
        REMARK(context, &function->value, "'%s' does not count towards a fixed limit",
               function->value.name);
        return;
    }
    int64_t limit;
    if (match_integer(test.limit, &limit) && limit > MAX_CONSTANT_LIMIT) return;
    if (parameter_bounds_loop(test.depth, true)) return; /* clone-levels gains more */
    /* `k > n` ends the recursion one step after the limit. */
    int leaf = build_outcome(&test, 0) == build_outcome(&test, 1) ? -1 : 0;
    Function *level = nullptr;
    for (int i = 0; i <= LEVEL_COUNT; i++) {
        level = create_level(context, function, &test, leaf + i, level,
                             arena_format(scratch, "last%d", i));
        if (i > 0 || !calls_function(level, function)) continue;
        function_erase(level);
        return;
    }
    REMARK(context, &function->value, "unrolled the last levels of '%s'", function->value.name);
    FOR_EACH (call, calls) add_dispatch(scratch, call, &test, leaf + LEVEL_COUNT, level);
}

void unroll_last_levels(PassContext *context) {
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    int count = 0;
    FOR_EACH (node, nodes) {
        Function *function = node->function;
        if (node->is_recursive && function_body_is_known(function) &&
            !function->signature->is_variadic && !function_get_frame_bytes(function) &&
            function_is_tree_recursive(context->scratch, function) && count++ < MAX_FUNCTIONS)
            unroll_levels(context, function);
    }
}
