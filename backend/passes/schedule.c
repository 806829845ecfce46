/* List scheduling on the machine model: reorders each block to hide latency and to save registers.
 *
 *     a = flw 0(p)                  a = flw 0(p)
 *     b = fmul a, a                 c = flw 4(p)
 *     c = flw 4(p)          =>      b = fmul a, a
 *     d = fmul c, c                 d = fmul c, c
 *
 * It fills cycles from the bottom up. Of the instructions whose successors are all scheduled, it
 * takes the best by these criteria, in order:
 *
 * 1. A phi's next value goes after the last use of its present one, so they can share a register.
 * 2. When few registers are free, an instruction that ends a live range is preferred (Goodman and
 *    Hsu, "Code scheduling and register allocation in large basic blocks", 1988).
 * 3. Its result is ready in time for its users, and its port is free.
 * 4. It ends the longest chain of latencies (Gibbons and Muchnick, "Efficient instruction
 *    scheduling for a pipelined architecture", 1986).
 * 5. The original order.
 *
 * An out-of-order core hides most latency by itself, so there 3 and 4 apply only to a block that is
 * in an innermost loop and fills a good part of a small reorder buffer. dependence_graph.c says
 * what is legal.
 */
#include "backend/mir/liveness.h"
#include "backend/passes/dependence_graph.h"
#include "backend/passes/passes.h"

enum { MAX_REGION = 256 }; /* instructions; bounds the work for each */
enum { MIN_LENGTH_IN_LOOP = 16, MIN_LENGTH = 96, PRESSURE_MARGIN = 2, MANY_REFERENCES = 8 };
/* Latency is left to a reorder buffer that is larger than this, or than this many blocks. */
enum { MAX_WINDOW_SIZE = 128, WINDOW_DIVISOR = 8 };
enum { MIN_SLOW_INSTRS = 4 }; /* fewer leave little to interleave */

typedef enum Port { PORT_ISSUE, PORT_MEMORY, PORT_MULTIPLY, PORT_FLOAT, PORT_COUNT } Port;

/* Cycles count upwards from the end of the region. */
typedef struct NodeTiming {
    int latency;
    unsigned ports;  /* a bit for each that it occupies */
    int depth;       /* the longest path to it from the start of the region */
    int ready_cycle; /* the first in which it would delay no user */
    bool is_scheduled, uses_phi;
} NodeTiming;

typedef struct Pressure {
    int count[CLASS_COUNT];
} Pressure;

typedef struct Scheduler {
    MachineFunction *function;
    Liveness liveness;
    Pressure registers;
    int *live_in_block;   /* by register: one more than the id of the block where it is now live */
    Register *next_value; /* by a phi's register: what replaces it on leaving this block */
    MachineBlock **defined_in; /* by register, as far as find_late_use has looked */
    MachineBlock *block;
    bool has_late_use; /* of a phi, after its next value is defined */
    Pressure live;
    ARRAY(Register) changes; /* to liveness, so that they can be undone */
    DependenceGraph graph;
    NodeTiming *timings; /* by node */
    TargetCosts costs;
    bool hides_latency; /* in this block */
    int cycle, port_uses[PORT_COUNT];
    unsigned full_ports; /* in this cycle */
} Scheduler;

/* ---- Pressure, walking upwards ---- */

static bool is_live(const Scheduler *scheduler, Register id) {
    return scheduler->live_in_block[id] == scheduler->block->id + 1;
}

static void toggle_liveness(Scheduler *scheduler, Register id) {
    bool was_live = is_live(scheduler, id);
    scheduler->live_in_block[id] = was_live ? 0 : scheduler->block->id + 1;
    scheduler->live.count[machine_get_register(scheduler->function, id)->class] +=
        was_live ? -1 : 1;
}

static bool changes_liveness(const Scheduler *scheduler, const MachineInstr *instr,
                             const MachineOperand *operand) {
    if (!operand_is_virtual(operand)) return false;
    if (operand_is_written(operand)) return is_live(scheduler, operand->id);
    return !is_live(scheduler, operand->id) &&
           liveness_counts_use(&scheduler->liveness, instr, operand);
}

