/* Array sections show that a write must reach a read, and the dependence test that it comes first.
 * A call is repeatable if the same queries hold for the body of its callee. */
#include "opt/analysis/loops/carried_memory.h"

#include "opt/analysis/loops/dependence.h"
#include "opt/analysis/memory/alias.h"
#include "opt/analysis/memory/effects.h"
#include "opt/analysis/memory/sections.h"

/* The budget counts instructions visited and alias queries. A proof costs more. */
enum { BUDGET = 20000, PROOF_COST = 100, MAX_CALL_DEPTH = 3 };

static bool charge_budget(const IterationAccesses *accesses, int cost) {
    return *accesses->budget >= 0 && (*accesses->budget -= cost) >= 0;
}

static void collect_accesses(IterationAccesses *accesses, BlockArray blocks) {
    Arena *arena = accesses->scev->arena;
    FOR_EACH (block, blocks)
        FOR_EACH_INSTR (instr, block) {
            if (!charge_budget(accesses, 1)) return;
            if (instr_may_read(instr)) array_push(arena, &accesses->reads, instr);
            if (instr_may_write(instr)) array_push(arena, &accesses->writes, instr);
        }
}

IterationAccesses loop_collect_accesses(ScalarEvolution *scev, const Loop *scope) {
    IterationAccesses accesses = {.scev = scev, .scope = scope, .budget = NEW(scev->arena, int)};
    *accesses.budget = scev->forest->is_irreducible ? -1 : BUDGET;
    collect_accesses(&accesses, scope->blocks);
    return accesses;
}

/* ---- One write and one read ---- */

/* For two instructions within one iteration of their innermost common loop. */
static bool is_earlier(const ScalarEvolution *scev, const Instr *first, const Instr *second) {
    const BlockOrder *order = scev->forest->dominators->order;
    const Block *blocks[] = {first->block, second->block};
    if (blocks[0] == blocks[1]) return instr_comes_before(first, second);
    const Loop *common = find_common_loop(scev->forest, blocks[0], blocks[1]);
    for (int i = 0; i < 2; i++)
        for (const Loop *loop = block_get_loop(scev->forest, blocks[i]); loop != common;
             loop = loop->parent)
            blocks[i] = loop->header;
    return order_get_rank(order, blocks[0]) < order_get_rank(order, blocks[1]);
}

/* Whether, in one iteration of `scope`, `writer` never writes a location after `read` reads it. */
static bool write_precedes_read(ScalarEvolution *scev, const Loop *scope, const Instr *writer,
                                const Instr *read) {
    const Loop *loop = find_common_loop(scev->forest, writer->block, read->block);
    if (loop == scope && is_earlier(scev, writer, read)) return true;
    if (!loop || writer->opcode != OP_STORE || read->opcode != OP_LOAD) return false;
    while (loop != scope && loop->parent != scope) loop = loop->parent;
    Dependences dependences = dependences_init(scev, loop, false);
    MemoryAccess first = access_create(&dependences, writer, writer->block);
    MemoryAccess second = access_create(&dependences, read, read->block);
    Dependence dependence = dependence_compute(&dependences, &first, &second);
    if (!dependence.exists) return true;
    if (loop == scope || dependence.depth == MAX_LEVELS) return false;
    for (int level = 0; level < dependence.depth; level++)
        if (dependence.distances[level].low != 0) return dependence.distances[level].low > 0;
    return is_earlier(scev, writer, read);
}

/* The section is that of the loops around `writer` alone if it comes first, or else of all. */
bool write_covers_read(ScalarEvolution *scev, const Loop *scope, const Instr *writer,
                       const Instr *read, const Value *object) {
    const Loop *common = find_common_loop(scev->forest, writer->block, read->block);
    const Block *entry = is_earlier(scev, writer, read)
                             ? section_find_cover(scev, common, writer, read, object)
                             : nullptr;
    if (!entry && common != scope && write_precedes_read(scev, scope, writer, read))
        entry = section_find_cover(scev, scope, writer, read, object);
    return entry && block_dominates(scev->forest->dominators, entry, read->block);
}

/* ---- All the writes of one object ---- */

static bool find_writers(const IterationAccesses *accesses, Value *object, InstrArray *writers) {
    Location whole = location_create_unbounded(object);
    if (!charge_budget(accesses, accesses->writes.count)) return false;
    FOR_EACH (writer, accesses->writes)
        if (instr_may_write_location(accesses->scev->context, writer, &whole))
            array_push(accesses->scev->arena, writers, writer);
    return true;
}

