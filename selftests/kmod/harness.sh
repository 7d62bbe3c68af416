# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# What the tests of the command share, in a guest and on the host.

KSFT_SKIP=4

# await COMMAND...: until it succeeds, for a minute at most.
await()
{
	local tries=1200

	until "$@"; do
		[ $((tries -= 1)) -gt 0 ]
		sleep 0.05
	done
}

# exits STATUS COMMAND...: keeps the output for says.
exits()
{
	local want=$1 got=0

	shift
	"$@" >output 2>&1 || got=$?
	cat output
	echo "status $got, expected $want"
	[ "$got" = "$want" ]
}

says()
{
	grep -q -e "$1" output
}

skip()
{
	echo "$1" >skipped
	exit $KSFT_SKIP
}

# It takes CAP_SYS_ADMIN, in the initial user and pid namespaces.
needs_root()
{
	local capabilities

	capabilities=$(sed -n 's/^CapEff:\t*/0x/p' /proc/self/status)
	if [ $((capabilities >> 21 & 1)) = 0 ] ||
		[ "$(readlink /proc/self/ns/user)" != 'user:[4026531837]' ] ||
		[ "$(readlink /proc/self/ns/pid)" != 'pid:[4026531836]' ]; then
		skip "needs root, outside any container"
	fi
}

# as_nobody ARGUMENT...: tidemark without privilege, from a place that it may read.
as_nobody()
{
	[ "$(id -u)" = 0 ] || {
		tidemark "$@"
		return
	}
	chmod 777 .
	cp "$(command -v tidemark)" nobodys-tidemark
	# shellcheck disable=SC2016
	HOME=$PWD /sbin/start-stop-daemon -S -p "$PWD/no.pid" -c 65534:65534 \
		-x /bin/sh -- -c 'cd && exec ./nobodys-tidemark "$@"' sh "$@"
}

page_size()
{
	awk '/KernelPageSize/ { print $2 "K"; exit }' /proc/self/smaps
}

# column_of NAME FILE: of a CSV without quotes.
column_of()
{
	awk -F, -v name="$1" 'NR > 1 { print $at }
		NR == 1 { while ($(++at) != name && at <= NF); }' "$2"
}

# The time that the hypervisor has taken from all CPUs.
stolen_ns()
{
	echo "$(awk '/^cpu / { print $9 }' /proc/stat)0000000" | sed 's/^0*$/0/'
}

# agrees_with_clocks CLOCKS SCHED STOLEN_NS: for each thread in the output of
# timed_threads, the CSV of sched is within 1% of its CPU clock. That clock leaves
# out stolen time, which /proc/stat tells to a hundredth of a second.
agrees_with_clocks()
{
	awk -F, -v stolen="$3" 'NR == FNR { clock[$1] = $3; wanted++; next }
		FNR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
		$at["tid"] in clock {
			ns = $at["seen_run_ns"]; own = clock[$at["tid"]]
			print $at["comm"], ns, own, ns / own
			good += ns >= 0.99 * own &&
				ns <= 1.01 * own + (stolen ? stolen + 1e7 : 0)
		}
		END { exit !wanted || good != wanted }' "$1" "$2"
}

# Follows each test. A script may define its own.
clean_up()
{
	:
}

# The end of a failed test's trace, and the messages that it kept in files.
explain()
{
	local file

	tail -n 100 "$1.log"
	for file in "$1/notes" "$1/output"; do
		[ ! -f "$file" ] || tail -v -n 20 "$file"
	done
}

# Each test_NAME of the script, in an empty directory.
run_tests()
{
	local tests name work result number=0 status=0

	tests=$(sed -n 's/^test_\(.*\)()$/\1/p' "$0")
	echo "TAP version 13"
	echo "1..$(echo "$tests" | wc -l)"
	for name in $tests; do
		work=$(mktemp -d)
		chmod 755 "$work"
		# As the condition of an if, the subshell would ignore set -e.
		(
			set -ex
			cd "$work"
			trap clean_up EXIT
			"test_$name"
		) >"$work.log" 2>&1
		result=$?
		if [ $result = $KSFT_SKIP ] && [ -e "$work/skipped" ]; then
			name="$name # SKIP $(cat "$work/skipped")"
		elif [ $result != 0 ]; then
			explain "$work" | sed 's/^/# /'
			printf 'not '
			status=1
		fi
		echo "ok $((number += 1)) $name"
		rm -r "$work" "$work.log"
	done
	return $status
}
