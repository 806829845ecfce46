/* Full unrolling: a loop with a small constant trip count becomes straight-line code.
 *
 *     i = 0; while (i < 3) { s = s + a[i]; i = i + 1; }    =>    s = s + a[0] + a[1] + a[2];
 *
 * The loop is simulated at compile time, by constant propagation. That gives the trip count, for
 * `i = i * 2` as well as for `i = i + 1`, and the code size after folding. The copies keep their
 * exit tests, for later passes to fold, so only the removal of the last relies on the simulation.
 */
#include "ir/fold.h"
#include "opt/utilities/loop_driver.h"

enum {
    MAX_INSTRS_BEFORE_FOLDING = 2400,
    MAX_INSTRS_AFTER_FOLDING = 280,
    MAX_INSTRS_IF_NEGLIGIBLE = 16, /* not counting deferred folds; with them, twice as many */
    MAX_TRIP_COUNT = 16,           /* unless most of the loop folds */
    MAX_ROUNDS = 3,
};

typedef struct Simulation {
    Arena *arena;
    const Loop *loop;
    Map constants;        /* by value id; a value that is not constant maps to itself */
    Map executable_edges; /* in this iteration, by the pair of block ids */
    int instr_count;      /* that have not folded */
    int deferred_count;   /* of those, the accesses that later passes may fold */
} Simulation;

static Value *get_value(const Simulation *simulation, Value *value) {
    if (loop_is_invariant(simulation->loop, value)) return value;
    Value *constant = map_get(&simulation->constants, (uint64_t)value->id);
    return constant ? constant : value;
}

static void set_value(Simulation *simulation, Instr *instr, Value *value) {
    map_put(simulation->arena, &simulation->constants, (uint64_t)instr->value.id,
            value && as_constant(value) ? value : &instr->value);
}

static bool is_edge_executable(const Simulation *simulation, const Block *from, const Block *to) {
    return map_get(&simulation->executable_edges, map_make_key(from->id, to->id));
}

static bool is_block_executable(const Simulation *simulation, const Block *block) {
    FOR_EACH_PREDECESSOR (predecessor, block)
        if (is_edge_executable(simulation, predecessor, block)) return true;
    return block == simulation->loop->header;
}

/* Returns nullptr if it does not fold. */
static Value *evaluate_instr(const Simulation *simulation, const Instr *instr) {
    if (opcode_is_evaluable(instr->opcode))
        return fold_operation(
            instr_get_module(instr), instr->opcode, instr->predicate, instr->value.type,
            get_value(simulation, instr_operand(instr, 0)),
            get_value(simulation, instr_operand(instr, instr->operand_count - 1)));
    Value *meet = nullptr;
    for (int i = 0; instr->opcode == OP_PHI && i < instr->operand_count; i++) {
        if (!is_edge_executable(simulation, block_get_predecessor(instr->block, i), instr->block))
            continue;
        Value *value = get_value(simulation, instr_operand(instr, i));
        if (meet && meet != value) return nullptr;
        meet = value;
    }
    return meet;
}

/* With constant subscripts, an element of a local array can be promoted to a register. And if the
 * loop stores a table of constants, later loads from it may fold. */
static bool may_fold_later(const Simulation *simulation, const Instr *access) {
    const Instr *address =
        instr_get_address(access) ? as_opcode(instr_get_address(access), OP_ADDRESS) : nullptr;
    if (!address) return false;
    for (int i = 1; i < address->operand_count; i++)
        if (!as_constant(get_value(simulation, instr_operand(address, i)))) return false;
    Value *stored = instr_operand(access, 0);
    return as_opcode(instr_operand(address, 0), OP_ALLOCA) ||
           (access->opcode == OP_STORE && as_instr(stored) &&
            as_constant(get_value(simulation, stored)));
}

