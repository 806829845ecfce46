/* An instruction's polynomial is computed from those of its operands. A phi in a loop's header is
 * first treated as opaque; if its back-edge operand then equals the phi plus an invariant, the phi
 * is `start + step * counter`.
 *
 * This is the analysis of Bachmann, Wang and Zima, "Chains of Recurrences", 1994, with the chains
 * multiplied out, so that equal values have equal forms. */
#include "opt/analysis/integers/scalar_evolution.h"

#include "opt/analysis/integers/conditions.h"
#include "opt/analysis/integers/prover.h"
#include "opt/analysis/integers/ranges.h"
#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/manager.h"
#include "opt/analysis/memory/alias.h"
#include "support/fatal.h"

enum { MAX_MERGED_VALUES = 8, MAX_ADDRESS_CHAIN = 8 };

ScalarEvolution *function_get_scev(PassContext *context, Function *function) {
    FunctionAnalyses *results = analysis_get_function_results(context, function);
    ScalarEvolution *scev = results->scev;
    if (scev && function_has_cfg_generation(function, scev->cfg_generation)) return scev;
    analysis_require_complete(function);
    Arena *arena = &context->analyses->function_arena;
    scev = NEW(arena, ScalarEvolution);
    *scev = (ScalarEvolution){.context = context,
                              .arena = arena,
                              .function = function,
                              .cfg_generation = function_get_analyses(function)->generation,
                              .forest = function_get_loops(function)};
    scev->ranges = function_get_ranges(context, function);
    return results->scev = scev;
}

Loop *scev_find_loop(PassContext *context, const Block *header) {
    Function *function = header->function;
    if (!function) return nullptr;
    bool is_stale = !function_get_analyses(function)->loops;
    if (is_stale && !analysis_charge_budget(context, function, 2 * function->block_count))
        return nullptr;
    Loop *loop = block_get_loop(function_get_loops(function), header);
    return loop && loop->header == header ? loop : nullptr;
}

void scev_begin_query(ScalarEvolution *scev) {
    analysis_begin_query(scev->function, scev->cfg_generation, "scalar evolution");
    if (scev->rewrite_version == scev->function->rewrite_version) return;
    scev->rewrite_version = scev->function->rewrite_version;
    scev->polynomials = scev->exact_polynomials = scev->loop_counts = (Map){};
}

static Polynomial *get_cache_entry(ScalarEvolution *scev, Map *map, const Value *value) {
    Polynomial *entry = map_get(map, (uint64_t)value->id);
    if (entry) return entry;
    entry = NEW(scev->arena, Polynomial);
    map_put(scev->arena, map, (uint64_t)value->id, entry);
    return entry;
}

/* Whether `value` is an instruction whose loop, if it has one, contains `block`. */
static bool is_in_same_iteration(const ScalarEvolution *scev, const Value *value,
                                 const Block *block) {
    const Instr *instr = as_instr(value);
    if (!instr || instr_is_erased(instr)) return false;
    const Loop *loop = block_get_loop(scev->forest, instr->block);
    return !loop || loop_contains(loop, block);
}

static Loop *get_loop_of_header(const ScalarEvolution *scev, const Block *block) {
    Loop *loop = block_get_loop(scev->forest, block);
    return loop && loop->header == block ? loop : nullptr;
}

/* ---- Modulo the type's width ---- */

/* Discards the results that contain `phi` as an opaque factor, now that it has been solved. */
static void invalidate_provisional(ScalarEvolution *scev, Instr *phi, int first_provisional) {
    for (int i = first_provisional; i < scev->provisional.count; i++) {
        Polynomial *entry =
            get_cache_entry(scev, &scev->polynomials, &scev->provisional.items[i]->value);
        if (polynomial_get_degree(*entry, (Factor){.value = &phi->value})) *entry = (Polynomial){};
    }
}

static Polynomial get_start(ScalarEvolution *scev, const Instr *phi, const Block *preheader) {
    return scev_get_at(scev, phi_get_incoming(phi, preheader), preheader);
}

/* A wrap-around variable holds the previous iteration's `next`. If `start` continues the sequence,
 * it is that polynomial delayed by one iteration. */
