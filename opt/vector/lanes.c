#include "opt/vector/lanes.h"

#include "ir/evaluate.h"
#include "opt/analysis/match.h"

bool instr_has_vector_form(const Instr *instr, int lane_bytes) {
    if (instr->value.type != &type_i1 && !type_is_lane(instr->value.type, lane_bytes)) return false;
    FOR_EACH_OPERAND (operand, instr)
        if (operand->value->type != &type_i1 && !type_is_lane(operand->value->type, lane_bytes))
            return false;
    int64_t divisor;
    switch (instr->opcode) {
    case OP_PHI:
    case OP_SELECT:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_ZEXT:
    case OP_SEXT: return true;
    case OP_UDIV:
    case OP_UREM: return match_integer(instr_operand(instr, 1), &divisor) && divisor > 1;
    case OP_FREM:
    case OP_UITOFP:
    case OP_FPTOUI: return false;
    default: return opcode_is_evaluable(instr->opcode) && instr_operand(instr, 0)->type != &type_i1;
    }
}
