/* Creating instructions. Arithmetic, comparisons and casts of constants are folded. */
#include "ir/builder.h"

#include "ir/fold.h"
#include "support/fatal.h"

static Builder builder_at(Block *block, Instr *before, const Instr *line_source) {
    return (Builder){.module = block->function->module,
                     .block = block,
                     .before = before,
                     .line = line_source ? line_source->line : 0};
}

Builder builder_at_end(Block *block) {
    REQUIRE_NON_NULL(block);
    return builder_at(block, nullptr, block->last);
}

Builder builder_at_start(Block *block) {
    REQUIRE_NON_NULL(block);
    Instr *first = block_get_first_non_phi(block);
    return builder_at(block, first, first);
}

Builder builder_before(Instr *instr) {
    REQUIRE_NON_NULL(instr);
    return builder_at(instr->block, instr, instr);
}

Builder builder_after(Instr *instr) {
    REQUIRE_NON_NULL(instr);
    Instr *next = instr->opcode == OP_PHI ? block_get_first_non_phi(instr->block) : instr->next;
    return builder_at(instr->block, next, instr);
}

void builder_enter(Builder *builder, Block *block) {
    builder->block = block;
    builder->before = nullptr;
}

/* The caller sets the operands. */
static Instr *insert_new_instr(Builder *builder, Opcode opcode, const Type *type,
                               int operand_count) {
    Instr *instr = instr_create(builder->block->function, opcode, type, operand_count);
    instr->line = builder->line;
    instr_insert(instr, builder->block, builder->before);
    return instr;
}

Instr *build_instr(Builder *builder, Opcode opcode, const Type *type, Value *const *operands,
                   int operand_count) {
    Instr *instr = insert_new_instr(builder, opcode, type, operand_count);
    for (int i = 0; i < operand_count; i++) instr_set_operand(instr, i, operands[i]);
    return instr;
}

Value *value_set_name(Value *value, const char *name) {
    if (as_instr(value) && !value->name) value->name = name;
    return value;
}

static Value *build_operation(Builder *builder, Opcode opcode, Predicate predicate,
                              const Type *type, Value *left, Value *right) {
    Value *folded = fold_operation(builder->module, opcode, predicate, type, left, right);
    if (folded) return folded;
    Instr *instr = build_instr(builder, opcode, type, (Value *[]){left, right}, right ? 2 : 1);
    instr->predicate = predicate;
    return &instr->value;
}

/* Whether `x OPCODE right` is x. */
static bool is_right_identity(Opcode opcode, const Value *right) {
    switch (opcode) {
    case OP_ADD:
    case OP_SUB:
    case OP_OR:
    case OP_XOR:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return value_is_integer(right, 0);
    case OP_MUL:
    case OP_SDIV:
    case OP_UDIV: return value_is_integer(right, 1);
    case OP_AND: return value_is_integer(right, bits_wrap(right->type->kind, UINT64_MAX));
    default: return false;
    }
}

Value *build_binary(Builder *builder, Opcode opcode, Value *left, Value *right) {
    if (is_right_identity(opcode, right)) return left;
    if (opcode_has(opcode, TRAIT_COMMUTATIVE) && is_right_identity(opcode, left)) return right;
    return build_operation(builder, opcode, PREDICATE_NONE, left->type, left, right);
}

Value *build_with_integer(Builder *builder, Opcode opcode, Value *left, int64_t right) {
    return build_binary(builder, opcode, left,
                        constant_integer(builder->module, left->type, right));
}

Value *build_negate(Builder *builder, Value *value) {
    if (type_is_floating(type_get_lane(value->type)))
        return build_operation(builder, OP_FNEG, PREDICATE_NONE, value->type, value, nullptr);
    return build_binary(builder, OP_SUB, constant_zero(builder->module, value->type), value);
}

Value *build_not(Builder *builder, Value *value) {
    return build_with_integer(builder, OP_XOR, value, -1);
}

Value *build_compare(Builder *builder, Predicate predicate, Value *left, Value *right) {
    Opcode opcode = predicate & COMPARES_FLOATS ? OP_FCMP : OP_ICMP;
    const Type *type = type_with_lane(builder->module, left->type, &type_i1);
    return build_operation(builder, opcode, predicate, type, left, right);
}

Value *build_select(Builder *builder, Value *condition, Value *if_true, Value *if_false) {
    if (if_true == if_false || value_is_integer(condition, true)) return if_true;
    if (value_is_integer(condition, false)) return if_false;
    Value *operands[] = {condition, if_true, if_false};
    return &build_instr(builder, OP_SELECT, if_true->type, operands, 3)->value;
}

Value *build_cast(Builder *builder, Opcode opcode, Value *value, const Type *type) {
    if (value->type == type) return value;
    return build_operation(builder, opcode, PREDICATE_NONE, type, value, nullptr);
}

Value *build_resize(Builder *builder, Opcode extension, Value *value, const Type *type) {
    bool narrows = type_get_width(type) < type_get_width(value->type);
    return build_cast(builder, narrows ? OP_TRUNC : extension, value, type);
}