static void update_pressure(Scheduler *scheduler, MachineInstr *instr, Pressure *peak) {
    FOR_EACH_MACHINE_OPERAND (operand, instr) {
        if (!changes_liveness(scheduler, instr, operand)) continue;
        toggle_liveness(scheduler, operand->id);
        array_push(scheduler->function->scratch, &scheduler->changes, operand->id);
    }
    for (int i = 0; i < CLASS_COUNT; i++)
        peak->count[i] = MAX(peak->count[i], scheduler->live.count[i]);
}

/* How many more registers of the critical classes are live above the instruction than below it. A
 * value with many uses does not count: it will be live in any order. */
static int get_pressure_delta(const Scheduler *scheduler, MachineInstr *instr,
                              const bool *is_critical) {
    int change = 0;
    FOR_EACH_MACHINE_OPERAND (operand, instr) {
        if (!changes_liveness(scheduler, instr, operand) ||
            !is_critical[machine_get_register(scheduler->function, operand->id)->class])
            continue;
        if (operand_is_written(operand))
            change--;
        else if (scheduler->liveness.reference_count[operand->id] < MANY_REFERENCES)
            change++;
    }
    return change;
}

/* ---- The machine model ---- */

static NodeTiming get_timing(const Scheduler *scheduler, const MachineInstr *instr) {
    const TargetCosts *costs = &scheduler->costs;
    Timing class = machine_get_opcode(scheduler->function, instr->opcode)->timing;
    int latency = 0;
    Port port = PORT_ISSUE;
    switch (class) {
    case TIMING_ALU: latency = 1; break;
    case TIMING_ALU_PAIR: latency = 2; break;
    case TIMING_MULTIPLY: latency = costs->multiply_cycles, port = PORT_MULTIPLY; break;
    case TIMING_DIVIDE: latency = costs->divide_cycles, port = PORT_MULTIPLY; break;
    case TIMING_FLOAT: latency = costs->float_cycles, port = PORT_FLOAT; break;
    case TIMING_FLOAT_DIVIDE: latency = costs->float_divide_cycles, port = PORT_FLOAT; break;
    case TIMING_LOAD: break;
    }
    bool loads = class == TIMING_LOAD || (instr->effects & EFFECT_LOADS);
    bool accesses_memory = loads || (instr->effects & EFFECT_STORES);
    return (NodeTiming){.latency = latency + loads * costs->load_cycles,
                        .ports = 1u << PORT_ISSUE | 1u << port |
                                 (unsigned)accesses_memory << PORT_MEMORY};
}

/* Of the edge from the `index`th predecessor of `node`. */
static int get_edge_latency(const Scheduler *scheduler, const DependenceNode *node, int index) {
    return index < node->operand_count ? scheduler->timings[node->predecessors.items[index]].latency
                                       : 0;
}

static void compute_timings(const Scheduler *scheduler) {
    for (int index = 0; index < scheduler->graph.node_count; index++) {
        const DependenceNode *node = &scheduler->graph.nodes[index];
        NodeTiming *timing = &scheduler->timings[index];
        *timing = scheduler->hides_latency ? get_timing(scheduler, node->instr) : (NodeTiming){};
        timing->ready_cycle = timing->latency - 1;
        for (int i = 0; scheduler->hides_latency && i < node->predecessors.count; i++)
            timing->depth =
                MAX(timing->depth, scheduler->timings[node->predecessors.items[i]].depth +
                                       get_edge_latency(scheduler, node, i));
        FOR_EACH_MACHINE_OPERAND (operand, node->instr)
            timing->uses_phi |= operand_is_virtual(operand) && scheduler->next_value[operand->id];
    }
}

static int get_issue_cycle(const Scheduler *scheduler, const NodeTiming *timing) {
    return MAX(timing->ready_cycle,
               scheduler->cycle + ((timing->ports & scheduler->full_ports) != 0));
}

