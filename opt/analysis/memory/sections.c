/* A section is an address that is affine in the nest's counters, and the constraints under which
 * the store executes:
 *
 *     for i in [0, n): for j in [0, i): b[i * n + j] = ...      b + i * n + j,  if i < n and j < i
 *
 * An access is covered if there are counter values that give its address and satisfy every
 * constraint. Candidates are found by dividing its offset by the strides, and the prover checks
 * them. Equal offsets modulo 2^32 are equal addresses in a small object, so no candidate needs a
 * proof that the subscript does not wrap. */
#include "opt/analysis/memory/sections.h"

#include <stdlib.h>

#include "opt/analysis/integers/prover.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/alias.h"

enum { MAX_NEST_DEPTH = 4, MAX_CONSTRAINTS = 12, MAX_PATH_LENGTH = 32 };

/* `left PREDICATE right`, between exact polynomials. */
typedef struct Constraint {
    Predicate predicate;
    Polynomial left, right;
} Constraint;

typedef struct Axis {
    const CountedLoop *counted;
    Polynomial stride;  /* in bytes */
    Polynomial counter; /* the candidate value */
} Axis;

typedef struct Section {
    ScalarEvolution *scev;
    const Loop *scope;
    const Block *entry; /* from which the writer executes exactly if the constraints hold */
    AddressForm address;
    int64_t size;
    int depth, constraint_count;
    Axis axes[MAX_NEST_DEPTH]; /* innermost first */
    Constraint constraints[MAX_CONSTRAINTS];
} Section;

/* ---- Construction, from the writer upwards ---- */

static bool add_constraint(Section *section, Constraint constraint) {
    if (section->constraint_count == MAX_CONSTRAINTS) return false;
    section->constraints[section->constraint_count++] = constraint;
    return true;
}

/* Iteration c executes if `start + step * c` passes the loop's test. */
static bool add_axis(Section *section, const Loop *loop) {
    ScalarEvolution *scev = section->scev;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (section->depth == MAX_NEST_DEPTH || !counted || !counted->has_one_exit ||
        counted->predicate == ICMP_NE)
        return false;
    section->axes[section->depth++].counted = counted;
    Polynomial variable =
        polynomial_add_scaled(scev->arena, scev_get_exact(scev, counted->start, counted->preheader),
                              polynomial_from_counter(scev->arena, 64, loop), counted->step);
    return add_constraint(section,
                          (Constraint){counted->predicate, variable,
                                       scev_get_exact(scev, counted->limit, counted->preheader)});
}

static bool add_edge(Section *section, const Block *from, const Block *to) {
    if (from->last->opcode == OP_JUMP) return true;
    const Instr *test = from->last->opcode == OP_BRANCH
                            ? as_opcode(instr_operand(from->last, 0), OP_ICMP)
                            : nullptr;
    if (!test) return false;
    return add_constraint(
        section,
        (Constraint){block_get_successor(from, 0) == to ? test->predicate
                                                        : predicate_negate(test->predicate),
                     scev_get_exact(section->scev, instr_operand(test, 0), from),
                     scev_get_exact(section->scev, instr_operand(test, 1), from)});
}

/* A dominator from which control reaches `block` under the constraints that this adds, or nullptr.
 * It does not cross a loop that contains `other`. */
static const Block *step_upwards(Section *section, const Block *block, const Block *other) {
    const LoopForest *forest = section->scev->forest;
    const Loop *loop = block_get_loop(forest, block);
    if (loop != section->scope) {
        if (block == loop->header)
            return add_axis(section, loop) ? loop_get_preheader(loop) : nullptr;
        if (loop_always_executes(loop, block)) return loop->header;
    }
    const Block *from = block_get_only_predecessor(block);
    if (!from) return nullptr;
    const Loop *exited = block_get_loop(forest, from);
    if (exited == loop) return add_edge(section, from, block) ? from : nullptr;
    const CountedLoop *counted = loop_get_counted(section->scev, exited);
    return exited->parent == loop && counted && counted->has_one_exit &&
                   !loop_contains(exited, other)
               ? counted->preheader
               : nullptr;
}

static bool describe_address(Section *section, const Instr *writer) {
    bool is_memset = writer->opcode == OP_MEMSET;
    if (is_memset ? !match_uniform(instr_operand(writer, 2), &section->size)
                  : writer->opcode != OP_STORE)
        return false;
    if (!is_memset) section->size = instr_get_accessed_type(writer)->size;
    section->address = scev_get_address(
        section->scev, is_memset ? instr_operand(writer, 0) : instr_get_address(writer),
        writer->block);
    return section->address.is_in_small_object && polynomial_is_known(section->address.offset);
}

