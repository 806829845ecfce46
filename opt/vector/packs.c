/* Builds packs bottom-up, from adjacent stores along their use-def chains.
 *
 * A pack executes where its last instruction was. Each operand precedes its own user, so the last
 * of a pack's operands precedes the last of the pack, and SSA form holds. What remains to check is
 * that no instruction moves past a call, or past an access on which it has a dependence. */
#include "opt/vector/packs.h"

#include <stdlib.h>

#include "opt/analysis/match.h"
#include "opt/vector/lanes.h"

enum { MAX_DEPTH = 24, MAX_MOVE_DISTANCE = 256, LOOKAHEAD_DEPTH = 2 };

bool location_get_distance(const Location *origin, const Location *other, int limit,
                           int *distance) {
    Location window = *origin;
    int64_t offset;
    window.address = nullptr;
    window.offset = (int64_t)((uint64_t)window.offset - (uint64_t)((limit - 1) * origin->size));
    window.size = (2 * limit - 1) * origin->size;
    if (!location_contains(&window, other, &offset) || offset % origin->size) return false;
    *distance = (int)(offset / origin->size) - (limit - 1);
    return true;
}

static bool contains_value(ValueArray lanes, const Value *value) {
    FOR_EACH (lane, lanes)
        if (lane == value) return true;
    return false;
}

bool pack_is_splat(const Pack *pack) {
    FOR_EACH (lane, pack->lanes)
        if (lane != pack->lanes.items[0]) return false;
    return true;
}

/* ---- Legality ---- */

/* The last of the lanes if they are isomorphic, and otherwise nullptr. */
static Instr *find_last_instr(ValueArray lanes) {
    Instr *last = as_instr(lanes.items[0]);
    FOR_EACH (lane, lanes) {
        Instr *instr = as_instr(lane);
        if (!instr || instr->opcode != last->opcode || instr->predicate != last->predicate ||
            instr->block != last->block || !instr->operand_count ||
            instr_operand(instr, 0)->type != instr_operand(last, 0)->type ||
            (instr_is_division(instr) && instr_operand(instr, 1) != instr_operand(last, 1)))
            return nullptr;
        if (instr_comes_before(last, instr)) last = instr;
    }
    return last;
}

/* Whether `store` is in a pack that executes after `position`. */
static bool is_delayed_past(const PackGraph *graph, const Instr *store, const Instr *position) {
    FOR_EACH (pack, graph->packs)
        if (pack->last && contains_value(pack->lanes, &store->value))
            return instr_comes_before(position, pack->last);
    return false;
}

static bool can_move_to(const PackGraph *graph, const Instr *instr, const Instr *last) {
    bool is_store = instr->opcode == OP_STORE, is_access = is_store || instr->opcode == OP_LOAD;
    Location location = is_access ? access_get_location(instr) : (Location){};
    int distance = 0;
    for (const Instr *other = instr; other != last;) {
        other = other->next;
        if (other->opcode == OP_CALL || ++distance > MAX_MOVE_DISTANCE) return false;
        if (is_store && instr_may_read_location(graph->context, other, &location)) return false;
        if (is_access && instr_may_write_location(graph->context, other, &location) &&
            (is_store || !is_delayed_past(graph, other, last)))
            return false;
    }
    return true;
}

static bool can_move_lanes(const PackGraph *graph, ValueArray lanes, const Instr *last) {
    FOR_EACH (lane, lanes)
        if (!can_move_to(graph, as_instr(lane), last)) return false;
    return true;
}

/* Whether the loads read consecutive elements, in any order. If so, records them in `pack`. */
static bool match_consecutive_loads(const PackGraph *graph, Pack *pack) {
    int count = pack->lanes.count, lowest = 0, distance;
    Bits *elements = NEW_ARRAY(graph->context->scratch, Bits, count);
    Location first = access_get_location(as_instr(pack->lanes.items[0]));
    for (int lane = 0; lane < count; lane++) {
        Location location = access_get_location(as_instr(pack->lanes.items[lane]));
        if (!location_get_distance(&first, &location, count, &distance)) return false;
        elements[lane] = distance;
        if (distance < elements[lowest]) lowest = lane;
    }
    uint64_t seen = 0;
    Bits start = elements[lowest];
    for (int lane = 0; lane < count; lane++) {
        elements[lane] -= start;
        if (elements[lane] >= count || seen >> elements[lane] & 1) return false;
        seen |= (uint64_t)1 << elements[lane];
        if (elements[lane] != lane) pack->permutation = elements;
    }
    pack->address = instr_get_address(as_instr(pack->lanes.items[lowest]));
    /* A core cannot forward a store to a load that overlaps only part of it. */
    return !location_get_distance(&graph->stored, &first, 2 * count, &distance) ||
           distance + start == 0 || llabs(distance + start) >= count;
}

