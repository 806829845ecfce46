/* A module's globals and functions, the table of their names, and the caches of analyses. */
#include <stdlib.h>

#include "ir/ir.h"
#include "ir/module_tables.h"
#include "support/fatal.h"

/* Globals and functions are kept in the same kind of doubly linked list. */
#define LIST_APPEND(item, first, last)                                                             \
    ((item)->previous = (last), *((last) ? &(last)->next : &(first)) = (item), (last) = (item))
#define LIST_REMOVE(item, first, last)                                                             \
    (*((item)->previous ? &(item)->previous->next : &(first)) = (item)->next,                      \
     *((item)->next ? &(item)->next->previous : &(last)) = (item)->previous)

Module *module_create(const char *source_path) {
    REQUIRE_NON_NULL(source_path);
    Arena arena = {};
    Module *module = NEW(&arena, Module);
    module->source_path = arena_copy_string(&arena, source_path, strlen(source_path));
    module->tables = NEW(&arena, ModuleTables);
    module->arena = arena;
    return module;
}

void module_free(Module *module) {
    if (!module) return;
    FOR_EACH_FUNCTION (function, module) arena_free(&function->analyses.arena);
    Arena arena = module->arena; /* a copy, because the module itself is in it */
    arena_free(&arena);
}

Value *module_find_symbol(const Module *module, const char *name) {
    REQUIRE_NON_NULL(module);
    REQUIRE_NON_NULL(name);
    return name_map_get(&module->tables->symbols, name, strlen(name));
}

static void bind_name(Module *module, const char *name, Value *symbol) {
    name_map_put(&module->arena, &module->tables->symbols, name, strlen(name), symbol);
    module_note_change(module);
}

void symbol_rename(Module *module, Value *symbol, const char *name) {
    if (symbol->name) bind_name(module, symbol->name, nullptr);
    symbol->name = arena_copy_string(&module->arena, name, strlen(name));
    for (int suffix = symbol->id; module_find_symbol(module, symbol->name); suffix++)
        symbol->name = arena_format(&module->arena, "%s.%d", name, suffix);
    bind_name(module, symbol->name, symbol);
}

static void add_symbol(Module *module, Value *symbol, ValueKind kind, const char *name) {
    *symbol = (Value){.kind = kind, .id = module->symbol_count++, .type = &type_pointer};
    symbol_rename(module, symbol, name);
}

Linkage symbol_get_linkage(const Value *symbol) {
    return as_global(symbol) ? as_global(symbol)->linkage : as_function(symbol)->linkage;
}

Visibility symbol_get_visibility(const Value *symbol) {
    return as_global(symbol) ? as_global(symbol)->visibility : as_function(symbol)->visibility;
}

void symbol_set_visibility(Value *symbol, Visibility visibility) {
    if (as_global(symbol))
        as_global(symbol)->visibility = visibility;
    else
        as_function(symbol)->visibility = visibility;
}

static bool *get_data_reference_flag(const Value *symbol) {
    return as_global(symbol) ? &as_global(symbol)->is_referenced_by_data
                             : &as_function(symbol)->is_referenced_by_data;
}

bool symbol_uses_are_known(const Value *symbol) {
    return linkage_is_local(symbol_get_linkage(symbol)) && !*get_data_reference_flag(symbol);
}

Global *global_create(Module *module, const char *name, const Type *contents, Linkage linkage) {
    REQUIRE_NON_NULL(module);
    REQUIRE_NON_NULL(name);
    REQUIRE_NON_NULL(contents);
    Global *global = NEW(&module->arena, Global);
    *global = (Global){.linkage = linkage, .contents = contents, .alignment = contents->alignment};
    add_symbol(module, &global->value, VALUE_GLOBAL, name);
    LIST_APPEND(global, module->first_global, module->last_global);
    return global;
}

void global_add_datum(Module *module, Global *global, Datum datum) {
    if (datum.symbol) *get_data_reference_flag(datum.symbol) = true;
    if (datum.symbol || datum.bits) array_push(&module->arena, &global->data, datum);
    module_note_change(module);
}

/* Compares a range of bytes, given as a datum, with another: equal means that they overlap. */
static int compare_ranges(const void *key, const void *item) {
    const Datum *a = key, *b = item;
    return (a->offset >= b->offset + b->type->size) - (b->offset >= a->offset + a->type->size);
}

