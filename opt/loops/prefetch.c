/* Software prefetching, for a core that has no prefetcher of its own.
 *
 *     do { s += *p; p++; }      =>      for (;;) {
 *     while (p != end);                     do { s += *p; p++; } while (p != stop);
 *                                           if (p == end) break;
 *                                           prefetch(p + 15); prefetch(p + 31); stop += 32;
 *                                       }
 *
 * A miss fills the reorder buffer long before it completes, but two misses that start together
 * overlap. So the loop is strip-mined, and between strips it requests an even number of cache lines
 * at once. After Mowry, Lam and Gupta, "Design and Evaluation of a Compiler Algorithm for
 * Prefetching", 1992.
 *
 * A prefetch is a load with FLAG_PREFETCH, so it must not trap. The first strip is the short one,
 * and each later one is complete. Each prefetch reads an address that the next strip is guaranteed
 * to load. Streams that are only stored to are left alone: a store miss does not stall the core. */
#include <stdlib.h>

#include "ir/cfg.h"
#include "opt/analysis/control/call_graph.h"
#include "opt/analysis/cost/loop_cost.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/alias.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_editing.h"

/* The misses of more streams than this overlap without prefetching. */
enum { MAX_STREAMS = 3 };
enum { MAX_STEP = 1 << 20 };

/* A header phi that advances by a constant: a number of bytes, if it is a pointer. */
typedef struct Variable {
    Instr *phi;
    int64_t step;
} Variable;

/* Loads through one pointer that are within a cache line of each other. */
typedef struct Stream {
    Variable pointer;
    const Instr *load; /* the one that is furthest ahead */
    int64_t offset;
} Stream;

typedef struct Plan {
    PassContext *context;
    const TargetCosts *target;
    Loop *loop;
    LatchTest test;
    Variable counter; /* whose next value is tested */
    ARRAY(Stream) streams;
    int64_t strip_length; /* in iterations; a power of two */
} Plan;

/* ---- Finding streams ---- */

/* Strips the constant offsets from an address or an integer sum, and adds them to `offset`. */
static Value *strip_offset(Value *value, int64_t *offset) {
    Value *base;
    int64_t number;
    if (as_opcode(value, OP_ADDRESS) && address_get_constant_offset(as_instr(value), &number))
        base = instr_operand(as_instr(value), 0);
    else if (!match_with_integer(value, OP_ADD, &base, &number))
        return value;
    if (number < -MAX_STEP || number > MAX_STEP) return value;
    *offset += number;
    return base;
}

static bool match_variable(const Loop *loop, Value *value, Variable *variable) {
    *variable = (Variable){as_opcode(value, OP_PHI), 0};
    return variable->phi && variable->phi->block == loop->header &&
           strip_offset(phi_get_incoming(variable->phi, loop_get_latch(loop)), &variable->step) ==
               value &&
           variable->step;
}

/* Whether the pointer traverses a row that the enclosing loop has just read, and so is cached. */
static bool is_reused_row(const Loop *loop, const Instr *pointer) {
    const Loop *outermost = loop;
    const Value *start = phi_get_incoming(pointer, loop_get_preheader(loop));
    while (outermost->parent) outermost = outermost->parent;
    return loop->parent && loop_is_invariant(loop->parent, start) &&
           !loop_is_invariant(outermost, start);
}

/* Returns false for a scattered access: it misses in every iteration, which overlaps the others. */
static bool add_access(Plan *plan, const Instr *access) {
    int line_bytes = plan->target->cache_line_bytes;
    Value *address = instr_get_address(access);
    int64_t size = object_get_size(pointer_get_object(address));
    if (loop_is_invariant(plan->loop, address) ||
        (size != UNKNOWN_SIZE && size <= plan->target->level1_bytes))
        return true;
    Stream added = {.load = access};
    if (!match_variable(plan->loop, strip_offset(address, &added.offset), &added.pointer) ||
        llabs(added.pointer.step) > line_bytes)
        return false;
    if (access->opcode != OP_LOAD || !loop_always_executes(plan->loop, access->block) ||
        is_reused_row(plan->loop, added.pointer.phi))
        return true;
    for (int i = 0; i < plan->streams.count; i++) {
        Stream *stream = &plan->streams.items[i];
        int64_t distance = added.offset - stream->offset;
        if (stream->pointer.phi != added.pointer.phi || llabs(distance) > line_bytes) continue;
        if ((distance > 0) == (added.pointer.step > 0)) *stream = added;
        return true;
    }
    if (plan->streams.count <= MAX_STREAMS)
        array_push(plan->context->scratch, &plan->streams, added);
    return true;
}

