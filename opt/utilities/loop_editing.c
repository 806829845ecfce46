/* Splitting and unrolling copy a loop's blocks, and then update the edges and phis where the copies
 * meet. In LCSSA form, no other use needs updating. */
#include "opt/utilities/loop_editing.h"

#include <stdlib.h>

#include "ir/cfg.h"
#include "opt/analysis/match.h"
#include "support/fatal.h"

/* ---- Copying ---- */

static BlockArray get_live_blocks(Arena *scratch, const Loop *loop) {
    BlockArray blocks = {};
    FOR_EACH (block, loop->blocks)
        if (!block_is_erased(block)) array_push(scratch, &blocks, block);
    return blocks;
}

static void copy_blocks(Cloner *cloner, BlockArray blocks, Block *after, Loop *owner) {
    clone_blocks(cloner, blocks, after);
    FOR_EACH (block, blocks) loop_add_block(owner, cloner_get_block(cloner, block));
}

LoopCopy loop_copy(Arena *scratch, const Loop *loop) {
    Block *latch = loop_get_latch(loop), *preheader = loop_get_preheader(loop);
    LoopCopy copy = {.cloner = cloner_create(scratch, latch->function)};
    copy.preheader = block_create(latch->function, "preheader", latch);
    loop_add_block(loop->parent, copy.preheader);
    copy_blocks(&copy.cloner, get_live_blocks(scratch, loop), copy.preheader, loop->parent);
    copy.header = cloner_get_block(&copy.cloner, loop->header);
    copy.latch = cloner_get_block(&copy.cloner, latch);

    Builder builder = builder_at_end(copy.preheader);
    builder.line = preheader->last->line;
    build_jump(&builder, copy.header);
    FOR_EACH_PHI (phi, loop->header)
        phi_set_incoming(as_instr(cloner_get_value(&copy.cloner, &phi->value)), copy.preheader,
                         phi_get_incoming(phi, preheader));
    return copy;
}

Instr *loop_add_guard(Loop *loop, Value *condition, Block *otherwise) {
    Block *guard = loop_get_preheader(loop);
    loop_add_block(loop->parent, block_split_edge(guard, 0, "preheader"));
    block_add_branch(guard, condition, otherwise);
    block_swap_successors(guard);
    return guard->last;
}

/* ---- Splitting the range ---- */

bool loop_can_split(const CountedLoop *counted) {
    return !counted->may_overrun || is_power_of_two((uint64_t)llabs(counted->step));
}

/* Where the two loops of a split meet. */
typedef struct SplitJoin {
    Arena *arena;
    const Loop *loop;
    Block *guard, *exit, *block; /* reached from the guard, or through the first loop's exit */
    Map merged;                  /* by live-out value of the first loop: its phi in `block` */
} SplitJoin;

/* A phi for `if_skipped`, or else the live-out value `if_run` of the first loop. */
static Value *create_join_phi(SplitJoin *join, Value *if_skipped, Value *if_run, const char *name) {
    Value *closed = if_run;
    if (!loop_is_invariant(join->loop, if_run)) {
        Instr *exit_phi = phi_create(join->exit, if_run->type, name);
        instr_set_operand(exit_phi, 0, if_run);
        closed = &exit_phi->value;
    }
    Instr *phi = phi_create(join->block, if_run->type, name);
    phi_set_incoming(phi, join->guard, if_skipped);
    phi_set_incoming(phi, join->exit, closed);
    map_put(join->arena, &join->merged, value_get_key(if_run), &phi->value);
    return &phi->value;
}

/* The copy resumes where the original stopped. Returns the start of its induction variable. */
static Value *resume_phis(SplitJoin *join, const CountedLoop *counted, const LoopCopy *rest,
                          Value *end) {
    Value *position = end;
    if (!counted->never_wraps) position = create_join_phi(join, counted->start, end, end->name);
    FOR_EACH_PHI (phi, counted->loop->header) {
        Instr *copy = as_instr(cloner_get_value(&rest->cloner, &phi->value));
        Value *resumed =
            phi == counted->variable
                ? position
                : create_join_phi(join, phi_get_incoming(copy, rest->preheader),
                                  phi_get_incoming(phi, counted->latch), phi->value.name);
        phi_set_incoming(copy, rest->preheader, resumed);
    }
    map_put(join->arena, &join->merged, value_get_key(counted->next), position);
    return position;
}

