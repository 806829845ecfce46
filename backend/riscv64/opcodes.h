/* The RISC-V instructions that Weft uses: RV64IMFD, and a few of Zba and Zbb.
 *
 * In a template, %a is an address, offset(base), and %b and %o are its two parts. An opcode that
 * comes in two widths is followed by its 64-bit form, so adding `is_wide` picks between them. */
#pragma once

#include "backend/mir/machine.h"

/* clang-format off */

/* X(opcode, name, assembly, roles, effects, timing, size) */
#define RV_UNARY(X, opcode, name, timing) X(opcode, name, name " %0, %1", "d", 0, timing, 4)
#define RV_BINARY(X, opcode, name, timing) X(opcode, name, name " %0, %1, %2", "d", 0, timing, 4)
#define RV_TRUNCATE(X, opcode, name) X(opcode, name, name " %0, %1, rtz", "d", 0, FLOAT, 4)
#define RV_LOAD(X, opcode, name) X(opcode, name, name " %0, %a1", "d", EFFECT_LOADS | EFFECT_MAY_TRAP, LOAD, 4)
#define RV_STORE(X, opcode, name) X(opcode, name, name " %0, %a1", "", EFFECT_STORES, ALU, 4)
#define RV_BRANCH(X, opcode, name) X(opcode, name, name " %0, %1, %T", "", EFFECT_BRANCHES, ALU, 4)

