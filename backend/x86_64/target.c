/* The x86-64 target: its registers and costs, and how its operands are written. */
#include "backend/mir/print.h"
#include "backend/x86_64/rules.h"

static const MachineOpcode OPCODE_TABLE[] = {
#define X(opcode, name, assembly, roles, effects, timing)                                          \
    [X86_##opcode] = {name, assembly, roles, effects, TIMING_##timing, 0},
    X86_OPCODES(X)
#undef X
};

/* clang-format off */
#define LATER_REGISTERS(before, after)                                                             \
    before "8" after, before "9" after, before "10" after, before "11" after,                      \
    before "12" after, before "13" after, before "14" after, before "15" after
#define VECTOR_REGISTERS(name)                                                                     \
    name "0", name "1", name "2", name "3", name "4", name "5", name "6", name "7",                \
    LATER_REGISTERS(name, "")

/* By width. A float register is an xmm at any width up to 128 bits. */
static const char *const REGISTER_NAMES[][64] = {
    {"%al",  "%cl",  "%dl",  "%bl",  "%spl", "%bpl", "%sil", "%dil", LATER_REGISTERS("%r", "b")},
    {"%ax",  "%cx",  "%dx",  "%bx",  "%sp",  "%bp",  "%si",  "%di",  LATER_REGISTERS("%r", "w")},
    {"%eax", "%ecx", "%edx", "%ebx", "%esp", "%ebp", "%esi", "%edi", LATER_REGISTERS("%r", "d")},
    {"%rax", "%rcx", "%rdx", "%rbx", "%rsp", "%rbp", "%rsi", "%rdi", LATER_REGISTERS("%r", ""),
     [XMM0] = VECTOR_REGISTERS("%xmm")},
    {[XMM0] = VECTOR_REGISTERS("%ymm")},
};
enum { NAMES_8, NAMES_16, NAMES_32, NAMES_64, NAMES_256 };

static const Register ALLOCATION_ORDER[] = {
    RAX, RCX, RDX, RSI, RDI, R8, R9, R10, R11, RBX, RBP, R14, R15, R12, R13,
    32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47,
};

static const char *const CONDITION_NAMES[] = {
    [CC_B] = "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g",
};
/* clang-format on */

static bool parse_march(const char *march, unsigned *extensions) {
    *extensions = 0;
    return !march || !strcmp(march, "x86-64-v3");
}

static void describe_instruction_set(TargetCosts *costs, unsigned extensions) {
    (void)extensions;
    costs->integer_registers = 15;
    costs->float_registers = 16;
    costs->vector_bytes = 32;
    costs->vector_lane_sizes = 4;
    costs->offset_bits = 32;
    costs->has_scaled_index = costs->has_shift_and_add = true;
    costs->has_select = costs->has_min_max = true;
}

/* clang-format off */
static const MachineModel MODELS[] = {
    /* A typical core of the last ten years. */
    {"generic", {
        .issue_width = 4, .window_size = 224,
        .memory_ports = 2, .multiply_ports = 1, .float_ports = 2, .float_divide_interval = 7,
        .multiply_cycles = 3, .divide_cycles = 14, .float_cycles = 4, .float_divide_cycles = 11,
        .load_cycles = 5, .mispredict_cycles = 16, .miss_cycles = 250,
        .cache_line_bytes = 64, .level1_bytes = 32 << 10, .level1_ways = 8,
        .level2_bytes = 512 << 10, .has_prefetcher = true}},
    /* Intel, 2015. */
    {"skylake", {
        .issue_width = 4, .window_size = 224,
        .memory_ports = 2, .multiply_ports = 1, .float_ports = 2, .float_divide_interval = 3,
        .multiply_cycles = 3, .divide_cycles = 26, .float_cycles = 4, .float_divide_cycles = 11,
        .load_cycles = 5, .mispredict_cycles = 16, .miss_cycles = 250,
        .cache_line_bytes = 64, .level1_bytes = 32 << 10, .level1_ways = 8,
        .level2_bytes = 256 << 10, .has_prefetcher = true}},
    /* AMD Zen 3, 2020. */
    {"znver3", {
        .issue_width = 6, .window_size = 256,
        .memory_ports = 3, .multiply_ports = 1, .float_ports = 4, .float_divide_interval = 4,
        .multiply_cycles = 3, .divide_cycles = 12, .float_cycles = 3, .float_divide_cycles = 10,
        .load_cycles = 4, .mispredict_cycles = 13, .miss_cycles = 250,
        .cache_line_bytes = 64, .level1_bytes = 32 << 10, .level1_ways = 8,
        .level2_bytes = 512 << 10, .has_prefetcher = true}},
};
/* clang-format on */

/* ---- After allocation ---- */

static void emit_transfer(const MachineBuilder *builder, Operand to, Operand from, int size) {
    bool is_store = to.kind == OPERAND_STACK;
    int opcode;
    if (register_get_class(is_store ? from.id : to.id) == CLASS_INTEGER)
        opcode = is_store ? X86_STORE_WIDE : X86_MOV_WIDE;
    else if (!is_store && from.kind != OPERAND_STACK)
        opcode = X86_VMOVE + (size == 32);
    else if (size > 8)
        opcode = (is_store ? X86_VSTORE : X86_VLOAD) + (size == 32);
    else
        opcode = (is_store ? X86_FSTORE : X86_FLOAD) + (size == 8);
    MACHINE_EMIT(builder, opcode, is_store ? from : to, is_store ? to : from);
}

static void emit_stack_adjust(const MachineBuilder *builder, int64_t bytes) {
    Operand rsp = operand_register(RSP);
    int64_t size = bytes < 0 ? -bytes : bytes;
    Operand amount = operand_immediate(size);
    if (!fits_signed(size, 32))
        amount = operand_symbol(symbol_get_for_constant(builder->function->module, &size, 8), 0);
    MACHINE_EMIT(builder, bytes < 0 ? X86_SUB_WIDE : X86_ADD_WIDE, rsp, rsp, amount);
}

static void emit_stack_probes(const MachineBuilder *builder, int64_t count) {
    MACHINE_EMIT(builder, X86_PROBE, operand_immediate(count), operand_immediate(PROBE_INTERVAL))
        ->clobbers = REGISTER_BIT(R11);
}

static void invert_branch(MachineInstr *branch) {
    branch->operands[0].value ^= 1;
}

/* ---- Printing ---- */

/* offset(base,index,scale); `index` is nullptr unless the operands have one. */
static void print_address(Buffer *out, const MachineFunction *function, const Operand *base,
                          const Operand *index) {
    if (base->kind == OPERAND_SYMBOL || base->kind == OPERAND_TABLE) {
        machine_print_operand(out, function, base);
        buffer_add(out, "(%rip)");
        return;
    }
    if (base->value) buffer_add_integer(out, base->value);
    buffer_add_char(out, '(');
    if (base->kind != OPERAND_NONE)
        buffer_add(out, REGISTER_NAMES[NAMES_64][base->kind == OPERAND_STACK ? RSP : base->id]);
    if (index && index->kind != OPERAND_NONE) {
        buffer_add_char(out, ',');
        buffer_add(out, REGISTER_NAMES[NAMES_64][index->id]);
        if (index[1].value != 1) {
            buffer_add_char(out, ',');
            buffer_add_integer(out, index[1].value);
        }
    }
    buffer_add_char(out, ')');
}

static int get_name_set(char letter, bool is_wide) {
    switch (letter) {
    case 'b': return NAMES_8;
    case 'n': return is_wide ? NAMES_16 : NAMES_8;
    case 'l': return NAMES_32;
    case 'r': return is_wide ? NAMES_64 : NAMES_32;
    case 'v': return is_wide ? NAMES_256 : NAMES_64;
    default: return NAMES_64;
    }
}

static void print_operand(Buffer *out, const MachineFunction *function, const MachineInstr *instr,
                          int index, char letter) {
    const Operand *operand = &instr->operands[index];
    bool is_memory = (instr->effects & (EFFECT_LOADS | EFFECT_STORES)) &&
                     index + 3 == instr->operand_count && operand[1].kind != OPERAND_IMMEDIATE &&
                     operand[2].kind == OPERAND_IMMEDIATE;
    if (letter == 'c') {
        buffer_add(out, CONDITION_NAMES[operand->value]);
    } else if (letter == 'a' || is_memory) {
        print_address(out, function, operand, operand + 1);
    } else if (operand->kind == OPERAND_REGISTER) {
        buffer_add(out,
                   REGISTER_NAMES[get_name_set(letter, x86_is_wide(instr->opcode))][operand->id]);
    } else if (operand->kind == OPERAND_IMMEDIATE) {
        buffer_add_char(out, '$');
        buffer_add_integer(out, operand->value);
    } else {
        print_address(out, function, operand, nullptr);
    }
}

const Target target_x86_64 = {
    .name = "x86_64",
    .parse_march = parse_march,
    .march_help = "x86-64-v3",
    .describe_instruction_set = describe_instruction_set,
    .models = MODELS,
    .model_count = COUNT_OF(MODELS),
    .register_names = REGISTER_NAMES[NAMES_64],
    .allocation_order = ALLOCATION_ORDER,
    .allocation_count = COUNT_OF(ALLOCATION_ORDER),
    .callee_saved = X86_CALLEE_SAVED,
    .minimum_registers = REGISTER_BIT(RAX) | REGISTER_BIT(RCX) | REGISTER_BIT(RDX) |
                         REGISTER_BIT(RSI) | REGISTER_BIT(RDI) | (RegisterSet)0xf << XMM0,
    .stack_pointer = RSP,
    .return_address_size = 8,
    .opcodes = OPCODE_TABLE,
    .select = x86_select_function,
    .emit_transfer = emit_transfer,
    .emit_stack_adjust = emit_stack_adjust,
    .emit_stack_probes = emit_stack_probes,
    .invert_branch = invert_branch,
    .finish = x86_finish_function,
    .preamble = "",
    .comment = "#",
    .jump = "jmp %T",
    .far_jump = "jmp %T",
    .function_alignment = 4,
    .loop_alignment = 5,
    .print_operand = print_operand,
};
