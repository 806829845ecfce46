/* The table is direct-mapped, and an entry is a row of 32-bit words:
 *
 *     epoch | keys | result | one word for each written global
 *
 * It starts zeroed, and no epoch is zero. Keys are compared as bits, so 0.0 and -0.0 differ. The
 * result is stored without the accumulator's term, and a counter as the amount added to it.
 *
 * The hit rate is measured at run time, by a credit counter that a miss decrements and a hit
 * increases. Once it is zero, only the original function is called, and no entry is read again. So
 * a recursion without overlapping subproblems performs only a few thousand lookups. */
#include "opt/interproc/memo_table.h"

#include "ir/builder.h"
#include "ir/cfg.h"
#include "opt/utilities/inliner.h"

enum { MAX_ENTRY_WORDS = 8, INITIAL_CREDIT = 2048, CREDIT_PER_HIT = 8 };
enum { CREDIT_DECAY_SHIFT = 8 }; /* INITIAL_CREDIT >> CREDIT_DECAY_SHIFT is CREDIT_PER_HIT */

/* A linear recursion hits only the entries of earlier outermost calls, so it needs more of them. */
static int get_slot_bits(const Memo *memo) {
    return memo->is_linear ? 18 : 16;
}

const Type *memo_get_table_type(const Memo *memo) {
    int word_count = 1 + memo->keys.count + (memo->accumulator != NO_ACCUMULATOR) +
                     (function_get_result_type(memo->original) != &type_void);
    FOR_EACH (written, memo->written) word_count += 1 + (written.role == GLOBAL_INPUT_OUTPUT);
    if (word_count > MAX_ENTRY_WORDS) return nullptr;
    Module *module = memo->context->module;
    const Type *entry = type_array(module, &type_i32, word_count <= 4 ? 4 : MAX_ENTRY_WORDS);
    return type_array(module, entry, 1 << get_slot_bits(memo));
}

static Global *create_global(const Memo *memo, const char *suffix, const Type *type, Bits initial) {
    Module *module = memo->context->module;
    const char *name =
        arena_format(memo->context->scratch, "%s.%s", memo->original->value.name, suffix);
    Global *global = global_create(module, name, type, LINKAGE_INTERNAL);
    global_add_datum(module, global, (Datum){.type = type, .bits = initial});
    return global;
}

void memo_create_globals(Memo *memo, bool needs_epochs) {
    memo->table = create_global(memo, "table", memo_get_table_type(memo), 0);
    memo->table->alignment = (int)memo->table->contents->element->size;
    memo->credit = create_global(memo, "credit", &type_i64, INITIAL_CREDIT);
    if (needs_epochs) memo->epoch = create_global(memo, "epoch", &type_i32, 1);
    if (memo->accumulator == NO_ACCUMULATOR) return;
    memo->scale = create_global(memo, "scale", &type_i32, 0);
    array_push(memo->context->scratch, &memo->written, (WrittenGlobal){memo->scale, GLOBAL_OUTPUT});
}

/* ---- Entries ---- */

/* The entry of the current call. */
typedef struct Entry {
    const Memo *memo;
    Builder *builder;
    ValueArray keys;
    Value *slot;
    int next_word; /* words are accessed in order */
} Entry;

static Value *build_bits(Builder *builder, Value *value) {
    return build_cast(builder, OP_BITCAST, value, &type_i32);
}

static Value *load_global(Builder *builder, Global *global) {
    return build_load(builder, global->contents, &global->value);
}

/* Multiplicative hashing, except that a last key that is an int is just added: neighbouring values
 * of it then share cache lines. */
