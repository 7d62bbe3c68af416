// SPDX-License-Identifier: GPL-2.0-only
/*
 * TMK_CMD_GET_TEXT while page tables are freed. For arm64 guests with 4 KiB
 * pages: on x86-64 the walk does not reach what ioremap() maps.
 */
#include "kselftest_harness.h"
#include "ranges.h"

#define SECONDS 240
#define ROUNDS 200
#define CATCHES 3
#define TRIES 30
#define PARAMETERS "/sys/module/tidemark_tables/parameters/"

FIXTURE(tables)
{
	struct text before;
};

FIXTURE_SETUP(tables)
{
	if (access(DEVICE, W_OK) || !getenv("TMK_TABLES_MODULE"))
		SKIP(return, NO_MODULE ", and TMK_TABLES_MODULE");
	ASSERT_EQ(0, pin_to(0));
	ASSERT_EQ(0, load_module("TMK_TABLES_MODULE", ""));
	ASSERT_EQ(0, read_text(&self->before));
}

FIXTURE_TEARDOWN(tables)
{
	unload_module("tidemark_tables");
}

static int count_new_ranges(const struct text *before, const struct text *now)
{
	int count = 0;

	for (int i = 0; i < now->count; i++)
		count += !covers(before, now->ranges[i].start,
				 now->ranges[i].end);
	return count;
}

/* Walks until @function has ended on CPU 1. Counts wrong walks, or gives -1. */
static int walk_during(int (*function)(void), const struct text *before)
{
	pid_t child = spawn_on(1, function);
	int status = -1, wrong = 0;
	struct text now;

	do
		wrong += read_text(&now) || count_new_ranges(before, &now);
	while (!waitpid(child, &status, WNOHANG));
	return status ? -1 : wrong;
}

static int spoil_tables(void)
{
	int ret = 0;

	for (int i = 0; i < ROUNDS && !ret; i++)
		ret = write_file(PARAMETERS "spoil", "1");
	return ret;
}

TEST_F_TIMEOUT(tables, show_no_code_once_they_are_freed, SECONDS)
{
	EXPECT_EQ(0, walk_during(spoil_tables, &self->before));
}

static int catch_walks(void)
{
	int caught = 0;

	for (int i = 0; i < TRIES && caught < CATCHES; i++)
		caught += !write_file(PARAMETERS "catch", "1");
	return caught < CATCHES;
}

TEST_F_TIMEOUT(tables, outlast_the_walk_that_is_in_them, SECONDS)
{
	EXPECT_EQ(0, walk_during(catch_walks, &self->before));
}

TEST_HARNESS_MAIN
