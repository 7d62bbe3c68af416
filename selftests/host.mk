# SPDX-License-Identifier: GPL-2.0-only
# The recorder on this machine, with real programs and no module.

HOST_TESTS ?= selftests/kmod/bpf_test.sh 'count_test -V module' \
	selftests/kmod/perf_clocks_test.sh \
	$(wildcard selftests/host/*_test.sh)

.PHONY: check-host
check-host: $(O)/tidemark
	@$(MAKE) -s -C selftests OUTPUT=$(abspath $(O))/selftests/kmod
	@status=0; for test in $(HOST_TESTS); do \
		PATH="$(abspath $(O)):$(abspath $(O))/selftests/kmod:$$PATH" \
			$$test || status=1; \
	done; exit $$status
