/* What the writer and the reader of the binary form must agree on.
 *
 * Users store these files. Anything that changes how one is read, including the values of TypeKind,
 * Linkage, Visibility, MemoryAttribute, FunctionAttribute, Predicate and InstrFlag, needs a new
 * version of the format, and support for reading the old one. */
#pragma once

#include "ir/ir.h"

/* As in PNG, the unusual bytes detect a transfer in text mode. */
#define BINARY_SIGNATURE "\x89WIR\r\n\x1a\n"

enum { BINARY_VERSION = 2, SIGNATURE_SIZE = 8, WORD_SIZE = 4 };

/* An operand is a number times OPERAND_KINDS, plus one of these. */
typedef enum OperandKind {
    OPERAND_EARLIER, /* a local value, that many back from the next to be defined */
    OPERAND_LATER,   /* or that many ahead */
    OPERAND_SYMBOL,
    OPERAND_CONSTANT,
    OPERAND_KINDS
} OperandKind;

/* An instruction starts with its code times INSTR_PARTS, plus those of these that follow it. The
 * modifier is a comparison's predicate, the logarithm of an alloca's alignment, or else flags. */
enum { HAS_LINE = 1, HAS_MODIFIER = 2, INSTR_PARTS = 4 };

/* By their codes in a file, which stay the same however ir/opcode.h is rearranged. */
extern const Opcode BINARY_OPCODES[];

/* The CRC-32 of zlib and PNG. */
uint32_t binary_compute_checksum(const char *bytes, size_t size);
