/* Reduction recognition: collects the def-use chain of the accumulator, and checks that each
 * instruction on it either updates one partial result or selects among several. */
#include "opt/analysis/loops/reduction.h"

#include "support/fatal.h"

/* In instructions, between the load and the store of an update in memory. */
static constexpr int MAX_UPDATE_DISTANCE = 32;

/* The operation that the user applies to the accumulator in `use`, or OPCODE_COUNT. */
static Opcode get_update_opcode(const Use *use) {
    Opcode opcode = use->user->opcode;
    if (opcode == OP_SUB && use_get_index(use) == 0) return OP_ADD;
    return opcode_has(opcode, TRAIT_ASSOCIATIVE) ? opcode : OPCODE_COUNT;
}

/* The same for a float sum, which must apply each update to `initial` itself. */
static Opcode get_float_update_opcode(const Use *use, const Value *initial) {
    Opcode opcode = use->user->opcode;
    bool is_update = opcode == OP_FADD || (opcode == OP_FSUB && use_get_index(use) == 0);
    return is_update && use->value == initial ? opcode : OPCODE_COUNT;
}

/* If the only effect of `compare` is to choose between its own operands, as in `if (x > s) s = x`,
 * sets `opcode` to OP_SMIN or OP_SMAX and returns the phi that holds the result. */
static Instr *match_branching_min_max(const Instr *compare, Opcode *opcode) {
    Block *head = compare->block;
    if (compare->opcode != OP_ICMP || predicate_is_unsigned(compare->predicate) ||
        predicate_is_equality(compare->predicate) || head->last->opcode != OP_BRANCH ||
        !value_has_one_use(&compare->value) || compare->value.uses->user != head->last)
        return nullptr;
    for (int index = 0; index < 2; index++) {
        Block *arm = block_get_successor(head, index), *join = block_get_successor(head, !index);
        Instr *phi = join->first;
        if (arm->first->opcode != OP_JUMP || block_get_only_predecessor(arm) != head ||
            block_get_successor(arm, 0) != join || join->predecessors.count != 2 ||
            phi->opcode != OP_PHI || phi->next->opcode == OP_PHI)
            continue;
        Value *if_true = phi_get_incoming(phi, index == 0 ? arm : head);
        Value *if_false = phi_get_incoming(phi, index == 0 ? head : arm);
        bool selects_left = if_true == instr_operand(compare, 0);
        if (if_true != instr_operand(compare, !selects_left) ||
            if_false != instr_operand(compare, selects_left))
            return nullptr;
        *opcode = selects_left == !!(compare->predicate & OUTCOME_GREATER) ? OP_SMAX : OP_SMIN;
        return phi;
    }
    return nullptr;
}

static void add_to_chain(Arena *arena, Reduction *reduction, Value *value) {
    if (reduction_contains(reduction, value)) return;
    map_put(arena, &reduction->chain_set, value_get_key(value), value);
    array_push(arena, &reduction->chain, value);
}

static int count_chain_operands(const Reduction *reduction, const Instr *instr) {
    int count = 0;
    FOR_EACH_OPERAND (operand, instr) count += reduction_contains(reduction, operand->value);
    return count;
}

static bool match_chain(Arena *arena, Value *initial, ReductionScope *contains, const void *scope,
                        Reduction *reduction) {
    *reduction = (Reduction){.opcode = OPCODE_COUNT};
    Map updates = {}; /* by value id */
    add_to_chain(arena, reduction, initial);
    FOR_EACH (value, reduction->chain) {
        if (as_opcode(value, OP_ICMP))
            continue; /* of a minimum or maximum: only a branch uses it */
        FOR_EACH_USE (use, value) {
            Instr *user = use->user;
            if (!contains(scope, user)) continue;
            add_to_chain(arena, reduction, &user->value);
            if (user->opcode == OP_PHI || user->opcode == OP_SELECT) continue;
            Opcode opcode = type_is_floating(initial->type) ? get_float_update_opcode(use, initial)
                                                            : get_update_opcode(use);
            const Instr *phi = match_branching_min_max(user, &opcode);
            if (reduction->opcode == OPCODE_COUNT) reduction->opcode = opcode;
            if (opcode == OPCODE_COUNT || opcode != reduction->opcode) return false;
            map_put(arena, &updates, (uint64_t)user->value.id, user);
            if (phi && !contains(scope, phi)) return false;
            if (phi) map_put(arena, &updates, (uint64_t)phi->value.id, user);
        }
    }
    for (int i = 1; i < reduction->chain.count; i++) {
        const Instr *instr = as_instr(reduction->chain.items[i]);
        int expected_count = map_get(&updates, (uint64_t)instr->value.id) ? 1
                             : instr->opcode == OP_SELECT                 ? 2
                                                                          : instr->operand_count;
        if (count_chain_operands(reduction, instr) != expected_count) return false;
    }
    return reduction->opcode != OPCODE_COUNT;
}

