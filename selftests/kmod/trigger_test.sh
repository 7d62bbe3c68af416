#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# record --flight --trigger on the programs of ../triggers, which must be in PATH.
# It probes only processes of its own, so it runs on the host too.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"
# shellcheck source=../triggers/triggers.sh
. triggers.sh

clean_up()
{
	[ -z "${recorder-}" ] || kill "$recorder" 2>/dev/null || :
}

# The first calls from a place that is not known beforehand may count as lost.
timed_or_lost()
{
	grep -F ":$1$LIMIT " counts | awk '{ exit !($2 + $4 == 7 && $3 == 1) }'
	[ "$(grep -c "wrote .*:$1$LIMIT" output)" = 1 ]
}

# time_c PROGRAM
time_c()
{
	local name simple='plain with_cold_part direct_tail jump_table odd_entry'

	copy "$1"
	# shellcheck disable=SC2086
	time_cases "$1" "$simple recursion left_by_longjmp inner_longjmp
		plt_tail known_caller indirect_tail loop_to_entry usdt
		two_functions forks" \
		$simple descend jump_out catch_inner plt_tail called_directly \
		indirect_tail ping begin..test:done open_request..close_request \
		in_child
	for name in $simple called_directly ping open_request..close_request; do
		timed "$name" 7
	done
	timed descend 207
	timed jump_out 107
	timed catch_inner 14
	timed begin..test:done 6
	timed in_child 28
	timed_or_lost plt_tail
	timed_or_lost indirect_tail
}

test_c()
{
	time_c calls
}

test_stripped_c()
{
	time_c calls-stripped
}

test_exceptions()
{
	copy throws
	time_cases throws 'returns throws catches' server::handle
	timed server::handle 21 3
}

test_go()
{
	copy goroutines
	time_cases goroutines 'returns panics exits' main.handle
	timed main.handle 21 3
}

# They also preempt each other in the middle of the BPF program.
test_deep_recursion()
{
	copy calls
	(fly --markers-only --trigger './calls:descend>100s' -- \
		sh -c 'for i in 1 2 3 4 5 6; do ./calls deep 1999 & done; wait')
	[ "$(list_calls tidemark.data/markers)" = './calls:descend>100s 12000 0 0' ]
}

test_children_that_lose_privilege()
{
	copy calls
	(fly --markers-only --trigger "./calls:in_child$LIMIT" -- /sbin/start-stop-daemon -S \
		-p "$PWD/no.pid" -c 65534:65534 -x /bin/sh -- \
		-c 'cd "$0" && ./calls forks' "$PWD")
	[ "$(grep -c 'wrote .*in_child' output)" = 1 ]
}

test_any_usdt_hit()
{
	copy calls
	(fly --markers-only --trigger 'done' -- ./calls usdt)
	[ "$(grep -c 'wrote .* at the trigger done' output)" = 6 ]
}

# A server whose first thread has exited. It ends when descriptor 3 is closed.
start_server()
{
	copy calls
	mkfifo orders
	./calls serve <orders >answers &
	server=$!
	exec 3>orders
	await grep -q 'State:.*Z' /proc/$server/status
}

# looks ANSWER: whether the server sees a breakpoint, and its semaphore.
looks()
{
	printf l >&3
	sleep 0.02
	[ "$(tail -n 1 answers)" = "probed $1" ]
}

# The thread that saves captures starts when all else is in place.
is_timing()
{
	grep -qx tidemark-flight /proc/"$recorder"/task/*/comm
}

record_server()
{
	(fly --perf-option --no-bpf-event --trigger "plain$LIMIT" \
		--trigger begin..done -p "$server") 3>&- &
	recorder=$!
	await looks '1 1'
	await is_timing
}

# Whether the recorder with this pid has left no event in tracefs.
has_no_events()
{
	mkdir -p tracefs
	unshare -m sh -c 'mount -t tracefs tracefs tracefs &&
		cat tracefs/uprobe_events' >events &&
		! grep "tidemark/p$1_" events
}

test_only_the_recorded_process()
{
	start_server
	record_server
	[ "$(printf lsq | ./calls serve)" = 'probed 0 0' ]
	# Three for the one thread and one for perf's hooks. A CPU adds only its timer.
	[ "$(find /proc/$recorder/fd -type l -exec readlink {} \; |
		grep -c perf_event)" = $((4 + $(grep -c ^processor /proc/cpuinfo))) ]
	printf s >&3
	await says 'wrote tidemark.data at'
	tidemark sched --timeline | grep 'the call took [1-9][0-9.]* \(ms\|s\)'
	printf f >&3
	await says 'wrote tidemark.data.2 at'
	kill $recorder
	wait $recorder
	[ ! -e tidemark.data.3 ]
	await looks '0 0'
	has_no_events $recorder
}

# Before Linux 6.12 a new task can lose its probes until the recorder has seen it.
test_real_time_priority_only_where_needed()
{
	local policy

	policy=$(uname -r | awk -F. '{ print ($1 * 100 + $2 < 612) }')
	start_server
	record_server
	await awk -v policy="$policy" \
		'$2 == "(tidemark-calls)" && $41 == policy { n++ } END { exit !n }' \
		/proc/$recorder/task/*/stat
}

test_any_process_of_a_file()
{
	start_server
	(fly --markers-only --trigger ./calls:plain --max-captures 1) 3>&- &
	recorder=$!
	await is_timing
	printf s >&3
	wait $recorder
	says 'wrote tidemark.data at the trigger ./calls:plain'
}

test_a_killed_recorder_leaves_no_probe()
{
	start_server
	record_server
	exits 1 has_no_events $recorder
	kill -KILL $recorder
	await looks '0 0'
	await has_no_events $recorder
}

test_the_next_recorder_cleans_up()
{
	start_server
	record_server
	kill -KILL "$(grep -ls "(uprobe-cleaner) . $recorder " /proc/[0-9]*/stat |
		cut -d/ -f3)" $recorder
	wait $recorder || :
	await looks '0 0'
	(fly --markers-only --trigger main -- ./calls serve </dev/null)
	has_no_events $recorder
}

# refuses STATUS TRIGGER MESSAGE
refuses()
{
	exits "$1" tidemark record --flight --markers-only --trigger "$2" -- ./calls plain
	says "$3"
	[ ! -e tidemark.data ]
}

test_refusals()
{
	copy calls
	refuses 1 plain..nothing "no function 'nothing'"
	refuses 2 plain.. 'both names'
	refuses 2 'begin>1ms' 'START..END'
	refuses 1 /etc/passwd:main 'not a readable ELF file'
	refuses 1 'with_cold_part.cold>1ms' 'part of a function'
	[ "$(uname -m)" != x86_64 ] || refuses 1 'with_data>1ms' 'holds data'
}

run_tests
