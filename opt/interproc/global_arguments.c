/* Argument promotion of globals: a recursion receives the scalars that it only reads as arguments.
 *
 *     void walk(int x) {                          void walk(int x, int n) {
 *         if (x < n) walk(x + 1);         =>          if (x < n) walk(x + 1, n);
 *         if (x * 2 < n) walk(x * 2);                 if (x * 2 < n) walk(x * 2, n);
 *     }                                           }
 *
 * Nothing that the call runs writes the global, so each load yields the value that it had at the
 * call. That then stays in a register from one level to the next. It may also be saved in each
 * frame, so only a few are promoted, and only those that every level reads before it recurses. */
#include "ir/analysis/loops.h"
#include "opt/analysis/memory/effects.h"
#include "opt/interproc/signature.h"

enum { MAX_GLOBALS = 2, MAX_PARAMETERS = 6, MAX_CALLS = 16 };
/* With fewer, the arguments would be spilled, and a reload is no cheaper than a load. */
enum { MIN_REGISTERS = 20 };

typedef struct Promotion {
    Function *function;
    ValueArray globals;
} Promotion;

/* The index in `globals` of what `instr` loads, or their count. */
static int find_loaded_global(ValueArray globals, const Instr *instr) {
    int index = 0;
    while (index < globals.count &&
           (instr->opcode != OP_LOAD || instr_get_address(instr) != globals.items[index] ||
            instr->value.type != as_global(globals.items[index])->contents))
        index++;
    return index;
}

static bool dominates_calls(const Instr *load, InstrArray calls) {
    const DominatorTree *tree = function_get_loops(load->block->function)->dominators;
    FOR_EACH (call, calls)
        if (!block_dominates(tree, load->block, call->block)) return false;
    return true;
}

static ValueArray choose_globals(PassContext *context, Function *function, InstrArray calls) {
    ValueArray globals = {};
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            Global *global =
                instr->opcode == OP_LOAD ? as_global(instr_get_address(instr)) : nullptr;
            if (global && global->contents == &type_i32 && instr->value.type == &type_i32 &&
                symbol_uses_are_known(&global->value) &&
                function->parameter_count + globals.count < MAX_PARAMETERS &&
                find_loaded_global(globals, instr) == globals.count &&
                !call_may_write(module_get_effects(context), calls.items[0], &global->value) &&
                globals.count < MAX_GLOBALS && dominates_calls(instr, calls))
                array_push(context->scratch, &globals, &global->value);
        }
    }
    return globals;
}

static void promote_globals(Arena *scratch, Promotion promotion) {
    IntArray kept = {};
    for (int i = 0; i < promotion.function->parameter_count; i++) array_push(scratch, &kept, i);
    Function *function =
        function_change_signature(scratch, promotion.function, kept, promotion.globals);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            int index = find_loaded_global(promotion.globals, instr);
            if (index == promotion.globals.count) continue;
            Value *parameter = function_parameter(function, kept.count + index);
            parameter->name = promotion.globals.items[index]->name;
            instr_replace(instr, parameter);
        }
    }
}

/* All are chosen before any is changed, while the effect summaries are valid. */
void pass_globals_as_arguments(PassContext *context) {
    if (context->target->integer_registers < MIN_REGISTERS) return;
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    ARRAY(Promotion) promotions = {};
    FOR_EACH (node, nodes) {
        Function *function = node->function;
        if (!node->is_recursive || node->has_unknown_callers || node->callers.count > MAX_CALLS ||
            function->signature->is_variadic || !function_callers_are_known(function))
            continue;
        InstrArray calls = function_get_self_calls(context->scratch, function);
        if (!calls.count) continue;
        Promotion promotion = {function, choose_globals(context, function, calls)};
        FOR_EACH (global, promotion.globals)
            REMARK(context, &function->value, "'%s' receives '%s' as an argument",
                   function->value.name, global->name);
        if (promotion.globals.count) array_push(context->scratch, &promotions, promotion);
    }
    FOR_EACH (promotion, promotions) promote_globals(context->scratch, promotion);
}
