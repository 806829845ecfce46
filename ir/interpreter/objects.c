/* The interpreted program's memory: a table of objects, and the error messages for invalid
 * accesses. */
#include <stdlib.h>

#include "ir/interpreter/state.h"

static constexpr uint64_t MAX_OBJECT_SIZE = (uint64_t)1 << (OFFSET_BITS - 1);

int object_create(Interpreter *interpreter, char *bytes, uint64_t size, const Value *origin) {
    if (!interpreter->dead_objects.count) {
        if (interpreter->objects.count >> (64 - OFFSET_BITS))
            interpreter_report_error(interpreter, "too many objects are live at once");
        array_push(&interpreter->arena, &interpreter->dead_objects, interpreter->objects.count);
        array_push(&interpreter->arena, &interpreter->objects, (Object){});
    }
    int number = array_pop(&interpreter->dead_objects);
    interpreter->objects.items[number] =
        (Object){.bytes = bytes, .readable = size, .writable = size, .origin = origin};
    return number;
}

void object_destroy(Interpreter *interpreter, int number) {
    Object *object = &interpreter->objects.items[number];
    *object = (Object){.origin = object->origin};
    array_push(&interpreter->arena, &interpreter->dead_objects, number);
}

static char *allocate_zeroed(uint64_t size) {
    return size < MAX_OBJECT_SIZE ? calloc(1, MAX(size, 1)) : nullptr;
}

Bits heap_allocate(Interpreter *interpreter, uint64_t size) {
    char *bytes = allocate_zeroed(size);
    if (!bytes) return 0;
    const Value *call = &interpreter->step->origin->value;
    return object_get_address(object_create(interpreter, bytes, size, call));
}

static bool is_on_heap(const Object *object) {
    return object->bytes && as_opcode(object->origin, OP_CALL);
}

void heap_free(Interpreter *interpreter, Bits pointer) {
    if (!pointer) return;
    int number = (int)pointer_get_object_number(pointer);
    if (number >= interpreter->objects.count || pointer_get_offset(pointer) ||
        !is_on_heap(&interpreter->objects.items[number]))
        interpreter_report_error(interpreter, "this memory is not from malloc, or is already free");
    free(interpreter->objects.items[number].bytes);
    object_destroy(interpreter, number);
}

Bits symbol_get_address(const Interpreter *interpreter, const Value *symbol) {
    bool is_absent = symbol_get_linkage(symbol) == LINKAGE_EXTERN_WEAK &&
                     !interpreter->callees[symbol->id].library;
    return is_absent ? 0 : object_get_address(symbol->id + 1);
}

static void create_global(Interpreter *interpreter, const Global *global) {
    Object *object = &interpreter->objects.items[global->value.id + 1];
    object->origin = &global->value;
    if (global->is_declaration) return;
    object->readable = (uint64_t)global->contents->size;
    object->writable = global->is_constant ? 0 : object->readable;
    object->bytes = allocate_zeroed(object->readable);
    if (!object->bytes)
        interpreter_report_error(interpreter, "there is no memory for '%s'", global->value.name);
    FOR_EACH (datum, global->data) {
        uint64_t bits = (uint64_t)datum.bits;
        if (datum.symbol) bits += (uint64_t)symbol_get_address(interpreter, datum.symbol);
        memcpy(object->bytes + datum.offset, &bits, (size_t)datum.type->size);
    }
}

void objects_create_symbols(Interpreter *interpreter) {
    const Module *module = interpreter->module;
    for (int i = 0; i <= module->symbol_count; i++) object_create(interpreter, nullptr, 0, nullptr);
    interpreter->callees = NEW_ARRAY(&interpreter->arena, Callee, module->symbol_count);
    FOR_EACH_FUNCTION (function, module) {
        Callee *callee = &interpreter->callees[function->value.id];
        callee->function = function;
        if (function_is_declaration(function)) callee->library = library_find(function->value.name);
        interpreter->objects.items[function->value.id + 1].origin = &function->value;
    }
    FOR_EACH_GLOBAL (global, module) create_global(interpreter, global);
}

void objects_free(Interpreter *interpreter) {
    FOR_EACH (object, interpreter->objects)
        if (object.bytes && !as_opcode(object.origin, OP_ALLOCA)) free(object.bytes);
}

static const char *describe_object(Interpreter *interpreter, const Value *origin) {
    if (as_opcode(origin, OP_CALL))
        return arena_format(&interpreter->arena, "the memory allocated on line %d",
                            as_instr(origin)->line);
    return origin->name ? arena_format(&interpreter->arena, "'%s'", origin->name)
                        : "a local variable";
}

[[noreturn]] void report_access_error(Interpreter *interpreter, Bits pointer, uint64_t size,
                                      bool is_write) {
    const char *verb = is_write ? "write" : "read";
    /* A pointer a little before an object looks like one far beyond the previous object. */
    int64_t offset = sign_extend((uint64_t)pointer, OFFSET_BITS);
    uint64_t number = pointer_get_object_number((Bits)((uint64_t)pointer - (uint64_t)offset));
    if (number >= (uint64_t)interpreter->objects.count ||
        !interpreter->objects.items[number].origin)
        interpreter_report_error(interpreter, "%s through %s pointer", verb,
                                 number ? "an invalid" : "a null");
    const Object *object = &interpreter->objects.items[number];
    const char *name = describe_object(interpreter, object->origin);
    if (!object->bytes)
        interpreter_report_error(interpreter, "%s of %s, which %s", verb, name,
                                 as_instr(object->origin)      ? "no longer exists"
                                 : as_function(object->origin) ? "is a function"
                                                               : "is not defined");
    if (find_bytes(interpreter, pointer, size, false))
        interpreter_report_error(interpreter, "write to %s, which is constant", name);
    interpreter_report_error(
        interpreter, "out-of-bounds %s of %llu bytes at offset %lld of %s, which has %llu bytes",
        verb, (unsigned long long)size, (long long)offset, name,
        (unsigned long long)object->readable);
}

char *access_bytes(Interpreter *interpreter, Bits pointer, uint64_t size, bool is_write) {
    char *bytes = find_bytes(interpreter, pointer, size, is_write);
    if (!bytes) report_access_error(interpreter, pointer, size, is_write);
    return bytes;
}

const char *access_string(Interpreter *interpreter, Bits pointer, uint64_t max_length) {
    if (max_length == 0) return "";
    uint64_t size = 1;
    while (access_bytes(interpreter, pointer, size, false)[size - 1] && size < max_length) size++;
    return access_bytes(interpreter, pointer, size, false);
}

void bytes_fill(Interpreter *interpreter, Bits target, Bits byte, uint64_t size) {
    if (size) memset(access_bytes(interpreter, target, size, true), (int)byte, size);
}

void bytes_copy(Interpreter *interpreter, Bits target, Bits source, uint64_t size) {
    if (!size) return;
    const char *bytes = access_bytes(interpreter, source, size, false);
    memmove(access_bytes(interpreter, target, size, true), bytes, size);
}
