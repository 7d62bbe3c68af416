#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# Waits and throttling against the kernel's accounts, and their stacks from perf.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../kmod/harness.sh"

clean_up()
{
	[ ! -d "$group" ] || rmdir "$group"
}

# A shell that spins, and then prints its pid and the time that it waited for a CPU.
make_hog()
{
	cp /bin/dash hog
	cat >spin <<-'END'
		i=0
		while [ $((i += 1)) -lt 150000 ]; do :; done
		read -r _ waited _ </proc/$$/schedstat
		echo $$ "$waited"
	END
}

# figure COLUMN TID: of a thread.
figure()
{
	tidemark sched --format csv --tid "$2" >sched.csv
	column_of "$1" sched.csv
}

# is_near OURS THEIRS PERCENT
is_near()
{
	[ "$2" -gt 10000000 ]
	[ $((100 * $1)) -ge $(((100 - $3) * $2)) ]
	[ $((100 * $1)) -le $(((100 + $3) * $2)) ]
}

test_two_hogs_wait_for_each_other()
{
	needs_root
	[ -r /proc/self/schedstat ] || skip "needs /proc/PID/schedstat"
	make_hog
	tidemark record --markers bpf --wakeups -- taskset -c 0 \
		sh -c './hog spin >one & ./hog spin >two; wait'
	read -r first waited <one
	read -r second _ <two
	tidemark sched --by other --tid "$first" --format csv >pairs.csv
	column_of other_tid pairs.csv | grep -x "$second"
	# The hog goes on waiting after it has read its account.
	is_near "$(figure seen_wait_ns "$first")" "$waited" 10
}

# A quota of 5 ms in 50, in either version of cgroups.
make_group()
{
	if [ -w /sys/fs/cgroup/cpu/cpu.cfs_quota_us ]; then
		group=$(mktemp -d /sys/fs/cgroup/cpu/tidemark-XXXXXX)
		echo 50000 >"$group/cpu.cfs_period_us"
		echo 5000 >"$group/cpu.cfs_quota_us"
	elif grep -qsw cpu /sys/fs/cgroup/cgroup.subtree_control; then
		group=$(mktemp -d /sys/fs/cgroup/tidemark-XXXXXX)
		echo 5000 50000 >"$group/cpu.max"
	else
		skip "needs the cpu controller of cgroups"
	fi
}

test_throttled_time_is_that_of_cpu_stat()
{
	needs_root
	make_hog
	make_group
	sed -i 's/150000/50000/' spin
	tidemark record --markers bpf --wakeups -- taskset -c 0 \
		sh -c "echo \$\$ >$group/cgroup.procs; exec ./hog spin >one"
	read -r first _ <one
	theirs=$(sed -n 's/^throttled_time //p; s/^throttled_usec \(.*\)/\1000/p' \
		"$group/cpu.stat")
	tidemark sched --timeline --tid "$first" --format csv >timeline.csv
	grep -q "throttled.*/${group##*/}\$" timeline.csv
	ours=$(awk -F, '$6 == "throttled" { ns += $5 } END { printf "%.0f", ns }' timeline.csv)
	is_near "$ours" "$theirs" 10
	# It is empty if a hidden task may have woken the thread.
	[ -z "$(figure wait_ns "$first")" ] || [ "$(figure throttled_ns "$first")" = "$ours" ]
}

test_profiles_of_perf_sched_record()
{
	needs_root
	cp /bin/sleep napper
	HOME=$PWD perf sched record --no-buildid --no-bpf-event \
		--call-graph dwarf,4096 -m 2048 -- ./napper 0.2
	tidemark export --format folded --event wall --comm napper >stacks
	sort -k2 -n stacks | tail -1 >output
	says 'clock_nanosleep;.*do_nanosleep_\[k\].* [12][0-9]\{8\}$'
	exits 1 grep ';_*schedule_\[k\]' stacks
	tidemark sched --by comm --comm napper --format csv >sched.csv
	[ "$(awk '{ ns += $NF } END { printf "%.0f", ns }' stacks)" = \
		"$(column_of lifetime_ns sched.csv)" ]
}

run_tests
