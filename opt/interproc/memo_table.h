/* The hash table of a memoised function, and the function that looks calls up in it. */
#pragma once

#include "opt/interproc/accumulators.h"
#include "opt/pass.h"

enum { NO_ACCUMULATOR = -1 };

/* A scalar global that the recursion writes. An entry records what a call does to it. */
typedef struct WrittenGlobal {
    Global *global;
    GlobalRole role;
} WrittenGlobal;

typedef struct Memo {
    PassContext *context;
    Function *original, *lookup;
    bool is_linear;  /* each call makes at most one more */
    IntArray keys;   /* the indices of the parameters that identify a call */
    int accumulator; /* the index of a parameter, or NO_ACCUMULATOR */
    ARRAY(WrittenGlobal) written;
    Global *table, *credit;
    Global *scale; /* of the accumulator, in the call that returned last */
    Global *epoch; /* nullptr if results stay valid */
} Memo;

/* nullptr if an entry would be too large. */
const Type *memo_get_table_type(const Memo *memo);

void memo_create_globals(Memo *memo, bool needs_epochs);

/* Creates `memo->lookup`, and returns its call that computes the result after a miss. */
Instr *memo_build_lookup(Memo *memo);

/* Inserts code that invalidates all entries. */
void memo_start_epoch(const Memo *memo, Instr *before);
