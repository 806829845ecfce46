/* Each message is composed in a buffer of its own, so that messages can be put in the order of the
 * source before any is written. */
#define _XOPEN_SOURCE 700
#include "support/diagnostics.h"

#include <locale.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

#include "support/integer.h"

/* Of a long line, only this many bytes on each side of the caret are quoted. */
enum { CONTEXT_BYTES = 100, TAB_WIDTH = 8 };

static const char BOLD[] = "\033[1m", GREEN[] = "\033[1;32m", PLAIN[] = "\033[0m";

static const struct {
    const char *label, *colour;
} SEVERITIES[] = {
    [SEVERITY_NOTE] = {"note", "\033[1;36m"},
    [SEVERITY_WARNING] = {"warning", "\033[1;35m"},
    [SEVERITY_ERROR] = {"error", "\033[1;31m"},
};

Diagnostics diagnostics_create(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    bool uses_colour = stream && isatty(fileno(stream)) && !(no_colour && *no_colour);
    return (Diagnostics){.stream = stream, .uses_colour = uses_colour};
}

static const char *get_style(const Diagnostics *diagnostics, const char *escape) {
    return diagnostics->uses_colour ? escape : "";
}

/* ---- Quoting the source ---- */

typedef struct Glyph {
    int bytes, columns;
} Glyph;

/* Writes the character at `text`, in hexadecimal if a terminal would not show it. */
static Glyph add_glyph(Buffer *out, const char *text, int available, int column) {
    if (*text == '\t') {
        int columns = TAB_WIDTH - column % TAB_WIDTH;
        buffer_format(out, "%*s", columns, "");
        return (Glyph){1, columns};
    }
    wchar_t character = 0;
    int bytes = (int)mbrtowc(&character, text, (size_t)available, &(mbstate_t){});
    if (bytes > 0 && wcwidth(character) > 0) {
        buffer_add_bytes(out, text, (size_t)bytes);
        return (Glyph){bytes, wcwidth(character)};
    }
    size_t before = out->length;
    if (bytes > 1)
        buffer_format(out, "<U+%04X>", (unsigned)character);
    else
        buffer_format(out, "<%02X>", (unsigned char)*text);
    return (Glyph){MAX(bytes, 1), (int)(out->length - before)};
}

/* Writes the text of `window`, and in `marks` what goes under it, column for column. */
static void add_marked_text(Buffer *out, Buffer *marks, const char *text, Span window, Span span) {
    for (int at = window.start, column = 0; at < window.end;) {
        Glyph glyph = add_glyph(out, text + at, window.end - at, column);
        bool has_caret = at <= span.caret && span.caret < at + glyph.bytes;
        char mark = span.start <= at && at < span.end ? '~' : ' ';
        for (int i = 0; i < glyph.columns; i++)
            buffer_add_char(marks, has_caret && i == 0 ? '^' : mark);
        at += glyph.bytes;
        column += glyph.columns;
    }
    if (span.caret >= window.end) buffer_add_char(marks, '^');
    while (marks->length && marks->bytes[marks->length - 1] == ' ') marks->length--;
}

/* Source is read as UTF-8, whatever the user's locale. Loading a locale costs more than compiling
 * a small file, so a line of plain ASCII loads none. */
static locale_t load_locale_for(const char *text, Span window) {
    for (int at = window.start; at < window.end; at++)
        if (text[at] & 0x80) return newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return (locale_t)0;
}

static void add_source_line(const Diagnostics *diagnostics, Buffer *out, Span span) {
    Source *source = diagnostics->source;
    int number = source_get_line(source, span.caret);
    Span line = source_get_line_span(source, number);
    Span window = span_between(MAX(line.start, span.caret - CONTEXT_BYTES),
                               MIN(line.end, span.caret + CONTEXT_BYTES));
    const char *ellipsis = window.start > line.start ? "..." : "";
    int margin = MAX(5, snprintf(nullptr, 0, "%d", number));

    Buffer marks = {};
    buffer_format(out, "%*d | %s", margin, number, ellipsis);
    locale_t locale = load_locale_for(source->text, window), previous = uselocale(locale);
    add_marked_text(out, &marks, source->text, window, span);
    uselocale(previous);
    if (locale) freelocale(locale);
    buffer_format(out, "%s\n%*s | %*s%s%s%s\n", window.end < line.end ? "..." : "", margin, "",
                  (int)strlen(ellipsis), "", get_style(diagnostics, GREEN), buffer_text(&marks),
                  get_style(diagnostics, PLAIN));
    buffer_free(&marks);
}

/* ---- Messages ---- */

