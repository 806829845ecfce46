/* Dominators by the Semi-NCA algorithm (Georgiadis, Tarjan and Werneck, "Finding Dominators in
 * Practice", 2006). The simpler iterative algorithm is quadratic on a long `&&` chain.
 *
 * Number the blocks in depth-first order. A block's semidominator is the lowest-numbered block with
 * a path to it that passes only through blocks numbered above it. Its immediate dominator is then
 * the nearest ancestor of its search-tree parent, in the dominator tree built so far, whose number
 * is no more than that. */
#include "ir/analysis/dominators.h"

/* Vertices are indexed by depth-first number, and refer to each other by it. */
typedef struct Vertex {
    Block *block;
    int visited_count; /* of its successors */
    int dominator;     /* at first the search-tree parent */
    int semidominator;
    int ancestor; /* in the search tree, after path compression */
    int minimum;  /* the minimum semidominator from here up to, but not including, `ancestor` */
} Vertex;

typedef struct Search {
    Vertex *vertices;
    int count;
    int *number; /* by block id */
    int *path;
} Search;

static int add_vertex(Search *search, Block *block, int parent) {
    int number = search->number[block->id] = search->count++;
    search->vertices[number] = (Vertex){.block = block,
                                        .dominator = parent,
                                        .semidominator = number,
                                        .ancestor = parent,
                                        .minimum = number};
    return number;
}

/* The entry, the only block that keeps number 0, is never a successor. */
static void number_depth_first(Search *search, Block *entry) {
    for (int current = add_vertex(search, entry, -1); current >= 0;) {
        Vertex *vertex = &search->vertices[current];
        if (vertex->visited_count == vertex->block->successors.count) {
            current = vertex->dominator;
            continue;
        }
        Block *successor = block_get_successor(vertex->block, vertex->visited_count++);
        if (search->number[successor->id] == 0) current = add_vertex(search, successor, current);
    }
}

/* The minimum semidominator among `start` and its ancestors numbered above `bound`. Path
 * compression keeps the whole computation nearly linear. */
static int find_min_semidominator(Search *search, int start, int bound) {
    Vertex *vertices = search->vertices;
    int length = 0;
    for (int at = start; vertices[at].ancestor > bound; at = vertices[at].ancestor)
        search->path[length++] = at;
    while (length) {
        Vertex *vertex = &vertices[search->path[--length]], *above = &vertices[vertex->ancestor];
        vertex->minimum = MIN(vertex->minimum, above->minimum);
        vertex->ancestor = above->ancestor;
    }
    return vertices[start].minimum;
}

static void find_semidominators(Search *search, const BlockOrder *order) {
    for (int number = search->count - 1; number > 0; number--) {
        Vertex *vertex = &search->vertices[number];
        FOR_EACH_PREDECESSOR (predecessor, vertex->block) {
            if (!order_contains(order, predecessor)) continue;
            int from = search->number[predecessor->id];
            int candidate = from <= number ? from : find_min_semidominator(search, from, number);
            vertex->semidominator = MIN(vertex->semidominator, candidate);
        }
        vertex->minimum = vertex->semidominator;
    }
}

static void find_dominators(Search *search, DominatorTree *tree) {
    for (int number = 1; number < search->count; number++) {
        Vertex *vertex = &search->vertices[number];
        while (vertex->dominator > vertex->semidominator)
            vertex->dominator = search->vertices[vertex->dominator].dominator;
        tree->nodes[vertex->block->id].parent = search->vertices[vertex->dominator].block;
    }
}

/* Gives each subtree a range of the preorder, which makes a dominance test two comparisons. */
static void lay_out_tree(DominatorTree *tree, int *next_free) {
    BlockArray blocks = tree->order->blocks;
    for (int i = blocks.count - 1; i >= 0; i--) {
        DominatorNode *node = &tree->nodes[blocks.items[i]->id];
        node->size++;
        if (node->parent) tree->nodes[node->parent->id].size += node->size;
    }
    FOR_EACH (block, blocks) {
        DominatorNode *node = &tree->nodes[block->id];
        if (node->parent) {
            node->depth = tree->nodes[node->parent->id].depth + 1;
            node->first = next_free[node->parent->id];
            next_free[node->parent->id] += node->size;
        }
        next_free[block->id] = node->first + 1;
        tree->preorder.items[node->first] = block;
    }
}

const DominatorTree *function_get_dominators(Function *function) {
    AnalysisCache *cache = function_get_analyses(function);
    if (cache->dominators) return cache->dominators;
    Arena *arena = &cache->arena;
    DominatorTree *tree = NEW(arena, DominatorTree);
    tree->function = function;
    tree->added_edge_count = function->added_edge_count;
    tree->order = function_get_order(function);
    int ids = function->block_count, count = tree->order->blocks.count;
    tree->nodes = NEW_ARRAY(arena, DominatorNode, ids);
    tree->preorder =
        (BlockArray){.items = NEW_ARRAY(arena, Block *, count), .count = count, .capacity = count};

    ArenaMark mark = arena_mark(arena);
    Search search = {.vertices = NEW_ARRAY(arena, Vertex, count),
                     .number = NEW_ARRAY(arena, int, ids),
                     .path = NEW_ARRAY(arena, int, count)};
    number_depth_first(&search, function->entry);
    find_semidominators(&search, tree->order);
    find_dominators(&search, tree);
    lay_out_tree(tree, NEW_ARRAY(arena, int, ids));
    arena_release(arena, mark);
    return cache->dominators = tree;
}

bool value_dominates(const DominatorTree *tree, const Value *value, const Instr *instr) {
    const Instr *definition = as_instr(value);
    if (!definition) return true;
    if (definition->block == instr->block) return instr_comes_before(definition, instr);
    return block_dominates(tree, definition->block, instr->block);
}

Block *find_common_dominator(const DominatorTree *tree, Block *a, const Block *b) {
    while (a && !block_dominates(tree, a, b)) a = block_get_dominator(tree, a);
    return a;
}

/* After Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm", 2001: a join is in the
 * frontier of each of its predecessors, and of their dominators up to the join's own. */
BlockArray *compute_dominance_frontiers(Arena *arena, const DominatorTree *tree) {
    BlockArray *frontiers = NEW_ARRAY(arena, BlockArray, tree->order->rank_count);
    FOR_EACH (join, tree->order->blocks) {
        FOR_EACH_PREDECESSOR (runner, join) {
            if (!order_contains(tree->order, runner)) continue;
            for (; runner != block_get_dominator(tree, join);
                 runner = block_get_dominator(tree, runner)) {
                BlockArray *frontier = &frontiers[runner->id];
                if (frontier->count && array_last(frontier) == join) break; /* already visited */
                array_push(arena, frontier, join);
            }
        }
    }
    return frontiers;
}
