/* SCCs are found as in Tarjan, "Depth-First Search and Linear Graph Algorithms", 1972, with an
 * explicit stack. The algorithm finishes callees before their callers, which is the order that the
 * inliner and the effect summaries need. */
#include "opt/analysis/control/call_graph.h"

#include "ir/analysis/loops.h"
#include "opt/analysis/manager.h"
#include "support/bitset.h"

bool function_callers_are_known(const Function *function) {
    if (!symbol_uses_are_known(&function->value)) return false;
    FOR_EACH_USE (use, &function->value)
        if (!use_is_direct_call(use)) return false;
    return true;
}

InstrArray function_get_call_sites(Arena *arena, const Function *function) {
    InstrArray calls = {};
    FOR_EACH_USE (use, &function->value)
        if (use_is_direct_call(use)) array_push(arena, &calls, use->user);
    return calls;
}

InstrArray function_get_self_calls(Arena *arena, const Function *function) {
    InstrArray calls = {};
    FOR_EACH_USE (use, &function->value)
        if (use->user->block->function == function && use_is_direct_call(use) &&
            function_body_is_known(function))
            array_push(arena, &calls, use->user);
    return calls;
}

bool function_is_program_entry(const Function *function) {
    return function->linkage == LINKAGE_EXTERNAL && value_is_unused(&function->value) &&
           !function->is_referenced_by_data && strcmp(function->value.name, "main") == 0;
}

/* ---- Edges ---- */

static void add_edge(Arena *arena, const CallGraph *graph, CallNode *caller, const Instr *call) {
    const Function *callee = call_get_callee(call);
    CallNode *target = callee ? call_graph_get_node(graph, callee) : nullptr;
    if (target) {
        array_push(arena, &caller->callees, target);
        array_push(arena, &target->callers, caller);
    }
    bool has_declared_effects = callee && callee->memory_attribute != MEMORY_ANY;
    if (!has_declared_effects && !call_get_known_callee(call)) caller->may_call_unknown = true;
}

/* ---- Components ---- */

typedef struct Visit {
    CallNode *node;
    int next_callee;
    int index;    /* of the node in the stack, from 1 */
    int low_link; /* the lowest index that it is known to reach */
} Visit;

typedef struct Search {
    Arena *arena;
    CallGraph *graph;
    int *indices; /* by symbol id; 0 until visited */
    ARRAY(Visit) path;
    CallNodeArray stack; /* visited, and in no component yet */
    int component_count;
} Search;

static void push_node(Search *search, CallNode *node) {
    array_push(search->arena, &search->stack, node);
    int index = search->indices[node->function->value.id] = search->stack.count;
    array_push(search->arena, &search->path,
               (Visit){.node = node, .next_callee = 0, .index = index, .low_link = index});
}

static void pop_component(Search *search, int index) {
    search->component_count++;
    while (search->stack.count >= index) {
        CallNode *member = array_pop(&search->stack);
        member->component = search->component_count;
        array_push(search->arena, &search->graph->bottom_up, member);
    }
}

static void search_from(Search *search, CallNode *root) {
    push_node(search, root);
    while (search->path.count) {
        Visit *visit = &array_last(&search->path);
        if (visit->next_callee < visit->node->callees.count) {
            CallNode *callee = visit->node->callees.items[visit->next_callee++];
            int index = search->indices[callee->function->value.id];
            if (!index)
                push_node(search, callee);
            else if (!callee->component)
                visit->low_link = MIN(visit->low_link, index);
            continue;
        }
        Visit finished = array_pop(&search->path);
        if (finished.low_link == finished.index) {
            pop_component(search, finished.index);
        } else {
            Visit *caller = &array_last(&search->path);
            caller->low_link = MIN(caller->low_link, finished.low_link);
        }
    }
}

/* ---- Flags that propagate along edges ---- */

