/* Writing output so that a failure leaves no half-written file, and never overwrites an input. */
#define _GNU_SOURCE
#include "tools/driver/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/driver/status.h"

/* Devices, pipes and links such as /dev/stdout are written through, and never removed. */
static void remove_if_regular(const char *path) {
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISREG(status.st_mode)) unlink(path);
}

static bool write_all(int descriptor, const Buffer *contents) {
    for (size_t done = 0; done < contents->length;) {
        ssize_t written = write(descriptor, contents->bytes + done, contents->length - done);
        if (written < 0) return false;
        done += (size_t)written;
    }
    return true;
}

/* Emptying an old file first would make ext4 wait for the disk, for longer than most compiles take.
 * A device or a pipe has no length to set. */
static bool truncate_file(int descriptor, const Buffer *contents) {
    return ftruncate(descriptor, (off_t)contents->length) == 0 || errno == EINVAL;
}

void file_write(const char *path, const Buffer *contents, FileKind kind) {
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error like a full disk */
    if (strcmp(path, "-") == 0) {
        if (write_all(STDOUT_FILENO, contents)) return;
        fail(STATUS_ERROR, "cannot write to standard output: %s", strerror(errno));
    }
    /* Only a new file takes the new permissions, and the old program may still be running. */
    if (kind == FILE_EXECUTABLE) remove_if_regular(path);
    int descriptor = open(path, O_WRONLY | O_CREAT, kind == FILE_EXECUTABLE ? 0777 : 0666);
    if (descriptor >= 0 && write_all(descriptor, contents) && truncate_file(descriptor, contents) &&
        close(descriptor) == 0)
        return;
    int cause = errno;
    if (descriptor >= 0) remove_if_regular(path);
    fail(STATUS_ERROR, "cannot write '%s': %s", path, strerror(cause));
}

void file_read(const char *path, Buffer *contents) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    char block[BUFSIZ];
    for (size_t size; file && (size = fread(block, 1, sizeof block, file));)
        buffer_add_bytes(contents, block, size);
    if (!file || ferror(file)) fail(STATUS_ERROR, "cannot read '%s': %s", path, strerror(errno));
    fclose(file);
}

void files_protect_inputs(const Options *options) {
    struct stat output, input;
    if (!options->output || strcmp(options->output, "-") == 0) return;
    if (stat(options->output, &output) != 0 || !S_ISREG(output.st_mode)) return;
    FOR_EACH (path, options->inputs) {
        int status = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &input) : stat(path, &input);
        if (status == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino)
            fail(STATUS_ERROR, "the output '%s' would overwrite the input", options->output);
    }
    if (options->profile_path && stat(options->profile_path, &input) == 0 &&
        input.st_dev == output.st_dev && input.st_ino == output.st_ino)
        fail(STATUS_ERROR, "the output '%s' would overwrite the profile", options->output);
}

const char *file_get_installed_path(Arena *arena, const char *name) {
    char command[PATH_MAX];
    if (!realpath("/proc/self/exe", command))
        fail(STATUS_ERROR, "cannot find where weft is installed: %s", strerror(errno));
    return arena_format(arena, "%.*s/%s", (int)(strrchr(command, '/') - command), command, name);
}
