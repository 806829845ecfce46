/* Parallel moves: sets of copies in which every read happens before any write. */
#pragma once

#include "backend/mir/machine.h"

/* A physical register, or FIRST_SLOT_LOCATION plus the number of a frame slot. */
typedef int Location;
enum { FIRST_SLOT_LOCATION = FIRST_VIRTUAL_REGISTER };

typedef struct Move {
    Location to, from;            /* no two moves of a set have the same `to` */
    const MachineInstr *constant; /* if not nullptr, is rematerialised, and `from` is unused */
    RegisterClass class;
    int size;
} Move;

typedef struct MoveEmitter MoveEmitter;

/* For the locations that the function has now. */
MoveEmitter *move_emitter_create(MachineFunction *function, const RegisterSet *allocatable);

/* Emits the moves in sequence, with the same effect. The `scratch` registers hold no live value,
 * unless the moves themselves name them. */
void moves_emit(MoveEmitter *emitter, const MachineBuilder *builder, Move *moves, int count,
                RegisterSet scratch);
