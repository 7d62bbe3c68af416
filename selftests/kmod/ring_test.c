// SPDX-License-Identifier: GPL-2.0-only
/* Rings that wrap, fill up and wake their reader. */
#include "kselftest_harness.h"
#include "support.h"

#define RING_SIZE (4 * PAGE)
/* Enough rounds of ping_pong() to overflow the ring. */
#define FLOOD ((int)(RING_SIZE / sizeof(struct tmk_record_switch)))

FIXTURE(ring)
{
	struct recording recording;
	struct stream *stream;
};

FIXTURE_SETUP(ring)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	ASSERT_EQ(0, pin_to(0));
	ASSERT_EQ(0, recording_start(&self->recording, RING_SIZE));
	self->stream = &self->recording.cpus[0];
}

FIXTURE_TEARDOWN(ring)
{
	recording_close(&self->recording);
}

static const union record *first_loss(const struct stream *stream)
{
	const union record *record;

	for_each_record(record, stream)
		if (record->header.type == TMK_RECORD_LOST)
			return record;
	return NULL;
}

static __u64 stamp_of(const union record *record)
{
	return record->header.type == TMK_RECORD_SWITCH ? record->sw.begin :
							  record->task.stamp;
}

TEST_F(ring, wraps_without_loss)
{
	while (self->stream->control->head < 5 * RING_SIZE) {
		ASSERT_EQ(0, ping_pong(FLOOD / 10));
		ASSERT_EQ(0, recording_drain(&self->recording));
	}
	ASSERT_EQ(0, recording_stop(&self->recording));
	EXPECT_EQ(NULL, first_loss(self->stream));
	for (size_t i = 1; i < self->stream->count; i++)
		ASSERT_LE(stamp_of(&self->stream->records[i - 1]),
			  stamp_of(&self->stream->records[i]));
}

TEST_F(ring, marks_a_loss_where_it_happened)
{
	const union record *lost;

	ASSERT_EQ(0, ping_pong(FLOOD));
	ASSERT_EQ(0, recording_drain(&self->recording));
	ASSERT_EQ(0, ping_pong(10));
	ASSERT_EQ(0, recording_stop(&self->recording));

	lost = first_loss(self->stream);
	ASSERT_NE(NULL, lost);
	EXPECT_GE(lost->lost.switches, (__u64)FLOOD);
	/* At least the exit of the child. */
	EXPECT_GE(lost->lost.others, 1ULL);
	EXPECT_LE(stamp_of(lost - 1), lost->lost.begin);
	EXPECT_LT(lost->lost.begin, lost->lost.end);
	EXPECT_LE(lost->lost.end, stamp_of(lost + 1));
	EXPECT_NE(TMK_RECORD_STOP, lost[1].header.type);
}

TEST_F(ring, has_room_for_the_loss_and_the_stop_when_full)
{
	const union record *last;

	ASSERT_EQ(0, ping_pong(FLOOD));
	ASSERT_EQ(0, recording_stop(&self->recording));
	last = &self->stream->records[self->stream->count - 1];
	EXPECT_EQ(TMK_RECORD_STOP, last->header.type);
	EXPECT_EQ(TMK_RECORD_LOST, last[-1].header.type);
}

static void count_records(const struct stream *stream, __u64 *counts)
{
	const union record *record;

	for_each_record(record, stream) {
		if (record->header.type == TMK_RECORD_LOST) {
			counts[TMK_A_CPU_LOST_SWITCHES] +=
				record->lost.switches;
			counts[TMK_A_CPU_LOST_OTHERS] += record->lost.others;
		} else if (record->header.type == TMK_RECORD_SWITCH) {
			counts[TMK_A_CPU_SWITCHES]++;
		} else {
			counts[TMK_A_CPU_OTHERS]++;
		}
	}
}

TEST_F(ring, agrees_with_the_counts_from_netlink)
{
	__u64 told[TMK_A_CPU_MAX + 1], seen[TMK_A_CPU_MAX + 1] = {};

	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, ping_pong(FLOOD));
		ASSERT_EQ(0, recording_drain(&self->recording));
	}
	ASSERT_EQ(0, recording_stop(&self->recording));
	ASSERT_EQ(0, query_counts(told));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		count_records(&self->recording.cpus[cpu], seen);
	for (int type = TMK_A_CPU_SWITCHES; type <= TMK_A_CPU_LOST_OTHERS;
	     type++) {
		EXPECT_NE(0ULL, seen[type]);
		EXPECT_EQ(told[type], seen[type]);
	}
}

TEST_F(ring, takes_an_impossible_tail_for_a_full_ring)
{
	struct tmk_ring_control *control = self->stream->control;
	__u64 tail = control->tail;

	__atomic_store_n(&control->tail, 1ULL << 62, __ATOMIC_RELEASE);
	ASSERT_EQ(0, ping_pong(FLOOD));
	EXPECT_LE(control->head - tail, RING_SIZE / 2);

	__atomic_store_n(&control->tail, tail, __ATOMIC_RELEASE);
	ASSERT_EQ(0, recording_stop(&self->recording));
	EXPECT_NE(NULL, first_loss(self->stream));
}

TEST_F(ring, wakes_a_sleeping_reader_each_time)
{
	struct pollfd pollfd = { .fd = self->recording.fd, .events = POLLIN };
	const int patience_ms = 10000;

	for (int i = 0; i < 3; i++) {
		time_t begin = time(NULL);
		pid_t child = fork();

		ASSERT_GE(child, 0);
		if (!child)
			_exit(usleep(50000) || ping_pong(FLOOD / 4));
		EXPECT_EQ(1, poll(&pollfd, 1, patience_ms));
		EXPECT_EQ(POLLIN, pollfd.revents);
		/* poll() looks once more when it times out. */
		EXPECT_LT(time(NULL) - begin, patience_ms / 2000);
		ASSERT_EQ(child, waitpid(child, NULL, 0));
		ASSERT_EQ(0, recording_drain(&self->recording));
	}
}

TEST_HARNESS_MAIN