static Value *build_slot(Builder *builder, ValueArray keys, int bits) {
    bool adds_last = array_last(&keys)->type == &type_i32;
    Value *hash = constant_i32(builder->module, 0);
    for (int i = 0; i < keys.count - adds_last; i++) {
        hash = build_binary(builder, OP_ADD, hash, build_bits(builder, keys.items[i]));
        hash = build_with_integer(builder, OP_MUL, hash, 0x9e3779b1); /* 2^32 / golden ratio */
    }
    hash = build_with_integer(builder, OP_LSHR, hash, 32 - bits);
    if (adds_last) hash = build_binary(builder, OP_ADD, hash, array_last(&keys));
    return build_with_integer(builder, OP_AND, hash, (1 << bits) - 1);
}

static Entry find_entry(const Memo *memo, Builder *builder) {
    Arena *scratch = memo->context->scratch;
    Entry entry = {.memo = memo, .builder = builder};
    FOR_EACH (written, memo->written)
        if (written.role == GLOBAL_INPUT_OUTPUT)
            array_push(scratch, &entry.keys, load_global(builder, written.global));
    FOR_EACH (index, memo->keys)
        array_push(scratch, &entry.keys, function_parameter(memo->lookup, index));
    entry.slot = build_slot(builder, entry.keys, get_slot_bits(memo));
    return entry;
}

static Value *build_next_address(Entry *entry) {
    Global *table = entry->memo->table;
    Value *subscripts[] = {entry->slot, constant_i32(entry->builder->module, entry->next_word++)};
    return build_address(entry->builder, table->contents->element, &table->value, subscripts, 2,
                         FLAG_SUBSCRIPTS_IN_RANGE);
}

static Value *load_next_word(Entry *entry, const Type *type) {
    Value *word = build_load(entry->builder, &type_i32, build_next_address(entry));
    return build_cast(entry->builder, OP_BITCAST, word, type);
}

static void store_next_word(Entry *entry, Value *value) {
    Value *word = build_bits(entry->builder, value);
    build_store(entry->builder, word, build_next_address(entry));
}

static Value *build_epoch(const Memo *memo, Builder *builder) {
    return memo->epoch ? load_global(builder, memo->epoch) : constant_i32(builder->module, 1);
}

/* Goes to `miss` unless the next word is `expected`. */
static void build_word_test(Entry *entry, Value *expected, Block *miss) {
    Builder *builder = entry->builder;
    Value *word = build_bits(builder, expected);
    Value *is_equal = build_compare(builder, ICMP_EQ, load_next_word(entry, &type_i32), word);
    Block *next = block_create(miss->function, "match", builder->block);
    build_branch(builder, is_equal, next, miss);
    builder_enter(builder, next);
}

/* Adds (OP_ADD) or subtracts (OP_SUB) the accumulator's term. */
static Value *apply_accumulator(const Entry *entry, Opcode opcode, Value *result) {
    const Memo *memo = entry->memo;
    if (!memo->scale) return result;
    Value *term = build_binary(entry->builder, OP_MUL, load_global(entry->builder, memo->scale),
                               function_parameter(memo->lookup, memo->accumulator));
    return build_binary(entry->builder, opcode, result, term);
}

/* ---- The lookup function ---- */

static Instr *build_forwarding_call(const Memo *memo, Builder *builder) {
    int count = memo->original->parameter_count;
    Value **arguments = NEW_ARRAY(memo->context->scratch, Value *, count);
    for (int i = 0; i < count; i++) arguments[i] = function_parameter(memo->lookup, i);
    return build_call(builder, memo->original, arguments, count);
}

static Value *get_result(Instr *call) {
    return call->value.type == &type_void ? nullptr : &call->value;
}

/* The credit bounds the depth of the lookups. That of a linear recursion decays, so that it stays
 * near INITIAL_CREDIT: the original may become a loop, which needs no stack. */
