# SPDX-License-Identifier: GPL-2.0-only
# The module's kselftests, and the tests of record and status, in guests.

KMOD_GUESTS ?= arm64-6.12 arm64-6.1 x86_64-6.12 x86_64-6.1

.PHONY: check-kmod
check-kmod:
	@selftests/kmod/check $(KMOD_GUESTS)
