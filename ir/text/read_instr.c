/* Reading one instruction. It is built exactly as written, and the verifier checks its types later.
 *
 * A constant expression is nearly an instruction with parentheses around its operands, and is read
 * by the same code. */
#include "ir/text/reading.h"
#include "ir/verifier.h"

void reader_index_opcodes(Reader *reader) {
    for (int opcode = 0; opcode < OPCODE_COUNT; opcode++) {
        const OpcodeInfo *info = &OPCODE_INFO[opcode];
        if (!(info->traits & TRAIT_INTRINSIC))
            name_map_put(&reader->arena, &reader->opcodes, info->name, strlen(info->name),
                         (void *)info);
    }
}

static Opcode read_opcode(Reader *reader) {
    Lexeme word = reader->next;
    if (word.kind != LEXEME_WORD || word.length < 2) reader_fail_expected(reader, "an instruction");
    const OpcodeInfo *info = name_map_get(&reader->opcodes, word.text, word.length);
    if (!info) reader_reject(reader, word);
    reader_take(reader);
    reader_skip_flags(reader);
    return (Opcode)(info - OPCODE_INFO);
}

static Predicate read_predicate(Reader *reader, Opcode opcode) {
    if (opcode != OP_ICMP && opcode != OP_FCMP) return PREDICATE_NONE;
    int first = opcode == OP_FCMP ? FCMP_FALSE : 0;
    for (int predicate = first; predicate < first + COMPARES_FLOATS; predicate++) {
        const char *name = predicate_get_name((Predicate)predicate);
        if (name && reader_accept(reader, name)) return (Predicate)predicate;
    }
    reader_fail_expected(reader, "a predicate, such as 'slt' for icmp or 'olt' for fcmp");
}

/* Weft's subscripts and lane numbers are at least 32 bits wide. */
static Value *widen_index(Reader *reader, Value *index) {
    bool is_narrow = type_is_integer(index->type) && type_get_width(index->type) < 32;
    return is_narrow ? build_cast(&reader->builder, OP_SEXT, index, &type_i32) : index;
}

static Instr *read_address(Reader *reader) {
    const Type *element = read_memory_type(reader);
    reader_expect(reader, ",");
    Value *base = read_typed_value(reader);
    ValueArray subscripts = {};
    while (reader_accept_operand_comma(reader)) {
        reader_accept(reader, "inrange");
        Value *subscript = widen_index(reader, read_typed_value(reader));
        array_push(&reader->body_arena, &subscripts, subscript);
    }
    return as_instr(
        build_address(&reader->builder, element, base, subscripts.items, subscripts.count, 0));
}

static const Type *read_result_type(Reader *reader, Opcode opcode, Value *const *operands) {
    if (opcode_has(opcode, TRAIT_CAST)) {
        reader_expect(reader, "to");
        return read_value_type(reader);
    }
    const Type *first = operands[0]->type;
    switch (opcode) {
    case OP_ICMP:
    case OP_FCMP: return type_with_lane(reader->module, first, &type_i1);
    case OP_SELECT: return operands[1]->type;
    case OP_EXTRACT: return type_get_lane(first);
    case OP_SHUFFLE: return type_with_lane(reader->module, operands[2]->type, type_get_lane(first));
    default: return first;
    }
}

/* An opcode whose operands are a plain list. */
static Instr *read_operation(Reader *reader, Opcode opcode, bool is_constant) {
    Value *operands[3];
    int count = OPCODE_INFO[opcode].arity;
    bool shares_type = !is_constant && opcode <= OP_FCMP;
    operands[0] = read_typed_value(reader);
    for (int i = 1; i < count; i++) {
        reader_expect(reader, ",");
        operands[i] =
            shares_type ? read_value(reader, operands[0]->type) : read_typed_value(reader);
    }
    if (opcode == OP_SHUFFLE && operands[2]->kind == VALUE_UNDEF)
        operands[2] = constant_zero(reader->module, operands[2]->type);
    return build_instr(&reader->builder, opcode, read_result_type(reader, opcode, operands),
                       operands, count);
}

static Instr *read_computation(Reader *reader, Opcode opcode, bool is_constant) {
    Predicate predicate = read_predicate(reader, opcode);
    if (is_constant) reader_expect(reader, "(");
    Instr *instr =
        opcode == OP_ADDRESS ? read_address(reader) : read_operation(reader, opcode, is_constant);
    if (is_constant) reader_expect(reader, ")");
    instr->predicate = predicate;
    return instr;
}

