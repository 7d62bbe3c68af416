# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash disable=SC2016
#
# What the tests of triggers share.

# How long a slow call takes. An emulated guest can stall a fast one for a second.
export SLOW_MS="${SLOW_MS:-4000}"
LIMIT=">$((SLOW_MS * 9 / 10))ms"

# Each test probes copies of its own.
copy()
{
	local name

	needs_root
	for name; do
		cp "$(command -v "$name")" .
	done
}

# The recorder takes the shell's place, so that its pid is known.
fly()
{
	exec tidemark record --flight --no-kernel-text --no-programs \
		--window 100s --max-captures 100 "$@" 2>output
}

# time_cases PROGRAM 'CASE...' NAME...: runs the cases side by side, with a timed
# trigger on each name. They must print what they print without. The capture
# that is made after them goes through list_calls into "counts".
time_cases()
{
	local program=./$1 cases=$2 name
	local run='for case in $2; do "$1" $case >$3.$case & done; wait'

	shift 2
	for name; do
		shift
		set -- "$@" --trigger "$program:$name$LIMIT"
	done
	SLOW_MS=1 sh -c "$run" sh "$program" "$cases" alone
	(fly --markers-only "$@" -- sh -c "$run"'
		kill -USR2 $PPID
		until grep -q -e SIGUSR2 -e data.100 output; do sleep 0.1; done' \
		sh "$program" "$cases" timed)
	for name in $cases; do
		[ -s "alone.$name" ]
		cmp "alone.$name" "timed.$name"
	done
	list_calls "$(sed -n 's/.*wrote \(.*\) at .* SIGUSR2/\1/p' output)/markers" |
		tee counts
}

# timed NAME CALLS [SLOW]: that many were timed and none lost, and the slow ones,
# one unless given, each set off the trigger.
timed()
{
	grep -F ":$1$LIMIT $2 ${3-1} 0" counts
	[ "$(grep -c "wrote .*:$1$LIMIT" output)" = "${3-1}" ]
}
