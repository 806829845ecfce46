/* Two accesses are disjoint if they are in different objects, which effects.h decides, or at
 * different offsets from one pointer.
 *
 * Offsets are sums of multiples of indices. An index of w bits may wrap, so a[i + 1] need not be 4
 * bytes past a[i]. But it is 4 bytes past modulo 2^w, and addresses that differ modulo any number
 * are different. To be equal they must also be in an object that is too small for wrap-around. */
#include "opt/analysis/memory/alias.h"

#include "ir/analysis/origins.h"
#include "opt/analysis/match.h"
#include "opt/analysis/memory/effects.h"
#include "support/map.h"

/* Decomposing narrower indices than MIN_INDEX_WIDTH would make the modulus too small to be useful.
 */
enum { MAX_ADDRESS_STEPS = 8, MAX_INDEX_DEPTH = 4, MIN_INDEX_WIDTH = 32, POINTER_WIDTH = 64 };

/* ---- Objects ---- */

Value *pointer_get_object(Value *pointer) {
    Value *root = pointer;
    for (int steps = 0; steps < MAX_ADDRESS_STEPS && as_opcode(root, OP_ADDRESS); steps++)
        root = match_first_operand(root, OP_ADDRESS);
    if (!pointer_is_derived(root)) return root;
    Origins origins = pointer_get_origins(root);
    if (origins.is_incomplete || origins.count != 1) return root;
    return (Value *)origins.items[0];
}

int64_t object_get_size(const Value *object) {
    const Global *global = as_global(object);
    if (global && !global->is_declaration && !linkage_is_replaceable(global->linkage))
        return global->contents->size;
    return as_opcode(object, OP_ALLOCA) ? as_instr(object)->detail->size : UNKNOWN_SIZE;
}

bool objects_may_overlap(PassContext *context, const Value *a, const Value *b) {
    if (a == b) return true;
    if (object_is_named(a) && object_is_named(b)) return false;
    return pointers_may_share_object(module_get_effects(context), a, b);
}

/* ---- Decomposing addresses. The arithmetic is unsigned because it may wrap. ---- */

static void add_offset(Location *location, uint64_t bytes) {
    location->offset = (int64_t)((uint64_t)location->offset + bytes);
}

/* Returns false if there would be more than MAX_LOCATION_TERMS. */
static bool add_term(Location *location, Value *index, uint64_t stride) {
    LocationTerm *terms = location->terms;
    int position = 0;
    while (position < location->term_count &&
           value_get_key(terms[position].index) < value_get_key(index))
        position++;
    if (position == location->term_count || terms[position].index != index) {
        if (location->term_count == MAX_LOCATION_TERMS) return false;
        for (int i = location->term_count++; i > position; i--) terms[i] = terms[i - 1];
        terms[position] = (LocationTerm){.index = index, .stride = 0};
    }
    terms[position].stride = (int64_t)((uint64_t)terms[position].stride + stride);
    if (terms[position].stride != 0) return true;
    for (location->term_count--; position < location->term_count; position++)
        terms[position] = terms[position + 1];
    return true;
}

/* Adds index * stride, looking `depth` levels into sums and products. Fails as add_term does. */
static bool add_index(Location *location, Value *index, uint64_t stride, int depth) {
    int64_t number;
    if (match_integer(index, &number) && index->type != &type_i1) {
        add_offset(location, (uint64_t)number * stride);
        return true;
    }
    const Instr *instr = as_instr(index);
    if (!instr || depth == 0 || type_get_width(index->type) < MIN_INDEX_WIDTH)
        return add_term(location, index, stride);
    Value *left, *right;
    if (instr->opcode == OP_SEXT)
        return add_index(location, instr_operand(instr, 0), stride, depth);
    bool is_scaled = match_scaled(index, &left, &number);
    if (!is_scaled && !match_binary(index, OP_ADD, &left, &right) &&
        !match_binary(index, OP_SUB, &left, &right))
        return add_term(location, index, stride);

    location->width = MIN(location->width, type_get_width(index->type));
    if (is_scaled) return add_index(location, left, stride * (uint64_t)number, depth - 1);
    return add_index(location, left, stride, depth - 1) &&
           add_index(location, right, instr->opcode == OP_SUB ? -stride : stride, depth - 1);
}

