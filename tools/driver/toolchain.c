/* GCC works in a temporary directory, which is removed at exit or on an interrupt. Only a complete
 * file is copied to the output. */
#define _GNU_SOURCE
#include "tools/driver/toolchain.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tools/driver/files.h"
#include "tools/driver/status.h"

typedef ARRAY(const char *) Command;

static bool host_is(const char *target) {
    struct utsname host;
    return uname(&host) == 0 && strcmp(host.machine, target) == 0;
}

static bool host_can_run(const char *target) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2")) return false;
#endif
    return host_is(target);
}

[[noreturn]] static void fail_to_start(const char *program, int cause, const char *packages) {
    if (cause != ENOENT) fail(STATUS_ERROR, "cannot run %s: %s", program, strerror(cause));
    fail(STATUS_ERROR, "cannot find %s; on Debian or Ubuntu, run: sudo apt-get install %s", program,
         packages);
}

static const char *get_compiler_packages(const char *target) {
    if (host_is(target)) return "gcc libc6-dev";
    return strcmp(target, "riscv64") == 0 ? "gcc-riscv64-linux-gnu libc6-dev-riscv64-cross"
                                          : "gcc-x86-64-linux-gnu libc6-dev-amd64-cross";
}

/* The build compiles the runtime for each target whose compiler it finds. Plain `make` does not
 * need a cross compiler, though, so the source is there too. */
static void add_runtime_library(Arena *arena, Command *command, const char *target) {
    const char *archive =
        file_get_installed_path(arena, arena_format(arena, "runtime/%s/libsysy.a", target));
    if (access(archive, R_OK) == 0) {
        array_push(arena, command, archive);
        return;
    }
    const char *source = file_get_installed_path(arena, "runtime/sylib.c");
    if (access(source, R_OK) != 0)
        fail(STATUS_ERROR,
             "cannot link without the runtime library, '%s'; -S and -c do not need it", archive);
    array_push(arena, command, source);
    array_push(arena, command, file_get_installed_path(arena, "runtime/start.c"));
}

static Command build_gcc_command(Arena *arena, const Options *options) {
    const char *target = options->target;
    Command command = {};
    array_push(arena, &command,
               host_is(target) ? "gcc" : arena_format(arena, "%s-linux-gnu-gcc", target));
    if (options->architecture)
        array_push(arena, &command, arena_format(arena, "-march=%s", options->architecture));
    return command;
}

static void add_words(Arena *arena, Command *command, const char *const *words) {
    for (; *words; words++) array_push(arena, command, *words);
}

static void run_gcc(Arena *arena, const char *target, Command command) {
    array_push(arena, &command, nullptr);
    const char *gcc = command.items[0];
    pid_t child;
    int status,
        cause = posix_spawnp(&child, gcc, nullptr, nullptr, (char **)command.items, environ);
    if (cause) fail_to_start(gcc, cause, get_compiler_packages(target));
    if (waitpid(child, &status, 0) < 0 || status != 0)
        fail(STATUS_ERROR, "%s could not assemble and link the program", gcc);
}

typedef struct TemporaryFiles {
    char *directory, *assembly, *output_path;
} TemporaryFiles;

/* Static for the sake of the handlers that remove the files, which cannot be passed anything. */
static TemporaryFiles temporary;

static void remove_temporary_files(void) {
    if (!temporary.directory) return;
    unlink(temporary.assembly);
    unlink(temporary.output_path);
    rmdir(temporary.directory);
    temporary.directory = nullptr;
}

static void stop_on_signal(int number) {
    remove_temporary_files(); /* NOLINT(bugprone-signal-handler): unlink and rmdir are safe */
    signal(number, SIG_DFL);
    raise(number);
}

static void create_temporary_directory(Arena *arena) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = P_tmpdir;
    char *directory =
        mkdtemp(arena_format(arena, "%s%s/weft-XXXXXX", *parent == '/' ? "" : "./", parent));
    if (!directory)
        fail(STATUS_ERROR, "cannot create a directory in '%s': %s", parent, strerror(errno));
    temporary.assembly = arena_format(arena, "%s/program.s", directory);
    temporary.output_path = arena_format(arena, "%s/program", directory);
    temporary.directory = directory;
    atexit(remove_temporary_files);
    signal(SIGINT, stop_on_signal);
    signal(SIGTERM, stop_on_signal);
}

static void build_temporary_output(Arena *arena, const Options *options, const Buffer *assembly) {
    create_temporary_directory(arena);
    file_write(temporary.assembly, assembly, FILE_DATA);
    Command command = build_gcc_command(arena, options);
    add_words(arena, &command,
              (const char *[]){temporary.assembly, "-o", temporary.output_path, nullptr});
    if (options->output_kind == OUTPUT_OBJECT) {
        array_push(arena, &command, "-c");
    } else {
        /* The judge links all of libsysy, and a weak reference alone would pull in none of it. */
        add_words(arena, &command,
                  (const char *[]){"-static", "-O2", "-Wl,--undefined=putf", nullptr});
        array_push(arena, &command, "-Wl,--wrap=main"); /* see runtime/start.c */
        add_runtime_library(arena, &command, options->target);
        array_push(arena, &command, "-lm");
    }
    run_gcc(arena, options->target, command);
}

void toolchain_build(Arena *arena, const Options *options, const Buffer *assembly) {
    build_temporary_output(arena, options, assembly);
    Buffer output_path = {};
    file_read(temporary.output_path, &output_path);
    remove_temporary_files();
    file_write(options->output, &output_path,
               options->output_kind == OUTPUT_OBJECT ? FILE_DATA : FILE_EXECUTABLE);
    buffer_free(&output_path);
}

void toolchain_run(Arena *arena, const Options *options, const Buffer *assembly) {
    build_temporary_output(arena, options, assembly);
    /* An open file outlives its name, so nothing is left behind however the program ends. */
    const char *program =
        arena_format(arena, "/proc/self/fd/%d", open(temporary.output_path, O_RDONLY));
    remove_temporary_files();

    Command command = {};
    if (!host_can_run(options->target))
        array_push(arena, &command, arena_format(arena, "qemu-%s", options->target));
    if (command.count && strcmp(options->target, "x86_64") == 0)
        add_words(arena, &command, (const char *[]){"-cpu", "max", nullptr});
    array_push(arena, &command, program);
    array_push(arena, &command, nullptr);
    execvp(command.items[0], (char **)command.items);
    fail_to_start(command.items[0], errno, "qemu-user");
}
