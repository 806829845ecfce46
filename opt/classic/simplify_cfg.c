/* Control-flow graph (CFG) simplification: removes empty blocks and redundant branches.
 *
 *     A: br c, B, C       B: br D       C: br D       D: ...      =>      A: ...
 *
 * An edge to a block that only jumps is redirected to its target, a branch with equal successors
 * becomes a jump, and a block is merged with a successor that has no other predecessor. Every path
 * still executes the same instructions and gives each phi the same value.
 *
 * Loops keep their preheaders and get a single latch, since the loop passes require both. */
#include "ir/analysis/order.h"
#include "ir/cfg.h"
#include "opt/utilities/branches.h"

/* Moving an edge onto a block adds an operand to each of its phis. */
enum { MAX_NEW_PHI_OPERANDS = 64, MAX_UNCOUNTED_PHIS = 8 };

typedef struct CfgSimplifier {
    PassContext *context;
    const BlockOrder *order;
    bool *is_header; /* by block id */
} CfgSimplifier;

static bool is_header(const CfgSimplifier *simplifier, const Block *block) {
    return order_contains(simplifier->order, block) && simplifier->is_header[block->id];
}

/* Records whether `block` is a loop header, and gives it a single back edge. */
static void merge_back_edges(CfgSimplifier *simplifier, Block *block) {
    if (block->predecessors.count < 2) return;
    Arena *scratch = simplifier->context->scratch;
    EdgeArray back_edges = {};
    FOR_EACH (edge, block->predecessors)
        if (order_get_rank(simplifier->order, edge.block) >=
            order_get_rank(simplifier->order, block))
            array_push(scratch, &back_edges, edge);
    simplifier->is_header[block->id] = back_edges.count > 0;
    if (back_edges.count < 2) return;
    block_move_after(block_split_predecessors(scratch, back_edges, "latch"),
                     array_last(&back_edges).block);
}

/* Whether `block` only jumps, and its phis are used only by the phis of its successor. */
static bool is_forwarding_block(const Block *block) {
    if (block_get_first_non_phi(block)->opcode != OP_JUMP) return false;
    FOR_EACH_PHI (phi, block)
        FOR_EACH_USE (use, &phi->value)
            if (use->user->opcode != OP_PHI || use_get_block(use) != block) return false;
    return true;
}

static bool should_bypass(const CfgSimplifier *simplifier, const Block *block) {
    const Block *target = block_get_only_successor(block);
    if (!target || is_header(simplifier, target) || is_header(simplifier, block)) return false;
    if (!is_forwarding_block(block)) return false;
    int64_t phi_count = 0;
    if (block->predecessors.count > 1)
        FOR_EACH_PHI (phi, target) phi_count++;
    return phi_count <= MAX_UNCOUNTED_PHIS ||
           phi_count * (block->predecessors.count - 1) <= MAX_NEW_PHI_OPERANDS;
}

/* An edge stays if a phi of the target distinguishes it from an existing edge. */
static void bypass_block(CfgSimplifier *simplifier, Block *block) {
    Edge outgoing = {block, 0};
    for (int i = block->predecessors.count - 1; i >= 0; i--) {
        Edge edge = block->predecessors.items[i];
        if (!edge_redirect_has_conflict(edge.block, edge.index, outgoing))
            edge_redirect_like(simplifier->context->scratch, edge.block, edge.index, outgoing);
    }
    if (!block->predecessors.count && block != block->function->entry) block_erase(block);
}

static void merge_successors(Block *block) {
    for (Block *next; (next = block_get_only_successor(block)) && next != block &&
                      block_get_only_predecessor(next);)
        block_merge_successor(block);
}

void simplify_control_flow(PassContext *context, Function *function) {
    if (!function->entry->next) return;
    CfgSimplifier simplifier = {.context = context,
                                .order = function_get_order(function),
                                .is_header =
                                    NEW_ARRAY(context->scratch, bool, function->block_count)};
    BlockArray blocks = simplifier.order->blocks;
    FOR_EACH (block, blocks) merge_back_edges(&simplifier, block);

    /* Backwards, so that an edge moves once, to where a whole chain of empty blocks leads. */
    for (int i = blocks.count - 1; i >= 0; i--) {
        Block *block = blocks.items[i];
        branch_fold(context, block);
        if (should_bypass(&simplifier, block)) bypass_block(&simplifier, block);
    }
    /* Forwards, so that an instruction moves once, to the head of its chain. */
    FOR_EACH (block, blocks)
        if (!block_is_erased(block)) merge_successors(block);
}
