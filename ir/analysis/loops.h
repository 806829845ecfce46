/* Natural loops. An edge to a block that dominates its source is a back edge; its target is a
 * loop's header, and the loop is all that can reach such an edge without passing the header.
 * Loops are nested or disjoint. A cycle with two entries (irreducible) is not a loop. */
#pragma once

#include "ir/analysis/dominators.h"

typedef struct Loop Loop;
typedef struct LoopForest LoopForest;
typedef ARRAY(Loop *) LoopArray;

struct Loop {
    LoopForest *forest;
    int id;    /* its index in forest->loops */
    int depth; /* 1 for an outermost loop */
    Block *header;
    Loop *parent;
    LoopArray children; /* in program order */
    /* In reverse postorder, so the header is first; but each inner loop's are all together. */
    BlockArray blocks;
    int first_inner_id; /* the loops within it have the ids from this up to its own */
};

struct LoopForest {
    Arena *arena;
    const DominatorTree *dominators;
    LoopArray loops; /* inner before outer, and otherwise in program order */
    LoopArray roots;
    LoopArray innermost; /* by block id */
    bool is_irreducible; /* the function has a cycle that is not a loop */
};

/* Cached until an edge changes; an old result stays readable until the end of the pass, so a pass
 * can work through one forest while it transforms the loops in it. */
LoopForest *function_get_loops(Function *function);

/* The innermost loop around the block, or nullptr. */
static inline Loop *block_get_loop(const LoopForest *forest, const Block *block) {
    return block->id < forest->innermost.count ? forest->innermost.items[block->id] : nullptr;
}

static inline int block_get_loop_depth(const LoopForest *forest, const Block *block) {
    const Loop *loop = block_get_loop(forest, block);
    return loop ? loop->depth : 0;
}

/* A loop encloses itself. `inner` may be nullptr. */
static inline bool loop_encloses(const Loop *loop, const Loop *inner) {
    return inner && loop->first_inner_id <= inner->id && inner->id <= loop->id;
}

static inline bool loop_contains(const Loop *loop, const Block *block) {
    return loop_encloses(loop, block_get_loop(loop->forest, block));
}

/* Whether the value is computed outside the loop. */
static inline bool loop_is_invariant(const Loop *loop, const Value *value) {
    return !as_instr(value) || !loop_contains(loop, as_instr(value)->block);
}

bool loop_has_invariant_operands(const Loop *loop, const Instr *instr);

/* The one block outside that leads to the header, if it leads nowhere else; otherwise nullptr. */
Block *loop_get_preheader(const Loop *loop);

/* The source of the back edge, if there is only one; otherwise nullptr. */
Block *loop_get_latch(const Loop *loop);

/* Each edge that leaves the loop, as the block inside and the index of its successor. */
EdgeArray loop_get_exit_edges(Arena *arena, const Loop *loop);

/* Records that a new block belongs to `loop`, which may be nullptr, and to those around it. It goes
 * last in their `blocks`. The dominator tree is not updated. */
void loop_add_block(Loop *loop, Block *block);
