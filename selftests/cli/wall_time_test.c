// SPDX-License-Identifier: GPL-2.0-only
/* The field wall_time of script. */
#include <inttypes.h>

#include "test.h"

#define WALL SCRIPT "capture -F wall_time"
#define SECOND UINT64_C(1000000000)
#define NEW_YEAR (1704067200 * SECOND) /* 2024 */

static void add_reading(struct capture *c, uint64_t time, uint64_t wall)
{
	run_ok("test -e capture/wall-clock || echo 'tidemark wall-clock 1' >capture/wall-clock");
	run_ok("printf 'counter\\t%" PRIu64 "\\t%" PRIu64
	       "\\n' >>capture/wall-clock",
	       capture_counter(c, time), wall);
}

TEST(wall_time, it_follows_a_slew_and_avoids_a_step)
{
	for (uint64_t i = 0; i < 4; i++)
		spe(c, .time = i * SECOND + SECOND / 2);
	spe(c, .time = 700 * SECOND);
	capture_save(c);
	add_reading(c, SECOND, NEW_YEAR);
	add_reading(c, 2 * SECOND, NEW_YEAR + SECOND + 500);
	add_reading(c, 3 * SECOND, NEW_YEAR + 60 * SECOND);
	run_ok(WALL ",source");
	expect_rows("2023-12-31T23:59:59.500000000Z,spe",
		    "2024-01-01T00:00:00.500000250Z,spe", ",spe",
		    "2024-01-01T00:01:00.500000000Z,spe", ",spe");
	expect_message("the clock was set");
	expect_message("within ten minutes");
	run_ok("tidemark script capture -F tod --format jsonl | head -1");
	expect_output("{\"wall_time\":\"2023-12-31T23:59:59.500000000Z\"}\n");
}

TEST(wall_time, it_is_empty_without_readings)
{
	spe(c, .time = 1000);
	capture_save(c);
	run_ok(WALL ",source");
	expect_rows(",spe");
	expect_message("does not tie their clock to the time of day");
	run_ok("printf 'tidemark wall-clock 1\\ncounter\\t12\\n' >capture/wall-clock");
	run(WALL " --strict");
	expect_status(1);
	expect_message("line 2 is damaged");
}

TEST(wall_time, a_line_that_was_cut_short_is_not_used)
{
	spe(c, .time = SECOND);
	capture_save(c);
	add_reading(c, SECOND, NEW_YEAR);
	run_ok("printf 'counter\\t%" PRIu64 "\\t17' >>capture/wall-clock",
	       capture_counter(c, 2 * SECOND));
	run_ok(WALL);
	expect_rows("2024-01-01T00:00:00.000000000Z");
}

#define SPIN "sh -c 'i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done'"

TEST(wall_time, it_equals_the_tod_of_perf)
{
	if (!require_sampling())
		return;
	run_ok("perf record -q -k mono -e cpu-clock:u -o p.data " SPIN);
	run_ok("TZ=UTC perf script -i p.data -F tod --ns | awk '{ print $1 \"T\" $2 \"Z\" }' | sort >theirs");
	run_ok("test -s theirs && " SCRIPT
	       "p.data -F wall_time | sed 1d | sort | cmp - theirs");
}

#define DATE "date -u +%%FT%%T.%%NZ"

/* Only the program between the two dates is called awk. */
TEST(wall_time, a_recording_lies_between_two_dates)
{
	if (!require_sampling())
		return;
	run_ok("tidemark record --markers perf --no-kernel-text -e cpu-clock:u -- sh -c '" DATE
	       " >before; awk \"BEGIN { while (i++ < 1e6); }\"; " DATE
	       " >after'");
	run_ok(SCRIPT "-F wall_time --comm awk | sed 1d | sort >times");
	run_ok("test -s times && cat before times after | LC_ALL=C sort -c");
}
