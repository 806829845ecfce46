/* Collects a loop's memory accesses, with their subscripts as polynomials, for dependence.c. */
#include "opt/analysis/loops/dependence.h"
#include "opt/analysis/loops/reduction.h"
#include "opt/analysis/memory/effects.h"

enum { MAX_ADDRESS_STEPS = 8 };

/* Whether only counters vary in it during `scope`, and no two of them are multiplied. */
static bool is_affine(Polynomial polynomial, const Loop *scope) {
    FOR_EACH_TERM (term, polynomial) {
        int counters = 0;
        for (int i = 0; i < term->degree; i++) {
            Factor factor = term->factors[i];
            if (factor.value && !loop_is_invariant(scope, factor.value)) return false;
            counters += factor.counter && loop_encloses(scope, factor.counter);
        }
        if (counters > 1) return false;
    }
    return true;
}

static Polynomial get_subscript(const Dependences *dependences, Value *index, const Block *block) {
    ScalarEvolution *scev = dependences->scev;
    int width = type_get_width(dependences->offset_type);
    if (type_get_width(index->type) < width) return (Polynomial){};
    Polynomial subscript = polynomial_resize(scev->arena, scev_get_at(scev, index, block), width);
    return is_affine(subscript, dependences->scope) ? subscript : (Polynomial){};
}

static void add_address(const Dependences *dependences, MemoryAccess *access, const Instr *address,
                        bool is_only) {
    bool has_dimensions = is_only && address->flags & FLAG_SUBSCRIPTS_IN_RANGE &&
                          address->operand_count <= MAX_DIMENSIONS + 1;
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        if (subscript.stride == 0 || subscript.stride % access->size) {
            access->element = (Polynomial){};
            access->dimension_count = 0;
            return;
        }
        Polynomial index = get_subscript(dependences, subscript.index, access->block);
        access->element = polynomial_add_scaled(dependences->scev->arena, access->element, index,
                                                subscript.stride / access->size);
        /* Leading zeros are dropped, so that an array and a pointer to its rows have one shape. */
        if (has_dimensions && (access->dimension_count || !polynomial_is_zero(index)))
            access->dimensions[access->dimension_count++] =
                (Dimension){subscript.index, subscript.stride, index};
    }
}

MemoryAccess access_create(const Dependences *dependences, const Instr *instr, const Block *block) {
    ASSERT(loop_contains(dependences->scope, block));
    MemoryAccess access = {(Instr *)instr, block, block_get_loop(dependences->scev->forest, block),
                           .writes = instr_may_write(instr), .reduction = OPCODE_COUNT};
    const Type *type = instr_get_accessed_type(instr);
    if (!type || type_is_vector(type)) return access;
    Value *base = instr_get_address(instr);
    access.size = type->size;
    access.element = polynomial_from_number(type_get_width(dependences->offset_type), 0);
    for (int steps = 0; steps < MAX_ADDRESS_STEPS && as_opcode(base, OP_ADDRESS); steps++) {
        const Instr *address = as_instr(base);
        base = instr_operand(address, 0);
        add_address(dependences, &access, address, steps == 0 && !as_opcode(base, OP_ADDRESS));
    }
    if (loop_is_invariant(dependences->scope, base)) access.base = base;
    return access;
}

static MemoryAccess *find_access(const Dependences *dependences, const Instr *instr) {
    FOR_EACH (access, dependences->accesses)
        if (access->instr == instr) return access;
    return nullptr;
}

const MemoryAccess *dependences_get_access(const Dependences *dependences, const Instr *instr) {
    return find_access(dependences, instr);
}

static void mark_reduction(const Dependences *dependences, MemoryAccess *store) {
    Opcode opcode;
    const Instr *load = reduction_match_store(store->instr, &opcode);
    if (load) store->reduction = find_access(dependences, load)->reduction = opcode;
}

/* Returns false if the instruction prevents any reordering. */
static bool add_access(Dependences *dependences, Instr *instr) {
    ScalarEvolution *scev = dependences->scev;
    bool writes = instr_may_write(instr);
    if (instr->opcode == OP_CALL) {
        const FunctionEffects *summary = call_get_effects(module_get_effects(scev->context), instr);
        if (summary->does_io || summary->may_not_return) return false;
        if (effects_are_pure(summary)) return true;
        writes = effects_write_memory(summary);
    }
    MemoryAccess *access = NEW(scev->arena, MemoryAccess);
    *access = access_create(dependences, instr, instr->block);
    access->writes = writes;
    array_push(scev->arena, &dependences->accesses, access);
    if (instr->opcode == OP_STORE) mark_reduction(dependences, access);
    return dependences->accesses.count <= MAX_ACCESSES;
}

Dependences dependences_init(ScalarEvolution *scev, const Loop *scope, bool may_assume) {
    const Type *offset_type = &type_i32;
    return (Dependences){scev, scope, offset_type, (int64_t)1 << type_get_width(offset_type),
                         .may_assume = may_assume};
}

Dependences *dependences_create(ScalarEvolution *scev, const Loop *scope, bool may_assume) {
    Dependences *dependences = NEW(scev->arena, Dependences);
    *dependences = dependences_init(scev, scope, may_assume);
    FOR_EACH (block, scope->blocks)
        FOR_EACH_INSTR (instr, block)
            if (opcode_has(instr->opcode, TRAIT_READS | TRAIT_WRITES) &&
                !add_access(dependences, instr))
                return nullptr;
    return dependences;
}

bool access_get_constant_step(Arena *arena, const MemoryAccess *access, const Loop *loop,
                              int64_t *step) {
    return access->base && polynomial_is_known(access->element) &&
           polynomial_is_constant(
               polynomial_get_coefficient(arena, access->element, (Factor){.counter = loop}, 1),
               step);
}

MemoryAccess access_move_to_loop(Arena *arena, const MemoryAccess *access, const Loop *from,
                                 const Loop *to) {
    MemoryAccess moved = *access;
    Factor old = {.counter = from};
    Polynomial counter = polynomial_from_counter(arena, 64, to);
    moved.loop = to;
    moved.element = polynomial_substitute(arena, moved.element, old, counter);
    for (int i = 0; i < moved.dimension_count; i++)
        moved.dimensions[i].subscript =
            polynomial_substitute(arena, moved.dimensions[i].subscript, old, counter);
    return moved;
}
