/* Reading a profile: a sequence of records, one for each training run. Every record is checked, and
 * those whose header describes this module are summed. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "ir/profile/header.h"

/* The numbers on the line of an edge. */
enum { EXECUTIONS, LOCAL_FAILURES, GLOBAL_FAILURES, COLUMN_COUNT };

typedef struct Record {
    LineArray header;
    ARRAY(int64_t) numbers; /* COLUMN_COUNT for each edge */
} Record;

typedef struct ProfileReader {
    Arena arena;
    Source *source;
    Diagnostics *diagnostics;
    int line; /* the number of the last line read */
    ProfileHeader expected;
    int64_t *counts, *mispredictions; /* the sums: by edge, and by index in expected.blocks */
} ProfileReader;

/* ---- Records ---- */

/* The next line that is not blank, without trailing white space; nullptr at the end of the file. */
static const char *read_line(ProfileReader *reader) {
    const char *text = reader->source->text;
    while (reader->line < source_get_line_count(reader->source)) {
        Span span = source_get_line_span(reader->source, ++reader->line);
        while (span.end > span.start && isspace((uint8_t)text[span.end - 1])) span.end--;
        if (span.end > span.start)
            return arena_copy_string(&reader->arena, text + span.start,
                                     (size_t)(span.end - span.start));
    }
    return nullptr;
}

