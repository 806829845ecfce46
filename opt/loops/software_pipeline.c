/* Software pipelining in two stages: starts a long chain of latencies one iteration early.
 *
 *     do {                                  next = 1 / a[i];
 *         t = 1 / a[i];                     do { t = next; next = 1 / a[i + 1]; b[i] = f(t); }
 *         b[i] = f(t);             =>       while (++i < n - 1);
 *     } while (++i < n);                    b[i] = f(1 / a[i]);
 *
 * The two halves of the chain are then independent within an iteration, and the back end's
 * scheduler interleaves them. The loop is also unrolled by 2, so that `t` and `next` need no move
 * (modulo variable expansion; Lam, "Software Pipelining", 1988).
 *
 * The first stage depends only on invariants, induction variables, and loads that no store which
 * they now precede can reach. The last iteration is left to a copy of the loop, so nothing is
 * loaded that the program would not load.
 *
 * In a loop around other loops, the first stage is a division that an inner loop would wait for.
 * It has no load and cannot trap, so the last iteration simply computes one result too many. */
#include "opt/analysis/cost/loop_cost.h"
#include "opt/analysis/cost/trip_count.h"
#include "opt/analysis/loops/dependence.h"
#include "opt/analysis/match.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"

enum { UNROLL_FACTOR = 2, MAX_BODY_SLOTS = 100, MIN_TRIP_COUNT = 8 };
/* On an in-order core, the scheduler overlaps the copies of an unrolled body instead. That is
 * enough for a small body. */
enum { IN_ORDER_WINDOW = 64, MIN_IN_ORDER_SLOTS = 16 };
static constexpr double MIN_GAIN = 1.15;

typedef struct Node {
    Instr *instr;
    int start_cycle, finish_cycle; /* from the start of the iteration, on an infinitely wide core */
    struct Node *critical_operand;
    bool can_start_early; /* it does not depend on the previous iteration, except through memory */
    bool is_in_first_stage;
    bool is_cheap; /* computing it in both stages costs less than a phi */
    bool follows_division;
} Node;

typedef struct Pipeline {
    ScalarEvolution *scev;
    Loop *loop;
    ARRAY(Node *) nodes; /* in an order in which operands precede their users */
    Map by_value;
} Pipeline;

/* ---- Choosing the first stage ---- */

static Node *find_node(const Pipeline *pipeline, const Value *value) {
    return as_instr(value) ? map_get(&pipeline->by_value, value_get_key(value)) : nullptr;
}

static bool is_induction_variable(const Loop *loop, const Instr *instr) {
    return instr->opcode == OP_PHI && instr->block == loop->header &&
           type_is_integer(instr->value.type) && phi_is_basic_induction(loop->forest, instr);
}

static void add_node(Pipeline *pipeline, Instr *instr) {
    const Loop *loop = pipeline->loop;
    InstrCost cost = instr_get_cost(pipeline->scev->context->target, loop, instr);
    Node *node = NEW(pipeline->scev->arena, Node);
    *node = (Node){
        .instr = instr, .is_cheap = cost.latency <= 1, .follows_division = cost.divider_cycles > 0};
    node->can_start_early =
        is_induction_variable(loop, instr) ||
        (instr->opcode == OP_LOAD ? !loop->children.count
                                  : instr_is_pure(instr) && !instr_may_trap(instr));
    for (int i = 0; instr->opcode != OP_PHI && i < instr->operand_count; i++) {
        if (loop_is_invariant(loop, instr_operand(instr, i))) continue;
        Node *operand = find_node(pipeline, instr_operand(instr, i));
        node->can_start_early &= operand && operand->can_start_early;
        if (!operand) continue;
        node->is_cheap &= operand->is_cheap;
        node->follows_division |= operand->follows_division;
        if (operand->finish_cycle <= node->start_cycle) continue;
        node->start_cycle = operand->finish_cycle;
        node->critical_operand = operand;
    }
    node->finish_cycle = node->start_cycle + cost.latency;
    map_put(pipeline->scev->arena, &pipeline->by_value, value_get_key(&instr->value), node);
    array_push(pipeline->scev->arena, &pipeline->nodes, node);
}

/* Whether the reorder buffer holds too few iterations to cover a chain of `latency` cycles. By
 * Little's law, the interval between iterations is their lifetime over the number in flight. */
