/* Choosing unique names for a function's values and blocks. */
#include "ir/text/names.h"

#include "ir/text/poison.h"
#include "ir/text/quoting.h"
#include "support/map.h"

/* LLVM rejects a local name of more than 1,024 bytes. */
enum { MAX_HINT_LENGTH = 1000 };

typedef struct NameTable {
    Arena *arena;
    NameMap suffixes; /* from each name to the last suffix tried after it */
    int next_number;
    Buffer text;
} NameTable;

static const char *take_text(NameTable *table) {
    const char *text = arena_copy_string(table->arena, table->text.bytes, table->text.length);
    table->text.length = 0;
    return text;
}

static const char *make_unique_name(NameTable *table, const char *hint) {
    size_t length = MIN(strlen(hint), MAX_HINT_LENGTH);
    int *suffix = name_map_get(&table->suffixes, hint, length);
    buffer_add_bytes(&table->text, hint, length);
    while (suffix && name_map_get(&table->suffixes, table->text.bytes, table->text.length)) {
        table->text.length = length;
        buffer_add_char(&table->text, '.');
        buffer_add_integer(&table->text, ++*suffix);
    }
    const char *name = take_text(table);
    name_map_put(table->arena, &table->suffixes, name, strlen(name), NEW(table->arena, int));
    return name;
}

static const char *choose_name(NameTable *table, const char *hint) {
    if (hint && *hint) {
        const char *name = make_unique_name(table, hint);
        if (!name_needs_quotes(name)) return name;
        name_print(&table->text, name);
    } else {
        buffer_add_integer(&table->text, table->next_number++);
    }
    return take_text(table);
}

/* These names are chosen last, so that they change no other. */
static void name_freezes(NameTable *table, LocalNames *names) {
    size_t size = sizeof *names->values * (size_t)names->function->value_count;
    names->operands = arena_copy(table->arena, names->values, size);
    FOR_EACH_BLOCK (block, names->function)
        FOR_EACH_INSTR (instr, block) {
            if (!instr_needs_freeze(instr)) continue;
            const char *name = names->values[instr->value.id];
            const char *hint =
                name_needs_quotes(name) ? "frozen" : arena_format(table->arena, "%s.frozen", name);
            names->operands[instr->value.id] = choose_name(table, hint);
        }
}

static LocalNames choose_names(Arena *arena, const Function *function, bool has_freezes) {
    LocalNames names = {.function = function,
                        .values = NEW_ARRAY(arena, const char *, function->value_count),
                        .blocks = NEW_ARRAY(arena, const char *, function->block_count),
                        .incoming = NEW_ARRAY(arena, IntArray, function->block_count)};
    NameTable table = {.arena = arena};
    for (int i = 0; i < function->parameter_count; i++)
        names.values[i] = choose_name(&table, function_parameter(function, i)->name);
    FOR_EACH_BLOCK (block, function) {
        names.blocks[block->id] = choose_name(&table, block->name);
        FOR_EACH_INSTR (instr, block)
            if (instr->value.type != &type_void)
                names.values[instr->value.id] = choose_name(&table, instr->value.name);
        FOR_EACH (edge, block->successors)
            array_push(arena, &names.incoming[edge.block->id], edge.index);
    }
    names.operands = names.values;
    if (has_freezes) name_freezes(&table, &names);
    buffer_free(&table.text);
    return names;
}

LocalNames function_assign_names(Arena *arena, const Function *function) {
    return choose_names(arena, function, false);
}

LocalNames function_assign_names_with_freezes(Arena *arena, const Function *function) {
    return choose_names(arena, function, true);
}
