/* Store sinking: merges the stores that end all predecessors of a join, to enable if-conversion.
 *
 *     if (c) a[i] = 1; else a[i] = 0;       =>       if (c) t = 1; else t = 0;  a[i] = t;
 *
 * Each store is the last access in a block whose only successor is the join, so the delay is not
 * observable. */
#include "ir/analysis/order.h"
#include "ir/cloner.h"
#include "opt/pass.h"
#include "opt/utilities/expression.h"

enum { MAX_TRAILING_INSTRS = 8, MAX_ADDRESS_DEPTH = 3 };

static Instr *find_final_store(const Block *block) {
    if (!block_get_only_successor(block)) return nullptr;
    Instr *instr = block->last->previous;
    for (int i = 0; i < MAX_TRAILING_INSTRS && instr && instr_is_pure(instr); i++)
        instr = instr->previous;
    return instr && instr->opcode == OP_STORE ? instr : nullptr;
}

/* Whether `a`, computed in `block` or before it, is equivalent to `b`. */
static bool is_equivalent(const Value *a, const Value *b, const Block *block, int depth) {
    const Instr *first = as_instr(a), *second = as_instr(b);
    if (a == b) return true;
    if (!first || !second || first->block != block || !instr_is_pure(first) || depth == 0)
        return false;
    if (!expression_has_same_operation(first, second) || first->flags != second->flags)
        return false;
    for (int i = 0; i < first->operand_count; i++)
        if (!is_equivalent(instr_operand(first, i), instr_operand(second, i), block, depth - 1))
            return false;
    return first->predicate == second->predicate;
}

/* Clones, at `builder`, the instructions of `block` that compute `value`. */
static Value *clone_expression(Cloner *cloner, Builder *builder, Value *value, const Block *block) {
    const Instr *instr = as_instr(value);
    if (!instr || instr->block != block) return value;
    FOR_EACH_OPERAND (operand, instr) clone_expression(cloner, builder, operand->value, block);
    return clone_instr(cloner, builder, instr);
}

static bool ends_all_predecessors(const Block *join, const Instr *first_store) {
    FOR_EACH_PREDECESSOR (predecessor, join) {
        const Instr *store = find_final_store(predecessor);
        if (!store || instr_get_accessed_type(store) != instr_get_accessed_type(first_store) ||
            !is_equivalent(instr_get_address(first_store), instr_get_address(store),
                           first_store->block, MAX_ADDRESS_DEPTH))
            return false;
    }
    return true;
}

/* Merging three or more constants adds a move to each path, where a store could have used an
 * invariant register. Only selects or vectors make up for that. */
static bool is_profitable(const TargetCosts *target, const Block *join) {
    if (join->predecessors.count == 2 || target->has_select || target->vector_bytes) return true;
    FOR_EACH_PREDECESSOR (predecessor, join)
        if (!as_constant(instr_operand(find_final_store(predecessor), 0))) return true;
    return false;
}

static bool merge_final_stores(PassContext *context, Block *join) {
    const Instr *first_store = find_final_store(block_get_predecessor(join, 0));
    if (!first_store || !ends_all_predecessors(join, first_store) ||
        !is_profitable(context->target, join))
        return false;
    REMARK(context, &first_store->value, "merged %d stores to the same address",
           join->predecessors.count);
    Cloner cloner = cloner_create(context->scratch, join->function);
    Builder builder = builder_at_start(join);
    builder.line = first_store->line;
    Value *address =
        clone_expression(&cloner, &builder, instr_get_address(first_store), first_store->block);
    Instr *phi = phi_create(join, instr_get_accessed_type(first_store), nullptr);
    build_store(&builder, &phi->value, address);
    for (int i = 0; i < phi->operand_count; i++) {
        Instr *store = find_final_store(block_get_predecessor(join, i));
        Instr *old_address = as_instr(instr_get_address(store));
        instr_set_operand(phi, i, instr_operand(store, 0));
        instr_erase(store);
        if (old_address) instr_erase_if_dead(context->scratch, old_address);
    }
    return true;
}

static bool is_forward_join(const BlockOrder *order, const Block *block) {
    FOR_EACH_PREDECESSOR (predecessor, block)
        if (order_get_rank(order, predecessor) >= order_get_rank(order, block)) return false;
    return block->predecessors.count > 1;
}

void merge_stores(PassContext *context, Function *function) {
    const BlockOrder *order = function_get_order(function);
    FOR_EACH (block, order->blocks)
        if (is_forward_join(order, block))
            while (merge_final_stores(context, block)) continue;
}
