/* Exponentiation by squaring: n iterations apply the n-th power of one affine map, which is the
 * product of its powers 1, 2, 4, 8 and so on for the bits of n (Knuth, "The Art of Computer
 * Programming", volume 2, section 4.6.3).
 *
 * The integers modulo 2^32 are a ring, so that is exact even if the variables wrap. So are those
 * modulo m, in which the loop computes if nothing is negative and no sum wraps. */
#include "opt/loops/linear_system.h"

#include "ir/cfg.h"
#include "opt/analysis/match.h"

/* ---- Matching ---- */

static bool match_row(ScalarEvolution *scev, LinearSystem *system, int row, Value *sum) {
    Polynomial rest = scev_get_at(scev, sum, loop_get_latch(system->loop));
    for (int column = 0; column < system->size; column++) {
        Factor factor = {.value = &system->variables[column]->value};
        Polynomial coefficient = polynomial_get_coefficient(scev->arena, rest, factor, 1);
        if (polynomial_get_degree(rest, factor) > 1 ||
            !polynomial_is_invariant(coefficient, system->loop))
            return false;
        system->coefficients[row][column] = coefficient;
        rest = polynomial_get_coefficient(scev->arena, rest, factor, 0);
    }
    system->coefficients[row][system->size] = rest;
    return polynomial_is_invariant(rest, system->loop);
}

/* With a modulus, each next value is a remainder by it, or a copy of a variable. */
bool linear_system_match(ScalarEvolution *scev, LinearSystem *system) {
    const Loop *loop = system->loop;
    bool has_unreduced_row = false;
    for (int row = 0; row < system->size; row++) {
        Value *next = phi_get_incoming(system->variables[row], loop_get_latch(loop)), *modulus;
        if (match_binary(next, OP_SREM, &next, &modulus)) {
            if (!loop_is_invariant(loop, modulus) ||
                (system->modulus && system->modulus != modulus))
                return false;
            system->modulus = modulus;
        } else {
            bool is_copy = false;
            for (int i = 0; i < system->size; i++)
                is_copy |= as_instr(next) == system->variables[i];
            has_unreduced_row |= !is_copy;
        }
        if (!match_row(scev, system, row, next)) return false;
    }
    return !system->modulus || !has_unreduced_row;
}

/* ---- Expansion. With a modulus, elements are i64, in which four products and an int fit. ---- */

static Value *build_element(Builder *builder, const LinearSystem *system, Value *value) {
    return system->modulus ? build_cast(builder, OP_ZEXT, value, &type_i64) : value;
}

static Value *build_start(Builder *builder, const LinearSystem *system, int row) {
    return build_element(builder, system, phi_get_incoming(system->variables[row], builder->block));
}

static Value *add_bound_test(Builder *builder, Value *guard, Value *value, Value *max_value) {
    return build_binary(builder, OP_AND, guard, build_compare(builder, ICMP_ULE, value, max_value));
}

/* Each variable starts in [0, m), and each row's sum fits an int for all such values. */
static Value *build_modular_guard(Builder *builder, const LinearSystem *system) {
    Value *int_max = constant_i64(builder->module, INT32_MAX);
    Value *modulus = build_cast(builder, OP_SEXT, system->modulus, &type_i64);
    Value *largest = build_with_integer(builder, OP_ADD, modulus, -1);
    Value *guard = build_compare(builder, ICMP_ULE, largest, int_max);
    for (int row = 0; row < system->size; row++) {
        Value *const *elements = system->map.elements[row];
        Value *sum = elements[0];
        for (int i = 1; i < system->size; i++)
            sum = build_binary(builder, OP_ADD, sum, elements[i]);
        guard = add_bound_test(builder, guard, build_start(builder, system, row), largest);
        guard = add_bound_test(builder, guard, sum, int_max);
        sum = build_binary(builder, OP_MUL, sum, largest);
        sum = build_binary(builder, OP_ADD, sum, elements[system->size]);
        guard = add_bound_test(builder, guard, sum, int_max);
    }
    return guard;
}

