/* Block layout: chooses the final order, so that control mostly falls through.
 *
 * Edges are taken hottest first, and each joins two chains of blocks if it can (Pettis and Hansen,
 * "Profile guided code positioning", 1990). An edge that is a jump counts double, since falling
 * through it saves an instruction as well as a taken branch. A loop's cycle is broken at its
 * coldest edge, which rotates the loop where that is profitable:
 *
 *     head:  branch to done                       jump head
 *     body:  ...                     =>    body:  ...
 *            jump head                     head:  branch to body
 *
 * Where a jump to a short block remains, a copy of that block replaces it. An interpreter's
 * dispatch is copied into each of its cases, which gives threaded code (Bell, 1973). */
#include <stdlib.h>

#include "backend/passes/passes.h"

enum { MAX_COPIED = 5, MAX_COPIED_RETURNING = 3 }; /* instructions */
/* Beyond this many blocks, a chain that left its loop could separate it from the loop's other
 * chains. */
enum { SMALL_FUNCTION = 64 };
enum { MAX_DISPATCH_BLOCKS = 4, MAX_DISPATCH_INSTRS = 24, MAX_DISPATCH_CASES = 64 };
enum { MAX_ROTATED = 64 };            /* blocks */
static constexpr float JUMP_COST = 2; /* in taken branches */
static constexpr float MIN_DUPLICATION_FRACTION =
    0.005f; /* of the frequency of the block that is copied */

/* ---- Empty blocks ---- */

static bool is_jump_only(const MachineBlock *block) {
    return block->index > 0 && block->first->opcode == MACHINE_JUMP &&
           machine_get_successor(block, 0) != block;
}

static void remove_unreachable_blocks(MachineFunction *function) {
    MachineBlockArray kept = function->blocks;
    kept.count = 0;
    FOR_EACH_MACHINE_BLOCK (block, function) {
        if (block->index == 0 || block->predecessors.count || machine_owns_table(block))
            kept.items[kept.count++] = block;
        else
            machine_remove_successors(block);
    }
    machine_set_order(function, kept);
}

/* Backwards, so that a run of empty blocks redirects each edge once. */
static void bypass_empty_blocks(MachineFunction *function) {
    for (int index = function->blocks.count - 1; index > 0; index--) {
        MachineBlock *block = function->blocks.items[index];
        if (!is_jump_only(block)) continue;
        while (block->predecessors.count) {
            MachineEdge edge = array_last(&block->predecessors);
            machine_redirect_edge(function, edge.block, edge.index,
                                  machine_get_successor(block, 0));
        }
        machine_remove_successors(block);
    }
    remove_unreachable_blocks(function);
}

/* ---- Chains ---- */

typedef struct Candidate {
    MachineBlock *from, *to;
    float weight;
} Candidate;

typedef ARRAY(Candidate) CandidateArray;

/* A block's links in a chain. `other_end` is valid only at the ends. */
typedef struct Link {
    MachineBlock *previous, *next, *other_end;
    bool is_placed;
} Link;

static bool is_whole_loop(const MachineBlock *block) {
    FOR_EACH (edge, block->successors)
        if (edge.block == block) return true;
    return false;
}

static CandidateArray find_candidates(const MachineFunction *function) {
    CandidateArray candidates = {};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        if (block->last->effects & EFFECT_TABLE_JUMP) continue;
        for (int i = 0; i < block->successors.count; i++) {
            MachineBlock *to = machine_get_successor(block, i);
            if (function->blocks.count > SMALL_FUNCTION &&
                !machine_loop_contains(block->loop, to) && !is_whole_loop(block))
                continue;
            float weight = machine_get_edge_frequency(block, i);
            if (block->last->opcode == MACHINE_JUMP) weight *= JUMP_COST;
            array_push(function->scratch, &candidates, (Candidate){block, to, weight});
        }
    }
    return candidates;
}

static int compare_candidates(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    if (a->weight != b->weight) return a->weight > b->weight ? -1 : 1;
    return a->from != b->from ? a->from->index - b->from->index : a->to->index - b->to->index;
}

