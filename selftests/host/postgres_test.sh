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

start_recorder()
{
	needs_root
	start_postgres 1
	tidemark record --markers bpf --flight --max-captures 100 \
		--trigger 'query__start..query__done>50ms' \
		-p "$(postmaster)" 2>output &
	recorder=$!
	await says 'sampling a timer\|MB/s'
}

query()
{
	"$PG_BIN/psql" -qAt "$@"
}

# find_capture BACKEND: on a busy machine another query may be slow too.
find_capture()
{
	for capture in tidemark.data*; do
		tidemark sched --timeline "$capture" >story 2>&1 || continue
		! grep -q "^postgres ($1):" story || return 0
	done
	return 1
}

test_slow_query_under_pgbench()
{
	start_recorder
	"$PG_BIN/pgbench" -n -S -c 2 -T 60 >/dev/null &
	load=$!
	sleep 2
	backend=$(query -c 'select pg_backend_pid(), pg_sleep(0.3)')
	sleep 2
	find_capture "${backend%|*}"
	cat story
	grep 'query__done>50ms: the call took [3-9][0-9][0-9]\.[0-9]* ms' story
	grep '[23][0-9][0-9]\.[0-9]* ms  *slept in \(epoll_wait\|.*libc\)' story
	# The usual queries are in the capture too.
	grep 'of [0-9]\{2,\} timed calls' story
	kill -TERM $recorder
	wait $recorder
}

# It pauses, so that the recorder gets no backlog of captures to write.
is_probed()
{
	query -c 'select pg_sleep(0.1)' >/dev/null
	sleep 1
	says 'wrote .* at the trigger'
}

# Keeps a row locked until half a second after another query has begun to wait.
hold_row()
{
	query -c begin -c 'update pgbench_branches set bbalance = 1' \
		-c 'select pg_backend_pid()' -c 'do $$ begin
		while not exists (select from pg_locks where not granted) loop
			perform pg_sleep(0.01);
		end loop; end $$' -c 'select pg_sleep(0.5)' -c commit
}

test_a_row_lock_leads_to_its_holder()
{
	start_recorder
	await is_probed
	hold_row >holder &
	load=$!
	await test -s holder
	waiter=$(query -c 'select pg_backend_pid()' \
		-c 'update pgbench_branches set bbalance = 2')
	wait $load
	await find_capture "$waiter"
	kill -TERM $recorder
	wait $recorder
	tidemark why "$capture" | tee notes
	tidemark why "$capture" --format json | python3 -c 'import json, sys
row = json.load(sys.stdin)[0]
assert (row["tid"], row["cause"]) == (int(sys.argv[1]), "timer"), row
assert "pg_sleep" in row["stack"].split(";"), row
assert row["duration_ns"] > 450e6, row' "$(head -n 1 holder)"
}

run_tests