static void begin_cycle(Scheduler *scheduler, int cycle) {
    scheduler->cycle = cycle;
    scheduler->full_ports = 0;
    memset(scheduler->port_uses, 0, sizeof scheduler->port_uses);
}

static void reserve_ports(Scheduler *scheduler, const NodeTiming *timing) {
    const TargetCosts *costs = &scheduler->costs;
    const int counts[PORT_COUNT] = {costs->issue_width, costs->memory_ports, costs->multiply_ports,
                                    costs->float_ports};
    int cycle = get_issue_cycle(scheduler, timing);
    if (cycle > scheduler->cycle) begin_cycle(scheduler, cycle);
    for (int port = 0; port < PORT_COUNT; port++)
        if ((timing->ports >> port & 1) && ++scheduler->port_uses[port] == counts[port])
            scheduler->full_ports |= 1u << port;
}

/* ---- Choosing ---- */

/* Whether scheduling node `index` now would put a use of a phi below the definition of the phi's
 * next value. */
static bool outlives_phi(const Scheduler *scheduler, int index) {
    if (!scheduler->timings[index].uses_phi) return false;
    FOR_EACH_MACHINE_OPERAND (operand, scheduler->graph.nodes[index].instr) {
        if (!operand_is_virtual(operand) || !scheduler->next_value[operand->id]) continue;
        int next = graph_find_definition(&scheduler->graph, scheduler->next_value[operand->id]);
        if (next >= 0 && next != index && !scheduler->timings[next].is_scheduled) return true;
    }
    return false;
}

/* The criteria as the digits of one number. The lowest goes next. */
static int64_t get_penalty(const Scheduler *scheduler, int index, const bool *is_critical) {
    enum { RADIX = 1 << 15 };
    const NodeTiming *timing = &scheduler->timings[index];
    int64_t penalty = outlives_phi(scheduler, index) ? MAX_REGION : 0;
    if (is_critical[CLASS_INTEGER] || is_critical[CLASS_FLOAT])
        penalty +=
            MIN(get_pressure_delta(scheduler, scheduler->graph.nodes[index].instr, is_critical), 1);
    penalty = penalty * RADIX + get_issue_cycle(scheduler, timing) - scheduler->cycle;
    penalty = penalty * RADIX - timing->depth;
    return penalty * RADIX - index;
}

static int pop_best_node(const Scheduler *scheduler, IntArray *ready) {
    if (ready->count == 1) return array_pop(ready);
    bool is_critical[CLASS_COUNT];
    for (int i = 0; i < CLASS_COUNT; i++)
        is_critical[i] =
            scheduler->live.count[i] + PRESSURE_MARGIN >= scheduler->registers.count[i];
    int best = 0;
    int64_t min_penalty = INT64_MAX;
    for (int i = 0; i < ready->count; i++) {
        int64_t penalty = get_penalty(scheduler, ready->items[i], is_critical);
        if (penalty >= min_penalty) continue;
        best = i;
        min_penalty = penalty;
    }
    int chosen = ready->items[best];
    ready->items[best] = array_pop(ready);
    return chosen;
}

static void schedule_node(Scheduler *scheduler, int index, IntArray *ready) {
    const DependenceNode *node = &scheduler->graph.nodes[index];
    scheduler->timings[index].is_scheduled = true;
    reserve_ports(scheduler, &scheduler->timings[index]);
    for (int i = 0; i < node->predecessors.count; i++) {
        int above = node->predecessors.items[i];
        NodeTiming *timing = &scheduler->timings[above];
        timing->ready_cycle =
            MAX(timing->ready_cycle, scheduler->cycle + get_edge_latency(scheduler, node, i));
        if (!--scheduler->graph.nodes[above].successor_count) ready->items[ready->count++] = above;
    }
}

