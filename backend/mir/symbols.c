/* Names and lays out the module's symbols.
 *
 * An internal symbol is written as NAME.local. No register, directive or library function has a dot
 * in its name, so a program may name its own symbols a0, rax or memset, and a profile still shows
 * the name that it gave them. */
#include "backend/mir/symbols.h"

#include <ctype.h>

enum { MEDIUM_GLOBAL = 512, SMALL_GROUP_SIZE = 2048 }; /* bytes */
/* Code reaches 2 GiB either way, and must reach the C library's data beyond ours. */
static constexpr int64_t MAX_NEAR_DATA = 2100000000;

static MachineSymbol *symbol_create(MachineModule *module, const char *name) {
    MachineSymbol *symbol = NEW(module->arena, MachineSymbol);
    *symbol = (MachineSymbol){
        .id = module->symbols.count, .name = name, .anchor = symbol, .clobbers = ~(RegisterSet)0};
    array_push(module->arena, &module->symbols, symbol);
    return symbol;
}

/* ---- Names ---- */

static bool is_identifier_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '.';
}

/* The linker must see exactly this name, so an unusual one is quoted. A label cannot hold a
 * newline, however it is escaped, so that alone becomes a backslash and an n. */
static const char *make_external_name(Arena *arena, const char *name) {
    bool needs_quotes = !isalpha((unsigned char)name[0]) && name[0] != '_';
    for (const char *cursor = name; *cursor; cursor++)
        needs_quotes |= !is_identifier_character(*cursor);
    if (!needs_quotes) return name;
    char *quoted = arena_allocate(arena, 3 * strlen(name) + 3), *end = quoted;
    *end++ = '"';
    for (const char *cursor = name; *cursor; cursor++) {
        if (*cursor == '"' || *cursor == '\\' || *cursor == '\n') *end++ = '\\';
        if (*cursor == '\n') *end++ = '\\';
        *end++ = *cursor == '\n' ? 'n' : *cursor;
    }
    *end = '"';
    return quoted;
}

static const char *make_internal_name(MachineModule *module, const Value *value,
                                      MachineSymbol *symbol) {
    static const char SUFFIX[] = ".local";
    size_t length = strlen(value->name);
    char *name = arena_allocate(module->arena, 1 + length + sizeof SUFFIX), *end = name;
    if (!isalpha((unsigned char)value->name[0]) && value->name[0] != '_') *end++ = '_';
    for (const char *cursor = value->name; *cursor; cursor++)
        *end++ = is_identifier_character(*cursor) ? *cursor : '_';
    memcpy(end, SUFFIX, sizeof SUFFIX);
    while (module_find_symbol(module->source, name) ||
           name_map_get(&module->names, name, strlen(name)))
        name = arena_format(module->arena, "%s.%d", name, symbol->id);
    name_map_put(module->arena, &module->names, name, strlen(name), symbol);
    return name;
}

static MachineSymbol *add_value(MachineModule *module, Value *value, bool is_declaration) {
    MachineSymbol *symbol = symbol_create(module, nullptr);
    Linkage linkage = symbol_get_linkage(value);
    symbol->name = linkage_is_local(linkage) ? make_internal_name(module, value, symbol)
                                             : make_external_name(module->arena, value->name);
    /* The x86 assembler misreads a quoted operand that holds a quote. */
    if (symbol->name[0] == '"') symbol->alias = arena_format(module->arena, ".LN%d", symbol->id);
    symbol->value = value;
    symbol->is_near = !is_declaration;
    module->by_value[value->id] = symbol;
    return symbol;
}

/* ---- Layout ---- */

int64_t global_get_padded_size(const Global *global) {
    /* Arrays whose sizes are multiples of a page would put a[i], b[i] and c[i] in one set of the
     * cache. So what follows a large one starts this much further into a page than it did. */
    enum { PAGE = 4096, STAGGER = 13 * CACHE_LINE };
    int64_t size = global->contents->size;
    if (size >= 2 * PAGE) return size + ((STAGGER - size) & (PAGE - 1));
    if (size == 0) return 1; /* so that no two have the same address */
    return size % (PAGE / 4) ? size : size + CACHE_LINE;
}

int global_get_placed_alignment(const Global *global) {
    return MAX(global->alignment, global->contents->size >= CACHE_LINE ? CACHE_LINE : 1);
}

