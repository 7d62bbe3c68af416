// SPDX-License-Identifier: GPL-2.0-only
/* The file operations of /dev/tidemark, and how they refuse. */
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "kselftest_harness.h"
#include "support.h"

#define REQUIRED TMK_START_GROUP_MOVES

FIXTURE(device)
{
	int fd;
};

FIXTURE_SETUP(device)
{
	if (access(DEVICE, W_OK))
		SKIP(return, NO_MODULE);
	self->fd = open(DEVICE, O_RDWR);
	ASSERT_GE(self->fd, 0);
}

FIXTURE_TEARDOWN(device)
{
	close(self->fd);
}

static int call(int fd, unsigned long request, void *arg)
{
	return ioctl(fd, request, arg) ? -errno : 0;
}

static int map(int fd, size_t size, int flags, size_t offset)
{
	void *ring = mmap(NULL, size, PROT_READ, flags, fd, (off_t)offset);

	return ring == MAP_FAILED ? -errno : munmap(ring, size);
}

static int poll_now(int fd)
{
	struct pollfd pollfd = { .fd = fd, .events = POLLIN };

	return poll(&pollfd, 1, 0) < 0 ? -errno : pollfd.revents;
}

static int open_error(void)
{
	return open(DEVICE, O_RDWR) < 0 ? errno : 0;
}

TEST_F(device, is_for_the_privileged)
{
	struct stat st;

	ASSERT_EQ(0, fstat(self->fd, &st));
	EXPECT_EQ(S_IFCHR | 0600U, st.st_mode);
	EXPECT_EQ(0, in_child(open_error));
	EXPECT_EQ(EPERM, without_capabilities(open_error));
	EXPECT_EQ(EPERM, in_namespace(CLONE_NEWUSER, open_error));
	EXPECT_EQ(EPERM, in_namespace(CLONE_NEWPID, open_error));
}

TEST_F(device, refuses_bad_ring_sizes)
{
	EXPECT_EQ(-EINVAL, start_ioctl(self->fd, 0));
	EXPECT_EQ(-EINVAL, start_ioctl(self->fd, PAGE / 2));
	EXPECT_EQ(-EINVAL, start_ioctl(self->fd, 3 * PAGE));
	EXPECT_EQ(-EINVAL, start_ioctl(self->fd, 2UL * TMK_RING_SIZE_MAX));
	EXPECT_EQ(TMK_HOOK_NONE, hook_in_use());
}

TEST_F(device, refuses_bad_requests)
{
	struct tmk_start flagged = { sizeof(flagged), REQUIRED | 1, PAGE };
	struct tmk_start bare = { sizeof(bare), 0, PAGE };
	struct tmk_start cut = { sizeof(cut) - 1, REQUIRED, PAGE };
	struct tmk_start huge = { ~0U, REQUIRED, PAGE };

	EXPECT_EQ(-EINVAL, call(self->fd, TMK_IOC_START, &flagged));
	EXPECT_EQ(-EINVAL, call(self->fd, TMK_IOC_START, &bare));
	EXPECT_EQ(-EINVAL, call(self->fd, TMK_IOC_START, &cut));
	EXPECT_EQ(-EINVAL, call(self->fd, TMK_IOC_START, &huge));
	EXPECT_EQ(-EFAULT, call(self->fd, TMK_IOC_START, NULL));
	EXPECT_EQ(-ENOTTY, call(self->fd, TMK_IOC_STOP + 1, NULL));
}

TEST_F(device, refuses_a_request_that_ends_in_a_hole)
{
	char *page = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	__u32 *size = (__u32 *)(page + PAGE) - 2;

	ASSERT_NE(MAP_FAILED, page);
	ASSERT_EQ(0, munmap(page + PAGE, PAGE));
	*size = sizeof(struct tmk_start);
	EXPECT_EQ(-EFAULT, call(self->fd, TMK_IOC_START, size));
}

TEST_F(device, refuses_rings_that_exceed_the_memory)
{
	struct sysinfo info;

	ASSERT_EQ(0, sysinfo(&info));
	if (info.totalram * info.mem_unit > TMK_RING_SIZE_MAX)
		SKIP(return, "needs less memory than the largest ring");
	EXPECT_EQ(-ENOMEM, start_ioctl(self->fd, TMK_RING_SIZE_MAX));
	EXPECT_EQ(TMK_HOOK_NONE, hook_in_use());
	EXPECT_EQ(0, start_ioctl(self->fd, PAGE));
}