static bool add_subscripts(Location *location, const Instr *address) {
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        add_offset(location, (uint64_t)subscript.offset);
        if (!add_index(location, subscript.index, (uint64_t)subscript.stride, MAX_INDEX_DEPTH))
            return false;
    }
    return true;
}

/* Moves the root back through addresses for as long as their terms fit. */
static void expand_root(Location *location) {
    for (int steps = 0; steps < MAX_ADDRESS_STEPS; steps++) {
        const Instr *address = as_opcode(location->root, OP_ADDRESS);
        if (!address) return;
        Location before = *location;
        if (!add_subscripts(location, address)) {
            *location = before;
            return;
        }
        location->root = instr_operand(address, 0);
        if (address->flags & FLAG_SUBSCRIPTS_IN_RANGE) location->object_width = 31;
    }
}

static Location create_location(Value *address, int64_t size) {
    Location location = {.root = address, .address = address, .size = size};
    location.width = location.object_width = POINTER_WIDTH;
    if (size != UNKNOWN_SIZE) expand_root(&location);
    location.object = pointer_get_object(location.root);
    int64_t bytes = object_get_size(location.object);
    if (bytes > 0) location.object_width = floor_log2((uint64_t)bytes) + 1;
    return location;
}

Location location_create_unbounded(Value *pointer) {
    return create_location(pointer_get_object(pointer), UNKNOWN_SIZE);
}

static Location create_block_location(Value *address, const Value *size) {
    int64_t bytes;
    bool is_known = match_integer(size, &bytes) && bytes >= 0;
    return is_known ? create_location(address, bytes) : location_create_unbounded(address);
}

Location access_get_location(const Instr *access) {
    Value *address = instr_get_address(access);
    if (address) return create_location(address, instr_get_accessed_type(access)->size);
    return create_block_location(instr_operand(access, 0), instr_operand(access, 2));
}

static bool is_computed_in(const Value *value, const Block *block) {
    return as_instr(value) && as_instr(value)->block == block;
}

bool location_depends_on(const Location *location, const Block *block) {
    for (int i = 0; i < location->term_count; i++)
        if (is_computed_in(location->terms[i].index, block)) return true;
    return is_computed_in(location->root, block);
}

bool location_translate(Location *location, const Block *block, int index) {
    if (!location_depends_on(location, block)) return true;
    Location before = *location;
    location->address = nullptr;
    location->term_count = 0;
    for (int i = 0; i < before.term_count; i++) {
        Value *value = value_translate_through_phis(before.terms[i].index, block, index);
        uint64_t stride = (uint64_t)before.terms[i].stride;
        if (!value || !add_index(location, value, stride, MAX_INDEX_DEPTH)) return false;
    }
    location->root = value_translate_through_phis(before.root, block, index);
    if (location->root) expand_root(location);
    return location->root;
}

uint64_t location_get_hash(const Location *location) {
    uint64_t hash =
        hash_combine(hash_combine(0, value_get_key(location->root)), (uint64_t)location->offset);
    for (int i = 0; i < location->term_count; i++)
        hash = hash_combine(hash_combine(hash, value_get_key(location->terms[i].index)),
                            (uint64_t)location->terms[i].stride);
    return hash;
}

/* ---- Comparing ---- */

static int64_t get_stride(const Location *location, const Value *index) {
    for (int i = 0; i < location->term_count; i++)
        if (location->terms[i].index == index) return location->terms[i].stride;
    return 0;
}

static bool have_same_terms(const Location *a, const Location *b) {
    if (a->term_count != b->term_count) return false;
    for (int i = 0; i < a->term_count; i++)
        if (a->terms[i].index != b->terms[i].index || a->terms[i].stride != b->terms[i].stride)
            return false;
    return true;
}

/* The terms' contribution to the difference of the addresses is a multiple of some power of two,
 * so the offsets are compared modulo that. Thus a[i][0] and a[j][1] are disjoint in rows of 2. */
static bool are_offsets_disjoint(const Location *a, const Location *b) {
    uint64_t bits = (uint64_t)1 << MIN(MIN(a->width, b->width), POINTER_WIDTH - 1);
    for (int i = 0; i < a->term_count; i++)
        bits |= (uint64_t)a->terms[i].stride - (uint64_t)get_stride(b, a->terms[i].index);
    for (int i = 0; i < b->term_count; i++)
        if (!get_stride(a, b->terms[i].index)) bits |= (uint64_t)b->terms[i].stride;
    uint64_t period = bits & -bits;
    uint64_t gap = ((uint64_t)b->offset - (uint64_t)a->offset) & (period - 1);
    return gap >= (uint64_t)a->size && period - gap >= (uint64_t)b->size;
}