static void build_hit(Entry *entry, Value *credit) {
    const Memo *memo = entry->memo;
    Builder *builder = entry->builder;
    if (memo->is_linear)
        credit = build_binary(builder, OP_SUB, credit,
                              build_with_integer(builder, OP_LSHR, credit, CREDIT_DECAY_SHIFT));
    build_store(builder, build_with_integer(builder, OP_ADD, credit, CREDIT_PER_HIT),
                &memo->credit->value);
    const Type *type = function_get_result_type(memo->lookup);
    Value *result = type == &type_void ? nullptr : load_next_word(entry, type);
    FOR_EACH (written, memo->written) {
        Value *value = load_next_word(entry, written.global->contents);
        if (written.role == GLOBAL_COUNTER)
            value = build_binary(builder, OP_ADD, load_global(builder, written.global), value);
        build_store(builder, value, &written.global->value);
    }
    build_return(builder, apply_accumulator(entry, OP_ADD, result));
}

static Instr *build_miss(Entry *entry, Value *credit) {
    const Memo *memo = entry->memo;
    Builder *builder = entry->builder;
    build_store(builder, build_with_integer(builder, OP_ADD, credit, -1), &memo->credit->value);
    Value *initial_counts[MAX_ENTRY_WORDS] = {};
    for (int i = 0; i < memo->written.count; i++)
        if (memo->written.items[i].role == GLOBAL_COUNTER)
            initial_counts[i] = load_global(builder, memo->written.items[i].global);
    Instr *computation = build_forwarding_call(memo, builder);
    Value *result = get_result(computation);

    entry->next_word = 0;
    store_next_word(entry, build_epoch(memo, builder));
    FOR_EACH (key, entry->keys) store_next_word(entry, key);
    if (result) store_next_word(entry, apply_accumulator(entry, OP_SUB, result));
    for (int i = 0; i < memo->written.count; i++) {
        Value *value = load_global(builder, memo->written.items[i].global);
        if (initial_counts[i]) value = build_binary(builder, OP_SUB, value, initial_counts[i]);
        store_next_word(entry, value);
    }
    build_return(builder, result);
    return computation;
}

Instr *memo_build_lookup(Memo *memo) {
    Function *lookup = memo->lookup = function_create_like(memo->context->scratch, memo->original,
                                                           "lookup", memo->original->signature);
    Builder builder = builder_at_end(block_create(lookup, "entry", nullptr));
    builder.line = lookup->line;
    Block *probe = block_create(lookup, "probe", nullptr);
    Block *miss = block_create(lookup, "miss", nullptr);
    Block *disabled = block_create(lookup, "disabled", nullptr);
    Value *credit = load_global(&builder, memo->credit);
    Value *zero = constant_i64(builder.module, 0);
    build_branch(&builder, build_compare(&builder, ICMP_SGT, credit, zero), probe, disabled);

    builder_enter(&builder, disabled);
    build_return(&builder, get_result(build_forwarding_call(memo, &builder)));

    builder_enter(&builder, probe);
    Entry entry = find_entry(memo, &builder);
    build_word_test(&entry, build_epoch(memo, &builder), miss);
    FOR_EACH (key, entry.keys) build_word_test(&entry, key, miss);
    build_hit(&entry, credit);

    builder_enter(&builder, miss);
    return build_miss(&entry, credit);
}

/* The epoch is always odd, so never zero. Before it would repeat, the credit is set to zero. */
void memo_start_epoch(const Memo *memo, Instr *before) {
    Builder builder = builder_before(before);
    Value *epoch = build_with_integer(&builder, OP_ADD, build_epoch(memo, &builder), 2);
    build_store(&builder, epoch, &memo->epoch->value);
    Value *is_last = build_compare(&builder, ICMP_EQ, epoch, constant_i32(builder.module, -1));
    Block *block = before->block;
    Block *after = block_split_before(before, "epoch.started");
    Block *last = block_create(block->function, "epoch.last", block);
    block_add_branch(block, is_last, last)->flags |= FLAG_UNLIKELY;
    builder_enter(&builder, last);
    build_store(&builder, constant_i64(builder.module, 0), &memo->credit->value);
    build_jump(&builder, after);
}
