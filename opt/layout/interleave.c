/* Array interleaving: turns a structure of arrays (SoA) into an array of structures (AoS).
 *
 *     int key[N], left[N], right[N];        =>        int key.record[N][4];
 *     ... key[t] ... left[t] ...                      ... key.record[t][0] ... key.record[t][1] ...
 *
 * SysY has no structs, so a tree, a list or a graph is written as parallel arrays, and visiting a
 * node misses the cache once for each. Interleaved, a node is in one line and has one address.
 *
 * array_accesses.h says when it is legal. It is profitable for arrays with high affinity: those
 * that are mostly accessed together, at irregular subscripts. */
#include "opt/layout/array_accesses.h"
#include "opt/utilities/memory_budget.h"
#include "support/map.h"

enum { FIELD_BYTES = 4, MAX_FIELDS = 8, MAX_CANDIDATES = 32, MIN_ARRAY_BYTES = 1024 };
enum { MAX_ARRAY_BYTES = 64 << 20, VECTOR_FIELDS = 4 };

/* The fraction of the more frequent array's accesses that the other must accompany. A strided
 * access loses most from interleaving, so it has more weight. */
static constexpr double MIN_AFFINITY = 0.1;
static constexpr double STRIDED_WEIGHT = 4;

typedef struct Field {
    Global *global;
    int rank;
    ArrayAccessList accesses;
    double weight;                     /* of all its access groups */
    double affinities[MAX_CANDIDATES]; /* of those that it shares with each earlier field */
    int record;                        /* the index of the first field of its record */
} Field;

/* The accesses in one function that have the same subscripts, with a weight for each field. */
typedef struct AccessGroup {
    double weights[MAX_CANDIDATES];
    bool is_strided;
} AccessGroup;

typedef struct Interleaver {
    PassContext *context;
    ARRAY(Field *) fields;
    ARRAY(AccessGroup *) groups;
    Map group_by_key; /* by a hash of function and subscripts */
} Interleaver;

static void find_fields(Interleaver *interleaver) {
    Arena *scratch = interleaver->context->scratch;
    FOR_EACH_GLOBAL (global, interleaver->context->module) {
        Shape shape = global_get_shape(global);
        int64_t bytes = global->contents->size;
        if (!shape.rank || shape.rank == MAX_DIMENSIONS || shape.element->size != FIELD_BYTES ||
            bytes < MIN_ARRAY_BYTES || bytes > MAX_ARRAY_BYTES ||
            interleaver->fields.count == MAX_CANDIDATES)
            continue;
        ArrayAccessList accesses = {};
        if (!global_find_accesses(interleaver->context, global, &accesses)) continue;
        Field *field = NEW(scratch, Field);
        *field = (Field){.global = global,
                         .rank = shape.rank,
                         .accesses = accesses,
                         .record = interleaver->fields.count};
        array_push(scratch, &interleaver->fields, field);
    }
}

static void add_access(Interleaver *interleaver, int field, ArrayAccess access) {
    Arena *scratch = interleaver->context->scratch;
    uint64_t key = (uint64_t)access.instr->block->function->value.id;
    bool is_constant = true, is_strided = false;
    for (int i = 0; i < interleaver->fields.items[field]->rank; i++) {
        key = hash_combine(key, value_get_key(access.subscripts[i]));
        is_constant &= !value_is_local(access.subscripts[i]);
        is_strided |= access_is_strided(access, i);
    }
    if (is_constant) return; /* it stays in the cache */
    /* A loop over a row that would fill a vector may have been unrolled. */
    const Field *array = interleaver->fields.items[field];
    is_strided |= interleaver->context->target->vector_bytes &&
                  as_constant(access.subscripts[array->rank - 1]) &&
                  global_get_shape(array->global).extents[array->rank - 1] % VECTOR_FIELDS == 0;
    AccessGroup *group = map_get(&interleaver->group_by_key, key);
    if (!group) {
        group = NEW(scratch, AccessGroup);
        map_put(scratch, &interleaver->group_by_key, key, group);
        array_push(scratch, &interleaver->groups, group);
    }
    double weight = access_estimate_frequency(interleaver->context, access);
    group->weights[field] = MAX(group->weights[field], weight);
    group->is_strided |= is_strided;
}

static void compute_affinities(Interleaver *interleaver) {
    int count = interleaver->fields.count;
    for (int i = 0; i < count; i++)
        FOR_EACH (access, interleaver->fields.items[i]->accesses)
            add_access(interleaver, i, access);
    FOR_EACH (group, interleaver->groups) {
        for (int i = 0; i < count; i++) {
            Field *field = interleaver->fields.items[i];
            field->weight += group->weights[i] * (group->is_strided ? STRIDED_WEIGHT : 1);
            for (int j = 0; j < i && !group->is_strided && group->weights[i] > 0; j++)
                field->affinities[j] += MIN(group->weights[i], group->weights[j]);
        }
    }
}

