/* The function is executed symbolically (Jones, Gomard and Sestoft, "Partial Evaluation and
 * Automatic Program Generation", 1993). An instruction with constant operands folds, and any other
 * is emitted. A branch on a constant is followed, which unrolls loops and ends the recursion. After
 * any other branch, both arms are emitted, and are joined where they were.
 *
 * Two assumptions about parameters decide more branches:
 *
 *     low + 1 < low + 4       holds, if the caller checks that `low` is far from overflow
 *     ascending != 0          is decided once at the entry, before two copies of the code */
#include "opt/interproc/unfold.h"

#include "ir/analysis/loops.h"
#include "ir/cfg.h"
#include "ir/cloner.h"
#include "opt/analysis/match.h"
#include "opt/utilities/inliner.h"

enum { MAX_CALL_DEPTH = 12, STEPS_PER_INSTR = 4 };

typedef struct Unfolder {
    PassContext *context;
    const CallGraph *graph;
    Builder builder;
    bool *is_index;
    Value *flag;      /* the first parameter that was compared with zero, or nullptr */
    bool is_flag_set; /* in the code that is being emitted */
    int max_instrs, step_budget, call_depth;
    bool has_failed;
} Unfolder;

/* An emitted block that has no terminator yet, and the values that it passes on. */
typedef struct OpenEdge {
    Block *block;
    ValueArray values; /* one for each phi of the target, or the result */
} OpenEdge;

typedef ARRAY(OpenEdge) OpenEdgeArray;

typedef struct Frame {
    Cloner cloner;
    const LoopForest *forest;
    OpenEdgeArray *incoming; /* by the id of an original block */
    OpenEdgeArray returns;
    int *exit_counts; /* by loop id, in its current iteration */
} Frame;

/* ---- Size parameters ---- */

static bool is_fraction_of(const Value *value, const Value *size) {
    Value *left, *right;
    int64_t divisor;
    if (match_binary(value, OP_SUB, &left, &right) && left == size) value = right;
    if (match_with_integer(value, OP_SDIV, &left, &divisor))
        return left == size && divisor > 1 && !(divisor & (divisor - 1));
    return (match_with_integer(value, OP_ASHR, &left, &divisor) ||
            match_with_integer(value, OP_LSHR, &left, &divisor)) &&
           left == size;
}

int function_find_size_parameter(Arena *scratch, Function *function) {
    InstrArray calls = function_get_self_calls(scratch, function);
    for (int i = 0; calls.count > 1 && i < function->parameter_count; i++) {
        const Value *parameter = function_parameter(function, i);
        bool is_size = parameter->type == &type_i32;
        FOR_EACH (call, calls) is_size &= is_fraction_of(instr_operand(call, i), parameter);
        if (is_size) return i;
    }
    return NO_PARAMETER;
}

/* ---- Instructions ---- */

/* Splits `*value` into a base, which replaces it, and a small constant, which is returned. */
static int64_t split_offset(Value **value) {
    Value *base;
    int64_t offset;
    if (!match_with_integer(*value, OP_ADD, &base, &offset) || !fits_signed(offset, 16)) return 0;
    *value = base;
    return offset;
}

static Value *fold_comparison(Unfolder *unfolder, Predicate predicate, Value *left, Value *right) {
    Module *module = unfolder->builder.module;
    if (left->kind == VALUE_PARAMETER && value_is_integer(right, 0) &&
        predicate_is_equality(predicate)) {
        if (!unfolder->flag) unfolder->flag = left;
        if (unfolder->flag == left)
            return constant_bool(module, unfolder->is_flag_set == (predicate == ICMP_NE));
    }
    Value *left_offset = constant_i32(module, (int32_t)split_offset(&left));
    Value *right_offset = constant_i32(module, (int32_t)split_offset(&right));
    if (left != right || left->kind != VALUE_PARAMETER || predicate_is_unsigned(predicate))
        return nullptr;
    unfolder->is_index[left->id] = true;
    return build_compare(&unfolder->builder, predicate, left_offset, right_offset);
}

