#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# tidemark record --count and tidemark counters, as a user runs them. For guests
# only: it mounts over a part of /sys, and lowers the limit on perf's samples.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

PMUS=/sys/bus/event_source/devices
RATE=/proc/sys/kernel/perf_event_max_sample_rate

record()
{
	tidemark record --no-kernel-text --perf-option --no-buildid \
		--perf-option --no-bpf-event "$@"
}

# refuses EVENTS PATTERN
refuses()
{
	local status=0

	record --count "$1" -- touch ran 2>output || status=$?
	cat output
	[ "$status" = 1 ]
	grep -q "$2" output
	[ ! -e ran ]
	[ ! -e tidemark.data ]
}

# A PMU that looks like an uncore one to perf. Its event 0 is cpu-clock.
add_uncore()
{
	mkdir -p pmus/mock/format
	for pmu in "$PMUS"/*; do
		ln -s "$(realpath "$pmu")" pmus
	done
	echo 1 >pmus/mock/type
	echo 0 >pmus/mock/cpumask
	echo config:0-7 >pmus/mock/format/event
	mount --bind pmus "$PMUS"
	trap 'umount $PMUS' EXIT
}

# The totals are those of perf's own reading of the file.
check_totals()
{
	perf script -i tidemark.data/perf.data -F period,event |
		awk '{ sum[$2] += $1 }
		     END { for (e in sum) printf "%s %.0f\n", e, sum[e] }' |
		sort >expected
	awk -F, 'NR > 1 { sum[$6] += $7 }
		 END { for (e in sum) printf "%s: %.0f\n", e, sum[e] }' all |
		sort | diff expected -
	[ "$(wc -l <expected)" = 3 ]
}

check_command()
{
	tidemark counters tidemark.data --command --format csv >own
	awk -F, 'NR > 1 { print $1 }' own | sort -u >seen
	sort pids | diff - seen
}

# cpu-clock counts nanoseconds, so the skew bounds its distance from the length.
check_intervals()
{
	tidemark counters tidemark.data --by interval --format csv >intervals
	cat intervals
	grep -q "[ ,]$(head -n 1 pids)\\b" intervals
	awk -F, 'NR > 1 { ns = $7 == "msec" ? $6 * 1e6 : $6
			  slack = $3 + ($7 == "msec" ? 5000 : 0)
			  if (ns < $2 - $1 - slack || ns > $2 - $1 + slack)
				exit 1 }' intervals
	[ "$(grep -c mock all)" = 0 ]
}

test_group_and_uncore()
{
	local clock=cycles

	[ "$(uname -m)" != x86_64 ] || clock=msr/tsc/
	add_uncore
	# Unless it is pinned, the mock stops while perf enables other events.
	record --count "$clock,mock/event=0/D,page-faults" -- sh -c '
		echo $$ >pids
		sh -c "echo \$\$ >>pids; sh -c \"echo \\\$\\\$ >>pids\"; :"; :'
	tidemark counters tidemark.data --strict --format csv >all 2>notes
	cat notes
	grep -q 'true switch is within [1-9]' notes
	grep -q ' 0 ambiguous, 0 unknown' notes
	[ "$(wc -l <pids)" = 3 ]
	check_totals
	check_command
	check_intervals
}

# The spinner has its CPU from the start of the command until after its end.
test_last_run_of_a_pinned_thread()
{
	local last=$(($(nproc) - 1))

	taskset -c "$last" sh -c 'while :; do :; done' &
	echo $! >spinner
	trap 'kill $(cat spinner)' EXIT
	taskset -c 0 tidemark record --no-kernel-text --count cpu-clock \
		--perf-option --no-buildid --perf-option --no-bpf-event -- sleep 1
	perf script -i tidemark.data/perf.data -F tid,time,event,comm \
		--show-task-events >events
	awk -v tid="$(cat spinner)" '
		$1 == "sleep" && /PERF_RECORD_EXIT/ { ended = 1 }
		ended && $2 == tid && /cpu-clock/ { read = 1 }
		END { exit !read }' events
	tidemark counters tidemark.data --tid "$(cat spinner)" --format csv |
		awk -F, '$6 == "cpu-clock" { ns += $7 } END { exit ns < 5e8 }'
}

# sum_member PLACE: from perf's dump, the total of the group's member, and the
# part of it that lies between two reads with a record of throttling in between.
sum_member()
{
	local throttled=0 last=0 broken value

	awk -v place="$1" '/PERF_RECORD_(UN)?THROTTLE/ { broken = 1 }
		/ group nr / { member = 0 }
		/ id .* value / && ++member == place {
			sub(/,/, "", $5); print broken + 0, $5; broken = 0 }' dump >reads
	while read -r broken value; do
		throttled=$((throttled + broken * (0x$value - last)))
		last=$((0x$value))
	done <reads
	echo "$last $throttled"
}

# It takes two timers in one tick, which a busy host may deny a short command.
record_throttled()
{
	local steps

	for steps in 300 1000 3000 10000 30000; do
		perf record -q -B -N --no-bpf-event --synth=no --per-thread \
			-e '{cpu-clock/period=50000/,cpu-clock}:S' -- \
			awk "BEGIN { while (i < $steps) i++ }"
		perf script -D >dump
		[ "$(grep -c RECORD_UNTHROTTLE dump)" -lt 3 ] || return 0
	done
	return 1
}

test_throttling()
{
	local leader sibling

	# shellcheck disable=SC2064
	trap "echo $(cat "$RATE") >$RATE" EXIT
	echo 250 >"$RATE"
	record_throttled
	tidemark counters perf.data --format csv >all 2>notes
	cat all notes
	grep -q 'differences that span throttling' notes
	leader=$(sum_member 1) sibling=$(sum_member 2)
	grep -q -e ": $((${sibling#* } - ${leader#* })) from throttling" notes
	[ "$sibling" = "$(awk -F, '$6 == "cpu-clock" {
		total += $7; if ($5 == "throttled") throttled += $7 }
		END { printf "%.0f %.0f", total, throttled }' all)" ]
}

test_missing_event()
{
	refuses no-such-event "'no-such-event'.*no such event"
	refuses LLC-prefetches "'LLC-prefetches'.*no such event"
}

# The guests have four watchpoints.
test_group_too_large()
{
	refuses mem:8:w,mem:16:w,mem:24:w,mem:32:w,mem:40:w \
		"'mem:40:w'.*does not fit.* 4 events"
}

run_tests
