/* Global value numbering (GVN): replaces each computation by an equal one that dominates it.
 *
 *     a[i] = x + y;                          t = x + y; a[i] = t;
 *     if (c) b = a[i] * (y + x);     =>      if (c) b = t * t;
 *
 * One walk down the dominator tree simplifies each instruction, and then looks for its leader, an
 * equal instruction above it (Briggs, Cooper and Simpson, "Value Numbering", 1997). The leader has
 * always executed, on the same operands. For a load or a read-only call, Memory SSA must also show
 * that no write intervenes on any path. No call or arithmetic is reused across a timer.
 *
 * Constant branches are folded in the same walk, so each step sees what earlier ones exposed. */
#include "ir/analysis/dominators.h"
#include "ir/cloner.h"
#include "opt/analysis/control/timers.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/effects.h"
#include "opt/analysis/memory/memory_ssa.h"
#include "opt/classic/simplify.h"
#include "opt/utilities/available_value.h"
#include "opt/utilities/branches.h"
#include "opt/utilities/expression.h"

enum { MAX_SEARCHED_USES = 12 };

/* A condition has the value `truth` in every block that `scope` dominates. */
typedef struct KnownCondition {
    const Block *scope;
    bool truth;
} KnownCondition;

typedef struct Numbering {
    PassContext *context;
    const DominatorTree *tree;
    /* By hash, the latest instruction to compute each expression whose operands have many uses. One
     * that does not dominate the current block dominates no later one, so it can be overwritten. */
    Map leaders;
    KnownCondition *conditions; /* by the condition's id */
    int condition_count;
    MemorySsa memory;
    const TimerRegions *timers;
} Numbering;

/* ---- Conditions ---- */

static void record_branch_condition(Numbering *numbering, const Block *block) {
    const Block *predecessor = block_get_only_predecessor(block);
    if (!predecessor || predecessor->last->opcode != OP_BRANCH) return;
    const Value *condition = instr_operand(predecessor->last, 0);
    if (value_is_local(condition) && condition->id < numbering->condition_count)
        numbering->conditions[condition->id] =
            (KnownCondition){block, block->predecessors.items[0].index == 0};
}

static bool has_condition_operand(const Instr *instr) {
    return instr->operand_count && instr_operand(instr, 0)->type == &type_i1 &&
           instr->opcode != OP_PHI;
}

static void propagate_conditions(Numbering *numbering, Instr *instr) {
    FOR_EACH_OPERAND (operand, instr) {
        const Value *value = operand->value;
        if (!value_is_local(value) || value->id >= numbering->condition_count) continue;
        KnownCondition known = numbering->conditions[value->id];
        if (known.scope && block_dominates(numbering->tree, known.scope, instr->block))
            use_set(operand, constant_bool(numbering->context->module, known.truth));
    }
}

/* Rotation leaves such a phi where a loop's condition is tested again after the loop. */
static void propagate_edge_conditions(Instr *phi) {
    for (int i = 0; i < phi->operand_count; i++) {
        Edge edge = phi_get_deciding_edge(phi, i);
        const Instr *branch = edge.block->last;
        if (branch->opcode == OP_BRANCH && instr_operand(branch, 0) == instr_operand(phi, i) &&
            value_is_local(instr_operand(phi, i)))
            instr_set_operand(phi, i, constant_bool(instr_get_module(phi), edge.index == 0));
    }
}

/* ---- Expressions ---- */

static bool crosses_timer(const Numbering *numbering, const Instr *leader, const Instr *instr) {
    return (instr->opcode == OP_CALL || opcode_has(instr->opcode, TRAIT_ARITHMETIC)) &&
           timer_may_separate(numbering->timers, leader, instr);
}

static bool is_usable_leader(const Numbering *numbering, const Instr *leader, const Instr *instr) {
    return leader && leader != instr && !instr_is_erased(leader) &&
           block_dominates(numbering->tree, leader->block, instr->block) &&
           expression_equals(leader, instr) && !crosses_timer(numbering, leader, instr);
}

