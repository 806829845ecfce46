/* Points-to and mod/ref queries: which objects a pointer may point into, and a call may access.
 *
 * If every call of a function is known, a parameter can point only where some argument does. That
 * is solved top-down over the call graph, from the empty set to the least fixed point. */
#include "ir/analysis/origins.h"
#include "opt/analysis/memory/effects_internal.h"
#include "support/bitset.h"

enum { MAX_ESCAPE_POINTERS = 64, MAX_ESCAPE_STEPS = 1024 };

bool object_escapes(const Effects *effects, const Value *object) {
    if (as_global(object)) return global_get_use(effects, as_global(object)) & POINTER_ESCAPES;
    const Value *pointers[MAX_ESCAPE_POINTERS] = {object};
    for (int i = 0, count = 1, steps = 0; i < count; i++) {
        FOR_EACH_USE (use, pointers[i]) {
            if (++steps > MAX_ESCAPE_STEPS || get_pointer_use(effects, use) & POINTER_ESCAPES)
                return true;
            if (use_propagates_pointer(use) &&
                !values_add_unique(pointers, &count, MAX_ESCAPE_POINTERS, &use->user->value))
                return true;
        }
    }
    return false;
}

/* ---- Points-to queries ---- */

static const ParameterTargets *get_targets(const Effects *effects, const Value *parameter) {
    int id = as_parameter(parameter)->function->value.id;
    const ParameterTargets *all = id < effects->symbol_count ? effects->targets[id] : nullptr;
    return all ? &all[parameter->id] : nullptr;
}

static GlobalSet get_origin_globals(const Effects *effects, const Value *origin) {
    if (as_global(origin)) return global_set_create(as_global(origin));
    if (as_opcode(origin, OP_ALLOCA)) return (GlobalSet){};
    if (!as_parameter(origin)) return effects->escaped;
    const ParameterTargets *targets = get_targets(effects, origin);
    return targets ? targets->globals : ALL_GLOBALS;
}

GlobalSet pointer_get_globals(const Effects *effects, const Value *pointer) {
    Origins origins = pointer_get_origins(pointer);
    if (origins.is_incomplete) return ALL_GLOBALS;
    GlobalSet globals = {};
    FOR_EACH (origin, origins) global_set_add_all(&globals, get_origin_globals(effects, origin));
    return globals;
}

static bool parameters_may_overlap(const Effects *effects, const Value *a, const Value *b) {
    const ParameterTargets *targets = get_targets(effects, a);
    return !targets || MAX(a->id, b->id) >= MAX_DISTINCT_PARAMETERS ||
           (targets->overlaps >> b->id & 1);
}

static bool is_of_unknown_origin(const Value *origin) {
    return as_instr(origin) && !as_opcode(origin, OP_ALLOCA);
}

/* An alloca is newer than the parameters of its function, so none of them points into it. */
static bool origins_may_alias(const Effects *effects, const Value *a, const Value *b) {
    if (a == b) return true;
    if (as_opcode(a, OP_ALLOCA)) return is_of_unknown_origin(b) && object_escapes(effects, a);
    if (as_opcode(b, OP_ALLOCA)) return is_of_unknown_origin(a) && object_escapes(effects, b);
    if (as_global(a) && as_global(b)) return false;
    if (as_global(a) || as_global(b))
        return global_sets_intersect(get_origin_globals(effects, a),
                                     get_origin_globals(effects, b));
    return !as_parameter(a) || !as_parameter(b) || parameters_may_overlap(effects, a, b);
}

bool pointers_may_share_object(const Effects *effects, const Value *a, const Value *b) {
    Origins a_origins = pointer_get_origins(a), b_origins = pointer_get_origins(b);
    if (a_origins.is_incomplete || b_origins.is_incomplete) return true;
    FOR_EACH (first, a_origins)
        FOR_EACH (second, b_origins)
            if (origins_may_alias(effects, first, second)) return true;
    return false;
}

/* ---- Mod/ref queries ---- */

