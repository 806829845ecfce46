/* Liveness by path exploration: from each use of a register, walk the edges backwards until its
 * definition, marking it live into each block visited.
 *
 * In SSA form this needs no iteration to a fixed point and no bit vector for each block, so the
 * work is proportional to the size of the result (Brandner and others, "Computing liveness sets for
 * SSA-form programs", 2011). A phi uses each operand at the end of the predecessor that it comes
 * from. */
#include "backend/mir/liveness.h"

/* In blocks that a register is live into. */
enum { BUDGET = 1 << 20, BUDGET_PER_REGISTER = 4, MIN_BLOCKS_PER_REGISTER = 8 };

/* A block that uses a register defined in another block. */
typedef struct UseBlock {
    MachineBlock *block;
    struct UseBlock *next;
} UseBlock;

static void add_use_block(Arena *arena, UseBlock **use_blocks, MachineBlock *block) {
    if (*use_blocks && (*use_blocks)->block == block) return;
    UseBlock *use = NEW(arena, UseBlock);
    *use = (UseBlock){block, *use_blocks};
    *use_blocks = use;
}

static void scan_block(Liveness *liveness, MachineBlock *block) {
    FOR_EACH_MACHINE_INSTR (instr, block) {
        FOR_EACH_MACHINE_OPERAND (operand, instr) {
            if (!operand_is_virtual(operand)) continue;
            liveness->reference_count[operand->id]++;
            if (operand_is_written(operand)) {
                liveness->defining_block[operand->id] = block;
                if (machine_is_constant(instr)) bitset_add(liveness->constants, operand->id);
            }
        }
    }
}

static void find_use_blocks(Arena *arena, const Liveness *liveness, UseBlock **use_blocks,
                            MachineBlock *block) {
    FOR_EACH_MACHINE_INSTR (instr, block) {
        for (int i = 0; i < instr->operand_count; i++) {
            const MachineOperand *operand = &instr->operands[i];
            if (!liveness_counts_use(liveness, instr, operand)) continue;
            MachineBlock *user =
                instr->opcode == MACHINE_PHI ? machine_get_predecessor(block, i - 1) : block;
            if (user != liveness->defining_block[operand->id])
                add_use_block(arena, &use_blocks[operand->id], user);
        }
    }
}

/* Registers are explored one at a time, so a block that has this one has it last. */
static inline void mark_live_in(Arena *arena, Liveness *liveness, Register id, MachineBlock *block,
                                MachineBlockArray *worklist) {
    IntArray *live_in = &liveness->live_in[block->id];
    if (block == liveness->defining_block[id] || (live_in->count && array_last(live_in) == id))
        return;
    array_push(arena, live_in, id);
    liveness->live_in_count[id]++;
    array_push(arena, worklist, block);
}

static Liveness compute_liveness(const MachineFunction *function) {
    Arena *arena = function->arena;
    int count = function->registers.count;
    Liveness liveness = {
        .live_in = NEW_ARRAY(arena, IntArray, function->block_count),
        .defining_block = NEW_ARRAY(arena, MachineBlock *, count),
        .reference_count = NEW_ARRAY(arena, int, count),
        .live_in_count = NEW_ARRAY(arena, int, count),
        .constants = bitset_create(arena, count),
        .over_budget = bitset_create(arena, count),
    };
    UseBlock **use_blocks = NEW_ARRAY(function->scratch, UseBlock *, count);
    FOR_EACH_MACHINE_BLOCK (block, function) scan_block(&liveness, block);
    FOR_EACH_MACHINE_BLOCK (block, function)
        find_use_blocks(function->scratch, &liveness, use_blocks, block);

    MachineBlockArray worklist = {};
    int64_t budget = BUDGET + (int64_t)BUDGET_PER_REGISTER * count;
    for (Register id = FIRST_VIRTUAL_REGISTER; id < count; id++) {
        for (const UseBlock *use = use_blocks[id]; use; use = use->next)
            mark_live_in(arena, &liveness, id, use->block, &worklist);
        while (worklist.count &&
               liveness.live_in_count[id] <= MAX(budget, MIN_BLOCKS_PER_REGISTER)) {
            const MachineBlock *block = array_pop(&worklist);
            FOR_EACH (edge, block->predecessors)
                mark_live_in(arena, &liveness, id, edge.block, &worklist);
        }
        if (worklist.count) bitset_add(liveness.over_budget, id);
        worklist.count = 0;
        budget -= liveness.live_in_count[id];
    }
    return liveness;
}

const Liveness *machine_get_liveness(MachineFunction *function) {
    if (!function->liveness) {
        function->liveness = NEW(function->arena, Liveness);
        *function->liveness = compute_liveness(function);
    }
    return function->liveness;
}
