/* Basic blocks and the edges between them. ir/cfg.h has the larger edits built on these.
 *
 * Every edge is recorded at both ends, and each end holds the index of the other, as in Go's
 * compiler. A phi's operands run parallel to its block's predecessors. So finding the phi operands
 * of an edge, or removing the edge, never searches, even in a block with ten thousand predecessors.
 * Two edges may join the same pair of blocks; their phi operands must then be equal. */
#pragma once

#include "ir/instr.h"

typedef struct Edge {
    Block *block; /* at the other end */
    int index;    /* of this edge in that block's list */
} Edge;

typedef ARRAY(Edge) EdgeArray;
typedef ARRAY(Block *) BlockArray;
typedef ARRAY(Instr *) InstrArray;
typedef ARRAY(Value *) ValueArray;

static constexpr int64_t MAX_PROFILE_COUNT = (int64_t)1 << 60;

/* What training runs measured at a branch or a switch. It affects only speed. It is immutable, so
 * copies of a block share it: its ratios are meaningful, and its absolute counts are not. */
typedef struct BranchProfile {
    int64_t total; /* positive */
    int64_t mispredictions;
    int64_t counts[]; /* by successor index */
} BranchProfile;

static inline int64_t profile_add_counts(int64_t a, int64_t b) {
    return MIN(a + b, MAX_PROFILE_COUNT);
}

struct Block {
    int id; /* dense within the function */
    bool needs_positions;
    const char *name;   /* a hint, as a value's is */
    Function *function; /* nullptr once erased */
    Block *previous, *next;
    Instr *first, *last; /* `last` is the terminator, once the block is complete */
    EdgeArray predecessors, successors;
    const BranchProfile *profile; /* may be nullptr; adding or removing a successor discards it */
};

/* Instructions lie in the arena in roughly their order. Prefetching ahead of a traversal avoids a
 * cache miss for each instruction of a function that is larger than the cache. */
static inline void instr_prefetch_beyond(const Instr *instr, ptrdiff_t direction) {
    enum { DISTANCE = 4096, LINE_BYTES = 64, LINES = 8 };
    for (ptrdiff_t line = 0; line < LINES; line++)
        __builtin_prefetch((const char *)instr + direction * DISTANCE + line * LINE_BYTES);
}

/* The body may erase or move the current instruction but not the next, and does not visit what it
 * inserts directly after the current one. */
#define FOR_EACH_INSTR(instr, block)                                                               \
    for (Instr *instr = (block)->first, *instr##_next;                                             \
         instr && (instr##_next = instr->next, true);                                              \
         instr_prefetch_beyond(instr, 1), instr = instr##_next)

#define FOR_EACH_INSTR_BACKWARD(instr, block)                                                      \
    for (Instr *instr = (block)->last, *instr##_next;                                              \
         instr && (instr##_next = instr->previous, true);                                          \
         instr_prefetch_beyond(instr, -1), instr = instr##_next)

#define FOR_EACH_PHI(phi, block)                                                                   \
    for (Instr *phi = (block)->first, *phi##_next;                                                 \
         phi && phi->opcode == OP_PHI && (phi##_next = phi->next, true); phi = phi##_next)

/* These visit a neighbour once for each edge. */
#define FOR_EACH_NEIGHBOUR(neighbour, edges)                                                       \
    for (int neighbour##_at = 0, neighbour##_go = 1;                                               \
         neighbour##_go && neighbour##_at < (edges).count;                                         \
         neighbour##_go = !neighbour##_go, neighbour##_at++)                                       \
        for (Block *neighbour = (edges).items[neighbour##_at].block; neighbour##_go;               \
             neighbour##_go = 0)
#define FOR_EACH_SUCCESSOR(successor, block) FOR_EACH_NEIGHBOUR (successor, (block)->successors)
#define FOR_EACH_PREDECESSOR(predecessor, block)                                                   \
    FOR_EACH_NEIGHBOUR (predecessor, (block)->predecessors)

static inline Block *block_get_successor(const Block *block, int index) {
    return block->successors.items[index].block;
}

static inline Block *block_get_predecessor(const Block *block, int index) {
    return block->predecessors.items[index].block;
}

/* nullptr unless exactly one edge enters the block, or leaves it. */
static inline Block *block_get_only_predecessor(const Block *block) {
    return block->predecessors.count == 1 ? block_get_predecessor(block, 0) : nullptr;
}

static inline Block *block_get_only_successor(const Block *block) {
    return block->successors.count == 1 ? block_get_successor(block, 0) : nullptr;
}

static inline bool block_is_erased(const Block *block) {
    return !block->function;
}

static inline bool block_is_terminated(const Block *block) {
    return block->last && instr_is_terminator(block->last);
}

static inline bool block_has_phis(const Block *block) {
    return block->first && block->first->opcode == OP_PHI;
}

Instr *block_get_first_non_phi(const Block *block);

/* The index of the first edge from `block` to `successor`, or -1. */
int block_get_successor_index(const Block *block, const Block *successor);

/* A new empty block, placed after `after`, or last if that is nullptr. The first is the entry,
 * which no edge may enter. The order of the others matters only when they are printed. */
Block *block_create(Function *function, const char *name, Block *after);
void block_move_after(Block *block, Block *after);

/* Erases its instructions and its outgoing edges. The caller removes any incoming edges. */
void block_erase(Block *block);

/* A new edge adds an undef operand to each phi of its target; phi_set_incoming replaces it. */
void block_add_successor(Block *block, Block *successor);
void block_set_successor(Block *block, int index, Block *successor);

/* The last successor takes the removed one's index. The caller updates the terminator. */
void block_remove_successor(Block *block, int index);

/* Exchanges the targets of a branch, with their hint and profile, but not its condition. */
void block_swap_successors(Block *block);

/* `counts` has one number for each successor. All arguments are from 0 to MAX_PROFILE_COUNT. If
 * every count is 0, the block has no profile. */
void block_set_profile(Block *block, const int64_t *counts, int64_t mispredictions);

/* Makes all edges that leave `from` leave `to` instead, with the same phi operands. */
void block_move_successors(Block *from, Block *to);

/* Splits successor edge `index` with a new block that contains only a jump, and returns it. */
Block *block_split_edge(Block *block, int index, const char *name);
