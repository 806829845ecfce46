/* Inlining: replaces a call with a copy of the callee's body.
 *
 *     int max(int a, int b) { if (a < b) return b; return a; }
 *     y = max(x, 0);                  =>                if (x < 0) y = 0; else y = x;
 *
 * It is legal whenever the body in this module is the one that will run. The call itself is cheap;
 * the gain is that later passes optimise caller and callee together. There are two passes.
 *
 * `inline` copies callees that are small for the frequency of the call. It visits the call graph
 * bottom-up, and simplifies each function before its size is measured. No copy exceeds a fixed
 * size, so a chain of calls takes linear time.
 *
 * `inline-only-calls` moves a function of any size into its only caller. It visits the call graph
 * top-down, so each body is copied once however long the chain. */
#include "ir/analysis/frequency.h"
#include "opt/utilities/inliner.h"
#include "support/map.h"

/* Sizes, as function_get_size counts them. */
enum {
    TINY_SIZE = 12,  /* hardly larger than the call */
    SMALL_SIZE = 70, /* inlined wherever the call may be repeated */
    LARGE_SIZE = 240,
    MAX_GROWTH_BY_ONE_CALLEE = 1000,
    MAX_GROWTH_OF_CALLER = 2000,
    MAX_MERGED_FUNCTION = 10000,
};

/* Frames that were on the stack one after another coexist once inlined, for as long as the caller
 * runs. So only this many bytes of arrays are added to a function, and none to a recursive one.
 * Spills need no limit: the back end pops them around recursive calls. */
enum { MAX_FRAME_GROWTH = 16 << 10 };

/* Executions of a block for each call of its function. */
static constexpr double HOT_FREQUENCY = 1.5;
static constexpr double COLD_FREQUENCY = 0.02;

/* Returns why `callee` may not be inlined, or nullptr. `frame_growth` is the bytes that inlining
 * has added to the caller's frame; it is updated for a callee that may be. */
static const char *reserve_frame(const CallNode *caller, Function *callee, int64_t *frame_growth) {
    if (callee->signature->is_variadic) return "it is variadic";
    if (callee->attributes & FUNCTION_PARALLEL_BODY) return "it is the body of a parallel loop";
    int64_t bytes = function_get_frame_bytes(callee);
    if (bytes && caller->is_recursive) return "its arrays would be in every frame of a recursion";
    if (caller->is_recursive && function_has_loop_nest(callee))
        return "every call of a recursion would save the registers of its loop nest";
    if (*frame_growth + bytes > MAX_FRAME_GROWTH)
        return "its arrays would exceed the limit on frame growth";
    *frame_growth += bytes;
    return nullptr;
}

static void report_rejection(PassContext *context, const Instr *call, const char *reason) {
    REMARK(context, &call->value, "did not inline '%s': %s", call_get_target(call)->name, reason);
}

/* ---- Small functions ---- */

typedef struct CallSite {
    Instr *call;
    int limit;   /* on the size of the callee */
    int segment; /* how many recursive calls precede it in the caller */
} CallSite;

typedef ARRAY(CallSite) CallSiteArray;

typedef struct Inliner {
    PassContext *context;
    const CallGraph *graph;
    int *sizes; /* by symbol id, once the function is finished */
} Inliner;

static int get_size_limit(const CallNode *caller, const Instr *call, double frequency,
                          bool runs_once) {
    if (runs_once || frequency < COLD_FREQUENCY) return TINY_SIZE + call->operand_count;
    int limit = frequency >= HOT_FREQUENCY ? LARGE_SIZE
                : caller->is_recursive     ? 2 * SMALL_SIZE
                                           : SMALL_SIZE;
    /* A constant argument usually folds a part of the copy. */
    for (int i = 0; i < call_get_argument_count(call); i++)
        limit += as_constant(instr_operand(call, i)) ? TINY_SIZE : 1;
    return MIN(limit, 2 * LARGE_SIZE);
}

static CallSiteArray find_sites(PassContext *context, const CallNode *caller) {
    const double *frequencies = estimate_block_frequencies(context->scratch, caller->function);
    const CallGraph *graph = module_get_call_graph(context);
    CallSiteArray sites = {};
    int segment = 0;
    FOR_EACH_BLOCK (block, caller->function) {
        FOR_EACH_INSTR (instr, block) {
            if (!call_get_known_callee(instr)) continue;
            bool runs_once = block_runs_at_most_once(context, block);
            int limit = get_size_limit(caller, instr, frequencies[block->id], runs_once);
            array_push(context->scratch, &sites, (CallSite){instr, limit, segment});
            segment +=
                call_graph_get_node(graph, call_get_callee(instr))->component == caller->component;
        }
    }
    return sites;
}

/* Whether `callee` is another function on a cycle with `caller`, and does not call itself. Inlining
 * it shortens the cycle, as for the rules of a recursive-descent parser. */
