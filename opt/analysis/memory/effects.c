/* Computes the effect summaries, bottom-up over the call graph.
 *
 * Within a function, each use of a pointer is traced back through addresses, phis and selects to
 * the globals and parameters that it may come from. Every summary starts empty and only grows, and
 * when one grows its callers are summarised again, so recursion reaches the least fixed point. */
#include "ir/analysis/origins.h"
#include "opt/analysis/control/termination.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/manager.h"
#include "opt/analysis/memory/effects_internal.h"
#include "support/bitset.h"

#define ALL_BITS UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX
const GlobalSet ALL_GLOBALS = {{ALL_BITS}};
static const GlobalSet UNKNOWN_MEMORY = {{1}};

/* The summaries of declarations, by their MemoryAttribute, which constrains only memory. */
#define ALL_NON_MEMORY_EFFECTS .does_io = true, .may_not_return = true, .may_trap = true
static const FunctionEffects DECLARED_EFFECTS[] = {
    [MEMORY_ANY] = {ALL_NON_MEMORY_EFFECTS, .may_call_timer = true, .reads = {{ALL_BITS}},
                    .writes = {{ALL_BITS}}, .any_parameter = POINTER_ANY_USE},
    [MEMORY_READS_ARGUMENTS] = {ALL_NON_MEMORY_EFFECTS, .any_parameter = POINTER_READ},
    [MEMORY_ACCESSES_ARGUMENTS] = {ALL_NON_MEMORY_EFFECTS,
                                   .any_parameter = POINTER_READ | POINTER_WRITTEN},
};

static const FunctionEffects TIMER_EFFECTS = {ALL_NON_MEMORY_EFFECTS, .may_call_timer = true,
                                              .any_parameter = POINTER_READ | POINTER_WRITTEN};

const FunctionEffects *function_get_effects(const Effects *effects, const Function *function) {
    int id = function->value.id;
    const FunctionEffects *summary = id < effects->symbol_count ? effects->summaries[id] : nullptr;
    if (summary && !linkage_is_replaceable(function->linkage)) return summary;
    if (function->attributes & FUNCTION_TIMER && function->memory_attribute != MEMORY_ANY)
        return &TIMER_EFFECTS;
    return &DECLARED_EFFECTS[function->memory_attribute];
}

const FunctionEffects *call_get_effects(const Effects *effects, const Instr *call) {
    const Function *callee = call_get_callee(call);
    return callee ? function_get_effects(effects, callee) : &DECLARED_EFFECTS[MEMORY_ANY];
}

unsigned call_get_argument_use(const Effects *effects, const Instr *call, int index) {
    if (instr_operand(call, index)->type != &type_pointer) return 0;
    const FunctionEffects *summary = call_get_effects(effects, call);
    if (index >= call->detail->count) return POINTER_ANY_USE; /* a variadic argument */
    return summary->parameters ? summary->parameters[index] : summary->any_parameter;
}

unsigned global_get_use(const Effects *effects, const Global *global) {
    int id = global->value.id;
    unsigned use = id < effects->symbol_count ? effects->global_uses[id] : POINTER_ANY_USE;
    if (use & POINTER_ESCAPES) use = POINTER_ANY_USE;
    return global->is_constant ? use & ~(unsigned)POINTER_WRITTEN : use;
}

unsigned get_pointer_use(const Effects *effects, const Use *use) {
    const Instr *user = use->user;
    int index = use_get_index(use);
    if (use_propagates_pointer(use)) return 0;
    switch (user->opcode) {
    case OP_ICMP: return 0;
    case OP_LOAD:
    case OP_MASKED_LOAD: return POINTER_READ;
    case OP_STORE:
    case OP_MASKED_STORE: return index == 1 ? POINTER_WRITTEN : POINTER_ESCAPES;
    case OP_MEMSET:
    case OP_MEMCPY: return index == 0 ? POINTER_WRITTEN : POINTER_READ;
    case OP_CALL:
        return index < call_get_argument_count(user) ? call_get_argument_use(effects, user, index)
                                                     : 0;
    default: return POINTER_ESCAPES;
    }
}

/* ---- One function ---- */

typedef struct Summariser {
    Arena *scratch;
    Effects *effects;
    FunctionEffects *summary;
    uint8_t *uses;      /* by value id: the PointerUse flags of a derived pointer */
    InstrArray pending; /* derived pointers whose flags are yet to be propagated */
    bool has_grown;
} Summariser;

static void record_flag(Summariser *summariser, bool *flag, bool is_set) {
    summariser->has_grown |= is_set && !*flag;
    *flag |= is_set;
}

static void record_globals(Summariser *summariser, GlobalSet globals, unsigned use) {
    FunctionEffects *summary = summariser->summary;
    if (use & POINTER_READ) summariser->has_grown |= global_set_add_all(&summary->reads, globals);
    if (use & POINTER_WRITTEN)
        summariser->has_grown |= global_set_add_all(&summary->writes, globals);
}

static void record_use(Summariser *summariser, const Value *pointer, unsigned use) {
    FunctionEffects *summary = summariser->summary;
    const Global *global = as_global(pointer);
    if (pointer_is_derived(pointer)) {
        if (!(use & ~(unsigned)summariser->uses[pointer->id])) return;
        summariser->uses[pointer->id] |= use;
        array_push(summariser->scratch, &summariser->pending, as_instr(pointer));
    } else if (as_parameter(pointer)) {
        summariser->has_grown |= (use & ~(unsigned)summary->parameters[pointer->id]) != 0;
        summary->parameters[pointer->id] |= use;
        summary->any_parameter |= use;
    } else if (global) {
        summariser->effects->global_uses[pointer->id] |= use;
        if (!global->is_constant) record_globals(summariser, global_set_create(global), use);
    } else if (as_instr(pointer) && !as_opcode(pointer, OP_ALLOCA)) {
        record_globals(summariser, UNKNOWN_MEMORY, use);
    }
}

