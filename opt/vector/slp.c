/* Straight-line vectorisation (Larsen and Amarasinghe, "Exploiting Superword Level Parallelism with
 * Multimedia Instruction Sets", 2000): isomorphic statements become one vector statement.
 *
 *     a[0] = b[0] * k + c[0];   a[1] = b[1] * k + c[1];
 *     a[2] = b[2] * k + c[2];   a[3] = b[3] * k + c[3];    =>    a[0..3] = b[0..3] * k + c[0..3];
 *
 * The seeds are stores to consecutive elements; packs.c grows them into a graph and decides
 * legality. Each lane performs exactly the operations of its statement, so floats are bit-exact.
 * A scalar that has other users is kept, instead of being extracted, and then saves nothing. So the
 * trees of a block, which may share packs, are costed together. */
#include "ir/analysis/frequency.h"
#include "ir/builder.h"
#include "opt/analysis/control/call_graph.h"
#include "opt/analysis/control/slow_paths.h"
#include "opt/analysis/cost/instr_cost.h"
#include "opt/vector/lanes.h"
#include "opt/vector/packs.h"
#include "support/map.h"

enum { SEED_WINDOW = 48 }; /* in stores, in each direction */
enum { MAX_GROUPS = 16, MAX_ATTEMPTS = 3 };

/* Each group is stores to consecutive elements, in ascending order. */
typedef ARRAY(ValueArray) GroupArray;

typedef struct Seed {
    Instr *store; /* nullptr once it is in a group */
    Location location;
} Seed;

typedef struct SlpVectoriser {
    PassContext *context;
    Function *function;
    double *frequencies; /* by block id; nullptr until they are needed */
    ARRAY(Seed) seeds;   /* of one block */
    PackGraph graph;
} SlpVectoriser;

/* ---- Profitability ---- */

static double get_frequency(SlpVectoriser *slp, const Block *block) {
    if (!slp->frequencies)
        slp->frequencies = estimate_block_frequencies(slp->context->scratch, slp->function);
    return slp->frequencies[block->id];
}

static double get_scalar_cost(SlpVectoriser *slp, const Instr *instr) {
    return get_frequency(slp, instr->block) * instr_get_slots(slp->context->target, instr);
}

/* A gather of constants or invariants is a load, or is hoisted. */
static double get_vector_cost(SlpVectoriser *slp, const Pack *pack) {
    int lane_count = pack->lanes.count, slots;
    if (pack->last) {
        slots = pack->address
                    ? access_get_vector_slots(pack->permutation ? ACCESS_REVERSE : ACCESS_FORWARD,
                                              lane_count, false)
                    : instr_get_vector_slots(slp->context->target, pack->last);
        return get_frequency(slp, pack->last->block) * slots;
    }
    const Loop *loop = block_get_loop(function_get_loops(slp->function), pack->user_block);
    slots = 1;
    FOR_EACH (lane, pack->lanes)
        if (loop ? !loop_is_invariant(loop, lane) : !as_constant(lane))
            slots = pack_is_splat(pack)
                        ? 2
                        : access_get_vector_slots(ACCESS_STRIDED, lane_count, false);
    return get_frequency(slp, pack->user_block) * slots;
}

/* Whether `stores` and the packs from index `first` would be faster if no scalar were kept. */
static bool may_be_profitable(SlpVectoriser *slp, const Pack *stores, int first) {
    double gain = (stores->lanes.count - 1) * get_scalar_cost(slp, stores->last);
    for (int i = first; i < slp->graph.packs.count; i++) {
        const Pack *pack = slp->graph.packs.items[i];
        if (pack->last) gain += pack->lanes.count * get_scalar_cost(slp, pack->last);
        gain -= get_vector_cost(slp, pack);
    }
    return gain > 0;
}

/* Adds `value` and its operands to `kept` if they are `packed`, and returns their cost. */
static double keep_scalar(SlpVectoriser *slp, const Map *packed, Map *kept, Value *value) {
    uint64_t key = value_get_key(value);
    if (!map_get(packed, key) || map_get(kept, key)) return 0;
    map_put(slp->context->scratch, kept, key, value);
    double cost = get_scalar_cost(slp, as_instr(value));
    FOR_EACH_OPERAND (operand, as_instr(value))
        cost += keep_scalar(slp, packed, kept, operand->value);
    return cost;
}

