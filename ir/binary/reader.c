/* Reading the binary form; each function is the inverse of its counterpart in writer.c.
 *
 * The checksum detects only accidental corruption. So every number is checked before it
 * is used, no count may exceed the number of remaining bytes, and the result is verified. */
#include <setjmp.h>

#include "ir/binary/binary.h"
#include "ir/binary/format.h"
#include "ir/evaluate.h"
#include "ir/linker.h"
#include "ir/migration.h"
#include "ir/type_checker.h"
#include "ir/verifier.h"
#include "support/fatal.h"

/* An operand that is defined after its use. */
typedef struct ForwardReference {
    Use *use;
    uint64_t number;
} ForwardReference;

typedef struct BinaryReader {
    const uint8_t *cursor, *end;
    uint32_t version;
    jmp_buf on_error;
    const char *cause;
    Arena arena;
    Module *module;
    TypeChecker checker;
    ARRAY(const char *) names;
    ARRAY(const Type *) types;
    ValueArray constants, symbols;
    /* Within a function, */
    ValueArray values;
    BlockArray blocks;
    ARRAY(ForwardReference) forward_references;
    int line;
} BinaryReader;

static void require_condition(BinaryReader *reader, bool condition, const char *cause) {
    if (condition) return;
    reader->cause = cause;
    longjmp(reader->on_error, 1);
}

static uint64_t read_number(BinaryReader *reader) {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        require_condition(reader, reader->cursor < reader->end && shift < 64,
                          "a number is unterminated");
        number |= (uint64_t)(*reader->cursor & 0x7f) << shift;
        if (*reader->cursor++ < 0x80) return number;
    }
}

static int64_t read_signed(BinaryReader *reader) {
    uint64_t number = read_number(reader);
    return (int64_t)(number >> 1 ^ -(number & 1));
}

static int check_range(BinaryReader *reader, uint64_t number, int64_t limit) {
    require_condition(reader, number < (uint64_t)limit, "a number is out of range");
    return (int)number;
}

static int read_below(BinaryReader *reader, int64_t limit) {
    return check_range(reader, read_number(reader), limit);
}

/* A count of items that each take one byte or more. */
static int check_count(BinaryReader *reader, uint64_t number) {
    return check_range(reader, number, reader->end - reader->cursor + 1);
}

static int read_count(BinaryReader *reader) {
    return check_count(reader, read_number(reader));
}

static const char *read_name(BinaryReader *reader) {
    int number = read_below(reader, reader->names.count + 2);
    if (number > reader->names.count) {
        size_t length = (size_t)read_count(reader);
        require_condition(reader, length && !memchr(reader->cursor, '\0', length),
                          "a name is empty or contains a zero byte");
        array_push(&reader->arena, &reader->names,
                   arena_copy_string(&reader->module->arena, (const char *)reader->cursor, length));
        reader->cursor += length;
    }
    return number ? reader->names.items[number - 1] : nullptr;
}

static const Type *read_nested_type(BinaryReader *reader, int depth) {
    static const Type *const PRIMITIVES[] = {&type_void,  &type_i1,     &type_i8,
                                             &type_i16,   &type_i32,    &type_i64,
                                             &type_float, &type_double, &type_pointer};
    int number = read_below(reader, TYPE_FUNCTION + 1 + reader->types.count);
    if (number < TYPE_VECTOR) return PRIMITIVES[number];
    if (number > TYPE_FUNCTION) return reader->types.items[number - TYPE_FUNCTION - 1];
    require_condition(reader, depth < TYPE_DEPTH_LIMIT, "a type nests too deeply");
    Type description = {.kind = (TypeKind)number, .count = (int64_t)read_number(reader)};
    if (description.kind != TYPE_STRUCT) description.element = read_nested_type(reader, depth + 1);
    if (description.kind >= TYPE_STRUCT) {
        ARRAY(const Type *) fields = {};
        description.is_packed = description.is_variadic = read_below(reader, 2);
        for (int remaining_count = check_count(reader, (uint64_t)description.count);
             remaining_count > 0; remaining_count--) {
            const Type *field = read_nested_type(reader, depth + 1);
            array_push(&reader->arena, &fields, field);
        }
        description.fields = fields.items;
    }
    const Type *type = type_make_checked(&reader->checker, description);
    require_condition(reader, type != nullptr, reader->checker.cause);
    array_push(&reader->arena, &reader->types, type);
    return type;
}