static bool is_latency_exposed(const Pipeline *pipeline, const ResourceUsage *usage, int latency) {
    const TargetCosts *target = pipeline->scev->context->target;
    if (!target->window_size && usage->slots <= MIN_IN_ORDER_SLOTS) return false;
    double window_size = target->window_size ? target->window_size : IN_ORDER_WINDOW;
    double throughput_cycles = usage_get_throughput_cycles(target, usage);
    double interval =
        (latency + throughput_cycles) / (1 + window_size / usage_get_instr_count(usage));
    return interval > MIN_GAIN * throughput_cycles &&
           interval > MIN_GAIN * loop_get_critical_path(pipeline->scev->arena, target,
                                                        pipeline->loop, &(Map){});
}

/* The last instruction of the first stage of an innermost loop: the middle of its longest chain. */
static Node *find_chain_middle(Pipeline *pipeline) {
    if (pipeline->loop->blocks.count > 1) return nullptr;
    ResourceUsage usage = loop_get_usage(pipeline->scev->context->target, pipeline->loop);
    if (usage.slots > MAX_BODY_SLOTS) return nullptr;
    FOR_EACH_INSTR (instr, pipeline->loop->header) add_node(pipeline, instr);
    Node *last = pipeline->nodes.items[0];
    FOR_EACH (node, pipeline->nodes)
        if (node->finish_cycle > last->finish_cycle) last = node;
    int latency = last->finish_cycle;
    if (!is_latency_exposed(pipeline, &usage, latency)) return nullptr;
    while (last && (!last->can_start_early || 2 * last->start_cycle >= latency))
        last = last->critical_operand;
    return last && 4 * last->finish_cycle >= latency ? last : nullptr;
}

/* The same for an outer loop: the end of the longest chain with a division that precedes its first
 * inner loop. */
static Node *find_leading_division(Pipeline *pipeline) {
    const Loop *loop = pipeline->loop;
    if (!pipeline->scev->context->target->window_size) return nullptr; /* it would stall anyway */
    Node *last = nullptr;
    FOR_EACH (block, loop->blocks) {
        if (block_get_loop(loop->forest, block) != loop) break;
        if (!block_dominates(loop->forest->dominators, block, loop->children.items[0]->header))
            continue;
        FOR_EACH_INSTR (instr, block) add_node(pipeline, instr);
    }
    FOR_EACH (node, pipeline->nodes)
        if (node->can_start_early && node->follows_division &&
            type_is_floating(node->instr->value.type) &&
            (!last || node->finish_cycle > last->finish_cycle))
            last = node;
    return last;
}

static void mark_first_stage(const Pipeline *pipeline, Node *last) {
    last->is_in_first_stage = true;
    for (int i = pipeline->nodes.count - 1; i >= 0; i--) {
        const Node *node = pipeline->nodes.items[i];
        if (!node->is_in_first_stage || node->instr->opcode == OP_PHI) continue;
        FOR_EACH_OPERAND (operand, node->instr)
            if (find_node(pipeline, operand->value))
                find_node(pipeline, operand->value)->is_in_first_stage = true;
    }
}

/* Whether the second stage needs a phi for its result. */
static bool crosses_stages(const Pipeline *pipeline, const Node *node) {
    if (!node->is_in_first_stage || node->is_cheap) return false;
    FOR_EACH_USE (use, &node->instr->value) {
        const Node *user = find_node(pipeline, &use->user->value);
        if (!user || !user->is_in_first_stage) return true;
    }
    return false;
}

/* ---- Legality and registers ---- */

/* A load moves above all the stores of the previous iteration, and the earlier ones of its own. */
static bool can_load_early(Dependences *dependences, const Instr *load) {
    FOR_EACH (store, dependences->accesses) {
        if (!store->writes) continue;
        Dependence dependence =
            dependence_compute(dependences, store, dependences_get_access(dependences, load));
        int64_t min_distance = instr_comes_before(store->instr, load) ? 0 : 1;
        if (dependence.exists && dependence.distances[0].low <= 1 &&
            dependence.distances[0].high >= min_distance)
            return false;
    }
    return true;
}

