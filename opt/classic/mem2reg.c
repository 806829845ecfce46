/* SSA construction: promotes local variables from memory to SSA values.
 *
 *     store 1, x                                  if (c) ...
 *     if (c) store 2, x               =>          x = phi [1, before], [2, then]
 *     return load x                               return x
 *
 * This is legal for an alloca that is only loaded and stored whole: nothing else can access it.
 *
 * The algorithm is that of Cytron and others, "Efficiently Computing Static Single Assignment Form
 * and the Control Dependence Graph", 1991. Two values of a variable first meet in the dominance
 * frontier of a block that assigns it, so that is where phis go; a phi is itself an assignment, so
 * the rule is iterated. The form is pruned: there is no phi where the variable is dead. Then one
 * walk down the dominator tree replaces each load with the nearest assignment above it. */
#include "opt/classic/variable_liveness.h"
#include "opt/pass.h"

typedef struct Variable {
    Instr *alloca;
    InstrArray assignments;   /* one for each block that stores to it, and later its phis */
    InstrArray exposed_loads; /* of a value that was assigned before their block began */
    const Block *last_seen;   /* while those two are collected */
    Value *current;           /* during renaming */
} Variable;

/* A variable's earlier value, to be restored when renaming leaves the block that replaced it. */
typedef struct Shadowed {
    Variable *variable;
    Value *value;
    const Block *block; /* the block whose assignment hid the value */
} Shadowed;

typedef struct Promoter {
    PassContext *context;
    const DominatorTree *tree;
    BlockArray *frontiers;
    VariableLiveness *liveness;
    const Variable **last_phi; /* by block id: the last variable that got a phi there */
    ARRAY(Variable *) variables;
    ARRAY(Variable *) variable_by_id; /* by value id, for an alloca or a new phi */
    ARRAY(Shadowed) shadowed;
} Promoter;

static bool is_promotable(const Instr *alloca) {
    if (!type_is_scalar(type_get_lane(alloca->detail))) return false;
    FOR_EACH_USE (use, &alloca->value) {
        const Instr *user = use->user;
        bool is_access =
            user->opcode == OP_LOAD || (user->opcode == OP_STORE && use_get_index(use) == 1);
        if (!is_access || instr_get_accessed_type(user) != alloca->detail) return false;
    }
    return true;
}

static Variable *get_variable(const Promoter *promoter, const Value *value) {
    if (!value || !as_instr(value) || value->id >= promoter->variable_by_id.count) return nullptr;
    return promoter->variable_by_id.items[value->id];
}

static void set_variable(Promoter *promoter, const Instr *instr, Variable *variable) {
    while (promoter->variable_by_id.count <= instr->value.id)
        array_push(promoter->context->scratch, &promoter->variable_by_id, nullptr);
    promoter->variable_by_id.items[instr->value.id] = variable;
}

static Variable *get_accessed_variable(const Promoter *promoter, const Instr *instr) {
    const Value *address = instr_get_address(instr);
    return address && as_opcode(address, OP_ALLOCA) ? get_variable(promoter, address) : nullptr;
}

static void find_variables(Promoter *promoter, const Function *function) {
    Arena *scratch = promoter->context->scratch;
    FOR_EACH_INSTR (instr, function->entry) {
        if (instr->opcode != OP_ALLOCA || !is_promotable(instr)) continue;
        Variable *variable = NEW(scratch, Variable);
        variable->alloca = instr;
        variable->current = constant_undef(function->module, instr->detail);
        array_push(scratch, &promoter->variables, variable);
        set_variable(promoter, instr, variable);
    }
}

static void scan_accesses(Promoter *promoter, const Block *block) {
    Arena *scratch = promoter->context->scratch;
    FOR_EACH_INSTR (instr, block) {
        Variable *variable = get_accessed_variable(promoter, instr);
        if (!variable) continue;
        InstrArray *assignments = &variable->assignments;
        if (instr->opcode == OP_LOAD) {
            if (variable->last_seen != block) array_push(scratch, &variable->exposed_loads, instr);
        } else if (!assignments->count || array_last(assignments)->block != block) {
            array_push(scratch, assignments, instr);
        } else {
            array_last(assignments) = instr;
        }
        variable->last_seen = block;
    }
}

