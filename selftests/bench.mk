# SPDX-License-Identifier: GPL-2.0-only
# Speed is measured here, and in no test. BENCH_PARTS=spe runs one part.

GENERATE := $(O)/bench/generate

GENERATE_SRCS := selftests/bench/generate.c \
	$(wildcard selftests/cli/lib/*.c selftests/encode/*.c)

$(GENERATE): $(GENERATE_SRCS) $(wildcard selftests/cli/lib/*.h)
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CC) $(TMK_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -DMAX_CPUS=192 \
		-o $@ $(GENERATE_SRCS) $(TMK_LIBS)

$(O)/bench/peer-%: selftests/bench/peer.c selftests/bench/peer_%.c \
		selftests/bench/peer.h
	@mkdir -p $(@D)
	@echo "  CC      $@"
	@$(CC) $(TMK_CFLAGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ \
		$(filter %.c,$^) -Wl,--as-needed $(TMK_LIBS)

.PHONY: bench bench-programs
bench-programs: all lab python $(GENERATE) $(O)/bench/peer-libipt \
	$(O)/bench/peer-opencsd

bench:
	@selftests/install-packages bench
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) bench-programs
	@TMK_BUILD=$(O) selftests/bench/run $(BENCH_PARTS)