/* ---- Planning ---- */

/* Whether the loop runs until its counter reaches the limit, in steps that divide a strip. An
 * inequality test is on pointers that meet exactly: otherwise the loop would leave its object. */
static bool find_counter(Plan *plan) {
    const Loop *loop = plan->loop;
    int64_t step = 0;
    if (!loop_get_latch_test(loop, &plan->test) ||
        !match_variable(loop, strip_offset(plan->test.tested, &step), &plan->counter) ||
        step != plan->counter.step || !is_power_of_two((uint64_t)llabs(step)) ||
        loop_get_exit_edges(plan->context->scratch, loop).count != 1)
        return false;
    if (plan->test.limit->type == &type_pointer) return plan->test.predicate == ICMP_NE;
    const CountedLoop *counted =
        loop_get_counted(function_get_scev(plan->context, loop->header->function), loop);
    return counted && counted->never_wraps && counted->variable == plan->counter.phi &&
           counted->limit == plan->test.limit && counted->predicate == plan->test.predicate;
}

static int get_lines_per_strip(const Plan *plan, const Stream *stream) {
    int line_bytes = plan->target->cache_line_bytes;
    return (int)((llabs(stream->pointer.step) * plan->strip_length + line_bytes - 1) / line_bytes);
}

/* The shortest strip in which the fastest stream advances by a line, or by two if that is needed
 * to make the total even. */
static void choose_strip_length(Plan *plan) {
    int64_t max_step = 1;
    FOR_EACH (stream, plan->streams) max_step = MAX(max_step, llabs(stream.pointer.step));
    int64_t bytes = plan->target->cache_line_bytes * (1 + plan->streams.count % 2);
    plan->strip_length = (int64_t)1 << floor_log2((uint64_t)(bytes / max_step));
}

/* A miss stalls the core only if it takes longer than the instructions in the reorder buffer. The
 * loops of a divide-and-conquer recursion are mostly shorter than a strip. */
static bool is_profitable(const Plan *plan) {
    if (plan->streams.count > MAX_STREAMS || loop_has_loaded_limit(plan->loop, plan->test.limit) ||
        call_graph_get_node(module_get_call_graph(plan->context), plan->loop->header->function)
            ->is_recursive)
        return false;
    const TargetCosts *target = plan->target;
    ResourceUsage usage = loop_get_usage(target, plan->loop);
    double cycles =
        MAX(usage_get_throughput_cycles(target, &usage),
            loop_get_critical_path(plan->context->scratch, target, plan->loop, &(Map){}));
    return cycles * target->window_size < target->miss_cycles * usage.slots;
}

/* ---- Strip-mining ---- */

static Value *build_advanced(Builder *builder, Value *value, Value *distance) {
    return value->type == &type_pointer ? build_byte_address(builder, value, distance)
                                        : build_binary(builder, OP_ADD, value, distance);
}

static Value *build_advanced_by(Builder *builder, Value *value, int64_t distance) {
    const Type *type = value->type == &type_pointer ? &type_i64 : value->type;
    return build_advanced(builder, value, constant_integer(builder->module, type, distance));
}

/* The limit of the first strip: that of the loop, less all the complete strips after the first
 * iteration. */
static Value *build_first_limit(const Plan *plan) {
    Builder builder = builder_in_preheader(plan->loop);
    Value *start = phi_get_incoming(plan->counter.phi, builder.block), *limit = plan->test.limit;
    if (limit->type == &type_pointer) {
        start = build_cast(&builder, OP_PTRTOINT, start, &type_i64);
        limit = build_cast(&builder, OP_PTRTOINT, limit, &type_i64);
    }
    bool ascends = plan->counter.step > 0, is_inclusive = plan->test.predicate & OUTCOME_EQUAL;
    Value *span = build_binary(&builder, OP_SUB, ascends ? limit : start, ascends ? start : limit);
    span = build_with_integer(&builder, OP_ADD, span, is_inclusive ? 0 : -1);
    span =
        build_with_integer(&builder, OP_AND, span, -llabs(plan->counter.step) * plan->strip_length);
    limit = build_binary(&builder, ascends ? OP_SUB : OP_ADD, limit, span);
    return build_cast(&builder, OP_INTTOPTR, limit, plan->test.limit->type);
}

