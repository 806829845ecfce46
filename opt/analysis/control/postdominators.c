/* After Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm", 2001, on the reversed
 * graph. Blocks are identified by rank; rank 0 is a virtual exit that follows the real ones. */
#include "opt/analysis/control/postdominators.h"

enum { UNRANKED = 0, UNKNOWN_PARENT = -1, STEPS_PER_BLOCK = 200 };

typedef struct Solver {
    Arena *arena;
    int *rank;
    Block **blocks; /* by rank */
    int count;      /* of ranks */
    int *parent;    /* by rank: the immediate post-dominator */
    int64_t steps_left;
} Solver;

/* Reverse postorder of the reversed graph, counting down. Returns the last rank assigned. */
static int assign_ranks(Solver *solver, Block *exit, int rank) {
    EdgeArray stack = {}; /* each block with the next predecessor to try */
    array_push(solver->arena, &stack, (Edge){exit, 0});
    while (stack.count) {
        Edge *top = &array_last(&stack);
        if (top->index == top->block->predecessors.count) {
            solver->rank[top->block->id] = --rank;
            solver->blocks[rank] = array_pop(&stack).block;
            continue;
        }
        Block *next = block_get_predecessor(top->block, top->index++);
        if (solver->rank[next->id] != UNRANKED) continue;
        solver->rank[next->id] = solver->count; /* on the stack */
        array_push(solver->arena, &stack, (Edge){next, 0});
    }
    return rank;
}

static int find_common_ancestor(Solver *solver, int a, int b) {
    for (; a != b; solver->steps_left--) {
        if (a > b)
            a = solver->parent[a];
        else
            b = solver->parent[b];
    }
    return a;
}

/* One iteration towards the fixed point. Returns whether any parent changed. */
static bool update_parents(Solver *solver) {
    bool changed = false;
    for (int rank = 1; rank < solver->count && solver->steps_left-- > 0; rank++) {
        const Block *block = solver->blocks[rank];
        int parent = block->successors.count ? UNKNOWN_PARENT : 0;
        FOR_EACH_SUCCESSOR (successor, block) {
            int other = solver->rank[successor->id];
            if (solver->parent[other] == UNKNOWN_PARENT) continue;
            parent = parent == UNKNOWN_PARENT ? other : find_common_ancestor(solver, parent, other);
        }
        changed |= solver->parent[rank] != parent;
        solver->parent[rank] = parent;
    }
    return changed;
}

static void add_control_dependences(Solver *solver, Block *block, BlockArray *controlling_blocks) {
    int post_dominator = solver->parent[solver->rank[block->id]];
    FOR_EACH_SUCCESSOR (successor, block)
        for (int rank = solver->rank[successor->id];
             rank != post_dominator && solver->steps_left-- > 0; rank = solver->parent[rank])
            array_push(solver->arena, &controlling_blocks[solver->blocks[rank]->id], block);
}

PostDominators *post_dominators_compute(Arena *arena, const Function *function) {
    Solver solver = {
        .arena = arena, .rank = NEW_ARRAY(arena, int, function->block_count), .count = 1};
    FOR_EACH_BLOCK (block, function) solver.count++;
    solver.blocks = NEW_ARRAY(arena, Block *, solver.count);
    solver.parent = NEW_ARRAY(arena, int, solver.count);
    solver.steps_left = (int64_t)STEPS_PER_BLOCK * solver.count;

    int lowest = solver.count;
    FOR_EACH_BLOCK (block, function)
        if (!block->successors.count) lowest = assign_ranks(&solver, block, lowest);
    if (lowest != 1) return nullptr;
    for (int rank = 1; rank < solver.count; rank++) solver.parent[rank] = UNKNOWN_PARENT;
    while (update_parents(&solver)) continue;

    PostDominators *post = NEW(arena, PostDominators);
    *post = (PostDominators){solver.rank, NEW_ARRAY(arena, BlockArray, function->block_count)};
    FOR_EACH_BLOCK (block, function)
        if (block->successors.count > 1)
            add_control_dependences(&solver, block, post->controlling_blocks);
    return solver.steps_left > 0 ? post : nullptr;
}
