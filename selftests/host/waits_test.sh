#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2094,SC2317
#
# The records of waits, stacks and throttling, for a program without frame pointers.

HERE=$(realpath "$(dirname "$0")")
SECRET=adgjmpsv
group=

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../kmod/harness.sh"

build()
{
	needs_root
	cc -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -o waiter \
		"$HERE/../kmod/waiter.c"
}

record()
{
	tidemark record --markers bpf --wakeups --no-kernel-text \
		--perf-option --no-bpf-event "$@"
	"$HERE/list-waits" tidemark.data >records
}

# count KIND WAY PATTERN: the records of the waiter whose tid is in the file WAY.
count()
{
	grep -c "^$1 $(cat "$2") .*$3" records || :
}

# stacks EVENT WAY
stacks()
{
	tidemark export --format folded --event "$1" --tid "$(cat "$2")"
}

clean_up()
{
	[ -z "$group" ] || await rmdir "$group"
}

test_calls_objects_and_sources()
{
	build
	record sh -c 'for way in sleep futex epoll pipe socket short_sleeps; do
		nice -n 3 ./waiter $way >$way 2>$way.address; done'
	priority=$((120 + $(nice -n 3 nice)))
	whole="iowait=0 priority=$priority cut=0"
	[ "$(count wait sleep "syscall=clock_nanosleep object=none argument=0x0 .* $whole")" -ge 10 ]
	[ "$(count wait futex "syscall=futex object=futex argument=$(cat futex.address) ")" -ge 10 ]
	[ "$(count wait epoll 'object=descriptor argument=0x2a')" -ge 10 ]
	# A busy machine can keep the reader away until the next byte is there.
	[ "$(count wait pipe 'syscall=read object=pipe argument=0x2a source=unknown')" -ge 5 ]
	[ "$(count wait socket 'syscall=read object=socket argument=0x2a source=own-send')" -ge 5 ]
	[ "$(count wait sleep 'source=timer .* kernel=hrtimer_nanosleep;')" -ge 5 ]
	[ "$(count wait pipe 'syscall=read.*source=[^u]')" = 0 ]
	[ "$(count wait sleep 'kernel=.*\(bpf_\|schedule;\)')" = 0 ]
	# Those under a millisecond add up to some 60.
	short=$(grep -c "^wait $(cat short_sleeps) [0-9]\{1,3\} " records)
	[ "$short" -ge 5 ]
	[ "$short" -le 100 ]

	# The processes are gone, and now their program is too.
	rm waiter
	stacks off-cpu sleep | grep '_start;.*;main;in_sleep;.*;hrtimer_nanosleep'
	stacks off-cpu pipe | grep ';main;in_pipe;read_from_child;.*pipe_read'
}

test_disk()
{
	build
	[ -b "$(df --output=source . | tail -n 1)" ] || skip "needs a disk"
	record ./waiter fsync >fsync
	[ "$(count wait fsync 'syscall=fsync object=file argument=0x2a .* iowait=1')" -ge 1 ]
	grep '^wait .* source=disk' records
}

test_no_stack_bytes_are_saved()
{
	build
	for flight in '' --flight; do
		record $flight ./waiter sleep >tid
		[ "$(count wait tid 'cut=0')" -ge 10 ]
		exits 1 grep -rl $SECRET tidemark.data
	done
	# perf's own copies show that the search would find it.
	record --call-graph dwarf ./waiter spin >tid
	[ "$(grep -rl $SECRET tidemark.data)" = tidemark.data/perf.data ]
}

test_samples_have_callers()
{
	build
	record ./waiter spin >spin
	[ "$(count sample spin 'cut=0')" -ge 25 ]
	stacks wall spin | grep '_start;.*;main;in_spin'
}

# It sleeps from before the recording, until the command writes to it.
start_outsider()
{
	mkfifo fifo
	sh -c 'read -r line <fifo' &
	echo $! >outsider
	await grep -q 'partner\|fifo' "/proc/$!/wchan"
}

test_whose_user_stacks_are_taken()
{
	needs_root
	start_outsider
	record sh -c 'echo >fifo; sleep 0.2'
	[ "$(count wait outsider 'syscall=openat .* cut=1 user=0 kernel=.*fifo_open')" = 1 ]
	rm fifo
	start_outsider
	record -a sh -c 'echo >fifo; sleep 0.2'
	[ "$(count wait outsider 'syscall=openat .* cut=0 user=[1-9]')" = 1 ]
}

# perf follows only the children that come later, and --markers-only runs no perf.
test_processes_that_perf_does_not_trace()
{
	build
	sh -c 'while [ ! -e stop ]; do ./waiter sleep; done >tids & wait' &
	await [ -s tids ]
	record -p $! sleep 0.5
	touch stop
	wait
	tidemark export --format folded --event off-cpu | grep ';main;in_sleep;'
	tidemark record --markers bpf --wakeups --markers-only ./waiter sleep >tid
	stacks off-cpu tid | grep ';main;in_sleep;'
}

test_quota()
{
	build
	if [ -w /sys/fs/cgroup/cpu/cpu.cfs_quota_us ]; then
		group=$(mktemp -d /sys/fs/cgroup/cpu/tidemark-XXXXXX)
		echo 20000 >"$group/cpu.cfs_quota_us"
	elif grep -qw cpu /sys/fs/cgroup/cgroup.subtree_control; then
		group=$(mktemp -d /sys/fs/cgroup/tidemark-XXXXXX)
		echo 20000 >"$group/cpu.max"
	else
		skip "needs the cpu controller"
	fi
	record taskset -c 0 sh -c 'echo $$ >$0/cgroup.procs
		./waiter naps >naps & ./waiter spin >spin; wait' "$group"
	[ "$(count throttle naps "cgroup=/${group##*/}$")" -ge 1 ]
	kernels=$(awk '/^throttled_time/ { print $2 / 1000 }
		/^throttled_usec/ { print $2 }' "$group/cpu.stat")
	# The group may be throttled once more after the spinner has ended.
	awk -v tid="$(cat spin)" -v kernels="$kernels" '
		$1 == "throttle" && $2 == tid { sum += $3 }
		END { print sum, kernels
			exit !(sum > 0.7 * kernels && sum < 1.02 * kernels) }' records
}

test_losses_are_counted()
{
	build
	exits 0 tidemark record --markers bpf --wakeups --markers-only \
		--no-kernel-text --ring-size "$(page_size)" sh -c 'kill -STOP $PPID
		for i in $(seq 40); do ./waiter sleep & done >tids
		wait
		kill -CONT $PPID'
	says '[1-9][0-9]* records of waits and stacks were lost'
	exits 0 tidemark sched
	says 'records of waits, stacks and throttling'
}

run_tests
