/* The walker, and the queries that are built on it. Only the locations of accesses are cached. */
#include "opt/analysis/memory/memory_ssa.h"

#include "opt/analysis/memory/effects.h"
#include "support/map.h"

enum {
    MAX_PATH_STEPS = 2000,
    MIN_LOOP_STEPS = 1024,
    STEPS_PER_INSTR = 64,
    FILTER_BITS_PER_INSTR = 16
};

MemorySsa memory_ssa_create(PassContext *context, Function *function) {
    int64_t step_budget = MAX_PATH_STEPS + (int64_t)STEPS_PER_INSTR * function->instr_count;
    return (MemorySsa){.context = context, .function = function, .step_budget = step_budget};
}

typedef struct MemoryNode {
    Location location;
    uint64_t definition_version; /* of the function, when the location was computed */
} MemoryNode;

const Location *memory_get_location(MemorySsa *memory, const Instr *access) {
    Arena *scratch = memory->context->scratch;
    Function *function = memory->function;
    if (!memory->nodes.count) {
        memory->nodes.items = NEW_ARRAY(scratch, MemoryNode *, function->value_count);
        memory->nodes.count = memory->nodes.capacity = function->value_count;
    }
    while (memory->nodes.count <= access->value.id) array_push(scratch, &memory->nodes, nullptr);
    MemoryNode *node = memory->nodes.items[access->value.id];
    /* A part of the address that has been replaced and erased is in no block. */
    if (node && node->definition_version == function->definition_version &&
        !location_depends_on(&node->location, nullptr))
        return &node->location;
    if (!node) node = memory->nodes.items[access->value.id] = NEW(scratch, MemoryNode);
    function->analyses.value_count = function->value_count;
    node->definition_version = function->definition_version;
    node->location = access_get_location(access);
    return &node->location;
}

/* ---- The filter. A memset is recorded by its object, and other accesses by their location. ----
 */

static int get_filter_bit(const MemorySsa *memory, const Location *location, bool is_memset) {
    uint64_t hash =
        is_memset ? hash_combine(0, value_get_key(location->object)) : location_get_hash(location);
    return (int)(hash % ((uint64_t)memory->filter.word_count * 64));
}

/* A varying subscript is rarely known to miss all the stores since a memset. */
static bool may_follow_memset(const MemorySsa *memory, const Location *location) {
    return !location->term_count &&
           bitset_has(memory->filter, get_filter_bit(memory, location, true));
}

bool memory_may_have_recorded(const MemorySsa *memory, const Location *location) {
    return bitset_has(memory->filter, get_filter_bit(memory, location, false)) ||
           may_follow_memset(memory, location);
}

bool memory_record_access(MemorySsa *memory, const Instr *access) {
    if (!memory->filter.word_count)
        memory->filter = bitset_create(memory->context->scratch,
                                       FILTER_BITS_PER_INSTR * memory->function->instr_count);
    const Location *location = memory_get_location(memory, access);
    bool is_memset = access->opcode == OP_MEMSET;
    return !bitset_add(memory->filter, get_filter_bit(memory, location, is_memset)) ||
           (!is_memset && may_follow_memset(memory, location));
}

/* ---- The walker ---- */

typedef struct WalkPath {
    Block *block;
    Instr *first; /* to visit; nullptr if there is none in the block */
    uint64_t pending;
} WalkPath;

typedef struct BlockVisit {
    int walk_number;
    uint64_t parts; /* for which that walk has already entered the block */
} BlockVisit;

/* Whether a load or store is already known to belong to another object's SSA variable. */
static bool is_in_other_object(const MemorySsa *memory, const Instr *access, const Value *object) {
    int id = access->value.id;
    const MemoryNode *node = id < memory->nodes.count ? memory->nodes.items[id] : nullptr;
    return node && node->definition_version == memory->function->definition_version &&
           node->location.object != object && access->opcode != OP_MEMCPY &&
           object_is_named(node->location.object);
}

static bool scan_block(MemoryWalk *walk, Instr *instr) {
    MemorySsa *memory = walk->memory;
    const Value *object = walk->location && object_is_named(walk->location->object)
                              ? walk->location->object
                              : nullptr;
    int64_t budget = memory->step_budget;
    for (; instr && budget > walk->final_budget;
         instr = walk->is_forward ? instr->next : instr->previous, budget--) {
        if (!opcode_has(instr->opcode, walk->traits)) continue;
        if (object && is_in_other_object(memory, instr, object)) continue;
        if (!walk->visit(walk, instr) || !walk->pending) break;
    }
    memory->step_budget = budget;
    return !instr || !walk->pending;
}