/* Returns the successor that the block takes, or nullptr if that is unknown. */
static Block *simulate_block(Simulation *simulation, Block *block) {
    Instr *instr =
        block == simulation->loop->header ? block_get_first_non_phi(block) : block->first;
    for (; instr != block->last; instr = instr->next) {
        Value *result = evaluate_instr(simulation, instr);
        set_value(simulation, instr, result);
        simulation->deferred_count += may_fold_later(simulation, instr);
        simulation->instr_count += !result && instr->opcode != OP_PHI &&
                                   instr->opcode != OP_ADDRESS && instr->opcode != OP_ICMP;
    }
    int64_t condition = true;
    if (instr->opcode == OP_JUMP ||
        (instr->opcode == OP_BRANCH &&
         match_integer(get_value(simulation, instr_operand(instr, 0)), &condition)))
        return block_get_successor(block, !condition);
    simulation->instr_count++;
    return nullptr;
}

/* Enters the header from `predecessor`, assigning its phis in parallel, and runs one iteration. */
static void simulate_iteration(Simulation *simulation, const Block *predecessor) {
    const Loop *loop = simulation->loop;
    ValueArray values = {};
    FOR_EACH_PHI (phi, loop->header)
        array_push(simulation->arena, &values,
                   get_value(simulation, phi_get_incoming(phi, predecessor)));
    int index = 0;
    FOR_EACH_PHI (phi, loop->header) set_value(simulation, phi, values.items[index++]);
    simulation->executable_edges = (Map){};
    FOR_EACH (block, loop->blocks) {
        if (!is_block_executable(simulation, block)) continue;
        const Block *taken = simulate_block(simulation, block);
        FOR_EACH_SUCCESSOR (successor, block)
            if (!taken || taken == successor)
                map_put(simulation->arena, &simulation->executable_edges,
                        map_make_key(block->id, successor->id), block);
    }
}

/* Returns the trip count, or 0 if it is unknown or a limit is exceeded. */
static int simulate_loop(Simulation *simulation, Block *exit, int max_trip_count,
                         bool is_negligible) {
    const Loop *loop = simulation->loop;
    const Block *latch = loop_get_latch(loop);
    for (int trip_count = 1; trip_count <= max_trip_count; trip_count++) {
        simulate_iteration(simulation, trip_count == 1 ? loop_get_preheader(loop) : latch);
        int count = simulation->instr_count;
        if (is_negligible ? count > MAX_INSTRS_IF_NEGLIGIBLE +
                                        MIN(simulation->deferred_count, MAX_INSTRS_IF_NEGLIGIBLE)
                          : count > MAX_INSTRS_AFTER_FOLDING)
            return 0;
        if (!is_edge_executable(simulation, latch, loop->header)) return trip_count;
        if (is_edge_executable(simulation, latch, exit)) return 0;
    }
    return 0;
}

static bool unroll_fully(ScalarEvolution *scev, Loop *loop) {
    PassContext *context = scev->context;
    LatchTest test;
    if (loop->forest->is_irreducible || !loop_get_latch_test(loop, &test) ||
        !as_constant(test.limit))
        return false;
    LoopSize size = loop_get_size(loop);
    int max_trip_count = MAX_INSTRS_BEFORE_FOLDING / size.instr_count;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (counted && (!counted->constant_trip_count || counted->constant_trip_count > max_trip_count))
        return false;

    Simulation simulation = {.arena = scev->arena, .loop = loop};
    int trip_count =
        simulate_loop(&simulation, test.exit, max_trip_count, loop_is_negligible(scev, loop));
    if (!trip_count) return false;
    int instr_count = simulation.instr_count - simulation.deferred_count;
    bool mostly_folds = instr_count <= 2 * MAX_TRIP_COUNT ||
                        (instr_count * 4 <= trip_count * size.instr_count && size.branch_count > 1);
    int lane_count = context->target->vector_bytes / (int)type_i32.size;
    bool is_left_to_vectoriser = lane_count && trip_count >= lane_count && size.branch_count == 1 &&
                                 size.access_count && !size.call_count;
    if ((trip_count > MAX_TRIP_COUNT && !mostly_folds) || is_left_to_vectoriser) {
        REMARK(context, loop_get_location(loop),
               "loop not unrolled fully: unprofitable for %d iterations", trip_count);
        return false;
    }
    REMARK(context, loop_get_location(loop), "loop unrolled fully: %d iterations", trip_count);
    loop_unroll(scev->arena, loop, trip_count, false);
    loop_remove_back_edge(loop);
    return true;
}

void unroll_loops_fully(PassContext *context, Function *function) {
    transform_innermost_loops(context, function, MAX_ROUNDS, unroll_fully);
}