/* Keeps sums in the form base + offset. Returns nullptr if `instr` is to be copied as it is. */
static Value *fold_instr(Unfolder *unfolder, const Frame *frame, const Instr *instr) {
    if (instr->operand_count != 2 || instr_operand(instr, 0)->type != &type_i32) return nullptr;
    Value *left = cloner_get_value(&frame->cloner, instr_operand(instr, 0));
    Value *right = cloner_get_value(&frame->cloner, instr_operand(instr, 1));
    if (instr->opcode == OP_ICMP) return fold_comparison(unfolder, instr->predicate, left, right);
    if (instr->opcode != OP_ADD && instr->opcode != OP_SUB) return nullptr;
    int64_t addend;
    if (instr->opcode == OP_ADD && match_integer(left, &addend))
        left = right;
    else if (!match_integer(right, &addend))
        return nullptr;
    int64_t offset = split_offset(&left) + (instr->opcode == OP_ADD ? addend : -addend);
    return build_with_integer(&unfolder->builder, OP_ADD, left, offset);
}

static bool computes_same(const Instr *a, const Instr *b) {
    bool is_same = a->opcode == b->opcode && a->operand_count == b->operand_count &&
                   a->detail == b->detail && a->flags == b->flags;
    for (int i = 0; is_same && i < a->operand_count; i++)
        is_same = instr_operand(a, i) == instr_operand(b, i);
    return is_same;
}

/* Value numbering of subscripts and addresses, in the entry block. If-conversion can then see that
 * a store follows a load of the same element. `instr` has just been emitted. */
static Value *share_in_entry(Instr *instr) {
    Block *entry = instr->block->function->entry;
    if (instr->opcode != OP_ADD && instr->opcode != OP_ADDRESS) return &instr->value;
    FOR_EACH_OPERAND (operand, instr)
        if (as_instr(operand->value) && as_instr(operand->value)->block != entry)
            return &instr->value;
    FOR_EACH_INSTR (other, entry) {
        if (!computes_same(instr, other)) continue;
        instr_erase(instr);
        return &other->value;
    }
    instr_move_before(instr, entry->last);
    return &instr->value;
}

/* A loop in a helper is likely to have a constant trip count only if an argument is constant. */
static bool should_unfold_call(const Unfolder *unfolder, const Frame *frame, const Instr *call) {
    Function *callee = call_get_known_callee(call);
    const CallNode *node = callee ? call_graph_get_node(unfolder->graph, callee) : nullptr;
    if (!node || callee->signature->is_variadic || callee->instr_count > unfolder->max_instrs ||
        function_get_frame_bytes(callee))
        return false;
    if (!node->is_recursive && !function_get_loops(callee)->loops.count) return true;
    int size_index = function_find_size_parameter(unfolder->context->scratch, callee);
    for (int i = 0; i < callee->parameter_count; i++)
        if ((!node->is_recursive || i == size_index) &&
            as_constant(cloner_get_value(&frame->cloner, instr_operand(call, i))))
            return true;
    return false;
}

static Value *unfold_function(Unfolder *unfolder, Function *function, ValueArray arguments);

static void unfold_instr(Unfolder *unfolder, Frame *frame, const Instr *instr) {
    unfolder->builder.line = instr->line;
    Value *result;
    if (instr->opcode == OP_CALL && should_unfold_call(unfolder, frame, instr)) {
        ValueArray arguments = {};
        for (int i = 0; i < call_get_argument_count(instr); i++)
            array_push(unfolder->context->scratch, &arguments,
                       cloner_get_value(&frame->cloner, instr_operand(instr, i)));
        result = unfold_function(unfolder, call_get_callee(instr), arguments);
    } else {
        const Instr *previous = unfolder->builder.block->last;
        result = fold_instr(unfolder, frame, instr);
        if (!result) result = clone_instr(&frame->cloner, &unfolder->builder, instr);
        Instr *last = unfolder->builder.block->last;
        if (last != previous && result == &last->value) result = share_in_entry(last);
    }
    if (result) cloner_substitute(&frame->cloner, &instr->value, result);
}

