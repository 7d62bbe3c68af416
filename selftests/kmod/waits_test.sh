#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# Stacks, sources of wake-ups and throttling, with BPF's markers and beside the module.
# For guests only: it makes cgroups and brings up the loopback interface.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

GROUP=/sys/fs/cgroup/limited

record()
{
	exits 0 tidemark record --wakeups --no-kernel-text \
		--perf-option --no-bpf-event "$@"
	if says 'will lack stacks'; then false; fi
}

# stacks EVENT WAY
stacks()
{
	tidemark export --format folded --event "$1" --tid "$(cat "$2")"
}

causes()
{
	tidemark why --tid "$(cat "$1")" --time 0,1000000 --format csv
}

throttled_ns()
{
	tidemark sched --tid "$(cat "$1")" --format csv >sched.csv
	column_of throttled_ns sched.csv
}

test_stacks_and_sources()
{
	ifconfig lo up
	for way in bpf module; do
		record --markers $way sh -c 'for way in sleep socket spin; do
			waiter $way >$way; done'
		stacks off-cpu sleep | grep '_start;.*main;in_sleep;.*nanosleep'
		stacks off-cpu socket | grep 'main;.*read_from_child;.*tcp_recvmsg'
		stacks wall spin | grep '_start;.*main;in_spin'
		causes sleep | grep ',timer,.*clock_nanosleep'
		# The path leads through the softirq to the sender's own sleep.
		causes socket | grep ',timer,.*read_from_child'
	done
}

# The quota is a parent's, and the napper is woken while it is spent.
# record_under_quota WAY: sets "kernels" to the throttled time by the kernel's account.
record_under_quota()
{
	mkdir -p $GROUP/inner
	echo +cpu >$GROUP/cgroup.subtree_control
	echo 20000 >$GROUP/cpu.max
	record --markers "$1" taskset 1 sh -c 'enter="echo \$\$ >$0/inner/cgroup.procs"
		sh -c "$enter; exec waiter naps" >naps &
		sh -c "$enter; exec waiter spin" >spin
		grep throttled_usec $0/cpu.stat >kernels; wait' $GROUP
	rmdir $GROUP/inner $GROUP
	kernels=$(cut -d ' ' -f 2 kernels)
}

test_quota()
{
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	for way in bpf module; do
		# Linux 7.2 now and then lets a new group overrun its quota.
		for _ in 1 2 3 4; do
			record_under_quota $way
			[ "$kernels" -lt 200000 ] || break
		done
		causes spin | grep '/limited,throttled,'
		[ "$(throttled_ns naps)" -gt 0 ]
		ours=$(($(throttled_ns spin) / 1000))
		echo "# $way: throttled for $ours us of the group's $kernels" >/dev/console
		[ "$ours" -gt $((kernels * 7 / 10)) ]
		[ "$ours" -lt $((kernels * 102 / 100)) ]
	done
}

run_tests
