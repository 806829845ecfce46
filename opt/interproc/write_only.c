/* Removes the stores to an array or variable whose contents are unobservable.
 *
 *     visits[i] = visits[i] + 1;      =>      (nothing, if that is the only load of visits)
 *
 * It computes the forward slice of the object: pointers into it, values loaded through those, and
 * arithmetic on the values. If the slice ends only in stores to the same object, then no output,
 * branch or other memory depends on the contents. */
#include "ir/analysis/origins.h"
#include "opt/pass.h"
#include "support/map.h"

/* The size of the slice for each use of the object itself; this keeps the pass linear. */
enum { STEPS_PER_USE = 48 };

typedef struct Slice {
    Arena *scratch;
    const Value *object;
    Map visited; /* by function and value id */
    ARRAY(const Value *) values;
    InstrArray writes;
    int64_t steps_left;
} Slice;

static bool points_only_into(const Value *pointer, const Value *object) {
    Origins origins = pointer_get_origins(pointer);
    return !origins.is_incomplete && origins.count == 1 && origins.items[0] == object;
}

static Value *get_written_address(const Instr *instr) {
    if (instr->opcode == OP_MEMSET || instr->opcode == OP_MEMCPY) return instr_operand(instr, 0);
    return instr_may_write(instr) ? instr_get_address(instr) : nullptr;
}

/* Returns false if `user` may make the contents observable. */
static bool add_to_slice(Slice *slice, Instr *user) {
    uint64_t key = map_make_key(user->block->function->value.id, user->value.id);
    if (map_get(&slice->visited, key)) return true;
    if (instr_is_terminator(user) || user->opcode == OP_CALL || --slice->steps_left < 0)
        return false;
    map_put(slice->scratch, &slice->visited, key, user);
    if (!instr_may_write(user)) {
        array_push(slice->scratch, &slice->values, &user->value);
        return true;
    }
    array_push(slice->scratch, &slice->writes, user);
    return points_only_into(get_written_address(user), slice->object);
}

static bool is_observable(Slice *slice) {
    FOR_EACH_USE (use, slice->object) slice->steps_left += STEPS_PER_USE;
    array_push(slice->scratch, &slice->values, slice->object);
    FOR_EACH (value, slice->values)
        FOR_EACH_USE (use, value)
            if (!add_to_slice(slice, use->user)) return true;
    return false;
}

static void erase_dead_writes(PassContext *context, const Value *object) {
    ArenaMark mark = arena_mark(context->scratch);
    Slice slice = {.scratch = context->scratch, .object = object};
    if (!is_observable(&slice) && slice.writes.count) {
        REMARK(context, object, "removed the stores to '%s': nothing depends on its contents",
               object->name ? object->name : "an array");
        FOR_EACH (write, slice.writes) instr_erase(write);
    }
    arena_release(context->scratch, mark);
}

void erase_write_only_objects(PassContext *context) {
    FOR_EACH_GLOBAL (global, context->module)
        if (!global->is_constant && symbol_uses_are_known(&global->value))
            erase_dead_writes(context, &global->value);
    FOR_EACH_FUNCTION (function, context->module) {
        if (function_is_declaration(function)) continue;
        for (const Instr *instr = function->entry->first; instr; instr = instr->next)
            if (instr->opcode == OP_ALLOCA) erase_dead_writes(context, &instr->value);
    }
}
