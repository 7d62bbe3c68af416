#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# The tests of triggers under lockdown=integrity. For guests only, and last: there
# is no way back.

set -e
mount -t securityfs securityfs /sys/kernel/security
echo integrity >/sys/kernel/security/lockdown
exec "$(dirname "$0")/trigger_test.sh"
