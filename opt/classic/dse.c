/* Dead store elimination (DSE): removes a write that nothing can read.
 *
 *     a[i] = 0;  if (c) a[i] = x; else a[i] = y;      =>      if (c) a[i] = x; else a[i] = y;
 *
 * A Memory SSA walk follows every path forwards from the write, and removes from the live set the
 * bytes that later writes kill. The write is dead if no path reads a live byte, and each path
 * either kills them all or, for a local array, returns. */
#include "opt/analysis/memory/memory_ssa.h"

/* A write is divided into at most 64 equal chunks, so that a set of them is one word. */
enum { MAX_CHUNKS = 64, MIN_CHUNK_BYTES = 4 };

static int64_t get_chunk_size(const Location *written) {
    return MAX((written->size + MAX_CHUNKS - 1) / MAX_CHUNKS, MIN_CHUNK_BYTES);
}

static uint64_t get_chunks_below(int64_t end) {
    return end >= MAX_CHUNKS ? UINT64_MAX : ((uint64_t)1 << end) - 1;
}

/* The chunks of `written` that `other` must cover, or if not `is_must`, that it may overlap. */
static uint64_t get_chunks(const Location *written, const Location *other, bool is_must) {
    int64_t offset;
    if (location_contains(other, written, &offset)) return UINT64_MAX;
    if (!location_contains(written, other, &offset)) return is_must ? 0 : UINT64_MAX;
    int64_t size = get_chunk_size(written);
    int64_t first = (offset + (is_must ? size - 1 : 0)) / size;
    int64_t end = (offset + other->size + (is_must ? 0 : size - 1)) / size;
    return get_chunks_below(end) & ~get_chunks_below(first);
}

static bool visit_access(MemoryWalk *walk, Instr *access) {
    if (access->opcode == OP_STORE || access->opcode == OP_MEMSET) {
        walk->pending &=
            ~get_chunks(walk->location, memory_get_location(walk->memory, access), true);
        return true;
    }
    if (!memory_walk_may_alias(walk, access, TRAIT_READS)) return true;
    return access->opcode == OP_LOAD &&
           !(get_chunks(walk->location, memory_get_location(walk->memory, access), false) &
             walk->pending);
}

static bool is_dead_write(MemorySsa *memory, const Instr *write) {
    const Location *written = memory_get_location(memory, write);
    /* Outside a local array, only a later write to the same location can kill it. */
    if (!memory_record_access(memory, write) && !as_opcode(written->object, OP_ALLOCA))
        return false;
    int64_t size = get_chunk_size(written);
    MemoryWalk walk = {memory,
                       written,
                       .is_forward = true,
                       .traits = TRAIT_READS | TRAIT_WRITES,
                       .visit = visit_access,
                       .pending = get_chunks_below(MAX((written->size + size - 1) / size, 1))};
    return memory_walk_paths(&walk, write);
}

void eliminate_dead_stores(PassContext *context, Function *function) {
    MemorySsa memory = memory_ssa_create(context, function);
    BlockArray blocks = function_get_order(function)->blocks;
    for (int rank = blocks.count - 1; rank >= 0; rank--) {
        FOR_EACH_INSTR_BACKWARD (instr, blocks.items[rank]) {
            if (instr->opcode != OP_STORE && instr->opcode != OP_MEMSET) continue;
            if (!is_dead_write(&memory, instr)) continue;
            REMARK(context, &instr->value, "removed a store whose value is never read");
            instr_erase(instr);
        }
    }
}