/* Continues through a memory phi. Beyond the block that computes a part of the address, the same
 * SSA names denote another iteration's location. */
static bool extend_path(const MemoryWalk *walk, const Block *block) {
    MemorySsa *memory = walk->memory;
    EdgeArray edges = walk->is_forward ? block->successors : block->predecessors;
    if (!edges.count) return walk->is_forward && as_opcode(walk->location->object, OP_ALLOCA);
    if (memory->step_budget - edges.count < walk->final_budget) return false;
    memory->step_budget -= edges.count;
    FOR_EACH_NEIGHBOUR (next, edges) {
        if (walk->location && location_depends_on(walk->location, walk->is_forward ? next : block))
            return false;
        while (memory->visits.count <= next->id)
            array_push(memory->context->scratch, &memory->visits, (BlockVisit){});
        BlockVisit *visit = &memory->visits.items[next->id];
        if (visit->walk_number != memory->walk_count) *visit = (BlockVisit){memory->walk_count, 0};
        WalkPath path = {next, walk->is_forward ? next->first : next->last,
                         walk->pending & ~visit->parts};
        if (path.pending) array_push(memory->context->scratch, &memory->worklist, path);
        visit->parts |= path.pending;
    }
    return true;
}

bool memory_walk_paths(MemoryWalk *walk, const Instr *start) {
    MemorySsa *memory = walk->memory;
    ASSERT(walk->pending && start->block->function == memory->function);
    walk->final_budget = MAX(memory->step_budget - MAX_PATH_STEPS, 0);
    memory->walk_count++;
    memory->worklist.count = 0;
    WalkPath first = {start->block, walk->is_forward ? start->next : start->previous,
                      walk->pending};
    array_push(memory->context->scratch, &memory->worklist, first);
    FOR_EACH (path, memory->worklist) {
        walk->pending = path.pending;
        if (!scan_block(walk, path.first) || (walk->pending && !extend_path(walk, path.block)))
            return false;
    }
    return true;
}

/* The definitions that reach the header's phi along the back edge are all those in the loop. A
 * small loop is walked even if larger ones have exhausted the budget. */
static bool walk_loop(MemoryWalk *walk, const Loop *loop) {
    walk->is_forward = true;
    walk->pending = 1;
    walk->memory->step_budget = MAX(walk->memory->step_budget, MIN_LOOP_STEPS);
    FOR_EACH (block, loop->blocks)
        if (!scan_block(walk, block->first)) return false;
    return true;
}

bool memory_walk_may_alias(const MemoryWalk *walk, const Instr *access, unsigned traits) {
    PassContext *context = walk->memory->context;
    if (access->opcode != OP_LOAD && access->opcode != OP_STORE)
        return (traits & TRAIT_WRITES &&
                instr_may_write_location(context, access, walk->location)) ||
               (traits & TRAIT_READS && instr_may_read_location(context, access, walk->location));
    if (access->opcode == OP_STORE && object_is_constant(walk->location->object)) return false;
    return opcode_has(access->opcode, traits) &&
           locations_overlap(context, memory_get_location(walk->memory, access), walk->location);
}

/* ---- The value of a location ---- */

typedef struct ValueQuery {
    const Type *type;
    const Instr *before;
    Availability *available;
} ValueQuery;

static Value *get_memset_value(const Instr *memset, const Type *type) {
    int64_t byte;
    if (!match_integer(instr_operand(memset, 1), &byte)) return nullptr;
    if (byte == 0) return constant_zero(instr_get_module(memset), type);
    if (!type_is_integer(type) || type == &type_i1) return nullptr;
    uint64_t pattern = UINT64_MAX / 0xff * (uint8_t)byte;
    return constant_integer(instr_get_module(memset), type, (int64_t)pattern);
}

static bool is_later_in_order(const BlockOrder *order, const Instr *instr, const Instr *other) {
    if (instr->block == other->block) return !instr_comes_before(instr, other);
    return order_get_rank(order, instr->block) > order_get_rank(order, other->block);
}

