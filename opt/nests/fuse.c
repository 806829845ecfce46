/* Loop fusion: merges two adjacent loops that access the same data.
 *
 *     for i: a[i] = b[i] + 1;
 *     for i: c[i] = a[i] * b[i];    =>    for i: a[i] = b[i] + 1; c[i] = a[i] * b[i];
 *
 * The second body then finds the first's data in a register, or at least in the cache. The loops
 * must have equal trip counts, and the second may depend on the first only through memory.
 * Iteration i of the second now runs before the later iterations of the first, so there must be no
 * dependence from those (a fusion-preventing dependence); and they must all terminate, or the
 * second might trap where it was unreachable. */
#include "ir/cfg.h"
#include "opt/analysis/loops/must_execute.h"
#include "opt/analysis/loops/reduction.h"
#include "opt/analysis/memory/alias.h"
#include "opt/nests/nest.h"
#include "opt/utilities/loop_driver.h"

enum { MIN_TRIP_COUNT = 16, MAX_FUSED_INSTRS = 100, MAX_BLOCKS_BETWEEN = 3, MAX_ROUNDS = 8 };

typedef struct Fusion {
    ScalarEvolution *scev;
    Loop *loops[2];
    BlockArray between; /* from the first's exit to the second's preheader */
    const CountedLoop *counted[2];
    Dependences *dependences[2];
} Fusion;

/* The loop that always follows the first, with only a few blocks between them; or nullptr. */
static Loop *find_adjacent_loop(Fusion *fusion) {
    const Loop *first = fusion->loops[0];
    LatchTest test;
    if (!loop_get_latch_test(first, &test)) return nullptr;
    for (Block *block = test.exit; block && fusion->between.count <= MAX_BLOCKS_BETWEEN;
         block = block_get_only_successor(block)) {
        Loop *loop = block_get_loop(first->forest, block);
        if (loop != first->parent)
            return loop && loop->parent == first->parent && loop->header == block ? loop : nullptr;
        if (!block_get_only_predecessor(block)) return nullptr;
        array_push(fusion->scev->arena, &fusion->between, block);
    }
    return nullptr;
}

/* Whether the loops are small, both innermost or neither, and have equal trip counts. */
static bool are_conformable(Fusion *fusion) {
    Loop *const *loops = fusion->loops;
    if (!loops[0]->children.count != !loops[1]->children.count) return false;
    int instr_count = 0;
    for (int i = 0; i < 2; i++) {
        LoopSize size = loop_get_size(loops[i]);
        instr_count += size.instr_count;
        if (size.call_count || !size.access_count || instr_count > MAX_FUSED_INSTRS) return false;
    }
    for (int i = 0; i < 2; i++) {
        const CountedLoop *counted = fusion->counted[i] = loop_get_counted(fusion->scev, loops[i]);
        if (!counted || !counted->has_one_exit || counted->may_overrun) return false;
    }
    return polynomial_equal(fusion->counted[0]->trip_count, fusion->counted[1]->trip_count) &&
           loop_estimate_trip_count(fusion->scev, loops[0]) >= MIN_TRIP_COUNT &&
           !loop_is_within_cold_loop(loops[0]);
}

/* ---- Profitability ---- */

static Polynomial get_stride(const Fusion *fusion, int index, const MemoryAccess *access) {
    Factor counter = {.counter = fusion->loops[index]};
    return polynomial_get_coefficient(fusion->scev->arena, access->element, counter, 1);
}

/* Whether both loops traverse some array with the same non-zero stride. */
static bool has_data_reuse(const Fusion *fusion) {
    FOR_EACH (second, fusion->dependences[1]->accesses) {
        if (!second->base || polynomial_is_zero(get_stride(fusion, 1, second))) continue;
        FOR_EACH (first, fusion->dependences[0]->accesses)
            if (first->base == second->base &&
                polynomial_equal(get_stride(fusion, 0, first), get_stride(fusion, 1, second)))
                return true;
    }
    return false;
}

/* An estimate: whether the iterations are independent, and the strides are at most 1. */
static bool is_vectorisable(Dependences *dependences) {
    ScalarEvolution *scev = dependences->scev;
    const Loop *loop = dependences->scope;
    FOR_EACH_PHI (phi, loop->header)
        if (!scev_get_affine(scev, &phi->value, loop, &(Affine){}) &&
            reduction_get_opcode(scev->arena, loop, phi) == OPCODE_COUNT)
            return false;
    FOR_EACH (access, dependences->accesses) {
        int64_t step;
        if (!access_get_constant_step(scev->arena, access, loop, &step) || step < -1 || step > 1)
            return false;
        FOR_EACH (other, dependences->accesses) {
            if (!access->writes || access->base != other->base) continue;
            Dependence dependence = dependence_compute(dependences, access, other);
            if (dependence_is_carried(&dependence)) return false;
        }
    }
    return true;
}

/* ---- Legality ---- */

