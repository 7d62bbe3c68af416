# SPDX-License-Identifier: GPL-2.0-only
#
# Prints "columns" of the CSV rows that meet all "conditions". Both are lists
# with spaces between. A condition is COLUMN=REGEX, for the whole field.

function column(name)
{
	if (!(name in at)) {
		print "no column is called " name >"/dev/stderr"
		exit 1
	}
	return at[name]
}

NR == 1 {
	for (i = 1; i <= NF; i++)
		at[$i] = i
	nr_shown = split(columns, shown, " ")
	for (i = 1; i <= nr_shown; i++)
		shown[i] = column(shown[i])
	nr_tests = split(conditions, tests, " ")
	for (i = 1; i <= nr_tests; i++) {
		split(tests[i], parts, "=")
		tested[i] = column(parts[1])
		pattern[i] = "^(" parts[2] ")$"
	}
	next
}

{
	for (i = 1; i <= nr_tests; i++)
		if ($tested[i] !~ pattern[i])
			next
	for (i = 1; i <= nr_shown; i++)
		printf "%s%s", $shown[i], i < nr_shown ? " " : "\n"
}
