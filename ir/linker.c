/* Linking. Where both modules have an external symbol of one name, the one of higher precedence is
 * kept, and replaces the other in all uses. Local symbols never conflict: they are renamed.
 *
 * Each module interns its own types and constants, so they are rebuilt as code is copied. A module
 * records the lines of only one source file, so code from any other loses its lines. */
#include "ir/linker.h"

#include "support/fatal.h"
#include "support/map.h"

enum { LITERAL_NAME_PREFIX = '\1' };

typedef enum Precedence {
    PRECEDENCE_EXTERN_WEAK, /* an extern_weak declaration */
    PRECEDENCE_DECLARED,
    PRECEDENCE_LINKONCE,
    PRECEDENCE_WEAK,
    PRECEDENCE_COMMON,
    PRECEDENCE_DEFINED,
} Precedence;

typedef struct Linker {
    Module *module;
    Arena arena;
    bool keeps_lines;
    Map types;        /* by the original's id */
    Map replacements; /* by the id of a symbol of `module` that has been replaced */
    Value **symbols;  /* by the original's id: the symbol that it resolves to */
    bool *is_copied;  /* likewise: whether that is a copy, not an existing symbol */
    Value **values;   /* by id, within the function being copied */
} Linker;

static Precedence get_precedence(const Value *symbol) {
    switch (symbol_get_linkage(symbol)) {
    case LINKAGE_EXTERN_WEAK: return PRECEDENCE_EXTERN_WEAK;
    case LINKAGE_LINKONCE: return PRECEDENCE_LINKONCE;
    case LINKAGE_WEAK: return PRECEDENCE_WEAK;
    case LINKAGE_COMMON: return PRECEDENCE_COMMON;
    default: break;
    }
    bool is_declaration = as_global(symbol) ? as_global(symbol)->is_declaration
                                            : function_is_declaration(as_function(symbol));
    return is_declaration ? PRECEDENCE_DECLARED : PRECEDENCE_DEFINED;
}

static Value *find_conflicting_symbol(const Module *module, const Value *symbol) {
    Value *same_name = module_find_symbol(module, symbol->name);
    bool are_both_external = same_name && !linkage_is_local(symbol_get_linkage(symbol)) &&
                             !linkage_is_local(symbol_get_linkage(same_name));
    return are_both_external ? same_name : nullptr;
}

static bool can_link(const Module *module, const Value *symbol, Diagnostics *diagnostics) {
    const Value *existing = find_conflicting_symbol(module, symbol);
    if (existing && existing->kind != symbol->kind)
        diagnostics_error(diagnostics, WHOLE_FILE, "'%s' is a %s here, but not in an earlier file",
                          symbol->name, as_global(symbol) ? "global" : "function");
    else if (existing && get_precedence(existing) == PRECEDENCE_DEFINED &&
             get_precedence(symbol) == PRECEDENCE_DEFINED)
        diagnostics_error(diagnostics, WHOLE_FILE, "'%s' is already defined in an earlier file",
                          symbol->name);
    else
        return true;
    return false;
}

/* ---- Copying ---- */

static const Type *copy_type(Linker *linker, const Type *type) {
    if (!type || type->kind < TYPE_VECTOR) return type;
    const Type *copy = map_get(&linker->types, (uint64_t)type->id);
    if (copy) return copy;
    Type description = *type;
    description.element = copy_type(linker, type->element);
    const Type **fields = NEW_ARRAY(&linker->arena, const Type *, type_get_field_count(type));
    for (int i = 0; i < type_get_field_count(type); i++)
        fields[i] = copy_type(linker, type->fields[i]);
    description.fields = fields;
    copy = type_from_description(linker->module, &description);
    map_put(&linker->arena, &linker->types, (uint64_t)type->id, (void *)copy);
    return copy;
}

static const char *copy_name(Linker *linker, const char *name) {
    return name ? arena_copy_string(&linker->module->arena, name, strlen(name)) : nullptr;
}

