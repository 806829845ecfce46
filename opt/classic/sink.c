/* Code sinking (partial dead code elimination): moves a computation to the paths that use it.
 *
 *     t = x * y;  int seen[64] = {};             if (n < 2) return 0;
 *     if (n < 2) return 0;  use(t, seen);   =>   t = x * y;  int seen[64] = {};  use(t, seen);
 *
 * A value may move to any block that dominates its uses. A load must also cross no write, and the
 * memset of a local array no other use of it. Nothing moves into a loop, or past a timer. */
#include "ir/analysis/frequency.h"
#include "opt/analysis/control/timers.h"
#include "opt/analysis/match.h"
#include "support/map.h"

enum { MAX_LEVELS = 32 };

static constexpr double MAX_FREQUENCY_RATIO = 0.9;

typedef struct Sinker {
    PassContext *context;
    const LoopForest *forest;
    double *frequencies;
    const TimerRegions *timers;
    int *calls_before; /* by rank: external calls in all earlier blocks */
    Map first_fills;   /* by alloca id: its first memset in reverse postorder */
} Sinker;

/* nullptr if it is over MAX_LEVELS above `a`, so that the cost does not grow with the depth. */
static Block *find_near_dominator(const DominatorTree *tree, Block *a, const Block *b) {
    for (int level = 0; a && level < MAX_LEVELS; level++, a = block_get_dominator(tree, a))
        if (block_dominates(tree, a, b)) return a;
    return nullptr;
}

/* The least frequent block on the dominator path from `instr` to `lowest`; nullptr if none
 * is less frequent. Sinking past an external call would make the operands live across it. */
static Block *choose_block(const Sinker *sinker, const Instr *instr, Block *lowest) {
    const Block *source = instr->block;
    const DominatorTree *tree = sinker->forest->dominators;
    Block *best = nullptr;
    double min_frequency = sinker->frequencies[source->id] * MAX_FREQUENCY_RATIO;
    int calls = sinker->calls_before[order_get_rank(tree->order, source) + 1];
    Block *block = lowest;
    for (int level = 0; block && block != source && level < MAX_LEVELS; level++) {
        const Loop *loop = block_get_loop(sinker->forest, block);
        if ((!loop || loop_contains(loop, source)) &&
            sinker->frequencies[block->id] <= min_frequency &&
            sinker->calls_before[order_get_rank(tree->order, block)] == calls &&
            !timer_may_separate(sinker->timers, instr, block->first)) {
            best = block;
            min_frequency = sinker->frequencies[block->id];
        }
        block = block_get_dominator(tree, block);
    }
    return best;
}

/* Raises `lowest` to dominate each use of `value` other than `instr`. For a memset, an address
 * is replaced by its own uses. Returns false if `instr` cannot move. */
static bool dominate_uses(const Sinker *sinker, const Instr *instr, const Value *value,
                          int address_depth, Block **lowest) {
    const DominatorTree *tree = sinker->forest->dominators;
    FOR_EACH_USE (use, value) {
        if (use->user == instr) continue;
        if (instr->opcode == OP_MEMSET && use->user->opcode == OP_ADDRESS) {
            if (address_depth == MAX_LEVELS ||
                !dominate_uses(sinker, instr, &use->user->value, address_depth + 1, lowest))
                return false;
            continue;
        }
        Block *block = use_get_block(use);
        *lowest = *lowest ? find_near_dominator(tree, *lowest, block) : block;
        if (!*lowest || *lowest == instr->block || !block_dominates(tree, instr->block, *lowest))
            return false;
    }
    return true;
}

/* `value` is the result of `instr`, or the alloca that it fills. */
static Block *find_target(const Sinker *sinker, const Instr *instr, const Value *value) {
    Block *lowest = nullptr;
    return dominate_uses(sinker, instr, value, 0, &lowest) ? choose_block(sinker, instr, lowest)
                                                           : nullptr;
}

/* No later memset dominates the first, so the uses of each array are visited only once. */
static bool is_first_fill(const Sinker *sinker, const Instr *instr) {
    const Instr *alloca =
        instr->opcode == OP_MEMSET ? as_opcode(instr_operand(instr, 0), OP_ALLOCA) : nullptr;
    return alloca && !block_get_loop(sinker->forest, instr->block) &&
           map_get(&sinker->first_fills, (uint64_t)alloca->value.id) == instr;
}

/* Backwards, so that an instruction's users have moved before it is considered. */
static void sink_from_block(const Sinker *sinker, Block *block) {
    bool is_written_after = false;
    FOR_EACH_INSTR_BACKWARD (instr, block) {
        if (instr_is_external_call(instr)) return;
        Block *target = nullptr;
        if (instr_is_pure(instr) || (instr->opcode == OP_LOAD && !is_written_after))
            target = find_target(sinker, instr, &instr->value);
        if (is_first_fill(sinker, instr))
            target = find_target(sinker, instr, instr_operand(instr, 0));
        is_written_after |= instr_may_write(instr);
        if (!target || (instr->opcode == OP_LOAD && block_get_only_predecessor(target) != block))
            continue;
        REMARK(sinker->context, &instr->value,
               "sunk to a less frequent block that dominates its uses");
        instr_move_before(instr, block_get_first_non_phi(target));
    }
}

static bool has_sinkable_phi_operand(const Loop *loop, Edge edge) {
    FOR_EACH_PHI (phi, edge.block) {
        const Instr *value = as_instr(instr_operand(phi, edge.index));
        if (value && instr_is_pure(value) && value_has_one_use(&value->value) &&
            loop_contains(loop, value->block))
            return true;
    }
    return false;
}

/* A value that is used only on one exit edge of a loop can sink there once that edge is split. */
static void split_exit_edges(Function *function) {
    const LoopForest *forest = function_get_loops(function);
    FOR_EACH (block, forest->dominators->order->blocks) {
        const Loop *loop = block_get_loop(forest, block);
        if (!loop || block->last->opcode != OP_BRANCH) continue;
        for (int i = 0; i < 2; i++) {
            Edge edge = block->successors.items[i];
            if (!loop_contains(loop, edge.block) && has_sinkable_phi_operand(loop, edge))
                block_split_edge(block, i, "loop.exit");
        }
    }
}

static void record_fill(Sinker *sinker, Instr *fill) {
    const Instr *alloca = as_opcode(instr_operand(fill, 0), OP_ALLOCA);
    if (alloca && !map_get(&sinker->first_fills, (uint64_t)alloca->value.id))
        map_put(sinker->context->scratch, &sinker->first_fills, (uint64_t)alloca->value.id, fill);
}

void sink_instructions(PassContext *context, Function *function) {
    if (!function->entry->next || function_get_loops(function)->is_irreducible) return;
    split_exit_edges(function);
    Sinker sinker = {.context = context,
                     .forest = function_get_loops(function),
                     .timers = timer_regions_compute(context, function),
                     .frequencies = estimate_block_frequencies(context->scratch, function)};
    BlockArray blocks = sinker.forest->dominators->order->blocks;
    sinker.calls_before = NEW_ARRAY(context->scratch, int, blocks.count + 1);
    for (int rank = 0; rank < blocks.count; rank++) {
        sinker.calls_before[rank + 1] = sinker.calls_before[rank];
        FOR_EACH_INSTR (instr, blocks.items[rank]) {
            sinker.calls_before[rank + 1] += instr_is_external_call(instr);
            if (instr->opcode == OP_MEMSET) record_fill(&sinker, instr);
        }
    }
    for (int rank = blocks.count - 1; rank >= 0; rank--)
        sink_from_block(&sinker, blocks.items[rank]);
}
