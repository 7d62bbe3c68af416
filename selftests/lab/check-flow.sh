# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
#
# The checks of ETM and PT. check sets the unit, and the boot that it traces.

FULL_FLOW=(--min-instructions 5000000 --min-switches 1000)
# A counter of 25 MHz, and a timestamp about once in four switches.
COARSE="--tick 40 --stamp-period 4"

# exact 'LOG SETTING...' OPTION...
exact()
{
	local words dir=$results/$guest-$unit

	read -ra words <<<"$1"
	rm -rf "$dir"
	"$LAB/make-flow" "$unit" --stretch "${words[@]:1}" "$boot/${words[0]}.log" \
		"$boot/${words[0]%-*}" "$dir"
	"$LAB_DIR/score-flow" "$dir" "$boot/root" "${@:2}"
}

sync_moves_no_cycles()
{
	local period list=$results/$guest-$unit-functions

	for period in 512 16384; do
		exact "default-threads --sync-period $period" \
			--functions "$list-$period"
	done
	echo "$(wc -l <"$list-512") rows of thread and function"
	diff "$list-512" "$list-16384" | head -n 20
}

# check_exact NAME SETTING...
check_exact()
{
	local name=$1 with=${*:2}

	test_that "$name, whole CPUs" exact "switches-threads $with" \
		"${FULL_FLOW[@]}" ${FIGURES+--perf} \
		--functions "$results/$guest-$unit-functions"
	test_that "$name, coarse time" exact "switches-threads $with $COARSE" \
		"${FULL_FLOW[@]}"
	test_that "$name, a default capture" exact "default-threads $with"
	test_that "$name, real libraries" exact "switches-libraries $with"
	test_that "$name, forks" exact "switches-forks $with"
	test_that "$name, one command that forks" exact "command-forks $with"
	# perf needs its switch records to have a chance.
	test_that "$name, one command that forks, with switch records" \
		exact "commandswitches-forks $with" --perf
	test_that "$name, user only" exact "switches-threads $with --user-only" \
		--min-switches 1000
	test_that "$name, user only, one command that forks" \
		exact "command-forks $with --user-only"
	# Markers do not say where programs are mapped.
	test_that "$name, raw buffers of the kernel" \
		exact "markers-threads $with --kernel-only"
}

check_etm()
{
	check_exact "ETM with context IDs"
	check_exact "ETM without context IDs" --no-context-ids --unformatted
	test_that "ETM, idle" exact "switches-idle --no-context-ids"
	test_that "ETM, sync points move no cycles" sync_moves_no_cycles
}

check_pt()
{
	check_exact PT
	test_that "PT, idle, no return compression" \
		exact "switches-idle --no-return-compression"
	test_that "PT, sync points move no cycles" sync_moves_no_cycles
}