static const Type *read_type(BinaryReader *reader) {
    return read_nested_type(reader, 0);
}

static Bits read_bits(BinaryReader *reader, const Type *type) {
    Bits bits = read_signed(reader);
    Bits canonical = bits_from_pattern(type->kind, (uint64_t)bits);
    require_condition(reader, type_is_scalar(type) && bits == canonical,
                      "a constant does not fit its type");
    return bits;
}

static Value *read_constant(BinaryReader *reader) {
    const Type *type = read_type(reader);
    require_condition(reader, type_is_first_class(type), "no constant can have this type");
    if (!read_below(reader, 2)) return constant_undef(reader->module, type);
    Bits lanes[MAX_LANES] = {};
    for (int i = 0; i < type_get_lane_count(type); i++)
        lanes[i] = read_bits(reader, type_get_lane(type));
    require_condition(reader, type != &type_pointer || lanes[0] == 0,
                      "a constant pointer is not null");
    return type_is_vector(type) ? constant_vector(reader->module, type, lanes)
                                : constant_bits(reader->module, type, lanes[0]);
}

static Value *get_checked_item(BinaryReader *reader, ValueArray list, uint64_t number) {
    return list.items[check_range(reader, number, list.count)];
}

static void read_operand(BinaryReader *reader, Use *use) {
    uint64_t reference = read_number(reader), number = reference / OPERAND_KINDS;
    uint64_t defined_count = (uint64_t)reader->values.count;
    switch (reference % OPERAND_KINDS) {
    case OPERAND_EARLIER:
        use_set(use, get_checked_item(reader, reader->values, defined_count - number));
        break;
    case OPERAND_LATER:
        require_condition(reader, use->user->opcode != OP_PHI, "a phi's operand is never defined");
        array_push(&reader->arena, &reader->forward_references,
                   (ForwardReference){use, defined_count + number});
        break;
    case OPERAND_SYMBOL: use_set(use, get_checked_item(reader, reader->symbols, number)); break;
    default:
        if (number == (uint64_t)reader->constants.count) {
            Value *constant = read_constant(reader);
            array_push(&reader->arena, &reader->constants, constant);
        }
        use_set(use, get_checked_item(reader, reader->constants, number));
    }
}

static void read_instr(BinaryReader *reader, Block *block) {
    int start = read_below(reader, OPCODE_COUNT * INSTR_PARTS);
    Opcode opcode = BINARY_OPCODES[start / INSTR_PARTS];
    if (start & HAS_LINE)
        reader->line = check_range(reader, (uint64_t)reader->line + (uint64_t)read_signed(reader),
                                   (int64_t)INT32_MAX + 1);
    bool is_comparison = opcode == OP_ICMP || opcode == OP_FCMP;
    int modifier_limit = is_comparison         ? PREDICATE_LIMIT
                         : opcode == OP_ALLOCA ? MAX_ALIGNMENT_LOG2 + 1
                                               : INSTR_FLAG_LIMIT;
    int modifier = start & HAS_MODIFIER ? read_below(reader, modifier_limit) : 0;
    const Type *type = read_type(reader);
    const char *name = type != &type_void ? read_name(reader) : nullptr;
    const Type *detail = opcode_has_detail(opcode) ? read_type(reader) : nullptr;
    int count = opcode == OP_PHI ? 0 : OPCODE_INFO[opcode].arity;
    Instr *instr = instr_create(block->function, opcode, type,
                                count == ANY_ARITY ? read_count(reader) : count);
    instr->value.name = name;
    instr->line = reader->line;
    instr->detail = detail;
    if (is_comparison)
        instr->predicate = (Predicate)modifier;
    else if (opcode == OP_ALLOCA)
        instr->alignment_log2 = (unsigned)modifier;
    else
        instr->flags = (unsigned)modifier;
    FOR_EACH_OPERAND (operand, instr) read_operand(reader, operand);
    instr_insert(instr, block, nullptr);
    array_push(&reader->arena, &reader->values, &instr->value);
}