static bool shortens_cycle(const Inliner *inliner, const CallNode *caller, Function *callee) {
    return call_graph_get_node(inliner->graph, callee)->component == caller->component &&
           inliner->sizes[callee->value.id] &&
           !function_get_self_calls(inliner->context->scratch, callee).count;
}

static const char *check_cost(const Inliner *inliner, CallSite site, int growth, bool is_on_cycle) {
    const CallNode *callee = call_graph_get_node(inliner->graph, call_get_callee(site.call));
    int size = inliner->sizes[callee->function->value.id];
    if (callee->is_recursive && !is_on_cycle) return "it is recursive";
    if (size <= TINY_SIZE) return nullptr;
    if (size > site.limit) return "it is too large for the frequency of this call";
    if ((int64_t)size * (callee->callers.count - 1) > MAX_GROWTH_BY_ONE_CALLEE &&
        size > SMALL_SIZE / 2)
        return "it has too many call sites for its size";
    return growth + size > MAX_GROWTH_OF_CALLER ? "the caller has reached its growth limit"
                                                : nullptr;
}

/* The ids of the functions that are called on both sides of a recursive call. Their copies would
 * share subexpressions and constants, which would then be live in every frame of the recursion. */
static Map find_callees_around_recursion(Arena *scratch, CallSiteArray sites) {
    Map first_sites = {}, callees = {};
    for (int i = 0; i < sites.count; i++) {
        CallSite *site = &sites.items[i];
        uint64_t id = (uint64_t)call_get_callee(site->call)->value.id;
        const CallSite *first = map_get(&first_sites, id);
        if (!first)
            map_put(scratch, &first_sites, id, site);
        else if (first->segment != site->segment)
            map_put(scratch, &callees, id, site);
    }
    return callees;
}

static bool has_single_call(const Function *callee) {
    return value_has_one_use(&callee->value) && function_callers_are_known(callee);
}

static void inline_callees(Inliner *inliner, const CallNode *caller) {
    PassContext *context = inliner->context;
    CallSiteArray sites = find_sites(context, caller);
    uint64_t version = caller->function->version;
    int growth = 0;
    int64_t frame_growth = 0;
    Map around_recursion = find_callees_around_recursion(context->scratch, sites);
    while (sites.count) {
        CallSite site = array_pop(&sites);
        Function *callee = call_get_callee(site.call);
        bool is_on_cycle = shortens_cycle(inliner, caller, callee);
        const char *reason = check_cost(inliner, site, growth, is_on_cycle);
        if (!reason && !is_on_cycle && inliner->sizes[callee->value.id] > TINY_SIZE &&
            map_get(&around_recursion, (uint64_t)callee->value.id))
            reason = "its copies would keep values in every frame of a recursion";
        if (!reason) reason = reserve_frame(caller, callee, &frame_growth);
        if (reason) {
            if (!has_single_call(callee)) report_rejection(context, site.call, reason);
            continue;
        }
        REMARK(context, &site.call->value, "inlined '%s' into '%s'", callee->value.name,
               caller->function->value.name);
        growth += inliner->sizes[callee->value.id];
        inline_call(context->scratch, site.call, callee);
    }
    if (caller->function->version != version) pass_run_nested(context, "cleanup", caller->function);
}

void inline_small_functions(PassContext *context) {
    Inliner inliner = {.context = context,
                       .graph = module_get_call_graph(context),
                       .sizes = NEW_ARRAY(context->scratch, int, context->module->symbol_count)};
    FOR_EACH (node, inliner.graph->bottom_up) {
        ArenaMark mark = arena_mark(context->scratch);
        if (node->callees.count) inline_callees(&inliner, node);
        inliner.sizes[node->function->value.id] = function_get_size(node->function);
        arena_release(context->scratch, mark);
    }
}

/* ---- Functions with one call ---- */

static void inline_only_call(PassContext *context, const CallGraph *graph, Function *callee,
                             int64_t *frame_growths) {
    Instr *call = callee->value.uses->user;
    Function *caller = call->block->function;
    if (caller == callee) return;
    const char *reason = caller->instr_count + callee->instr_count > MAX_MERGED_FUNCTION
                             ? "the merged function would be too large"
                             : reserve_frame(call_graph_get_node(graph, caller), callee,
                                             &frame_growths[caller->value.id]);
    if (reason) {
        report_rejection(context, call, reason);
        return;
    }
    REMARK(context, &call->value, "inlined '%s' into '%s', its only caller", callee->value.name,
           caller->value.name);
    inline_call(context->scratch, call, callee);
    function_erase(callee);
}

void inline_only_calls(PassContext *context) {
    const CallGraph *graph = module_get_call_graph(context);
    int64_t *frame_growths = NEW_ARRAY(context->scratch, int64_t, graph->node_count);
    for (int i = graph->bottom_up.count - 1; i >= 0; i--) {
        Function *function = graph->bottom_up.items[i]->function;
        if (has_single_call(function)) inline_only_call(context, graph, function, frame_growths);
    }
}
