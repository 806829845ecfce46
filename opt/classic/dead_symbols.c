/* Global dead code elimination: erases unreachable functions and globals, by mark and sweep.
 *
 * A symbol is live if another module can refer to it, or if a live function or the initialiser of a
 * live global does. Marking from the roots also removes functions that only call each other. */
#include "opt/pass.h"
#include "support/bitset.h"

typedef struct Marker {
    Arena *scratch;
    BitSet is_live; /* by symbol id */
    ValueArray live;
} Marker;

static void mark_symbol(Marker *marker, Value *value) {
    if ((as_global(value) || as_function(value)) && bitset_add(marker->is_live, value->id))
        array_push(marker->scratch, &marker->live, value);
}

static void mark_references(Marker *marker, const Value *symbol) {
    if (as_global(symbol)) {
        FOR_EACH (datum, as_global(symbol)->data)
            if (datum.symbol) mark_symbol(marker, datum.symbol);
        return;
    }
    FOR_EACH_BLOCK (block, as_function(symbol))
        FOR_EACH_INSTR (instr, block)
            FOR_EACH_OPERAND (operand, instr) mark_symbol(marker, operand->value);
}

static bool is_root_linkage(Linkage linkage) {
    return !linkage_is_local(linkage) && linkage != LINKAGE_LINKONCE;
}

void erase_dead_symbols(PassContext *context) {
    Module *module = context->module;
    Marker marker = {.scratch = context->scratch,
                     .is_live = bitset_create(context->scratch, module->symbol_count)};
    FOR_EACH_FUNCTION (function, module)
        if (function_is_declaration(function) || is_root_linkage(function->linkage))
            mark_symbol(&marker, &function->value);
    FOR_EACH_GLOBAL (global, module)
        if (is_root_linkage(global->linkage)) mark_symbol(&marker, &global->value);
    FOR_EACH (symbol, marker.live) mark_references(&marker, symbol);

    /* Bodies go first, since dead functions may use each other. */
    FOR_EACH_FUNCTION (function, module) {
        if (bitset_has(marker.is_live, function->value.id)) continue;
        REMARK(context, &function->value, "removed '%s', which is unreachable",
               function->value.name);
        function_erase_body(function);
    }
    FOR_EACH_FUNCTION (function, module)
        if (!bitset_has(marker.is_live, function->value.id)) function_erase(function);
    FOR_EACH_GLOBAL (global, module)
        if (!bitset_has(marker.is_live, global->value.id)) global_erase(module, global);
}
