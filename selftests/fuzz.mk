# SPDX-License-Identifier: GPL-2.0-only
# The decoder under sanitizers: its tests, and fuzzers for our parsers.

FUZZERS := perf markers spe kallsyms intervals etm unwind \
	$(if $(filter %/pt.c,$(LIB_SRCS)),pt)
FUZZ_SECONDS ?= 900
FUZZ := $(O)/fuzz
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: fuzzers fuzz $(FUZZERS:%=fuzz-%)
fuzzers:
	@selftests/install-packages fuzz
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) O=$(FUZZ) CC=clang \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' \
		$(FUZZERS:%=$(FUZZ)/%) >/dev/null

$(FUZZERS:%=$(O)/%): $(O)/%: $(O)/selftests/fuzz/%.o \
		$(O)/selftests/fuzz/fuzz.o $(O)/libtidemark.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $(filter %.o,$^) \
		$(O)/libtidemark.a $(TMK_LIBS)

$(O)/pt $(O)/etm: $(O)/selftests/fuzz/flow.o $(CLI_LIB_OBJS)

fuzz: $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%: fuzzers
	selftests/fuzz/run $(FUZZ) $* $(FUZZ_SECONDS)

# A sanitizer's finding must not pass for the exit status of a refusal.
.PHONY: check-sanitized
check-sanitized: export ASAN_OPTIONS = exitcode=99
check-sanitized: export UBSAN_OPTIONS = exitcode=99
check-sanitized: export G_SLICE = always-malloc
check-sanitized:
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) O=$(O)/sanitized \
		CFLAGS='$(SANITIZE)' all property-tests library-tests >/dev/null
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) cli-tests >/dev/null
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) -k -Orecurse \
		sanitized-slow sanitized-rest sanitized-property sanitized-library

# These run side by side, since sanitizers make each start of the command slow.
SLOW_GROUPS := /limits /history
CLI_GROUPS = $(shell $(CLI_TEST) -l | grep -o '/[a-z_0-9]*/' | sed 's,/$$,,' | sort -u)

.PHONY: sanitized-slow sanitized-rest sanitized-property sanitized-library
sanitized-slow: GROUPS = $(SLOW_GROUPS)
sanitized-rest: GROUPS = $(filter-out $(SLOW_GROUPS),$(CLI_GROUPS))
sanitized-slow sanitized-rest:
	@$(MAKE) $(SUBMAKE_FLAGS) CLI_TESTED=$(O)/sanitized \
		CLI_ARGS='$(GROUPS:%=-p %)' check-cli

sanitized-property:
	@$(MAKE) $(SUBMAKE_FLAGS) O=$(O)/sanitized check-property

# A program without the sanitizer cannot link the installed library.
LINKED_GROUPS := -p /arrow -p /calls -p /sharing

sanitized-library:
	@$(MAKE) $(SUBMAKE_FLAGS) O=$(O)/sanitized CLI_ARGS='$(LINKED_GROUPS)' \
		check-library

# These time and weigh the decoder, which the sanitizer makes slow and heavy.
RACES_SKIP := perf_data_cut_at_1000_offsets markers_cut_at_1000_offsets \
	small_file_that_expands_without_end small_file_with_too_many_records

# GCC 12's run-time cannot map its shadow among randomized addresses.
.PHONY: check-races
check-races: export TSAN_OPTIONS = exitcode=99
check-races: export G_SLICE = always-malloc
check-races:
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) O=$(O)/races \
		CFLAGS='-O1 -g -fsanitize=thread' all library-tests >/dev/null
	@setarch -R $(MAKE) $(SUBMAKE_FLAGS) O=$(O)/races \
		CLI_ARGS='$(LINKED_GROUPS)' check-library
	@setarch -R $(MAKE) $(SUBMAKE_FLAGS) CLI_TESTED=$(O)/races \
		CLI_ARGS='$(RACES_SKIP:%=-s /limits/%)' check-cli

-include $(wildcard $(O)/selftests/fuzz/*.d)
