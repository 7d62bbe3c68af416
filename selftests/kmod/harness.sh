# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=dash
#
# What the tests of the command share, in a guest.

# await COMMAND...: until it succeeds, for a minute at most.
await()
{
	local tries=1200

	until "$@"; do
		[ $((tries -= 1)) -gt 0 ]
		usleep 50000
	done
}

says()
{
	grep -q -e "$1" output
}

# Follows each test. A script may define its own.
clean_up()
{
	:
}

# The end of a failed test's trace, and the messages that it kept in files.
explain()
{
	local file

	tail -n 100 "$1.log"
	for file in "$1/notes" "$1/output"; do
		[ ! -f "$file" ] || tail -v -n 20 "$file"
	done
}

# Each test_NAME of the script, in an empty directory.
run_tests()
{
	local tests name work result number=0 status=0

	tests=$(sed -n 's/^test_\(.*\)()$/\1/p' "$0")
	echo "TAP version 13"
	echo "1..$(echo "$tests" | wc -l)"
	for name in $tests; do
		work=$(mktemp -d)
		chmod 755 "$work"
		# As the condition of an if, the subshell would ignore set -e.
		(
			set -ex
			cd "$work"
			trap clean_up EXIT
			"test_$name"
		) >"$work.log" 2>&1
		result=$?
		if [ $result != 0 ]; then
			explain "$work" | sed 's/^/# /'
			printf 'not '
			status=1
		fi
		echo "ok $((number += 1)) $name"
		rm -r "$work" "$work.log"
	done
	return $status
}
