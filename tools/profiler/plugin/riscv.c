/* Decodes RV64GC as far as timing needs: the unit, and the registers read and written. */
#include <string.h>

#include "model.h"

/* Added to the number of a floating-point register. */
enum { F = 32 };
enum { RA = 1, SP = 2, T1 = 6 };

static Operation make_operation(RiscvUnit unit, int result, int first, int second) {
    return (Operation){.unit = unit,
                       .is_load = unit == RISCV_LOAD,
                       .is_store = unit == RISCV_STORE,
                       .results = {result},
                       .sources = {first, second}};
}

static Operation make_transfer(Transfer transfer, int result, int first, int second) {
    Operation operation = make_operation(RISCV_ALU, result, first, second);
    operation.transfer = transfer;
    return operation;
}

static Operation decode_float(int function, int rd, int rs1, int rs2) {
    switch (function) {
    case 0x03: return make_operation(RISCV_FLOAT_DIVIDER, rd + F, rs1 + F, rs2 + F);
    case 0x0b: return make_operation(RISCV_FLOAT_DIVIDER, rd + F, rs1 + F, 0); /* fsqrt */
    case 0x08: return make_operation(RISCV_FPU, rd + F, rs1 + F, 0);           /* between floats */
    case 0x14: return make_operation(RISCV_FPU, rd, rs1 + F, rs2 + F);         /* comparison */
    case 0x18:
    case 0x1c: return make_operation(RISCV_FPU, rd, rs1 + F, 0); /* to an integer */
    case 0x1a:
    case 0x1e: return make_operation(RISCV_FPU, rd + F, rs1, 0); /* from an integer */
    default: return make_operation(RISCV_FPU, rd + F, rs1 + F, rs2 + F);
    }
}

static Operation decode_standard(uint32_t word) {
    int rd = word >> 7 & 31, rs1 = word >> 15 & 31, rs2 = word >> 20 & 31, rs3 = word >> 27;
    switch (word & 127) {
    case 0x03: return make_operation(RISCV_LOAD, rd, rs1, 0);
    case 0x07: return make_operation(RISCV_LOAD, rd + F, rs1, 0);
    case 0x23: return make_operation(RISCV_STORE, 0, rs1, rs2);
    case 0x27: return make_operation(RISCV_STORE, 0, rs1, rs2 + F);
    case 0x17:
    case 0x37: return make_operation(RISCV_ALU, rd, 0, 0); /* auipc, lui */
    case 0x33:
    case 0x3b:
        if (word >> 25 != 1) return make_operation(RISCV_ALU, rd, rs1, rs2);
        return make_operation(word >> 14 & 1 ? RISCV_DIVIDER : RISCV_MULTIPLIER, rd, rs1, rs2);
    case 0x63: return make_transfer(TRANSFER_CONDITIONAL, 0, rs1, rs2);
    case 0x6f: return make_transfer(TRANSFER_DIRECT, rd, 0, 0);
    case 0x67: /* jalr: through ra or t1 it is a return or a far call */
        return make_transfer(rs1 == RA || rs1 == T1 ? TRANSFER_DIRECT : TRANSFER_INDIRECT, rd, rs1,
                             0);
    case 0x43:
    case 0x47:
    case 0x4b:
    case 0x4f: { /* fused multiply-add */
        Operation operation = make_operation(RISCV_FPU, rd + F, rs1 + F, rs2 + F);
        operation.sources[2] = rs3 + F;
        return operation;
    }
    case 0x53: return decode_float(rs3, rd, rs1, rs2);
    default: return make_operation(RISCV_ALU, rd, rs1, 0);
    }
}

static Operation decode_compressed(uint16_t half) {
    int rd = half >> 7 & 31, rs2 = half >> 2 & 31;
    int short_rs1 = 8 + (rd & 7), short_rs2 = 8 + (rs2 & 7);
    bool bit_12 = half >> 12 & 1;
    switch ((half & 3) << 3 | half >> 13) { /* in octal: the quadrant, then funct3 */
    case 000: return make_operation(RISCV_ALU, short_rs2, SP, 0);
    case 001: return make_operation(RISCV_LOAD, short_rs2 + F, short_rs1, 0);
    case 002:
    case 003: return make_operation(RISCV_LOAD, short_rs2, short_rs1, 0);
    case 005: return make_operation(RISCV_STORE, 0, short_rs1, short_rs2 + F);
    case 006:
    case 007: return make_operation(RISCV_STORE, 0, short_rs1, short_rs2);
    case 012: return make_operation(RISCV_ALU, rd, 0, 0);
    case 013: return make_operation(RISCV_ALU, rd, rd == SP ? SP : 0, 0);
    case 014: return make_operation(RISCV_ALU, short_rs1, short_rs1, rd >> 3 == 3 ? short_rs2 : 0);
    case 015: return make_transfer(TRANSFER_DIRECT, 0, 0, 0);
    case 016:
    case 017: return make_transfer(TRANSFER_CONDITIONAL, 0, short_rs1, 0);
    case 021: return make_operation(RISCV_LOAD, rd + F, SP, 0);
    case 022:
    case 023: return make_operation(RISCV_LOAD, rd, SP, 0);
    case 024:
        if (rs2) return make_operation(RISCV_ALU, rd, bit_12 ? rd : 0, rs2);
        return make_transfer(rd == RA ? TRANSFER_DIRECT : TRANSFER_INDIRECT, bit_12, rd, 0);
    case 025: return make_operation(RISCV_STORE, 0, SP, rs2 + F);
    case 026:
    case 027: return make_operation(RISCV_STORE, 0, SP, rs2);
    default: return make_operation(RISCV_ALU, rd, rd, 0);
    }
}

Operation riscv_decode(const GuestInstr *instr) {
    size_t size = qemu_plugin_insn_size(instr);
    uint32_t word = 0;
#if PLUGIN_API_VERSION < 3
    memcpy(&word, qemu_plugin_insn_data(instr), size);
#else
    qemu_plugin_insn_data(instr, &word, size);
#endif
    return size == 2 ? decode_compressed((uint16_t)word) : decode_standard(word);
}