/* Fills `order` from the top down, and returns the peak pressure. */
static Pressure list_schedule(Scheduler *scheduler, MachineInstr **order) {
    DependenceGraph *graph = &scheduler->graph;
    graph_add_dependences(graph, scheduler->hides_latency);
    compute_timings(scheduler);
    begin_cycle(scheduler, 0);
    int items[MAX_REGION];
    IntArray ready = {items, 0, MAX_REGION};
    for (int index = 0; index < graph->node_count; index++)
        if (!graph->nodes[index].successor_count) items[ready.count++] = index;
    Pressure peak = scheduler->live;
    for (int position = graph->node_count - 1; position >= 0; position--) {
        int index = pop_best_node(scheduler, &ready);
        schedule_node(scheduler, index, &ready);
        order[position] = graph->nodes[index].instr;
        update_pressure(scheduler, order[position], &peak);
    }
    return peak;
}

/* The region's nodes are filled in, and it ends just above `end`. */
static void schedule_region(Scheduler *scheduler, MachineInstr *end) {
    const DependenceGraph *graph = &scheduler->graph;
    Pressure original = scheduler->live;
    scheduler->changes.count = 0;
    for (int index = graph->node_count - 1; index >= 0; index--)
        update_pressure(scheduler, graph->nodes[index].instr, &original);
    bool exceeds_registers = false;
    for (int i = 0; i < CLASS_COUNT; i++)
        exceeds_registers |= original.count[i] > scheduler->registers.count[i];
    if (!exceeds_registers && !scheduler->has_late_use && !scheduler->hides_latency) return;
    while (scheduler->changes.count) toggle_liveness(scheduler, array_pop(&scheduler->changes));

    MachineInstr *order[MAX_REGION];
    Pressure peak = list_schedule(scheduler, order);
    /* Keep the original order if the new one would add a spill. */
    for (int i = 0; i < CLASS_COUNT; i++)
        if (peak.count[i] > MAX(original.count[i], scheduler->registers.count[i])) return;
    for (int index = 0; index < graph->node_count; index++) {
        machine_remove(scheduler->block, order[index]);
        machine_insert(scheduler->block, end, order[index]);
    }
}

/* ---- Blocks ---- */

static bool is_boundary(const MachineInstr *instr) {
    return !instr || instr->opcode == MACHINE_PHI || instr->opcode == MACHINE_ENTRY ||
           (instr->effects & (EFFECT_CALLS | EFFECTS_TERMINATOR));
}

static void enter_block(Scheduler *scheduler, MachineBlock *block) {
    scheduler->block = block;
    scheduler->live = (Pressure){};
    FOR_EACH (edge, block->successors) {
        FOR_EACH (id, scheduler->liveness.live_in[edge.block->id])
            if (!is_live(scheduler, id)) toggle_liveness(scheduler, id);
        FOR_EACH_MACHINE_PHI (phi, edge.block) {
            const MachineOperand *next = &phi->operands[1 + edge.index];
            if (changes_liveness(scheduler, phi, next)) toggle_liveness(scheduler, next->id);
        }
    }
}

static void schedule_block(Scheduler *scheduler, MachineBlock *block) {
    enter_block(scheduler, block);
    Pressure peak = {};
    for (MachineInstr *end = block->last; end && end->opcode != MACHINE_PHI;) {
        if (is_boundary(end)) update_pressure(scheduler, end, &peak);
        MachineInstr *first = end;
        int count = 0;
        for (; count < MAX_REGION && !is_boundary(first->previous); count++)
            first = first->previous;
        MachineInstr *above = first->previous;
        scheduler->graph.node_count = count;
        for (int index = 0; index < count; index++, first = first->next) {
            DependenceNode *node = &scheduler->graph.nodes[index];
            *node = (DependenceNode){
                .instr = first,
                .predecessors = {node->predecessors.items, 0, node->predecessors.capacity}};
            first->position = index;
        }
        if (count > 1)
            schedule_region(scheduler, end);
        else if (count)
            update_pressure(scheduler, scheduler->graph.nodes[0].instr, &peak);
        end = is_boundary(above) ? above : above->next;
    }
}

static void record_next_values(const Scheduler *scheduler, const MachineBlock *join, int edge) {
    FOR_EACH_MACHINE_PHI (phi, join)
        scheduler->next_value[phi->operands[0].id] = phi->operands[1 + edge].id;
}