static Polynomial solve_wraparound_variable(Arena *arena, Polynomial next, Polynomial start,
                                            const Loop *loop) {
    Factor counter = {.counter = loop};
    Polynomial earlier =
        polynomial_add_number(polynomial_from_counter(arena, next.width, loop), -1);
    Polynomial delayed = polynomial_substitute(arena, next, counter, earlier);
    return polynomial_equal(polynomial_get_coefficient(arena, delayed, counter, 0), start)
               ? delayed
               : (Polynomial){};
}

static Polynomial solve_recurrence(ScalarEvolution *scev, Instr *phi, const Loop *loop) {
    Arena *arena = scev->arena;
    Block *preheader = loop_get_preheader(loop), *latch = loop_get_latch(loop);
    if (!preheader || !latch) return (Polynomial){};
    int first_provisional = scev->provisional.count;
    scev->pending_phi_count++;
    Polynomial next = scev_get_at(scev, phi_get_incoming(phi, latch), latch);

    Polynomial step = polynomial_subtract(arena, next, scev_get(scev, &phi->value));
    Polynomial solution = {};
    if (polynomial_is_invariant(step, loop)) {
        Polynomial counter = polynomial_from_counter(arena, step.width, loop);
        Polynomial start = get_start(scev, phi, preheader);
        solution = polynomial_add(arena, start, polynomial_multiply(arena, step, counter));
    } else if (polynomial_follows_counter(next, loop)) {
        solution = solve_wraparound_variable(arena, next, get_start(scev, phi, preheader), loop);
    }
    if (polynomial_is_known(solution)) invalidate_provisional(scev, phi, first_provisional);
    if (--scev->pending_phi_count == 0) scev->provisional.count = 0;
    return solution;
}

/* A phi whose operands all agree, as when each arm of an `if` has its own `i = i + 1`. */
static Polynomial merge_operands(ScalarEvolution *scev, const Instr *phi) {
    if (phi->operand_count > MAX_MERGED_VALUES || scev->forest->is_irreducible)
        return (Polynomial){};
    Polynomial merged = scev_get_at(scev, instr_operand(phi, 0), phi->block);
    FOR_EACH_OPERAND (operand, phi)
        if (!polynomial_equal(merged, scev_get_at(scev, operand->value, phi->block)))
            return (Polynomial){};
    /* An LCSSA phi stays opaque, so that no polynomial refers into a loop that has exited. */
    const Loop *source = block_get_loop(scev->forest, block_get_predecessor(phi->block, 0));
    bool is_exit = source && !loop_contains(source, phi->block);
    return is_exit && !polynomial_is_invariant(merged, source) ? (Polynomial){} : merged;
}

typedef Polynomial OperandReader(ScalarEvolution *scev, Value *value, const Block *block);

static Polynomial apply_arithmetic(ScalarEvolution *scev, const Instr *instr, OperandReader *read) {
    Arena *arena = scev->arena;
    Opcode opcode = instr->opcode;
    int64_t amount = 0;
    bool is_shift = opcode == OP_SHL && match_integer(instr_operand(instr, 1), &amount) &&
                    amount >= 0 && amount < type_get_width(instr->value.type) - 1;
    bool is_complement = opcode == OP_XOR && value_is_integer(instr_operand(instr, 1), -1);
    if (opcode != OP_ADD && opcode != OP_SUB && opcode != OP_MUL && !is_shift && !is_complement)
        return (Polynomial){};

    Polynomial left = read(scev, instr_operand(instr, 0), instr->block);
    if (is_shift) return polynomial_scale(arena, left, (int64_t)1 << amount);
    Polynomial right = read(scev, instr_operand(instr, 1), instr->block);
    if (is_complement) return polynomial_subtract(arena, right, left);
    if (opcode == OP_MUL) return polynomial_multiply(arena, left, right);
    return polynomial_add_scaled(arena, left, right, opcode == OP_ADD ? 1 : -1);
}

static Polynomial apply_extension(ScalarEvolution *scev, const Instr *instr) {
    Polynomial exact = scev_get_exact(scev, instr_operand(instr, 0), instr->block);
    bool keeps_value = instr->opcode == OP_SEXT || prove_not_negative(scev, exact, instr->block);
    return keeps_value ? exact : (Polynomial){};
}

