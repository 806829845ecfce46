/* Memoisation: caches the results of a recursion in a hash table (Michie, "Memo Functions and
 * Machine Learning", 1968).
 *
 *     int f(int n) {                              int f.lookup(int n) {
 *         if (n < 2) return n;          =>            if (credit <= 0) return f(n);
 *         return f(n - 1) + f(n - 2);                 entry = &table[hash(n)];
 *     }                                               if (entry holds n) return entry->result;
 *                                                     ... f's body, calling f.lookup ...
 *                                                     *entry = {n, result};
 *                                                 }
 *
 * A function does the same for the same arguments and the same memory. It may write only scalar
 * globals, which are treated as further arguments and results, so the rest of memory cannot change
 * while it runs. That may change between calls from outside, so each of those starts a new epoch,
 * which invalidates all entries. The epoch also covers parameters that the recursion forwards
 * unchanged, such as arrays. The calls of a loop that changes neither share one epoch. A pure
 * function needs a new epoch only at each timer call, across which no result may be reused. */
#include "opt/analysis/loops/must_execute.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/effects.h"
#include "opt/analysis/memory/memory_ssa.h"
#include "opt/interproc/early_exit.h"
#include "opt/interproc/memo_table.h"
#include "opt/utilities/inliner.h"
#include "opt/utilities/memory_budget.h"

enum { MAX_FUNCTION_INSTRS = 500, MAX_WRITTEN_GLOBALS = 4, MAX_STEP_DEPTH = 3 };

typedef struct Candidate {
    Memo memo;
    InstrArray self_calls;
    IntArray fixed_parameters; /* the indices of those that the recursion forwards */
    bool needs_epoch_per_call;
    Instr *shared_epoch_start; /* before the loop of the only call from outside, or nullptr */
} Candidate;

/* ---- Side effects ---- */

static bool is_word(const Type *type) {
    return type == &type_i32 || type == &type_float;
}

/* The scalar global that `instr` loads or stores whole, or nullptr. */
static Global *get_accessed_global(const Instr *instr) {
    if (instr->opcode != OP_LOAD && instr->opcode != OP_STORE) return nullptr;
    Global *global = as_global(instr_get_address(instr));
    return global && is_word(global->contents) && global->contents == instr_get_accessed_type(instr)
               ? global
               : nullptr;
}

static void add_written_global(Memo *memo, Global *global) {
    FOR_EACH (written, memo->written)
        if (written.global == global) return;
    array_push(memo->context->scratch, &memo->written, (WrittenGlobal){.global = global});
}

/* Whether `instr` writes only the function's frame, and does not read a written global. */
static bool is_independent(const Memo *memo, const Instr *instr) {
    const Effects *effects = module_get_effects(memo->context);
    Value *address = instr_get_address(instr);
    if (instr->opcode == OP_CALL) {
        if (!effects_are_read_only(call_get_effects(effects, instr))) return false;
    } else if (instr->opcode == OP_STORE || instr->opcode == OP_MEMSET) {
        return as_opcode(pointer_get_object(address ? address : instr_operand(instr, 0)),
                         OP_ALLOCA);
    } else if (instr_may_write(instr) || !address) {
        return !instr_may_write(instr);
    }
    FOR_EACH (written, memo->written)
        if (address ? pointers_may_share_object(effects, address, &written.global->value)
                    : call_may_read(effects, instr, &written.global->value))
            return false;
    return true;
}

/* Returns false if the function has any other side effect. */
static bool find_written_globals(Memo *memo) {
    Function *function = memo->original;
    const FunctionEffects *summary =
        function_get_effects(module_get_effects(memo->context), function);
    if (effects_are_read_only(summary)) return true;
    if (summary->does_io) return false;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block)
            if (instr->opcode == OP_STORE && get_accessed_global(instr))
                add_written_global(memo, get_accessed_global(instr));
    if (memo->written.count > MAX_WRITTEN_GLOBALS) return false;
    FOR_EACH_BLOCK (block, function)
        FOR_EACH_INSTR (instr, block)
            if (!get_accessed_global(instr) && call_get_callee(instr) != function &&
                !is_independent(memo, instr))
                return false;
    for (int i = 0; i < memo->written.count; i++)
        memo->written.items[i].role =
            global_get_role(memo->context->scratch, function, memo->written.items[i].global);
    return true;
}

/* ---- Keys and epochs ---- */

static bool is_forwarded(const Value *parameter, InstrArray calls) {
    FOR_EACH (call, calls)
        if (instr_operand(call, parameter->id) != parameter) return false;
    return true;
}

