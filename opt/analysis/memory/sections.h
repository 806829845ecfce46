/* Array sections: the elements that a store must write in the loop nest around it (Havlak and
 * Kennedy, "An Implementation of Interprocedural Bounded Regular Section Analysis", 1991).
 *
 * Each query is about one iteration of a loop, the scope, or about one call of the function if the
 * scope is nullptr. The nest is the loops between the scope and the store. */
#pragma once

#include "opt/analysis/loops/counted_loop.h"

/* Whether `writer` writes all that `access` accesses in `object`, provided that control passes
 * through the returned block. That block dominates `access` if the path from there is known; the
 * result is nullptr if nothing is proved. It does not say which of the two executes first. */
const Block *section_find_cover(ScalarEvolution *scev, const Loop *scope, const Instr *writer,
                                const Instr *access, const Value *object);

/* Whether the next iteration of `loop`, if there is one, overwrites all that `writer` writes. */
bool section_is_rewritten(ScalarEvolution *scev, const Loop *loop, const Instr *writer);

/* The innermost loop that contains both blocks, or nullptr. */
static inline const Loop *find_common_loop(const LoopForest *forest, const Block *a,
                                           const Block *b) {
    const Loop *loop = block_get_loop(forest, a);
    while (loop && !loop_contains(loop, b)) loop = loop->parent;
    return loop;
}
