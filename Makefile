# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
#
#   make            build/lndtrace and liblnd
#   make demo       the whole loop, on a real kernel in QEMU
#   make unit       the cmocka suites
#   make test       those under sanitizers too, then the command and lab tests
#   make lint       clang-format, clang-tidy, shellcheck and tools/layers
#   make portable   one lndtrace for any host with glibc 2.28, and a tarball around it
#
# Also: format, fuzz, mutants, coverage, bench, interop, corpus, portability, portable-source,
# install, uninstall, deb, clean.
# Each target installs the packages that it lacks, and says so first.

VERSION := $(shell sed -n 's/.*LND_VERSION "\(.*\)"/\1/p' lnd-core/include/lnd/base.h)
SONAME := liblnd.so.$(firstword $(subst ., ,$(VERSION)))
JOBS ?= $(shell nproc)
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += -j$(JOBS)
endif
MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:
.SECONDARY:

CLANG ?= clang
BPFTOOL ?= $(shell PATH="$$PATH:/usr/sbin:/sbin" command -v bpftool || echo bpftool)
CFLAGS ?= -O2 -g
# Another compiler's warning must not stop a user's build.
WERROR ?= $(if $(filter true,$(CI)),-Werror)
ifeq ($(V),)
Q := @
endif
say = @printf '  %-6s %s\n' $(1) $@; mkdir -p $(@D)

# A flavour is the same tree built another way, under build/FLAVOUR.
B := build$(if $(FLAVOUR),/$(FLAVOUR))
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
FLAGS_asan := -O1 $(SANITIZE)
FLAGS_tsan := -O1 -fsanitize=thread
FLAGS_fuzz := -O1 $(SANITIZE) -fsanitize=fuzzer-no-link
FLAGS_coverage := -O0 --coverage
ifneq ($(filter fuzz tsan,$(FLAVOUR)),)
override CC := $(CLANG)
else ifeq ($(FLAVOUR),portable)
override CC := $(B)/compiler/bin/x86_64-conda-linux-gnu-gcc
endif

INCLUDES := -std=gnu11 -D_GNU_SOURCE -I. -Ilnd-core/include -isystem build/bpf
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral $(WERROR)
# gcc 8 forgets that an initialiser is a designated one once it holds a compound literal.
WARNINGS += $(if $(filter 8 8.%,$(shell $(CC) -dumpversion 2>/dev/null || true)),-Wno-missing-field-initializers)
COMPILE = $(CC) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) $(FLAGS_$(FLAVOUR)) -pthread -MMD -MP
LINK = $(CC) $(CFLAGS) $(FLAGS_$(FLAVOUR)) $(LDFLAGS) -pthread -Wl,--as-needed
# What CC builds for, which need not be this machine. It may not be installed yet.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
BPF_ARCH := $(shell echo $(MACHINE) | sed 's/x86_64/x86/; s/aarch64/arm64/; s/p.*pc64.*/powerpc/')
BPF_FLAGS = -target bpf -ffreestanding -D__TARGET_ARCH_$(BPF_ARCH) -I. -Ilnd-core/include \
	-idirafter /usr/include/$(MACHINE:ppc%=powerpc%)-linux-gnu $(filter -I%,$(CPPFLAGS))

# libibverbs, librdmacm and libfabric are loaded at run time, so that only their users need them.
LIB_LIBS := -ldl
TOOL_LIBS := -lbpf -lelf -lz -larchive -lyaml -ljson-c -lpcap -lmicrohttpd -lncursesw -ltinfo \
	-lmnl -lm $(LIB_LIBS)

find = $(sort $(shell find $(wildcard $(1)) /dev/null -name node_modules -prune -o -name '$(2)' -print))
objects = $(patsubst %.c,$(B)/obj/%.o,$(1))
programs = $(patsubst %.c,$(B)/%,$(1))

