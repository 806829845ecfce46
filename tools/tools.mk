# Running, testing, fuzzing and measuring the compiler. Each target first installs what it lacks.

# Debian's own Python, which is the one that sees Debian's pytest.
PYTHON ?= /usr/bin/python3
WEFT ?= $(BUILD)/weft
WITH_WEFT = WEFT='$(WEFT)' CC='$(CC)' $(PYTHON)
EXAMPLE ?= examples/primes.sy

# $(call prepare,JOB) installs the packages for a job, a C compiler among them, and then builds.
prepare = tools/setup.sh $(1) && $(MAKE) --no-print-directory all

# CASES is one directory, whose name may hold spaces, or else a list of directories.
CASE_OPTIONS = $(if $(CASES),$(if $(shell test -e "$(CASES)" && echo one), \
    --cases="$(CASES)",$(addprefix --cases=,$(CASES))))

.PHONY: run test fuzz fuzz-parsers bench compare profile

run:
	+@$(call prepare,run)
	$(WEFT) -O1 --run $(EXAMPLE)

test:
	+@$(call prepare,test)
	$(WITH_WEFT) -m pytest -n auto $(CASE_OPTIONS) $(ARGS)

fuzz:
	+@$(call prepare,test)
	$(WITH_WEFT) -m tools.fuzz $(ARGS)

bench:
	+@$(call prepare,bench)
	$(WITH_WEFT) -m tools.bench $(CASE_OPTIONS) $(ARGS)

compare:
	+@$(call prepare,bench)
	$(WITH_WEFT) -m tools.bench.compare "$(or $(BASE),HEAD)" $(CASE_OPTIONS) $(ARGS)

profile:
	+@$(call prepare,bench)
	$(WITH_WEFT) -m tools.profiler "$(or $(FILE),$(EXAMPLE))" $(ARGS)

# libFuzzer starts from the tests' files, and keeps what it learns in $(CORPUS).
FUZZING = $(BUILD)/fuzz-parsers
CORPUS = $(FUZZING)/corpus
PARSERS ?= sy ll wir
SECONDS_EACH ?= 60

fuzz-parsers:
	+@$(call prepare,fuzz-parsers)
	+@$(MAKE) -s BUILD=$(FUZZING) CC=clang-22 $(FUZZING)/parsers \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'
	@mkdir -p $(addprefix $(CORPUS)/,sy ll wir)
	@find tests/programs -name '*.sy' -exec cp -t $(CORPUS)/sy {} +
	@find tests -name '*.ll' -exec cp -t $(CORPUS)/ll {} +
	@for file in $$(find tests/opt tests/programs -name '*.sy' -o -name '*.ll'); do \
	    $(WEFT) -w --emit=ir-binary $$file -o $(CORPUS)/wir/$$(basename $$file).wir; \
	done
	@for parser in $(PARSERS); do \
	    echo "Fuzzing the .$$parser parser for $(SECONDS_EACH) s"; \
	    WEFT_PARSER=$$parser $(FUZZING)/parsers $(CORPUS)/$$parser -max_total_time=$(SECONDS_EACH) \
	        -max_len=4096 -timeout=10 -artifact_prefix=$(FUZZING)/$$parser- \
	        -verbosity=0 -print_funcs=0 -print_final_stats=1 $(ARGS) || exit; \
	done

$(BUILD)/parsers: $(BUILD)/objects/tools/fuzz/parsers.o $(BUILD)/libweft-internal.a
	$(CC) $(CFLAGS) -fsanitize=fuzzer $^ -lm -o $@
