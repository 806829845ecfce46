/* The instruction set. Each means what the LLVM instruction or intrinsic of the same name
 * means, with no flags: integer arithmetic wraps, and float arithmetic rounds as written. */
#pragma once

typedef enum OpcodeTrait {
    TRAIT_PURE = 1 << 0, /* its result depends on its operands alone, and it changes nothing */
    TRAIT_COMMUTATIVE = 1 << 1,
    TRAIT_ASSOCIATIVE = 1 << 2,
    TRAIT_MAY_TRAP = 1 << 3,   /* undefined on some operands, so not safe to speculate */
    TRAIT_ARITHMETIC = 1 << 4, /* its operands and result all have one type */
    TRAIT_CAST = 1 << 5,
    TRAIT_FLOATING = 1 << 6, /* takes floats */
    TRAIT_READS = 1 << 7,    /* memory */
    TRAIT_WRITES = 1 << 8,
    TRAIT_TERMINATOR = 1 << 9,
    TRAIT_INTRINSIC = 1 << 10, /* the text form spells it as a call of llvm.NAME */
} OpcodeTrait;

enum {
    ANY_ARITY = -1,
    TRAITS_INTEGER = TRAIT_PURE | TRAIT_ARITHMETIC,
    TRAITS_REORDERABLE = TRAITS_INTEGER | TRAIT_COMMUTATIVE | TRAIT_ASSOCIATIVE,
    TRAITS_FLOAT = TRAIT_PURE | TRAIT_ARITHMETIC | TRAIT_FLOATING,
    TRAITS_CAST = TRAIT_PURE | TRAIT_CAST,
};

/* The order matters: code tests whether an opcode is in a group by comparing it with the group's
 * bounds. Integer and float arithmetic, comparisons and casts come first, in that order. */
