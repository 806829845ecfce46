/* Constants and initialisers as text.
 *
 * LLVM spells out every element of an array that is not wholly zero. Where that would be mostly
 * zeros, or where the data does not follow the type, a global is printed as a packed struct of runs
 * instead. An empty array as the first field records the original type, and has size zero:
 *
 *     int a[1000] = {7, 8};    =>    <{ [0 x [1000 x i32]], [2 x i32], [3992 x i8] }> <{ ... }> */
#include "ir/text/print_constants.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ir/evaluate.h"
#include "ir/text/quoting.h"

/* How many zeros may be spelled out: in any global, and for each of its data. */
enum { BASE_ZERO_BUDGET = 256, ZEROS_PER_DATUM = 8 };

void symbol_print(Buffer *out, const Value *symbol) {
    buffer_add_char(out, '@');
    name_print(out, symbol->name);
}

/* A float is written as the double of the same value. Converting a NaN might change its payload. */
static uint64_t convert_to_double_bits(TypeKind kind, Bits bits) {
    double number = bits_to_real(kind, bits);
    if (kind == TYPE_DOUBLE) return (uint64_t)bits;
    if (!isnan(number)) return (uint64_t)bits_from_double(number);
    uint64_t sign = (uint64_t)bits >> 31, payload = (uint64_t)bits & 0x7fffff;
    return sign << 63 | (uint64_t)0x7ff << 52 | payload << 29;
}

/* In decimal if a few digits are exact, and otherwise as a bit pattern. */
static void print_floating(Buffer *out, TypeKind kind, Bits bits) {
    double number = bits_to_real(kind, bits);
    char decimal[32];
    snprintf(decimal, sizeof decimal, "%.10g", number);
    if (isfinite(number) && !strchr(decimal, 'e') && strtod(decimal, nullptr) == number)
        buffer_format(out, "%s%s", decimal, strchr(decimal, '.') ? "" : ".0");
    else
        buffer_format(out, "0x%016llX", (unsigned long long)convert_to_double_bits(kind, bits));
}

static void print_scalar(Buffer *out, const Type *type, Bits bits) {
    if (type_is_floating(type))
        print_floating(out, type->kind, bits);
    else if (type->kind == TYPE_I1)
        buffer_add(out, bits ? "true" : "false");
    else if (type->kind != TYPE_POINTER)
        buffer_add_integer(out, bits);
    else if (bits)
        buffer_format(out, "inttoptr (i64 %lld to ptr)", (long long)bits);
    else
        buffer_add(out, "null");
}

/* What comes before element `index` of a list. */
static void print_element_type(Buffer *out, int64_t index, const Type *type) {
    if (index > 0) buffer_add(out, ", ");
    type_print(out, type);
    buffer_add_char(out, ' ');
}

void constant_print(Buffer *out, const Constant *constant) {
    const Type *type = constant->value.type;
    if (!type_is_vector(type)) {
        print_scalar(out, type, constant->bits);
        return;
    }
    Bits any_set = 0;
    for (int i = 0; i < type->count; i++) any_set |= constant->lanes[i];
    if (!any_set) {
        buffer_add(out, "zeroinitializer");
        return;
    }
    buffer_add_char(out, '<');
    for (int i = 0; i < type->count; i++) {
        print_element_type(out, i, type->element);
        print_scalar(out, type->element, constant->lanes[i]);
    }
    buffer_add_char(out, '>');
}

static void print_datum(Buffer *out, const Datum *datum) {
    if (!datum->symbol) {
        print_scalar(out, datum->type, datum->bits);
        return;
    }
    if (datum->bits) buffer_add(out, "getelementptr (i8, ptr ");
    symbol_print(out, datum->symbol);
    if (datum->bits) buffer_format(out, ", i64 %lld)", (long long)datum->bits);
}

/* ---- Following the type ---- */

typedef struct DataPrinter {
    Buffer *out;
    const Datum *next, *end; /* what is still to be printed */
    int64_t zero_budget;
} DataPrinter;

/* The next datum, if it is a `type` at `offset`. */
static const Datum *take_datum(DataPrinter *printer, const Type *type, int64_t offset) {
    const Datum *next = printer->next;
    bool matches = next < printer->end && next->offset == offset && next->type == type;
    return matches ? printer->next++ : nullptr;
}

