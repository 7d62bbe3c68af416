# SPDX-License-Identifier: GPL-2.0-only
# Black-box tests of the command. CLI_ARGS='-p /markers' runs one group.

# The directory of the tidemark to test.
CLI_TESTED ?= $(O)
TMK_CAPTURES ?= ../shared/captures

CLI_TEST := $(O)/selftests/cli/cli-test
CLI_TEST_SRCS := $(wildcard selftests/cli/*.c selftests/cli/lib/*.c \
	selftests/encode/*.c)
CLI_TEST_OBJS := $(CLI_TEST_SRCS:%.c=$(O)/%.o)
CLI_LIB_OBJS := $(filter $(O)/selftests/cli/lib/% $(O)/selftests/encode/%, \
	$(CLI_TEST_OBJS))

$(CLI_TEST): $(CLI_TEST_OBJS)
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TMK_LIBS)

.PHONY: cli-tests check-cli
cli-tests: $(CLI_TEST)

check-cli: $(CLI_TEST) $(CLI_TESTED)/tidemark
	@PATH="$(abspath $(CLI_TESTED)):$$PATH" TMK_TOP="$(CURDIR)" \
		TMK_CAPTURES="$(abspath $(TMK_CAPTURES))" \
		$(CLI_TEST) $(CLI_ARGS)

-include $(CLI_TEST_OBJS:.o=.d)
