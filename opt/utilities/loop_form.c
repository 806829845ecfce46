/* Code hoisted from a loop goes to its preheader, and code sunk from it to a dedicated exit. With
 * one latch, each header phi has just an initial and a next value. In LCSSA form, a pass that
 * copies a loop has only the phis in its exits to update. */
#include "opt/utilities/loop_form.h"

#include "ir/cfg.h"
#include "ir/ssa_updater.h"

/* The edges into `block` from inside the loop, or those from outside it. */
static EdgeArray collect_edges_into(Arena *scratch, const Block *block, const Loop *loop,
                                    bool from_inside) {
    EdgeArray edges = {};
    FOR_EACH (edge, block->predecessors)
        if (loop_contains(loop, edge.block) == from_inside) array_push(scratch, &edges, edge);
    return edges;
}

static Loop *find_common_loop(Loop *loop, const Block *block) {
    while (loop && !loop_contains(loop, block)) loop = loop->parent;
    return loop;
}

static void create_dedicated_exits(Arena *scratch, Loop *loop) {
    Map seen = {};
    EdgeArray exits = loop_get_exit_edges(scratch, loop);
    FOR_EACH (edge, exits) {
        Block *exit = block_get_successor(edge.block, edge.index);
        if (exit->predecessors.count == 1 || map_get(&seen, (uint64_t)exit->id)) continue;
        EdgeArray exiting = collect_edges_into(scratch, exit, loop, true);
        if (exiting.count < exit->predecessors.count) {
            Loop *parent = find_common_loop(loop, exit);
            exit = block_split_predecessors(scratch, exiting, "loop.exit");
            loop_add_block(parent, exit);
        }
        map_put(scratch, &seen, (uint64_t)exit->id, exit);
    }
}

static void create_preheader_and_latch(Arena *scratch, Loop *loop) {
    if (!loop_get_preheader(loop)) {
        EdgeArray entering = collect_edges_into(scratch, loop->header, loop, false);
        loop_add_block(loop->parent, block_split_predecessors(scratch, entering, "preheader"));
    }
    if (!loop_get_latch(loop)) {
        EdgeArray back_edges = collect_edges_into(scratch, loop->header, loop, true);
        Block *latch = block_split_predecessors(scratch, back_edges, "latch");
        block_move_after(latch, array_last(&back_edges).block);
        loop_add_block(loop, latch);
    }
}

/* A new preheader or latch may be a shared exit of some other loop, so exits come last. Inner loops
 * go first: an inner loop's new exit may lie outside its parent loop, which then shares the old
 * one. */
void loops_normalise(Arena *scratch, Function *function) {
    LoopArray loops = function_get_loops(function)->loops;
    FOR_EACH (loop, loops) create_preheader_and_latch(scratch, loop);
    FOR_EACH (loop, loops) create_dedicated_exits(scratch, loop);
}

static bool has_dedicated_exits(const Loop *loop) {
    FOR_EACH (block, loop->blocks)
        FOR_EACH_SUCCESSOR (exit, block)
            if (!loop_contains(loop, exit))
                FOR_EACH_PREDECESSOR (predecessor, exit)
                    if (!loop_contains(loop, predecessor)) return false;
    return true;
}

bool loops_are_normalised(Function *function) {
    LoopArray loops = function_get_loops(function)->loops;
    FOR_EACH (loop, loops)
        if (!loop_get_preheader(loop) || !loop_get_latch(loop) || !has_dedicated_exits(loop))
            return false;
    return true;
}

static void insert_exit_phis(Arena *scratch, const Loop *loop, Instr *instr, EdgeArray *exits) {
    ARRAY(Use *) outside = {};
    FOR_EACH_USE (use, &instr->value)
        if (!loop_contains(loop, use_get_block(use))) array_push(scratch, &outside, use);
    if (!outside.count) return;
    if (!exits->count) *exits = loop_get_exit_edges(scratch, loop);

    SsaUpdater updater = ssa_updater_create(scratch, instr->value.type, instr->value.name);
    InstrArray phis = {};
    FOR_EACH (edge, *exits) {
        Block *exit = block_get_successor(edge.block, edge.index);
        bool is_first_edge = edge.block->successors.items[edge.index].index == 0;
        if (!is_first_edge || !block_dominates(loop->forest->dominators, instr->block, exit))
            continue;
        Instr *phi = phi_create(exit, instr->value.type, instr->value.name);
        FOR_EACH_OPERAND (operand, phi) use_set(operand, &instr->value);
        ssa_define(&updater, exit, &phi->value);
        array_push(scratch, &phis, phi);
    }
    /* Every path to a use passes one of the phis, so a single phi dominates them all. */
    FOR_EACH (use, outside) {
        if (phis.count == 1)
            use_set(use, &phis.items[0]->value);
        else
            ssa_rewrite_use(&updater, use);
    }
    FOR_EACH (phi, phis)
        if (value_is_unused(&phi->value)) instr_erase(phi);
}

void loop_form_lcssa(Arena *scratch, const Loop *loop) {
    EdgeArray exits = {};
    FOR_EACH (block, loop->blocks)
        FOR_EACH_INSTR (instr, block) insert_exit_phis(scratch, loop, instr, &exits);
}
