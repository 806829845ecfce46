/* The state of the analysis checker, shared by its source files. */
#pragma once

#include "ir/analysis/loops.h"
#include "ir/interpreter/observer.h"
#include "opt/analysis/check/checker.h"
#include "support/map.h"

typedef struct LoopState {
    int64_t counter;    /* back edges taken since it was entered */
    int64_t entry_time; /* the checker's event count then */
} LoopState;

/* The checker's record of one activation. */
typedef struct FrameState {
    const Block *block;     /* the latest that it has entered */
    bool is_sampled;        /* this visit to that block is checked */
    int *visit_counts;      /* by block id, in all calls of its function */
    ARRAY(LoopState) loops; /* by the id of the header */
} FrameState;

typedef struct Checker {
    PassContext *context;
    Arena arena;
    const char *pass_name;
    unsigned kinds;
    int64_t event_count;
    ARRAY(FrameState) frames; /* by depth */
    Map visit_counts;         /* by function id */
    Map block_results;        /* by function id and block id */
    Map alias_results;        /* by function id and instruction id */
    Map dependence_tables;    /* by function id and loop id */
    Map access_histories;     /* by address */

    /* The current event. */
    const Interpreter *interpreter;
    const Activation *activation;
    FrameState *frame;
    const Instr *instr;
} Checker;

static inline Bits checker_get_value(const Checker *checker, const Value *value) {
    return activation_get_value(checker->interpreter, checker->activation, value);
}

static inline const LoopState *checker_get_loop_state(const Checker *checker, const Loop *loop) {
    return &checker->frame->loops.items[loop->header->id];
}

/* Reports a wrong result about `location`, an instruction or a parameter. */
[[noreturn, gnu::format(printf, 3, 4)]] void
checker_fail(const Checker *checker, const Value *location, const char *format, ...);

/* At a terminator, when every value of the block has been computed. */
void check_block_values(Checker *checker);
void check_trip_counts(Checker *checker);

/* At a load or a store. */
void check_alias_results(Checker *checker);
void check_dependences(Checker *checker);

/* At any instruction. */
void check_effect_summaries(Checker *checker);
