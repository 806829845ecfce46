/* What a printed instruction needs its module to declare. */
#pragma once

#include "ir/ir.h"

/* The metadata that instructions' flags refer to. */
#define METADATA_EMPTY "!0"
#define METADATA_LIKELY "!1"
#define METADATA_UNLIKELY "!2"

/* The declaration of the LLVM intrinsic that `instr` is printed as a call of. */
void intrinsic_print_declaration(Buffer *out, const Instr *instr);