static bool has_unpacked_user(const Map *packed, const Value *value) {
    FOR_EACH_USE (use, value)
        if (!map_get(packed, value_get_key(&use->user->value))) return true;
    return false;
}

static bool is_profitable(SlpVectoriser *slp) {
    Map packed = {}, kept = {};
    double saved = 0, added = 0;
    FOR_EACH (pack, slp->graph.packs) {
        added += get_vector_cost(slp, pack);
        FOR_EACH (lane, pack->lanes) {
            if (!pack->last || map_get(&packed, value_get_key(lane))) continue;
            map_put(slp->context->scratch, &packed, value_get_key(lane), lane);
            saved += get_scalar_cost(slp, as_instr(lane));
        }
    }
    FOR_EACH (pack, slp->graph.packs)
        FOR_EACH (lane, pack->lanes)
            if (!pack->last || has_unpacked_user(&packed, lane))
                saved -= keep_scalar(slp, &packed, &kept, lane);
    return MIN_VECTOR_SPEED_UP * added < saved;
}

/* ---- Emission ---- */

static Value *build_gather(Arena *scratch, Builder *builder, const Pack *pack) {
    int count = pack->lanes.count;
    if (pack_is_splat(pack)) return build_splat(builder, pack->lanes.items[0], count);
    Bits *constants = NEW_ARRAY(scratch, Bits, count);
    for (int lane = 0; lane < count; lane++) {
        const Constant *constant = as_constant(pack->lanes.items[lane]);
        constants[lane] = constant ? constant->bits : 0;
    }
    const Type *type = type_vector(builder->module, pack->lanes.items[0]->type, count);
    Value *vector = constant_vector(builder->module, type, constants);
    for (int lane = 0; lane < count; lane++)
        if (!as_constant(pack->lanes.items[lane]))
            vector = build_insert(builder, vector, pack->lanes.items[lane], lane);
    return vector;
}

/* `user` is where a gather is built. A phi is returned without its operands. */
static Value *emit_pack(Arena *scratch, Pack *pack, Builder *user) {
    Instr *last = pack->last;
    if (pack->vector) return pack->vector;
    if (!last) return pack->vector = build_gather(scratch, user, pack);
    Builder builder = builder_after(last);
    int count = pack->lanes.count;
    if (last->opcode == OP_STORE) {
        Value *stored = emit_pack(scratch, pack->operands.items[0], &builder);
        return pack->vector = &build_store(&builder, stored, pack->address)->value;
    }
    const Type *type = type_vector(builder.module, last->value.type, count);
    if (last->opcode == OP_PHI)
        return pack->vector = &phi_create(last->block, type, nullptr)->value;
    if (last->opcode == OP_LOAD) {
        Value *loaded = build_load(&builder, type, pack->address);
        if (pack->permutation)
            loaded = build_shuffle(&builder, loaded, loaded, pack->permutation, count);
        return pack->vector = loaded;
    }
    Value *operands[3];
    for (int i = 0; i < pack->operands.count; i++)
        operands[i] = emit_pack(scratch, pack->operands.items[i], &builder);
    Instr *instr = build_instr(&builder, last->opcode, type, operands, pack->operands.count);
    instr->predicate = last->predicate;
    return pack->vector = &instr->value;
}

static void emit_graph(SlpVectoriser *slp) {
    Arena *scratch = slp->context->scratch;
    FOR_EACH (pack, slp->graph.packs) {
        if (!pack->last) continue;
        Instr *instr = as_instr(emit_pack(scratch, pack, nullptr));
        if (pack->last->opcode != OP_PHI) continue;
        for (int i = 0; i < pack->operands.count; i++) {
            Block *predecessor = block_get_predecessor(instr->block, i);
            Builder builder = builder_before(predecessor->last);
            phi_set_incoming(instr, predecessor,
                             emit_pack(scratch, pack->operands.items[i], &builder));
        }
    }
    FOR_EACH (pack, slp->graph.packs) {
        if (!pack->last || pack->last->opcode != OP_STORE) continue;
        REMARK(slp->context, &pack->last->value, "%d statements vectorised", pack->lanes.count);
        FOR_EACH (lane, pack->lanes) {
            Instr *stored = as_instr(instr_operand(as_instr(lane), 0));
            instr_erase(as_instr(lane));
            if (stored) instr_erase_if_dead(scratch, stored);
        }
    }
}

/* ---- Seeds ---- */

