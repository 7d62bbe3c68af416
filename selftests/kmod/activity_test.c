// SPDX-License-Identifier: GPL-2.0-only
/* Why a task left, who woke it, interrupts, and the watch on other tracers. */
#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "kselftest_harness.h"
#include "tally.h"

#define TRACING "/sys/kernel/tracing/"

struct counts {
	int sleeps; /* the switches away from this process that say so */
	int places; /* its SLEEP records */
	int woken_by_task;
	int woken_by_irq;
	int hard;
	int soft;
	int unpaired;
};

FIXTURE(activity)
{
	struct recording recording;
};

FIXTURE_SETUP(activity)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	ASSERT_EQ(0, pin_to(0));
}

FIXTURE_TEARDOWN(activity)
{
	recording_close(&self->recording);
}

static void count_cpu(const struct stream *stream, struct counts *counts)
{
	const union record *record;
	__u32 me = getpid(), running = 0;
	int depth = 0;

	for_each_record(record, stream) {
		__u32 flags = record->header.flags;

		switch (record->header.type) {
		case TMK_RECORD_START:
			running = record->task.tid;
			break;
		case TMK_RECORD_SWITCH:
			counts->sleeps += record->sw.prev_tid == me &&
					  flags & TMK_SWITCH_PREV_SLEEPS;
			running = record->sw.next_tid;
			break;
		case TMK_RECORD_SLEEP:
			counts->places += running == me &&
					  record->sleep.user_ip &&
					  !(record->sleep.user_ip >> 63);
			break;
		case TMK_RECORD_WAKEUP:
			counts->woken_by_task +=
				record->wakeup.waker_tid == me && !flags;
			counts->woken_by_irq += record->wakeup.tid == me &&
						flags;
			break;
		case TMK_RECORD_IRQ_ENTRY:
			counts->soft += !!(flags & TMK_IRQ_SOFT);
			counts->hard += !(flags & TMK_IRQ_SOFT) &&
					record->irq.name[0];
			depth++;
			break;
		case TMK_RECORD_IRQ_EXIT:
			depth--;
			break;
		}
	}
	/* The recording begins in an interrupt, and ends in one. */
	counts->unpaired += depth < -2 || depth > 2;
}

static int count_work(struct recording *recording, __u32 flags,
		      struct counts *counts)
{
	start_flags = flags;
	if (recording_start(recording, LARGE_RING) || ping_pong(100))
		return -1;
	for (int i = 0; i < 20; i++)
		usleep(20000);
	if (recording_stop(recording))
		return -1;
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		count_cpu(&recording->cpus[cpu], counts);
	return tally_up(recording, 0).broken;
}

TEST_F(activity, only_the_state_comes_unasked)
{
	struct counts counts = {};

	ASSERT_EQ(0, count_work(&self->recording, 0, &counts));
	EXPECT_GE(counts.sleeps, 15);
	EXPECT_EQ(0, counts.places + counts.woken_by_task +
			     counts.woken_by_irq + counts.hard + counts.soft);
}

TEST_F(activity, wakeups_tell_a_task_from_an_interrupt)
{
	struct counts counts = {};

	ASSERT_EQ(0, count_work(&self->recording, TMK_START_WAKEUPS, &counts));
	EXPECT_GE(counts.woken_by_task, 1);
	EXPECT_GE(counts.woken_by_irq, 15);
	EXPECT_GE(counts.places, counts.sleeps);
	EXPECT_EQ(0, counts.hard + counts.soft);
}

TEST_F(activity, interrupts_come_in_pairs_and_with_names)
{
	struct counts counts = {};

	ASSERT_EQ(0, count_work(&self->recording, TMK_START_IRQS, &counts));
	EXPECT_GE(counts.hard, 15);
	EXPECT_GE(counts.soft, 1);
	EXPECT_EQ(0, counts.unpaired);
	EXPECT_EQ(0, counts.woken_by_irq);
}

#ifdef __aarch64__
/* How many of the markers of some new switches are flagged; or -1. */
static int count_detours(struct recording *recording)
{
	int before;

	if (recording_drain(recording))
		return -1;
	before = tally_up(recording, 0).detours;
	if (ping_pong(10) || recording_drain(recording))
		return -1;
	return tally_up(recording, 0).detours - before;
}

TEST_F_TIMEOUT(activity, another_tracer_ends_the_trust, 120)
{
	struct pollfd news = { .events = POLLPRI };
	unsigned long changes;

	start_flags = TMK_START_WATCH;
	mount("none", TRACING, "tracefs", 0, NULL);
	ASSERT_EQ(0, recording_start(&self->recording, LARGE_RING));
	news.fd = self->recording.fd;
	EXPECT_GE(count_detours(&self->recording), 20);
	changes = ioctl(news.fd, TMK_IOC_CHANGES, 0UL);
	ASSERT_EQ(0, ioctl(news.fd, TMK_IOC_VOUCH, changes));
	EXPECT_EQ(0, count_detours(&self->recording));
	EXPECT_EQ(0, poll(&news, 1, 0));

	ASSERT_EQ(0, write_file(TRACING "set_ftrace_filter", "vfs_fsync"));
	ASSERT_EQ(0, write_file(TRACING "current_tracer", "function"));
	EXPECT_GE(count_detours(&self->recording), 20);
	EXPECT_EQ(1, poll(&news, 1, 0));
	EXPECT_EQ(-1, ioctl(news.fd, TMK_IOC_VOUCH, changes));
	EXPECT_EQ(ESTALE, errno);
	EXPECT_EQ(0, write_file(TRACING "current_tracer", "nop"));
}
#endif

TEST_HARNESS_MAIN
