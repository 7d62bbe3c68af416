# SPDX-License-Identifier: GPL-2.0-only
# The server that the tests of "why" record, built as distributions build theirs.

OUTPUT ?= ../../build/selftests/why

CFLAGS := -O2 -fomit-frame-pointer -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE

$(OUTPUT)/server: $(wildcard *.[ch])
	mkdir -p $(@D)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) -pthread
