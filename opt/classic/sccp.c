/* Sparse conditional constant propagation (SCCP), from Wegman and Zadeck, "Constant Propagation
 * with Conditional Branches", 1991.
 *
 *     x = 1; while (...) { if (x != 1) x = 2; }  return x;       =>       return 1;
 *
 * Folding one instruction at a time cannot find that, since x is 1 only if the branch is not taken,
 * and the branch is not taken only if x is 1. So the analysis is optimistic. No edge is executable
 * at first, and each value starts at the top of this lattice:
 *
 *                top             no definition has been found executable
 *          ... -1  0  1 ...      always this constant
 *              bottom            not a constant
 *
 * A phi is the meet of its operands on executable edges, and a branch makes executable only the
 * edges that its condition allows. A value only moves down, so at most twice, and the fixed point
 * is reached in linear time. */
#include "ir/fold.h"
#include "opt/utilities/branches.h"

/* An element of the lattice: TOP, a constant, or BOTTOM. */
typedef Value *LatticeValue;

static const Value BOTTOM_MARKER = {.kind = VALUE_UNDEF}; /* so it matches no constant */
#define TOP nullptr
#define BOTTOM ((Value *)&BOTTOM_MARKER)

typedef struct Propagator {
    PassContext *context;
    LatticeValue *states; /* by value id */
    bool **executable; /* by block id, for each predecessor edge; nullptr until one is executable */
    BlockArray block_worklist; /* newly executable */
    InstrArray ssa_worklist;   /* newly lowered */
} Propagator;

/* The greatest lower bound. Constants are interned, so equal ones are the same pointer. */
static LatticeValue meet(LatticeValue a, LatticeValue b) {
    if (a == TOP) return b;
    return b == TOP || a == b ? a : BOTTOM;
}

static LatticeValue get_state(const Propagator *propagator, Value *value) {
    if (as_instr(value)) return propagator->states[value->id];
    return as_constant(value) ? value : BOTTOM;
}

static void lower_state(Propagator *propagator, Instr *instr, LatticeValue state) {
    LatticeValue *old = &propagator->states[instr->value.id], lowered = meet(*old, state);
    if (lowered == *old) return;
    *old = lowered;
    array_push(propagator->context->scratch, &propagator->ssa_worklist, instr);
}

static void mark_edge_executable(Propagator *propagator, const Block *block, int index) {
    Edge edge = block->successors.items[index];
    bool **executable = &propagator->executable[edge.block->id];
    if (!*executable) {
        *executable = NEW_ARRAY(propagator->context->scratch, bool, edge.block->predecessors.count);
        array_push(propagator->context->scratch, &propagator->block_worklist, edge.block);
    }
    if ((*executable)[edge.index]) return;
    (*executable)[edge.index] = true;
    FOR_EACH_PHI (phi, edge.block)
        lower_state(propagator, phi, get_state(propagator, instr_operand(phi, edge.index)));
}

static void visit_terminator(Propagator *propagator, Instr *terminator) {
    const Block *block = terminator->block;
    if (block->successors.count > 1) {
        LatticeValue condition = get_state(propagator, instr_operand(terminator, 0));
        if (condition == TOP) return;
        if (condition != BOTTOM) {
            mark_edge_executable(propagator, block,
                                 branch_get_successor_for(terminator, condition));
            return;
        }
    }
    for (int i = 0; i < block->successors.count; i++) mark_edge_executable(propagator, block, i);
}

static void visit_select(Propagator *propagator, Instr *select) {
    LatticeValue condition = get_state(propagator, instr_operand(select, 0));
    if (condition == TOP) return;
    if (!value_is_integer(condition, false))
        lower_state(propagator, select, get_state(propagator, instr_operand(select, 1)));
    if (!value_is_integer(condition, true))
        lower_state(propagator, select, get_state(propagator, instr_operand(select, 2)));
}

/* The transfer function. Zero absorbs even BOTTOM in a product or a conjunction. */
static LatticeValue evaluate_instr(const Propagator *propagator, const Instr *instr) {
    if (!opcode_is_evaluable(instr->opcode)) return BOTTOM;
    LatticeValue left = get_state(propagator, instr_operand(instr, 0));
    LatticeValue right = get_state(propagator, instr_operand(instr, instr->operand_count - 1));
    if (left == TOP || right == TOP) return TOP;
    if (instr->opcode == OP_MUL || instr->opcode == OP_AND) {
        if (value_is_integer(left, 0)) return left;
        if (value_is_integer(right, 0)) return right;
    }
    if (left == BOTTOM || right == BOTTOM) return BOTTOM;
    Value *folded = fold_operation(propagator->context->module, instr->opcode, instr->predicate,
                                   instr->value.type, left, right);
    return folded ? folded : BOTTOM;
}

static void visit_instr(Propagator *propagator, Instr *instr) {
    if (instr_is_terminator(instr))
        visit_terminator(propagator, instr);
    else if (instr->opcode == OP_SELECT)
        visit_select(propagator, instr);
    else if (instr->opcode != OP_PHI && propagator->states[instr->value.id] != BOTTOM)
        lower_state(propagator, instr, evaluate_instr(propagator, instr));
}

/* A phi meets only the operand that changed, however many it has. */
static void visit_users(Propagator *propagator, Instr *instr) {
    FOR_EACH_USE (use, &instr->value) {
        const bool *executable = propagator->executable[use->user->block->id];
        if (!executable) continue;
        if (use->user->opcode != OP_PHI)
            visit_instr(propagator, use->user);
        else if (executable[use_get_index(use)])
            lower_state(propagator, use->user, propagator->states[instr->value.id]);
    }
}

static void find_fixed_point(Propagator *propagator, Block *entry) {
    propagator->executable[entry->id] = NEW(propagator->context->scratch, bool);
    array_push(propagator->context->scratch, &propagator->block_worklist, entry);
    while (propagator->block_worklist.count) {
        Block *block = array_pop(&propagator->block_worklist);
        FOR_EACH_INSTR (instr, block) visit_instr(propagator, instr);
        while (propagator->ssa_worklist.count)
            visit_users(propagator, array_pop(&propagator->ssa_worklist));
    }
}

void propagate_constants(PassContext *context, Function *function) {
    Propagator propagator = {
        .context = context,
        .states = NEW_ARRAY(context->scratch, LatticeValue, function->value_count),
        .executable = NEW_ARRAY(context->scratch, bool *, function->block_count),
    };
    find_fixed_point(&propagator, function->entry);
    FOR_EACH_BLOCK (block, function) {
        FOR_EACH_INSTR (instr, block) {
            LatticeValue state = propagator.states[instr->value.id];
            if (state == TOP || state == BOTTOM) continue;
            if (instr->opcode == OP_PHI)
                REMARK(context, &instr->value, "'%s' is the same constant on every executable path",
                       instr->value.name ? instr->value.name : "a variable");
            instr_replace(instr, state);
        }
    }
    FOR_EACH_BLOCK (block, function)
        if (propagator.executable[block->id]) branch_fold(context, block);
}
