/* Dead code elimination (DCE), by mark and sweep: keeps only what a side effect depends on.
 *
 *     while (i < n) { if (a[i]) x = x + 1; i = i + 1; }  return 0;      =>      return 0;
 *
 * Every instruction starts dead, so cycles of unused values are removed too. Aggressive DCE (ADCE;
 * Cytron and others, 1991) also starts branches dead. A branch is live only if a live instruction
 * is control dependent on it, or it selects the operand of a live phi. A dead branch becomes a jump
 * towards its post-dominator. A loop that may not terminate is kept, since that is observable. */
#include "ir/analysis/loops.h"
#include "ir/cfg.h"
#include "opt/analysis/control/postdominators.h"
#include "opt/analysis/control/termination.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/effects.h"
#include "support/bitset.h"

/* STATE_DEAD is provisional: the backward scan reached the instruction before any live user. */
enum { STATE_UNVISITED, STATE_DEAD, STATE_LIVE };

typedef struct Marker {
    PassContext *context;
    uint8_t *states; /* by value id */
    int dead_count;
    InstrArray worklist;
    /* Only for ADCE: */
    PostDominators *post_dominators;
    BitSet live_blocks;
} Marker;

static bool is_live(const Marker *marker, const Instr *instr) {
    return marker->states[instr->value.id] == STATE_LIVE;
}

static inline void mark_live(Marker *marker, Instr *instr) {
    if (marker->states[instr->value.id] == STATE_DEAD) {
        array_push(marker->context->scratch, &marker->worklist, instr);
        marker->dead_count--;
    }
    marker->states[instr->value.id] = STATE_LIVE;
}

static bool has_side_effect(const Marker *marker, const Instr *instr) {
    if (instr_is_terminator(instr))
        return !marker->post_dominators || !instr->block->successors.count;
    if (instr->flags & FLAG_PREFETCH) return true;
    if (instr->opcode != OP_CALL || instr_is_external_call(instr)) return instr_may_write(instr);
    return !effects_are_removable(call_get_effects(module_get_effects(marker->context), instr));
}

/* The branches on which a live block is control dependent are live. */
static void mark_block(Marker *marker, const Block *block) {
    if (!bitset_add(marker->live_blocks, block->id)) return;
    FOR_EACH (controller, marker->post_dominators->controlling_blocks[block->id])
        mark_live(marker, controller->last);
}

static void mark_dependences(Marker *marker, const Instr *instr) {
    FOR_EACH_OPERAND (operand, instr)
        if (as_instr(operand->value)) mark_live(marker, as_instr(operand->value));
    if (!marker->post_dominators) return;
    mark_block(marker, instr->block);
    if (instr->opcode == OP_PHI)
        FOR_EACH_PREDECESSOR (predecessor, instr->block) mark_live(marker, predecessor->last);
}

static void drain_worklist(Marker *marker) {
    while (marker->worklist.count) mark_dependences(marker, array_pop(&marker->worklist));
}

/* A backward scan visits most instructions after their users, without the worklist. Returns whether
 * any instruction is dead. */
static bool mark_function(Marker *marker, Function *function) {
    marker->states = NEW_ARRAY(marker->context->scratch, uint8_t, function->value_count);
    for (const Block *block = function->last_block; block; block = block->previous) {
        FOR_EACH_INSTR_BACKWARD (instr, block) {
            uint8_t *state = &marker->states[instr->value.id];
            *state =
                *state == STATE_LIVE || has_side_effect(marker, instr) ? STATE_LIVE : STATE_DEAD;
            if (*state == STATE_LIVE)
                mark_dependences(marker, instr);
            else
                marker->dead_count++;
        }
    }
    drain_worklist(marker);
    return marker->dead_count > 0;
}

static void sweep_function(const Marker *marker, Function *function) {
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            if (is_live(marker, instr) || instr == block->last) continue;
            if (instr->opcode == OP_CALL)
                REMARK(marker->context, &instr->value, "removed a call whose result is unused");
            instr_erase(instr);
        }
    }
}

void eliminate_dead_code(PassContext *context, Function *function) {
    Marker marker = {.context = context};
    if (mark_function(&marker, function)) sweep_function(&marker, function);
}

/* ---- Dead branches ---- */

/* Outer loops come first. Only a loop with a dead back edge needs a proof of termination. */
static void mark_nonterminating_loops(Marker *marker, Function *function) {
    LoopArray loops = function_get_loops(function)->loops;
    Ranges *ranges = function_get_ranges(marker->context, function);
    for (int i = loops.count - 1; i >= 0; i--) {
        const Loop *loop = loops.items[i];
        bool is_dead = false;
        FOR_EACH_PREDECESSOR (latch, loop->header)
            is_dead |= loop_contains(loop, latch) && !is_live(marker, latch->last);
        if (!is_dead || loop_always_terminates(ranges, loop)) continue;
        if (!bitset_has(marker->live_blocks, loop->header->id))
            REMARK(marker->context, &loop->header->last->value,
                   "kept a dead loop, because it may not terminate");
        FOR_EACH_PREDECESSOR (latch, loop->header)
            if (loop_contains(loop, latch)) mark_live(marker, latch->last);
        drain_worklist(marker);
    }
}

/* No path from `block` to its post-dominator has a live instruction, so any successor is correct.
 * Choosing the one of lowest rank cannot create an infinite loop. */
static void remove_branch(const Marker *marker, Block *block) {
    const int *ranks = marker->post_dominators->rank;
    int best = 0;
    for (int i = 1; i < block->successors.count; i++)
        if (ranks[block_get_successor(block, i)->id] < ranks[block_get_successor(block, best)->id])
            best = i;
    REMARK(marker->context, &block->last->value, "removed a branch on which nothing depends");
    block_keep_successor(block, best);
}

void eliminate_dead_branches(PassContext *context, Function *function) {
    Marker marker = {.context = context};
    if (function->entry->next && !function_get_loops(function)->is_irreducible)
        marker.post_dominators = post_dominators_compute(context->scratch, function);
    marker.live_blocks = bitset_create(context->scratch, function->block_count);
    if (!mark_function(&marker, function)) return;
    if (marker.post_dominators) mark_nonterminating_loops(&marker, function);
    sweep_function(&marker, function);
    FOR_EACH_BLOCK (block, function)
        if (block->successors.count > 1 && !is_live(&marker, block->last))
            remove_branch(&marker, block);
}
