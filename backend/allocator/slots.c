/* Assigns a stack slot to each spilled interval. This is a second, trivial linear scan, with an
 * unlimited number of slots: two intervals share one if the first ends before the second starts. */
#include <stdlib.h>

#include "backend/allocator/allocation.h"
#include "backend/passes/transient.h"

typedef struct Endpoint {
    int position;
    bool is_start;
    Register id;
} Endpoint;

static int compare_endpoints(const void *left, const void *right) {
    const Endpoint *a = left, *b = right;
    if (a->position != b->position) return a->position - b->position;
    return a->is_start != b->is_start ? a->is_start - b->is_start : a->id - b->id;
}

/* The leaders of the intervals whose registers all hold a sign-extended i32, which 4 bytes
 * represent exactly. The set is empty unless the function is recursive: only then is the size of
 * its frame multiplied by the depth. */
static BitSet find_i32_intervals(const Allocation *allocation) {
    const MachineFunction *function = allocation->function;
    BitSet leaders = bitset_create(allocation->arena, function->registers.count);
    if (!function->target->has_extended_i32 || !has_recursive_call(function)) return leaders;
    for (Register id = FIRST_VIRTUAL_REGISTER; id < function->registers.count; id++)
        bitset_add(leaders, id);
    for (Register id = FIRST_VIRTUAL_REGISTER; id < function->registers.count; id++) {
        const Value *origin = machine_get_register(function, id)->origin;
        if (!origin || origin->type != &type_i32)
            bitset_remove(leaders, allocation->intervals[id].leader);
    }
    return leaders;
}

void assign_spill_slots(Allocation *allocation) {
    MachineFunction *function = allocation->function;
    ARRAY(Endpoint) endpoints = {};
    for (Register id = FIRST_VIRTUAL_REGISTER; id < function->registers.count; id++) {
        const Interval *interval = &allocation->intervals[id];
        if (!interval->is_spilled || interval->is_constant) continue;
        Endpoint start = {interval->ranges.items[0].from, true, id};
        Endpoint end = {array_last(&interval->ranges).to, false, id};
        array_push(allocation->arena, &endpoints, start);
        array_push(allocation->arena, &endpoints, end);
    }
    if (!endpoints.count) return;
    qsort(endpoints.items, (size_t)endpoints.count, sizeof(Endpoint), compare_endpoints);
    BitSet i32_intervals = find_i32_intervals(allocation);
    IntArray free_slots_by_size[8] = {}, free_i32_slots = {};
    FOR_EACH (endpoint, endpoints) {
        Interval *interval = &allocation->intervals[endpoint.id];
        bool holds_i32 = bitset_has(i32_intervals, endpoint.id);
        int size = holds_i32 ? 4 : interval->size;
        IntArray *free_slots =
            holds_i32 ? &free_i32_slots : &free_slots_by_size[floor_log2((uint64_t)size)];
        if (!endpoint.is_start) {
            array_push(allocation->arena, free_slots, interval->slot);
            continue;
        }
        interval->slot =
            free_slots->count ? array_pop(free_slots) : machine_slot_create(function, size, size);
        function->slots.items[interval->slot].holds_i32 = holds_i32;
    }
}
