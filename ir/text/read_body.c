/* Reading a function's body: its blocks, and the names of its values.
 *
 * Text may use a name before defining it. For a block, the use creates it; for a value, the use
 * gets a placeholder that the definition replaces. Phis are not inserted until all edges
 * exist, because their operands have to be put in the order of those edges. */
#include <stdlib.h>

#include "ir/text/reading.h"
#include "ir/verifier.h"

/* What a %name refers to: a value or a block. */
struct Local {
    Value *value;
    Block *block;
    bool is_defined;
    Span first_use;
};

/* One `[ value, source ]` of a phi. As a Use, it is updated if the value is a placeholder. */
typedef struct PhiEntry {
    Use use;
    Block *source;
} PhiEntry;

struct PendingPhi {
    Instr *instr;
    Block *block;
    ARRAY(PhiEntry *) entries;
};

static Local *create_local(Reader *reader, Span span) {
    Local *local = NEW(&reader->body_arena, Local);
    local->first_use = span;
    array_push(&reader->body_arena, &reader->body.locals, local);
    return local;
}

static uint64_t get_local_number(const Reader *reader, Lexeme name) {
    return name.kind == LEXEME_END ? reader->body.next_number : strtoull(name.text, nullptr, 10);
}

static bool is_anonymous(Lexeme name) {
    return name.kind == LEXEME_END || name.is_numbered;
}

/* A name of kind LEXEME_END stands for the next number. */
static Local *find_local(Reader *reader, Lexeme name) {
    Body *body = &reader->body;
    Local *local = is_anonymous(name) ? map_get(&body->numbered, get_local_number(reader, name))
                                      : name_map_get(&body->named, name.text, name.length);
    if (local) return local;
    local = create_local(reader, name.span);
    if (is_anonymous(name))
        map_put(&reader->body_arena, &body->numbered, get_local_number(reader, name), local);
    else
        name_map_put(&reader->body_arena, &body->named, name.text, name.length, local);
    return local;
}

static Local *define_local(Reader *reader, Lexeme name) {
    Local *local = find_local(reader, name);
    if (local->is_defined) reader_fail(reader, name.span, "this name is already defined");
    local->is_defined = true;
    if (is_anonymous(name)) reader->body.next_number = get_local_number(reader, name) + 1;
    return local;
}

static void bind_value(Reader *reader, Lexeme name, Value *value) {
    Local *local = define_local(reader, name);
    if (local->block) reader_fail(reader, local->first_use, "this names a value, not a block");
    if (local->value && local->value->type != value->type)
        reader_fail(reader, local->first_use, "this has type %s, not %s",
                    reader_format_type(reader, value->type),
                    reader_format_type(reader, local->value->type));
    if (local->value) value_replace_uses(local->value, value);
    local->value = value;
}

static void define_value(Reader *reader, Lexeme name, Value *value) {
    bind_value(reader, name, value);
    if (!is_anonymous(name)) value->name = reader_copy_name(reader, name);
}

Value *read_local(Reader *reader, const Type *type) {
    Lexeme name = reader_take(reader);
    if (!reader->body.function) reader_fail(reader, name.span, "an initialiser must be constant");
    Local *local = find_local(reader, name);
    if (local->block) reader_fail(reader, name.span, "this names a block, not a value");
    if (!local->value) local->value = &instr_create(reader->body.function, OP_PHI, type, 0)->value;
    return local->value;
}

static Block *get_local_block(Reader *reader, Local *local) {
    if (local->value) reader_fail(reader, local->first_use, "this names both a value and a block");
    if (!local->block) local->block = block_create(reader->body.function, nullptr, nullptr);
    return local->block;
}

Block *read_block_name(Reader *reader) {
    Lexeme name = reader_take_kind(reader, LEXEME_LOCAL, "a block's name");
    return get_local_block(reader, find_local(reader, name));
}

/* ---- Phis ---- */

/* A constant expression among the operands is computed at the start of the function. */
Instr *read_phi(Reader *reader) {
    Arena *arena = &reader->body_arena;
    Builder resume = reader->builder;
    Block *entry = reader->body.function->entry;
    if (resume.block->first || resume.block == entry)
        reader_fail(reader, reader->next.span,
                    "a phi must be at the start of a block that is not the entry");
    const Type *type = read_value_type(reader);
    PendingPhi *phi = NEW(arena, PendingPhi);
    phi->block = resume.block;
    phi->instr = instr_create(reader->body.function, OP_PHI, type, 0);
    reader->builder = builder_before(entry->last);
    while (phi->entries.count ? reader_accept_operand_comma(reader) : reader_is_at(reader, "[")) {
        PhiEntry *incoming = NEW(arena, PhiEntry);
        incoming->use.user = phi->instr;
        reader_expect(reader, "[");
        use_set(&incoming->use, read_value(reader, type));
        reader_expect(reader, ",");
        incoming->source = read_block_name(reader);
        reader_expect(reader, "]");
        array_push(arena, &phi->entries, incoming);
    }
    reader->builder = resume;
    array_push(arena, &reader->body.phis, phi);
    return phi->instr;
}

