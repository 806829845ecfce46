/* Lists the accesses to a global array by their subscripts, estimates their frequencies, and
 * rewrites them for a new layout. */
#include "opt/layout/array_accesses.h"

#include "ir/builder.h"
#include "opt/analysis/control/call_graph.h"

enum { ASSUMED_TRIP_COUNT_LOG2 = 4, MAX_LOOP_DEPTH = 8, MAX_SUBSCRIPT_DEPTH = 4 };

Shape global_get_shape(const Global *global) {
    Shape shape = {.element = global->contents};
    for (; shape.element->kind == TYPE_ARRAY && shape.rank < MAX_DIMENSIONS; shape.rank++) {
        shape.extents[shape.rank] = shape.element->count;
        shape.element = shape.element->element;
    }
    bool qualifies = type_is_scalar(shape.element) && !global->data.count && !global->is_constant &&
                     symbol_uses_are_known(&global->value);
    return qualifies ? shape : (Shape){};
}

const Type *shape_get_type(Module *module, Shape shape) {
    const Type *type = shape.element;
    for (int i = shape.rank - 1; i >= 0; i--) type = type_array(module, type, shape.extents[i]);
    return type;
}

/* `address` indexes either the whole array or, like an array parameter, a sequence of rows. */
static bool read_subscripts(const Global *global, const Instr *address, ArrayAccess *access) {
    bool is_whole = address->detail == global->contents;
    if (is_whole ? address->operand_count < 2 || !value_is_integer(instr_operand(address, 1), 0)
                 : address->detail != global->contents->element)
        return false;
    int first = is_whole ? 2 : 1, count = address->operand_count - first;
    if (count > 1 && !(address->flags & FLAG_SUBSCRIPTS_IN_RANGE)) return false;
    for (int i = 0; i < count; i++) access->subscripts[i] = instr_operand(address, first + i);
    return true;
}

static int get_address_index(const Instr *access) {
    return access->opcode == OP_STORE;
}

static bool add_access(Arena *scratch, const Use *use, const Type *type, ArrayAccess access,
                       ArrayAccessList *accesses) {
    access.instr = use->user;
    array_push(scratch, accesses, access);
    return use_get_index(use) == get_address_index(use->user) &&
           (use->user->opcode == OP_MEMSET || instr_get_accessed_type(use->user) == type);
}

bool global_find_accesses_and_fills(Arena *scratch, Global *global, ArrayAccessList *accesses) {
    Shape shape = global_get_shape(global);
    FOR_EACH_USE (use, &global->value) {
        ArrayAccess access = {};
        for (int i = 0; i < shape.rank; i++) /* subscripts that are left out are zero */
            access.subscripts[i] = constant_i32(instr_get_module(use->user), 0);
        if (use->user->opcode != OP_ADDRESS) {
            if (!add_access(scratch, use, shape.element, access, accesses)) return false;
            continue;
        }
        if (!read_subscripts(global, use->user, &access)) return false;
        FOR_EACH_USE (address_use, &use->user->value)
            if (!add_access(scratch, address_use, shape.element, access, accesses)) return false;
    }
    return true;
}

bool global_find_accesses(PassContext *context, Global *global, ArrayAccessList *accesses) {
    bool is_unobservable = global_find_accesses_and_fills(context->scratch, global, accesses);
    FOR_EACH (access, *accesses) is_unobservable &= access.instr->opcode != OP_MEMSET;
    if (!is_unobservable)
        REMARK(context, &global->value,
               "'%s' keeps its layout: it has a use other than an access to one element",
               global->value.name);
    return is_unobservable;
}

void access_redirect(Arena *scratch, ArrayAccess access, Global *global) {
    Instr *old = as_instr(instr_operand(access.instr, get_address_index(access.instr)));
    Builder builder = builder_before(old ? old : access.instr);
    Value *subscripts[1 + MAX_DIMENSIONS] = {constant_i32(builder.module, 0)};
    int rank = global_get_shape(global).rank;
    for (int i = 0; i < rank; i++) subscripts[1 + i] = access.subscripts[i];
    instr_set_operand(access.instr, get_address_index(access.instr),
                      build_address(&builder, global->contents, &global->value, subscripts,
                                    1 + rank, FLAG_SUBSCRIPTS_IN_RANGE));
    if (old) instr_erase_if_dead(scratch, old);
}

void global_reshape(PassContext *context, Global *global, Shape shape, ArrayAccessList accesses) {
    global->contents = shape_get_type(context->module, shape);
    module_note_change(context->module);
    FOR_EACH (access, accesses) access_redirect(context->scratch, access, global);
}

static const Loop *get_enclosing_loop(const Instr *instr) {
    return block_get_loop(function_get_loops(instr->block->function), instr->block);
}

/* A function that may run more than once counts as two more loops. */
double access_estimate_frequency(PassContext *context, ArrayAccess access) {
    const Loop *loop = get_enclosing_loop(access.instr);
    int depth = loop ? MIN(loop->depth, MAX_LOOP_DEPTH) : 0;
    if (!function_runs_at_most_once(context, access.instr->block->function)) depth += 2;
    return (double)(INT64_C(1) << ASSUMED_TRIP_COUNT_LOG2 * depth);
}

/* Strips invariant addends from `value`. */
static const Value *get_varying_term(const Loop *loop, const Value *value) {
    for (int depth = 0; depth < MAX_SUBSCRIPT_DEPTH; depth++) {
        const Instr *sum = as_instr(value);
        if (!sum || (sum->opcode != OP_ADD && sum->opcode != OP_SUB)) break;
        const Value *left = instr_operand(sum, 0), *right = instr_operand(sum, 1);
        if (loop_is_invariant(loop, left) == loop_is_invariant(loop, right)) break;
        value = loop_is_invariant(loop, left) ? right : left;
    }
    return value;
}

bool access_is_strided(ArrayAccess access, int dimension) {
    const Loop *loop = get_enclosing_loop(access.instr);
    const Block *latch = loop ? loop_get_latch(loop) : nullptr;
    if (!latch) return false;
    const Instr *phi = as_opcode(get_varying_term(loop, access.subscripts[dimension]), OP_PHI);
    return phi && phi->block == loop->header &&
           get_varying_term(loop, phi_get_incoming(phi, latch)) == &phi->value;
}
