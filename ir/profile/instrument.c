/* Edge profiling: every edge of a branch or a switch calls a function that counts it.
 *
 *     if (c) a(); else b();    =>    if (c) { count(6, 6); a(); } else { count(6, 7); b(); }
 *
 * Counts alone do not tell a branch that alternates from one that is random, so that function also
 * simulates two two-level branch predictors (Yeh and Patt, "Two-Level Adaptive Training Branch
 * Prediction", 1991): one indexed by the history of the branch, and one by that of all branches.
 *
 * The run-time code is linked into the module, so the program needs only the C library. */
#include <inttypes.h>

#include "ir/builder.h"
#include "ir/linker.h"
#include "ir/profile/header.h"
#include "ir/text/quoting.h"
#include "ir/text/reader.h"

/* Three 64-bit numbers in decimal, each with a separator. */
enum { MAX_COUNT_LINE_BYTES = 3 * 21 };

/* An element of `counters` is, for one edge: its count; how often the local predictor, and the
 * global one, failed to predict it; and for the first edge of a branch, the local history.
 *
 * A predictor entry is twice the predicted edge, plus 1 if the last prediction was correct. It
 * changes its prediction after two failures in a row. */
static const char COUNTING_CODE[] =
    "@weft.profile.predictors = internal global [1048576 x i32] zeroinitializer\n"
    "@weft.profile.history = internal global i64 0\n"

    "define internal void @weft.profile.predict(ptr %history, i64 %shift, i32 %branch, i32 %edge,\n"
    "                                           ptr %failures) {\n"
    "  %old = load i64, ptr %history\n"
    "  %shifted = shl i64 %old, %shift\n"
    "  %outcome = zext i32 %edge to i64\n"
    "  %new = xor i64 %shifted, %outcome\n"
    "  store i64 %new, ptr %history\n"
    "  %recent = trunc i64 %old to i32\n"
    "  %salt = mul i32 %branch, 625341585\n"
    "  %key = xor i32 %recent, %salt\n"
    "  %hash = mul i32 %key, -1640531535\n"
    "  %index = lshr i32 %hash, 12\n"
    "  %entry = getelementptr i32, ptr @weft.profile.predictors, i32 %index\n"
    "  %state = load i32, ptr %entry\n"
    "  %predicted = lshr i32 %state, 1\n"
    "  %failed = icmp ne i32 %predicted, %edge\n"
    "  %weak = shl i32 %edge, 1\n"
    "  %strong = or i32 %weak, 1\n"
    "  %weakened = and i32 %state, -2\n"
    "  %was_weak = icmp eq i32 %state, %weakened\n"
    "  %after_failure = select i1 %was_weak, i32 %weak, i32 %weakened\n"
    "  %next = select i1 %failed, i32 %after_failure, i32 %strong\n"
    "  store i32 %next, ptr %entry\n"
    "  %increment = zext i1 %failed to i64\n"
    "  %count = load i64, ptr %failures\n"
    "  %sum = add i64 %count, %increment\n"
    "  store i64 %sum, ptr %failures\n"
    "  ret void\n"
    "}\n"

    "define internal void @weft.profile.count(i32 %branch, i32 %edge) {\n"
    "  %counter = getelementptr [4 x i64], ptr @weft.profile.counters, i32 %edge\n"
    "  %count = load i64, ptr %counter\n"
    "  %sum = add i64 %count, 1\n"
    "  store i64 %sum, ptr %counter\n"
    "  %history = getelementptr [4 x i64], ptr @weft.profile.counters, i32 %branch, i32 3\n"
    "  %local = getelementptr i64, ptr %counter, i32 1\n"
    "  call void @weft.profile.predict(ptr %history, i64 3, i32 %branch, i32 %edge, ptr %local)\n"
    "  %global = getelementptr i64, ptr %counter, i32 2\n"
    "  call void @weft.profile.predict(ptr @weft.profile.history, i64 2, i32 %branch, i32 %edge,\n"
    "                                  ptr %global)\n"
    "  ret void\n"
    "}\n";

/* The stream's buffer holds a whole record, which is therefore appended in one write: runs that
 * exit at the same time do not interleave. */
