/* RISC-V's selection rules: constants, memory and the LP64D calling convention. */
#include "backend/riscv64/rules.h"

/* ---- Constants ---- */

static Operand get_pooled_operand(Selector *selector, const Constant *constant) {
    return operand_symbol(symbol_get_for_constant(selector->function->module, &constant->bits, 8),
                          0);
}

static Operand select_constant(Selector *selector, const Constant *constant) {
    const Type *type = constant->value.type;
    Bits bits = constant->bits;
    if (type_is_floating(type) && !bits)
        return COMPUTE(selector, RV_FMV_W_X + type_is_wide(type), type, operand_register(RV_ZERO));
    if (type == &type_float)
        return COMPUTE(selector, RV_FLI, type, operand_immediate((int32_t)bits));
    if (type == &type_double)
        return COMPUTE(selector, RV_FLD_POOLED, type, get_pooled_operand(selector, constant));
    /* Beyond a shifted word, `li` takes up to eight instructions. */
    if (bits && !fits_signed(bits >> count_trailing_zeros((uint64_t)bits), 32))
        return COMPUTE(selector, RV_LD_POOLED, type, get_pooled_operand(selector, constant));
    return COMPUTE(selector, RV_LI, type, operand_immediate(bits));
}

/* ---- Memory ---- */

static Operand select_address_value(Selector *selector, Address address) {
    Operand base = address.base;
    if (base.kind == OPERAND_SYMBOL)
        base = COMPUTE(selector, RV_LLA, &type_pointer, base);
    else if (base.kind == OPERAND_SLOT)
        base = COMPUTE(selector, RV_SLOT_ADDRESS, &type_pointer, base);
    else if (base.value)
        base = riscv_emit_with_constant(selector, RV_ADD, RV_ADDI, operand_register(base.id),
                                        base.value);
    if (!address.index) return base;
    return riscv_add_scaled(selector, base, riscv_use_source(selector, address.index),
                            address.scale);
}

/* A symbol is reached from its anchor, and a large slot from its start, in steps of 4096 bytes. So
 * accesses near one another use the same constant, and CSE gives them one register. */
static Operand select_memory_operand(Selector *selector, Address address) {
    Operand base = address.base;
    if (base.kind == OPERAND_SYMBOL) {
        const MachineSymbol *symbol = selector->function->module->symbols.items[base.id];
        base = operand_symbol(symbol->anchor, symbol->offset + base.value);
    }
    int64_t offset = base.value, upper = riscv_get_upper_part(offset);
    if (!upper && base.kind != OPERAND_SYMBOL) return base;
    base.value = upper;
    base = select_address_value(selector, (Address){.base = base});
    base.value = offset - upper;
    return base;
}

/* The loads and stores of each class are in order of size. */
static int get_access_opcode(const Type *type, int byte_opcode, int float_opcode) {
    if (type_is_floating(type)) return float_opcode + type_is_wide(type);
    return byte_opcode + floor_log2((uint64_t)type->size);
}

static Operand select_load(Selector *selector, const Type *type, Address address) {
    return COMPUTE(selector, get_access_opcode(type, RV_LB, RV_FLW), type,
                   select_memory_operand(selector, address));
}

static void select_store(Selector *selector, const Type *type, Value *value, Address address) {
    Operand source = riscv_use_source(selector, value);
    EMIT(selector, get_access_opcode(type, RV_SB, RV_FSW), source,
         select_memory_operand(selector, address));
}

/* RV64GC has no prefetch instruction, so this is a load to the zero register. */
static void select_prefetch(Selector *selector, Address address) {
    EMIT(selector, RV_PREFETCH, operand_register(RV_ZERO),
         select_memory_operand(selector, address));
}

static void select_table_jump(Selector *selector, Value *index, Operand table) {
    Operand base = COMPUTE(selector, RV_LLA, &type_pointer, table);
    Operand entry = riscv_add_scaled(selector, base, riscv_use_source(selector, index), 4);
    EMIT(selector, RV_TABLE_JUMP, base, COMPUTE(selector, RV_LW, &type_i32, entry));
}

/* ---- Casts that their operand's definition makes free ---- */

static bool select_special(Selector *selector, Instr *instr, Operand *result) {
    if (instr->opcode != OP_TRUNC && instr->opcode != OP_ZEXT) return false;
    Value *source = instr_operand(instr, 0);
    bool is_extension = instr->opcode == OP_ZEXT;
    const Instr *load = is_extension ? match_load(selector, source) : nullptr;
    if (load) {
        Address address = match_address(selector, load);
        *result = COMPUTE(selector, RV_LBU + floor_log2((uint64_t)source->type->size), &type_i64,
                          select_memory_operand(selector, address));
    } else if (is_extension ? is_known_non_negative(source)
                            : instr->value.type == &type_i32 && riscv_fits_word(source)) {
        *result = selector_use(selector, source);
    }
    return result->kind != OPERAND_NONE;
}

#define EIGHT_FROM(first)                                                                          \
    {first, first + 1, first + 2, first + 3, first + 4, first + 5, first + 6, first + 7}

static const SelectionRules RULES = {
    .legality = {.max_access_size = 8},
    .convention =
        {
            .arguments = {EIGHT_FROM(RV_A0), EIGHT_FROM(RV_FA0)},
            .argument_counts = {8, 8},
            .results = {RV_A0, RV_FA0},
            .caller_saved = RV_CALLER_SAVED,
            .call_clobbers = REGISTER_BIT(RV_RA),
            .tail_call_clobbers = REGISTER_BIT(RV_T1),
            .indirect_callee = RV_T2,
            .has_floats_as_integers = true,
            .float_count = NO_REGISTER,
            .call = RV_CALL,
            .call_indirect = RV_JALR,
            .tail_call = RV_TAIL,
            .tail_call_indirect = RV_TAIL_JR,
            .return_ = RV_RET,
        },
    .load_pooled = RV_LD_POOLED,
    .unreachable = RV_UNIMP,
    .constant = select_constant,
    .address = select_address_value,
    .load = select_load,
    .store = select_store,
    .prefetch = select_prefetch,
    .arithmetic = riscv_select_arithmetic,
    .convert = riscv_select_cast,
    .compare = riscv_select_compare,
    .conditional = riscv_select_conditional,
    .branch = riscv_select_branch,
    .table_jump = select_table_jump,
    .select_special = select_special,
};

void riscv_select_function(MachineFunction *function) {
    select_function(function, &RULES);
}
