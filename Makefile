# SPDX-License-Identifier: GPL-2.0-only
VERSION := 0.1.0
SONAME := libtidemark.so.0

O ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build
PKG_CONFIG ?= pkg-config
PROTOC_C ?= protoc-c
CLANG ?= clang
CFLAGS ?= -O2 -g

PKGS := glib-2.0 json-c libbpf libdw libelf liblzma libnl-genl-3.0 \
	libopencsd libprotobuf-c libtraceevent libzstd zlib
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes
TMK_CFLAGS = -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DTMK_VERSION='"$(VERSION)"' -I. -Iuser/include -Iuser/lib \
	-isystem $(O)/proto $(WARNINGS) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PKGS)))
TMK_LIBS = $(shell $(PKG_CONFIG) --libs $(PKGS)) -lopencsd_c_api -liberty -lm -pthread

LIB_FILES := libiberty.a
BPF_SRCS := $(wildcard user/lib/*/*.bpf.c)
LIB_SRCS := $(filter-out $(BPF_SRCS),$(wildcard user/lib/*/*.c))

# CO-RE fits one object to every kernel and architecture. The target has no
# headers of its own, so it gets those of the machine that builds.
BPF_CFLAGS = --target=bpf -mcpu=v3 -O2 -g -fdebug-prefix-map=$(CURDIR)=. -I. \
	-Iuser/lib $(filter-out -Wmissing-prototypes,$(WARNINGS)) \
	$(filter -Werror,$(CFLAGS)) -idirafter /usr/include/$(shell gcc -print-multiarch)
BPF_OBJS := $(BPF_SRCS:%.c=$(O)/%.o)

# Debian has libipt for x86 only. Without it, all but Intel PT is decoded.
ifeq ($(shell $(CC) $(CPPFLAGS) -print-file-name=libipt.so),libipt.so)
LIB_SRCS := $(filter-out user/lib/decode/pt% user/lib/arch/x86.c,$(LIB_SRCS))
else
TMK_CFLAGS += -DTMK_HAVE_LIBIPT
TMK_LIBS += -lipt -lZydis
LIB_FILES += libZydis.so
endif

PROTOS := $(O)/proto/perfetto.pb-c $(O)/proto/pprof.pb-c
LIB_OBJS := $(LIB_SRCS:%.c=$(O)/%.o) $(BPF_OBJS:.o=-image.o) $(PROTOS:=.o)
CLI_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard user/cli/*.c))
API_OBJS := $(filter $(O)/user/lib/api/%,$(LIB_OBJS))

.PHONY: all command libraries module clean
all: command $(O)/$(SONAME)
command: $(O)/tidemark

# The same objects serve the command and the shared library. Without the second
# flag, a function could not be inlined even within its own file.
$(LIB_OBJS): TMK_CFLAGS += -fPIC -fno-semantic-interposition
$(LIB_OBJS): Makefile

MISSING = $(shell $(PKG_CONFIG) --exists $(PKGS) 2>/dev/null || \
	for name in $(PKGS); do \
		$(PKG_CONFIG) --exists $$name 2>/dev/null || echo $$name; \
	done; for name in $(LIB_FILES); do \
		$(CC) -print-file-name=$$name 2>/dev/null | grep -v /; \
	done; \
	for name in $(PROTOC_C) $(CLANG); do \
		command -v $$name >/dev/null || echo $$name; \
	done)

libraries:
	$(if $(MISSING),$(error cannot find $(MISSING): \
		run selftests/install-packages build))

$(O)/%.o: %.c | libraries
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(TMK_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BPF_OBJS): $(O)/%.o: %.c | libraries
	@mkdir -p $(@D)
	@echo "  BPF     $<"
	@$(CLANG) $(BPF_CFLAGS) -MMD -MP -c -o $@ $<

$(O)/%.bpf-image.o: $(O)/%.bpf.o user/lib/record/bpf_image.S
	@$(CC) $(CFLAGS) -DNAME=tmk_$(*F)_image -DFILE='"$<"' -c -o $@ \
		user/lib/record/bpf_image.S

$(O)/proto/%.pb-c.c $(O)/proto/%.pb-c.h: user/lib/export/%.proto | libraries
	@mkdir -p $(@D)
	@echo "  PROTOC  $<"
	@$(PROTOC_C) -I$(<D) --c_out=$(@D) $<

$(PROTOS:=.o): %.o: %.c %.h
	@$(CC) $(TMK_CFLAGS) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(addprefix $(O)/user/lib/export/,perfetto_packet.o pprof.o) lint-tidy: $(PROTOS:=.h)

$(O)/proto/syscall_list.h: Makefile
	@mkdir -p $(@D)
	@$(CC) $(CPPFLAGS) -include sys/syscall.h -dM -E -xc /dev/null | \
		sed -n 's/^#define SYS_\([a-z0-9_]*\) .*/[SYS_\1] = "\1",/p' | sort >$@

$(O)/user/lib/record/syscalls.o lint-tidy: $(O)/proto/syscall_list.h

$(O)/libtidemark.a: $(LIB_OBJS)
	@$(RM) $@
	@$(AR) rcs $@ $^

$(O)/tidemark: $(CLI_OBJS) $(O)/libtidemark.a
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TMK_LIBS)

# The linker takes from the archive only what the interface needs.
$(O)/$(SONAME): $(API_OBJS) $(O)/libtidemark.a user/lib/api/libtidemark.map
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $@ -Wl,-soname,$(SONAME) \
		-Wl,--no-undefined,--as-needed,--version-script,$(filter %.map,$^) \
		$(filter-out %.map,$^) $(TMK_LIBS)

# kbuild writes beside its sources, so it gets a tree of links to them. Any O=,
# even an empty one, would tell it where the kernel was built.
module: MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))
module:
	@mkdir -p $(O)/module
	@cp -rsf $(addprefix $(CURDIR)/,Kbuild kmod uapi) $(O)/module
	$(MAKE) -C $(KDIR) M=$(abspath $(O)/module) modules

clean:
	$(RM) -r $(O)

include user/python/python.mk
include user/packaging/install.mk
-include $(wildcard selftests/*.mk)
-include $(LIB_OBJS:.o=.d) $(BPF_OBJS:.o=.d) $(CLI_OBJS:.o=.d)
