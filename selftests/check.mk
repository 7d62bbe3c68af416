# SPDX-License-Identifier: GPL-2.0-only
# The entry points for a fresh machine. The Makefile looks for libraries as it
# is read, so whatever follows an installation runs in a new make.

SUITES ?= cli install library python property sanitized lab host kmod $(MORE_SUITES)
# These depend on timing, so nothing runs beside them.
TIMED_SUITES := host kmod
# Targets to make before the suites, and on the cores that the others leave idle.
FIRST ?= all
BESIDE ?= $(if $(filter kmod,$(SUITES)),guests)

SUBMAKE_FLAGS = --no-print-directory
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: demo check test-programs
demo:
	@selftests/install-packages build
	@$(MAKE) $(SUBMAKE_FLAGS) $(PARALLEL) all
	@TMK_BUILD=$(O) selftests/lab/show-demo

test-programs: all cli-tests library-tests python-tests property-tests lab

check:
	@selftests/install-packages check
	+@MAKE='$(MAKE) $(SUBMAKE_FLAGS)' PARALLEL=$(PARALLEL) selftests/run-suites $(O) \
		'$(FIRST)' '$(BESIDE)' '$(filter-out $(TIMED_SUITES),$(SUITES))' \
		'$(filter $(TIMED_SUITES),$(SUITES))'
