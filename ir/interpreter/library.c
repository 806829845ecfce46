/* The functions that an interpreted program may call without defining them: all of libsysy, and the
 * subset of the C library that examples and Weft's own passes use. Each checks its pointers. */
#define _POSIX_C_SOURCE 200809L

#include <errno.h>
#include <stdckdint.h>
#include <stdio.h>
#include <time.h>

#include "ir/interpreter/state.h"

/* Few of them need all three parameters. */
#define LIBRARY_FUNCTION(name)                                                                     \
    static Bits run_##name([[maybe_unused]] Interpreter *interpreter,                              \
                           [[maybe_unused]] const Bits *arguments, [[maybe_unused]] int count)

/* ---- libsysy ---- */

/* NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion): libsysy is specified by scanf. */
static Bits read_number(const Interpreter *interpreter, bool is_float) {
    int integer;
    float number;
    if (is_float)
        return fscanf(interpreter->options.input, "%a", &number) == 1 ? bits_from_float(number) : 0;
    return fscanf(interpreter->options.input, "%d", &integer) == 1 ? integer : 0;
}
/* NOLINTEND(bugprone-unchecked-string-to-number-conversion) */

static void print_number(const Interpreter *interpreter, Bits bits, bool is_float) {
    if (is_float)
        fprintf(interpreter->options.output, "%a", bits_to_float(bits));
    else
        fprintf(interpreter->options.output, "%d", (int32_t)bits);
}

static char *access_element(Interpreter *interpreter, Bits array, Bits index, bool is_write) {
    return access_bytes(interpreter, (Bits)((uint64_t)array + (uint64_t)index * sizeof(int32_t)),
                        sizeof(int32_t), is_write);
}

static Bits read_array(Interpreter *interpreter, Bits array, bool is_float) {
    Bits length = read_number(interpreter, false);
    for (Bits i = 0; i < length; i++) {
        Bits element = read_number(interpreter, is_float);
        memcpy(access_element(interpreter, array, i, true), &element, sizeof(int32_t));
    }
    return length;
}

static Bits print_array(Interpreter *interpreter, int32_t length, Bits array, bool is_float) {
    fprintf(interpreter->options.output, "%d:", length);
    for (Bits i = 0; i < length; i++) {
        Bits element = 0;
        memcpy(&element, access_element(interpreter, array, i, false), sizeof(int32_t));
        fputc(' ', interpreter->options.output);
        print_number(interpreter, element, is_float);
    }
    return fputc('\n', interpreter->options.output);
}

LIBRARY_FUNCTION(getint) {
    return read_number(interpreter, false);
}

LIBRARY_FUNCTION(getfloat) {
    return read_number(interpreter, true);
}

LIBRARY_FUNCTION(getchar) {
    return fgetc(interpreter->options.input);
}

LIBRARY_FUNCTION(getarray) {
    return read_array(interpreter, arguments[0], false);
}

LIBRARY_FUNCTION(getfarray) {
    return read_array(interpreter, arguments[0], true);
}

LIBRARY_FUNCTION(putint) {
    print_number(interpreter, arguments[0], false);
    return 0;
}

LIBRARY_FUNCTION(putfloat) {
    print_number(interpreter, arguments[0], true);
    return 0;
}

LIBRARY_FUNCTION(putchar) {
    return fputc((int)arguments[0], interpreter->options.output);
}

LIBRARY_FUNCTION(putarray) {
    return print_array(interpreter, (int32_t)arguments[0], arguments[1], false);
}

LIBRARY_FUNCTION(putfarray) {
    return print_array(interpreter, (int32_t)arguments[0], arguments[1], true);
}

static int64_t get_time_microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

LIBRARY_FUNCTION(starttime) {
    interpreter->running =
        (TimedRegion){.start_line = (int)arguments[0], .microseconds = get_time_microseconds()};
    return 0;
}

