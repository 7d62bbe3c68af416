// SPDX-License-Identifier: GPL-2.0-only
/* Who pays for the ring of a CPU that comes online, and what if it cannot. */
#include <sys/stat.h>

#include "kselftest_harness.h"
#include "support.h"

#define ROOT "/sys/fs/cgroup"
#define CGROUP ROOT "/tidemark-selftest"
#define SECONDS 240
#define ROUNDS 100
/* Large beside the 64 pages that each CPU charges in advance. */
#define RING (512 * (long)PAGE)

static long charged(void)
{
	FILE *file = fopen(CGROUP "/memory.current", "r");
	char line[32] = "";

	if (!file)
		return -1;
	if (!fgets(line, sizeof(line), file))
		line[0] = 0;
	fclose(file);
	return strtol(line, NULL, 10);
}

static int limit_to(long bytes)
{
	char text[32];

	snprintf(text, sizeof(text), "%ld", bytes);
	return write_file(CGROUP "/memory.max", text);
}

FIXTURE(memcg)
{
	struct recording recording;
};

/* The reader leaves its cgroup, so that only the rings are charged there. */
FIXTURE_SETUP(memcg)
{
	if (access(DEVICE, W_OK) || access(CPU1_ONLINE, W_OK) ||
	    write_file(ROOT "/cgroup.subtree_control", "+memory"))
		SKIP(return, NO_MODULE ", CPU hotplug and memory cgroups");
	ASSERT_EQ(0, mkdir(CGROUP, 0700));
	ASSERT_EQ(0, write_file(CPU1_ONLINE, "0"));
	ASSERT_EQ(0, write_file(CGROUP "/cgroup.procs", "0"));
	ASSERT_EQ(0, recording_start(&self->recording, RING));
	ASSERT_EQ(0, write_file(ROOT "/cgroup.procs", "0"));
}

FIXTURE_TEARDOWN(memcg)
{
	recording_close(&self->recording);
	write_file(CPU1_ONLINE, "1");
	rmdir(CGROUP);
}

TEST_F_TIMEOUT(memcg, of_the_reader_pays_for_a_late_ring, SECONDS)
{
	long before = charged();

	EXPECT_GE(before, RING);
	ASSERT_EQ(0, write_file(CPU1_ONLINE, "1"));
	EXPECT_GE(charged() - before, RING * 3 / 4);
	recording_close(&self->recording);
	EXPECT_LT(charged(), RING / 2);
}

TEST_F_TIMEOUT(memcg, at_its_limit_loses_records_until_there_is_room, SECONDS)
{
	const struct stream *stream = &self->recording.cpus[1];
	__u64 counts[TMK_A_CPU_MAX + 1], begin = read_counter(), end;
	const struct tmk_record_lost *lost;

	ASSERT_EQ(0, limit_to(charged() + RING / 2));
	ASSERT_EQ(0, write_file(CPU1_ONLINE, "1"));
	ASSERT_EQ(0, pin_to(1) || ping_pong(ROUNDS) || pin_to(0));
	ASSERT_EQ(0, write_file(CPU1_ONLINE, "0"));
	end = read_counter();
	ASSERT_EQ(0, recording_drain(&self->recording) || query_counts(counts));
	EXPECT_EQ(NULL, stream->control);
	EXPECT_EQ(1ULL, counts[TMK_A_CPU_NO_RING]);
	EXPECT_GE(counts[TMK_A_CPU_LOST_SWITCHES], 2ULL * ROUNDS);

	ASSERT_EQ(0, write_file(CGROUP "/memory.max", "max"));
	ASSERT_EQ(0, write_file(CPU1_ONLINE, "1"));
	ASSERT_EQ(0, recording_stop(&self->recording) || query_counts(counts));
	EXPECT_EQ(0ULL, counts[TMK_A_CPU_NO_RING]);
	ASSERT_GE(stream->count, 3U);
	lost = &stream->records[0].lost;
	ASSERT_EQ(TMK_RECORD_LOST, lost->header.type);
	EXPECT_EQ(TMK_LOST_FULL | TMK_LOST_NO_RING, lost->header.flags);
	EXPECT_EQ(counts[TMK_A_CPU_LOST_SWITCHES], lost->switches);
	EXPECT_TRUE(begin < lost->begin && lost->end < end);
	EXPECT_EQ(TMK_RECORD_START, stream->records[1].header.type);
}

TEST_HARNESS_MAIN
