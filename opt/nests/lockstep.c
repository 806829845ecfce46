/* Partitions a loop into segments, finds the varying values, and tests the dependences. The second
 * step is divergence analysis (Karrenberg and Hack, "Whole-Function Vectorization", 2011). */
#include "opt/nests/lockstep.h"

#include "ir/cfg.h"
#include "opt/analysis/loops/must_execute.h"
#include "opt/analysis/match.h"

static constexpr int MAX_BLOCKS = 64;

/* ---- Segments ---- */

static bool is_shared_loop(const Lockstep *lockstep, const Loop *loop) {
    return !lockstep->shared_loop || loop == lockstep->shared_loop || loop == lockstep->loop;
}

static bool is_back_edge(const LoopForest *forest, const Block *from, const Block *to) {
    const Loop *loop = block_get_loop(forest, to);
    return loop && loop->header == to && loop_contains(loop, from);
}

/* The index in the loop's blocks of the exit of the smallest single-entry single-exit region that
 * starts at index `start` and holds no shared control flow; -1 if there is none. Such a region is
 * contiguous in reverse postorder. */
static int find_region_exit(const Lockstep *lockstep, int start) {
    const LoopForest *forest = lockstep->loop->forest;
    BlockArray blocks = lockstep->loop->blocks;
    const Loop *loop = block_get_loop(forest, blocks.items[start]);
    int open_edge_count = 0;
    for (int i = start; i + 1 < blocks.count; i++) {
        const Block *block = blocks.items[i], *next = blocks.items[i + 1];
        FOR_EACH_SUCCESSOR (successor, block) {
            const Loop *target = block_get_loop(forest, successor);
            if (!loop_encloses(loop, target) ||
                (target->header == successor && is_shared_loop(lockstep, target)))
                return -1;
            open_edge_count += !is_back_edge(forest, block, successor);
        }
        FOR_EACH_PREDECESSOR (predecessor, next) {
            if (!loop_contains(loop, predecessor) ||
                !block_dominates(forest->dominators, blocks.items[start], predecessor))
                return -1;
            open_edge_count -= !is_back_edge(forest, predecessor, next);
        }
        if (open_edge_count == 0 && block_get_loop(forest, next) == loop) return i + 1;
    }
    return -1;
}

static bool exits_only_at_latch(Arena *arena, const Loop *loop) {
    EdgeArray exits = loop_get_exit_edges(arena, loop);
    return exits.count == 1 && exits.items[0].block == loop_get_latch(loop);
}

/* A segment is a maximal sequence of such regions. */
static bool find_segments(Lockstep *lockstep) {
    Arena *arena = lockstep->arena;
    BlockArray blocks = lockstep->loop->blocks;
    for (int i = 0; i < blocks.count;) {
        Loop *loop = block_get_loop(lockstep->loop->forest, blocks.items[i]);
        if (!is_shared_loop(lockstep, loop) ||
            (loop->header == blocks.items[i] && !exits_only_at_latch(arena, loop)))
            return lockstep_reject(lockstep, "an inner loop has an early exit");
        Segment *segment = NEW(arena, Segment);
        *segment = (Segment){.index = lockstep->segments.count, .loop = loop};
        array_push(arena, &lockstep->segments, segment);
        for (int last = i; last >= 0; last = find_region_exit(lockstep, last)) {
            map_put(arena, &lockstep->unconditional, (uint64_t)blocks.items[last]->id, segment);
            for (; i <= last; i++) {
                array_push(arena, &segment->blocks, blocks.items[i]);
                map_put(arena, &lockstep->segment_by_block, (uint64_t)blocks.items[i]->id, segment);
            }
        }
    }
    return true;
}

Segment *lockstep_get_owner(const Lockstep *lockstep, const Value *value) {
    const Instr *instr = as_instr(value);
    Segment *segment = instr ? lockstep_get_segment(lockstep, instr->block) : nullptr;
    bool is_shared = segment && instr->opcode == OP_PHI && instr->block == segment->blocks.items[0];
    return is_shared ? nullptr : segment;
}

