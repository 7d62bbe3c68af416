# SPDX-License-Identifier: GPL-2.0-only
#
# The arithmetic of score-flow, which names each file's part. A thread is known
# by "pid/tid", and the idle tasks of all CPUs are "0/0".

function fail(text) {
	if (failures++ < 10)
		print "wrong: " text
}

# Only a name may hold a comma, and then it is quoted.
function read_row(	line, i, count) {
	line = $0
	gsub(/"[^"]*"/, "", line)
	count = split(line, cell, ",")
	if (FNR > 1)
		return 1
	split("", column)
	for (i = 1; i <= count; i++)
		column[cell[i]] = i
	return 0
}

function get(name) {
	if (!(name in column)) {
		fail("the report has no column " name)
		column[name] = 0
	}
	return cell[column[name]]
}

function owner() {
	if (get("kind") == "idle")
		return "0/0"
	return get("kind") == "thread" ? get("pid") "/" get("tid") : get("kind")
}

# An instruction with the wrong owner is missing here and surplus there.
function print_score(name, want, got,	key, sum, off, short, excess, over) {
	for (key in want)
		got[key] += 0
	for (key in got) {
		excess = got[key] - (key in want ? want[key] : 0)
		sum += got[key]
		off += excess != 0
		if (excess < 0)
			short -= excess
		else
			over += excess
	}
	printf "%-8s %9.0f instructions; %d owners off, by %.0f too few and %.0f too many (%.3f%%)\n",
	       name, sum, off, short, over,
	       100 * (short > over ? short : over) / instructions
	return sum
}

function check_equal(what, want, got,	key) {
	for (key in got)
		want[key] += 0
	for (key in want)
		if (got[key] + 0 != want[key])
			fail(sprintf("%s has %.0f %s, not %.0f", key, got[key],
				     what, want[key]))
}

# perf needs the right thread to read user code, and on arm64 it looks for a
# module below the kernel there too. The rest it has to follow to the end.
function check_encoder(decoded) {
	if (decoded >= in_kernel && decoded <= instructions)
		return
	printf "perf should find %.0f to %.0f\n", in_kernel, instructions
	exit 1
}

part == "truth" && $1 == "kernel" { in_kernel = $2 }
part == "truth" && $1 == "switches" { switches = $2 }
part == "truth" && $1 == "cycles" { cycles = $2 }
part == "truth" && $1 == "thread" {
	truth[$2 "/" $3] = truth_by_tid[$3] = $4
	instructions += $4
	threads++
}

part == "threads" && read_row() {
	ours[owner()] += get("instructions")
	thread_cycles[owner()] += get("cycles")
	our_cycles += get("cycles")
}

part == "functions" && read_row() { function_cycles[owner()] += get("cycles") }

part == "perf" { perfs[$2] += $1 }

END {
	printf "%-8s %9.0f instructions, %d threads, %d switches, %.0f cycles\n",
	       "truth", instructions, threads, switches, cycles
	if (!cycles || instructions < min_instructions || switches < min_switches) {
		print "the run is too small"
		exit 1
	}
	print_score("tidemark", truth, ours)
	if (perf == "yes")
		check_encoder(print_score("perf", truth_by_tid, perfs))

	check_equal("instructions", truth, ours)
	if (our_cycles != cycles)
		fail(sprintf("the cycles add up to %.0f", our_cycles))
	if (functions)
		check_equal("cycles in functions", thread_cycles, function_cycles)
	exit failures ? 3 : 0
}
