/* Partial redundancy elimination (PRE): if a value is available on all but one of the edges into a
 * join, it is computed on that edge too, and a phi replaces the computation after the join.
 *
 *     while (...) { s = a[i] + a[i + 1]; i = i + 1; }
 *         =>     x = a[i];  while (...) { y = a[i + 1]; s = x + y; x = y; i = i + 1; }
 *
 * At a loop header, as here, the value is available on the back edge. No path gets longer: the
 * original is anticipated on the edge that receives the copy. After Morel and Renvoise, "Global
 * Optimization by Suppression of Partial Redundancies", 1979, but one join at a time. */
#include "ir/analysis/dominators.h"
#include "ir/cloner.h"
#include "opt/analysis/control/timers.h"
#include "opt/analysis/match.h"
#include "opt/utilities/available_value.h"
#include "opt/utilities/expression.h"

enum { MAX_PREDECESSORS = 4, MAX_COPY_DEPTH = 4, MAX_USES_SEARCHED = 32, NONE_MISSING = -1 };

/* A redundant instruction. It is erased last, since it may make another value available. */
typedef struct Replacement {
    Instr *old, *phi;
} Replacement;

typedef struct Eliminator {
    PassContext *context;
    const DominatorTree *tree;
    MemorySsa memory;
    const TimerRegions *timers;
    ARRAY(Replacement) replacements;
    int phi_budget; /* how many more phis the current join may receive */
} Eliminator;

/* ---- Inserting the missing copy ---- */

static bool can_copy_to_edge(const Value *value, const Block *join, int depth) {
    const Instr *instr = as_instr(value);
    if (!instr || instr->block != join || instr->opcode == OP_PHI) return true;
    if (!instr_is_pure(instr) || depth == 0) return false;
    FOR_EACH_OPERAND (operand, instr)
        if (!can_copy_to_edge(operand->value, join, depth - 1)) return false;
    return true;
}

static Value *copy_to_edge(Cloner *cloner, Builder *builder, const Instr *instr, int index) {
    FOR_EACH_OPERAND (operand, instr) {
        Value *value = value_translate_through_phis(operand->value, instr->block, index);
        if (!value)
            copy_to_edge(cloner, builder, as_instr(operand->value), index);
        else if (value != operand->value)
            cloner_substitute(cloner, operand->value, value);
    }
    return clone_instr(cloner, builder, instr);
}

/* A copy on a loop's back edge would execute as often as the original. */
static bool can_insert_on_edge(const Eliminator *eliminator, const Instr *instr, int index) {
    const Block *join = instr->block, *source = block_get_predecessor(join, index);
    const BlockOrder *order = eliminator->tree->order;
    if (order_get_rank(order, source) >= order_get_rank(order, join)) return false;
    FOR_EACH_OPERAND (operand, instr)
        if (!can_copy_to_edge(operand->value, join, MAX_COPY_DEPTH)) return false;
    return true;
}

/* `values` has one for each edge into the join but the missing one. */
static void replace_by_phi(Eliminator *eliminator, Instr *instr, Value **values, int missing) {
    Arena *scratch = eliminator->context->scratch;
    Block *join = instr->block;
    REMARK(eliminator->context, &instr->value, "replaced a %s redundant value by a phi",
           missing == NONE_MISSING ? "fully" : "partially");
    if (missing != NONE_MISSING) {
        Edge edge = join->predecessors.items[missing];
        Block *target = block_get_only_successor(edge.block)
                            ? edge.block
                            : block_split_edge(edge.block, edge.index, "edge");
        Cloner cloner = cloner_create(scratch, join->function);
        Builder builder = builder_before(target->last);
        builder.line = instr->line;
        values[missing] = copy_to_edge(&cloner, &builder, instr, missing);
    }
    Instr *phi = phi_create(join, instr->value.type, instr->value.name);
    for (int i = 0; i < phi->operand_count; i++) instr_set_operand(phi, i, values[i]);
    array_push(scratch, &eliminator->replacements, (Replacement){instr, phi});
    eliminator->phi_budget--;
}

/* ---- Loads ---- */

static bool may_be_accessed(MemorySsa *memory, const Location *location) {
    if (!memory->filter.word_count)
        FOR_EACH_BLOCK (block, memory->function)
            FOR_EACH_INSTR (instr, block)
                if (instr_get_address(instr) || instr->opcode == OP_MEMSET)
                    memory_record_access(memory, instr);
    return memory_may_have_recorded(memory, location);
}