static void propagate_flags(Arena *scratch, const CallGraph *graph) {
    CallNodeArray upward = {}, downward = {}; /* worklists */
    FOR_EACH (node, graph->bottom_up) {
        FOR_EACH (callee, node->callees) node->is_recursive |= callee->component == node->component;
        node->has_unknown_callers = !function_is_program_entry(node->function) &&
                                    !function_callers_are_known(node->function);
        if (node->has_unknown_callers) array_push(scratch, &downward, node);
        if (node->may_call_unknown) array_push(scratch, &upward, node);
    }
    FOR_EACH (node, upward)
        FOR_EACH (caller, node->callers) {
            if (!caller->may_call_unknown) array_push(scratch, &upward, caller);
            caller->may_call_unknown = true;
        }
    FOR_EACH (node, downward)
        FOR_EACH (callee, node->callees) {
            if (!callee->has_unknown_callers) array_push(scratch, &downward, callee);
            callee->has_unknown_callers = true;
        }
}

static void *compute_call_graph(PassContext *context, Arena *arena) {
    Module *module = context->module;
    CallGraph *graph = NEW(arena, CallGraph);
    graph->node_count = module->symbol_count;
    graph->nodes = NEW_ARRAY(arena, CallNode *, graph->node_count);
    CallNodeArray nodes = {};
    FOR_EACH_FUNCTION (function, module) {
        if (function_is_declaration(function)) continue;
        CallNode *node = graph->nodes[function->value.id] = NEW(arena, CallNode);
        node->function = function;
        array_push(arena, &nodes, node);
    }
    FOR_EACH (node, nodes)
        FOR_EACH_BLOCK (block, node->function)
            FOR_EACH_INSTR (instr, block)
                if (instr->opcode == OP_CALL) add_edge(arena, graph, node, instr);

    Search search = {
        .arena = arena, .graph = graph, .indices = NEW_ARRAY(arena, int, graph->node_count)};
    FOR_EACH (node, nodes)
        if (!node->component) search_from(&search, node);
    propagate_flags(arena, graph);
    return graph;
}

const CallGraph *module_get_call_graph(PassContext *context) {
    return analysis_get_module_result(context, compute_call_graph);
}

/* ---- Running at most once ---- */

static bool block_is_on_no_cycle(const Block *block) {
    const LoopForest *forest = function_get_loops(block->function);
    return !forest->is_irreducible && !block_get_loop(forest, block);
}

static bool is_called_once(const BitSet *runs_once, const CallNode *node) {
    const Function *function = node->function;
    if (call_node_may_be_reentered(node)) return false;
    if (value_is_unused(&function->value)) return true;
    if (!value_has_one_use(&function->value)) return false;
    const Block *site = function->value.uses->user->block;
    return bitset_has(*runs_once, site->function->value.id) && block_is_on_no_cycle(site);
}

static void *find_functions_run_once(PassContext *context, Arena *arena) {
    const CallGraph *graph = module_get_call_graph(context);
    BitSet *runs_once = NEW(arena, BitSet);
    *runs_once = bitset_create(arena, graph->node_count);
    for (int i = graph->bottom_up.count - 1; i >= 0; i--) {
        const CallNode *node = graph->bottom_up.items[i];
        if (!function_is_declaration(node->function) && is_called_once(runs_once, node))
            bitset_add(*runs_once, node->function->value.id);
    }
    return runs_once;
}

bool function_runs_at_most_once(PassContext *context, const Function *function) {
    const BitSet *runs_once = analysis_get_module_result(context, find_functions_run_once);
    return bitset_has(*runs_once, function->value.id);
}

bool block_runs_at_most_once(PassContext *context, const Block *block) {
    return function_runs_at_most_once(context, block->function) && block_is_on_no_cycle(block);
}

bool function_is_tree_recursive(Arena *scratch, Function *function) {
    const LoopForest *forest = function_get_loops(function);
    bool *has_called = NEW_ARRAY(scratch, bool, function->block_count); /* by the block's end */
    FOR_EACH (block, forest->dominators->order->blocks) {
        FOR_EACH_PREDECESSOR (predecessor, block)
            has_called[block->id] |= has_called[predecessor->id];
        FOR_EACH_INSTR (instr, block) {
            if (call_get_callee(instr) != function) continue;
            if (has_called[block->id] || block_get_loop(forest, block)) return true;
            has_called[block->id] = true;
        }
    }
    return false;
}
