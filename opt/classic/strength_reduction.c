/* Loop strength reduction of addresses, with linear function test replacement (Allen, Cocke and
 * Kennedy, "Reduction of Operator Strength", 1981).
 *
 *     do {                                       p = &a[s]; end = &a[n];
 *         sum += a[i] * a[i + 1];       =>       do { sum += p[0] * p[1]; p += 1; }
 *     } while (++i < n);                         while (p != end);
 *
 * Accesses at constant distances share a pointer. On a target with indexed addressing, arrays with
 * equal strides share one offset instead. If only the exit test still uses the induction variable,
 * it tests a pointer instead.
 *
 * A pointer does not wrap at 32 bits, so the subscript must not either. One that is accessed in
 * every iteration stays within its array, and so cannot; any other needs a proof. */
#include <stdlib.h>

#include "opt/utilities/expander.h"
#include "opt/utilities/loop_editing.h"

enum { MAX_STREAMS = 48, MAX_CONDITIONAL_POINTERS = 4, MAX_ADDRESS_CHAIN = 8 };
enum { MAX_INNER_LOOPS = 2, MAX_OUTER_POINTERS = 3, MAX_OUTER_LOOP_SIZE = 80 };

/* An invariant as the program computes it, and the same number in 64 bits. */
typedef struct WidenedInvariant {
    Polynomial narrow, wide;
} WidenedInvariant;

typedef struct Access {
    Instr *instr;
    int64_t offset;
    int order;
} Access;

/* The accesses whose addresses are base + start + step * counter + a constant. */
typedef struct Stream {
    Value *base;
    Affine bytes;
    ARRAY(Access) accesses;
    bool always_executes;
} Stream;

/* A new variable that advances by `step` bytes, and could replace the one in the exit test. */
typedef struct TestCandidate {
    Instr *phi;
    Value *base; /* nullptr if the phi is an offset */
    Polynomial start;
    int64_t step;
} TestCandidate;

typedef struct Reducer {
    ScalarEvolution *scev;
    const TargetCosts *target;
    const Loop *loop;
    ARRAY(WidenedInvariant) invariants; /* cached, so that equal starts give one stream */
    ARRAY(Stream *) streams;
    InstrArray old_addresses;
    TestCandidate candidate;
} Reducer;

/* ---- Subscripts ---- */

/* The i32 that `narrow` evaluates to on entry, as one factor of a wide polynomial. */
static Polynomial widen_invariant(Reducer *reducer, Polynomial narrow) {
    FOR_EACH (known, reducer->invariants)
        if (polynomial_equal(known.narrow, narrow)) return known.wide;
    Arena *arena = reducer->scev->arena;
    Builder builder = builder_in_preheader(reducer->loop);
    Polynomial wide = polynomial_from_value(
        arena, 64, expand_polynomial(reducer->scev, &builder, narrow, &type_i32));
    if (wide.count && reducer->invariants.count < MAX_STREAMS)
        array_push(arena, &reducer->invariants, (WidenedInvariant){narrow, wide});
    return wide;
}

/* An accessed subscript is in [0, bound), and agrees with the wide sum modulo 2^32. So the two are
 * equal if the sum, which starts as any i32, cannot get 2^32 away from that range. */
static bool cannot_wrap_into_bounds(Reducer *reducer, Polynomial step, int64_t constant,
                                    int64_t bound) {
    int64_t increment, max_count = loop_get_max_back_edge_count(reducer->scev, reducer->loop);
    if (!polynomial_is_constant(step, &increment) || max_count > UINT32_MAX) return false;
    int64_t max_distance = llabs(increment) * max_count + llabs(constant);
    return max_distance <= ((int64_t)1 << 31) - (increment < 0 ? bound : 0);
}

/* Widens a 32-bit subscript that is in [0, bound) whenever it is accessed. */
static bool widen_bounded_subscript(Reducer *reducer, Polynomial narrow, int64_t bound,
                                    bool always_executes, bool is_masked, Affine *wide) {
    Arena *arena = reducer->scev->arena;
    Affine affine;
    if (!polynomial_as_affine(arena, narrow, reducer->loop, &affine)) return false;
    Polynomial start = polynomial_rewrite_counters(reducer->scev, affine.start);
    int64_t constant = llabs(start.constant) <= MAX_SUBSCRIPT_CONSTANT / 2 ? start.constant : 0;
    bool is_invariant = polynomial_is_zero(affine.step);
    if (!always_executes && !is_invariant &&
        (is_masked || !cannot_wrap_into_bounds(reducer, affine.step, constant, bound)))
        return false;
    wide->start = polynomial_add_number(
        widen_invariant(reducer, polynomial_add_number(start, -constant)), constant);
    wide->step = widen_invariant(reducer, affine.step);
    return true;
}