static void record_call(Summariser *summariser, const Instr *call) {
    const FunctionEffects *callee = call_get_effects(summariser->effects, call);
    FunctionEffects *summary = summariser->summary;
    record_flag(summariser, &summary->does_io, callee->does_io);
    record_flag(summariser, &summary->may_call_timer, callee->may_call_timer);
    record_flag(summariser, &summary->may_not_return, callee->may_not_return);
    record_flag(summariser, &summary->may_trap, callee->may_trap);
    record_globals(summariser, callee->reads, POINTER_READ);
    record_globals(summariser, callee->writes, POINTER_WRITTEN);
}

static bool loads_whole_global(const Instr *instr) {
    const Global *global = instr->opcode == OP_LOAD ? as_global(instr_get_address(instr)) : nullptr;
    return global && global->contents == instr->value.type &&
           global->linkage != LINKAGE_EXTERN_WEAK;
}

static void record_instr(Summariser *summariser, const Instr *instr) {
    FOR_EACH_OPERAND (operand, instr) {
        if (operand->value->type != &type_pointer) continue;
        unsigned use = get_pointer_use(summariser->effects, operand);
        if (use) record_use(summariser, operand->value, use);
    }
    if (instr->opcode == OP_CALL)
        record_call(summariser, instr);
    else if (!summariser->summary->may_trap)
        record_flag(summariser, &summariser->summary->may_trap,
                    instr->opcode == OP_UNREACHABLE ||
                        (instr_may_trap(instr) && !loads_whole_global(instr)));
}

static bool do_cycles_terminate(PassContext *context, Function *function) {
    const LoopForest *forest = function_get_loops(function);
    Ranges *ranges = ranges_create(context, function, nullptr);
    FOR_EACH (loop, forest->loops)
        if (!loop_always_terminates(ranges, loop)) return false;
    return !forest->is_irreducible;
}

/* Returns whether the summary grew. */
static bool summarise_function(PassContext *context, Effects *effects, const CallNode *node) {
    Arena *scratch = context->scratch;
    Function *function = node->function;
    FunctionEffects *summary = effects->summaries[function->value.id];
    ArenaMark mark = arena_mark(scratch);
    Summariser summariser = {.scratch = scratch,
                             .effects = effects,
                             .summary = summary,
                             .uses = NEW_ARRAY(scratch, uint8_t, function->value_count)};
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block) record_instr(&summariser, instr);
    while (summariser.pending.count) {
        const Instr *derived = array_pop(&summariser.pending);
        FOR_EACH_OPERAND (operand, derived)
            if (use_propagates_pointer(operand))
                record_use(&summariser, operand->value, summariser.uses[derived->value.id]);
    }
    if (!summary->may_not_return)
        record_flag(&summariser, &summary->may_not_return,
                    node->is_recursive || summary->does_io ||
                        !do_cycles_terminate(context, function));
    arena_release(scratch, mark);
    return summariser.has_grown;
}

/* ---- The module ---- */

/* A component converges before its callers are visited, so most functions are scanned once. */
static void summarise_module(PassContext *context, Arena *arena, Effects *effects) {
    const CallGraph *graph = module_get_call_graph(context);
    BitSet is_current = bitset_create(arena, effects->symbol_count);
    CallNodeArray pending = {};
    FOR_EACH (first, graph->bottom_up) {
        array_push(arena, &pending, first);
        while (pending.count) {
            CallNode *node = array_pop(&pending);
            bitset_add(is_current, node->function->value.id);
            if (!summarise_function(context, effects, node)) continue;
            FOR_EACH (caller, node->callers) {
                if (!bitset_has(is_current, caller->function->value.id)) continue;
                bitset_remove(is_current, caller->function->value.id);
                array_push(arena, &pending, caller);
            }
        }
    }
}

static void find_escaped_globals(const Module *module, Effects *effects) {
    effects->escaped = UNKNOWN_MEMORY;
    FOR_EACH_GLOBAL (global, module) {
        uint8_t *use = &effects->global_uses[global->value.id];
        if (!symbol_uses_are_known(&global->value)) *use |= POINTER_ESCAPES;
        if (*use & POINTER_ESCAPES)
            global_set_add_all(&effects->escaped, global_set_create(global));
    }
}

static void include_escaped(const Effects *effects, GlobalSet *set) {
    if (global_set_has_unknown(*set)) global_set_add_all(set, effects->escaped);
}

static void *compute_effects(PassContext *context, Arena *arena) {
    const CallGraph *graph = module_get_call_graph(context);
    Effects *effects = NEW(arena, Effects);
    effects->symbol_count = context->module->symbol_count;
    effects->summaries = NEW_ARRAY(arena, FunctionEffects *, effects->symbol_count);
    effects->global_uses = NEW_ARRAY(arena, uint8_t, effects->symbol_count);
    FOR_EACH (node, graph->bottom_up) {
        FunctionEffects *summary = NEW(arena, FunctionEffects);
        summary->parameters = NEW_ARRAY(arena, uint8_t, node->function->parameter_count + 1);
        effects->summaries[node->function->value.id] = summary;
    }
    summarise_module(context, arena, effects);
    find_escaped_globals(context->module, effects);
    FOR_EACH (node, graph->bottom_up) {
        include_escaped(effects, &effects->summaries[node->function->value.id]->reads);
        include_escaped(effects, &effects->summaries[node->function->value.id]->writes);
    }
    find_parameter_targets(arena, graph, effects);
    return effects;
}

const Effects *module_get_effects(PassContext *context) {
    return analysis_get_module_result(context, compute_effects);
}
