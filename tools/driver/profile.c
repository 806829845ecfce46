/* The checks on the profile's file, around the functions of ir/profile/profile.h. */
#include "tools/driver/profile.h"

#include <sys/stat.h>

#include "ir/profile/profile.h"
#include "tools/driver/status.h"

/* A mistyped path must not make the program append to a source file or an input. */
static void protect_other_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return;
    Source source;
    const char *cause = source_read(&source, path);
    if (cause) fail(STATUS_ERROR, "cannot read the profile '%s': %s", path, cause);
    size_t length = MIN((size_t)source.length, strlen(PROFILE_SIGNATURE));
    if (memcmp(source.text, PROFILE_SIGNATURE, length) != 0)
        fail(STATUS_ERROR, "-fprofile-generate would append to '%s', which is not a profile", path);
    source_free(&source);
}

static bool apply_profile_file(Module *module, const char *path, Diagnostics *diagnostics) {
    Source source;
    const char *cause = source_read(&source, path);
    if (cause)
        fail(STATUS_ERROR,
             "cannot read the profile '%s': %s; a program built with -fprofile-generate writes it "
             "when it exits",
             path, cause);
    bool is_applied = module_apply_profile(module, &source, diagnostics);
    diagnostics->source = nullptr;
    source_free(&source);
    return is_applied;
}

bool profile_prepare_module(Module *module, const Options *options, Diagnostics *diagnostics) {
    if (options->profile_mode == PROFILE_NONE) return true;
    if (options->profile_mode == PROFILE_USE)
        return apply_profile_file(module, options->profile_path, diagnostics);
    protect_other_file(options->profile_path);
    return module_instrument(module, options->profile_path, diagnostics);
}
