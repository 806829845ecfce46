/* Runs passes over a module. Listing, disabling, bisecting, verifying, timing and printing all work
 * from the one table of passes, opt/passes.def. */
#pragma once

#include "opt/pass.h"
#include "support/buffer.h"

typedef struct Remark {
    const Pass *pass;
    const Value *location;
    int line;
    const char *text; /* valid only during the call */
} Remark;

/* Callbacks for tools. Each may be nullptr. */
typedef struct PassObserver {
    void *data;
    void (*after_pass)(void *data, const Pass *pass, Module *module, bool changed);
    void (*on_remark)(void *data, const Remark *remark);
} PassObserver;

/* A few hundred microseconds even in vectors, which amortises starting a thread. */
enum { DEFAULT_PARALLEL_WORK = 1 << 23 };

typedef struct PassOptions {
    const TargetCosts *target;
    int min_parallel_work; /* as in PassContext */
    bool verify_each;      /* stop with an internal error that names the pass that broke the IR */
    const char *disabled;  /* a list of names, or nullptr */
    PassObserver observer;
    /* If not nullptr, the analyses are checked after each pass, by running the program on this
     * input (see opt/analysis/check/checker.h). */
    const Buffer *check_input;
} PassOptions;

/* A list of names is separated by commas or spaces. Each is a pass, or a named sequence of them. */
#define FULL_PIPELINE "optimise"

typedef ARRAY(const Pass *) PassArray;

typedef struct PassSequence {
    const char *name, *members;
} PassSequence;

extern const Pass PASSES[];
extern const PassSequence SEQUENCES[];
extern const int PASS_COUNT, SEQUENCE_COUNT;

/* Appends the passes that `names` expands to. Returns nullptr, or the first unknown name. */
const char *passes_named(Arena *arena, const char *names, PassArray *passes);

/* Runs the passes in order, each over the whole module. They need not come from the table. */
void passes_run(Module *module, PassArray passes, const PassOptions *options);
