/* The control-flow edits that put a fast path behind a guard. */
#include "opt/utilities/versioning.h"

#include "ir/cfg.h"
#include "support/fatal.h"

/* The true successor of `branch` is the fast path. */
static void mark_guard(Instr *branch, GuardBias bias) {
    branch->flags |= FLAG_SPECULATIVE;
    if (bias == GUARD_LIKELY) branch->flags |= FLAG_LIKELY | FLAG_SLOW_PATH_IF_FALSE;
}

Builder edge_version(Block *head, Value *guard, Block *join) {
    ASSERT(head->last->opcode == OP_JUMP);
    if (!block_get_only_predecessor(block_get_successor(head, 0)))
        block_split_edge(head, 0, "slow");
    Builder builder = builder_before(head->last);
    builder_enter(&builder, block_create(head->function, "fast", head));
    builder.before = build_jump(&builder, join);
    mark_guard(block_add_branch(head, guard, builder.block), GUARD_LIKELY);
    return builder;
}

Instr *instr_version(Instr *instr, Value *guard, Builder *fast_path) {
    Block *head = instr->block, *slow = block_split_before(instr, "slow");
    Block *join = block_split_before(instr->next, "join");
    *fast_path = edge_version(head, guard, join);
    Instr *phi = phi_create(join, instr->value.type, instr->value.name);
    value_replace_uses(&instr->value, &phi->value);
    phi_set_incoming(phi, slow, &instr->value);
    return phi;
}

LoopCopy loop_version(Arena *scratch, Loop *loop, Value *guard, GuardBias bias) {
    LoopCopy copy = loop_copy(scratch, loop);
    mark_guard(loop_add_guard(loop, guard, copy.preheader), bias);
    return copy;
}

LoopCopy loop_version_after(Arena *scratch, Loop *loop, Value *guard, GuardBias bias,
                            Instr *last_shared) {
    Block *head = loop_get_preheader(loop);
    ASSERT(!last_shared || last_shared->block == head);
    LoopCopy copy = loop_version(scratch, loop, guard, bias);
    Instr *end = loop_get_preheader(loop)->last;
    FOR_EACH_LINKED (Instr, instr, last_shared ? last_shared->next : head->first)
        if (instr != head->last) instr_move_before(instr, end);
    return copy;
}
