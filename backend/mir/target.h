/* All that the shared back end knows about a target. */
#pragma once

#include "backend/mir/machine.h"

enum { PROBE_INTERVAL = 4096 }; /* bytes: the smallest guard page */

/* One core that -mtune can select. */
struct MachineModel {
    const char *name;
    TargetCosts costs; /* only the fields that describe the core */
};

struct Target {
    const char *name;

    /* Reads a -march value, or nullptr for the default, into the target's own bits of `extensions`.
     * False if the target has no such variant. */
    bool (*parse_march)(const char *march, unsigned *extensions);
    const char *march_help; /* the values that it takes, for a message */
    /* Sets the fields of `costs` that describe the instruction set. */
    void (*describe_instruction_set)(TargetCosts *costs, unsigned extensions);
    const MachineModel *models; /* the first is the default */
    int model_count;

    /* ---- Registers ---- */

    const char *const *register_names; /* 64 of them, as the assembler spells them at full width */
    /* The registers that the allocator assigns, of both classes, in order of preference. The target
     * may use one that is omitted as a scratch register inside an instruction. */
    const Register *allocation_order;
    int allocation_count;
    /* Registers that a function saves, 8 bytes of each, if it writes or clobbers them: those that a
     * callee must preserve, and the one that holds the return address. */
    RegisterSet callee_saved;
    /* The register file at its minimum, for testing: just enough for any one instruction beside
     * what it fixes and clobbers. Fixed operands may still name any register. */
    RegisterSet minimum_registers;
    Register stack_pointer;
    int return_address_size; /* that a call pushes. The stack is aligned to 16 before a call. */
    /* Weft's code keeps an i32 sign-extended in its register. Other compilers' code need not. */
    bool has_extended_i32;

    /* ---- Instructions ---- */

    const MachineOpcode *opcodes; /* indexed by opcode; the rows of the shared ones are unused */

    /* Fills an empty function from function->source. */
    void (*select)(MachineFunction *function);

    /* Copies `size` bytes between physical registers of one class, or between one of them and an
     * OPERAND_STACK. An integer's `size` is 8, or 4 for a slot with `holds_i32`. `finish` must fix
     * an offset that is out of range. */
    void (*emit_transfer)(const MachineBuilder *builder, MachineOperand to, MachineOperand from,
                          int size);

    /* Adds any amount to the stack pointer. It may use no allocatable register. */
    void (*emit_stack_adjust)(const MachineBuilder *builder, int64_t bytes);

    /* Lowers the stack pointer by PROBE_INTERVAL and writes to it, `count` times, on entry. */
    void (*emit_stack_probes)(const MachineBuilder *builder, int64_t count);

    /* Makes an EFFECT_BRANCHES instruction test the opposite. The caller swaps the successors. */
    void (*invert_branch)(MachineInstr *branch);

    /* The last pass, on physical registers and a finished frame, with every MACHINE_COPY gone and
     * the blocks laid out: the target's own peepholes, and stack offsets that are out of range.
     * Nothing is inserted or inverted afterwards, except to relax a far branch. */
    void (*finish)(MachineFunction *function);

    /* ---- Assembly ---- */

    const char *preamble; /* directives that start the file */
    const char *comment;  /* starts a comment */
    /* Templates for going to %T: within `jump_reach` bytes, and from anywhere. */
    const char *jump, *far_jump;
    int branch_range, jump_range; /* 0 if the assembler relaxes branches */
    int function_alignment;       /* each a power of two, as its exponent */
    int loop_alignment;           /* of hot inner loops; 0 for none */

    /* Prints operand `index` for a template's "%" `letter` `index`. It may also read the operands
     * after it, as an indexed address does. */
    void (*print_operand)(Buffer *out, const MachineFunction *function, const MachineInstr *instr,
                          int index, char letter);
};

extern const Target target_riscv64, target_x86_64;
