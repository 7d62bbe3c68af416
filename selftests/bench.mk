# SPDX-License-Identifier: GPL-2.0-only
# Speed is measured here, and in no test. BENCH_PARTS=spe runs one part.

GENERATE := $(O)/bench/generate

.SECONDEXPANSION:
$(GENERATE): $(O)/selftests/bench/generate.o $$(CLI_LIB_OBJS)
	@mkdir -p $(@D)
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TMK_LIBS)

.PHONY: bench bench-programs
bench-programs: all lab $(GENERATE)

bench:
	@selftests/install-packages bench
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) bench-programs
	@TMK_BUILD=$(O) selftests/bench/run $(BENCH_PARTS)