/* clang-format off */
#define OPCODES(X) /* X(opcode, name, arity, traits), and the operands where they are unclear  */  \
    X(ADD,      "add",      2, TRAITS_REORDERABLE)                                                 \
    X(SUB,      "sub",      2, TRAITS_INTEGER)                                                     \
    X(MUL,      "mul",      2, TRAITS_REORDERABLE)                                                 \
    X(SDIV,     "sdiv",     2, TRAITS_INTEGER | TRAIT_MAY_TRAP)                                    \
    X(UDIV,     "udiv",     2, TRAITS_INTEGER | TRAIT_MAY_TRAP)                                    \
    X(SREM,     "srem",     2, TRAITS_INTEGER | TRAIT_MAY_TRAP)                                    \
    X(UREM,     "urem",     2, TRAITS_INTEGER | TRAIT_MAY_TRAP)                                    \
    /* A shift by the type's width or more gives a value that nothing may depend on. */            \
    X(SHL,      "shl",      2, TRAITS_INTEGER)                                                     \
    X(LSHR,     "lshr",     2, TRAITS_INTEGER)                                                     \
    X(ASHR,     "ashr",     2, TRAITS_INTEGER)                                                     \
    X(AND,      "and",      2, TRAITS_REORDERABLE)                                                 \
    X(OR,       "or",       2, TRAITS_REORDERABLE)                                                 \
    X(XOR,      "xor",      2, TRAITS_REORDERABLE)                                                 \
    X(SMIN,     "smin",     2, TRAITS_REORDERABLE | TRAIT_INTRINSIC)                               \
    X(SMAX,     "smax",     2, TRAITS_REORDERABLE | TRAIT_INTRINSIC)                               \
    /* The high half of the unsigned product: llvm.umul.fix, scaled by the type's width. */        \
    X(UMULH,    "umul.fix", 2, TRAITS_INTEGER | TRAIT_COMMUTATIVE | TRAIT_INTRINSIC)               \
    X(FNEG,     "fneg",     1, TRAITS_FLOAT)                                                       \
    X(FADD,     "fadd",     2, TRAITS_FLOAT | TRAIT_COMMUTATIVE)                                   \
    X(FSUB,     "fsub",     2, TRAITS_FLOAT)                                                       \
    X(FMUL,     "fmul",     2, TRAITS_FLOAT | TRAIT_COMMUTATIVE)                                   \
    X(FDIV,     "fdiv",     2, TRAITS_FLOAT)                                                       \
    X(FREM,     "frem",     2, TRAITS_FLOAT)                                                       \
    X(ICMP,     "icmp",     2, TRAIT_PURE)                                                         \
    X(FCMP,     "fcmp",     2, TRAIT_PURE | TRAIT_FLOATING)                                        \
    X(TRUNC,    "trunc",    1, TRAITS_CAST)                                                        \
    X(ZEXT,     "zext",     1, TRAITS_CAST)                                                        \
    X(SEXT,     "sext",     1, TRAITS_CAST)                                                        \
    X(FPTRUNC,  "fptrunc",  1, TRAITS_CAST | TRAIT_FLOATING)                                       \
    X(FPEXT,    "fpext",    1, TRAITS_CAST | TRAIT_FLOATING)                                       \
    X(FPTOSI,   "fptosi",   1, TRAITS_CAST | TRAIT_FLOATING | TRAIT_MAY_TRAP)                      \
    X(FPTOUI,   "fptoui",   1, TRAITS_CAST | TRAIT_FLOATING | TRAIT_MAY_TRAP)                      \
    X(SITOFP,   "sitofp",   1, TRAITS_CAST)                                                        \
    X(UITOFP,   "uitofp",   1, TRAITS_CAST)                                                        \
    X(PTRTOINT, "ptrtoint", 1, TRAITS_CAST)                                                        \
    X(INTTOPTR, "inttoptr", 1, TRAITS_CAST)                                                        \
    X(BITCAST,  "bitcast",  1, TRAITS_CAST)                                                        \
    X(SELECT,   "select",   3, TRAIT_PURE)              /* condition, if true, if false */         \
    X(EXTRACT,  "extractelement", 2, TRAIT_PURE)        /* vector, constant lane */                \
    X(INSERT,   "insertelement",  3, TRAIT_PURE)        /* vector, scalar, constant lane */        \
    X(SHUFFLE,  "shufflevector",  3, TRAIT_PURE)        /* vector, vector, constant lanes */       \
    X(ADDRESS,  "getelementptr", ANY_ARITY, TRAIT_PURE) /* base, then signed subscripts */         \
    X(PHI,      "phi",      ANY_ARITY, 0)               /* one for each predecessor edge */        \
    X(ALLOCA,   "alloca",   0, 0)                       /* always in the entry block */            \
    X(LOAD,     "load",     1, TRAIT_READS | TRAIT_MAY_TRAP)                /* address */          \
    X(STORE,    "store",    2, TRAIT_WRITES | TRAIT_MAY_TRAP)               /* value, address */   \
    /* As load and store, then a mask. Inactive lanes access nothing, and load as zero.    */      \
    X(MASKED_LOAD,  "masked.load",  2, TRAIT_READS | TRAIT_MAY_TRAP | TRAIT_INTRINSIC)             \
    X(MASKED_STORE, "masked.store", 3, TRAIT_WRITES | TRAIT_MAY_TRAP | TRAIT_INTRINSIC)            \
    /* Target address; an i8, or the source address; the size as an i64. */                        \
    X(MEMSET,   "memset",   3, TRAIT_WRITES | TRAIT_MAY_TRAP | TRAIT_INTRINSIC)                    \
    X(MEMCPY,   "memcpy",   3, TRAIT_READS | TRAIT_WRITES | TRAIT_MAY_TRAP | TRAIT_INTRINSIC)      \
    /* The arguments, then the callee. */                                                          \
    X(CALL,     "call",     ANY_ARITY, TRAIT_READS | TRAIT_WRITES | TRAIT_MAY_TRAP)                \
    /* A terminator's targets are not operands but its block's successors. */                      \
    X(JUMP,     "br",       0, TRAIT_TERMINATOR)                                                   \
    X(BRANCH,   "br",       1, TRAIT_TERMINATOR)        /* to successor 0 if true, else 1 */       \
    /* To successor i if operand 0 equals the constant operand i, else to successor 0. */          \
    X(SWITCH,   "switch",   ANY_ARITY, TRAIT_TERMINATOR)                                           \
    X(RETURN,   "ret",      ANY_ARITY, TRAIT_TERMINATOR)                                           \
    X(UNREACHABLE, "unreachable", 0, TRAIT_TERMINATOR)