static const char WRITING_CODE[] =
    "@weft.profile.is_started = internal global i1 false\n"
    "declare i32 @atexit(ptr)\n"
    "declare ptr @fopen(ptr, ptr)\n"
    "declare i32 @setvbuf(ptr, ptr, i32, i64)\n"
    "declare i32 @fprintf(ptr, ptr, ...)\n"
    "declare i32 @fclose(ptr)\n"
    "declare void @perror(ptr)\n"

    "define internal void @weft.profile.start() {\n"
    "  %is_started = load i1, ptr @weft.profile.is_started\n"
    "  br i1 %is_started, label %done, label %register\n"
    "register:\n"
    "  store i1 true, ptr @weft.profile.is_started\n"
    "  %status = call i32 @atexit(ptr @weft.profile.write)\n"
    "  br label %done\n"
    "done:\n"
    "  ret void\n"
    "}\n"

    "define internal void @weft.profile.write() {\n"
    "  %file = call ptr @fopen(ptr @weft.profile.path, ptr @weft.profile.mode)\n"
    "  %is_open = icmp ne ptr %file, null\n"
    "  br i1 %is_open, label %header, label %error\n"
    "header:\n"
    "  %size = load i64, ptr @weft.profile.buffer_size\n"
    "  call i32 @setvbuf(ptr %file, ptr @weft.profile.buffer, i32 0, i64 %size)\n"
    "  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @weft.profile.header_format,\n"
    "                                    ptr @weft.profile.header)\n"
    "  %header_hash = load i64, ptr @weft.profile.header_hash\n"
    "  %prime = load i64, ptr @weft.profile.prime\n"
    "  %edge_count = load i64, ptr @weft.profile.edge_count\n"
    "  br label %test\n"
    "test:\n"
    "  %edge = phi i64 [0, %header], [%next_edge, %line]\n"
    "  %checksum = phi i64 [%header_hash, %header], [%hash3, %line]\n"
    "  %has_edge = icmp slt i64 %edge, %edge_count\n"
    "  br i1 %has_edge, label %line, label %end\n"
    "line:\n"
    "  %counter = getelementptr [4 x i64], ptr @weft.profile.counters, i64 %edge\n"
    "  %count = load i64, ptr %counter\n"
    "  %local_counter = getelementptr i64, ptr %counter, i32 1\n"
    "  %local = load i64, ptr %local_counter\n"
    "  %global_counter = getelementptr i64, ptr %counter, i32 2\n"
    "  %global = load i64, ptr %global_counter\n"
    "  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @weft.profile.line_format, i64 %count,\n"
    "                                    i64 %local, i64 %global)\n"
    "  %mixed1 = xor i64 %checksum, %count\n"
    "  %hash1 = mul i64 %mixed1, %prime\n"
    "  %mixed2 = xor i64 %hash1, %local\n"
    "  %hash2 = mul i64 %mixed2, %prime\n"
    "  %mixed3 = xor i64 %hash2, %global\n"
    "  %hash3 = mul i64 %mixed3, %prime\n"
    "  %next_edge = add i64 %edge, 1\n"
    "  br label %test\n"
    "end:\n"
    "  call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @weft.profile.end_format, i64 %checksum)\n"
    "  %status = call i32 @fclose(ptr %file)\n"
    "  %is_written = icmp eq i32 %status, 0\n"
    "  br i1 %is_written, label %done, label %error\n"
    "error:\n"
    "  call void @perror(ptr @weft.profile.error)\n"
    "  br label %done\n"
    "done:\n"
    "  ret void\n"
    "}\n";

static void define_string(Buffer *code, const char *name, const char *text) {
    buffer_format(code, "@weft.profile.%s = private constant [%zu x i8] c\"", name,
                  strlen(text) + 1);
    string_print(code, text);
    buffer_add(code, "\\00\"\n");
}

static void define_number(Buffer *code, const char *name, uint64_t number) {
    buffer_format(code, "@weft.profile.%s = private constant i64 %" PRId64 "\n", name,
                  (int64_t)number);
}

