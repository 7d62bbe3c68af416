# SPDX-License-Identifier: GPL-2.0-only
# The entry points for a fresh machine. The Makefile looks for libraries as it
# is read, so whatever follows an installation runs in a new make.

SUITES ?= cli install property sanitized host kmod lab

SUBMAKE_FLAGS = --no-print-directory
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: demo check
demo:
	@selftests/install-packages build
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) all
	@TMK_BUILD=$(O) selftests/lab/show-demo

# A suite that dies, or runs no test, counts as one failure.
check: SHELL := bash
check:
	@selftests/install-packages check
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) all
	@set -o pipefail; for suite in $(SUITES); do \
		tap=$(O)/$$suite.tap; \
		$(MAKE) $(SUBMAKE_FLAGS) check-$$suite | tee $$tap && \
			grep -q '^ok ' $$tap || \
			grep -q '^not ok ' $$tap || \
			echo "not ok check-$$suite ran to its end" | tee -a $$tap; \
	done
	@awk '/^not ok / { failed++ } \
	      /^ok / { if (/# SKIP/) skipped++; else passed++ } \
	      END { printf "%d passed, %d failed, %d skipped\n", \
			   passed, failed, skipped; exit failed > 0 }' \
		$(SUITES:%=$(O)/%.tap)
