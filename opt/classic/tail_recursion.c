/* Tail recursion elimination: turns a self call in tail position into a jump to the entry.
 *
 *     int f(int n) {                              scale = 1; sum = 0;
 *         if (n == 0) return 1;         =>        while (n != 0) {
 *         return 2 * f(n - 1) + n;                    sum += scale * n; scale *= 2; n--;
 *     }                                           }
 *                                                 return scale * 1 + sum;
 *
 * Integer arithmetic may follow the call. Integers wrap, so they form a ring, and a composition of
 * affine maps `x * a + b` is itself affine. Two accumulators hold the pending map; an unneeded one
 * folds away. Other instructions move before the call, which is legal if they have no side effect
 * and read nothing that the call may write, and the call reaches no timer.
 *
 * All iterations share one frame, so the call must have no access to an alloca. */
#include "ir/analysis/origins.h"
#include "ir/builder.h"
#include "ir/cfg.h"
#include "ir/cloner.h"
#include "opt/analysis/control/timers.h"
#include "opt/analysis/memory/effects.h"

enum { MAX_TAIL_INSTRS = 32, MAX_TAIL_BLOCKS = 8 };

/* The instructions from a call to the return, on a path without branches. */
typedef struct Tail {
    Instr *call;
    InstrArray instrs; /* without phis and terminators */
    Value *result;     /* nullptr in a void function */
    Map incoming;      /* by the id of a phi on the path: its incoming value */
    Map dependents;    /* by id: the call, and the instructions that depend on its result */
} Tail;

/* scale * x + sum, where x is the result of a call */
typedef struct AffineMap {
    Value *scale, *sum;
} AffineMap;

typedef struct Converter {
    Arena *scratch;
    Block *header;
    Instr **parameters; /* a phi for each */
    Instr *scale, *sum; /* the accumulators; nullptr unless the result is an integer */
} Converter;

/* ---- Recognising a tail ---- */

static Value *resolve_phi(const Tail *tail, Value *value) {
    Value *incoming = as_instr(value) ? map_get(&tail->incoming, (uint64_t)value->id) : nullptr;
    return incoming ? incoming : value;
}

static bool depends_on_call(const Tail *tail, Value *value) {
    value = resolve_phi(tail, value);
    return as_instr(value) && map_get(&tail->dependents, (uint64_t)value->id);
}

static bool trace_tail(Arena *scratch, Tail *tail) {
    Instr *instr = tail->call->next;
    for (int blocks = 0; blocks < MAX_TAIL_BLOCKS; blocks++) {
        for (; !instr_is_terminator(instr); instr = instr->next) {
            if (tail->instrs.count == MAX_TAIL_INSTRS || instr_may_write(instr)) return false;
            array_push(scratch, &tail->instrs, instr);
        }
        if (instr->opcode == OP_RETURN) {
            tail->result =
                instr->operand_count ? resolve_phi(tail, instr_operand(instr, 0)) : nullptr;
            return true;
        }
        if (instr->opcode != OP_JUMP) return false;
        Block *next = block_get_only_successor(instr->block);
        FOR_EACH_PHI (phi, next)
            map_put(scratch, &tail->incoming, (uint64_t)phi->value.id,
                    resolve_phi(tail, phi_get_incoming(phi, instr->block)));
        instr = block_get_first_non_phi(next);
    }
    return false;
}

static bool can_run_before(const Effects *effects, const Instr *instr, const Instr *call) {
    if (instr_may_trap(instr) && call_get_effects(effects, call)->does_io) return false;
    if (instr->opcode == OP_LOAD) return !call_may_write(effects, call, instr_get_address(instr));
    return instr_is_pure(instr);
}

/* Whether it keeps the call's result in the form x * a + b. */
static bool is_affine(const Tail *tail, const Instr *instr) {
    if (!type_is_integer(instr->value.type)) return false;
    if (instr->opcode == OP_ADD || instr->opcode == OP_SUB) return true;
    if (instr->opcode != OP_MUL && instr->opcode != OP_SHL) return false;
    bool on_left = depends_on_call(tail, instr_operand(instr, 0));
    bool on_right = depends_on_call(tail, instr_operand(instr, 1));
    return instr->opcode == OP_MUL ? on_left != on_right
                                   : as_constant(instr_operand(instr, 1)) != nullptr;
}

