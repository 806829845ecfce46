/* Reads the input files. */
#pragma once

#include "support/diagnostics.h"
#include "tools/driver/options.h"

typedef struct Input {
    Source source; /* of the first file; the others are not kept */
    Diagnostics diagnostics;
} Input;

/* Reads the first file's bytes, or prints an error and exits. */
void input_open(Input *input, const Options *options);

/* One module that holds all the files, in whatever form each came. nullptr after an error. */
Module *input_to_module(Input *input, const Options *options);
