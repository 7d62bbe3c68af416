# SPDX-License-Identifier: GPL-2.0-only
# Tests of libtidemark.so, in the harness of the command's. They take CLI_ARGS too.

LIBRARY_TEST := $(O)/selftests/library/library-test
LIBRARY_TEST_OBJS := $(patsubst %.c,$(O)/%.o,$(wildcard selftests/library/*.c))

$(LIBRARY_TEST): $(LIBRARY_TEST_OBJS) $(O)/selftests/cli/main.o $(CLI_LIB_OBJS) \
		$(O)/$(SONAME)
	@echo "  LINK    $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,-rpath,'$$ORIGIN/../..' $(TMK_LIBS)

.PHONY: library-tests check-library
library-tests: $(LIBRARY_TEST)

check-library: $(LIBRARY_TEST) $(O)/tidemark
	@PATH="$(abspath $(O)):$$PATH" TMK_TOP="$(CURDIR)" TMK_BUILD="$(O)" \
		$(LIBRARY_TEST) $(CLI_ARGS)

-include $(LIBRARY_TEST_OBJS:.o=.d)