/* ---- Operands ---- */

/* How likely it is that `left` and `right` are lanes of a profitable pack (Porpodas, Rocha and
 * Goes, "Look-Ahead SLP", 2018). */
static int get_similarity(const Value *left, const Value *right, int depth) {
    if (left == right || (as_constant(left) && as_constant(right))) return 2;
    const Instr *a = as_instr(left), *b = as_instr(right);
    if (!a || !b || a->opcode != b->opcode) return 0;
    int score = 0, distance;
    if (a->opcode == OP_LOAD) {
        Location first = access_get_location(a), second = access_get_location(b);
        return location_get_distance(&first, &second, MIN_LANES, &distance) ? 3 : 1;
    }
    if (depth < LOOKAHEAD_DEPTH && opcode_has(a->opcode, TRAIT_ARITHMETIC))
        FOR_EACH_OPERAND (operand, a)
            score +=
                get_similarity(operand->value, instr_operand(b, use_get_index(operand)), depth + 1);
    return 1 + score;
}

/* Exchanges the operands of a commutative operation in the lanes where they then match better. */
static void reorder_operands(ValueArray left, ValueArray right) {
    for (int lane = 1; lane < left.count; lane++) {
        Value *a = left.items[lane], *b = right.items[lane];
        const Value *previous_a = left.items[lane - 1], *previous_b = right.items[lane - 1];
        if (get_similarity(previous_a, b, 0) + get_similarity(previous_b, a, 0) <=
            get_similarity(previous_a, a, 0) + get_similarity(previous_b, b, 0))
            continue;
        left.items[lane] = b;
        right.items[lane] = a;
    }
}

static Pack *add_pack(PackGraph *graph, ValueArray lanes, const Block *user_block, int depth);

static void add_operands(PackGraph *graph, Pack *pack, int depth) {
    Arena *arena = graph->context->scratch;
    const Instr *last = pack->last;
    int count = last->operand_count - (instr_get_address(last) != nullptr);
    ValueArray *operands = NEW_ARRAY(arena, ValueArray, count);
    for (int index = 0; index < count; index++)
        FOR_EACH (lane, pack->lanes)
            array_push(arena, &operands[index], instr_operand(as_instr(lane), index));
    if (opcode_has(last->opcode, TRAIT_COMMUTATIVE)) reorder_operands(operands[0], operands[1]);
    for (int index = 0; index < count; index++) {
        const Block *block =
            last->opcode == OP_PHI ? block_get_predecessor(last->block, index) : last->block;
        Pack *operand = add_pack(graph, operands[index], block, depth + 1);
        array_push(arena, &pack->operands, operand);
    }
}

static Pack *add_pack(PackGraph *graph, ValueArray lanes, const Block *user_block, int depth) {
    FOR_EACH (pack, graph->packs)
        if (pack->last && pack->lanes.count == lanes.count &&
            !memcmp(pack->lanes.items, lanes.items, (size_t)lanes.count * sizeof(Value *)))
            return pack;
    Pack *pack = NEW(graph->context->scratch, Pack);
    *pack = (Pack){.lanes = lanes, .user_block = user_block};
    array_push(graph->context->scratch, &graph->packs, pack);
    Instr *last = find_last_instr(lanes);
    if (!last || pack_is_splat(pack) || depth == MAX_DEPTH || graph->packs.count > MAX_PACKS)
        return pack;
    bool has_vector_form = last->opcode == OP_LOAD ? last->value.type != &type_i1 &&
                                                         match_consecutive_loads(graph, pack)
                                                   : instr_has_vector_form(last, graph->lane_bytes);
    if (!has_vector_form || !can_move_lanes(graph, lanes, last)) return pack;
    pack->last = last;
    add_operands(graph, pack, depth);
    return pack;
}

bool pack_graph_add_stores(PackGraph *graph, ValueArray stores) {
    Instr *last = find_last_instr(stores);
    if (!last || !can_move_lanes(graph, stores, last)) return false;
    Pack *pack = NEW(graph->context->scratch, Pack);
    *pack = (Pack){
        .lanes = stores, .last = last, .address = instr_get_address(as_instr(stores.items[0]))};
    array_push(graph->context->scratch, &graph->packs, pack);
    return true;
}

void pack_graph_add_tree(PackGraph *graph, Pack *stores) {
    graph->stored = access_get_location(as_instr(stores->lanes.items[0]));
    graph->lane_bytes = (int)graph->stored.size;
    add_operands(graph, stores, 0);
}
