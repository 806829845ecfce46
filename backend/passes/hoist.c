/* Machine-level loop-invariant code motion (LICM) and common subexpression elimination (CSE), for
 * what instruction selection exposes: constants, addresses and extensions.
 *
 *     loop:  v1 = lla table                      v1 = lla table
 *            v2 = add v1, i          =>   loop:  v2 = add v1, i
 *            v3 = lla table                      v4 = add v1, j
 *            v4 = add v3, j
 *
 * Only instructions without effects are moved, and those can execute anywhere after their operands.
 * Constants are hoisted freely, since the allocator rematerialises them under register pressure.
 * Anything else would be spilled, so it is hoisted only while the loop has free registers. */

#include "backend/passes/passes.h"

enum { RESERVED_TEMPORARIES = 4 }; /* registers for a loop's short-lived values */
/* Out of one loop. More could not be in registers, and each is live in all of the loop's blocks. */
enum { MAX_CONSTANTS = 48 };
enum { MAX_CSE_DISTANCE = 12 }; /* in blocks */
/* Counting a loop's free registers visits all of its blocks, so deeper loops are skipped. */
enum { MAX_LOOP_DEPTH = 32 };

typedef struct LoopState {
    MachineBlock *preheader; /* nullptr if several edges enter the loop */
    int constants;           /* hoisted out so far */
    bool is_counted;
    int free_counts[CLASS_COUNT];
} LoopState;

typedef struct Hoister {
    MachineFunction *function;
    LoopState *loops;               /* by id */
    MachineBlock **defining_block;  /* by register: the block that defines it */
    const MachineLoop **counted_in; /* by register: the last loop whose pressure it was added to */
    Map computed;                   /* the latest instruction for each hash */
    Map constant_frequencies;       /* by get_constant_key: the total of all occurrences */
} Hoister;

static MachineBlock *get_or_create_preheader(MachineFunction *function, const MachineLoop *loop) {
    MachineEdge entering = {};
    FOR_EACH (edge, loop->header->predecessors) {
        if (machine_loop_contains(loop, edge.block)) continue;
        if (entering.block) return nullptr;
        entering = edge;
    }
    if (entering.block->last->opcode == MACHINE_JUMP) return entering.block;
    return machine_split_edge(function, entering.block, entering.index);
}

static bool is_movable(MachineInstr *instr) {
    if ((instr->effects & ~EFFECT_COMMUTATIVE) || instr->clobbers || !instr->operand_count ||
        instr->opcode == MACHINE_PHI || !operand_is_written(&instr->operands[0]))
        return false;
    FOR_EACH_MACHINE_OPERAND (operand, instr)
        if (operand->fixed != NO_REGISTER ||
            (operand != instr->operands && operand_is_written(operand)))
            return false;
    return true;
}

static uint64_t hash_computation(const MachineInstr *instr) {
    uint64_t hash = instr->opcode;
    for (int i = 1; i < instr->operand_count; i++) {
        const MachineOperand *operand = &instr->operands[i];
        hash = hash_combine(hash, map_make_key(operand->kind, operand->id));
        hash = hash_combine(hash, (uint64_t)operand->value);
    }
    return hash;
}

/* ---- Hoisting ---- */

static void count_inputs(Hoister *hoister, const MachineLoop *loop, const MachineBlock *block) {
    const MachineFunction *function = hoister->function;
    FOR_EACH_MACHINE_INSTR (instr, block) {
        if (instr->opcode == MACHINE_PHI) continue;
        FOR_EACH_MACHINE_OPERAND (operand, instr) {
            if (!operand_is_virtual(operand) || hoister->counted_in[operand->id] == loop) continue;
            const MachineBlock *defining_block = hoister->defining_block[operand->id];
            const VirtualRegister *input = machine_get_register(function, operand->id);
            hoister->counted_in[operand->id] = loop;
            if (defining_block && !machine_loop_contains(loop, defining_block) &&
                !machine_is_constant(input->definition))
                hoister->loops[loop->id].free_counts[input->class]--;
        }
    }
}

