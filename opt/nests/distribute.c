/* The shared control flow stays in place and runs once. Each segment keeps its own instructions,
 * and gets a new loop whose variables replace the original loop's. This is the code generation of
 * Allen and Kennedy, "Automatic Translation of Fortran Programs to Vector Form", 1987. */
#include "opt/nests/distribute.h"

#include "ir/cfg.h"
#include "opt/analysis/match.h"
#include "opt/nests/strip_mine.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/runtime_checks.h"
#include "opt/utilities/versioning.h"

typedef struct Distributor {
    Expansion *expansion;
    Lockstep *lockstep;
    Instr *lane; /* the induction variable that indexes the temporary arrays, if there are any */
    Value *exit_test; /* the original loop's */
    bool continues_if_true;
    RewriteArray
        rewrites; /* deferred, so that values are recomputed from their original operands */

    /* For the segment whose loop is being built: */
    Cloner values; /* each value's equivalent within it */
    Builder start; /* before its own instructions */
} Distributor;

/* expansion.c has bounded the depth of the recursion. */
static Value *recompute_value(Distributor *distributor, Value *value) {
    Value *copy = cloner_get_value(&distributor->values, value);
    if (copy != value || !lockstep_is_varying(distributor->lockstep, value)) return copy;
    FOR_EACH_OPERAND (operand, as_instr(value)) recompute_value(distributor, operand->value);
    return clone_instr(&distributor->values, &distributor->start, as_instr(value));
}

static Value *build_element_address(Distributor *distributor, const LaneArray *array) {
    if (array->destination) return recompute_value(distributor, array->memory);
    Value *lane = recompute_value(distributor, &distributor->lane->value);
    Value *subscripts[] = {constant_zero(distributor->start.module, lane->type), lane};
    return build_address(&distributor->start, as_instr(array->memory)->detail, array->memory,
                         subscripts, COUNT_OF(subscripts), FLAG_SUBSCRIPTS_IN_RANGE);
}

/* Arrays are loaded at the start of a lane and stored at its end, so phis still act in parallel. */
static Value *get_lane_value(Distributor *distributor, const Map *defined, Value *value) {
    if (as_instr(value) && map_get(defined, (uint64_t)value->id)) return value;
    const LaneArray *array = expansion_get_array(distributor->expansion, value);
    if (array && cloner_get_value(&distributor->values, value) == value) {
        Value *address = build_element_address(distributor, array);
        Value *load = build_load(&distributor->start, array->type, address);
        cloner_substitute(&distributor->values, value, value_set_name(load, value->name));
    }
    return recompute_value(distributor, value);
}

static Instr *add_header_phi(Distributor *distributor, Block *header, Value *original,
                             Value *start) {
    Instr *phi = phi_create(header, original->type, original->name);
    instr_set_operand(phi, 0, start);
    cloner_substitute(&distributor->values, original, &phi->value);
    return phi;
}

/* Gives the segment a back edge, and the original loop's variables and exit test. */
static void build_lane_loop(Distributor *distributor, const Segment *segment) {
    const Lockstep *lockstep = distributor->lockstep;
    Block *header = segment->blocks.items[0], *latch = array_last(&segment->blocks);
    Instr *branch = block_add_branch(latch, constant_bool(header->function->module, true), header);
    if (!distributor->continues_if_true) block_swap_successors(latch);
    distributor->values = cloner_create(lockstep->arena, header->function);
    distributor->start = builder_before(header->first);
    FOR_EACH (scalar, segment->carried)
        phi_set_incoming(add_header_phi(distributor, header, scalar.in, scalar.in), latch,
                         scalar.out);

    Cloner next_values = cloner_create(lockstep->arena, header->function);
    Builder builder = builder_before(branch);
    FOR_EACH (induction, lockstep->inductions) {
        Instr *phi = add_header_phi(distributor, header, &induction.phi->value, induction.start);
        Value *next = build_binary(&builder, OP_ADD, &phi->value, induction.step);
        phi_set_incoming(phi, latch, value_set_name(next, phi->value.name));
        cloner_substitute(&next_values, induction.next, next);
    }
    instr_set_operand(branch, 0,
                      clone_instr(&next_values, &builder, as_instr(distributor->exit_test)));
}

static bool has_effect(const Expansion *expansion, const Segment *segment) {
    FOR_EACH (array, expansion->arrays)
        if (array->writes[segment->index]) return true;
    FOR_EACH (block, segment->blocks)
        FOR_EACH_INSTR (instr, block)
            if (instr_may_write(instr)) return true;
    return segment->carried.count;
}

