/* Exits a counted loop at its first idle iteration.
 *
 *     while (i < n) {                          while (i < n) {
 *         if (!found) { ... }          =>          if (found) break;
 *         i = i + 1;                               ...
 *     }                                        }
 *
 * An iteration is idle if it branches directly from the header to the latch, and neither block has
 * a side effect. If such an iteration preserves the header's condition, every later iteration is
 * idle too. The loop must terminate, so it can exit at once, if its live-out values are also
 * preserved. */
#include "opt/utilities/loop_driver.h"

static constexpr int MAX_DEPTH = 4;

static bool has_no_side_effects(const Block *block) {
    FOR_EACH_INSTR (instr, block)
        if (instr->opcode != OP_PHI && instr->opcode != OP_LOAD && instr != block->last &&
            !instr_is_pure(instr))
            return false;
    return true;
}

/* The value that `phi` receives from the latch after an idle iteration. */
static Value *get_idle_incoming(const Loop *loop, const Instr *phi) {
    const Block *latch = loop_get_latch(loop);
    Value *value = phi_get_incoming(phi, latch);
    const Instr *merge = as_opcode(value, OP_PHI);
    return merge && merge->block == latch ? phi_get_incoming(merge, loop->header) : value;
}

/* Whether `value` is available at the end of the header, and unchanged by an idle iteration. */
static bool is_preserved(const Loop *loop, const Value *value, int depth) {
    if (loop_is_invariant(loop, value)) return true;
    const Instr *instr = as_instr(value);
    if (instr->block != loop->header || depth == MAX_DEPTH) return false;
    if (instr->opcode == OP_PHI) return get_idle_incoming(loop, instr) == value;
    FOR_EACH_OPERAND (operand, instr)
        if (!is_preserved(loop, operand->value, depth + 1)) return false;
    return true;
}

static bool exit_when_idle(ScalarEvolution *scev, Loop *loop) {
    Block *header = loop->header, *latch = loop_get_latch(loop);
    LatchTest test;
    if (header == latch || header->last->opcode != OP_BRANCH || latch->predecessors.count < 2 ||
        (block_get_successor(header, 0) == latch) == (block_get_successor(header, 1) == latch) ||
        !loop_get_latch_test(loop, &test) || !is_preserved(loop, instr_operand(header->last, 0), 0))
        return false;
    FOR_EACH_PHI (phi, test.exit)
        if (!is_preserved(loop, get_idle_incoming(loop, phi), 0)) return false;
    if (!has_no_side_effects(header) || !has_no_side_effects(latch)) return false;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (!counted || counted->may_overrun) return false;

    REMARK(scev->context, loop_get_location(loop), "loop exits at its first idle iteration");
    block_add_successor(header, test.exit);
    FOR_EACH_PHI (phi, test.exit) phi_set_incoming(phi, header, get_idle_incoming(loop, phi));
    int idle_index = block_get_successor_index(header, latch);
    block_remove_successor(header, idle_index);
    if (block_get_successor(header, idle_index) != test.exit) block_swap_successors(header);
    return true;
}

void skip_idle_iterations(PassContext *context, Function *function) {
    transform_loops(context, function, 1, exit_when_idle);
}
