# SPDX-License-Identifier: GPL-2.0-only
# Tests of what is installed and packaged. Neither touches the machine's own.

.PHONY: check-install check-release
check-install: all
	@TMK_BUILD=$(O) selftests/install/check

check-release:
	@selftests/install-packages release
	@selftests/install/check --release