/* Finds the subscript's start and step in 64 bits: from its bounds if it can, and otherwise from a
 * proof that it does not wrap. */
static bool widen_subscript(Reducer *reducer, const Instr *access, Value *index, int64_t bound,
                            bool always_executes, Affine *wide) {
    ScalarEvolution *scev = reducer->scev;
    bool is_masked = access->opcode != OP_LOAD && access->opcode != OP_STORE;
    Polynomial modular = scev_get_at(scev, index, access->block);
    if (modular.width == 32 && modular.count && subscript_bound_is_small(bound) &&
        widen_bounded_subscript(reducer, modular, bound, always_executes && !is_masked, is_masked,
                                wide))
        return true;
    Polynomial exact = modular.width == 64 ? modular : scev_get_exact(scev, index, access->block);
    if (!polynomial_as_affine(scev->arena, exact, reducer->loop, wide)) return false;
    wide->start = polynomial_rewrite_counters(scev, wide->start);
    return true;
}

/* ---- Streams ---- */

/* Returns the base, or nullptr if the address is not affine in the loop's counter. */
static Value *analyse_address(Reducer *reducer, const Instr *access, bool always_executes,
                              Affine *bytes) {
    Arena *arena = reducer->scev->arena;
    *bytes = (Affine){polynomial_from_number(64, 0), polynomial_from_number(64, 0)};
    Value *base = instr_get_address(access);
    for (int depth = 0; depth < MAX_ADDRESS_CHAIN && as_opcode(base, OP_ADDRESS); depth++) {
        const Instr *address = as_instr(base);
        for (Subscript subscript = {}; address_next_subscript(address, &subscript);) {
            Affine wide;
            if (!widen_subscript(reducer, access, subscript.index,
                                 subscript_get_bound(address, &subscript), always_executes, &wide))
                return nullptr;
            bytes->start =
                polynomial_add_scaled(arena, polynomial_add_number(bytes->start, subscript.offset),
                                      wide.start, subscript.stride);
            bytes->step = polynomial_add_scaled(arena, bytes->step, wide.step, subscript.stride);
        }
        base = instr_operand(address, 0);
    }
    bool advances = polynomial_is_known(bytes->step) && !polynomial_is_zero(bytes->step);
    bool has_small_offset =
        polynomial_is_known(bytes->start) && fits_signed(bytes->start.constant, 48);
    return advances && has_small_offset && loop_is_invariant(reducer->loop, base) ? base : nullptr;
}

static Stream *find_or_add_stream(Reducer *reducer, Value *base, Affine bytes) {
    FOR_EACH (stream, reducer->streams)
        if (stream->base == base && polynomial_same_terms(stream->bytes.start, bytes.start) &&
            polynomial_equal(stream->bytes.step, bytes.step))
            return stream;
    if (reducer->streams.count == MAX_STREAMS) return nullptr;
    Stream *stream = NEW(reducer->scev->arena, Stream);
    *stream = (Stream){.base = base, .bytes = bytes};
    stream->bytes.start.constant = 0;
    array_push(reducer->scev->arena, &reducer->streams, stream);
    return stream;
}

static void collect_streams(Reducer *reducer, bool always_executes) {
    FOR_EACH (block, reducer->loop->blocks) {
        if (block_get_loop(reducer->loop->forest, block) != reducer->loop ||
            loop_always_executes(reducer->loop, block) != always_executes)
            continue;
        FOR_EACH_INSTR (instr, block) {
            if (!instr_get_address(instr) ||
                loop_is_invariant(reducer->loop, instr_get_address(instr)))
                continue;
            Affine bytes;
            Value *base = analyse_address(reducer, instr, always_executes, &bytes);
            Stream *stream = base ? find_or_add_stream(reducer, base, bytes) : nullptr;
            if (!stream) continue;
            stream->always_executes |= always_executes;
            Access access = {
                .instr = instr, .offset = bytes.start.constant, .order = stream->accesses.count};
            array_push(reducer->scev->arena, &stream->accesses, access);
        }
    }
}

/* ---- Rewriting ---- */

static int compare_accesses(const void *left, const void *right) {
    const Access *a = left, *b = right;
    return a->offset != b->offset ? (a->offset < b->offset ? -1 : 1) : a->order - b->order;
}

/* After the access has executed, the old address is known to equal the new one. */
static bool is_dominated_by_access(const Reducer *reducer, const Use *use, const Instr *access) {
    if (use->user->opcode != OP_PHI && use->user->block == access->block) return false;
    return block_dominates(reducer->scev->forest->dominators, access->block, use_get_block(use));
}

