/* How the text form spells flags and attributes: tables that the printer and the reader share. */
#pragma once

#include "ir/ir.h"

typedef struct FlagSpelling {
    unsigned flag;
    const char *text;
} FlagSpelling;

/* The InstrFlags that are written as the attachment of an empty metadata node, without the '!'. */
static const FlagSpelling INSTR_FLAG_SPELLINGS[] = {
    {FLAG_SUBSCRIPTS_IN_RANGE, "inrange"},
    {FLAG_REMAINDER_LOOP, "weft.remainder_loop"},
    {FLAG_SLOW_PATH_IF_TRUE, "weft.slow_path_if_true"},
    {FLAG_SLOW_PATH_IF_FALSE, "weft.slow_path_if_false"},
    {FLAG_SPECULATIVE, "weft.speculative"},
    {FLAG_PREFETCH, "weft.prefetch"},
};

/* The attachment that holds a BranchProfile. */
#define METADATA_PROFILE "weft.profile"

/* The FunctionAttributes that LLVM lacks. They are string attributes, which it ignores. */
static const FlagSpelling FUNCTION_ATTRIBUTE_SPELLINGS[] = {
    {FUNCTION_TIMER, "weft-timer"},
    {FUNCTION_PARALLEL_BODY, "weft-parallel-body"},
    {FUNCTION_THREAD_POOL, "weft-thread-pool"},
};
