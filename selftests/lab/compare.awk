# SPDX-License-Identifier: GPL-2.0-only
#
# What "tidemark compare --format csv" has to find in a ping-pong that was
# recorded with markers, context packets and switch records.

function expect(condition, what)
{
	if (!condition) {
		print "missed: " what
		failed = 1
	}
}

NR == 1 {
	for (i = 1; i <= NF; i++)
		column[$i] = i
	next
}

{
	key = $column["methods"] " " $column["mode"]
	samples[key] = $column["samples"]
	differ[key] = $column["differ"]
}

END {
	split("markers/context markers/switch-records context/switch-records",
	      pairs, " ")
	for (i in pairs) {
		user = pairs[i] " user"
		expect(samples[user] > 0 && samples[pairs[i] " kernel"] > 0,
		       pairs[i] " has user and kernel samples")
		expect(differ[user] == 0, pairs[i] " agree on user code")
	}

	# A switch record comes hundreds of instructions before the switch.
	floor = 10 * differ["markers/context kernel"]
	expect(differ["markers/switch-records kernel"] > floor &&
	       differ["context/switch-records kernel"] > floor,
	       "switch records are the odd one out in the kernel")

	ahead = "markers/context context-ahead"
	expect(differ[ahead] > samples[ahead] / 2,
	       "CONTEXTIDR is seen to run ahead of current")
	exit failed
}
