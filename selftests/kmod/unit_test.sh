#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016,SC2317
#
# tidemark record and validate, with stock perf and a stand-in for each trace unit
# of the architecture. For guests only.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

PARAMETERS=/sys/module/tidemark_unit/parameters
BUSY='i=0; while [ $i -lt 5000 ]; do i=$((i + 1)); done'

if [ "$(uname -m)" = aarch64 ]; then
	UNITS='arm_spe_0 cs_etm'
else
	UNITS=intel_pt
fi

clean_up()
{
	[ ! -e $PARAMETERS ] || rmmod tidemark_unit
}

# records UNIT OPTION...: perf takes the default event, and its trace has owners.
records()
{
	local source

	case $1 in
	arm_spe_0) source=spe ;;
	cs_etm) source=etm ;;
	intel_pt) source=pt ;;
	esac
	shift
	tidemark record --no-kernel-text --no-programs --perf-option --no-buildid \
		--perf-option --no-bpf-event "$@"
	tidemark script tidemark.data --event $source --format csv \
		-F comm,confidence >rows 2>output
	cat output
	grep -q '^sh,exact$' rows
	if says 'warning:'; then false; fi
}

# each_unit OPTION...
each_unit()
{
	for unit in $UNITS; do
		insmod /tidemark_unit.ko name="$unit"
		records "$unit" "$@"
		rmmod tidemark_unit
	done
}

test_all_cpus()
{
	each_unit -a -- sh -c "$BUSY"
}

test_one_cpu()
{
	each_unit -C 1 -- taskset -c 1 sh -c "$BUSY"
}

test_command()
{
	each_unit -- sh -c "$BUSY"
}

test_running_process()
{
	sh -c 'while :; do :; done' &
	trap 'kill $!; clean_up' EXIT
	each_unit -p $! -- sleep 1
}

test_snapshot()
{
	each_unit -a --perf-option -Se -- sh -c "$BUSY"
}

test_counts_beside_the_trace()
{
	unit=${UNITS%% *}
	insmod /tidemark_unit.ko name="$unit"
	event=$(tidemark status | sed -n 's/^trace unit: //p')
	records "$unit" -e "$event" --count page-faults -- sh -c "$BUSY"
	tidemark counters tidemark.data --comm sh | grep page-faults
}

# validates STATUS OPTION...
validates()
{
	local want=$1 got=0

	shift
	tidemark validate "$@" >output || got=$?
	cat output
	[ "$got" = "$want" ]
}

test_validate()
{
	validates 1
	says '^not run  *owners'
	says 'nothing is shown'
	[ "$UNITS" != intel_pt ] || return 0

	insmod /tidemark_unit.ko
	validates 0
	says '^pass  *owners'
	says '^pass  *clocks'
	says '^pass  *context.*perf'
	says '^not run  *instructions'

	shift_markers tidemark-validate.data/markers 300000
	validates 1 -i tidemark-validate.data
	says '^FAIL  *owners'
	says '^pass  *clocks'

	echo 200000 >$PARAMETERS/stamp_offset
	validates 1
	says '^FAIL  *clocks'

	echo 0 >$PARAMETERS/stamp_offset
	echo 1 >$PARAMETERS/tid_offset
	validates 1
	says '^FAIL  *context'
}

run_tests
