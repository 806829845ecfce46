/* Loop unswitching: moves a loop-invariant test out of the loop, by copying the loop.
 *
 *     while (...) { if (c) f; else g; }    =>    if (c) while (...) f; else while (...) g;
 *
 * Each copy is entered only when the condition has the value that replaces it there. A copy for
 * every combination of several tests would be exponential. If they only guard code, as bounds
 * checks do, one copy is made for when they all pass, and the other keeps them. */
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"
#include "opt/utilities/versioning.h"

enum { MAX_INSTRS = 100, MAX_GUARDED_INSTRS = 500, MAX_TESTS = 24, MAX_ROUNDS = 3, MAX_DEPTH = 3 };

typedef struct Test {
    Value *condition;
    bool is_guard;
    bool pass_value; /* for a guard, the result that enters the guarded code */
} Test;

typedef ARRAY(Test) TestArray;

static void add_tests(Arena *arena, const Loop *loop, TestArray *tests, Test test, int depth) {
    if (!value_is_local(test.condition) || test.condition->type != &type_i1) return;
    if (loop_is_invariant(loop, test.condition)) {
        FOR_EACH (other, *tests)
            if (other.condition == test.condition) return;
        if (tests->count < MAX_TESTS) array_push(arena, tests, test);
        return;
    }
    const Instr *logic = as_instr(test.condition);
    if (depth == MAX_DEPTH || (logic->opcode != OP_AND && logic->opcode != OP_OR)) return;
    test.is_guard &= test.pass_value == (logic->opcode == OP_AND);
    FOR_EACH_OPERAND (operand, logic) {
        test.condition = operand->value;
        add_tests(arena, loop, tests, test, depth + 1);
    }
}

/* Whether the edge leads directly to a join or out of the loop. */
static bool skips_code(const Loop *loop, const Block *successor) {
    return !loop_contains(loop, successor) || successor->predecessors.count > 1 ||
           successor->first->opcode == OP_JUMP;
}

static TestArray find_tests(Arena *arena, const Loop *loop) {
    TestArray tests = {};
    FOR_EACH (block, loop->blocks) {
        FOR_EACH_INSTR (instr, block)
            if (instr->opcode == OP_SELECT)
                add_tests(arena, loop, &tests, (Test){.condition = instr_operand(instr, 0)}, 0);
        if (block->last->opcode != OP_BRANCH) continue;
        bool skips_if_true = skips_code(loop, block_get_successor(block, 0));
        bool skips_if_false = skips_code(loop, block_get_successor(block, 1));
        add_tests(arena, loop, &tests,
                  (Test){.condition = instr_operand(block->last, 0),
                         .is_guard = skips_if_true != skips_if_false,
                         .pass_value = skips_if_false},
                  0);
    }
    return tests;
}

static void unswitch_on_test(Arena *arena, Loop *loop, Value *condition) {
    Module *module = loop->header->function->module;
    LoopCopy copy = loop_version(arena, loop, condition, GUARD_UNBIASED);
    loop_replace_uses(loop, nullptr, condition, constant_bool(module, true));
    loop_replace_uses(loop, &copy, condition, constant_bool(module, false));
}

static void unswitch_on_guards(Arena *arena, Loop *loop, TestArray guards) {
    Builder builder = builder_in_preheader(loop);
    Value *all_pass = constant_bool(builder.module, true);
    FOR_EACH (guard, guards)
        all_pass =
            build_binary(&builder, OP_AND, all_pass,
                         guard.pass_value ? guard.condition : build_not(&builder, guard.condition));
    loop_version(arena, loop, all_pass, GUARD_LIKELY);
    FOR_EACH (guard, guards)
        loop_replace_uses(loop, nullptr, guard.condition,
                          constant_bool(builder.module, guard.pass_value));
}

static bool unswitch_loop(ScalarEvolution *scev, Loop *loop) {
    PassContext *context = scev->context;
    TestArray tests = find_tests(scev->arena, loop), guards = {};
    if (!tests.count || loop_is_negligible(scev, loop)) return false;
    FOR_EACH (test, tests)
        if (test.is_guard) array_push(scev->arena, &guards, test);
    int size = loop_get_size(loop).instr_count;
    if (guards.count > 2 && size <= MAX_GUARDED_INSTRS) {
        REMARK(context, loop_get_location(loop), "loop unswitched on %d invariant tests at once",
               guards.count);
        unswitch_on_guards(scev->arena, loop, guards);
        return true;
    }
    if (size > MAX_INSTRS) {
        REMARK(context, loop_get_location(loop), "loop not unswitched: it is too large to copy");
        return false;
    }
    REMARK(context, loop_get_location(loop), "loop unswitched on an invariant test");
    unswitch_on_test(scev->arena, loop, tests.items[0].condition);
    return true;
}

void unswitch_loops(PassContext *context, Function *function) {
    transform_innermost_loops(context, function, MAX_ROUNDS, unswitch_loop);
}
