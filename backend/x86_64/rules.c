/* x86-64's selection rules: constants, memory and the System V calling convention. */
#include "backend/x86_64/rules.h"

static Operand select_constant(Selector *selector, const Constant *constant) {
    const Type *type = constant->value.type;
    Bits bits = constant->bits;
    if (type_is_vector(type)) return x86_select_vector_constant(selector, constant);
    bool is_float = type_is_floating(type);
    if (!bits) return selector_compute(selector, is_float ? X86_FZERO : X86_ZERO, type, nullptr, 0);
    if (is_float)
        return x86_emit_unary(selector, X86_FLOAD + type_is_wide(type), type,
                              x86_use_pooled(selector, &constant->bits, (int)type->size));
    bool needs_upper_half = type_is_wide(type) && (uint64_t)bits > UINT32_MAX;
    return COMPUTE(selector, X86_MOV + needs_upper_half, type, operand_immediate(bits));
}

/* ---- Memory ---- */

static Operand select_address_value(Selector *selector, Address address) {
    Operand base = address.base;
    int64_t scale = address.scale;
    if (!address.index && base.kind == OPERAND_REGISTER)
        return base.value ? COMPUTE(selector, X86_SUM_WIDE, &type_pointer,
                                    operand_register(base.id), operand_immediate(base.value))
                          : base;
    Source sum = x86_use_memory(selector, address);
    sum.effects = 0;
    if (address.index && (scale > 8 || !is_power_of_two((uint64_t)scale))) {
        int64_t lea_scale =
            scale > 0 ? MIN(scale & -scale, 8) : 1; /* the factor that lea supplies */
        Operand index = x86_multiply(selector, &type_i64, sum.parts[1], scale / lea_scale);
        sum = source_from_address(sum.parts[0], index, lea_scale);
    }
    return x86_emit_unary(selector, X86_LEA_WIDE, &type_pointer, sum);
}

static int get_access_opcode(const Type *type, int narrow, int integer, int floating, int vector) {
    if (type->size < 4) return narrow + (type == &type_i16);
    int opcode = type_is_vector(type) ? vector : type_is_floating(type) ? floating : integer;
    return opcode + type_is_wide(type);
}

static Operand select_load(Selector *selector, const Type *type, Address address) {
    return x86_emit_unary(selector,
                          get_access_opcode(type, X86_MOVSX, X86_MOV, X86_FLOAD, X86_VLOAD), type,
                          x86_use_memory(selector, address));
}

static void select_store(Selector *selector, const Type *type, Value *value, Address address) {
    Operand source = x86_use_operand(selector, value);
    x86_emit(selector, get_access_opcode(type, X86_STORE_BYTE, X86_STORE, X86_FSTORE, X86_VSTORE),
             &source, 1, x86_use_memory(selector, address));
}

static void select_table_jump(Selector *selector, Value *index, Operand table) {
    Operand base = x86_emit_unary(selector, X86_LEA_WIDE, &type_pointer,
                                  source_from_address(table, operand_none(), 1));
    Source entry = x86_use_memory(selector, (Address){.base = base, .index = index, .scale = 4});
    Operand distance = x86_emit_unary(selector, X86_MOVSLQ, &type_i64, entry);
    EMIT(selector, X86_TABLE_JUMP, COMPUTE(selector, X86_SUM_WIDE, &type_pointer, distance, base));
}

/* ---- Patterns that the other rules cannot express ---- */

static bool select_special(Selector *selector, Instr *instr, Operand *result) {
    Value *source = instr_operand(instr, 0);
    if (instr->opcode == OP_LOAD) return false;
    if (instr->opcode == OP_STORE) return x86_select_memory_update(selector, instr);
    if (instr_has_vectors(instr))
        *result = x86_select_vector_instr(selector, instr);
    else if (instr->opcode == OP_SEXT && source->type == &type_i32)
        *result = x86_sign_extend(selector, source);
    else if (instr->opcode == OP_ZEXT && source->type == &type_i32)
        *result = x86_zero_extend(selector, source);
    else
        return false;
    return true;
}

static const SelectionRules RULES = {
    .legality = {.allows_misalignment = true,
                 .max_access_size = 16,
                 .is_legal_vector_instr = x86_is_legal_vector_instr},
    .convention =
        {
            .arguments = {{RDI, RSI, RDX, RCX, R8, R9},
                          {XMM0, XMM0 + 1, XMM0 + 2, XMM0 + 3, XMM0 + 4, XMM0 + 5, XMM0 + 6,
                           XMM0 + 7}},
            .argument_counts = {6, 8},
            .results = {RAX, XMM0},
            .caller_saved = X86_CALLER_SAVED,
            .indirect_callee = R11,
            .float_count = RAX,
            .call = X86_CALL,
            .call_indirect = X86_CALL_POINTER,
            .tail_call = X86_TAIL,
            .tail_call_indirect = X86_TAIL_POINTER,
            .return_ = X86_RET,
        },
    .load_pooled = X86_MOV_WIDE,
    .unreachable = X86_UD2,
    .compares_for_each_extremum = true,
    .constant = select_constant,
    .address = select_address_value,
    .load = select_load,
    .store = select_store,
    .arithmetic = x86_select_arithmetic,
    .convert = x86_select_cast,
    .compare = x86_select_compare,
    .conditional = x86_select_conditional,
    .branch = x86_select_branch,
    .table_jump = select_table_jump,
    .select_special = select_special,
};

void x86_select_function(MachineFunction *function) {
    select_function(function, &RULES);
    x86_request_huge_pages(function);
}