static void rewrite_access(Reducer *reducer, Instr *access, Value *base, Value *index,
                           int64_t offset) {
    Builder builder = builder_before(access);
    if (index) base = build_byte_address(&builder, base, index);
    Value *old = instr_get_address(access);
    Value *address = build_byte_address(&builder, base, constant_i64(builder.module, offset));
    array_push(reducer->scev->arena, &reducer->old_addresses, as_instr(old));
    instr_set_operand(access, instr_may_write(access), address);
    FOR_EACH_USE (use, old)
        if (is_dominated_by_access(reducer, use, access)) use_set(use, address);
}

/* Adds a pointer into `base`, or an offset if that is nullptr. The one with the simplest start
 * becomes the test candidate. */
static Instr *add_induction_variable(Reducer *reducer, Value *base, Polynomial start,
                                     Polynomial step) {
    ScalarEvolution *scev = reducer->scev;
    Builder builder = builder_in_preheader(reducer->loop);
    Value *first =
        base ? build_offset_address(scev, &builder, base, start) : constant_i64(builder.module, 0);
    Instr *phi =
        loop_add_variable(reducer->loop, first, expand_polynomial(scev, &builder, step, &type_i64),
                          base ? "pointer" : "offset");
    int64_t bytes;
    bool is_simpler = !reducer->candidate.phi || start.count < reducer->candidate.start.count;
    if (is_simpler && polynomial_is_constant(step, &bytes) && fits_signed(bytes, 30))
        reducer->candidate = (TestCandidate){phi, base, start, bytes};
    return phi;
}

/* An offset from which `low` to `high` are within the immediate range. None should be exactly one
 * step ahead: that address would be merged with the increment, keeping two pointers live. */
static int64_t choose_pointer_offset(const Stream *stream, int64_t low, int64_t high,
                                     int64_t max_immediate) {
    int64_t step = stream->bytes.step.constant;
    if (high - low >= max_immediate) return low + max_immediate;
    bool fits_immediate = low >= -max_immediate && high < max_immediate;
    if (fits_immediate && (step == 0 || step < low || step > high)) return 0;
    return step < 0 ? low : high;
}

/* Gives the stream the fewest pointers that cover all of its accesses. Returns their count. */
static int rewrite_with_pointers(Reducer *reducer, Stream *stream) {
    Access *accesses = stream->accesses.items;
    int count = stream->accesses.count, pointer_count = 0;
    qsort(accesses, (size_t)count, sizeof *accesses, compare_accesses);
    int64_t max_immediate = (int64_t)1 << (reducer->target->offset_bits - 1);
    for (int first = 0, end = 0; first < count; first = end, pointer_count++) {
        int64_t low = accesses[first].offset;
        while (end < count && accesses[end].offset - low < 2 * max_immediate) end++;
        int64_t pointer_offset =
            choose_pointer_offset(stream, low, accesses[end - 1].offset, max_immediate);
        Instr *pointer = add_induction_variable(
            reducer, stream->base, polynomial_add_number(stream->bytes.start, pointer_offset),
            stream->bytes.step);
        for (int i = first; i < end; i++)
            rewrite_access(reducer, accesses[i].instr, &pointer->value, nullptr,
                           accesses[i].offset - pointer_offset);
    }
    return pointer_count;
}

/* Gives one offset to this stream and to the later ones with the same step, if there are any. */
static bool share_offset(Reducer *reducer, int first) {
    Polynomial step = reducer->streams.items[first]->bytes.step;
    int stream_count = 0;
    for (int i = first; i < reducer->streams.count; i++)
        stream_count += polynomial_equal(reducer->streams.items[i]->bytes.step, step);
    if (stream_count < 2) return false;
    Instr *offset = add_induction_variable(reducer, nullptr, polynomial_from_number(64, 0), step);
    for (int i = first; i < reducer->streams.count; i++) {
        Stream *stream = reducer->streams.items[i];
        if (!polynomial_equal(stream->bytes.step, step)) continue;
        Builder builder = builder_in_preheader(reducer->loop);
        Value *base =
            build_offset_address(reducer->scev, &builder, stream->base, stream->bytes.start);
        FOR_EACH (access, stream->accesses)
            rewrite_access(reducer, access.instr, base, &offset->value, access.offset);
        stream->accesses.count = 0;
    }
    return true;
}

/* A pointer costs an addition in every iteration, even in those that do not use it. */
static void rewrite_streams(Reducer *reducer) {
    int free_registers = reducer->target->integer_registers * 2 / 3, conditional_count = 0;
    if (reducer->loop->children.count) free_registers = MAX_OUTER_POINTERS;
    for (int i = 0; i < reducer->streams.count; i++) {
        Stream *stream = reducer->streams.items[i];
        if (!stream->accesses.count) continue;
        if (reducer->target->has_scaled_index && share_offset(reducer, i)) continue;
        conditional_count += !stream->always_executes;
        if (free_registers > 0 && conditional_count <= MAX_CONDITIONAL_POINTERS)
            free_registers -= rewrite_with_pointers(reducer, stream);
    }
    FOR_EACH (address, reducer->old_addresses) instr_erase_if_dead(reducer->scev->arena, address);
}