typedef enum Opcode : unsigned char {
#define X(opcode, name, arity, traits) OP_##opcode,
    OPCODES(X)
#undef X
    OPCODE_COUNT
} Opcode;
/* clang-format on */

typedef struct OpcodeInfo {
    const char *name;
    int arity;
    unsigned traits;
} OpcodeInfo;

extern const OpcodeInfo OPCODE_INFO[OPCODE_COUNT];

/* Whether the opcode has any of the traits. */
static inline bool opcode_has(Opcode opcode, unsigned traits) {
    return (OPCODE_INFO[opcode].traits & traits) != 0;
}

/* Whether its instructions have a type in their `detail`. */
static inline bool opcode_has_detail(Opcode opcode) {
    return opcode == OP_ADDRESS || opcode == OP_ALLOCA || opcode == OP_CALL;
}

/* Comparing two numbers has one of four outcomes, and a predicate is the set of outcomes for
 * which it is true. Negating a predicate or swapping its operands is then a set operation. */
enum {
    OUTCOME_LESS = 1,
    OUTCOME_EQUAL = 2,
    OUTCOME_GREATER = 4,
    OUTCOME_UNORDERED = 8, /* one side is a NaN */
    COMPARES_UNSIGNED = 16,
    COMPARES_FLOATS = 32,
};

typedef enum Predicate : unsigned char {
    PREDICATE_NONE,
    ICMP_EQ = OUTCOME_EQUAL,
    ICMP_NE = OUTCOME_LESS | OUTCOME_GREATER,
    ICMP_SLT = OUTCOME_LESS,
    ICMP_SLE = OUTCOME_LESS | OUTCOME_EQUAL,
    ICMP_SGT = OUTCOME_GREATER,
    ICMP_SGE = OUTCOME_GREATER | OUTCOME_EQUAL,
    ICMP_ULT = COMPARES_UNSIGNED | ICMP_SLT,
    ICMP_ULE = COMPARES_UNSIGNED | ICMP_SLE,
    ICMP_UGT = COMPARES_UNSIGNED | ICMP_SGT,
    ICMP_UGE = COMPARES_UNSIGNED | ICMP_SGE,
    FCMP_FALSE = COMPARES_FLOATS,
    FCMP_OLT,
    FCMP_OEQ,
    FCMP_OLE,
    FCMP_OGT,
    FCMP_ONE,
    FCMP_OGE,
    FCMP_ORD,
    FCMP_UNO,
    FCMP_ULT,
    FCMP_UEQ,
    FCMP_ULE,
    FCMP_UGT,
    FCMP_UNE,
    FCMP_UGE,
    FCMP_TRUE,
    PREDICATE_LIMIT
} Predicate;

/* As in the text form; nullptr for a number that is no predicate. */
const char *predicate_get_name(Predicate predicate);

/* True exactly when `predicate` is false. */
static inline Predicate predicate_negate(Predicate predicate) {
    int outcomes = OUTCOME_LESS | OUTCOME_EQUAL | OUTCOME_GREATER;
    if (predicate & COMPARES_FLOATS) outcomes |= OUTCOME_UNORDERED;
    return (Predicate)(predicate ^ outcomes);
}

/* The same test with its operands exchanged. */
static inline Predicate predicate_swap(Predicate predicate) {
    bool is_symmetric = !(predicate & OUTCOME_LESS) == !(predicate & OUTCOME_GREATER);
    return is_symmetric ? predicate : (Predicate)(predicate ^ (OUTCOME_LESS | OUTCOME_GREATER));
}

static inline bool predicate_is_equality(Predicate predicate) {
    return predicate == ICMP_EQ || predicate == ICMP_NE;
}

static inline bool predicate_is_unsigned(Predicate predicate) {
    return (predicate & COMPARES_UNSIGNED) != 0;
}
