/* Partitions a loop's body into stages, records the objects that each accesses, and hoists them. */
#include "opt/loops/stages.h"

#include "ir/cfg.h"
#include "opt/analysis/loops/counted_loop.h"
#include "opt/analysis/memory/alias.h"
#include "opt/analysis/memory/effects.h"

enum { MAX_OBJECTS = 24 };

/* Represents all memory that is not in the list of objects. */
static constexpr ObjectSet OTHER_OBJECTS = (ObjectSet)1 << MAX_OBJECTS;

static bool has_object(const Stages *stages, const Value *object) {
    FOR_EACH (other, stages->objects)
        if (other == object) return true;
    return false;
}

/* The object that a load, store or memset accesses; nullptr for any other instruction. */
static Value *get_object(const Instr *instr) {
    Value *address =
        instr->opcode == OP_MEMSET ? instr_operand(instr, 0) : instr_get_address(instr);
    return address ? pointer_get_object(address) : nullptr;
}

ObjectSet stages_get_objects(PassContext *context, const Stages *stages, const Instr *instr,
                             bool is_write) {
    if (!(is_write ? instr_may_write(instr) : instr_may_read(instr))) return 0;
    const Value *accessed = get_object(instr);
    bool accesses_others = !accessed || !has_object(stages, accessed);
    if (instr->opcode == OP_CALL) {
        const FunctionEffects *effects = call_get_effects(module_get_effects(context), instr);
        accesses_others = is_write ? effects_write_memory(effects) : effects_read_memory(effects);
    }
    ObjectSet set = accesses_others ? OTHER_OBJECTS : 0;
    FOR_EACH (object, stages->objects) {
        Location whole = accessed ? (Location){} : location_create_unbounded(object);
        if (accessed   ? objects_may_overlap(context, accessed, object)
            : is_write ? instr_may_write_location(context, instr, &whole)
                       : instr_may_read_location(context, instr, &whole))
            set |= (ObjectSet)1 << object_index;
    }
    return set;
}

static Stage *add_stage(Arena *arena, Stages *stages) {
    Stage *stage = NEW(arena, Stage);
    array_push(arena, &stages->list, stage);
    return stage;
}

static void add_instr(Arena *arena, Stages *stages, Stage *stage, Instr *instr) {
    array_push(arena, &stage->instrs, instr);
    map_put(arena, &stages->by_value, (uint64_t)instr->value.id, stage);
    Value *object = get_object(instr);
    if (object && stages->objects.count < MAX_OBJECTS && !has_object(stages, object))
        array_push(arena, &stages->objects, object);
}

/* In reverse postorder, the blocks of a region lie between the two latch dominators that delimit
 * it. */
static void partition_body(Arena *arena, const Loop *loop, Stages *stages) {
    const Block *latch = loop_get_latch(loop);
    Stage *region = nullptr;
    FOR_EACH (block, loop->blocks) {
        bool is_inner = block_get_loop(loop->forest, block) != loop;
        bool is_top_level = !is_inner && block_dominates(loop->forest->dominators, block, latch);
        if (is_top_level && region) region->join = block;
        FOR_EACH_INSTR (instr, block) {
            bool is_phi = instr->opcode == OP_PHI;
            if ((is_phi && block == loop->header) || instr == latch->last) continue;
            if (is_top_level && instr == block->last) region = add_stage(arena, stages);
            bool is_single = is_top_level && !is_phi && instr != block->last;
            add_instr(arena, stages, is_single ? add_stage(arena, stages) : region, instr);
        }
        if (block == latch) return;
        region->has_loop |= is_inner;
        FOR_EACH_SUCCESSOR (successor, block) region->exits_loop |= !loop_contains(loop, successor);
    }
}

Stages loop_find_stages(PassContext *context, const Loop *loop) {
    Stages stages = {};
    partition_body(context->scratch, loop, &stages);
    FOR_EACH (stage, stages.list)
        FOR_EACH (instr, stage->instrs) {
            stage->reads |= stages_get_objects(context, &stages, instr, false);
            stage->writes |= stages_get_objects(context, &stages, instr, true);
        }
    return stages;
}

/* A region first gets an entry and an exit block of its own, and then three edges are redirected.
 */
Block *stage_hoist(const Stage *stage, Block *preheader) {
    Instr *first = stage->instrs.items[0];
    if (!stage->join) {
        instr_move_before(first, preheader->last);
        return preheader;
    }
    Block *header = block_get_successor(preheader, 0), *above = first->block;
    Block *entry = block_split_before(first, "hoisted");
    Block *below = block_split_before(block_get_first_non_phi(stage->join), stage->join->name);
    block_set_successor(above, 0, below);
    block_set_successor(stage->join, 0, header);
    phis_copy_incoming(header, preheader, stage->join);
    block_set_successor(preheader, 0, entry);
    return stage->join;
}
