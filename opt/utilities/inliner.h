/* Copying function bodies, for inlining and memoisation. */
#pragma once

#include "opt/analysis/control/call_graph.h"

/* The estimated number of machine instructions. */
int block_get_size(const Block *block);
int function_get_size(const Function *function);

/* The bytes that its allocas take. */
int64_t function_get_frame_bytes(const Function *function);

bool function_has_loop_nest(Function *function);

/* A new internal function with no body, and the name, line and attributes of `model`. */
Function *function_create_like(Arena *scratch, const Function *model, const char *suffix,
                               const Type *signature);

/* The same, with a copy of the body. Calls in the copy go where those in the original do. */
Function *function_clone(Arena *scratch, Function *original, const char *suffix);

/* Replaces `call` with a copy of `body`, a function other than the caller. Splitting a block is
 * linear in what follows the call, so inline the calls of one block from last to first. */
void inline_call(Arena *scratch, Instr *call, Function *body);

/* Partial inlining: copies only `blocks`, the first of which is their function's entry. Where
 * control leaves them, `call` is executed, so no path to there may have a side effect. */
void inline_blocks(Arena *scratch, Instr *call, BlockArray blocks);
