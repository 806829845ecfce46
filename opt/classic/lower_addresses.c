/* Lowers subscripts to byte offsets, after the passes that analyse array dimensions.
 *
 *     &a[i][j + 1]    =>    ((a + i * 400) + j * 4) + 4
 *
 * The order of the additions maximises sharing: the row can be hoisted out of the loop over j, and
 * a[i][j] and a[i][j + 1] differ only in a constant, which folds into the addressing mode.
 *
 * Offsets have 64 bits and subscripts 32, so extracting the 1 from `j + 1` is legal only if that
 * sum does not wrap. It cannot if the element is accessed, because it is then in bounds. */
#include "opt/analysis/match.h"
#include "opt/utilities/expander.h"

enum { MAX_USES_SEARCHED = 24 };

/* A subscript as a polynomial of width 64. If it is known to be below `bound` (see
 * subscript_get_bound), `i + 1` cannot have wrapped, and becomes i and a constant. */
static Polynomial widen_subscript(Arena *arena, Value *index, int64_t bound) {
    Value *operand;
    int64_t number;
    bool is_exact =
        index->type == &type_i64 || (index->type == &type_i32 && subscript_bound_is_small(bound));
    if (is_exact && match_with_integer(index, OP_ADD, &operand, &number) &&
        number >= -MAX_SUBSCRIPT_CONSTANT && number <= MAX_SUBSCRIPT_CONSTANT)
        return polynomial_add_number(polynomial_from_value(arena, 64, operand), number);
    return polynomial_from_value(arena, 64, index);
}

/* A subscript that is in range is not negative, so either extension suits it, and a target with
 * scaled indices zero-extends at no cost. An index that has a constant added keeps the sign
 * extension, which it shares with that sum. */
static bool should_zero_extend(const TargetCosts *target, const Instr *address,
                               const Value *index) {
    if (!target->has_scaled_index || !(address->flags & FLAG_SUBSCRIPTS_IN_RANGE) ||
        index->type != &type_i32 || !as_instr(index) || as_opcode(index, OP_ADD))
        return false;
    int use_count = 0;
    FOR_EACH_USE (use, index)
        if (++use_count > MAX_USES_SEARCHED ||
            (use->user->opcode == OP_ADD && as_constant(instr_operand(use->user, 1))))
            return false;
    return true;
}

static bool is_lowered(const Instr *address) {
    return address->detail == &type_i8 && address->operand_count == 2 &&
           instr_operand(address, 1)->type == &type_i64;
}

static bool is_only_accessed(const Instr *address) {
    FOR_EACH_USE (use, &address->value) {
        const Instr *user = use->user;
        if (user->opcode != OP_LOAD && (user->opcode != OP_STORE || use_get_index(use) != 1))
            return false;
    }
    return true;
}

static void lower_address(ScalarEvolution *scev, Instr *address) {
    Arena *arena = scev->arena;
    bool has_bounds = address->flags & FLAG_SUBSCRIPTS_IN_RANGE || is_only_accessed(address);
    Polynomial offset = polynomial_from_number(64, 0);
    Builder builder = builder_before(address);
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        if (subscript.index->type == &type_i1) return;
        int64_t bound = has_bounds ? subscript_get_bound(address, &subscript) : 0;
        Value *index = subscript.index;
        if (should_zero_extend(scev->context->target, address, index) && is_only_accessed(address))
            index = build_cast(&builder, OP_ZEXT, index, &type_i64);
        offset = polynomial_add_scaled(arena, polynomial_add_number(offset, subscript.offset),
                                       widen_subscript(arena, index, bound), subscript.stride);
    }
    if (!polynomial_is_known(offset)) return;

    Value *base = instr_operand(address, 0);
    const Instr *inner = as_opcode(base, OP_ADDRESS);
    int64_t inner_offset;
    if (inner && address_get_constant_offset(inner, &inner_offset)) {
        base = instr_operand(inner, 0);
        offset = polynomial_add_number(offset, inner_offset);
    }
    Value *lowered = build_offset_address(scev, &builder, base, offset);
    instr_replace(address, value_set_name(lowered, address->value.name));
}

void lower_addresses(PassContext *context, Function *function) {
    BlockArray blocks = function_get_order(function)->blocks;
    FOR_EACH (block, blocks) {
        FOR_EACH_INSTR (instr, block) {
            if (instr->opcode != OP_ADDRESS || is_lowered(instr)) continue;
            lower_address(function_get_scev(context, function), instr);
        }
    }
}
