/* Loop-invariant code motion for regions: hoists invariant inner loops, branches and stores.
 *
 *     while (r < rounds) {                           t = 0; while (i < n) t = t + a[i++];
 *         while (i < n) s = s + a[i++];      =>      while (r < rounds) s = s + t;
 *     }
 *
 * The unit of motion is a stage (stages.h). A set of stages is invariant if they use only
 * invariants and each other's values, and their reads are repeatable (carried_memory.h). They are
 * then idempotent,
 * so it is enough to run them once, first, provided that no other stage writes their memory, or
 * reads it before they write it. The set is found optimistically, by removing stages until a fixed
 * point.
 *
 * An operand may vary if the region only reduces into it. The region then starts from the identity
 * element, and its result is combined with that operand in the loop. */
#include "ir/builder.h"
#include "opt/analysis/loops/carried_memory.h"
#include "opt/analysis/loops/must_execute.h"
#include "opt/analysis/loops/reduction.h"
#include "opt/analysis/memory/effects.h"
#include "opt/loops/stages.h"
#include "opt/utilities/loop_driver.h"

enum { MAX_INSTRS = 2000, MAX_SWEEPS = 8, MAX_ROUNDS = 3 };

typedef struct Hoister {
    ScalarEvolution *scev;
    const Loop *loop;
    Stages stages;
    const Stage *region; /* whose operands are being analysed */
    Map reductions;      /* by value id: the Reduction of a varying operand that it belongs to */
    IterationAccesses accesses; /* collected on demand */
} Hoister;

/* ---- Operands ---- */

static const Reduction *get_reduction(const Hoister *hoister, const Value *value) {
    return as_instr(value) ? map_get(&hoister->reductions, (uint64_t)value->id) : nullptr;
}

static bool is_in_region(const void *scope, const Instr *instr) {
    const Hoister *hoister = scope;
    return stages_find_value(&hoister->stages, &instr->value) == hoister->region;
}

static bool add_reduction(Hoister *hoister, Value *initial) {
    Arena *arena = hoister->scev->arena;
    Reduction *reduction = NEW(arena, Reduction);
    if (!reduction_match(arena, initial, is_in_region, hoister, reduction)) return false;
    for (int i = 1; i < reduction->chain.count; i++) {
        if (get_reduction(hoister, reduction->chain.items[i])) return false;
        map_put(arena, &hoister->reductions, (uint64_t)reduction->chain.items[i]->id, reduction);
    }
    return true;
}

static bool has_invariant_operands(Hoister *hoister, const Stage *stage) {
    hoister->region = stage;
    FOR_EACH (instr, stage->instrs)
        FOR_EACH_OPERAND (operand, instr) {
            Value *value = operand->value;
            const Stage *source = stages_find_value(&hoister->stages, value);
            const Reduction *reduction = get_reduction(hoister, &instr->value);
            if (source == stage || loop_is_invariant(hoister->loop, value) ||
                (source && source->is_invariant && !get_reduction(hoister, value)) ||
                (reduction && reduction->chain.items[0] == value))
                continue;
            if (!stage->has_loop || !add_reduction(hoister, value)) return false;
        }
    return true;
}

/* ---- Memory ---- */

static bool is_repeatable(Hoister *hoister, const Instr *read) {
    if (!hoister->accesses.scev)
        hoister->accesses = loop_collect_accesses(hoister->scev, hoister->loop);
    ValueArray carried = {};
    return read_find_carried_objects(&hoister->accesses, read, &carried) && !carried.count;
}

/* Removes the last stage that may read what it, or a later one, wrote in the previous iteration.
 * Returns whether there was one. */
static bool remove_carried_reader(Hoister *hoister) {
    PassContext *context = hoister->scev->context;
    ObjectSet written_later = 0;
    for (int i = hoister->stages.list.count - 1; i >= 0; i--) {
        Stage *stage = hoister->stages.list.items[i];
        if (!stage->is_invariant) continue;
        written_later |= stage->writes;
        if (!(stage->reads & written_later)) continue;
        FOR_EACH (instr, stage->instrs) {
            ObjectSet read = stages_get_objects(context, &hoister->stages, instr, false);
            if (!(read & written_later) || is_repeatable(hoister, instr)) continue;
            REMARK(context, &stage->instrs.items[0]->value,
                   "not hoisted: it may read what the previous iteration wrote");
            stage->is_invariant = false;
            return true;
        }
    }
    return false;
}

/* ---- The fixed point ---- */

