/* What the machine code of a whole module shares: the symbols that it can name. */
#pragma once

#include "backend/backend.h"
#include "support/map.h"

typedef uint64_t RegisterSet; /* a bit for each physical register */

enum { CACHE_LINE = 64 }; /* also the alignment of a group of globals */

typedef struct MachineSymbol MachineSymbol;
struct MachineSymbol {
    int id;
    const char *name;  /* as the assembler is to see it */
    const char *alias; /* what an instruction calls it instead, if the name is in quotes */
    Value *value;      /* the global or function that it stands for, or nullptr */
    /* Whether code can form its address relative to the program counter. If not (it may be in a
     * shared library, null, or gigabytes away), see symbol_get_address_cell. A call reaches
     * anything.
     */
    bool is_near;
    /* Section anchors: globals are laid out in groups, so that one base register addresses a whole
     * group. This one is `offset` bytes from `anchor`, the first of its group. */
    MachineSymbol *anchor;
    int64_t offset;
    MachineSymbol *next_in_group; /* the next with the same anchor */
    /* Of a function: calling it changes no register outside this set. */
    RegisterSet clobbers;
    bool never_calls_back; /* it is compiled, and so is every function that it can call by name */
    /* Of a pooled constant or an address cell. */
    const void *bytes;
    int size;
    MachineSymbol *points_to;
};

typedef struct MachineModule {
    Arena *arena;
    Module *source;
    const BackendOptions *options;
    ARRAY(MachineSymbol *) symbols; /* by id */
    MachineSymbol **by_value;       /* by the id of a global or function */
    NameMap names;
    Map pool;
} MachineModule;

MachineModule *machine_module_create(Arena *arena, Module *source, const BackendOptions *options);

/* The bytes that a global occupies, padding included, and the alignment that it is given. */
int64_t global_get_padded_size(const Global *global);
int global_get_placed_alignment(const Global *global);

/* For a global or a function. */
static inline MachineSymbol *symbol_get_for_value(const MachineModule *module, const Value *value) {
    return module->by_value[value->id];
}

/* A function of the C library, such as "memset". No internal symbol ever has such a name. */
MachineSymbol *symbol_get_for_library(MachineModule *module, const char *name);

/* A near, read-only copy of the bytes, aligned to `size`, which is a power of two. */
MachineSymbol *symbol_get_for_constant(MachineModule *module, const void *bytes, int size);

/* A near, read-only word that holds the address of `symbol`. */
MachineSymbol *symbol_get_address_cell(MachineModule *module, MachineSymbol *symbol);
