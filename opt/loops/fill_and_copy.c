/* Loop idiom recognition: a loop that fills or copies memory becomes a memset or a memcpy.
 *
 *     while (i < n) a[i++] = 0;       =>    memset(a, 0, 4 * n)
 *     while (i < n) a[i] = b[i++];    =>    memcpy(a, b, 4 * n)
 *
 * The store must execute in every iteration and have unit stride, so that it covers one interval.
 * It moves to the preheader, so nothing else in the loop may access its object. A copy must be
 * between different objects. If a loop is entered often with an unknown trip count, it is
 * versioned, and the original handles small counts. */
#include "opt/analysis/cost/trip_count.h"
#include "opt/analysis/memory/alias.h"
#include "opt/utilities/expander.h"
#include "opt/utilities/loop_driver.h"
#include "opt/utilities/versioning.h"

/* A call costs about as much as this many iterations save. */
enum { MIN_TRIP_COUNT = 32 };

/* The byte that a constant repeats, as an i8; nullptr if there is none. */
static Value *get_repeated_byte(Module *module, const Value *value) {
    const Constant *constant = as_constant(value);
    if (!constant || !type_is_scalar(value->type) || value->type == &type_i1) return nullptr;
    for (int i = 1; i < value->type->size; i++)
        if ((uint8_t)(constant->bits >> 8 * i) != (uint8_t)constant->bits) return nullptr;
    return constant_integer(module, &type_i8, constant->bits);
}

static bool has_unit_stride(ScalarEvolution *scev, const Loop *loop, const Instr *access,
                            AddressForm *form) {
    int64_t step;
    *form = scev_get_address(scev, instr_get_address(access), access->block);
    return loop_contains(loop, access->block) && loop_always_executes(loop, access->block) &&
           address_get_constant_step(scev, *form, loop, &step) &&
           step == instr_get_accessed_type(access)->size;
}

/* Whether nothing but `access` writes its object, or, if it is a store, reads it. */
static bool is_only_access(PassContext *context, const Loop *loop, const Instr *access) {
    Location object = location_create_unbounded(instr_get_address(access));
    FOR_EACH (block, loop->blocks)
        FOR_EACH_INSTR (instr, block)
            if (instr != access &&
                (instr_may_write_location(context, instr, &object) ||
                 (access->opcode == OP_STORE && instr_may_read_location(context, instr, &object))))
                return false;
    return true;
}

typedef struct BlockOperation {
    Instr *store;
    Value *byte; /* nullptr for a copy */
    AddressForm target, source;
    Value *first_target, *first_source;
} BlockOperation;

static bool find_operation(ScalarEvolution *scev, const Loop *loop, Instr *store,
                           BlockOperation *operation) {
    Value *stored = instr_operand(store, 0);
    const Instr *load = as_opcode(stored, OP_LOAD);
    *operation = (BlockOperation){.store = store,
                                  .byte = get_repeated_byte(instr_get_module(store), stored)};
    if (!(operation->byte || load) || !has_unit_stride(scev, loop, store, &operation->target))
        return false;
    if (load && !has_unit_stride(scev, loop, load, &operation->source)) return false;
    if (is_only_access(scev->context, loop, store) &&
        (!load || is_only_access(scev->context, loop, load)))
        return true;
    REMARK(scev->context, &store->value, "not a block operation: other accesses may overlap it");
    return false;
}

static void expand_addresses(ScalarEvolution *scev, const Loop *loop, BlockOperation *operation) {
    operation->first_target = expand_first_address(scev, loop, operation->target);
    if (!operation->byte)
        operation->first_source = expand_first_address(scev, loop, operation->source);
}

static void replace_store(PassContext *context, const Loop *loop, BlockOperation operation,
                          Value *trip_count) {
    Instr *store = operation.store;
    REMARK(context, &store->value, "loop replaced by %s", operation.byte ? "memset" : "memcpy");
    Builder builder = builder_in_preheader(loop);
    builder.line = store->line;
    Value *size =
        build_with_integer(&builder, OP_MUL, trip_count, instr_get_accessed_type(store)->size);
    if (operation.byte)
        build_memset(&builder, operation.first_target, operation.byte, size);
    else
        build_memcpy(&builder, operation.first_target, operation.first_source, size);
    instr_erase(store);
}

static bool replace_stores(ScalarEvolution *scev, Loop *loop) {
    LoopSize size = loop_get_size(loop);
    if (size.branch_count > 1 || size.call_count || size.access_count > 2) return false;
    const CountedLoop *counted = loop_get_counted(scev, loop);
    if (!counted || counted->may_overrun) return false;
    BlockOperation operations[2];
    int count = 0;
    FOR_EACH (block, loop->blocks)
        FOR_EACH_INSTR (instr, block)
            count +=
                instr->opcode == OP_STORE && find_operation(scev, loop, instr, &operations[count]);
    if (!count || loop_estimate_back_edge_count(scev, loop) < MIN_TRIP_COUNT) return false;

    Value *trip_count = expand_trip_count(scev, counted, &type_i64);
    Builder builder = builder_in_preheader(loop);
    Value *is_long = as_constant(trip_count) || loop_is_entered_once(scev->context, loop)
                         ? nullptr
                         : build_compare(&builder, ICMP_SGE, trip_count,
                                         constant_i64(builder.module, MIN_TRIP_COUNT));
    Instr *last_shared = builder.before->previous;
    for (int i = 0; i < count; i++) expand_addresses(scev, loop, &operations[i]);
    if (is_long) loop_version_after(scev->arena, loop, is_long, GUARD_UNBIASED, last_shared);
    for (int i = 0; i < count; i++) replace_store(scev->context, loop, operations[i], trip_count);
    return true;
}

/* If the module defines them, any of its loops may be part of their implementation. */
static bool defines_block_operations(const Module *module) {
    static const Opcode OPCODES_USED[] = {OP_MEMSET, OP_MEMCPY};
    for (int i = 0; i < COUNT_OF(OPCODES_USED); i++) {
        const Value *symbol = module_find_symbol(module, OPCODE_INFO[OPCODES_USED[i]].name);
        const Function *function = symbol ? as_function(symbol) : nullptr;
        if (function && !function_is_declaration(function) && !linkage_is_local(function->linkage))
            return true;
    }
    return false;
}

void recognise_fills_and_copies(PassContext *context, Function *function) {
    if (defines_block_operations(function->module)) return;
    transform_innermost_loops(context, function, 1, replace_stores);
}
