/* Asks Linux to back large zeroed globals with huge pages.
 *
 * A program that fills a large array spends most of that time on a page fault every 4 KiB, and one
 * that accesses it randomly, on TLB misses. So `main` starts with
 *
 *     madvise(array, size, MADV_HUGEPAGE)
 *
 * This is only a hint: it touches no page, changes no contents, and its failure is ignored. It is a
 * raw system call, so it needs no symbol and does not change errno.
 *
 * One store makes a whole huge page resident, so a sparsely used array may cost its declared size.
 * The hint is therefore given only if all of the module's data fits in MAX_ADDED_RESIDENT_BYTES. */
#include "backend/x86_64/rules.h"
#include "ir/data_limits.h"

enum { SYSTEM_CALL_MADVISE = 28, ADVICE_HUGE_PAGES = 14 };
enum { MIN_SIZE = 4 << 20 }; /* wherever it starts, this much holds a whole huge page */

/* The bytes from an anchor to the end of its group; 0 unless they start as zeros. */
static int64_t get_zeroed_extent(const MachineSymbol *anchor) {
    int64_t extent = 0;
    for (const MachineSymbol *symbol = anchor; symbol; symbol = symbol->next_in_group) {
        const Global *global = symbol->value ? as_global(symbol->value) : nullptr;
        if (!global || global->data.count) return 0;
        extent = symbol->offset + global->contents->size;
    }
    return extent;
}

void x86_request_huge_pages(MachineFunction *function) {
    const MachineModule *module = function->module;
    if (!module->options->optimise || strcmp(function->source->value.name, "main") != 0) return;
    if (module_get_data_size(module->source) > MAX_ADDED_RESIDENT_BYTES) return;
    MachineBlock *entry = function->blocks.items[0];
    MachineBuilder builder = machine_builder_before(function, entry, entry->first->next);
    builder.line = entry->first->line;
    FOR_EACH (symbol, module->symbols) {
        int64_t extent =
            symbol->is_near && symbol->anchor == symbol ? get_zeroed_extent(symbol) : 0;
        if (extent < MIN_SIZE) continue;
        MachineInstr *call = MACHINE_EMIT(
            &builder, X86_ADVISE, operand_symbol(symbol, 0), operand_immediate(extent),
            operand_immediate(ADVICE_HUGE_PAGES), operand_immediate(SYSTEM_CALL_MADVISE));
        call->clobbers = REGISTER_BIT(RAX) | REGISTER_BIT(RCX) | REGISTER_BIT(RDX) |
                         REGISTER_BIT(RSI) | REGISTER_BIT(RDI) | REGISTER_BIT(R11);
    }
}
