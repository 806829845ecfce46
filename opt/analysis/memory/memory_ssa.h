/* Memory SSA by object: which write does a load read, and which loads read a write?
 *
 * Each object is one SSA variable. The stores and calls that may write it are its definitions, the
 * loads and calls that may read it are its uses, and each join has a phi for it (Novillo, "Memory
 * SSA - A Unified Approach for Sparsely Representing Memory Operations", 2007).
 *
 * The form is demand-driven: no def-use edge is stored. One walker derives the edges of the queried
 * location from the instruction lists, and skips the accesses that cannot alias it. A function with
 * no queries costs nothing, and no edit can leave an edge stale. */
#pragma once

#include "ir/analysis/loops.h"
#include "opt/analysis/memory/alias.h"
#include "support/bitset.h"

typedef struct MemorySsa {
    PassContext *context;
    Function *function;
    /* If set, a load provides no value to a query that precedes it in this order. Such a load has
     * yet to be replaced itself, and using it would only create redundant phis. */
    const BlockOrder *order;
    ARRAY(struct MemoryNode *) nodes; /* by value id, filled on demand */
    ARRAY(struct BlockVisit) visits;  /* by block id */
    ARRAY(struct WalkPath) worklist;
    int walk_count;
    int64_t step_budget; /* for all walks together, which keeps a pass linear */
    BitSet filter;       /* see memory_record_access */
} MemorySsa;

MemorySsa memory_ssa_create(PassContext *context, Function *function);

/* access_get_location, cached until an edit may have changed it. */
const Location *memory_get_location(MemorySsa *memory, const Instr *access);

/* A Bloom filter of locations. A walk can only find a value that some access has left, so a client
 * may skip the walks for locations that it has not recorded. `access` is a load, store or memset;
 * the result is whether its location was already recorded. */
bool memory_record_access(MemorySsa *memory, const Instr *access);
bool memory_may_have_recorded(const MemorySsa *memory, const Location *location);

/* ---- The walker ---- */

typedef struct MemoryWalk MemoryWalk;
struct MemoryWalk {
    MemorySsa *memory;
    const Location *location; /* nullptr if the query is about a call */
    bool is_forward;          /* from a definition to its uses, rather than the reverse */
    unsigned traits;          /* TRAIT_READS, TRAIT_WRITES or both: the accesses to visit */
    bool (*visit)(MemoryWalk *walk, Instr *access); /* returns false to fail the walk */
    void *query;                                    /* for `visit` */
    /* One bit for each part of the location that is unresolved on the current path. `visit` clears
     * bits, and the path is resolved when none is left. */
    uint64_t pending;
    int64_t final_budget; /* the walk fails when `step_budget` falls to this */
};

/* Follows every path from `start`, and returns whether `visit` resolves them all. A path also fails
 * where the location's address is recomputed, and at the function's entry or exit, except that the
 * exit resolves an alloca. */
bool memory_walk_paths(MemoryWalk *walk, const Instr *start);

/* Whether `access` may read (TRAIT_READS) or write (TRAIT_WRITES) the location of `walk`. */
bool memory_walk_may_alias(const MemoryWalk *walk, const Instr *access, unsigned traits);

/* ---- Queries. Each returns false if the step budget is exhausted. ---- */

/* The location holds `value` at the end of `block`. */
typedef struct ReachingDefinition {
    Block *block;
    Value *value;
} ReachingDefinition;

typedef struct Availability {
    Block *block; /* of the query */
    Value *value; /* nullptr unless all the definitions have the same one */
    ARRAY(ReachingDefinition) definitions;
} Availability;

/* Whether, on every path to `before`, an earlier access determines what a load of `type` from
 * `location` yields. If `before` is a store, the result is valid only if it is the stored value. */
bool memory_find_value(MemorySsa *memory, const Location *location, const Type *type, Instr *before,
                       Availability *available);

/* Whether nothing before `load` in its own block may write its location. */
bool memory_is_unwritten_before(MemorySsa *memory, const Instr *load);

/* Whether nothing that `later` reads can be written after `earlier`, a call that dominates it. */
bool memory_is_same_for_calls(MemorySsa *memory, Instr *earlier, const Instr *later);

/* Whether nothing in `loop` may write memory that `call` reads. */
bool memory_is_invariant_for_call(MemorySsa *memory, const Loop *loop, Instr *call);

/* Lists the instructions in `loop` that may access `location` in one of the ways in `traits`. The
 * location is invariant or unbounded. */
bool memory_find_loop_accesses(MemorySsa *memory, const Loop *loop, const Location *location,
                               unsigned traits, InstrArray *accesses);