Value *build_extract(Builder *builder, Value *vector, int lane) {
    Value *operands[] = {vector, constant_i32(builder->module, lane)};
    return &build_instr(builder, OP_EXTRACT, vector->type->element, operands, 2)->value;
}

Value *build_insert(Builder *builder, Value *vector, Value *scalar, int lane) {
    Value *operands[] = {vector, scalar, constant_i32(builder->module, lane)};
    return &build_instr(builder, OP_INSERT, vector->type, operands, 3)->value;
}

static Value *build_shuffle_instr(Builder *builder, Value *left, Value *right, Value *lanes) {
    const Type *type = type_with_lane(builder->module, lanes->type, left->type->element);
    return &build_instr(builder, OP_SHUFFLE, type, (Value *[]){left, right, lanes}, 3)->value;
}

Value *build_shuffle(Builder *builder, Value *left, Value *right, const Bits *lanes, int count) {
    const Type *type = type_vector(builder->module, &type_i32, count);
    return build_shuffle_instr(builder, left, right, constant_vector(builder->module, type, lanes));
}

/* LLVM has no instruction for this: its idiom is to insert lane 0 and shuffle it to all lanes. */
Value *build_splat(Builder *builder, Value *scalar, int lane_count) {
    Module *module = builder->module;
    const Type *type = type_vector(module, scalar->type, lane_count);
    if (as_constant(scalar)) return constant_bits(module, type, as_constant(scalar)->bits);
    Value *undef = constant_undef(module, type);
    Value *zeros = constant_zero(module, type_vector(module, &type_i32, lane_count));
    return build_shuffle_instr(builder, build_insert(builder, undef, scalar, 0), undef, zeros);
}

Value *build_alloca(Builder *builder, const Type *contents, const char *name) {
    Block *entry = builder->block->function->entry;
    Builder at_entry = {
        .module = builder->module, .block = entry, .before = entry->first, .line = builder->line};
    Instr *instr = insert_new_instr(&at_entry, OP_ALLOCA, &type_pointer, 0);
    instr->detail = contents;
    return value_set_name(&instr->value, name);
}

Value *build_address(Builder *builder, const Type *element, Value *base, Value *const *subscripts,
                     int count, unsigned flags) {
    Instr *address = insert_new_instr(builder, OP_ADDRESS, &type_pointer, count + 1);
    address->detail = element;
    address->flags = flags;
    instr_set_operand(address, 0, base);
    for (int i = 0; i < count; i++) instr_set_operand(address, i + 1, subscripts[i]);
    return &address->value;
}

Value *build_byte_address(Builder *builder, Value *base, Value *offset) {
    if (value_is_integer(offset, 0)) return base;
    return build_address(builder, &type_i8, base, &offset, 1, 0);
}

Value *build_load(Builder *builder, const Type *type, Value *address) {
    return &build_instr(builder, OP_LOAD, type, &address, 1)->value;
}

Instr *build_store(Builder *builder, Value *value, Value *address) {
    return build_instr(builder, OP_STORE, &type_void, (Value *[]){value, address}, 2);
}

Instr *build_memset(Builder *builder, Value *target, Value *byte, Value *size) {
    return build_instr(builder, OP_MEMSET, &type_void, (Value *[]){target, byte, size}, 3);
}

Instr *build_memcpy(Builder *builder, Value *target, Value *source, Value *size) {
    return build_instr(builder, OP_MEMCPY, &type_void, (Value *[]){target, source, size}, 3);
}

Instr *build_call(Builder *builder, Function *callee, Value *const *arguments, int count) {
    REQUIRE_NON_NULL(callee);
    return build_indirect_call(builder, callee->signature, &callee->value, arguments, count);
}

Instr *build_indirect_call(Builder *builder, const Type *signature, Value *target,
                           Value *const *arguments, int count) {
    Instr *call = insert_new_instr(builder, OP_CALL, signature->element, count + 1);
    call->detail = signature;
    for (int i = 0; i < count; i++) instr_set_operand(call, i, arguments[i]);
    instr_set_operand(call, count, target);
    return call;
}

Instr *build_jump(Builder *builder, Block *target) {
    block_add_successor(builder->block, target);
    return insert_new_instr(builder, OP_JUMP, &type_void, 0);
}

Instr *build_branch(Builder *builder, Value *condition, Block *if_true, Block *if_false) {
    block_add_successor(builder->block, if_true);
    block_add_successor(builder->block, if_false);
    return build_instr(builder, OP_BRANCH, &type_void, &condition, 1);
}

Instr *build_switch(Builder *builder, Value *value, Block *default_target) {
    block_add_successor(builder->block, default_target);
    return build_instr(builder, OP_SWITCH, &type_void, &value, 1);
}

void switch_add_case(Instr *instr, Value *constant, Block *target) {
    instr_add_operand(instr, constant);
    block_add_successor(instr->block, target);
}

Instr *build_return(Builder *builder, Value *value) {
    return build_instr(builder, OP_RETURN, &type_void, &value, value ? 1 : 0);
}

Instr *build_unreachable(Builder *builder) {
    return insert_new_instr(builder, OP_UNREACHABLE, &type_void, 0);
}