/* Records the next value of each phi that the block leads to, or that it has as a loop's header.
 * Returns whether the block uses a phi after it has defined that value. */
static bool find_late_use(const Scheduler *scheduler, MachineBlock *block) {
    for (int i = 0; machine_is_header(block) && i < block->predecessors.count; i++)
        if (machine_loop_contains(block->loop, machine_get_predecessor(block, i)))
            record_next_values(scheduler, block, i);
    FOR_EACH (edge, block->successors) record_next_values(scheduler, edge.block, edge.index);
    if (!block->loop) return false;
    FOR_EACH_MACHINE_INSTR (instr, block) {
        if (is_boundary(instr)) continue;
        for (int i = instr->operand_count - 1; i >= 0; i--) {
            Register id = instr->operands[i].id;
            if (!operand_is_virtual(&instr->operands[i])) continue;
            if (operand_is_written(&instr->operands[i]))
                scheduler->defined_in[id] = block;
            else if (scheduler->defined_in[scheduler->next_value[id]] == block)
                return true;
        }
    }
    return false;
}

static bool has_length(const MachineBlock *block, int length) {
    FOR_EACH_MACHINE_INSTR (instr, block)
        if (instr->opcode != MACHINE_PHI && --length <= 0) return true;
    return false;
}

/* Whether the block is a whole loop that seldom repeats. */
static bool is_remainder_loop(const MachineBlock *block) {
    FOR_EACH (edge, block->successors)
        if (edge.block == block) return 2 * edge.probability < 1;
    return false;
}

static int count_slow_instrs(const MachineFunction *function, const MachineBlock *block) {
    int count = 0;
    FOR_EACH_MACHINE_INSTR (instr, block)
        count += machine_get_opcode(function, instr->opcode)->timing > TIMING_ALU_PAIR;
    return count;
}

static bool should_hide_latency(const Scheduler *scheduler, const MachineBlock *block) {
    int window_size = scheduler->costs.window_size;
    if (!window_size) return true;
    const MachineLoop *loop = block->loop;
    return window_size <= MAX_WINDOW_SIZE && loop && loop->id == loop->last_inner_id &&
           !is_remainder_loop(block) && has_length(block, window_size / WINDOW_DIVISOR) &&
           count_slow_instrs(scheduler->function, block) >= MIN_SLOW_INSTRS;
}

static void initialise_scheduler(Scheduler *scheduler) {
    MachineFunction *function = scheduler->function;
    const Target *target = function->target;
    for (int i = 0; i < target->allocation_count; i++)
        scheduler->registers.count[register_get_class(target->allocation_order[i])]++;
    scheduler->liveness = *machine_get_liveness(function);
    scheduler->live_in_block = NEW_ARRAY(function->scratch, int, function->registers.count);
    scheduler->graph =
        (DependenceGraph){function, NEW_ARRAY(function->scratch, DependenceNode, MAX_REGION), 0};
    scheduler->timings = NEW_ARRAY(function->scratch, NodeTiming, MAX_REGION);
}

void schedule_blocks(MachineFunction *function) {
    Scheduler scheduler = {.function = function,
                           .costs = backend_get_costs(function->module->options)};
    scheduler.next_value = NEW_ARRAY(function->scratch, Register, function->registers.count);
    scheduler.defined_in = NEW_ARRAY(function->scratch, MachineBlock *, function->registers.count);
    FOR_EACH_MACHINE_BLOCK (block, function) {
        scheduler.has_late_use = find_late_use(&scheduler, block);
        scheduler.hides_latency = should_hide_latency(&scheduler, block);
        /* A short block cannot add much to the pressure, whatever its order. */
        if (!scheduler.has_late_use && !scheduler.hides_latency &&
            !has_length(block, block->loop ? MIN_LENGTH_IN_LOOP : MIN_LENGTH))
            continue;
        if (!scheduler.timings) initialise_scheduler(&scheduler);
        schedule_block(&scheduler, block);
    }
}
