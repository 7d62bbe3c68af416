#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# A flight recorder through a million switches and 10,000 forks. For guests only.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

# What a burst of switches took is given back once they are too old for a capture.
# The orphan pauses, since the stacks of its latest waits take megabytes.
kilobytes()
{
	kill -STOP "$(cat orphan)"
	sleep 12
	awk '/^Rss(Anon|Shmem)/ { sum += $2 } END { print sum }' "/proc/$1/status"
	kill -CONT "$(cat orphan)"
}

test_memory_stays_and_names_last()
{
	insmod /tidemark_unit.ko interval_ns=2000000 \
		name="$([ "$(uname -m)" = aarch64 ] && echo arm_spe_0 || echo intel_pt)"
	tidemark record --flight -a --no-kernel-text --no-programs \
		--perf-option --no-bpf-event --perf-option -m,64 2>output &
	recorder=$!
	# Its buffers fill up first.
	sleep 5
	# A child that has only the mappings of a parent that is long gone.
	sh -c '(until [ -e stop ]; do i=0; while [ $i -lt 500 ]; do i=$((i + 1)); done
		usleep 20000; done) & echo $! >orphan'
	slow_server 200000 2000
	before=$(kilobytes $recorder)
	slow_server 1000000 10000
	after=$(kilobytes $recorder)
	# The orphan must run again within the capture's window.
	sleep 1
	kill -USR2 $recorder
	await says 'wrote tidemark.data at'
	touch stop
	kill $recorder
	wait $recorder
	rmmod tidemark_unit

	size=$(cat tidemark.data/markers tidemark.data/perf.data | wc -c)
	echo "# $before KiB before and $after after; $size bytes saved" >/dev/console
	# A burst leaves up to 3 MiB in pages that are partly free, however long it was.
	[ "$after" -lt $((before + 4096)) ]
	[ "$size" -lt 2000000 ]
	tidemark sched tidemark.data --format csv  | has_names
	tidemark script tidemark.data --format csv -F pid,tid,comm,mode,dso >rows
	has_names <rows
	grep "^$(cat orphan),.*,sh,user,.*busybox" rows
	if grep ',user,$' rows; then false; fi
}

has_names()
{
	awk -F, '$2 != "" && $3 == "" { exit 1 }'
}

run_tests