/* If the copy is skipped, the original has run, since there is at least one iteration in total. */
static void forward_results(SplitJoin *join, const CountedLoop *counted) {
    FOR_EACH_PHI (phi, counted->exit) {
        Value *result = phi_get_incoming(phi, counted->latch);
        if (!loop_is_invariant(counted->loop, result)) {
            Value *merged = map_get(&join->merged, value_get_key(result));
            Value *zero = constant_zero(instr_get_module(phi), result->type);
            result = merged ? merged : create_join_phi(join, zero, result, phi->value.name);
        }
        phi_set_incoming(phi, join->block, result);
    }
}

static Block *create_sibling_block(const Loop *loop, const char *name, Block *after) {
    Block *block = block_create(after->function, name, after);
    loop_add_block(loop->parent, block);
    return block;
}

/* Makes the first loop stop when its variable reaches `end`, and brings `counted` up to date. */
static void set_loop_limit(CountedLoop *counted, Block *exit, Value *end, Value *trip_count) {
    Block *latch = counted->latch;
    counted->predicate = counted->step > 0 ? ICMP_SLT : ICMP_SGT;
    if (block_get_successor(latch, 0) != counted->loop->header) block_swap_successors(latch);
    Builder builder = builder_before(latch->last);
    instr_set_operand(latch->last, 0,
                      build_compare(&builder, counted->predicate, counted->next, end));
    counted->exit = exit;
    counted->limit = end;
    counted->preheader = loop_get_preheader(counted->loop);
    counted->never_wraps = counted->ends_at_limit = true;
    counted->may_overrun = false;
    counted->trip_count = (Polynomial){};
    int64_t number;
    counted->constant_trip_count = match_integer(trip_count, &number) ? (uint32_t)number : 0;
}

LoopCopy loop_split(Arena *scratch, CountedLoop *counted, Value *trip_count) {
    ASSERT(loop_can_split(counted));
    Loop *loop = block_get_loop(counted->loop->forest, counted->loop->header);
    Block *latch = counted->latch;
    Builder builder = builder_before(counted->preheader->last);
    Value *distance = build_with_integer(&builder, OP_MUL, trip_count, llabs(counted->step));
    Value *end =
        build_binary(&builder, counted->step > 0 ? OP_ADD : OP_SUB, counted->start, distance);
    Value *has_work = build_compare(&builder, counted->step > 0 ? ICMP_SLT : ICMP_SGT,
                                    counted->start, value_set_name(end, "split"));
    LoopCopy rest = loop_copy(scratch, loop);

    SplitJoin join = {.arena = scratch, .loop = loop, .guard = counted->preheader};
    join.exit = create_sibling_block(loop, "loop.exit", latch);
    join.block = create_sibling_block(loop, "loop.rest", join.exit);
    loop_add_guard(loop, has_work, join.block);
    builder_enter(&builder, join.exit);
    build_jump(&builder, join.block);
    int exit_index = block_get_successor_index(latch, counted->exit);
    const BranchProfile *profile = latch->profile;
    block_add_successor(latch, join.exit);

    Value *position = resume_phis(&join, counted, &rest, end);
    builder_enter(&builder, join.block);
    build_branch(&builder, build_compare(&builder, counted->predicate, position, counted->limit),
                 rest.preheader, counted->exit);
    forward_results(&join, counted);
    block_remove_successor(latch, exit_index);
    latch->profile = profile;
    set_loop_limit(counted, join.exit, end, trip_count);
    return rest;
}

/* ---- Unrolling ---- */

/* Copies the iteration that follows `previous`. Its latch still leads back to its own header. */
static Cloner copy_iteration(Loop *loop, BlockArray blocks, const Cloner *previous, Block *latch,
                             Block *after) {
    Cloner cloner = cloner_create(previous->arena, previous->function);
    FOR_EACH_PHI (phi, loop->header)
        cloner_substitute(&cloner, &phi->value,
                          cloner_get_value(previous, phi_get_incoming(phi, latch)));
    copy_blocks(&cloner, blocks, after, loop);
    return cloner;
}

/* Redirects the copy's back edge to the original header, with the copy's values. */
static void redirect_back_edge(const Loop *loop, Block *latch, const Cloner *copy) {
    Block *end = cloner_get_block(copy, latch);
    block_set_successor(end, block_get_successor_index(end, cloner_get_block(copy, loop->header)),
                        loop->header);
    FOR_EACH_PHI (phi, loop->header)
        phi_set_incoming(phi, end, cloner_get_value(copy, phi_get_incoming(phi, latch)));
}

