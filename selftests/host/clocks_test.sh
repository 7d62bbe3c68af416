#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# sched against the threads' own CPU clocks.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../kmod/harness.sh"

test_markers_from_bpf()
{
	needs_root
	before=$(stolen_ns)
	tidemark record --markers bpf --wakeups --irqs -- timed_threads >clocks
	tidemark sched --format csv >sched.csv
	agrees_with_clocks clocks sched.csv $(($(stolen_ns) - before))
}

run_tests
