/* Induction variable simplification, based on scalar evolution.
 *
 *     while (i < n) {                              while (i < n) {
 *         if (i < n + 1) a[j] = 0;         =>          a[i + 3] = 0;
 *         i = i + 1; j = j + 1;                        i = i + 1;
 *     }                                            }
 *     return j;                                    return n + 3;
 *
 * It folds comparisons that follow from loop bounds, merges redundant induction variables, computes
 * exit values from trip counts, and deletes dead loops that terminate. Each replacement is an
 * identity between polynomials, so it holds under wrap-around. */
#include "opt/classic/induction.h"
#include "ir/cfg.h"
#include "opt/analysis/integers/prover.h"
#include "opt/analysis/loops/must_execute.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_editing.h"

enum { MAX_VARIABLES = 16, MAX_ASSUMPTIONS = 16 };

/* ---- Comparisons ---- */

static bool depends_on_counter(ScalarEvolution *scev, Value *value, const Block *block) {
    Polynomial polynomial = scev_get_at(scev, value, block);
    FOR_EACH_TERM (term, polynomial)
        if (term->factors[term->degree - 1].counter) return true;
    return false;
}

static void fold_comparison(ScalarEvolution *scev, Instr *test) {
    Value *left = instr_operand(test, 0), *right = instr_operand(test, 1);
    if (!depends_on_counter(scev, left, test->block) &&
        !depends_on_counter(scev, right, test->block))
        return;
    Truth truth = prover_decide(scev, test->predicate, left, right, test->block);
    if (truth == TRUTH_UNKNOWN) return;
    REMARK(scev->context, &test->value, "comparison is always %s within the loop's bounds",
           truth == TRUTH_TRUE ? "true" : "false");
    instr_replace(test, constant_bool(instr_get_module(test), truth == TRUTH_TRUE));
}

/* The latch's own test is kept, as the trip count depends on it. */
static void fold_comparisons(ScalarEvolution *scev, const Loop *loop) {
    const Instr *branch = loop_get_latch(loop)->last;
    FOR_EACH (block, loop->blocks) {
        if (block_get_loop(loop->forest, block) != loop) continue;
        FOR_EACH_INSTR (instr, block) {
            bool is_latch_test = branch->operand_count && instr_operand(branch, 0) == &instr->value;
            if (instr->opcode == OP_ICMP && !is_latch_test && !value_is_unused(&instr->value))
                fold_comparison(scev, instr);
        }
    }
}

/* ---- Redundant variables ---- */

/* Replaces each induction variable that equals `kept` plus a constant. */
static void merge_variables_into(ScalarEvolution *scev, const Loop *loop, Instr *kept) {
    Affine affine;
    if (!scev_get_affine(scev, &kept->value, loop, &affine)) return;
    Polynomial basis = scev_get(scev, &kept->value);
    FOR_EACH_PHI (phi, loop->header) {
        if (phi == kept || phi->value.type != kept->value.type) continue;
        Polynomial other = scev_get(scev, &phi->value);
        if (!polynomial_same_terms(basis, other)) continue;
        REMARK(scev->context, &phi->value, "induction variable replaced by another");
        Builder builder = builder_at_start(loop->header);
        int64_t distance = (int64_t)((uint64_t)other.constant - (uint64_t)basis.constant);
        instr_replace(phi, build_with_integer(&builder, OP_ADD, &kept->value, distance));
    }
}

static void merge_variables(ScalarEvolution *scev, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
    if (counted) merge_variables_into(scev, loop, counted->variable);
    Instr *phi = loop->header->first;
    for (int i = 0; phi->opcode == OP_PHI && i < MAX_VARIABLES; i++, phi = phi->next)
        merge_variables_into(scev, loop, phi);
}

static bool is_same_operation(const Instr *a, const Instr *b) {
    if (!a || !b || a->opcode != b->opcode || a->value.type != b->value.type) return false;
    if (a->opcode == OP_PHI) return a->block == b->block;
    return instr_is_pure(a) && a->opcode != OP_ADDRESS && a->predicate == b->predicate;
}

/* Optimistic congruence: assumes that the phis are equal, and then each pair of operands that this
 * requires. If nothing contradicts the assumptions, they hold by induction on the iterations. */
