/* The last pass on x86-64: what could not be decided before the registers were known.
 *
 *     sum eax, eax, ecx          =>    addl %ecx, %eax
 *     sum eax, edi, ecx          =>    leal (%rdi,%rcx), %eax
 *     subl ...; branch ne, 0     =>    subl ...; jne              the flags are already set
 *
 * Only after this pass are flags live from one instruction to the next. */
#include "backend/x86_64/rules.h"

enum { MAX_FLAGS_DISTANCE = 16 }; /* in instructions */

static bool is_same_register(Operand a, Operand b) {
    return a.kind == OPERAND_REGISTER && b.kind == OPERAND_REGISTER && a.id == b.id;
}

static void finish_sum(const MachineBuilder *builder, MachineInstr *instr) {
    int wide = x86_is_wide(instr->opcode);
    Operand sum = instr->operands[0], left = instr->operands[1], right = instr->operands[2];
    if (is_same_register(sum, left)) {
        MACHINE_EMIT(builder, X86_ADD + wide, sum, sum, right);
    } else if (is_same_register(sum, right) || right.kind == OPERAND_STACK) {
        if (right.kind == OPERAND_STACK) MACHINE_EMIT(builder, X86_MOV + wide, sum, right);
        MACHINE_EMIT(builder, X86_ADD + wide, sum, sum, left);
    } else {
        bool is_offset = right.kind == OPERAND_IMMEDIATE;
        left.value = is_offset ? right.value : 0;
        MACHINE_EMIT(builder, X86_LEA + wide, sum, left, is_offset ? operand_none() : right,
                     operand_immediate(1));
    }
    machine_remove(builder->block, instr);
}

/* An lea that only adds one register to its target is an add, which is shorter. */
static void finish_lea(const MachineBuilder *builder, MachineInstr *instr) {
    const Operand *operands = instr->operands;
    if (operands[1].kind != OPERAND_REGISTER || operands[1].value ||
        operands[2].kind != OPERAND_REGISTER || operands[3].value != 1)
        return;
    instr->opcode += X86_SUM - X86_LEA;
    finish_sum(builder, instr);
}

static bool keeps_flags(int opcode) {
    return opcode == X86_CMOV || opcode == X86_MOV_WIDE || opcode == X86_LEA;
}

/* The last instruction before `instr` that may change the flags or one of `registers`; or nullptr.
 */
static const MachineInstr *find_last_change(const MachineInstr *instr, RegisterSet registers) {
    const MachineInstr *earlier = instr->previous;
    for (int steps = 0; earlier && steps < MAX_FLAGS_DISTANCE; steps++) {
        if (!keeps_flags(earlier->opcode) || (machine_get_written_registers(earlier) & registers))
            return earlier;
        earlier = earlier->previous;
    }
    return nullptr;
}

/* Whether the instruction that computed `tested` has left the zero and sign flags set by it. */
static bool has_set_flags(const MachineInstr *reader, Operand tested, bool is_wide) {
    const MachineInstr *last = find_last_change(reader, REGISTER_BIT(tested.id));
    return last && last->opcode >= X86_ADD && last->opcode <= X86_XOR_WIDE &&
           !(last->effects & EFFECT_STORES) && x86_is_wide(last->opcode) == is_wide &&
           is_same_register(last->operands[0], tested);
}

static void compare_with_zero(const MachineBuilder *builder, Operand *condition, Operand tested,
                              bool is_wide) {
    if (condition->value == CC_L) condition->value = CC_S;
    if (condition->value == CC_GE) condition->value = CC_NS;
    int64_t pair = condition->value & ~1;
    if ((pair != CC_E && pair != CC_S) || !has_set_flags(builder->before, tested, is_wide))
        MACHINE_EMIT(builder, X86_TEST + is_wide, tested, tested);
}

/* Whether the flags still hold the same comparison, with only moves since. Selects that share a
 * condition produce such sequences. */
static bool is_repeated(const MachineInstr *compare) {
    const MachineInstr *earlier = find_last_change(compare, machine_get_read_registers(compare));
    if (!earlier || earlier->opcode != compare->opcode ||
        earlier->operand_count != compare->operand_count)
        return false;
    for (int i = 0; i < compare->operand_count; i++) {
        const Operand *a = &earlier->operands[i], *b = &compare->operands[i];
        if (a->kind != b->kind || a->id != b->id || a->value != b->value) return false;
    }
    return true;
}

