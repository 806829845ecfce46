/* Sequentialises a parallel move.
 *
 * A move can be emitted once no pending move reads its destination. When none can, the remaining
 * moves form cycles, and saving one value in a temporary breaks a cycle:
 *
 *     a0, a1, a2 = a1, a0, a0      =>      a2 = a0;  t0 = a1;  a1 = a0;  a0 = t0
 *
 * No register is reserved for this. A free one is used if there is any, or else a stack slot. */
#include "backend/allocator/parallel_move.h"

#include "backend/mir/target.h"

enum { MAX_REGISTER_SIZE = 32 };

struct MoveEmitter {
    MachineFunction *function;
    const RegisterSet *allocatable;
    const MachineBuilder *builder;
    RegisterSet scratch;
    /* By location; all zero between one set of moves and the next. */
    int *reader_counts;
    Move **writers;
    Location cycle_slot, scavenge_slot; /* created on first use */
};

MoveEmitter *move_emitter_create(MachineFunction *function, const RegisterSet *allocatable) {
    int location_count = FIRST_SLOT_LOCATION + function->slots.count + 2;
    MoveEmitter *emitter = NEW(function->scratch, MoveEmitter);
    emitter->function = function;
    emitter->allocatable = allocatable;
    emitter->reader_counts = NEW_ARRAY(function->scratch, int, location_count);
    emitter->writers = NEW_ARRAY(function->scratch, Move *, location_count);
    return emitter;
}

static Location reserve_slot(const MoveEmitter *emitter, Location *slot) {
    if (!*slot)
        *slot = FIRST_SLOT_LOCATION + machine_slot_create(emitter->function, MAX_REGISTER_SIZE, 16);
    return *slot;
}

static MachineOperand get_location_operand(Location location) {
    return location < FIRST_SLOT_LOCATION ? operand_register(location)
                                          : operand_slot(location - FIRST_SLOT_LOCATION, 0);
}

static void emit_transfer(const MoveEmitter *emitter, Location to, Location from, int size) {
    machine_emit_transfer(emitter->builder, get_location_operand(to), get_location_operand(from),
                          size);
}

static void load_register(const MoveEmitter *emitter, Register physical, const Move *move) {
    if (!move->constant) {
        emit_transfer(emitter, physical, move->from, move->size);
        return;
    }
    MachineInstr *clone = machine_emit_clone(emitter->builder, move->constant);
    clone->operands[0].id = physical;
    clone->line = emitter->builder->line;
}

static Register find_scratch(const MoveEmitter *emitter, RegisterClass class) {
    return register_set_get_first(emitter->scratch & emitter->allocatable[class]);
}

/* No instruction copies from memory to memory, so the value passes through a register. */
static void emit_through_register(MoveEmitter *emitter, const Move *move) {
    Register temporary = find_scratch(emitter, move->class);
    bool is_scavenged = temporary == NO_REGISTER;
    int size = move->class == CLASS_INTEGER ? 8 : emitter->function->max_float_size;
    if (is_scavenged) {
        temporary = register_set_get_first(emitter->allocatable[move->class]);
        emit_transfer(emitter, reserve_slot(emitter, &emitter->scavenge_slot), temporary, size);
    }
    load_register(emitter, temporary, move);
    emit_transfer(emitter, move->to, temporary, move->size);
    if (is_scavenged) emit_transfer(emitter, temporary, emitter->scavenge_slot, size);
}

static void emit_move(MoveEmitter *emitter, const Move *move) {
    if (move->to < FIRST_SLOT_LOCATION)
        load_register(emitter, move->to, move);
    else if (!move->constant && move->from < FIRST_SLOT_LOCATION)
        emit_transfer(emitter, move->to, move->from, move->size);
    else
        emit_through_register(emitter, move);
}

/* Emits the move if its destination is free, then the move that writes its source, and so on. */
static void emit_chain(MoveEmitter *emitter, Move *move) {
    while (move && emitter->writers[move->to] == move && !emitter->reader_counts[move->to]) {
        emit_move(emitter, move);
        emitter->writers[move->to] = nullptr;
        if (move->constant) return;
        emitter->reader_counts[move->from]--;
        move = emitter->writers[move->from];
    }
}

static void emit_cycle(MoveEmitter *emitter, Move *move) {
    RegisterSet scratch = emitter->scratch;
    Move save = *move;
    save.to = find_scratch(emitter, move->class);
    if (save.to == NO_REGISTER)
        save.to = reserve_slot(emitter, &emitter->cycle_slot);
    else
        emitter->scratch &= ~REGISTER_BIT(save.to);
    emit_move(emitter, &save);
    emitter->reader_counts[save.from]--;
    move->from = save.to;
    emitter->reader_counts[save.to]++;
    emit_chain(emitter, emitter->writers[save.from]);
    emitter->scratch = scratch;
}

static RegisterSet get_location_registers(Location location) {
    return location < FIRST_SLOT_LOCATION ? REGISTER_BIT(location) : 0;
}

void moves_emit(MoveEmitter *emitter, const MachineBuilder *builder, Move *moves, int count,
                RegisterSet scratch) {
    emitter->builder = builder;
    emitter->scratch = scratch;
    for (Move *move = moves; move < moves + count; move++) {
        emitter->scratch &= ~get_location_registers(move->to);
        if (!move->constant) emitter->scratch &= ~get_location_registers(move->from);
        if (!move->constant && move->from == move->to) continue;
        emitter->writers[move->to] = move;
        if (!move->constant) emitter->reader_counts[move->from]++;
    }
    for (Move *move = moves; move < moves + count; move++) emit_chain(emitter, move);
    for (Move *move = moves; move < moves + count; move++)
        if (emitter->writers[move->to] == move) emit_cycle(emitter, move);
}
