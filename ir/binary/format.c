/* The opcode numbers and the checksum of the binary form. */
#include "ir/binary/format.h"

/* The first 32 take one byte in a file. */
const Opcode BINARY_OPCODES[] = {
    OP_LOAD,        OP_STORE,       OP_ALLOCA,       OP_ADDRESS, OP_PHI,     OP_CALL,
    OP_JUMP,        OP_BRANCH,      OP_RETURN,       OP_ICMP,    OP_FCMP,    OP_SELECT,
    OP_ADD,         OP_SUB,         OP_MUL,          OP_SDIV,    OP_SREM,    OP_SHL,
    OP_LSHR,        OP_ASHR,        OP_AND,          OP_OR,      OP_XOR,     OP_FADD,
    OP_FSUB,        OP_FMUL,        OP_FDIV,         OP_TRUNC,   OP_ZEXT,    OP_SEXT,
    OP_FPTOSI,      OP_SITOFP,      OP_UDIV,         OP_UREM,    OP_SMIN,    OP_SMAX,
    OP_UMULH,       OP_FNEG,        OP_FREM,         OP_FPTRUNC, OP_FPEXT,   OP_FPTOUI,
    OP_UITOFP,      OP_PTRTOINT,    OP_INTTOPTR,     OP_BITCAST, OP_EXTRACT, OP_INSERT,
    OP_SHUFFLE,     OP_MASKED_LOAD, OP_MASKED_STORE, OP_MEMSET,  OP_MEMCPY,  OP_SWITCH,
    OP_UNREACHABLE,
};

static_assert(COUNT_OF(BINARY_OPCODES) == OPCODE_COUNT,
              "a new opcode goes at the end of this list");

/* A byte at a time, after Sarwate, "Computation of cyclic redundancy checks via table look-up". */
uint32_t binary_compute_checksum(const char *bytes, size_t size) {
    uint32_t table[256];
    for (uint32_t byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
    }
    uint32_t remainder = UINT32_MAX;
    for (size_t i = 0; i < size; i++)
        remainder = remainder >> 8 ^ table[(uint8_t)(remainder ^ (uint8_t)bytes[i])];
    return ~remainder;
}
