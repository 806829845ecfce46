/* Narrowing: stores a large array of small integers in 8 or 16 bits per element.
 *
 *     int visited[100000];  ... visited[v] = 1;      =>      char visited[100000];
 *
 * SysY has only `int` for flags, colours and digits, which wastes three quarters of the cache. It
 * is legal if the layout is unobservable (see array_accesses.h) and every stored value fits. A
 * value loaded from the array itself fits, by induction.
 *
 * It runs after the loop passes, which handle i32 best, and skips arrays with vector accesses. */
#include "ir/builder.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/layout/array_accesses.h"

static Range get_range_before(PassContext *context, const Value *value, const Instr *instr) {
    int64_t number;
    if (match_integer(value, &number)) return range_from_number(number);
    return range_get_at(function_get_ranges(context, instr->block->function), value, instr->block);
}

/* Filling whole elements with bytes of 0 or -1 gives that number, at any width. */
static Range get_fill_range(PassContext *context, const Instr *fill) {
    const Value *byte = instr_operand(fill, 1);
    bool is_whole = get_range_before(context, instr_operand(fill, 2), fill).zero_bits >= 2;
    return is_whole && (value_is_integer(byte, 0) || value_is_integer(byte, -1))
               ? range_from_bounds(-1, 0)
               : range_from_type(&type_i32);
}

static Range get_written_range(PassContext *context, const Global *global, const Instr *write) {
    if (write->opcode == OP_MEMSET) return get_fill_range(context, write);
    const Instr *load = as_opcode(instr_operand(write, 0), OP_LOAD);
    const Instr *address = load ? as_opcode(instr_get_address(load), OP_ADDRESS) : nullptr;
    if (address && instr_operand(address, 0) == &global->value) return range_from_number(0);
    return get_range_before(context, instr_operand(write, 0), write);
}

static const Type *find_narrowest_type(PassContext *context, const Global *global,
                                       ArrayAccessList accesses) {
    const Type *type = &type_i8;
    FOR_EACH (access, accesses) {
        if (access.instr->opcode == OP_LOAD) continue;
        Range range = get_written_range(context, global, access.instr);
        if (!fits_signed(range.low, 16) || !fits_signed(range.high, 16)) return &type_i32;
        if (!fits_signed(range.low, 8) || !fits_signed(range.high, 8)) type = &type_i16;
    }
    return type;
}

static void narrow_access(Instr *access, const Type *type) {
    Builder builder = builder_before(access);
    if (access->opcode == OP_STORE) {
        instr_set_operand(access, 0,
                          build_cast(&builder, OP_TRUNC, instr_operand(access, 0), type));
    } else if (access->opcode == OP_MEMSET) {
        int shift = floor_log2((uint64_t)(type_i32.size / type->size));
        instr_set_operand(access, 2,
                          build_with_integer(&builder, OP_LSHR, instr_operand(access, 2), shift));
    } else {
        Value *loaded = build_load(&builder, type, instr_get_address(access));
        instr_replace(access, build_cast(&builder, OP_SEXT, loaded, &type_i32));
    }
}

typedef struct Narrowing {
    Global *global;
    ArrayAccessList accesses;
    Shape shape;
} Narrowing;

static bool choose_element_type(PassContext *context, Narrowing *narrowing) {
    Global *global = narrowing->global;
    Shape *shape = &narrowing->shape;
    if (shape->element != &type_i32 || global->contents->size <= context->target->level1_bytes ||
        !global_find_accesses_and_fills(context->scratch, global, &narrowing->accesses))
        return false;
    shape->element = find_narrowest_type(context, global, narrowing->accesses);
    if (shape->element == &type_i32)
        REMARK(context, &global->value, "'%s' stays an array of ints: its values may be large",
               global->value.name);
    return shape->element != &type_i32;
}

/* Loads are replaced last, since one may be a subscript of another access. */
void narrow_globals(PassContext *context) {
    ARRAY(Narrowing) chosen = {};
    FOR_EACH_GLOBAL (global, context->module) {
        Narrowing narrowing = {.global = global, .shape = global_get_shape(global)};
        if (choose_element_type(context, &narrowing))
            array_push(context->scratch, &chosen, narrowing);
    }
    FOR_EACH (narrowing, chosen) {
        Global *global = narrowing.global;
        REMARK(context, &global->value, "the values in '%s' are small, so each now takes %d bits",
               global->value.name, type_get_width(narrowing.shape.element));
        global_reshape(context, global, narrowing.shape, narrowing.accesses);
    }
    FOR_EACH (narrowing, chosen)
        FOR_EACH (access, narrowing.accesses) narrow_access(access.instr, narrowing.shape.element);
}
