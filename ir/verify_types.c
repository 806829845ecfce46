/* The typing rules of instructions. They are LLVM's, narrowed to what Weft has. */
#include "ir/verifier.h"

bool type_is_first_class(const Type *type) {
    if (!type_is_vector(type)) return type_is_scalar(type);
    return (type_is_integer(type->element) || type_is_floating(type->element)) &&
           is_power_of_two((uint64_t)type->count) && type->count <= MAX_LANES;
}

/* LLVM packs a vector of i1 into bits, which nothing here does. */
bool type_is_storable(const Type *type) {
    if (type_is_vector(type)) return type_is_first_class(type) && type->element != &type_i1;
    return type->kind != TYPE_VOID && type->kind != TYPE_FUNCTION;
}

static const char *get_error_unless(bool is_valid, const char *cause) {
    return is_valid ? nullptr : cause;
}

static const Type *get_operand_type(const Instr *instr, int index) {
    return instr_operand(instr, index)->type;
}

static bool have_same_shape(const Type *a, const Type *b) {
    return type_is_vector(a) == type_is_vector(b) &&
           type_get_lane_count(a) == type_get_lane_count(b);
}

static bool is_mask_for(const Type *mask, const Type *type) {
    return type_get_lane(mask) == &type_i1 && have_same_shape(mask, type);
}

static bool operands_have_type(const Instr *instr, int first, const Type *type) {
    for (int i = first; i < instr->operand_count; i++)
        if (get_operand_type(instr, i) != type) return false;
    return true;
}

static const char *find_arithmetic_error(const Instr *instr) {
    const Type *type = instr->value.type;
    if (!operands_have_type(instr, 0, type)) return "the operands and the result differ in type";
    if (opcode_has(instr->opcode, TRAIT_FLOATING))
        return get_error_unless(type_is_floating(type_get_lane(type)),
                                "the operands must be floating point");
    return get_error_unless(type_is_integer(type_get_lane(type)), "the operands must be integers");
}

static const char *find_comparison_error(const Instr *instr) {
    const Type *type = get_operand_type(instr, 0);
    bool compares_floats = instr->opcode == OP_FCMP;
    if (get_operand_type(instr, 1) != type) return "the operands differ in type";
    if (type_is_floating(type_get_lane(type)) != compares_floats)
        return "fcmp is for floating point, and icmp for integers and pointers";
    if (((instr->predicate & COMPARES_FLOATS) != 0) != compares_floats)
        return "the predicate is for the other kind of comparison";
    return get_error_unless(is_mask_for(instr->value.type, type),
                            "a comparison gives an i1 for each lane");
}

static bool is_valid_cast(Opcode opcode, const Type *from, const Type *to) {
    if (opcode == OP_BITCAST)
        return (from == &type_pointer) == (to == &type_pointer) &&
               type_get_width(from) * type_get_lane_count(from) ==
                   type_get_width(to) * type_get_lane_count(to);
    if (!have_same_shape(from, to)) return false;
    from = type_get_lane(from);
    to = type_get_lane(to);
    switch (opcode) {
    case OP_TRUNC: return type_is_integer(from) && type_is_integer(to) && from->kind > to->kind;
    case OP_ZEXT:
    case OP_SEXT: return type_is_integer(from) && type_is_integer(to) && from->kind < to->kind;
    case OP_FPTRUNC: return from == &type_double && to == &type_float;
    case OP_FPEXT: return from == &type_float && to == &type_double;
    case OP_FPTOSI:
    case OP_FPTOUI: return type_is_floating(from) && type_is_integer(to);
    case OP_PTRTOINT: return from == &type_pointer && type_is_integer(to);
    case OP_INTTOPTR: return type_is_integer(from) && to == &type_pointer;
    default: return type_is_integer(from) && type_is_floating(to);
    }
}

static const char *find_select_error(const Instr *instr) {
    const Type *condition = get_operand_type(instr, 0), *type = instr->value.type;
    if (condition != &type_i1 && !is_mask_for(condition, type)) return "the condition must be i1";
    return get_error_unless(operands_have_type(instr, 1, type),
                            "the selected operands and the result differ in type");
}

static bool is_index_below(const Value *index, int64_t limit) {
    int64_t number;
    return match_integer(index, &number) && number >= 0 && number < limit;
}

static const char *find_lane_error(const Instr *instr) {
    const Type *vector = get_operand_type(instr, 0), *result = instr->value.type;
    if (!type_is_vector(vector)) return "the first operand must be a vector";
    if (!is_index_below(instr_operand(instr, instr->operand_count - 1), vector->count))
        return "the lane must be a constant within the vector";
    bool fits = instr->opcode == OP_EXTRACT
                    ? result == vector->element
                    : result == vector && get_operand_type(instr, 1) == vector->element;
    return get_error_unless(fits, "the scalar is not of the vector's lane type");
}

static const char *find_shuffle_error(const Instr *instr) {
    const Type *vector = get_operand_type(instr, 0), *result = instr->value.type;
    const Constant *mask = as_constant(instr_operand(instr, 2));
    if (!type_is_vector(vector) || get_operand_type(instr, 1) != vector)
        return "a shuffle takes two vectors of one type";
    if (!mask || !mask->lanes || mask->value.type->element != &type_i32)
        return "the shuffle mask must be a constant vector of i32";
    for (int i = 0; i < mask->value.type->count; i++)
        if (mask->lanes[i] < 0 || mask->lanes[i] >= 2 * vector->count)
            return "an index in the shuffle mask is out of range";
    return get_error_unless(have_same_shape(result, mask->value.type) &&
                                result->element == vector->element,
                            "the result does not match the shuffle mask");
}