/* Removes the stages that depend on varying ones, in one sweep. Returns whether there were any. */
static bool remove_dependent_stages(Hoister *hoister) {
    ObjectSet written_by_others = 0, read_earlier = 0;
    FOR_EACH (stage, hoister->stages.list)
        if (!stage->is_invariant) written_by_others |= stage->writes;
    hoister->reductions = (Map){};
    bool has_changed = false;
    FOR_EACH (stage, hoister->stages.list) {
        if (stage->is_invariant &&
            ((stage->reads | stage->writes) & written_by_others || stage->writes & read_earlier ||
             !has_invariant_operands(hoister, stage))) {
            stage->is_invariant = false;
            has_changed = true;
        }
        if (stage->is_invariant) continue;
        written_by_others |= stage->writes;
        read_earlier |= stage->reads;
    }
    return has_changed;
}

/* LICM hoists the other invariant stages. */
static bool is_worth_hoisting(const Stage *stage) {
    return stage->is_invariant && (stage->writes || stage->has_loop ||
                                   (stage->join && stage->instrs.items[0]->opcode != OP_JUMP));
}

/* A stage may trap or not terminate, so it must be guaranteed to execute, and must not move above
 * I/O. */
static bool find_invariant_stages(Hoister *hoister) {
    PassContext *context = hoister->scev->context;
    MustExecuteRegion executed = loop_find_must_execute_region(hoister->scev, hoister->loop);
    bool follows_io = false;
    FOR_EACH (stage, hoister->stages.list) {
        FOR_EACH (instr, stage->instrs)
            follows_io =
                follows_io || (instr->opcode == OP_CALL &&
                               call_get_effects(module_get_effects(context), instr)->does_io);
        stage->is_invariant = !follows_io && !stage->exits_loop &&
                              must_execute_region_contains(&executed, stage->instrs.items[0]);
    }
    for (int sweep = 0; sweep < MAX_SWEEPS; sweep++) {
        bool has_candidate = false;
        FOR_EACH (stage, hoister->stages.list) has_candidate |= is_worth_hoisting(stage);
        if (!has_candidate) break;
        if (!remove_dependent_stages(hoister) && !remove_carried_reader(hoister)) return true;
    }
    return false;
}

/* ---- The transformation ---- */

/* Combines each result with its initial value after the join's phis, which stays in the loop. A
 * later region may reduce into one of those results, so initial values are looked up in `combined`.
 */
static void detach_reductions(const Hoister *hoister, const Stage *region, Map *combined) {
    Builder builder = builder_at_start(region->join);
    FOR_EACH (instr, region->instrs) {
        const Reduction *reduction = get_reduction(hoister, &instr->value);
        if (!reduction) continue;
        Value *initial = map_get(combined, value_get_key(reduction->chain.items[0]));
        if (!initial) initial = reduction->chain.items[0];
        FOR_EACH_OPERAND (operand, instr)
            if (operand->value == initial)
                use_set(operand,
                        reduction_get_identity(builder.module, reduction->opcode, initial->type));
        if (instr->block != region->join) continue;
        Instr *result = build_instr(&builder, reduction->opcode, initial->type,
                                    (Value *[]){initial, initial}, 2);
        value_replace_uses(&instr->value, &result->value);
        instr_set_operand(result, 1, &instr->value);
        map_put(hoister->scev->arena, combined, value_get_key(&instr->value), &result->value);
    }
}

static bool hoist_from_loop(ScalarEvolution *scev, Loop *loop) {
    PassContext *context = scev->context;
    if (loop_get_size(loop).instr_count > MAX_INSTRS || loop->forest->is_irreducible ||
        loop_may_call_timer(context, loop))
        return false;
    Hoister hoister = {.scev = scev, .loop = loop, .stages = loop_find_stages(context, loop)};
    if (!find_invariant_stages(&hoister)) return false;

    Block *preheader = loop_get_preheader(loop);
    Map combined = {};
    FOR_EACH (stage, hoister.stages.list) {
        if (!stage->is_invariant) continue;
        if (is_worth_hoisting(stage))
            REMARK(context, &stage->instrs.items[0]->value, "invariant %s hoisted",
                   stage->has_loop ? "inner loop"
                   : stage->join   ? "branch"
                                   : "write");
        if (stage->join) detach_reductions(&hoister, stage, &combined);
        preheader = stage_hoist(stage, preheader);
    }
    return true;
}

void hoist_regions(PassContext *context, Function *function) {
    transform_loops(context, function, MAX_ROUNDS, hoist_from_loop);
}
