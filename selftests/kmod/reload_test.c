// SPDX-License-Identifier: GPL-2.0-only
/* Loads, records and unloads in a storm. TMK_MODULE is the path of the module. */
#include "kselftest_harness.h"
#include "storm.h"
#include "tally.h"

#define CYCLES 200

FIXTURE(reload)
{
	struct recording recording;
	struct storm storm;
};

FIXTURE_SETUP(reload)
{
	if (access(DEVICE, W_OK) || !getenv("TMK_MODULE"))
		SKIP(return, NO_MODULE " from TMK_MODULE");
	ASSERT_EQ(0, storm_start(&self->storm));
}

FIXTURE_TEARDOWN(reload)
{
	storm_stop(&self->storm);
	recording_close(&self->recording);
	unload_module("tidemark");
	load_module("TMK_MODULE", "");
}

TEST_F_TIMEOUT(reload, leaves_nothing_behind, 3000)
{
	static const char *const hooks[] = { "hook=ftrace", "hook=kprobe",
					     "hook=tracepoint" };
	struct tally tally;

	for (int i = 0; i < CYCLES; i++) {
		ASSERT_EQ(0, unload_module("tidemark"));
		ASSERT_EQ(0, load_module("TMK_MODULE", hooks[i % 3]));
		/* If these rings leaked, a guest's memory would not last. */
		ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
		ASSERT_EQ(TMK_HOOK_FTRACE + i % 3, hook_in_use());
		ASSERT_EQ(0, ping_pong(10));
		/* Every other recording is still running when it is closed. */
		if (i % 2) {
			ASSERT_EQ(0, recording_stop(&self->recording));
			tally = tally_up(&self->recording, 0);
			ASSERT_EQ(0, tally.broken);
			ASSERT_EQ(0, tally.losses);
			ASSERT_GT(tally.mine, 0);
		}
		recording_close(&self->recording);
	}
}

TEST_HARNESS_MAIN
