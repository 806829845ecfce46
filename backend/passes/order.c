/* The order that hoisting and allocation work in: reverse postorder, so that a definition comes
 * before its uses, with the likelier arm of a branch first, and with each loop's blocks contiguous
 * after its header. */
#include "backend/passes/passes.h"
#include "support/bitset.h"

typedef struct Visit {
    MachineBlock *block;
    int successors_done;
} Visit;

/* What is searched last comes first in reverse postorder. */
static MachineBlock *get_next_successor(const Visit *visit) {
    const MachineEdge *edges = visit->block->successors.items;
    int count = visit->block->successors.count;
    bool prefers_second = count == 2 && edges[1].probability > edges[0].probability;
    return edges[prefers_second ? visit->successors_done : count - 1 - visit->successors_done]
        .block;
}

static MachineBlockArray compute_postorder(const MachineFunction *function) {
    Arena *arena = function->scratch;
    BitSet visited = bitset_create(arena, function->block_count);
    MachineBlockArray order = {};
    ARRAY(Visit) stack = {};
    array_push(arena, &stack, (Visit){function->blocks.items[0], 0});
    while (stack.count) {
        Visit *visit = &array_last(&stack);
        if (visit->successors_done == visit->block->successors.count) {
            array_push(arena, &order, array_pop(&stack).block);
            continue;
        }
        MachineBlock *successor = get_next_successor(visit);
        visit->successors_done++;
        if (bitset_add(visited, successor->id)) array_push(arena, &stack, (Visit){successor, 0});
    }
    return order;
}

/* The code outside every loop is region 0. */
static int get_region(const MachineLoop *loop) {
    return loop ? 1 + loop->id : 0;
}

void order_blocks(MachineFunction *function) {
    MachineBlockArray blocks = compute_postorder(function);
    /* A header follows all the rest of its loop in postorder, so its loop's size is then known. */
    int *sizes = NEW_ARRAY(function->scratch, int, 1 + function->loop_count);
    FOR_EACH (block, blocks) {
        sizes[get_region(block->loop)]++;
        if (machine_is_header(block))
            sizes[get_region(block->loop->parent)] += sizes[get_region(block->loop)];
    }
    int *next_index = NEW_ARRAY(function->scratch, int, 1 + function->loop_count);
    MachineBlockArray order = {NEW_ARRAY(function->arena, MachineBlock *, blocks.count),
                               blocks.count, blocks.count};
    for (int i = blocks.count - 1; i >= 0; i--) {
        MachineBlock *block = blocks.items[i];
        int region = get_region(block->loop);
        if (machine_is_header(block)) {
            next_index[region] = next_index[get_region(block->loop->parent)];
            next_index[get_region(block->loop->parent)] += sizes[region];
        }
        order.items[next_index[region]++] = block;
    }
    machine_set_order(function, order);
}
