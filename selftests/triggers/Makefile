# SPDX-License-Identifier: GPL-2.0-only
# The programs that the tests of triggers record. With CROSS_COMPILE, for a guest.

OUTPUT ?= ../../build/selftests/triggers

IS_ARM64 := $(findstring aarch64,$(shell $(CC) -dumpmachine))
# <sys/sdt.h> suits every architecture, and the guests' sysroot lacks it.
CFLAGS := -O2 -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -I../.. \
	-idirafter /usr/include/$(shell gcc -print-multiarch)
HARDENED := -fno-plt $(if $(IS_ARM64),-mbranch-protection=standard,-fcf-protection)

PROGRAMS := calls calls-stripped goroutines list_calls throws triggers.sh \
	$(if $(CROSS_COMPILE),,panics)

all: $(PROGRAMS:%=$(OUTPUT)/%)

$(OUTPUT):
	mkdir -p $@

$(OUTPUT)/%: %.c | $(OUTPUT)
	$(CC) $(CFLAGS) -freorder-blocks-and-partition -o $@ $< -pthread

$(OUTPUT)/%-stripped: %.c | $(OUTPUT)
	$(CC) $(CFLAGS) $(HARDENED) -rdynamic -s -o $@ $< -pthread

$(OUTPUT)/%: %.cc | $(OUTPUT)
	$(CROSS_COMPILE)g++ $(CFLAGS) $(if $(CROSS_COMPILE),-static) -o $@ $<

$(OUTPUT)/%: %.go | $(OUTPUT)
	GOARCH=$(if $(IS_ARM64),arm64,amd64) CGO_ENABLED=0 go build -o $@ $<

$(OUTPUT)/%: %.rs | $(OUTPUT)
	rustc -O -o $@ $<

$(OUTPUT)/%.sh: %.sh | $(OUTPUT)
	cp $< $@
