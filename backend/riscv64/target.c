/* The RISC-V target: its registers and costs, and what it does after allocation. */
#include "backend/riscv64/rules.h"

static const MachineOpcode OPCODE_TABLE[] = {
#define X(opcode, name, assembly, roles, effects, timing, size)                                    \
    [RV_##opcode] = {name, assembly, roles, effects, TIMING_##timing, size},
    RV_OPCODES(X)
#undef X
};

/* clang-format off */
static const char *const REGISTER_NAMES[] = {
    "zero", "ra",  "sp",   "gp",   "tp",  "t0",  "t1",   "t2",
    "s0",   "s1",  "a0",   "a1",   "a2",  "a3",  "a4",   "a5",
    "a6",   "a7",  "s2",   "s3",   "s4",  "s5",  "s6",   "s7",
    "s8",   "s9",  "s10",  "s11",  "t3",  "t4",  "t5",   "t6",
    "ft0",  "ft1", "ft2",  "ft3",  "ft4", "ft5", "ft6",  "ft7",
    "fs0",  "fs1", "fa0",  "fa1",  "fa2", "fa3", "fa4",  "fa5",
    "fa6",  "fa7", "fs2",  "fs3",  "fs4", "fs5", "fs6",  "fs7",
    "fs8",  "fs9", "fs10", "fs11", "ft8", "ft9", "ft10", "ft11",
};

/* Those that need no saving come first, led by those that the assembler can compress. */
static const Register ALLOCATION_ORDER[] = {
    10, 11, 12, 13, 14, 15, 16, 17, 5, 6, 7, 28, 29, 30,                            /* a, t */
    8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, RV_RA,                            /* s */
    42, 43, 44, 45, 46, 47, 48, 49, 32, 33, 34, 35, 36, 37, 38, 39, 60, 61, 62, 63, /* fa, ft */
    40, 41, 50, 51, 52, 53, 54, 55, 56, 57, 58, 59,                                 /* fs */
};
/* clang-format on */

static bool parse_march(const char *march, unsigned *extensions) {
    static const char *const VARIANTS[] = {[0] = "rv64gc",
                                           [RV_ZBA] = "rv64gc_zba",
                                           [RV_ZBB] = "rv64gc_zbb",
                                           [RV_ZBA | RV_ZBB] = "rv64gc_zba_zbb"};
    for (*extensions = 0; *extensions < COUNT_OF(VARIANTS); ++*extensions)
        if (!march || !strcmp(march, VARIANTS[*extensions])) return true;
    return false;
}

static void describe_instruction_set(TargetCosts *costs, unsigned extensions) {
    costs->integer_registers = 27;
    costs->float_registers = 32;
    costs->offset_bits = RV_IMMEDIATE_BITS;
    costs->has_shift_and_add = extensions & RV_ZBA;
    costs->has_min_max = extensions & RV_ZBB;
}

/* clang-format off */
static const MachineModel MODELS[] = {
    /* The contest's board: a two-wide BOOM v3. */
    {"boom", {
        .issue_width = 2, .window_size = 64,
        .memory_ports = 1, .multiply_ports = 1, .float_ports = 1, .float_divide_interval = 16,
        .multiply_cycles = 3, .divide_cycles = 24, .float_cycles = 4, .float_divide_cycles = 16,
        .load_cycles = 4, .mispredict_cycles = 12, .miss_cycles = 72,
        .cache_line_bytes = 64, .level1_bytes = 16 << 10, .level1_ways = 4,
        .level2_bytes = 0, .has_prefetcher = false}},
    /* In order, as in the JH7110. */
    {"sifive-u74", {
        .issue_width = 2, .window_size = 0,
        .memory_ports = 1, .multiply_ports = 1, .float_ports = 1, .float_divide_interval = 27,
        .multiply_cycles = 3, .divide_cycles = 34, .float_cycles = 5, .float_divide_cycles = 27,
        .load_cycles = 3, .mispredict_cycles = 5, .miss_cycles = 180,
        .cache_line_bytes = 64, .level1_bytes = 32 << 10, .level1_ways = 4,
        .level2_bytes = 2 << 20, .has_prefetcher = true}},
    /* A mid-range out-of-order core. */
    {"generic", {
        .issue_width = 3, .window_size = 128,
        .memory_ports = 2, .multiply_ports = 1, .float_ports = 2, .float_divide_interval = 12,
        .multiply_cycles = 3, .divide_cycles = 20, .float_cycles = 4, .float_divide_cycles = 16,
        .load_cycles = 4, .mispredict_cycles = 12, .miss_cycles = 200,
        .cache_line_bytes = 64, .level1_bytes = 32 << 10, .level1_ways = 8,
        .level2_bytes = 512 << 10, .has_prefetcher = true}},
};
/* clang-format on */

/* ---- After allocation ---- */

static void emit_transfer(const MachineBuilder *builder, Operand to, Operand from, int size) {
    bool is_store = to.kind == OPERAND_STACK, is_load = from.kind == OPERAND_STACK;
    bool is_float = register_get_class(is_store ? from.id : to.id) == CLASS_FLOAT;
    int wide = size == 8;
    if (is_store)
        MACHINE_EMIT(builder, (is_float ? RV_FSW : RV_SW) + wide, from, to);
    else if (is_load)
        MACHINE_EMIT(builder, (is_float ? RV_FLW : RV_LW) + wide, to, from);
    else
        MACHINE_EMIT(builder, is_float ? RV_FMV_S + wide : RV_MV, to, from);
}

/* to = sp + bytes */
static void add_to_stack_pointer(const MachineBuilder *builder, Register to, int64_t bytes) {
    Operand sp = operand_register(RV_SP), scratch = operand_register(RV_T6);
    if (fits_signed(bytes, RV_IMMEDIATE_BITS)) {
        MACHINE_EMIT(builder, RV_ADDI, operand_register(to), sp, operand_immediate(bytes));
    } else {
        MACHINE_EMIT(builder, RV_LI, scratch, operand_immediate(bytes));
        MACHINE_EMIT(builder, RV_ADD, operand_register(to), sp, scratch);
    }
}

static void emit_stack_adjust(const MachineBuilder *builder, int64_t bytes) {
    add_to_stack_pointer(builder, RV_SP, bytes);
}

static void emit_stack_probes(const MachineBuilder *builder, int64_t count) {
    MACHINE_EMIT(builder, RV_PROBE, operand_immediate(count),
                 operand_immediate(-PROBE_INTERVAL / 2));
}

static void invert_branch(MachineInstr *branch) {
    branch->opcode = (uint16_t)(RV_BEQ + ((branch->opcode - RV_BEQ) ^ 1));
}

/* A stack offset that does not fit its instruction is addressed through t6, which is known to hold
 * sp + `*scratch_offset` unless that is zero. */
static void legalise_stack_offset(const MachineBuilder *builder, Operand *address,
                                  int64_t *scratch_offset) {
    int64_t offset = address->value, upper = riscv_get_upper_part(offset);
    if (!upper) return;
    if (upper != *scratch_offset) add_to_stack_pointer(builder, RV_T6, upper);
    *scratch_offset = upper;
    *address = operand_make(OPERAND_REGISTER, RV_T6, offset - upper);
}

static bool changes_scratch_or_stack(const MachineInstr *instr) {
    return (instr->effects & EFFECT_CALLS) || instr->opcode == RV_FLI ||
           instr->opcode == RV_FLD_POOLED ||
           (machine_get_written_registers(instr) & (REGISTER_BIT(RV_T6) | REGISTER_BIT(RV_SP)));
}

/* If an address is computed only for the load that overwrites it, the load can add its lower part.
 *
 *     lla a0, x;  lw a0, 4(a0)    =>    lw a0, x+4 */
static void fold_symbol_load(MachineBlock *block, MachineInstr *load) {
    MachineInstr *address = load->previous;
    Register target = load->operands[0].id;
    if (!address || address->opcode != RV_LLA || address->operands[0].id != target ||
        load->operands[1].id != target)
        return;
    address->opcode = RV_LW_SYMBOL;
    address->effects = load->effects;
    address->operands[1].value += load->operands[1].value;
    machine_remove(block, load);
}

static void finish_function(MachineFunction *function) {
    FOR_EACH_MACHINE_BLOCK (block, function) {
        int64_t scratch_offset = 0;
        FOR_EACH_MACHINE_INSTR (instr, block) {
            MachineBuilder builder = machine_builder_before(function, block, instr);
            if (scratch_offset && changes_scratch_or_stack(instr)) scratch_offset = 0;
            if (instr->operand_count == 2 && instr->operands[1].kind == OPERAND_STACK)
                legalise_stack_offset(&builder, &instr->operands[1], &scratch_offset);
            else if (instr->opcode == RV_LW)
                fold_symbol_load(block, instr);
        }
    }
}

static void print_operand(Buffer *out, const MachineFunction *function, const MachineInstr *instr,
                          int index, char letter) {
    (void)function;
    const Operand *address = &instr->operands[index];
    if (letter != 'b') buffer_add_integer(out, address->value);
    if (letter == 'a') buffer_add_char(out, '(');
    if (letter != 'o')
        buffer_add(out, REGISTER_NAMES[address->kind == OPERAND_STACK ? RV_SP : address->id]);
    if (letter == 'a') buffer_add_char(out, ')');
}

const Target target_riscv64 = {
    .name = "riscv64",
    .parse_march = parse_march,
    .march_help = "rv64gc, rv64gc_zba, rv64gc_zbb or rv64gc_zba_zbb",
    .describe_instruction_set = describe_instruction_set,
    .models = MODELS,
    .model_count = COUNT_OF(MODELS),
    .register_names = REGISTER_NAMES,
    .allocation_order = ALLOCATION_ORDER,
    .allocation_count = COUNT_OF(ALLOCATION_ORDER),
    .callee_saved = RV_CALLEE_SAVED,
    .minimum_registers = (RegisterSet)7 << RV_A0 | (RegisterSet)7 << RV_FA0,
    .stack_pointer = RV_SP,
    .has_extended_i32 = true,
    .opcodes = OPCODE_TABLE,
    .select = riscv_select_function,
    .emit_transfer = emit_transfer,
    .emit_stack_adjust = emit_stack_adjust,
    .emit_stack_probes = emit_stack_probes,
    .invert_branch = invert_branch,
    .finish = finish_function,
    .preamble = "",
    .comment = "#",
    .jump = "j %T",
    .far_jump = "jump %T, t6",
    .branch_range = 4 << 10,
    .jump_range = 1 << 20,
    .function_alignment = 2,
    .print_operand = print_operand,
};