void segment_detach(Segment *segment) {
    Block **first = &segment->blocks.items[0];
    *first = block_split_before(block_get_first_non_phi(*first), "lane");
    loop_add_block(segment->loop, *first);
    loop_add_block(segment->loop,
                   block_split_before(array_last(&segment->blocks)->last, "lanes.end"));
}

/* ---- Divergence ---- */

bool lockstep_add_induction(Lockstep *lockstep, Instr *phi) {
    Value *next = phi_get_incoming(phi, lockstep->counted.latch);
    Value *step = match_other_operand(next, OP_ADD, &phi->value);
    if (!step || !loop_is_invariant(lockstep->loop, step)) return false;
    Value *start = phi_get_incoming(phi, loop_get_preheader(lockstep->loop));
    array_push(lockstep->arena, &lockstep->inductions, (Induction){phi, start, next, step});
    return true;
}

bool lockstep_is_lane_phi(const Lockstep *lockstep, const Value *value) {
    return lockstep_is_varying(lockstep, value) && !lockstep_get_owner(lockstep, value) &&
           !lockstep_is_carried(lockstep, value) &&
           as_instr(value)->block != lockstep->loop->header;
}

void lockstep_mark_varying(Lockstep *lockstep, Instr *instr) {
    if (lockstep_is_varying(lockstep, &instr->value)) return;
    InstrArray worklist = {};
    array_push(lockstep->arena, &worklist, instr);
    FOR_EACH (source, worklist) {
        if (lockstep_is_varying(lockstep, &source->value)) continue;
        map_put(lockstep->arena, &lockstep->varying, (uint64_t)source->value.id, source);
        FOR_EACH_USE (use, &source->value)
            if (lockstep_get_segment(lockstep, use->user->block))
                array_push(lockstep->arena, &worklist, use->user);
    }
}

/* Every lane has its own writes, and its own control flow within a segment. */
static void find_varying_values(Lockstep *lockstep) {
    FOR_EACH_PHI (phi, lockstep->loop->header) lockstep_mark_varying(lockstep, phi);
    FOR_EACH (block, lockstep->loop->blocks) {
        bool is_unconditional = map_get(&lockstep->unconditional, (uint64_t)block->id);
        FOR_EACH_INSTR (instr, block)
            if (!is_unconditional || instr_may_write(instr) ||
                (instr->opcode == OP_PHI && lockstep_get_owner(lockstep, &instr->value)))
                lockstep_mark_varying(lockstep, instr);
    }
}

static bool check_shared_branches(Lockstep *lockstep) {
    FOR_EACH (segment, lockstep->segments) {
        const Block *last = array_last(&segment->blocks);
        if (last != lockstep->counted.latch && lockstep_is_varying(lockstep, &last->last->value) &&
            !lockstep_add_guard(lockstep, segment))
            return lockstep_reject(lockstep, "its iterations diverge in the inner loops");
    }
    return true;
}

/* The queries that need scalar evolution are the most expensive, and come last. */
static bool analyse_loop(Lockstep *lockstep) {
    static const char UNCOUNTED[] = "its trip count is not computable";
    const Loop *loop = lockstep->loop;
    if (loop->blocks.count > MAX_BLOCKS || loop->forest->is_irreducible)
        return lockstep_reject(lockstep, "it is too large");
    lockstep->counted.latch = loop_get_latch(loop);
    if (!exits_only_at_latch(lockstep->arena, loop)) return lockstep_reject(lockstep, UNCOUNTED);
    if (!find_segments(lockstep)) return false;
    FOR_EACH_PHI (phi, loop->header)
        if (!lockstep_add_induction(lockstep, phi) && !lockstep_add_carried_scalar(lockstep, phi))
            return lockstep_reject(lockstep, "a loop-carried scalar is not an integer reduction");
    find_varying_values(lockstep);
    if (!check_shared_branches(lockstep)) return false;
    const CountedLoop *counted = loop_get_counted(lockstep->scev, loop);
    if (!counted || counted->may_overrun ||
        lockstep_is_carried(lockstep, &counted->variable->value))
        return lockstep_reject(lockstep, UNCOUNTED);
    lockstep->counted = *counted;
    lockstep->dependences = dependences_create(lockstep->scev, loop, true);
    return lockstep->dependences || lockstep_reject(lockstep, "it has I/O or too many accesses");
}