#define RV_OPCODES(X)                                                                              \
    /* Each branch is beside its opposite. */                                                      \
    RV_BRANCH(X, BEQ, "beq")            RV_BRANCH(X, BNE, "bne")                                   \
    RV_BRANCH(X, BLT, "blt")            RV_BRANCH(X, BGE, "bge")                                   \
    RV_BRANCH(X, BLTU, "bltu")          RV_BRANCH(X, BGEU, "bgeu")                                 \
                                                                                                   \
    RV_BINARY(X, ADDW, "addw", ALU)                 RV_BINARY(X, ADD, "add", ALU)                  \
    RV_BINARY(X, ADDIW, "addiw", ALU)               RV_BINARY(X, ADDI, "addi", ALU)                \
    RV_BINARY(X, SUBW, "subw", ALU)                 RV_BINARY(X, SUB, "sub", ALU)                  \
    RV_BINARY(X, MULW, "mulw", MULTIPLY)            RV_BINARY(X, MUL, "mul", MULTIPLY)             \
    RV_BINARY(X, DIVW, "divw", DIVIDE)              RV_BINARY(X, DIV, "div", DIVIDE)               \
    RV_BINARY(X, DIVUW, "divuw", DIVIDE)            RV_BINARY(X, DIVU, "divu", DIVIDE)             \
    RV_BINARY(X, REMW, "remw", DIVIDE)              RV_BINARY(X, REM, "rem", DIVIDE)               \
    RV_BINARY(X, REMUW, "remuw", DIVIDE)            RV_BINARY(X, REMU, "remu", DIVIDE)             \
    RV_BINARY(X, SLLW, "sllw", ALU)                 RV_BINARY(X, SLL, "sll", ALU)                  \
    RV_BINARY(X, SLLIW, "slliw", ALU)               RV_BINARY(X, SLLI, "slli", ALU)                \
    RV_BINARY(X, SRLW, "srlw", ALU)                 RV_BINARY(X, SRL, "srl", ALU)                  \
    RV_BINARY(X, SRLIW, "srliw", ALU)               RV_BINARY(X, SRLI, "srli", ALU)                \
    RV_BINARY(X, SRAW, "sraw", ALU)                 RV_BINARY(X, SRA, "sra", ALU)                  \
    RV_BINARY(X, SRAIW, "sraiw", ALU)               RV_BINARY(X, SRAI, "srai", ALU)                \
                                                                                                   \
    RV_BINARY(X, MULHU, "mulhu", MULTIPLY)                                                         \
    RV_BINARY(X, AND, "and", ALU)                   RV_BINARY(X, ANDI, "andi", ALU)                \
    RV_BINARY(X, OR, "or", ALU)                     RV_BINARY(X, ORI, "ori", ALU)                  \
    RV_BINARY(X, XOR, "xor", ALU)                   RV_BINARY(X, XORI, "xori", ALU)                \
    RV_BINARY(X, SLT, "slt", ALU)                   RV_BINARY(X, SLTI, "slti", ALU)                \
    RV_BINARY(X, SLTU, "sltu", ALU)                 RV_BINARY(X, SLTIU, "sltiu", ALU)              \
    RV_UNARY(X, SEQZ, "seqz", ALU)                  RV_UNARY(X, SNEZ, "snez", ALU)                 \
    RV_UNARY(X, SEXT_W, "sext.w", ALU)              RV_UNARY(X, MV, "mv", ALU)                     \
                                                                                                   \
    /* Zba and Zbb */                                                                              \
    RV_BINARY(X, SH1ADD, "sh1add", ALU)             RV_BINARY(X, SH2ADD, "sh2add", ALU)            \
    RV_BINARY(X, SH3ADD, "sh3add", ALU)             RV_UNARY(X, ZEXT_W, "zext.w", ALU)             \
    RV_BINARY(X, MIN, "min", ALU)                   RV_BINARY(X, MAX, "max", ALU)                  \
    RV_BINARY(X, MINU, "minu", ALU)                 RV_BINARY(X, MAXU, "maxu", ALU)                \
    RV_BINARY(X, ANDN, "andn", ALU)                                                                \
                                                                                                   \
    RV_BINARY(X, FADD_S, "fadd.s", FLOAT)           RV_BINARY(X, FADD_D, "fadd.d", FLOAT)          \
    RV_BINARY(X, FSUB_S, "fsub.s", FLOAT)           RV_BINARY(X, FSUB_D, "fsub.d", FLOAT)          \
    RV_BINARY(X, FMUL_S, "fmul.s", FLOAT)           RV_BINARY(X, FMUL_D, "fmul.d", FLOAT)          \
    RV_BINARY(X, FDIV_S, "fdiv.s", FLOAT_DIVIDE)    RV_BINARY(X, FDIV_D, "fdiv.d", FLOAT_DIVIDE)   \
    RV_BINARY(X, FEQ_S, "feq.s", FLOAT)             RV_BINARY(X, FEQ_D, "feq.d", FLOAT)            \
    RV_BINARY(X, FLT_S, "flt.s", FLOAT)             RV_BINARY(X, FLT_D, "flt.d", FLOAT)            \
    RV_BINARY(X, FLE_S, "fle.s", FLOAT)             RV_BINARY(X, FLE_D, "fle.d", FLOAT)            \
    RV_UNARY(X, FNEG_S, "fneg.s", FLOAT)            RV_UNARY(X, FNEG_D, "fneg.d", FLOAT)           \
    RV_UNARY(X, FMV_S, "fmv.s", FLOAT)              RV_UNARY(X, FMV_D, "fmv.d", FLOAT)             \
    RV_UNARY(X, FMV_W_X, "fmv.w.x", FLOAT)          RV_UNARY(X, FMV_D_X, "fmv.d.x", FLOAT)         \
    RV_UNARY(X, FMV_X_W, "fmv.x.w", FLOAT)          RV_UNARY(X, FMV_X_D, "fmv.x.d", FLOAT)         \
    RV_UNARY(X, FCVT_S_D, "fcvt.s.d", FLOAT)        RV_UNARY(X, FCVT_D_S, "fcvt.d.s", FLOAT)       \
    RV_UNARY(X, FCVT_S_W, "fcvt.s.w", FLOAT)        RV_UNARY(X, FCVT_D_W, "fcvt.d.w", FLOAT)       \
    RV_UNARY(X, FCVT_S_L, "fcvt.s.l", FLOAT)        RV_UNARY(X, FCVT_D_L, "fcvt.d.l", FLOAT)       \
    RV_TRUNCATE(X, FCVT_W_S, "fcvt.w.s")    RV_TRUNCATE(X, FCVT_L_S, "fcvt.l.s")                   \
    RV_TRUNCATE(X, FCVT_W_D, "fcvt.w.d")    RV_TRUNCATE(X, FCVT_L_D, "fcvt.l.d")                   \
    /* Keeps operand 1 if operand 3 is true, and otherwise takes operand 2. */                     \
    X(FSELECT_S, "fselect.s", "bnez %3, 1f;fmv.s %0, %2;1:", "t", 0, FLOAT, 8)                     \
    X(FSELECT_D, "fselect.d", "bnez %3, 1f;fmv.d %0, %2;1:", "t", 0, FLOAT, 8)                     \
                                                                                                   \
    RV_LOAD(X, LB, "lb")    RV_LOAD(X, LH, "lh")    RV_LOAD(X, LW, "lw")    RV_LOAD(X, LD, "ld")   \
    RV_LOAD(X, LBU, "lbu")  RV_LOAD(X, LHU, "lhu")  RV_LOAD(X, LWU, "lwu")                         \
    RV_STORE(X, SB, "sb")   RV_STORE(X, SH, "sh")   RV_STORE(X, SW, "sw")   RV_STORE(X, SD, "sd")  \
    RV_LOAD(X, FLW, "flw")  RV_LOAD(X, FLD, "fld")  RV_STORE(X, FSW, "fsw") RV_STORE(X, FSD, "fsd")\
                                                                                                   \
    /* Constants, each one instruction to the allocator, however many it is to the assembler. */   \
    X(LI,          "li",    "li %0, %1",                   "d", 0, ALU, 16)                        \
    X(LLA,         "lla",   "lla %0, %1",                  "d", 0, ALU_PAIR, 8)                    \
    X(SLOT_ADDRESS,      "addi",  "addi %0, %b1, %o1",           "d", 0, ALU, 4)                   \
    X(LD_POOLED,   "ld",    "ld %0, %1",                   "d", 0, LOAD, 8)                        \
    X(FLD_POOLED,  "fld",   "fld %0, %1, t6",              "d", 0, LOAD, 8)                        \
    X(FLI,         "fli",   "li t6, %1;fmv.w.x %0, t6",    "d", 0, FLOAT, 12)                      \
                                                                                                   \
    X(LW_SYMBOL,   "lw",    "lw %0, %1",                   "d", EFFECT_LOADS, LOAD, 8)             \
    X(PREFETCH,    "prefetch", "lb %0, %a1",               "",  EFFECT_STORES, ALU, 4)             \
    X(CALL,        "call",  "call %0",                     "",  EFFECT_CALLS, ALU, 8)              \
    X(JALR,        "jalr",  "jalr %0",                     "",  EFFECT_CALLS, ALU, 4)              \
    X(TAIL,        "tail",  "tail %0",                     "",  EFFECT_CALLS | EFFECT_RETURNS, ALU, 8) \
    X(TAIL_JR,     "jr",    "jr %0",                       "",  EFFECT_CALLS | EFFECT_RETURNS, ALU, 4) \
    X(RET,         "ret",   "ret",                         "",  EFFECT_RETURNS, ALU, 4)            \
    X(TABLE_JUMP,  "jr",    "add t6, %0, %1;jr t6",        "",  EFFECT_TABLE_JUMP, ALU_PAIR, 8)    \
    X(PROBE,       "probe", "li t6, %0;1:addi sp, sp, %1;addi sp, sp, %1;sd zero, 0(sp);"          \
                            "addi t6, t6, -1;bnez t6, 1b", "",  EFFECT_STORES, ALU, 36)            \
    X(UNIMP,       "unimp", "unimp",                       "",  EFFECT_UNREACHABLE, ALU, 4)