/* Returns the reason for rejection, or nullptr. */
static const char *choose_keys(Candidate *candidate) {
    Memo *memo = &candidate->memo;
    Arena *scratch = memo->context->scratch;
    for (int i = 0; i < memo->original->parameter_count; i++) {
        const Value *parameter = function_parameter(memo->original, i);
        if (is_forwarded(parameter, candidate->self_calls))
            array_push(scratch, &candidate->fixed_parameters, i);
        else if (!is_word(parameter->type))
            return "an argument that varies is not an int or a float";
        else if (memo->accumulator == NO_ACCUMULATOR &&
                 parameter_is_accumulator(scratch, memo->original, i))
            memo->accumulator = i;
        else
            array_push(scratch, &memo->keys, i);
    }
    if (!memo->keys.count) return "no argument varies";
    return memo_get_table_type(memo) ? nullptr : "too many arguments vary";
}

static bool has_invariant_inputs(const Candidate *candidate, MemorySsa *memory, const Loop *loop,
                                 Instr *call) {
    FOR_EACH (index, candidate->fixed_parameters)
        if (!loop_is_invariant(loop, instr_operand(call, index))) return false;
    return !loop_may_call_timer(memory->context, loop) &&
           memory_is_invariant_for_call(memory, loop, call);
}

/* No other call may add entries while the loop runs, so there must be only one from outside. */
static Instr *find_shared_epoch_start(const Candidate *candidate, const CallNode *node) {
    PassContext *context = candidate->memo.context;
    if (node->callers.count != candidate->self_calls.count + 1) return nullptr;
    Instr *call = nullptr, *start = nullptr;
    FOR_EACH_USE (use, &node->function->value)
        if (use->user->block->function != node->function) call = use->user;
    Function *caller = call->block->function;
    if (call_node_may_be_reentered(call_graph_get_node(module_get_call_graph(context), caller)))
        return nullptr;
    MemorySsa memory = memory_ssa_create(context, caller);
    for (const Loop *loop = block_get_loop(function_get_loops(caller), call->block);
         loop && has_invariant_inputs(candidate, &memory, loop, call); loop = loop->parent) {
        BlockArray entries = {};
        FOR_EACH_PREDECESSOR (predecessor, loop->header)
            if (!loop_contains(loop, predecessor))
                array_push(context->scratch, &entries, predecessor);
        if (entries.count == 1) start = entries.items[0]->last;
    }
    return start;
}

/* ---- Choosing functions ---- */

/* Whether a few steps of arithmetic derive `value` from an `opcode`, or from its `shift` form. */
static bool is_derived_from(const Value *value, Opcode opcode, Opcode shift, int depth) {
    const Instr *instr = as_instr(value);
    if (!instr || depth > MAX_STEP_DEPTH || instr_may_read(instr)) return false;
    if (instr->opcode == opcode || instr->opcode == shift) return true;
    FOR_EACH_OPERAND (operand, instr)
        if (is_derived_from(operand->value, opcode, shift, depth + 1)) return true;
    return false;
}

/* f(low, middle) and f(middle + 1, high): every call takes a quotient, and one moves a bound that
 * another keeps. The parts of a range are disjoint, so no call repeats. */
static bool partitions_range(const Candidate *candidate) {
    uint64_t kept = 0, moved = 0; /* a bit for each key */
    FOR_EACH (call, candidate->self_calls) {
        uint64_t quotients = 0;
        for (int i = 0; i < candidate->memo.keys.count; i++) {
            int index = candidate->memo.keys.items[i];
            const Value *argument = instr_operand(call, index);
            kept |= (uint64_t)(argument == function_parameter(candidate->memo.original, index))
                    << i;
            quotients |= (uint64_t)is_derived_from(argument, OP_SDIV, OP_ASHR, 0) << i;
        }
        if (!quotients) return false;
        moved |= quotients;
    }
    return kept & moved;
}

/* A linear recursion repeats work only where the chains of calls from different arguments merge,
 * which is likely if it has one key. If that only shrinks, or steps by a constant, the chain is
 * short or becomes a counted loop, and either is cheaper than the lookups. */
static bool has_long_merging_chains(const Candidate *candidate) {
    if (candidate->memo.keys.count != 1) return false;
    FOR_EACH (call, candidate->self_calls)
        if (is_derived_from(instr_operand(call, candidate->memo.keys.items[0]), OP_MUL, OP_SHL, 0))
            return true;
    return false;
}