Value *global_get_initial_value(Module *module, const Global *global, int64_t offset,
                                const Type *type) {
    if (global->is_declaration || linkage_is_replaceable(global->linkage)) return nullptr;
    if (offset < 0 || offset > global->contents->size - type->size) return nullptr;
    if (!global->data.count) return constant_zero(module, type);
    Datum key = {.offset = offset, .type = type};
    const Datum *datum = bsearch(&key, global->data.items, (size_t)global->data.count,
                                 sizeof(Datum), compare_ranges);
    if (!datum) return constant_zero(module, type);
    if (datum->offset != offset || datum->type != type) return nullptr;
    if (datum->symbol) return datum->bits == 0 ? datum->symbol : nullptr;
    return constant_bits(module, type, datum->bits);
}

void global_erase(Module *module, Global *global) {
    bind_name(module, global->value.name, nullptr);
    LIST_REMOVE(global, module->first_global, module->last_global);
}

Function *function_create(Module *module, const char *name, const Type *signature,
                          Linkage linkage) {
    REQUIRE_NON_NULL(module);
    REQUIRE_NON_NULL(name);
    REQUIRE_NON_NULL(signature);
    if (signature->kind != TYPE_FUNCTION)
        argument_error(__func__, "'signature' must be a function type; see type_function");
    Function *function = NEW(&module->arena, Function);
    *function =
        (Function){.linkage = linkage, .signature = signature, .alignment = 1, .module = module};
    add_symbol(module, &function->value, VALUE_FUNCTION, name);
    function->value_count = function->parameter_count = (int)signature->count;
    function->parameters = NEW_ARRAY(&module->arena, Parameter, signature->count);
    for (int i = 0; i < function->parameter_count; i++) {
        Value value = {.kind = VALUE_PARAMETER, .id = i, .type = signature->fields[i]};
        function->parameters[i] = (Parameter){value, function};
    }
    LIST_APPEND(function, module->first_function, module->last_function);
    return function;
}

bool function_has_unknown_callers(const Function *function) {
    if (!symbol_uses_are_known(&function->value)) return true;
    FOR_EACH_USE (use, &function->value)
        if (call_get_callee(use->user) != function ||
            use_get_index(use) < call_get_argument_count(use->user))
            return true;
    return false;
}

void function_erase_body(Function *function) {
    while (function->last_block) block_erase(function->last_block);
}

void function_erase(Function *function) {
    Module *module = function->module;
    function_erase_body(function);
    arena_free(&function->analyses.arena);
    bind_name(module, function->value.name, nullptr);
    LIST_REMOVE(function, module->first_function, module->last_function);
    function->module = nullptr;
}

void function_move_body(Function *from, Function *to) {
    ASSERT(function_is_declaration(to));
    to->entry = from->entry;
    to->last_block = from->last_block;
    to->instr_count = from->instr_count;
    from->entry = from->last_block = nullptr;
    from->instr_count = 0;
    FOR_EACH_BLOCK (block, to) block->function = to;
    function_renumber(to);
    function_note_cfg_change(from);
    function_note_cfg_change(to);
}

void function_renumber(Function *function) {
    function->block_count = 0;
    function->value_count = function->parameter_count;
    FOR_EACH_BLOCK (block, function) {
        block->id = function->block_count++;
        FOR_EACH_INSTR (instr, block) instr->value.id = function->value_count++;
    }
    function->analyses.cfg_version = 0; /* they are indexed by the old ids */
}

AnalysisCache *function_get_analyses(Function *function) {
    AnalysisCache *cache = &function->analyses;
    if (cache->cfg_version != function->cfg_version) {
        bool has_garbage = cache->has_garbage || cache->order;
        *cache = (AnalysisCache){.arena = cache->arena,
                                 .cfg_version = function->cfg_version,
                                 .generation = cache->generation + 1,
                                 .has_garbage = has_garbage};
    }
    return cache;
}

void function_trim_analyses(Function *function) {
    AnalysisCache *cache = function_get_analyses(function);
    if (!cache->has_garbage) return;
    arena_reset(&cache->arena);
    *cache = (AnalysisCache){.arena = cache->arena,
                             .cfg_version = cache->cfg_version,
                             .generation = cache->generation + 1};
}
