/* The shared part of the tests that run passes of their own. */
#pragma once

#include <string.h>

#include "backend/backend.h"
#include "frontend/frontend.h"
#include "ir/text/reader.h"
#include "opt/pass_manager.h"

static inline TargetCosts get_default_costs(const char *target) {
    return target_costs(target_find(target), 0);
}

/* Reads the .sy or .ll file at `path`, and runs the passes in `names` and then those in `extra`.
 * Returns the exit status. */
static inline int run_passes_on_file(const char *path, TargetCosts costs, const char *names,
                                     const Pass *extra, int extra_count) {
    Source source;
    Diagnostics diagnostics = diagnostics_create(stderr);
    if (source_read(&source, path)) return 2;
    Module *module = strcmp(strrchr(path, '.'), ".ll") == 0
                         ? module_read_text(&source, &diagnostics)
                         : frontend_compile(&source, &diagnostics);
    if (!module) return 1;
    Arena arena = {};
    PassArray passes = {};
    passes_named(&arena, names, &passes);
    for (int i = 0; i < extra_count; i++) array_push(&arena, &passes, &extra[i]);
    passes_run(module, passes, &(PassOptions){.target = &costs});
    arena_free(&arena);
    module_free(module);
    source_free(&source);
    return 0;
}
