/* Reading operands, and the initial contents of globals.
 *
 * Weft has no constant expressions. As an operand, one becomes ordinary instructions. In an
 * initialiser it does too, in a scratch function, and those are then reduced to a
 * Datum: a number, or a symbol plus a number. */
#include <stdlib.h>

#include "ir/fold.h"
#include "ir/module_tables.h"
#include "ir/text/reading.h"

[[noreturn]] static void fail_type_mismatch(Reader *reader, Span span, const Type *type) {
    reader_fail(reader, span, "this is not a value of type %s", reader_format_type(reader, type));
}

/* A float is written as the double of the same value. Converting a NaN might change its payload. */
static Bits narrow_to_float(Reader *reader, Span span, uint64_t pattern) {
    double number = bits_to_double((Bits)pattern);
    if (isnan(number) && (pattern & 0x1fffffff) == 0)
        return (Bits)(pattern >> 63 << 31 | 0xffu << 23 | (pattern >> 29 & 0x7fffff));
    if ((double)(float)number != number)
        reader_fail(reader, span, "no float has exactly this value; the nearest is 0x%016llX",
                    (unsigned long long)bits_from_double((float)number));
    return bits_from_float((float)number);
}

static Bits read_floating(Reader *reader, const Type *type) {
    Lexeme number = reader_take(reader);
    bool is_pattern = number.length > 2 && number.length <= 18 && number.text[1] == 'x';
    char *end;
    uint64_t pattern = is_pattern ? strtoull(number.text, &end, 16)
                                  : (uint64_t)bits_from_double(strtod(number.text, &end));
    if (end != number.text + number.length) fail_type_mismatch(reader, number.span, type);
    return type == &type_float ? narrow_to_float(reader, number.span, pattern) : (Bits)pattern;
}

static Bits read_number(Reader *reader, const Type *type) {
    if (type_is_floating(type)) return read_floating(reader, type);
    if (!type_is_integer(type)) fail_type_mismatch(reader, reader->next.span, type);
    return bits_wrap(type->kind, (uint64_t)reader_take_integer(reader));
}

static void expect_type(Reader *reader, const Type *type) {
    Span span = reader->next.span;
    if (read_type(reader) != type)
        reader_fail(reader, span, "expected the type %s", reader_format_type(reader, type));
}

/* An undefined lane becomes zero. */
static Bits read_lane(Reader *reader, const Type *type) {
    expect_type(reader, type);
    Span span = reader->next.span;
    Value *lane = read_value(reader, type);
    if (lane->kind == VALUE_UNDEF) return 0;
    if (!as_constant(lane)) reader_fail(reader, span, "a lane must be a constant");
    return as_constant(lane)->bits;
}

static Value *read_vector(Reader *reader, const Type *type) {
    if (reader_accept(reader, "splat")) {
        reader_expect(reader, "(");
        Bits bits = read_lane(reader, type->element);
        reader_expect(reader, ")");
        return constant_bits(reader->module, type, bits);
    }
    Bits *lanes = NEW_ARRAY(&reader->body_arena, Bits, type->count);
    for (int i = 0; i < type->count; i++) {
        reader_expect(reader, i ? "," : "<");
        lanes[i] = read_lane(reader, type->element);
    }
    reader_expect(reader, ">");
    return constant_vector(reader->module, type, lanes);
}

static Value *read_symbol(Reader *reader) {
    Lexeme name = reader_take(reader);
    Value *symbol = name_map_get(&reader->module->tables->symbols, name.text, name.length);
    if (!symbol || !map_get(&reader->definitions, (uint64_t)symbol->id))
        reader_fail(reader, name.span, "no global or function has this name");
    return symbol;
}

static bool accept_undefined(Reader *reader) {
    return reader_accept(reader, "undef") || reader_accept(reader, "poison");
}

static Value *read_value_of_any_type(Reader *reader, const Type *type) {
    Module *module = reader->module;
    switch (reader->next.kind) {
    case LEXEME_LOCAL: return read_local(reader, type);
    case LEXEME_GLOBAL: return read_symbol(reader);
    case LEXEME_NUMBER: return constant_bits(module, type, read_number(reader, type));
    case LEXEME_WORD: break;
    default: reader_fail_expected(reader, "a value");
    }
    if (reader_accept(reader, "true")) return constant_bool(module, true);
    if (reader_accept(reader, "false")) return constant_bool(module, false);
    if (reader_accept(reader, "null")) return constant_zero(module, &type_pointer);
    if (reader_accept(reader, "zeroinitializer")) return constant_zero(module, type);
    if (accept_undefined(reader)) return constant_undef(module, type);
    if (type_is_vector(type) && reader_is_at_any(reader, "< splat "))
        return read_vector(reader, type);
    if (reader->next.length == 1) reader_fail_expected(reader, "a value");
    return read_constant_expression(reader);
}