static bool is_covered(const IterationAccesses *accesses, InstrArray writers, const Instr *read,
                       const Value *object) {
    FOR_EACH (writer, writers)
        if (writer != read && charge_budget(accesses, PROOF_COST) &&
            write_covers_read(accesses->scev, accesses->scope, writer, read, object))
            return true;
    return false;
}

/* Whether a second execution of `call` would read from `object` what the first did. */
static bool is_repeatable_call(const IterationAccesses *caller, const Instr *call,
                               const Value *object) {
    PassContext *context = caller->scev->context;
    Function *callee = call_get_known_callee(call);
    if (!callee || callee == call->block->function || caller->call_depth == MAX_CALL_DEPTH ||
        block_get_loop(caller->scev->forest, call->block) != caller->scope ||
        !charge_budget(caller, callee->instr_count) || function_get_loops(callee)->is_irreducible)
        return false;
    IterationAccesses accesses = {.scev = function_get_scev(context, callee),
                                  .call_depth = caller->call_depth + 1,
                                  .budget = caller->budget};
    collect_accesses(&accesses, function_get_order(callee)->blocks);
    ValueArray carried = {};
    FOR_EACH (read, accesses.reads)
        if (!read_find_carried_objects(&accesses, read, &carried)) return false;
    /* Only a global is the same value in the callee. */
    FOR_EACH (other, carried)
        if (!as_opcode(other, OP_ALLOCA) &&
            (as_global(object) ? objects_may_overlap(context, object, other)
                               : !as_global(other) || !as_opcode(object, OP_ALLOCA)))
            return false;
    return *accesses.budget >= 0;
}

static bool is_repeatable(const IterationAccesses *accesses, const Instr *read, Value *object) {
    InstrArray writers = {};
    if (!find_writers(accesses, object, &writers)) return false;
    FOR_EACH (writer, writers)
        if (!charge_budget(accesses, PROOF_COST) ||
            !(writer == read ? is_repeatable_call(accesses, read, object)
                             : write_precedes_read(accesses->scev, accesses->scope, writer, read)))
            return is_covered(accesses, writers, read, object);
    return true;
}

/* ---- All the objects of one read ---- */

static bool find_read_objects(const IterationAccesses *accesses, const Instr *read,
                              ValueArray *objects) {
    Arena *arena = accesses->scev->arena;
    if (read->opcode != OP_CALL) {
        Value *address =
            read->opcode == OP_MEMCPY ? instr_operand(read, 1) : instr_get_address(read);
        array_push(arena, objects, pointer_get_object(address));
        return true;
    }
    const Effects *effects = module_get_effects(accesses->scev->context);
    GlobalSet globals = call_get_effects(effects, read)->reads;
    if (global_set_has_unknown(globals)) return false;
    for (int i = 0; i < call_get_argument_count(read); i++)
        if (call_get_argument_use(effects, read, i) & POINTER_READ)
            array_push(arena, objects, pointer_get_object(instr_operand(read, i)));
    if (global_set_is_empty(globals)) return true;
    FOR_EACH_GLOBAL (global, instr_get_module(read)) {
        if (!charge_budget(accesses, 1)) return false;
        if (global_set_has(globals, global)) array_push(arena, objects, &global->value);
    }
    return true;
}

bool read_is_independent(const IterationAccesses *accesses, const Instr *read) {
    ValueArray objects = {};
    if (!find_read_objects(accesses, read, &objects)) return false;
    FOR_EACH (object, objects) {
        InstrArray writers = {};
        if (!find_writers(accesses, object, &writers) ||
            (writers.count && !is_covered(accesses, writers, read, object)))
            return false;
    }
    return *accesses->budget >= 0;
}

bool read_find_carried_objects(const IterationAccesses *accesses, const Instr *read,
                               ValueArray *carried) {
    ValueArray objects = {};
    if (!find_read_objects(accesses, read, &objects)) return false;
    FOR_EACH (object, objects) {
        bool is_listed = false;
        FOR_EACH (other, *carried) is_listed |= other == object;
        if (!is_listed && !is_repeatable(accesses, read, object))
            array_push(accesses->scev->arena, carried, object);
    }
    return *accesses->budget >= 0;
}