static void define_data(Arena *arena, Buffer *code, const ProfileHeader *header, const char *path) {
    Buffer text = {};
    FOR_EACH (line, header->lines) buffer_format(&text, "%s\n", line);
    size_t buffer_size = text.length + ((size_t)header->edge_count + 1) * MAX_COUNT_LINE_BYTES;
    buffer_size = MAX(buffer_size, BUFSIZ); /* glibc bypasses a very small buffer */
    define_string(code, "header", buffer_text(&text));
    buffer_free(&text);
    define_string(code, "path", path);
    define_string(code, "mode", "a");
    define_string(code, "error", arena_format(arena, "weft: cannot write the profile '%s'", path));
    define_string(code, "header_format", "%s");
    define_string(code, "line_format", "%llu %llu %llu\n");
    define_string(code, "end_format", "end %016llx\n");
    define_number(code, "header_hash", profile_hash_lines(header->lines));
    define_number(code, "prime", FNV_PRIME);
    define_number(code, "edge_count", (uint64_t)header->edge_count);
    define_number(code, "buffer_size", buffer_size);
    buffer_format(code,
                  "@weft.profile.buffer = internal global [%zu x i8] zeroinitializer\n"
                  "@weft.profile.counters = internal global [%d x [4 x i64]] zeroinitializer\n",
                  buffer_size, MAX(header->edge_count, 1));
}

static bool link_runtime(Arena *arena, Module *module, const ProfileHeader *header,
                         const char *path, Diagnostics *diagnostics) {
    Buffer code = {};
    buffer_add(&code, "; Weft IR, format 2\n");
    define_data(arena, &code, header, path);
    buffer_add(&code, COUNTING_CODE);
    buffer_add(&code, WRITING_CODE);
    Source source;
    source_from_text(&source, "<profile runtime>", code.bytes, code.length);
    buffer_free(&code);
    diagnostics->source = &source;
    Module *runtime = module_read_text(&source, diagnostics);
    bool is_linked = runtime && module_link(module, runtime, diagnostics);
    if (runtime) module_free(runtime);
    diagnostics->source = nullptr;
    source_free(&source);
    return is_linked;
}

static void count_edges(Module *module, BlockArray blocks) {
    Function *count = as_function(module_find_symbol(module, "weft.profile.count"));
    int edge = 0;
    FOR_EACH (block, blocks) {
        Value *branch = constant_i32(module, edge);
        for (int i = 0; i < block->successors.count; i++) {
            Builder builder = builder_before(block_split_edge(block, i, "count")->last);
            build_call(&builder, count, (Value *[]){branch, constant_i32(module, edge++)}, 2);
        }
    }
}

/* The IR has no global constructors, so each entry point of the module starts the runtime. */
static void start_at_entry_points(Module *module, const Function *last_function) {
    Function *start = as_function(module_find_symbol(module, "weft.profile.start"));
    FOR_EACH_FUNCTION (function, module) {
        if (function->entry && function_has_unknown_callers(function)) {
            Instr *first = function->entry->first;
            while (first->opcode == OP_ALLOCA) first = first->next;
            Builder builder = builder_before(first);
            build_call(&builder, start, nullptr, 0);
        }
        if (function == last_function) break;
    }
}

static bool is_instrumented(const Module *module) {
    static const char PREFIX[] = "weft.profile.";
    FOR_EACH_GLOBAL (global, module)
        if (strncmp(global->value.name, PREFIX, strlen(PREFIX)) == 0) return true;
    FOR_EACH_FUNCTION (function, module)
        if (strncmp(function->value.name, PREFIX, strlen(PREFIX)) == 0) return true;
    return false;
}

bool module_instrument(Module *module, const char *path, Diagnostics *diagnostics) {
    if (is_instrumented(module)) {
        diagnostics_error(diagnostics, NO_FILE, "the input is already instrumented for a profile");
        return false;
    }
    const Function *last_function = module->last_function;
    if (!last_function) return true;
    Arena arena = {};
    ProfileHeader header = profile_header_create(&arena, module);
    bool is_linked = link_runtime(&arena, module, &header, path, diagnostics);
    if (is_linked) {
        count_edges(module, header.blocks);
        start_at_entry_points(module, last_function);
    }
    arena_free(&arena);
    return is_linked;
}