/* ---- Control flow ---- */

/* Continues where `edges` meet, and returns their values there. */
static ValueArray join_edges(Unfolder *unfolder, OpenEdgeArray edges) {
    Builder *builder = &unfolder->builder;
    OpenEdge first = edges.items[0];
    Block *join =
        edges.count == 1 ? first.block : block_create(first.block->function, "join", nullptr);
    for (int i = 0; edges.count > 1 && i < edges.count; i++) {
        builder_enter(builder, edges.items[i].block);
        build_jump(builder, join);
    }
    for (int i = 0; i < first.values.count; i++) {
        bool differs = false;
        FOR_EACH (edge, edges) differs |= edge.values.items[i] != first.values.items[i];
        if (!differs) continue;
        Instr *phi = phi_create(join, first.values.items[i]->type, first.values.items[i]->name);
        FOR_EACH (edge, edges) phi_set_incoming(phi, edge.block, edge.values.items[i]);
        first.values.items[i] = &phi->value;
    }
    builder_enter(builder, join);
    return first.values;
}

/* `copy` stands for the edge from `block` to its successor `index`. */
static void add_edge(Frame *frame, const Block *block, int index, Block *copy) {
    Arena *scratch = frame->cloner.arena;
    const Block *target = block_get_successor(block, index);
    OpenEdge edge = {.block = copy};
    FOR_EACH_PHI (phi, target)
        array_push(scratch, &edge.values,
                   cloner_get_value(&frame->cloner, phi_get_incoming(phi, block)));
    array_push(scratch, &frame->incoming[target->id], edge);
    for (const Loop *loop = block_get_loop(frame->forest, block);
         loop && !loop_contains(loop, target); loop = loop->parent)
        frame->exit_counts[loop->id]++;
}

static void unfold_terminator(Unfolder *unfolder, Frame *frame, const Block *block) {
    const Instr *last = block->last;
    Block *copy = unfolder->builder.block;
    Value *operand =
        last->operand_count ? cloner_get_value(&frame->cloner, instr_operand(last, 0)) : nullptr;
    int64_t condition = true;
    if (last->opcode == OP_RETURN) {
        OpenEdge edge = {.block = copy};
        if (operand) array_push(frame->cloner.arena, &edge.values, operand);
        array_push(frame->cloner.arena, &frame->returns, edge);
    } else if (last->opcode != OP_JUMP && last->opcode != OP_BRANCH) {
        unfolder->has_failed = true;
    } else if (!operand || match_integer(operand, &condition)) {
        add_edge(frame, block, !condition, copy);
    } else {
        Block *arms[2];
        for (int i = 0; i < 2; i++) {
            arms[i] = block_create(copy->function, block_get_successor(block, i)->name, nullptr);
            add_edge(frame, block, i, arms[i]);
        }
        build_branch(&unfolder->builder, operand, arms[0], arms[1])->flags = last->flags;
    }
}

static void unfold_block(Unfolder *unfolder, Frame *frame, Block *block) {
    ValueArray values = join_edges(unfolder, frame->incoming[block->id]);
    frame->incoming[block->id].count = 0;
    int index = 0;
    FOR_EACH_INSTR (instr, block) {
        unfolder->has_failed |= --unfolder->step_budget < 0 ||
                                frame->cloner.function->instr_count > unfolder->max_instrs;
        if (unfolder->has_failed) return;
        if (instr->opcode == OP_PHI)
            cloner_substitute(&frame->cloner, &instr->value, values.items[index++]);
        else if (instr == block->last)
            unfold_terminator(unfolder, frame, block);
        else
            unfold_instr(unfolder, frame, instr);
    }
}

/* One pass over `blocks`, which are in reverse postorder: a function, or an iteration of `loop`.
 * An iteration must either repeat or take one exit, so that the values after a loop are those of
 * its last iteration. */