LIBRARY_FUNCTION(stoptime) {
    TimedRegion running = interpreter->running;
    if (!running.microseconds) return 0;
    TimedRegion region = {.start_line = running.start_line,
                          .stop_line = (int)arguments[0],
                          .microseconds = get_time_microseconds() - running.microseconds};
    array_push(&interpreter->arena, &interpreter->regions, region);
    interpreter->running = (TimedRegion){};
    return 0;
}

static void report_duration(const Interpreter *interpreter, int64_t microseconds) {
    int seconds = (int)(microseconds / 1000000);
    fprintf(interpreter->options.errors, ": %dH-%dM-%dS-%dus\n", seconds / 3600, seconds / 60 % 60,
            seconds % 60, (int)(microseconds % 1000000));
}

void library_report_timers(const Interpreter *interpreter) {
    if (!interpreter->regions.count) return;
    int64_t total = 0;
    FOR_EACH (region, interpreter->regions) {
        fprintf(interpreter->options.errors, "Timer@%04d-%04d", region.start_line,
                region.stop_line);
        report_duration(interpreter, region.microseconds);
        total += region.microseconds;
    }
    fputs("TOTAL", interpreter->options.errors);
    report_duration(interpreter, total);
}

/* ---- The C library ---- */

static const char *get_string(Interpreter *interpreter, Bits pointer) {
    return access_string(interpreter, pointer, UINT64_MAX);
}

LIBRARY_FUNCTION(printf) {
    return library_printf(interpreter, interpreter->options.output, arguments, count);
}

LIBRARY_FUNCTION(puts) {
    return fprintf(interpreter->options.output, "%s\n", get_string(interpreter, arguments[0]));
}

LIBRARY_FUNCTION(strlen) {
    return (Bits)strlen(get_string(interpreter, arguments[0]));
}

LIBRARY_FUNCTION(strcmp) {
    return strcmp(get_string(interpreter, arguments[0]), get_string(interpreter, arguments[1]));
}

LIBRARY_FUNCTION(memset) {
    bytes_fill(interpreter, arguments[0], arguments[1], (uint64_t)arguments[2]);
    return arguments[0];
}

LIBRARY_FUNCTION(memmove) {
    bytes_copy(interpreter, arguments[0], arguments[1], (uint64_t)arguments[2]);
    return arguments[0];
}

LIBRARY_FUNCTION(malloc) {
    return heap_allocate(interpreter, (uint64_t)arguments[0]);
}

LIBRARY_FUNCTION(calloc) {
    uint64_t size;
    if (ckd_mul(&size, (uint64_t)arguments[0], (uint64_t)arguments[1])) return 0;
    return heap_allocate(interpreter, size);
}

LIBRARY_FUNCTION(free) {
    heap_free(interpreter, arguments[0]);
    return 0;
}

LIBRARY_FUNCTION(exit) {
    interpreter_exit(interpreter, (int)arguments[0]);
}

LIBRARY_FUNCTION(atexit) {
    const Value *origin = interpreter_get_origin(interpreter, arguments[0]);
    const Function *handler = origin ? as_function(origin) : nullptr;
    if (!handler || function_is_declaration(handler) || handler->parameter_count)
        interpreter_report_error(interpreter,
                                 "atexit needs a function that is defined and has no parameters");
    array_push(&interpreter->arena, &interpreter->exit_handlers, handler);
    return 0;
}

LIBRARY_FUNCTION(abort) {
    interpreter_report_error(interpreter, "the program called abort");
}

LIBRARY_FUNCTION(errno_location) {
    if (!interpreter->errno_address) interpreter->errno_address = heap_allocate(interpreter, 4);
    return interpreter->errno_address;
}

/* Enough of <stdio.h> to write a file, such as a profile. */

static FILE **get_file(Interpreter *interpreter, Bits handle) {
    if (handle < 1 || handle > interpreter->files.count || !interpreter->files.items[handle - 1])
        interpreter_report_error(interpreter, "the stream is not a file that fopen has opened");
    return &interpreter->files.items[handle - 1];
}

