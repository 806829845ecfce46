/* Loop rotation, or inversion: moves a loop's test from its top to its bottom.
 *
 *     while (i < n) body;    =>    if (i < n) do body; while (i < n);
 *
 * An iteration then takes one branch instead of two. More important, the preheader now runs only if
 * the body will, so code can be hoisted there even if it might trap.
 *
 * The first execution of the header is copied in front of the loop, as a guard, and every later
 * one then ends an iteration. The same instructions run in the same order. */
#include "ir/cfg.h"
#include "ir/ssa_updater.h"
#include "opt/utilities/loop_editing.h"

enum { MAX_HEADER_INSTRS = 40, MAX_LATCH_INSTRS = 3, SHORT_TEST_INSTRS = 6 };

static bool is_exiting_block(const Loop *loop, const Block *block) {
    return block->last->opcode == OP_BRANCH &&
           (!loop_contains(loop, block_get_successor(block, 0)) ||
            !loop_contains(loop, block_get_successor(block, 1)));
}

static int count_body_instrs(const Block *block) {
    int count = 0;
    for (const Instr *instr = block_get_first_non_phi(block); instr != block->last;
         instr = instr->next)
        count++;
    return count;
}

/* `if (done) break; i = i + 1;` is already tested at the bottom, if the increment moves above the
 * test. It is pure, so it can be executed speculatively. */
static bool fold_latch(const Loop *loop, Block *latch) {
    Block *exiting = block_get_only_predecessor(latch);
    if (!exiting || block_get_loop(loop->forest, exiting) != loop ||
        !is_exiting_block(loop, exiting))
        return false;
    if (block_has_phis(latch) || count_body_instrs(latch) > MAX_LATCH_INSTRS) return false;
    for (const Instr *instr = latch->first; instr != latch->last; instr = instr->next)
        if (!instr_is_pure(instr) || instr_may_trap(instr)) return false;

    while (latch->first != latch->last) instr_move_before(latch->first, exiting->last);
    block_set_successor(exiting, block_get_successor_index(exiting, latch), loop->header);
    phis_copy_incoming(loop->header, latch, exiting);
    block_erase(latch);
    return true;
}

/* Each value of the header has a clone in the guard, and a use needs whichever ran last. The
 * body's first block dominates the rest of the loop, so uses there need no search. */
static void update_ssa(const Cloner *cloner, const Loop *loop, const Block *guard) {
    Block *header = loop->header;
    Block *body = block_get_successor(header, loop_contains(loop, block_get_successor(header, 1)));
    FOR_EACH_INSTR (instr, header) {
        ARRAY(Use *) uses = {};
        FOR_EACH_USE (use, &instr->value)
            if (use_get_block(use) != header) array_push(cloner->arena, &uses, use);
        if (!uses.count) continue;
        SsaUpdater updater =
            ssa_updater_create(cloner->arena, instr->value.type, instr->value.name);
        ssa_define(&updater, header, &instr->value);
        ssa_define(&updater, guard, cloner_get_value(cloner, &instr->value));
        FOR_EACH (use, uses) {
            if (loop_contains(loop, use_get_block(use)))
                use_set(use, ssa_get_value_at_start(&updater, body));
            else
                ssa_rewrite_use(&updater, use);
        }
    }
}

/* Divides the header's profile between the guard and the latch. A loop that usually continues is
 * assumed to be entered more often still. */
static void split_profile(const Loop *loop, Block *guard) {
    const BranchProfile *profile = guard->profile = loop->header->profile;
    int exit_index = loop_contains(loop, block_get_successor(loop->header, 0));
    if (!profile || !profile->counts[exit_index]) return;
    int64_t exits = profile->counts[exit_index], iterations = profile->counts[!exit_index];
    double exit_rate = (double)exits / (double)profile->total;
    int64_t skips = MAX((int64_t)((double)exits * exit_rate * exit_rate), exits - iterations);
    int64_t counts[2], entries = MAX(exits - skips, 0);
    counts[exit_index] = exits - entries;
    counts[!exit_index] = entries;
    block_set_profile(guard, counts, MIN(MIN(counts[0], counts[1]), profile->mispredictions));
    counts[exit_index] = entries;
    counts[!exit_index] = iterations - entries;
    block_set_profile(loop->header, counts, MIN(profile->mispredictions, entries));
}

static void copy_header(Arena *scratch, const Loop *loop) {
    Block *header = loop->header, *guard = loop_get_preheader(loop);
    Cloner cloner = cloner_create(scratch, header->function);
    FOR_EACH_PHI (phi, header)
        cloner_substitute(&cloner, &phi->value, phi_get_incoming(phi, guard));
    instr_erase(guard->last);
    Builder builder = builder_at_end(guard);
    for (Instr *instr = block_get_first_non_phi(header); instr != header->last; instr = instr->next)
        clone_instr(&cloner, &builder, instr);

    builder.line = header->last->line;
    build_branch(&builder, cloner_get_value(&cloner, instr_operand(header->last, 0)),
                 block_get_successor(header, 0), block_get_successor(header, 1));
    split_profile(loop, guard);
    FOR_EACH_SUCCESSOR (successor, header)
        FOR_EACH_PHI (phi, successor)
            phi_set_incoming(phi, guard, cloner_get_value(&cloner, phi_get_incoming(phi, header)));
    update_ssa(&cloner, loop, guard);
}

/* The body's first block becomes the header, so it must not be a join or an inner loop's header. */
static void split_body_edge(Loop *loop) {
    int inside = loop_contains(loop, block_get_successor(loop->header, 1));
    if (block_get_successor(loop->header, inside)->predecessors.count > 1)
        loop_add_block(loop, block_split_edge(loop->header, inside, "body"));
}

static void rotate_loop(PassContext *context, Loop *loop) {
    Block *header = loop->header, *latch = loop_get_latch(loop);
    if (!latch || !loop_get_preheader(loop) || latch->last->opcode != OP_JUMP) return;
    /* Where both are possible, prefer the header's test, which usually gives the trip count. */
    bool tests_at_top = is_exiting_block(loop, header);
    bool is_mostly_header =
        block_get_only_predecessor(latch) == header &&
        (count_body_instrs(header) > SHORT_TEST_INSTRS || count_body_instrs(latch) == 0);
    if ((!tests_at_top || is_mostly_header) && fold_latch(loop, latch)) return;
    if (!tests_at_top) return;
    if (count_body_instrs(header) > MAX_HEADER_INSTRS) {
        REMARK(context, &header->last->value, "loop not rotated: its header is too large to copy");
        return;
    }
    REMARK(context, &header->last->value, "loop rotated: its test is now at the bottom");
    split_body_edge(loop);
    copy_header(context->scratch, loop);
    block_move_after(header, latch);
}

void rotate_loops(PassContext *context, Function *function) {
    LoopArray loops = function_get_loops(function)->loops;
    FOR_EACH (loop, loops) rotate_loop(context, loop);
}
