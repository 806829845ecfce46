/* Cheap filters, which keep the idiom passes from analysing most loops. */
#include "opt/idioms/candidates.h"

#include "opt/analysis/control/slow_paths.h"
#include "opt/pass_budget.h"

static bool may_divide_by_power(const Loop *loop, const Instr *instr) {
    int64_t divisor;
    if (instr->opcode == OP_LSHR || instr->opcode == OP_ASHR) return true;
    if (instr->opcode != OP_SDIV && instr->opcode != OP_UDIV) return false;
    if (match_integer(instr_operand(instr, 1), &divisor)) return is_power_of_two((uint64_t)divisor);
    return !loop_is_invariant(loop, instr_operand(instr, 1));
}

static bool is_candidate(const Loop *loop) {
    if (loop->children.count || loop->forest->is_irreducible) return false;
    bool has_division = false;
    int size = 0;
    FOR_EACH (block, loop->blocks) {
        FOR_EACH_INSTR (instr, block) {
            if (instr_may_write(instr) || ++size > MAX_IDIOM_SIZE) return false;
            has_division |= may_divide_by_power(loop, instr);
        }
    }
    return has_division && !loop_is_cold(loop);
}

static Block *find_unique_exit(Arena *scratch, const Loop *loop) {
    Block *exit = nullptr;
    EdgeArray edges = loop_get_exit_edges(scratch, loop);
    FOR_EACH (edge, edges) {
        if (exit && exit != block_get_successor(edge.block, edge.index)) return nullptr;
        exit = block_get_successor(edge.block, edge.index);
    }
    return exit;
}

bool idiom_begin_attempt(PassContext *context, const Value *location) {
    enum { STEPS_PER_ATTEMPT = 2000 };
    if (!pass_check_budget(context, location)) return false;
    pass_charge_budget(context, STEPS_PER_ATTEMPT);
    return true;
}

void idiom_visit_loops(PassContext *context, Function *function, LoopRecogniser *recognise) {
    bool has_candidate = false;
    LoopArray loops = function_get_loops(function)->loops;
    FOR_EACH (loop, loops) has_candidate = has_candidate || is_candidate(loop);
    if (!has_candidate || !pass_can_visit_loops(function)) return;
    pass_require_form(context, function, FORM_LCSSA);
    loops = function_get_loops(function)->loops;
    FOR_EACH (loop, loops) {
        ArenaMark mark = arena_mark(context->scratch);
        Block *exit = is_candidate(loop) ? find_unique_exit(context->scratch, loop) : nullptr;
        if (exit && idiom_begin_attempt(context, &loop->header->last->value))
            recognise(context, loop, exit);
        arena_release(context->scratch, mark);
    }
}