static bool may_be_written_by_first(const Fusion *fusion, const Instr *load) {
    Location location = location_create_unbounded(instr_get_address(load));
    FOR_EACH (access, fusion->dependences[0]->accesses)
        if (instr_may_write_location(fusion->scev->context, access->instr, &location)) return true;
    return false;
}

/* The instructions between the loops will move before the first. The LCSSA phis of the first will
 * move after the second, so they must have no use before that. */
static bool can_move_instr(const Fusion *fusion, const Instr *instr) {
    if (instr->opcode == OP_LOAD) return !may_be_written_by_first(fusion, instr);
    if (instr->opcode != OP_PHI || instr->block != fusion->counted[0]->exit)
        return instr_is_terminator(instr) || (instr_is_pure(instr) && !instr_may_trap(instr));
    FOR_EACH_USE (use, &instr->value) {
        if (loop_contains(fusion->loops[1], use_get_block(use))) return false;
        FOR_EACH (block, fusion->between)
            if (block == use_get_block(use)) return false;
    }
    return true;
}

/* A forward loop-carried dependence is legal, but would make a vector load wait for two stores. */
static const char *find_failure_reason(const Fusion *fusion) {
    ScalarEvolution *scev = fusion->scev;
    FOR_EACH (block, fusion->between)
        FOR_EACH_INSTR (instr, block)
            if (!can_move_instr(fusion, instr))
                return "it uses a result of the first, or code between them cannot move";
    if (!loop_must_terminate(scev, fusion->loops[0])) return "the first may not terminate";
    bool may_vectorise = scev->context->target->vector_bytes && !fusion->loops[0]->children.count;
    bool is_first_vectorisable = may_vectorise && is_vectorisable(fusion->dependences[0]);
    if (may_vectorise && is_first_vectorisable != is_vectorisable(fusion->dependences[1]))
        return "that would prevent vectorisation";
    FOR_EACH (access, fusion->dependences[1]->accesses) {
        MemoryAccess second =
            access_move_to_loop(scev->arena, access, fusion->loops[1], fusion->loops[0]);
        FOR_EACH (first, fusion->dependences[0]->accesses) {
            Dependence dependence = dependence_compute(fusion->dependences[0], first, &second);
            if (dependence.exists && dependence.distances[0].low < 0 && !dependence.is_reorderable)
                return "a dependence would be reversed";
            if (is_first_vectorisable && dependence_is_carried(&dependence))
                return "that would prevent vectorisation";
        }
    }
    return nullptr;
}

/* ---- The transformation ---- */

/* The first's latch falls through to the second's body, whose latch returns to the first's header.
 */
static void merge_loops(const Fusion *fusion) {
    const CountedLoop *first = fusion->counted[0], *second = fusion->counted[1];
    Block *header = first->loop->header, *middle = second->loop->header;
    FOR_EACH (block, fusion->between)
        FOR_EACH_INSTR (instr, block)
            if (instr->opcode != OP_PHI && instr != block->last)
                instr_move_before(instr, first->preheader->last);
    FOR_EACH_PHI (phi, first->exit) {
        Instr *moved = phi_create(second->exit, phi->value.type, phi->value.name);
        instr_set_operand(moved, 0, instr_operand(phi, 0));
        instr_replace(phi, &moved->value);
    }
    FOR_EACH_PHI (phi, middle) {
        Instr *moved = phi_create(header, phi->value.type, phi->value.name);
        phi_set_incoming(moved, first->preheader, phi_get_incoming(phi, second->preheader));
        phi_set_incoming(moved, first->latch, phi_get_incoming(phi, second->latch));
        instr_replace(phi, &moved->value);
    }
    block_set_successor(second->latch, block_get_successor_index(second->latch, middle), header);
    phis_copy_incoming(header, first->latch, second->latch);
    block_keep_successor(first->latch, block_get_successor_index(first->latch, first->exit));
}

static bool fuse_with_next_loop(ScalarEvolution *scev, Loop *loop) {
    Fusion fusion = {.scev = scev, .loops = {loop}};
    const Loop *next = fusion.loops[1] = find_adjacent_loop(&fusion);
    if (!next || !are_conformable(&fusion)) return false;
    for (int i = 0; i < 2; i++) {
        fusion.dependences[i] = dependences_create(scev, fusion.loops[i], false);
        if (!fusion.dependences[i]) return false;
    }
    if (!has_data_reuse(&fusion)) return false;
    const char *reason = find_failure_reason(&fusion);
    if (reason) {
        REMARK(scev->context, loop_get_location(next), "loop not fused with the one before: %s",
               reason);
        return false;
    }
    REMARK(scev->context, loop_get_location(next), "loop fused with the one before");
    merge_loops(&fusion);
    return true;
}

/* The cleanup between rounds merges the two induction variables, which exposes equal addresses. */
void fuse_loops(PassContext *context, Function *function) {
    transform_loops(context, function, MAX_ROUNDS, fuse_with_next_loop);
}