static int copy_line(const Linker *linker, int line) {
    return linker->keeps_lines ? line : 0;
}

static Value *copy_operand(Linker *linker, const Value *value) {
    if (value_is_local(value)) return linker->values[value->id];
    if (as_global(value) || as_function(value)) return linker->symbols[value->id];
    const Type *type = copy_type(linker, value->type);
    const Constant *constant = as_constant(value);
    if (!constant) return constant_undef(linker->module, type);
    return constant->lanes ? constant_vector(linker->module, type, constant->lanes)
                           : constant_bits(linker->module, type, constant->bits);
}

/* Without its operands, which may not exist yet. A phi gains those as edges are added. */
static void copy_instr(Linker *linker, const Instr *instr, Block *block) {
    Instr *copy = instr_create(block->function, instr->opcode, copy_type(linker, instr->value.type),
                               instr->opcode == OP_PHI ? 0 : instr->operand_count);
    copy->value.name = copy_name(linker, instr->value.name);
    copy->predicate = instr->predicate;
    copy->flags = instr->flags;
    copy->alignment_log2 = instr->alignment_log2;
    copy->line = copy_line(linker, instr->line);
    copy->detail = copy_type(linker, instr->detail);
    instr_insert(copy, block, nullptr);
    linker->values[instr->value.id] = &copy->value;
}

static void copy_operand_to(Linker *linker, const Use *original, int index) {
    instr_set_operand(as_instr(linker->values[original->user->value.id]), index,
                      copy_operand(linker, original->value));
}

static void connect_block(Linker *linker, const Block *block, Block *const *blocks) {
    for (const Instr *instr = block_get_first_non_phi(block); instr; instr = instr->next)
        FOR_EACH_OPERAND (operand, instr) copy_operand_to(linker, operand, use_get_index(operand));
    FOR_EACH (edge, block->successors) {
        Block *target = blocks[edge.block->id];
        block_add_successor(blocks[block->id], target);
        FOR_EACH_PHI (phi, edge.block)
            copy_operand_to(linker, &phi->operands[edge.index], target->predecessors.count - 1);
    }
    if (block->profile)
        block_set_profile(blocks[block->id], block->profile->counts,
                          block->profile->mispredictions);
}

static void copy_body(Linker *linker, const Function *function) {
    Function *copy = as_function(linker->symbols[function->value.id]);
    Block **blocks = NEW_ARRAY(&linker->arena, Block *, function->block_count);
    linker->values = NEW_ARRAY(&linker->arena, Value *, function->value_count);
    for (int i = 0; i < function->parameter_count; i++) {
        linker->values[i] = function_parameter(copy, i);
        linker->values[i]->name = copy_name(linker, function_parameter(function, i)->name);
    }
    FOR_EACH_BLOCK (block, function) {
        blocks[block->id] = block_create(copy, copy_name(linker, block->name), nullptr);
        FOR_EACH_INSTR (instr, block) copy_instr(linker, instr, blocks[block->id]);
    }
    FOR_EACH_BLOCK (block, function) connect_block(linker, block, blocks);
}

static void copy_data(Linker *linker, const Global *global) {
    FOR_EACH (datum, global->data) {
        if (datum.symbol) datum.symbol = linker->symbols[datum.symbol->id];
        global_add_datum(linker->module, as_global(linker->symbols[global->value.id]), datum);
    }
}

static Value *copy_symbol(Linker *linker, const Value *symbol) {
    const Function *function = as_function(symbol);
    if (function) {
        Function *copy = function_create(linker->module, symbol->name,
                                         copy_type(linker, function->signature), function->linkage);
        copy->visibility = function->visibility;
        copy->attributes = function->attributes;
        copy->alignment = function->alignment;
        copy->line = copy_line(linker, function->line);
        return &copy->value;
    }
    const Global *global = as_global(symbol);
    Global *copy = global_create(linker->module, symbol->name, copy_type(linker, global->contents),
                                 global->linkage);
    copy->visibility = global->visibility;
    copy->alignment = global->alignment;
    copy->line = copy_line(linker, global->line);
    copy->is_constant = global->is_constant;
    copy->is_declaration = global->is_declaration;
    return &copy->value;
}

