/* The main function of a batch: many programs linked into one executable, so that the linker and
 * QEMU start only once.
 *
 *     batch TIMEOUT INPUT...
 *
 * Each program runs in a process of its own, reading its own input. Its output is followed by
 * "<exit STATUS>", in which a negative status is the signal that ended it. */
#define _POSIX_C_SOURCE 200809L

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

typedef int Program(void);
extern Program *const batch_programs[];

static void run_child(Program *program, const char *input, int timeout) {
    /* CPU time, so that a busy machine does not look like an infinite loop. The alarm ends a
     * program whose threads deadlock. */
    setrlimit(RLIMIT_CPU, &(struct rlimit){.rlim_cur = timeout, .rlim_max = timeout + 1});
    alarm(timeout * 20);
    if (!freopen(input, "r", stdin)) abort();
    exit(program());
}

/* QEMU translates code as it first runs, and a child inherits what its parent has translated. */
static void warm_up_library(void) {
    char text[64];
    int integer;
    float real;
    snprintf(text, sizeof text, "%d %a %f", -12, 0.3, 0.3);
    if (sscanf(text, "%d %a", &integer, &real) != 2) abort(); /* NOLINT(bugprone-unchecked-*) */
}

int main(int count, char **arguments) {
    warm_up_library();
    int timeout = (int)strtol(arguments[1], NULL, 10);
    for (int i = 2; i < count; i++) {
        pid_t child = fork();
        if (child == 0) run_child(batch_programs[i - 2], arguments[i], timeout);
        int status;
        if (child < 0 || waitpid(child, &status, 0) < 0) return EXIT_FAILURE;
        printf("<exit %d>", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
