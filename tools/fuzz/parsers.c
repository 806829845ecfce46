/* libFuzzer's entry point for the parsers; `make fuzz-parsers` builds and runs it.
 *
 * Whatever the bytes, a parser must report an error or else give valid IR, and must not crash, hang
 * or leak. $WEFT_PARSER says which parser gets them. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "frontend/frontend.h"
#include "ir/binary/binary.h"
#include "ir/binary/format.h"
#include "ir/text/printer.h"
#include "ir/text/reader.h"
#include "ir/verifier.h"
#include "support/fatal.h"

typedef Module *Parser(Source *source, Diagnostics *diagnostics);

static Parser *selected_parser;
/* Messages are still written, because that code must not crash either. */
static FILE *null_stream;

int LLVMFuzzerInitialize(int *count, char ***arguments) {
    (void)count, (void)arguments;
    const char *name = getenv("WEFT_PARSER");
    selected_parser = frontend_compile;
    if (name && strcmp(name, "ll") == 0) selected_parser = module_read_text;
    if (name && strcmp(name, "wir") == 0) selected_parser = module_read_binary;
    null_stream = fopen("/dev/null", "w");
    return 0;
}

static Module *parse_text(Parser *parser, const char *text, size_t length, FILE *messages) {
    Source source;
    source_from_text(&source, "input", text, length);
    Diagnostics diagnostics = diagnostics_create(messages);
    diagnostics.source = &source;
    Module *module = parser(&source, &diagnostics);
    if (!module == !diagnostics.error_count)
        internal_error("a parser must return a module if and only if it reports no error");
    source_free(&source);
    return module;
}

/* The IR verifies, and what is printed of it can be read again. */
static void check_round_trip(Module *module) {
    Buffer text = {};
    if (!module_verify(module, &text)) internal_error("invalid IR\n%s", buffer_text(&text));
    module_print(&text, module);
    Module *copy = parse_text(module_read_text, buffer_text(&text), text.length, stderr);
    if (!copy) internal_error("the printed IR cannot be read");
    module_free(copy);
    buffer_free(&text);
}

/* Without this, the binary reader would reject every mutation before parsing it. */
static void fix_checksum(Buffer *file) {
    if (file->length < WORD_SIZE) return;
    file->length -= WORD_SIZE;
    uint32_t checksum = binary_compute_checksum(file->bytes, file->length);
    for (int byte = 0; byte < WORD_SIZE; byte++)
        buffer_add_char(file, (char)(checksum >> 8 * byte));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Buffer file = {};
    buffer_add_bytes(&file, bytes, length);
    if (selected_parser == module_read_binary) fix_checksum(&file);
    Module *module = parse_text(selected_parser, buffer_text(&file), file.length, null_stream);
    buffer_free(&file);
    if (module) {
        check_round_trip(module);
        module_free(module);
    }
    return 0;
}