/* `from_block` is by block id, and all nullptr before and after. */
static void insert_phi(Reader *reader, PendingPhi *phi, Value **from_block) {
    static const char MISMATCH[] = "a phi needs one entry for each edge into its block";
    Span span = reader->body.spans.items[phi->instr->value.id];
    if (phi->entries.count != phi->block->predecessors.count) reader_fail(reader, span, MISMATCH);
    FOR_EACH (entry, phi->entries) {
        Value **value = &from_block[entry->source->id];
        if (*value && *value != entry->use.value)
            reader_fail(reader, span, "a phi takes two different values from one block");
        *value = entry->use.value;
        use_set(&entry->use, nullptr);
    }
    instr_insert(phi->instr, phi->block, phi->block->first);
    FOR_EACH_PREDECESSOR (predecessor, phi->block) {
        if (!from_block[predecessor->id]) reader_fail(reader, span, MISMATCH);
        instr_add_operand(phi->instr, from_block[predecessor->id]);
    }
    FOR_EACH (entry, phi->entries) from_block[entry->source->id] = nullptr;
}

/* ---- Blocks ---- */

/* Records that the instructions created since the last call came from `span`. */
static void record_span(Reader *reader, Span span) {
    Body *body = &reader->body;
    while (body->spans.count < body->function->value_count)
        array_push(&reader->body_arena, &body->spans, span);
}

static void read_statement(Reader *reader) {
    if (reader->next.kind == LEXEME_GROUP) { /* a record for debuggers, such as #dbg_declare(...) */
        reader_take(reader);
        reader_skip_group(reader);
        return;
    }
    Lexeme name = read_optional_name(reader, LEXEME_LOCAL);
    if (name.kind == LEXEME_LOCAL) reader_expect(reader, "=");
    /* Weft's IR has no poison. The printer adds `freeze` for LLVM: see ir/text/poison.h. */
    if (reader->is_printed_by_weft && reader_accept(reader, "freeze")) {
        bind_value(reader, name, read_typed_value(reader));
        return;
    }
    Span span = reader->next.span;
    Builder *builder = &reader->builder;
    const Instr *earlier = builder->block->last;
    Value *result = read_instr(reader);
    if (result->type != &type_void)
        define_value(reader, name, result);
    else if (name.kind == LEXEME_LOCAL)
        reader_fail(reader, name.span, "this instruction has no result to name");
    builder->line = reader_get_line(reader, span, builder->line);
    for (Instr *instr = builder->block->last; instr != earlier; instr = instr->previous)
        instr->line = builder->line;
    if (as_instr(result)) as_instr(result)->line = builder->line;
    record_span(reader, span);
}

static void start_block(Reader *reader) {
    Lexeme label = read_optional_name(reader, LEXEME_LABEL);
    Block *block = get_local_block(reader, define_local(reader, label));
    if (!is_anonymous(label)) block->name = reader_copy_name(reader, label);
    block_move_after(block, reader->builder.block);
    builder_enter(&reader->builder, block);
}

static void read_block(Reader *reader) {
    while (!block_is_terminated(reader->builder.block)) {
        if (reader->next.kind == LEXEME_LABEL || reader_is_at(reader, "}"))
            reader_fail_expected(reader, "a terminator, such as 'br' or 'ret', to end the block");
        read_statement(reader);
    }
}

/* A parameter that has been widened is truncated to its type, in the entry block. */
static void define_parameters_and_entry(Reader *reader) {
    const Definition *definition = reader->body.definition;
    Function *function = reader->body.function;
    Block *entry = block_create(function, nullptr, nullptr);
    builder_enter(&reader->builder, entry);
    FOR_EACH (name, definition->parameter_names) {
        const Type *type = definition->prototype.written->fields[name_index];
        Value *parameter = function_parameter(function, name_index);
        define_value(reader, name, build_cast(&reader->builder, OP_TRUNC, parameter, type));
    }
    record_span(reader, definition->name);
    Lexeme label = reader->next.kind == LEXEME_LABEL ? reader->next : (Lexeme){.kind = LEXEME_END};
    find_local(reader, label)->block = entry;
}

/* Typed pointers need casts between them, which do nothing. */
static void remove_identity_casts(Function *function) {
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block)
            if (instr->opcode == OP_BITCAST && instr_operand(instr, 0)->type == instr->value.type)
                instr_replace(instr, instr_operand(instr, 0));
}

static void finish_body(Reader *reader) {
    Body *body = &reader->body;
    Arena *arena = &reader->body_arena;
    FOR_EACH (local, body->locals)
        if (!local->is_defined)
            reader_fail(reader, local->first_use, "no value or block has this name");
    Value **from_block = NEW_ARRAY(arena, Value *, body->function->block_count);
    while (body->phis.count) insert_phi(reader, array_pop(&body->phis), from_block);
    remove_identity_casts(body->function);
    const Instr *escaping = function_hoist_allocas(arena, body->function);
    if (escaping)
        reader_fail(
            reader, body->spans.items[escaping->value.id],
            "an alloca in a loop is not supported if its address may outlive the iteration");
    VerifierError error = function_find_error(arena, body->function);
    if (error.cause)
        reader_fail(reader,
                    error.instr ? body->spans.items[error.instr->value.id] : body->definition->name,
                    "%s", error.cause);
    function_renumber(body->function);
}

void read_body(Reader *reader, const Definition *definition) {
    Function *function = as_function(definition->symbol);
    reader->symbol = definition->symbol;
    reader->body = (Body){.definition = definition, .function = function};
    reader_expect(reader, "{");
    function->line = reader_get_line(reader, definition->name, 0);
    reader->builder = (Builder){.module = reader->module, .line = function->line};
    define_parameters_and_entry(reader);
    do {
        start_block(reader);
        read_block(reader);
    } while (!reader_accept(reader, "}"));
    finish_body(reader);
    reader->body = (Body){};
}
