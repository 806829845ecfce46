/* Unswitches a loop on a branch that becomes invariant, as in lazy initialisation.
 *
 *     while (i < n) {                        while (i < n && !ready) { init; work; }
 *         if (!ready) init;          =>      while (i < n) work;
 *         work;
 *     }
 *
 * The branch compares a header phi with an invariant, and one of its edges is stable: every path
 * from there leaves the phi unchanged, so later iterations take the same edge. The loop continues
 * in a copy from then on. That copy lacks the other edge's writes and loops. */
#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/utilities/loop_driver.h"
#include "support/bitset.h"

enum { MAX_INSTRS = 200, MAX_PHI_DEPTH = 4, MAX_TRAVERSALS = 2 };

/* The blocks that an iteration may execute if it takes one edge of a branch. */
typedef struct Continuation {
    const Loop *loop;
    Edge edge;
    BitSet blocks;
} Continuation;

static Continuation find_continuation(Arena *arena, const Loop *loop, Edge edge) {
    Continuation continuation = {loop, edge,
                                 bitset_create(arena, edge.block->function->block_count)};
    bitset_add(continuation.blocks, block_get_successor(edge.block, edge.index)->id);
    FOR_EACH (block, loop->blocks)
        if (bitset_has(continuation.blocks, block->id))
            FOR_EACH_SUCCESSOR (successor, block)
                if (successor != loop->header) bitset_add(continuation.blocks, successor->id);
    return continuation;
}

static bool is_preserved(const Continuation *continuation, const Value *value,
                         const Value *variable, int depth) {
    const Instr *phi = as_opcode(value, OP_PHI);
    if (value == variable) return true;
    if (!phi || depth == MAX_PHI_DEPTH || !bitset_has(continuation->blocks, phi->block->id))
        return false;
    FOR_EACH (edge, phi->block->predecessors) {
        bool is_reached = edge.block == continuation->edge.block
                              ? edge.index == continuation->edge.index
                              : bitset_has(continuation->blocks, edge.block->id);
        if (is_reached &&
            !is_preserved(continuation, instr_operand(phi, edge_index), variable, depth + 1))
            return false;
    }
    return true;
}

/* Whether the copy has an inner loop that might be hoisted, because the stable edge skips a write;
 * or becomes an innermost loop, which can be unrolled or vectorised. */
static bool is_profitable(const Continuation *stable, const Continuation *other) {
    bool skips_write = false, skips_inner_loop = false, keeps_inner_loop = false;
    FOR_EACH (block, stable->loop->blocks) {
        bool is_inner = block_get_loop(stable->loop->forest, block) != stable->loop;
        if (bitset_has(stable->blocks, block->id) || !bitset_has(other->blocks, block->id)) {
            keeps_inner_loop |= is_inner;
            continue;
        }
        skips_inner_loop |= is_inner;
        FOR_EACH_INSTR (instr, block) skips_write |= instr_may_write(instr);
    }
    return keeps_inner_loop ? skips_write : skips_inner_loop;
}

/* The header phi that the branch at the end of `block` compares with an invariant, or nullptr. */
static Instr *match_tested_phi(const Loop *loop, const Block *block) {
    if (block->last->opcode != OP_BRANCH || block_get_loop(loop->forest, block) != loop ||
        !loop_always_executes(loop, block))
        return nullptr;
    FOR_EACH_SUCCESSOR (successor, block)
        if (successor == loop->header || !loop_contains(loop, successor)) return nullptr;
    const Instr *test = as_opcode(instr_operand(block->last, 0), OP_ICMP);
    for (int i = 0; test && i < 2; i++) {
        Instr *phi = as_opcode(instr_operand(test, i), OP_PHI);
        if (phi && phi->block == loop->header && loop_is_invariant(loop, instr_operand(test, !i)))
            return phi;
    }
    return nullptr;
}

static void continue_in_copy(Arena *arena, const Loop *loop, Edge stable) {
    Instr *branch = stable.block->last;
    const Instr *test = as_instr(instr_operand(branch, 0));
    LoopCopy copy = loop_copy(arena, loop);
    FOR_EACH_PHI (phi, loop->header)
        phi_set_incoming(as_instr(cloner_get_value(&copy.cloner, &phi->value)), copy.preheader,
                         &phi->value);
    Builder builder = builder_at_start(loop->header);
    Value *is_stable = build_compare(
        &builder, stable.index == 0 ? test->predicate : predicate_negate(test->predicate),
        instr_operand(test, 0), instr_operand(test, 1));
    instr_set_operand(cloner_get_block(&copy.cloner, stable.block)->last, 0,
                      constant_bool(builder.module, stable.index == 0));
    instr_set_operand(branch, 0, constant_bool(builder.module, stable.index != 0));
    block_split_before(builder.before, "unstable");
    block_add_branch(loop->header, is_stable, copy.preheader)->flags |= FLAG_SPECULATIVE;
}

static bool unswitch_stable_branch(ScalarEvolution *scev, Loop *loop) {
    if (!loop->children.count || loop->forest->is_irreducible ||
        loop_get_size(loop).instr_count > MAX_INSTRS)
        return false;
    FOR_EACH (block, loop->blocks) {
        Instr *phi = match_tested_phi(loop, block);
        for (int index = 0; phi && index < 2; index++) {
            Continuation stable = find_continuation(scev->arena, loop, (Edge){block, index});
            Continuation other = find_continuation(scev->arena, loop, (Edge){block, !index});
            if (!is_preserved(&stable, phi_get_incoming(phi, loop_get_latch(loop)), &phi->value,
                              0) ||
                !is_profitable(&stable, &other))
                continue;
            REMARK(scev->context, &block->last->value,
                   "loop continues in a copy once this branch is invariant");
            continue_in_copy(scev->arena, loop, stable.edge);
            return true;
        }
    }
    return false;
}

void unswitch_stable_branches(PassContext *context, Function *function) {
    transform_loops(context, function, MAX_TRAVERSALS, unswitch_stable_branch);
}