/* What it costs for `from` not to fall through to `to`, where both are in a cycle. */
static float get_break_cost(const MachineBlock *from, const MachineBlock *to) {
    int index = machine_get_successor(from, 0) != to;
    float cost = machine_get_edge_frequency(from, index);
    bool enters_inner_loop = !machine_loop_contains(to->loop, from);
    const MachineLoop *loop = enters_inner_loop ? to->loop->parent : to->loop;
    if (from->last->opcode == MACHINE_JUMP) {
        cost *= JUMP_COST;
    } else {
        /* It can fall through to an exit instead. Otherwise it needs a jump after the branch. */
        float other = machine_get_edge_frequency(from, !index);
        bool exits = !machine_loop_contains(loop, machine_get_successor(from, !index));
        cost += exits ? -other : MIN(cost, other);
    }
    if (enters_inner_loop || !machine_is_header(to)) return cost;
    /* With the header first, the loop's entry edge needs no jump. */
    FOR_EACH (edge, to->predecessors)
        if (!machine_loop_contains(to->loop, edge.block))
            cost -= JUMP_COST * machine_get_edge_frequency(edge.block, edge.index);
    return cost;
}

/* The chain's tail has an edge to its head, so it can be rotated to start with any of its
 * blocks. */
static void rotate_chain(Link *links, MachineBlock *head, MachineBlock *tail) {
    MachineBlock *best_tail = tail;
    float min_cost = get_break_cost(tail, head);
    int length = 0;
    for (MachineBlock *block = head; block != tail; block = links[block->index].next) {
        if (++length > MAX_ROTATED) return;
        float cost = get_break_cost(block, links[block->index].next);
        if (cost >= min_cost) continue;
        best_tail = block;
        min_cost = cost;
    }
    links[tail->index].next = head;
    links[head->index].previous = tail;
    MachineBlock *best_head = links[best_tail->index].next;
    links[best_tail->index].next = links[best_head->index].previous = nullptr;
    links[best_tail->index].other_end = best_head;
    links[best_head->index].other_end = best_tail;
}

static Link *form_chains(const MachineFunction *function) {
    Link *links = NEW_ARRAY(function->scratch, Link, function->blocks.count);
    FOR_EACH_MACHINE_BLOCK (block, function) links[block->index].other_end = block;
    CandidateArray candidates = find_candidates(function);
    if (!candidates.count) return links;
    qsort(candidates.items, (size_t)candidates.count, sizeof(Candidate), compare_candidates);
    FOR_EACH (edge, candidates) {
        Link *from = &links[edge.from->index], *to = &links[edge.to->index];
        if (from->next || to->previous) continue;
        if (from->other_end == edge.to) {
            rotate_chain(links, edge.to, edge.from);
            continue;
        }
        MachineBlock *head = from->other_end, *tail = to->other_end;
        from->next = edge.to;
        to->previous = edge.from;
        links[head->index].other_end = tail;
        links[tail->index].other_end = head;
    }
    return links;
}

/* Each chain goes where the first of its blocks was, which keeps a loop's chains together. */
static void order_by_chains(MachineFunction *function) {
    Link *links = form_chains(function);
    MachineBlockArray order = {};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        if (links[block->index].is_placed) continue;
        MachineBlock *member = block;
        while (links[member->index].previous) member = links[member->index].previous;
        for (; member; member = links[member->index].next) {
            links[member->index].is_placed = true;
            array_push(function->arena, &order, member);
        }
    }
    machine_set_order(function, order);
}

/* ---- Tail duplication ---- */

static bool is_short(const MachineBlock *block, int limit) {
    FOR_EACH_MACHINE_INSTR (instr, block)
        if (instr->opcode != MACHINE_FRAME_MARK && --limit < 0) return false;
    return true;
}

static bool should_duplicate(const MachineBlock *block, const MachineBlock *target) {
    if (target == block || target->index == block->index + 1) return false;
    if (target->last->effects & EFFECT_RETURNS) return is_short(target, MAX_COPIED_RETURNING);
    if (!(target->last->effects & (EFFECT_BRANCHES | EFFECT_JUMPS)) ||
        !is_short(target, MAX_COPIED))
        return false;
    return block->loop && block->frequency >= MIN_DUPLICATION_FRACTION * target->frequency;
}