static bool are_congruent(const Instr *first, const Instr *second) {
    const Instr *assumed[MAX_ASSUMPTIONS][2] = {{first, second}};
    for (int next = 0, count = 1; next < count; next++) {
        const Instr *left = assumed[next][0], *right = assumed[next][1];
        if (!is_same_operation(left, right)) return false;
        for (int i = 0; i < left->operand_count; i++) {
            const Value *a = instr_operand(left, i), *b = instr_operand(right, i);
            bool is_assumed = a == b;
            for (int j = 0; j < count; j++)
                is_assumed |= assumed[j][0] == as_instr(a) && assumed[j][1] == as_instr(b);
            if (is_assumed) continue;
            if (count == MAX_ASSUMPTIONS || !as_instr(a) || !as_instr(b)) return false;
            assumed[count][0] = as_instr(a);
            assumed[count++][1] = as_instr(b);
        }
    }
    return true;
}

/* Load forwarding and scalar promotion each create phis for the same variable. Value numbering is
 * pessimistic, so it cannot merge them. */
static void merge_congruent_phis(ScalarEvolution *scev, const Loop *loop) {
    FOR_EACH_PHI (phi, loop->header) {
        Instr *other = phi->previous;
        for (int i = 0; other && !are_congruent(phi, other); i++)
            other = i < MAX_VARIABLES ? other->previous : nullptr;
        if (!other) continue;
        REMARK(scev->context, &phi->value, "merged two congruent phis");
        instr_replace(phi, &other->value);
    }
}

/* ---- Canonicalising to counted loops ---- */

static void set_latch_test(const Loop *loop, LatchTest test) {
    Block *latch = loop_get_latch(loop);
    if (block_get_successor(latch, 0) != loop->header)
        test.predicate = predicate_negate(test.predicate);
    Builder builder = builder_before(latch->last);
    instr_set_operand(latch->last, 0,
                      build_compare(&builder, test.predicate, test.tested, test.limit));
}

/* A loop that tests `i + 1 < n` gets a new variable for the tested value. A loop without a guard
 * runs at least once, so its limit is clamped to at least one step beyond its start. */
void loop_make_counted(ScalarEvolution *scev, const Loop *loop) {
    LatchTest test;
    int64_t step;
    if (loop_get_counted_any_width(scev, loop) || !loop_get_latch_test(loop, &test) ||
        !scev_get_constant_step(scev, test.tested, loop, &step) || (step != 1 && step != -1) ||
        (test.predicate & ~OUTCOME_EQUAL) != (step > 0 ? ICMP_SLT : ICMP_SGT))
        return;

    Builder builder = builder_in_preheader(loop);
    const Type *type = test.tested->type;
    Instr *variable = loop_find_variable_before(scev, loop, test.tested, step);
    if (!variable) {
        Affine affine;
        scev_get_affine(scev, test.tested, loop, &affine);
        Value *start =
            expand_polynomial(scev, &builder, polynomial_add_number(affine.start, -step), type);
        variable = loop_add_variable(loop, start, constant_integer(builder.module, type, step),
                                     test.tested->name);
        test.tested = phi_get_incoming(variable, loop_get_latch(loop));
        set_latch_test(loop, test);
        if (loop_get_counted_any_width(scev, loop)) return;
    }
    Value *start = phi_get_incoming(variable, builder.block);
    if (!prove_offset_fits(scev, start, step, builder.block)) return;
    Value *bound =
        build_with_integer(&builder, OP_ADD, start, test.predicate & OUTCOME_EQUAL ? 0 : step);
    test.limit = build_binary(&builder, step > 0 ? OP_SMAX : OP_SMIN, test.limit, bound);
    set_latch_test(loop, test);
}

/* `while (i <= n)` is infinite if n is the largest int. Without another exit or any input or
 * output, that is indistinguishable from an empty infinite loop. Branching to one in that case
 * makes the trip count exact. An inner loop is left alone: its parent would gain a second exit. */
static Value *build_overrun_test(ScalarEvolution *scev, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
    if (!counted || !counted->may_overrun || (counted->step != 1 && counted->step != -1) ||
        !counted->has_one_exit || loop->parent || loop_has_outside_effects(scev->context, loop))
        return nullptr;
    Value *is_safe = expand_no_overrun(counted);
    return as_constant(is_safe) ? nullptr : is_safe;
}

static void guard_against_overrun(const Loop *loop, Value *is_safe) {
    Block *guard = loop_get_preheader(loop);
    Block *infinite = block_create(guard->function, "infinite", nullptr);
    Builder builder = builder_at_end(infinite);
    builder.line = loop_get_latch(loop)->last->line;
    build_jump(&builder, infinite);
    block_split_edge(guard, 0, "preheader");
    block_add_branch(guard, is_safe, infinite);
    block_swap_successors(guard);
    guard->last->flags = FLAG_LIKELY;
}