/* Operand `condition_index` is the condition, and those after it are the comparison. */
static void split_comparison(const MachineBuilder *builder, MachineInstr *instr,
                             int condition_index) {
    int opcode = (int)instr->operands[condition_index + 1].value,
        count = instr->operand_count - condition_index - 2;
    const Operand *compared = &instr->operands[condition_index + 2];
    bool is_with_zero =
        opcode <= X86_CMP_WIDE && compared[0].kind == OPERAND_IMMEDIATE && compared[0].value == 0;
    if (is_with_zero && count == 2 && compared[1].kind == OPERAND_REGISTER)
        compare_with_zero(builder, &instr->operands[condition_index], compared[1],
                          x86_is_wide(opcode));
    else
        machine_emit(builder, opcode, compared, count)->effects = instr->effects & EFFECT_LOADS;
    MachineInstr *compare = instr->previous;
    bool is_comparison = compare->opcode >= X86_CMP && compare->opcode <= X86_UCOMIS_WIDE;
    if (is_comparison && is_repeated(compare)) machine_remove(builder->block, compare);
    instr->operand_count = condition_index + 1;
    instr->effects &= (uint16_t)~EFFECT_LOADS;
}

/* An argument on the stack may lie beyond a frame of 2 GiB. Its offset then goes in an index
 * register, whose value is meanwhile saved in the red zone below the stack pointer. */
static void legalise_argument_offset(MachineFunction *function, MachineBlock *block,
                                     MachineInstr *load) {
    if (load->operand_count != 4 || load->operands[1].kind != OPERAND_STACK ||
        fits_signed(load->operands[1].value, 32))
        return;
    Operand index = operand_register(load->operands[0].id == R11 ? R10 : R11);
    Operand saved = operand_make(OPERAND_STACK, RSP, -REGISTER_SAVE_SIZE);
    MachineBuilder builder = machine_builder_before(function, block, load);
    MACHINE_EMIT(&builder, X86_STORE_WIDE, index, saved);
    MACHINE_EMIT(&builder, X86_MOV_WIDE, index, operand_immediate(load->operands[1].value));
    load->operands[1].value = 0;
    load->operands[2] = index;
    builder.before = load->next;
    MACHINE_EMIT(&builder, X86_MOV_WIDE, index, saved);
}

static void finish_instr(MachineFunction *function, MachineBlock *block, MachineInstr *instr) {
    MachineBuilder builder = machine_builder_before(function, block, instr);
    switch (instr->opcode) {
    case X86_SUM:
    case X86_SUM_WIDE: finish_sum(&builder, instr); break;
    case X86_LEA:
    case X86_LEA_WIDE: finish_lea(&builder, instr); break;
    case X86_BRANCH: split_comparison(&builder, instr, 0); break;
    case X86_CMOV: split_comparison(&builder, instr, 3); break;
    case X86_SET: /* which writes one byte, and would wait for the rest */
        MACHINE_EMIT(&builder, X86_ZERO, instr->operands[0]);
        split_comparison(&builder, instr, 1);
        break;
    case X86_VMOVE:
        if (is_same_register(instr->operands[0], instr->operands[1])) machine_remove(block, instr);
        break;
    default: break;
    }
}

/* Code without AVX, which the C library may be, runs slowly while upper halves are in use. */
static void clear_upper_halves(MachineFunction *function) {
    FOR_EACH_MACHINE_BLOCK (block, function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            MachineBuilder builder = machine_builder_before(function, block, instr);
            if ((instr->effects & (EFFECT_CALLS | EFFECT_RETURNS)) &&
                (instr->clobbers & X86_CALLER_SAVED) >> XMM0 == X86_CALLER_SAVED >> XMM0)
                machine_emit(&builder, X86_VZEROUPPER, nullptr, 0);
        }
    }
}

void x86_finish_function(MachineFunction *function) {
    bool uses_upper_halves = false;
    FOR_EACH_MACHINE_BLOCK (block, function) {
        FOR_EACH_MACHINE_INSTR (instr, block) {
            int opcode = instr->opcode;
            uses_upper_halves |= opcode >= X86_VMOVE && opcode < X86_ZERO && x86_is_wide(opcode);
            legalise_argument_offset(function, block, instr);
            finish_instr(function, block, instr);
        }
    }
    if (uses_upper_halves) clear_upper_halves(function);
}
