/* Writing the binary form.
 *
 * Names, types and constants are numbered as they first appear. A first appearance is that new
 * number followed by its definition, so the file needs no tables and is written in one pass. */
#include "ir/binary/binary.h"
#include "ir/binary/format.h"
#include "support/fatal.h"
#include "support/map.h"

typedef struct Writer {
    Buffer *out;
    Arena arena;
    NameMap names; /* these three map an item to its number */
    Map types, constants;
    int *symbols; /* by id: its number */
    int codes[OPCODE_COUNT];
    /* Within a function, */
    int *values, *blocks; /* by id: its number */
    int defined_count, line;
} Writer;

/* LEB128: seven bits to a byte, lowest first, with the top bit set if more follow. */
static void write_number(Writer *writer, uint64_t number) {
    for (; number >= 0x80; number >>= 7) buffer_add_char(writer->out, (char)(number | 0x80));
    buffer_add_char(writer->out, (char)number);
}

/* 0, -1, 1, -2 ... become 0, 1, 2, 3 ..., so that small negative numbers are short too. */
static void write_signed(Writer *writer, int64_t number) {
    write_number(writer, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static void write_word(Writer *writer, uint32_t word) {
    for (int i = 0; i < WORD_SIZE; i++) buffer_add_char(writer->out, (char)(word >> 8 * i));
}

static int *allocate_number(Writer *writer, int number) {
    return arena_copy(&writer->arena, &number, sizeof number);
}

/* Name 0 is no name. */
static void write_name(Writer *writer, const char *name) {
    size_t length = name ? strlen(name) : 0;
    const int *known = length ? name_map_get(&writer->names, name, length) : &(int){};
    int number = known ? *known : writer->names.bindings.count + 1;
    write_number(writer, (uint64_t)number);
    if (known) return;
    name_map_put(&writer->arena, &writer->names, name, length, allocate_number(writer, number));
    write_number(writer, length);
    buffer_add_bytes(writer->out, name, length);
}

/* A kind below TYPE_VECTOR is a whole type; any other is followed by its parts, and is numbered
 * after them. Numbers start after the kinds. */
static void write_type(Writer *writer, const Type *type) {
    const int *known =
        type->kind < TYPE_VECTOR ? nullptr : map_get(&writer->types, (uint64_t)type->id);
    write_number(writer, known ? (uint64_t)*known : type->kind);
    if (known || type->kind < TYPE_VECTOR) return;
    write_number(writer, (uint64_t)type->count);
    if (type->kind != TYPE_STRUCT) write_type(writer, type->element);
    if (type->kind >= TYPE_STRUCT) {
        write_number(writer, type->is_packed || type->is_variadic);
        for (int i = 0; i < type->count; i++) write_type(writer, type->fields[i]);
    }
    map_put(&writer->arena, &writer->types, (uint64_t)type->id,
            allocate_number(writer, TYPE_FUNCTION + 1 + writer->types.count));
}

static void write_reference(Writer *writer, OperandKind kind, int number) {
    write_number(writer, (uint64_t)number * OPERAND_KINDS + kind);
}

static void write_constant(Writer *writer, const Value *value) {
    const int *known = map_get(&writer->constants, (uint64_t)value->id);
    int number = known ? *known : writer->constants.count;
    write_reference(writer, OPERAND_CONSTANT, number);
    if (known) return;
    map_put(&writer->arena, &writer->constants, (uint64_t)value->id,
            allocate_number(writer, number));
    const Constant *constant = as_constant(value);
    write_type(writer, value->type);
    write_number(writer, constant != nullptr);
    for (int lane = 0; constant && lane < type_get_lane_count(value->type); lane++)
        write_signed(writer, constant->lanes ? constant->lanes[lane] : constant->bits);
}

static void write_operand(Writer *writer, const Value *value) {
    if (value_is_local(value)) {
        int distance = writer->defined_count - writer->values[value->id];
        write_reference(writer, distance > 0 ? OPERAND_EARLIER : OPERAND_LATER,
                        MAX(distance, -distance));
    } else if (as_global(value) || as_function(value)) {
        write_reference(writer, OPERAND_SYMBOL, writer->symbols[value->id]);
    } else {
        write_constant(writer, value);
    }
}

/* A phi's operands are written with the edges that they belong to. */
static void write_instr(Writer *writer, const Instr *instr) {
    unsigned modifier = instr->predicate             ? instr->predicate
                        : instr->opcode == OP_ALLOCA ? instr->alignment_log2
                                                     : instr->flags;
    int parts = (instr->line != writer->line ? HAS_LINE : 0) | (modifier ? HAS_MODIFIER : 0);
    write_number(writer, (uint64_t)writer->codes[instr->opcode] * INSTR_PARTS + (uint64_t)parts);
    if (parts & HAS_LINE) write_signed(writer, (int64_t)instr->line - writer->line);
    if (parts & HAS_MODIFIER) write_number(writer, modifier);
    writer->line = instr->line;
    write_type(writer, instr->value.type);
    if (instr->value.type != &type_void) write_name(writer, instr->value.name);
    if (opcode_has_detail(instr->opcode)) write_type(writer, instr->detail);
    if (instr->opcode != OP_PHI) {
        if (OPCODE_INFO[instr->opcode].arity == ANY_ARITY)
            write_number(writer, (uint64_t)instr->operand_count);
        FOR_EACH_OPERAND (operand, instr) write_operand(writer, operand->value);
    }
    writer->defined_count++;
}

/* Ids may have gaps and be in any order; numbers run in the order of the file. Returns how many
 * blocks there are. */
static int number_locals(Writer *writer, const Function *function) {
    writer->values = NEW_ARRAY(&writer->arena, int, function->value_count);
    writer->blocks = NEW_ARRAY(&writer->arena, int, function->block_count);
    int value_count = 0, block_count = 0;
    for (; value_count < function->parameter_count; value_count++)
        writer->values[value_count] = value_count;
    FOR_EACH_BLOCK (block, function) {
        writer->blocks[block->id] = block_count++;
        FOR_EACH_INSTR (instr, block) writer->values[instr->value.id] = value_count++;
    }
    return block_count;
}

static void write_body(Writer *writer, const Function *function) {
    write_number(writer, (uint64_t)number_locals(writer, function));
    if (function_is_declaration(function)) return;
    writer->defined_count = function->parameter_count;
    writer->line = function->line;
    for (int i = 0; i < function->parameter_count; i++)
        write_name(writer, function_parameter(function, i)->name);
    FOR_EACH_BLOCK (block, function) {
        write_name(writer, block->name);
        FOR_EACH_INSTR (instr, block) write_instr(writer, instr);
    }
    FOR_EACH_BLOCK (block, function) {
        write_number(writer, (uint64_t)block->successors.count);
        FOR_EACH (edge, block->successors) {
            write_number(writer, (uint64_t)writer->blocks[edge.block->id]);
            FOR_EACH_PHI (phi, edge.block) write_operand(writer, instr_operand(phi, edge.index));
        }
    }
}

/* Each follows the number of its block in the module, counting from 1. */
static void write_profiles(Writer *writer, const Module *module) {
    uint64_t block_number = 0;
    FOR_EACH_FUNCTION (function, module) {
        FOR_EACH_BLOCK (block, function) {
            block_number++;
            if (!block->profile) continue;
            write_number(writer, block_number);
            for (int i = 0; i < block->successors.count; i++)
                write_number(writer, (uint64_t)block->profile->counts[i]);
            write_number(writer, (uint64_t)block->profile->mispredictions);
        }
    }
}

static void write_data(Writer *writer, const Global *global) {
    int64_t end = 0;
    write_number(writer, (uint64_t)global->data.count);
    FOR_EACH (datum, global->data) {
        write_number(writer, (uint64_t)(datum.offset - end));
        write_type(writer, datum.type);
        write_signed(writer, datum.bits);
        if (datum.type == &type_pointer)
            write_number(writer,
                         datum.symbol ? (uint64_t)writer->symbols[datum.symbol->id] + 1 : 0);
        end = datum.offset + datum.type->size;
    }
}

static void write_symbol_header(Writer *writer, const Value *symbol, const Type *type, int line) {
    write_name(writer, symbol->name);
    write_type(writer, type);
    write_number(writer, symbol_get_linkage(symbol));
    write_number(writer, (uint64_t)line);
    write_number(writer, symbol_get_visibility(symbol));
}

/* The type in a header tells a function from a global, and an empty name ends the list. */
static void write_symbols(Writer *writer, const Module *module) {
    int count = 0;
    writer->symbols = NEW_ARRAY(&writer->arena, int, module->symbol_count);
    FOR_EACH_GLOBAL (global, module) {
        writer->symbols[global->value.id] = count++;
        write_symbol_header(writer, &global->value, global->contents, global->line);
        write_number(writer, (uint64_t)global->alignment);
        write_number(writer, global->is_constant);
        write_number(writer, global->is_declaration);
    }
    FOR_EACH_FUNCTION (function, module) {
        writer->symbols[function->value.id] = count++;
        write_symbol_header(writer, &function->value, function->signature, function->line);
        write_number(writer, function->memory_attribute);
        write_number(writer, function->attributes);
        write_number(writer, (uint64_t)function->alignment);
    }
    write_name(writer, nullptr);
}

void module_write_binary(Buffer *out, const Module *module) {
    REQUIRE_NON_NULL(out);
    REQUIRE_NON_NULL(module);
    Writer writer = {.out = out};
    for (int code = 0; code < OPCODE_COUNT; code++) writer.codes[BINARY_OPCODES[code]] = code;
    size_t start = out->length;
    buffer_add_bytes(out, BINARY_SIGNATURE, SIGNATURE_SIZE);
    write_word(&writer, BINARY_VERSION);
    write_name(&writer, module->source_path);
    write_name(&writer, module->target_triple);
    write_symbols(&writer, module);
    FOR_EACH_GLOBAL (global, module) write_data(&writer, global);
    FOR_EACH_FUNCTION (function, module) write_body(&writer, function);
    write_profiles(&writer, module);
    write_word(&writer, binary_compute_checksum(out->bytes + start, out->length - start));
    arena_free(&writer.arena);
}