static void add_message_prefix(const Diagnostics *diagnostics, Buffer *out, Severity severity,
                               Span span) {
    Source *source = diagnostics->source;
    buffer_add(out, get_style(diagnostics, BOLD));
    buffer_add(out, span.caret == NO_FILE.caret ? "weft" : source->path);
    if (span.caret >= 0)
        buffer_format(out, ":%d:%d", source_get_line(source, span.caret),
                      source_get_column(source, span.caret));
    buffer_format(out, ": %s%s:%s ", get_style(diagnostics, SEVERITIES[severity].colour),
                  SEVERITIES[severity].label, get_style(diagnostics, PLAIN));
}

/* Returns the buffer for a new message. One without a position sorts last. */
static Buffer *start_message(Diagnostics *diagnostics, Severity severity, Span span) {
    if (severity != SEVERITY_NOTE || !diagnostics->deferred_count)
        diagnostics->deferred[diagnostics->deferred_count++] =
            (DeferredMessage){.offset = span.caret < 0 ? INT32_MAX : span.caret};
    Buffer *out = &diagnostics->deferred[diagnostics->deferred_count - 1].text;
    add_message_prefix(diagnostics, out, severity, span);
    return out;
}

/* Counts an error or a warning, and returns whether it is to be shown. */
static bool count_diagnostic(Diagnostics *diagnostics, Severity severity) {
    bool is_error = severity == SEVERITY_ERROR;
    int count = is_error ? ++diagnostics->error_count : ++diagnostics->warning_count;
    int limit = is_error ? ERROR_LIMIT : WARNING_LIMIT;
    if (!diagnostics->stream) return false;
    if (count == limit + 1)
        buffer_format(start_message(diagnostics, severity, NO_FILE),
                      "too many %ss; the rest are not shown\n", SEVERITIES[severity].label);
    return count <= limit;
}

void diagnostics_report(Diagnostics *diagnostics, Severity severity, Span span, const char *format,
                        va_list arguments) {
    if (severity == SEVERITY_WARNING && diagnostics->hides_warnings) {
        diagnostics->is_last_hidden = true;
        return;
    }
    bool is_promoted = severity == SEVERITY_WARNING && diagnostics->warnings_are_errors;
    if (is_promoted) severity = SEVERITY_ERROR;
    bool is_note = severity == SEVERITY_NOTE;
    if (!is_note) diagnostics->is_last_hidden = !count_diagnostic(diagnostics, severity);
    if (!diagnostics->is_last_hidden) {
        Buffer *out = start_message(diagnostics, severity, span);
        buffer_add(out, is_note ? "" : get_style(diagnostics, BOLD));
        buffer_format_list(out, format, arguments);
        buffer_format(out, "%s%s\n", is_promoted ? " [-Werror]" : "",
                      get_style(diagnostics, PLAIN));
        if (span.caret >= 0 && !(is_note && span.caret == diagnostics->last_caret))
            add_source_line(diagnostics, out, span);
        diagnostics->last_caret = span.caret;
    }
    if (!diagnostics->is_deferring) diagnostics_flush(diagnostics);
}

#define DEFINE_REPORTER(name, severity)                                                            \
    void name(Diagnostics *diagnostics, Span span, const char *format, ...) {                      \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        diagnostics_report(diagnostics, severity, span, format, arguments);                        \
        va_end(arguments);                                                                         \
    }

DEFINE_REPORTER(diagnostics_error, SEVERITY_ERROR)
DEFINE_REPORTER(diagnostics_warning, SEVERITY_WARNING)
DEFINE_REPORTER(diagnostics_note, SEVERITY_NOTE)

void diagnostics_defer(Diagnostics *diagnostics) {
    diagnostics->is_deferring = true;
}

/* An insertion sort, because messages at one position must keep their order. */
static void sort_messages(DeferredMessage *messages, int count) {
    for (int sorted = 1; sorted < count; sorted++) {
        DeferredMessage message = messages[sorted];
        int at = sorted;
        for (; at > 0 && messages[at - 1].offset > message.offset; at--)
            messages[at] = messages[at - 1];
        messages[at] = message;
    }
}

void diagnostics_flush(Diagnostics *diagnostics) {
    sort_messages(diagnostics->deferred, diagnostics->deferred_count);
    for (int i = 0; i < diagnostics->deferred_count; i++) {
        Buffer *text = &diagnostics->deferred[i].text;
        fwrite(text->bytes, 1, text->length, diagnostics->stream);
        buffer_free(text);
    }
    diagnostics->deferred_count = 0;
    diagnostics->is_deferring = false;
}
