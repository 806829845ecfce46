/* Strength reduction of division: a division, which takes tens of cycles, becomes multiplications
 * and shifts.
 *
 *     x / 10    =>    (x * 1717986919 >> 34) - (x >> 31)
 *
 * opt/utilities/constant_division.c shows why that is exact. The pass runs late, because the
 * analyses know more about a division than about its expansion. */
#include "opt/classic/lower_division.h"

#include "opt/analysis/control/slow_paths.h"
#include "opt/analysis/match.h"
#include "opt/utilities/constant_division.h"

enum { MAX_USES_SEARCHED = 16 };

/* The quotient with the operands of the site's remainder, in a block that dominates the site's. */
static Instr *find_quotient(const DivisionSite *site) {
    if (!instr_is_remainder(site->instr)) return nullptr;
    Opcode opcode = division_is_signed(site->instr) ? OP_SDIV : OP_UDIV;
    Block *block = site->instr->block;
    int use_count = 0;
    FOR_EACH_USE (use, value_is_local(site->x) ? site->x : site->y) {
        Instr *user = use->user;
        if (++use_count > MAX_USES_SEARCHED) break;
        if (user->opcode == opcode && instr_operand(user, 0) == site->x &&
            instr_operand(user, 1) == site->y &&
            block_dominates(function_get_dominators(block->function), user->block, block))
            return user;
    }
    return nullptr;
}

/* The quotient may move up, since it is undefined exactly when the remainder is. */
Value *reuse_quotient(DivisionSite *site) {
    Instr *quotient = find_quotient(site);
    if (!quotient) return nullptr;
    REMARK(site->context, &site->instr->value, "computed this remainder from its quotient");
    if (quotient->block == site->instr->block && instr_comes_before(site->instr, quotient))
        instr_move_before(quotient, site->instr);
    Value *multiple = build_binary(&site->builder, OP_MUL, &quotient->value, site->y);
    return build_binary(&site->builder, OP_SUB, site->x, multiple);
}

/* A direct remainder needs a 64-bit constant, so it is used only where that can be hoisted. */
static bool should_use_direct_remainder(const DivisionSite *site, int64_t divisor, Range range) {
    const Block *block = site->instr->block;
    return instr_is_remainder(site->instr) && (division_is_signed(site->instr) || range.low >= 0) &&
           can_build_direct_remainder(site->x->type, divisor, range) &&
           !range_is_within(range, 0, 2 * divisor - 1) &&
           block_get_loop(function_get_loops(block->function), block) &&
           !block_is_on_slow_path(block) && !find_quotient(site);
}

Value *divide_by_constant(DivisionSite *site) {
    int64_t divisor;
    if (!match_uniform(site->y, &divisor) || divisor == 1) return nullptr;
    Range range = division_get_range(site, site->x);
    Value *result = should_use_direct_remainder(site, divisor, range)
                        ? build_direct_remainder(&site->builder, site->x, divisor, range)
                        : build_division_by_constant(&site->builder, site->context->target,
                                                     site->instr->opcode, site->x, divisor, range);
    if (result)
        REMARK(site->context, &site->instr->value,
               "replaced a division by %lld with cheaper operations", (long long)divisor);
    return result;
}

void lower_divisions(PassContext *context, Function *function) {
    static const DivisionRule RULES[] = {
        {1, DIVISION_BY_CONSTANT | DIVISION_OF_VECTORS, divide_by_constant},
        {1, DIVISION_BY_VARIABLE, reuse_quotient},
        {},
    };
    divisions_apply_rules(context, function, RULES, 1);
}
