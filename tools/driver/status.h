/* The command's exit statuses, and the exit for an error that has no source location. */
#pragma once

enum { STATUS_SUCCESS, STATUS_ERROR, STATUS_USAGE };

/* Prints "weft: error: ..." and exits with `status`. */
[[noreturn]] void fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