static const char *find_failure_reason(const Pipeline *pipeline) {
    Dependences *dependences = dependences_create(pipeline->scev, pipeline->loop, false);
    ResourceUsage usage = {};
    FOR_EACH (node, pipeline->nodes) {
        const Instr *instr = node->instr;
        if (node->is_in_first_stage && instr->opcode == OP_LOAD &&
            !(dependences && can_load_early(dependences, instr)))
            return "a load may depend on a recent store";
        /* The values of two iterations are live at once. */
        usage.live_values[type_is_floating(instr->value.type) ||
                          type_is_vector(instr->value.type)] +=
            2 * crosses_stages(pipeline, node) + (instr->opcode == OP_PHI);
        usage.address_registers += instr->opcode == OP_STORE;
    }
    return usage_fits_registers(pipeline->scev->context->target, &usage)
               ? nullptr
               : "there are too few registers";
}

/* ---- The transformation ---- */

/* Copies the first stage: for the first iteration if `builder` is in the preheader, and otherwise
 * for the next iteration. */
static Cloner copy_first_stage(const Pipeline *pipeline, Builder builder) {
    const Loop *loop = pipeline->loop;
    Cloner cloner = cloner_create(pipeline->scev->arena, loop->header->function);
    FOR_EACH (node, pipeline->nodes) {
        if (!node->is_in_first_stage) continue;
        Instr *instr = node->instr;
        builder.line = instr->line;
        if (instr->opcode != OP_PHI) {
            clone_instr(&cloner, &builder, instr);
        } else if (builder.block != loop->header) {
            cloner_substitute(&cloner, &instr->value, phi_get_incoming(instr, builder.block));
        } else {
            Value *next = phi_get_incoming(instr, loop_get_latch(loop));
            Value *step = match_other_operand(next, OP_ADD, &instr->value);
            cloner_substitute(&cloner, &instr->value,
                              build_binary(&builder, OP_ADD, &instr->value, step));
        }
    }
    return cloner;
}

static void overlap_stages(const Pipeline *pipeline) {
    const Loop *loop = pipeline->loop;
    Cloner first = copy_first_stage(pipeline, builder_in_preheader(loop));
    Cloner next = copy_first_stage(pipeline, builder_at_start(loop->header));
    for (int i = pipeline->nodes.count - 1; i >= 0; i--) {
        const Node *node = pipeline->nodes.items[i];
        Value *value = &node->instr->value;
        if (!crosses_stages(pipeline, node)) continue;
        Instr *phi = phi_create(loop->header, value->type, value->name);
        phi_set_incoming(phi, loop_get_preheader(loop), cloner_get_value(&first, value));
        phi_set_incoming(phi, loop_get_latch(loop), cloner_get_value(&next, value));
        value_replace_uses(value, &phi->value);
    }
}

/* Leaves the last one or two iterations to a copy, and an even number to the loop. */
static void split_epilogue(ScalarEvolution *scev, CountedLoop counted) {
    Value *trip_count = expand_trip_count(scev, &counted, &type_i32);
    Builder builder = builder_in_preheader(counted.loop);
    trip_count = build_with_integer(&builder, OP_ADD, trip_count, -1);
    trip_count = build_with_integer(&builder, OP_AND, trip_count, -UNROLL_FACTOR);
    LoopCopy epilogue = loop_split(scev->arena, &counted, trip_count);
    loop_mark_remainder(epilogue.latch, epilogue.header);
}

static bool pipeline_loop(ScalarEvolution *scev, Loop *loop) {
    Pipeline pipeline = {.scev = scev, .loop = loop};
    bool is_innermost = !loop->children.count;
    Node *last = is_innermost ? find_chain_middle(&pipeline) : find_leading_division(&pipeline);
    if (!last || loop_get_size(loop).call_count || loop_is_negligible(scev, loop)) return false;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (!counted || counted->may_overrun ||
        loop_estimate_back_edge_count(scev, loop) < MIN_TRIP_COUNT)
        return false;
    mark_first_stage(&pipeline, last);
    const char *reason = find_failure_reason(&pipeline);
    if (reason) {
        REMARK(scev->context, loop_get_location(loop), "loop not pipelined: %s", reason);
        return false;
    }
    REMARK(scev->context, loop_get_location(loop),
           "loop pipelined: %d cycles start one iteration early", last->finish_cycle);
    if (is_innermost) split_epilogue(scev, *counted);
    overlap_stages(&pipeline);
    if (is_innermost) loop_unroll(scev->arena, loop, UNROLL_FACTOR, true);
    return true;
}

void pipeline_loops(PassContext *context, Function *function) {
    transform_loops(context, function, 1, pipeline_loop);
}