static void add_globals(MachineModule *module) {
    int64_t near_size = 0;
    FOR_EACH_GLOBAL (global, module->source) {
        MachineSymbol *symbol = add_value(module, &global->value, global->is_declaration);
        if (global->is_declaration) continue;
        int64_t size = global->contents->size;
        symbol->is_near = size <= CACHE_LINE || size <= MAX_NEAR_DATA - near_size;
        if (symbol->is_near) near_size += global_get_padded_size(global);
    }
}

/* Puts each of the module's own variables whose size is in the given range after `last`, or starts
 * a new group with it if it would end beyond `max_group_size`. Returns the new last. */
static MachineSymbol *group_globals(const MachineModule *module, MachineSymbol *last,
                                    int64_t min_size, int64_t max_size, int64_t max_group_size) {
    FOR_EACH_GLOBAL (global, module->source) {
        MachineSymbol *symbol = symbol_get_for_value(module, &global->value);
        int64_t size = global->contents->size;
        if (size < min_size || size > max_size || !symbol->is_near ||
            !linkage_is_local(global->linkage) || global->is_constant ||
            global->alignment > CACHE_LINE)
            continue;
        /* With one initialised global in a group, all the zeros of the others would go into the
         * file. */
        if (size > MEDIUM_GLOBAL && global->data.count) continue;
        int64_t offset = last ? last->offset + global_get_padded_size(as_global(last->value)) : 0;
        offset = align_up(offset, global_get_placed_alignment(global));
        if (last && offset + size <= max_group_size) {
            symbol->anchor = last->anchor;
            symbol->offset = offset;
            last->next_in_group = symbol;
        }
        last = symbol;
    }
    return last;
}

static void assign_anchors(const MachineModule *module) {
    const BackendOptions *options = module->options;
    int bits = backend_get_costs(options).offset_bits;
    int64_t max_group_size = (int64_t)1 << MIN(bits - 1, 30);
    /* Scalars first, so that arrays do not separate them. */
    MachineSymbol *last = group_globals(module, nullptr, 0, 8, SMALL_GROUP_SIZE);
    group_globals(module, last, 9, MEDIUM_GLOBAL, SMALL_GROUP_SIZE);
    group_globals(module, nullptr, MEDIUM_GLOBAL + 1, max_group_size, max_group_size);
}

MachineModule *machine_module_create(Arena *arena, Module *source, const BackendOptions *options) {
    MachineModule *module = NEW(arena, MachineModule);
    module->arena = arena;
    module->source = source;
    module->options = options;
    module->by_value = NEW_ARRAY(arena, MachineSymbol *, source->symbol_count);
    FOR_EACH_FUNCTION (function, source)
        add_value(module, &function->value, function_is_declaration(function));
    add_globals(module);
    if (options->optimise) assign_anchors(module);
    return module;
}

/* ---- Symbols that the back end makes ---- */

MachineSymbol *symbol_get_for_library(MachineModule *module, const char *name) {
    MachineSymbol *symbol = name_map_get(&module->names, name, strlen(name));
    if (symbol) return symbol;
    symbol = symbol_create(module, name);
    name_map_put(module->arena, &module->names, name, strlen(name), symbol);
    return symbol;
}

static bool is_same_constant(const void *value, const void *key) {
    const MachineSymbol *a = value, *b = key;
    return a->size == b->size && a->points_to == b->points_to &&
           (a->points_to || !memcmp(a->bytes, b->bytes, (size_t)a->size));
}

static MachineSymbol *intern_constant(MachineModule *module, uint64_t hash, MachineSymbol key) {
    MachineSymbol *symbol = map_find(&module->pool, hash, is_same_constant, &key);
    if (symbol) return symbol;
    symbol = symbol_create(module, arena_format(module->arena, ".LC%d", module->symbols.count));
    symbol->is_near = true;
    symbol->size = key.size;
    symbol->points_to = key.points_to;
    if (key.bytes) symbol->bytes = arena_copy(module->arena, key.bytes, (size_t)key.size);
    map_add(module->arena, &module->pool, hash, symbol);
    return symbol;
}

MachineSymbol *symbol_get_for_constant(MachineModule *module, const void *bytes, int size) {
    return intern_constant(module, hash_bytes(bytes, (size_t)size),
                           (MachineSymbol){.bytes = bytes, .size = size});
}

MachineSymbol *symbol_get_address_cell(MachineModule *module, MachineSymbol *symbol) {
    return intern_constant(module, hash_combine(0, (uint64_t)symbol->id),
                           (MachineSymbol){.size = 8, .points_to = symbol});
}