/* ---- Placing phis ---- */

static void explain_phi(const Promoter *promoter, const Instr *phi, const Instr *cause) {
    REMARK(promoter->context, &phi->value,
           "placed a phi for '%s' in %s: %s %s (line %d), and this block is in its dominance "
           "frontier, as it can be reached both through that block and around it; line %d reads "
           "the merged value",
           phi->value.name ? phi->value.name : "a variable",
           phi->block->name ? phi->block->name : "a join",
           cause->block->name ? cause->block->name : "a block",
           cause->opcode == OP_PHI ? "has a phi for it" : "assigns it", cause->line,
           liveness_get_load(promoter->liveness, phi->block)->line);
}

/* Each new phi joins the list of assignments that is being walked, which iterates the frontier. */
static void place_phis(Promoter *promoter, Variable *variable) {
    if (!variable->exposed_loads.count || !variable->assignments.count) return;
    liveness_compute(promoter->liveness, variable->assignments, variable->exposed_loads);
    FOR_EACH (assignment, variable->assignments) {
        FOR_EACH (join, promoter->frontiers[assignment->block->id]) {
            if (promoter->last_phi[join->id] == variable) continue;
            if (!liveness_get_load(promoter->liveness, join)) continue;
            promoter->last_phi[join->id] = variable;
            Instr *phi = phi_create(join, variable->alloca->detail, variable->alloca->value.name);
            set_variable(promoter, phi, variable);
            array_push(promoter->context->scratch, &variable->assignments, phi);
            explain_phi(promoter, phi, assignment);
        }
    }
}

/* ---- Renaming ---- */

static void assign_variable(Promoter *promoter, Variable *variable, Value *value,
                            const Block *block) {
    array_push(promoter->context->scratch, &promoter->shadowed,
               (Shadowed){.variable = variable, .value = variable->current, .block = block});
    variable->current = value;
    if (as_instr(value) && !value->name) value->name = variable->alloca->value.name;
}

/* Undoes the assignments of the blocks that the walk has left, which do not dominate `block`. */
static void enter_scope(Promoter *promoter, const Block *block) {
    while (promoter->shadowed.count &&
           !block_dominates(promoter->tree, array_last(&promoter->shadowed).block, block)) {
        Shadowed shadowed = array_pop(&promoter->shadowed);
        shadowed.variable->current = shadowed.value;
    }
}

static void rename_in_block(Promoter *promoter, Block *block) {
    enter_scope(promoter, block);
    FOR_EACH_INSTR (instr, block) {
        Variable *variable = instr->opcode == OP_PHI ? get_variable(promoter, &instr->value)
                                                     : get_accessed_variable(promoter, instr);
        if (!variable) continue;
        if (instr->opcode == OP_PHI) {
            assign_variable(promoter, variable, &instr->value, block);
        } else if (instr->opcode == OP_LOAD) {
            instr_replace(instr, variable->current);
        } else {
            assign_variable(promoter, variable, instr_operand(instr, 0), block);
            instr_erase(instr);
        }
    }
    FOR_EACH (edge, block->successors) {
        FOR_EACH_PHI (phi, edge.block) {
            Variable *variable = get_variable(promoter, &phi->value);
            if (variable) instr_set_operand(phi, edge.index, variable->current);
        }
    }
}

void promote_allocas(PassContext *context, Function *function) {
    Promoter promoter = {.context = context};
    find_variables(&promoter, function);
    if (!promoter.variables.count) return;
    promoter.tree = function_get_dominators(function);
    promoter.frontiers = compute_dominance_frontiers(context->scratch, promoter.tree);
    promoter.liveness = liveness_create(context->scratch, promoter.tree, promoter.frontiers);
    promoter.last_phi = NEW_ARRAY(context->scratch, const Variable *, function->block_count);

    FOR_EACH_BLOCK (block, function) scan_accesses(&promoter, block);
    FOR_EACH (variable, promoter.variables) place_phis(&promoter, variable);
    FOR_EACH (block, promoter.tree->preorder) rename_in_block(&promoter, block);
    FOR_EACH (variable, promoter.variables) instr_erase(variable->alloca);
}
