/* The operands of x86-64 instructions: registers, immediates, and loads folded into their users.
 *
 *     %x = load i32, ptr %p
 *     %y = add i32 %s, %x        =>    addl (p), s */
#include "backend/x86_64/rules.h"

enum { MAX_OPERANDS = 9, MAX_EXTENSION_SOURCES = 24 };

Source source_from_address(Operand base, Operand index, int64_t scale) {
    return (Source){{base, index, operand_immediate(scale)}, 3, 0};
}

Source x86_use_memory(Selector *selector, Address address) {
    Operand base = address.base, index = operand_none();
    if (address.is_index_non_negative && address.index->type == &type_i32)
        index = x86_zero_extend(selector, address.index);
    else if (address.index)
        index = x86_sign_extend(selector, address.index);
    if (address.index && base.kind == OPERAND_SYMBOL) { /* an offset from rip takes no index */
        const MachineSymbol *symbol = selector->function->module->symbols.items[base.id];
        Source anchor = source_from_address(operand_symbol(symbol->anchor, 0), operand_none(), 1);
        base = x86_emit_unary(selector, X86_LEA_WIDE, &type_pointer, anchor);
        base.value = symbol->offset + address.base.value;
    }
    Source memory = source_from_address(base, index, address.index ? address.scale : 1);
    memory.effects = EFFECT_LOADS | EFFECT_MAY_TRAP;
    return memory;
}

Source x86_use_pooled(Selector *selector, const void *bytes, int size) {
    MachineSymbol *symbol = symbol_get_for_constant(selector->function->module, bytes, size);
    return source_from_operand(operand_symbol(symbol, 0));
}

/* A narrow integer is wider in its register than in memory. */
static const Instr *match_foldable_load(const Selector *selector, const Value *value) {
    return value->type->size >= 4 ? match_load(selector, value) : nullptr;
}

Source x86_use_source(Selector *selector, Value *value) {
    const Instr *load = match_foldable_load(selector, value);
    if (load) return x86_use_memory(selector, match_address(selector, load));
    return source_from_operand(selector_use(selector, value));
}

bool x86_is_immediate(const Value *value) {
    return as_constant(value) && type_get_register_class(value->type) == CLASS_INTEGER &&
           fits_signed(as_constant(value)->bits, 32);
}

Operand x86_use_operand(Selector *selector, Value *value) {
    return x86_is_immediate(value) ? operand_immediate(as_constant(value)->bits)
                                   : selector_use(selector, value);
}

void x86_match_operands(const Selector *selector, const Instr *instr, Value **left, Value **right) {
    match_operands(instr, left, right);
    if (!opcode_has(instr->opcode, TRAIT_COMMUTATIVE) || x86_is_immediate(*right) ||
        match_foldable_load(selector, *right) || !match_foldable_load(selector, *left))
        return;
    Value *loaded = *left;
    *left = *right;
    *right = loaded;
}

/* ---- Emitting ---- */

MachineInstr *x86_emit(Selector *selector, int opcode, const Operand *operands, int count,
                       Source source) {
    Operand all[MAX_OPERANDS];
    for (int i = 0; i < count; i++) all[i] = operands[i];
    for (int i = 0; i < source.count; i++) all[count + i] = source.parts[i];
    MachineInstr *instr = machine_emit(&selector->builder, opcode, all, count + source.count);
    if (source.effects) { /* the row describes a value, and this operand is now a base */
        instr->operands[count].role = ROLE_USE;
        instr->effects &= (uint16_t)~EFFECT_COMMUTATIVE;
        if (!(instr->effects & EFFECT_STORES)) instr->effects |= (uint16_t)source.effects;
    }
    return instr;
}

Operand x86_compute(Selector *selector, int opcode, const Type *type, const Operand *operands,
                    int count, Source source) {
    Operand all[MAX_OPERANDS] = {operand_register(selector_create_temporary(selector, type))};
    for (int i = 0; i < count; i++) all[1 + i] = operands[i];
    x86_emit(selector, opcode, all, 1 + count, source);
    return all[0];
}

Operand x86_emit_unary(Selector *selector, int opcode, const Type *type, Source source) {
    return x86_compute(selector, opcode, type, nullptr, 0, source);
}

Operand x86_emit_binary(Selector *selector, int opcode, const Type *type, Operand left,
                        Source right) {
    return x86_compute(selector, opcode, type, &left, 1, right);
}

/* ---- Extending ---- */

/* A 32-bit instruction clears the upper half of its register. A trunc is no instruction. */
static bool clears_upper_half(const Value *value) {
    const Instr *instr = as_instr(value);
    if (!instr) return as_constant(value) != nullptr;
    if (instr->opcode != OP_TRUNC)
        return instr->opcode == OP_LOAD || instr->opcode == OP_ZEXT ||
               opcode_has(instr->opcode, TRAIT_ARITHMETIC);
    const Instr *wide = as_instr(instr_operand(instr, 0));
    int64_t number;
    if (!wide || wide->operand_count != 2 || !match_integer(instr_operand(wide, 1), &number))
        return false;
    return wide->opcode == OP_LSHR ? number >= 32 && number < 64
                                   : wide->opcode == OP_UMULH && (uint64_t)number <= UINT32_MAX;
}

/* A phi or select copies all 64 bits of one operand. A cycle of them holds by induction. */
static bool is_zero_extended(const Value *value) {
    const Value *worklist[MAX_EXTENSION_SOURCES] = {value};
    for (int next = 0, count = 1; next < count; next++) {
        const Instr *instr = as_instr(worklist[next]);
        if (!instr || (instr->opcode != OP_PHI && instr->opcode != OP_SELECT &&
                       instr->opcode != OP_SMIN && instr->opcode != OP_SMAX)) {
            if (!clears_upper_half(worklist[next])) return false;
            continue;
        }
        if (instr->operand_count > MAX_EXTENSION_SOURCES) return false;
        FOR_EACH_OPERAND (operand, instr) {
            bool is_new = operand->value->type != &type_i1;
            for (int i = 0; i < count; i++) is_new &= worklist[i] != operand->value;
            if (is_new && count == MAX_EXTENSION_SOURCES) return false;
            if (is_new) worklist[count++] = operand->value;
        }
    }
    return true;
}

Operand x86_zero_extend(Selector *selector, Value *value) {
    Operand word = selector_use(selector, value);
    return is_zero_extended(value) ? word : COMPUTE(selector, X86_MOV, &type_i64, word);
}

Operand x86_sign_extend(Selector *selector, Value *value) {
    if (type_is_wide(value->type)) return selector_use(selector, value);
    if (is_known_non_negative(value)) return x86_zero_extend(selector, value);
    return x86_emit_unary(selector, X86_MOVSLQ, &type_i64, x86_use_source(selector, value));
}
