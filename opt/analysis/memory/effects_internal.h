/* What the two halves of the effects analysis share: effects.c works bottom-up over the call graph,
 * and pointer_targets.c top-down. */
#pragma once

#include "opt/analysis/memory/effects.h"

/* A parameter with a higher index may alias any other. */
enum { MAX_DISTINCT_PARAMETERS = 64 };

typedef struct ParameterTargets {
    GlobalSet globals;
    uint64_t overlaps; /* bit i: some call passes it and parameter i the same object */
} ParameterTargets;

/* The arrays are indexed by symbol id. A symbol created later gets conservative results. */
struct Effects {
    int symbol_count;
    FunctionEffects **summaries;
    uint8_t *global_uses;
    GlobalSet escaped;
    ParameterTargets **targets; /* for each parameter; nullptr where callers are unknown */
};

extern const GlobalSet ALL_GLOBALS;

/* PointerUse flags: what this one use does with its pointer, other than propagate it. */
unsigned get_pointer_use(const Effects *effects, const Use *use);

/* Fills in `targets`, once the rest is known. */
void find_parameter_targets(Arena *arena, const CallGraph *graph, Effects *effects);
