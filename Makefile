# `make` builds the compiler, build/weft. It needs only GCC 16 or Clang 19, and installs nothing.
#
#   make run, test, bench, fuzz    see tools/tools.mk
#   make submission                the sources as the contest requires them; IDIOMS=no omits opt/idioms
#   make lint                      formatting and static checks

BUILD ?= build
CFLAGS ?= -O2 -g
# Loading shared libraries would take longer than compiling a small program does.
LDFLAGS ?= -static
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes
# The library can be linked into a shared object. Its calls to itself stay direct, and are inlined.
PIC_FLAGS = -fPIC -fno-semantic-interposition
OBJCOPY ?= objcopy

# Unless CC is given, it is the first compiler here that supports enough of C23.
is_supported = $(shell echo '__clang_major__ __GNUC__' | $(1) -E -P -x c - 2>&1 | \
    awk '$$2 + 0 && ($$1 + 0 >= 19 || $$2 >= 16) { print "yes" }')
ifeq ($(origin CC),default)
CC := $(firstword $(foreach cc,cc gcc-16 clang-22 clang,$(if $(call is_supported,$(cc)),$(cc))) cc)
endif

LAYERS = support frontend ir opt backend
# The public headers: those that docs/ir.md lists, and those that they include.
PUBLIC_HEADERS = backend/backend.h frontend/frontend.h opt/pass.h opt/pass_manager.h \
    $(addprefix ir/,block.h builder.h cfg.h instr.h ir.h linker.h module.h opcode.h \
        target_costs.h type.h value.h verifier.h \
        analysis/dominators.h analysis/loops.h analysis/order.h binary/binary.h \
        interpreter/interpreter.h text/names.h text/printer.h text/reader.h) \
    $(addprefix support/,arena.h array.h buffer.h diagnostics.h fatal.h integer.h source.h)
LIBRARY_SOURCES := $(sort $(shell find $(wildcard $(LAYERS)) -name '*.c'))
DRIVER_SOURCES := $(wildcard tools/driver/*.c tools/view/*.c)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/objects/%.o)
DRIVER_OBJECTS := $(DRIVER_SOURCES:%.c=$(BUILD)/objects/%.o)

# The runtime is built for each target whose GCC is here. The command compiles it for any other.
gcc_for = $(if $(filter $(1),$(shell uname -m)),gcc,$(1)-linux-gnu-gcc)
RUNTIME_TARGETS := $(foreach target,riscv64 x86_64, \
    $(if $(shell command -v $(call gcc_for,$(target))),$(target)))
RUNTIME_SOURCES := $(wildcard runtime/*.[ch])
BESIDE_COMMAND = $(RUNTIME_SOURCES:%=$(BUILD)/%) \
    $(RUNTIME_TARGETS:%=$(BUILD)/runtime/%/libsysy.a) \
    $(patsubst tools/view/%,$(BUILD)/%,$(wildcard tools/view/page/*))

.PHONY: all clean submission check-compiler
all: $(BUILD)/weft $(BUILD)/libweft.a $(BUILD)/libweft-internal.a $(BESIDE_COMMAND)

$(BUILD)/weft: $(DRIVER_OBJECTS) $(LIBRARY_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -lm -o $@

# The public library is one object, in which only the functions and variables that the public
# headers declare are global. So its other names cannot clash with a user's.
$(BUILD)/libweft.a: $(LIBRARY_OBJECTS) $(BUILD)/exports.txt
	$(CC) -r -nostdlib $(LIBRARY_OBJECTS) -o $(BUILD)/objects/weft.o
	$(OBJCOPY) --keep-global-symbols=$(BUILD)/exports.txt $(BUILD)/objects/weft.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/objects/weft.o

# Every identifier that precedes a parameter list or is part of an `extern` declaration.
$(BUILD)/exports.txt: $(PUBLIC_HEADERS) | check-compiler
	@mkdir -p $(@D)
	$(CC) -std=c23 -I. -E -P $(addprefix -include ,$^) -x c - < /dev/null -o $@.i
	grep -oE '^extern const .*|\w+\(' $@.i | grep -oE '\w+' | sort -u > $@

# Exports every name, for the tests and tools that include internal headers. It is not installed.
$(BUILD)/libweft-internal.a: $(LIBRARY_OBJECTS)
	rm -f $@
	$(AR) rcs $@ $^

check-compiler:
	$(if $(call is_supported,$(CC)),,$(error Weft is C23 and needs GCC 16 or Clang 19 or later, \
	    which '$(CC)' is not. Set CC, or run `make run`, which installs one))

$(BUILD)/objects/%.o: %.c | check-compiler
	@mkdir -p $(@D)
	$(CC) -std=c23 $(WARNINGS) $(PIC_FLAGS) $(CFLAGS) -I. -MMD -MP -c $< -o $@

$(BUILD)/page/%: tools/view/page/%
	@mkdir -p $(@D)
	cp $< $@

$(RUNTIME_SOURCES:%=$(BUILD)/%): $(BUILD)/%: %
	@mkdir -p $(@D)
	cp $< $@

$(BUILD)/runtime/%/libsysy.a: $(RUNTIME_SOURCES) | check-compiler
	@mkdir -p $(@D)
	$(call gcc_for,$*) $(WARNINGS) -O2 -fPIE -c runtime/sylib.c -o $(@D)/sylib.o
	$(call gcc_for,$*) $(WARNINGS) -O2 -fPIE -c runtime/start.c -o $(@D)/start.o
	$(AR) rcs $@ $(@D)/sylib.o $(@D)/start.o

# The judge gives no -I, so each include becomes relative to the file that holds it. It compiles
# C11, so each source file first includes a header that defines the keywords of C23.
submission:
	rm -rf $(BUILD)/submission
	@for file in $$(find $(LAYERS) $(sort $(dir $(DRIVER_SOURCES))) -name '*.[ch]' -o -name '*.def'); do \
	    up=$$(dirname $$file | sed 's|[^/][^/]*|..|g'); \
	    mkdir -p $(BUILD)/submission/$$(dirname $$file); \
	    { case $$file in *.c) echo '#include "c23_as_c11.h"';; esac; cat $$file; } | \
	        sed "s|^#include \"|&$$up/|" > $(BUILD)/submission/$$file; \
	done
	$(if $(filter no,$(IDIOMS)),rm -r $(BUILD)/submission/opt/idioms)
	@cp tools/submission/c23_as_c11.h $(BUILD)/submission
	@echo "Wrote $(BUILD)/submission"

clean:
	rm -rf $(BUILD)

include $(wildcard tools/*.mk)
-include $(LIBRARY_OBJECTS:.o=.d) $(DRIVER_OBJECTS:.o=.d)
