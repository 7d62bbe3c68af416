// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fails each allocation and user copy of an operation in turn. For guests only:
 * it leaves fault injection set up for sleeping allocations.
 */
#include "kselftest_harness.h"
#include "tally.h"

#define SECONDS 1200
#define DEBUGFS "/sys/kernel/debug/"
#define FAIL_NTH "/proc/thread-self/fail-nth"
#define RING_SIZE (4 * PAGE)

static int fail_nth_fd;

static int arm(int nth)
{
	char text[16];
	int length = snprintf(text, sizeof(text), "%d", nth);

	return pwrite(fail_nth_fd, text, length, 0) == length ? 0 : -errno;
}

/* True if the fault came. One that is still due may hit these calls instead. */
static bool disarm(void)
{
	char text[16] = "";
	bool came = pread(fail_nth_fd, text, sizeof(text) - 1, 0) > 0 &&
		    !strcmp(text, "0\n");

	while (arm(0))
		;
	return came;
}

FIXTURE(fault)
{
	struct recording recording;
};

FIXTURE_VARIANT(fault)
{
	const char *hook;
	__u32 flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(fault, automatic) { "auto", 0 };
FIXTURE_VARIANT_ADD(fault, activity) { "auto", ACTIVITY };
FIXTURE_VARIANT_ADD(fault, kprobe) { "kprobe", 0 };
/* clang-format on */

static int set_up_injection(void)
{
	fail_nth_fd = open(FAIL_NTH, O_RDWR);
	return fail_nth_fd < 0 || write_file(DEBUGFS "failslab/verbose", "0") ||
	       write_file(DEBUGFS "failslab/ignore-gfp-wait", "N") ||
	       write_file(DEBUGFS "fail_page_alloc/verbose", "0") ||
	       write_file(DEBUGFS "fail_page_alloc/ignore-gfp-wait", "N") ||
	       write_file(DEBUGFS "fail_page_alloc/min-order", "0") ||
	       write_file(DEBUGFS "fail_usercopy/verbose", "0");
}

FIXTURE_SETUP(fault)
{
	if (access(DEVICE, W_OK) || set_up_injection())
		SKIP(return, NO_MODULE ", and fault injection");
	start_flags = variant->flags;
	ASSERT_EQ(0, pin_to(0));
	ASSERT_EQ(0, write_file(HOOK_PARAMETER, variant->hook));
}

FIXTURE_TEARDOWN(fault)
{
	recording_close(&self->recording);
	write_file(HOOK_PARAMETER, "auto");
}

static int open_recording(struct recording *recording)
{
	recording->ring_size = RING_SIZE;
	recording->fd = open(DEVICE, O_RDWR);
	return recording->fd < 0 ? -errno : 0;
}

/* Zero if the running recording names the right tasks. */
static int check_markers(struct recording *recording)
{
	struct tally tally;

	if (recording_drain(recording) || ping_pong(10) ||
	    recording_drain(recording) || recording_stop(recording))
		return -1;
	tally = tally_up(recording, 0);
	/* A slow guest's interrupts can fill so small a ring. */
	return tally.broken || !tally.mine || (tally.losses && !start_flags);
}

TEST_F_TIMEOUT(fault, start_works_or_leaves_nothing, SECONDS)
{
	int nth = 0, refusals = 0, ret;
	bool came;

	do {
		ASSERT_EQ(0, open_recording(&self->recording));
		ASSERT_EQ(0, arm(++nth));
		ret = start_ioctl(self->recording.fd, RING_SIZE);
		came = disarm();
		if (ret) {
			refusals++;
			ASSERT_TRUE(came);
			ASSERT_TRUE(ret == -ENOMEM || ret == -EFAULT ||
				    ret == -EOPNOTSUPP);
			ASSERT_EQ(TMK_HOOK_NONE, hook_in_use());
		} else {
			ASSERT_EQ(0, check_markers(&self->recording))
			TH_LOG("after fault %d", nth);
		}
		recording_close(&self->recording);
	} while (came);
	TH_LOG("%d faults, %d refusals", nth - 1, refusals);
	EXPECT_GT(refusals, (int)(RING_SIZE / PAGE));
}

TEST_F_TIMEOUT(fault, stop_always_works, SECONDS)
{
	int nth = 0, ret;
	bool came;

	do {
		ASSERT_EQ(0, recording_start(&self->recording, RING_SIZE));
		ASSERT_EQ(0, arm(++nth));
		ret = ioctl(self->recording.fd, TMK_IOC_STOP, 0UL);
		came = disarm();
		ASSERT_EQ(0, ret);
		ASSERT_EQ(TMK_HOOK_NONE, hook_in_use());
		recording_close(&self->recording);
	} while (came);
}

TEST_F_TIMEOUT(fault, mmap_and_netlink_recover, SECONDS)
{
	int nth = 0, refusals = 0;
	size_t size = PAGE + RING_SIZE;
	bool came;

	ASSERT_EQ(0, recording_start(&self->recording, RING_SIZE));
	do {
		void *ring;
		int ret;

		ASSERT_EQ(0, arm(++nth));
		ring = mmap(NULL, size, PROT_READ, MAP_SHARED,
			    self->recording.fd, 0);
		ret = hook_in_use() < 0 ||
		      query(TMK_CMD_GET_TASKS, NLM_F_DUMP, 0, NULL, NULL);
		came = disarm();
		refusals += ret || ring == MAP_FAILED;
		ASSERT_TRUE(came || (!ret && ring != MAP_FAILED));
		if (ring != MAP_FAILED)
			ASSERT_EQ(0, munmap(ring, size));
		ASSERT_EQ(0, recording_drain(&self->recording));
	} while (came);
	EXPECT_GT(refusals, 0);
	EXPECT_EQ(0, check_markers(&self->recording));
}

TEST_HARNESS_MAIN
