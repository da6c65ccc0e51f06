# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# The portable flavour: RHEL 8's compiler and C library from conda-forge, and Debian's static
# libraries. Only the BPF programs, which every flavour shares, are made with this machine's tools.

P := build/portable
PORTABLE_TABLE := packaging/portable/libraries
portable_rows = $(shell awk '/^[a-z]/ { print $(1) }' $(PORTABLE_TABLE) | tr , ' ')
PORTABLE_TOOLS := $(P)/compiler/ready $(P)/libraries/ready

# Its specs file would make programs look for libraries in the compiler's own folder.
$(P)/compiler/ready: | need-portable
	@[ $(MACHINE) = x86_64 ] || { echo "The portable binary is built on and for x86-64" >&2; false; }
	@tools/install-conda $(@D) gcc_impl_linux-64=8.5 sysroot_linux-64=2.28
	@rm $(@D)/lib/gcc/*/*/specs
	@touch $@

$(P)/libraries/ready: $(PORTABLE_TABLE)
	@tools/unpack-debian $(@D) $(sort $(call portable_rows,$$1 "/" $$2 " " $$1 "/" $$4))
	@touch $@

# Headers of other versions than those above, which only `make portability` compiles with.
$(P)/newest/ready:
	@tools/unpack-debian $(@D) trixie/libfabric-dev trixie/libcmocka-dev
	@touch $@

$(P)/oldest/ready: | $(P)/compiler/ready
	@tools/install-conda $(@D) json-c=0.13.1
	@touch $@

.PHONY: portable portable-source portability other-headers
portable: $(PORTABLE_TOOLS) $(SKELETONS)
	@$(MAKE) FLAVOUR=portable $(P)/lndtrace $(P)/liblnd-preload.so
	@packaging/portable/check $(P)/lndtrace $(P)/liblnd-preload.so
	@packaging/portable/pack

portable-source: $(P)/libraries/ready
	@packaging/portable/pack-source

portability: portable $(P)/newest/ready $(P)/oldest/ready need-test
	@$(MAKE) FLAVOUR=portable other-headers
	@LNDTRACE=$(CURDIR)/$(P)/lndtrace tests/run $(wildcard tests/portable/*.sh) \
		$(patsubst %,tests/commands/%.sh,export optional_libraries packed top)

ifeq ($(FLAVOUR),portable)
override CPPFLAGS :=
override LDFLAGS := -pie -Wl,-z,relro,-z,now,--strip-debug
FLAGS_portable := -g0 -fPIC -fstack-protector-strong -D_FORTIFY_SOURCE=2 \
	-isystem $(P)/libraries/usr/include -isystem $(P)/libraries/usr/include/x86_64-linux-gnu
ARCHIVES := $(patsubst %,$(P)/libraries/usr/lib/x86_64-linux-gnu/lib%.a, \
	$(filter-out -,$(call portable_rows,$$3)))
# See left_out.c.
LEFT_OUT = $(sort $(shell nm -u $(ARCHIVES) 2>/dev/null | \
	grep -oE ' (gnutls_|nettle_|dbus_(bus|connection|error|free|message)|xml[A-Z]|UTF8To)\w*$$'))
stand_in = $(if $(filter gnutls_global_%init,$(1)),portable_nothing_to_do,portable_left_out)
TOOL_LIBS = $(foreach name,$(LEFT_OUT),-Wl,--defsym=$(name)=$(call stand_in,$(name))) \
	-Wl,--start-group $(ARCHIVES) -Wl,--end-group -lm $(LIB_LIBS)

$(call objects,$(LIB_SRC) $(TOOL_SRC) $(CLI_SRC) $(PRELOAD_SRC)): $(PORTABLE_TOOLS)
$(P)/lndtrace: $(call objects,$(wildcard packaging/portable/*.c)) $(ARCHIVES)

# with_headers NAME, FLAGS, SOURCES: see that they compile, without making objects.
define with_headers
other-headers: $(3:%=$(P)/obj/$(1)/%.ok)
$(P)/obj/$(1)/%.ok: %
	$$(call say,CHECK)
	$$(Q)$$(subst $$(CC),$$(CC) $(2),$$(COMPILE)) -MT $$@ -MF $$@.d -fsyntax-only $$<
	@touch $$@
endef
$(eval $(call with_headers,tests,-Wall -Werror=implicit-function-declaration \
	-idirafter $(P)/newest/usr/include,\
	$(filter-out tests/bench/%,$(call find,tests lnd-core/examples,*.c))))
$(eval $(call with_headers,libfabric-2,$(WARNINGS) -I$(P)/newest/usr/include, \
	$(wildcard lnd-core/transport/ofi/*.c)))
$(eval $(call with_headers,json-c-0.13,$(WARNINGS) -isystem $(P)/oldest/include, \
	$(shell grep -lE 'json_(object|tokener)_' $(TOOL_SRC) $(CLI_SRC))))
endif