/* ---- Linear function test replacement ---- */

static bool is_only_used_by_test(const CountedLoop *counted, const Instr *test) {
    if (!value_has_one_use(&counted->variable->value) || !value_has_one_use(&test->value))
        return false;
    FOR_EACH_USE (use, counted->next)
        if (use->user != test && use->user != counted->variable) return false;
    return true;
}

/* The number of bytes that the candidate advances in the whole loop. */
static Polynomial get_total_displacement(Reducer *reducer, const CountedLoop *counted) {
    ScalarEvolution *scev = reducer->scev;
    Arena *arena = scev->arena;
    int64_t step = reducer->candidate.step;
    bool is_inclusive = counted->predicate & OUTCOME_EQUAL;
    bool is_divisible = counted->ends_at_limit || llabs(counted->step) == 1;
    if (!counted->never_wraps || !is_divisible || step % counted->step) {
        Value *trip_count = expand_trip_count(scev, counted, &type_i64);
        return polynomial_scale(arena, polynomial_from_value(arena, 64, trip_count), step);
    }
    Polynomial span = polynomial_subtract(arena, polynomial_from_value(arena, 64, counted->limit),
                                          polynomial_from_value(arena, 64, counted->start));
    return polynomial_scale(arena, polynomial_add_number(span, is_inclusive ? counted->step : 0),
                            step / counted->step);
}

/* The candidate has 64 bits, and advances at most 2^32 times by less than 2^30, so no value
 * recurs. */
static void replace_test(Reducer *reducer, const CountedLoop *counted) {
    ScalarEvolution *scev = reducer->scev;
    Instr *branch = counted->latch->last, *test = as_instr(instr_operand(branch, 0));
    TestCandidate candidate = reducer->candidate;
    if (!candidate.phi || counted->may_overrun || !is_only_used_by_test(counted, test) ||
        loop_ends_at_mismatch(reducer->loop) ||
        (counted->next->type == &type_i64 &&
         loop_get_max_back_edge_count(scev, reducer->loop) > UINT32_MAX))
        return;
    Builder builder = builder_in_preheader(reducer->loop);
    Polynomial displacement = get_total_displacement(reducer, counted);
    Polynomial last = polynomial_add(scev->arena, candidate.start, displacement);
    Value *end;
    if (!candidate.base)
        end = expand_polynomial(scev, &builder, displacement, &type_i64);
    else if (polynomial_is_known(last) && last.count <= displacement.count)
        end = build_offset_address(scev, &builder, candidate.base, last);
    else
        end = build_byte_address(&builder, phi_get_incoming(candidate.phi, counted->preheader),
                                 expand_polynomial(scev, &builder, displacement, &type_i64));

    builder = builder_before(branch);
    Predicate predicate =
        block_get_successor(counted->latch, 0) == reducer->loop->header ? ICMP_NE : ICMP_EQ;
    instr_replace(test, build_compare(&builder, predicate,
                                      phi_get_incoming(candidate.phi, counted->latch),
                                      value_set_name(end, "end")));
    REMARK(scev->context, &branch->value,
           "replaced the induction variable in the exit test with a pointer");
}

/* An outer loop's pointers stay live throughout the inner loops, and gain nothing on a target with
 * indexed addressing. */
static bool is_profitable_loop(const TargetCosts *target, const Loop *loop) {
    if (!loop->children.count) return !loop_is_cold(loop);
    return !target->has_scaled_index && loop->id - loop->first_inner_id <= MAX_INNER_LOOPS &&
           loop_get_size(loop).instr_count <= MAX_OUTER_LOOP_SIZE;
}

void step_pointers(PassContext *context, Function *function) {
    ScalarEvolution *scev = function_get_scev(context, function);
    FOR_EACH (loop, scev->forest->loops) {
        if (!is_profitable_loop(context->target, loop)) continue;
        Reducer reducer = {.scev = scev, .target = context->target, .loop = loop};
        collect_streams(&reducer, true);
        if (!loop->children.count) collect_streams(&reducer, false);
        if (!reducer.streams.count) continue;
        const CountedLoop *counted = loop_get_counted_any_width(scev, loop);
        rewrite_streams(&reducer);
        REMARK(context, loop_get_location(loop), "strength-reduced %d addresses",
               reducer.old_addresses.count);
        if (counted) replace_test(&reducer, counted);
    }
}
