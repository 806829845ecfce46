/* Loop-invariant code motion (LICM): moves invariant instructions to the preheader.
 *
 *     while (i < n) a[i] = x * y;    =>    t = x * y; while (i < n) a[i] = t;
 *
 * An instruction that may trap is hoisted only if it is guaranteed to execute, and one that reads
 * memory only if no definition in the loop reaches it. Inner loops are visited first, so one
 * traversal hoists a value out of a whole nest.
 *
 * Scalar promotion keeps in a register an invariant location that the loop writes:
 *
 *     while (k < n) c[i] = c[i] + a[k];    =>    t = c[i]; while (k < n) t = t + a[k]; c[i] = t;
 *
 * Nothing else in the loop may access that location. If the loop might not store to it, the store
 * after the loop is a write-back of the old value, so the location must be known to be writable. */
#include "ir/ssa_updater.h"
#include "opt/analysis/loops/dependence.h"
#include "opt/analysis/loops/must_execute.h"
#include "opt/analysis/memory/effects.h"
#include "opt/analysis/memory/memory_ssa.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_editing.h"
#include "opt/utilities/memory_budget.h"

typedef struct Hoister {
    PassContext *context;
    ScalarEvolution *scev;
    const Loop *loop;
    Block *preheader;
    MemorySsa *memory;
    bool has_calls;
    bool has_must_execute_region;
    MustExecuteRegion must_execute_region;
} Hoister;

static bool must_execute(Hoister *hoister, const Instr *instr) {
    if (!hoister->has_must_execute_region)
        hoister->must_execute_region = loop_find_must_execute_region(hoister->scev, hoister->loop);
    hoister->has_must_execute_region = true;
    return must_execute_region_contains(&hoister->must_execute_region, instr);
}

static bool is_dereferenceable(Hoister *hoister, const Instr *access) {
    Value *address = instr_get_address(access);
    int64_t size = instr_get_accessed_type(access)->size;
    if (object_get_size(pointer_get_object(address)) == UNKNOWN_SIZE) return false;
    return address_is_dereferenceable(nullptr, address, size, hoister->preheader) ||
           address_is_dereferenceable(hoister->scev->ranges, address, size, hoister->preheader);
}

/* Whether `other`, which may alias `invariant`, can access its location. Unlike alias analysis, the
 * dependence test uses loop bounds: if k < j, a[i][k] is never a[i][j]. `invariant` is going to
 * execute unconditionally, so the test must not use the conditions that guard it. */
static bool has_dependence(const Hoister *hoister, const Instr *other, const Instr *invariant) {
    if (!instr_get_address(other)) return true;
    Dependences dependences = dependences_init(hoister->scev, hoister->loop, false);
    MemoryAccess first = access_create(&dependences, other, other->block);
    MemoryAccess second = access_create(&dependences, invariant, hoister->loop->header);
    return dependence_compute(&dependences, &first, &second).exists;
}

/* ---- Hoisting ---- */

static bool can_hoist_load(Hoister *hoister, const Instr *load) {
    InstrArray writes = {};
    if (!memory_find_loop_accesses(hoister->memory, hoister->loop,
                                   memory_get_location(hoister->memory, load), TRAIT_WRITES,
                                   &writes))
        return false;
    FOR_EACH (write, writes) {
        if (!has_dependence(hoister, write, load)) continue;
        REMARK(hoister->context, &load->value, "load not hoisted: line %d may write its location",
               write->line);
        return false;
    }
    if (must_execute(hoister, load) || is_dereferenceable(hoister, load)) return true;
    REMARK(hoister->context, &load->value, "load not hoisted: it may trap, and may not execute");
    return false;
}

/* A call may be costly, so it is never speculated. One that may not return, such as a recursion,
 * must not overtake any output. It ends the must-execute region, which is void once it has moved.
 */
static bool can_hoist_call(Hoister *hoister, Instr *call) {
    const FunctionEffects *summary = call_get_effects(module_get_effects(hoister->context), call);
    if (!effects_are_read_only(summary) ||
        !memory_is_invariant_for_call(hoister->memory, hoister->loop, call) ||
        !must_execute(hoister, call))
        return false;
    if (!summary->may_not_return) return true;
    if (loop_does_io(hoister->context, hoister->loop)) return false;
    hoister->must_execute_region = (MustExecuteRegion){};
    return true;
}

/* Across a call, a hoisted value takes a callee-saved register or a spill slot. That costs more
 * than one cheap instruction that does not execute in every iteration. */
static bool is_cheaper_in_loop(const Loop *loop, bool has_calls, const Instr *instr) {
    bool is_cheap = instr->opcode != OP_MUL && !instr_may_trap(instr) &&
                    !opcode_has(instr->opcode, TRAIT_FLOATING | TRAIT_MAY_TRAP);
    return has_calls && is_cheap && !loop_always_executes(loop, instr->block);
}

