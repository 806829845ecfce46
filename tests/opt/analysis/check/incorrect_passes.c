/* Runs a pass that breaks a rule of the analysis manager, with the analysis checker on.
 *
 *     incorrect_passes DEFECT FILE.sy */
#include <stdio.h>

#include "backend/backend.h"
#include "frontend/frontend.h"
#include "ir/cfg.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/loops/counted_loop.h"
#include "opt/pass_manager.h"

static const char *defect;

static bool is_defect(const char *name) {
    return strcmp(defect, name) == 0;
}

static Instr *find_instr(const Function *function, Opcode opcode) {
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block)
            if (instr->opcode == opcode) return instr;
    return nullptr;
}

/* Changes a constant operand without stamping the function as redefined, as no real edit can. */
static void set_operand_unstamped(Instr *instr, int32_t number) {
    instr->operands[1].value = constant_i32(instr_get_module(instr), number);
    function_note_change(instr->block->function);
}

static void run_incorrect_pass(PassContext *context, Function *function) {
    Instr *remainder = find_instr(function, OP_SREM);
    Ranges *ranges = function_get_ranges(context, function);
    ScalarEvolution *scev = function_get_scev(context, function);
    const Loop *loop = scev->forest->loops.items[0];
    const CountedLoop *counted = loop_get_counted(scev, loop);
    range_get_at(ranges, &remainder->value, remainder->block);
    Value *larger = constant_i32(context->module, 1000);

    if (is_defect("none")) instr_set_operand(remainder, 1, larger);
    if (is_defect("range")) set_operand_unstamped(remainder, 1000);
    if (is_defect("trip-count"))
        set_operand_unstamped(as_instr(instr_operand(counted->latch->last, 0)), 15);
    if (is_defect("stale-handle")) {
        block_split_before(remainder, "split");
        range_get_at(ranges, &remainder->value, remainder->block);
    }
    if (is_defect("incomplete")) {
        instr_erase(counted->preheader->last);
        function_get_scev(context, function);
    }
    if (is_defect("stale-dominators")) {
        block_set_successor(counted->preheader, 0, counted->exit);
        block_dominates(scev->forest->dominators, loop->header, counted->exit);
    }
}

int main(int count, char **arguments) {
    if (count != 3) return 2;
    defect = arguments[1];
    Source source;
    Diagnostics diagnostics = diagnostics_create(stderr);
    if (source_read(&source, arguments[2])) return 2;
    Module *module = frontend_compile(&source, &diagnostics);
    Arena arena = {};
    PassArray passes = {};
    passes_named(&arena, "mem2reg rotate cleanup", &passes);
    Pass faulty = {.name = "faulty", .run_on_function = run_incorrect_pass, .form = FORM_LOOPS};
    array_push(&arena, &passes, &faulty);
    TargetCosts costs = target_costs(target_find("riscv64"), 0);
    passes_run(module, passes, &(PassOptions){.target = &costs, .check_input = &(Buffer){}});
    arena_free(&arena);
    module_free(module);
    source_free(&source);
    return 0;
}
