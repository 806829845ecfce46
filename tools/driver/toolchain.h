/* Turns assembly into an object file or a program, with the target's GCC, and runs programs. No
 * shell is involved. A function here that cannot do its job prints an error and exits. */
#pragma once

#include "tools/driver/options.h"

/* Writes the object file or the executable that the options ask for. */
void toolchain_build(Arena *arena, const Options *options, const Buffer *assembly);

/* Builds the program and replaces this process with it, so its exit status, signals and streams are
 * the command's. */
[[noreturn]] void toolchain_run(Arena *arena, const Options *options, const Buffer *assembly);
