/* Sparse liveness. The textbook analysis walks backwards from each load through every block, which
 * takes time proportional to variables times blocks. This one steps from a use straight to the
 * nearest definition that dominates it, where a definition is a store or a possible phi. If that is
 * a phi, it is live, and its operands are further uses. */
#include "opt/classic/variable_liveness.h"

#include <stdlib.h>

/* A field holds if it equals the current generation, so none is cleared between variables. */
typedef struct BlockState {
    int has_store, is_join, is_live;
    const Instr *load; /* that makes the variable live */
} BlockState;

typedef struct Definition {
    Block *block;
    int preorder_index;
    int dominator_index; /* of the nearest definition that strictly dominates it, or -1 */
} Definition;

struct VariableLiveness {
    Arena *arena;
    const DominatorTree *tree;
    BlockArray *frontiers;
    BlockState *blocks; /* by block id */
    int generation;
    ARRAY(Definition) definitions;
    BlockArray worklist;
};

VariableLiveness *liveness_create(Arena *arena, const DominatorTree *tree, BlockArray *frontiers) {
    VariableLiveness *liveness = NEW(arena, VariableLiveness);
    *liveness = (VariableLiveness){.arena = arena, .tree = tree, .frontiers = frontiers};
    liveness->blocks = NEW_ARRAY(arena, BlockState, tree->function->block_count);
    return liveness;
}

static void add_definition(VariableLiveness *liveness, Block *block) {
    array_push(liveness->arena, &liveness->definitions,
               (Definition){block, liveness->tree->nodes[block->id].first, -1});
}

/* Lists the blocks of `stores` and their iterated dominance frontier. If the first store dominates
 * all `loads`, the variable is dead in the joins that this store does not dominate. */
static void find_definitions(VariableLiveness *liveness, InstrArray stores, InstrArray loads) {
    liveness->definitions.count = 0;
    FOR_EACH (store, stores) {
        liveness->blocks[store->block->id].has_store = liveness->generation;
        add_definition(liveness, store->block);
    }
    const Instr *first = stores.items[0];
    bool is_scoped = true;
    FOR_EACH (load, loads)
        is_scoped = is_scoped && value_dominates(liveness->tree, &first->value, load);
    FOR_EACH (definition, liveness->definitions) {
        FOR_EACH (join, liveness->frontiers[definition.block->id]) {
            BlockState *state = &liveness->blocks[join->id];
            if (state->is_join == liveness->generation) continue;
            if (is_scoped && !block_dominates(liveness->tree, first->block, join)) continue;
            state->is_join = liveness->generation;
            if (state->has_store != liveness->generation) add_definition(liveness, join);
        }
    }
}

static int compare_definitions(const void *a, const void *b) {
    return ((const Definition *)a)->preorder_index - ((const Definition *)b)->preorder_index;
}

/* The first definition that dominates `block` on the chain that starts at `index`, or -1. */
static int find_dominating(const VariableLiveness *liveness, int index, const Block *block) {
    const Definition *definitions = liveness->definitions.items;
    while (index >= 0 && !block_dominates(liveness->tree, definitions[index].block, block))
        index = definitions[index].dominator_index;
    return index;
}

static void mark_live_in(VariableLiveness *liveness, Block *join, const Instr *load) {
    BlockState *state = &liveness->blocks[join->id];
    if (state->is_live == liveness->generation) return;
    state->is_live = liveness->generation;
    state->load = load;
    array_push(liveness->arena, &liveness->worklist, join);
}

/* The value at the end of `block` comes from the nearest definition that dominates it. */
static void mark_live_out(VariableLiveness *liveness, const Block *block, const Instr *load) {
    const Definition *definitions = liveness->definitions.items;
    int low = 0, high = liveness->definitions.count;
    while (low < high) {
        int middle = (low + high) / 2;
        if (definitions[middle].preorder_index <= liveness->tree->nodes[block->id].first)
            low = middle + 1;
        else
            high = middle;
    }
    int index = find_dominating(liveness, low - 1, block);
    if (index < 0) return;
    Block *source = definitions[index].block;
    if (liveness->blocks[source->id].has_store != liveness->generation)
        mark_live_in(liveness, source, load);
}

void liveness_compute(VariableLiveness *liveness, InstrArray stores, InstrArray exposed_loads) {
    ASSERT(stores.count > 0);
    liveness->generation++;
    find_definitions(liveness, stores, exposed_loads);
    Definition *definitions = liveness->definitions.items;
    qsort(definitions, (size_t)liveness->definitions.count, sizeof(Definition),
          compare_definitions);
    for (int i = 0; i < liveness->definitions.count; i++)
        definitions[i].dominator_index = find_dominating(liveness, i - 1, definitions[i].block);

    FOR_EACH (load, exposed_loads) {
        const Block *dominator = block_get_dominator(liveness->tree, load->block);
        if (liveness->blocks[load->block->id].is_join == liveness->generation)
            mark_live_in(liveness, load->block, load);
        else if (dominator)
            mark_live_out(liveness, dominator, load);
    }
    while (liveness->worklist.count) {
        Block *join = array_pop(&liveness->worklist);
        FOR_EACH_PREDECESSOR (predecessor, join)
            mark_live_out(liveness, predecessor, liveness->blocks[join->id].load);
    }
}

const Instr *liveness_get_load(const VariableLiveness *liveness, const Block *join) {
    const BlockState *state = &liveness->blocks[join->id];
    return state->is_live == liveness->generation ? state->load : nullptr;
}
