/* After a loop, recomputes an induction variable's pre-increment value from its post-increment
 * value.
 *
 *     loop:  %i = phi [%start], [%next]          loop:  %i = phi [%start], [%next]
 *            %next = add %i, 1             =>           %next = add %i, 1
 *            br %again, loop, done                      br %again, loop, done
 *     done:  ret %i                              done:  ret (%next - 1)
 *
 * Otherwise both would be live at once, and every iteration would need a move. It is done here
 * because the optimiser would fold the subtraction away.
 *
 * If the step dominates a block, it has run since the header last did: a path from the header that
 * avoided it would also be a path there from the entry. Addition wraps, so undoing it is exact. */
#include "backend/select/selector.h"

enum { MAX_USE_DISTANCE = 16 }; /* from the loop, in dominators */

/* Whether `next` adds a constant to `counter`; if so, sets that. */
static bool find_step(const Instr *next, const Instr *counter, int64_t *step) {
    if (!next || !next->operand_count || instr_operand(next, 0) != &counter->value) return false;
    if (next->opcode == OP_ADDRESS) return address_get_constant_offset(next, step);
    const Constant *added = next->opcode == OP_ADD ? as_constant(instr_operand(next, 1)) : nullptr;
    if (!added || type_is_vector(next->value.type)) return false;
    *step = (int64_t)added->bits;
    return true;
}

/* The first block after the loop on every path to `block`, or nullptr beyond MAX_USE_DISTANCE. */
static Block *find_dominating_exit(const Loop *loop, Block *block) {
    for (int steps = 0; steps < MAX_USE_DISTANCE; steps++) {
        Block *dominator = block_get_dominator(loop->forest->dominators, block);
        if (loop_contains(loop, dominator)) return block;
        block = dominator;
    }
    return nullptr;
}

static Value *build_previous_value(Block *exit, Instr *next, int64_t step) {
    Builder builder = builder_at_start(exit);
    int64_t negated_step = (int64_t)-(uint64_t)step;
    if (next->opcode == OP_ADD)
        return build_with_integer(&builder, OP_ADD, &next->value, negated_step);
    return build_byte_address(&builder, &next->value, constant_i64(builder.module, negated_step));
}

static void rewrite_exit_uses(const Loop *loop, Instr *counter, Instr *next) {
    int64_t step;
    if (!find_step(next, counter, &step)) return;
    FOR_EACH_USE (use, &counter->value) {
        if (loop_contains(loop, use_get_block(use))) continue;
        Block *exit = find_dominating_exit(loop, use_get_block(use));
        if (exit && block_dominates(loop->forest->dominators, next->block, exit))
            use_set(use, build_previous_value(exit, next, step));
    }
}

void rewrite_counter_exit_uses(const LoopForest *forest) {
    FOR_EACH (loop, forest->loops) {
        const Block *latch = loop_get_latch(loop);
        if (!latch) continue;
        FOR_EACH_PHI (phi, loop->header)
            rewrite_exit_uses(loop, phi, as_instr(phi_get_incoming(phi, latch)));
    }
}
