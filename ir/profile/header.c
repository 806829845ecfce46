/* Fingerprints of a module's globals and functions. They cover the instructions and constants, but
 * no source line or local name, so editing comments or white space does not change them. */
#include "ir/profile/header.h"

#include <inttypes.h>

#include "ir/text/quoting.h"

static uint64_t add_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = fnv_add_word(hash, (uint8_t)*text);
    return fnv_add_word(hash, '\n');
}

uint64_t profile_hash_lines(LineArray lines) {
    uint64_t hash = FNV_BASIS;
    FOR_EACH (line, lines) hash = add_text(hash, line);
    return hash;
}

static uint64_t add_type(uint64_t hash, const Type *type) {
    return fnv_add_word(fnv_add_word(hash, type->kind), (uint64_t)type->size);
}

/* `indices` gives the position in the function of each local value, by id. */
static uint64_t add_operand(uint64_t hash, const int *indices, const Value *value) {
    hash = fnv_add_word(hash, value->kind);
    if (value_is_local(value)) return fnv_add_word(hash, (uint64_t)indices[value->id]);
    if (as_constant(value)) return fnv_add_word(hash, (uint64_t)as_constant(value)->bits);
    return value->name ? add_text(hash, value->name) : hash;
}

static uint64_t add_instr(uint64_t hash, const int *indices, const Instr *instr) {
    hash = add_text(hash, OPCODE_INFO[instr->opcode].name);
    hash = add_type(fnv_add_word(hash, instr->predicate), instr->value.type);
    if (instr->detail) hash = add_type(hash, instr->detail);
    /* The argument of a timer call is its source line. */
    const Function *callee = call_get_callee(instr);
    if (callee && callee->attributes & FUNCTION_TIMER) return add_text(hash, callee->value.name);
    /* The order of a phi's operands is not preserved by a dump, so their hashes are summed. */
    uint64_t phi_hash = 0;
    FOR_EACH_OPERAND (operand, instr) {
        if (instr->opcode == OP_PHI)
            phi_hash += add_operand(hash, indices, operand->value);
        else
            hash = add_operand(hash, indices, operand->value);
    }
    return fnv_add_word(hash, phi_hash);
}

static uint64_t hash_function(Arena *arena, const Function *function) {
    int *indices = NEW_ARRAY(arena, int, function->value_count), count = 0;
    for (; count < function->parameter_count; count++) indices[count] = count;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block) indices[instr->value.id] = count++;
    uint64_t hash = FNV_BASIS;
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) hash = add_instr(hash, indices, instr);
        FOR_EACH_SUCCESSOR (successor, block)
            hash = add_operand(hash, indices, &successor->first->value);
    }
    return hash;
}

static uint64_t hash_globals(const Module *module) {
    uint64_t hash = FNV_BASIS;
    FOR_EACH_GLOBAL (global, module) {
        hash = add_type(add_text(hash, global->value.name), global->contents);
        FOR_EACH (datum, global->data)
            hash = fnv_add_word(fnv_add_word(hash, (uint64_t)datum.offset), (uint64_t)datum.bits);
    }
    return hash;
}

static const char *escape_name(Arena *arena, const char *name) {
    Buffer buffer = {};
    string_print(&buffer, name);
    const char *escaped = arena_format(arena, "\"%s\"", buffer_text(&buffer));
    buffer_free(&buffer);
    return escaped;
}

ProfileHeader profile_header_create(Arena *arena, const Module *module) {
    ProfileHeader header = {};
    const char *slash = strrchr(module->source_path, '/');
    const char *name = escape_name(arena, slash ? slash + 1 : module->source_path);
    array_push(arena, &header.lines, arena_format(arena, PROFILE_SIGNATURE "%d", PROFILE_VERSION));
    array_push(arena, &header.lines, arena_format(arena, "source %s", name));
    array_push(arena, &header.lines,
               arena_format(arena, "globals %016" PRIx64, hash_globals(module)));
    FOR_EACH_FUNCTION (function, module) {
        if (function_is_declaration(function)) continue;
        int first_edge = header.edge_count;
        FOR_EACH_BLOCK (block, function) {
            if (block->successors.count < 2) continue;
            array_push(arena, &header.blocks, block);
            header.edge_count += block->successors.count;
        }
        uint64_t hash = hash_function(arena, function);
        name = escape_name(arena, function->value.name);
        array_push(arena, &header.lines,
                   arena_format(arena, "function %016" PRIx64 " %d %s", hash,
                                header.edge_count - first_edge, name));
    }
    array_push(arena, &header.lines, LAST_HEADER_LINE);
    return header;
}
