/* The verifier: checks every rule that passes and back ends rely on, in linear time.
 *
 * Each function returns whether the IR is valid. If it is not, it adds to `errors` a description,
 * ending in a newline, of the first error in each invalid function or global. */
#pragma once

#include "ir/ir.h"

enum { MAX_LANES = 64 }; /* in a vector */

[[nodiscard]] bool module_verify(Module *module, Buffer *errors);
[[nodiscard]] bool function_verify(Function *function, Buffer *errors);

/* For a caller that formats its own message. */
typedef struct VerifierError {
    const char *cause;  /* nullptr if there is no error */
    const Block *block; /* the location of the error, if known */
    const Instr *instr;
    bool is_printable; /* the function is well formed enough to print */
} VerifierError;

[[nodiscard]] VerifierError function_find_error(Arena *scratch, Function *function);

/* The type error in `instr`, or nullptr. It must have the correct number of operands. */
const char *instr_find_type_error(const Instr *instr);

/* Whether a value can have the type, and whether memory can. */
bool type_is_first_class(const Type *type);
bool type_is_storable(const Type *type);

/* Why the global is invalid; or nullptr. */
const char *global_find_error(const Module *module, const Global *global);
