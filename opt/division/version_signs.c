/* Loop versioning on the signs of dividends. A signed division by a constant needs a correction
 * for negative dividends, which is omitted in a copy of the loop that cannot produce one.
 *
 *     do { s = s + x % 2; x = x / 2; } while (...);
 *         =>    if (x >= 0) do { s = s + (x & 1); x = x >> 1; } while (...);  else the loop
 *
 * The guard is a precondition, found by propagating the proof obligation `0 <= value <= max`
 * backwards from each dividend. A sum or product divides `max` between its operands, so that it
 * cannot wrap. An obligation on a phi holds by induction on the iterations, and one on an invariant
 * is tested in the guard. */
#include "opt/analysis/cost/loop_cost.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/match.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"
#include "opt/utilities/versioning.h"

/* A guard with a bound below MIN_BOUND would fail too often. */
enum { MAX_INSTRS = 64, MAX_OBLIGATIONS = 32, MAX_OBLIGATIONS_PER_VALUE = 2, MIN_BOUND = 1 << 14 };
enum { CORRECTION_SLOTS = 2 };
static constexpr double MAX_CYCLE_RATIO = 0.8;

/* 0 <= value <= max, whenever the guarded loop uses `value`. */
typedef struct Obligation {
    Value *value;
    int64_t max;
} Obligation;

typedef struct Proof {
    Ranges *ranges; /* nullptr in a first attempt, which most loops fail at little cost */
    const Loop *loop;
    ScalarEvolution *scev;
    struct {
        Obligation items[MAX_OBLIGATIONS];
        int count;
    } obligations;
} Proof;

static bool prove_bound(Proof *proof, Value *value, int64_t max, const Block *block);

static Range get_range(const Proof *proof, const Value *value, const Block *block) {
    return proof->ranges ? range_get_at(proof->ranges, value, block) : value_get_local_range(value);
}

/* By Newton's method. */
static int64_t floor_sqrt(int64_t number) {
    int64_t root = number;
    while (root * root > number) root = (root + number / root) / 2;
    return root;
}

/* An add or a mul. An operand that is known to be small leaves more of `max` to the other. */
static bool prove_arithmetic_bound(Proof *proof, const Instr *instr, int64_t max) {
    bool is_sum = instr->opcode == OP_ADD;
    int64_t bound = is_sum ? max / 2 : floor_sqrt(max);
    Value *left = instr_operand(instr, 0), *right = instr_operand(instr, 1);
    for (int side = 0; side < 2; side++) {
        Range range = get_range(proof, side ? left : right, instr->block);
        if (range_is_within(range, 0, bound))
            return prove_bound(proof, side ? right : left,
                               is_sum ? max - range.high : max / MAX(range.high, 1), instr->block);
    }
    return prove_bound(proof, left, bound, instr->block) &&
           prove_bound(proof, right, bound, instr->block);
}

/* The variable of a loop that counts upwards is at most its start or its limit. */
static bool prove_phi_bound(Proof *proof, const Instr *phi, int64_t max) {
    const CountedLoop *counted = loop_get_counted(proof->scev, proof->loop);
    if (counted && phi == counted->variable && counted->step > 0 && counted->predicate != ICMP_NE)
        return prove_bound(proof, counted->start, max - counted->step, counted->preheader) &&
               prove_bound(proof, counted->limit, max - counted->step, counted->preheader);
    for (int i = 0; i < phi->operand_count; i++)
        if (!prove_bound(proof, instr_operand(phi, i), max, block_get_predecessor(phi->block, i)))
            return false;
    return true;
}

static bool prove_instr_bound(Proof *proof, const Instr *instr, int64_t max) {
    const Block *block = instr->block;
    Value *operand;
    int64_t number;
    if (match_scaled(&instr->value, &operand, &number))
        return number > 0 && prove_bound(proof, operand, max / number, block);
    if (match_with_integer(&instr->value, OP_SDIV, &operand, &number))
        return number > 0 &&
               prove_bound(proof, operand, MIN(max * number + number - 1, INT32_MAX), block);
    switch (instr->opcode) {
    case OP_PHI: return prove_phi_bound(proof, instr, max);
    case OP_ADD:
    case OP_MUL: return prove_arithmetic_bound(proof, instr, max);
    case OP_SREM:
        return prove_bound(proof, instr_operand(instr, 0), INT32_MAX, block) &&
               prove_bound(proof, instr_operand(instr, 1), max, block);
    default: return false;
    }
}

/* Whether `value`, an i32 that `block` uses, is in [0, max] if the invariants meet their
 * obligations. */
