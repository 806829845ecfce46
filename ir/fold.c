/* Applies the evaluator to each lane of constant operands, and interns the result. */
#include "ir/fold.h"

#include "ir/ir.h"

bool fold_bits(Operation operation, Bits left, Bits right, Bits *result) {
    return evaluate(operation, left, right, result);
}

Value *fold_operation(Module *module, Opcode opcode, Predicate predicate, const Type *type,
                      const Value *left, const Value *right) {
    const Constant *a = as_constant(left), *b = as_constant(right ? right : left);
    if (!a || !b || type_is_vector(type) != type_is_vector(left->type)) return nullptr;
    if (type_get_lane_count(type) != type_get_lane_count(left->type)) return nullptr;
    if (type->kind == TYPE_POINTER && a->bits != 0) return nullptr; /* only null has a constant */

    Operation operation = {opcode, predicate, type_get_lane(type)->kind,
                           type_get_lane(left->type)->kind};
    if (!type_is_vector(type)) {
        Bits bits;
        return fold_bits(operation, a->bits, b->bits, &bits) ? constant_bits(module, type, bits)
                                                             : nullptr;
    }
    Bits *lanes = NEW_ARRAY(&module->arena, Bits, type->count);
    for (int i = 0; i < type->count; i++)
        if (!fold_bits(operation, a->lanes[i], b->lanes[i], &lanes[i])) return nullptr;
    return constant_vector(module, type, lanes);
}

Value *fold_instr(const Instr *instr) {
    if (!opcode_is_evaluable(instr->opcode)) return nullptr;
    return fold_operation(instr_get_module(instr), instr->opcode, instr->predicate,
                          instr->value.type, instr_operand(instr, 0),
                          instr_operand(instr, instr->operand_count - 1));
}