static bool can_hoist_instr(Hoister *hoister, Instr *instr) {
    if (instr->opcode == OP_LOAD) return can_hoist_load(hoister, instr);
    if (instr->opcode == OP_CALL) return can_hoist_call(hoister, instr);
    if (instr->opcode != OP_ADDRESS && is_cheaper_in_loop(hoister->loop, hoister->has_calls, instr))
        return false;
    return instr_is_pure(instr) && (!instr_may_trap(instr) || must_execute(hoister, instr));
}

static void hoist_invariants(Hoister *hoister) {
    const Loop *loop = hoister->loop;
    FOR_EACH (block, loop->blocks) {
        if (block_get_loop(loop->forest, block) != loop) continue;
        FOR_EACH_INSTR (instr, block) {
            if (!loop_has_invariant_operands(loop, instr) || !can_hoist_instr(hoister, instr))
                continue;
            REMARK(hoister->context, &instr->value, "invariant %s hoisted out of its loop",
                   OPCODE_INFO[instr->opcode].name);
            instr_move_before(instr, hoister->preheader->last);
        }
    }
}

/* ---- Promotion ---- */

/* Finds the loads and stores that must alias `store`; false if any other access may alias it. */
static bool collect_accesses(Hoister *hoister, const Instr *store, InstrArray *accesses) {
    PassContext *context = hoister->context;
    const Location *location = memory_get_location(hoister->memory, store);
    InstrArray candidates = {};
    if (!memory_find_loop_accesses(hoister->memory, hoister->loop, location,
                                   TRAIT_READS | TRAIT_WRITES, &candidates))
        return false;
    FOR_EACH (other, candidates) {
        if ((other->opcode == OP_LOAD || other->opcode == OP_STORE) &&
            instr_get_accessed_type(other) == instr_get_accessed_type(store) &&
            locations_overlap(context, memory_get_location(hoister->memory, other), location) ==
                OVERLAP_EXACT) {
            array_push(context->scratch, accesses, other);
        } else if (has_dependence(hoister, other, store)) {
            REMARK(context, &store->value, "not promoted to a register: line %d may alias it",
                   other->line);
            return false;
        }
    }
    return true;
}

/* How many values a subscript can take without leaving the object that the address starts from. */
static int64_t get_extent(const Instr *address, const Subscript *subscript) {
    if (subscript->stride == 0 || subscript->index->type != &type_i32) return 0;
    return subscript->extent >= 0 ? subscript->extent
                                  : object_get_size(instr_operand(address, 0)) / subscript->stride;
}

/* If a subscript is out of range, the loop never accesses the location, and any valid one can be
 * loaded and written back instead. Returns such an address, or nullptr. */
static Value *clamp_address(Hoister *hoister, const Instr *store) {
    const Instr *address = as_opcode(instr_get_address(store), OP_ADDRESS);
    if (!address || !(address->flags & FLAG_SUBSCRIPTS_IN_RANGE)) return nullptr;
    Subscript subscript = {};
    while (address_next_subscript(address, &subscript))
        if (get_extent(address, &subscript) <= 0 || get_extent(address, &subscript) > INT32_MAX)
            return nullptr;
    if (subscript.type != instr_get_accessed_type(store)) return nullptr;

    Builder builder = builder_in_preheader(hoister->loop);
    ValueArray clamped = {};
    for (subscript = (Subscript){}; address_next_subscript(address, &subscript);) {
        Value *extent =
            constant_integer(builder.module, &type_i32, get_extent(address, &subscript));
        Value *is_within = build_compare(&builder, ICMP_ULT, subscript.index, extent);
        array_push(
            hoister->context->scratch, &clamped,
            build_select(&builder, is_within, subscript.index, constant_i32(builder.module, 0)));
    }
    return build_address(&builder, address->detail, instr_operand(address, 0), clamped.items,
                         clamped.count, address->flags);
}

/* Whether anything but `accesses` may write to their object. */
static bool has_other_writers(Hoister *hoister, Value *object, InstrArray accesses) {
    InstrArray writes = {};
    Location location = location_create_unbounded(object);
    int store_count = 0;
    FOR_EACH (access, accesses) store_count += access->opcode == OP_STORE;
    return !memory_find_loop_accesses(hoister->memory, hoister->loop, &location, TRAIT_WRITES,
                                      &writes) ||
           writes.count > store_count;
}

/* An address that may be loaded before the loop and stored to after it, or nullptr. */
static Value *find_safe_address(Hoister *hoister, const Instr *store, InstrArray accesses) {
    Value *address = instr_get_address(store), *object = pointer_get_object(address);
    bool is_readable = false;
    FOR_EACH (access, accesses) {
        if (!must_execute(hoister, access)) continue;
        if (access->opcode == OP_STORE) return address;
        is_readable = true;
    }
    if (!object_is_writable(object) || object_get_size(object) == UNKNOWN_SIZE) return nullptr;
    if (!memory_budget_reserve_write_back(hoister->context, store)) return nullptr;
    if (is_readable || is_dereferenceable(hoister, store)) return address;
    return has_other_writers(hoister, object, accesses) ? nullptr : clamp_address(hoister, store);
}

