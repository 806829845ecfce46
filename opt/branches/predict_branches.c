/* Static branch prediction: records which branches the cost model expects to be rarely taken.
 *
 *     if (a[i] < best) best = a[i];    =>    if (unlikely(a[i] < best)) best = a[i];
 *
 * Unrolling and lowering obscure the patterns that the model recognises. The hint survives them,
 * so the back end moves the update off the fall-through path. It affects only speed.
 *
 * A relaxation is predictable but may be frequent, and an outer loop is often short, so neither
 * gets a hint. */
#include "opt/analysis/cost/branch_cost.h"
#include "opt/pass.h"

void predict_branches(PassContext *context, Function *function) {
    if (!function->entry->next) return;
    const LoopForest *forest = function_get_loops(function);
    FOR_EACH (block, forest->dominators->order->blocks) {
        Instr *branch = block->last;
        const Loop *loop = block_get_loop(forest, block);
        if (branch->opcode != OP_BRANCH || branch->flags || block->profile || !loop ||
            loop->children.count)
            continue;
        BranchPrediction prediction = branch_predict(forest, branch);
        if (prediction.rare_successor < 0 || prediction.guards_relaxation) continue;
        REMARK(context, &branch->value, "predicted that this update is rare");
        branch->flags |= prediction.rare_successor == 0 ? FLAG_UNLIKELY : FLAG_LIKELY;
        function_note_change(function);
    }
}
