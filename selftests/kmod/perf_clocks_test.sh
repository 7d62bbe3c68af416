#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# sched on recordings that stock perf made, against the threads' own CPU clocks. It
# runs on the host too. A guest has to count instructions for time, or the
# emulator's pauses land on one side of the comparison.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

QUICK='--no-buildid --no-bpf-event'

# check RECORDER...: runs that with the workload as its command.
check()
{
	local before

	before=$(stolen_ns)
	"$@" timed_threads >clocks
	tidemark sched perf.data --format csv >sched.csv
	agrees_with_clocks clocks sched.csv $(($(stolen_ns) - before))
}

record()
{
	# shellcheck disable=SC2086
	perf record $QUICK -e cpu-clock -c 10000000 --switch-events "$@"
}

# attach [OPTION] timed_threads: perf's command lets the workload begin.
attach()
{
	local workload

	mkfifo begin
	timed_threads wait <>begin &
	workload=$!
	await grep -q timed_threads /proc/$workload/comm
	# perf ends its command when the workload has ended.
	record ${2+"$1"} -p $workload sh -c 'echo >begin; exec sleep 600' >&2 ||
		[ $? = 143 ]
	wait $workload
}

test_command()
{
	needs_root
	check record
}

test_command_with_cpus()
{
	needs_root
	check record --sample-cpu
}

test_process()
{
	needs_root
	check attach
}

test_process_with_cpus()
{
	needs_root
	check attach --sample-cpu
}

test_all_cpus()
{
	needs_root
	check record -a
}

test_all_cpus_with_cpus()
{
	needs_root
	check record -a --sample-cpu
}

test_sched_record()
{
	needs_root
	# shellcheck disable=SC2086
	check perf sched record $QUICK --
}

run_tests
