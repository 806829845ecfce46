/* Branch relaxation: a branch that cannot reach its target steps over a jump that can.
 *
 *     beq a0, a1, far        =>        bne a0, a1, next
 *                                      j far
 *     next:                        next:
 *
 * Distances are overestimated, by taking every instruction at its largest and every branch as
 * already relaxed. So one pass is enough: nothing that it adds can put another out of range. */
#include "backend/passes/passes.h"

enum { JUMP_SIZE = 4, FAR_JUMP_SIZE = 8 }; /* at most, on any target that limits branch range */

/* The offset of each block by index, and after them the end. */
static int64_t *estimate_offsets(const MachineFunction *function, int jump_size) {
    int64_t *offsets = NEW_ARRAY(function->scratch, int64_t, function->blocks.count + 1);
    int64_t offset = 0;
    FOR_EACH_MACHINE_BLOCK (block, function) {
        FOR_EACH_MACHINE_INSTR (instr, block)
            offset += machine_get_opcode(function, instr->opcode)->size;
        if (block->last->effects & (EFFECT_BRANCHES | EFFECT_JUMPS)) offset += jump_size;
        if (machine_is_header(block)) offset += 1 << function->target->loop_alignment;
        offsets[block->index + 1] = offset;
    }
    return offsets;
}

void relax_branches(MachineFunction *function) {
    const Target *target = function->target;
    if (!target->branch_range) return;
    int count = function->blocks.count;
    const int64_t *offsets = estimate_offsets(function, JUMP_SIZE);
    if (offsets[count] < target->branch_range) return;
    if (offsets[count] >= target->jump_range / 2)
        offsets = estimate_offsets(function, FAR_JUMP_SIZE);

    MachineBlockArray order = {};
    for (int index = 0; index < count; index++) {
        MachineBlock *block = function->blocks.items[index];
        array_push(function->arena, &order, block);
        if (!(block->last->effects & (EFFECT_BRANCHES | EFFECT_JUMPS))) continue;
        int64_t to = offsets[machine_get_successor(block, 0)->index], from = offsets[index + 1];
        /* The terminator lies somewhere in its block's last few bytes. */
        int64_t distance = MAX(to - from, from - to) + 4 * FAR_JUMP_SIZE;
        if (block->last->opcode != MACHINE_JUMP && distance >= target->branch_range) {
            machine_invert_branch(function, block);
            block = machine_split_edge(function, block, 1);
            array_push(function->arena, &order, block);
        }
        block->jumps_far = distance >= target->jump_range;
    }
    machine_set_order(function, order);
}
