/* Jump threading: an edge on which the outcome of a branch is known bypasses that branch.
 *
 *     if (i < 0) v = -1; else v = a[i];           if (i >= 0) {
 *     if (v >= 0) use(v);                   =>        v = a[i]; if (v >= 0) use(v); }
 *
 * The edges that imply the same outcome get a clone of the block that ends in a jump, so each path
 * executes what it did before, except the branch. To keep loops in canonical form, a header is
 * never cloned, and a latch only for an exit that a flag decides. */
#include "ir/analysis/order.h"
#include "ir/cfg.h"
#include "ir/cloner.h"
#include "ir/ssa_updater.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/match.h"

enum { MAX_CLONED_INSTRS = 10, MAX_ITERATIONS = 3, MIN_SSA_UPDATE_BUDGET = 100000 };

/* When entered from one of `predecessors`, `block` branches to its successor `successor_index`. */
typedef struct Thread {
    Block *block;
    int successor_index;
    BlockArray predecessors;
} Thread;

typedef ARRAY(Thread) ThreadArray;

/* The branch condition of `block`, when that is entered from its predecessor `index`. */
static Truth evaluate_on_edge(Ranges *ranges, const Block *block, int index) {
    Value *condition = instr_operand(block->last, 0);
    Value *incoming = value_translate_through_phis(condition, block, index);
    if (incoming && as_constant(incoming)) return truth_from_bool(value_is_integer(incoming, true));
    const Instr *test = as_opcode(incoming ? incoming : condition, OP_ICMP);
    if (!test) return TRUTH_UNKNOWN;
    Value *left = instr_operand(test, 0), *right = instr_operand(test, 1);
    if (!incoming) {
        left = value_translate_through_phis(left, block, index);
        right = value_translate_through_phis(right, block, index);
    }
    if (!left || !right) return TRUTH_UNKNOWN;
    Edge edge = block->predecessors.items[index];
    return ranges_compare_on_edge(ranges, test->predicate, left, right, edge.block, edge.index);
}

static bool is_back_edge(const BlockOrder *order, const Block *from, const Block *to) {
    return order_get_rank(order, from) >= order_get_rank(order, to);
}

static bool is_candidate(const BlockOrder *order, const Block *block) {
    if (block->last->opcode != OP_BRANCH || block->predecessors.count < 2) return false;
    FOR_EACH_PREDECESSOR (predecessor, block)
        if (is_back_edge(order, predecessor, block)) return false;
    const Instr *tested = as_instr(instr_operand(block->last, 0));
    if (tested && tested->opcode == OP_ICMP) tested = as_instr(instr_operand(tested, 0));
    bool tests_flag = tested && tested->opcode == OP_PHI && tested->block == block;
    FOR_EACH_SUCCESSOR (successor, block)
        if (is_back_edge(order, block, successor) && !tests_flag) return false;
    int size = 0;
    FOR_EACH_INSTR_BACKWARD (instr, block)
        if (instr->opcode != OP_PHI && ++size > MAX_CLONED_INSTRS) return false;
    return true;
}

static ThreadArray find_threads(PassContext *context, Function *function) {
    const BlockOrder *order = function_get_order(function);
    Ranges *ranges = function_get_ranges(context, function);
    ThreadArray threads = {};
    FOR_EACH (block, order->blocks) {
        if (!is_candidate(order, block)) continue;
        BlockArray sources[2] = {}; /* by successor index */
        FOR_EACH (edge, block->predecessors) {
            if (edge.block->successors.count > 2) continue;
            Truth truth = evaluate_on_edge(ranges, block, edge_index);
            if (truth != TRUTH_UNKNOWN)
                array_push(context->scratch, &sources[truth == TRUTH_FALSE], edge.block);
        }
        for (int i = 0; i < 2; i++)
            if (sources[i].count && !is_back_edge(order, block, block_get_successor(block, i)))
                array_push(context->scratch, &threads, (Thread){block, i, sources[i]});
    }
    return threads;
}

/* A predecessor with two edges to the block is left to simplify-cfg. */
static EdgeArray get_thread_edges(Arena *scratch, Thread thread) {
    EdgeArray edges = {};
    FOR_EACH (source, thread.predecessors) {
        int index = block_get_successor_index(source, thread.block);
        bool is_duplicate = source->successors.count == 2 &&
                            block_get_successor(source, 0) == block_get_successor(source, 1);
        if (index >= 0 && !is_duplicate) array_push(scratch, &edges, (Edge){source, index});
    }
    return edges;
}

static bool is_live_out(const Instr *instr) {
    FOR_EACH_USE (use, &instr->value)
        if (use_get_block(use) != instr->block) return true;
    return false;
}

/* Returns the number of values that needed an SSA update. */
static int apply_thread(PassContext *context, Thread thread) {
    Block *block = thread.block;
    EdgeArray edges = get_thread_edges(context->scratch, thread);
    if (!edges.count || block->last->opcode != OP_BRANCH) return 0;
    REMARK(context, &block->last->value, "threaded %d predecessor edges past this branch",
           edges.count);
    if (edges.count == block->predecessors.count) {
        block_keep_successor(block, thread.successor_index);
        return 0;
    }
    Block *clone = block_split_predecessors(context->scratch, edges, block->name);
    Block *target = block_get_successor(block, thread.successor_index);
    Cloner cloner = cloner_create(context->scratch, block->function);
    Builder builder = builder_before(clone->last);
    FOR_EACH_INSTR (instr, block) {
        if (instr->opcode == OP_PHI)
            cloner_substitute(&cloner, &instr->value, phi_get_incoming(instr, clone));
        else if (instr != block->last)
            clone_instr(&cloner, &builder, instr);
    }
    block_set_successor(clone, 0, target);
    FOR_EACH_PHI (phi, target)
        phi_set_incoming(phi, clone, cloner_get_value(&cloner, phi_get_incoming(phi, block)));
    int update_count = 0;
    FOR_EACH_INSTR (instr, block) {
        if (!is_live_out(instr)) continue;
        Value *value = &instr->value;
        SsaUpdater updater = ssa_updater_create(context->scratch, value->type, value->name);
        ssa_define(&updater, block, value);
        ssa_define(&updater, clone, cloner_get_value(&cloner, value));
        ssa_rewrite_uses(&updater, value);
        update_count++;
    }
    return update_count;
}

/* All threads are found before any is applied, since a new edge invalidates the ranges. Each SSA
 * update may visit the whole function, so that is what the budget counts. */
void thread_jumps(PassContext *context, Function *function) {
    int64_t budget = MIN_SSA_UPDATE_BUDGET + 8 * (int64_t)function->instr_count;
    for (int iteration = 0; iteration < MAX_ITERATIONS && budget > 0; iteration++) {
        ThreadArray threads = find_threads(context, function);
        if (!threads.count) return;
        FOR_EACH (thread, threads) {
            if (budget <= 0) break;
            int64_t update_count = apply_thread(context, thread);
            budget -= update_count * function->block_count;
        }
        pass_run_nested(context, "cleanup", function);
    }
}
