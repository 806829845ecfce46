/* Spill placement: where to spill a value, where to reload it, and what that costs.
 *
 * The scan determines only a position at which a value must not be in a register. Any range around
 * that position is valid if it contains no use that needs a register, so both ends are moved to the
 * positions with the lowest frequency:
 *
 *     x = ...                              x = ...; store x
 *     while (...) { high pressure }   =>   while (...) { high pressure }
 *                                          reload x
 *     while (...) use(x);                  while (...) use(x);
 *
 * (Wimmer and Mössenböck, "Optimized interval splitting in a linear scan register allocator", 2005,
 * with block frequencies in place of loop depth.) */
#include <math.h>

#include "backend/allocator/placement.h"

/* Relative to a move between registers. */
static constexpr float RELOAD_COST = 1.5f;
static constexpr float STORE_COST = 1.5f;
static constexpr float SLOT_OPERAND_COST = 1;
static constexpr float CONSTANT_COST = 0.75f;
static constexpr float SLOW_CONSTANT_COST = 1.25f;

/* These bound the search of nearby edges, so that each query takes constant time. */
enum { MAX_SEARCH_BLOCKS = 4, MAX_PREDECESSORS = 8, MAX_ARM_BLOCKS = 12, MAX_EARLIER_USES = 8 };

/* The innermost loop whose span contains `position`. */
static const MachineLoop *get_loop_at(const Allocation *allocation, int position) {
    const MachineLoop *loop = get_block_at(allocation, position)->loop;
    return loop && position < allocation->loop_spans[loop->id].to ? loop : nullptr;
}

int hoist_split_position(const Allocation *allocation, int after, int position) {
    int start = get_instr_start(position);
    for (const MachineLoop *loop = get_loop_at(allocation, position);
         loop && allocation->loop_spans[loop->id].from > after; loop = loop->parent)
        start = allocation->loop_spans[loop->id].from;
    return start;
}

/* The position of the use before the one with index `next`, or -1. */
static int get_previous_use_position(const Interval *interval, int next) {
    return next ? interval->uses.items[next - 1].position : -1;
}

float spill_get_fraction_on_entry(const Allocation *allocation, const Interval *interval,
                                  const MachineBlock *block) {
    if (block->predecessors.count > MAX_PREDECESSORS) return 0;
    float spilled = 0, total = 0;
    FOR_EACH (edge, block->predecessors) {
        if (edge.block->index >= block->index) continue;
        int end = get_span(allocation, edge.block)->to - 1;
        total += machine_get_edge_frequency(edge.block, edge.index);
        if (interval_covers(interval, end) &&
            interval_get_register_at(interval, end) == NO_REGISTER)
            spilled += machine_get_edge_frequency(edge.block, edge.index);
    }
    return spilled > 0 ? spilled / total : 0;
}

bool spill_reaches_back_edge(const Allocation *allocation, const Interval *interval,
                             const MachineBlock *block) {
    const MachineLoop *loop =
        interval->is_spilled ? get_loop_at(allocation, block->position) : nullptr;
    if (!loop || machine_is_header(block)) return false;
    LiveRange span = allocation->loop_spans[loop->id];
    int next = interval_find_use(interval, block->position + POSITIONS_PER_INSTR);
    return (next == interval->uses.count || interval->uses.items[next].position >= span.to) &&
           interval_covers(interval, span.from) &&
           interval_get_register_at(interval, span.from) == NO_REGISTER &&
           spill_get_fraction_on_entry(allocation, interval, block) > 0;
}

/* Since its last use the value may have been reloaded, on an edge or as a separate segment, only to
 * be spilled again now. Starting the spill before that undoes the reload. */