/* Replaces the jump that ends `block` with a copy of its target. */
static void copy_successor(MachineFunction *function, MachineBlock *block) {
    MachineBlock *target = machine_get_successor(block, 0);
    machine_remove(block, block->last);
    machine_remove_successors(block);
    MachineBuilder builder = machine_builder_before(function, block, nullptr);
    FOR_EACH_MACHINE_INSTR (instr, target) machine_emit_clone(&builder, instr);
    FOR_EACH (edge, target->successors)
        machine_add_edge(function, block, edge.block, edge.probability);
}

static void duplicate_tails(MachineFunction *function) {
    FOR_EACH_MACHINE_BLOCK (block, function)
        if (block->last->opcode == MACHINE_JUMP &&
            should_duplicate(block, machine_get_successor(block, 0)))
            copy_successor(function, block);
    remove_unreachable_blocks(function);
}

/* ---- Threaded dispatch ---- */

static int get_likeliest_index(const MachineBlock *block) {
    const MachineEdge *edges = block->successors.items;
    return block->successors.count == 2 && edges[1].probability > edges[0].probability;
}

/* Whether the likeliest path from `block` is short, and ends in a table jump of the same loop. */
static bool starts_dispatch(const MachineBlock *block) {
    const MachineLoop *loop = block->loop;
    int instr_count = 0;
    for (int i = 0; i < MAX_DISPATCH_BLOCKS && loop && block->loop == loop; i++) {
        FOR_EACH_MACHINE_INSTR (instr, block)
            if (++instr_count > MAX_DISPATCH_INSTRS) return false;
        if (block->last->effects & EFFECT_TABLE_JUMP)
            return !block->shares_table && block->successors.count <= MAX_DISPATCH_CASES;
        if (!block->successors.count) return false;
        block = machine_get_successor(block, get_likeliest_index(block));
    }
    return false;
}

/* Each copy saves a taken jump, and has its own entry in the branch target predictor. */
static void duplicate_dispatch(MachineFunction *function) {
    MachineBlockArray sources = {};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        if (block->predecessors.count < 2 || !starts_dispatch(block)) continue;
        FOR_EACH (edge, block->predecessors)
            if (edge.block->last->opcode == MACHINE_JUMP && edge.block->loop == block->loop)
                array_push(function->scratch, &sources, edge.block);
    }
    FOR_EACH (source, sources) {
        if (!starts_dispatch(machine_get_successor(source, 0))) continue;
        MachineBlock *block = source;
        for (copy_successor(function, block); !(block->last->effects & EFFECT_TABLE_JUMP);
             copy_successor(function, block))
            if (block->last->opcode != MACHINE_JUMP)
                block = machine_split_edge(function, block, get_likeliest_index(block));
        block->shares_table = true;
    }
}

/* ---- Branches ---- */

/* A branch with neither successor next goes to the likelier, and falls into a jump to the other. */
static void orient_branches(MachineFunction *function) {
    MachineBlockArray order = {};
    for (int index = 0, count = function->blocks.count; index < count; index++) {
        MachineBlock *block = function->blocks.items[index];
        array_push(function->arena, &order, block);
        if (!(block->last->effects & EFFECT_BRANCHES)) continue;
        const MachineEdge *edges = block->successors.items;
        if (edges[1].block->index == index + 1) continue;
        bool falls_through = edges[0].block->index == index + 1;
        if (falls_through || edges[1].probability > edges[0].probability)
            machine_invert_branch(function, block);
        if (!falls_through)
            array_push(function->arena, &order, machine_split_edge(function, block, 1));
    }
    machine_set_order(function, order);
}

void layout_blocks(MachineFunction *function) {
    bypass_empty_blocks(function);
    if (function->module->options->optimise) {
        duplicate_dispatch(function);
        order_by_chains(function);
        duplicate_tails(function);
    }
    orient_branches(function);
}