static Polynomial analyse_instr(ScalarEvolution *scev, Instr *instr) {
    int width = type_get_width(instr->value.type);
    switch (instr->opcode) {
    case OP_PHI: {
        const Loop *loop = get_loop_of_header(scev, instr->block);
        return loop ? solve_recurrence(scev, instr, loop) : merge_operands(scev, instr);
    }
    case OP_TRUNC: {
        Polynomial wide = scev_get_at(scev, instr_operand(instr, 0), instr->block);
        return polynomial_resize(scev->arena, wide, width);
    }
    case OP_SEXT:
    case OP_ZEXT: return polynomial_resize(scev->arena, apply_extension(scev, instr), width);
    default: return apply_arithmetic(scev, instr, scev_get_at);
    }
}

typedef Polynomial InstrAnalysis(ScalarEvolution *scev, Instr *instr);

/* An instruction that cannot be analysed is opaque. So is a header phi while it is being analysed,
 * which ends the recursion through its back edge. */
static Polynomial get_memoised(ScalarEvolution *scev, Map *map, Instr *instr, int width,
                               InstrAnalysis *analyse) {
    Polynomial *entry = get_cache_entry(scev, map, &instr->value);
    if (polynomial_is_known(*entry)) return *entry;
    Polynomial opaque = polynomial_from_value(scev->arena, width, &instr->value);
    if (scev->depth == SCEV_MAX_DEPTH) return *entry = opaque;
    if (instr->opcode == OP_PHI && get_loop_of_header(scev, instr->block)) *entry = opaque;
    scev->depth++;
    Polynomial result = analyse(scev, instr);
    scev->depth--;
    if (scev->pending_phi_count) array_push(scev->arena, &scev->provisional, instr);
    return *entry = polynomial_is_known(result) ? result : opaque;
}

Polynomial scev_get_at(ScalarEvolution *scev, Value *value, const Block *block) {
    scev_begin_query(scev);
    if (!value_is_number(value)) return (Polynomial){};
    int width = type_get_width(value->type);
    if (!is_in_same_iteration(scev, value, block))
        return polynomial_from_value(scev->arena, width, value);
    return get_memoised(scev, &scev->polynomials, as_instr(value), width, analyse_instr);
}

Polynomial scev_get(ScalarEvolution *scev, Value *value) {
    return scev_get_at(scev, value, as_instr(value) ? as_instr(value)->block : nullptr);
}

bool scev_get_affine(ScalarEvolution *scev, Value *value, const Loop *loop, Affine *affine) {
    const Instr *instr = as_instr(value);
    const Block *block = loop_is_invariant(loop, value) ? loop->header : instr->block;
    return polynomial_as_affine(scev->arena, scev_get_at(scev, value, block), loop, affine);
}

bool scev_get_constant_step(ScalarEvolution *scev, Value *value, const Loop *loop, int64_t *step) {
    Affine affine;
    return scev_get_affine(scev, value, loop, &affine) &&
           polynomial_is_constant(affine.step, step) && *step != 0;
}

/* ---- Without wrap-around ---- */

static Polynomial get_exact_candidate(ScalarEvolution *scev, Instr *phi, const Loop *loop) {
    Arena *arena = scev->arena;
    Affine affine;
    int64_t step;
    if (!scev_get_affine(scev, &phi->value, loop, &affine) ||
        !polynomial_is_constant(affine.step, &step))
        return (Polynomial){};
    Block *preheader = loop_get_preheader(loop);
    Polynomial start = scev_get_exact(scev, phi_get_incoming(phi, preheader), preheader);
    return polynomial_add_scaled(arena, start, polynomial_from_counter(arena, 64, loop), step);
}

/* A polynomial that is congruent to a value modulo 2^width, and within the range of its type,
 * equals that value. */
