/* The dependences between the instructions of a region: a part of a block without calls. */
#pragma once

#include "backend/mir/machine.h"

/* What an instruction accesses: `size` bytes at `offset` from `base`, within `object`. */
typedef struct NodeAccess {
    const Value *base;   /* nullptr if nothing is known */
    const Value *object; /* a global or an alloca; nullptr if it may be any */
    int64_t offset, size;
} NodeAccess;

typedef struct DependenceNode {
    MachineInstr *instr; /* its `position` is the index of this node */
    /* The nodes that must stay above it. The first `operand_count` define its operands. */
    IntArray predecessors;
    int operand_count;
    int successor_count; /* of the nodes that must stay below it */
    NodeAccess access;
} DependenceNode;

typedef struct DependenceGraph {
    MachineFunction *function;
    DependenceNode *nodes; /* in their original order */
    int node_count;
} DependenceGraph;

/* The node of the instruction that defines `id`, or -1 if that is outside the region. */
static inline int graph_find_definition(const DependenceGraph *graph, Register id) {
    const MachineInstr *definition = machine_get_register(graph->function, id)->definition;
    int index = definition->position;
    return index < graph->node_count && graph->nodes[index].instr == definition ? index : -1;
}

/* Adds the edges to nodes that have none yet. Unless it `compares_addresses`, which takes time
 * quadratic in the size of the region, every store conflicts with every other access. */
void graph_add_dependences(DependenceGraph *graph, bool compares_addresses);
