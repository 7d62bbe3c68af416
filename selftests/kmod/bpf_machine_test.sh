#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# tidemark record with BPF while the machine changes. For guests only: it takes a
# CPU offline, makes cgroups and slews the clock.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

ONLINE=/sys/devices/system/cpu/cpu1/online
# 500 ppm, as adjtimex counts them.
MOST_SLEW=$((500 << 16))

clean_up()
{
	echo 1 >$ONLINE
	adjtimex -q -f 0
}

markers()
{
	tidemark record --markers bpf --markers-only --no-kernel-text "$@"
}

# runs_on_cpu1 COMM
runs_on_cpu1()
{
	tidemark sched --strict --timeline --comm "$1" | grep 'ran on CPU 1'
}

test_cpu_comes_and_goes()
{
	echo 0 >$ONLINE
	markers sh -c "echo 1 >$ONLINE; taskset 2 uname; echo 0 >$ONLINE
		sleep 2; echo 1 >$ONLINE; taskset 2 id"
	runs_on_cpu1 uname
	runs_on_cpu1 id
	# The thread that took the CPU down did not run while that was away.
	tidemark sched --comm cpuhp/1 --format csv >sched.csv
	[ "$(column_of seen_run_ns sched.csv)" -lt 1000000000 ]
}

test_moves_between_cgroups()
{
	mkdir /sys/fs/cgroup/moved
	tidemark record --markers bpf --no-kernel-text --no-programs -a \
		--perf-option --no-bpf-event -- sh -c 'sleep 1 | timed_threads wait &
		echo $! >/sys/fs/cgroup/moved/cgroup.procs; wait'
	rmdir /sys/fs/cgroup/moved
	tidemark report --by cgroup --comm spinner --format csv >report.csv
	[ "$(column_of cgroup report.csv)" = /moved ]
}

# The freezer of cgroup v1 has a state of its own for a task, which ps shows as D.
test_frozen_thread_waits_uninterruptibly()
{
	mkdir freezer
	for way in bpf module; do
		unshare -m tidemark record --markers $way --markers-only --wakeups \
			--no-kernel-text sh -ec 'mount -t cgroup -o freezer none freezer
			mkdir -p freezer/cold
			yes >/dev/null &
			sleep 0.5
			echo $! >freezer/cold/tasks
			echo FROZEN >freezer/cold/freezer.state
			sleep 1
			echo THAWED >freezer/cold/freezer.state
			kill $!'
		tidemark sched --timeline --comm yes |
			grep ' [1-9][0-9.]* s  *waited uninterruptibly'
	done
}

# The rate swings from one limit to the other, several times in the recording.
test_one_clock_while_it_slews()
{
	while [ ! -e stop ]; do
		adjtimex -q -f $MOST_SLEW
		adjtimex | grep -q "freq.*[^-]$MOST_SLEW" && touch slewed
		sleep 0.3
		adjtimex -q -f -$MOST_SLEW
		sleep 0.3
	done &
	for way in bpf module; do
		tidemark validate --markers $way >$way.txt || :
	done
	touch stop
	wait
	[ -e slewed ]
	grep '^pass *samples *0 of' bpf.txt
	grep '^pass *samples *0 of' module.txt
}

test_switches_add_up_to_the_kernels_count()
{
	count_test -V module >output
	says 'Totals: pass:2 fail:0 .*skip:0'
}

test_busy_module_leaves_bpf()
{
	exits 0 tidemark record --markers-only --no-kernel-text \
		tidemark record --markers-only --no-kernel-text -o second true
	says 'switches come from the module$'
	says 'switches come from BPF.*but another recording is running'
	tidemark sched --strict second | grep true
}

run_tests