static bool is_origin_in_set(const Effects *effects, const Value *origin, GlobalSet accessed) {
    if (global_set_has_unknown(accessed) && !as_global(origin))
        return !as_opcode(origin, OP_ALLOCA) || object_escapes(effects, origin);
    return global_sets_intersect(accessed, get_origin_globals(effects, origin));
}

static bool call_may_access(const Effects *effects, const Instr *call, const Value *pointer,
                            PointerUse use) {
    const FunctionEffects *summary = call_get_effects(effects, call);
    GlobalSet accessed = use == POINTER_READ ? summary->reads : summary->writes;
    if (!global_set_is_empty(accessed)) {
        Origins origins = pointer_get_origins(pointer);
        if (origins.is_incomplete) return true;
        FOR_EACH (origin, origins)
            if (is_origin_in_set(effects, origin, accessed)) return true;
    }
    if (!(summary->any_parameter & use)) return false;
    for (int i = 0; i < call_get_argument_count(call); i++)
        if ((call_get_argument_use(effects, call, i) & use) &&
            pointers_may_share_object(effects, instr_operand(call, i), pointer))
            return true;
    return false;
}

bool call_may_read(const Effects *effects, const Instr *call, const Value *pointer) {
    return call_may_access(effects, call, pointer, POINTER_READ);
}

bool call_may_write(const Effects *effects, const Instr *call, const Value *pointer) {
    return call_may_access(effects, call, pointer, POINTER_WRITTEN);
}

/* ---- From arguments to parameters ---- */

static bool add_overlaps(const Effects *effects, const Instr *call, int index,
                         ParameterTargets *targets) {
    bool has_grown = false;
    for (int other = 0; other < index; other++) {
        const Value *argument = instr_operand(call, other);
        if (argument->type != &type_pointer || (targets[index].overlaps >> other & 1)) continue;
        if (!pointers_may_share_object(effects, argument, instr_operand(call, index))) continue;
        targets[index].overlaps |= (uint64_t)1 << other;
        targets[other].overlaps |= (uint64_t)1 << index;
        has_grown = true;
    }
    return has_grown;
}

/* Returns whether the function's targets grew. */
static bool merge_arguments(const Effects *effects, const Function *function) {
    ParameterTargets *targets = effects->targets[function->value.id];
    if (!targets) return false;
    bool has_grown = false;
    FOR_EACH_USE (use, &function->value) {
        for (int i = 0; i < function->parameter_count; i++) {
            const Value *argument = instr_operand(use->user, i);
            if (argument->type != &type_pointer) continue;
            GlobalSet globals = pointer_get_globals(effects, argument);
            has_grown |= global_set_add_all(&targets[i].globals, globals);
            if (i < MAX_DISTINCT_PARAMETERS)
                has_grown |= add_overlaps(effects, use->user, i, targets);
        }
    }
    return has_grown;
}

static bool has_pointer_parameter(const Function *function) {
    for (int i = 0; i < function->parameter_count; i++)
        if (function_parameter(function, i)->type == &type_pointer) return true;
    return false;
}

void find_parameter_targets(Arena *arena, const CallGraph *graph, Effects *effects) {
    effects->targets = NEW_ARRAY(arena, ParameterTargets *, effects->symbol_count);
    BitSet is_pending = bitset_create(arena, effects->symbol_count);
    CallNodeArray pending = {}; /* a stack, so callers are popped first */
    FOR_EACH (node, graph->bottom_up) {
        const Function *function = node->function;
        if (!has_pointer_parameter(function) || !function_callers_are_known(function)) continue;
        effects->targets[function->value.id] =
            NEW_ARRAY(arena, ParameterTargets, function->parameter_count);
        bitset_add(is_pending, function->value.id);
        array_push(arena, &pending, node);
    }
    while (pending.count) {
        const CallNode *node = array_pop(&pending);
        bitset_remove(is_pending, node->function->value.id);
        if (!merge_arguments(effects, node->function)) continue;
        FOR_EACH (callee, node->callees)
            if (bitset_add(is_pending, callee->function->value.id))
                array_push(arena, &pending, callee);
    }
}
