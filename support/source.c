/* Reading a file, and finding the line of an offset by a binary search of where lines start. */
#include "support/source.h"

#include <errno.h>
#include <stdio.h>

#include "support/buffer.h"
#include "support/fatal.h"

enum { READ_SIZE = 64 << 10 };

/* Takes ownership of the memory of `contents`. */
static void initialise_source(Source *source, const char *path, Buffer *contents) {
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    const char *text = buffer_text(contents);
    size_t skipped = strncmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    *source = (Source){.text = text + skipped,
                       .length = (int)(contents->length - skipped),
                       .storage = contents->bytes,
                       .recent_line = 1};
    source->path = arena_copy_string(&source->arena, path, strlen(path));
}

/* A pipe or a device does not know its size, so the limit is checked as the bytes arrive. */
static const char *read_contents(FILE *file, Buffer *contents) {
    while (!feof(file)) {
        if (contents->capacity - contents->length <= READ_SIZE) buffer_grow(contents, READ_SIZE);
        contents->length += fread(contents->bytes + contents->length, 1, READ_SIZE, file);
        if (ferror(file)) return strerror(errno);
        if (contents->length > SOURCE_SIZE_LIMIT) return "it is larger than the limit of 128 MiB";
    }
    return nullptr;
}

const char *source_read(Source *source, const char *path) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(path);
    bool is_standard_input = strcmp(path, "-") == 0;
    FILE *file = is_standard_input ? stdin : fopen(path, "rb");
    Buffer contents = {};
    const char *failure = file ? read_contents(file, &contents) : strerror(errno);
    if (file && !is_standard_input) fclose(file);
    initialise_source(source, is_standard_input ? "<stdin>" : path, &contents);
    return failure;
}

void source_from_text(Source *source, const char *path, const char *text, size_t length) {
    REQUIRE_NON_NULL(source);
    REQUIRE_NON_NULL(path);
    if (length > SOURCE_SIZE_LIMIT)
        argument_error(__func__, "'length' is %zu, above the limit of %d", length,
                       SOURCE_SIZE_LIMIT);
    Buffer contents = {};
    buffer_add_bytes(&contents, text, length);
    initialise_source(source, path, &contents);
}

void source_free(Source *source) {
    buffer_free(&(Buffer){.bytes = source->storage});
    arena_free(&source->arena);
}

static void compute_line_starts(Source *source) {
    array_push(&source->arena, &source->line_starts, 0);
    const char *text = source->text;
    for (int offset = 0, length = source->length; offset < length; offset++) {
        if (text[offset] == '\n' || (text[offset] == '\r' && text[offset + 1] != '\n'))
            array_push(&source->arena, &source->line_starts, offset + 1);
    }
}

int source_get_line_count(Source *source) {
    if (!source->line_starts.count) compute_line_starts(source);
    return source->line_starts.count;
}

int source_get_line(Source *source, int offset) {
    int low = 1, high = source_get_line_count(source), recent = source->recent_line;
    const int *starts = source->line_starts.items;
    if (starts[recent - 1] <= offset) low = recent;
    if (recent + 2 < high && offset < starts[recent + 2]) high = recent + 2;
    while (low < high) {
        int middle = (low + high) / 2;
        if (offset < starts[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return source->recent_line = low;
}

int source_get_column(Source *source, int offset) {
    int line = source_get_line(source, offset);
    return offset - source->line_starts.items[line - 1] + 1;
}

Span source_get_line_span(Source *source, int line) {
    bool is_last = line == source_get_line_count(source);
    int start = source->line_starts.items[line - 1];
    int end = is_last ? source->length : source->line_starts.items[line];
    while (end > start && (source->text[end - 1] == '\n' || source->text[end - 1] == '\r')) end--;
    return span_between(start, end);
}