/* ---- Exit values and dead loops ---- */

/* Computes the last iteration's `value` in the preheader; nullptr if it has no closed form. */
static Value *expand_exit_value(ScalarEvolution *scev, const CountedLoop *counted, Value *value) {
    Polynomial polynomial = scev_get_at(scev, value, counted->latch);
    if (!polynomial_follows_counter(polynomial, counted->loop)) return nullptr;
    if (value == counted->next && counted->ends_at_limit) return counted->limit;
    Polynomial trip_count = counted->trip_count;
    if (trip_count.width < polynomial.width)
        trip_count = polynomial_from_value(scev->arena, polynomial.width,
                                           expand_trip_count(scev, counted, value->type));
    polynomial = polynomial_substitute(scev->arena, polynomial, (Factor){.counter = counted->loop},
                                       polynomial_add_number(trip_count, -1));
    if (!polynomial_is_known(polynomial)) return nullptr;
    Builder builder = builder_in_preheader(counted->loop);
    return expand_polynomial(scev, &builder, polynomial, value->type);
}

static void rewrite_exit_values(ScalarEvolution *scev, const Loop *loop) {
    const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
    if (!counted || counted->may_overrun) return;
    FOR_EACH_PHI (phi, counted->exit) {
        Value *value = phi_get_incoming(phi, counted->latch);
        if (loop_is_invariant(loop, value)) continue;
        Value *exit_value = expand_exit_value(scev, counted, value);
        if (!exit_value) continue;
        REMARK(scev->context, value, "exit value computed from the trip count");
        phi_set_incoming(phi, counted->latch, exit_value);
    }
}

/* The only exit block of a terminating loop without effects or live-out values; or nullptr. */
static Block *find_dead_loop_exit(ScalarEvolution *scev, const Loop *loop) {
    EdgeArray exits = loop_get_exit_edges(scev->arena, loop);
    if (!exits.count) return nullptr;
    Block *exit = block_get_successor(exits.items[0].block, exits.items[0].index);
    if (exit->predecessors.count != exits.count) return nullptr;
    FOR_EACH_PHI (phi, exit)
        if (!phi_get_only_value(phi) || !loop_is_invariant(loop, phi_get_only_value(phi)))
            return nullptr;
    if (!loop_is_read_only(scev->context, loop)) return nullptr;
    if (!loop_must_terminate(scev, loop)) {
        REMARK(scev->context, loop_get_location(loop), "dead loop kept: it might not terminate");
        return nullptr;
    }
    REMARK(scev->context, loop_get_location(loop), "dead loop deleted");
    return exit;
}

/* An edit to the control-flow graph, deferred until after the last query. */
typedef struct LoopEdit {
    const Loop *loop;
    Block *dead_exit;
    Value *overrun_test;
} LoopEdit;

void simplify_induction_variables(PassContext *context, Function *function) {
    ScalarEvolution *scev = function_get_scev(context, function);
    LoopArray loops = {};
    FOR_EACH (loop, scev->forest->loops)
        if (!loop_is_cold(loop)) array_push(context->scratch, &loops, loop);
    /* Outer loops first, since proofs about inner loops use their bounds. */
    for (int i = loops.count - 1; i >= 0; i--) {
        loop_make_counted(scev, loops.items[i]);
        merge_variables(scev, loops.items[i]);
        merge_congruent_phis(scev, loops.items[i]);
    }
    FOR_EACH (loop, loops) fold_comparisons(scev, loop);
    FOR_EACH (loop, loops) rewrite_exit_values(scev, loop);
    ARRAY(LoopEdit) edits = {};
    const Loop *deleted = nullptr;
    for (int i = loops.count - 1; i >= 0; i--) {
        LoopEdit edit = {.loop = loops.items[i]};
        if (deleted && loop_encloses(deleted, edit.loop)) continue;
        edit.dead_exit = find_dead_loop_exit(scev, edit.loop);
        if (edit.dead_exit)
            deleted = edit.loop;
        else
            edit.overrun_test = build_overrun_test(scev, edit.loop);
        array_push(context->scratch, &edits, edit);
    }
    FOR_EACH (edit, edits) {
        if (edit.dead_exit) loop_erase(edit.loop, edit.dead_exit);
        if (edit.overrun_test) guard_against_overrun(edit.loop, edit.overrun_test);
    }
}
