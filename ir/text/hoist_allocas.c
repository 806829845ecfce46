/* LLVM allows an alloca in any block, and Weft requires it to be in the entry block.
 *
 * Outside loops an alloca runs at most once, so moving it changes nothing. In a loop it gives new
 * memory in each iteration, and one slot can replace all of them only if the older ones cannot be
 * reached: that is so when the address is never stored, merged by a phi, or passed to a function
 * that might capture it. */
#include "ir/analysis/order.h"
#include "ir/text/reading.h"
#include "support/bitset.h"

/* The blocks on any cycle, irreducible ones included. This is the second half of Kosaraju's
 * algorithm: in reverse postorder, whatever leads to a block and is not yet assigned is in that
 * block's strongly connected component. */
static BitSet find_cyclic_blocks(Arena *scratch, Function *function) {
    const BlockOrder *order = function_get_order(function);
    BitSet assigned = bitset_create(scratch, function->block_count);
    BitSet cyclic = bitset_create(scratch, function->block_count);
    BlockArray worklist = {};
    FOR_EACH (root, order->blocks) {
        if (bitset_add(assigned, root->id)) array_push(scratch, &worklist, root);
        while (worklist.count) {
            Block *block = array_pop(&worklist);
            FOR_EACH_PREDECESSOR (predecessor, block) {
                if (predecessor == block) bitset_add(cyclic, block->id);
                if (!order_contains(order, predecessor) || !bitset_add(assigned, predecessor->id))
                    continue;
                bitset_add(cyclic, root->id);
                bitset_add(cyclic, predecessor->id);
                array_push(scratch, &worklist, predecessor);
            }
        }
    }
    return cyclic;
}

static bool is_non_capturing_use(const Use *use) {
    const Instr *user = use->user;
    switch (user->opcode) {
    case OP_STORE: return use_get_index(use) == 1;
    case OP_CALL:
        return call_get_callee(user) && call_get_callee(user)->memory_attribute != MEMORY_ANY &&
               use_get_index(use) < user->detail->count;
    default: return opcode_has(user->opcode, TRAIT_READS | TRAIT_WRITES);
    }
}

static bool address_may_escape(Arena *scratch, Instr *variable) {
    InstrArray addresses = {};
    array_push(scratch, &addresses, variable);
    FOR_EACH (address, addresses)
        FOR_EACH_USE (use, &address->value) {
            if (use->user->opcode == OP_ADDRESS && use_get_index(use) == 0)
                array_push(scratch, &addresses, use->user);
            else if (!is_non_capturing_use(use))
                return true;
        }
    return false;
}

Instr *function_hoist_allocas(Arena *scratch, Function *function) {
    BitSet cyclic = {};
    FOR_EACH_LINKED (Block, block, function->entry->next)
        FOR_EACH_INSTR (instr, block) {
            if (instr->opcode != OP_ALLOCA) continue;
            if (!cyclic.words) cyclic = find_cyclic_blocks(scratch, function);
            if (bitset_has(cyclic, block->id) && address_may_escape(scratch, instr)) return instr;
            instr_move_before(instr, function->entry->first);
        }
    return nullptr;
}