static const char *find_address_error(const Instr *address) {
    if (get_operand_type(address, 0) != &type_pointer || address->value.type != &type_pointer)
        return "the base and the result must be pointers";
    const Type *type = address->detail;
    if (!type_is_storable(type)) return "memory cannot have the address's element type";
    for (int i = 1; i < address->operand_count; i++) {
        const Value *index = instr_operand(address, i);
        if (index->type != &type_i32 && index->type != &type_i64)
            return "a subscript must be an i32 or an i64";
        if (i == 1) continue;
        if (type_is_scalar(type)) return "there are more subscripts than the type has levels";
        if (type->kind == TYPE_STRUCT &&
            !(index->type == &type_i32 && is_index_below(index, type->count)))
            return "a field must be chosen by an i32 constant within the struct";
        type = type->kind == TYPE_STRUCT ? type->fields[as_constant(index)->bits] : type->element;
    }
    return nullptr;
}

static const char *find_access_error(const Instr *instr) {
    const Type *type = instr_get_accessed_type(instr);
    if (instr_get_address(instr)->type != &type_pointer) return "the address must be a pointer";
    if (!type_is_storable(type)) return "memory cannot have this type";
    if (instr->opcode == OP_LOAD || instr->opcode == OP_STORE) return nullptr;
    const Type *mask = get_operand_type(instr, instr->operand_count - 1);
    return get_error_unless(type_is_vector(type) && is_mask_for(mask, type),
                            "the mask does not fit the vector");
}

static const char *find_block_operation_error(const Instr *instr) {
    const Type *source = instr->opcode == OP_MEMSET ? &type_i8 : &type_pointer;
    return get_error_unless(
        get_operand_type(instr, 0) == &type_pointer && get_operand_type(instr, 1) == source &&
            get_operand_type(instr, 2) == &type_i64,
        "the operands must be a pointer, a byte to set or a pointer to copy, and an i64");
}

static const char *find_call_error(const Instr *call) {
    const Type *signature = call->detail;
    int count = call_get_argument_count(call);
    if (signature->kind != TYPE_FUNCTION) return "a call needs a function type";
    if (call_get_target(call)->type != &type_pointer) return "the callee must be a pointer";
    if (count < signature->count || (count > signature->count && !signature->is_variadic))
        return "the number of arguments does not match the signature";
    for (int i = 0; i < signature->count; i++)
        if (get_operand_type(call, i) != signature->fields[i])
            return "an argument's type does not match the signature";
    bool passes_vector = type_is_vector(call->value.type);
    FOR_EACH_OPERAND (operand, call) passes_vector |= type_is_vector(operand->value->type);
    if (passes_vector) return "a call cannot take or return a vector";
    return get_error_unless(call->value.type == signature->element,
                            "the result does not match the signature");
}

static const char *find_switch_error(const Instr *instr) {
    const Type *type = get_operand_type(instr, 0);
    for (int i = 1; i < instr->operand_count; i++)
        if (!as_constant(instr_operand(instr, i))) return "a case must be a constant";
    return get_error_unless(type_is_integer(type) && operands_have_type(instr, 1, type),
                            "a switch and its cases must have one integer type");
}

static const char *find_return_error(const Instr *instr) {
    const Type *actual = instr->operand_count ? get_operand_type(instr, 0) : &type_void;
    return get_error_unless(actual == function_get_result_type(instr->block->function),
                            "the value returned does not match the function's result type");
}

static const char *find_result_error(const Instr *instr) {
    bool is_void = instr->value.type == &type_void;
    if (instr->opcode == OP_CALL && is_void) return nullptr;
    if (instr->opcode != OP_CALL && opcode_has(instr->opcode, TRAIT_WRITES | TRAIT_TERMINATOR))
        return get_error_unless(is_void, "this kind of instruction has no result");
    return get_error_unless(type_is_first_class(instr->value.type),
                            "no value can have the result's type");
}

const char *instr_find_type_error(const Instr *instr) {
    const Type *type = instr->value.type;
    if (find_result_error(instr)) return find_result_error(instr);
    FOR_EACH_OPERAND (operand, instr)
        if (!type_is_first_class(operand->value->type))
            return "no value can have an operand's type";
    if (opcode_has(instr->opcode, TRAIT_ARITHMETIC)) return find_arithmetic_error(instr);
    if (opcode_has(instr->opcode, TRAIT_CAST))
        return get_error_unless(is_valid_cast(instr->opcode, get_operand_type(instr, 0), type),
                                "this cast cannot convert between these types");
    if (instr_get_address(instr)) return find_access_error(instr);
    switch (instr->opcode) {
    case OP_ICMP:
    case OP_FCMP: return find_comparison_error(instr);
    case OP_SELECT: return find_select_error(instr);
    case OP_EXTRACT:
    case OP_INSERT: return find_lane_error(instr);
    case OP_SHUFFLE: return find_shuffle_error(instr);
    case OP_ADDRESS: return find_address_error(instr);
    case OP_PHI:
        return get_error_unless(operands_have_type(instr, 0, type), "a phi merges different types");
    case OP_ALLOCA:
        return get_error_unless(type == &type_pointer && type_is_storable(instr->detail),
                                "an alloca gives a pointer to a type that memory can have");
    case OP_MEMSET:
    case OP_MEMCPY: return find_block_operation_error(instr);
    case OP_CALL: return find_call_error(instr);
    case OP_BRANCH:
        return get_error_unless(get_operand_type(instr, 0) == &type_i1, "the condition must be i1");
    case OP_SWITCH: return find_switch_error(instr);
    case OP_RETURN: return find_return_error(instr);
    default: return nullptr;
    }
}