/* ---- Resolving ---- */

static void replace_symbol(Linker *linker, Value *replaced, Value *replacement) {
    value_replace_uses(replaced, replacement);
    map_put(&linker->arena, &linker->replacements, (uint64_t)replaced->id, replacement);
    if (as_global(replaced))
        global_erase(linker->module, as_global(replaced));
    else
        function_erase(as_function(replaced));
}

/* Of two common globals the larger is kept. Other ties keep the first. */
static bool takes_precedence(const Value *symbol, const Value *earlier) {
    if (get_precedence(symbol) == PRECEDENCE_COMMON && get_precedence(earlier) == PRECEDENCE_COMMON)
        return as_global(symbol)->contents->size > as_global(earlier)->contents->size;
    return get_precedence(symbol) > get_precedence(earlier);
}

/* The symbol that is kept must meet the requirements of the one that it replaces. */
static void merge_requirements(Value *replacement, const Value *replaced) {
    symbol_set_visibility(replacement,
                          MAX(symbol_get_visibility(replacement), symbol_get_visibility(replaced)));
    Global *global = as_global(replacement);
    if (global && get_precedence(replaced) == PRECEDENCE_COMMON)
        global->alignment = MAX(global->alignment, as_global(replaced)->alignment);
    if (!global)
        as_function(replacement)->attributes |= as_function(replaced)->attributes & FUNCTION_TIMER;
}

static void resolve_symbol(Linker *linker, const Value *symbol) {
    Module *module = linker->module;
    Value *existing = find_conflicting_symbol(module, symbol),
          *same_name = module_find_symbol(module, symbol->name);
    bool is_preferred = !existing || takes_precedence(symbol, existing);
    Value *resolved = is_preferred ? copy_symbol(linker, symbol) : existing;
    if (existing) merge_requirements(resolved, is_preferred ? existing : symbol);
    linker->symbols[symbol->id] = resolved;
    linker->is_copied[symbol->id] = is_preferred;
    if (!is_preferred || !same_name || linkage_is_local(symbol_get_linkage(symbol))) return;
    /* The copy has been given a suffix, but an external symbol must keep its name. */
    if (existing)
        replace_symbol(linker, existing, resolved);
    else
        symbol_rename(module, same_name, resolved->name);
    symbol_rename(module, resolved, symbol->name);
}

/* Use lists do not cover data, so every datum is added again, with its resolved symbol. */
static void redirect_data(Linker *linker, Global *global) {
    int count = global->data.count;
    global->data.count = 0;
    for (int i = 0; i < count; i++) {
        Datum datum = global->data.items[i];
        Value *replacement =
            datum.symbol ? map_get(&linker->replacements, (uint64_t)datum.symbol->id) : nullptr;
        if (replacement) datum.symbol = replacement;
        global_add_datum(linker->module, global, datum);
    }
}

/* A declaration's memory attribute applies to its own module: the function may call into, or write
 * to, another. So it holds for the linked module only if both modules state it. */
static MemoryAttribute merge_memory_attributes(const Function *function, const Module *other) {
    const Value *same_name = find_conflicting_symbol(other, &function->value);
    if (!function->memory_attribute || !same_name || !as_function(same_name)->memory_attribute)
        return MEMORY_ANY;
    return MAX(function->memory_attribute, as_function(same_name)->memory_attribute);
}

static bool check_architectures(const Module *module, const Module *other,
                                Diagnostics *diagnostics) {
    const char *first = module->target_triple, *second = other->target_triple;
    if (!first || !second) return true;
    size_t length = strcspn(first, "-");
    if (length == strcspn(second, "-") && memcmp(first, second, length) == 0) return true;
    diagnostics_error(diagnostics, module_get_triple_span(other),
                      "the target triple '%s' conflicts with '%s' in an earlier file", second,
                      first);
    return false;
}