static bool has_prefix(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Returns false. An error in a last line that has no line ending is due to truncation. */
static bool report_damage(ProfileReader *reader, const char *expected) {
    if (reader->line == source_get_line_count(reader->source))
        diagnostics_error(reader->diagnostics, WHOLE_FILE,
                          "the profile is truncated; delete it and train again");
    else
        diagnostics_error(
            reader->diagnostics, WHOLE_FILE,
            "the profile is damaged: expected %s on line %d; delete it and train again", expected,
            reader->line);
    return false;
}

static bool check_version(ProfileReader *reader, const char *line) {
    if (strcmp(line, reader->expected.lines.items[VERSION_LINE]) == 0) return true;
    const char *version = has_prefix(line, PROFILE_SIGNATURE) ? strchr(line, ' ') + 1 : "";
    if (!*version || version[strspn(version, "0123456789")])
        return report_damage(reader, "the start of a record");
    diagnostics_error(reader->diagnostics, WHOLE_FILE,
                      "the profile has format %.9s, but this release reads format %d; delete it "
                      "and train again",
                      version, PROFILE_VERSION);
    return false;
}

static bool is_printable(const char *line) {
    while (*line >= ' ' && *line <= '~') line++;
    return !*line;
}

/* `line` is the first line of the record. */
static bool read_header(ProfileReader *reader, const char *line, Record *record) {
    static const char *const KEYWORDS[] = {PROFILE_SIGNATURE, "source ", "globals ", "function "};
    if (!check_version(reader, line)) return false;
    for (;; line = read_line(reader)) {
        int index = MIN(record->header.count, FIRST_FUNCTION_LINE);
        bool is_last = line && index == FIRST_FUNCTION_LINE && strcmp(line, LAST_HEADER_LINE) == 0;
        if (!is_last && !(line && has_prefix(line, KEYWORDS[index]) && is_printable(line)))
            return report_damage(reader, arena_format(&reader->arena, "'%s...'", KEYWORDS[index]));
        array_push(&reader->arena, &record->header, line);
        if (is_last) return true;
    }
}

static bool parse_counts(Arena *arena, const char *line, Record *record) {
    for (int column = 0; column < COLUMN_COUNT; column++) {
        char *end;
        long long number = strtoll(line, &end, 10);
        if (end == line || number < 0 || number > MAX_PROFILE_COUNT) return false;
        array_push(arena, &record->numbers, number);
        line = end;
    }
    return !*line;
}

static bool read_record(ProfileReader *reader, const char *line, Record *record) {
    if (!read_header(reader, line, record)) return false;
    while (!(line = read_line(reader)) || !has_prefix(line, "end "))
        if (!line || !parse_counts(&reader->arena, line, record))
            return report_damage(reader, "three counts");
    uint64_t checksum = profile_hash_lines(record->header);
    FOR_EACH (number, record->numbers) checksum = fnv_add_word(checksum, (uint64_t)number);
    return strcmp(line, arena_format(&reader->arena, "end %016" PRIx64, checksum)) == 0 ||
           report_damage(reader, "the checksum of the lines before it");
}

/* ---- Matching records to the module ---- */

/* The index of the first expected line that differs from the record's, or -1. The name of the
 * source file may differ. Both headers end with the same line, which occurs nowhere else. */
static int find_mismatch(const ProfileReader *reader, const Record *record) {
    LineArray expected = reader->expected.lines;
    for (int i = GLOBALS_LINE; i < expected.count; i++)
        if (strcmp(expected.items[i], record->header.items[i]) != 0) return i;
    return -1;
}

static const char *describe_mismatch(ProfileReader *reader, const Record *record, int index) {
    Arena *arena = &reader->arena;
    LineArray expected = reader->expected.lines;
    const char *source = record->header.items[SOURCE_LINE];
    if (strcmp(source, expected.items[SOURCE_LINE]) != 0)
        return arena_format(arena, "is of another program, %s", strchr(source, ' ') + 1);
    if (index == GLOBALS_LINE) return "is stale: the globals have changed since the training run";
    if (index == expected.count - 1)
        return "is stale: a function has been removed since the training run";
    return arena_format(arena, "is stale: function %s has changed or moved since the training run",
                        strchr(expected.items[index], '"'));
}

/* A real predictor combines several, so a branch is charged the failures of the best: local
 * history, global history, or always its most frequent edge. */
static void add_record(ProfileReader *reader, const Record *record) {
    int edge = 0;
    FOR_EACH (block, reader->expected.blocks) {
        int64_t sums[COLUMN_COUNT] = {}, max_count = 0;
        for (int i = 0; i < block->successors.count; i++, edge++) {
            const int64_t *numbers = &record->numbers.items[edge * COLUMN_COUNT];
            for (int column = 0; column < COLUMN_COUNT; column++)
                sums[column] = profile_add_counts(sums[column], numbers[column]);
            max_count = MAX(max_count, numbers[EXECUTIONS]);
            reader->counts[edge] = profile_add_counts(reader->counts[edge], numbers[EXECUTIONS]);
        }
        int64_t failures =
            MIN(MIN(sums[LOCAL_FAILURES], sums[GLOBAL_FAILURES]), sums[EXECUTIONS] - max_count);
        reader->mispredictions[block_index] =
            profile_add_counts(reader->mispredictions[block_index], failures);
    }
}

static bool sum_records(ProfileReader *reader) {
    const char *line = read_line(reader), *failure = line ? "" : "is empty";
    if (line && !has_prefix(line, PROFILE_SIGNATURE) &&
        !has_prefix(PROFILE_SIGNATURE, reader->source->text)) {
        bool is_utf16 = has_prefix(line, "\xff\xfe") || has_prefix(line, "\xfe\xff");
        diagnostics_error(reader->diagnostics, WHOLE_FILE, "%s",
                          is_utf16 ? "this file is encoded as UTF-16; save it as UTF-8"
                                   : "this is not a profile that -fprofile-generate wrote");
        return false;
    }
    for (; line; line = read_line(reader)) {
        Record record = {};
        if (!read_record(reader, line, &record)) return false;
        int mismatch = find_mismatch(reader, &record);
        if (mismatch >= 0) {
            if (failure) failure = describe_mismatch(reader, &record, mismatch);
            continue;
        }
        if (record.numbers.count != reader->expected.edge_count * COLUMN_COUNT)
            return report_damage(reader, "the end of one line for each edge");
        add_record(reader, &record);
        failure = nullptr;
    }
    if (failure)
        diagnostics_error(reader->diagnostics, WHOLE_FILE,
                          "the profile %s; train again with -fprofile-generate", failure);
    return !failure;
}

bool module_apply_profile(Module *module, Source *profile, Diagnostics *diagnostics) {
    ProfileReader reader = {.source = profile, .diagnostics = diagnostics};
    reader.expected = profile_header_create(&reader.arena, module);
    reader.counts = NEW_ARRAY(&reader.arena, int64_t, reader.expected.edge_count);
    reader.mispredictions = NEW_ARRAY(&reader.arena, int64_t, reader.expected.blocks.count);
    diagnostics->source = profile;
    bool is_valid = sum_records(&reader);
    const int64_t *counts = reader.counts;
    for (int i = 0; is_valid && i < reader.expected.blocks.count; i++) {
        Block *block = reader.expected.blocks.items[i];
        block_set_profile(block, counts, reader.mispredictions[i]);
        if (block->profile) block->last->flags &= ~WEIGHT_FLAGS; /* it overrides a hint */
        counts += block->successors.count;
    }
    arena_free(&reader.arena);
    return is_valid;
}
