/* Input files, read whole into memory, and positions in them.
 *
 * A position is a byte offset. Lines and columns are computed on demand. */
#pragma once

#include "support/array.h"

enum { SOURCE_SIZE_LIMIT = 128 << 20 };

typedef struct Source {
    Arena arena;
    const char *path; /* as messages show it */
    /* Without a leading UTF-8 byte-order mark. It may hold zero bytes, and one more follows it. */
    const char *text;
    int length;
    char *storage;
    IntArray line_starts; /* empty until first needed */
    int recent_line;      /* the last result of source_get_line, which is usually near the next */
} Source;

/* The bytes from `start` up to `end`, and the one among them that a message points at. */
typedef struct Span {
    int start, end, caret;
} Span;

static inline Span span_between(int start, int end) {
    return (Span){start, end, start};
}

/* Reads a file, or standard input if `path` is "-". Returns nullptr, or the reason for the
 * failure, which can follow "cannot read FILE: ". Either way, source_free must follow. */
const char *source_read(Source *source, const char *path);

/* A source that holds a copy of `text`, which is at most SOURCE_SIZE_LIMIT bytes long. */
void source_from_text(Source *source, const char *path, const char *text, size_t length);

void source_free(Source *source);

/* Both count from 1, and columns count bytes. LF, CRLF and CR each end a line. */
int source_get_line(Source *source, int offset);
int source_get_column(Source *source, int offset);

int source_get_line_count(Source *source);

/* The text of a line, without its ending. */
Span source_get_line_span(Source *source, int line);
