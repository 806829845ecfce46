/* -fprofile-generate and -fprofile-use. */
#pragma once

#include "support/diagnostics.h"
#include "tools/driver/options.h"

/* Instruments `module`, applies a profile to it, or does neither, as `options` select. Returns
 * false after reporting an error. */
[[nodiscard]] bool profile_prepare_module(Module *module, const Options *options,
                                          Diagnostics *diagnostics);
