/* All replacements are built before any is applied, so every query is about the original values. */
#include "opt/utilities/division_strategy.h"

#include "opt/analysis/match.h"
#include "opt/utilities/versioning.h"
#include "support/fatal.h"

enum { MAX_RULES = 16, MAX_GUARDS = 256 };

typedef struct Replacement {
    Instr *instr;
    Value *value, *guard;
} Replacement;

static bool is_scalar_division(const Value *value) {
    return as_instr(value) && instr_is_division(as_instr(value)) && type_is_integer(value->type) &&
           value->type != &type_i1;
}

/* 0 if `instr` is not a site. */
static unsigned get_division_kind(const Instr *instr) {
    if (instr->opcode == OP_ICMP && is_scalar_division(instr_operand(instr, 0)))
        return DIVISION_COMPARED;
    if (instr->opcode == OP_SELECT && (is_scalar_division(instr_operand(instr, 1)) ||
                                       is_scalar_division(instr_operand(instr, 2))))
        return DIVISION_SELECTED;
    if (!instr_is_division(instr) || type_get_lane(instr->value.type) == &type_i1) return 0;
    if (type_is_vector(instr->value.type)) return DIVISION_OF_VECTORS;
    return as_constant(instr_operand(instr, 1)) ? DIVISION_BY_CONSTANT : DIVISION_BY_VARIABLE;
}

static void apply_replacement(Arena *scratch, Replacement replacement) {
    Instr *instr = replacement.instr;
    if (instr_is_erased(instr)) return; /* its only users have been replaced */
    if (replacement.guard) {
        Builder fast_path;
        Instr *phi = instr_version(instr, replacement.guard, &fast_path);
        phi_set_incoming(phi, fast_path.block, replacement.value);
    } else {
        value_replace_uses(&instr->value, value_set_name(replacement.value, instr->value.name));
        instr_erase_if_dead(scratch, instr);
    }
}

void divisions_apply_rules(PassContext *context, Function *function, const DivisionRule *rules,
                           unsigned stage) {
    InstrArray instrs = {};
    FOR_EACH (block, function_get_order(function)->blocks)
        FOR_EACH_INSTR (instr, block)
            if (get_division_kind(instr)) array_push(context->scratch, &instrs, instr);

    ARRAY(Replacement) replacements = {};
    Map caches[MAX_RULES] = {};
    int guard_count = 0;
    FOR_EACH (instr, instrs) {
        for (int i = 0; rules[i].strategy; i++) {
            ASSERT(i < MAX_RULES);
            if (!(rules[i].stages & stage) || !(rules[i].kinds & get_division_kind(instr)))
                continue;
            DivisionSite site = {.context = context,
                                 .ranges = function_get_ranges(context, function),
                                 .instr = instr,
                                 .x = instr_operand(instr, 0),
                                 .y = instr_operand(instr, 1),
                                 .builder = builder_before(instr),
                                 .cache = &caches[i]};
            Value *value = rules[i].strategy(&site);
            if (!value || (site.guard && ++guard_count > MAX_GUARDS)) continue;
            array_push(context->scratch, &replacements, (Replacement){instr, value, site.guard});
            break;
        }
    }
    /* In reverse, because a replacement may itself be an earlier division. */
    while (replacements.count) apply_replacement(context->scratch, array_pop(&replacements));
}