Value *linear_system_expand(ScalarEvolution *scev, LinearSystem *system) {
    Builder builder = builder_in_preheader(system->loop);
    for (int row = 0; row < system->size; row++) {
        for (int column = 0; column <= system->size; column++) {
            Value *coefficient =
                expand_polynomial(scev, &builder, system->coefficients[row][column], &type_i32);
            system->map.elements[row][column] = build_element(&builder, system, coefficient);
        }
    }
    return system->modulus ? build_modular_guard(&builder, system)
                           : constant_bool(builder.module, true);
}

/* The dot product of `row` of a map and `vector`, plus the row's constant if `adds_constant`. */
static Value *build_row_product(Builder *builder, const LinearSystem *system, Value *const *row,
                                Value *const *vector, bool adds_constant) {
    Value *sum = adds_constant ? row[system->size] : constant_zero(builder->module, row[0]->type);
    for (int i = 0; i < system->size; i++)
        sum = build_binary(builder, OP_ADD, sum, build_binary(builder, OP_MUL, row[i], vector[i]));
    if (!system->modulus) return sum;
    return build_binary(builder, OP_UREM, sum, build_element(builder, system, system->modulus));
}

/* The header of a loop of one block has its entry edge first, and its back edge second. */
static Value *create_phi(Block *header, Value *start) {
    Instr *phi = phi_create(header, start->type, start->name);
    instr_set_operand(phi, 0, start);
    return &phi->value;
}

static void square_map(Builder *builder, const LinearSystem *system, const AffineMap *map) {
    for (int column = 0; column <= system->size; column++) {
        Value *vector[MAX_SYSTEM_SIZE];
        for (int row = 0; row < system->size; row++) vector[row] = map->elements[row][column];
        for (int row = 0; row < system->size; row++)
            instr_set_operand(as_instr(vector[row]), 1,
                              build_row_product(builder, system, map->elements[row], vector,
                                                column == system->size));
    }
}

/* do { if (bits & 1) x = map(x); map = map * map; bits >>= 1; } while (bits); */
void linear_system_advance(const LinearSystem *system, Value *iteration_count) {
    const Loop *loop = system->loop;
    Builder entry = builder_in_preheader(loop);
    Value *state[MAX_SYSTEM_SIZE];
    for (int row = 0; row < system->size; row++) state[row] = build_start(&entry, system, row);
    Block *body = block_split_edge(entry.block, 0, "power");
    Block *preheader = block_split_edge(body, 0, "preheader");
    loop_add_block(loop->parent, body);
    loop_add_block(loop->parent, preheader);
    Instr *branch = block_add_branch(body, constant_bool(entry.module, true), body);

    AffineMap map = {};
    for (int row = 0; row < system->size; row++) {
        state[row] = create_phi(body, state[row]);
        for (int column = 0; column <= system->size; column++)
            map.elements[row][column] = create_phi(body, system->map.elements[row][column]);
    }
    Builder builder = builder_before(branch);
    Value *bits = create_phi(body, iteration_count), *zero = constant_i64(builder.module, 0);
    Value *is_odd =
        build_compare(&builder, ICMP_NE, build_with_integer(&builder, OP_AND, bits, 1), zero);
    for (int row = 0; row < system->size; row++) {
        Value *mapped = build_row_product(&builder, system, map.elements[row], state, true);
        Value *next = build_select(&builder, is_odd, mapped, state[row]);
        instr_set_operand(as_instr(state[row]), 1, next);
        phi_set_incoming(system->variables[row], preheader,
                         build_resize(&builder, OP_ZEXT, next, &type_i32));
    }
    square_map(&builder, system, &map);
    Value *rest = build_with_integer(&builder, OP_LSHR, bits, 1);
    instr_set_operand(as_instr(bits), 1, rest);
    instr_set_operand(branch, 0, build_compare(&builder, ICMP_NE, rest, zero));
}