static void read_edges(BinaryReader *reader, Block *block) {
    for (int remaining_count = read_count(reader); remaining_count > 0; remaining_count--) {
        Block *target = reader->blocks.items[read_below(reader, reader->blocks.count)];
        block_add_successor(block, target);
        FOR_EACH_PHI (phi, target) read_operand(reader, &phi->operands[phi->operand_count - 1]);
    }
}

static void read_body(BinaryReader *reader, Function *function) {
    int block_count = read_count(reader);
    if (block_count == 0) return;
    reader->values.count = reader->blocks.count = reader->forward_references.count = 0;
    reader->line = function->line;
    for (int i = 0; i < function->parameter_count; i++) {
        function_parameter(function, i)->name = read_name(reader);
        array_push(&reader->arena, &reader->values, function_parameter(function, i));
    }
    for (int i = 0; i < block_count; i++) {
        Block *block = block_create(function, read_name(reader), nullptr);
        array_push(&reader->arena, &reader->blocks, block);
        while (!block_is_terminated(block)) read_instr(reader, block);
    }
    FOR_EACH (reference, reader->forward_references)
        use_set(reference.use, get_checked_item(reader, reader->values, reference.number));
    FOR_EACH_BLOCK (block, function) read_edges(reader, block);
}

static void read_profile(BinaryReader *reader, Block *block) {
    int count = block->successors.count;
    require_condition(reader, block->last->opcode == OP_BRANCH || block->last->opcode == OP_SWITCH,
                      "a block without a branch has a profile");
    int64_t *numbers = NEW_ARRAY(&reader->arena, int64_t, count + 1);
    for (int i = 0; i <= count; i++) {
        uint64_t number = read_number(reader);
        require_condition(reader, number <= MAX_PROFILE_COUNT, "a count in a profile is too large");
        numbers[i] = (int64_t)number;
    }
    block_set_profile(block, numbers, numbers[count]);
}

static void read_profiles(BinaryReader *reader) {
    if (reader->version < 2 || reader->cursor == reader->end) return;
    uint64_t block_number = 0, next_number = read_number(reader);
    FOR_EACH_FUNCTION (function, reader->module) {
        FOR_EACH_BLOCK (block, function) {
            if (++block_number != next_number) continue;
            read_profile(reader, block);
            if (reader->cursor == reader->end) return;
            next_number = read_number(reader);
        }
    }
    require_condition(reader, false, "there are bytes after the last function");
}

static void read_data(BinaryReader *reader, Global *global) {
    int64_t end = 0;
    for (int remaining_count = read_count(reader); remaining_count > 0; remaining_count--) {
        uint64_t gap = read_number(reader);
        require_condition(reader,
                          end < global->contents->size && gap < (uint64_t)global->contents->size,
                          "a datum is outside its global");
        Datum datum = {.offset = end + (int64_t)gap, .type = read_type(reader)};
        datum.bits = read_bits(reader, datum.type);
        uint64_t symbol = datum.type == &type_pointer ? read_number(reader) : 0;
        if (symbol) datum.symbol = get_checked_item(reader, reader->symbols, symbol - 1);
        global_add_datum(reader->module, global, datum);
        end = datum.offset + datum.type->size;
    }
}

static Value *read_symbol(BinaryReader *reader, const char *name) {
    require_condition(reader, !module_find_symbol(reader->module, name),
                      "two symbols have one name");
    const Type *type = read_type(reader);
    Linkage linkage = (Linkage)read_below(reader, LINKAGE_COMMON + 1);
    int line = read_below(reader, (int64_t)INT32_MAX + 1);
    Visibility visibility = reader->version >= 2
                                ? (Visibility)read_below(reader, VISIBILITY_HIDDEN + 1)
                                : VISIBILITY_DEFAULT;
    if (type->kind == TYPE_FUNCTION) {
        Function *function = function_create(reader->module, name, type, linkage);
        function->line = line;
        function->memory_attribute =
            (MemoryAttribute)read_below(reader, MEMORY_ACCESSES_ARGUMENTS + 1);
        function->visibility = visibility;
        if (reader->version >= 2) {
            function->attributes = (unsigned)read_below(reader, FUNCTION_ATTRIBUTE_LIMIT);
            function->alignment = read_below(reader, MAX_ALIGNMENT + 1);
        }
        return &function->value;
    }
    Global *global = global_create(reader->module, name, type, linkage);
    global->line = line;
    global->visibility = visibility;
    global->alignment = read_below(reader, INT32_MAX);
    global->is_constant = read_below(reader, 2);
    global->is_declaration = read_below(reader, 2);
    return &global->value;
}

