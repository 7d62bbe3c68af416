# SPDX-License-Identifier: GPL-2.0-only
# The kselftests, for a machine where the module is loaded:
#
#   make -C selftests run_tests
#
# KSELFTEST is tools/testing/selftests of a kernel tree. Without it, that part
# of Debian's linux-source is fetched.

OUTPUT ?= $(abspath ../build/selftests)
KSELFTEST ?= $(shell guest/fetch kselftest)/tools/testing/selftests

.PHONY: all run_tests clean
all run_tests clean:
	@mkdir -p $(OUTPUT)
	@$(MAKE) -C kmod OUTPUT=$(OUTPUT) KSELFTEST=$(abspath $(KSELFTEST)) $@