int spill_find_start(const Allocation *allocation, const Interval *interval, int position) {
    int used =
        get_previous_use_position(interval, interval_find_use(interval, get_instr_start(position)));
    int start = hoist_split_position(allocation, used, position);
    int count = interval->segments.count;
    if (!count) return start;
    const Segment *last = &interval->segments.items[count - 1];
    bool was_loaded = count > 1 ? last[-1].physical == NO_REGISTER : interval->is_constant;
    if (last->physical != NO_REGISTER && was_loaded && used < last->from)
        return MIN(start, last->from);
    if (!interval->is_spilled) return start;
    int nearest = get_block_at(allocation, start)->index;
    for (int index = nearest;
         index > MAX(nearest - MAX_SEARCH_BLOCKS, 0) && allocation->spans[index].from > used;
         index--)
        if (spill_get_fraction_on_entry(allocation, interval,
                                        allocation->function->blocks.items[index]) > 0)
            start = allocation->spans[index].from;
    return start;
}

typedef struct Reload {
    int position; /* NO_POSITION if no block boundary is better than the use itself */
    float frequency;
} Reload;

/* Control that comes from before the spill still has the value in its register. If enough of it
 * does, reloading only on the other edges is cheaper than reloading at the use. */
static Reload find_reload_at_join(const Allocation *allocation, const MachineBlock *block,
                                  int spilled_from, int position) {
    float use_frequency = block->frequency;
    for (int steps = 0; steps < MAX_SEARCH_BLOCKS && get_span(allocation, block)->from > position;
         steps++) {
        if (block->predecessors.count > MAX_PREDECESSORS) break;
        float in_register = 0;
        FOR_EACH (edge, block->predecessors)
            if (get_span(allocation, edge.block)->to <= spilled_from)
                in_register += machine_get_edge_frequency(edge.block, edge.index);
        float reloaded = MAX(block->frequency - in_register, block->frequency / 16);
        if (reloaded < COLDER_RATIO * use_frequency && in_register > 0)
            return (Reload){get_span(allocation, block)->from, reloaded};
        /* A cold predecessor is later in the block order, and so after the use. */
        if (block->predecessors.count != 1 ||
            machine_get_predecessor(block, 0)->index > block->index)
            break;
        block = machine_get_predecessor(block, 0);
    }
    return (Reload){NO_POSITION, use_frequency};
}

static Reload find_best_reload(const Allocation *allocation, int spilled_from, int position,
                               int use) {
    const MachineBlock *block = get_block_at(allocation, use);
    Reload best = find_reload_at_join(allocation, block, spilled_from, position);
    for (int index = block->index; index >= 0 && allocation->spans[index].from > position;
         index = allocation->spans[index].colder) {
        const BlockSpan *span = &allocation->spans[index];
        if (span->flow < COLDER_RATIO * best.frequency) best = (Reload){span->from, span->flow};
    }
    return best;
}

static int find_first_use_after(const Interval *interval, int position) {
    return interval_find_use(interval, get_instr_start(position) + POSITIONS_PER_INSTR);
}

int spill_find_reload(const Allocation *allocation, const Interval *interval, int spilled_from,
                      int position) {
    for (int i = find_first_use_after(interval, position); i < interval->uses.count; i++) {
        UsePosition use = interval->uses.items[i];
        Reload reload = find_best_reload(allocation, spilled_from, position, use.position);
        if (reload.position != NO_POSITION) return reload.position;
        if (use.needs_register) return get_instr_start(use.position);
    }
    return NO_POSITION;
}

static float get_reload_cost(const Allocation *allocation, const Interval *interval) {
    if (!interval->is_constant) return RELOAD_COST;
    const MachineFunction *function = allocation->function;
    const MachineInstr *definition = machine_get_register(function, interval->leader)->definition;
    bool is_slow = machine_get_opcode(function, definition->opcode)->timing != TIMING_ALU;
    return is_slow ? SLOW_CONSTANT_COST : CONSTANT_COST;
}

/* The loop, if any, around whose back edge the value must return to its register: one that it is
 * live into, and that uses it before `spilled_from` but not after. */
static const MachineLoop *find_loop_with_earlier_use(const Allocation *allocation,
                                                     const Interval *interval, int spilled_from,
                                                     int position, int next_use) {
    const MachineLoop *loop = get_loop_at(allocation, position);
    while (loop && allocation->loop_spans[loop->id].from >= spilled_from) loop = loop->parent;
    if (!loop) return nullptr;
    LiveRange span = allocation->loop_spans[loop->id];
    return next_use >= span.to && interval_covers(interval, span.from) ? loop : nullptr;
}

