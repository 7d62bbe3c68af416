#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# Plants incidents in a server, and requires that "why" finds each one's cause.
# With RUNS=N, each is planted N times and has to be found every time.

WHY=$(realpath "$(dirname "$0")/../why")
PROGRAMS=$(dirname "$(command -v tidemark)")/selftests/why
make -s -C "$WHY" OUTPUT="$PROGRAMS" || exit

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../kmod/harness.sh"

# The server's exit status if the machine's own load spoiled the incident.
DISTURBED=3
ATTEMPTS=8

# The tests' own output is only shown if they fail.
exec 3>&1

clean_up()
{
	[ -z "${cgroup-}" ] || rmdir "$cgroup"
}

# record INCIDENT: returns the server's status.
record()
{
	rm -rf tidemark.data*
	tidemark record --flight --markers bpf --no-kernel-text \
		--trigger 'handle_request>50ms' -- ./server "$1" ${cgroup:+"$cgroup"} \
		>truth 2>output
}

# plant INCIDENT: only the server's accounts decide whether to try again.
plant()
{
	local status

	for _ in $(seq $ATTEMPTS); do
		status=0
		record "$1" || status=$?
		[ $status = $DISTURBED ] || break
		disturbed=$((disturbed + 1))
	done
	case $status in
	"$DISTURBED" | "$KSFT_SKIP") skip "$(grep '^server: ' output)" ;;
	esac
	return $status
}

# explains INCIDENT [COLUMN=PATTERN]...
explains()
{
	local incident=$1 right=0 disturbed=0

	shift
	needs_root
	cp "$PROGRAMS/server" .
	for _ in $(seq "${RUNS:-1}"); do
		plant "$incident"
		if "$WHY/check-verdict" tidemark.data truth "$@" >verdict 2>&1; then
			right=$((right + 1))
		else
			tidemark why 2>&1 | head -n 12 | cat - truth verdict >>notes
		fi
	done
	echo "# $incident: right in $right of ${RUNS:-1}, planted again $disturbed times" >&3
	[ $right = "${RUNS:-1}" ]
}

# Allows 10 ms in every 100, and weighs more than whatever else runs.
make_cgroup()
{
	local v1 v2 name=tidemark-test-$$

	v1=$(findmnt -nf -t cgroup -O cpu -o TARGET) || :
	v2=$(findmnt -nf -t cgroup2 -o TARGET) || :
	[ -n "$v1" ] || grep -qw cpu "$v2/cgroup.subtree_control" ||
		skip "the cpu controller of cgroups is off"
	mkdir "${v1:-$v2}/$name" || skip "cannot make a cgroup"
	cgroup=${v1:-$v2}/$name
	if [ -e "$cgroup/cpu.max" ]; then
		echo 10000 100000 >"$cgroup/cpu.max"
		echo 10000 >"$cgroup/cpu.weight"
	elif [ -e "$cgroup/cpu.cfs_quota_us" ]; then
		echo 10000 >"$cgroup/cpu.cfs_quota_us"
		echo 100000 >"$cgroup/cpu.shares"
	else
		skip "the kernel has no CPU quotas"
	fi
}

test_own_computation()
{
	explains computation 'stack=main;.*handle_request;rebuild_index$'
}

test_a_sleep()
{
	explains sleep 'syscall=nanosleep' 'stack=main;.*handle_request;back_off;'
}

test_three_locks_and_a_computation()
{
	explains locks-computation 'comm=^holder$' 'story=lock.*front.*relay.*holder'
}

test_three_locks_and_a_sleep()
{
	explains locks-sleep 'comm=^holder$' 'story=lock.*front.*relay.*holder'
}

test_a_slow_peer_over_a_pipe()
{
	explains pipe 'comm=^peer$' 'story=pipe'
}

test_a_slow_peer_over_tcp()
{
	explains tcp 'comm=^peer$' 'story=socket'
}

test_a_hog()
{
	explains hog 'other_comm=^hog$' 'story=compress_logs'
}

test_a_cpu_quota()
{
	needs_root
	make_cgroup
	explains quota "cgroup=^/${cgroup##*/}\$"
}

test_fsync()
{
	explains fsync 'syscall=^fsync$'
}

test_major_faults()
{
	explains major-faults 'syscall=^$'
}

test_minor_faults()
{
	explains minor-faults 'story=page fault'
}

test_interrupts()
{
	explains interrupts 'stack=sum_column;.*timer$'
}

run_tests
