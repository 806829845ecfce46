/* Ending the command with a message. */
#include "tools/driver/status.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void fail(int status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("weft: error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs(status == STATUS_USAGE ? "\nTry 'weft --help'.\n" : "\n", stderr);
    va_end(arguments);
    exit(status);
}