static Polynomial analyse_instr_exactly(ScalarEvolution *scev, Instr *instr) {
    if (instr->opcode == OP_SEXT || instr->opcode == OP_ZEXT) return apply_extension(scev, instr);
    Polynomial candidate;
    const Loop *loop = get_loop_of_header(scev, instr->block);
    if (instr->opcode == OP_PHI && loop) {
        candidate = get_exact_candidate(scev, instr, loop);
        const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
        if (counted && counted->variable == instr && counted->never_wraps) return candidate;
    } else {
        candidate = apply_arithmetic(scev, instr, scev_get_exact);
    }
    return prove_fits(scev, candidate, instr->value.type, instr->block) ? candidate
                                                                        : (Polynomial){};
}

Polynomial scev_get_exact(ScalarEvolution *scev, Value *value, const Block *block) {
    scev_begin_query(scev);
    if (!value_is_number(value)) return (Polynomial){};
    if (!is_in_same_iteration(scev, value, block))
        return polynomial_from_value(scev->arena, 64, value);
    return get_memoised(scev, &scev->exact_polynomials, as_instr(value), 64, analyse_instr_exactly);
}

/* ---- Addresses ---- */

static constexpr int64_t SMALL_OBJECT_BYTES = (int64_t)1 << 31;

static bool is_small_object(const Value *base) {
    return object_get_size(base) != UNKNOWN_SIZE && object_get_size(base) < SMALL_OBJECT_BYTES;
}

static Polynomial add_subscripts(ScalarEvolution *scev, Polynomial offset, const Instr *address,
                                 const Block *block) {
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        Polynomial index = type_get_width(subscript.index->type) < offset.width
                               ? scev_get_exact(scev, subscript.index, block)
                               : scev_get_at(scev, subscript.index, block);
        offset = polynomial_add_scaled(scev->arena, offset, index, subscript.stride);
        offset = polynomial_add_number(offset, subscript.offset);
    }
    return offset;
}

AddressForm scev_get_address_at_width(ScalarEvolution *scev, Value *pointer, const Block *block,
                                      int width) {
    ASSERT(width == 32 || width == 64);
    AddressForm form = {.base = pointer, .offset = polynomial_from_number(width, 0)};
    int address_count = 0, in_range_count = 0;
    for (const Instr *address; (address = as_opcode(form.base, OP_ADDRESS)); address_count++) {
        if (address_count == MAX_ADDRESS_CHAIN || !is_in_same_iteration(scev, form.base, block))
            break;
        Polynomial offset = add_subscripts(scev, form.offset, address, block);
        if (!polynomial_is_known(offset)) break;
        form.base = instr_operand(address, 0);
        form.offset = offset;
        in_range_count += (address->flags & FLAG_SUBSCRIPTS_IN_RANGE) != 0;
    }
    form.is_in_small_object = in_range_count == address_count || is_small_object(form.base);
    return form;
}

AddressForm scev_get_address(ScalarEvolution *scev, Value *pointer, const Block *block) {
    return scev_get_address_at_width(scev, pointer, block, 32);
}

bool address_get_constant_step(ScalarEvolution *scev, AddressForm address, const Loop *loop,
                               int64_t *step) {
    Affine affine;
    return (address.is_in_small_object || address.offset.width == 64) &&
           loop_is_invariant(loop, address.base) &&
           polynomial_as_affine(scev->arena, address.offset, loop, &affine) &&
           polynomial_is_constant(affine.step, step);
}

/* Without the flag, the only subscript that varies is still bounded by the object as a whole. */
static bool is_only_subscript(const Instr *address, const Subscript *subscript) {
    for (int i = 1; i < address->operand_count; i++)
        if (i != subscript->operand && !value_is_integer(instr_operand(address, i), 0))
            return false;
    return true;
}

int64_t subscript_get_bound(const Instr *address, const Subscript *subscript) {
    if (subscript->stride == 0) return 0;
    int64_t by_object = (SMALL_OBJECT_BYTES - 1) / subscript->stride + 1;
    if (address->flags & FLAG_SUBSCRIPTS_IN_RANGE)
        return subscript->extent > 0 ? subscript->extent : by_object;
    bool is_bounded = is_small_object(instr_operand(address, 0)) &&
                      subscript->index->type != &type_i64 && is_only_subscript(address, subscript);
    return is_bounded ? by_object : 0;
}