LIB_SRC := $(call find,lnd-core/src lnd-core/transport,*.c)
KMOD_SRC := $(wildcard inject/kmod/*.c)
PRELOAD_SRC := $(wildcard inject/preload/*.c)
TOOL_FOLDERS := util model readers loader diagnose report service inject selftest
TOOL_SRC := $(filter-out $(KMOD_SRC) $(PRELOAD_SRC),$(call find,$(TOOL_FOLDERS),*.c))
CLI_SRC := $(wildcard cli/*.c)
BPF_SRC := $(wildcard bpf/*.bpf.c)
SUPPORT_SRC := $(call find,tests/support,*.c)
SKELETONS := $(patsubst bpf/%.bpf.c,build/bpf/%.skel.h,$(BPF_SRC))
PRELOAD := $(if $(PRELOAD_SRC),$(B)/liblnd-preload.so)
EXAMPLES := $(call programs,$(wildcard lnd-core/examples/*.c))
UNIT := $(call programs,$(call find,tests/unit,*.c))
THREADED := $(call programs,$(wildcard tests/threads/*.c))
FUZZERS := $(call programs,$(wildcard tests/fuzz/*.c))
TEST_PROGRAMS := $(call programs,$(wildcard tests/programs/*.c))
BENCHMARKS := $(call programs,$(wildcard tests/bench/*.c))
in_flavour = $(patsubst build/%,build/$(1)/%,$(2))

.PHONY: all
all: $(B)/lndtrace $(B)/liblnd.a $(B)/$(SONAME) $(PRELOAD)

.PHONY: need-build need-lab need-test need-lint need-bench need-deb need-portable
need-build need-lab need-test need-lint need-bench need-deb need-portable:
	@tools/install-packages $(@:need-%=%)

CHECKED := $(B)/obj/requirements.ok
$(CHECKED): tools/requirements | need-build
	$(call say,CHECK)
	$(Q)CC='$(CC) $(CPPFLAGS) $(FLAGS_$(FLAVOUR))' CLANG='$(CLANG)' BPFTOOL='$(BPFTOOL)' \
		tools/check-requirements
	@touch $@

$(B)/obj/lnd-core/%.o: lnd-core/%.c | $(CHECKED)
	$(call say,CC)
	$(Q)$(COMPILE) $(WARNINGS) -fPIC -fvisibility=hidden -c $< -o $@

$(B)/obj/tests/%.o: tests/%.c | $(CHECKED)
	$(call say,CC)
	$(Q)$(COMPILE) -Wall -Werror=implicit-function-declaration -c $< -o $@

$(B)/obj/%.o: %.c | $(CHECKED) $(SKELETONS)
	$(call say,CC)
	$(Q)$(COMPILE) $(WARNINGS) -fPIC -c $< -o $@

# A skeleton is a system header, to keep warnings out of it, so -MMD does not see it.
$(call objects,$(shell grep -ls '\.skel\.h' $(TOOL_SRC) /dev/null)): $(SKELETONS)

# -MMD does not see what the assembler embeds.
$(call objects,report/timeline/html.c): report/timeline/timeline.css report/timeline/timeline.js
$(call objects,inject/drill/page/page.c): inject/drill/page/page.css

build/bpf/%.bpf.o: bpf/%.bpf.c | $(CHECKED)
	$(call say,BPF)
	$(Q)$(CLANG) $(BPF_FLAGS) -O2 -g -Wall $(WERROR) -MMD -MP -MT $@ -c $< -o $(@:.o=.full.o)
	$(Q)$(BPFTOOL) gen object $@ $(@:.o=.full.o)

build/bpf/%.skel.h: build/bpf/%.bpf.o
	$(Q)$(BPFTOOL) gen skeleton $< name $*_bpf >$@

# One object, in which only the public API is global, so that no name clashes with a user's.
$(B)/obj/liblnd.o: $(call objects,$(LIB_SRC))
	$(call say,LINK)
	$(Q)$(CC) -r -nostdlib $^ -o $@ && $(OBJCOPY) --localize-hidden $@

$(B)/liblnd.a: $(B)/obj/liblnd.o
$(B)/libinternals.a: $(call objects,$(LIB_SRC))
$(B)/libtool.a: $(call objects,$(TOOL_SRC))
$(B)/libsupport.a: $(call objects,$(SUPPORT_SRC))
$(B)/liblnd.a $(B)/libinternals.a $(B)/libtool.a $(B)/libsupport.a:
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(B)/$(SONAME): $(call objects,$(LIB_SRC)) lnd-core/liblnd.map
	$(call say,LINK)
	$(Q)$(LINK) -shared -Wl,-soname,$(SONAME),--version-script,lnd-core/liblnd.map \
		$(filter %.o,$^) $(LIB_LIBS) -o $@

$(B)/liblnd-preload.so: $(call objects,$(PRELOAD_SRC))
	$(call say,LINK)
	$(Q)$(LINK) -shared $^ -ldl -o $@

$(B)/tests/libbpf-shim.so: $(call objects,tests/shims/libbpf.c)
	$(call say,LINK)
	$(Q)mkdir -p $(@D) && $(LINK) -shared $^ -ldl -o $@

$(B)/lndtrace: $(call objects,$(CLI_SRC)) $(B)/libtool.a $(B)/liblnd.a
	$(call say,LINK)
	$(Q)$(LINK) $^ $(TOOL_LIBS) -o $@

$(B)/lnd-core/examples/%: $(B)/obj/lnd-core/examples/%.o $(B)/liblnd.a
	$(call say,LINK)
	$(Q)$(LINK) $^ $(LIB_LIBS) -o $@

$(FUZZERS): LDFLAGS += -fsanitize=fuzzer
$(B)/tests/%: $(B)/obj/tests/%.o $(B)/libsupport.a $(B)/libtool.a $(B)/libinternals.a
	$(call say,LINK)
	$(Q)$(LINK) $^ -lcmocka -lrdmacm -libverbs $(TOOL_LIBS) -o $@

.PHONY: lab demo
lab: need-lab
	@tests/lab/prepare >/dev/null

demo: all lab
	@tests/lab/demo

.PHONY: unit test test-programs asan-programs tsan-programs fuzz-programs
unit: $(UNIT)
	@tests/run $(UNIT)

test-programs: all $(UNIT) $(EXAMPLES) $(TEST_PROGRAMS) $(B)/tests/libbpf-shim.so

asan-programs: need-test $(SKELETONS)
	@$(MAKE) FLAVOUR=asan build/asan/lndtrace $(call in_flavour,asan,$(UNIT))

tsan-programs: need-test $(SKELETONS)
	@$(MAKE) FLAVOUR=tsan need-build $(call in_flavour,tsan,$(THREADED))

fuzz-programs: need-test $(SKELETONS)
	@$(MAKE) FLAVOUR=fuzz need-build $(call in_flavour,fuzz,$(FUZZERS))

# Where the lab cannot be set up, its tests say why and skip.
test: test-programs asan-programs tsan-programs fuzz-programs
	-@$(MAKE) lab
	@tests/run $(UNIT) $(call in_flavour,asan,$(UNIT)) $(call in_flavour,tsan,$(THREADED)) \
		$(wildcard tests/commands/*.sh) $(wildcard tests/lab/cases/*.sh)

.PHONY: fuzz mutants coverage bench interop corpus
fuzz: fuzz-programs
	@tests/fuzz/run $(FUZZ_SECONDS)

mutants: all
	@tests/mutants/run

coverage: need-test $(SKELETONS)
	@$(MAKE) FLAVOUR=coverage build/coverage/lndtrace $(call in_flavour,coverage,$(UNIT))
	@tests/coverage

$(call objects,$(wildcard tests/bench/*.c)): | need-bench
bench: all lab need-bench $(BENCHMARKS) $(TEST_PROGRAMS)
	@LUSTRE='$(LUSTRE)' tests/bench/run $(BENCH)

interop: all lab need-test $(TEST_PROGRAMS) $(B)/tests/libbpf-shim.so
	@LUSTRE='$(LUSTRE)' tests/interop/run

corpus: all lab need-test
	@LUSTRE='$(LUSTRE)' SEED='$(SEED)' CORPUS_SECONDS='$(CORPUS_SECONDS)' \
		tests/corpus/record '$(or $(SET),first)' $(SCENARIOS)

C_FILES := $(call find,lnd-core $(TOOL_FOLDERS) cli bpf tests tools packaging,*.[ch])
# Before version 4.3, make takes a # in a function for a comment.
SCRIPT_MARK := ^(\#!.*sh$$|\# shellcheck shell=)
SCRIPTS = $(shell grep -rlIE --exclude-dir=node_modules '$(SCRIPT_MARK)' \
	$(wildcard .ci tools tests inject packaging))
TIDIED := $(patsubst %,build/lint/%.ok,$(filter-out $(KMOD_SRC),$(filter %.c,$(C_FILES))))

.PHONY: lint format
lint: $(TIDIED) | need-lint
	@tools/check-layers
	@clang-format --dry-run -Werror $(C_FILES)
	@shellcheck -x $(SCRIPTS)

lint_flags = $(if $(filter bpf/%,$<),$(BPF_FLAGS),$(INCLUDES))
build/lint/%.ok: % .clang-tidy | need-lint need-build $(SKELETONS)
	$(call say,TIDY)
	$(Q)$(CLANG) $(lint_flags) -MM -MP -MT $@ -MF $@.d $<
	$(Q)clang-tidy --quiet $< -- $(lint_flags) >$@.log 2>&1 || \
		{ cat $@.log; false; }
	@touch $@

format: need-lint
	@clang-format -i $(C_FILES)

PREFIX ?= /usr/local

.PHONY: install uninstall deb clean
install: all
install uninstall:
	@PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' LIBDIR='$(LIBDIR)' packaging/install $@

deb: need-deb need-build
	@packaging/build-deb

clean:
	rm -rf build

include packaging/portable/rules.mk

-include $(call find,$(B)/obj build/bpf build/lint,*.d)
