// SPDX-License-Identifier: GPL-2.0-only
/* TMK_SWITCH_INTERRUPTED. TMK_NMI_MODULE is the path of tidemark_nmi.ko. */
#include "kselftest_harness.h"
#include "support.h"

#define ROUNDS 100

FIXTURE(nmi)
{
	struct recording recording;
};

FIXTURE_SETUP(nmi)
{
	if (access(DEVICE, W_OK) || !getenv("TMK_NMI_MODULE"))
		SKIP(return, NO_MODULE ", and TMK_NMI_MODULE");
	ASSERT_EQ(0, pin_to(0));
	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
}

FIXTURE_TEARDOWN(nmi)
{
	unload_module("tidemark_nmi");
	recording_close(&self->recording);
}

TEST_F(nmi, flags_its_own_switch_and_no_other)
{
	int flagged = 0, wrong = 0;
	const union record *record;
	char parameter[32];
	__u64 loaded;

	snprintf(parameter, sizeof(parameter), "tid=%d", gettid());
	ASSERT_EQ(0, load_module("TMK_NMI_MODULE", parameter));
	loaded = read_counter();
	ASSERT_EQ(0, ping_pong(ROUNDS));
	ASSERT_EQ(0, recording_stop(&self->recording));

	for_each_record(record, &self->recording.cpus[0]) {
		bool flag = record->header.flags & TMK_SWITCH_INTERRUPTED;

		if (record->header.type != TMK_RECORD_SWITCH ||
		    record->sw.begin < loaded)
			continue;
		flagged += flag;
		wrong += flag != (record->sw.prev_tid == (__u32)getpid());
	}
	EXPECT_GE(flagged, ROUNDS);
	EXPECT_EQ(0, wrong);
}

TEST_HARNESS_MAIN