static bool print_string(DataPrinter *printer, const Type *type, int64_t offset) {
    buffer_add(printer->out, "c\"");
    for (int64_t i = 0; i < type->count; i++) {
        const Datum *datum = take_datum(printer, &type_i8, offset + i);
        if (!datum && --printer->zero_budget < 0) return false;
        string_print_byte(printer->out, datum ? (uint8_t)datum->bits : 0);
    }
    buffer_add_char(printer->out, '"');
    return true;
}

static bool print_object(DataPrinter *printer, const Type *type, int64_t offset);

static bool print_aggregate(DataPrinter *printer, const Type *type, int64_t offset) {
    bool is_struct = type->kind == TYPE_STRUCT, is_vector = type_is_vector(type);
    buffer_add(printer->out, type->is_packed ? "<{ " : is_struct ? "{ " : is_vector ? "<" : "[");
    for (int64_t i = 0; i < type->count; i++) {
        const Type *part = is_struct ? type->fields[i] : type->element;
        print_element_type(printer->out, i, part);
        if (!print_object(printer, part, offset + (is_struct ? type->offsets[i] : i * part->size)))
            return false;
    }
    buffer_add(printer->out, type->is_packed ? " }>" : is_struct ? " }" : is_vector ? ">" : "]");
    return true;
}

/* Fails if there are too many zeros, or a datum does not match the layout of the type. */
static bool print_object(DataPrinter *printer, const Type *type, int64_t offset) {
    if (printer->next == printer->end || printer->next->offset >= offset + type->size) {
        if (type_is_scalar(type))
            print_scalar(printer->out, type, 0);
        else
            buffer_add(printer->out, "zeroinitializer");
        return --printer->zero_budget >= 0;
    }
    if (type->kind == TYPE_ARRAY && type->element == &type_i8)
        return print_string(printer, type, offset);
    if (!type_is_scalar(type)) return print_aggregate(printer, type, offset);
    const Datum *datum = take_datum(printer, type, offset);
    if (datum) print_datum(printer->out, datum);
    return datum != nullptr;
}

/* ---- As runs ---- */

/* `count` adjacent data of one type, or as many zero bytes if `first` is nullptr. */
static void print_run(Buffer *out, const Datum *first, int64_t count, bool with_values) {
    if (count == 0) return;
    buffer_format(out, ", [%lld x ", (long long)count);
    type_print(out, first ? first->type : &type_i8);
    buffer_add_char(out, ']');
    if (!with_values) return;
    buffer_add(out, first ? " [" : " zeroinitializer");
    if (!first) return;
    for (int i = 0; i < count; i++) {
        print_element_type(out, i, first->type);
        print_datum(out, &first[i]);
    }
    buffer_add_char(out, ']');
}

static void print_runs(Buffer *out, const Global *global, bool with_values) {
    buffer_add(out, "<{ [0 x ");
    type_print(out, global->contents);
    buffer_add(out, with_values ? "] zeroinitializer" : "]");
    DataPrinter data = {.next = global->data.items, .end = global->data.items + global->data.count};
    int64_t offset = 0;
    while (data.next < data.end) {
        const Datum *first = data.next;
        print_run(out, nullptr, first->offset - offset, with_values);
        offset = first->offset;
        while (take_datum(&data, first->type, offset)) offset += first->type->size;
        print_run(out, first, data.next - first, with_values);
    }
    print_run(out, nullptr, global->contents->size - offset, with_values);
    buffer_add(out, " }>");
}

void global_print_initialiser(Buffer *out, const Global *global) {
    size_t start = out->length;
    int count = global->data.count;
    DataPrinter printer = {.out = out,
                           .next = global->data.items,
                           .end = count ? global->data.items + count : global->data.items,
                           .zero_budget = BASE_ZERO_BUDGET + (int64_t)ZEROS_PER_DATUM * count};
    print_element_type(out, 0, global->contents);
    if (print_object(&printer, global->contents, 0) && printer.next == printer.end) return;
    out->length = start;
    print_runs(out, global, false);
    buffer_add_char(out, ' ');
    print_runs(out, global, true);
}
