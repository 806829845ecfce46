/* Drawings for Graphviz's `dot`: one graph, with a cluster for each function. */
#pragma once

#include "ir/ir.h"

/* Each block with its instructions, and the edges between them. */
void graphviz_print_cfg(Buffer *out, Module *module);

/* Each block under its immediate dominator, with its dominance frontier. */
void graphviz_print_dominators(Buffer *out, Module *module);