/* Connects the latch of one iteration to the header of the next. */
static void chain_iterations(const Loop *loop, Block *latch, const Cloner *from, const Cloner *to,
                             bool drops_test) {
    Block *end = cloner_get_block(from, latch);
    int back = block_get_successor_index(end, cloner_get_block(from, loop->header));
    block_set_successor(end, back, cloner_get_block(to, loop->header));
    if (drops_test) block_keep_successor(end, back);
}

void loop_unroll(Arena *scratch, Loop *loop, int factor, bool drops_tests) {
    ASSERT(factor >= 1 && loop_get_latch(loop));
    if (factor == 1) return;
    Block *latch = loop_get_latch(loop);
    BlockArray blocks = get_live_blocks(scratch, loop);
    Cloner *copies = NEW_ARRAY(scratch, Cloner, factor);
    copies[0] = cloner_create(scratch, latch->function); /* the identity mapping */
    Block *after = latch;
    for (int i = 1; i < factor; i++) {
        copies[i] = copy_iteration(loop, blocks, &copies[i - 1], latch, after);
        after = cloner_get_block(&copies[i], array_last(&blocks));
    }
    redirect_back_edge(loop, latch, &copies[factor - 1]);
    for (int i = 1; i < factor; i++)
        chain_iterations(loop, latch, &copies[i - 1], &copies[i], drops_tests);
}

/* ---- Removing ---- */

void loop_remove_back_edge(const Loop *loop) {
    Block *latch = loop_get_latch(loop);
    ASSERT(latch->successors.count == 2);
    block_keep_successor(latch, block_get_successor(latch, 0) == loop->header);
    FOR_EACH_PHI (phi, loop->header) instr_replace(phi, instr_operand(phi, 0));
}

void loop_erase(const Loop *loop, Block *exit) {
    Block *preheader = loop_get_preheader(loop), *exiting = block_get_predecessor(exit, 0);
    block_set_successor(preheader, 0, exit);
    phis_copy_incoming(exit, exiting, preheader);
    FOR_EACH (block, loop->blocks)
        if (!block_is_erased(block)) block_erase(block);
}

/* ---- Profitability ---- */

void loop_mark_remainder(Block *latch, const Block *header) {
    if (latch->last->opcode != OP_BRANCH) return;
    latch->last->flags = FLAG_REMAINDER_LOOP |
                         (block_get_successor(latch, 0) == header ? FLAG_UNLIKELY : FLAG_LIKELY);
    function_note_change(latch->function);
}

bool loop_ends_at_mismatch(const Loop *loop) {
    FOR_EACH (block, loop->blocks) {
        if (block->last->opcode != OP_BRANCH) continue;
        const Instr *test = as_opcode(instr_operand(block->last, 0), OP_ICMP);
        if (!test || (test->predicate != ICMP_EQ && test->predicate != ICMP_NE)) continue;
        /* A run of zeros, or of any one value, may be long. */
        if (loop_is_invariant(loop, instr_operand(test, 0)) ||
            loop_is_invariant(loop, instr_operand(test, 1)))
            continue;
        if (!loop_contains(loop, block_get_successor(block, test->predicate == ICMP_EQ)))
            return true;
    }
    return false;
}

static bool depends_on_load(const Loop *loop, const Value *value, int depth) {
    if (depth == 0 || loop_is_invariant(loop, value)) return false;
    const Instr *instr = as_instr(value);
    if (!instr_is_pure(instr)) return instr->opcode == OP_LOAD;
    FOR_EACH_OPERAND (operand, instr)
        if (depends_on_load(loop, operand->value, depth - 1)) return true;
    return false;
}

bool loop_has_loaded_limit(const Loop *loop, const Value *limit) {
    enum { MAX_DEPTH = 5 };
    return loop->parent && depends_on_load(loop->parent, limit, MAX_DEPTH);
}

LoopSize loop_get_size(const Loop *loop) {
    LoopSize size = {};
    FOR_EACH (block, loop->blocks) {
        size.branch_count += block->successors.count > 1;
        FOR_EACH_INSTR (instr, block) {
            size.instr_count += instr->opcode != OP_PHI && instr->opcode != OP_JUMP;
            size.access_count += instr_get_address(instr) != nullptr;
            if (instr->opcode != OP_CALL) continue;
            size.call_count++;
            size.has_external_call |= instr_is_external_call(instr);
        }
    }
    return size;
}