static const char *check_function(Candidate *candidate, const CallNode *node) {
    Memo *memo = &candidate->memo;
    PassContext *context = memo->context;
    if (node->function->instr_count > MAX_FUNCTION_INSTRS) return "it is too large to copy";
    if (!find_written_globals(memo)) return "it has side effects";
    if (node->has_unknown_callers) return "another module may call it, perhaps on another thread";
    FOR_EACH (callee, node->callees)
        if (callee != node && callee->component == node->component)
            return "it recurses through other functions";
    const char *reason = choose_keys(candidate);
    if (reason) return reason;
    memo->is_linear = !function_is_tree_recursive(context->scratch, node->function);
    if (memo->is_linear && !has_long_merging_chains(candidate))
        return "it makes at most one recursive call";
    if (partitions_range(candidate)) return "its calls divide a range between them";
    candidate->needs_epoch_per_call =
        candidate->fixed_parameters.count ||
        !effects_are_pure(function_get_effects(module_get_effects(context), node->function));
    if (candidate->needs_epoch_per_call) {
        candidate->shared_epoch_start = find_shared_epoch_start(candidate, node);
        if (memo->is_linear && !candidate->shared_epoch_start)
            return "its calls cannot share their results";
    }
    return memory_budget_reserve(context, memo_get_table_type(memo)->size)
               ? nullptr
               : "its table would exceed the memory budget";
}

/* ---- Redirecting calls ---- */

/* Base cases are not cached: they are cheaper than a lookup, and their hits would add credit to a
 * recursion that repeats no other work. */
static void redirect_call(const Memo *memo, Instr *call, BlockArray exits) {
    instr_set_operand(call, call_get_argument_count(call), &memo->lookup->value);
    if (exits.count) inline_blocks(memo->context->scratch, call, exits);
}

static void memoise_function(Candidate *candidate) {
    Memo *memo = &candidate->memo;
    Arena *scratch = memo->context->scratch;
    Function *original = memo->original;
    InstrArray calls = function_get_call_sites(scratch, original);
    Instr *computation = memo_build_lookup(memo);
    BlockArray exits = function_find_early_exits(scratch, original);
    FOR_EACH (call, calls) {
        if (call->block->function == original) continue;
        redirect_call(memo, call, exits);
        if (candidate->needs_epoch_per_call && !candidate->shared_epoch_start)
            memo_start_epoch(memo, call);
    }
    Function *model = function_clone(scratch, original, "model");
    if (memo->scale)
        build_accumulator_scale(scratch, model, original, memo->accumulator, memo->scale);
    exits = function_find_early_exits(scratch, model);
    Function *body = function_clone(scratch, model, "body");
    calls = function_get_call_sites(scratch, original);
    FOR_EACH (call, calls)
        if (call->block->function == body) redirect_call(memo, call, exits);
    inline_call(scratch, computation, body);
    function_erase(body);
    function_erase(model);
}

static InstrArray find_timer_calls(Arena *arena, const Module *module) {
    InstrArray calls = {};
    FOR_EACH_FUNCTION (function, module)
        if (function->attributes & FUNCTION_TIMER)
            FOR_EACH_USE (use, &function->value)
                if (use_is_direct_call(use)) array_push(arena, &calls, use->user);
    return calls;
}

/* All are chosen before any is changed, while the effect summaries are valid. Callers go first, so
 * that the copy of a caller exists by the time that its own calls are redirected. */
void memoise_recursion(PassContext *context) {
    CallNodeArray nodes = module_get_call_graph(context)->bottom_up;
    InstrArray timer_calls = find_timer_calls(context->scratch, context->module);
    ARRAY(Candidate) chosen = {};
    FOR_EACH (node, nodes) {
        Function *function = node->function;
        const Type *result = function_get_result_type(function);
        if (!node->is_recursive || function->signature->is_variadic ||
            (!is_word(result) && result != &type_void))
            continue;
        Candidate candidate = {
            .memo = {.context = context, .original = function, .accumulator = NO_ACCUMULATOR},
            .self_calls = function_get_self_calls(context->scratch, function)};
        const char *reason = check_function(&candidate, node);
        if (reason) {
            REMARK(context, &function->value, "did not memoise '%s': %s", function->value.name,
                   reason);
            continue;
        }
        REMARK(context, &function->value, "memoised '%s'", function->value.name);
        memo_create_globals(&candidate.memo, candidate.needs_epoch_per_call || timer_calls.count);
        array_push(context->scratch, &chosen, candidate);
    }
    FOR_EACH (candidate, chosen) {
        if (candidate.shared_epoch_start)
            memo_start_epoch(&candidate.memo, candidate.shared_epoch_start);
        if (!candidate.needs_epoch_per_call)
            FOR_EACH (call, timer_calls) memo_start_epoch(&candidate.memo, call);
    }
    while (chosen.count) memoise_function(&array_pop(&chosen));
}
