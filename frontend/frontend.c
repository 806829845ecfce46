/* The phases of the front end, in order. The tree lives only as long as one of these calls. */
#include "frontend/frontend.h"

#include "frontend/checker.h"
#include "frontend/lower.h"
#include "frontend/parser.h"
#include "frontend/print.h"
#include "frontend/warnings.h"
#include "support/fatal.h"

/* Returns whether the program is valid. The checker runs even after a syntax error, to report as
 * many errors as possible in one run; warnings about a program that is wrong would only be noise.
 */
static bool analyse_program(Program *program, Source *source, Diagnostics *diagnostics) {
    int earlier_errors = diagnostics->error_count;
    diagnostics->source = source;
    diagnostics_defer(diagnostics);
    parse_program(program, source, diagnostics);
    check_program(program, diagnostics);
    if (diagnostics->error_count == earlier_errors && !diagnostics->hides_warnings)
        warn_about_program(program, diagnostics);
    diagnostics_flush(diagnostics);
    return diagnostics->error_count == earlier_errors;
}

bool frontend_print_tokens(Source *source, Diagnostics *diagnostics, Buffer *out) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(diagnostics);
    REQUIRE_NON_NULL(out);
    int earlier_errors = diagnostics->error_count;
    diagnostics->source = source;
    print_tokens(out, source, diagnostics);
    return diagnostics->error_count == earlier_errors;
}

bool frontend_print_ast(Source *source, Diagnostics *diagnostics, Buffer *out) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(diagnostics);
    REQUIRE_NON_NULL(out);
    Program program = {};
    bool is_valid = analyse_program(&program, source, diagnostics);
    if (is_valid) print_program(out, &program, source);
    arena_free(&program.arena);
    return is_valid;
}

bool frontend_check(Source *source, Diagnostics *diagnostics) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(diagnostics);
    Program program = {};
    bool is_valid = analyse_program(&program, source, diagnostics);
    arena_free(&program.arena);
    return is_valid;
}

Module *frontend_compile(Source *source, Diagnostics *diagnostics) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(diagnostics);
    Program program = {};
    Module *module =
        analyse_program(&program, source, diagnostics) ? lower_program(&program, source) : nullptr;
    arena_free(&program.arena);
    return module;
}
