#include "backend/mir/machine.h"

#include "backend/mir/target.h"
#include "support/fatal.h"

static const MachineOpcode SHARED_OPCODES[] = {
    [MACHINE_ENTRY] = {"entry", "", "", EFFECT_STORES, TIMING_ALU, 0},
    [MACHINE_PHI] = {"phi", "", "d", 0, TIMING_ALU, 0},
    [MACHINE_COPY] = {"copy", "", "d", 0, TIMING_ALU, 0},
    [MACHINE_JUMP] = {"jump", "", "", EFFECT_JUMPS, TIMING_ALU, 0},
    [MACHINE_FRAME_MARK] = {"frame", "", "", EFFECT_STORES, TIMING_ALU, 0},
};

const MachineOpcode *machine_get_opcode(const MachineFunction *function, int opcode) {
    return opcode < FIRST_TARGET_OPCODE ? &SHARED_OPCODES[opcode]
                                        : &function->target->opcodes[opcode];
}

bool machine_is_constant(const MachineInstr *instr) {
    if (instr->effects || instr->clobbers || instr->opcode == MACHINE_PHI) return false;
    const MachineOperand *result = &instr->operands[0];
    if (!instr->operand_count || result->role != ROLE_DEFINE || result->fixed != NO_REGISTER)
        return false;
    for (int i = 1; i < instr->operand_count; i++)
        if (operand_is_virtual(&instr->operands[i])) return false;
    return true;
}

bool machine_is_same_computation(const MachineInstr *first, const MachineInstr *second) {
    if (first->opcode != second->opcode || first->operand_count != second->operand_count)
        return false;
    for (int i = 1; i < first->operand_count; i++) {
        const MachineOperand *a = &first->operands[i], *b = &second->operands[i];
        if (a->kind != b->kind || a->id != b->id || a->value != b->value) return false;
    }
    return true;
}

RegisterSet machine_get_written_registers(const MachineInstr *instr) {
    RegisterSet written = instr->clobbers;
    for (int i = 0; i < instr->operand_count; i++)
        if (instr->operands[i].kind == OPERAND_REGISTER && operand_is_written(&instr->operands[i]))
            written |= REGISTER_BIT(instr->operands[i].id);
    return written;
}

RegisterSet machine_get_read_registers(const MachineInstr *instr) {
    RegisterSet read = 0;
    for (int i = 0; i < instr->operand_count; i++)
        if (instr->operands[i].kind == OPERAND_REGISTER && !operand_is_written(&instr->operands[i]))
            read |= REGISTER_BIT(instr->operands[i].id);
    return read;
}

bool machine_loop_contains(const MachineLoop *loop, const MachineBlock *block) {
    if (!loop) return true;
    return block->loop && loop->id <= block->loop->id && block->loop->id <= loop->last_inner_id;
}

MachineFunction *machine_function_create(MachineModule *module, Function *source, Arena *arena,
                                         Arena *scratch) {
    MachineFunction *function = NEW(arena, MachineFunction);
    function->arena = arena;
    function->scratch = scratch;
    function->module = module;
    function->target = module->options->target;
    function->source = source;
    function->symbol = symbol_get_for_value(module, &source->value);
    function->registers.count = FIRST_VIRTUAL_REGISTER;
    function->registers.capacity = FIRST_VIRTUAL_REGISTER + source->instr_count + 16;
    function->registers.items = NEW_ARRAY(arena, VirtualRegister, function->registers.capacity);
    machine_slot_create(function, 0, 8); /* SLOT_INCOMING */
    machine_slot_create(function, 0, 8); /* SLOT_OUTGOING */
    return function;
}

Register machine_register_create(MachineFunction *function, RegisterClass class, int size,
                                 const Value *origin) {
    VirtualRegister created = {class, class == CLASS_INTEGER ? 8 : size, origin, nullptr};
    array_push(function->arena, &function->registers, created);
    if (class == CLASS_FLOAT) function->max_float_size = MAX(function->max_float_size, size);
    return function->registers.count - 1;
}

int machine_slot_create(MachineFunction *function, int64_t size, int alignment) {
    array_push(function->arena, &function->slots,
               (FrameSlot){.size = size, .alignment = alignment});
    return function->slots.count - 1;
}

MachineLoop *machine_loop_create(MachineFunction *function, MachineLoop *parent,
                                 MachineBlock *header) {
    MachineLoop *loop = NEW(function->arena, MachineLoop);
    int id = function->loop_count++;
    *loop = (MachineLoop){parent, header, parent ? parent->depth + 1 : 1, id, id};
    for (MachineLoop *outer = parent; outer; outer = outer->parent) {
        ASSERT(outer->last_inner_id == id - 1);
        outer->last_inner_id = id;
    }
    return loop;
}

/* ---- Blocks and edges ---- */

MachineBlock *machine_block_create(MachineFunction *function, const char *name, float frequency,
                                   MachineLoop *loop) {
    MachineBlock *block = NEW(function->arena, MachineBlock);
    block->id = function->block_count++;
    block->index = function->blocks.count;
    block->name = name;
    block->frequency = frequency;
    block->loop = loop;
    array_push(function->arena, &function->blocks, block);
    return block;
}

static void link_predecessor(MachineFunction *function, MachineBlock *from, int index,
                             MachineBlock *to) {
    from->successors.items[index].block = to;
    from->successors.items[index].index = to->predecessors.count;
    array_push(function->arena, &to->predecessors, (MachineEdge){from, index, 0});
}

