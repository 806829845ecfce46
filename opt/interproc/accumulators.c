/* Each query takes the forward slice of an input, and checks every use of the values in it. A self
 * call is assumed to have the property that is being proved, which is induction on the depth of the
 * recursion. Integers wrap, so they form a ring, and the affine forms are exact. */
#include "opt/interproc/accumulators.h"

#include "ir/analysis/order.h"
#include "ir/builder.h"
#include "opt/analysis/control/call_graph.h"
#include "support/map.h"

/* The values that arithmetic derives from some roots. */
typedef struct Slice {
    Arena *scratch;
    ValueArray values;
    Map members; /* by value_get_key */
} Slice;

static bool slice_contains(const Slice *slice, const Value *value) {
    return value_is_local(value) && map_get(&slice->members, value_get_key(value));
}

static void slice_add(Slice *slice, Value *value) {
    if (slice_contains(slice, value)) return;
    map_put(slice->scratch, &slice->members, value_get_key(value), value);
    array_push(slice->scratch, &slice->values, value);
}

/* Whether the user of `use` is an affine function of that operand, if its others are constant. */
static bool is_affine_use(const Use *use) {
    switch (use->user->opcode) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_PHI: return true;
    case OP_SHL: return use_get_index(use) == 0;
    case OP_SELECT: return use_get_index(use) != 0;
    default: return false;
    }
}

static void slice_close(Slice *slice) {
    for (int i = 0; i < slice->values.count; i++)
        FOR_EACH_USE (use, slice->values.items[i])
            if (is_affine_use(use)) slice_add(slice, &use->user->value);
}

static int count_operands_in_slice(const Slice *slice, const Instr *instr) {
    int count = 0;
    FOR_EACH_OPERAND (operand, instr) count += slice_contains(slice, operand->value);
    return count;
}

/* ---- Parameters ---- */

static Slice slice_parameter(Arena *scratch, Function *function, const Function *callee,
                             int index) {
    Slice slice = {.scratch = scratch};
    slice_add(&slice, function_parameter(function, index));
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block)
            if (call_get_callee(instr) == callee) slice_add(&slice, &instr->value);
    slice_close(&slice);
    return slice;
}

bool parameter_is_accumulator(Arena *scratch, Function *function, int index) {
    if (function_parameter(function, index)->type != &type_i32 ||
        function_get_result_type(function) != &type_i32)
        return false;
    Slice slice = slice_parameter(scratch, function, function, index);
    FOR_EACH (value, slice.values) {
        FOR_EACH_USE (use, value) {
            const Instr *user = use->user;
            if (user->opcode == OP_MUL && count_operands_in_slice(&slice, user) > 1) return false;
            bool is_argument = call_get_callee(user) == function && use_get_index(use) == index;
            if (!is_affine_use(use) && !is_argument && user->opcode != OP_RETURN) return false;
        }
    }
    return true;
}

/* The scale is the derivative with respect to the parameter, so this is forward-mode automatic
 * differentiation. `derivatives` is by value_get_key. */
static Value *get_derivative(Module *module, const Map *derivatives, const Value *value) {
    Value *derivative =
        value_is_local(value) ? map_get(derivatives, value_get_key(value)) : nullptr;
    return derivative ? derivative : constant_i32(module, 0);
}

static Value *build_derivative(const Slice *slice, const Map *derivatives, Instr *instr, int index,
                               Global *scale) {
    if (instr->opcode == OP_PHI) return &phi_create(instr->block, &type_i32, "scale")->value;
    Builder builder = builder_after(instr);
    if (instr->opcode == OP_CALL)
        return build_binary(
            &builder, OP_MUL, build_load(&builder, &type_i32, &scale->value),
            get_derivative(builder.module, derivatives, instr_operand(instr, index)));
    Value *operands[3];
    for (int i = 0; i < instr->operand_count; i++) {
        Value *operand = instr_operand(instr, i);
        bool is_factor = instr->opcode == OP_MUL && !slice_contains(slice, operand);
        operands[i] = is_factor || !is_affine_use(&instr->operands[i])
                          ? operand
                          : get_derivative(builder.module, derivatives, operand);
    }
    return &build_instr(&builder, instr->opcode, &type_i32, operands, instr->operand_count)->value;
}

