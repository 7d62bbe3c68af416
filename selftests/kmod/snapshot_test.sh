#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# The trace in the flight recorder's captures, with stock perf and the stand-in
# trace units. For guests only.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

PARAMETERS=/sys/module/tidemark_unit/parameters

if [ "$(uname -m)" = aarch64 ]; then
	UNITS='arm_spe_0 cs_etm'
else
	UNITS=intel_pt
fi

clean_up()
{
	if [ -n "${recorder-}" ]; then
		kill -CONT "$(cat perf.pid)" || true
		land || true
	fi
	[ ! -e $PARAMETERS ] || rmmod tidemark_unit
}

# take_off UNIT OPTION...: records a loop on CPU 1. A record has up to 64 bytes.
take_off()
{
	rm -rf tidemark.data* stop perf.pid
	insmod /tidemark_unit.ko name="$1" interval_ns=4000000
	shift
	tidemark record --flight --no-kernel-text --no-programs -C 1 \
		--perf-option --no-bpf-event --perf-option --synth=no "$@" -- \
		taskset -c 1 sh -c 'echo $PPID >perf.pid; until [ -e stop ]; do :; done' 2>output &
	recorder=$!
	await test -s perf.pid
}

has_written()
{
	[ "$(cat $PARAMETERS/records)" -ge "$1" ]
}

# await_records COUNT: so many more.
await_records()
{
	await has_written $(($(cat $PARAMETERS/records) + $1))
}

# trigger SUFFIX
trigger()
{
	kill -USR2 "$recorder"
	await says "wrote tidemark.data$1 at"
}

land()
{
	touch stop
	wait "$recorder"
	recorder=
	cat $PARAMETERS/records >written
	rmmod tidemark_unit
}

# stamps SUFFIX: lists the times of the trace in stampsSUFFIX, and the losses in notes.
stamps()
{
	tidemark script "tidemark.data$1" --format csv -F counter 2>notes |
		grep '^[0-9]' | sort >"stamps$1"
	cat notes
	[ -s "stamps$1" ]
}

has_no()
{
	if grep -e "$@"; then false; fi
}

# perf_sees_each_record_once SUFFIX: in its dump of SPE's or PT's packets.
perf_sees_each_record_once()
{
	perf report -D -i "tidemark.data$1/perf.data" |
		awk '/ TSC? [0-9]/ { print $NF }' | sort >dumped
	[ "$(wc -l <dumped)" -ge "$(wc -l <"stamps$1")" ]
	[ -z "$(uniq -d dumped)" ]
}

test_close_triggers_share_their_trace()
{
	for unit in $UNITS; do
		take_off "$unit" --window 600s
		await_records 50
		trigger ''
		trigger .2
		land
		for suffix in '' .2 .3; do
			stamps "$suffix"
			[ -z "$(comm -23 stamps "stamps$suffix")" ]
			[ -z "$(uniq -d "stamps$suffix")" ]
			has_no overwr notes
			[ "$unit" = cs_etm ] || perf_sees_each_record_once "$suffix"
		done
		grep 'loss.*stopped' notes
		[ "$(wc -l <stamps.3)" = "$(cat written)" ]
	done
}

# Once its buffer has wrapped, perf gives the whole of it each time.
test_whole_buffers_count_once_and_tell_of_older_trace()
{
	take_off "${UNITS%% *}" --window 600s --perf-option -m,32K
	await_records 600
	trigger ''
	trigger .2
	land
	stamps ''
	grep 'loss on CPU 1.*overwr' notes
	stamps .3
	[ -z "$(uniq -d stamps.3)" ]
	[ -z "$(comm -23 stamps stamps.3)" ]
	perf_sees_each_record_once .3
}

test_trace_lost_before_the_window_is_no_loss()
{
	take_off "${UNITS%% *}" --window 300ms --perf-option -m,32K
	await_records 600
	trigger ''
	land
	stamps ''
	has_no 'loss\|warning' notes
}

test_unit_starts_again_after_a_loss()
{
	take_off "${UNITS%% *}" --window 600s
	echo 1 >$PARAMETERS/truncate_cpu
	await grep -q -e -1 $PARAMETERS/truncate_cpu
	await_records 50
	land
	stamps ''
	grep 'loss on CPU 1.*TRUNCATED' notes
	grep 'loss.*stopped' notes
	[ "$(wc -l <stamps)" = "$(cat written)" ]
}

test_capture_is_saved_while_perf_hangs()
{
	take_off "${UNITS%% *}"
	await_records 50
	kill -STOP "$(cat perf.pid)"
	trigger ''
	kill -CONT "$(cat perf.pid)"
	land
	tidemark script tidemark.data 2>notes >/dev/null
	grep 'loss.*perf did not' notes
}

test_capture_tells_that_perf_was_killed()
{
	take_off "${UNITS%% *}"
	await_records 50
	kill -KILL "$(cat perf.pid)"
	await says 'wrote tidemark.data at'
	land || rmmod tidemark_unit
	recorder=
	tidemark script tidemark.data 2>notes >/dev/null
	grep 'loss.*perf did not' notes
}

# refuses VERSION OPTION...: with a perf that has only a version and old options.
refuses()
{
	printf '#!/bin/sh\n[ $1 = record ] && echo --control || echo perf version %s\n' \
		"$1" >old
	chmod +x old
	shift
	if tidemark record --flight --perf ./old "$@" -- touch ran 2>output; then false; fi
	[ ! -e ran ]
}

test_old_perf_is_refused()
{
	refuses 5.11.22 -e cpu-clock
	says 'needs perf 5.12.*--perf'
	refuses 5.15.160 -e arm_spe//
	says 'needs perf 5.16.*--perf'
}

run_tests
