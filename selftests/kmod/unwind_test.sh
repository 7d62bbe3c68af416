#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2317
#
# Unwinds what this machine's kernel copies, through its C library.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/harness.sh"

test_stacks_are_whole()
{
	perf record --no-bpf-event -e cpu-clock:u -F 200 --call-graph dwarf \
		timed_threads >/dev/null
	tidemark export perf.data --format folded >stacks
	awk '{ all += $NF } !/truncated/ && gsub(";", ";") > 2 { whole += $NF }
		END { print whole, all; exit !(whole > 0.9 * all) }' stacks
}

run_tests