/* `accesses` are in order within each block. */
static void promote_accesses(Hoister *hoister, Value *address, InstrArray accesses) {
    Arena *scratch = hoister->context->scratch;
    const Type *type = instr_get_accessed_type(accesses.items[0]);
    SsaUpdater updater = ssa_updater_create(scratch, type, address->name);
    Builder builder = builder_in_preheader(hoister->loop);
    Value *initial = build_load(&builder, type, address);
    ssa_define(&updater, hoister->preheader, initial);
    FOR_EACH (access, accesses)
        if (access->opcode == OP_STORE)
            ssa_define(&updater, access->block, instr_operand(access, 0));

    Map visited_exits = {};
    EdgeArray exits = loop_get_exit_edges(scratch, hoister->loop);
    FOR_EACH (edge, exits) {
        Block *exit = block_get_successor(edge.block, edge.index);
        if (map_get(&visited_exits, (uint64_t)exit->id)) continue;
        map_put(scratch, &visited_exits, (uint64_t)exit->id, exit);
        Value *final = ssa_get_value_at_start(&updater, exit);
        /* First in the exit, so that a write-back cannot undo an earlier promotion's store. */
        builder = builder_at_start(exit);
        build_store(&builder, final, address);
    }
    /* Each load holds its replacement as its operand until all are known, so that replacing one
     * load also updates the replacements of the others. */
    const Instr *previous = nullptr;
    FOR_EACH (access, accesses) {
        if (access->opcode == OP_LOAD)
            instr_set_operand(access, 0,
                              previous && previous->block == access->block
                                  ? instr_operand(previous, 0)
                                  : ssa_get_value_at_start(&updater, access->block));
        previous = access;
    }
    FOR_EACH (access, accesses) {
        if (access->opcode == OP_LOAD) value_replace_uses(&access->value, instr_operand(access, 0));
        instr_erase(access);
    }
    instr_erase_if_dead(scratch, as_instr(initial));
}

static void promote_location(Hoister *hoister, Instr *store) {
    InstrArray accesses = {};
    if (instr_is_erased(store) || !collect_accesses(hoister, store, &accesses)) return;
    Value *address = find_safe_address(hoister, store, accesses);
    if (!address) {
        REMARK(hoister->context, &store->value,
               "not promoted to a register: a write-back may be unsafe");
        return;
    }
    REMARK(hoister->context, &store->value, "promoted to a register throughout the loop");
    promote_accesses(hoister, address, accesses);
}

void hoist_loop_invariants(PassContext *context, Function *function) {
    ScalarEvolution *scev = function_get_scev(context, function);
    MemorySsa memory = memory_ssa_create(context, function);
    FOR_EACH (loop, scev->forest->loops) {
        if (loop_may_call_timer(context, loop)) continue;
        Hoister hoister = {.context = context,
                           .scev = scev,
                           .loop = loop,
                           .preheader = loop_get_preheader(loop),
                           .memory = &memory,
                           .has_calls = loop_get_size(loop).call_count};
        hoist_invariants(&hoister);
        InstrArray stores = {};
        FOR_EACH (block, loop->blocks)
            FOR_EACH_INSTR (instr, block)
                if (instr->opcode == OP_STORE && loop_is_invariant(loop, instr_get_address(instr)))
                    array_push(context->scratch, &stores, instr);
        FOR_EACH (store, stores) promote_location(&hoister, store);
    }
}

/* ---- After addresses have been lowered ---- */

/* A small offset costs nothing in a load or store, nor a comparison in a branch. Hoisted, either
 * would cost a register. */
static bool is_folded_into_user(const TargetCosts *target, const Instr *instr) {
    int64_t offset;
    if (instr->opcode == OP_ICMP)
        return value_has_one_use(&instr->value) && instr->value.uses->user->opcode == OP_BRANCH;
    return instr->opcode == OP_ADDRESS && address_get_constant_offset(instr, &offset) &&
           fits_signed(offset, target->offset_bits);
}

void hoist_arithmetic(PassContext *context, Function *function) {
    LoopForest *forest = function_get_loops(function);
    FOR_EACH (loop, forest->loops) {
        bool has_calls = loop_get_size(loop).call_count;
        if (has_calls && loop_may_call_timer(context, loop)) continue;
        Instr *insertion_point = loop_get_preheader(loop)->last;
        FOR_EACH (block, loop->blocks) {
            if (block_get_loop(forest, block) != loop) continue;
            FOR_EACH_INSTR (instr, block)
                if (instr_is_pure(instr) && loop_has_invariant_operands(loop, instr) &&
                    !instr_may_trap(instr) && !is_folded_into_user(context->target, instr) &&
                    !is_cheaper_in_loop(loop, has_calls, instr))
                    instr_move_before(instr, insertion_point);
        }
    }
}