static void unfold_region(Unfolder *unfolder, Frame *frame, BlockArray blocks, const Loop *loop) {
    FOR_EACH (block, blocks) {
        const Loop *inner = block_get_loop(frame->forest, block);
        const OpenEdgeArray *incoming = &frame->incoming[block->id];
        if (inner == loop && incoming->count && !unfolder->has_failed)
            unfold_block(unfolder, frame, block);
        while (inner != loop && inner->header == block && incoming->count &&
               !unfolder->has_failed) {
            frame->exit_counts[inner->id] = 0;
            unfold_region(unfolder, frame, inner->blocks, inner);
            unfolder->has_failed |= frame->exit_counts[inner->id] + (incoming->count > 0) != 1;
        }
    }
}

/* Returns the result; nullptr if there is none, and on failure. */
static Value *unfold_function(Unfolder *unfolder, Function *function, ValueArray arguments) {
    Arena *scratch = unfolder->context->scratch;
    const LoopForest *forest = function_get_loops(function);
    Frame frame = {.cloner = cloner_create(scratch, unfolder->builder.block->function),
                   .forest = forest,
                   .incoming = NEW_ARRAY(scratch, OpenEdgeArray, function->block_count),
                   .exit_counts = NEW_ARRAY(scratch, int, forest->loops.count)};
    for (int i = 0; i < arguments.count; i++)
        cloner_substitute(&frame.cloner, function_parameter(function, i), arguments.items[i]);
    array_push(scratch, &frame.incoming[function->entry->id],
               (OpenEdge){.block = unfolder->builder.block});
    unfolder->has_failed |= forest->is_irreducible || unfolder->call_depth == MAX_CALL_DEPTH;
    unfolder->call_depth++;
    unfold_region(unfolder, &frame, forest->dominators->order->blocks, nullptr);
    unfolder->call_depth--;
    if (unfolder->has_failed) return nullptr;
    ValueArray results = join_edges(unfolder, frame.returns);
    return results.count ? results.items[0] : nullptr;
}

/* ---- The new function ---- */

static void unfold_body(Unfolder *unfolder, Function *original, int size, Block *start) {
    Arena *scratch = unfolder->context->scratch;
    ValueArray arguments = {};
    for (int i = 0; i < original->parameter_count; i++)
        array_push(scratch, &arguments, function_parameter(start->function, i));
    arguments.items[function_find_size_parameter(scratch, original)] =
        constant_i32(original->module, size);
    unfolder->builder = builder_at_end(start);
    Value *result = unfold_function(unfolder, original, arguments);
    if (!unfolder->has_failed) build_return(&unfolder->builder, result);
}

/* The first copy of the body finds the flag, if there is one, and takes it to be zero. */
Unfolding function_unfold(PassContext *context, const CallGraph *graph, Function *original,
                          int size, int max_instrs) {
    Arena *scratch = context->scratch;
    Function *function = function_create_like(scratch, original, arena_format(scratch, "%d", size),
                                              original->signature);
    Unfolder unfolder = {.context = context,
                         .graph = graph,
                         .is_index = NEW_ARRAY(scratch, bool, original->parameter_count),
                         .max_instrs = max_instrs,
                         .step_budget = max_instrs * STEPS_PER_INSTR};
    Block *entry = block_create(function, "entry", nullptr);
    Block *start = block_create(function, "start", nullptr);
    Builder builder = builder_at_end(entry);
    builder.line = original->line;
    builder.before = build_jump(&builder, start);
    unfold_body(&unfolder, original, size, start);
    if (unfolder.flag && !unfolder.has_failed) {
        start = block_create(function, "flag.set", nullptr);
        Value *zero = constant_zero(original->module, unfolder.flag->type);
        block_add_branch(entry, build_compare(&builder, ICMP_NE, unfolder.flag, zero), start);
        unfolder.is_flag_set = true;
        unfold_body(&unfolder, original, size, start);
    }
    if (!unfolder.has_failed) return (Unfolding){function, size, unfolder.is_index};
    function_erase(function);
    return (Unfolding){};
}
