/* A divergent branch that makes only some lanes skip an inner loop, as in `if (x == 0) continue;`.
 *
 *     if (x) loop;    =>    if (x0 && x1) loop for both lanes;
 *                           else { if (x0) loop for lane 0; if (x1) loop for lane 1; }
 *
 * Both paths preserve the lockstep order: the slow path treats the whole `if` as one segment. */
#include "ir/cfg.h"
#include "ir/cloner.h"
#include "opt/nests/lockstep.h"

/* The blocks that successor `entry_index` dominates, if they all continue to the other successor
 * and no value is live out of them; otherwise none. */
static BlockArray find_guarded_blocks(const Lockstep *lockstep, const Block *test,
                                      int entry_index) {
    const DominatorTree *tree = lockstep->loop->forest->dominators;
    const Block *entry = block_get_successor(test, entry_index);
    const Block *join = block_get_successor(test, !entry_index);
    BlockArray blocks = {}, none = {};
    if (!block_get_only_predecessor(entry) || block_has_phis(entry) || block_has_phis(join))
        return none;
    FOR_EACH (block, lockstep->loop->blocks) {
        if (!block_dominates(tree, entry, block)) continue;
        if (lockstep_get_segment(lockstep, block)->carried.count) return none;
        FOR_EACH_SUCCESSOR (successor, block)
            if (!lockstep_get_segment(lockstep, successor) ||
                (successor != join && !block_dominates(tree, entry, successor)))
                return none;
        array_push(lockstep->arena, &blocks, block);
    }
    return blocks;
}

bool lockstep_add_guard(Lockstep *lockstep, const Segment *segment) {
    Block *test = array_last(&segment->blocks);
    if (test->last->opcode != OP_BRANCH || test == loop_get_latch(segment->loop)) return false;
    for (int index = 0; index < 2 && !lockstep->guard.test; index++) {
        BlockArray blocks = find_guarded_blocks(lockstep, test, index);
        if (blocks.count) lockstep->guard = (Guard){test, index, blocks};
    }
    return lockstep->guard.test == test;
}

static void add_to_segment(Lockstep *lockstep, Segment *segment, Block *block) {
    array_push(lockstep->arena, &segment->blocks, block);
    map_put(lockstep->arena, &lockstep->segment_by_block, (uint64_t)block->id, segment);
    loop_add_block(segment->loop, block);
    FOR_EACH_INSTR (instr, block)
        map_put(lockstep->arena, &lockstep->varying, (uint64_t)instr->value.id, instr);
}

void lockstep_add_slow_path(Lockstep *lockstep) {
    const Guard *guard = &lockstep->guard;
    ASSERT(guard->test);
    Block *join = block_get_successor(guard->test, !guard->entry_index);
    Block *first = block_split_edge(guard->test, !guard->entry_index, "divergent");
    Block *last = block_split_edge(first, 0, "divergent.end");
    Cloner cloner = cloner_create(lockstep->arena, first->function);
    map_put(lockstep->arena, &cloner.blocks, (uint64_t)join->id, last);
    clone_blocks(&cloner, guard->blocks, first);
    block_add_branch(first, instr_operand(guard->test->last, 0),
                     cloner_get_block(&cloner, guard->blocks.items[0]));
    if (guard->entry_index) block_swap_successors(first);

    Segment *segment = NEW(lockstep->arena, Segment);
    segment->index = lockstep->segments.count;
    segment->loop = lockstep_get_segment(lockstep, guard->test)->loop;
    add_to_segment(lockstep, segment, first);
    FOR_EACH (block, guard->blocks)
        add_to_segment(lockstep, segment, cloner_get_block(&cloner, block));
    add_to_segment(lockstep, segment, last);
    array_push(lockstep->arena, &lockstep->segments, segment);
}
