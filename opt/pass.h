/* The interface between a pass and the pass manager.
 *
 * A pass does not report what it changed: every edit advances the IR's version, which the manager
 * reads. A pass starts with no unreachable blocks, and may leave some. */
#pragma once

#include "ir/ir.h"
#include "ir/target_costs.h"

typedef struct PassManager PassManager;

typedef struct PassContext {
    Module *module;
    Arena *scratch; /* released after each function */
    const TargetCosts *target;
    int min_parallel_work; /* in instructions, for a loop to run on threads; 0 if none may */
    PassManager *manager;
    struct AnalysisManager *analyses; /* see opt/analysis/manager.h */
} PassContext;

/* The canonical forms that a function pass can require. A pass that requires one is not run on a
 * function without loops. */
typedef enum Form {
    FORM_ANY = 0,
    /* Each loop has a preheader, one latch, and exits that are entered only from inside it. */
    FORM_LOOPS = 1 << 0,
    /* In addition, a value leaves its loop only through a phi in an exit block: loop-closed SSA. */
    FORM_LCSSA = 1 << 1 | FORM_LOOPS,
} Form;

/* A function pass changes only its function, and preserves the effects of calling it. It is not run
 * again until that function changes or a module pass edits the module. Any other pass is a module
 * pass. Either kind may add constant globals. */
typedef void FunctionPass(PassContext *context, Function *function);
typedef void ModulePass(PassContext *context);

typedef struct Pass {
    const char *name;
    const char *purpose; /* one line */
    FunctionPass *run_on_function;
    ModulePass *run_on_module;
    Form form;
} Pass;

/* Runs the function passes or sequences in `names` as a part of the current pass, as the inliner
 * does to simplify a callee. They may renumber `function` and free its analyses. */
void pass_run_nested(PassContext *context, const char *names, Function *function);

/* Puts `function` in `form`: for a module pass, or one that first tests whether it has work. */
void pass_require_form(PassContext *context, Function *function, Form form);

/* Reports, under --remarks, what was transformed or rejected at `location`, and why. The arguments
 * are evaluated only if there is an observer. */
#define REMARK(context, location, ...)                                                             \
    (pass_has_remark_observer(context) ? pass_emit_remark(context, location, __VA_ARGS__) : (void)0)

bool pass_has_remark_observer(const PassContext *context);

/* `location` is an instruction that is still in its block, a function or a global. */
[[gnu::format(printf, 3, 4)]]
void pass_emit_remark(PassContext *context, const Value *location, const char *format, ...);
