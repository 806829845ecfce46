/* A file's extension chooses its reader. Later files are linked into the first one's module. */
#include "tools/driver/input.h"

#include "backend/backend.h"
#include "frontend/frontend.h"
#include "ir/binary/binary.h"
#include "ir/linker.h"
#include "ir/text/reader.h"
#include "tools/driver/status.h"

static void read_source(Source *source, const char *path) {
    const char *cause = source_read(source, path);
    if (cause) fail(STATUS_ERROR, "cannot read '%s': %s", path, cause);
}

void input_open(Input *input, const Options *options) {
    input->diagnostics = diagnostics_create(stderr);
    input->diagnostics.hides_warnings = options->no_warnings;
    input->diagnostics.warnings_are_errors = options->warnings_are_errors;
    read_source(&input->source, options->inputs.items[0]);
}

static Module *read_source_module(const char *path, Source *source, Diagnostics *diagnostics) {
    diagnostics->source = source;
    switch (input_get_form(path)) {
    case INPUT_IR_TEXT: return module_read_text(source, diagnostics);
    case INPUT_IR_BINARY: return module_read_binary(source, diagnostics);
    default: return frontend_compile(source, diagnostics);
    }
}

/* Struct layouts and calling conventions are fixed for one target before Clang writes its IR. */
static bool check_triple(const Module *module, const Options *options, Diagnostics *diagnostics) {
    const char *triple = module->target_triple;
    if (!triple) return true;
    const Target *target = target_find_by_triple(triple);
    if (!target)
        diagnostics_error(diagnostics, module_get_triple_span(module),
                          "the target triple '%s' is not supported", triple);
    else if (options->target && target != target_find(options->target))
        diagnostics_error(diagnostics, module_get_triple_span(module),
                          "the target triple '%s' conflicts with --target=%s", triple,
                          options->target);
    else
        return true;
    return false;
}

static Module *read_module(const char *path, Source *source, const Options *options,
                           Diagnostics *diagnostics) {
    Module *module = read_source_module(path, source, diagnostics);
    if (!module || check_triple(module, options, diagnostics)) return module;
    module_free(module);
    return nullptr;
}

static bool link_file(Module *module, const char *path, const Options *options,
                      Diagnostics *diagnostics) {
    Source source;
    read_source(&source, path);
    Module *other = read_module(path, &source, options, diagnostics);
    bool is_linked = other && module_link(module, other, diagnostics);
    if (other) module_free(other);
    diagnostics->source = nullptr;
    source_free(&source);
    return is_linked;
}

Module *input_to_module(Input *input, const Options *options) {
    Module *module =
        read_module(options->inputs.items[0], &input->source, options, &input->diagnostics);
    for (int i = 1; module && i < options->inputs.count; i++) {
        if (link_file(module, options->inputs.items[i], options, &input->diagnostics)) continue;
        module_free(module);
        return nullptr;
    }
    return module;
}