static void eliminate_load(Eliminator *eliminator, Instr *load) {
    const Block *join = load->block;
    Availability available[MAX_PREDECESSORS];
    int missing = NONE_MISSING;
    /* Last first: that is usually a back edge, where the walk is short and must succeed. */
    for (int i = join->predecessors.count - 1; i >= 0; i--) {
        Location location = *memory_get_location(&eliminator->memory, load);
        if (!location_translate(&location, join, i)) return;
        if (may_be_accessed(&eliminator->memory, &location) &&
            memory_find_value(&eliminator->memory, &location, load->value.type,
                              block_get_predecessor(join, i)->last, &available[i]))
            continue;
        if (missing != NONE_MISSING || !can_insert_on_edge(eliminator, load, i)) return;
        missing = i;
    }
    if (!memory_is_unwritten_before(&eliminator->memory, load)) return;
    Value *values[MAX_PREDECESSORS];
    for (int i = 0; i < join->predecessors.count; i++)
        if (i != missing)
            values[i] = build_available_value(eliminator->context->scratch, &available[i],
                                              load->value.name);
    replace_by_phi(eliminator, load, values, missing);
}

/* ---- Arithmetic ---- */

static Value *find_on_edge(const Eliminator *eliminator, const Instr *instr, int index) {
    Value *left = value_translate_through_phis(instr_operand(instr, 0), instr->block, index);
    Value *right = value_translate_through_phis(instr_operand(instr, 1), instr->block, index);
    const Block *source = block_get_predecessor(instr->block, index);
    int searched = 0;
    FOR_EACH_USE (use, value_is_local(left) ? left : right) {
        Instr *other = use->user;
        if (++searched > MAX_USES_SEARCHED) break;
        if (other == instr || !expression_has_same_operation(other, instr)) continue;
        bool matches = opcode_has(instr->opcode, TRAIT_COMMUTATIVE)
                           ? match_other_operand(&other->value, instr->opcode, left) == right
                           : instr_operand(other, 0) == left && instr_operand(other, 1) == right;
        if (matches && block_dominates(eliminator->tree, other->block, source) &&
            !timer_may_separate(eliminator->timers, other, source->last))
            return &other->value;
    }
    return nullptr;
}

static void eliminate_arithmetic(Eliminator *eliminator, Instr *instr) {
    const Block *join = instr->block;
    FOR_EACH_OPERAND (operand, instr)
        if (!value_translate_through_phis(operand->value, join, 0)) return;
    Value *values[MAX_PREDECESSORS];
    int missing = NONE_MISSING;
    for (int i = 0; i < join->predecessors.count; i++) {
        values[i] = find_on_edge(eliminator, instr, i);
        if (values[i]) continue;
        if (missing != NONE_MISSING || !can_insert_on_edge(eliminator, instr, i)) return;
        missing = i;
    }
    replace_by_phi(eliminator, instr, values, missing);
}

/* ---- The pass ---- */

/* A phi takes a register and perhaps a move, so it must save more than one cheap instruction. */
static bool is_phi_profitable(const Instr *instr) {
    Opcode opcode = instr->opcode;
    return (opcode >= OP_MUL && opcode <= OP_UREM) || (opcode >= OP_FADD && opcode <= OP_FREM);
}

static bool is_simple_join(const Block *block) {
    if (block->predecessors.count < 2 || block->predecessors.count > MAX_PREDECESSORS) return false;
    for (int i = 1; i < block->predecessors.count; i++)
        for (int j = 0; j < i; j++)
            if (block_get_predecessor(block, i) == block_get_predecessor(block, j)) return false;
    return true;
}

void eliminate_partial_redundancy(PassContext *context, Function *function) {
    Eliminator eliminator = {.context = context,
                             .tree = function_get_dominators(function),
                             .memory = memory_ssa_create(context, function),
                             .timers = timer_regions_compute(context, function)};
    FOR_EACH (block, eliminator.tree->order->blocks) {
        if (!is_simple_join(block)) continue;
        eliminator.phi_budget = context->target->integer_registers / 3;
        /* After a call, which may never return, nothing is anticipated. */
        FOR_EACH_INSTR (instr, block) {
            if (instr->opcode == OP_CALL || eliminator.phi_budget == 0) break;
            if (instr->opcode == OP_LOAD)
                eliminate_load(&eliminator, instr);
            else if (is_phi_profitable(instr))
                eliminate_arithmetic(&eliminator, instr);
        }
    }
    FOR_EACH (replacement, eliminator.replacements)
        instr_replace(replacement.old, &replacement.phi->value);
}