int spill_find_arm_end(const Allocation *allocation, int from, int position, int limit) {
    const MachineBlockArray *blocks = &allocation->function->blocks;
    int first = get_block_at(allocation, position)->index + 1;
    for (int index = first; index < MIN(first + MAX_ARM_BLOCKS, blocks->count); index++) {
        const MachineBlock *block = blocks->items[index];
        if (allocation->spans[index].from > limit) break;
        for (int i = 0; i < MIN(block->predecessors.count, MAX_PREDECESSORS); i++)
            if (get_span(allocation, machine_get_predecessor(block, i))->to <= from)
                return allocation->spans[index].from;
    }
    return NO_POSITION;
}

/* The frequency of the uses between the loop's header and use index `end`. Infinite if the value is
 * redefined there, or has not been in one register throughout. */
static float sum_earlier_use_frequencies(const Allocation *allocation, const Interval *interval,
                                         const MachineLoop *loop, int end) {
    int header = allocation->loop_spans[loop->id].from, first = interval_find_use(interval, header);
    if (!interval->segments.count || end - first > MAX_EARLIER_USES) return INFINITY;
    Segment segment = array_last(&interval->segments);
    if (segment.physical == NO_REGISTER || segment.from > header) return INFINITY;
    if (interval->ranges.items[interval_find_range(interval, header)].from == header)
        return INFINITY; /* a phi */
    float frequency = 0;
    const MachineBlock *counted = nullptr;
    for (int i = first; i < end; i++) {
        const MachineBlock *block = get_block_at(allocation, interval->uses.items[i].position);
        if (interval->uses.items[i].is_definition) return INFINITY;
        if (block != counted) frequency += block->frequency;
        counted = block;
    }
    return frequency;
}

static float get_store_cost(const Interval *interval, float frequency) {
    /* After the first spill, one store at the definition may suffice for all of them. */
    if (interval->is_constant || (interval->is_spilled && interval->store_cost <= frequency))
        return 0;
    return STORE_COST * MIN(frequency, interval->store_cost);
}

SpillPlan spill_compute_plan(const Allocation *allocation, const Interval *interval, int position) {
    const UsePosition *uses = interval->uses.items;
    int first_remaining = interval_find_use(interval, get_instr_start(position)),
        next = first_remaining;
    int from = hoist_split_position(allocation,
                                    get_previous_use_position(interval, first_remaining), position);
    /* A definition here goes straight to the slot; what counts is the use that follows. */
    if (next < interval->uses.count && uses[next].position == position && uses[next].is_definition)
        next++;
    int next_use = next < interval->uses.count ? uses[next].position : NO_POSITION;
    const MachineBlock *start = get_block_at(allocation, from);
    float spill_frequency =
        from < get_instr_start(position) ? get_span(allocation, start)->flow : start->frequency;

    SpillPlan plan = {.arm_end = NO_POSITION};
    float reload_frequency = spill_frequency,
          cost_per_reload = get_reload_cost(allocation, interval);
    const MachineLoop *loop =
        find_loop_with_earlier_use(allocation, interval, from, position, next_use);
    if (loop) {
        float at_uses = sum_earlier_use_frequencies(allocation, interval, loop, first_remaining);
        reload_frequency = MIN(at_uses, loop->header->frequency);
        if (at_uses == reload_frequency) plan.split_around_uses_in = loop;
        next_use = allocation->loop_spans[loop->id].to - 1;
    } else if (next_use != NO_POSITION) {
        reload_frequency = find_best_reload(allocation, from, position, next_use).frequency;
        if (!uses[next].needs_register) cost_per_reload = SLOT_OPERAND_COST;
    }
    if (spill_frequency < COLDER_RATIO * reload_frequency)
        plan.arm_end = spill_find_arm_end(allocation, from, position, next_use);
    if (plan.arm_end != NO_POSITION) {
        reload_frequency = spill_frequency;
        plan.split_around_uses_in = nullptr;
    }
    plan.cost = reload_frequency * cost_per_reload + get_store_cost(interval, spill_frequency);
    plan.distance = (next_use - position) / POSITIONS_PER_INSTR;
    return plan;
}
