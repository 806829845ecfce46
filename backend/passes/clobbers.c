/* Interprocedural register allocation: records which registers each callee actually clobbers.
 *
 * The calling convention lets a callee clobber every caller-saved register, but a small one uses
 * few of them. Functions are compiled callees first, and each records what it writes, so its
 * callers can keep values in the rest (Chow, "Minimizing register usage penalty at procedure
 * calls", 1988). A function that is not finished yet, as in a recursion, or that the linker may
 * replace, is assumed to clobber them all. */
#include "backend/passes/passes.h"
#include "support/bitset.h"

void record_clobbers(const MachineFunction *function) {
    if (!function->source->value.uses || linkage_is_replaceable(function->source->linkage)) return;
    RegisterSet written = 0;
    FOR_EACH_MACHINE_BLOCK (block, function)
        FOR_EACH_MACHINE_INSTR (instr, block) written |= machine_get_written_registers(instr);
    function->symbol->clobbers = written & ~function->target->callee_saved;
}

/* A function whose callers are being visited, and the next use of it to visit. */
typedef struct Visit {
    Function *function;
    const Use *use;
} Visit;

/* Use lists lead from callee to caller, so this is a reverse postorder over those edges. */
Function **order_functions_bottom_up(Arena *arena, Module *module, int *count) {
    Function **end = NEW_ARRAY(arena, Function *, module->symbol_count) + module->symbol_count;
    Function **first = end;
    BitSet visited = bitset_create(arena, module->symbol_count);
    ARRAY(Visit) stack = {};
    for (Function *root = module->last_function; root; root = root->previous) {
        if (function_is_declaration(root) || !bitset_add(visited, root->value.id)) continue;
        array_push(arena, &stack, (Visit){root, root->value.uses});
        while (stack.count) {
            Visit *visit = &array_last(&stack);
            if (!visit->use) {
                *--first = array_pop(&stack).function;
                continue;
            }
            Function *caller = visit->use->user->block->function;
            visit->use = visit->use->next;
            if (bitset_add(visited, caller->value.id))
                array_push(arena, &stack, (Visit){caller, caller->value.uses});
        }
    }
    *count = (int)(end - first);
    return first;
}