static bool is_convertible(PassContext *context, Tail *tail) {
    if (!trace_tail(context->scratch, tail)) return false;
    if (tail->instrs.count && instr_may_call_timer(context, tail->call)) return false;
    map_put(context->scratch, &tail->dependents, (uint64_t)tail->call->value.id, tail->call);
    FOR_EACH (instr, tail->instrs) {
        bool is_dependent = false;
        FOR_EACH_OPERAND (operand, instr) is_dependent |= depends_on_call(tail, operand->value);
        if (is_dependent ? !is_affine(tail, instr)
                         : !can_run_before(module_get_effects(context), instr, tail->call))
            return false;
        if (is_dependent)
            map_put(context->scratch, &tail->dependents, (uint64_t)instr->value.id, instr);
    }
    return !tail->result || tail->result == &tail->call->value ||
           type_is_integer(tail->result->type);
}

/* Whether the callee could reach this frame's memory, which the next iteration would reuse. */
static bool may_access_frame(const Effects *effects, const Instr *call) {
    FOR_EACH_INSTR (instr, call->block->function->entry)
        if (instr->opcode == OP_ALLOCA && object_escapes(effects, &instr->value)) return true;
    for (int i = 0; i < call_get_argument_count(call); i++) {
        if (instr_operand(call, i)->type != &type_pointer) continue;
        Origins origins = pointer_get_origins(instr_operand(call, i));
        for (int k = 0; k < origins.count; k++)
            origins.is_incomplete |= as_opcode(origins.items[k], OP_ALLOCA) != nullptr;
        if (origins.is_incomplete) return true;
    }
    return false;
}

/* ---- Building the loop ---- */

static Instr *add_header_phi(const Converter *converter, Value *first, const char *name) {
    Instr *phi = phi_create(converter->header, first->type, name);
    value_replace_uses(first, &phi->value); /* a constant has no uses to replace */
    instr_set_operand(phi, 0, first);
    return phi;
}

static Converter create_loop_header(Arena *scratch, Function *function) {
    Block *entry = function->entry;
    Converter converter = {.scratch = scratch,
                           .header = block_split_before(entry->first, "tail.loop"),
                           .parameters = NEW_ARRAY(scratch, Instr *, function->parameter_count)};
    FOR_EACH_INSTR (instr, converter.header)
        if (instr->opcode == OP_ALLOCA) instr_move_before(instr, entry->last);
    for (int i = 0; i < function->parameter_count; i++)
        converter.parameters[i] = add_header_phi(&converter, function_parameter(function, i),
                                                 function_parameter(function, i)->name);
    const Type *type = function_get_result_type(function);
    if (type_is_integer(type)) {
        converter.scale =
            add_header_phi(&converter, constant_integer(function->module, type, 1), "scale");
        converter.sum = add_header_phi(&converter, constant_zero(function->module, type), "sum");
    }
    return converter;
}

/* Clones a tail before its call, with an AffineMap for each value that depends on the call. */
typedef struct TailCloner {
    const Tail *tail;
    Builder builder;
    Cloner cloner;
    Map maps; /* by value_get_key */
} TailCloner;

static AffineMap get_map(const TailCloner *state, Value *value) {
    value = resolve_phi(state->tail, value);
    const AffineMap *map = map_get(&state->maps, value_get_key(value));
    return map ? *map
               : (AffineMap){constant_zero(state->builder.module, value->type),
                             cloner_get_value(&state->cloner, value)};
}

static void set_map(TailCloner *state, const Value *value, AffineMap map) {
    map_put(state->cloner.arena, &state->maps, value_get_key(value),
            arena_copy(state->cloner.arena, &map, sizeof map));
}

