/* Finds the saved registers and spill slots that hold no value across a recursive call.
 *
 * Inlining, unrolling and vectorisation raise register pressure, and so enlarge a frame. In a
 * recursion that cost would be multiplied by the depth, and could overflow a stack that suffices at
 * -O0. This is a backward liveness analysis of the allocated code, so it does not matter which pass
 * caused the pressure. */
#include "backend/passes/transient.h"

/* Bounds the size of the live sets: blocks times locations. */
enum { MAX_LIVE_BITS = 1 << 28 };

/* A location is a physical register or a slot. The registers fill the first word of a set. */
enum { FIRST_SLOT_LOCATION = FIRST_VIRTUAL_REGISTER };

/* ---- Recursive calls ---- */

/* Functions are compiled callees first, so one that is not finished is in a cycle of calls. */
static bool callee_may_call_back(const MachineFunction *function, const MachineInstr *instr) {
    if (!(instr->effects & EFFECT_CALLS) || instr->operands[0].kind != OPERAND_SYMBOL) return false;
    const MachineSymbol *symbol = function->module->symbols.items[instr->operands[0].id];
    const Function *callee = symbol->value ? as_function(symbol->value) : nullptr;
    return callee && !function_is_declaration(callee) && !symbol->never_calls_back;
}

bool call_is_recursive(const MachineFunction *function, const MachineInstr *instr) {
    return machine_is_returning_call(instr) && callee_may_call_back(function, instr);
}

void transients_record_calls(const MachineFunction *function) {
    FOR_EACH_MACHINE_BLOCK (block, function)
        FOR_EACH_MACHINE_INSTR (instr, block)
            if (callee_may_call_back(function, instr) &&
                instr->operands[0].id != function->symbol->id)
                return;
    function->symbol->never_calls_back = true;
}

bool has_recursive_call(const MachineFunction *function) {
    FOR_EACH_MACHINE_BLOCK (block, function)
        FOR_EACH_MACHINE_INSTR (instr, block)
            if (call_is_recursive(function, instr)) return true;
    return false;
}

/* ---- Liveness ---- */

typedef struct LocationLiveness {
    const MachineFunction *function;
    BitSet *live_in; /* by block id */
    BitSet live;     /* at the current instruction */
    BitSet live_across_calls;
} LocationLiveness;

/* Returns whether `target` has grown. */
static bool add_locations(BitSet target, BitSet source) {
    bool has_grown = false;
    for (int i = 0; i < target.word_count; i++) {
        has_grown |= (source.words[i] & ~target.words[i]) != 0;
        target.words[i] |= source.words[i];
    }
    return has_grown;
}

static bool is_spill(const MachineInstr *instr) {
    return instr->opcode == MACHINE_COPY && instr->operands[0].kind == OPERAND_SLOT;
}

/* Turns the locations that are live after `instr` into those that are live before it. */
static void apply_transfer_function(BitSet live, const MachineInstr *instr) {
    live.words[0] =
        (live.words[0] & ~machine_get_written_registers(instr)) | machine_get_read_registers(instr);
    if (is_spill(instr)) {
        bitset_remove(live, FIRST_SLOT_LOCATION + instr->operands[0].id);
        return;
    }
    for (int i = 0; i < instr->operand_count; i++)
        if (instr->operands[i].kind == OPERAND_SLOT)
            bitset_add(live, FIRST_SLOT_LOCATION + instr->operands[i].id);
}

/* Returns whether the block's live-in set has grown. */
static bool update_block(LocationLiveness *liveness, const MachineBlock *block) {
    BitSet live = liveness->live;
    memset(live.words, 0, (size_t)live.word_count * sizeof *live.words);
    FOR_EACH (edge, block->successors) add_locations(live, liveness->live_in[edge.block->id]);
    FOR_EACH_MACHINE_INSTR_BACKWARD (instr, block) {
        if (call_is_recursive(liveness->function, instr)) {
            add_locations(liveness->live_across_calls, live);
            /* The call itself overwrites the register that holds the return address. */
            liveness->live_across_calls.words[0] |= instr->clobbers;
        }
        apply_transfer_function(live, instr);
    }
    return add_locations(liveness->live_in[block->id], live);
}

static BitSet find_live_across_calls(const MachineFunction *function, int location_count) {
    Arena *scratch = function->scratch;
    LocationLiveness liveness = {.function = function,
                                 .live_in = NEW_ARRAY(scratch, BitSet, function->block_count),
                                 .live = bitset_create(scratch, location_count),
                                 .live_across_calls = bitset_create(scratch, location_count)};
    BitSet is_queued = bitset_create(scratch, function->block_count);
    MachineBlockArray worklist = {};
    FOR_EACH_MACHINE_BLOCK (block, function) {
        liveness.live_in[block->id] = bitset_create(scratch, location_count);
        bitset_add(is_queued, block->id);
        array_push(scratch, &worklist, block);
    }
    while (worklist.count) {
        const MachineBlock *block = array_pop(&worklist);
        bitset_remove(is_queued, block->id);
        if (!update_block(&liveness, block)) continue;
        FOR_EACH (edge, block->predecessors)
            if (bitset_add(is_queued, edge.block->id)) array_push(scratch, &worklist, edge.block);
    }
    return liveness.live_across_calls;
}

/* The slot of an alloca is never transient, because it may be accessed through a pointer. */
Transients transients_find(const MachineFunction *function) {
    int location_count = FIRST_SLOT_LOCATION + function->slots.count;
    if ((int64_t)location_count * function->block_count > MAX_LIVE_BITS ||
        !has_recursive_call(function))
        return (Transients){};
    BitSet persistent = find_live_across_calls(function, location_count);
    Transients transients = {.registers = function->saved & ~persistent.words[0],
                             .slots = bitset_create(function->scratch, function->slots.count)};
    FOR_EACH_MACHINE_BLOCK (block, function)
        FOR_EACH_MACHINE_INSTR (instr, block)
            if (is_spill(instr) &&
                !bitset_has(persistent, FIRST_SLOT_LOCATION + instr->operands[0].id))
                bitset_add(transients.slots, instr->operands[0].id);
    return transients;
}