/* The last predecessor replaces the removed one. */
static void unlink_predecessor(MachineBlock *from, int index) {
    MachineEdge edge = from->successors.items[index];
    MachineEdge last = array_pop(&edge.block->predecessors);
    edge.block->predecessors.items[edge.index] = last;
    last.block->successors.items[last.index].index = edge.index;
    FOR_EACH_MACHINE_PHI (phi, edge.block) {
        phi->operand_count--;
        phi->operands[1 + edge.index] = phi->operands[phi->operand_count];
    }
}

void machine_add_edge(MachineFunction *function, MachineBlock *from, MachineBlock *to,
                      float probability) {
    array_push(function->arena, &from->successors, (MachineEdge){to, 0, probability});
    link_predecessor(function, from, from->successors.count - 1, to);
}

void machine_redirect_edge(MachineFunction *function, MachineBlock *from, int index,
                           MachineBlock *to) {
    ASSERT(!to->first || to->first->opcode != MACHINE_PHI);
    unlink_predecessor(from, index);
    link_predecessor(function, from, index, to);
}

void machine_remove_successors(MachineBlock *block) {
    for (int i = 0; i < block->successors.count; i++) unlink_predecessor(block, i);
    block->successors.count = 0;
}

MachineBlock *machine_split_edge(MachineFunction *function, MachineBlock *from, int index) {
    MachineEdge edge = from->successors.items[index];
    MachineLoop *loop = from->loop;
    while (!machine_loop_contains(loop, edge.block)) loop = loop->parent;
    MachineBlock *middle =
        machine_block_create(function, nullptr, machine_get_edge_frequency(from, index), loop);
    middle->has_frame = edge.block->has_frame;
    array_push(function->arena, &middle->successors, (MachineEdge){edge.block, edge.index, 1});
    edge.block->predecessors.items[edge.index] = (MachineEdge){middle, 0, 0};
    link_predecessor(function, from, index, middle);
    machine_emit(&(MachineBuilder){function, middle, nullptr, 0}, MACHINE_JUMP, nullptr, 0);
    return middle;
}

void machine_invert_branch(const MachineFunction *function, MachineBlock *block) {
    ASSERT(block->last->effects & EFFECT_BRANCHES);
    function->target->invert_branch(block->last);
    MachineEdge *edges = block->successors.items, first = edges[0];
    edges[0] = edges[1];
    edges[1] = first;
    for (int i = 0; i < 2; i++) edges[i].block->predecessors.items[edges[i].index].index = i;
}

void machine_set_order(MachineFunction *function, MachineBlockArray order) {
    function->blocks = order;
    for (int i = 0; i < order.count; i++) order.items[i]->index = i;
}

/* ---- Instructions ---- */

void machine_insert(MachineBlock *block, MachineInstr *before, MachineInstr *instr) {
    instr->next = before;
    instr->previous = before ? before->previous : block->last;
    *(instr->previous ? &instr->previous->next : &block->first) = instr;
    *(before ? &before->previous : &block->last) = instr;
}

void machine_remove(MachineBlock *block, MachineInstr *instr) {
    *(instr->previous ? &instr->previous->next : &block->first) = instr->next;
    *(instr->next ? &instr->next->previous : &block->last) = instr->previous;
}

MachineBuilder machine_builder_on_edge(MachineFunction *function, MachineBlock *from, int index) {
    MachineBlock *to = machine_get_successor(from, index);
    if (from->last->opcode == MACHINE_JUMP)
        return machine_builder_before(function, from, from->last);
    if (to->predecessors.count > 1) to = machine_split_edge(function, from, index);
    return machine_builder_before(function, to, to->first);
}

static size_t get_instr_size(int operand_count) {
    return sizeof(MachineInstr) + (size_t)operand_count * sizeof(MachineOperand);
}

MachineInstr *machine_emit(const MachineBuilder *builder, int opcode,
                           const MachineOperand *operands, int count) {
    MachineFunction *function = builder->function;
    const MachineOpcode *description = machine_get_opcode(function, opcode);
    MachineInstr *instr = arena_allocate(function->arena, get_instr_size(count));
    instr->opcode = (uint16_t)opcode;
    instr->effects = (uint16_t)description->effects;
    instr->line = builder->line;
    instr->operand_count = count;
    const char *roles = description->roles;
    for (int i = 0; i < count; i++) {
        MachineOperand *operand = &instr->operands[i];
        OperandRole role = *roles ? (OperandRole)*roles++ : ROLE_USE;
        *operand = operands[i];
        if (operand->fixed == NO_REGISTER) operand->role = role;
        if (operand_is_virtual(operand) && operand_is_written(operand))
            machine_get_register(function, operand->id)->definition = instr;
    }
    machine_insert(builder->block, builder->before, instr);
    return instr;
}

MachineInstr *machine_emit_clone(const MachineBuilder *builder, const MachineInstr *original) {
    MachineInstr *instr =
        arena_copy(builder->function->arena, original, get_instr_size(original->operand_count));
    machine_insert(builder->block, builder->before, instr);
    return instr;
}

MachineInstr *machine_emit_transfer(const MachineBuilder *builder, MachineOperand to,
                                    MachineOperand from, int size) {
    return MACHINE_EMIT(builder, MACHINE_COPY, to, from, operand_immediate(size));
}