/* Uniform instructions are hoisted above the new loop. */
static void distribute_segment(Distributor *distributor, Segment *segment) {
    Arena *arena = distributor->lockstep->arena;
    Block *preheader = segment->blocks.items[0];
    segment_detach(segment);
    InstrArray varying = {};
    Map defined = {}; /* the same instructions, by id */
    FOR_EACH (block, segment->blocks)
        FOR_EACH_INSTR (instr, block) {
            if (lockstep_is_varying(distributor->lockstep, &instr->value)) {
                array_push(arena, &varying, instr);
                map_put(arena, &defined, (uint64_t)instr->value.id, instr);
            } else if (!instr_is_terminator(instr)) {
                instr_move_before(instr, preheader->last);
            }
        }
    build_lane_loop(distributor, segment);
    FOR_EACH (instr, varying)
        FOR_EACH_OPERAND (operand, instr)
            array_push(arena, &distributor->rewrites,
                       (Rewrite){operand, get_lane_value(distributor, &defined, operand->value)});

    Builder end = builder_before(array_last(&segment->blocks)->last);
    FOR_EACH (array, distributor->expansion->arrays) {
        if (!array->writes[segment->index]) continue;
        Value *value = get_lane_value(distributor, &defined, array->writes[segment->index]);
        build_store(&end, value, build_element_address(distributor, array));
    }
}

/* `trip_count` is nullptr unless the loop is to be strip-mined. Returns the lane number. */
static Instr *allocate_temporaries(const Expansion *expansion, Value *trip_count) {
    Lockstep *lockstep = expansion->lockstep;
    Module *module = lockstep->scev->context->module;
    int64_t lane_count = trip_count ? STRIP_LANE_COUNT : expansion->max_back_edge_count + 1;
    Instr *lane = trip_count ? loop_strip_mine(&lockstep->counted, trip_count, STRIP_LANE_COUNT)
                             : loop_add_variable(lockstep->loop, constant_i32(module, 0),
                                                 constant_i32(module, 1), "lane");
    lockstep_mark_varying(lockstep, lane);
    lockstep->inductions.count = 0;
    FOR_EACH_PHI (phi, lockstep->loop->header) lockstep_add_induction(lockstep, phi);
    Builder builder = builder_in_preheader(lockstep->loop);
    FOR_EACH (array, expansion->arrays)
        if (!array->destination)
            array->memory = build_alloca(&builder, type_array(module, array->type, lane_count),
                                         array->members.items[0]->value.name);
    return lane;
}

/* A value that is loaded from the array's destination, or finally stored there, needs no copy. */
static void use_destination(const Expansion *expansion, LaneArray *array) {
    array->memory = instr_get_address(array->destination);
    if (expansion_get_array(expansion, instr_operand(array->destination, 0)) == array)
        instr_erase(array->destination);
    FOR_EACH (segment, expansion->lockstep->segments) {
        const Value *value = array->writes[segment->index];
        if (value && lockstep_get_owner(expansion->lockstep, value) == segment &&
            match_first_operand(value, OP_LOAD) == array->memory)
            array->writes[segment->index] = nullptr;
    }
}

void loop_distribute(Expansion *expansion) {
    Lockstep *lockstep = expansion->lockstep;
    Distributor distributor = {.expansion = expansion, .lockstep = lockstep};
    Value *trip_count = expansion->max_back_edge_count >= MAX_LANE_COUNT
                            ? expand_trip_count(lockstep->scev, &lockstep->counted, &type_i32)
                            : nullptr;
    if (dependences_have_assumptions(lockstep->dependences))
        loop_version(lockstep->arena, lockstep->loop, expand_assumptions(lockstep->dependences),
                     GUARD_LIKELY);
    if (expansion->temporary_count) distributor.lane = allocate_temporaries(expansion, trip_count);
    FOR_EACH (array, expansion->arrays)
        if (array->destination) use_destination(expansion, array);
    const Block *latch = lockstep->counted.latch;
    distributor.exit_test = instr_operand(latch->last, 0);
    distributor.continues_if_true = block_get_successor(latch, 0) == lockstep->loop->header;

    FOR_EACH (segment, lockstep->segments)
        if (has_effect(expansion, segment)) distribute_segment(&distributor, segment);
    FOR_EACH (rewrite, distributor.rewrites) use_set(rewrite.use, rewrite.value);
    /* The expanded phis, and the segments without effects, are now dead. */
    loop_remove_back_edge(lockstep->loop);
}