/* Moves the counters' terms from the offset to the strides. */
static bool extract_strides(Section *section) {
    Arena *arena = section->scev->arena;
    for (int i = 0; i < section->depth; i++) {
        Factor counter = {.counter = section->axes[i].counted->loop};
        Polynomial *offset = &section->address.offset;
        if (polynomial_get_degree(*offset, counter) > 1) return false;
        section->axes[i].stride = polynomial_get_coefficient(arena, *offset, counter, 1);
        *offset = polynomial_get_coefficient(arena, *offset, counter, 0);
        if (!polynomial_is_invariant(section->axes[i].stride,
                                     section->axes[section->depth - 1].counted->loop))
            return false;
    }
    return true;
}

/* Walks up from `writer` until it is out of the nest and dominates `other`, if it can. */
static bool describe_section(Section *section, const Instr *writer, const Block *other) {
    const LoopForest *forest = section->scev->forest;
    if (forest->is_irreducible || !describe_address(section, writer)) return false;
    const Block *block = writer->block;
    for (int i = 0; i < MAX_PATH_LENGTH; i++) {
        if (block_get_loop(forest, block) == section->scope &&
            block_dominates(forest->dominators, block, other))
            break;
        const Block *above = step_upwards(section, block, other);
        if (!above) break;
        block = above;
    }
    section->entry = block;
    return block_get_loop(forest, block) == section->scope && extract_strides(section);
}

/* Whether `value` is fixed throughout the iteration of the scope and computed before `user`; or, if
 * that is nullptr, before the scope. */
static bool is_fixed_value(const Section *section, const Value *value, const Instr *user) {
    if (!as_instr(value)) return true;
    const LoopForest *forest = section->scev->forest;
    const Loop *loop = block_get_loop(forest, as_instr(value)->block);
    return (!loop || loop_encloses(loop, section->scope)) &&
           (user ? value_dominates(forest->dominators, value, user) : loop != section->scope);
}

static bool has_fixed_values(const Section *section, Polynomial polynomial, const Instr *user) {
    FOR_EACH_TERM (term, polynomial)
        for (int i = 0; i < term->degree; i++)
            if (term->factors[i].value && !is_fixed_value(section, term->factors[i].value, user))
                return false;
    return polynomial_is_known(polynomial);
}

static bool is_fixed_section(const Section *section, const Instr *user) {
    for (int i = 0; i < section->depth; i++)
        if (!has_fixed_values(section, section->axes[i].stride, user)) return false;
    for (int i = 0; i < section->constraint_count; i++)
        if (!has_fixed_values(section, section->constraints[i].left, user) ||
            !has_fixed_values(section, section->constraints[i].right, user))
            return false;
    return is_fixed_value(section, section->address.base, user) &&
           has_fixed_values(section, section->address.offset, user);
}

/* ---- Containment ---- */

/* Outer counters are replaced first, so their candidates must not mention inner ones. */
static Polynomial substitute_counters(const Section *section, Polynomial polynomial) {
    Arena *arena = section->scev->arena;
    for (int i = section->depth - 1; i >= 0; i--) {
        const Axis *axis = &section->axes[i];
        for (int inner = 0; inner < i; inner++)
            if (polynomial_get_degree(axis->counter,
                                      (Factor){.counter = section->axes[inner].counted->loop}))
                return (Polynomial){};
        polynomial = polynomial_substitute(arena, polynomial,
                                           (Factor){.counter = axis->counted->loop}, axis->counter);
    }
    return polynomial;
}

static bool prove_constraints(const Section *section, const Block *block) {
    for (int i = 0; i < section->depth; i++)
        if (!prove_not_negative(section->scev, section->axes[i].counter, block)) return false;
    for (int i = 0; i < section->constraint_count; i++) {
        Constraint constraint = section->constraints[i];
        if (!prove_exact_comparison(section->scev, constraint.predicate,
                                    substitute_counters(section, constraint.left),
                                    substitute_counters(section, constraint.right), block))
            return false;
    }
    return true;
}

/* A symbolic stride counts as larger than any constant. */
static int64_t get_magnitude(Polynomial stride) {
    return stride.count ? INT64_MAX : llabs(stride.constant);
}

