/* Short fills and copies of memory become loads and stores, which cost less than the call, and do
 * not make the function save its registers.
 *
 *     memset(p, 0, 12)    =>    store i64 0, p;  store i32 0, p + 8 */
#include "backend/select/legalise.h"

enum { MAX_ACCESSES = 16, MAX_STEPS = 8 };

/* A power of two that divides the address. */
static int64_t get_known_alignment(const Value *pointer) {
    uint64_t varying = 0; /* its lowest bit is the lowest that the subscripts can change */
    for (int step = 0; step < MAX_STEPS && as_opcode(pointer, OP_ADDRESS); step++) {
        for (Subscript subscript = {}; address_next_subscript(as_instr(pointer), &subscript);) {
            int64_t number = 1;
            match_integer(subscript.index, &number);
            varying |= (uint64_t)number * (uint64_t)subscript.stride + (uint64_t)subscript.offset;
        }
        pointer = instr_operand(as_instr(pointer), 0);
    }
    int alignment = as_global(pointer)              ? MAX(as_global(pointer)->alignment, 1)
                    : as_opcode(pointer, OP_ALLOCA) ? alloca_get_slot_alignment(as_instr(pointer))
                                                    : 1;
    return (int64_t)1 << count_trailing_zeros(varying | (uint64_t)alignment);
}

static const Type *get_access_type(Module *module, int64_t size) {
    static const Type *const INTEGERS[] = {&type_i8, &type_i16, &type_i32, &type_i64};
    return size > 8 ? type_vector(module, &type_i32, (int)size / 4)
                    : INTEGERS[floor_log2((uint64_t)size)];
}

static Value *build_offset(Builder *builder, Value *base, int64_t offset) {
    return build_byte_address(builder, base, constant_i64(builder->module, offset));
}

/* The value to store at `offset` in the destination. */
static Value *build_stored_value(Builder *builder, const Instr *instr, const Type *type,
                                 int64_t offset) {
    Value *source = instr_operand(instr, 1);
    if (instr->opcode == OP_MEMCPY)
        return build_load(builder, type, build_offset(builder, source, offset));
    uint64_t repeated = (uint8_t)as_constant(source)->bits * (UINT64_MAX / UINT8_MAX);
    return constant_integer(builder->module, type, (int64_t)repeated);
}

void expand_block_operation(Instr *instr, const Legality *legality) {
    Value *target = instr_operand(instr, 0), *source = instr_operand(instr, 1);
    bool is_copy = instr->opcode == OP_MEMCPY;
    int64_t size, access_size = legality->max_access_size;
    if (!match_integer(instr_operand(instr, 2), &size) || (!is_copy && !as_constant(source)))
        return;
    if (!legality->allows_misalignment) {
        access_size = MIN(access_size, get_known_alignment(target));
        if (is_copy) access_size = MIN(access_size, get_known_alignment(source));
    }
    if (size < 0 || size > access_size * MAX_ACCESSES) return;

    Builder builder = builder_before(instr);
    for (int64_t offset = 0; offset < size; offset += access_size) {
        while (access_size > size - offset) access_size /= 2;
        Value *value = build_stored_value(&builder, instr,
                                          get_access_type(builder.module, access_size), offset);
        build_store(&builder, value, build_offset(&builder, target, offset));
    }
    instr_erase(instr);
}