Lockstep *lockstep_create(ScalarEvolution *scev, Loop *loop, const Loop *shared_loop) {
    ASSERT(!shared_loop || shared_loop->parent == loop);
    Lockstep *lockstep = NEW(scev->arena, Lockstep);
    *lockstep =
        (Lockstep){.scev = scev, .arena = scev->arena, .loop = loop, .shared_loop = shared_loop};
    analyse_loop(lockstep);
    return lockstep;
}

/* ---- Legality ---- */

/* Two sections of one array are not assumed to be disjoint: a nest accesses so much of the array
 * that the run-time test would seldom pass. */
static bool assume_disjoint(Lockstep *lockstep, const MemoryAccess *first,
                            const MemoryAccess *second) {
    return first->base != second->base &&
           dependences_assume_disjoint(lockstep->dependences, first, second);
}

bool lockstep_assume_independent(Lockstep *lockstep, const MemoryAccess *first,
                                 const MemoryAccess *second) {
    return !dependence_compute(lockstep->dependences, first, second).exists ||
           assume_disjoint(lockstep, first, second);
}

static Range get_distance(const Dependence *dependence, int level, bool is_reversed) {
    Range distance = dependence->distances[level];
    return is_reversed ? range_from_bounds(-distance.high, -distance.low) : distance;
}

/* If `from` is in an earlier lane than `to`, it must still run first: in an earlier iteration of
 * the shared loops, or in the same iteration and not in a later segment. */
static bool preserves_order(const Lockstep *lockstep, const Dependence *dependence,
                            const Segment *from, const Segment *to, bool is_reversed,
                            int64_t width) {
    Range lanes = get_distance(dependence, 0, is_reversed);
    if (lanes.high < 1 || lanes.low >= width) return true;
    const Loop *common = from->loop;
    while (!loop_encloses(common, to->loop)) common = common->parent;
    for (int level = 1; level <= common->depth - lockstep->loop->depth; level++) {
        if (level == dependence->depth) return false;
        Range distance = get_distance(dependence, level, is_reversed);
        if (distance.low != 0) return distance.low > 0;
    }
    return from->index <= to->index;
}

static const Segment *mark_clobbered(Lockstep *lockstep, Instr *access) {
    map_put(lockstep->arena, &lockstep->clobbered, (uint64_t)access->value.id, access);
    lockstep_mark_varying(lockstep, access);
    return lockstep_get_segment(lockstep, access->block);
}

/* Whether running `width` lanes together preserves every dependence between the two accesses. */
static bool check_access_pair(Lockstep *lockstep, const MemoryAccess *first,
                              const MemoryAccess *second, int64_t width) {
    Dependence dependence = dependence_compute(lockstep->dependences, first, second);
    if (!dependence.exists || assume_disjoint(lockstep, first, second)) return true;
    const Segment *from = mark_clobbered(lockstep, first->instr);
    const Segment *to = mark_clobbered(lockstep, second->instr);
    Range innermost = dependence.distances[dependence.depth - 1];
    lockstep->has_inner_dependence |= first->loop == second->loop && !first->loop->children.count &&
                                      (innermost.low || innermost.high);
    if (dependence.is_reorderable ||
        (preserves_order(lockstep, &dependence, from, to, false, width) &&
         preserves_order(lockstep, &dependence, to, from, true, width)))
        return true;
    return lockstep_reject(lockstep,
                           arena_format(lockstep->arena,
                                        "a dependence between lines %d and %d may be reversed",
                                        first->instr->line, second->instr->line));
}

bool lockstep_is_legal(Lockstep *lockstep, int64_t width) {
    if (lockstep->failure_reason) return false;
    /* A later lane might trap in code that a non-terminating earlier lane makes unreachable. */
    if (!loop_must_terminate(lockstep->scev, lockstep->loop))
        return lockstep_reject(lockstep, "an inner loop may not terminate");
    const Dependences *dependences = lockstep->dependences;
    FOR_EACH (first, dependences->accesses)
        for (int i = first_index; i < dependences->accesses.count; i++)
            if (!check_access_pair(lockstep, first, dependences->accesses.items[i], width))
                return false;
    return check_shared_branches(lockstep);
}
