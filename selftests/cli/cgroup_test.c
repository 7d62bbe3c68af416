// SPDX-License-Identifier: GPL-2.0-only
/* The filter --cgroup. */
#include "test.h"

static void add_cgroup(struct capture *c, uint64_t id, const char *path)
{
	GByteArray *body = g_byte_array_new();

	put64(body, id);
	put_string(body, path);
	perf_add(c, PERF_RECORD_CGROUP, 0, 0, &idle, body);
}

/* The last sample is of a cgroup that has no record. */
static void save_cgroups(struct capture *c)
{
	static const char *const paths[] = { "/web", "/web/api", "/webcam",
					     "/" };
	int event = perf_add_event(
		c, "cycles",
		(struct perf_event_attr){ .sample_type = PERF_SAMPLE_CGROUP });

	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		add_cgroup(c, i + 1, paths[i]);
	for (size_t i = 0; i <= G_N_ELEMENTS(paths); i++)
		perf_sample_with(c, event, 1000 + i, &ann, i + 1);
	capture_save(c);
}

TEST(cgroup, it_keeps_the_cgroup_and_those_below)
{
	static const char *const spellings[] = { "/web", "web", "/web/",
						 "/sys/fs/cgroup/web" };

	save_cgroups(c);
	for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
		run_ok(SCRIPT "capture -F cgroup --cgroup %s", spellings[i]);
		expect_rows("/web", "/web/api");
		expect_message("left out 1 row* whose cgroup is not known");
	}
	run_ok(SCRIPT "capture -F cgroup --cgroup /web/api --cgroup /webcam");
	expect_rows("/web/api", "/webcam");
	run_ok(SCRIPT "capture -F cgroup --cgroup /");
	expect_row_count(4);
}

TEST(cgroup, a_path_that_matches_nothing_is_told)
{
	save_cgroups(c);
	run_ok(REPORT "capture --cgroup /we");
	expect_row_count(0);
	expect_message("nothing was recorded in or below the cgroup '/we'");
	run(REPORT "capture --cgroup ''");
	expect_status(2);
}

TEST(cgroup, a_capture_without_cgroups_is_refused)
{
	static const char *const commands[] = {
		"script",
		"report",
		"sched",
		"compare",
		"counters",
		"inject -o out",
		"export --format folded -o out"
	};

	perf_switch(c, 2000, 3000, &ann, &bob);
	spe(c, .time = 4000);
	capture_save(c);
	for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
		run("tidemark %s capture --cgroup /web", commands[i]);
		expect_status(1);
		expect_message("the capture names no cgroups");
	}
}