LIBRARY_FUNCTION(fopen) {
    const char *path = get_string(interpreter, arguments[0]);
    const char *mode = get_string(interpreter, arguments[1]);
    errno = EACCES;
    FILE *file = interpreter->options.allows_files ? fopen(path, mode) : nullptr;
    if (!file) return 0;
    array_push(&interpreter->arena, &interpreter->files, file);
    return interpreter->files.count;
}

/* The host's buffer is separate from the program's, which the program may free. */
LIBRARY_FUNCTION(setvbuf) {
    FILE *file = *get_file(interpreter, arguments[0]);
    if (!arguments[1]) return 0;
    size_t size = (size_t)arguments[3];
    access_bytes(interpreter, arguments[1], size, true);
    return setvbuf(file, arena_allocate(&interpreter->arena, size), (int)arguments[2], size);
}

LIBRARY_FUNCTION(fprintf) {
    FILE *file = *get_file(interpreter, arguments[0]);
    return library_printf(interpreter, file, arguments + 1, count - 1);
}

LIBRARY_FUNCTION(fclose) {
    FILE **file = get_file(interpreter, arguments[0]);
    int status = fclose(*file);
    *file = nullptr;
    return status;
}

LIBRARY_FUNCTION(perror) {
    const char *cause = strerror(errno);
    fprintf(interpreter->options.errors, "%s: %s\n", get_string(interpreter, arguments[0]), cause);
    return 0;
}

void library_close_files(const Interpreter *interpreter) {
    FOR_EACH (file, interpreter->files)
        if (file) fclose(file);
}

/* The interpreted machine has no environment and no affinity mask, so no threads start. */

LIBRARY_FUNCTION(getenv) {
    return 0;
}

LIBRARY_FUNCTION(sched_getaffinity) {
    return -1;
}

const LibraryFunction *library_find(const char *name) {
    static const LibraryFunction LIBRARY[] = {
        {"getint", 0, run_getint},
        {"getfloat", 0, run_getfloat},
        {"getch", 0, run_getchar},
        {"getarray", 1, run_getarray},
        {"getfarray", 1, run_getfarray},
        {"putint", 1, run_putint},
        {"putfloat", 1, run_putfloat},
        {"putch", 1, run_putchar},
        {"putarray", 2, run_putarray},
        {"putfarray", 2, run_putfarray},
        {"putf", 1, run_printf},
        {"_sysy_starttime", 1, run_starttime},
        {"_sysy_stoptime", 1, run_stoptime},
        {"printf", 1, run_printf},
        {"scanf", 1, library_scanf},
        {"__isoc99_scanf", 1, library_scanf},
        {"getchar", 0, run_getchar},
        {"putchar", 1, run_putchar},
        {"puts", 1, run_puts},
        {"strlen", 1, run_strlen},
        {"strcmp", 2, run_strcmp},
        {"memset", 3, run_memset},
        {"memcpy", 3, run_memmove},
        {"memmove", 3, run_memmove},
        {"malloc", 1, run_malloc},
        {"calloc", 2, run_calloc},
        {"free", 1, run_free},
        {"exit", 1, run_exit},
        {"atexit", 1, run_atexit},
        {"fopen", 2, run_fopen},
        {"setvbuf", 4, run_setvbuf},
        {"fprintf", 2, run_fprintf},
        {"fclose", 1, run_fclose},
        {"perror", 1, run_perror},
        {"abort", 0, run_abort},
        {"__errno_location", 0, run_errno_location},
        {"getenv", 1, run_getenv},
        {"sched_getaffinity", 3, run_sched_getaffinity},
    };
    for (int i = 0; i < COUNT_OF(LIBRARY); i++)
        if (strcmp(LIBRARY[i].name, name) == 0) return &LIBRARY[i];
    return nullptr;
}