static void clone_tail_instr(TailCloner *state, Instr *instr) {
    Builder *builder = &state->builder;
    if (!depends_on_call(state->tail, &instr->value)) {
        FOR_EACH_OPERAND (operand, instr)
            cloner_substitute(
                &state->cloner, operand->value,
                cloner_get_value(&state->cloner, resolve_phi(state->tail, operand->value)));
        clone_instr(&state->cloner, builder, instr);
        return;
    }
    bool is_mirrored =
        instr->opcode == OP_MUL && depends_on_call(state->tail, instr_operand(instr, 1));
    AffineMap left = get_map(state, instr_operand(instr, is_mirrored));
    AffineMap right = get_map(state, instr_operand(instr, !is_mirrored));
    bool is_sum = instr->opcode == OP_ADD || instr->opcode == OP_SUB;
    Value *scale =
        build_binary(builder, instr->opcode, left.scale, is_sum ? right.scale : right.sum);
    set_map(state, &instr->value,
            (AffineMap){scale, build_binary(builder, instr->opcode, left.sum, right.sum)});
}

static Value *apply_pending_map(const Converter *converter, Builder *builder, Value *value) {
    return build_binary(builder, OP_ADD, &converter->sum->value,
                        build_binary(builder, OP_MUL, &converter->scale->value, value));
}

static void convert_call(const Converter *converter, const Tail *tail) {
    Instr *call = tail->call;
    Block *block = call->block;
    Module *module = instr_get_module(call);
    TailCloner state = {.tail = tail,
                        .builder = builder_before(call),
                        .cloner = cloner_create(converter->scratch, block->function)};
    AffineMap pending = {};
    if (converter->scale) {
        set_map(&state, &call->value,
                (AffineMap){constant_integer(module, call->value.type, 1),
                            constant_zero(module, call->value.type)});
        FOR_EACH (instr, tail->instrs) clone_tail_instr(&state, instr);
        AffineMap map = get_map(&state, tail->result);
        pending.scale = build_binary(&state.builder, OP_MUL, &converter->scale->value, map.scale);
        pending.sum = apply_pending_map(converter, &state.builder, map.sum);
    }

    while (block->last != call) instr_erase(block->last);
    Builder builder = builder_at_end(block);
    build_jump(&builder, converter->header);
    for (int i = 0; i < call_get_argument_count(call); i++)
        phi_set_incoming(converter->parameters[i], block, instr_operand(call, i));
    if (converter->scale) {
        phi_set_incoming(converter->scale, block, pending.scale);
        phi_set_incoming(converter->sum, block, pending.sum);
    }
    instr_erase(call);
}

static void rewrite_returns(const Converter *converter, Function *function) {
    FOR_EACH_BLOCK (block, function) {
        if (!converter->scale || block->last->opcode != OP_RETURN) continue;
        Builder builder = builder_before(block->last);
        instr_set_operand(block->last, 0,
                          apply_pending_map(converter, &builder, instr_operand(block->last, 0)));
    }
}

void eliminate_tail_recursion(PassContext *context, Function *function) {
    if (!function_body_is_known(function) || function->signature->is_variadic) return;
    InstrArray calls = function_get_self_calls(context->scratch, function), tail_calls = {};
    FOR_EACH (call, calls) {
        if (!is_convertible(context, &(Tail){.call = call})) continue;
        if (may_access_frame(module_get_effects(context), call))
            REMARK(context, &call->value, "tail call kept: it may use an array of its caller");
        else
            array_push(context->scratch, &tail_calls, call);
    }
    if (!tail_calls.count) return;

    Converter converter = create_loop_header(context->scratch, function);
    FOR_EACH (call, tail_calls) {
        Tail tail = {.call = call}; /* traced again, now that the parameters have become phis */
        if (!is_convertible(context, &tail)) continue;
        REMARK(context, &call->value, "turned a recursive call of '%s' into a loop",
               function->value.name);
        convert_call(&converter, &tail);
    }
    rewrite_returns(&converter, function);
}
