#include "opt/utilities/speculation.h"

#include "opt/analysis/memory/alias.h"
#include "opt/analysis/memory/effects.h"
#include "opt/utilities/memory_budget.h"

enum { MAX_SEARCHED_BLOCKS = 4, MAX_SEARCHED_INSTRS = 64 };

/* Whether `block` or a nearby dominator has an `opcode` at the address of `access`, with no call
 * after it that could free the memory. */
static bool has_recent_access(const Block *block, Opcode opcode, const Instr *access) {
    int count = 0;
    for (int i = 0; block && i < MAX_SEARCHED_BLOCKS;
         i++, block = block_get_only_predecessor(block)) {
        FOR_EACH_INSTR_BACKWARD (instr, block) {
            if (instr->opcode == OP_CALL || ++count > MAX_SEARCHED_INSTRS) return false;
            if (instr->opcode == opcode && instr_get_address(instr) == instr_get_address(access) &&
                instr_get_accessed_type(instr) == instr_get_accessed_type(access))
                return true;
        }
    }
    return false;
}

bool instr_can_speculate(PassContext *context, const Instr *instr, const Block *block) {
    Ranges *ranges = function_get_ranges(context, block->function);
    if (instr->opcode == OP_LOAD)
        return has_recent_access(block, OP_LOAD, instr) ||
               has_recent_access(block, OP_STORE, instr) ||
               address_is_dereferenceable(ranges, instr_get_address(instr), instr->value.type->size,
                                          block);
    /* In LLVM an oversized shift is poison, which propagates even through an `and` with false. */
    if (instr->opcode >= OP_SHL && instr->opcode <= OP_ASHR &&
        !as_constant(instr_operand(instr, 1)))
        return type_is_integer(instr->value.type) &&
               range_is_within(range_get_at(ranges, instr_operand(instr, 1), block), 0,
                               type_get_width(instr->value.type) - 1);
    return instr_is_pure(instr) && !instr_may_trap(instr);
}

static bool may_be_read_only(PassContext *context, const Value *object) {
    if (as_global(object)) return as_global(object)->is_constant;
    if (as_opcode(object, OP_ALLOCA)) return false;
    GlobalSet globals = pointer_get_globals(module_get_effects(context), object);
    int count = 0;
    FOR_EACH_GLOBAL (global, context->module)
        if (++count > GLOBAL_SET_BITS || (global->is_constant && global_set_has(globals, global)))
            return true;
    return global_set_has_unknown(globals);
}

/* A write-back could be a data race, unless `pointer` is into a SysY array, or is a private global
 * in a function that external code cannot call. */
static bool is_thread_private(PassContext *context, const Value *pointer,
                              const Function *function) {
    const Instr *address = as_opcode(pointer, OP_ADDRESS);
    if (address) return address->flags & FLAG_SUBSCRIPTS_IN_RANGE;
    const CallNode *node = call_graph_get_node(module_get_call_graph(context), function);
    return as_global(pointer) && symbol_uses_are_known(pointer) && node &&
           !node->has_unknown_callers && !node->may_call_unknown;
}

/* Whether the address could be loaded at the end of `block`, and the same value stored back. */
static bool store_can_write_back(PassContext *context, const Instr *store, const Block *block) {
    bool is_written = has_recent_access(block, OP_STORE, store);
    return (is_written || has_recent_access(block, OP_LOAD, store)) &&
           is_thread_private(context, instr_get_address(store), block->function) &&
           !may_be_read_only(context, pointer_get_object(instr_get_address(store))) &&
           (is_written || memory_budget_reserve_write_back(context, store));
}

bool block_can_speculate(PassContext *context, const Block *arm, const Block *block,
                         bool allows_stores) {
    for (const Instr *instr = arm->first; instr != arm->last; instr = instr->next)
        if (instr->opcode == OP_STORE &&
            !(allows_stores && store_can_write_back(context, instr, block)))
            return false;
    /* Last, since this may run the range analysis. */
    for (const Instr *instr = arm->first; instr != arm->last; instr = instr->next)
        if (instr->opcode != OP_STORE && !instr_can_speculate(context, instr, block)) return false;
    return true;
}

void block_speculate(Block *arm, Block *block) {
    while (arm->first != arm->last) instr_move_before(arm->first, block->last);
}