TEST_F(device, takes_a_longer_request_if_the_rest_is_zero)
{
	struct {
		struct tmk_start start;
		__u64 more;
	} longer = { { sizeof(longer), REQUIRED, PAGE }, 1 };

	EXPECT_EQ(-E2BIG, call(self->fd, TMK_IOC_START, &longer));
	longer.more = 0;
	EXPECT_EQ(0, call(self->fd, TMK_IOC_START, &longer));
}

TEST_F(device, starts_and_stops_once)
{
	EXPECT_EQ(POLLERR, poll_now(self->fd));
	EXPECT_EQ(-EINVAL, call(self->fd, TMK_IOC_STOP, NULL));

	ASSERT_EQ(0, start_ioctl(self->fd, LARGE_RING));
	EXPECT_EQ(0, poll_now(self->fd));
	EXPECT_EQ(-EALREADY, start_ioctl(self->fd, PAGE));
	EXPECT_EQ(-EINVAL, call(self->fd, TMK_IOC_STOP, self));

	EXPECT_EQ(0, call(self->fd, TMK_IOC_STOP, NULL));
	EXPECT_EQ(POLLHUP, poll_now(self->fd));
	EXPECT_EQ(TMK_HOOK_NONE, hook_in_use());
	EXPECT_EQ(-EINVAL, call(self->fd, TMK_IOC_STOP, NULL));
	EXPECT_EQ(-EALREADY, start_ioctl(self->fd, PAGE));
}

TEST_F(device, has_one_owner_at_a_time)
{
	int first = open(DEVICE, O_RDWR);

	ASSERT_EQ(0, start_ioctl(first, PAGE));
	EXPECT_EQ(-EBUSY, start_ioctl(self->fd, PAGE));
	EXPECT_EQ(-EINVAL, call(self->fd, TMK_IOC_STOP, NULL));
	EXPECT_EQ(-EINVAL, map(self->fd, 2 * PAGE, MAP_SHARED, 0));
	close(first);
	EXPECT_EQ(TMK_HOOK_NONE, hook_in_use());
	EXPECT_EQ(0, start_ioctl(self->fd, PAGE));
}

TEST_F(device, maps_whole_rings_only)
{
	size_t size = 2 * PAGE;

	EXPECT_EQ(-EINVAL, map(self->fd, size, MAP_SHARED, 0));
	ASSERT_EQ(0, start_ioctl(self->fd, PAGE));
	EXPECT_EQ(0, map(self->fd, size, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, map(self->fd, size, MAP_PRIVATE, 0));
	EXPECT_EQ(-EINVAL, map(self->fd, PAGE, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, map(self->fd, 2 * size, MAP_SHARED, 0));
	EXPECT_EQ(-EINVAL, map(self->fd, size, MAP_SHARED, PAGE));
	EXPECT_EQ(-EINVAL, map(self->fd, size, MAP_SHARED, size << 32));
}

TEST_F(device, records_until_the_last_mapping_goes)
{
	int fd = open(DEVICE, O_RDWR);
	void *ring;

	ASSERT_EQ(0, start_ioctl(fd, PAGE));
	ring = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);
	ASSERT_NE(MAP_FAILED, ring);
	close(fd);
	EXPECT_GT(hook_in_use(), TMK_HOOK_NONE);
	munmap(ring, 2 * PAGE);
	EXPECT_EQ(TMK_HOOK_NONE, hook_in_use());
}

TEST_F(device, keeps_the_module_while_open_or_mapped)
{
	void *ring;

	ASSERT_EQ(-EWOULDBLOCK, unload_module("tidemark"));
	ASSERT_EQ(0, start_ioctl(self->fd, PAGE));
	ASSERT_EQ(-EWOULDBLOCK, unload_module("tidemark"));
	ring = mmap(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, self->fd, 0);
	ASSERT_NE(MAP_FAILED, ring);
	ASSERT_EQ(0, close(self->fd));
	self->fd = -1;
	ASSERT_EQ(-EWOULDBLOCK, unload_module("tidemark"));
}

TEST_HARNESS_MAIN
