#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# tidemark record without the module. It changes nothing on the machine, so it runs
# on the host as well as in guests.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

markers()
{
	tidemark record --markers bpf --markers-only --no-kernel-text "$@"
}

# Leaves out the work of perf that is slow under emulation.
quick()
{
	tidemark record --no-kernel-text --no-programs \
		--perf-option --no-bpf-event "$@"
}

# stories TID: the timeline's sentences for that thread.
stories()
{
	tidemark sched --timeline --tid "$1" --format csv | cut -d, -f13-
}

tid_of()
{
	awk -F, -v name="$1" '$2 == name { print $1; exit }' clocks
}

is_idle()
{
	tidemark status | grep -q 'recording: *no'
}

test_wakers_and_interrupts()
{
	needs_root
	markers --wakeups --irqs -- timed_threads >clocks
	stories "$(tid_of taker)" >taker.txt
	stories "$(tid_of napper)" >napper.txt
	stories "$(tid_of spinner)" >spinner.txt
	grep "until giver ($(tid_of giver)) woke it" taker.txt
	grep 'until the interrupt \(local_timer\|arch_timer\|HRTIMER softirq\)' \
		napper.txt || grep 'until ktimers' napper.txt
	grep 'was preempted by' spinner.txt
	grep 'interrupts\? took' spinner.txt
}

# Without --irqs, only the wake-up itself tells that an interrupt did it.
test_interrupted_thread_is_no_waker()
{
	needs_root
	markers --wakeups -- timed_threads >clocks
	stories "$(tid_of napper)" >napper.txt
	[ "$(grep -c 'until \(an interrupt\|ktimers\)' napper.txt)" -ge 10 ]
	# Its first and last steps may wait for another thread's lock.
	[ "$(grep -c 'until \(spinner\|giver\|taker\)' napper.txt)" -le 2 ]
}

test_lives_of_tasks()
{
	needs_root
	quick --markers bpf -a -- unshare -p -f sh -c 'printf inner >/proc/self/comm
		i=0; while [ $((i += 1)) -lt 10000 ]; do :; done; sleep 0.1; :'
	tidemark script --comm inner --format csv --fields ns_pid,ns_tid,cgroup |
		sort -u | grep '^1,1,/'
	tidemark sched --format csv >sched.csv
	grep ',sleep,' sched.csv
	# These were there before the recording.
	grep "^[0-9]*,[0-9]*,tidemark," sched.csv
}

test_place_of_a_sleep()
{
	needs_root
	quick --markers bpf --wakeups -- timed_threads >clocks
	stories "$(tid_of napper)" >napper.txt
	[ "$(grep -c 'slept in .*\(nanosleep\|libc\)' napper.txt)" -ge 20 ]
}

test_samples_and_markers_are_on_one_clock()
{
	needs_root
	exits 1 tidemark validate --markers bpf
	says '^pass *samples *0 of'
}

test_flight_recorder()
{
	needs_root
	quick --markers bpf --flight --window 20s -- timed_threads >clocks
	tidemark sched --timeline --tid "$(tid_of spinner)" >story
	grep 'trigger exit' story
	grep 'ran on CPU [0-9]* in ' story
}

test_losses_are_counted()
{
	needs_root
	exits 0 markers --ring-size "$(page_size)" sh -c 'kill -STOP $PPID
		perf bench sched pipe -l 2000
		kill -CONT $PPID'
	says 'lost [1-9][0-9]* switches.*--ring-size'
	exits 0 tidemark sched
	says 'markers lost to a full ring'
}

test_status_and_killed_recorder()
{
	needs_root
	await is_idle
	exits 137 markers sh -c 'tidemark status; kill -9 $PPID'
	says 'switches come from BPF; the module would'
	says 'recording: *yes'
	says '^BPF:'
	says '^ *0  *[0-9]*  *[1-9]'
	# The programs hold the map by which status finds them.
	await is_idle
}

test_command_inherits_nothing()
{
	needs_root
	look='ulimit -l; ls /proc/$$/fd'
	sh -c "$look" >plain
	markers sh -c "$look" >recorded
	cmp plain recorded
}

test_doctor()
{
	needs_root
	exits 0 tidemark doctor
	says '^ok *BPF'
	says '^ok *clock'
}

test_container_gets_perfs_records()
{
	needs_root
	exits 0 unshare -p -f -m sh -c 'mount -t proc proc /proc &&
		exec tidemark record --no-kernel-text --no-programs sleep 0.1'
	says "come from perf's own records; BPF would.*host's pid namespace"
	[ ! -e tidemark.data/markers ]
}

test_perfs_records_for_any_user()
{
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -le 2 ] ||
		skip "perf_event_paranoid bars ordinary users"
	exits 3 as_nobody record sh -c 'sleep 0.1; exit 3'
	says "come from perf's own records; BPF would.*needs root"
	[ ! -e tidemark.data/markers ]
	tidemark sched --format csv | grep '^[0-9]*,[0-9]*,sleep,[1-9]'
}

test_refusals_name_the_remedy()
{
	for flag in --wakeups --irqs --flight --markers-only --ring-size=1M; do
		exits 2 tidemark record --markers perf $flag true
		says "${flag%=*} needs the module or BPF: drop"
		exits 1 as_nobody record $flag true
		says "${flag%=*} needs the module or BPF.*BPF needs root"
	done
	exits 1 as_nobody record --markers bpf true
	says 'BPF needs root'
	exits 2 tidemark record --markers ftrace true
	says 'module, bpf or perf'
	[ ! -e tidemark.data ]
}

run_tests
