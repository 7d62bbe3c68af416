# SPDX-License-Identifier: GPL-2.0-only
# The module's kselftests, and the tests of record and status, in guests.

KMOD_GUESTS ?= arm64-6.12 arm64-6.1 x86_64-6.12:usual,record,mishap \
	x86_64-6.1:usual,record,counters

# The longest first. docs/kernels.md has the table.
KERNELS ?= x86_64-debug:reload x86_64-debug:usual,fault \
	arm64-6.12:usual,record,count,counters,reload,lockdown \
	x86_64-6.12:usual,record,count,counters,mishap,lockdown \
	x86_64-6.12-rt:usual,record,count,lockdown \
	x86_64-7.2:usual,record,lockdown \
	x86_64-6.1:usual,record,lockdown arm64-6.1:usual,record,lockdown

.PHONY: check-kmod check-kernels
check-kmod:
	@selftests/kmod/check $(KMOD_GUESTS)

check-kernels:
	@selftests/install-packages kernels
	@selftests/kmod/check $(KERNELS)
