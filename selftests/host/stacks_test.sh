#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# Stacks of real programs, against perf's and llvm-symbolizer's.

STACKS=$(realpath "$(dirname "$0")/../stacks")

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../kmod/harness.sh"

record()
{
	needs_root
	HOME=$PWD perf record --no-bpf-event -e cpu-clock "$@"
	export HOME="$PWD"
}

agrees_with_llvm()
{
	record --no-buildid -c 20000 ./shapes
	"$STACKS/against-llvm" perf.data shapes
}

# inlines COMPILER FLAGS...: each of those is the flags of one build.
inlines()
{
	local compiler=$1 flags

	shift
	for flags; do
		# shellcheck disable=SC2086
		$compiler -O2 -g $flags -c "$STACKS/shapes.cc"
		# shellcheck disable=SC2086
		$compiler -O2 -g $flags -no-pie -o shapes shapes.o
		agrees_with_llvm
	done
}

test_inlined_by_gcc()
{
	inlines g++ -gdwarf-4 -gdwarf-5 -flto -gsplit-dwarf '-gsplit-dwarf -gdwarf-4'
}

test_inlined_by_clang()
{
	inlines clang++ -gdwarf-4 -gdwarf-5 -flto -gsplit-dwarf '-gsplit-dwarf -gdwarf-4'
}

test_inlined_by_rustc()
{
	rustc -O -g -C relocation-model=static "$STACKS/shapes.rs"
	agrees_with_llvm
}

test_unreadable_debug_information_is_told()
{
	g++ -O2 -g -gsplit-dwarf -o shapes "$STACKS/shapes.cc"
	rm ./*.dwo
	record --no-buildid ./shapes
	exits 0 tidemark export perf.data --format folded
	says 'lacks inlined functions: its .dwo files'
}

test_python_unwinds_as_in_perf()
{
	record -F 2000 --call-graph dwarf,32768 /usr/bin/python3 "$STACKS/churn.py" 0.5
	"$STACKS/against-perf" perf.data
}

# Without unwind tables, the compiler writes .debug_frame.
test_signals_and_realigned_stacks()
{
	for flags in '' '-g -fno-asynchronous-unwind-tables'; do
		# shellcheck disable=SC2086
		cc -O2 $flags -o signals "$STACKS/signals.c"
		record -F 1000 --call-graph dwarf,32768 ./signals
		tidemark script perf.data --fields stack | grep ';spin' >stacks
		exits 1 grep -v '^_start;.*;main;realign;.*;handle;spin' stacks
	done
}

test_vdso_needs_no_copy()
{
	record --no-buildid -F 2000 --call-graph dwarf,32768 -m 2048 /usr/bin/python3 -c '
import time
for i in range(2000000): time.monotonic()'
	tidemark script perf.data --fields dso,stack | grep '^\[vdso\]' >stacks
	exits 1 grep truncated stacks
}

run_tests
