/* Effect summaries (interprocedural mod/ref analysis): what a call can do, and what a pointer
 * parameter can point into.
 *
 * Memory is distinguished by object (a global or an alloca), never by offset. An object has escaped
 * if its address may be stored where the analysis cannot track it: in memory, in an integer, in a
 * result, or in another module. A pointer of unknown origin can point only into such objects.
 *
 * Every result is conservative, and includes the effects of a function's callees. */
#pragma once

#include "opt/analysis/control/call_graph.h"

typedef struct Effects Effects;

const Effects *module_get_effects(PassContext *context);

/* ---- Sets of globals ---- */

/* A set has a fixed size, so that summaries stay linear in a program with thousands of globals.
 * There, several globals share a bit, which loses only precision. Bit 0 represents whatever a
 * pointer of unknown origin reaches; a set that has it also has every escaped global. */
enum { GLOBAL_SET_WORDS = 4, GLOBAL_SET_BITS = 64 * GLOBAL_SET_WORDS };

typedef struct GlobalSet {
    uint64_t words[GLOBAL_SET_WORDS];
} GlobalSet;

static inline GlobalSet global_set_create(const Global *global) {
    GlobalSet set = {};
    int bit = 1 + global->value.id % (GLOBAL_SET_BITS - 1);
    set.words[bit / 64] = (uint64_t)1 << bit % 64;
    return set;
}

static inline bool global_sets_intersect(GlobalSet a, GlobalSet b) {
    uint64_t common = 0;
    for (int i = 0; i < GLOBAL_SET_WORDS; i++) common |= a.words[i] & b.words[i];
    return common != 0;
}

static inline bool global_set_is_empty(GlobalSet set) {
    return !global_sets_intersect(set, set);
}

static inline bool global_set_has(GlobalSet set, const Global *global) {
    return global_sets_intersect(set, global_set_create(global));
}

static inline bool global_set_has_unknown(GlobalSet set) {
    return set.words[0] & 1;
}

/* Returns whether `set` changed. */
static inline bool global_set_add_all(GlobalSet *set, GlobalSet other) {
    uint64_t added = 0;
    for (int i = 0; i < GLOBAL_SET_WORDS; i++) {
        added |= other.words[i] & ~set->words[i];
        set->words[i] |= other.words[i];
    }
    return added != 0;
}

/* ---- Summaries ---- */

/* What is done with a pointer, or with the pointers computed from it. */
typedef enum PointerUse {
    POINTER_READ = 1 << 0,
    POINTER_WRITTEN = 1 << 1,
    POINTER_ESCAPES = 1 << 2,
    POINTER_ANY_USE = POINTER_READ | POINTER_WRITTEN | POINTER_ESCAPES,
} PointerUse;

/* A function's own allocas, and reads of constant globals, are not part of its summary. */
typedef struct FunctionEffects {
    bool does_io;            /* including calls of the timers */
    bool may_call_timer;     /* see opt/analysis/control/timers.h */
    bool may_not_return;     /* it may exit, or loop or recurse forever */
    bool may_trap;           /* it is undefined on some arguments or contents of memory */
    GlobalSet reads, writes; /* other than through its parameters */
    unsigned any_parameter;  /* PointerUse flags: of all parameters together */
    uint8_t *parameters;     /* of each; if nullptr, `any_parameter` holds for each */
} FunctionEffects;

const FunctionEffects *function_get_effects(const Effects *effects, const Function *function);

/* Of any call, an indirect one included. */
const FunctionEffects *call_get_effects(const Effects *effects, const Instr *call);

/* PointerUse flags: what the call does with its argument `index`. 0 if that is not a pointer. */
unsigned call_get_argument_use(const Effects *effects, const Instr *call, int index);

static inline bool effects_read_memory(const FunctionEffects *summary) {
    return !global_set_is_empty(summary->reads) || (summary->any_parameter & POINTER_READ);
}

static inline bool effects_write_memory(const FunctionEffects *summary) {
    return !global_set_is_empty(summary->writes) || (summary->any_parameter & POINTER_WRITTEN);
}

/* It changes nothing, so a second call with the same arguments and memory can reuse the first. */
static inline bool effects_are_read_only(const FunctionEffects *summary) {
    return !summary->does_io && !effects_write_memory(summary);
}

/* In addition, its result depends on its arguments alone. It may still trap, or never return. */
static inline bool effects_are_pure(const FunctionEffects *summary) {
    return effects_are_read_only(summary) && !effects_read_memory(summary);
}

/* A call whose result is unused can be erased. */
static inline bool effects_are_removable(const FunctionEffects *summary) {
    return effects_are_read_only(summary) && !summary->may_not_return;
}

/* A call can be executed speculatively. */
static inline bool effects_are_speculable(const FunctionEffects *summary) {
    return effects_are_removable(summary) && !summary->may_trap;
}

/* ---- Pointers. Those in one query belong to the same function. ---- */

/* Whether a call may read, or write, some part of an object that `pointer` may point into. */
bool call_may_read(const Effects *effects, const Instr *call, const Value *pointer);
bool call_may_write(const Effects *effects, const Instr *call, const Value *pointer);

/* Whether they may point into the same object. Two parameters do only if some call passes them
 * the same object: f(a, b) and f(b, a) keep them disjoint. */
bool pointers_may_share_object(const Effects *effects, const Value *a, const Value *b);

/* The globals that it may point into, looking through parameters to every caller. */
GlobalSet pointer_get_globals(const Effects *effects, const Value *pointer);

/* `object` is a global or an alloca. For an alloca this walks its uses, up to a limit. */
bool object_escapes(const Effects *effects, const Value *object);

/* PointerUse flags: all that the whole program does with the global. */
unsigned global_get_use(const Effects *effects, const Global *global);