/* The part of `offset` that is a multiple of the stride's leading term, divided by that. */
static Polynomial estimate_quotient(Arena *arena, Polynomial offset, Polynomial stride) {
    if (stride.count) {
        const Term *leading = &stride.terms[stride.count - 1];
        return polynomial_divide(arena,
                                 polynomial_get_coefficient(arena, offset, leading->factors[0], 1),
                                 leading->coefficient);
    }
    if (!stride.constant) return polynomial_from_number(offset.width, 0);
    Polynomial multiples =
        polynomial_from_number(offset.width, offset.constant - offset.constant % stride.constant);
    FOR_EACH_TERM (term, offset)
        if (term->coefficient % stride.constant == 0)
            multiples = polynomial_add(arena, multiples, (Polynomial){offset.width, 1, 0, term});
    return polynomial_divide(arena, multiples, stride.constant);
}

/* Chooses the counters of the axes in the bit set `unsolved`, largest stride first, so that `size`
 * bytes at `offset` are written. A quotient can be off by one, as for a[i][n - 1 - j]. */
static bool solve_counters(Section *section, unsigned unsolved, Polynomial offset, int64_t size,
                           const Block *block) {
    Arena *arena = section->scev->arena;
    if (!polynomial_is_known(offset)) return false;
    if (!unsolved)
        return !offset.count && offset.constant >= 0 && offset.constant + size <= section->size &&
               prove_constraints(section, block);
    int index = count_trailing_zeros(unsolved);
    for (int i = index; i < section->depth; i++)
        if (unsolved >> i & 1 &&
            get_magnitude(section->axes[i].stride) > get_magnitude(section->axes[index].stride))
            index = i;
    Axis *axis = &section->axes[index];
    Polynomial quotient = estimate_quotient(arena, offset, axis->stride);
    static const int CORRECTIONS[] = {0, -1, 1};
    for (int i = 0; i < COUNT_OF(CORRECTIONS); i++) {
        Polynomial counter = polynomial_add_number(quotient, CORRECTIONS[i]);
        axis->counter = polynomial_resize(arena, counter, 64);
        Polynomial rest =
            polynomial_subtract(arena, offset, polynomial_multiply(arena, counter, axis->stride));
        if (solve_counters(section, unsolved & ~(1u << index), rest, size, block)) return true;
    }
    return false;
}

static bool contains_address(Section *section, AddressForm address, int64_t size,
                             const Block *block) {
    return address.base == section->address.base && address.is_in_small_object &&
           solve_counters(
               section, (1u << section->depth) - 1,
               polynomial_subtract(section->scev->arena, address.offset, section->address.offset),
               size, block);
}

static bool contains_whole_object(const Section *section, const Value *object) {
    if (section->address.base != object || !polynomial_is_zero(section->address.offset) ||
        section->constraint_count > section->depth)
        return false;
    int64_t size = section->size;
    for (int i = 0; i < section->depth; i++) {
        int64_t stride;
        if (!polynomial_is_constant(section->axes[i].stride, &stride) || stride != size)
            return false;
        size *= section->axes[i].counted->constant_trip_count;
    }
    return size == object_get_size(object);
}

const Block *section_find_cover(ScalarEvolution *scev, const Loop *scope, const Instr *writer,
                                const Instr *access, const Value *object) {
    Section section = {.scev = scev, .scope = scope};
    if (!describe_section(&section, writer, access->block)) return nullptr;
    if (contains_whole_object(&section, object)) return section.entry;
    const Type *type = instr_get_accessed_type(access);
    return type && is_fixed_section(&section, access) &&
                   contains_address(
                       &section, scev_get_address(scev, instr_get_address(access), access->block),
                       type->size, access->block)
               ? section.entry
               : nullptr;
}

bool section_is_rewritten(ScalarEvolution *scev, const Loop *loop, const Instr *writer) {
    Section section = {.scev = scev, .scope = loop};
    if (!describe_address(&section, writer)) return false;
    AddressForm written = section.address;
    const Block *latch = loop_get_latch(loop);
    if (!describe_section(&section, writer, latch) || !loop_always_executes(loop, section.entry) ||
        !is_fixed_section(&section, nullptr))
        return false;

    Arena *arena = scev->arena;
    Factor counter = {.counter = loop};
    Polynomial next = polynomial_add_number(polynomial_from_counter(arena, 64, loop), 1);
    section.address.offset = polynomial_substitute(arena, section.address.offset, counter, next);
    for (int i = 0; i < section.depth; i++)
        section.axes[i].stride =
            polynomial_substitute(arena, section.axes[i].stride, counter, next);
    for (int i = 0; i < section.constraint_count; i++) {
        Constraint *constraint = &section.constraints[i];
        constraint->left = polynomial_substitute(arena, constraint->left, counter, next);
        constraint->right = polynomial_substitute(arena, constraint->right, counter, next);
    }
    return contains_address(&section, written, section.size, writer->block);
}
