/* The names of opcodes and predicates, and the table made from the list in ir/opcode.h. */
#include "ir/opcode.h"

static_assert(OP_UMULH + 1 == OP_FNEG && OP_FREM + 1 == OP_ICMP && OP_FCMP + 1 == OP_TRUNC &&
                  OP_BITCAST + 1 == OP_SELECT && OP_SDIV + 3 == OP_UREM,
              "ir/evaluate.h tests these groups of opcodes by range");

const OpcodeInfo OPCODE_INFO[OPCODE_COUNT] = {
#define X(opcode, name, arity, traits) {name, arity, traits},
    OPCODES(X)
#undef X
};

const char *predicate_get_name(Predicate predicate) {
    static const char *const NAMES[PREDICATE_LIMIT] = {
        [ICMP_EQ] = "eq",   [ICMP_NE] = "ne",     [ICMP_SLT] = "slt",     [ICMP_SLE] = "sle",
        [ICMP_SGT] = "sgt", [ICMP_SGE] = "sge",   [ICMP_ULT] = "ult",     [ICMP_ULE] = "ule",
        [ICMP_UGT] = "ugt", [ICMP_UGE] = "uge",   [FCMP_FALSE] = "false", [FCMP_OLT] = "olt",
        [FCMP_OEQ] = "oeq", [FCMP_OLE] = "ole",   [FCMP_OGT] = "ogt",     [FCMP_ONE] = "one",
        [FCMP_OGE] = "oge", [FCMP_ORD] = "ord",   [FCMP_UNO] = "uno",     [FCMP_ULT] = "ult",
        [FCMP_UEQ] = "ueq", [FCMP_ULE] = "ule",   [FCMP_UGT] = "ugt",     [FCMP_UNE] = "une",
        [FCMP_UGE] = "uge", [FCMP_TRUE] = "true",
    };
    return predicate < PREDICATE_LIMIT ? NAMES[predicate] : nullptr;
}
