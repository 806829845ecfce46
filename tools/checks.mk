# `make lint` checks formatting and runs the static checkers; `make format` mends the formatting.
# `make test-sanitised` runs the tests on a compiler built with ASan and UBSan.

C_FILES = $(shell find $(LAYERS) runtime tools tests examples -name '*.[ch]' -not -name prelude.h)

.PHONY: lint format test-sanitised

lint:
	@clang-format-22 --dry-run --Werror $(C_FILES)
	flake8
	mypy --strict tools
	@printf '%s\n' $(filter %.c,$(C_FILES)) | \
	    xargs -P "$$(nproc)" -n 8 sh -c 'clang-tidy-22 --quiet "$$@" -- -std=c23 -I. $(WARNINGS)' tidy

format:
	clang-format-22 -i $(C_FILES)

# A report ends the compiler with a status that no test expects. The tests that are left out build
# a compiler of their own.
test-sanitised:
	+ASAN_OPTIONS=exitcode=99 UBSAN_OPTIONS=exitcode=99 $(MAKE) --no-print-directory test \
	    BUILD=$(BUILD)/sanitised CC=clang-22 LDFLAGS= ARGS="-m 'not builds_weft' $(ARGS)" \
	    CFLAGS='-O1 -g -Werror -fsanitize=address,undefined -fno-sanitize-recover=all'
