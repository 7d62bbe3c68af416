#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# The guests' tests of triggers, and Rust, which is built for the host alone.

HERE=$(dirname "$0")
PROGRAMS=$(dirname "$(command -v tidemark)")/selftests/triggers
make -s -C "$HERE/../triggers" OUTPUT="$PROGRAMS" || exit
PATH=$PROGRAMS:$PATH
export SLOW_MS=1000

# shellcheck source=SCRIPTDIR/../kmod/harness.sh
. "$HERE/../kmod/harness.sh"
# shellcheck source=SCRIPTDIR/../triggers/triggers.sh
. "$HERE/../triggers/triggers.sh"

test_rust()
{
	copy panics
	time_cases panics 'returns panics' panics::handle
	timed panics::handle 14 2
}

status=0
"$HERE/../kmod/trigger_test.sh" || status=1
run_tests && exit $status
