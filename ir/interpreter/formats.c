/* printf and scanf for interpreted programs. They call the host's functions, but one conversion at
 * a time, rebuilt from its parts, so that no format can make them access memory unchecked. */
#include <stdio.h>
#include <stdlib.h>

#include "ir/interpreter/state.h"

enum { MAX_FIELD_WIDTH = 1 << 20 };

typedef struct Format {
    Interpreter *interpreter;
    const char *at;
    const Bits *arguments, *end; /* those not yet used */
} Format;

typedef struct Conversion {
    char flags[8];
    int width, precision; /* 0 and -1 if absent */
    int size;             /* of an integer argument, in bytes */
    char specifier;
} Conversion;

static Format start_format(Interpreter *interpreter, const Bits *arguments, int count) {
    return (Format){.interpreter = interpreter,
                    .at = access_string(interpreter, arguments[0], UINT64_MAX),
                    .arguments = arguments + 1,
                    .end = arguments + count};
}

static Bits take_argument(Format *format) {
    if (format->arguments == format->end)
        interpreter_report_error(format->interpreter,
                                 "the format needs more arguments than it was given");
    return *format->arguments++;
}

static bool accept_character(Format *format, char character) {
    if (*format->at != character) return false;
    format->at++;
    return true;
}

static int read_count(Format *format) {
    long count = 0;
    if (accept_character(format, '*')) count = (int32_t)take_argument(format);
    for (; *format->at >= '0' && *format->at <= '9' && labs(count) <= MAX_FIELD_WIDTH; format->at++)
        count = count * 10 + (*format->at - '0');
    if (labs(count) > MAX_FIELD_WIDTH)
        interpreter_report_error(format->interpreter,
                                 "the format has a field width or precision above 1,048,576");
    return (int)count;
}

/* What follows a percent sign. Its letter must be among `specifiers`. */
static Conversion read_conversion(Format *format, const char *specifiers) {
    Conversion conversion = {.precision = -1, .size = sizeof(int32_t)};
    size_t flag_count = strspn(format->at, "-+ #0");
    memcpy(conversion.flags, format->at, MIN(flag_count, sizeof conversion.flags - 1));
    format->at += flag_count;
    conversion.width = read_count(format);
    if (accept_character(format, '.')) conversion.precision = read_count(format);
    if (accept_character(format, 'h')) conversion.size = accept_character(format, 'h') ? 1 : 2;
    for (; *format->at && strchr("lzjt", *format->at); format->at++)
        conversion.size = sizeof(int64_t);
    conversion.specifier = *format->at;
    if (!conversion.specifier || !strchr(specifiers, conversion.specifier))
        interpreter_report_error(format->interpreter,
                                 "the format has a conversion that is not supported");
    format->at++;
    return conversion;
}

static int print_conversion(FILE *output, Format *format, Conversion conversion) {
    char specifier = conversion.specifier, text[32];
    if (specifier == '%') return fprintf(output, "%%");
    bool is_integer = strchr("diuoxX", specifier);
    snprintf(text, sizeof text, "%%%s*.*%s%c", conversion.flags, is_integer ? "ll" : "", specifier);
    int width = conversion.width, precision = conversion.precision;
    Bits bits = take_argument(format);
    if (specifier == 'c') return fprintf(output, text, width, -1, (int)bits);
    if (specifier == 's')
        return fprintf(output, text, width, precision,
                       access_string(format->interpreter, bits,
                                     precision < 0 ? UINT64_MAX : (uint64_t)precision));
    if (!is_integer) return fprintf(output, text, width, precision, bits_to_double(bits));
    if (specifier == 'd' || specifier == 'i')
        return fprintf(output, text, width, precision,
                       (long long)sign_extend((uint64_t)bits, conversion.size * 8));
    return fprintf(output, text, width, precision,
                   (unsigned long long)zero_extend((uint64_t)bits, conversion.size * 8));
}

Bits library_printf(Interpreter *interpreter, FILE *output, const Bits *arguments, int count) {
    Format format = start_format(interpreter, arguments, count);
    Bits written = 0;
    while (*format.at) {
        if (accept_character(&format, '%'))
            written +=
                print_conversion(output, &format, read_conversion(&format, "diuoxXcsfFeEgGaA%"));
        else
            written += fputc(*format.at++, output) != EOF;
    }
    return written;
}

static bool scan_conversion(const Interpreter *interpreter, Format *format, Conversion conversion) {
    union {
        long long integer;
        double wide;
        float narrow;
    } scanned = {};
    char specifier = conversion.specifier, text[32];
    bool is_integer = strchr("diuox", specifier);
    bool is_double = specifier != 'c' && conversion.size == sizeof(double);
    const char *length = is_integer ? "ll" : is_double ? "l" : "";
    snprintf(text, sizeof text, "%%%.0d%s%c", specifier == 'c' ? 0 : MAX(conversion.width, 0),
             length, specifier);
    if (fscanf(interpreter->options.input, text, &scanned) != 1) return false;
    size_t size = specifier == 'c' ? 1 : (size_t)conversion.size;
    memcpy(access_bytes(format->interpreter, take_argument(format), size, true), &scanned, size);
    return true;
}

/* A space in the format stands for any amount of white space. */
static bool scan_literal(const Interpreter *interpreter, char character) {
    int length = -1;
    char text[] = {character, '%', 'n', '\0'};
    return fscanf(interpreter->options.input, text, &length) != EOF && length >= 0;
}

Bits library_scanf(Interpreter *interpreter, const Bits *arguments, int count) {
    Format format = start_format(interpreter, arguments, count);
    Bits assigned = 0;
    for (bool matches = true; matches && *format.at;) {
        if (accept_character(&format, '%')) {
            matches = scan_conversion(interpreter, &format, read_conversion(&format, "diuoxcfega"));
            assigned += matches;
        } else {
            matches = scan_literal(interpreter, *format.at++);
        }
    }
    return assigned == 0 && feof(interpreter->options.input) ? EOF : assigned;
}