static bool has_few_uses(const Value *value) {
    if (!value_is_local(value)) return false;
    int count = 0;
    for (const Use *use = value->uses; use; use = use->next)
        if (++count > MAX_SEARCHED_USES) return false;
    return true;
}

static Value *use_leader(Instr *leader, const Instr *instr) {
    expression_merge_flags(leader, instr);
    return &leader->value;
}

/* Returns an earlier instruction that is the same expression, or makes this one the leader. */
static Value *find_by_hash(Numbering *numbering, Instr *instr, bool reads_memory) {
    uint64_t hash = expression_get_hash(instr);
    Instr *leader = map_get(&numbering->leaders, hash);
    if (is_usable_leader(numbering, leader, instr) &&
        (!reads_memory || memory_is_same_for_calls(&numbering->memory, leader, instr)))
        return use_leader(leader, instr);
    map_put(numbering->context->scratch, &numbering->leaders, hash, instr);
    return nullptr;
}

static Value *find_among_users(const Numbering *numbering, Instr *instr, const Value *operand) {
    for (const Use *use = operand->uses; use; use = use->next) {
        Instr *other = use->user;
        if (other->opcode == instr->opcode && other != instr && expression_equals(other, instr) &&
            value_dominates(numbering->tree, &other->value, instr) &&
            !crosses_timer(numbering, other, instr))
            return use_leader(other, instr);
    }
    return nullptr;
}

/* For an instruction that reads no memory. An equal one would use the same operands, and looking
 * through an operand's few users is much cheaper than hashing. */
static Value *find_leader(Numbering *numbering, Instr *instr) {
    FOR_EACH_OPERAND (operand, instr)
        if (value_has_one_use(operand->value)) return nullptr;
    FOR_EACH_OPERAND (operand, instr)
        if (has_few_uses(operand->value)) return find_among_users(numbering, instr, operand->value);
    return find_by_hash(numbering, instr, false);
}

static Value *number_call(Numbering *numbering, Instr *call) {
    if (call->value.type == &type_void || instr_is_external_call(call)) return nullptr;
    const FunctionEffects *summary = call_get_effects(module_get_effects(numbering->context), call);
    if (!effects_are_read_only(summary)) return nullptr;
    Value *earlier = effects_read_memory(summary) ? find_by_hash(numbering, call, true)
                                                  : find_leader(numbering, call);
    if (earlier)
        REMARK(numbering->context, &call->value, "reused the result of the same call on line %d",
               as_instr(earlier)->line);
    return earlier;
}

/* phi [i + 1, i + 1] => i + 1, as when a loop increments both before a `continue` and at its end */
static Value *merge_incoming_expressions(Numbering *numbering, Instr *phi) {
    Instr *first = as_instr(instr_operand(phi, 0));
    if (!first || !opcode_has(first->opcode, TRAIT_ARITHMETIC)) return nullptr;
    Value *counter;
    int64_t step;
    bool is_step = match_with_integer(&first->value, OP_ADD, &counter, &step);
    FOR_EACH_OPERAND (operand, phi) {
        const Instr *other = as_instr(operand->value);
        if (!other || !expression_equals(first, other)) return nullptr;
        if (!is_step && !value_has_one_use(operand->value)) return nullptr;
    }
    if (instr_may_trap(first)) return nullptr;
    Cloner cloner = cloner_create(numbering->context->scratch, phi->block->function);
    Builder builder = builder_after(phi);
    return clone_instr(&cloner, &builder, first);
}

/* ---- Memory ---- */

