/* The thread pool that is linked into a parallel program. docs/threads.md shows how it is used. */
#pragma once

#include "ir/builder.h"

/* Threads return live-out values in slots of the pool, each of which holds one scalar. */
enum { POOL_SLOT_COUNT = 16 };

typedef struct Pool {
    Value *state;
    Function *begin_loop; /* (i32 trip_count): makes iterations 0 to trip_count - 1 available */
    /* () -> i64: removes a chunk of them. The low half is the first and the high half is one past
     * the last; the two are equal once none is left. */
    Function *next_chunk;
    Function *lock, *unlock; /* (): protect the slots */
    Function *fork;          /* (ptr job) -> i32: lets the workers call `job`; returns errno */
    Function *join;          /* (i32 errno): waits for those that did, and restores errno */
} Pool;

/* Links the pool into the module. Returns false, having changed nothing, if the module has one
 * already, or exports a symbol that the pool needs from the C library. */
[[nodiscard]] bool pool_add(Module *module, Pool *pool);

/* A member that the module lacks is nullptr. */
Pool pool_find(const Module *module);

/* While there is one thread, the semaphore functions access only the pool. Once there are more, any
 * memory may change while a thread waits. */
void pool_set_semaphore_effects(Module *module, MemoryAttribute effects);

static inline Value *pool_build_slot_address(const Pool *pool, Builder *builder, int index) {
    return build_byte_address(builder, pool->state,
                              constant_i64(builder->module, index * type_i64.size));
}
