/* The text form of the IR: a subset of LLVM assembly with the same meaning. */
#pragma once

#include "ir/text/names.h"

/* A printed module opens with this comment, and then the version of the format. */
#define TEXT_SIGNATURE "; Weft IR, format "
enum { TEXT_VERSION = 2 };

/* A whole file, which ir/text/reader.h and LLVM both read. */
void module_print(Buffer *out, const Module *module);

/* The parts of a function, for a view that needs to know what each line represents. None of them
 * adds indentation, a comment or a newline. A switch is the one instruction of several lines. */
void function_print_header(Buffer *out, const LocalNames *names);
void instr_print(Buffer *out, const LocalNames *names, const Instr *instr);
void value_print(Buffer *out, const LocalNames *names, const Value *value);