/* The free registers of each class, after the loop's phis and the outside values that it uses.
 * Those that it does not use can be spilled around it cheaply. */
static int *get_free_counts(Hoister *hoister, const MachineLoop *loop) {
    const MachineFunction *function = hoister->function;
    LoopState *state = &hoister->loops[loop->id];
    if (state->is_counted) return state->free_counts;
    state->is_counted = true;
    for (int i = 0; i < function->target->allocation_count; i++)
        state->free_counts[register_get_class(function->target->allocation_order[i])]++;
    FOR_EACH_MACHINE_PHI (phi, loop->header)
        state->free_counts[machine_get_register(function, phi->operands[0].id)->class]--;
    for (int index = loop->header->index;
         index < function->blocks.count &&
         machine_loop_contains(loop, function->blocks.items[index]);
         index++)
        count_inputs(hoister, loop, function->blocks.items[index]);
    return state->free_counts;
}

static bool is_invariant(const Hoister *hoister, const MachineInstr *instr,
                         const MachineLoop *loop) {
    for (int i = 1; i < instr->operand_count; i++)
        if (operand_is_virtual(&instr->operands[i]) &&
            machine_loop_contains(loop, hoister->defining_block[instr->operands[i].id]))
            return false;
    return true;
}

static uint64_t get_constant_key(const MachineLoop *loop, const MachineInstr *instr) {
    return hash_combine(hash_computation(instr), (uint64_t)loop->id);
}

/* Occurrences of a constant in one loop would share its hoisted copy, so their frequencies add up.
 * That matters where each is rare, as in the cases of an interpreter. */
static void sum_constant_frequencies(Hoister *hoister, const MachineBlock *block) {
    FOR_EACH_MACHINE_INSTR (instr, block) {
        if (!machine_is_constant(instr)) continue;
        uint64_t key = get_constant_key(block->loop, instr);
        float *total = map_get(&hoister->constant_frequencies, key);
        if (!total) {
            total = NEW(hoister->function->scratch, float);
            map_put(hoister->function->scratch, &hoister->constant_frequencies, key, total);
        }
        *total += block->frequency;
    }
}

/* The coldest preheader that the instruction can go to, or else its own block. */
static MachineBlock *find_best_block(Hoister *hoister, MachineBlock *block,
                                     const MachineInstr *instr) {
    RegisterClass class = machine_get_register(hoister->function, instr->operands[0].id)->class;
    bool is_constant = machine_is_constant(instr);
    if (block->loop && block->loop->depth > MAX_LOOP_DEPTH) return block;
    MachineBlock *best = block;
    const float *total = is_constant && block->loop ? map_get(&hoister->constant_frequencies,
                                                              get_constant_key(block->loop, instr))
                                                    : nullptr;
    float frequency = total ? *total : block->frequency;
    for (const MachineLoop *loop = block->loop; loop; loop = loop->parent) {
        MachineBlock *preheader = hoister->loops[loop->id].preheader;
        if (!is_invariant(hoister, instr, loop)) break;
        if (is_constant ? hoister->loops[loop->id].constants >= MAX_CONSTANTS
                        : get_free_counts(hoister, loop)[class] <= RESERVED_TEMPORARIES)
            break;
        if (!preheader || preheader->frequency >= frequency) continue;
        best = preheader;
        frequency = preheader->frequency;
    }
    return best;
}

static void hoist_instr(Hoister *hoister, MachineBlock *from, MachineInstr *instr,
                        MachineBlock *to) {
    RegisterClass class = machine_get_register(hoister->function, instr->operands[0].id)->class;
    machine_remove(from, instr);
    machine_insert(to, to->last, instr);
    hoister->defining_block[instr->operands[0].id] = to;
    for (const MachineLoop *loop = from->loop; !machine_loop_contains(loop, to);
         loop = loop->parent) {
        if (machine_is_constant(instr))
            hoister->loops[loop->id].constants++;
        else
            get_free_counts(hoister, loop)[class]--;
    }
}