static void build_prefetches(Builder *builder, const Plan *plan, const Stream *stream) {
    Value *next = phi_get_incoming(stream->pointer.phi, loop_get_latch(plan->loop));
    int line_count = get_lines_per_strip(plan, stream);
    for (int line = 1; line <= line_count; line++) {
        int64_t iteration = plan->strip_length * line / line_count - 1;
        Value *address =
            build_advanced_by(builder, next, stream->offset + iteration * stream->pointer.step);
        as_instr(build_load(builder, stream->load->value.type, address))->flags = FLAG_PREFETCH;
    }
}

static void strip_mine(const Plan *plan) {
    const LatchTest *test = &plan->test;
    Block *header = plan->loop->header, *latch = loop_get_latch(plan->loop);
    Block *preheader = loop_get_preheader(plan->loop);
    Value *first_limit = build_first_limit(plan);
    if (block_get_successor(latch, 0) != header) block_swap_successors(latch);
    Block *strip_exit = block_split_edge(latch, 1, "strip.exit");
    Block *strip_latch = block_create(latch->function, "prefetch", strip_exit);
    Builder builder = builder_before(strip_exit->last);
    builder.line = latch->last->line;
    block_add_branch(strip_exit,
                     build_compare(&builder, test->predicate, test->tested, test->limit),
                     strip_latch);
    builder_enter(&builder, strip_latch);
    FOR_EACH (stream, plan->streams) build_prefetches(&builder, plan, &stream);

    Block *strip_header = block_split_edge(preheader, 0, "strip");
    Instr *limit = phi_create(strip_header, first_limit->type, "strip.limit");
    Value *next_limit =
        build_advanced_by(&builder, &limit->value, plan->counter.step * plan->strip_length);
    build_jump(&builder, strip_header);
    phi_set_incoming(limit, preheader, first_limit);
    phi_set_incoming(limit, strip_latch, next_limit);
    FOR_EACH_PHI (phi, header) {
        Instr *resumed = phi_create(strip_header, phi->value.type, phi->value.name);
        phi_set_incoming(resumed, preheader, phi_get_incoming(phi, strip_header));
        phi_set_incoming(resumed, strip_latch, phi_get_incoming(phi, latch));
        phi_set_incoming(phi, strip_header, &resumed->value);
    }
    builder = builder_before(latch->last);
    instr_set_operand(latch->last, 0,
                      build_compare(&builder, test->predicate, test->tested, &limit->value));
}

/* ---- The pass ---- */

static bool plan_prefetches(Plan *plan) {
    const Loop *loop = plan->loop;
    if (loop->children.count || !loop_get_preheader(loop) || !loop_get_latch(loop) ||
        loop_is_cold(loop))
        return false;
    FOR_EACH (block, loop->blocks) {
        FOR_EACH_INSTR (instr, block) {
            if (instr->opcode == OP_CALL) return false;
            if (instr_get_address(instr) && !add_access(plan, instr)) return false;
        }
    }
    if (!plan->streams.count || !find_counter(plan) || !is_profitable(plan)) return false;
    choose_strip_length(plan);
    return plan->strip_length > 1;
}

/* All the loops are planned before any is changed, so that the function is analysed once. */
void insert_prefetches(PassContext *context, Function *function) {
    if (context->target->has_prefetcher) return;
    ARRAY(Plan) plans = {};
    const LoopForest *forest = function_get_loops(function);
    if (forest->is_irreducible) return; /* an iteration might not terminate */
    FOR_EACH (loop, forest->loops) {
        Plan plan = {.context = context, .target = context->target, .loop = loop};
        if (plan_prefetches(&plan)) array_push(context->scratch, &plans, plan);
    }
    FOR_EACH (plan, plans) {
        REMARK(context, loop_get_location(plan.loop), "prefetched %d streams every %d iterations",
               plan.streams.count, (int)plan.strip_length);
        strip_mine(&plan);
    }
}