void build_accumulator_scale(Arena *scratch, Function *copy, const Function *original, int index,
                             Global *scale) {
    Module *module = copy->module;
    Slice slice = slice_parameter(scratch, copy, original, index);
    Map derivatives = {};
    map_put(scratch, &derivatives, value_get_key(function_parameter(copy, index)),
            constant_i32(module, 1));
    FOR_EACH (block, function_get_order(copy)->blocks) {
        FOR_EACH_INSTR (instr, block)
            if (slice_contains(&slice, &instr->value))
                map_put(scratch, &derivatives, value_get_key(&instr->value),
                        build_derivative(&slice, &derivatives, instr, index, scale));
        if (block->last->opcode != OP_RETURN) continue;
        Builder builder = builder_before(block->last);
        build_store(&builder, get_derivative(module, &derivatives, instr_operand(block->last, 0)),
                    &scale->value);
    }
    FOR_EACH (value, slice.values) {
        const Instr *phi = as_opcode(value, OP_PHI);
        for (int i = 0; phi && i < phi->operand_count; i++)
            instr_set_operand(as_instr(get_derivative(module, &derivatives, value)), i,
                              get_derivative(module, &derivatives, instr_operand(phi, i)));
    }
}

/* ---- Globals ---- */

/* Whether `instr` is the initial value of the global plus an amount, if its operands in `slice`
 * are. */
static bool keeps_unit_scale(const Slice *slice, const Instr *instr) {
    int count = count_operands_in_slice(slice, instr);
    switch (instr->opcode) {
    case OP_LOAD: return true;
    case OP_ADD: return count == 1;
    case OP_SUB: return count == 1 && slice_contains(slice, instr_operand(instr, 0));
    case OP_PHI: return count == instr->operand_count;
    case OP_SELECT: return count == 2;
    default: return false;
    }
}

static bool is_store_to(const Instr *instr, const Global *global) {
    return instr->opcode == OP_STORE && instr_get_address(instr) == &global->value;
}

static bool is_load_from(const Instr *instr, const Global *global) {
    return instr->opcode == OP_LOAD && instr_get_address(instr) == &global->value;
}

static bool is_counter(Arena *scratch, Function *function, const Global *global) {
    if (global->contents != &type_i32) return false;
    Slice slice = {.scratch = scratch};
    InstrArray stores = {};
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            if (is_load_from(instr, global)) slice_add(&slice, &instr->value);
            if (is_store_to(instr, global)) array_push(scratch, &stores, instr);
        }
    }
    slice_close(&slice);
    FOR_EACH (store, stores)
        if (!slice_contains(&slice, instr_operand(store, 0))) return false;
    FOR_EACH (value, slice.values) {
        if (!keeps_unit_scale(&slice, as_instr(value))) return false;
        FOR_EACH_USE (use, value)
            if (!is_affine_use(use) && !is_store_to(use->user, global)) return false;
    }
    return true;
}

/* Whether a load or a return can follow the start of `block` before the global is written. */
static bool is_live_in(const Block *block, const Global *global, bool *is_visited) {
    if (is_visited[block->id]) return false;
    is_visited[block->id] = true;
    FOR_EACH_INSTR (instr, block) {
        if (is_store_to(instr, global) || call_get_callee(instr) == block->function) return false;
        if (is_load_from(instr, global) || instr->opcode == OP_RETURN) return true;
    }
    FOR_EACH_SUCCESSOR (successor, block)
        if (is_live_in(successor, global, is_visited)) return true;
    return false;
}

GlobalRole global_get_role(Arena *scratch, Function *function, Global *global) {
    if (!is_live_in(function->entry, global, NEW_ARRAY(scratch, bool, function->block_count)))
        return GLOBAL_OUTPUT;
    return is_counter(scratch, function, global) ? GLOBAL_COUNTER : GLOBAL_INPUT_OUTPUT;
}
