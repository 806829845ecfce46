/* Loop-carried memory: whether a read can see what an earlier iteration wrote.
 *
 * A read is covered if the same iteration has already written its location, as when a kernel first
 * resets its working arrays. It is repeatable if it is covered, or if every write to its location
 * within an iteration comes before it, as when a table is filled from its own earlier entries. An
 * iteration whose reads are all repeatable is idempotent: run again from the same scalars, it reads
 * and writes the same values (de Kruijf, Sankaralingam and Jha, "Static Analysis and Compiler
 * Design for Idempotent Processing", 2012). */
#pragma once

#include "opt/analysis/integers/scalar_evolution.h"

/* The memory accesses of one iteration of `scope`, or of the whole function if that is nullptr. */
typedef struct IterationAccesses {
    ScalarEvolution *scev;
    const Loop *scope;
    InstrArray reads, writes;
    int call_depth;
    int *budget; /* for all queries together; once it is exhausted, they all fail */
} IterationAccesses;

IterationAccesses loop_collect_accesses(ScalarEvolution *scev, const Loop *scope);

/* Whether `writer` has written the location of `read` in `object` earlier in the same iteration of
 * `scope`. */
bool write_covers_read(ScalarEvolution *scev, const Loop *scope, const Instr *writer,
                       const Instr *read, const Value *object);

/* Whether `read` is covered, or reads only memory that the loop does not write. */
bool read_is_independent(const IterationAccesses *accesses, const Instr *read);

/* Adds to `carried` each object of which `read` is not repeatable, unless it is already there.
 * Returns false if they cannot all be listed. */
[[nodiscard]] bool read_find_carried_objects(const IterationAccesses *accesses, const Instr *read,
                                             ValueArray *carried);
