/* The analysis checker: runs the module in the interpreter, and tests the analyses' results
 * against the values that the program computes. A wrong result is an internal error that
 * names the pass after which it was found, before any later pass has relied on it. */
#pragma once

#include "opt/pass.h"
#include "support/buffer.h"

typedef enum CheckKind {
    /* Ranges, polynomials, inequalities, trip counts, alias results and dependence distances. */
    CHECK_FUNCTION_ANALYSES = 1 << 0,
    CHECK_EFFECT_SUMMARIES = 1 << 1,
} CheckKind;

/* Whether the program runs on `input` without a runtime error. The analyses assume that it does. */
bool check_program_is_defined(Module *module, const Buffer *input);

/* `kinds` holds CheckKind flags. `function` is the only one to check, or nullptr for all. */
void check_analyses(PassContext *context, const Buffer *input, const char *pass_name,
                    const Function *function, unsigned kinds);
