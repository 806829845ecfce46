/* Rewrites the allocas that a frame slot cannot represent.
 *
 *     %a = alloca [64 x i8], align 64    =>    %slot = alloca [112 x i8], align 16
 *                                              %a = %slot + (-%slot & 63)
 *
 * The stack pointer is only aligned to STACK_ALIGNMENT, so an over-aligned alloca gets a larger
 * slot and a computed address. Instructions reach slots by 32-bit offsets, so the arrays of a huge
 * frame become parts of one slot, which the frame places last, and are reached by 64-bit
 * arithmetic. */
#include "backend/mir/machine.h"
#include "backend/select/legalise.h"

enum { MAX_SEPARATE_BYTES = 1 << 30 };

static Value *build_byte_slot(Builder *builder, int64_t size, const char *name) {
    Value *slot = build_alloca(builder, type_array(builder->module, &type_i8, size), name);
    alloca_raise_alignment(as_instr(slot), STACK_ALIGNMENT);
    return slot;
}

/* Returns the alloca that replaces it. */
static Instr *realign_alloca(Instr *alloca) {
    int alignment = alloca_get_alignment(alloca);
    Builder builder = builder_before(alloca);
    Value *slot = build_byte_slot(&builder, alloca->detail->size + alignment - STACK_ALIGNMENT,
                                  alloca->value.name);
    Value *negated = build_negate(&builder, build_cast(&builder, OP_PTRTOINT, slot, &type_i64));
    Value *padding = build_with_integer(&builder, OP_AND, negated, alignment - 1);
    instr_replace(alloca, build_byte_address(&builder, slot, padding));
    return as_instr(slot);
}

static int64_t get_padded_size(const Instr *alloca) {
    return align_up(alloca->detail->size, STACK_ALIGNMENT);
}

static void merge_allocas(InstrArray allocas, int64_t total_size) {
    Builder builder = builder_before(allocas.items[0]);
    Value *slot = build_byte_slot(&builder, total_size, "locals");
    int64_t offset = 0;
    FOR_EACH (alloca, allocas) {
        builder = builder_before(alloca);
        Value *address = build_byte_address(&builder, slot, constant_i64(builder.module, offset));
        offset += get_padded_size(alloca);
        instr_replace(alloca, address);
    }
}

void legalise_allocas(Arena *scratch, Function *function) {
    InstrArray arrays = {};
    int64_t total_size = 0;
    FOR_EACH_INSTR (instr, function->entry) {
        if (instr->opcode != OP_ALLOCA) continue;
        bool is_over_aligned = alloca_get_alignment(instr) > STACK_ALIGNMENT;
        Instr *alloca = is_over_aligned ? realign_alloca(instr) : instr;
        if (alloca->detail->size <= STACK_ALIGNMENT) continue;
        array_push(scratch, &arrays, alloca);
        total_size += get_padded_size(alloca);
    }
    if (total_size > MAX_SEPARATE_BYTES) merge_allocas(arrays, total_size);
}
