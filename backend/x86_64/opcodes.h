/* The x86-64 instructions that Weft uses: x86-64-v3, in AT&T syntax.
 *
 * Most opcodes are followed by their wide form (64 bits, double, or 256-bit vectors), so adding
 * `is_wide` picks between them. In a template,
 *
 *     %r, %v           are an integer and a vector register of the instruction's own width
 *     %b, %l, %q, %x   are registers of 8, 32, 64 and 128 bits; %n has 8, or 16 if wide
 *     %a, %c           are an address and a condition
 *
 * An instruction's last source may be in memory, with no need for another row: it is then three
 * operands (base, index, scale), and the instruction has the effect of loading or storing. */
#pragma once

#include "backend/mir/machine.h"

/* clang-format off */

/* X(opcode, name, assembly, roles, effects, timing) */
#define X86_PAIR(X, opcode, narrow, wide, operands, ...)                                           \
    X(opcode, narrow, narrow " " operands, __VA_ARGS__)                                            \
    X(opcode##_WIDE, wide, wide " " operands, __VA_ARGS__)
#define X86_INTEGER(X, opcode, name, ...) X86_PAIR(X, opcode, name "l", name "q", __VA_ARGS__)
#define X86_FLOAT(X, opcode, name, ...) X86_PAIR(X, opcode, name "s", name "d", __VA_ARGS__)
#define X86_VECTOR(X, opcode, name, ...) X86_PAIR(X, opcode, name, name, __VA_ARGS__)

#define X86_ALU(X, opcode, name, effects)                                                          \
    X86_INTEGER(X, opcode, name, "%r2, %r0", "tum", effects, ALU)                                  \
    X86_INTEGER(X, opcode##_MEMORY, name, "%r0, %r1", "", EFFECT_LOADS | EFFECT_STORES, ALU)
#define X86_SHIFT(X, opcode, name)                                                                 \
    X86_INTEGER(X, opcode, name, "%r2, %r0", "t", 0, ALU)                                          \
    X86_INTEGER(X, opcode##_VARIABLE, name "x", "%r1, %r2, %r0", "dum", 0, ALU)
#define X86_DIVIDE(X, opcode, name, narrow_setup, wide_setup)                                      \
    X(opcode, name "l", narrow_setup ";" name "l %l2", "dum", EFFECT_MAY_TRAP, DIVIDE)             \
    X(opcode##_WIDE, name "q", wide_setup ";" name "q %q2", "dum", EFFECT_MAY_TRAP, DIVIDE)
/* Clearing the target first keeps the conversion from waiting for its old contents. */
#define X86_TO_FLOAT(X, opcode, name)                                                              \
    X(opcode, name "l", "vxorps %x0, %x0, %x0;" name "l %l1, %x0, %x0", "dm", 0, FLOAT)            \
    X(opcode##_WIDE, name "q", "vxorps %x0, %x0, %x0;" name "q %q1, %x0, %x0", "dm", 0, FLOAT)
#define X86_SCALAR(X, opcode, name, ...) X86_FLOAT(X, opcode, name, "%x2, %x1, %x0", "dum", __VA_ARGS__)
#define X86_LANES(X, opcode, name, ...) X86_VECTOR(X, opcode, name, "%v2, %v1, %v0", "dum", __VA_ARGS__)
#define COMMUTES EFFECT_COMMUTATIVE

#define X86_OPCODES(X)                                                                             \
    /* Each of these is followed by the form that updates memory. */                               \
    X86_ALU(X, ADD, "add", COMMUTES)                X86_ALU(X, SUB, "sub", 0)                      \
    X86_ALU(X, AND, "and", COMMUTES)    X86_ALU(X, OR, "or", COMMUTES)                             \
    X86_ALU(X, XOR, "xor", COMMUTES)                                                               \
    /* And each of these, by the form that takes its count in a register. */                       \
    X86_SHIFT(X, SHL, "shl")            X86_SHIFT(X, SHR, "shr")        X86_SHIFT(X, SAR, "sar")   \
    X86_INTEGER(X, MOV,     "mov",  "%r1, %r0",      "dm",  0, ALU)                                \
    X86_INTEGER(X, STORE,   "mov",  "%r0, %r1",      "",    EFFECT_STORES, ALU)                    \
    X86_PAIR(X, STORE_BYTE, "movb", "movw", "%n0, %r1", "", EFFECT_STORES, ALU)                    \
    X86_PAIR(X, MOVSX,      "movsbl", "movswl", "%n1, %l0", "dm", 0, ALU)                          \
    X86_PAIR(X, MOVZX,      "movzbl", "movzwl", "%n1, %l0", "dm", 0, ALU)                          \
    X86_INTEGER(X, LEA,     "lea",  "%a1, %r0",      "d",   0, ALU)                                \
    X86_INTEGER(X, SUM,     "sum",  "",              "dum", COMMUTES, ALU) /* add or lea */        \
    X86_INTEGER(X, NEG,     "neg",  "%r0",           "t",   0, ALU)                                \
    X86_INTEGER(X, ANDN,    "andn", "%r2, %r1, %r0", "dum", 0, ALU)                                \
    X86_INTEGER(X, IMUL,    "imul", "%r2, %r0",      "tum", COMMUTES, MULTIPLY)                    \
    X86_INTEGER(X, IMUL_BY, "imul", "%r1, %r2, %r0", "dum", 0, MULTIPLY)                           \
    X86_INTEGER(X, MUL,     "mul",  "%r2",           "dum", 0, MULTIPLY)                           \
    X86_DIVIDE(X, IDIV, "idiv", "cltd", "cqto")                                                    \
    X86_DIVIDE(X, DIV, "div", "xorl %%edx, %%edx", "xorl %%edx, %%edx")                            \
    X86_INTEGER(X, CMP,     "cmp",     "%r0, %r1",   "",    0, ALU)                                \
    X86_INTEGER(X, TEST,    "test",    "%r0, %r1",   "",    0, ALU)                                \
    X86_FLOAT(X, UCOMIS,    "vucomis", "%x1, %x0",   "",    0, FLOAT)                              \
                                                                                                   \
    X86_FLOAT(X, FLOAD,     "vmovs",   "%x1, %x0",   "d",   0, ALU)                                \
    X86_FLOAT(X, FSTORE,    "vmovs",   "%x0, %x1",   "",    EFFECT_STORES, ALU)                    \
    X86_SCALAR(X, FADD, "vadds", COMMUTES, FLOAT)   X86_SCALAR(X, FSUB, "vsubs", 0, FLOAT)         \
    X86_SCALAR(X, FMUL, "vmuls", COMMUTES, FLOAT)   X86_SCALAR(X, FDIV, "vdivs", 0, FLOAT_DIVIDE)  \
    X86_SCALAR(X, FMIN, "vmins", 0, ALU_PAIR)       X86_SCALAR(X, FMAX, "vmaxs", 0, ALU_PAIR)      \
    X86_FLOAT(X, FXOR,      "vxorp",    "%x2, %x1, %x0",      "d",    0, ALU)                      \
    X86_FLOAT(X, FCMP,      "vcmps",    "%r1, %x3, %x2, %x0", "duum", 0, FLOAT)                    \
    X86_FLOAT(X, FBLEND,    "vblendvp", "%x1, %x3, %x2, %x0", "d",    0, ALU_PAIR)                 \
    X86_PAIR(X, FRESIZE,    "vcvtsd2ss", "vcvtss2sd", "%x1, %x1, %x0", "d", 0, FLOAT)              \
    X86_TO_FLOAT(X, TO_FLOAT, "vcvtsi2ss")      X86_TO_FLOAT(X, TO_DOUBLE, "vcvtsi2sd")            \
    X86_VECTOR(X, FROM_FLOAT,  "vcvttss2si", "%x1, %r0", "dm", 0, FLOAT)                           \
    X86_VECTOR(X, FROM_DOUBLE, "vcvttsd2si", "%x1, %r0", "dm", 0, FLOAT)                           \
    X86_PAIR(X, MOVD_IN,    "vmovd", "vmovq", "%r1, %x0", "dm", 0, FLOAT)                          \
    X86_PAIR(X, MOVD_OUT,   "vmovd", "vmovq", "%x1, %r0", "d",  0, FLOAT)                          \
                                                                                                   \
    /* From here to the end of the pairs, a wide form dirties the registers' upper halves. */      \
    X86_VECTOR(X, VMOVE,    "vmovaps",  "%v1, %v0",      "d",  0, ALU)                             \
    X86_VECTOR(X, VLOAD,    "vmovups",  "%v1, %v0",      "d",  0, LOAD)                            \
    X86_VECTOR(X, VSTORE,   "vmovups",  "%v0, %v1",      "",   EFFECT_STORES, ALU)                 \
    X86_VECTOR(X, VLOAD_MASKED,  "vmaskmovps", "%v2, %v1, %v0", "d", 0, LOAD)                      \
    X86_VECTOR(X, VSTORE_MASKED, "vpmaskmovd", "%v0, %v1, %v2", "",  EFFECT_STORES, ALU)           \
    X86_VECTOR(X, VONES,    "vpcmpeqd", "%v0, %v0, %v0", "d",  0, ALU)                             \
    X86_VECTOR(X, VSPLAT,   "vbroadcastss", "%x1, %v0",  "dm", 0, FLOAT)                           \
    X86_LANES(X, VADD, "vpaddd", COMMUTES, ALU)     X86_LANES(X, VSUB, "vpsubd", 0, ALU)           \
    X86_LANES(X, VMUL, "vpmulld", COMMUTES, FLOAT)                                                 \
    X86_LANES(X, VMUL_EVEN, "vpmuludq", COMMUTES, FLOAT)                                           \
    X86_LANES(X, VAND, "vpand", COMMUTES, ALU)      X86_LANES(X, VANDN, "vpandn", 0, ALU)          \
    X86_LANES(X, VOR, "vpor", COMMUTES, ALU)        X86_LANES(X, VXOR, "vpxor", COMMUTES, ALU)     \
    X86_LANES(X, VMIN, "vpminsd", COMMUTES, ALU)    X86_LANES(X, VMAX, "vpmaxsd", COMMUTES, ALU)   \
    X86_LANES(X, VUMIN, "vpminud", COMMUTES, ALU)                                                  \
    X86_LANES(X, VSMUL_EVEN, "vpmuldq", COMMUTES, FLOAT)                                           \
    X86_LANES(X, VEQUAL, "vpcmpeqd", COMMUTES, ALU) X86_LANES(X, VGREATER, "vpcmpgtd", 0, ALU)     \
    X86_LANES(X, VSHL, "vpsllvd", 0, ALU)           X86_LANES(X, VSHL_BY, "vpslld", 0, ALU)        \
    X86_LANES(X, VSHR, "vpsrlvd", 0, ALU)           X86_LANES(X, VSHR_BY, "vpsrld", 0, ALU)        \
    X86_LANES(X, VSAR, "vpsravd", 0, ALU)           X86_LANES(X, VSAR_BY, "vpsrad", 0, ALU)        \
    X86_LANES(X, VFADD, "vaddps", COMMUTES, FLOAT)  X86_LANES(X, VFSUB, "vsubps", 0, FLOAT)        \
    X86_LANES(X, VFMUL, "vmulps", COMMUTES, FLOAT)  X86_LANES(X, VFDIV, "vdivps", 0, FLOAT_DIVIDE) \
    X86_LANES(X, VFMIN, "vminps", 0, ALU_PAIR)      X86_LANES(X, VFMAX, "vmaxps", 0, ALU_PAIR)     \
    X86_LANES(X, VDIV_DOUBLES, "vdivpd", 0, FLOAT_DIVIDE)                                          \
    X86_VECTOR(X, VFCMP,       "vcmpps",      "%r1, %v3, %v2, %v0", "duum", 0, FLOAT)              \
    X86_VECTOR(X, VBLEND,      "vblendvps",   "%v1, %v3, %v2, %v0", "duum", 0, ALU_PAIR)           \
    X86_VECTOR(X, VBLEND_BY,   "vpblendd",    "%r1, %v3, %v2, %v0", "duum", 0, ALU)                \
    X86_VECTOR(X, VTO_FLOAT,   "vcvtdq2ps",   "%v1, %v0",           "dm",   0, FLOAT)              \
    X86_VECTOR(X, VFROM_FLOAT, "vcvttps2dq",  "%v1, %v0",           "dm",   0, FLOAT)              \
    X86_VECTOR(X, VSHUFFLE,    "vpshufd",     "%r1, %v2, %v0",      "d",    0, ALU)                \
    /* These have only a wide form, though some operands are narrow. */                            \
    X86_VECTOR(X, VTO_DOUBLE,  "vcvtdq2pd",   "%x1, %v0",           "d",    0, FLOAT)              \
    X86_VECTOR(X, VFROM_DOUBLE, "vcvttpd2dq", "%v1, %x0",           "d",    0, FLOAT)              \
    X86_VECTOR(X, VSIGNS,      "vmovmskps",   "%v1, %l0",           "d",    0, FLOAT)              \
    X86_VECTOR(X, VPERMUTE,    "vpermd",      "%v2, %v1, %v0",      "d",    0, FLOAT)              \
    X86_VECTOR(X, VHIGH_HALF,  "vextracti128", "$1, %v1, %x0",      "d",    0, FLOAT)              \
    X86_VECTOR(X, VJOIN,       "vinserti128", "$1, %x2, %v1, %v0",  "d",    0, FLOAT)              \
                                                                                                   \
    X(ZERO,         "zero",     "xorl %l0, %l0",         "d",  0, ALU)                             \
    X(FZERO,        "fzero",    "vxorps %x0, %x0, %x0",  "d",  0, ALU)                             \
    X(MOVSLQ,       "movslq",   "movslq %l1, %q0",       "dm", 0, ALU)                             \
    /* After its condition, each of these has the opcode and the operands of a comparison. */      \
    X(BRANCH,       "branch",   "j%c0 %T",               "uuum",    EFFECT_BRANCHES, ALU)          \
    X(SET,          "set",      "set%c1 %b0",            "euuum",   0, ALU_PAIR)                   \
    X(CMOV,         "cmov",     "cmov%c3 %q2, %q0",      "tuuuuum", 0, ALU_PAIR)                   \
    X(CALL,         "call",     "call %0",               "", EFFECT_CALLS, ALU)                    \
    X(CALL_POINTER, "call",     "call *%q0",             "", EFFECT_CALLS, ALU)                    \
    X(TAIL,         "tail",     "jmp %0",                "", EFFECT_CALLS | EFFECT_RETURNS, ALU)   \
    X(TAIL_POINTER, "tail",     "jmp *%q0",              "", EFFECT_CALLS | EFFECT_RETURNS, ALU)   \
    X(RET,          "ret",      "ret",                   "", EFFECT_RETURNS, ALU)                  \
    X(TABLE_JUMP,   "jmp",      "jmp *%q0",              "", EFFECT_TABLE_JUMP, ALU)               \
    X(ADVISE,       "madvise",  "leaq %r0, %%rdi;andq $-4096, %%rdi;movl %l1, %%esi;"              \
                                "movl %l2, %%edx;movl %l3, %%eax;syscall", "", EFFECT_STORES, ALU) \
    X(PROBE,        "probe",    "movq %q0, %%r11;1:subq %q1, %%rsp;movq $0, (%%rsp);"              \
                                "decq %%r11;jnz 1b",     "", EFFECT_STORES, ALU)                   \
    X(UD2,          "ud2",      "ud2",                   "", EFFECT_UNREACHABLE, ALU)              \
    X(VZEROUPPER,   "vzeroupper", "vzeroupper",          "", EFFECT_STORES, ALU)

typedef enum X86Opcode {
    X86_BEFORE_FIRST = FIRST_TARGET_OPCODE - 1,
#define X(opcode, ...) X86_##opcode,
    X86_OPCODES(X)
#undef X
} X86Opcode;

/* In the hardware's order, where each is beside its opposite. */
typedef enum Condition {
    CC_NONE, /* the predicate has no single condition */
    CC_B = 2, CC_AE, CC_E, CC_NE, CC_BE, CC_A, CC_S, CC_NS, CC_P, CC_NP, CC_L, CC_GE, CC_LE, CC_G,
} Condition;

enum {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15,
    XMM0 = FIRST_FLOAT_REGISTER,
};

/* clang-format on */

enum { NEXT_FORM = 2 }; /* from an opcode to the pair that follows it */

/* rbx, rbp and r12 to r15; and all others but rsp. */
#define X86_CALLEE_SAVED ((RegisterSet)0xf028)
#define X86_CALLER_SAVED ((RegisterSet)0xffff00000fc7)

static inline bool x86_is_wide(int opcode) {
    return (opcode - FIRST_TARGET_OPCODE) % 2;
}
