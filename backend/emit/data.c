/* Prints the module's globals and its pool of constants. */
#include "backend/emit/assembly.h"

enum { ITEMS_PER_LINE = 16 };

typedef enum Section { READ_ONLY, RELOCATED, DATA, ZEROED, FAR_DATA, FAR_ZEROED } Section;

static const char *const SECTION_NAMES[] = {
    [READ_ONLY] = ".rodata",
    [RELOCATED] = ".data.rel.ro, \"aw\"",
    [DATA] = ".data",
    [ZEROED] = ".bss",
    [FAR_DATA] = ".ldata, \"aw\", @progbits",
    [FAR_ZEROED] = ".lbss, \"aw\", @nobits",
};

static void enter_section(Buffer *out, Section section, int alignment) {
    buffer_format(out, "\n\t.section %s\n\t.balign %d\n", SECTION_NAMES[section], alignment);
}

static void print_zeros(Buffer *out, int64_t size) {
    if (size <= 0) return;
    buffer_add(out, "\t.zero ");
    buffer_add_integer(out, size);
    buffer_add_char(out, '\n');
}

static const char *get_data_directive(int64_t size) {
    return size == 1 ? "\t.byte " : size == 2 ? "\t.2byte " : size == 4 ? "\t.4byte " : "\t.8byte ";
}

static void print_datum(Buffer *out, const MachineModule *module, const Datum *datum) {
    if (datum->symbol) {
        buffer_add(out, symbol_get_for_value(module, datum->symbol)->name);
        if (!datum->bits) return;
        if (datum->bits > 0) buffer_add_char(out, '+');
    }
    buffer_add_integer(out, datum->bits);
}

static void print_contents(Buffer *out, const MachineModule *module, const Global *global) {
    const Datum *datum = global->data.items, *end = datum ? datum + global->data.count : nullptr;
    int64_t offset = 0;
    while (datum != end) {
        int64_t size = datum->type->size;
        print_zeros(out, datum->offset - offset);
        offset = datum->offset;
        for (int i = 0; i < ITEMS_PER_LINE && datum != end && datum->offset == offset &&
                        datum->type->size == size;
             i++, datum++, offset += size) {
            buffer_add(out, i ? ", " : get_data_directive(size));
            print_datum(out, module, datum);
        }
        buffer_add_char(out, '\n');
    }
    print_zeros(out, global->contents->size - offset);
}

static Section choose_section(const MachineSymbol *anchor) {
    bool has_data = false, has_addresses = false;
    for (const MachineSymbol *symbol = anchor; symbol; symbol = symbol->next_in_group) {
        FOR_EACH (datum, as_global(symbol->value)->data) {
            has_data |= datum.bits || datum.symbol;
            has_addresses |= datum.symbol != nullptr;
        }
    }
    if (!anchor->is_near) return has_data ? FAR_DATA : FAR_ZEROED;
    if (!has_data) return ZEROED;
    if (!as_global(anchor->value)->is_constant) return DATA;
    return has_addresses ? RELOCATED : READ_ONLY;
}

/* Prints the group of globals that starts with `anchor`. */
static void print_globals(Buffer *out, const MachineModule *module, const MachineSymbol *anchor) {
    enter_section(out, choose_section(anchor),
                  anchor->next_in_group ? CACHE_LINE
                                        : global_get_placed_alignment(as_global(anchor->value)));
    int64_t end = 0;
    for (const MachineSymbol *symbol = anchor; symbol; symbol = symbol->next_in_group) {
        const Global *global = as_global(symbol->value);
        print_zeros(out, symbol->offset - end);
        assembly_print_symbol_start(out, symbol, "object");
        print_contents(out, module, global);
        buffer_format(out, "\t.size %s, .-%s\n", symbol->name, symbol->name);
        print_zeros(out, global_get_padded_size(global) - global->contents->size);
        end = symbol->offset + global_get_padded_size(global);
    }
}

/* The linker allocates it, with the largest size and alignment that any object file gives. */
static void print_common(Buffer *out, const MachineSymbol *symbol) {
    const Global *global = as_global(symbol->value);
    buffer_format(out, "\n\t.comm %s, %lld, %d\n", symbol->name,
                  (long long)MAX(global->contents->size, 1), global_get_placed_alignment(global));
}

static void print_visibility(Buffer *out, const MachineSymbol *symbol) {
    Visibility visibility = symbol_get_visibility(symbol->value);
    if (visibility == VISIBILITY_DEFAULT) return;
    buffer_format(out, "\t.%s %s\n", visibility == VISIBILITY_HIDDEN ? "hidden" : "protected",
                  symbol->name);
}

static void print_pooled(Buffer *out, const MachineSymbol *symbol) {
    enter_section(out, symbol->points_to ? RELOCATED : READ_ONLY, symbol->size);
    buffer_format(out, "%s:\n", symbol->name);
    if (symbol->points_to) {
        buffer_format(out, "\t.8byte %s\n", symbol->points_to->name);
        return;
    }
    for (int i = 0; i < symbol->size; i++) {
        buffer_add(out, i ? ", " : get_data_directive(1));
        buffer_add_integer(out, ((const unsigned char *)symbol->bytes)[i]);
    }
    buffer_add_char(out, '\n');
}

void data_print(Buffer *out, const MachineModule *module) {
    FOR_EACH (symbol, module->symbols) {
        if (symbol->size) print_pooled(out, symbol);
        if (!symbol->value) continue;
        const Global *global = as_global(symbol->value);
        Linkage linkage = symbol_get_linkage(symbol->value);
        if (linkage == LINKAGE_EXTERN_WEAK)
            buffer_format(out, "\t.weak %s\n", symbol->name);
        else if (linkage == LINKAGE_COMMON)
            print_common(out, symbol);
        else if (global && !global->is_declaration && symbol->anchor == symbol)
            print_globals(out, module, symbol);
        print_visibility(out, symbol);
    }
    buffer_add(out, "\n\t.section .note.GNU-stack, \"\", @progbits\n");
}
