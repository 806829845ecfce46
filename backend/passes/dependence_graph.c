/* An instruction stays after its operands. One that accesses memory or may trap keeps its order
 * with each store, unless the two are in different objects, or at disjoint offsets from one
 * pointer. */
#include "backend/passes/dependence_graph.h"

#include "ir/analysis/origins.h"

enum { ORDERED_EFFECTS = EFFECT_LOADS | EFFECT_STORES | EFFECT_MAY_TRAP, OFFSET_BITS = 32 };

static NodeAccess describe_access(const Instr *source) {
    NodeAccess access = {.base = instr_get_address(source),
                         .size = instr_get_accessed_type(source)->size};
    const Instr *address = as_opcode(access.base, OP_ADDRESS);
    int64_t offset;
    if (address && address_get_constant_offset(address, &offset) &&
        fits_signed(offset, OFFSET_BITS)) {
        access.base = instr_operand(address, 0);
        access.offset = offset;
    }
    Origins origins = pointer_get_origins(access.base);
    if (!origins.is_incomplete && origins.count == 1 &&
        (as_global(origins.items[0]) || as_opcode(origins.items[0], OP_ALLOCA)))
        access.object = origins.items[0];
    return access;
}

static bool accesses_may_overlap(const NodeAccess *a, const NodeAccess *b) {
    if (a->base && a->base == b->base)
        return a->offset < b->offset + b->size && b->offset < a->offset + a->size;
    return !a->object || !b->object || a->object == b->object;
}

static void add_dependence(DependenceGraph *graph, int above, int below) {
    array_push(graph->function->scratch, &graph->nodes[below].predecessors, above);
    graph->nodes[above].successor_count++;
}

/* `barrier` is the last store that conflicts with everything, so no earlier node needs an edge. */
static void add_memory_dependences(DependenceGraph *graph, int index, int barrier, int last_store) {
    const DependenceNode *node = &graph->nodes[index];
    bool is_store = node->instr->effects & EFFECT_STORES;
    for (int above = is_store ? index - 1 : last_store; above >= MAX(barrier, 0); above--) {
        const DependenceNode *other = &graph->nodes[above];
        if ((other->instr->effects & (is_store ? ORDERED_EFFECTS : EFFECT_STORES)) &&
            accesses_may_overlap(&node->access, &other->access))
            add_dependence(graph, above, index);
    }
}

void graph_add_dependences(DependenceGraph *graph, bool compares_addresses) {
    int barrier = -1, last_store = -1;
    for (int index = 0; index < graph->node_count; index++) {
        DependenceNode *node = &graph->nodes[index];
        FOR_EACH_MACHINE_OPERAND (operand, node->instr) {
            if (!operand_is_virtual(operand) || operand_is_written(operand)) continue;
            int definition = graph_find_definition(graph, operand->id);
            if (definition >= 0) add_dependence(graph, definition, index);
        }
        node->operand_count = node->predecessors.count;
        if (!(node->instr->effects & ORDERED_EFFECTS)) continue;
        if (compares_addresses && node->instr->access)
            node->access = describe_access(node->instr->access);
        add_memory_dependences(graph, index, barrier, last_store);
        if (!(node->instr->effects & EFFECT_STORES)) continue;
        last_store = index;
        if (!node->access.base) barrier = index;
    }
}
