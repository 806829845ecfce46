/* Errors, warnings and notes about the input, in the form that editors understand:
 *
 *     sum.sy:4:18: error: '%' takes ints, but its left operand has type 'float'
 *         4 |     putint(angle % 360);
 *           |            ~~~~~~^~~~~
 *
 * The caret and the marks around it are those of a Span. */
#pragma once

#include <stdio.h>

#include "support/buffer.h"
#include "support/source.h"

/* Diagnostics beyond these limits are counted but not shown. */
enum { ERROR_LIMIT = 20, WARNING_LIMIT = 50 };

typedef enum Severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR } Severity;

/* An error or a warning with its notes, waiting to be written. */
typedef struct DeferredMessage {
    int offset;
    Buffer text;
} DeferredMessage;

typedef struct Diagnostics {
    FILE *stream;   /* nullptr to count without showing */
    Source *source; /* what spans refer to; the reader of a file sets it */
    bool uses_colour;
    bool hides_warnings;      /* -w */
    bool warnings_are_errors; /* -Werror */
    int error_count, warning_count;
    bool is_last_hidden; /* so its notes are hidden too */
    int last_caret;
    bool is_deferring;
    int deferred_count;
    DeferredMessage deferred[ERROR_LIMIT + WARNING_LIMIT + 2];
} Diagnostics;

/* Uses colour if `stream` is a terminal, unless NO_COLOR is set. Nothing needs freeing. */
Diagnostics diagnostics_create(FILE *stream);

/* Instead of a span: a message about the whole source, "FILE: error: ...", or about no source at
 * all, "weft: error: ...". */
#define WHOLE_FILE ((Span){-1, -1, -1})
#define NO_FILE ((Span){-2, -2, -2})

[[gnu::format(printf, 3, 4)]] void diagnostics_error(Diagnostics *diagnostics, Span span,
                                                     const char *format, ...);
[[gnu::format(printf, 3, 4)]] void diagnostics_warning(Diagnostics *diagnostics, Span span,
                                                       const char *format, ...);

/* Adds to the error or warning before it. At the same caret, the line is not quoted again. */
[[gnu::format(printf, 3, 4)]] void diagnostics_note(Diagnostics *diagnostics, Span span,
                                                    const char *format, ...);

[[gnu::format(printf, 4, 0)]] void diagnostics_report(Diagnostics *diagnostics, Severity severity,
                                                      Span span, const char *format,
                                                      va_list arguments);

/* Messages between these two calls are written at the second, in the order of the source, whichever
 * phase found them first. */
void diagnostics_defer(Diagnostics *diagnostics);
void diagnostics_flush(Diagnostics *diagnostics);

/* Whether no more errors will be shown, so that the caller can stop checking. */
static inline bool diagnostics_exceed_error_limit(const Diagnostics *diagnostics) {
    return diagnostics->error_count > ERROR_LIMIT;
}
