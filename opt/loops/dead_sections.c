/* Dead store elimination for array sections: removes a write that a later loop overwrites.
 *
 *     while (i < n) t[i++] = 0;
 *     while (j < n) t[j] = f(j), j++;      =>      while (j < n) t[j] = f(j), j++;
 *
 * Every path from the dead write must reach the later store's nest, whose section must contain it
 * (sections.h). Nothing on the way may read the object, except what that store has already
 * rewritten. `adce` then removes the empty loop. */
#include "opt/analysis/control/timers.h"
#include "opt/analysis/loops/carried_memory.h"
#include "opt/analysis/memory/alias.h"
#include "opt/analysis/memory/sections.h"

/* For each write: the later stores that are tried, and the blocks between the two. */
enum { MAX_CANDIDATES = 4, MAX_BLOCKS = 64, MAX_TESTED_PAIRS = 200 };

typedef struct Overwrite {
    ScalarEvolution *scev;
    const Loop *scope;
    const Instr *store;
    Location object;
} Overwrite;

/* A timer is a barrier, as elsewhere. */
static bool may_observe(const Overwrite *overwrite, const Instr *instr) {
    PassContext *context = overwrite->scev->context;
    if (instr_may_call_timer(context, instr)) return true;
    return instr_may_read_location(context, instr, &overwrite->object) &&
           !(instr->opcode == OP_LOAD &&
             write_covers_read(overwrite->scev, overwrite->scope, overwrite->store, instr,
                               overwrite->object.object));
}

/* Visits the blocks from `start` to `end`, along successors or predecessors. Returns false if a
 * path leaves the iteration of the scope, or if an instruction may observe the object. */
static bool is_unobserved(const Overwrite *overwrite, const Block *start, const Block *end,
                          bool is_forward) {
    const Loop *scope = overwrite->scope;
    const Block *blocks[MAX_BLOCKS] = {start};
    for (int index = 0, count = 1; index < count; index++) {
        const Block *block = blocks[index];
        FOR_EACH_INSTR (instr, block)
            if (may_observe(overwrite, instr)) return false;
        if (block == end) continue;
        if (!block->successors.count) return false;
        FOR_EACH (edge, is_forward ? block->successors : block->predecessors) {
            if (is_forward && scope &&
                (edge.block == scope->header || !loop_contains(scope, edge.block)))
                return false;
            int position = 0;
            while (position < count && blocks[position] != edge.block) position++;
            if (position == MAX_BLOCKS) return false;
            if (position == count) blocks[count++] = edge.block;
        }
    }
    return true;
}

static bool is_overwritten(ScalarEvolution *scev, const Instr *write, const Instr *store,
                           Value *object) {
    const Loop *scope = find_common_loop(scev->forest, write->block, store->block);
    if (block_get_loop(scev->forest, store->block) == scope) return false;
    const Block *entry = section_find_cover(scev, scope, store, write, object);
    Overwrite overwrite = {scev, scope, store, location_create_unbounded(object)};
    return entry && is_unobserved(&overwrite, write->block, entry, true) &&
           is_unobserved(&overwrite, store->block, entry, false);
}

/* The object that a memset, or a store in a loop, writes; otherwise nullptr. */
static Value *get_written_object(const LoopForest *forest, const Instr *instr) {
    if (instr->opcode == OP_MEMSET) return pointer_get_object(instr_operand(instr, 0));
    return instr->opcode == OP_STORE && block_get_loop(forest, instr->block)
               ? pointer_get_object(instr_get_address(instr))
               : nullptr;
}

void eliminate_dead_sections(PassContext *context, Function *function) {
    const LoopForest *forest = function_get_loops(function);
    Map later_stores = {}; /* by object, the last in reverse postorder first */
    int pair_count = 0;
    BlockArray blocks = function_get_order(function)->blocks;
    for (int rank = blocks.count - 1; rank >= 0; rank--) {
        FOR_EACH_INSTR_BACKWARD (write, blocks.items[rank]) {
            Value *object = get_written_object(forest, write);
            if (!object) continue;
            InstrArray *stores = map_get(&later_stores, value_get_key(object));
            if (!stores) {
                stores = NEW(context->scratch, InstrArray);
                map_put(context->scratch, &later_stores, value_get_key(object), stores);
            }
            bool is_dead = false;
            for (int i = stores->count - 1; i >= MAX(0, stores->count - MAX_CANDIDATES); i--)
                is_dead = is_dead || (pair_count++ < MAX_TESTED_PAIRS &&
                                      is_overwritten(function_get_scev(context, function), write,
                                                     stores->items[i], object));
            if (is_dead) {
                REMARK(context, &write->value, "removed a write that a later loop overwrites");
                instr_erase(write);
            } else if (write->opcode == OP_STORE) {
                array_push(context->scratch, stores, write);
            }
        }
    }
}
