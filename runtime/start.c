/* The start of an executable that Weft links. The linker's --wrap=main makes the C library call
 * __wrap_main instead of the program's own `main`, which it renames to __real_main. */
#define _GNU_SOURCE

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

enum {
    MIN_STACK_BYTES = 16 << 20, /* what the contest's board gives a program */
    UNLIMITED_STACK_BYTES = 1 << 30,
    GUARD_BYTES = 1 << 20, /* what Linux leaves below its own stack */
};

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names */
int __real_main(int argument_count, char **arguments, char **environment);
int __wrap_main(int argument_count, char **arguments, char **environment);

/* makecontext can pass only ints to a function. */
static struct {
    int argument_count;
    char **arguments, **environment;
} main_call;

static void run_main(void) {
    exit(__real_main(main_call.argument_count, main_call.arguments, main_call.environment));
}

static void check_processor(const char *program) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2"))
        return;
    fprintf(stderr, "%s: this program needs a processor with AVX2, BMI1 and BMI2 (x86-64-v3)\n",
            program);
    exit(EXIT_FAILURE);
#else
    (void)program;
#endif
}

/* `ulimit -s` can enlarge the stack, but not shrink it. */
static size_t get_stack_size(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_STACK, &limit) != 0) return MIN_STACK_BYTES;
    if (limit.rlim_cur == RLIM_INFINITY) return UNLIMITED_STACK_BYTES;
    return limit.rlim_cur > MIN_STACK_BYTES ? limit.rlim_cur : MIN_STACK_BYTES;
}

/* Neither Linux nor QEMU takes the size of the stack from the executable, and under QEMU setrlimit
 * has no effect, so `main` gets a stack of its own. Returns only if that cannot be mapped. */
static void run_main_on_new_stack(void) {
    ucontext_t context;
    if (getcontext(&context) != 0) return;
    size_t size = get_stack_size();
    char *guard = mmap(NULL, GUARD_BYTES + size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (guard == MAP_FAILED || mprotect(guard, GUARD_BYTES, PROT_NONE) != 0) return;
    context.uc_stack = (stack_t){.ss_sp = guard + GUARD_BYTES, .ss_size = size};
    context.uc_link = NULL;
    makecontext(&context, run_main, 0);
    setcontext(&context);
}

int __wrap_main(int argument_count, char **arguments, char **environment) {
    check_processor(arguments[0]);
    main_call.argument_count = argument_count;
    main_call.arguments = arguments;
    main_call.environment = environment;
    run_main_on_new_stack();
    return __real_main(argument_count, arguments, environment);
}
/* NOLINTEND(bugprone-reserved-identifier) */
