/* Derives a minimum from the maximum of the same two values, or the reverse, as in a
 * compare-and-swap.
 *
 *     %low = smin %a, %b                  %high = smax %a, %b
 *     %high = smax %a, %b         =>      %low = %a + %b - %high
 *
 * Addition wraps, so this is exact. It saves a comparison and a select, and adds latency, so the
 * derived value must be one that is only stored. It is done here because it hides value ranges and
 * vector operations from the optimiser. */
#include "backend/select/selector.h"

enum { MAX_USES_SEARCHED = 8 };

static bool is_only_stored(const Value *value) {
    if (!value_has_one_use(value)) return false;
    const Instr *user = value->uses->user;
    return user->opcode == OP_STORE || (user->opcode == OP_TRUNC && is_only_stored(&user->value));
}

/* The opposite extremum of the same operands in the block of `extremum`, or nullptr. */
static Instr *find_opposite(const Instr *extremum) {
    const Value *a = instr_operand(extremum, 0), *b = instr_operand(extremum, 1);
    if (!value_is_local(a)) return nullptr;
    int use_count = 0;
    FOR_EACH_USE (use, a) {
        Instr *user = use->user;
        if (++use_count > MAX_USES_SEARCHED) break;
        if (user->opcode == (extremum->opcode == OP_SMIN ? OP_SMAX : OP_SMIN) &&
            user->block == extremum->block && instr_operand(user, 1 - use_get_index(use)) == b)
            return user;
    }
    return nullptr;
}

static void derive_extremum(Instr *extremum) {
    if (extremum->value.type != &type_i32 || !is_only_stored(&extremum->value)) return;
    Instr *opposite = find_opposite(extremum);
    if (!opposite) return;
    Builder builder = builder_before(extremum);
    if (instr_comes_before(extremum, opposite)) instr_move_before(opposite, extremum);
    Value *sum =
        build_binary(&builder, OP_ADD, instr_operand(extremum, 0), instr_operand(extremum, 1));
    instr_replace(extremum, build_binary(&builder, OP_SUB, sum, &opposite->value));
}

void rewrite_paired_extrema(Arena *scratch, const LoopForest *forest) {
    InstrArray extrema = {};
    FOR_EACH (loop, forest->roots)
        FOR_EACH (block, loop->blocks)
            FOR_EACH_INSTR (instr, block)
                if (instr->opcode == OP_SMIN || instr->opcode == OP_SMAX)
                    array_push(scratch, &extrema, instr);
    FOR_EACH (extremum, extrema) derive_extremum(extremum);
}
