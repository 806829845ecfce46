/* Tests subscripts at the start of a chain of flags, so that merge-conditions can prove its loads
 * safe to speculate.
 *
 *     if (!a[i] && !b[i + j]) ...    =>    if (unsigned(i + j) < LENGTH_OF_B && !a[i] && !b[i + j])
 * ...
 *
 * The chain continues only if it executes every load, and SysY requires the subscripts of an
 * executed load to be in range. So if one is not, the chain would have exited, and it has no side
 * effect for the earlier exit to skip. The new branch is predictable, unlike those it lets merge.
 */
#include <math.h>

#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/analysis/cost/branch_cost.h"
#include "opt/analysis/memory/alias.h"
#include "opt/branches/chains.h"
#include "opt/utilities/speculation.h"

enum { MAX_LINKS = 4, MAX_LINK_SLOTS = 16, MAX_ADDRESS_DEPTH = 4, GUARD_SLOTS = 3 };

typedef struct Guard {
    Instr *branch; /* the first of the chain */
    int next_index;
    Value *address;
    Subscript subscript;
} Guard;

typedef struct Planner {
    PassContext *context;
    const LoopForest *forest;
    ARRAY(Guard) guards;
} Planner;

/* Whether `value` is available at the end of `block`, or can be computed there without a load. */
static bool can_hoist(const Planner *planner, const Value *value, const Block *block, int depth) {
    if (value_dominates(planner->forest->dominators, value, block->last)) return true;
    const Instr *instr = as_instr(value);
    if (!depth || instr->opcode == OP_PHI || !instr_is_pure(instr) ||
        !instr_can_speculate(planner->context, instr, block))
        return false;
    FOR_EACH_OPERAND (operand, instr)
        if (!can_hoist(planner, operand->value, block, depth - 1)) return false;
    return true;
}

/* Plans the guards that make `instr` safe at the end of first.block. Returns whether they do. */
static bool plan_load(Planner *planner, Link first, const Instr *instr) {
    const Instr *address =
        instr->opcode == OP_LOAD ? as_opcode(instr_get_address(instr), OP_ADDRESS) : nullptr;
    if (!address || !(address->flags & FLAG_SUBSCRIPTS_IN_RANGE) ||
        !object_is_named(instr_operand(address, 0)) ||
        !can_hoist(planner, &address->value, first.block, MAX_ADDRESS_DEPTH))
        return false;
    Ranges *ranges = function_get_ranges(planner->context, first.block->function);
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        if (as_constant(subscript.index) ||
            range_is_within(range_get_at(ranges, subscript.index, first.block), 0,
                            subscript.extent - 1))
            continue;
        if (subscript.extent <= 0 || subscript.extent > INT32_MAX ||
            subscript.index->type != &type_i32)
            return false;
        array_push(
            planner->context->scratch, &planner->guards,
            (Guard){first.block->last, first.next_index, instr_get_address(instr), subscript});
    }
    return true;
}

static bool plan_link(Planner *planner, Link first, Link link) {
    for (const Instr *instr = link.block->first; instr != link.block->last; instr = instr->next)
        if (!instr_can_speculate(planner->context, instr, first.block) &&
            !plan_load(planner, first, instr))
            return false;
    return true;
}

/* Plans the longest prefix that is profitable to merge, and marks its blocks in `is_merged`. */
static void plan_chain(Planner *planner, Link first, bool *is_merged) {
    const TargetCosts *target = planner->context->target;
    int guards_before = planner->guards.count;
    double slots = 0;
    Link last = first, link;
    for (int i = 0; i < MAX_LINKS && find_next_link(last, &link) && match_clear_flags(link); i++) {
        int guard_count = planner->guards.count;
        slots += block_get_slots(target, link.block, MAX_LINK_SLOTS);
        if (isinf(slots) || !plan_link(planner, first, link) ||
            !speculation_is_profitable(target, planner->forest, first.block->last, slots,
                                       GUARD_SLOTS * (planner->guards.count - guards_before), 1)) {
            planner->guards.count = guard_count;
            break;
        }
        last = link;
        is_merged[link.block->id] = true;
    }
}

static void hoist_value(const DominatorTree *tree, Value *value, Instr *branch) {
    if (value_dominates(tree, value, branch)) return;
    FOR_EACH_OPERAND (operand, as_instr(value)) hoist_value(tree, operand->value, branch);
    instr_move_before(as_instr(value), branch);
}

static void insert_guard(PassContext *context, Guard guard) {
    REMARK(context, &guard.branch->value, "tested a subscript before this chain of conditions");
    Block *head = guard.branch->block, *rest = block_split_before(guard.branch, "in.range");
    Block *exit = block_get_successor(rest, 1 - guard.next_index);
    Builder builder = builder_before(head->last);
    Value *extent = constant_i32(builder.module, (int32_t)guard.subscript.extent);
    Value *is_outside = build_compare(&builder, ICMP_UGE, guard.subscript.index, extent);
    block_add_branch(head, is_outside, exit)->flags |= FLAG_UNLIKELY | FLAG_SPECULATIVE;
    phis_copy_incoming(exit, rest, head);
}

/* All guards are planned before any is inserted, since a new edge invalidates the analyses. */
void guard_subscripts(PassContext *context, Function *function) {
    if (!function->entry->next) return;
    Planner planner = {.context = context, .forest = function_get_loops(function)};
    bool *is_merged = NEW_ARRAY(context->scratch, bool, function->block_count);
    FOR_EACH (block, planner.forest->dominators->order->blocks) {
        for (int i = 0; i < 2 && block->last->opcode == OP_BRANCH && !is_merged[block->id]; i++)
            if (match_clear_flags((Link){block, i}))
                plan_chain(&planner, (Link){block, i}, is_merged);
    }
    FOR_EACH (guard, planner.guards)
        hoist_value(planner.forest->dominators, guard.address, guard.branch);
    FOR_EACH (guard, planner.guards) insert_guard(context, guard);
}