static bool should_interleave(const Field *field, const Field *earlier, int earlier_index) {
    Shape a = global_get_shape(field->global), b = global_get_shape(earlier->global);
    for (int i = 1; i < MAX_DIMENSIONS; i++)
        if (a.extents[i] != b.extents[i]) return false;
    return a.rank == b.rank &&
           MAX(a.extents[0], b.extents[0]) <= 2 * MIN(a.extents[0], b.extents[0]) &&
           field->affinities[earlier_index] > MIN_AFFINITY * MAX(field->weight, earlier->weight);
}

typedef struct RecordLayout {
    int field_count, word_count;
    const Type *type;       /* of the whole array of records */
    int64_t separate_bytes; /* of the arrays that it replaces */
    int64_t resident_cost;  /* against the memory budget */
} RecordLayout;

/* The layout for the fields of records `first` and `second`, which may be the same. A record's size
 * is a power of two, so finding one is a shift and none straddles a line. */
static RecordLayout compute_layout(const Interleaver *interleaver, int first, int second) {
    Shape shape = global_get_shape(interleaver->fields.items[first]->global);
    RecordLayout layout = {.word_count = 1};
    FOR_EACH (field, interleaver->fields) {
        if (field->record != first && field->record != second) continue;
        shape.extents[0] = MAX(shape.extents[0], field->global->contents->count);
        if (++layout.field_count > layout.word_count) layout.word_count *= 2;
        layout.separate_bytes += field->global->contents->size;
    }
    /* Writing one field makes every record resident, and doubling a field's pages is free. In a
     * matrix that allowance is left for pad-globals. */
    int free_words = shape.rank == 1 ? 2 : 0;
    shape.extents[shape.rank++] = layout.word_count;
    layout.type = shape_get_type(interleaver->context->module, shape);
    layout.resident_cost = layout.type->size / layout.word_count * (layout.word_count - free_words);
    return layout;
}

static void join_records(Interleaver *interleaver, int first, int second) {
    RecordLayout layout = compute_layout(interleaver, first, second);
    if (layout.field_count > MAX_FIELDS ||
        !memory_budget_has_room(interleaver->context, layout.resident_cost))
        return;
    FOR_EACH (field, interleaver->fields)
        if (field->record == MAX(first, second)) field->record = MIN(first, second);
}

static void move_field(PassContext *context, const Field *field, Global *record, int field_index) {
    REMARK(context, &field->global->value, "'%s' became a field of '%s'", field->global->value.name,
           record->value.name);
    FOR_EACH (access, field->accesses) {
        access.subscripts[field->rank] = constant_i32(context->module, field_index);
        access_redirect(context->scratch, access, record);
    }
    FOR_EACH_USE (use, &field->global->value) instr_erase(use->user); /* addresses never used */
    global_erase(context->module, field->global);
}

static void build_record(Interleaver *interleaver, int first) {
    PassContext *context = interleaver->context;
    if (interleaver->fields.items[first]->record != first) return;
    const Global *model = interleaver->fields.items[first]->global;
    RecordLayout layout = compute_layout(interleaver, first, first);
    if (layout.field_count < 2) return;
    int64_t growth = layout.type->size - layout.separate_bytes;
    if (module_get_data_size(context->module) + growth > MAX_DATA_BYTES ||
        !memory_budget_reserve(context, layout.resident_cost))
        return;

    const char *name = arena_format(context->scratch, "%s.record", model->value.name);
    Global *record = global_create(context->module, name, layout.type, LINKAGE_INTERNAL);
    record->line = model->line;
    record->alignment = layout.word_count * FIELD_BYTES;
    int moved_count = 0;
    FOR_EACH (field, interleaver->fields)
        if (field->record == first) move_field(context, field, record, moved_count++);
}

void interleave_globals(PassContext *context) {
    Interleaver interleaver = {.context = context};
    find_fields(&interleaver);
    if (interleaver.fields.count < 2) return;
    compute_affinities(&interleaver);
    Field **fields = interleaver.fields.items;
    for (int i = 0; i < interleaver.fields.count; i++)
        for (int j = 0; j < i; j++)
            if (should_interleave(fields[i], fields[j], j))
                join_records(&interleaver, fields[i]->record, fields[j]->record);
    for (int i = 0; i < interleaver.fields.count; i++) build_record(&interleaver, i);
}
