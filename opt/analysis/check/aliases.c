/* Checks the results about pairs of accesses: alias results within one iteration, and dependence
 * distances between iterations. */
#include "opt/analysis/check/state.h"
#include "opt/analysis/loops/dependence.h"
#include "opt/analysis/memory/alias.h"

/* An access is compared with this many of the accesses that dominate it. */
enum { MAX_EARLIER_ACCESSES = 12, MAX_INSTRS_SEARCHED = 128 };

/* ---- Alias results ---- */

typedef struct AliasResult {
    const Instr *other;
    Overlap overlap;
} AliasResult;

typedef ARRAY(AliasResult) AliasResultArray;

static const Instr *get_dominating_instr(const Instr *instr) {
    if (instr->previous) return instr->previous;
    const Block *dominator =
        block_get_dominator(function_get_dominators(instr->block->function), instr->block);
    return dominator ? dominator->last : nullptr;
}

static const AliasResultArray *get_alias_results(Checker *checker, const Instr *access) {
    uint64_t key = map_make_key(access->block->function->value.id, access->value.id);
    AliasResultArray *results = map_get(&checker->alias_results, key);
    if (results) return results;
    results = NEW(&checker->arena, AliasResultArray);
    map_put(&checker->arena, &checker->alias_results, key, results);
    Location location = access_get_location(access);
    const Instr *other = get_dominating_instr(access);
    for (int i = 0; other && i < MAX_INSTRS_SEARCHED && results->count < MAX_EARLIER_ACCESSES;
         i++, other = get_dominating_instr(other)) {
        if (other->opcode != OP_LOAD && other->opcode != OP_STORE) continue;
        Location earlier = access_get_location(other);
        Overlap overlap = locations_overlap(checker->context, &earlier, &location);
        if (overlap != OVERLAP_MAYBE)
            array_push(&checker->arena, results, (AliasResult){other, overlap});
    }
    return results;
}

void check_alias_results(Checker *checker) {
    const Instr *access = checker->instr;
    Bits address = checker_get_value(checker, instr_get_address(access));
    const AliasResultArray *results = get_alias_results(checker, access);
    FOR_EACH (result, *results) {
        int64_t distance = checker_get_value(checker, instr_get_address(result.other)) - address;
        bool overlaps = distance < instr_get_accessed_type(access)->size &&
                        -distance < instr_get_accessed_type(result.other)->size;
        if (result.overlap == OVERLAP_NONE ? overlaps : distance != 0)
            checker_fail(checker, &access->value,
                         "the access of line %d %s this one, but it is %lld bytes away",
                         result.other->line,
                         result.overlap == OVERLAP_NONE ? "does not alias" : "must alias",
                         (long long)distance);
    }
}

/* ---- Dependences ---- */

typedef struct AccessRecord {
    const Instr *instr; /* nullptr if there has been none */
    int64_t time;
    int call_depth;
    int64_t counters[MAX_LEVELS]; /* of the loops around it, outermost first */
} AccessRecord;

/* The latest accesses to one address. */
typedef struct AccessHistory {
    AccessRecord read, write;
} AccessHistory;

typedef struct DependenceTable {
    Dependences *dependences; /* nullptr if the loop cannot be analysed */
    Map results;              /* by the ids of two accesses */
} DependenceTable;

static const Dependence *get_dependence(Checker *checker, const Loop *scope, const Instr *first,
                                        const Instr *second) {
    Arena *arena = &checker->arena;
    Function *function = scope->header->function;
    uint64_t key = map_make_key(function->value.id, scope->id);
    DependenceTable *table = map_get(&checker->dependence_tables, key);
    if (!table) {
        table = NEW(arena, DependenceTable);
        table->dependences =
            dependences_create(function_get_scev(checker->context, function), scope, false);
        map_put(arena, &checker->dependence_tables, key, table);
    }
    if (!table->dependences) return nullptr;
    key = map_make_key(first->value.id, second->value.id);
    Dependence *result = map_get(&table->results, key);
    if (result) return result;
    result = NEW(arena, Dependence);
    *result =
        dependence_compute(table->dependences, dependences_get_access(table->dependences, first),
                           dependences_get_access(table->dependences, second));
    map_put(arena, &table->results, key, result);
    return result;
}

static void test_distances(const Checker *checker, const Dependence *dependence, const Loop *scope,
                           const AccessRecord *earlier, const AccessRecord *later) {
    if (!dependence->exists)
        checker_fail(checker, &later->instr->value,
                     "it has no dependence on line %d, but both accessed one address",
                     earlier->instr->line);
    for (int level = 0; level < dependence->depth; level++) {
        int index = scope->depth - 1 + level;
        long long distance = later->counters[index] - earlier->counters[index];
        Range bounds = dependence->distances[level];
        if (distance < bounds.low || distance > bounds.high)
            checker_fail(checker, &later->instr->value,
                         "its dependence on line %d has a distance in [%lld, %lld] at level %d, "
                         "but the distance is %lld",
                         earlier->instr->line, (long long)bounds.low, (long long)bounds.high, level,
                         distance);
    }
}

/* Tests the pair in each loop that has been running since before the earlier access. */
static void test_pair(Checker *checker, const Loop *innermost, const AccessRecord *earlier,
                      const AccessRecord *later) {
    if (!earlier->instr || earlier->call_depth != later->call_depth) return;
    for (const Loop *scope = innermost; scope; scope = scope->parent) {
        if (earlier->time < checker_get_loop_state(checker, scope)->entry_time) continue;
        const Dependence *dependence = get_dependence(checker, scope, earlier->instr, later->instr);
        if (dependence) test_distances(checker, dependence, scope, earlier, later);
    }
}

void check_dependences(Checker *checker) {
    const Instr *access = checker->instr;
    const ScalarEvolution *scev = function_get_scev(checker->context, access->block->function);
    const Loop *innermost = block_get_loop(scev->forest, access->block);
    if (!innermost || innermost->depth > MAX_LEVELS) return;
    AccessRecord record = {.instr = access,
                           .time = checker->event_count,
                           .call_depth = activation_get_depth(checker->activation)};
    for (const Loop *loop = innermost; loop; loop = loop->parent)
        record.counters[loop->depth - 1] = checker_get_loop_state(checker, loop)->counter;

    uint64_t address = (uint64_t)checker_get_value(checker, instr_get_address(access));
    AccessHistory *history = map_get(&checker->access_histories, address);
    if (!history) {
        history = NEW(&checker->arena, AccessHistory);
        map_put(&checker->arena, &checker->access_histories, address, history);
    }
    test_pair(checker, innermost, &history->write, &record);
    if (access->opcode == OP_STORE) test_pair(checker, innermost, &history->read, &record);
    *(access->opcode == OP_STORE ? &history->write : &history->read) = record;
}
