/* How each integer division is computed: one table of strategies, in order of preference.
 *
 * `early-division` runs before loops are vectorised and unrolled. It adds a branch only to a
 * recurrence, and leaves most divisions by constants to the vectoriser. A reciprocal is early so
 * that the unroller sees its size. `late-division` runs afterwards, and expands the rest. */
#include "opt/division/strategies.h"

#include "opt/classic/lower_division.h"
#include "opt/pass_budget.h"

enum { EARLY = 1 << 0, LATE = 1 << 1 };

static const DivisionRule RULES[] = {
    /* x % 6 == 0 */
    {EARLY, DIVISION_COMPARED, simplify_remainder_test},
    /* i / 4, where i >= 0 */
    {EARLY, DIVISION_BY_CONSTANT, drop_sign_correction},
    /* x / p, where p is a power of two */
    {EARLY | LATE, DIVISION_BY_VARIABLE, divide_by_shift},
    /* i = (i + 1) % n */
    {EARLY, DIVISION_BY_VARIABLE, wrap_modular_increment},
    /* x / d, where d is loop-invariant */
    {EARLY, DIVISION_BY_VARIABLE, divide_by_reciprocal},
    /* (x % m + m) % m */
    {LATE, DIVISION_BY_CONSTANT | DIVISION_SELECTED, fold_floor_remainder},
    /* s = (s + x) % m */
    {LATE, DIVISION_BY_CONSTANT | DIVISION_BY_VARIABLE, speculate_modular_sum},
    /* x / 10 */
    {LATE, DIVISION_BY_CONSTANT | DIVISION_OF_VECTORS, divide_by_constant},
    /* x % y, next to x / y */
    {LATE, DIVISION_BY_VARIABLE, reuse_quotient},
    {},
};

void simplify_divisions(PassContext *context, Function *function) {
    /* A reciprocal is computed in a preheader. */
    if (pass_can_visit_loops(function)) pass_require_form(context, function, FORM_LOOPS);
    divisions_apply_rules(context, function, RULES, EARLY);
}

void expand_divisions(PassContext *context, Function *function) {
    divisions_apply_rules(context, function, RULES, LATE);
}
