/* Fatal errors: a bug in Weft, an invalid argument from a user of the library, or exhausted memory.
 * Errors in the input program are not fatal; see support/diagnostics.h. */
#pragma once

#include <stddef.h>

/* Reports a bug in Weft, and aborts. */
[[noreturn, gnu::format(printf, 1, 2)]] void internal_error(const char *format, ...);

/* Checks a precondition or an invariant, in every build. */
#define ASSERT(condition)                                                                          \
    ((condition) ? (void)0                                                                         \
                 : internal_error("%s:%d: assertion failed: %s", __FILE__, __LINE__, #condition))

/* Reports an invalid argument of the public function `function_name`, and aborts. */
[[noreturn, gnu::format(printf, 2, 3)]] void argument_error(const char *function_name,
                                                            const char *format, ...);

#define REQUIRE_NON_NULL(argument)                                                                 \
    ((argument) ? (void)0 : argument_error(__func__, "'%s' must not be null", #argument))

/* Returns the result of an allocation. If it is nullptr, reports that and exits with status 1. */
void *require_memory(void *memory);

/* `realloc`, with that check. */
void *reallocate(void *memory, size_t size);