bool module_link(Module *module, const Module *other, Diagnostics *diagnostics) {
    REQUIRE_NON_NULL(module);
    REQUIRE_NON_NULL(other);
    REQUIRE_NON_NULL(diagnostics);
    if (module == other) argument_error(__func__, "'other' must differ from 'module'");
    bool is_possible = check_architectures(module, other, diagnostics);
    FOR_EACH_GLOBAL (global, other) is_possible &= can_link(module, &global->value, diagnostics);
    FOR_EACH_FUNCTION (function, other)
        is_possible &= can_link(module, &function->value, diagnostics);
    if (!is_possible) return false;

    Linker linker = {.module = module,
                     .keeps_lines = strcmp(module->source_path, other->source_path) == 0};
    linker.symbols = NEW_ARRAY(&linker.arena, Value *, other->symbol_count);
    linker.is_copied = NEW_ARRAY(&linker.arena, bool, other->symbol_count);
    if (!module->target_triple) module->target_triple = copy_name(&linker, other->target_triple);
    FOR_EACH_FUNCTION (function, module)
        function->memory_attribute = merge_memory_attributes(function, other);
    FOR_EACH_GLOBAL (global, other) resolve_symbol(&linker, &global->value);
    FOR_EACH_FUNCTION (function, other) resolve_symbol(&linker, &function->value);
    if (linker.replacements.count)
        FOR_EACH_GLOBAL (global, module) redirect_data(&linker, global);
    FOR_EACH_GLOBAL (global, other)
        if (linker.is_copied[global->value.id]) copy_data(&linker, global);
    FOR_EACH_FUNCTION (function, other)
        if (linker.is_copied[function->value.id]) copy_body(&linker, function);
    arena_free(&linker.arena);
    return true;
}

/* ---- Literal names ---- */

/* Returns false if the name without its prefix is not available. */
static bool resolve_literal_name(Linker *linker, Value *symbol) {
    Module *module = linker->module;
    const char *name = symbol->name + 1;
    if (!*name || *name == LITERAL_NAME_PREFIX || strncmp(name, "llvm.", strlen("llvm.")) == 0)
        return false;
    Value *same_name = module_find_symbol(module, name);
    if (same_name && !linkage_is_local(symbol_get_linkage(symbol))) {
        if (linkage_is_local(symbol_get_linkage(same_name))) {
            symbol_rename(module, same_name, arena_format(&linker->arena, "%s.local", name));
        } else {
            bool is_preferred = takes_precedence(symbol, same_name);
            Value *replacement = is_preferred ? symbol : same_name,
                  *replaced = is_preferred ? same_name : symbol;
            if (symbol->kind != same_name->kind || get_precedence(replaced) > PRECEDENCE_DECLARED)
                return false;
            merge_requirements(replacement, replaced);
            replace_symbol(linker, replaced, replacement);
            if (!is_preferred) return true;
        }
    }
    symbol_rename(module, symbol, name);
    return true;
}

const Value *module_resolve_literal_names(Module *module) {
    Linker linker = {.module = module};
    ValueArray symbols = {};
    FOR_EACH_GLOBAL (global, module) array_push(&linker.arena, &symbols, &global->value);
    FOR_EACH_FUNCTION (function, module) array_push(&linker.arena, &symbols, &function->value);
    const Value *unresolved = nullptr;
    FOR_EACH (symbol, symbols)
        if (!unresolved && symbol->name[0] == LITERAL_NAME_PREFIX &&
            !resolve_literal_name(&linker, symbol))
            unresolved = symbol;
    if (linker.replacements.count)
        FOR_EACH_GLOBAL (global, module) redirect_data(&linker, global);
    arena_free(&linker.arena);
    return unresolved;
}