static bool try_read_module(BinaryReader *reader) {
    if (setjmp(reader->on_error)) return false;
    const char *path = read_name(reader);
    reader->module->source_path = path ? path : "";
    if (reader->version >= 2) reader->module->target_triple = read_name(reader);
    for (const char *name; (name = read_name(reader));) {
        Value *symbol = read_symbol(reader, name);
        array_push(&reader->arena, &reader->symbols, symbol);
    }
    FOR_EACH_GLOBAL (global, reader->module) read_data(reader, global);
    FOR_EACH_FUNCTION (function, reader->module) read_body(reader, function);
    read_profiles(reader);
    require_condition(reader, reader->cursor == reader->end,
                      "there are bytes after the last function");
    require_condition(reader, !module_resolve_literal_names(reader->module),
                      "two symbols have one name");
    module_mark_runtime_timers(reader->module);
    if (reader->version == 1) module_migrate_from_format_1(reader->module);
    return true;
}

static uint32_t decode_word(const char *bytes) {
    uint32_t word = 0;
    for (int i = 0; i < WORD_SIZE; i++) word |= (uint32_t)(uint8_t)bytes[i] << 8 * i;
    return word;
}

/* The version comes before the checksum, which a newer format might compute in another way. */
static bool check_header_and_checksum(const Source *source, Diagnostics *diagnostics) {
    int errors = diagnostics->error_count, body_end = source->length - WORD_SIZE;
    bool is_complete = body_end >= SIGNATURE_SIZE + WORD_SIZE;
    uint32_t version = is_complete ? decode_word(source->text + SIGNATURE_SIZE) : BINARY_VERSION;
    if (source->length < SIGNATURE_SIZE ||
        memcmp(source->text, BINARY_SIGNATURE, SIGNATURE_SIZE) != 0)
        diagnostics_error(diagnostics, WHOLE_FILE, "this is not a file of binary Weft IR");
    else if (version > BINARY_VERSION)
        diagnostics_error(
            diagnostics, WHOLE_FILE,
            "this file is in format %u, from a newer Weft; this one reads up to format %d", version,
            BINARY_VERSION);
    else if (!is_complete || version == 0 ||
             decode_word(source->text + body_end) !=
                 binary_compute_checksum(source->text, (size_t)body_end))
        diagnostics_error(diagnostics, WHOLE_FILE,
                          "the file is corrupt or truncated: its checksum does not match");
    return diagnostics->error_count == errors;
}

Module *module_read_binary(Source *source, Diagnostics *diagnostics) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(diagnostics);
    diagnostics->source = source;
    if (!check_header_and_checksum(source, diagnostics)) return nullptr;
    const uint8_t *bytes = (const uint8_t *)source->text;
    BinaryReader reader = {.cursor = bytes + SIGNATURE_SIZE + WORD_SIZE,
                           .end = bytes + source->length - WORD_SIZE,
                           .version = decode_word(source->text + SIGNATURE_SIZE),
                           .module = module_create("")};
    reader.checker = (TypeChecker){.module = reader.module, .scratch = &reader.arena};
    Buffer errors = {};
    if (!try_read_module(&reader) || !module_verify(reader.module, &errors)) {
        const char *cause = reader.cause ? reader.cause : buffer_text(&errors);
        diagnostics_error(diagnostics, WHOLE_FILE, "the file is corrupt: %.*s",
                          (int)strcspn(cause, "\n"), cause);
        module_free(reader.module);
        reader.module = nullptr;
    }
    buffer_free(&errors);
    arena_free(&reader.arena);
    return reader.module;
}