static bool prove_bound(Proof *proof, Value *value, int64_t max, const Block *block) {
    Range range = get_range(proof, value, block);
    if (range_is_within(range, 0, max)) return true;
    if (max < MIN_BOUND || range.high < 0 || range.low > max) return false;
    int weaker_count = 0; /* a value that grows would need ever lower bounds */
    FOR_EACH (obligation, proof->obligations) {
        if (obligation.value == value && obligation.max <= max) return true;
        weaker_count += obligation.value == value;
    }
    if (weaker_count == MAX_OBLIGATIONS_PER_VALUE || proof->obligations.count == MAX_OBLIGATIONS ||
        !value_is_local(value))
        return false;
    proof->obligations.items[proof->obligations.count++] = (Obligation){value, max};
    return loop_is_invariant(proof->loop, value) || prove_instr_bound(proof, as_instr(value), max);
}

static bool is_signed_division_by_constant(const Instr *instr) {
    int64_t divisor;
    return (instr->opcode == OP_SDIV || instr->opcode == OP_SREM) &&
           instr->value.type == &type_i32 && match_integer(instr_operand(instr, 1), &divisor) &&
           divisor > 1;
}

static InstrArray find_provable_divisions(Proof *proof) {
    InstrArray divisions = {};
    proof->obligations.count = 0;
    FOR_EACH (block, proof->loop->blocks) {
        FOR_EACH_INSTR (instr, block) {
            if (!is_signed_division_by_constant(instr)) continue;
            Value *dividend = instr_operand(instr, 0);
            if (loop_is_invariant(proof->loop, dividend) ||
                get_range(proof, dividend, block).low >= 0)
                continue;
            int obligation_count = proof->obligations.count;
            if (prove_bound(proof, dividend, INT32_MAX, block))
                array_push(proof->scev->arena, &divisions, instr);
            else
                proof->obligations.count = obligation_count;
        }
    }
    return divisions;
}

/* One of the corrections is assumed to be on the critical path. */
static bool is_profitable(ScalarEvolution *scev, const Loop *loop, int division_count) {
    if (!division_count) return false;
    const TargetCosts *target = scev->context->target;
    ResourceUsage usage = loop_get_usage(target, loop);
    int critical_path = loop_get_critical_path(scev->arena, target, loop, &(Map){});
    double before = MAX(usage_get_throughput_cycles(target, &usage), critical_path);
    usage.slots -= CORRECTION_SLOTS * division_count;
    double after =
        MAX(usage_get_throughput_cycles(target, &usage), critical_path - CORRECTION_SLOTS);
    return after <= MAX_CYCLE_RATIO * before && !loop_is_negligible(scev, loop);
}

/* The obligations about signs alone share one test. */
static Value *build_guard(const Proof *proof) {
    Builder builder = builder_in_preheader(proof->loop);
    Value *guard = constant_bool(builder.module, true);
    Value *zero = constant_i32(builder.module, 0), *signs = zero;
    FOR_EACH (obligation, proof->obligations) {
        if (!loop_is_invariant(proof->loop, obligation.value)) continue;
        Value *max = constant_integer(builder.module, &type_i32, obligation.max);
        if (obligation.max == INT32_MAX)
            signs = build_binary(&builder, OP_OR, signs, obligation.value);
        else
            guard = build_binary(&builder, OP_AND, guard,
                                 build_compare(&builder, ICMP_ULE, obligation.value, max));
    }
    return build_binary(&builder, OP_AND, guard, build_compare(&builder, ICMP_SGE, signs, zero));
}

static bool version_loop(ScalarEvolution *scev, Loop *loop) {
    PassContext *context = scev->context;
    if (loop_get_size(loop).instr_count > MAX_INSTRS) return false;
    Proof proof = {.scev = scev, .loop = loop};
    InstrArray divisions = find_provable_divisions(&proof);
    if (!is_profitable(scev, loop, divisions.count)) return false;
    proof.ranges = function_get_ranges(context, loop->header->function);
    divisions = find_provable_divisions(&proof);
    if (!is_profitable(scev, loop, divisions.count)) return false;

    REMARK(context, loop_get_location(loop), "loop versioned: %d dividends are not negative",
           divisions.count);
    Value *guard = build_guard(&proof);
    if (!value_is_integer(guard, true)) loop_version(scev->arena, loop, guard, GUARD_LIKELY);
    FOR_EACH (division, divisions) {
        Builder builder = builder_before(division);
        instr_replace(division,
                      build_binary(&builder, division->opcode == OP_SDIV ? OP_UDIV : OP_UREM,
                                   instr_operand(division, 0), instr_operand(division, 1)));
    }
    return true;
}

void version_loops_on_signs(PassContext *context, Function *function) {
    transform_innermost_loops(context, function, 1, version_loop);
}