bool reduction_match(Arena *arena, Value *initial, ReductionScope *contains, const void *scope,
                     Reduction *reduction) {
    return type_is_integer(initial->type) && initial->type != &type_i1 &&
           match_chain(arena, initial, contains, scope, reduction);
}

static bool is_in_loop(const void *loop, const Instr *instr) {
    return loop_contains(loop, instr->block);
}

bool reduction_match_phi(Arena *arena, const Loop *loop, Instr *phi, Reduction *reduction) {
    const Block *latch = loop_get_latch(loop);
    ASSERT(latch && phi->block == loop->header);
    return reduction_match(arena, &phi->value, is_in_loop, loop, reduction) &&
           reduction_contains(reduction, phi_get_incoming(phi, latch));
}

Opcode reduction_get_opcode(Arena *arena, const Loop *loop, Instr *phi) {
    Reduction reduction;
    return reduction_match_phi(arena, loop, phi, &reduction) ? reduction.opcode : OPCODE_COUNT;
}

Opcode reduction_get_ordered_opcode(Arena *arena, const Loop *loop, Instr *phi) {
    Reduction sum;
    bool is_sum = type_is_floating(phi->value.type) &&
                  match_chain(arena, &phi->value, is_in_loop, loop, &sum) &&
                  reduction_contains(&sum, phi_get_incoming(phi, loop_get_latch(loop)));
    return is_sum ? sum.opcode : OPCODE_COUNT;
}

Value *reduction_match_assignment(Arena *arena, const Loop *loop, Instr *phi,
                                  Reduction *reduction) {
    *reduction = (Reduction){.opcode = OPCODE_COUNT};
    add_to_chain(arena, reduction, &phi->value);
    FOR_EACH (value, reduction->chain)
        FOR_EACH_USE (use, value) {
            Instr *user = use->user;
            if (!loop_contains(loop, user->block) || user == phi) continue;
            if (user->opcode == OP_PHI ? user->block == loop->header : user->opcode != OP_SELECT)
                return nullptr;
            add_to_chain(arena, reduction, &user->value);
        }
    Value *assigned = nullptr;
    for (int i = 1; i < reduction->chain.count; i++) {
        const Instr *instr = as_instr(reduction->chain.items[i]);
        for (int index = instr->opcode == OP_SELECT; index < instr->operand_count; index++) {
            Value *operand = instr_operand(instr, index);
            if (reduction_contains(reduction, operand)) continue;
            if (assigned && assigned != operand) return nullptr;
            assigned = operand;
        }
    }
    return reduction_contains(reduction, phi_get_incoming(phi, loop_get_latch(loop))) ? assigned
                                                                                      : nullptr;
}

const Instr *reduction_match_store(const Instr *store, Opcode *opcode) {
    const Instr *update = as_instr(instr_operand(store, 0)), *load = store->previous;
    if (!update || !value_has_one_use(&update->value)) return nullptr;
    for (int i = 0; load && i < MAX_UPDATE_DISTANCE && !instr_may_write(load); i++) {
        if (load->opcode == OP_LOAD && instr_get_address(load) == instr_get_address(store)) {
            if (!value_has_one_use(&load->value) || load->value.uses->user != update) break;
            *opcode = get_update_opcode(load->value.uses);
            return *opcode == OPCODE_COUNT ? nullptr : load;
        }
        load = load->previous;
    }
    return nullptr;
}

Value *reduction_get_identity(Module *module, Opcode opcode, const Type *type) {
    int64_t min_value = INT64_MIN >> (64 - type_get_width(type));
    switch (opcode) {
    case OP_FADD: return constant_floating(module, type, -0.0);
    case OP_MUL: return constant_integer(module, type, 1);
    case OP_AND: return constant_integer(module, type, -1);
    case OP_SMIN: return constant_integer(module, type, ~min_value);
    case OP_SMAX: return constant_integer(module, type, min_value);
    default: return constant_zero(module, type);
    }
}