bool location_contains(const Location *outer, const Location *inner, int64_t *offset) {
    if (outer->size == UNKNOWN_SIZE || inner->size == UNKNOWN_SIZE) return false;
    *offset = 0;
    if (outer->address && outer->address == inner->address) return inner->size <= outer->size;
    if (outer->root != inner->root || !have_same_terms(outer, inner)) return false;
    int width = MIN(outer->width, inner->width);
    if (width < POINTER_WIDTH && MIN(outer->object_width, inner->object_width) >= width)
        return false;
    *offset = (int64_t)((uint64_t)inner->offset - (uint64_t)outer->offset);
    return *offset >= 0 && *offset <= outer->size - inner->size;
}

Overlap locations_overlap(PassContext *context, const Location *a, const Location *b) {
    if (a->root != b->root)
        return objects_may_overlap(context, a->object, b->object) ? OVERLAP_MAYBE : OVERLAP_NONE;
    if (a->size == UNKNOWN_SIZE || b->size == UNKNOWN_SIZE) return OVERLAP_MAYBE;
    if (are_offsets_disjoint(a, b)) return OVERLAP_NONE;
    int64_t offset;
    return a->size == b->size && location_contains(a, b, &offset) ? OVERLAP_EXACT : OVERLAP_MAYBE;
}

/* ---- Instructions ---- */

bool instr_may_read_location(PassContext *context, const Instr *instr, const Location *location) {
    if (!instr_may_read(instr)) return false;
    if (instr->opcode == OP_CALL)
        return call_may_read(module_get_effects(context), instr, location->object);
    Location read = instr->opcode == OP_MEMCPY
                        ? create_block_location(instr_operand(instr, 1), instr_operand(instr, 2))
                        : access_get_location(instr);
    return locations_overlap(context, &read, location) != OVERLAP_NONE;
}

bool instr_may_write_location(PassContext *context, const Instr *instr, const Location *location) {
    if (!instr_may_write(instr) || object_is_constant(location->object)) return false;
    if (instr->opcode == OP_CALL)
        return call_may_write(module_get_effects(context), instr, location->object);
    Location written = access_get_location(instr);
    return locations_overlap(context, &written, location) != OVERLAP_NONE;
}

/* The range of bytes that `address` adds to its base. If it has FLAG_SUBSCRIPTS_IN_RANGE and a
 * subscript may be out of range, an access would be undefined, so the range is unknown. */
static Range get_offset_range(Ranges *ranges, const Instr *address, const Block *block) {
    Range bytes = range_from_number(0), unknown = range_from_type(&type_i64);
    for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
        if ((!as_constant(subscript.index) && !ranges) || subscript.index->type == &type_i1)
            return unknown;
        Range index = range_get_at(ranges, subscript.index, block);
        int64_t max_index = subscript.extent < 0 ? INT64_MAX : subscript.extent - 1;
        if (address->flags & FLAG_SUBSCRIPTS_IN_RANGE && !range_is_within(index, 0, max_index))
            return unknown;
        Range step =
            range_evaluate_binary(OP_MUL, &type_i64, index, range_from_number(subscript.stride));
        step = range_evaluate_binary(OP_ADD, &type_i64, step, range_from_number(subscript.offset));
        bytes = range_evaluate_binary(OP_ADD, &type_i64, bytes, step);
    }
    return bytes;
}

bool address_is_dereferenceable(Ranges *ranges, Value *address, int64_t size, const Block *block) {
    int64_t limit = object_get_size(pointer_get_object(address));
    if (limit < size) return false;
    Range bytes = range_from_number(0);
    for (int steps = 0; steps < MAX_ADDRESS_STEPS && as_opcode(address, OP_ADDRESS); steps++) {
        Range step = get_offset_range(ranges, as_instr(address), block);
        bytes = range_evaluate_binary(OP_ADD, &type_i64, bytes, step);
        address = match_first_operand(address, OP_ADDRESS);
    }
    return object_is_named(address) && range_is_within(bytes, 0, limit - size);
}
