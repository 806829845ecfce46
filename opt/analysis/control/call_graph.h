/* The call graph and its strongly connected components (SCCs).
 *
 * A function's call sites are its uses, so the graph records only functions. Unknown code, outside
 * the module, may do anything, including calling back into it. The one assumption is that a program
 * starts with a single call of `main`. */
#pragma once

#include "opt/pass.h"

typedef struct CallNode CallNode;
typedef ARRAY(CallNode *) CallNodeArray;
typedef ARRAY(Function *) FunctionArray;

struct CallNode {
    Function *function;
    CallNodeArray callees, callers; /* one entry for each call site */
    int component;                  /* the index of its SCC, from 1 */
    bool is_recursive;              /* it is on a cycle of direct calls */
    bool may_call_unknown;          /* directly or through its callees */
    bool has_unknown_callers;       /* unknown code may reach it, other than through `main` */
};

typedef struct CallGraph {
    CallNode **nodes; /* by symbol id */
    int node_count;
    CallNodeArray bottom_up; /* every definition; callees come first, except within a component */
} CallGraph;

const CallGraph *module_get_call_graph(PassContext *context);

/* nullptr for a declaration, and for a function that is newer than `graph`. */
static inline CallNode *call_graph_get_node(const CallGraph *graph, const Function *function) {
    return function->value.id < graph->node_count ? graph->nodes[function->value.id] : nullptr;
}

/* Whether two calls of the function can be active at once, by recursion or on two threads. */
static inline bool call_node_may_be_reentered(const CallNode *node) {
    return node->is_recursive || node->may_call_unknown || node->has_unknown_callers;
}

/* Only module passes may rely on this for legality; others may use it as a heuristic. */
bool function_runs_at_most_once(PassContext *context, const Function *function);

/* Whether the block runs at most once in a whole run of the program. */
bool block_runs_at_most_once(PassContext *context, const Block *block);

/* ---- Queries that need no graph ---- */

/* Whether the body in this module is the one that will run. */
static inline bool function_body_is_known(const Function *function) {
    return !function_is_declaration(function) && !linkage_is_replaceable(function->linkage);
}

/* The function whose body a call is guaranteed to run; nullptr for any other call or instruction.
 */
static inline Function *call_get_known_callee(const Instr *instr) {
    Function *callee = call_get_callee(instr);
    return callee && function_body_is_known(callee) ? callee : nullptr;
}

/* Whether `use` is the callee operand of a call. */
static inline bool use_is_direct_call(const Use *use) {
    return call_get_callee(use->user) && use_get_index(use) == call_get_argument_count(use->user);
}

/* Whether `function` is `main`, and nothing in the module refers to it. */
bool function_is_program_entry(const Function *function);

/* Whether the uses of `function` are all direct calls, and it can have no other caller. */
bool function_callers_are_known(const Function *function);

/* The direct calls of `function`: all of them, or only those in its own body. */
InstrArray function_get_call_sites(Arena *arena, const Function *function);
InstrArray function_get_self_calls(Arena *arena, const Function *function);

/* Whether one call of the function can call it twice. */
bool function_is_tree_recursive(Arena *scratch, Function *function);