static Value *number_access(Numbering *numbering, Instr *access) {
    MemorySsa *memory = &numbering->memory;
    if (!memory_record_access(memory, access) || access->opcode == OP_MEMSET) return nullptr;
    /* Only a constant, or a value loaded from the address, is likely to be in memory already. */
    const Value *stored = instr_operand(access, 0);
    if (access->opcode == OP_STORE && !as_constant(stored) &&
        match_first_operand(stored, OP_LOAD) != instr_get_address(access))
        return nullptr;
    Availability available;
    if (!memory_find_value(memory, memory_get_location(memory, access),
                           instr_get_accessed_type(access), access, &available))
        return nullptr;
    if (access->opcode == OP_LOAD) {
        REMARK(numbering->context, &access->value, "removed a load: its value is available");
        return build_available_value(numbering->context->scratch, &available, access->value.name);
    }
    if (available.value == stored) {
        REMARK(numbering->context, &access->value,
               "removed a store: memory has that value already");
        instr_erase(access);
    }
    return nullptr;
}

/* ---- The walk ---- */

static Value *find_replacement(Numbering *numbering, Instr *instr) {
    if (has_condition_operand(instr)) propagate_conditions(numbering, instr);
    if (instr->opcode == OP_PHI && instr->value.type == &type_i1) propagate_edge_conditions(instr);
    Value *value = simplify_instr(instr);
    if (value) return value;
    switch (instr->opcode) {
    case OP_LOAD:
    case OP_STORE:
    case OP_MEMSET: return number_access(numbering, instr);
    case OP_CALL: return number_call(numbering, instr);
    case OP_PHI:
        value = find_leader(numbering, instr);
        return value ? value : merge_incoming_expressions(numbering, instr);
    default: return instr_is_pure(instr) ? find_leader(numbering, instr) : nullptr;
    }
}

/* Returns the next instruction to visit, which may be one that simplifying has just built. */
static Instr *visit_instr(Numbering *numbering, Instr *instr) {
    Instr *next = instr->next, *previous = instr->previous;
    if (!instr_is_dead(instr)) {
        Value *replacement = find_replacement(numbering, instr);
        if (!replacement || replacement == &instr->value) return next;
        value_replace_uses(&instr->value, replacement);
        if (instr->opcode == OP_PHI)
            next = instr->next;
        else if (instr->opcode != OP_LOAD)
            next = previous ? previous->next : instr->block->first;
    }
    if (instr->opcode == OP_CALL)
        instr_erase(instr);
    else
        instr_erase_if_dead(numbering->context->scratch, instr);
    while (instr_is_erased(next)) next = next->next;
    return next;
}

/* Whether folding has removed every incoming edge other than back edges. */
static bool is_unreachable(const Numbering *numbering, const Block *block) {
    FOR_EACH_PREDECESSOR (predecessor, block)
        if (!block_dominates(numbering->tree, block, predecessor)) return false;
    return block != block->function->entry;
}

/* If not, `block` may be in an unreachable irreducible cycle, where a value can be defined in terms
 * of itself and simplification would not terminate. */
static bool has_forward_predecessor(const Numbering *numbering, const Block *block) {
    const BlockOrder *order = numbering->tree->order;
    FOR_EACH_PREDECESSOR (predecessor, block)
        if (order_get_rank(order, predecessor) < order_get_rank(order, block)) return true;
    return block == block->function->entry;
}

void number_values(PassContext *context, Function *function) {
    Numbering numbering = {.context = context,
                           .tree = function_get_dominators(function),
                           .memory = memory_ssa_create(context, function),
                           .timers = timer_regions_compute(context, function)};
    const DominatorTree *tree = numbering.tree;
    numbering.memory.order = tree->order;
    numbering.condition_count = function->value_count;
    numbering.conditions = NEW_ARRAY(context->scratch, KnownCondition, function->value_count);
    for (int index = 0; index < tree->preorder.count;) {
        Block *block = tree->preorder.items[index];
        if (is_unreachable(&numbering, block)) {
            for (int end = index + tree->nodes[block->id].size; index < end; index++)
                block_erase(tree->preorder.items[index]);
            continue;
        }
        if (!has_forward_predecessor(&numbering, block)) return;
        record_branch_condition(&numbering, block);
        for (Instr *instr = block->first; instr != block->last;)
            instr = visit_instr(&numbering, instr);
        if (has_condition_operand(block->last)) propagate_conditions(&numbering, block->last);
        branch_fold(context, block);
        index++;
    }
}
