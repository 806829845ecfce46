/* Linking modules, with the symbol resolution rules of object files. */
#pragma once

#include "ir/ir.h"
#include "support/diagnostics.h"

/* Copies everything in `other` into `module`, and resolves the names that they share. If two
 * definitions conflict, reports that against the diagnostics' current source, returns false and
 * changes nothing. `other` is left as it was, and may be freed. */
[[nodiscard]] bool module_link(Module *module, const Module *other, Diagnostics *diagnostics);

/* In LLVM's IR, a name that starts with the byte 1 stands for the rest of that name. This removes
 * that prefix, and merges a symbol with any declaration that then has its name. Returns nullptr, or
 * a symbol whose name would be empty, reserved or defined twice. */
const Value *module_resolve_literal_names(Module *module);

/* Where to report an error about the target triple of a module that has just been read. */
static inline Span module_get_triple_span(const Module *module) {
    int offset = module->target_triple_offset;
    return offset ? span_between(offset, offset + 1) : WHOLE_FILE;
}
