#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# What a guest runs for check. TMK_TESTS, a kernel parameter, names the tests.

set -e
mkdir -p /dev/pts
mount -t devpts devpts /dev/pts
mount -t debugfs debugfs /sys/kernel/debug
export TMK_MODULE=/tidemark.ko TMK_NMI_MODULE=/tidemark_nmi.ko
export TMK_EMPTY_MODULE=/tidemark_empty.ko TMK_TABLES_MODULE=/tidemark_tables.ko
PATH=$PATH:/selftests
KMEMLEAK=/sys/kernel/debug/kmemleak

# An object is reported once it is five seconds old and two scans have missed it.
has_no_leaks()
{
	sleep 6
	echo scan >"$KMEMLEAK" && echo scan >"$KMEMLEAK" &&
		! grep . "$KMEMLEAK"
}

# lockdep switches itself off after a report, or when its tables are full.
lockdep_is_alive()
{
	grep -q 'debug_locks: *1' /proc/lockdep_stats
}

verdict()
{
	if "$1"; then
		echo "ok - $1"
	else
		echo "not ok - $1"
		status=1
	fi
}

# Debian would bar ordinary users from perf altogether.
echo 2 >/proc/sys/kernel/perf_event_paranoid

echo "# Linux $(uname -rv)"
insmod $TMK_MODULE
status=0 perfs=perf
for name in $(echo "${TMK_TESTS:?}" | tr , ' '); do
	if [ "$name" = perfs ]; then
		perfs='perf-trixie perf-unstable'
		continue
	fi
	test=/${name}_test.sh
	[ -e "$test" ] || test=${name}_test
	for perf in $perfs; do
		[ "$perf" = perf ] || ln -sf "/bin/$perf" /usr/local/bin/perf
		[ "$perf" = perf ] || echo "# $(/usr/local/bin/perf --version)"
		"$test" || status=1
	done
done
rmmod tidemark
[ ! -e $KMEMLEAK ] || verdict has_no_leaks
[ ! -e /proc/lockdep_stats ] || verdict lockdep_is_alive
exit $status