/* What `access` leaves in the location, if that is known; otherwise nullptr. */
static Value *get_provided_value(const MemoryWalk *walk, Instr *access) {
    const ValueQuery *query = walk->query;
    const BlockOrder *order = walk->memory->order;
    Opcode opcode = access->opcode;
    if (opcode != OP_LOAD && opcode != OP_STORE && opcode != OP_MEMSET) return nullptr;
    const Location *location = memory_get_location(walk->memory, access);
    int64_t offset;
    if (location->root != walk->location->root ||
        !location_contains(location, walk->location, &offset))
        return nullptr;
    if (opcode == OP_MEMSET) return get_memset_value(access, query->type);
    if (opcode == OP_STORE) return instr_operand(access, 0);
    return order && is_later_in_order(order, access, query->before) ? nullptr : &access->value;
}

static bool is_element_store(const Instr *instr) {
    const Instr *address =
        instr->opcode == OP_STORE ? as_opcode(instr_get_address(instr), OP_ADDRESS) : nullptr;
    return address && address->flags & FLAG_SUBSCRIPTS_IN_RANGE &&
           type_is_scalar(instr_get_accessed_type(instr));
}

static bool visit_for_value(MemoryWalk *walk, Instr *access) {
    const ValueQuery *query = walk->query;
    Value *value = get_provided_value(walk, access);
    if (value && value->type == query->type) {
        array_push(walk->memory->context->scratch, &query->available->definitions,
                   (ReachingDefinition){access->block, value});
        walk->pending = 0;
        return true;
    }
    if (!instr_may_write(access)) return true;
    /* Two elements of one type are identical or disjoint, so a store of some value to one cannot
     * change another that already holds that value. */
    bool stores_same_value = is_element_store(query->before) && is_element_store(access) &&
                             instr_operand(access, 0) == instr_operand(query->before, 0);
    return stores_same_value || !memory_walk_may_alias(walk, access, TRAIT_WRITES);
}

bool memory_find_value(MemorySsa *memory, const Location *location, const Type *type, Instr *before,
                       Availability *available) {
    *available = (Availability){.block = before->block};
    MemoryWalk walk = {memory,
                       location,
                       .traits = TRAIT_READS | TRAIT_WRITES,
                       visit_for_value,
                       &(ValueQuery){type, before, available},
                       .pending = 1};
    if (!memory_walk_paths(&walk, before) || !available->definitions.count) return false;
    available->value = available->definitions.items[0].value;
    FOR_EACH (definition, available->definitions)
        if (definition.value != available->value) available->value = nullptr;
    return true;
}

static bool visit_for_clobber(MemoryWalk *walk, Instr *access) {
    return !memory_walk_may_alias(walk, access, TRAIT_WRITES);
}

bool memory_is_unwritten_before(MemorySsa *memory, const Instr *load) {
    MemoryWalk walk = {memory, memory_get_location(memory, load), .traits = TRAIT_WRITES,
                       visit_for_clobber, .pending = 1};
    return scan_block(&walk, load->previous);
}

/* ---- Calls and loops ---- */

/* The query is the call. Only a backward walk ends at it. */
static bool visit_for_call(MemoryWalk *walk, Instr *write) {
    const Effects *effects = module_get_effects(walk->memory->context);
    if (write == walk->query && !walk->is_forward) walk->pending = 0;
    if (write->opcode == OP_CALL) return !effects_write_memory(call_get_effects(effects, write));
    return !call_may_read(effects, walk->query, memory_get_location(walk->memory, write)->object);
}

bool memory_is_same_for_calls(MemorySsa *memory, Instr *earlier, const Instr *later) {
    MemoryWalk walk = {memory, .traits = TRAIT_WRITES, visit_for_call, earlier, .pending = 1};
    return memory_walk_paths(&walk, later);
}

bool memory_is_invariant_for_call(MemorySsa *memory, const Loop *loop, Instr *call) {
    MemoryWalk walk = {memory, .traits = TRAIT_WRITES, visit_for_call, call};
    return !effects_read_memory(call_get_effects(module_get_effects(memory->context), call)) ||
           walk_loop(&walk, loop);
}

static bool visit_for_list(MemoryWalk *walk, Instr *access) {
    InstrArray *accesses = walk->query;
    if (memory_walk_may_alias(walk, access, walk->traits))
        array_push(walk->memory->context->scratch, accesses, access);
    return true;
}

bool memory_find_loop_accesses(MemorySsa *memory, const Loop *loop, const Location *location,
                               unsigned traits, InstrArray *accesses) {
    MemoryWalk walk = {memory, location, .traits = traits, visit_for_list, accesses};
    return walk_loop(&walk, loop);
}
