#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# sched against perf's own reading of what perf sched record wrote.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../kmod/harness.sh"

# Each sleep of the workload that ends in a wake-up and a run, as the line
# "TID WOKEN_US WAKER ARRIVED_US WAIT_NS". An interrupt's WAKER is "irq".
our_wakeups()
{
	tidemark sched perf.data --timeline --format jsonl \
		--tid "$(cut -d, -f1 clocks | paste -sd,)" | python3 -c '
import json, sys
last = {}
for row in map(json.loads, sys.stdin):
    before = last.get(row["tid"], {})
    if row["state"] == "woken" and before.get("state") in ("sleeping", "uninterruptible"):
        time, wait = row["time_ns"], row["duration_ns"]
        waker = "irq" if "interrupt" in before["story"] else before["other_tid"]
        print(row["tid"], time // 1000, waker, (time + wait) // 1000, wait)
    last[row["tid"]] = row'
}

# "TID WOKEN_US WAKER WAIT_US", for a wake-up that came while the thread slept.
their_wakeups()
{
	perf sched timehist --wakeups --state | awk '
		function tid(text) { sub(/.*\[/, "", text); return text + 0 }
		{ time = $1; sub(/\./, "", time) }
		/awakened:/ {
			split($0, part, "awakened:")
			if (asleep[t = tid(part[2])])
				woken[t] = time " " tid(part[1])
			asleep[t] = 0
			next
		}
		$2 ~ /^\[/ {
			if (woken[t = tid($0)])
				print t, woken[t], $(NF - 2) * 1000
			woken[t] = ""
			asleep[t] = $NF ~ /^[SD]/
		}'
}

# "TID ARRIVED_US" of each sched_switch.
arrivals()
{
	perf script -F time,event,trace | sed -n \
		's/^ *\([0-9]*\)\.\([0-9]*\): *sched:sched_switch:.* next_pid=\([0-9]*\).*/\3 \1\2/p'
}

# timehist takes the task that an interrupt found for its waker, and ends a wait at the
# CPU's last switch even if that was to a hidden task. Those two are not compared.
test_wakers_and_waits()
{
	needs_root
	perf sched record --no-buildid --no-bpf-event -- timed_threads >clocks
	our_wakeups >ours
	their_wakeups >theirs
	arrivals >switches
	awk 'FILENAME == "clocks" { is_workload[$1 + 0]; next }
		FILENAME == "switches" { is_switch[$1, $2]; next }
		FILENAME == "theirs" {
			waker[$1, $2] = $3; wait[$1, $2] = $4
			theirs += $1 in is_workload
			next
		}
		{ ours++; is_same = ($1, $2) in waker }
		$3 != "irq" { wakers++; is_same = is_same && $3 == waker[$1, $2] }
		($1, $4) in is_switch {
			waits++
			is_same = is_same && ($5 / 1000 - wait[$1, $2]) ^ 2 <= 1.01
		}
		!is_same { wrong++; print "differs:", $0, "from", waker[$1, $2], wait[$1, $2] }
		END {
			print ours, "of", theirs, "wake-ups,", wakers, "wakers,", waits, "waits"
			exit wrong || ours != theirs || !wakers || waits < 20
		}' clocks switches theirs ours
}

test_timechart()
{
	needs_root
	perf timechart record timed_threads >clocks
	tidemark sched perf.data --timeline --comm taker >output
	says 'until giver.* woke it'
}

run_tests
