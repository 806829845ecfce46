/* Outlining: copies a DOALL loop into a function, and calls that if there is enough work.
 *
 *     while (i < n)          =>    if (enough work) {
 *         s = s + f(a[i]);             slot = s; begin_loop(n - i); body(a, i, n); s = slot;
 *                                  } else the original loop;
 *
 *     body(a, start, stop):        while ((first, end) = next_chunk(), first < end) {
 *                                      part = 0;
 *                                      for (i from start + first to start + end) part += f(a[i]);
 *                                      lock(); slot = slot + part; unlock();
 *                                  }
 *
 * The body uses globals and constants directly, and takes every other live-in as a parameter. */
#include "ir/cloner.h"
#include "opt/analysis/loops/reduction.h"
#include "opt/parallel/parallel_loop.h"
#include "opt/utilities/expander.h"

typedef struct Outliner {
    const ParallelLoop *parallel;
    const CountedLoop *counted;
    const Pool *pool;
    Arena *arena;
    Value *step, *stop; /* of the loop's variable; `stop` is its value after the last iteration */
    ValueArray arguments;
    Map argument_set; /* by value_get_key */
    Cloner cloner;
} Outliner;

/* The number of a chunk's first iteration, and the half-open range of the loop's variable. */
typedef struct Chunk {
    Value *first, *from, *to;
} Chunk;

static void capture_value(Outliner *outliner, Value *value) {
    if (!value_is_local(value) || !loop_is_invariant(outliner->parallel->loop, value) ||
        map_get(&outliner->argument_set, value_get_key(value)))
        return;
    map_put(outliner->arena, &outliner->argument_set, value_get_key(value), value);
    array_push(outliner->arena, &outliner->arguments, value);
}

static Function *declare_body(Outliner *outliner) {
    FOR_EACH (block, outliner->parallel->loop->blocks)
        FOR_EACH_INSTR (instr, block)
            FOR_EACH_OPERAND (operand, instr) capture_value(outliner, operand->value);
    FOR_EACH (induction, outliner->parallel->inductions)
        capture_value(outliner, induction.step_value);
    capture_value(outliner, outliner->counted->start);
    capture_value(outliner, outliner->stop);

    const Function *caller = outliner->counted->preheader->function;
    int count = outliner->arguments.count;
    const Type **types = NEW_ARRAY(outliner->arena, const Type *, count);
    FOR_EACH (argument, outliner->arguments) types[argument_index] = argument->type;
    Function *body = function_create(
        caller->module, arena_format(outliner->arena, "weft.parallel.%s", caller->value.name),
        type_function(caller->module, &type_void, types, count, false), LINKAGE_INTERNAL);
    body->attributes = FUNCTION_PARALLEL_BODY | (caller->attributes & FRAME_ATTRIBUTES);
    body->line = outliner->counted->latch->last->line;
    outliner->cloner = cloner_create(outliner->arena, body);
    FOR_EACH (argument, outliner->arguments) {
        function_parameter(body, argument_index)->name = argument->name;
        cloner_substitute(&outliner->cloner, argument, function_parameter(body, argument_index));
    }
    return body;
}

static Value *get_clone(const Outliner *outliner, Value *original) {
    return cloner_get_value(&outliner->cloner, original);
}

/* start + iteration * step */
static Value *build_induction_at(Builder *builder, Value *start, Value *step, Value *iteration) {
    Value *count = build_resize(builder, OP_ZEXT, iteration, start->type);
    return build_binary(builder, OP_ADD, start, build_binary(builder, OP_MUL, count, step));
}

static Chunk build_next_chunk(const Outliner *outliner, Builder *builder) {
    const CountedLoop *counted = outliner->counted;
    Value *pair = &build_call(builder, outliner->pool->next_chunk, nullptr, 0)->value;
    Value *first = build_cast(builder, OP_TRUNC, pair, &type_i32);
    Value *end =
        build_cast(builder, OP_TRUNC, build_with_integer(builder, OP_LSHR, pair, 32), &type_i32);
    Value *start = get_clone(outliner, counted->start), *stop = get_clone(outliner, outliner->stop);
    Value *from = build_induction_at(builder, start, outliner->step, first);
    Value *to = build_induction_at(builder, start, outliner->step, end);
    if (counted->predicate == ICMP_NE) return (Chunk){first, from, to};
    /* Clamping changes neither value, but gives later passes the range that the variable had. */
    from = build_binary(builder, counted->step > 0 ? OP_SMAX : OP_SMIN, from, start);
    to = build_binary(builder, counted->step > 0 ? OP_SMIN : OP_SMAX, to, stop);
    return (Chunk){first, from, to};
}

static Value *build_in_chunk(const CountedLoop *counted, Builder *builder, Value *value,
                             Chunk chunk) {
    Predicate order = counted->step > 0 ? ICMP_SLT : ICMP_SGT;
    return build_compare(builder, counted->predicate == ICMP_NE ? ICMP_NE : order, value, chunk.to);
}

static void set_initial_value(const Outliner *outliner, Instr *phi, Block *preheader,
                              Value *value) {
    phi_set_incoming(as_instr(get_clone(outliner, &phi->value)), preheader, value);
}

