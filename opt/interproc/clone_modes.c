/* Procedure cloning by a mode parameter: a recursion that selects its behaviour by comparing an
 * argument with constants gets one copy for each value that it is called with.
 *
 *     int parse(int level) {                      int parse.0() { ... parse.1() ... }
 *         if (level == 2) ... parse(0) ...   =>   int parse.1() { ... parse.2() ... }
 *         else ... parse(level + 1) ...           int parse.2() { ... parse.0() ... }
 *     }
 *
 * A call goes to a copy only if its argument is the constant that the copy assumes. The others
 * still call the original. */
#include "opt/analysis/match.h"
#include "opt/analysis/memory/effects.h"
#include "opt/utilities/inliner.h"

enum { MAX_SIZE = 200, MAX_COPIES = 6, MAX_FUNCTIONS = 4, MIN_TEST_COUNT = 2 };

typedef struct Copy {
    Value *mode;
    Function *function;
} Copy;

static int count_constant_tests(const Value *parameter) {
    int count = 0;
    FOR_EACH_USE (use, parameter)
        count += use->user->opcode == OP_ICMP && predicate_is_equality(use->user->predicate) &&
                 as_constant(instr_operand(use->user, 1));
    return count;
}

/* Each recursive call's mode must follow from the caller's. Unless one of them resets it to a
 * constant, the parameter is a counter, which takes too many values. */
static bool is_mode(const Value *parameter, InstrArray self_calls) {
    bool is_reset = false;
    FOR_EACH (call, self_calls) {
        Value *argument = instr_operand(call, parameter->id), *base;
        int64_t step;
        if (as_constant(argument))
            is_reset = true;
        else if (argument != parameter &&
                 !(match_with_integer(argument, OP_ADD, &base, &step) && base == parameter))
            return false;
    }
    return is_reset && count_constant_tests(parameter) >= MIN_TEST_COUNT;
}

static Function *create_copy(PassContext *context, Function *function, int index, Value *mode) {
    const char *suffix = arena_format(context->scratch, "%d", (int)as_constant(mode)->bits);
    Function *copy = function_clone(context->scratch, function, suffix);
    value_replace_uses(function_parameter(copy, index), mode);
    pass_run_nested(context, "cleanup", copy);
    return copy;
}

/* Each new copy adds calls of the original, so this iterates to a fixed point. */
static int redirect_calls(PassContext *context, Function *function, int index) {
    ARRAY(Copy) copies = {};
    for (int known_count = -1; known_count < copies.count;) {
        known_count = copies.count;
        InstrArray calls = function_get_call_sites(context->scratch, function);
        FOR_EACH (call, calls) {
            Value *mode = instr_operand(call, index);
            if (call->block->function == function || !as_constant(mode)) continue;
            int position = 0;
            while (position < copies.count && copies.items[position].mode != mode) position++;
            if (position == MAX_COPIES) continue;
            if (position == copies.count)
                array_push(context->scratch, &copies,
                           (Copy){mode, create_copy(context, function, index, mode)});
            instr_set_operand(call, call_get_argument_count(call),
                              &copies.items[position].function->value);
        }
    }
    return copies.count;
}

static bool clone_function(PassContext *context, Function *function) {
    InstrArray self_calls = function_get_self_calls(context->scratch, function);
    for (int i = 0; i < function->parameter_count; i++) {
        const Value *parameter = function_parameter(function, i);
        if (parameter->type != &type_i32 || !is_mode(parameter, self_calls)) continue;
        module_get_effects(context); /* while the call graph is whole, for the nested passes */
        int copy_count = redirect_calls(context, function, i);
        if (!copy_count) continue;
        REMARK(context, &function->value, "copied '%s' for %d values of an argument",
               function->value.name, copy_count);
        return true;
    }
    return false;
}

void clone_recursion_modes(PassContext *context) {
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    int count = 0;
    FOR_EACH (node, nodes) {
        Function *function = node->function;
        if (node->is_recursive && count < MAX_FUNCTIONS && function_body_is_known(function) &&
            !function->signature->is_variadic && function_get_size(function) <= MAX_SIZE)
            count += clone_function(context, function);
    }
}
