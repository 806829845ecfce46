#include "opt/analysis/cost/instr_cost.h"

#include "opt/analysis/control/call_graph.h"
#include "opt/analysis/match.h"

/* In slots. */
enum { EXTERNAL_CALL = 20, BRANCHING_SELECT = 64, MASKED_STORE = 10 };
enum { RECIPROCAL_DIVISION = 4, VECTOR_CONSTANT_DIVISION = 9, VECTOR_DIVISION = 24 };

/* Whether `value` is `old OPCODE x`, where masking x to zero gives `old`. */
static bool is_maskable_update(const Value *value, const Value *old) {
    return value_has_one_use(value) &&
           (match_first_operand(value, OP_SUB) == old || match_other_operand(value, OP_ADD, old) ||
            match_other_operand(value, OP_OR, old) || match_other_operand(value, OP_XOR, old));
}

static bool is_increment(const Value *value, const Value *old) {
    const Value *step = match_other_operand(value, OP_ADD, old);
    return step && value_is_integer(step, 1) && value_has_one_use(value);
}

/* Without a select instruction, the condition becomes a mask: b ^ ((a ^ b) & mask). */
int select_get_slots(const TargetCosts *target, const Value *condition, const Value *a,
                     const Value *b) {
    if (a == b) return 0;
    if (type_is_floating(a->type)) return target->has_select ? 3 : BRANCHING_SELECT;
    bool is_min_max = match_other_operand(condition, OP_ICMP, a) == b &&
                      !predicate_is_equality(as_instr(condition)->predicate);
    int64_t j, k;
    if (is_min_max && target->has_min_max) return 0;
    if (match_integer(a, &j) && match_integer(b, &k) && (j | k) == 1) return 0;
    if (target->has_select || a->type == &type_i1) return 1;
    if (is_increment(a, b) || is_increment(b, a)) return 0; /* the condition is added instead */
    if (is_maskable_update(a, b) || is_maskable_update(b, a)) return 2;
    if (value_is_integer(a, 0) || value_is_integer(b, 0)) return 2;
    return is_min_max || (as_constant(a) && as_constant(b)) ? 3 : 4;
}

static InstrCost get_division_cost(const TargetCosts *target, const Loop *loop,
                                   const Instr *instr) {
    int slots = RECIPROCAL_DIVISION;
    int64_t divisor;
    if (match_integer(instr_operand(instr, 1), &divisor)) {
        bool is_signed = instr->opcode == OP_SDIV || instr->opcode == OP_SREM;
        bool is_remainder = instr->opcode == OP_SREM || instr->opcode == OP_UREM;
        slots = 1 + 2 * is_signed + 2 * is_remainder;
        if (is_power_of_two((uint64_t)divisor))
            return (InstrCost){slots, MIN(slots, 3), UNIT_ALU, 0};
        slots += 2;
    } else if (!loop || !loop_is_invariant(loop, instr_operand(instr, 1))) {
        return (InstrCost){1, target->divide_cycles, UNIT_MULTIPLIER, target->divide_cycles};
    }
    return (InstrCost){slots, slots + target->multiply_cycles - 1, UNIT_MULTIPLIER, 0};
}

static int get_call_slots(const Instr *call) {
    Function *callee = call_get_known_callee(call);
    if (!callee) return EXTERNAL_CALL;
    return callee->instr_count * (function_get_loops(callee)->loops.count ? DEFAULT_TRIP_COUNT : 1);
}

InstrCost instr_get_cost(const TargetCosts *target, const Loop *loop, const Instr *instr) {
    int64_t offset;
    int slots = 1;
    if (instr_is_division(instr)) return get_division_cost(target, loop, instr);
    switch (instr->opcode) {
    case OP_PHI:
    case OP_JUMP:
    case OP_SEXT:
    case OP_ZEXT:
    case OP_TRUNC: return (InstrCost){};
    case OP_BRANCH: /* fused with an integer comparison */
        return (InstrCost){.slots = !as_opcode(instr_operand(instr, 0), OP_ICMP)};
    case OP_ADDRESS: return (InstrCost){.slots = !address_get_constant_offset(instr, &offset)};
    case OP_LOAD: return (InstrCost){1, target->load_cycles, UNIT_MEMORY, 0};
    case OP_STORE: return (InstrCost){1, 0, UNIT_MEMORY, 0};
    case OP_MUL: return (InstrCost){1, target->multiply_cycles, UNIT_MULTIPLIER, 0};
    case OP_FDIV:
    case OP_FREM:
        return (InstrCost){1, target->float_divide_cycles, UNIT_FLOAT,
                           target->float_divide_interval};
    case OP_CALL: return (InstrCost){get_call_slots(instr), EXTERNAL_CALL, UNIT_ALU, 0};
    case OP_SMIN:
    case OP_SMAX: slots = target->has_min_max ? 1 : target->has_select ? 2 : 4; break;
    case OP_SELECT:
        slots = select_get_slots(target, instr_operand(instr, 0), instr_operand(instr, 1),
                                 instr_operand(instr, 2));
        break;
    default:
        if (opcode_has(instr->opcode, TRAIT_FLOATING) || instr->opcode == OP_SITOFP)
            return (InstrCost){1, target->float_cycles, UNIT_FLOAT, 0};
    }
    return (InstrCost){slots, slots > 1 ? 2 : 1, UNIT_ALU, 0};
}

/* A load counts twice, since its user has to wait for it. */
int instr_get_slots(const TargetCosts *target, const Instr *instr) {
    InstrCost cost = instr_get_cost(target, nullptr, instr);
    return MAX(cost.slots + (instr->opcode == OP_LOAD), cost.divider_cycles * target->issue_width);
}

int access_get_vector_slots(AccessPattern pattern, int lane_count, bool is_masked_store) {
    if (pattern >= ACCESS_STRIDED) return (pattern == ACCESS_STRIDED ? 3 : 5) * lane_count;
    return is_masked_store ? MASKED_STORE : pattern == ACCESS_REVERSE ? 3 : 2;
}

int instr_get_vector_slots(const TargetCosts *target, const Instr *instr) {
    if (instr_is_division(instr))
        return as_constant(instr_operand(instr, 1)) ? VECTOR_CONSTANT_DIVISION : VECTOR_DIVISION;
    return instr->opcode == OP_SELECT ? 1 : MAX(instr_get_slots(target, instr), 1);
}
