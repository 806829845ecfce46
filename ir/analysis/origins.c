/* Follows a pointer back through addresses, phis and selects, listing each origin once. */
#include "ir/analysis/origins.h"

enum { MAX_MERGES = 24, MAX_STEPS = 256 };

typedef struct Search {
    Origins origins;
    const Value *merges[MAX_MERGES]; /* the phis and selects visited so far */
    int merge_count, steps;
} Search;

bool values_add_unique(const Value **items, int *count, int capacity, const Value *value) {
    for (int i = 0; i < *count; i++)
        if (items[i] == value) return true;
    if (*count == capacity) return false;
    items[(*count)++] = value;
    return true;
}

static bool trace_pointer(Search *search, const Value *pointer) {
    while (++search->steps < MAX_STEPS && as_opcode(pointer, OP_ADDRESS))
        pointer = instr_operand(as_instr(pointer), 0);
    if (search->steps >= MAX_STEPS) return false;
    if (pointer->kind == VALUE_CONSTANT || pointer->kind == VALUE_UNDEF) return true;
    if (pointer_is_derived(pointer))
        return values_add_unique(search->merges, &search->merge_count, MAX_MERGES, pointer);
    return values_add_unique(search->origins.items, &search->origins.count, MAX_ORIGINS, pointer);
}

static bool trace_merges(Search *search, const Value *pointer) {
    if (!trace_pointer(search, pointer)) return false;
    for (int i = 0; i < search->merge_count; i++)
        FOR_EACH_OPERAND (operand, as_instr(search->merges[i]))
            if (use_propagates_pointer(operand) && !trace_pointer(search, operand->value))
                return false;
    return true;
}

Origins pointer_get_origins(const Value *pointer) {
    Search search; /* not cleared as a whole: this function is hot */
    search.origins.count = search.merge_count = search.steps = 0;
    search.origins.is_incomplete = !trace_merges(&search, pointer);
    return search.origins;
}