static void add_halves(Arena *scratch, GroupArray *groups, ValueArray stores) {
    if (stores.count == MIN_LANES) return;
    ValueArray halves[2] = {};
    for (int lane = 0; lane < stores.count; lane++)
        array_push(scratch, &halves[lane >= stores.count / 2], stores.items[lane]);
    array_push(scratch, groups, halves[0]);
    array_push(scratch, groups, halves[1]);
}

/* Builds the graph. If some tree is unprofitable, returns false and changes `groups` to retry. */
static bool build_graph(SlpVectoriser *slp, GroupArray *groups) {
    Arena *scratch = slp->context->scratch;
    PackGraph *graph = &slp->graph;
    graph->packs.count = 0;
    FOR_EACH (stores, *groups)
        if (!pack_graph_add_stores(graph, stores)) add_halves(scratch, groups, stores);
    groups->count = 0;
    bool is_complete = true;
    for (int i = 0, count = graph->packs.count; i < count; i++) {
        Pack *stores = graph->packs.items[i];
        int first = graph->packs.count;
        pack_graph_add_tree(graph, stores);
        if (may_be_profitable(slp, stores, first)) {
            array_push(scratch, groups, stores->lanes);
        } else {
            add_halves(scratch, groups, stores->lanes);
            is_complete = false;
        }
    }
    return is_complete;
}

static void vectorise_groups(SlpVectoriser *slp, GroupArray groups) {
    const Value *location = groups.items[0].items[0];
    bool is_built = false;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && !is_built; attempt++)
        is_built = build_graph(slp, &groups);
    if (is_built && is_profitable(slp))
        emit_graph(slp);
    else
        REMARK(slp->context, location,
               "statements not vectorised: they are dependent, or would not be faster");
}

/* Adds a group if seed `index` is the lowest of enough stores to consecutive elements. */
static void find_group(SlpVectoriser *slp, int index, GroupArray *groups) {
    Arena *scratch = slp->context->scratch;
    const Seed *origin = &slp->seeds.items[index];
    int max_count = slp->context->target->vector_bytes / (int)origin->location.size, count = 0;
    Seed **lanes = NEW_ARRAY(scratch, Seed *, max_count + 1);
    for (int i = MAX(index - SEED_WINDOW, 0); i < MIN(index + SEED_WINDOW, slp->seeds.count); i++) {
        Seed *seed = &slp->seeds.items[i];
        int distance;
        if (!seed->store || seed->location.size != origin->location.size ||
            !location_get_distance(&origin->location, &seed->location, max_count, &distance))
            continue;
        if (distance == -1) return;
        if (distance >= 0 && !lanes[distance]) lanes[distance] = seed;
    }
    while (lanes[count]) count++;
    if (count < MIN_LANES) return;
    ValueArray stores = {};
    for (int lane = 0; lane < 1 << floor_log2((uint64_t)count); lane++) {
        array_push(scratch, &stores, &lanes[lane]->store->value);
        lanes[lane]->store = nullptr;
    }
    array_push(scratch, groups, stores);
}

static void vectorise_block(SlpVectoriser *slp, Block *block) {
    slp->seeds.count = 0;
    FOR_EACH_INSTR (instr, block) {
        if (instr->opcode != OP_STORE) continue;
        const Type *type = instr_get_accessed_type(instr);
        if (type != &type_i1 && type_is_lane(type, (int)type->size) &&
            type->size & slp->context->target->vector_lane_sizes)
            array_push(slp->context->scratch, &slp->seeds, (Seed){.store = instr});
    }
    if (slp->seeds.count < MIN_LANES || block_is_on_slow_path(block)) return;
    const Loop *loop = block_get_loop(function_get_loops(slp->function), block);
    if (loop ? loop_is_cold(loop) : function_runs_at_most_once(slp->context, slp->function)) return;
    for (int i = 0; i < slp->seeds.count; i++)
        slp->seeds.items[i].location = access_get_location(slp->seeds.items[i].store);
    for (int i = 0; i < slp->seeds.count;) {
        GroupArray groups = {};
        for (; i < slp->seeds.count && groups.count < MAX_GROUPS; i++)
            if (slp->seeds.items[i].store) find_group(slp, i, &groups);
        if (groups.count) vectorise_groups(slp, groups);
    }
}

void vectorise_statements(PassContext *context, Function *function) {
    if (!context->target->vector_bytes) return;
    SlpVectoriser slp = {.context = context, .function = function, .graph.context = context};
    FOR_EACH_BLOCK (block, function) vectorise_block(&slp, block);
}