/* Makes the cloned loop run only `chunk`, and enters it from the builder's block. */
static void restrict_to_chunk(const Outliner *outliner, Builder *builder, Chunk chunk) {
    const ParallelLoop *parallel = outliner->parallel;
    const CountedLoop *counted = outliner->counted;
    Block *preheader = builder->block, *latch = cloner_get_block(&outliner->cloner, counted->latch);
    Block *header = cloner_get_block(&outliner->cloner, parallel->loop->header);
    *builder = builder_before(build_jump(builder, header));
    set_initial_value(outliner, counted->variable, preheader, chunk.from);
    FOR_EACH (induction, parallel->inductions) {
        Value *start = get_clone(outliner, phi_get_incoming(induction.phi, counted->preheader));
        Value *step = get_clone(outliner, induction.step_value);
        set_initial_value(outliner, induction.phi, preheader,
                          build_induction_at(builder, start, step, chunk.first));
    }
    FOR_EACH (result, parallel->live_outs)
        if (result.reduction_phi)
            set_initial_value(
                outliner, result.reduction_phi, preheader,
                reduction_get_identity(builder->module, result.opcode, result.value->type));

    *builder = builder_before(latch->last);
    if (block_get_successor(latch, 0) != header) block_swap_successors(latch);
    Value *next = get_clone(outliner, counted->next);
    instr_set_operand(latch->last, 0, build_in_chunk(counted, builder, next, chunk));
}

static void store_live_outs(const Outliner *outliner, Builder *builder, Chunk chunk) {
    if (!outliner->parallel->live_outs.count) return;
    Value *is_last = build_compare(builder, ICMP_EQ, chunk.to, get_clone(outliner, outliner->stop));
    build_call(builder, outliner->pool->lock, nullptr, 0);
    FOR_EACH (result, outliner->parallel->live_outs) {
        Value *slot = pool_build_slot_address(outliner->pool, builder, result_index);
        Value *part = get_clone(outliner, result.value);
        Value *old = build_load(builder, part->type, slot);
        Value *combined = result.reduction_phi ? build_binary(builder, result.opcode, old, part)
                                               : build_select(builder, is_last, part, old);
        build_store(builder, combined, slot);
    }
    build_call(builder, outliner->pool->unlock, nullptr, 0);
}

static Function *build_body(Outliner *outliner) {
    const CountedLoop *counted = outliner->counted;
    Function *body = declare_body(outliner);
    Builder builder = builder_at_end(block_create(body, "entry", nullptr));
    Block *next = block_create(body, "chunk.next", nullptr);
    Block *begin = block_create(body, "chunk.begin", nullptr);
    Block *end = block_create(body, "chunk.end", nullptr);
    Block *done = block_create(body, "done", nullptr);
    builder.line = body->line;
    build_jump(&builder, next);
    builder_enter(&builder, next);
    Chunk chunk = build_next_chunk(outliner, &builder);
    build_branch(&builder, build_in_chunk(counted, &builder, chunk.from, chunk), begin, done);

    map_put(outliner->arena, &outliner->cloner.blocks, (uint64_t)counted->exit->id, end);
    clone_blocks(&outliner->cloner, outliner->parallel->loop->blocks, begin);
    builder_enter(&builder, begin);
    restrict_to_chunk(outliner, &builder, chunk);

    builder_enter(&builder, end);
    store_live_outs(outliner, &builder, chunk);
    build_jump(&builder, next);
    builder_enter(&builder, done);
    build_return(&builder, nullptr);
    return body;
}

/* Fills the builder's block, which then jumps to the loop's exit. */
static void build_body_call(const Outliner *outliner, Builder *builder, Function *body) {
    const ParallelLoop *parallel = outliner->parallel;
    const CountedLoop *counted = outliner->counted;
    const Pool *pool = outliner->pool;
    FOR_EACH (result, parallel->live_outs)
        if (result.reduction_phi)
            build_store(builder, phi_get_incoming(result.reduction_phi, counted->preheader),
                        pool_build_slot_address(pool, builder, result_index));
    build_call(builder, pool->begin_loop, &parallel->trip_count, 1);
    build_call(builder, body, outliner->arguments.items, outliner->arguments.count);
    *builder = builder_before(build_jump(builder, counted->exit));
    FOR_EACH_PHI (phi, counted->exit) {
        Value *value = phi_get_incoming(phi, counted->latch);
        int index = parallel_loop_find_live_out(parallel, value);
        if (index >= 0)
            value = build_load(builder, value->type, pool_build_slot_address(pool, builder, index));
        phi_set_incoming(phi, builder->block, value);
    }
}

void parallel_loop_outline(const ParallelLoop *parallel, const Pool *pool) {
    const CountedLoop *counted = &parallel->counted;
    Outliner outliner = {
        .parallel = parallel, .counted = counted, .pool = pool, .arena = parallel->scev->arena};
    Block *preheader = counted->preheader;
    Builder builder = builder_before(preheader->last);
    builder.line = counted->latch->last->line;
    outliner.step = constant_integer(builder.module, counted->start->type, counted->step);
    outliner.stop =
        build_induction_at(&builder, counted->start, outliner.step, parallel->trip_count);
    Function *body = build_body(&outliner);

    Block *call_block = block_create(preheader->function, "parallel", preheader);
    builder_enter(&builder, call_block);
    build_body_call(&outliner, &builder, body);
    Block *serial = block_split_edge(preheader, 0, "serial");
    instr_erase(preheader->last);
    builder_enter(&builder, preheader);
    build_branch(&builder, parallel->condition, call_block, serial);
}
