/* Profile-guided optimisation: a training run counts the edges that it takes, and a later compile
 * attaches those counts to the blocks (BranchProfile in ir/block.h).
 *
 * Both functions take a module on which no pass has run, so a profile does not depend on the target
 * or the options. docs/profiles.md describes the file. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

/* Every profile starts with this. */
#define PROFILE_SIGNATURE "weft-profile "

/* Makes the program append a record to the file `path` when it exits. Returns false after reporting
 * an error. */
[[nodiscard]] bool module_instrument(Module *module, const char *path, Diagnostics *diagnostics);

/* Attaches the sum of the records in `profile` that describe `module`. Returns false after
 * reporting an error, if there is no such record or any record is damaged. */
[[nodiscard]] bool module_apply_profile(Module *module, Source *profile, Diagnostics *diagnostics);