Value *read_value(Reader *reader, const Type *type) {
    Span span = reader->next.span;
    Value *value = read_value_of_any_type(reader, type);
    if (value->type != type)
        reader_fail(reader, span, "this has type %s, not %s",
                    reader_format_type(reader, value->type), reader_format_type(reader, type));
    return value;
}

Value *read_typed_value(Reader *reader) {
    return read_value(reader, read_value_type(reader));
}

/* ---- Initialisers ---- */

static bool fold_to_datum(const Value *value, Datum *datum);

static bool fold_address_to_datum(const Instr *address, Datum *datum) {
    int64_t offset;
    if (!address_get_constant_offset(address, &offset) ||
        !fold_to_datum(instr_operand(address, 0), datum))
        return false;
    datum->bits = (Bits)((uint64_t)datum->bits + (uint64_t)offset);
    return true;
}

/* All that a linker can do with an address is to add to it. */
static bool preserves_symbol(const Instr *instr) {
    Opcode opcode = instr->opcode;
    return type_get_width(instr->value.type) == 64 && !type_is_floating(instr->value.type) &&
           (opcode == OP_ADD || opcode == OP_SUB || opcode >= OP_PTRTOINT);
}

/* Sets the datum's symbol and bits to those of a scalar constant expression, if it has them. */
static bool fold_to_datum(const Value *value, Datum *datum) {
    const Instr *instr = as_instr(value);
    if (!type_is_scalar(value->type)) return false;
    if (!instr) {
        datum->symbol = as_global(value) || as_function(value) ? (Value *)value : nullptr;
        datum->bits = as_constant(value) ? as_constant(value)->bits : 0;
        return true;
    }
    if (instr->opcode == OP_ADDRESS) return fold_address_to_datum(instr, datum);
    Datum right = {};
    return opcode_is_evaluable(instr->opcode) && fold_to_datum(instr_operand(instr, 0), datum) &&
           (instr->operand_count == 1 || fold_to_datum(instr_operand(instr, 1), &right)) &&
           !right.symbol && (!datum->symbol || preserves_symbol(instr)) &&
           fold_bits(instr_get_operation(instr), datum->bits, right.bits, &datum->bits);
}

static void read_datum(Reader *reader, Global *global, const Type *type, int64_t offset) {
    Span span = reader->next.span;
    Datum datum = {.offset = offset, .type = type};
    if (reader->next.kind == LEXEME_NUMBER)
        datum.bits = read_number(reader, type);
    else if (!fold_to_datum(read_value(reader, type), &datum))
        reader_fail(reader, span,
                    "an initialiser must evaluate to a number, or an address plus a number");
    /* An address is always a pointer, and a plain number never is. */
    if (datum.symbol || type == &type_pointer)
        datum.type = datum.symbol ? &type_pointer : &type_i64;
    global_add_datum(reader->module, global, datum);
}

static void read_string(Reader *reader, Global *global, const Type *type, int64_t offset) {
    Lexeme string = reader_take_kind(reader, LEXEME_STRING, "a string");
    if (type->kind != TYPE_ARRAY || type->element != &type_i8 ||
        type->count != (int64_t)string.length)
        reader_fail(reader, string.span, "this has type [%zu x i8], not %s", string.length,
                    reader_format_type(reader, type));
    for (int i = 0; i < type->count; i++)
        global_add_datum(
            reader->module, global,
            (Datum){.offset = offset + i, .type = &type_i8, .bits = (int8_t)string.text[i]});
}

static void read_aggregate(Reader *reader, Global *global, const Type *type, int64_t offset) {
    bool is_struct = type->kind == TYPE_STRUCT, is_array = type->kind == TYPE_ARRAY;
    Span start = reader->next.span;
    if (type->is_packed) reader_expect(reader, "<");
    reader_expect(reader, is_struct ? "{" : is_array ? "[" : "<");
    int64_t count = 0;
    for (; reader_list_continues(reader, count, is_struct ? "}" : is_array ? "]" : ">"); count++) {
        if (count == type->count) fail_type_mismatch(reader, start, type);
        const Type *part = is_struct ? type->fields[count] : type->element;
        expect_type(reader, part);
        read_initialiser(reader, global, part,
                         offset + (is_struct ? type->offsets[count] : count * part->size));
    }
    if (count != type->count) fail_type_mismatch(reader, start, type);
    if (type->is_packed) reader_expect(reader, ">");
}

void read_initialiser(Reader *reader, Global *global, const Type *type, int64_t offset) {
    if (type_is_scalar(type))
        read_datum(reader, global, type, offset);
    else if (reader_accept(reader, "c"))
        read_string(reader, global, type, offset);
    else if (!reader_accept(reader, "zeroinitializer") && !accept_undefined(reader))
        read_aggregate(reader, global, type, offset);
}