typedef enum RiscvOpcode {
    RV_BEFORE_FIRST = FIRST_TARGET_OPCODE - 1,
#define X(opcode, ...) RV_##opcode,
    RV_OPCODES(X)
#undef X
} RiscvOpcode;

/* The registers that have a special role, by number. t6 is never allocated: it is scratch within an
 * instruction. */
enum {
    RV_ZERO = 0, RV_RA = 1, RV_SP = 2, RV_T1 = 6, RV_T2 = 7, RV_A0 = 10, RV_T6 = 31,
    RV_FA0 = FIRST_FLOAT_REGISTER + 10,
};

/* clang-format on */

enum { RV_IMMEDIATE_BITS = 12 };
enum { RV_ZBA = 1 << 0, RV_ZBB = 1 << 1 }; /* BackendOptions.extensions */

/* ra, s0 to s11, and fs0 to fs11; and all others that are allocated. */
#define RV_CALLEE_SAVED ((RegisterSet)0x0ffc03000ffc0302)
#define RV_CALLER_SAVED ((RegisterSet)0xf003fcff7003fce0)

/* An offset is a multiple of 4096, which this returns, plus what fits in an instruction. */
static inline int64_t riscv_get_upper_part(int64_t offset) {
    return offset - sign_extend((uint64_t)offset, RV_IMMEDIATE_BITS);
}