Value *read_constant_expression(Reader *reader) {
    Lexeme word = reader->next;
    Opcode opcode = read_opcode(reader);
    if (!opcode_has(opcode, TRAIT_PURE)) reader_fail(reader, word.span, "expected a value");
    reader_increase_depth(reader);
    Instr *instr = read_computation(reader, opcode, true);
    reader->depth--;
    const char *cause = instr_find_type_error(instr);
    if (cause) reader_fail(reader, word.span, "%s", cause);
    Value *first = instr_operand(instr, 0);
    int64_t offset;
    bool is_identity = opcode == OP_ADDRESS
                           ? address_get_constant_offset(instr, &offset) && offset == 0
                           : opcode == OP_BITCAST && first->type == instr->value.type;
    if (!is_identity) return &instr->value;
    instr_erase(instr);
    return first;
}

static Instr *read_alloca(Reader *reader) {
    const Type *contents = read_memory_type(reader);
    if (reader_accept_operand_comma(reader)) {
        Span span = reader->next.span;
        Type array = {.kind = TYPE_ARRAY, .element = contents};
        Value *count = read_typed_value(reader);
        if (!match_integer(count, &array.count))
            reader_fail(reader, span, "an alloca of variable size is not supported");
        array.count = (int64_t)zero_extend((uint64_t)array.count, type_get_width(count->type));
        if (array.count != 1) contents = reader_make_type(reader, span, array);
    }
    Instr *instr = build_instr(&reader->builder, OP_ALLOCA, &type_pointer, nullptr, 0);
    instr->detail = contents;
    alloca_raise_alignment(instr, read_suffixes(reader).alignment);
    return instr;
}

static Block *read_target(Reader *reader) {
    reader_expect(reader, ",");
    reader_expect(reader, "label");
    return read_block_name(reader);
}

static Instr *read_branch(Reader *reader) {
    if (reader_accept(reader, "label"))
        return build_jump(&reader->builder, read_block_name(reader));
    Value *condition = read_typed_value(reader);
    Block *if_true = read_target(reader);
    return build_branch(&reader->builder, condition, if_true, read_target(reader));
}

static Instr *read_switch(Reader *reader) {
    Value *value = read_typed_value(reader);
    Instr *instr = build_switch(&reader->builder, value, read_target(reader));
    reader_expect(reader, "[");
    while (!reader_accept(reader, "]")) {
        Value *constant = read_typed_value(reader);
        switch_add_case(instr, constant, read_target(reader));
    }
    return instr;
}

static Instr *read_plain_instr(Reader *reader, Opcode opcode) {
    switch (opcode) {
    case OP_PHI: return read_phi(reader);
    case OP_ALLOCA: return read_alloca(reader);
    case OP_STORE: return read_store(reader);
    case OP_JUMP:
    case OP_BRANCH: return read_branch(reader);
    case OP_SWITCH: return read_switch(reader);
    case OP_RETURN:
        return reader_build_return(
            reader, reader_accept(reader, "void") ? nullptr : read_typed_value(reader));
    case OP_UNREACHABLE: return build_unreachable(&reader->builder);
    default: return read_computation(reader, opcode, false);
    }
}

Value *read_instr(Reader *reader) {
    reader_accept(reader, "tail");
    Opcode opcode = read_opcode(reader);
    if (opcode == OP_LOAD) return read_load(reader);
    if (opcode == OP_CALL) {
        Value *result = read_call(reader);
        read_suffixes(reader);
        return result;
    }
    Instr *instr = read_plain_instr(reader, opcode);
    Suffixes suffixes = read_suffixes(reader);
    if (instr->opcode == OP_ADDRESS) instr->flags = suffixes.flags & FLAG_SUBSCRIPTS_IN_RANGE;
    if (instr->opcode == OP_BRANCH) instr->flags = suffixes.flags & BRANCH_FLAGS;
    /* Another tool may have changed the successors, and kept the metadata. */
    if ((instr->opcode == OP_BRANCH || instr->opcode == OP_SWITCH) &&
        suffixes.profile.count == instr->block->successors.count + 1)
        block_set_profile(instr->block, suffixes.profile.items, array_last(&suffixes.profile));
    return &instr->value;
}
