#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# tidemark record --flight, with stock perf and the stand-in trace unit. For
# guests only.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

SERVER=$(command -v slow_server)

clean_up()
{
	[ ! -e /sys/module/tidemark_unit ] || rmmod tidemark_unit
}

# The recorder takes the shell's place, so that its pid is known.
fly()
{
	exec tidemark record --flight --no-kernel-text --no-programs \
		--perf-option --no-bpf-event --perf-option -m,64 "$@" 2>output
}

load_unit()
{
	insmod /tidemark_unit.ko interval_ns=2000000 \
		name="$([ "$(uname -m)" = aarch64 ] && echo arm_spe_0 || echo intel_pt)"
}

# longest CAPTURE: the sentence of the longest part of the slow call.
longest()
{
	tidemark sched --timeline "$1" >&2
	tidemark sched --timeline "$1" --format csv | sort -t, -k5 -n | tail -n 1
}

test_three_slow_requests()
{
	load_unit
	: >output
	for name in '' .2 .3; do
		await says "wrote tidemark.data$name at"
		echo
	done | (fly --trigger 'handle_request>400ms' -- slow_server)
	cat output
	[ ! -e tidemark.data.4 ]
	longest tidemark.data | grep ',worker,.*was preempted by hog'
	longest tidemark.data.2 | grep ',worker,.*slept in .*until holder'
	# The interrupts took over a third of the call.
	tidemark sched --timeline tidemark.data.3
	tidemark sched --timeline tidemark.data.3 --format csv |
		awk -F, '/interrupts took/ { ns += $12 } END { exit ns < 200000000 }'
	tidemark script tidemark.data.3 --comm worker | grep -q exact
	perf script -i tidemark.data/perf.data --show-mmap-events -F comm >listed
	grep -q slow_server listed
}

test_signal_and_exit()
{
	(fly -- sh -c 'echo $$; touch began; until [ -e stop ]; do :; done
		exit 3') >printed &
	await test -e began
	[ ! -e tidemark.data ]
	kill -USR2 $!
	await says 'wrote tidemark.data at the trigger SIGUSR2'
	touch stop
	status=0
	wait $! || status=$?
	[ $status = 3 ]
	says 'wrote tidemark.data.2 at the trigger exit'
	tidemark sched tidemark.data --strict --format csv | grep "^$(cat printed),"
	tidemark report tidemark.data.2 --strict --by thread,dso | grep 'sh .*busybox'
}

test_any_call_up_to_a_count()
{
	tidemark record --flight --markers-only --no-kernel-text --max-captures 2 \
		--trigger "$SERVER:handle_request" -- sh -c slow_server </dev/null
	[ -e tidemark.data.2 ]
	[ ! -e tidemark.data.3 ]
	tidemark sched --timeline tidemark.data | grep '^worker'
}

# refuses STATUS OPTION...
refuses()
{
	local want=$1 got=0

	shift
	(fly "$@") || got=$?
	[ "$got" = "$want" ]
}

test_wrong_triggers()
{
	refuses 1 --trigger nothing -- slow_server
	says "no function 'nothing'"
	refuses 2 --trigger 'main>5' -- slow_server
	says 'takes a time'
	refuses 1 -e nothing -- true
	says 'before it recorded anything'
	[ ! -e tidemark.data ]
}

run_tests
