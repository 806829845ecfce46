/* Reading the text form: what ir/text/printer.h writes, and the plain LLVM assembly of tutorials
 * and of `clang -O0 -S -emit-llvm`. docs/ir.md lists what that includes. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

/* A verified module that does not refer to `source`; or nullptr, after reporting one error. */
Module *module_read_text(Source *source, Diagnostics *diagnostics);
