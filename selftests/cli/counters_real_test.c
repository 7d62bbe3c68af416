// SPDX-License-Identifier: GPL-2.0-only
/* tidemark counters against stock perf, on files that tidemark did not make. */
#include "test.h"

#define COUNTERS "tidemark counters --format csv "
#define PRINT_SUMS "END { for (e in sum) printf \"%%.0f\\n\", sum[e] }' | sort"

/* perf shows the differences of a read as the periods of its members. */
static void expect_totals_of_perf(const char *path)
{
	g_autofree char *totals = NULL;

	run_ok("perf script -i %s -F period,event | awk '{ sum[$2] += $1 }" PRINT_SUMS,
	       path);
	expect(strlen(last.out) > 0, "perf read nothing from %s", path);
	totals = g_strdup(last.out);
	run_ok(COUNTERS "%s | awk -F, 'NR > 1 { sum[$6] += $7 }" PRINT_SUMS,
	       path);
	expect_output(totals);
}

TEST(counters, totals_of_other_peoples_groups)
{
	run("perf version && cp \"$TMK_CAPTURES\"/container/group/* .");
	if (last.status) {
		g_test_skip("needs perf, and the groups in TMK_CAPTURES");
		return;
	}
	expect_totals_of_perf("perf.data.group_desc-4.14");
	expect_totals_of_perf("perf.data.piped.*");
	expect_totals_of_perf("perf_with_add_counter.data");
}
