/* The files that the command writes, and those installed beside it. A function here that cannot do
 * its job prints an error and exits. */
#pragma once

#include "tools/driver/options.h"

typedef enum FileKind { FILE_DATA, FILE_EXECUTABLE } FileKind;

/* "-" is standard output. A file that could not be written whole is removed. */
void file_write(const char *path, const Buffer *contents, FileKind kind);

/* Appends all of a file that the command made or was installed with; "-" is standard input. */
void file_read(const char *path, Buffer *contents);

/* Rejects an output that is one of the inputs, by whatever name. */
void files_protect_inputs(const Options *options);

/* The path of something kept in the same directory as the executable, wherever that is linked from.
 */
const char *file_get_installed_path(Arena *arena, const char *name);
