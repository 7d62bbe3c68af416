#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# The flight recorder on a real, stripped server under load.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../kmod/harness.sh"
. "$(dirname "$0")/postgres.sh"

clean_up()
{
	[ -z "${recorder-}" ] || kill "$recorder" 2>/dev/null || :
	[ -z "${load-}" ] || kill "$load" 2>/dev/null || :
	stop_postgres
}

# On a busy machine one of pgbench's own queries may be slow too.
find_capture()
{
	local backend

	backend=$("$PG_BIN/psql" -Atc 'select pg_backend_pid(), pg_sleep(0.3)')
	backend=${backend%|*}
	sleep 2
	for capture in tidemark.data*; do
		tidemark sched --timeline "$capture" >story 2>&1 || continue
		! grep -q "^postgres ($backend):" story || return 0
	done
	return 1
}

test_slow_query_under_pgbench()
{
	needs_root
	start_postgres 1
	tidemark record --markers bpf --flight --max-captures 100 \
		--trigger 'query__start..query__done>50ms' \
		-p "$(postmaster)" 2>output &
	recorder=$!
	await says 'sampling a timer\|MB/s'
	"$PG_BIN/pgbench" -n -S -c 2 -T 60 >/dev/null &
	load=$!
	sleep 2
	find_capture
	cat story
	grep 'query__done>50ms: the call took [3-9][0-9][0-9]\.[0-9]* ms' story
	grep '[23][0-9][0-9]\.[0-9]* ms  *slept in \(epoll_wait\|.*libc\)' story
	# The usual queries are in the capture too.
	grep 'of [0-9]\{2,\} timed calls' story
	kill -TERM $recorder
	wait $recorder
}

run_tests
