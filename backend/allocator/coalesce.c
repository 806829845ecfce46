/* Coalescing: merges the intervals that a phi or a tied operand joins, so that they get one
 * register, or one stack slot, and the move between them disappears.
 *
 *     v2 = phi v1, v3                      loop:
 *     v3 = add v2, 1          =>              add a0, a0, 1
 *
 * Two intervals may share a location exactly when they do not overlap. The most frequent moves are
 * tried first. A merged interval can still be split, so merging forces no spill. */
#include <stdlib.h>

#include "backend/allocator/allocation.h"

/* Ranges that a merge may move for each that it adds, which keeps coalescing linear. */
enum { MAX_SHIFTED = 256 };

typedef struct Affinity {
    Register first, second;
    float frequency;
    int position; /* of the source's first range; merging in this order mostly appends */
} Affinity;

typedef ARRAY(Affinity) AffinityArray;

static void add_affinity(const Allocation *allocation, AffinityArray *affinities,
                         const MachineInstr *instr, int operand, float frequency) {
    const MachineOperand *source = &instr->operands[operand];
    if (!liveness_counts_use(&allocation->liveness, instr, source)) return;
    Affinity affinity = {instr->operands[0].id, source->id, frequency,
                         allocation->intervals[source->id].ranges.items[0].from};
    array_push(allocation->arena, affinities, affinity);
}

static AffinityArray find_affinities(const Allocation *allocation) {
    AffinityArray affinities = {};
    FOR_EACH_MACHINE_BLOCK (block, allocation->function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            if (instr->opcode == MACHINE_PHI) {
                for (int i = 0; i < block->predecessors.count; i++) {
                    MachineEdge edge = block->predecessors.items[i];
                    add_affinity(allocation, &affinities, instr, 1 + i,
                                 machine_get_edge_frequency(edge.block, edge.index));
                }
            } else if (instr->operand_count && instr->operands[0].role == ROLE_TIED) {
                add_affinity(allocation, &affinities, instr, 1, block->frequency);
            }
        }
    }
    return affinities;
}

static int compare_affinities(const void *left, const void *right) {
    const Affinity *a = left, *b = right;
    if (a->frequency != b->frequency) return a->frequency > b->frequency ? -1 : 1;
    if (a->position != b->position) return a->position - b->position;
    return a->first != b->first ? a->first - b->first : a->second - b->second;
}

static Interval *find_leader(const Allocation *allocation, Register id) {
    Interval *intervals = allocation->intervals;
    while (intervals[id].leader != id)
        id = intervals[id].leader = intervals[intervals[id].leader].leader;
    return &intervals[id];
}

static bool intervals_overlap(const Interval *large, const Interval *small) {
    FOR_EACH (range, small->ranges) {
        int index = interval_find_range(large, range.from);
        if (index < large->ranges.count && large->ranges.items[index].from < range.to) return true;
    }
    return false;
}

/* Merging from the back does not move the ranges that precede `small`, usually the majority. */
static void merge_ranges(Arena *arena, Interval *large, Interval *small) {
    int from_large = large->ranges.count, from_small = small->ranges.count;
    FOR_EACH (range, small->ranges) array_push(arena, &large->ranges, range);
    LiveRange *merged = large->ranges.items;
    const LiveRange *added = small->ranges.items;
    for (int index = large->ranges.count - 1; from_small > 0; index--) {
        bool take_large =
            from_large > 0 && merged[from_large - 1].from > added[from_small - 1].from;
        merged[index] = take_large ? merged[--from_large] : added[--from_small];
    }
    small->ranges.count = 0;
    small->leader = large->leader;
    large->size = MAX(large->size, small->size);
    if (!large->move_related) large->move_related = small->move_related;
}

static void try_merge(Allocation *allocation, Affinity affinity) {
    Interval *first = find_leader(allocation, affinity.first);
    Interval *second = find_leader(allocation, affinity.second);
    if (first == second) return;
    Interval *large = first->ranges.count >= second->ranges.count ? first : second;
    Interval *small = large == first ? second : first;
    int shifted = large->ranges.count - interval_find_range(large, small->ranges.items[0].from);
    if (shifted <= MAX_SHIFTED * small->ranges.count && !intervals_overlap(large, small)) {
        merge_ranges(allocation->arena, large, small);
        return;
    }
    if (!first->move_related) first->move_related = affinity.second;
    if (!second->move_related) second->move_related = affinity.first;
}

void coalesce_intervals(Allocation *allocation) {
    AffinityArray affinities = find_affinities(allocation);
    if (!affinities.count) return;
    qsort(affinities.items, (size_t)affinities.count, sizeof(Affinity), compare_affinities);
    FOR_EACH (affinity, affinities) try_merge(allocation, affinity);
    for (Register id = FIRST_VIRTUAL_REGISTER; id < allocation->function->registers.count; id++)
        allocation->intervals[id].leader = find_leader(allocation, id)->leader;
}