/* ---- Common subexpressions ---- */

/* True only if `earlier` dominates `block`; it follows only single predecessors and preheaders.
 * Reusing a value over a greater distance would more likely cause a spill than save time. */
static bool is_near_dominator(const Hoister *hoister, const MachineBlock *earlier,
                              const MachineBlock *block) {
    for (int steps = 0; block && steps < MAX_CSE_DISTANCE; steps++) {
        if (block == earlier) return true;
        if (block->predecessors.count == 1)
            block = machine_get_predecessor(block, 0);
        else
            block = block->loop ? hoister->loops[block->loop->id].preheader : nullptr;
    }
    return false;
}

static const MachineInstr *find_equivalent(const Hoister *hoister, uint64_t key,
                                           const MachineInstr *instr, const MachineBlock *block) {
    const MachineFunction *function = hoister->function;
    const MachineInstr *other = map_get(&hoister->computed, key);
    if (!other || !machine_is_same_computation(instr, other)) return nullptr;
    Register result = other->operands[0].id;
    if (machine_get_register(function, result)->size !=
        machine_get_register(function, instr->operands[0].id)->size)
        return nullptr;
    return is_near_dominator(hoister, hoister->defining_block[result], block) ? other : nullptr;
}

static void visit_instr(Hoister *hoister, MachineBlock *block, MachineInstr *instr) {
    MachineFunction *function = hoister->function;
    for (int i = 1; i < instr->operand_count; i++)
        if (operand_is_virtual(&instr->operands[i]))
            instr->operands[i].id = find_copy_source(function, instr->operands[i].id);
    MachineBlock *defining_block = find_best_block(hoister, block, instr);
    uint64_t key = hash_computation(instr);
    uint64_t block_key = hash_combine(key, (uint64_t)defining_block->id);
    const MachineInstr *equivalent = find_equivalent(hoister, key, instr, defining_block);
    if (!equivalent && defining_block != block)
        equivalent = find_equivalent(hoister, block_key, instr, defining_block);
    if (equivalent) {
        MachineBuilder builder = machine_builder_before(function, block, instr);
        MACHINE_EMIT(&builder, MACHINE_COPY, instr->operands[0], equivalent->operands[0]);
        machine_remove(block, instr);
        return;
    }
    map_put(function->scratch, &hoister->computed, key, instr);
    if (defining_block == block) return;
    map_put(function->scratch, &hoister->computed, block_key, instr);
    hoist_instr(hoister, block, instr, defining_block);
}

void hoist_and_cse(MachineFunction *function) {
    Hoister hoister = {.function = function};
    hoister.loops = NEW_ARRAY(function->scratch, LoopState, function->loop_count);
    hoister.counted_in =
        NEW_ARRAY(function->scratch, const MachineLoop *, function->registers.count);
    hoister.defining_block =
        NEW_ARRAY(function->scratch, MachineBlock *, function->registers.count);
    FOR_EACH_MACHINE_BLOCK (block, function)
        if (machine_is_header(block))
            hoister.loops[block->loop->id].preheader =
                get_or_create_preheader(function, block->loop);
    order_blocks(function);
    FOR_EACH_MACHINE_BLOCK (block, function)
        if (block->loop) sum_constant_frequencies(&hoister, block);
    FOR_EACH_MACHINE_BLOCK (block, function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            FOR_EACH_MACHINE_OPERAND (operand, instr)
                if (operand_is_virtual(operand) && operand_is_written(operand))
                    hoister.defining_block[operand->id] = block;
            if (instr->opcode != MACHINE_COPY && is_movable(instr))
                visit_instr(&hoister, block, instr);
        }
    }
}
