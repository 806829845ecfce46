/* Finding the loop forest. Headers are visited in postorder, so inner loops come first. From a
 * header's back edges a backward traversal adds each unassigned block to the loop, and makes each
 * loop that it reaches a child, until it reaches the header. */
#include "ir/analysis/loops.h"

/* While loops are being found, inner ones first, each header represents the whole of its loop.
 * `merged_into` is the union-find forest that maps a block to the header that represents it
 * (Tarjan, "Testing Flow Graph Reducibility", 1974). */
typedef struct LoopFinder {
    LoopForest *forest;
    Block **merged_into; /* by block id */
    BlockArray worklist;
} LoopFinder;

static Block *find_representative(LoopFinder *finder, Block *block) {
    Block *root = block;
    while (finder->merged_into[root->id]) root = finder->merged_into[root->id];
    while (block != root) {
        Block *next = finder->merged_into[block->id];
        finder->merged_into[block->id] = root;
        block = next;
    }
    return root;
}

static void push_back_edges(LoopFinder *finder, const Block *header) {
    LoopForest *forest = finder->forest;
    const BlockOrder *order = forest->dominators->order;
    FOR_EACH_PREDECESSOR (predecessor, header) {
        if (order_get_rank(order, predecessor) < order_get_rank(order, header)) continue;
        if (block_dominates(forest->dominators, header, predecessor))
            array_push(forest->arena, &finder->worklist, predecessor);
        else
            forest->is_irreducible = true;
    }
}

/* Traverses backwards from the back edges in the worklist, adding blocks and inner loops. */
static void discover_loop(LoopFinder *finder, Block *header) {
    LoopForest *forest = finder->forest;
    Loop *loop = NEW(forest->arena, Loop);
    *loop = (Loop){.forest = forest, .header = header};
    forest->innermost.items[header->id] = loop;
    while (finder->worklist.count) {
        Block *block = find_representative(finder, array_pop(&finder->worklist));
        if (block == header) continue;
        finder->merged_into[block->id] = header;
        Loop *inner = block_get_loop(forest, block);
        if (inner)
            inner->parent = loop;
        else
            forest->innermost.items[block->id] = loop;
        FOR_EACH_PREDECESSOR (predecessor, block)
            if (order_contains(forest->dominators->order, predecessor))
                array_push(forest->arena, &finder->worklist, predecessor);
    }
}

static void link_loops(LoopForest *forest) {
    FOR_EACH (block, forest->dominators->order->blocks) {
        Loop *loop = block_get_loop(forest, block);
        if (loop) loop->blocks.capacity++;
        if (!loop || loop->header != block) continue;
        loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
        LoopArray *siblings = loop->parent ? &loop->parent->children : &forest->roots;
        array_push(forest->arena, siblings, loop);
    }
}

/* Numbers the loops in postorder. Until a loop has its id, that field counts visited children. */
static void number_loops(LoopForest *forest, Loop *root) {
    root->first_inner_id = forest->loops.count;
    for (Loop *loop = root; loop;) {
        if (loop->id < loop->children.count) {
            loop = loop->children.items[loop->id++];
            loop->first_inner_id = forest->loops.count;
        } else {
            loop->id = forest->loops.count;
            array_push(forest->arena, &forest->loops, loop);
            loop = loop->parent;
        }
    }
}

/* An inner loop's blocks are a slice of its parent's, so the lists take linear space. Reverse
 * postorder may put the rest of an inner loop after the blocks that its exits lead to. Those blocks
 * are entered only from their own loop, so they can move up to follow their header.
 *
 * On entry, each list's capacity counts the blocks outside the loop's children. */
static void list_loop_blocks(LoopForest *forest) {
    FOR_EACH (loop, forest->loops)
        if (loop->parent) loop->parent->blocks.capacity += loop->blocks.capacity;
    FOR_EACH (root, forest->roots)
        root->blocks.items = NEW_ARRAY(forest->arena, Block *, root->blocks.capacity);
    FOR_EACH (block, forest->dominators->order->blocks) {
        Loop *loop = block_get_loop(forest, block);
        if (!loop) continue;
        if (loop->header == block && loop->parent) {
            BlockArray *outer = &loop->parent->blocks;
            loop->blocks.items = outer->items + outer->count;
            outer->count += loop->blocks.capacity;
        }
        loop->blocks.items[loop->blocks.count++] = block;
    }
}

LoopForest *function_get_loops(Function *function) {
    AnalysisCache *cache = function_get_analyses(function);
    if (cache->loops) return cache->loops;
    Arena *arena = &cache->arena;
    int ids = function->block_count;
    LoopForest *forest = NEW(arena, LoopForest);
    forest->arena = arena;
    forest->dominators = function_get_dominators(function);
    forest->innermost =
        (LoopArray){.items = NEW_ARRAY(arena, Loop *, ids), .count = ids, .capacity = ids};

    LoopFinder finder = {.forest = forest, .merged_into = NEW_ARRAY(arena, Block *, ids)};
    BlockArray blocks = forest->dominators->order->blocks;
    for (int i = blocks.count - 1; i > 0; i--) {
        push_back_edges(&finder, blocks.items[i]);
        if (finder.worklist.count) discover_loop(&finder, blocks.items[i]);
    }
    link_loops(forest);
    FOR_EACH (root, forest->roots) number_loops(forest, root);
    list_loop_blocks(forest);
    return cache->loops = forest;
}

bool loop_has_invariant_operands(const Loop *loop, const Instr *instr) {
    FOR_EACH_OPERAND (operand, instr)
        if (!loop_is_invariant(loop, operand->value)) return false;
    return true;
}

/* The source of the only edge to the header from inside the loop, or from outside it. */
static Block *find_only_header_predecessor(const Loop *loop, bool is_inside) {
    Block *found = nullptr;
    FOR_EACH_PREDECESSOR (predecessor, loop->header) {
        if (loop_contains(loop, predecessor) != is_inside) continue;
        if (found) return nullptr;
        found = predecessor;
    }
    return found;
}

Block *loop_get_preheader(const Loop *loop) {
    Block *entering = find_only_header_predecessor(loop, false);
    return entering && block_get_only_successor(entering) ? entering : nullptr;
}

Block *loop_get_latch(const Loop *loop) {
    return find_only_header_predecessor(loop, true);
}

EdgeArray loop_get_exit_edges(Arena *arena, const Loop *loop) {
    EdgeArray exits = {};
    FOR_EACH (block, loop->blocks)
        for (int i = 0; i < block->successors.count; i++)
            if (!loop_contains(loop, block_get_successor(block, i)))
                array_push(arena, &exits, (Edge){block, i});
    return exits;
}

void loop_add_block(Loop *loop, Block *block) {
    if (!loop) return;
    LoopForest *forest = loop->forest;
    while (forest->innermost.count <= block->id)
        array_push(forest->arena, &forest->innermost, nullptr);
    forest->innermost.items[block->id] = loop;
    for (; loop; loop = loop->parent) array_push(forest->arena, &loop->blocks, block);
}
